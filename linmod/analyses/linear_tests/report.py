"""The reports of `fit.test()`, `fit.confidence_region()` and `fit.delta_method()`."""

from functools import partial
from typing import Any, Unpack

from linmod.analyses.linear_tests import tables
from linmod.analyses.linear_tests.delta import Tangents
from linmod.analyses.linear_tests.numbers import Ellipsoid, LinearTest, verdicts
from linmod.analyses.verdicts.numbers import Tests
from linmod.analyses.verdicts.report import Verdicts
from linmod.errors import public
from linmod.output import Display, Plots, Plottable, Report, make_view, plots_of
lazy from linmod.analyses.linear_tests import plots
lazy from linmod.analyses.verdicts.plots import rejection


class Hypothesis(LinearTest, Report, Plottable):
    """`statistic` and `df` are Student's for one equation, and those of Wald's F for several."""

    _layout = tables.hypothesis

    @public
    def explain(self, *, alpha: float | None = None, **display: Unpack[Display]) -> Verdicts:
        """H0, H1, the law of the statistic, the rejection region and the conclusion at `alpha`, or 1 − level."""
        return Verdicts.of(make_view(display, self.view), self._verdicts(alpha))

    def _plots(self) -> Plots:
        return {"rejection": self._rejection}

    def _verdicts(self, alpha: float | None) -> Tests:
        return verdicts(self, alpha, partial(tables.left_sides, self))

    def _rejection(self, canvas: Any, *, row: str | None = None, alpha: float | None = None) -> None:
        rejection(self._verdicts(alpha), canvas, row=row)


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
