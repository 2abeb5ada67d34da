"""Folds that come as pairs of positions, from a user or from a splitter of scikit-learn."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, listing
from linmod.frames.deferred import as_name
from linmod.frames.lazy import require_order
from linmod.frames.source import Source
from linmod.frames.tables import is_sequence

MAX_REFITS = 20_000


class Pair(NamedTuple):
    """Positions in the data, among the rows that the model uses."""

    training: np.ndarray | None  # None for all the others, which spares leave-one-out its n² positions
    held_out: np.ndarray


def is_splitter(folds: Any) -> bool:
    return hasattr(type(folds), "split") and not isinstance(folds, str | bytes)


def split_by(splitter: Any, source: Source, groups: Any) -> Iterator[Any]:
    """It sees every row of the data, as in scikit-learn."""
    options = {} if groups is None else {"groups": labels_of("groups", groups, source).to_numpy()}
    if options and pd.isna(options["groups"]).any():
        raise DataError("groups has no label for some rows. Give every row a group.")
    try:
        yield from splitter.split(source.to_pandas(), **options)
    except (TypeError, ValueError) as error:
        raise LinmodError(
            f"{type(splitter).__name__} cannot split these rows: {error}\nIf it needs groups, name their column with "
            "groups=. If it needs classes, pass its pairs: folds=splitter.split(data, classes)."
        ) from error


def labels_of(name: str, given: Any, source: Source) -> pd.Series:
    """From a column's name, or one label for each row."""
    given = as_name(given)
    return source.series(given) if isinstance(given, str) else source.align(name, given)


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
        training, held_out = (_positions(side, source.n, number) for side in pair)
        if count < source.n:
            training = training.compress(used.take(training))
            held_out = held_out.compress(used.take(held_out))
        trained, held = np.zeros((2, source.n), dtype=bool)
        trained[training] = held[held_out] = True
        held_out = np.flatnonzero(held)
        if (shared := np.flatnonzero(trained & held)).size:
            raise DataError(
                f"Fold {number} fits on rows that it also holds out, at positions {listing(shared.tolist(), 3)}, so "
                "its error would be too small. Keep the two sides apart."
            )
        if len(held_out) and not len(training):
            raise DataError(f"Fold {number} has no complete row to fit on. Give it more rows.")
        if len(held_out):
            is_the_rest = len(training) + len(held_out) == count == np.count_nonzero(trained | held)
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
