"""One pandas column, however it is stored, as numbers or as a factor."""

from decimal import Decimal
from numbers import Real
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError
from linmod.frames.factor import Factor, Kind, Order, from_labels, level_text, logical

type ColumnType = Literal["numbers", "dates", "durations", "logicals", "text", "categories", "nothing"]
NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
DATES = {"datetime64", "datetime", "date", "period"}


class Column(NamedTuple):
    values: np.ndarray | Factor
    type: ColumnType


def read_column(series: pd.Series, name: str) -> Column:
    """Plain NumPy numbers come back as they are, in their own type, so that a large frame is not copied."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return Column(series.to_numpy(), "numbers")
    if series.attrs.get("unsorted") == "text":
        return Column(read_factor(series, name, "text"), "text")
    if isinstance(dtype, pd.CategoricalDtype):
        return Column(read_factor(series, name), "categories")
    if dtype.kind in "fiu":
        return Column(series.to_numpy(float, na_value=np.nan), "numbers")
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
        return Column(np.full(len(series), np.nan), "nothing")
    if content in NUMBERS:
        try:
            return Column(series.to_numpy(object, na_value=np.nan).astype(float), "numbers")
        except OverflowError:
            raise DataError(f"Column {name!r} holds numbers too large for a float. Change their unit.") from None
    if content == "boolean":
        return Column(logical(series.to_numpy(bool, na_value=False), series.isna().to_numpy()), "logicals")
    if content in DATES:
        return Column(days(pd.Series(pd.PeriodIndex(series).start_time) if content == "period" else series), "dates")
    if content in ("timedelta", "timedelta64"):
        return Column(pd.TimedeltaIndex(series).to_numpy() / np.timedelta64(1, "D"), "durations")
    return Column(read_factor(series, name, "text"), "text")


def read_factor(series: pd.Series, name: str, kind: Kind = "factor") -> Factor:
    """Each distinct value as a level. Large integers stay distinct, which they would not as floats."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        labels = [level_text(level) for level in series.dtype.categories.tolist()]
        if "unsorted" in series.attrs:  # text from polars, which arrives as codes
            return from_labels(series.array.codes, labels, kind, "text")
        return from_labels(series.array.codes, labels, "ordered" if series.dtype.ordered else "factor", "given")
    try:
        codes, distinct = pd.factorize(series.array if series.dtype.kind == "O" else series)
    except TypeError, NotImplementedError:
        raise DataError(f"Column {name!r} holds lists or other compound values. Give each its own column.") from None
    values = list(distinct) if distinct.dtype == np.float32 else distinct.tolist()
    types = set(map(type, values))
    numeric = all(issubclass(one, int | float | np.number) and one is not bool for one in types)
    order: Order = "number" if numeric and values else "text"
    return from_labels(codes, values if types == {str} else [level_text(value) for value in values], kind, order)


def days(dates: pd.Series) -> np.ndarray:
    """Days since 1970. A time with a zone counts as the instant it names."""
    instants = pd.DatetimeIndex(pd.to_datetime(dates, utc=True, cache=False)).tz_localize(None).to_numpy()
    return (instants - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()
