"""When a column counts as a combination of the earlier ones.

R drops a column when they leave less than 1e-7 of its length. So does linmod, unless what is left cannot be rounding.
That is so when the column comes that close to its *kin* alone: the constant, the other powers of its variable and the
margins of its interaction; and, if it holds whole numbers or dates, every other such column.

A cubic in years is within 1e-9 of the lower powers, which are its kin, so it stays. Fahrenheit is far from its only
kin, the constant, and it is Celsius that brings it within rounding, so it goes. Everything is read from the triangle,
so neither the order of the rows nor their split into chunks can matter.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from linmod.solve.design import Origin, slices
from linmod.solve.panels import STRIP
from linmod.solve.problem import Problem
from linmod.solve.triangle import Storage, Triangle, column_squares, upper

TOLERANCE = 1e-7  # R's, as a share of the column's length
MARGIN = 1e4  # on that tolerance, for the same columns in another order
LEAST_SHARE = 0.03  # of what its kin leave of a column, which the other columns must leave too
SAME_SUM = 1e-12  # how closely two sums over the same products agree
PROBE = 16  # rows, which tell most columns from whole numbers


def is_close(triangle: Triangle) -> bool:
    """Whether some column is near enough to the earlier ones for its origin to matter."""
    left = abs(triangle.r.diagonal()[: triangle.width])
    lengths = triangle.lengths[: len(left)]
    return bool(np.count_nonzero(left < MARGIN * TOLERANCE * lengths))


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


class _Distances(NamedTuple):
    """Of later columns from some kin, by one QR: a term may have thousands of columns that need the same."""

    place: np.ndarray  # of each column in that QR; −1 if it had none
    least: np.ndarray  # by place: from all the columns before it
    most: np.ndarray  # and from those alone that were known to be kept

    @classmethod
    def of(cls, r: np.ndarray, known: np.ndarray, later: np.ndarray) -> _Distances:
        columns = np.concatenate([known, later])
        found = upper(r[: later[-1] + 1].take(columns, axis=1), overwrite=True)
        place = np.full(r.shape[1], -1)
        place[columns] = np.arange(len(columns))
        return cls(place, abs(found.diagonal()), np.sqrt(column_squares(found[len(known) :])))

    def within(self, column: int, kin_kept: int, distance: float) -> bool | None:
        """None if it depends on which of the columns between were aliased."""
        place = self.place[column]
        if place < 0 or (place != kin_kept and self.least[place] <= distance < self.most[place]):
            return None
        return bool(self.least[place] <= distance)


class AliasRule:
    """The verdict on each column of a triangle, given the earlier columns that were kept. Ask from left to right."""

    def __init__(self, triangle: Triangle) -> None:
        self.triangle = triangle
        self.least = TOLERANCE * triangle.lengths[:-1]
        self._margins: dict[Origin, np.ndarray] = {}
        self._distances: dict[bytes, _Distances] = {}

    def keeps(self, column: int, left: float, earlier: np.ndarray, weights: np.ndarray) -> bool:
        """The column is `weights` times the `earlier` ones, and a remainder of length `left`."""
        noise = self.triangle.noise
        if left <= noise[column] + abs(weights) @ noise[earlier]:
            return False
        if left >= self.least[column]:
            return True
        if not self.triangle.origins or self.triangle.storage[column] == Storage.SINGLE:
            return False  # a float32 has no digit beyond R's tolerance
        storage = self.triangle.storage
        exact = (storage == Storage.EXACT) & (storage[column] == Storage.EXACT)
        kin = self._with_margins(column, exact)
        if self._explain(kin, column, earlier, left):
            return True
        if not self.triangle.intercept:
            return False
        more = self._with_margins(column, exact | self._factors[column])  # slower to find, and seldom needed
        return bool((more != kin)[earlier].any()) and self._explain(more, column, earlier, left)

    def _with_margins(self, column: int, kin: np.ndarray) -> np.ndarray:
        origins = self.triangle.origins
        origin = origins[column]
        # A ratio or a sum of several columns that is nearly constant shows only that they are twins.
        if origin.blended and not kin.any():
            return kin
        if origin not in self._margins:
            self._margins[origin] = np.array([origin.builds_on(other) for other in origins])
        return kin | self._margins[origin]

    def _explain(self, kin: np.ndarray, column: int, earlier: np.ndarray, left: float) -> bool:
        """Whether some kin alone come about as close to a column as all the earlier ones do."""
        is_kin = kin[earlier]
        known, key = earlier[is_kin], kin.tobytes()
        if not len(known):
            return False
        distances = self._distances.get(key)
        if distances is None or (verdict := distances.within(column, len(known), left / LEAST_SHARE)) is None:
            later = np.append(column, column + 1 + kin[column + 1 :].nonzero()[0])
            distances = self._distances[key] = _Distances.of(self.triangle.r, known, later)
            verdict = distances.within(column, len(known), left / LEAST_SHARE)
        return bool(verdict)

    @cached_property
    def _factors(self) -> dict[int, np.ndarray]:
        """For each doubtful column, which columns multiply to it, even if the user did the multiplying.

        Their cross-product is then its sum.
        """
        p = self.triangle.width
        top, below = self.triangle.first_row()[:p], self.triangle.r[1:p, 1:p]
        doubtful = (abs(self.triangle.r.diagonal()[:p]) < self.least).nonzero()[0]
        totals = top[0] * top[doubtful]
        low, high = totals - SAME_SUM * abs(totals), totals + SAME_SUM * abs(totals)
        found = np.zeros((p, len(doubtful)), dtype=bool)
        for part in slices(p - 1, STRIP // 4):
            strip, every, later = below[: part.stop, part], below[: part.stop], top[1:]
            products = strip.T @ every
            products += np.outer(later[part], later)
            products.sort()
            for matches, row in zip(found[1:][part], products):
                matches[:] = row.searchsorted(low, "right") < row.searchsorted(high)
        return dict(zip(doubtful.tolist(), found.T))
