"""The numbers of a model, and `update`."""

import math
from typing import Self

import numpy as np
import pandas as pd

from linmod.analyses.summary import r_tables
from linmod.errors import public
from linmod.fit import Fit
from linmod.fit.leverage import press_of
from linmod.frozen import Frozen
from linmod.output import Displayable, Document, View


class BaseModel(Frozen, Displayable):
    _fit: Fit

    @property
    def coef(self) -> pd.Series:
        """The coefficients under R's names; NaN where aliased."""
        return pd.Series(self._fit.solution.coef, self._fit.blueprint.names, name="estimate", copy=True)

    @property
    def std_errors(self) -> pd.Series:
        """The standard errors of the coefficients."""
        return pd.Series(self._fit.std_errors, self._fit.blueprint.names, name="std_error", copy=True)

    @property
    def fitted(self) -> pd.Series:
        """ŷ under the data's index; NaN in rows left out of the fit."""
        sample = self._fit.sample("fitted")
        with np.errstate(invalid="ignore"):
            return sample.per_row(sample.response - self._fit.residuals, "fitted")

    @property
    def residuals(self) -> pd.Series:
        """y − ŷ, unweighted, under the data's index; NaN in rows left out of the fit."""
        return self._fit.sample("residuals").per_row(self._fit.residuals, "residuals")

    @property
    def sigma(self) -> float:
        """The residual standard error."""
        return self._fit.sigma

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return self._fit.rss

    @property
    def nobs(self) -> int:
        """The number of rows used, which leaves out those of weight zero."""
        return self._fit.nobs

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return self._fit.rank

    @property
    def df_residual(self) -> int:
        """nobs − rank."""
        return self._fit.df_residual

    @property
    def r_squared(self) -> float:
        """About the mean, or about zero when the model has no intercept."""
        return self._fit.r_squared

    @property
    def adj_r_squared(self) -> float:
        """R² adjusted for the degrees of freedom."""
        return self._fit.adj_r_squared

    @property
    def loglik(self) -> float:
        """The Gaussian log-likelihood."""
        return self._fit.loglik

    @property
    def aic(self) -> float:
        """R's `AIC`, which counts σ² as a parameter."""
        return -2 * self.loglik + 2 * (self.rank + 1)

    @property
    def bic(self) -> float:
        """R's `BIC`: Schwarz's criterion."""
        return -2 * self.loglik + math.log(self.nobs) * (self.rank + 1)

    @property
    def press(self) -> float:
        """The weighted sum of squared leave-one-out errors."""
        return press_of(self._fit)

    @property
    def formula(self) -> str:
        """The formula, with `.` written out."""
        return self._fit.terms.text

    @property
    def terms(self) -> list[str]:
        """The labels of the terms, in R's order."""
        return list(self._fit.terms.labels)

    @public
    def update(self, formula: str) -> Self:
        """Fit another formula with the same data, options and covariance. `.` is this model's side: `". ~ . - x"`."""
        return type(self)(self._fit.update(formula))

    def _layout(self, view: View) -> Document:
        return r_tables.model(self._fit, view)
