"""A lazy table that is too large to gather, as chunks."""

import functools
import zlib
from collections.abc import Callable
from contextlib import closing

import numpy as np

from linmod.errors import DataError, listing
from linmod.frames.factor import Factor
from linmod.frames.gathering import UNSTEADY, Heading, LazyTable
from linmod.frames.partitions import Done, Partitions, Pass
from linmod.frames.queries import Query, batch_rows
from linmod.frames.source import Source

SAME_SUM = 1e-9  # how closely two passes agree, as a share of the largest sum that the squares allow

type Signatures = dict[str, np.ndarray]  # of each column: the count, the sum and the sum of squares


class Batches(Partitions):
    data: Query
    advice = UNSTEADY

    def __init__(self, data: Query, columns: int = 1) -> None:
        super().__init__(data)
        self._rows = batch_rows(columns)
        self._signatures: Signatures = {}

    @property
    def ordered(self) -> bool:
        self.check_available()
        return self.data.sort_keys == []

    def head(self) -> Source:
        self.check_available()
        return Source(Heading(self.data))

    def check_fresh(self) -> None:
        """The query is run again."""

    def whole(self, purpose: str) -> Source:
        self.check_available()
        return Source(LazyTable(self.data), held=True)

    def _run(self, work: Pass, names: set[str]) -> Done:
        head = self.head()
        work = work._replace(names=head.names, ordered=self.ordered)
        places = sorted(head.places(names)) or [0]
        with closing(self.data.batches(places, self._rows)) as batches:
            return self._in_turn(work, enumerate(batches))

    def reduce[T](self, function: Callable[[Source], T], merge: Callable[[T, T], T], names: set[str]) -> T:
        """As many rows may still be other rows, and a mean learned from one sample must not serve for the next."""
        signed = functools.partial(_signed, function, names)
        signatures, result = super().reduce(signed, functools.partial(_merge_signed, merge), names)
        earlier = self._signatures
        if changed := [name for name, own in signatures.items() if name in earlier and _differ(earlier[name], own)]:
            raise DataError(f"The rows have changed since they were first read, in {listing(changed)}. {UNSTEADY}")
        self._signatures = signatures | earlier
        return result


def _signed[T](function: Callable[[Source], T], names: set[str], source: Source) -> tuple[Signatures, T]:
    result = function(source)
    return {name: _signature(source.column(name).values) for name in sorted(names) if name in source}, result


def _merge_signed[T](
    merge: Callable[[T, T], T], one: tuple[Signatures, T], later: tuple[Signatures, T]
) -> tuple[Signatures, T]:
    return {name: own + later[0][name] for name, own in one[0].items()}, merge(one[1], later[1])


@np.errstate(over="ignore", invalid="ignore")
def _signature(values: np.ndarray | Factor) -> np.ndarray:
    if isinstance(values, Factor):
        counts = values.counts()
        marks = np.array([zlib.crc32(level.encode()) for level in values.levels], dtype=float)
        return np.array([counts.sum(), counts @ marks, counts @ marks**2])
    numbers = values.astype(float, copy=False)
    if not np.isfinite(squares := np.einsum("i,i->", numbers, numbers)):
        numbers = numbers[np.isfinite(numbers)]
        squares = np.einsum("i,i->", numbers, numbers)
    return np.array([len(numbers), np.einsum("i->", numbers), squares])


@np.errstate(over="ignore", invalid="ignore")
def _differ(one: np.ndarray, other: np.ndarray) -> bool:
    count, _, squares = one
    margins = SAME_SUM * np.array([0.0, np.sqrt(count * squares), squares])
    return bool((abs(one - other) > margins).any())
