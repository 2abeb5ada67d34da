"""A model's tables, tests, intervals and diagnostics."""

from typing import Any

import pandas as pd

from linmod.errors import LinmodError, public
from linmod.inference import anova as tables
from linmod.inference import predict, summary
from linmod.model.base import BaseModel
from linmod.render.options import make_view


class Inference(BaseModel):
    @public
    def summary(
        self, *, style: str | None = None, lang: str | None = None, digits: int | None = None
    ) -> summary.Summary:
        """The coefficient table and the quality of the fit, as R's `summary` prints them."""
        return summary.summarise(self._fit, make_view(style, lang, digits))

    @public
    def anova(
        self, *, style: str | None = None, lang: str | None = None, digits: int | None = None
    ) -> tables.AnovaTable:
        """Sequential sums of squares, in the order of the terms."""
        return tables.sequential(self._fit, make_view(style, lang, digits))

    @public
    def predict(
        self,
        newdata: Any = None,
        *,
        interval: str | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Any = None,
        adjust: str | None = None,
    ) -> pd.Series | pd.DataFrame:
        """Predictions for new rows, or for those of the fit.

        `interval` is "confidence" or "prediction"; `weights` are those of the new observations; `adjust`
        ("bonferroni" or "scheffe") makes the intervals hold together.
        """
        rows = predict.rows_to_predict(self._fit, newdata)
        return predict.predict(
            self._fit, rows, interval=interval, level=level, se_fit=se_fit, weights=weights, adjust=adjust
        )

    @public
    def confint(self, *, level: float = 0.95, adjust: str | None = None) -> pd.DataFrame:
        """Intervals for the coefficients. `adjust` ("bonferroni" or "scheffe") makes them hold together."""
        return summary.confint(self._fit, level, adjust)

    @public
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""
        return summary.vcov(self._fit)


@public
def anova(
    *models: Inference, style: str | None = None, lang: str | None = None, digits: int | None = None
) -> tables.AnovaTable | tables.NestedAnova:
    """The sequential table of one model, or the F tests between nested models fitted to the same rows."""
    if not models or not all(isinstance(model, Inference) for model in models):
        raise LinmodError("anova takes one or more models fitted by lm, as in anova(small, large).")
    if len(models) == 1:
        return models[0].anova(style=style, lang=lang, digits=digits)
    return tables.nested([model._fit for model in models], make_view(style, lang, digits))
