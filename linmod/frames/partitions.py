"""Tables that come in parts: a function that returns an iterator of frames, or a Dask frame."""

import functools
import itertools
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from tqdm import tqdm

from linmod.errors import DataError, LinmodError, gathered_warnings, warn
from linmod.frames.dask_objects import with_its_objects
from linmod.frames.dask_tree import reduce_tree
from linmod.frames.deferred import as_name
from linmod.frames.source import Source

HEAD_ROWS = 1000
PROGRESS: dict[str, Any] = {"desc": "linmod: reading", "delay": 2, "leave": False}
FRESH = "The function must return a fresh iterator over the same rows at each call."


class Done(NamedTuple):
    """What some successive parts send back."""

    sizes: list[int]
    result: Any  # None if they have no rows
    warnings: Counter[str]


class Pass(NamedTuple):
    function: Callable[[Source], Any]
    merge_results: Callable[[Any, Any], Any]
    names: tuple[str, ...] = ()  # of every column, so that a misspelt name is matched against those not read
    ordered: bool = True

    def run(self, number: int, part: Any) -> Done:
        try:
            source = Source(part)
            source.chunk, source.names = number, self.names or source.names
            source.ordered &= self.ordered
            with gathered_warnings() as warnings:
                result = self.function(source) if source.n else None
            return Done([source.n], result, Counter(warnings))
        except LinmodError as error:
            raise type(error)(f"In chunk {number + 1}: {error}") from None

    def merge(self, done: Done, later: Done) -> Done:
        results = [part.result for part in (done, later) if any(part.sizes)]
        warnings = done.warnings.copy()
        warnings.update(later.warnings)  # a sum would drop those that count no rows
        return Done(done.sizes + later.sizes, functools.reduce(self.merge_results, results or [None]), warnings)


class Partitions(ABC):
    """Passes over the parts. A part that fails stops the pass with its own error."""

    advice = FRESH  # for rows that have changed

    def __init__(self, data: Any) -> None:
        self.data = data
        self.sizes: list[int] = []  # the rows of each part in the last whole pass, by its `Source.chunk`
        self.passes = 0
        self._warned: set[str] = set()

    @property
    def ordered(self) -> bool:
        """Whether every pass brings the rows in the same order."""
        return True

    @abstractmethod
    def head(self) -> Source:
        """The columns, with a few rows where that costs nothing."""

    @abstractmethod
    def _run(self, work: Pass, names: set[str]) -> Done: ...

    @abstractmethod
    def check_fresh(self) -> None:
        """Refuse parts that could be read only once, as an earlier call may have read some of them."""

    def whole(self, purpose: str) -> Source:
        """Every row at once, which only a lazy table can give."""
        raise DataError(
            f"{purpose} needs every row in memory, and this model was fitted in chunks. "
            "Gather the rows, fit a sample of them, or use predict() on each chunk."
        )

    def reduce[T](self, function: Callable[[Source], T], merge: Callable[[T, T], T], names: set[str]) -> T:
        """A function of each part that has rows, merged in their order. `names` are the columns that it uses."""
        self.check_available()
        done = self._run(Pass(function, merge), names)
        before, rows = sum(self.sizes), sum(done.sizes)
        if before not in (0, rows):
            raise DataError(
                f"The chunks had {before:,} rows when first read and {rows:,} when read again. {self.advice}"
            )
        if not rows:
            raise DataError("The data has no rows.")
        self.sizes, self.passes = done.sizes, self.passes + 1
        for message in [message for message in done.warnings if message not in self._warned]:
            self._warned.add(message)
            warn(message, rows=done.warnings[message])
        return done.result

    def _in_turn(self, work: Pass, parts: Iterable[tuple[int, Any]]) -> Done:
        whole, sizes = Done([], None, Counter()), []
        with tqdm(total=sum(self.sizes) or None, unit=" rows", unit_scale=True, **PROGRESS) as progress:
            for done in itertools.starmap(work.run, parts):
                progress.update(done.sizes[0])
                sizes += done.sizes
                whole = work.merge(whole._replace(sizes=[sum(whole.sizes)]), done)  # or each merge copies them all
        return whole._replace(sizes=sizes)

    def check_available(self) -> None:
        if self.data is None:
            raise DataError("This needs the rows again, and a pickle does not keep the source of chunks. Fit again.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None,)


class _Iterated(Partitions):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self._head: Source | None = None
        # By `head`. The first pass goes on with it, so that no chunk is read twice.
        self._begun: Iterator[tuple[int, Any]] | None = None

    def _open(self) -> Iterator[tuple[int, Any]]:
        """The parts, numbered."""
        parts = self.data()
        if isinstance(parts, Mapping | str) or hasattr(parts, "columns") or not isinstance(parts, Iterable):
            raise DataError(f"The function must return an iterator of frames; it gave {type(parts).__name__}.")
        return map(lambda *pair: pair, itertools.count(), parts)  # `enumerate` would keep the last chunk alive

    def head(self) -> Source:
        self.check_available()
        if self._head is None:
            parts = self._open()
            first = next((pair for pair in parts if Source(pair[1]).n), None)
            if first is None:
                raise DataError(f"The data has no rows. {FRESH}")
            source = Source(first[1])
            self._head = Source(source.native_rows(np.arange(min(source.n, HEAD_ROWS))))
            # So that every part has its size.
            empty: list[tuple[int, Any]] = [(number, {}) for number in range(first[0])]
            self._begun = itertools.chain(empty, iter([first]), parts)
        return self._head

    def check_fresh(self) -> None:
        if self.passes == 1 and next(self._open(), None) is None:  # a second pass has counted the rows
            raise DataError(f"The chunks can be read only once, so some may have been read before this call. {FRESH}")

    def _run(self, work: Pass, names: set[str]) -> Done:
        # No lock: only `lm` finds it begun, before any thread can share it.
        parts, self._begun = self._begun or self._open(), None
        return self._in_turn(work, parts)


class _Dask(Partitions):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self._frames: dict[tuple[Any, ...], Any] = {}  # by their columns

    def head(self) -> Source:
        self.check_available()
        meta = self.data._meta
        strings = [name for name, dtype in meta.dtypes.items() if isinstance(dtype, pd.StringDtype)]
        return Source(meta.astype(dict.fromkeys(strings, object)))  # they may have been objects of any kind

    @property
    def ordered(self) -> bool:
        """A shuffle, as in a join or a sort, fills each partition in the order in which its pieces arrive."""
        self.check_available()
        return not any("Shuffle" in type(step).__name__ for step in self.data.optimize(fuse=False).expr.walk())

    def check_fresh(self) -> None:
        """Dask computes the parts again."""

    def _run(self, work: Pass, names: set[str]) -> Done:
        work = work._replace(names=self.head().names)
        used = tuple(key for key, name in zip(self.data.columns, work.names) if name in names)
        if used not in self._frames:
            self._frames[used] = with_its_objects(self.data[list(used)])
        return reduce_tree(self._frames[used], work.run, work.merge, PROGRESS)


def suits_chunks(given: Any) -> bool:
    """An array has no rows to go with, and pandas would take a `pd.col("x").mean()` over each chunk alone."""
    return isinstance(as_name(given), str | None)


def check_for_chunks(what: str, given: Any) -> None:
    if not suits_chunks(given):
        raise LinmodError(
            f"With chunks, {what} must name a column or be an expression written as text, such as '1/x' or 'x > 2'. "
            "It cannot be an array, or a computation on pd.col."
        )


def as_partitions(data: Any) -> Partitions | None:
    """None for a table that is in memory, and for a lazy one, whose way depends on its size."""
    if isinstance(data, pd.DataFrame):
        return None
    if isinstance(data, Partitions):
        return data
    if hasattr(type(data), "to_delayed") and hasattr(data, "columns") and data.ndim == 2:
        return _Dask(data.copy())  # assigning a column changes a Dask frame in place
    return _Iterated(data) if callable(data) else None
