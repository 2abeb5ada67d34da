"""The one engine for Lβ: estimates, standard errors and estimability."""

from typing import NamedTuple

import numpy as np

from linmod.errors import warn
from linmod.fit.core import Fit
from linmod.fit.covariance import Covariance
from linmod.fit.distributions import divide
from linmod.solve.design import Design
from linmod.solve.solution import Solution, solve
from linmod.solve.triangle import upper

NOISE = 1e-9


class Estimates(NamedTuple):
    """Rows of Lβ. A row that cannot be estimated is NaN."""

    value: np.ndarray
    images: np.ndarray  # under the fit's covariance
    estimable: np.ndarray
    std_error: np.ndarray


def shifted(solution: Solution, rows: np.ndarray) -> np.ndarray:
    """L (k × columns) in the solution's coordinates, where timestamps and the like lose no digits."""
    return rows - rows[:, :1] * solution.shift if solution.triangle.intercept else rows


def estimable(solution: Solution, rows: np.ndarray) -> np.ndarray:
    """Which rows of a shifted L are orthogonal to every dependency among the columns, whatever their units."""
    if solution.rank == len(solution.beta):
        return np.ones(len(rows), dtype=bool)
    triangle = solution.triangle
    norms, level = np.linalg.norm(triangle.r[:, :-1], axis=0), abs(solution.shift) * triangle.weight_sum**0.5
    norms = np.where(norms > 1e-13 * level, norms, np.where(level > 0, level, triangle.weight_sum**0.5))
    null = solution.null_space
    # A dependency is no more exact than the data: a column constant to 12 digits has lost them, and twins are rounded.
    tolerance = 1e-8 * np.linalg.norm(null * norms[:, None], axis=0) + solution.noise @ abs(null)
    with np.errstate(invalid="ignore", over="ignore"):
        return ~(abs(rows @ null) > np.linalg.norm(rows / norms, axis=1)[:, None] * tolerance).any(axis=1)


def estimate(fit: Fit, rows: np.ndarray, *, check: bool = True) -> Estimates:
    """Lβ for an L (k × columns) in the user's coordinates. An L built to be estimable needs no `check`."""
    solution = fit.solution
    moved = shifted(solution, rows)
    possible = estimable(solution, moved) if check else np.ones(len(rows), dtype=bool)
    value = moved @ solution.beta + (rows[:, 0] * fit.triangle.shift[-1] if fit.terms.intercept else 0.0)
    images = moved @ fit.covariance.root
    value[~possible], images[~possible] = np.nan, np.nan
    return Estimates(value, images, possible, fit.covariance.std_errors(images))


def over_design(
    solution: Solution, design: Design, covariance: Covariance | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row x of a design, block by block: x'β, its variance (or else zero), and whether it is estimable."""
    value, squares, possible = np.empty(design.n), np.zeros(design.n), np.ones(design.n, dtype=bool)
    singular = solution.rank < design.width
    if covariance is None and not singular:
        value = design.dot(solution.beta, solution.shift)
    else:
        both = np.vstack([solution.beta, *([covariance.root.T] if covariance else [])])
        with np.errstate(invalid="ignore", over="ignore"):
            for rows, block in design.blocks(solution.shift):
                images = both @ block
                value[rows] = images[0]
                if covariance:
                    squares[rows] = covariance.variances(images[1:].T)
                if singular:
                    possible[rows] = estimable(solution, block.T)
    value += solution.triangle.shift[-1]
    return value, squares, possible


def whiten(value: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Independent standard scores, each row net of those before it: their squares add up to Wald's statistic.

    All are NaN when the covariance is singular, as a robust one is with fewer clusters than rows of L.
    """
    scale = np.linalg.norm(root, axis=1)
    if not len(value) or len(value) > root.shape[1] or not (scale > 0).all():
        return np.full(len(value), np.nan)
    r = upper(root.T / scale)
    if abs(r.diagonal()).min() < 1e-13:
        return np.full(len(value), np.nan)
    return np.linalg.solve(r.T, value / scale)


def wald_f(fit: Fit, value: np.ndarray, images: np.ndarray, given: int = 0) -> float:
    """F for value = 0, beyond what its first `given` rows account for."""
    scores = whiten(value, fit.covariance.joint_root(images))[given:]
    is_robust = not fit.covariance.is_classical
    if is_robust and np.isnan(scores).any() and np.isfinite(images).all() and np.isfinite(value).all():
        warn(
            "An F test is NaN: the robust covariance is singular, as it is with few clusters or with a dummy for "
            "each. Test fewer coefficients."
        )
    return float(divide(float(scores @ scores), len(scores)))


def wald_of_columns(fit: Fit, columns: range) -> float:
    """F for dropping some columns. With them last, the last rows of the triangle are what they add."""
    order = [*range(columns.start), *range(columns.stop, fit.blueprint.width), *columns]
    solution = solve(fit.triangle.select(order))
    rows = np.zeros((solution.rank, len(order)))
    rows[:, order] = solution.r
    found = estimate(fit, rows[solution.kept >= len(order) - len(columns)], check=False)
    return wald_f(fit, found.value, found.images)


def is_perfect(fit: Fit) -> bool:
    return fit.rss <= 1e-30 * (fit.model_ss + (fit.triangle.y_sum / fit.triangle.weight_sum**0.5) ** 2)


def warn_if_perfect(fit: Fit) -> None:
    if fit.df_residual and is_perfect(fit):
        warn("The fit is essentially perfect, so its standard errors and tests reflect only rounding.")


def relation_noise(solution: Solution) -> float:
    """The relative error of the dependencies among columns, which grows when other columns are nearly dependent."""
    if not solution.aliased.any():
        return NOISE
    condition = np.linalg.norm(solution.root * np.linalg.norm(solution.r, axis=0)[:, None])
    spread = np.linalg.norm(solution.triangle.r[:, :-1], axis=0) @ abs(solution.null_space)
    rounding = solution.discarded[solution.aliased] / np.where(spread > 0, spread, 1.0)
    return float(np.clip(max(1e-14, rounding.max()) * condition, NOISE, 1e-4))


def dependencies(solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    """Each column as a combination of the kept ones (rank × columns), cleared of rounding noise; and their sizes."""
    norms = np.linalg.norm(solution.triangle.unshifted()[:, :-1], axis=0)
    norms[norms == 0] = solution.triangle.weight_sum**0.5
    relations = np.eye(len(norms))[solution.kept]
    if solution.aliased.any():
        relations[:, solution.aliased] = -_clean_null_space(solution, norms)[solution.kept]
    return relations, norms


def _clean_null_space(solution: Solution, norms: np.ndarray) -> np.ndarray:
    """In the user's coordinates. A weight is noise if its column adds next to nothing and rounding can explain it.

    The first is not enough: a timestamp x is shifted and its products with a factor are not, so it is tiny beside them.
    """
    triangle, null = solution.triangle, solution.null_space
    spread = np.linalg.norm(triangle.r[:, :-1], axis=0)
    total, rounding = spread @ abs(null), 10 * solution.noise @ abs(null)
    small = abs(null) * spread[:, None] <= relation_noise(solution) * total
    uncertain = abs(null) < np.linalg.norm(solution.root, axis=1)[:, None] * rounding
    null = np.where(small & uncertain, 0.0, null)
    moved = solution.to_user(null)
    if triangle.intercept:
        noise = 1e-11 * (abs(solution.shift) @ abs(null))
        noise += 1e-14 * np.linalg.norm(solution.to_user(solution.root)[0]) * total * (noise > 0)
        moved[0, abs(moved[0]) <= noise] = 0.0
    return moved


def independent(solution: Solution, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first independent rows of an L, and every row as a combination of them (independent × all)."""
    moved = shifted(solution, rows)
    moved = moved[:, moved.any(axis=0)]
    moved = moved / abs(moved).max(axis=0, initial=0.0)  # so that no unit hides a difference
    sizes = abs(moved).max(axis=1, initial=1e-300)
    weights, distinct = echelon(moved.T / sizes, len(rows))
    return distinct, weights * sizes / sizes[distinct, None]


def echelon(matrix: np.ndarray, width: int, noise: float = NOISE) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Jordan in place on the first `width` columns, of entries near 1. Gives the pivot rows and columns."""
    # Of equal pivots the last is taken, which keeps a factor's rows sparse.
    free, rows, columns = np.linspace(1, 1 + 1e-6, len(matrix)), [], []
    for j in range(width if len(matrix) else 0):
        column = matrix[:, j].copy()
        row = (abs(column) * free).argmax()
        if abs(column[row]) * free[row] <= noise:
            continue
        matrix[row] /= column[row]
        column[row] = free[row] = 0.0
        if len(others := (abs(column) > 1e-14).nonzero()[0]):
            matrix[others] -= column[others, None] * matrix[row]
        rows.append(row)
        columns.append(j)
    reduced = matrix[rows]
    reduced[abs(reduced) < noise / 10] = 0.0
    return reduced, np.array(columns, dtype=np.intp)
