"""One pandas column, however it is stored, as numbers or as a factor."""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError
from linmod.frames.factor import Factor, Kind, Order, from_labels, level_text, logical

type ColumnType = Literal["numbers", "dates", "durations", "logicals", "text", "categories", "nothing"]
NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
FEW_STRINGS = 400
DATES = {"datetime64", "datetime", "date", "period"}


class TypedColumn(NamedTuple):
    values: np.ndarray | Factor
    type: ColumnType


def read_column(series: pd.Series, name: str) -> TypedColumn:
    """Plain NumPy numbers come back as they are, in their own type, so that a large frame is not copied."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return TypedColumn(series.to_numpy(), "numbers")
    if series.attrs.get("unsorted") == "text":
        return TypedColumn(read_factor(series, name, "text"), "text")
    if isinstance(dtype, pd.CategoricalDtype):
        return TypedColumn(read_factor(series, name), "categories")
    if dtype.kind in "fiu":
        return TypedColumn(series.to_numpy(float, na_value=np.nan), "numbers")
    content = {"b": "boolean", "M": "datetime", "m": "timedelta"}.get(dtype.kind)
    if isinstance(dtype, pd.ArrowDtype) and dtype.pyarrow_dtype.num_fields:
        content = "compound"  # pandas cannot look into every kind of list
    if content is None:
        content = "string" if isinstance(dtype, pd.StringDtype) else pd.api.types.infer_dtype(series)
    if content in ("mixed", "mixed-integer") and (blank := series.map(_is_blank).astype(bool)).any():
        return read_column(series.mask(blank), name)
    if content in ("mixed", "mixed-integer") and all(isinstance(value, Real | Decimal) for value in series.dropna()):
        content = "decimal"
    if content == "complex":
        raise DataError(f"Column {name!r} holds complex numbers. Use their real part or their modulus.")
    if content == "empty" or (content == "floating" and series.isna().all()):
        return TypedColumn(np.full(len(series), np.nan), "nothing")
    if content in NUMBERS:
        try:
            return TypedColumn(series.to_numpy(object, na_value=np.nan).astype(float), "numbers")
        except OverflowError:
            raise DataError(f"Column {name!r} holds numbers too large for a float. Change their unit.") from None
    if content == "boolean":
        return TypedColumn(logical(series.to_numpy(bool, na_value=False), series.isna().to_numpy()), "logicals")
    if content in DATES:
        return TypedColumn(
            days(pd.Series(pd.PeriodIndex(series).start_time) if content == "period" else series), "dates"
        )
    if content in ("timedelta", "timedelta64"):
        return TypedColumn(pd.TimedeltaIndex(series).to_numpy() / np.timedelta64(1, "D"), "durations")
    return TypedColumn(read_factor(series, name, "text"), "text")


def read_factor(series: pd.Series, name: str, kind: Kind = "factor") -> Factor:
    """Each distinct value as a level. Large integers stay distinct, which they would not as floats."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        if "unsorted" not in series.attrs:  # which marks codes whose order means nothing
            return _declared(series.array, name)
        codes, values = series.array.codes, _items(series.dtype.categories)
    elif isinstance(series.dtype, pd.StringDtype):
        return from_labels(*_coded_strings(series.array), kind, "text")
    else:
        try:
            codes, distinct = pd.factorize(series.array if series.dtype.kind == "O" else series)
        except TypeError, NotImplementedError:
            raise DataError(
                f"Column {name!r} holds lists or other compound values. Give each its own column."
            ) from None
        values = _items(distinct)
    one_of_each_type = dict(zip(map(type, values), values)).values()
    order: Order = "value" if values and all(map(_has_size, one_of_each_type)) else "text"
    return from_labels(codes, _labels(values, name), kind, order)


def read_labelled(array: Any, name: str) -> TypedColumn:
    """A categorical or pandas' strings, from the array alone."""
    if isinstance(array, pd.Categorical):
        return TypedColumn(_declared(array, name), "categories")
    return TypedColumn(from_labels(*_coded_strings(array), "text", "text"), "text")


def _declared(array: Any, name: str) -> Factor:
    labels = _labels(_items(array.categories), name)
    return from_labels(array.codes, labels, "ordered" if array.ordered else "factor", "given")


def _coded_strings(strings: Any) -> tuple[np.ndarray, list[str]]:
    """Python codes a few sooner than Arrow starts, and Arrow codes many sooner without pandas around it."""
    if strings.dtype.storage != "pyarrow":
        codes, distinct = pd.factorize(strings)
        return codes, distinct.tolist()
    if len(strings) < FEW_STRINGS:
        items = strings.__arrow_array__().to_pylist()
        labels = [label for label in dict.fromkeys(items) if label is not None]
        place = {None: -1} | {label: code for code, label in enumerate(labels)}
        return np.fromiter(map(place.__getitem__, items), np.intp, len(items)), labels
    coded = strings.__arrow_array__().dictionary_encode().combine_chunks()
    return coded.indices.fill_null(-1).to_numpy().astype(np.intp), coded.dictionary.to_pylist()


def _items(distinct: Any) -> list[Any]:
    """`tolist` would turn a float32 0.1 into 0.10000000149."""
    return (
        list(distinct.to_numpy()) if distinct.dtype.kind == "f" and distinct.dtype.itemsize < 8 else distinct.tolist()
    )


def _has_size(value: Any) -> bool:
    """Whether its level sorts by value. Dates sort as they are written."""
    if isinstance(value, pd.Interval):
        return _has_size(value.left)
    return isinstance(value, int | float | np.number | Decimal | datetime.timedelta) and not isinstance(value, bool)


def _labels(values: list[Any], name: str) -> list[str]:
    if set(map(type, values)) in ({str}, {int}):
        return list(map(str, values))
    try:
        texts = [value.decode() if isinstance(value, bytes) else value for value in values]
    except UnicodeDecodeError as error:
        raise DataError(
            f"Column {name!r} holds bytes that are not UTF-8, such as {error.object[:40]!r}. Give the reader the "
            "file's encoding, as in pd.read_sas(..., encoding='latin-1')."
        ) from None
    return [str(text) if isinstance(text, str) else level_text(text) for text in texts]


def days(dates: pd.Series) -> np.ndarray:
    """Days since 1970. A time with a zone counts as the instant it names."""
    instants = pd.DatetimeIndex(pd.to_datetime(dates, utc=True, cache=False)).tz_localize(None).to_numpy()
    return (instants - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def time_zone(dates: pd.Series) -> Any:
    """None if they have none."""
    return getattr(getattr(dates.dtype, "pyarrow_dtype", dates.dtype), "tz", None)


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()
