"""The reports of `fit.test()` and `fit.confidence_region()`."""

from linmod.analyses.linear_tests import tables
from linmod.analyses.linear_tests.numbers import Ellipsoid, LinearTest
from linmod.output import Plots, Plottable, Report
lazy from linmod.analyses.linear_tests import plots


class Hypothesis(LinearTest, Report):
    """`statistic` and `df` are Student's for one equation, and those of Wald's F for several."""

    _layout = tables.hypothesis


class ConfidenceRegion(Ellipsoid, Report, Plottable):
    """The values of some coefficients, or of combinations of them, that a joint test accepts."""

    _layout = tables.region

    def _plots(self) -> Plots:
        return plots.offered(self)
