"""The dependencies among aliased columns, cleared of rounding, and Gauss-Jordan elimination to read them."""

import numpy as np

from linmod.fit.linear import shifted
from linmod.solve.design import as_run, slices
from linmod.solve.panels import PANEL
from linmod.solve.solution import Solution
from linmod.solve.triangle import DATA_NOISE, TINY

NOISE = 1e-9  # the least relative error of a dependency, as the fast route keeps ten digits
MOST_NOISE = 1e-4  # beyond which real weights would be taken for noise
SHIFT_NOISE = 1e-11  # the share of the shifts that rounding leaves in the constant of a dependency
TIE_BREAK = 1e-6  # a preference among pivots, too small to matter unless they are equal


def relation_noise(solution: Solution) -> float:
    """The relative error of the dependencies among columns, which grows when other columns are nearly dependent."""
    if not solution.aliased.any():
        return NOISE
    condition = np.linalg.norm(solution.root * np.linalg.norm(solution.r, axis=0)[:, None])
    r = solution.triangle.r[:, :-1]
    spread = np.linalg.norm(r, axis=0) @ abs(solution.null_space)
    rounding = solution.discarded[solution.aliased] / np.where(spread > 0, spread, 1.0)
    return float(np.clip(max(DATA_NOISE, rounding.max()) * condition, NOISE, MOST_NOISE))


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
    triangle, null, r = solution.triangle, solution.null_space, solution.triangle.r[:, :-1]
    spread = np.linalg.norm(r, axis=0)
    total, rounding = spread @ abs(null), 10 * solution.noise @ abs(null)
    small = abs(null) * spread[:, None] <= relation_noise(solution) * total
    uncertain = abs(null) < np.linalg.norm(solution.root, axis=1)[:, None] * rounding
    null = np.where(small & uncertain, 0.0, null)
    moved = solution.to_user(null)
    if triangle.intercept:
        noise = SHIFT_NOISE * (abs(solution.shift) @ abs(null))
        noise += DATA_NOISE * np.linalg.norm(solution.user_root[0]) * total * (noise > 0)
        moved[0, abs(moved[0]) <= noise] = 0.0
    return moved


def independent(solution: Solution, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first independent rows of an L, and every row as a combination of them (independent × all)."""
    moved = shifted(solution, rows)
    moved = moved[:, moved.any(axis=0)]
    moved = moved / abs(moved).max(axis=0, initial=0.0)  # so that no unit hides a difference
    sizes = abs(moved).max(axis=1, initial=TINY)
    weights, distinct = echelon(moved.T / sizes, len(rows))
    return distinct, weights * sizes / sizes[distinct, None]


def echelon(matrix: np.ndarray, width: int, noise: float = NOISE) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Jordan in place on the first `width` columns, of entries near 1. Gives the pivot rows and columns."""
    # Of equal pivots the last is taken, which keeps a factor's rows sparse.
    free = np.linspace(1, 1 + TIE_BREAK, len(matrix))
    if not len(matrix) or width <= PANEL:
        pivots = _eliminate(matrix, width if len(matrix) else 0, free, noise)
    else:
        pivots = {}
        for part in slices(width, PANEL // 4):
            pivots |= _eliminate_panel(matrix, part, free, noise)
    reduced = matrix[list(pivots.values())]
    reduced[abs(reduced) < noise / 10] = 0.0
    return reduced, np.array(list(pivots), dtype=np.intp)


def _eliminate(
    matrix: np.ndarray, width: int, free: np.ndarray, noise: float, *, record: bool = False
) -> dict[int, int]:
    """The pivot row of each column that has one. The `record` of what was done with it stands `width` further on."""
    pivots = {}
    for j in range(width):
        column = matrix[:, j].copy()
        row = int((abs(column) * free).argmax())
        if abs(column[row]) * free[row] <= noise:
            continue
        if record:
            matrix[row, width + j] = 1.0
        matrix[row] /= column[row]
        column[row] = free[row] = 0.0
        if len(others := (abs(column) > DATA_NOISE).nonzero()[0]):
            pivot_row = matrix[row]
            matrix[others] -= column[others, None] * pivot_row
        pivots[j] = row
    return pivots


def _eliminate_panel(matrix: np.ndarray, part: slice, free: np.ndarray, noise: float) -> dict[int, int]:
    """Some columns on their own. One product then does to the others what was done to these."""
    size, columns = part.stop - part.start, matrix[:, part]
    panel = np.hstack([columns, np.zeros((len(matrix), size))])
    pivots = _eliminate(panel, size, free, noise, record=True)
    rows, record = list(pivots.values()), panel[:, size:][:, list(pivots)]
    used, touched = matrix[rows], record.any(axis=1).nonzero()[0]
    matrix[rows] = 0.0
    for some in slices(len(touched), PANEL):
        matrix[as_run(touched[some])] += record[touched[some]] @ used
    matrix[:, part] = panel[:, :size]
    return {part.start + j: row for j, row in pivots.items()}
