"""From a triangle to coefficients, with R's rule that the later of dependent columns is aliased.

Column j of R⁻¹ is (−c, 1)/r, where c expresses x_j through the earlier columns and r is what is left over. From these
`aliasing` gives the verdict.
"""

import math
from functools import cached_property

import numpy as np

from linmod.errors import DataError
from linmod.frozen import Frozen
from linmod.solve.aliasing import AliasRule
from linmod.solve.design import Design, slices
from linmod.solve.panels import PANEL, back_substitute, reflect
from linmod.solve.triangle import Triangle, invert

SQUARABLE = 1e-150  # a size whose square, and that of its inverse, stay within float64
ROUNDING_SPREAD = 10  # the rounding of one row, or along one column, stays within this many times its average


class Solution(Frozen):
    """Arrays are in the triangle's shifted coordinates, except `coef`."""

    triangle: Triangle
    kept: np.ndarray  # the columns that are not aliased
    r: np.ndarray  # rank × columns: Q'X, upper triangular in the kept columns
    inverse: np.ndarray  # of r[:, kept]
    effects: np.ndarray  # Q'y, one for each kept column; their squares are the sequential sums of squares
    rss: float
    beta: np.ndarray  # one for each column, zero where aliased
    discarded: np.ndarray  # for each column: the length of what the others left of it, if it is aliased

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def shift(self) -> np.ndarray:
        return self.triangle.shift[:-1]

    @cached_property
    def aliased(self) -> np.ndarray:
        mask = np.ones(len(self.beta), dtype=bool)
        mask[self.kept] = False
        return mask

    @cached_property
    def coef(self) -> np.ndarray:
        """In the user's coordinates, NaN where aliased."""
        coef = np.where(self.aliased, np.nan, self.beta)
        if self.triangle.intercept:
            coef[0] += self.triangle.shift[-1] - self.shift @ self.beta
        return coef

    @cached_property
    def root(self) -> np.ndarray:
        """Columns × rank, zero where aliased: root @ root.T is the generalised inverse of X'WX."""
        if self.rank == len(self.beta):
            return self.inverse
        root = np.zeros((len(self.beta), self.rank))
        root[self.kept] = self.inverse
        return root

    @property
    def user_root(self) -> np.ndarray:
        """A copy of `root` in the user's coordinates."""
        return self.to_user(self.root)

    @cached_property
    def null_space(self) -> np.ndarray:
        """Columns × aliased: for each aliased column, the combination of columns that is zero in every row."""
        dependent = self.r[:, self.aliased]
        null = -self.root @ dependent
        null[self.aliased] = np.eye(null.shape[1])
        return null

    @property
    def noise(self) -> np.ndarray:
        """The length of the rounding in each column, up to which a dependency among columns holds."""
        return self.triangle.noise[:-1] + ROUNDING_SPREAD * self.discarded

    def residuals(self, augmented: Design) -> np.ndarray:
        """y − Xβ, from [X y]."""
        return augmented.dot(np.append(-self.beta, 1.0), self.triangle.shift)

    def to_user(self, matrix: np.ndarray) -> np.ndarray:
        """Directions in coefficient space (columns × k), from shifted coordinates to the user's."""
        moved = matrix.copy()
        if self.triangle.intercept:
            moved[0] -= self.shift @ matrix
        return moved


def check_squarable(sizes: np.ndarray) -> None:
    if not sizes.max() < 1 / SQUARABLE or np.count_nonzero(sizes[sizes < SQUARABLE]):
        raise DataError(
            "Some values are too large or too small to square (over 1e150, or under 1e-150). Change their unit."
        )


def solve(triangle: Triangle) -> Solution:
    """For a triangle of one response."""
    assert len(triangle.y_sums) == 1
    check_squarable(abs(triangle.r).sum(axis=0))
    return _as_it_stands(triangle) or _reduce(triangle)


def _as_it_stands(triangle: Triangle) -> Solution | None:
    """For a triangle whose aliased columns, if any, already have rows of zeros."""
    r, p = triangle.r, triangle.width
    kept = r.diagonal()[:p].nonzero()[0]
    if len(kept) == p or not np.delete(r[:p], kept, axis=0).any():
        rows = r[:p] if len(kept) == p else r[kept]
        with np.errstate(all="ignore"):
            inverse = invert(rows[:, :p] if len(kept) == p else rows.take(kept, axis=1))
            clear = _all_kept(AliasRule(triangle), kept, inverse)
        if clear:
            return _solution(triangle, kept, rows, inverse, r[p, p] ** 2, np.zeros(p))
    return None


def _all_kept(rule: AliasRule, kept: np.ndarray, inverse: np.ndarray) -> bool:
    if not (rule.triangle.noise[kept] @ abs(inverse) < 1).all():
        return False
    pivots = rule.triangle.r.diagonal()[kept]
    doubtful = (abs(pivots) < rule.least[kept]).nonzero()[0]
    return all(rule.keeps(kept[k], abs(pivots[k]), kept[:k], -inverse[:k, k] * pivots[k]) for k in doubtful)


def _reduce(triangle: Triangle) -> Solution:
    """Take the columns one by one, and fold each aliased column's row into those that follow."""
    rule, r, p = AliasRule(triangle), triangle.r.copy(), triangle.width
    square = np.zeros((min(p, triangle.nobs),) * 2)  # the kept columns of the rows that are finished
    kept, discarded, k = np.empty(p, dtype=np.intp), np.zeros(p), 0
    for part in slices(p, PANEL):
        # Within a panel, only its own columns are turned. `fits` writes them through the columns kept before it.
        first, size = k, part.stop - part.start
        stop = part.stop + (part.stop == p)  # the last one takes the response along
        fits = back_substitute(square[:k, :k], r[:k, part]).T if k else np.empty((size, 0))
        kept_fits, inverse = np.empty((size, first)), np.zeros((size, size))
        reflectors = np.zeros((size, part.stop - first))
        for i, j in enumerate(range(part.start, part.stop)):
            below, above, new = r[k : j + 1, j], r[first:k, j], k - first
            left, near = float(below @ below) ** 0.5, inverse[:new, :new] @ above
            near += inverse[:new, :new] @ (above - square[first:k, first:k] @ near)
            weights = np.concatenate([fits[i] - near @ kept_fits[:new], near]) if first else near
            if k == triangle.nobs or not rule.keeps(j, left, kept[:k], weights):
                below[:], discarded[j] = 0.0, left
                continue
            if j > k:
                reflector = reflectors[i, new : j + 1 - first]
                np.divide(below, left, out=reflector)
                reflector[0] += math.copysign(1.0, reflector[0])
                reflector /= abs(reflector[0]) ** 0.5
                turned = r[k : j + 1, j:stop]
                turned -= reflector[:, None] * (reflector @ turned)
                below[1:] = 0.0
            inverse[:new, new], inverse[new, new] = -near / r[k, j], 1 / r[k, j]
            kept[k], kept_fits[new], square[: k + 1, k] = j, fits[i], r[: k + 1, j]
            k += 1
        if part.stop < p and reflectors.any():
            reflect(r[:, part.stop :], slice(first, part.stop), reflectors)
    residuals = r[k:, p]
    return _solution(triangle, kept[:k], r[:k], invert(square[:k, :k]), residuals @ residuals, discarded)


def _solution(
    triangle: Triangle, kept: np.ndarray, rows: np.ndarray, inverse: np.ndarray, rss: float, discarded: np.ndarray
) -> Solution:
    effects, beta = rows[:, -1], np.zeros(len(triangle.r) - 1)
    first = inverse @ effects
    beta[kept] = first
    beta[kept] += inverse @ (effects - rows[:, :-1] @ beta)  # as accurate as back substitution
    rss = float(rss) if triangle.nobs > len(kept) else 0.0
    return Solution(triangle, kept, rows[:, :-1], inverse, effects, rss, beta, discarded)
