"""The one engine for Lβ: estimates, standard errors and estimability."""

from typing import NamedTuple

import numpy as np

from linmod.design import Design
from linmod.fit import Fit
from linmod.solve.solution import Solution


class Estimates(NamedTuple):
    """Rows of Lβ. Their covariance is root @ root.T. A row that cannot be estimated is NaN."""

    value: np.ndarray
    root: np.ndarray
    estimable: np.ndarray

    @property
    def std_error(self) -> np.ndarray:
        return np.sqrt(np.einsum("ij,ij->i", self.root, self.root))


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
    # A column constant to 12 digits has lost them, and its dependencies are no more exact than that.
    tolerance = 1e-8 * np.linalg.norm(null * norms[:, None], axis=0) + 1e-14 * (level @ abs(null))
    with np.errstate(invalid="ignore", over="ignore"):
        return ~(abs(rows @ null) > np.linalg.norm(rows / norms, axis=1)[:, None] * tolerance).any(axis=1)


def estimate(fit: Fit, rows: np.ndarray) -> Estimates:
    """Lβ for an L (k × columns) in the user's coordinates."""
    solution = fit.solution
    moved = shifted(solution, rows)
    possible = estimable(solution, moved)
    value = moved @ solution.beta + (rows[:, 0] * fit.triangle.shift[-1] if fit.terms.intercept else 0.0)
    root = moved @ fit.covariance_root
    value[~possible], root[~possible] = np.nan, np.nan
    return Estimates(value, root, possible)


def over_design(
    solution: Solution, design: Design, root: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row x of a design, block by block: x'β, ‖x'root‖² (zero without a root), and whether it is estimable."""
    value, squares, possible = np.empty(design.n), np.zeros(design.n), np.ones(design.n, dtype=bool)
    singular = solution.rank < design.width
    if root is None and not singular:
        value = design.dot(solution.beta, solution.shift)
    else:
        both = np.vstack([solution.beta, *([] if root is None else [root.T])])
        with np.errstate(invalid="ignore", over="ignore"):
            for rows, block in design.blocks(solution.shift):
                images = both @ block
                value[rows] = images[0]
                np.einsum("ij,ij->j", images[1:], images[1:], out=squares[rows])
                if singular:
                    possible[rows] = estimable(solution, block.T)
    value += solution.triangle.shift[-1]
    return value, squares, possible


def wald_f(value: np.ndarray, root: np.ndarray) -> tuple[float, int]:
    """The F statistic for value = 0, and the number of independent rows among them."""
    scale = np.linalg.norm(root, axis=1)
    if not np.isfinite(scale).all() or not np.isfinite(value).all() or not scale.any():
        return np.nan, len(value)
    scale[scale == 0] = 1.0
    directions, sizes, _ = np.linalg.svd(root / scale[:, None], full_matrices=False)
    rank = int(np.count_nonzero(sizes > 1e-12 * sizes[0]))
    whitened = (value / scale) @ directions[:, :rank] / sizes[:rank]
    return float(whitened @ whitened) / rank, rank
