"""The one engine for Lβ: estimates, standard errors and estimability."""

from typing import Any, NamedTuple

import numpy as np

from linmod.errors import warn
from linmod.fit.core import Fit
from linmod.fit.covariance import Covariance
from linmod.solve.design import Design, block_length, slices, subtract
from linmod.solve.images import looks_up, row_images, squared_lengths
from linmod.solve.panels import back_substitute, times
from linmod.solve.solution import Solution
from linmod.solve.triangle import FACTORISATION_NOISE, upper

ESTIMABLE = 1e-8  # the cosine, between a row of L and a dependency, up to which they are orthogonal
SUSPECT = 1e-3  # the share of that cosine, along a mixture of the dependencies, beyond which a row is looked into
CANCELLED = 1e-14  # what rounding leaves of a sum, as a share of its parts
FLAT_FIT = 1e-24  # the share of the RSS below which the model's sum of squares is rounding
PERFECT = 1e-30  # R's share of the fit's sum of squares, below which an RSS is rounding


class Estimates(NamedTuple):
    """Rows of Lβ. A row that cannot be estimated is NaN."""

    value: np.ndarray
    images: np.ndarray  # under the fit's covariance
    estimable: np.ndarray
    std_error: np.ndarray
    df: float | np.ndarray


def shifted(solution: Solution, rows: np.ndarray) -> np.ndarray:
    """L (k × columns) in the solution's coordinates, where timestamps and the like lose no digits."""
    return rows - rows[:, :1] * solution.shift if solution.triangle.intercept else rows


def estimable(solution: Solution, rows: np.ndarray) -> np.ndarray:
    """Which rows of a shifted L are orthogonal to every dependency among the columns, whatever their units."""
    if solution.rank == len(solution.beta):
        return np.ones(len(rows), dtype=bool)
    norms, tolerance = _sizes(solution)
    with np.errstate(invalid="ignore", over="ignore"):
        allowed = np.linalg.norm(rows / norms, axis=1)[:, None] * tolerance
        return ~(abs(rows @ solution.null_space) > allowed).any(axis=1)


def estimable_span(solution: Solution, rows: np.ndarray) -> np.ndarray:
    """A basis of what is estimable among some independent rows of a shifted L, as combinations of them."""
    if estimable(solution, rows).all():
        return np.eye(len(rows))
    norms, tolerance = _sizes(solution)
    orthonormal = np.linalg.inv(upper((rows / norms).T).T)
    basis, sizes, _ = np.linalg.svd(orthonormal @ rows @ solution.null_space / tolerance)
    return basis[:, np.count_nonzero(sizes > 1) :].T @ orthonormal


def _sizes(solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    """The size of each column, and how far a unit row may stray along each dependency."""
    triangle = solution.triangle
    norms, level = np.sqrt(triangle.squares[:-1]), abs(solution.shift) * triangle.weight_sum**0.5
    norms = np.where(norms > FACTORISATION_NOISE * level, norms, np.where(level > 0, level, triangle.weight_sum**0.5))
    null = solution.null_space
    # A dependency is no more exact than the data: a column constant to 12 digits has lost them, and twins are rounded.
    return norms, ESTIMABLE * np.linalg.norm(null * norms[:, None], axis=0) + solution.noise @ abs(null)


def combined(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """weights @ rows, with an exact zero where they cancel, so that rounding is never tested as if it were an effect.

    A row of NaN spoils only the combinations that use it.
    """
    unknown = np.isnan(rows)
    known = np.where(unknown, 0.0, rows)
    result = weights @ known
    result[abs(result) <= CANCELLED * (abs(weights) @ abs(known))] = 0.0
    if unknown.any():
        result[(weights != 0) @ unknown] = np.nan
    return result


def estimate(fit: Fit, rows: np.ndarray, *, check: bool = True) -> Estimates:
    """Lβ for an L (k × columns) in the user's coordinates. An L built to be estimable needs no `check`."""
    solution = fit.solution
    moved = shifted(solution, rows)
    possible = estimable(solution, moved) if check else np.ones(len(rows), dtype=bool)
    value = moved @ solution.beta + (rows[:, 0] * fit.triangle.shift[-1] if fit.terms.intercept else 0.0)
    images = times(moved, fit.covariance.root)
    value[~possible], images[~possible] = np.nan, np.nan
    return Estimates(value, images, possible, fit.covariance.std_errors(images), fit.covariance.df_of(images))


def over_design(
    solution: Solution, design: Design, covariance: Covariance | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row x of a design: x'β, its variance (or else zero), and whether it is estimable."""
    value, squares = row_values(design, solution.shift, solution.beta, covariance)
    value += solution.triangle.shift[-1]
    return value, squares, _estimable_rows(solution, design)


def row_values(
    design: Design, shift: np.ndarray, beta: np.ndarray, covariance: Covariance | None
) -> tuple[np.ndarray, np.ndarray]:
    """(X − shift)β, and its variances or else zeros."""
    if covariance is None:
        return design.dot(beta, shift), np.zeros(design.n)
    if looks_up(design) and not covariance.negative and not covariance.unknown:
        return design.dot(beta, shift), squared_lengths(design, shift, covariance.root)
    value, squares = np.empty(design.n), np.empty(design.n)
    with np.errstate(invalid="ignore", over="ignore"):
        for rows, found in row_images(design, shift, np.column_stack([beta, covariance.root])):  # one pass gives both
            value[rows], squares[rows] = found[:, 0], covariance.variances(found[:, 1:])
    return value, squares


def _estimable_rows(solution: Solution, design: Design) -> np.ndarray:
    """Two mixtures of the dependencies clear most rows, with no factor expanded. The others are checked in full."""
    possible = np.ones(design.n, dtype=bool)
    if solution.rank == design.width:
        return possible
    norms, tolerance = _sizes(solution)
    angles = np.arange(len(tolerance))
    with np.errstate(invalid="ignore", over="ignore"):
        allowed = SUSPECT * np.sqrt(design.squares(norms**-2.0, solution.shift))
        for weights in (np.cos(angles), np.sin(2**0.5 * angles)):
            possible &= ~(abs(design.dot(solution.null_space @ (weights / tolerance), solution.shift)) > allowed)
        suspects = (~possible).nonzero()[0]
        for part in slices(len(suspects), block_length(design.width)):
            block = subtract(design.block(suspects[part]), solution.shift)
            possible[suspects[part]] = estimable(solution, block.T)
    return possible


def whiten(value: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Independent standard scores, each row net of those before it: their squares add up to Wald's statistic.

    `value` may have a column for each of several responses. All are NaN when the covariance is singular, as a robust
    one is with fewer clusters than rows of L.
    """
    scale = np.linalg.norm(root, axis=1)
    if not len(value) or len(value) > root.shape[1] or not (scale > 0).all():
        return np.full(value.shape, np.nan)
    r = upper(root.T / scale, overwrite=True)
    if abs(r.diagonal()).min() < FACTORISATION_NOISE:
        return np.full(value.shape, np.nan)
    return back_substitute(r.T[::-1, ::-1], (value.T / scale).T[::-1])[::-1]


def is_perfect(fit: Fit) -> bool:
    return fit.rss <= PERFECT * (fit.model_ss + fit.y_mean**2 * fit.triangle.weight_sum)


def warn_if_perfect(fit: Fit) -> None:
    if fit.df_residual and is_perfect(fit):
        warn("The fit is essentially perfect, so its standard errors and tests reflect only rounding.")


def estimate_columns(
    name: str, value: np.ndarray, errors: np.ndarray, half: Any, side: str = "two-sided", **tests: Any
) -> dict[str, Any]:
    """Estimates under a `name`, with limits that lie `half` standard errors away, or at infinity on one `side`."""
    lower = value - (np.inf if side == "less" else half * errors)
    upper = value + (np.inf if side == "greater" else half * errors)
    return {name: value, "std_error": errors, **tests, "lwr": lower, "upr": upper}
