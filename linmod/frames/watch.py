"""A model shares the columns of a large table rather than copy them, and notices if they are written to."""

import zlib
from typing import NamedTuple

import numpy as np

from linmod.errors import DataError, listing

LANES = 1021  # a sum for each position modulo this prime, so that moving values shows as well as changing them
BLOCK = 64 * LANES  # values that stay in cache between two looks


class Watched(NamedTuple):
    values: np.ndarray
    checksum: int
    not_finite: np.ndarray  # positions, which a fit needs anyway

    @classmethod
    def of(cls, values: np.ndarray) -> Watched:
        """One pass gives both."""
        sums, gaps = _lane_sums(values[:0]), [np.empty(0, np.intp)]
        for start in range(0, len(values), BLOCK):
            block = values[start : start + BLOCK]
            sums += _lane_sums(block)
            if values.dtype.kind == "f" and not (finite := np.isfinite(block)).all():
                gaps.append(start + np.flatnonzero(~finite))
        return cls(values, _checksum(values, sums), np.concatenate(gaps))


def check_unchanged(columns: dict[str, Watched]) -> None:
    watched = list(columns.items())  # another thread may add one
    if changed := [name for name, (values, old, _) in watched if _checksum(values, _lane_sums(values)) != old]:
        raise DataError(
            f"The data has changed since the fit, in {listing(changed)}: the model shares the memory of a large "
            "table, and that was written to. Fit again, or fit a copy of the data."
        )


def _lane_sums(values: np.ndarray) -> np.ndarray:
    bits = values[: len(values) - len(values) % LANES].view(f"u{values.itemsize}")
    return bits.reshape(-1, LANES).sum(axis=0, dtype=bits.dtype)


def _checksum(values: np.ndarray, sums: np.ndarray) -> int:
    """The last values go in whole: the sums lack some, and the same change to every value can cancel in a sum."""
    tail = values[-(len(values) % LANES + 8) :]
    return zlib.crc32(tail.tobytes(), zlib.crc32(sums))
