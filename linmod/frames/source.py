"""The user's table behind one interface: pandas, anything that narwhals reads, or a dict of columns."""

import copy
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import DataError
from linmod.frames.columns import Column, read_column
from linmod.frames.misread import no_such_column

COPY_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Source:
    """A snapshot of a table. Columns are converted when first used, and later edits to the table do not reach them."""

    def __init__(self, data: Any) -> None:
        self._frame = _snapshot(data)
        self._pandas = isinstance(self._frame, pd.DataFrame)
        self.index: pd.Index = self._frame.index if self._pandas else pd.RangeIndex(len(self._frame))
        self.n = len(self.index)
        self._keys = self._frame.columns.tolist() if self._pandas else list(self._frame.columns)
        self.names = tuple(unicodedata.normalize("NFC", str(key)) for key in self._keys)
        self._position = dict(zip(self.names, range(len(self.names))))
        repeats = Counter(self.names) if len(self._position) < len(self.names) else {}
        self._repeated = {name for name, count in repeats.items() if count > 1}
        self._added: dict[str, pd.Series] = {}
        self._series: dict[str, pd.Series] = {}
        self._columns: dict[str, Column] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._position or name in self._added

    def series(self, name: str) -> pd.Series:
        """The column as pandas holds it."""
        if name in self._added:
            return self._added[name]
        if name not in self._series:
            if name not in self._position:
                raise no_such_column(name, self.names, self.top())
            if name in self._repeated:
                raise DataError(f"The data has duplicate columns named {name!r}. Rename or drop all but one of them.")
            found = self._frame[self._keys[self._position[name]]]
            self._series[name] = (found if COPY_ON_WRITE else found.copy()) if self._pandas else _to_pandas(found)
        return self._series[name]

    def column(self, name: str) -> Column:
        if name not in self._columns:
            self._columns[name] = read_column(self.series(name), name)
        return self._columns[name]

    def preload(self, names: Sequence[str]) -> None:
        """Read the float columns of a wide, short frame at once: pandas spends 15 µs on each Series."""
        if not self._pandas or len(names) < 50 or self.n > 5000 or self._repeated:
            return
        floats = (self._frame.dtypes.to_numpy() == np.dtype(float)).tolist()
        names = [n for n in names if n in self._position and floats[self._position[n]] and n not in self._columns]
        block = self._frame.take([self._position[name] for name in names], axis=1).to_numpy().T
        self._columns.update(zip(names, (Column(row, "numbers") for row in np.ascontiguousarray(block))))

    def top(self) -> pd.DataFrame:
        """The first rows, in which to look for a header that was read as data."""
        if self._pandas:
            return self._frame.iloc[:20, :200]
        return pd.DataFrame(self._frame.head(20).rows())

    def take(self, rows: np.ndarray) -> "Source":
        """The rows at some positions."""
        taken = Source(self._frame.take(rows) if self._pandas else self._frame[rows])
        taken.index = self.index[rows]
        taken._added = {name: series.take(rows) for name, series in self._added.items()}
        taken._series = {name: series.take(rows) for name, series in self._series.items()}
        return taken

    def with_column(self, name: str, values: Any) -> "Source":
        """This table with an argument such as `weights` as one more column, which `.` in a formula leaves out."""
        wider = copy.copy(self)
        wider._added = self._added | {name: self.align(name.strip("()"), values)}
        wider._columns = {key: column for key, column in self._columns.items() if key != name}
        return wider

    def align(self, what: str, values: Any) -> pd.Series:
        """One value for each row: a Series by its labels, anything else by position."""
        if isinstance(values, pd.Series):
            if values.index.equals(self.index) or not self._pandas:
                series = values.copy()
            elif values.index.is_unique and self.index.isin(values.index).all():
                series = values.reindex(self.index)
            else:
                raise DataError(
                    f"The index of {what} does not match that of the data, so its values cannot be aligned by "
                    f"label. Give it the data's index, or pass {what}.to_numpy() to go by position."
                )
        else:
            series = _as_series(what, values, self.n)
        if len(series) != self.n:
            raise DataError(f"{what} has {len(series)} values, but the data has {self.n} rows. Give one for each row.")
        return series


def as_source(data: Any) -> Source:
    return data if isinstance(data, Source) else Source(data)


def _snapshot(data: Any) -> Any:
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=False)
    if isinstance(data, pd.Series):
        data = data.to_dict()
    if isinstance(data, Mapping):
        return _from_mapping(data)
    import narwhals

    frame = narwhals.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, narwhals.DataFrame):
        way_out = " Read a file with pd.read_csv first." if isinstance(data, str) else ""
        way_out = " Collect a lazy frame first." if hasattr(data, "collect") or hasattr(data, "compute") else way_out
        raise DataError(
            "data must be a pandas or polars frame, an Arrow table or a dict of columns; "
            f"got {type(data).__name__}.{way_out}"
        )
    return frame.clone()


def _from_mapping(data: Mapping[Any, Any]) -> pd.DataFrame:
    lengths = {key: len(values) for key, values in data.items() if pd.api.types.is_list_like(values, allow_sets=False)
               and hasattr(values, "__len__")}  # fmt: skip
    if len(set(lengths.values())) > 1:
        raise DataError(f"The columns have different lengths: {lengths}. Give each one value for each row.")
    n = max(lengths.values(), default=1)
    columns = {
        key: values.copy() if isinstance(values, pd.Series) else _as_series(f"Column {key!r}", values, n)
        for key, values in data.items()
    }
    labelled = [values.index for values in data.values() if isinstance(values, pd.Series)]
    if any(not index.equals(labelled[0]) for index in labelled):
        raise DataError("The Series in the dict have different indexes. Build a DataFrame from them first.")
    index = labelled[0] if labelled else pd.RangeIndex(n)
    return pd.DataFrame({key: series.set_axis(index) for key, series in columns.items()}, index=index, copy=False)


def _as_series(what: str, values: Any, n: int) -> pd.Series:
    if values is None or pd.api.types.is_scalar(values):
        return pd.Series([values]).repeat(n).reset_index(drop=True)
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    try:
        return pd.Series(values, copy=True)
    except (TypeError, ValueError):
        raise DataError(f"{what} must be a list or a one-dimensional array; got {type(values).__name__}.") from None


def _to_pandas(series: Any) -> pd.Series:
    """A narwhals series as pandas, through NumPy so that polars needs no pyarrow."""
    import narwhals as nw

    dtype = series.dtype
    if dtype == nw.Enum or (dtype == nw.Categorical and series.implementation.is_pyarrow()):
        if series.implementation.is_pyarrow():
            return series.to_pandas()
        return _categories(series, list(dtype.categories)).astype(pd.CategoricalDtype(dtype.categories))
    if dtype in (nw.String, nw.Categorical):
        return pd.Series(series.to_numpy(), dtype=object)
    if dtype.is_nested() or dtype == nw.Decimal:
        return pd.Series(series.to_list(), dtype=object)
    return pd.Series(series.to_numpy(), copy=False)


def _categories(series: Any, levels: list[str]) -> pd.Series:
    return pd.Series(pd.Categorical(series.to_numpy(), levels))
