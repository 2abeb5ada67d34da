"""The matrices of the textbook. They come from the fit's own solution, so they agree with every other table."""

from functools import cached_property

import numpy as np
import pandas as pd

from linmod.analyses.summary.numbers import Coefficients, summarise
from linmod.errors import LinmodError, check_count
from linmod.fit import Fit, Sample
from linmod.fit.leverage import orthonormal_rows
from linmod.fit.refusals import require_indicators, require_least_squares
from linmod.frozen import Frozen

MAX_COEFFICIENTS, MAX_HAT_ROWS = 2000, 5000
SMALLEST_SIZE, LARGEST_SIZE = 3, 50
ROUNDING = 1e-14  # an entry below this share of the lengths of its row and its column is a zero


class Excerpt(Frozen):
    """The first rows of the data and the last, or all of them."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    residuals: np.ndarray


class Computation(Frozen):
    """X has the columns that are not aliased and the rows that count, and y is net of any offset."""

    summary: Coefficients
    size: int  # the most rows or columns of a matrix that are shown
    products: np.ndarray  # [X y]'W[X y]
    inverse: np.ndarray  # of X'WX
    covariance: np.ndarray | None  # of the estimates, where it is not σ̂² times that inverse
    excerpt: Excerpt | None  # unless the rows are not at hand

    @property
    def fit(self) -> Fit:
        return self.summary.fit

    @cached_property
    def names(self) -> list[str]:
        """Of the columns of X."""
        return [self.fit.blueprint.names[j] for j in self.fit.solution.kept]

    @property
    def x(self) -> pd.DataFrame:
        """The design, without its aliased columns, on the rows that count in the fit."""
        sample, rows = self._rows("x")
        return pd.DataFrame(_design(self.fit, sample, rows), sample.index[rows], self.names)

    @property
    def y(self) -> pd.DataFrame:
        """The response on those rows, less any offset."""
        sample, rows = self._rows("y")
        return pd.DataFrame({self.fit.response_name: sample.problem.y[rows]}, sample.index[rows])

    @property
    def xtx(self) -> pd.DataFrame:
        """X'X, or X'WX with weights."""
        return pd.DataFrame(self.products[:-1, :-1], self.names, self.names, copy=True)

    @property
    def xtx_inverse(self) -> pd.DataFrame:
        """The inverse of `xtx`."""
        return pd.DataFrame(self.inverse, self.names, self.names, copy=True)

    @property
    def xty(self) -> pd.DataFrame:
        """X'y, or X'Wy with weights, as one column."""
        return pd.DataFrame({self.fit.response_name: self.products[:-1, -1]}, self.names)

    @property
    def hat(self) -> pd.DataFrame:
        """H = X(X'WX)⁻¹X'W, which turns y into ŷ. Its diagonal holds the leverages."""
        if (n := self.fit.nobs) > MAX_HAT_ROWS:
            raise LinmodError(
                f"The hat matrix would have {n:,} × {n:,} entries, and the limit is {MAX_HAT_ROWS:,} rows. "
                "For its diagonal, use influence()['hat']."
            )
        sample, rows = self._rows("hat")
        basis, roots = orthonormal_rows(self.fit, sample, rows), sample.problem.weigh(rows, np.ones(n))
        return pd.DataFrame((basis / roots).T @ (basis * roots), sample.index[rows], sample.index[rows], copy=False)

    def _rows(self, name: str) -> tuple[Sample, np.ndarray]:
        sample = self.fit.sample(f"worked().{name}")
        return sample, np.flatnonzero(sample.problem.used)


def shown(count: int, size: int) -> list[int]:
    """The positions that are shown. A gap stands for those before the last, and takes the room of one."""
    return list(range(count)) if count <= size else [*range(size - 2), count - 1]


def worked(fit: Fit, size: int) -> Computation:
    check_count("size", size, SMALLEST_SIZE, LARGEST_SIZE)
    require_least_squares(fit, "worked()", "the normal equations", "Call it on the model of lm().")
    require_indicators(fit, "worked()")
    if not 0 < fit.rank <= MAX_COEFFICIENTS:
        raise LinmodError(
            f"worked() needs a model of 1 to {MAX_COEFFICIENTS:,} coefficients, and this one has {fit.rank:,}."
        )
    solution = fit.solution
    columns = fit.triangle.unshifted()[:, [*solution.kept, -1]]
    covariance = None
    if chosen := fit.chosen_covariance:
        covariance = chosen.matrix(solution.to_user(chosen.root)[solution.kept])
    products, inverse = _products(columns), _products(solution.user_root[solution.kept].T)
    return Computation(summarise(fit), size, products, inverse, covariance, _excerpt(fit, size))


def _products(columns: np.ndarray) -> np.ndarray:
    """With exact zeros between orthogonal columns, as a hand would find."""
    products, lengths = columns.T @ columns, np.linalg.norm(columns, axis=0)
    products[abs(products) < ROUNDING * np.outer(lengths, lengths)] = 0.0
    return products


def _design(fit: Fit, sample: Sample, rows: np.ndarray) -> np.ndarray:
    return sample.design.block(rows)[fit.solution.kept].T


def _excerpt(fit: Fit, size: int) -> Excerpt | None:
    if not fit.rows.in_memory:
        return None
    sample = fit.sample("worked()")
    problem = sample.problem
    rows = np.flatnonzero(problem.used)[shown(fit.nobs, size)]
    weights = None if problem.weights is None else problem.weights[rows]
    return Excerpt(_design(fit, sample, rows), problem.y[rows], weights, fit.residuals[rows])
