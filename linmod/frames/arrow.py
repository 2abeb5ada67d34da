"""Arrow types that pandas, or Arrow itself, cannot sort or take rows of, as plain types with the same values."""

from typing import Any

import numpy as np
import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import compute

DECLARED = {b"order": b"declared"}  # marks the field of a dictionary whose order the user chose
INTERVAL = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])


def plain_array(array: Any) -> Any:
    if pa.types.is_run_end_encoded(array.type):
        array = compute.run_end_decode(array)
    if pa.types.is_interval(array.type):
        return pa.chunked_array(map(_duration, getattr(array, "chunks", [array])), pa.duration("us"))
    plain = _plain_type(array.type)
    return array if plain == array.type else array.cast(plain)


def _duration(chunk: Any) -> Any:
    """DuckDB's durations are intervals, in which it counts a month as 30 days."""
    parts = np.frombuffer(chunk.buffers()[1] or b"", INTERVAL, chunk.offset + len(chunk))[chunk.offset :]
    days = parts["months"].astype(np.int64) * 30 + parts["days"]
    microseconds = days * 86_400_000_000 + parts["nanoseconds"] // 1000
    return pa.array(microseconds, pa.duration("us"), mask=chunk.is_null().to_numpy(zero_copy_only=False))


def _plain_type(kind: Any) -> Any:
    """Without views, which is how polars exports text and bytes, at any depth; and without the narrow decimals."""
    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_decimal32(kind) or pa.types.is_decimal64(kind):
        return pa.decimal128(kind.precision, kind.scale)
    if pa.types.is_struct(kind):
        return pa.struct([_plain_field(field) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_plain_field(kind.key_field), _plain_field(kind.item_field), kind.keys_sorted)
    if pa.types.is_list(kind):
        return pa.list_(_plain_field(kind.value_field))
    if pa.types.is_large_list(kind):
        return pa.large_list(_plain_field(kind.value_field))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_plain_field(kind.value_field), kind.list_size)
    return kind


def _plain_field(field: Any) -> Any:
    return field.with_type(_plain_type(field.type))


def plain_table(table: Any) -> Any:
    columns = [plain_array(column) for column in table.columns]
    fields = [field.with_type(column.type) for field, column in zip(table.schema, columns)]
    return pa.table(columns, schema=pa.schema(fields, table.schema.metadata))


def plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    plain = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes.tolist()):
        if isinstance(dtype, pd.ArrowDtype):
            array = plain_array(frame.iloc[:, position].array.__arrow_array__())
            plain.isetitem(position, pd.arrays.ArrowExtensionArray(array))
    return plain


def plain_series(series: pd.Series) -> pd.Series:
    """A dictionary becomes a categorical. Floats go to NumPy, where NaN is missing, and keep their precision."""
    if isinstance(series.dtype, np.dtype):
        return series
    if isinstance(series.dtype, pd.ArrowDtype):
        array = plain_array(series.array.__arrow_array__())
        if pa.types.is_dictionary(array.type):
            return from_dictionary(array).set_axis(series.index)
        series = pd.Series(pd.arrays.ArrowExtensionArray(array), series.index, name=series.name, copy=False)
    if series.dtype.kind != "f":
        return series
    floats = series.to_numpy(getattr(series.dtype, "numpy_dtype", None), na_value=np.nan, copy=True)
    return pd.Series(floats, series.index, name=series.name, copy=False)


def from_dictionary(array: Any, *, declared: bool = False) -> pd.Series:
    """The order of a dictionary is that in which values first came, unless it is ordered or `declared` by pandas.

    `to_pandas` fails on string views, and on null or repeated entries.
    """
    position: dict[Any, int] = {}
    parts = [np.empty(0, np.intp)]
    fullest: np.ndarray = parts[0]  # the codes of the longest dictionary
    for chunk in array.chunks:
        codes = [-1 if pd.isna(entry) else position.setdefault(entry, len(position)) for entry in _entries(chunk)]
        fullest = max(fullest, pd.unique(np.array([code for code in codes if code >= 0], np.intp)), key=len)
        parts.append(np.array([*codes, -1])[chunk.indices.cast("int64").fill_null(-1).to_numpy()])
    series = pd.Series(pd.Categorical.from_codes(np.concatenate(parts), pd.Index(list(position)), array.type.ordered))
    if len(fullest) < len(position):  # as with chunks, no order is made up from those of the parts
        declared = False
    elif (np.diff(fullest) < 0).any():
        series = series.cat.reorder_categories(series.cat.categories[fullest])
    if not declared and not array.type.ordered:
        series.attrs["unsorted"] = "text" if isinstance(next(iter(position), ""), str | bytes) else "factor"
    return series


def _entries(chunk: Any) -> Any:
    """Through pandas where Python would lose the type, as of a float32 or an interval."""
    values = chunk.dictionary
    if pa.types.is_floating(values.type) or isinstance(values.type, pa.BaseExtensionType):
        return values.to_pandas().to_numpy()
    return values.to_pylist()


def saved_by_pandas(schema: Any) -> tuple[set[str], set[str]]:
    """The columns that were the index of a pandas frame, and those that were categoricals or enums."""
    saved = schema.pandas_metadata or {}
    index = {name for name in saved.get("index_columns", ()) if isinstance(name, str)}
    columns = saved.get("columns", ())
    categoricals = {column["field_name"] for column in columns if column["pandas_type"] == "categorical"}
    return index, categoricals | {field.name for field in schema if field.metadata == DECLARED}
