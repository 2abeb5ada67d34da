"""A covariance matrix that the user brings."""

import itertools
import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import LinmodError, as_floats, check_number, listing
from linmod.fit.core import Fit
from linmod.fit.covariance import Covariance
from linmod.frozen import Frozen

SYMMETRIC = 1e-6  # how closely two halves of a correlation matrix agree, after an inversion
ROUNDING = 1e-10  # the share of the largest eigenvalue below which a negative one is zero


class GivenCovariance(Frozen):
    """Its recipe, which holds only for the estimates that the matrix came with."""

    root: np.ndarray  # in the user's coordinates, with zeros for aliased columns
    df: float
    names: list[str]
    coef: np.ndarray

    @classmethod
    def of(cls, fit: Fit, given: Any, df: float | None) -> GivenCovariance:
        if df is not None:
            check_number("df", df, 1, math.inf, "a number of degrees of freedom, 1 or more, or inf for the normal law")
        kept, names = fit.solution.kept, fit.blueprint.names
        root = np.zeros((len(names), fit.solution.rank))
        root[kept] = _root(_matrix(fit, given), [names[j] for j in kept])
        return cls(root, fit.df_residual if df is None else df, names, fit.solution.coef)

    def __call__(self, fit: Fit) -> Covariance:
        if fit.blueprint.names != self.names or not np.allclose(fit.solution.coef, self.coef, atol=0, equal_nan=True):
            raise LinmodError(
                "This needs the covariance of another fit, and the matrix given as vcov= belongs to this one alone. "
                "Use the model from before robust(), and give each new fit its own matrix."
            )
        root = self.root.copy()
        if fit.terms.intercept:
            root[0] += fit.solution.shift @ self.root
        return Covariance(root, self.df, name="vcov", recipe=self)


def _matrix(fit: Fit, given: Any) -> np.ndarray:
    """For the coefficients that are not aliased."""
    names, kept = fit.blueprint.names, fit.solution.kept
    if isinstance(given, pd.DataFrame) and given.shape[0] == given.shape[1]:
        given = _in_order(given, names, [names[j] for j in kept])
    matrix = as_floats(given)
    if matrix.shape == (len(names), len(names)):
        matrix = matrix[np.ix_(kept, kept)]
    if matrix.shape != (fit.solution.rank, fit.solution.rank):
        found = f"its shape is {matrix.shape}" if matrix.ndim else f"got {given!r:.60}"
        raise LinmodError(
            f"vcov must be a square matrix of numbers, {len(names)} × {len(names)}, with a row and a column for each "
            f"coefficient ({listing(names)}); {found}."
        )
    return matrix


def _in_order(given: pd.DataFrame, names: list[str], estimated: list[str]) -> pd.DataFrame:
    """A frame goes by its labels, if it has any. Rows without labels follow the columns."""
    columns, rows = list(given.columns), list(given.index)
    numbered = list(range(len(columns)))
    rows = columns if rows == numbered else rows
    if rows == columns and columns in (names, numbered):
        return given
    if Counter(rows) != Counter(columns) or sorted(map(str, columns)) not in (sorted(names), sorted(estimated)):
        raise LinmodError(
            f"vcov has the wrong shape or names: it has {listing(columns)}, and the model's coefficients are "
            f"{listing(names)}. Give a row and a column to each, or pass vcov.to_numpy() to go by position."
        )
    return given.set_axis(rows).loc[estimated, estimated]


def _root(matrix: np.ndarray, names: list[str]) -> np.ndarray:
    if (unknown := ~np.isfinite(matrix).all(axis=1)).any():
        own = ~np.isfinite(matrix.diagonal())
        named = listing(itertools.compress(names, own if own.any() else unknown))
        raise LinmodError(f"vcov has missing or infinite values for {named}. Give a number in every cell.")
    if (negative := matrix.diagonal() < 0).any():
        named = listing(itertools.compress(names, negative))
        raise LinmodError(f"vcov gives {named} a negative variance. Its diagonal must hold squared standard errors.")
    errors = np.sqrt(matrix.diagonal())
    units = np.where(errors > 0, errors, 1.0)
    correlations = matrix / units / units[:, None]
    if abs(correlations - correlations.T).max(initial=0) > SYMMETRIC:
        raise LinmodError("vcov is not symmetric, so it is not a covariance matrix. Check its rows and columns.")
    sizes, directions = np.linalg.eigh(correlations)
    if (sizes < -ROUNDING * sizes.max(initial=0)).any():
        raise LinmodError(
            "vcov is not positive semidefinite: it gives some combination of the coefficients a negative variance. "
            "If it was copied from a printed table, give it more digits."
        )
    return errors[:, None] * directions * np.sqrt(sizes.clip(0))
