"""The numbers of a path: one fit for each value of a method's tuning parameter."""

import math
from functools import cached_property

import numpy as np
import pandas as pd

from linmod.analyses.shrinkage.methods import Method, Pcr, Ridge, members
from linmod.analyses.shrinkage.solvers.eigen import Spectrum, spectrum
from linmod.analyses.shrinkage.solvers.lasso import lasso_knots
from linmod.analyses.shrinkage.standardiser import Standardiser
from linmod.errors import LinmodError
from linmod.fit import Candidates, Sample, ratio
from linmod.formula.blueprint import NewRows
from linmod.frozen import Frozen


class Trace(Frozen):
    """Everything is computed when first asked for. Arrays have a row for each value of the grid."""

    sample: Sample
    standardiser: Standardiser
    method: Method
    given: np.ndarray | None  # the user's grid

    @classmethod
    def of(cls, sample: Sample, method: Method, grid: np.ndarray | None, scale: bool) -> Trace:
        return cls(sample, Standardiser.of(sample, method.about_mean, scale), method, grid)

    @property
    def nobs(self) -> int:
        return self.standardiser.problem.nobs

    @property
    def intercept(self) -> bool:
        return self.standardiser.problem.intercept

    @cached_property
    def predictors(self) -> list[str]:
        return self.sample.blueprint.names[self.intercept :]

    @cached_property
    def grid(self) -> np.ndarray:
        return self.method.default_grid(self.standardiser.whole, self.nobs) if self.given is None else self.given

    @property
    def index(self) -> pd.Index:
        return pd.Index(self.grid, name=self.method.parameter, copy=True)

    @cached_property
    def scaled(self) -> np.ndarray:
        """Coefficients of the columns of Z, in the response's units."""
        return next(self.method.solve(self.standardiser.whole, self.grid))

    @property
    def y_sd(self) -> float:
        """The standard deviation of the response, or 1 if it is constant."""
        return float(np.linalg.norm(self.standardiser.whole.y)) or 1.0

    @property
    def standardized(self) -> np.ndarray:
        """With the columns and the response standardised, whether or not the fit scaled them."""
        return self.scaled * (self.standardiser.whole.spread / self.y_sd)

    def slopes(self, which: slice) -> np.ndarray:
        return self.scaled[which] * self.standardiser.whole.inverse_scale + 0.0

    def coefs(self, which: slice = slice(None)) -> np.ndarray:
        slopes, centre = self.slopes(which), self.standardiser.centre
        return np.column_stack([centre[-1] - slopes @ centre[:-1], slopes]) if self.intercept else slopes

    def predict(self, rows: NewRows, which: slice = slice(None)) -> np.ndarray:
        values = self.standardiser.combine(rows.design, self.slopes(which)) + self.standardiser.centre[-1]
        if rows.offset is not None:
            values += rows.offset
        values[:, ~rows.complete] = np.nan
        return values

    @cached_property
    def df(self) -> np.ndarray:
        """Effective degrees of freedom, with the intercept."""
        return self.method.df(self.standardiser.whole, self.grid, self.scaled) + self.intercept

    @cached_property
    def total_ss(self) -> float:
        return float(self._rss(np.zeros((1, len(self.predictors))))[0])

    @cached_property
    def rss(self) -> np.ndarray:
        return self._rss(self.scaled)

    def _rss(self, scaled: np.ndarray) -> np.ndarray:
        whole = self.standardiser.whole
        return np.square(whole.y - whole.combine(scaled[None])[0]).sum(axis=1) * self.standardiser.weights.sum()

    @property
    def rmse(self) -> np.ndarray:
        return np.sqrt(ratio(self.rss, self.nobs - self.df))

    @property
    def candidates(self) -> Candidates:
        return Candidates(self.rss, self.nobs, self.df, self.total_ss, self.intercept, lambda: self.variance)

    @property
    def r_squared(self) -> np.ndarray:
        return Candidates(self.rss, self.nobs, np.nan, self.total_ss).score("r_squared")  # which needs no df

    @property
    def spectrum(self) -> Spectrum:
        return spectrum(self.standardiser.whole)

    @cached_property
    def least_squares(self) -> np.ndarray:
        return self.spectrum.ridge(np.zeros(1))

    @cached_property
    def variance(self) -> float:
        """The mean squared error of least squares on all the columns; NaN when that fits every row."""
        return float(ratio(self._rss(self.least_squares)[0], self.df_least_squares))

    @property
    def df_least_squares(self) -> int:
        return self.nobs - self.intercept - len(self.spectrum.values)

    @property
    def has_std_errors(self) -> bool:
        return isinstance(self.method, Ridge | Pcr)

    @cached_property
    def std_errors(self) -> np.ndarray:
        """Of estimators that are linear in y, for a tuning value fixed in advance. They say nothing of the bias."""
        if not self.has_std_errors:
            raise LinmodError(f"Only ridge and pcr have standard errors: {self.method.name} is not linear in y.")
        own_error = isinstance(self.method, Pcr) or math.isnan(self.variance)
        return self.errors_given(self.rmse if own_error else np.full(len(self.grid), math.sqrt(self.variance)))

    @property
    def _gains(self) -> np.ndarray:
        """The variance of the coefficients along each eigenvector, for a unit σ²/n."""
        values = self.spectrum.values
        if isinstance(self.method, Pcr):
            return (np.arange(len(values)) < self.grid[:, None]) / values
        return values / np.add.outer(self.grid, values) ** 2

    @property
    def inflation(self) -> np.ndarray:
        """Each slope's variance, over what least squares would give it if the columns were uncorrelated."""
        if not self.has_std_errors:
            raise LinmodError(f"Only ridge and pcr have variance inflation: {self.method.name} is not linear in y.")
        return self._gains @ (self.spectrum.vectors * self.standardiser.whole.spread) ** 2

    def errors_given(self, sigma: np.ndarray) -> np.ndarray:
        gains, vectors = self._gains, self.spectrum.vectors * self.standardiser.whole.inverse_scale
        spread = gains @ vectors**2
        if self.intercept:
            spread = np.column_stack([1 + gains @ (vectors @ self.standardiser.centre[:-1]) ** 2, spread])
        return sigma[:, None] * np.sqrt(spread / self.standardiser.weights.sum())

    @cached_property
    def moves(self) -> tuple[list[str], list[str]]:
        """For lars, the columns that enter at each step and those that leave."""
        inside = members(next(lasso_knots(self.standardiser.whole)))
        changes, names = np.diff(inside.astype(int), axis=0, prepend=0), np.array(self.predictors)
        return [" ".join(names[row > 0]) for row in changes], [" ".join(names[row < 0]) for row in changes]
