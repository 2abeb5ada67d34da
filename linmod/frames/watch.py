"""A model shares the columns of a table rather than copy them, and notices if they are written to.

A fit must look for missing values anyway, and that pass gives the checksum.
"""

from typing import NamedTuple

import numpy as np

from linmod.errors import DataError, listing

RUN = 1021  # values that go into one sum
WEIGHTS = np.linspace(1, 2, RUN)  # so that moving values shows as well as changing them
BLOCK = 64 * RUN  # values that stay in cache between two looks
ROUNDING = 1e-14  # BLAS may add in another order when it has other threads
NOWHERE = np.empty(0, np.intp)


class Watched(NamedTuple):
    values: np.ndarray
    checksum: np.ndarray | bytes
    not_finite: np.ndarray  # positions

    @classmethod
    def of(cls, values: np.ndarray) -> Watched:
        if len(values) < RUN:
            return cls(values, values.tobytes(), _positions(values))
        if (sums := _finite_sums(values)) is not None:
            return cls(values, sums, NOWHERE)
        lanes, gaps = _lane_sums(values[:0]), [NOWHERE]
        for start in range(0, len(values), BLOCK):
            block = values[start : start + BLOCK]
            lanes += _lane_sums(block)
            gaps.append(start + _positions(block))
        return cls(values, lanes.tobytes() + _tail(values), np.concatenate(gaps))

    def has_changed(self) -> bool:
        if isinstance(self.checksum, np.ndarray):
            sums = _weighted_sums(self.values)
            if sums.tobytes() == self.checksum.tobytes():
                return False
            return not np.allclose(sums, self.checksum, rtol=0, atol=ROUNDING * abs(self.checksum).max())
        if len(self.values) < RUN:
            return self.values.tobytes() != self.checksum
        return _lane_sums(self.values).tobytes() + _tail(self.values) != self.checksum


def not_finite(values: np.ndarray) -> np.ndarray:
    """The positions of missing and infinite values."""
    return NOWHERE if len(values) > BLOCK and _finite_sums(values) is not None else _positions(values)


def _positions(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f" or np.count_nonzero(finite := np.isfinite(values)) == len(values):
        return NOWHERE
    return np.logical_not(finite, out=finite).nonzero()[0]


def check_unchanged(columns: dict[str, Watched]) -> None:
    if changed := [name for name, column in columns.copy().items() if column.has_changed()]:
        raise _changed(changed)


def check_spots(name: str, found: np.ndarray, kept: np.ndarray) -> None:
    if not np.array_equal(found, kept, equal_nan=True):
        raise _changed([name])


def _changed(names: list[str]) -> DataError:
    return DataError(
        f"The data has changed since the fit, in {listing(names)}: the model shares the table's memory, and that was "
        "written to. Fit again, or fit a copy of the data."
    )


def _finite_sums(values: np.ndarray) -> np.ndarray | None:
    """None unless the column is plain float64 without gaps."""
    if values.dtype != np.float64 or not values.flags.contiguous:
        return None
    if len(values) > 8 * BLOCK and not np.isfinite(values[:BLOCK]).all():  # saves most long columns a useless pass
        return None
    sums = _weighted_sums(values)
    return sums if np.count_nonzero(np.isfinite(sums)) == len(sums) else None


@np.errstate(invalid="ignore", over="ignore")
def _weighted_sums(values: np.ndarray) -> np.ndarray:
    """By BLAS, which is three times quicker than `isfinite`. The last run overlaps the one before it."""
    count = len(values) // RUN
    sums = np.empty(count + 1)
    np.dot(values[: count * RUN].reshape(count, RUN), WEIGHTS, out=sums[:count])
    sums[count] = values[-RUN:].dot(WEIGHTS)
    return sums


def _lane_sums(values: np.ndarray) -> np.ndarray:
    """For any other column: the sum of the bits at each position modulo RUN, which a NaN does not spoil."""
    bits = values[: len(values) - len(values) % RUN].view(f"u{values.itemsize}")
    return bits.reshape(-1, RUN).sum(axis=0, dtype=bits.dtype)


def _tail(values: np.ndarray) -> bytes:
    """The lanes lack the last values, and the same change to every value, as of its sign, can cancel in them."""
    return values[-RUN:].tobytes()
