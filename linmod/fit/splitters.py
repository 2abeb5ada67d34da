"""Folds that come as pairs of positions, from a user or from a splitter of scikit-learn."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, listing
from linmod.frames.columns import read_factor
from linmod.frames.deferred import as_name
from linmod.frames.factor import Factor, sort_levels
from linmod.frames.lazy import require_order
from linmod.frames.source import Source
from linmod.frames.tables import is_sequence

MAX_REFITS = 20_000


class Pair(NamedTuple):
    """Positions in the data, among the rows that the model uses."""

    training: np.ndarray | None  # None for all the others, which spares leave-one-out its n² positions
    held_out: np.ndarray


def is_splitter(folds: Any) -> bool:
    return hasattr(folds, "split") and not isinstance(folds, str | bytes | pd.Series | pd.DataFrame)


def split_by(splitter: Any, source: Source, groups: Any) -> Iterator[Any]:
    """It sees every row of the data, as in scikit-learn."""
    options = {} if groups is None else {"groups": categories_of("groups", groups, source).codes}
    if options and options["groups"].min() < 0:
        raise DataError("groups has no label for some rows. Give every row a group.")
    try:
        yield from splitter.split(source.to_pandas(), **options)
    except (TypeError, ValueError) as error:
        raise LinmodError(
            f"{type(splitter).__name__} cannot split these rows: {error}\nIf it needs groups, name their column with "
            "groups=. If it needs classes, pass its pairs: folds=splitter.split(data, classes)."
        ) from error


def categories_of(name: str, given: Any, source: Source, rows: np.ndarray | slice = slice(None)) -> Factor:
    """From a column's name or one label for each row, with the levels that some rows have, in order."""
    given = as_name(given)
    series = source.series(given) if isinstance(given, str) else source.align(name, given)
    factor = read_factor(series.iloc[rows], name)
    return factor.recode(sort_levels(factor.present(), factor.order))


def as_pairs(folds: Any) -> tuple[Any, bool]:
    """The folds as they were, and whether they are pairs. An iterator has had its first item looked at."""
    if not isinstance(folds, list | tuple | Iterator):
        return folds, False
    rest = iter(folds)
    first = list(itertools.islice(rest, 1))
    if not first:
        raise LinmodError("folds is empty. A generator such as split() can be read only once: keep list(...) of it.")
    are_pairs = isinstance(first[0], list | tuple) and any(map(is_sequence, first[0]))
    return itertools.chain(first, rest) if isinstance(folds, Iterator) else folds, are_pairs


def read_pairs(given: Iterable[Any], source: Source, used: np.ndarray) -> list[Pair]:
    """A pair that holds out none of the used rows is passed over."""
    require_order(source.ordered, "Folds given as positions")
    pairs, count = [], np.count_nonzero(used)
    for number, pair in enumerate(given, 1):
        if number > MAX_REFITS:
            raise LinmodError(f"folds has more than {MAX_REFITS:,} pairs, the limit. Use fewer, or folds='loo'.")
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise LinmodError(f"Fold {number} is not a pair. Each is (positions to fit on, positions to hold out).")
        training, held_out = (rows[used[rows]] for rows in (_positions(side, source.n, number) for side in pair))
        times, held_out = np.bincount(training, minlength=source.n), np.unique(held_out)
        if (shared := held_out[times[held_out] > 0]).size:
            raise DataError(
                f"Fold {number} fits on rows that it also holds out, at positions {listing(shared.tolist(), 3)}, so "
                "its error would be too small. Keep the two sides apart."
            )
        if len(held_out) and not len(training):
            raise DataError(f"Fold {number} has no complete row to fit on. Give it more rows.")
        if len(held_out):
            is_the_rest = len(training) + len(held_out) == count and times.max() == 1
            pairs.append(Pair(None if is_the_rest else training, held_out))
    if not pairs:
        raise DataError("No fold holds out a row that the model uses. Check the positions.")
    return pairs


def _positions(given: Any, n: int, number: int) -> np.ndarray:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (n,):
        return np.flatnonzero(rows)
    if rows.ndim != 1 or (rows.size and (rows.dtype.kind not in "iu" or not 0 <= rows.min() <= rows.max() < n)):
        raise DataError(
            f"Fold {number} must give positions from 0 to {n - 1:,} in the data that the model was given, with its "
            f"incomplete rows; got {listing(rows.ravel().tolist()[-3:])}. For labels, use data.index.get_indexer."
        )
    return rows.astype(np.intp, copy=False)
