"""The user's table, whose columns are converted when a formula first asks for them."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import Expression

from linmod.errors import DataError
from linmod.frames.columns import TypedColumn, read_column, read_labelled
from linmod.frames.deferred import Computed, compute
from linmod.frames.gathering import LazyTable
from linmod.frames.lazy import require_order
from linmod.frames.misread import check_not_shifted, no_such_column
from linmod.frames.queries import as_query
from linmod.frames.tables import PandasTable, Table, as_series, as_table, decoded, is_sequence
from linmod.frames.watch import NOWHERE, RUN, Watched, check_spots, check_unchanged, not_finite

COPIED = 2**16  # cells, up to which a model keeps its own copy of the table
WIDE = 200  # columns, from which they are copied in one block
SPOTS = 256  # rows that it keeps of a larger one
SAVED_INDEX = re.compile(r"__(index_level_\d+|null_dask_index)__")


class Source:
    """A table that is `held` will be read again later, so it is copied if small, or else its columns are watched."""

    chunk = 0  # its number in a pass over the parts of a table

    def __init__(self, data: Any, *, held: bool = False) -> None:
        if not isinstance(data, pd.DataFrame) and (query := as_query(data)):
            data = LazyTable(query)
        self._lazy = data if isinstance(data, LazyTable) else None
        self._table: Table = self._lazy or as_table(data)
        self.names = tuple([unicodedata.normalize("NFC", str(key)) for key in self._table.keys])
        self._position = dict(zip(self.names, range(len(self.names))))
        repeats = Counter(self.names) if len(self._position) < len(self.names) else {}
        self._repeated = {name for name, count in repeats.items() if count > 1}
        self._series: dict[str, pd.Series] = {}  # also holds the arguments that `with_arguments` adds
        self._columns: dict[str, TypedColumn] = {}
        self._unpickled_without: frozenset[str] = frozenset()
        self._finite: dict[str, np.ndarray] = {}  # preloaded columns that have no gap
        self._watched: dict[str, Watched] = {}
        self._read_again = False
        self._shared = held
        self._spots: Table | None = None
        if self._lazy:
            return
        self.index, self.n, self.ordered = self._table.index, len(self._table.index), True
        if held and self.n * len(self.names) <= COPIED:
            self._shared = not self._table.detach()
        elif held:
            self._spots = self._table.spots(self._spot_rows)

    # A lazy table is not read until one of these three is needed, so that it can first be told what to `expect`.
    @cached_property
    def index(self) -> pd.Index:
        return self._table.index

    @cached_property
    def n(self) -> int:
        return len(self.index)

    @cached_property
    def ordered(self) -> bool:
        """Whether the user can know which row is where."""
        return not self._lazy or self._lazy.ordered

    def expect(self, names: Iterable[str]) -> None:
        """Name the columns that a lazy table is to read together. Names that it lacks are passed over."""
        if self._lazy:
            self._lazy.expect(self.places(names))

    def places(self, names: Iterable[str]) -> list[int]:
        return [self._place(name) for name in names if name in self._position]

    @property
    def _spot_rows(self) -> np.ndarray:
        return np.arange(0, self.n, self.n // SPOTS + 1)

    def check_unchanged(self) -> None:
        self._read_again = True
        check_unchanged(self._watched)

    @property
    def variables(self) -> list[str]:
        """The columns, without an index that pandas saved among them."""
        saved = self._table.saved_index
        return [name for name in self.names if name not in saved and not SAVED_INDEX.fullmatch(name)]

    def __contains__(self, name: str) -> bool:
        return name in self._position or name in self._series

    @property
    def labels(self) -> pd.Index:
        """The index, for a result that has a value for each row or that names rows."""
        require_order(self.ordered, "This result")
        return self.index

    def series(self, name: str) -> pd.Series:
        """The column as pandas holds it. Its index means nothing."""
        if name not in self._series:
            series = self._table.series(self._table.keys[self._place(name)])
            if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiubmM":
                self._admit(name, series.to_numpy())
            self._series[name] = series
        return self._series[name]

    def column(self, name: str) -> TypedColumn:
        if name not in self._columns:
            self._columns[name] = self._read(name)
        return self._columns[name]

    def _read(self, name: str) -> TypedColumn:
        numbers = None if name in self._series else self._table.numbers(self._place(name))
        if numbers is not None:
            return TypedColumn(self._admit(name, numbers), "numbers")
        table = self._table if isinstance(self._table, PandasTable) and name not in self._series else None
        if table and (array := table.labelled(self._place(name))) is not None:
            return read_labelled(array, name)
        column = read_column(self.series(name), name)
        is_watched = column.type == "numbers" and name in self._watched
        return TypedColumn(self._watched[name].values, "numbers") if is_watched else column

    def _place(self, name: str) -> int:
        if name not in self._position:
            raise self.lacks(name)
        if name in self._repeated:
            raise DataError(f"The data has duplicate columns named {name!r}. Rename or drop all but one of them.")
        return self._position[name]

    def _admit(self, name: str, values: np.ndarray) -> np.ndarray:
        """Watch a column from now on. One that is first read after the fit is checked against the rows kept."""
        if self._read_again and self._spots and (key := self._table.keys[self._position[name]]) in self._spots.keys:
            check_spots(name, values[self._spot_rows], self._spots.series(key).to_numpy())
        if self._shared and name not in self._watched:
            self._watched[name] = Watched.of(values)
        return values

    def preload(self, names: Sequence[str]) -> None:
        """Copy the float columns of a wide, short frame at once, which is quicker than to take and watch each."""
        self.expect(names)
        if len(names) < WIDE or not isinstance(self._table, PandasTable) or self.n >= RUN or self._repeated:
            return
        frame = self._table.frame
        floats = (frame.dtypes.to_numpy() == np.dtype(float)).tolist()
        names = [n for n in names if n in self._position and floats[self._position[n]] and n not in self._columns]
        block = np.array(frame.take([self._position[name] for name in names], axis=1).to_numpy().T, order="C")
        rows = dict(zip(names, block))
        self._columns.update({name: TypedColumn(row, "numbers") for name, row in rows.items()})
        self._finite = self._finite | dict(itertools.compress(rows.items(), np.isfinite(block).all(axis=1).tolist()))

    def lacks(self, name: str, formula: str = "", used: Collection[str] = ()) -> DataError:
        """Why a name of a formula is not a column. Those that are already `used` cannot be what was meant."""
        if name in self._unpickled_without:
            return DataError(f"A pickle keeps only the columns that were used, and {name!r} was not. Fit again.")
        return no_such_column(name, self.names, self._table.top(), formula, used)

    def not_finite(self, name: str, values: np.ndarray) -> np.ndarray:
        """The positions of missing and infinite values, already known if they are those of a watched column."""
        if self._finite.get(name) is values:
            return NOWHERE
        if name in self._watched and self._watched[name].values is values:
            return self._watched[name].not_finite
        return not_finite(values)

    def check_not_shifted(self) -> None:
        if isinstance(self._table, PandasTable):
            check_not_shifted(self._table.frame)

    def to_pandas(self) -> pd.DataFrame:
        return self._table.to_pandas()

    def native_rows(self, rows: np.ndarray) -> Any:
        """The rows at some positions, in the user's kind of frame; in pandas for a dict."""
        return self._table.take(rows)

    def take(self, rows: np.ndarray, *, held: bool = False) -> Source:
        """The rows at some positions: a group, or a fold. If they are `held`, they no longer depend on this table."""
        part = _SomeRows(self, rows)
        if not held or self._lazy:  # to cut a lazy table would read all its columns
            return part
        own = Source(self.native_rows(rows))
        own.index, own.ordered = part.index, self.ordered
        own._series = {name: part.series(name) for name in self._series.copy()}
        own._columns = {name: part.column(name) for name in self._columns.copy()}
        return own

    def with_arguments(self, columns: dict[str, pd.Series], without: Collection[str] = ()) -> Source:
        """This table with arguments such as `weights` as more columns, which `.` in a formula leaves out."""
        wider = object.__new__(type(self))
        wider.__dict__.update(self.__dict__)
        gone = {*columns, *without}
        wider._series = {name: series for name, series in self._series.copy().items() if name not in gone} | columns
        wider._columns = {name: column for name, column in self._columns.copy().items() if name not in gone}
        return wider

    def resolve(self, what: str, given: Any) -> Any:
        """A `pd.col` expression computed on the whole table; anything else as it is."""
        if not isinstance(given, Expression):
            return given
        if not self._lazy:
            return compute(what, given, self.to_pandas())
        self.expect(names := self.named_in(given))
        columns = {self._table.keys[self._position[name]]: decoded(self.series(name)) for name in names}
        return compute(what, given, pd.DataFrame(columns, self.index, copy=False))

    def named_in(self, expression: Expression) -> list[str]:
        text = unicodedata.normalize("NFC", repr(expression))
        return [name for name in self.names if f"col({name!r})" in text]

    def align(self, what: str, values: Any) -> pd.Series:
        """One value for each row: a Series by its labels where the table has any, anything else by position."""
        values = self.resolve(what, values)
        if isinstance(values, Computed):
            return values.values
        if is_sequence(values) or isinstance(values, Iterator):
            require_order(self.ordered, f"An array of {what}")
        values = pd.Series(values) if isinstance(values, Mapping) else values
        labelled = isinstance(self._table, PandasTable) or not self.index.equals(pd.RangeIndex(self.n))
        if labelled and isinstance(values, pd.Series) and not values.index.equals(self.index):
            if not values.index.is_unique or not self.index.isin(values.index).all():
                raise DataError(
                    f"The index of {what} does not match that of the data, so its values cannot be aligned by "
                    f"label. Give it the data's index, or pass {what}.to_numpy() to go by position."
                )
            values = values.reindex(self.index)
        series = as_series(what, values, self.n)
        if len(series) != self.n:
            raise DataError(f"{what} has {len(series)} values, but the data has {self.n} rows. Give one for each row.")
        return series

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the columns that were read: a model that is passed on must not carry the rest of the table."""
        self.check_unchanged()
        read = {name: self.series(name).set_axis(self.index) for name in [*self._columns, *self._series]}
        frame = pd.DataFrame({name: read[name].array for name in self.names if name in read}, index=self.index)
        lost = self._unpickled_without | (set(self.names) - set(read))
        special = {
            name: series for name, series in read.items() if name not in self._position or "unsorted" in series.attrs
        }
        return Source, (frame,), {"_series": special, "_unpickled_without": lost, "ordered": self.ordered}


class _SomeRows(Source):
    """Its columns are cut from those of the whole, already converted. To cut the table itself costs a small fit."""

    def __init__(self, whole: Source, rows: np.ndarray) -> None:
        vars(self).update(vars(whole), _series={}, _columns={}, _watched={}, _shared=False, _spots=None)
        vars(self).pop("_table", None)
        self._whole, self._rows = whole, rows
        self.index, self.n, self.ordered = whole.index[rows], len(rows), whole.ordered

    @cached_property
    def _table(self) -> Table:  # type: ignore[override]
        return as_table(self._whole.native_rows(self._rows))

    def __contains__(self, name: str) -> bool:
        return name in self._whole or name in self._series

    def series(self, name: str) -> pd.Series:
        if name not in self._series:
            self._series[name] = self._whole.series(name).take(self._rows)
        return self._series[name]

    def _read(self, name: str) -> TypedColumn:
        if name in self._series and name.startswith("("):  # an argument, which may stand in for one of the whole
            return read_column(self._series[name], name)
        values, found = self._whole.column(name)
        return TypedColumn(values.take(self._rows), found)

    def preload(self, names: Sequence[str]) -> None:
        self._whole.preload(names)
