"""The reports of `fit.test()`, `fit.confidence_region()` and `fit.delta_method()`."""

from linmod.analyses.linear_tests import tables
from linmod.analyses.linear_tests.delta import Tangents
from linmod.analyses.linear_tests.numbers import Ellipsoid, LinearTest
from linmod.output import Plots, Plottable, Report, plots_of
lazy from linmod.analyses.linear_tests import plots


class Hypothesis(LinearTest, Report):
    """`statistic` and `df` are Student's for one equation, and those of Wald's F for several."""

    _layout = tables.hypothesis


class ConfidenceRegion(Ellipsoid, Report, Plottable):
    """The values of some coefficients, or of combinations of them, that a joint test accepts."""

    _layout = tables.region

    def _plots(self) -> Plots:
        return plots.offered(self)


class DeltaMethod(Tangents, Report, Plottable):
    """Functions of the coefficients, with the errors of their linear approximations."""

    _layout = tables.tangents

    def _plots(self) -> Plots:
        return plots_of(self, intervals=plots.tangents)
