"""A model's diagnostics."""

from typing import Unpack

import pandas as pd

from linmod.diagnostics import check, collinearity, influence, lack_of_fit, sizes
from linmod.diagnostics.collinearity import Aliases
from linmod.diagnostics.influence import Outliers
from linmod.errors import LinmodError, public
from linmod.model.base import BaseModel
from linmod.output import Display, make_view


class Diagnostics(BaseModel):
    @public
    def check(self, *, alpha: float = 0.05, **display: Unpack[Display]) -> check.Check:
        """Tests of normality, constant variance, independence and linearity, each read in a sentence at `alpha`."""
        return check.check(self._fit, alpha, make_view(display))

    @public
    def influence(self, *, sigma: float | None = None) -> pd.DataFrame:
        """Leverage, scaled residuals, Cook's distance, DFFITS and COVRATIO. A known `sigma` adds `normalized`."""
        return influence.influence(self._fit, sigma)

    @public
    def dfbetas(self) -> pd.DataFrame:
        """How far each row moves each coefficient that is not aliased, in standard errors."""
        return influence.dfbetas(self._fit)

    @public
    def outliers(self, *, alpha: float = 0.05, **display: Unpack[Display]) -> Outliers:
        """The Bonferroni test of the studentised residuals, as `car::outlierTest`."""
        return influence.outliers(self._fit, alpha, make_view(display))

    @public
    def vif(self) -> pd.DataFrame:
        """Variance inflation by term, generalised as in `car::vif`. `adjusted` is vif^(1/(2 df))."""
        return collinearity.vif(self._fit)

    @public
    def collinearity(self, *, center: bool = False, **display: Unpack[Display]) -> collinearity.Collinearity:
        """Condition indices and proportions of variance: SAS's COLLIN, or COLLINOINT with `center=True`."""
        return collinearity.collinearity(self._fit, center, make_view(display))

    @public
    def alias(self, **display: Unpack[Display]) -> Aliases:
        """Each aliased column as a combination of the others."""
        return collinearity.aliases(self._fit, make_view(display))

    @public
    def lack_of_fit(self, larger: BaseModel | str | None = None, **display: Unpack[Display]) -> lack_of_fit.LackOfFit:
        """The F test of the model against the pure error of replicated rows, or against a larger model or formula."""
        if not isinstance(larger, BaseModel | str | None):
            raise LinmodError(f"larger must be a model fitted by lm, or a formula; got {type(larger).__name__}.")
        larger = self.update(larger) if isinstance(larger, str) else larger
        return lack_of_fit.lack_of_fit(self._fit, larger._fit if larger else None, make_view(display))

    @public
    def standardized(self, *, level: float = 0.95, **display: Unpack[Display]) -> sizes.Standardized:
        """Beta weights: the slopes in standard deviations of the response for one of the column."""
        return sizes.standardized(self._fit, level, make_view(display))

    @public
    def effect_sizes(self, *, type: int = 2, **display: Unpack[Display]) -> sizes.EffectSizes:
        """η², ω², their partial forms and Cohen's f for each term, from sums of squares of that type."""
        return sizes.effect_sizes(self._fit, type, make_view(display))
