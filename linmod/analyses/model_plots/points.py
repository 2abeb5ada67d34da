"""The numbers behind a model's plots. Arrays have one entry for each row that the fit used, in the data's order."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from linmod.analyses.diagnostics.influence import Measures, measures
from linmod.analyses.linear_tests.numbers import confint
from linmod.analyses.model_plots.profile import Variable, data_columns, read_variable
from linmod.analyses.term_values import term_values
from linmod.errors import check_choice, check_probability
from linmod.fit import Fit, Sample, Simultaneous, multiplier
from linmod.fit.ar1 import chain_of, independent_residuals
from linmod.fit.refusals import require_least_squares
from linmod.frames.factor import Factor
from linmod.frames.lazy import require_order
from linmod.frozen import Frozen

type ModelPlot = Literal[
    "panel", "residuals", "covariate", "lag", "qq", "studentized", "scale_location", "leverage", "cooks", "observed",
    "fit", "added_variable", "terms", "weights", "coefficients", "effect",
]  # fmt: skip

ENVELOPE_POINTS = 200


class Quantiles(NamedTuple):
    """A normal Q-Q plot. The envelope is given at some of its ranks."""

    normal: np.ndarray  # for each row, NaN where its residual is
    places: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


class Points(Frozen):
    fit: Fit

    @cached_property
    def sample(self) -> Sample:
        return self.fit.sample("This plot")

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.flatnonzero(self.sample.problem.used)

    @property
    def weighted(self) -> bool:
        return self.fit.blueprint.spec.weights is not None

    def labels(self, rows: np.ndarray) -> list[Any]:
        """Empty where the table has no order, since a row's number then points at nothing."""
        return self.sample.index[self._rows[rows]].tolist() if self.sample.frame.source.ordered else []

    def previous_residuals(self) -> np.ndarray:
        """After `gls`, in the order of time within each series."""
        if chain := chain_of(self.fit, self.sample):
            places, previous = self._rows.searchsorted(chain.rows), np.empty(len(self._rows))
            before = np.roll(self.residuals.take(places), 1)
            previous[places] = np.where(np.isfinite(chain.steps), before, np.nan)
            return previous
        require_order(self.sample.frame.source.ordered, "The lag plot")
        earlier = self.residuals[:-1]
        return np.append(np.nan, earlier)

    def _weigh(self, values: np.ndarray) -> np.ndarray:
        return self.sample.problem.weigh(self._rows, values[self._rows])

    @cached_property
    def observed(self) -> np.ndarray:
        return self.sample.response[self._rows]

    @cached_property
    def fitted(self) -> np.ndarray:
        return self.observed - self.fit.residuals[self._rows]

    @cached_property
    def residuals(self) -> np.ndarray:
        """Times the roots of the weights, and freed of any correlation, so that all have about the same law."""
        return independent_residuals(self.fit, self.sample)[self._rows]

    @cached_property
    def standardized(self) -> np.ndarray:
        """Only least squares allows for each row's leverage."""
        return self.residuals / self.fit.sigma if self.fit.estimator else self.measures.standardized

    @cached_property
    def measures(self) -> Measures:
        return Measures(*(column[self.sample.problem.used_rows] for column in measures(self.fit, "This plot")))

    def cooks_contour(self, distance: float, hat: np.ndarray) -> np.ndarray:
        """The standardised residual that has this Cook's distance at each leverage."""
        squares = distance * self.fit.rank * (1 - hat) / hat
        return np.sqrt(squares)

    def cooks_leverage(self, distance: float, standardized: float) -> float:
        """The leverage at which such a residual has this Cook's distance."""
        return distance * self.fit.rank / (distance * self.fit.rank + standardized**2)

    def student_limits(self, level: float) -> tuple[float, float]:
        """Of t(n − p − 1): for one row named beforehand, and by Bonferroni's rule for the largest of all."""
        df, count = self.fit.df_residual - 1, int(np.count_nonzero(self.measures.hat < 1))
        return multiplier(level, df), multiplier(level, df, "bonferroni", count)

    def quantiles(self, level: float) -> Quantiles:
        """The i-th of n normal values is Φ⁻¹ of a Beta(i, n − i + 1), which gives a pointwise envelope."""
        check_probability("level", level)
        n = int(np.count_nonzero(~np.isnan(self.standardized)))
        shift = 3 / 8 if n <= 10 else 1 / 2  # R's ppoints
        places = special.ndtri((np.arange(1, n + 1) - shift) / (n + 1 - 2 * shift))
        normal = np.full(len(self._rows), np.nan)
        normal[np.argsort(self.standardized)[:n]] = places
        i = np.arange(n)
        if n > ENVELOPE_POINTS:
            i = np.unique(places.searchsorted(np.linspace(places[0], places[-1], ENVELOPE_POINTS)))
        lower, upper = (special.ndtri(special.betaincinv(i + 1, n - i, (1 + side * level) / 2)) for side in (-1, 1))
        return Quantiles(normal, places[i], lower, upper)

    @property
    def covariates(self) -> list[str]:
        return data_columns(self.sample)

    @property
    def slopes(self) -> list[str]:
        """The coefficients that are estimated, but for the intercept."""
        return [self.fit.blueprint.names[j] for j in self.fit.solution.kept[self.fit.terms.intercept :]]

    def added_variable(self, name: str) -> tuple[np.ndarray, np.ndarray, float]:
        """A column and the response, each less its regression on the other columns, and the slope between them.

        With C the inverse of X'WX, what is left of column j is X C[:, j] / C[j, j], so nothing is fitted again.
        """
        require_least_squares(
            self.fit, "This plot", "least-squares residuals of one column on the others", "Use plot('terms')."
        )
        check_choice("x", name, self.slopes)
        solution, j = self.fit.solution, self.fit.blueprint.names.index(name)
        column = solution.root @ solution.root[j]
        left = self._weigh(self.sample.design.dot(column / column[j], solution.shift))
        return left, self.residuals + solution.beta[j] * left, float(solution.beta[j])

    def along_term(self, position: int) -> Variable | None:
        """The one column of the data that a term reads, or its levels. None if it reads several."""
        sample, term = self.sample, self.fit.terms.terms[position]
        if len(term) == 1 and isinstance(factor := sample.values[term[0]], Factor):
            return Variable(term[0], factor.codes[self._rows].astype(float), list(factor.levels))
        columns = data_columns(sample, map(self.fit.terms.variables.__getitem__, term))
        return read_variable(sample, columns[0]) if len(columns) == 1 else None

    def term(self, position: int, level: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its value in each row, half the width of its interval, and the partial residual."""
        found = term_values(self.fit, self.sample.own_rows(), [position], with_errors=True)
        assert found.variances is not None
        values, errors = found.values[0, self._rows], np.sqrt(found.variances[0, self._rows])
        return values, errors * multiplier(level, self.fit.covariance.df), values + self.fit.residuals[self._rows]

    def intervals(self, level: float, adjust: Simultaneous) -> pd.DataFrame:
        """Of the slopes, or of the intercept when it is alone."""
        table = confint(self.fit, level, adjust).assign(estimate=self.fit.solution.coef)
        kept = self.fit.solution.kept
        return table.iloc[kept[self.fit.terms.intercept :] if self.fit.df_model else kept]
