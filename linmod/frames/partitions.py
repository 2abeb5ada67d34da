"""Tables that come in parts: a function that returns an iterator of frames, or a Dask frame."""

import itertools
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy import dask
lazy from tqdm import tqdm
lazy from tqdm.dask import TqdmCallback

from linmod.errors import DataError, LinmodError, gathered_warnings, warn
from linmod.frames.dask_objects import with_its_objects
from linmod.frames.deferred import as_name
from linmod.frames.source import Source

HEAD_ROWS = 1000
PROGRESS: dict[str, Any] = {"desc": "linmod: reading", "delay": 2, "leave": False}
FRESH = "The function must return a fresh iterator over the same rows at each call."


class _Done(NamedTuple):
    """What one part sends back."""

    rows: int
    result: Any
    warnings: dict[str, int]


class Partitions(ABC):
    """Passes over the parts. A part that fails stops the pass with its own error."""

    def __init__(self, data: Any) -> None:
        self.data = data
        self.rows: int | None = None  # in the first whole pass
        self.passes = 0
        self._warned: set[str] = set()

    @abstractmethod
    def head(self) -> Source:
        """The columns, with a few rows where that costs nothing."""

    @abstractmethod
    def _results(self, task: _Task, names: set[str]) -> Iterable[_Done]: ...

    @abstractmethod
    def check_fresh(self) -> None:
        """Refuse parts that could be read only once, as an earlier call may have read some of them."""

    def map[T](self, function: Callable[[Source], T], names: set[str]) -> Iterator[T]:
        """A function of each part that has rows. `names` are the columns that the formula uses."""
        self.check_available()
        rows, warnings = 0, Counter[str]()
        for done in self._results(_Task(function), names):
            rows += done.rows
            warnings.update(done.warnings)
            if done.rows:
                yield done.result
        if self.rows not in (None, rows):
            raise DataError(f"The chunks had {self.rows:,} rows when first read and {rows:,} when read again. {FRESH}")
        if not rows:
            raise DataError("The data has no rows.")
        self.rows, self.passes = rows, self.passes + 1
        for message in [message for message in warnings if message not in self._warned]:
            self._warned.add(message)
            warn(message, rows=warnings[message])

    def check_available(self) -> None:
        if self.data is None:
            raise DataError("This needs the rows again, and a pickle does not keep the source of chunks. Fit again.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None,)


class _Task:
    def __init__(self, function: Callable[[Source], Any]) -> None:
        self.function = function

    def __call__(self, number: int, part: Any) -> _Done:
        try:
            source = Source(part)
            with gathered_warnings() as warnings:
                return _Done(source.n, self.function(source) if source.n else None, warnings)
        except LinmodError as error:
            raise type(error)(f"In chunk {number}: {error}") from None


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
        return map(lambda *pair: pair, itertools.count(1), parts)  # `enumerate` would keep the last chunk alive

    def head(self) -> Source:
        self.check_available()
        if self._head is None:
            parts = self._open()
            first = next((pair for pair in parts if Source(pair[1]).n), None)
            if first is None:
                raise DataError(f"The data has no rows. {FRESH}")
            source = Source(first[1])
            self._head = Source(source.native_rows(np.arange(min(source.n, HEAD_ROWS))))
            self._begun = itertools.chain(iter([first]), parts)
        return self._head

    def check_fresh(self) -> None:
        if self.passes == 1 and next(self._open(), None) is None:  # a second pass has counted the rows
            raise DataError(f"The chunks can be read only once, so some may have been read before this call. {FRESH}")

    def _results(self, task: _Task, names: set[str]) -> Iterable[_Done]:
        # No lock: only `lm` finds it begun, before any thread can share it.
        parts, self._begun = self._begun or self._open(), None
        with tqdm(total=self.rows, unit=" rows", unit_scale=True, **PROGRESS) as progress:
            for done in itertools.starmap(task, parts):
                progress.update(done.rows)
                yield done


class _Dask(Partitions):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self._frames: dict[tuple[Any, ...], Any] = {}  # by their columns

    def head(self) -> Source:
        self.check_available()
        meta = self.data._meta
        strings = [name for name, dtype in meta.dtypes.items() if isinstance(dtype, pd.StringDtype)]
        return Source(meta.astype(dict.fromkeys(strings, object)))  # they may have been objects of any kind

    def map[T](self, function: Callable[[Source], T], names: set[str]) -> Iterator[T]:
        every = self.head().names

        def knowing_every_name(source: Source) -> T:
            source.names = every  # so that a misspelt name is matched against the columns that were not read
            return function(source)

        return super().map(knowing_every_name, names)

    def check_fresh(self) -> None:
        """Dask computes the parts again."""

    def _results(self, task: _Task, names: set[str]) -> Iterable[_Done]:
        used = tuple(key for key, name in zip(self.data.columns, self.head().names) if name in names)
        if used not in self._frames:
            self._frames[used] = with_its_objects(self.data[list(used)])
        run = dask.delayed(task, pure=False)
        tasks = [run(number, part) for number, part in enumerate(self._frames[used].to_delayed(), 1)]
        client = getattr(dask.base.get_scheduler(), "__self__", None)
        if not hasattr(client, "submit"):
            with TqdmCallback(tqdm_class=tqdm, **PROGRESS):
                results = dask.compute(*tasks)
            yield from results
            return
        futures = client.compute(tasks)  # type: ignore[union-attr]
        try:
            for future in tqdm(futures, unit=" partitions", **PROGRESS):
                yield future.result()
        finally:
            client.cancel(futures)  # type: ignore[union-attr]


def check_for_chunks(what: str, given: Any) -> None:
    """An array has no rows to go with, and pandas would take a `pd.col("x").mean()` over each chunk alone."""
    if not isinstance(as_name(given), str | None):
        raise LinmodError(
            f"With chunks, {what} must name a column or be an expression written as text, such as '1/x' or 'x > 2'. "
            "It cannot be an array, or a computation on pd.col."
        )


def as_partitions(data: Any) -> Partitions | None:
    """None for a table that is in memory."""
    if isinstance(data, pd.DataFrame):
        return None
    if hasattr(data, "to_delayed") and hasattr(data, "columns") and data.ndim == 2:
        return _Dask(data.copy())  # assigning a column changes a Dask frame in place
    return _Iterated(data) if callable(data) else None
