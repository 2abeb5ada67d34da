"""The lazy tables of three libraries, each able to hand over some columns in batches."""

import itertools
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

lazy import polars as pl
lazy import pyarrow as pa
lazy from pyarrow import dataset

from linmod.frames.arrow import DECLARED, saved_by_pandas
from linmod.frames.lazy import SortKeys, duckdb_sort_keys, polars_sort_keys

BATCH_ROWS = 2**18
BATCH_CELLS = 2**22
_CONNECTION = threading.RLock()  # DuckDB refuses a query while another one's result is open


def batch_rows(columns: int) -> int:
    return min(BATCH_ROWS, BATCH_CELLS // columns + 1)


class Query(ABC):
    """Columns are asked for by their places, so that no name is read as a pattern, a path or SQL."""

    saved_index: Collection[str] = ()

    def __init__(self, native: Any, keys: list[str]) -> None:
        self.native, self.keys = native, keys

    @abstractmethod
    def batches(self, places: Sequence[int], rows: int) -> Generator[Any]:
        """Tables of so many rows, but for the last. Close the generator if it is not read to its end."""

    @abstractmethod
    def empty(self, places: Sequence[int]) -> Any:
        """A table with no rows, for which the query is not run."""

    @abstractmethod
    def has_more_than(self, rows: int) -> bool:
        """Without reading further, nor holding what is read."""

    @cached_property
    def sort_keys(self) -> SortKeys:
        return []


class _Polars(Query):
    def batches(self, places: Sequence[int], rows: int) -> Generator[Any]:
        yield from self.native.select(pl.nth(places)).collect_batches(chunk_size=rows)

    def empty(self, places: Sequence[int]) -> Any:
        return pl.DataFrame(schema=self.native.select(pl.nth(places)).collect_schema())

    def has_more_than(self, rows: int) -> bool:
        return self.native.head(rows + 1).select(pl.len()).collect(engine="streaming").item() > rows

    @cached_property
    def sort_keys(self) -> SortKeys:
        return polars_sort_keys(self.native.explain(optimized=False))


class _DuckDB(Query):
    def _select(self, places: Sequence[int]) -> Any:
        return self.native.select(", ".join(f"#{place + 1}" for place in places))

    def _labelled(self, table: Any, places: Sequence[int]) -> Any:
        """DuckDB renames columns that differ only by case. Its dictionaries are enums, whose order was declared."""
        fields = [field.with_name(self.keys[place]) for field, place in zip(table.schema, places)]
        fields = [field.with_metadata(DECLARED) if pa.types.is_dictionary(field.type) else field for field in fields]
        return pa.table(table.columns, schema=pa.schema(fields))

    def batches(self, places: Sequence[int], rows: int) -> Generator[Any]:
        with _CONNECTION, closing(self._select(places).to_arrow_reader(rows)) as reader:
            for table in _regrouped(reader, rows):
                yield self._labelled(table, places)

    def empty(self, places: Sequence[int]) -> Any:
        with _CONNECTION:
            return self._labelled(self._select(places).limit(0).to_arrow_table(), places)

    def has_more_than(self, rows: int) -> bool:
        with _CONNECTION:
            return len(self.native.limit(rows + 1)) > rows

    @cached_property
    def sort_keys(self) -> SortKeys:
        with _CONNECTION:
            keys = duckdb_sort_keys(self.native.explain(format="json"))
            setting = self.native.limit(0).aggregate("count(*), current_setting('preserve_insertion_order')")
            return keys if keys or setting.fetchall()[0][1] else None


class _Dataset(Query):
    def __init__(self, native: Any) -> None:
        super().__init__(native, native.schema.names)
        self.saved_index = saved_by_pandas(native.schema)[0]

    def _scanner(self, places: Sequence[int], rows: int) -> Any:
        """By default Arrow buffers whole files, and reads gigabytes ahead of a slower consumer.

        Its threads stay: a scan without them cannot be stopped before its end.
        """
        is_parquet = isinstance(getattr(self.native, "format", None), dataset.ParquetFileFormat)
        return self.native.scanner(
            columns={self.keys[place]: dataset.field(place) for place in places},
            batch_size=rows,
            batch_readahead=0,
            fragment_readahead=1,
            fragment_scan_options=dataset.ParquetFragmentScanOptions(pre_buffer=False) if is_parquet else None,
        )

    def batches(self, places: Sequence[int], rows: int) -> Generator[Any]:
        for table in _regrouped(self._scanner(places, rows).to_batches(), rows):
            yield table.replace_schema_metadata(self.native.schema.metadata)

    def empty(self, places: Sequence[int]) -> Any:
        schema = self.native.schema
        return pa.Table.from_batches([], pa.schema([schema.field(place) for place in places], schema.metadata))

    def has_more_than(self, rows: int) -> bool:
        sizes = map(len, self._scanner([], BATCH_ROWS).to_batches())
        return any(count > rows for count in itertools.accumulate(sizes))


def _regrouped(batches: Iterable[Any], rows: int) -> Iterator[Any]:
    """Small files would each pay the cost of a chunk, and folds need the same chunks at each pass."""
    waiting, count = [], 0
    for batch in filter(len, batches):
        waiting.append(batch)
        count += len(batch)
        while count >= rows:
            table = pa.Table.from_batches(waiting)
            yield table.slice(0, rows)
            waiting, count = table.slice(rows).to_batches(), count - rows
    if count:
        yield pa.Table.from_batches(waiting)


def as_query(data: Any) -> Query | None:
    """None for anything but a lazy table. A library that the user has not imported is not loaded to find out."""
    if _is_instance(data, "polars", "LazyFrame"):
        return _Polars(data, data.collect_schema().names())
    if _is_instance(data, "duckdb", "DuckDBPyRelation"):
        return _DuckDB(data, data.columns)
    return _Dataset(data) if _is_instance(data, "pyarrow.dataset", "Dataset") else None


def _is_instance(data: Any, module: str, kind: str) -> bool:
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], kind))
