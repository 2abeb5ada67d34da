"""A model's tables, tests and intervals."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, Unpack

import pandas as pd

from linmod.errors import LinmodError, public
from linmod.fit import sandwich as robust
from linmod.frames.source import Source
from linmod.inference import anova as tables
from linmod.inference import hypothesis, lsmeans, predict, summary
from linmod.inference.correlations import Correlations, correlate
from linmod.inference.equations import read_equations
from linmod.model.diagnostics import Diagnostics
from linmod.output import Display, make_view


class Inference(Diagnostics):
    @public
    def summary(self, **display: Unpack[Display]) -> summary.Summary:
        """The coefficient table and the quality of the fit, as R's `summary`, or SAS's PROC GLM or PROC REG."""
        return summary.summarise(self._fit, make_view(display))

    @public
    def anova(self, *, type: int = 1, **display: Unpack[Display]) -> tables.AnovaTable:
        """Sums of squares by term: sequential (1), after all that do not contain it (2), or SAS's type III (3)."""
        return tables.by_term(self._fit, type, make_view(display))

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
        **display: Unpack[Display],
    ) -> pd.Series | pd.DataFrame | predict.Listing:
        """Predictions for new rows, or for those of the fit.

        `interval` is "confidence" or "prediction"; `weights` are those of the new observations; `adjust`
        ("bonferroni" or "scheffe") makes the intervals hold together. `style="sas"` gives SAS's CLM or CLI listing.
        """
        options: dict[str, Any] = {
            "interval": interval,
            "level": level,
            "se_fit": se_fit,
            "weights": weights,
            "adjust": adjust,
        }
        view = make_view(display, make_view()._replace(style="r"))  # a default style must not turn data into a report
        if view.is_sas:
            return predict.predictions_listing(self._fit, newdata, view, **options)
        return predict.predict(self._fit, predict.rows_to_predict(self._fit, newdata), **options)

    @public
    def confint(self, *, level: float = 0.95, adjust: str | None = None) -> pd.DataFrame:
        """Intervals for the coefficients. `adjust` ("bonferroni" or "scheffe") makes them hold together."""
        return summary.confint(self._fit, level, adjust)

    @public
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""
        return summary.vcov(self._fit)

    @public
    def test(
        self,
        equations: Any,
        values: Any = None,
        *,
        alternative: str = "two-sided",
        level: float = 0.95,
        adjust: str | None = None,
        **display: Unpack[Display],
    ) -> hypothesis.Hypothesis:
        """Student's test of an equation such as "2*x - z = 1", or Wald's F for a list of them or for Aβ = c.

        `alternative` ("less" or "greater") says how the left side compares with the right. `adjust` ("bonferroni",
        "holm" or "scheffe") makes the tests and intervals of the rows hold together.
        """
        read = read_equations(equations, values, self._fit.blueprint.names)
        return hypothesis.test(self._fit, read, alternative, level, adjust, make_view(display))

    @public
    def confidence_region(
        self, names: Any = None, *, level: float = 0.95, **display: Unpack[Display]
    ) -> hypothesis.ConfidenceRegion:
        """The confidence ellipsoid of some coefficients, of combinations of them, or of all."""
        return hypothesis.confidence_region(self._fit, names, level, make_view(display))

    @public
    def lsmeans(
        self,
        effect: str | list[str],
        *,
        by: str | list[str] | None = None,
        at: Mapping[str, Any] | None = None,
        level: float = 0.95,
        **display: Unpack[Display],
    ) -> lsmeans.LSMeans:
        """The means of a factor, or of an interaction "a:b", adjusted for the rest of the model, as in `emmeans`.

        Other factors are averaged with equal weights. Covariates stand at their means, or at the values in `at`.
        """
        return lsmeans.lsmeans(self._fit, effect, by, at, level, make_view(display))

    @public
    def robust(self, type: str | None = None, *, cluster: Any = None) -> Self:
        """This model with a sandwich covariance, which all its tables, tests and intervals then use.

        `type` is "HC0" to "HC3" (the default). With `cluster` it is "HC1" (the default) or "HC0", times G/(G − 1),
        and tests are on G − 1 degrees of freedom. `cluster` is a column, an expression (R's or `pd.col`) or one label
        for each row; or several ways, as "firm + year" or a list.
        """
        return self.__class__(robust.robust(self._fit, type, cluster))


@public
def anova(*models: Inference, type: int = 1, **display: Unpack[Display]) -> tables.AnovaTable | tables.NestedAnova:
    """The table of one model, or the F tests between nested models fitted to the same rows."""
    if not models or not all(isinstance(model, Inference) for model in models):
        raise LinmodError("anova takes one or more models fitted by lm, as in anova(small, large).")
    if len(models) == 1:
        return models[0].anova(type=type, **display)
    if type != 1:
        raise LinmodError("type applies to the table of one model. To compare models, leave it out.")
    return tables.nested([model._fit for model in models], make_view(display))


@public
def correlations(data: Any, columns: Iterable[str] | None = None, **display: Unpack[Display]) -> Correlations:
    """SAS's PROC CORR for some columns, or for all the numeric ones. Each pair uses the rows that have both."""
    return correlate(Source(data), columns, make_view(display))
