"""The numbers of a path: one fit for each value of a method's tuning parameter."""

import math
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.shrinkage.methods import Method, Pcr, Ridge, members
from linmod.analyses.shrinkage.piles import Pile
from linmod.analyses.shrinkage.solvers.eigen import Spectrum, spectrum
from linmod.analyses.shrinkage.solvers.lasso import lasso_knots
from linmod.analyses.shrinkage.standardiser import Centre, Condensed, Standardiser
from linmod.errors import LinmodError
from linmod.fit import Candidates, OnRows, Sample, ratio
from linmod.fit.core import InMemory
from linmod.fit.digest import NeedsRows
from linmod.formula.blueprint import NewRows


def figure[T](compute: Callable[[Trace], T]) -> cached_property[T]:
    """Computed when first asked for, unless the model was saved with it."""
    name = compute.__name__
    return cached_property(lambda trace: trace.saved[name] if name in trace.saved else compute(trace))


class Trace(OnRows):
    """Everything is computed when first asked for. Arrays have a row for each value of the grid."""

    method: Method
    given: np.ndarray | None  # the user's grid
    scale: bool
    reader: Standardiser | None  # of the rows
    saved: Mapping[str, Any] = field(default_factory=dict)  # figures that were saved, or found in a pass

    @classmethod
    def of(cls, sample: Sample, method: Method, grid: np.ndarray | None, scale: bool) -> Trace:
        reader = Standardiser.of(sample, method.about_mean, scale)
        return cls(sample.blueprint, InMemory(sample), method, grid, scale, reader)

    @classmethod
    def of_pile(cls, model: OnRows, pile: Pile, method: Method, grid: np.ndarray | None, scale: bool) -> Trace:
        reader = Condensed.of_pile(pile, model.terms.intercept, method.about_mean, scale)
        return cls(model.blueprint, model.rows, method, grid, scale, reader)

    @property
    def standardiser(self) -> Standardiser:
        if self.reader is None:
            raise NeedsRows("This result")
        return self.reader

    @figure
    def nobs(self) -> int:
        return self.standardiser.nobs

    @figure
    def dropped(self) -> int:
        return self.rows.sample("This result").frame.dropped

    @property
    def intercept(self) -> bool:
        return self.terms.intercept

    @cached_property
    def predictors(self) -> list[str]:
        return self.blueprint.names[self.intercept :]

    @figure
    def centre(self) -> Centre:
        return self.standardiser.centre

    @figure
    def mean(self) -> float:
        """Of the response, weighted."""
        response = self.sample("summary()").response[self.standardiser.positions]
        return float(np.average(response, weights=self.standardiser.weights))

    @cached_property
    def grid(self) -> np.ndarray:
        return self.method.default_grid(self.standardiser.whole, self.nobs) if self.given is None else self.given

    def among(self, path: Trace) -> Trace:
        """These fits and those of a path. The steps of LARS are not penalties, so the lasso's grid stands for them."""
        others = path.grid if path.method.penalised else replace(self, given=None).grid
        return replace(self, given=np.union1d(others, self.grid[np.isfinite(self.grid)]))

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

    @figure
    def standardized(self) -> np.ndarray:
        """With the columns and the response standardised, whether or not the fit scaled them."""
        return self.scaled * (self.standardiser.whole.spread / self.y_sd)

    def slopes(self, which: slice) -> np.ndarray:
        if "slopes" in self.saved:
            return self.saved["slopes"][which]
        return self.scaled[which] * self.standardiser.whole.inverse_scale + 0.0

    def coefs(self, which: slice = slice(None)) -> np.ndarray:
        slopes, centre = self.slopes(which), self.centre.means
        if not self.intercept:
            return slopes
        constants = centre[-1] - slopes @ centre[:-1]
        return np.column_stack([constants, slopes])

    def predict(self, rows: NewRows, which: slice = slice(None)) -> np.ndarray:
        values = self.centre.predict(self.slopes(which), rows.design)
        if rows.offset is not None:
            values += rows.offset
        values[:, ~rows.complete] = np.nan
        return values

    @figure
    def df(self) -> np.ndarray:
        """Effective degrees of freedom, with the intercept."""
        return self.method.df(self.standardiser.whole, self.grid, self.scaled) + self.intercept

    @figure
    def total_ss(self) -> float:
        return float(self._rss(np.zeros((1, len(self.predictors))))[0])

    @figure
    def rss(self) -> np.ndarray:
        return self._rss(self.scaled)

    def _rss(self, scaled: np.ndarray) -> np.ndarray:
        whole = self.standardiser.whole
        return np.square(whole.y - whole.combine(scaled[None])[0]).sum(axis=1) * self.standardiser.weight_sum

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
    def chosen_components(self) -> list[int] | None:
        return self.method.components if isinstance(self.method, Pcr) else None

    @property
    def spectrum(self) -> Spectrum:
        return spectrum(self.standardiser.whole)

    @cached_property
    def least_squares(self) -> np.ndarray:
        return self.spectrum.ridge(np.zeros(1))

    @figure
    def variance(self) -> float:
        """The mean squared error of least squares on all the columns; NaN when that fits every row."""
        return float(ratio(self._rss(self.least_squares)[0], self.df_least_squares))

    @figure
    def df_least_squares(self) -> int:
        return self.nobs - self.intercept - len(self.spectrum.values)

    @property
    def has_std_errors(self) -> bool:
        return isinstance(self.method, Ridge | Pcr)

    def require_linear(self, wanted: str) -> None:
        if not self.has_std_errors:
            raise LinmodError(f"Only ridge and pcr have {wanted}: {self.method.name} is not linear in y.")

    @property
    def sigma(self) -> np.ndarray:
        """Behind the standard errors. Ridge takes that of least squares, if it leaves any residual."""
        own_error = isinstance(self.method, Pcr) or math.isnan(self.variance)
        return self.rmse if own_error else np.full(len(self.grid), math.sqrt(self.variance))

    @cached_property
    def std_errors(self) -> np.ndarray:
        """Of estimators that are linear in y, for a tuning value fixed in advance. They say nothing of the bias."""
        self.require_linear("standard errors")
        return self.errors_given(self.sigma)

    @property
    def shares(self) -> np.ndarray:
        """For ridge and pcr, how much of least squares each fit keeps along each eigenvector."""
        values = self.spectrum.values
        if isinstance(self.method, Pcr):
            return self.method.kept(self.grid, len(values))
        return values / np.add.outer(self.grid, values)

    @property
    def gains(self) -> np.ndarray:
        """The variance of the coefficients along each eigenvector, for a unit σ²/n."""
        return self.shares**2 / self.spectrum.values

    @figure
    def inflation(self) -> np.ndarray:
        """Each slope's variance, over what least squares would give it if the columns were uncorrelated."""
        self.require_linear("variance inflation")
        return self.gains @ (self.spectrum.vectors * self.standardiser.whole.spread) ** 2

    def errors_given(self, sigma: np.ndarray) -> np.ndarray:
        return sigma[:, None] * self.unit_errors

    @figure
    def unit_errors(self) -> np.ndarray:
        """The standard errors if σ were 1."""
        gains, vectors = self.gains, self.spectrum.vectors * self.standardiser.whole.inverse_scale
        spread = gains @ vectors**2
        if self.intercept:
            spread = np.column_stack([1 + gains @ (vectors @ self.centre.means[:-1]) ** 2, spread])
        return np.sqrt(spread / self.standardiser.weight_sum)

    @figure
    def moves(self) -> tuple[list[str], list[str]]:
        """For lars, the columns that enter at each step and those that leave."""
        inside = members(next(lasso_knots(self.standardiser.whole)))
        changes, names = np.diff(inside.astype(int), axis=0, prepend=0), np.array(self.predictors)
        return [" ".join(names[row > 0]) for row in changes], [" ".join(names[row < 0]) for row in changes]
