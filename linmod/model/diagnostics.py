"""The calls that say whether a model can be trusted."""

from typing import Any, Unpack

import pandas as pd

from linmod.analyses.anova.numbers import SumsType
from linmod.analyses.check.numbers import check
from linmod.analyses.check.report import Check
from linmod.analyses.diagnostics.aliases import Aliases, aliases
from linmod.analyses.diagnostics.collinearity import Collinearity, collinearity
from linmod.analyses.diagnostics.curvature import Curvature, curvature
from linmod.analyses.diagnostics.influence import Outliers, dfbetas, influence, outliers
from linmod.analyses.diagnostics.lack_of_fit import LackOfFit, lack_of_fit
from linmod.analyses.diagnostics.sizes import EffectSizes, Standardized, effect_sizes, standardized
from linmod.analyses.diagnostics.vif import vif
from linmod.analyses.model_plots.points import ModelPlot, Points
from linmod.analyses.term_values import partial_residuals
from linmod.errors import public
from linmod.fit import Fit, Fitted
from linmod.fit.lazy_tables import gathered
from linmod.frozen import Frozen
from linmod.output import DecimalMark, Display, Language, make_view
lazy from linmod.analyses.model_plots import plots as model_plots
lazy from linmod.output.plots.canvas import draw


class DiagnosticCalls(Frozen):
    _fit: Fit

    @public
    def check(self, *, alpha: float = 0.05, **display: Unpack[Display]) -> Check:
        """Tests of normality, constant variance, independence and linearity, each read in a sentence at `alpha`.

        Under each check that fails are the calls to try next, which `.suggestions` also holds.
        """
        return Check.of(make_view(display), check(self._fit, alpha))

    @public
    def influence(self, *, sigma: float | None = None) -> pd.DataFrame:
        """Leverage, scaled residuals, Cook's distance, DFFITS and COVRATIO. A known `sigma` adds `normalized`."""
        return influence(self._fit, sigma)

    @public
    def dfbetas(self) -> pd.DataFrame:
        """How far each row moves each coefficient that is not aliased, in standard errors."""
        return dfbetas(self._fit)

    @public
    def outliers(self, *, alpha: float = 0.05, **display: Unpack[Display]) -> Outliers:
        """The Bonferroni test of the studentised residuals, as `car::outlierTest`."""
        return outliers(self._fit, alpha, make_view(display))

    @public
    def vif(self) -> pd.DataFrame:
        """Variance inflation by term, generalised as in `car::vif`. `adjusted` is vif^(1/(2 df))."""
        return vif(self._fit)

    @public
    def collinearity(self, *, center: bool = False, **display: Unpack[Display]) -> Collinearity:
        """Condition indices and proportions of variance: SAS's COLLIN, or COLLINOINT with `center=True`."""
        return collinearity(self._fit, center, make_view(display))

    @public
    def alias(self, **display: Unpack[Display]) -> Aliases:
        """Each aliased column as a combination of the others."""
        return aliases(self._fit, make_view(display))

    @public
    def lack_of_fit(self, larger: Fitted | str | None = None, **display: Unpack[Display]) -> LackOfFit:
        """The F test of the model against the pure error of replicated rows, or against a larger model or formula."""
        return lack_of_fit(self._fit, larger, make_view(display))

    @public
    def curvature(self, **display: Unpack[Display]) -> Curvature:
        """The test of adding the square of each numeric term, and Tukey's, as in `car::residualPlots`."""
        return curvature(self._fit, make_view(display))

    @public
    def partial_residuals(self) -> pd.DataFrame:
        """For each term, its part of the fit plus the residual. `plot("terms")` draws them."""
        return partial_residuals(self._fit)

    @public
    def standardized(self, *, level: float = 0.95, **display: Unpack[Display]) -> Standardized:
        """Beta weights: the slopes in standard deviations of the response for one of the column."""
        return standardized(self._fit, level, make_view(display))

    @public
    def effect_sizes(self, *, type: SumsType = 2, **display: Unpack[Display]) -> EffectSizes:
        """η², ω², their partial forms and Cohen's f for each term, from sums of squares of that type."""
        return effect_sizes(self._fit, type, make_view(display))

    def plot(
        self,
        kind: ModelPlot | None = None,
        *,
        ax: Any = None,
        lang: Language | None = None,
        decimal: DecimalMark | None = None,
        **options: Any,
    ) -> Any:
        """The diagnostic panel, or one kind of plot. Returns the axes, or the figure if it has several.

        Kinds: "residuals", "covariate" (x=), "lag", "qq" (level=), "studentized" (level=), "scale_location",
        "leverage", "cooks" (threshold=), "observed", "fit" (x=, by=, level=, prediction=), "added_variable" (x=),
        "terms" (x=, level=), "coefficients" (level=, adjust=), "effect" (x=, by=, at=, level=, type=) and, after
        `rlm`, "weights".
        `labels=3` is the number of notable rows that carry their index label.
        """
        view = make_view({"lang": lang, "decimal": decimal})
        return draw(model_plots.offered(Points(gathered(self._fit)), kind), kind, view, ax, options)
