"""The kinds of table that users bring, each able to hand over one column as pandas."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
lazy import narwhals.stable.v2 as nw
lazy import pyarrow as pa

from linmod.errors import DataError
from linmod.frames.arrow import from_dictionary, plain_array, plain_frame, plain_series, plain_table, saved_by_pandas

TOP_ROWS = 20
DIGITS = 14  # of a decimal, which survive a cast to float64 and a product


class Table(Protocol):
    keys: list[Any]
    saved_index: Collection[str]  # the columns that were the index of a pandas frame

    @property
    def index(self) -> pd.Index: ...

    def series(self, key: Any) -> pd.Series:
        """A column, which may share its memory with the user's."""

    def numbers(self, position: int) -> np.ndarray | None:
        """A column of plain numbers, if there is a quicker way to it than a Series."""

    def detach(self) -> bool:
        """Copy whatever the user could still write to, and say whether that was done."""

    def spots(self, rows: np.ndarray) -> Table | None:
        """A copy of a few rows, against which to check a column that is first read after the fit."""

    def take(self, rows: np.ndarray) -> Any:
        """Some rows, in the user's kind of frame; in pandas for a dict."""

    def top(self) -> pd.DataFrame:
        """The first rows, in which to look for a header that was read as data."""

    def to_pandas(self) -> pd.DataFrame: ...


def as_table(data: Any) -> Table:
    if isinstance(data, pd.DataFrame):
        return PandasTable(data)
    if isinstance(data, Mapping | pd.Series):
        return _DictTable(dict(data.items()))
    frame = as_narwhals(data)
    if isinstance(frame, nw.DataFrame):
        return NarwhalsTable(frame.clone())
    way_out = " Read a file with pd.read_csv first." if isinstance(data, str) else ""
    if hasattr(data, "collect") or hasattr(data, "compute"):
        way_out = " Only lm, the paths and pca take a Dask frame. Bring the rows into memory first, with .compute()."
    elif (
        hasattr(data, "__next__") or callable(data) or (isinstance(data, list) and data and hasattr(data[0], "columns"))
    ):
        way_out = " Only lm, the paths and pca take chunks, from a function that returns a fresh iterator of frames."
    raise DataError(
        "data must be a pandas, polars or Arrow table, a DuckDB relation, an Arrow dataset or a dict of columns; "
        f"got {type(data).__name__}.{way_out}"
    )


def as_narwhals(data: Any) -> Any:
    """Anything that is not a table comes back as it is."""
    try:
        frame = nw.from_native(data, eager_only=True, pass_through=True)
        is_record_batch = frame is data and hasattr(data, "num_rows")
        return nw.from_arrow(data, backend="pyarrow") if is_record_batch else frame
    except nw.exceptions.DuplicateError as error:
        raise DataError(f"The data has duplicate column names. Rename or drop them. {error}") from None


class PandasTable:
    saved_index: Collection[str] = ()

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame.copy(deep=False)
        self.keys, self.index = self.frame.columns.tolist(), self.frame.index

    def series(self, key: Any) -> pd.Series:
        return plain_series(self.frame[key])

    def numbers(self, position: int) -> np.ndarray | None:
        """A column of NumPy numbers. pandas has no public way to it but a Series, which costs a small fit dearly."""
        values = self.frame._get_column_array(position)  # type: ignore[operator]
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "fiu":
            return None
        values = values.view()
        values.flags.writeable = False
        return values

    def labelled(self, position: int) -> Any:
        """A categorical or a column of pandas' strings, in the same way; or None."""
        values = self.frame._get_column_array(position)  # type: ignore[operator]
        return values if isinstance(values.dtype, pd.StringDtype | pd.CategoricalDtype) else None

    def detach(self) -> bool:
        """pandas copies on write, so only a frame made with copy=False can be edited from outside."""
        return False

    def spots(self, rows: np.ndarray) -> Table | None:
        return None

    @cached_property
    def _plain(self) -> pd.DataFrame:
        return plain_frame(self.frame)

    def take(self, rows: np.ndarray) -> Any:
        return self._plain.take(rows)

    def top(self) -> pd.DataFrame:
        return plain_frame(self.frame.iloc[:TOP_ROWS, :200])

    def to_pandas(self) -> pd.DataFrame:
        return self._plain


class _DictTable:
    saved_index: Collection[str] = ()

    def __init__(self, columns: dict[Any, Any]) -> None:
        columns = {key: pd.Series(values) if isinstance(values, Mapping) else values for key, values in columns.items()}
        lengths = {key: len(values) for key, values in columns.items() if is_sequence(values)}
        if len(set(lengths.values())) > 1:
            raise DataError(f"The columns have different lengths: {lengths}. Give each one value for each row.")
        indexes = [values.index for values in columns.values() if isinstance(values, pd.Series)]
        if not all(index.equals(indexes[0]) for index in indexes):
            raise DataError("The Series in the dict have different indexes. Build a DataFrame from them first.")
        self.columns, self.keys = columns, list(columns)
        self._read: dict[Any, pd.Series] = {}
        self.index = indexes[0] if indexes else pd.RangeIndex(max(lengths.values(), default=1 if columns else 0))

    def series(self, key: Any) -> pd.Series:
        if key not in self._read:
            self._read[key] = as_series(f"Column {key!r}", self.columns[key], len(self.index), share=True)
        return self._read[key]

    def numbers(self, position: int) -> None:
        return None

    def detach(self) -> bool:
        self.columns = {key: _own(values) for key, values in self.columns.items()}
        return True

    def spots(self, rows: np.ndarray) -> Table | None:
        arrays = {key: values for key, values in self.columns.items() if isinstance(values, np.ndarray) and values.ndim}
        return _DictTable({key: values[rows] for key, values in arrays.items()})

    def take(self, rows: np.ndarray) -> Any:
        return pd.DataFrame({key: self.series(key).take(rows).set_axis(self.index[rows]) for key in self.keys})

    def top(self) -> pd.DataFrame:
        return pd.DataFrame()

    def to_pandas(self) -> pd.DataFrame:
        return self.take(np.arange(len(self.index)))


class NarwhalsTable:
    def __init__(self, frame: Any) -> None:
        self.frame, self.keys = frame, list(frame.columns)
        self.index: pd.Index = pd.RangeIndex(len(frame))
        self.saved_index: Collection[str] = ()
        self._categoricals: Collection[str] = ()
        if frame.implementation.is_pyarrow():
            self.saved_index, self._categoricals = saved_by_pandas(frame.to_native().schema)

    def series(self, key: Any) -> pd.Series:
        return _from_narwhals(self.frame.get_column(key), declared=key in self._categoricals)

    def numbers(self, position: int) -> np.ndarray | None:
        column = self.frame.get_column(self.keys[position])
        if column.dtype == nw.Decimal:
            return _from_decimals(column)
        return column.to_numpy() if column.dtype in (nw.Float64, nw.Float32) else None

    def detach(self) -> bool:
        native = self.frame.to_native()
        if self.frame.implementation.is_pyarrow():
            native = pa.table([_own(column) for column in native.columns], schema=native.schema)
        else:
            native = native.reverse().reverse()  # polars has no deep copy
        self.frame = nw.from_native(native)
        return True

    def spots(self, rows: np.ndarray) -> Table | None:
        plain = [name for name, dtype in self.frame.schema.items() if dtype.is_integer() or dtype.is_float()]
        return NarwhalsTable(self.frame.select(plain)[rows]) if plain else None

    @cached_property
    def _plain(self) -> Any:
        is_arrow = self.frame.implementation.is_pyarrow()
        return nw.from_native(plain_table(self.frame.to_native())) if is_arrow else self.frame

    def take(self, rows: np.ndarray) -> Any:
        return self._plain[rows].to_native()

    def rows(self, rows: np.ndarray) -> NarwhalsTable:
        return NarwhalsTable(self._plain[rows]) if len(rows) else self

    def top(self) -> pd.DataFrame:
        return pd.DataFrame(self.frame.head(TOP_ROWS).rows())

    def to_pandas(self) -> pd.DataFrame:
        return pd.DataFrame({key: decoded(self.series(key)) for key in self.keys}, self.index, copy=False)


def _own(values: Any) -> Any:
    """A copy of a column of any library."""
    library = type(values).__module__.partition(".")[0]
    if library == "pyarrow" and is_sequence(values) and hasattr(values, "type"):
        chunks = getattr(values, "chunks", [values])
        return pa.concat_arrays(chunks) if chunks and pa.types.is_primitive(values.type) else values
    if library == "polars":
        return values.reverse().reverse()
    return values.copy() if hasattr(values, "copy") else values


def _from_decimals(column: Any) -> np.ndarray | None:
    """The nearest floats, which a cast may miss by a bit, without a Python object for each. None if they are long."""
    values, scale = column.cast(nw.Float64).to_numpy(), column.dtype.scale
    return None if scale > DIGITS or (abs(values) >= 10.0 ** (DIGITS - scale)).any() else values.round(scale)


def _from_narwhals(column: Any, *, declared: bool = False) -> pd.Series:
    """Through NumPy, so that polars needs no pyarrow, and with text as codes, so that no string is copied."""
    dtype, zone = column.dtype, getattr(column.dtype, "time_zone", None)
    if dtype in (nw.Int128, nw.UInt128):  # which NumPy lacks
        if max(-(column.min() or 0), column.max() or 0) >= 2**63:
            return pd.Series(column.to_list(), dtype=object)
        return _from_narwhals(column.cast(nw.Int64))
    if dtype.is_integer() and column.null_count():  # floats would merge large identifiers
        return pd.Series(pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy()))
    if column.implementation.is_pyarrow():
        array = plain_array(column.to_native())
        if pa.types.is_union(array.type):  # which has no NumPy form
            return pd.Series(pd.arrays.ArrowExtensionArray(array))
        return from_dictionary(array, declared=declared) if dtype == nw.Categorical else array.to_pandas()
    if dtype.is_nested() or dtype in (nw.Decimal, nw.Unknown):
        return pd.Series(column.to_list(), dtype=object)
    if dtype not in (nw.String, nw.Categorical, nw.Enum):
        series = pd.Series(column.to_numpy(), copy=False)
        return series.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else series
    text = column.cast(nw.String)
    levels = list(dtype.categories) if dtype == nw.Enum else text.drop_nulls().unique().to_list()
    codes = np.full(len(text), -1)
    if levels:
        codes = text.replace_strict(levels, range(len(levels)), return_dtype=nw.Int32).fill_null(-1).to_numpy()
    series = pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels), validate=False))
    if dtype != nw.Enum:
        series.attrs["unsorted"] = "text" if dtype == nw.String else "factor"
    return series


def decoded(series: pd.Series) -> pd.Series:
    """Text goes back from codes, whose order means nothing."""
    if "unsorted" not in series.attrs:
        return series
    values = pd.Series(series.to_numpy())
    return values if series.attrs["unsorted"] == "text" or values.dtype.kind == "O" else values.astype("category")


def is_sequence(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str | bytes) and getattr(values, "ndim", 1) > 0


def as_series(what: str, values: Any, n: int, *, share: bool = False) -> pd.Series:
    """A copy of some values, or one value repeated. With `share`, an array of numbers is not copied."""
    if callable(values) or type(values).__name__ == "Expr":
        raise DataError(f"{what} must be values, or text such as 'x > 2'; got {type(values).__name__}.")
    if not is_sequence(values) and not hasattr(values, "__next__"):
        return pd.Series([values.item() if isinstance(values, np.ndarray) else values]).repeat(n)
    if type(values).__module__.startswith(("polars", "pyarrow")) and not hasattr(values, "columns"):
        native = pa.chunked_array([values]) if hasattr(values, "buffers") else values
        values = decoded(_from_narwhals(nw.from_native(native, series_only=True)))
    try:
        shared = share and isinstance(values, np.ndarray) and values.dtype.kind in "fiu"
        return plain_series(pd.Series(values, copy=not shared))
    except TypeError, ValueError:
        raise DataError(f"{what} must be a list or a one-dimensional array; got {type(values).__name__}.") from None
