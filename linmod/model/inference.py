"""A model's tables, tests and intervals."""

from collections.abc import Mapping
from typing import Any, Self, Unpack

import pandas as pd

from linmod.analyses.anova.numbers import SumsType
from linmod.analyses.anova.report import AnovaTable, anova
from linmod.analyses.linear_tests.numbers import Adjustment, Alternative, confidence_region, confint, test, vcov
from linmod.analyses.linear_tests.report import ConfidenceRegion, Hypothesis
from linmod.analyses.lsmeans.means import lsmeans
from linmod.analyses.lsmeans.report import LSMeans
from linmod.analyses.predict import Interval, Listing, Prediction, predict, rows_to_predict, sas_listing
from linmod.analyses.summary.numbers import summarise
from linmod.analyses.summary.report import Summary
from linmod.errors import public
from linmod.fit import sandwich as robust
from linmod.fit.distributions import Simultaneous
from linmod.fit.sandwich import SandwichType
from linmod.model.diagnostics import Diagnostics
from linmod.output import Display, make_view


class Inference(Diagnostics):
    @public
    def summary(self, **display: Unpack[Display]) -> Summary:
        """The coefficient table and the quality of the fit, as R's `summary`, or SAS's PROC GLM or PROC REG."""
        return Summary.of(make_view(display), summarise(self._fit))

    @public
    def anova(self, *, type: SumsType = 1, **display: Unpack[Display]) -> AnovaTable:
        """Sums of squares by term: sequential (1), after all that do not contain it (2), or SAS's type III (3)."""
        return anova(self, type=type, **display)

    @public
    def predict(
        self,
        newdata: Any = None,
        *,
        interval: Interval = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Any = None,
        adjust: Simultaneous = None,
        **display: Unpack[Display],
    ) -> pd.Series | pd.DataFrame | Listing:
        """Predictions for new rows, or for those of the fit.

        `interval` is "confidence" or "prediction"; `weights` are those of the new observations; `adjust`
        ("bonferroni" or "scheffe") makes the intervals hold together. `style="sas"` gives SAS's CLM or CLI listing.
        """
        asked = Prediction(interval, level, se_fit, weights, adjust)
        view = make_view(display, make_view()._replace(style="r"))  # a default style must not turn data into a report
        if view.is_sas:
            return sas_listing(self._fit, newdata, asked, view)
        return predict(self._fit, rows_to_predict(self._fit, newdata), asked)

    @public
    def confint(self, *, level: float = 0.95, adjust: Simultaneous = None) -> pd.DataFrame:
        """Intervals for the coefficients. `adjust` ("bonferroni" or "scheffe") makes them hold together."""
        return confint(self._fit, level, adjust)

    @public
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""
        return vcov(self._fit)

    @public
    def test(
        self,
        equations: Any,
        values: Any = None,
        *,
        alternative: Alternative = "two-sided",
        level: float = 0.95,
        adjust: Adjustment = None,
        **display: Unpack[Display],
    ) -> Hypothesis:
        """Student's test of an equation such as "2*x - z = 1", or Wald's F for a list of them or for Aβ = c.

        `alternative` ("less" or "greater") says how the left side compares with the right. `adjust` ("bonferroni",
        "holm" or "scheffe") makes the tests and intervals of the rows hold together.
        """
        return Hypothesis.of(make_view(display), test(self._fit, equations, values, alternative, level, adjust))

    @public
    def confidence_region(
        self, names: Any = None, *, level: float = 0.95, **display: Unpack[Display]
    ) -> ConfidenceRegion:
        """The confidence ellipsoid of some coefficients, of combinations of them, or of all."""
        return ConfidenceRegion.of(make_view(display), confidence_region(self._fit, names, level))

    @public
    def lsmeans(
        self,
        effect: str | list[str],
        *,
        by: str | list[str] | None = None,
        at: Mapping[str, Any] | None = None,
        level: float = 0.95,
        **display: Unpack[Display],
    ) -> LSMeans:
        """The means of a factor, or of an interaction "a:b", adjusted for the rest of the model, as in `emmeans`.

        Other factors are averaged with equal weights. Covariates stand at their means, or at the values in `at`.
        """
        return LSMeans.of(make_view(display), lsmeans(self._fit, effect, by, at, level))

    @public
    def robust(self, type: SandwichType | None = None, *, cluster: Any = None) -> Self:
        """This model with a sandwich covariance, which all its tables, tests and intervals then use.

        `type` is "HC0" to "HC3" (the default). With `cluster` it is "HC1" (the default) or "HC0", times G/(G − 1),
        and tests are on G − 1 degrees of freedom. `cluster` is a column, an expression (R's or `pd.col`) or one label
        for each row; or several ways, as "firm + year" or a list.
        """
        return self.__class__(robust.robust(self._fit, type, cluster))
