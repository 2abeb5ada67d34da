"""The rows dealt at random into parts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import Expression
lazy from scipy import sparse
lazy from scipy.sparse.csgraph import maximum_flow

from linmod.errors import DataError, LinmodError, as_floats, generator, listing, public
from linmod.fit import SEED
from linmod.fit.splitters import labels_of
from linmod.frames.columns import read_factor
from linmod.frames.source import Source
from linmod.frames.tables import is_sequence
from linmod.solve.design import rows_by_code

SUM_OF_SHARES = 1e-6  # so that thirds may be written as decimals


@public
def split(
    data: Any, shares: Sequence[float] = (0.5, 0.25, 0.25), *, stratify: Any = None, seed: int = SEED
) -> list[Any]:
    """The rows dealt at random into parts, such as training, validation and test. Each keeps its index and order.

    `stratify` is a column, a list of columns, or one label for each row: each part then has its share of each group.
    """
    source, given = Source(data), as_floats(shares)
    n = source.n
    if given.ndim != 1 or len(given) < 2 or not (given > 0).all() or not abs(given.sum() - 1) < SUM_OF_SHARES:
        raise LinmodError(
            f"shares must be two or more positive numbers that sum to 1, as [0.5, 0.25, 0.25]; got {shares!r}."
        )
    sizes = np.diff(np.floor(given.cumsum() / given.sum() * n + 0.5).astype(int), prepend=0)
    if not sizes.all():
        raise DataError(f"With {n} rows, the shares {listing(given.tolist())} leave a part empty. Use larger shares.")
    random = generator(seed)
    if stratify is None:
        parts = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    else:
        parts = _within_groups(_groups(stratify, source), sizes, random)
    return list(map(source.native_rows, rows_by_code(parts, len(sizes))))


def _groups(given: Any, source: Source) -> np.ndarray:
    """A missing label is a group of its own."""
    are_names = isinstance(given, list | tuple) and all(isinstance(item, str) for item in given)
    several = are_names and given and (len(given) != source.n or all(map(source.__contains__, given)))
    groups = np.zeros(source.n, np.intp)
    for item in given if several else [given]:
        if not isinstance(item, str | Expression) and not is_sequence(item):
            raise LinmodError(f"stratify must be a column, a list of columns, or a label for each row; got {item!r}.")
        factor = read_factor(labels_of("stratify", item, source), "stratify")
        groups = pd.factorize(groups * (len(factor.levels) + 1) + factor.codes + 1)[0]
    if (count := groups.max() + 1) > source.n / 2:
        raise DataError(
            f"stratify makes {count:,} groups of {source.n:,} rows, so most cannot be shared out. "
            "Give fewer groups, or cut a number into classes first, as with pd.qcut(data['y'], 4)."
        )
    return groups


def _within_groups(groups: np.ndarray, sizes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The part of each row."""
    groups = random.permutation(groups.max() + 1)[groups]  # so that rounding favours no group
    counts = _rounded(np.bincount(groups), sizes)
    shuffled = random.permutation(len(groups))
    parts = np.empty(len(groups), np.intp)
    in_turn = np.tile(np.arange(len(sizes)), len(counts))
    parts[shuffled[groups[shuffled].argsort(kind="stable")]] = np.repeat(in_turn, counts.ravel())
    return parts


def _rounded(groups: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Counts by group and part with those totals, each less than one row from its exact share.

    The rows left after rounding down flow from their groups to the parts, at most one through each cell.
    """
    counts, fractions = np.divmod(np.outer(groups, parts), groups.sum())
    spare, wanted = groups - counts.sum(axis=1), parts - counts.sum(axis=0)
    cells = (fractions > 0).astype(int)
    # The nodes are the start, the groups, the parts and the end. Each of these blocks leads from one kind to the next.
    blocks = sparse.block_diag(list(map(sparse.coo_array, (spare[None], cells, wanted[:, None]))), format="coo")
    size, first_part = len(groups) + len(parts) + 2, len(groups) + 1
    links = sparse.csr_array((blocks.data.astype(np.int32), (blocks.row, blocks.col + 1)), (size, size))
    return counts + maximum_flow(links, 0, size - 1).flow[1:first_part, first_part:-1].toarray()
