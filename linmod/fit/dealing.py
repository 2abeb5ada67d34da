"""Deal rows that come in chunks into folds, the same at each pass.

A column names each row's fold. A count deals by position, as in memory, where the order holds and the rows are not
too many. Otherwise it deals by a hash of each row's values. Copies of a row would then all fall in one fold, and none
would be there to predict the others; so those that are frequent are dealt in turn.
"""

import functools
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import LinmodError, check_count, generator
from linmod.fit.chunks import Chunks
from linmod.fit.core import OnRows
from linmod.fit.folds import at_random, check_column, check_labelled
from linmod.fit.relearning import check_refits
from linmod.fit.sample import Sample
from linmod.frames.columns import read_factor
from linmod.frames.deferred import as_name
from linmod.frames.factor import Factor
from linmod.frozen import Frozen

MOST_PLACED = 2**24  # rows, up to which their folds are listed
MOST_COUNTED = 2**16  # distinct rows whose copies are counted at once
SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio

type Work[T] = Callable[[Sample, Factor], T]  # on a chunk and the fold of each row, missing where it is not used
type Merge[T] = Callable[[T, T], T]


class Dealer(Frozen):
    model: OnRows

    @abstractmethod
    def merged[T](self, work: Work[T], merge: Merge[T], /) -> T:
        """One pass."""


def is_leave_one_out(folds: Any, groups: Any, learns: bool) -> bool:
    """It needs no dealer, and is refused if the formula `learns` from the rows."""
    asked = isinstance(folds, str) and folds == "loo" and groups is None
    if asked and learns:
        raise LinmodError(
            "Leave-one-out would learn this formula's scales or polynomials again without each row, which chunks "
            "cannot do. Use folds=10, or fixed columns such as I(x^2)."
        )
    return asked


def with_dealer[T](model: OnRows, nobs: int, folds: Any, seed: int, groups: Any, job: Callable[[Dealer], T]) -> T:
    """The job is begun again if its passes turn out to differ in their order."""
    assert isinstance(model.rows, Chunks)
    partitions, folds = model.rows.partitions, as_name(folds)
    if groups is not None or not isinstance(folds, str | int | float | np.number):
        raise LinmodError(
            "With chunks, folds must be a count or the name of a column. An array, a splitter or groups= needs every "
            "row in memory: put each row's fold in a column."
        )
    if isinstance(folds, str):
        check_column(folds, partitions.head())
        return job(_ByColumn(model, folds))
    count, key = check_count("folds", folds, least=2, most=nobs), generator(seed).integers(2**64, dtype=np.uint64)
    check_refits(count)
    in_turn = not hasattr(partitions.data, "to_delayed")
    if nobs <= MOST_PLACED and partitions.ordered:
        try:
            return job(_ByPosition(model, count, in_turn, seed, model.merged(_Order.of, _Order.merge)))
        except _Reordered:
            pass
    return job(_ByValues(model, count, in_turn, key, _frequent(model, nobs, key)))


def each_of[A, B](first: Merge[A], second: Merge[B], one: tuple[A, B], later: tuple[A, B]) -> tuple[A, B]:
    """Merge pairs."""
    return first(one[0], later[0]), second(one[1], later[1])


class _ByColumn(Dealer):
    name: str

    def merged[T](self, work: Work[T], merge: Merge[T]) -> T:
        return self.model.merged(functools.partial(_on_labels, self.name, work), merge, [self.name])


def _on_labels[T](name: str, work: Work[T], sample: Sample) -> T:
    labels, used = read_factor(sample.frame.source.series(name), "folds"), sample.problem.used
    check_labelled(labels.codes[used])
    return work(sample, Factor(np.where(used, labels.codes, -1), labels.levels, labels.kind, labels.order))


class _ByCount(Dealer):
    count: int
    in_turn: bool  # the chunks come one after another, so each can go on from where the last stopped


def _numbered(sample: Sample, codes: np.ndarray, count: int) -> Factor:
    every = np.full(sample.design.n, -1)
    every[sample.problem.used] = codes
    return Factor(every, [str(number) for number in range(count)], order="value")


def _hashes(sample: Sample, key: np.uint64 = SCRAMBLE) -> np.ndarray:
    """Of each used row, from the columns that the model reads, however a chunk stores them."""
    source, rows = sample.frame.source, sample.problem.used_rows
    hashes = np.full(sample.problem.nobs, key)
    for name in sorted(filter(source.__contains__, sample.blueprint.spec.names)):
        values = source.column(name).values
        if isinstance(values, Factor):
            bits = values.look_up(pd.util.hash_array(np.array(values.levels, dtype=object)), np.uint64(0))[rows]
        else:
            own: np.ndarray = values[rows]
            numbers = np.add(own, 0.0, dtype=float)  # a copy, in which −0 is 0
            numbers[np.isnan(numbers)] = np.inf
            bits = numbers.view(np.uint64) ^ np.float64(np.inf).view(np.uint64)
        hashes ^= bits
        for _ in range(2):
            hashes ^= hashes >> 32
            hashes *= SCRAMBLE
    return hashes ^ hashes >> 32


class _Reordered(Exception):
    """A pass brought the rows in another order than the first."""


class _Order(NamedTuple):
    """Of the used rows of some chunks."""

    sizes: dict[int, int]  # by chunk
    rows: int
    total: int  # of their hashes
    moment: int  # the sum of each hash times its position

    @classmethod
    def of(cls, sample: Sample) -> _Order:
        hashes = _hashes(sample)
        moment = hashes @ np.arange(len(hashes), dtype=np.uint64)
        return cls({sample.frame.source.chunk: len(hashes)}, len(hashes), int(hashes.sum()), int(moment))

    def merge(self, later: _Order) -> _Order:
        moment = (self.moment + later.moment + self.rows * later.total) % 2**64
        return _Order(self.sizes | later.sizes, self.rows + later.rows, self.total + later.total, moment)


@functools.lru_cache(maxsize=1)
def _placed(n: int, count: int, seed: int) -> np.ndarray:
    """A worker draws them again, which is quicker than to receive them with each partition."""
    return at_random(n, count, generator(seed))


class _ByPosition(_ByCount):
    seed: int
    order: _Order

    def merged[T](self, work: Work[T], merge: Merge[T]) -> T:
        count, in_turn, seed, first, dealt = self.count, self.in_turn, self.seed, self.order, 0

        def on_chunk(sample: Sample) -> tuple[_Order, T]:
            nonlocal dealt
            chunk, size = sample.frame.source.chunk, sample.problem.nobs
            start = dealt if in_turn else sum(rows for number, rows in first.sizes.items() if number < chunk)
            dealt += size
            codes = _placed(first.rows, count, seed).take(np.arange(start, start + size), mode="wrap")
            return _Order.of(sample), work(sample, _numbered(sample, codes, count))

        order, result = self.model.merged(on_chunk, functools.partial(each_of, _Order.merge, merge))
        if order.moment != first.moment or not (in_turn or order.sizes == first.sizes):
            raise _Reordered
        return result


class _Copies(NamedTuple):
    """Misra and Gries's counts of the commonest hashes. Each may be short by `slack`."""

    hashes: np.ndarray  # in order
    counts: np.ndarray
    slack: int = 0

    @classmethod
    def of(cls, key: np.uint64, among: np.ndarray | None, sample: Sample) -> _Copies:
        hashes = _hashes(sample, key)
        if among is not None:
            hashes = hashes[np.isin(hashes, among)]
        return cls(*np.unique(hashes, return_counts=True))._cut()

    def merge(self, other: _Copies) -> _Copies:
        hashes, places = np.unique(np.concatenate([self.hashes, other.hashes]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([self.counts, other.counts])).astype(np.int64)
        return _Copies(hashes, counts, self.slack + other.slack)._cut()

    def _cut(self) -> _Copies:
        if len(self.counts) <= MOST_COUNTED:
            return self
        least = int(np.sort(self.counts)[-MOST_COUNTED - 1])
        kept = self.counts > least
        return _Copies(self.hashes[kept], self.counts[kept] - least, self.slack + least)

    def above(self, count: int) -> _Copies:
        kept = self.counts + self.slack > count
        return _Copies(self.hashes[kept], self.counts[kept], self.slack)


def _frequent(model: OnRows, nobs: int, key: np.uint64) -> _Copies:
    """Exact counts of the rows whose copies are more than 2/MOST_COUNTED of the data: all of them, if it is small."""
    few = 2 * nobs // MOST_COUNTED
    found = model.merged(functools.partial(_Copies.of, key, None), _Copies.merge).above(few)
    if found.slack and len(found.hashes):
        found = model.merged(functools.partial(_Copies.of, key, found.hashes), _Copies.merge).above(few)
    return found


class _ByValues(_ByCount):
    key: np.uint64
    frequent: _Copies

    def merged[T](self, work: Work[T], merge: Merge[T]) -> T:
        count, in_turn, key, (known, copies, _) = self.count, self.in_turn, self.key, self.frequent
        turns = copies.cumsum() - copies  # where the next copy of each falls

        def on_chunk(sample: Sample) -> T:
            hashes = _hashes(sample, key)
            codes = (hashes % np.uint64(count)).astype(np.int64)
            rows = np.flatnonzero(np.isin(hashes, known))
            rows = rows[hashes[rows].argsort()]
            places = known.searchsorted(hashes[rows])
            earlier = np.arange(len(rows)) - places.searchsorted(places)  # copies, within this chunk
            codes[rows] = turns[places] + earlier
            if in_turn:
                np.add.at(turns, places, 1)
            else:
                codes[rows] += sample.frame.source.chunk * (copies[places] > 1)
            return work(sample, _numbered(sample, codes % count, count))

        return self.model.merged(on_chunk, merge)
