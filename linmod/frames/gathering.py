"""A lazy table in memory: only the columns that a call has asked for, read together."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy import narwhals.stable.v2 as nw

from linmod.errors import DataError, LinmodError, listing
from linmod.frames.matching import matched_rows, order_by_value
from linmod.frames.queries import Query, batch_rows
from linmod.frames.tables import TOP_ROWS, NarwhalsTable, Table, as_narwhals

SMALL = 160_000_000  # bytes, up to which a fit gathers its columns though it could read them in batches
LIMIT = 2_000_000_000  # bytes, beyond which nothing gathers them
VALUE = 8  # bytes, which a value counts for at least
UNSTEADY = (
    "The query must give the same rows each time that it is read, which a random sample, a limit without a sort or a "
    "file that was since edited does not. Bring its rows into memory once, or write them to a file."
)


class TooLarge(DataError):
    """The columns of a lazy table are over the limit."""


def or_gathered[T](in_batches: Callable[[], T], in_memory: Callable[[], T]) -> T:
    """Quantiles, several responses or a random sample need the rows at once. A real fault comes again."""
    try:
        return in_batches()
    except LinmodError as error:
        refusal = error
    try:
        return in_memory()
    except TooLarge:
        raise refusal from None


class LazyTable:
    """Nothing is read until a value or the number of rows is needed: then what is expected, or else everything."""

    def __init__(self, query: Query) -> None:
        self.query, self.keys, self.saved_index = query, query.keys, query.saved_index
        self._expected: dict[int, None] = {}  # places, in the order in which they sort the rows
        self._held: NarwhalsTable | None = None
        self._ordered = True
        self._lock = threading.Lock()

    def expect(self, places: Iterable[int]) -> None:
        """With no column at all, the first one counts the rows."""
        self._expected = self._expected | dict.fromkeys(places) or {0: None}

    @cached_property
    def index(self) -> pd.Index:
        return self._holding([]).index

    @property
    def ordered(self) -> bool:
        self._holding([])
        return self._ordered

    def gather_if_small(self) -> bool:
        if (table := self._read(self._wanted([]), SMALL)) is not None:
            self._held = self._settled(table)
        return table is not None

    def _holding(self, keys: Sequence[str]) -> NarwhalsTable:
        with self._lock:
            if self._held is None:
                self._held = self._settled(self._read_within_limit(self._wanted(keys)))
            elif late := [key for key in keys if key not in self._held.keys]:
                self._held = self._widened(self._held, late)
            return self._held

    def _wanted(self, keys: Sequence[str]) -> list[int]:
        if not self._expected:
            return list(range(len(self.keys)))
        sorting = [key for key in self.query.sort_keys or () if key in self.keys]
        self.expect(map(self.keys.index, [*keys, *sorting]))
        return list(self._expected)

    def _settled(self, table: NarwhalsTable) -> NarwhalsTable:
        """Rows whose order is not fixed are sorted by their values, so that a seed draws the same ones at each call."""
        keys = self.query.sort_keys
        if keys is not None and set(keys) <= set(table.keys) and not (keys and order_by_value(table, keys)[1]):
            return table
        self._ordered = False
        return table.rows(order_by_value(table, table.keys)[0])

    def _widened(self, held: NarwhalsTable, late: list[str]) -> NarwhalsTable:
        """The old columns are read again, to tell which of the rows each new value belongs to."""
        places = self._wanted(late)
        self._expected = dict.fromkeys(map(self.keys.index, held.keys))  # a column that fails must not stay expected
        table = self._read_within_limit(places)
        rows = matched_rows(held, table)
        if rows is None:
            raise DataError(f"The rows have changed, so {listing(late)} cannot be matched to them. {UNSTEADY}")
        self.expect(places)
        return table.rows(rows)

    def _read_within_limit(self, places: list[int]) -> NarwhalsTable:
        table = self._read(places, SMALL)
        if table is None and not self.query.has_more_than(LIMIT // (VALUE * len(places))):
            table = self._read(places, LIMIT)
        if table is None:
            raise TooLarge(
                f"This needs every row in memory, and the columns {listing(self.keys[place] for place in places)} of "
                f"the lazy table take more than the limit of {LIMIT / 1e9:g} GB. Use fewer rows or columns; or, if "
                "memory allows, bring them in yourself, with .collect(), .df() or .to_table()."
            )
        return table

    def _read(self, places: list[int], most: int) -> NarwhalsTable | None:
        """None as soon as the columns are seen to take more bytes than that."""
        parts, size = [], 0.0
        with closing(self.query.batches(places, batch_rows(len(places) or 1))) as batches:
            for part in map(as_narwhals, batches):
                size += max(part.estimated_size(), len(part) * len(places) * VALUE)
                if size > most:
                    return None
                parts.append(part)
        return NarwhalsTable(nw.concat(parts) if parts else as_narwhals(self.query.empty(places)))

    def series(self, key: Any) -> pd.Series:
        return self._holding([key]).series(key)

    def numbers(self, position: int) -> np.ndarray | None:
        held = self._holding([self.keys[position]])
        return held.numbers(held.keys.index(self.keys[position]))

    def detach(self) -> bool:
        return False

    def spots(self, rows: np.ndarray) -> Table | None:
        return None

    def take(self, rows: np.ndarray) -> Any:
        return self._holding(self.keys).take(rows)

    def top(self) -> pd.DataFrame:
        """A header can have been read as data only if every column is text."""
        places = range(len(self.keys))
        blank = as_narwhals(self.query.empty(places)) if len(set(self.keys)) == len(places) else None
        if blank is None or any(dtype != nw.String for dtype in blank.schema.values()):
            return pd.DataFrame()
        with closing(self.query.batches(places, TOP_ROWS)) as batches:
            return NarwhalsTable(next(map(as_narwhals, batches), blank)).top()

    def to_pandas(self) -> pd.DataFrame:
        return self._holding(self.keys).to_pandas()


class Heading(LazyTable):
    """The columns of a lazy table, without its rows."""

    def _read(self, places: list[int], most: int) -> NarwhalsTable:
        return NarwhalsTable(as_narwhals(self.query.empty(places)))
