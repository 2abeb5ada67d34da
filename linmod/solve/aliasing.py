"""When a column counts as a combination of the earlier ones.

R drops a column when they leave less than 1e-7 of its length. So does linmod, unless what is left cannot be rounding.
That is so when the column comes that close to its *kin* alone: the constant, the other powers of its variable and the
margins of its interaction; and, if it holds whole numbers or dates, every other such column.

A cubic in years is within 1e-9 of the lower powers, which are its kin, so it stays. Fahrenheit is far from its only
kin, the constant, and it is Celsius that brings it within rounding, so it goes. Everything is read from the triangle,
so neither the order of the rows nor their split into chunks can matter.
"""

from functools import cached_property

import numpy as np

from linmod.solve.design import Origin
from linmod.solve.problem import Problem
from linmod.solve.triangle import Storage, Triangle, upper

TOLERANCE = 1e-7  # R's, as a share of the column's length
MARGIN = 1e4  # on that tolerance, for the same columns in another order
LEAST_SHARE = 0.03  # of what its kin leave of a column, which the other columns must leave too
SAME_SUM = 1e-12  # how closely two sums over the same products agree
PROBE = 16  # rows, which tell most columns from whole numbers


def is_close(triangle: Triangle) -> bool:
    """Whether some column is near enough to the earlier ones for its origin to matter."""
    left = abs(triangle.r.diagonal()[: triangle.width])
    return bool((left < MARGIN * TOLERANCE * triangle.lengths[: triangle.width]).any())


def origins_and_storage(problem: Problem) -> tuple[list[Origin], np.ndarray]:
    design = problem.design
    origins = problem.origins()
    origins += [Origin.unknown(column) for column in range(len(origins), design.width)]
    storage = np.empty(design.width, dtype=np.int8)
    for plain in design.plain:
        storage[plain.column] = _storage(plain.vectors, problem.used_rows)
    for coded in design.coded:
        storage[coded.columns] = _storage(coded.vectors, problem.used_rows)
    storage[[origin.dated for origin in origins]] = Storage.EXACT
    return origins, storage


def _storage(vectors: tuple[np.ndarray, ...], rows: slice | np.ndarray) -> Storage:
    if all(_is_whole(vector, rows) for vector in vectors):
        return Storage.EXACT
    single = all(vector.dtype.kind == "f" and vector.itemsize < 8 for vector in vectors)
    return Storage.SINGLE if single else Storage.DOUBLE


def _is_whole(vector: np.ndarray, rows: slice | np.ndarray) -> bool:
    """Beyond the range in which a float holds every whole number, being whole shows nothing."""
    if vector.dtype.kind != "f":
        return True
    limit = 2.0 ** (np.finfo(vector.dtype).nmant + 1)
    head, used = vector[:PROBE], rows if isinstance(rows, slice) else rows[:PROBE]
    first = head[used]
    if (first != np.rint(first)).any():
        return False
    values = vector[rows]
    return bool((values == np.rint(values)).all() and abs(values).max(initial=0) <= limit)


class AliasRule:
    """The verdict on each column of a triangle, given the earlier columns that were kept."""

    def __init__(self, triangle: Triangle) -> None:
        self.triangle = triangle
        self.least = TOLERANCE * triangle.lengths[:-1]

    def keeps(self, column: int, left: float, earlier: np.ndarray, weights: np.ndarray) -> bool:
        """The column is `weights` times the `earlier` ones, and a remainder of length `left`."""
        noise = self.triangle.noise
        if left <= noise[column] + abs(weights) @ noise[earlier]:
            return False
        if left >= self.least[column]:
            return True
        if not self.triangle.origins or self.triangle.storage[column] == Storage.SINGLE:
            return False  # a float32 has no digit beyond R's tolerance
        kin, r = self._kin(column)[earlier], self.triangle.r
        if not kin.any():
            return False
        others = r[self.triangle.intercept :, earlier[~kin]] @ weights[~kin]
        if left >= LEAST_SHARE * np.hypot(left, np.linalg.norm(others)):  # a bound, which mostly saves the QR
            return True
        left_by_kin = upper(r[: column + 1, [*earlier[kin], column]])[-1, -1]
        return bool(left >= LEAST_SHARE * abs(left_by_kin))

    def _kin(self, column: int) -> np.ndarray:
        origins, storage = self.triangle.origins, self.triangle.storage
        kin = (storage == Storage.EXACT) & (storage[column] == Storage.EXACT)
        if self.triangle.intercept:
            kin[1:] |= self._factors_of(column)
        # A ratio or a sum of several columns that is nearly constant shows only that they are twins.
        if kin.any() or not origins[column].blended:
            kin |= [origins[column].builds_on(origin) for origin in origins]
        return kin

    def _factors_of(self, column: int) -> np.ndarray:
        """Which columns multiply to this one, even if the user did the multiplying: their cross-product is its sum."""
        total = self._products[0, column]
        return (abs(self._products[1:, 1:] - total) < SAME_SUM * abs(total)).any(axis=1)

    @cached_property
    def _products(self) -> np.ndarray:
        r = self.triangle.unshifted()[:, :-1]
        return r.T @ r
