"""The rows dealt at random into parts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linmod.errors import DataError, LinmodError, as_floats, generator, listing, public
from linmod.fit import SEED
from linmod.frames.source import Source
from linmod.solve.design import rows_by_code

SUM_OF_SHARES = 1e-6  # so that thirds may be written as decimals


@public
def split(data: Any, shares: Sequence[float] = (0.5, 0.25, 0.25), *, seed: int = SEED) -> list[Any]:
    """The rows dealt at random into parts, such as training, validation and test. Each keeps its index and order."""
    source, given = Source(data), as_floats(shares)
    n = source.n
    if given.ndim != 1 or len(given) < 2 or not (given > 0).all() or not abs(given.sum() - 1) < SUM_OF_SHARES:
        raise LinmodError(
            f"shares must be two or more positive numbers that sum to 1, as [0.5, 0.25, 0.25]; got {shares!r}."
        )
    sizes = np.diff(np.floor(given.cumsum() / given.sum() * n + 0.5).astype(int), prepend=0)
    if not sizes.all():
        raise DataError(f"With {n} rows, the shares {listing(given.tolist())} leave a part empty. Use larger shares.")
    parts = np.repeat(np.arange(len(sizes)), sizes)
    return list(map(source.native_rows, rows_by_code(generator(seed).permutation(parts), len(sizes))))
