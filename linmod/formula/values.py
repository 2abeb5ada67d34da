"""What an expression evaluates to, and the conversions that functions ask of their arguments."""

from dataclasses import replace

import numpy as np
import pandas as pd

from linmod.errors import listing
from linmod.frames.columns import read_factor
from linmod.frames.factor import Factor, from_labels, logical
from linmod.frames.text import Text
from linmod.frozen import Frozen


class Matrix(Frozen):
    """A variable of several columns, such as a spline basis."""

    columns: np.ndarray  # columns × rows
    suffixes: list[str]

    def __len__(self) -> int:
        return self.columns.shape[1]


Value = np.ndarray | Factor | Matrix  # a constant is a value of length 1


class Misuse(Exception):
    """A function was given what it cannot use. The evaluator adds the place in the formula."""


def numbered(columns: np.ndarray) -> Value:
    return columns[0] if len(columns) == 1 else Matrix(columns, [str(i + 1) for i in range(len(columns))])


def text(items: list[str]) -> Factor:
    return from_labels(np.arange(len(items)), items, "text", "text")


def numbers(value: Value) -> np.ndarray:
    """The value as float64, so that small integers cannot overflow."""
    if isinstance(value, np.ndarray):
        return value.astype(float, copy=False)
    if isinstance(value, Matrix):
        raise Misuse("it has several columns where one is needed")
    if not isinstance(value, Factor):
        raise Misuse(f"numbers are needed, not {value!r}")
    if value.kind == "logical" or not value.levels:
        return np.where(value.codes < 0, np.nan, value.codes)
    if value.kind == "text" and (text := Text.of(value)).is_mostly_digits():
        raise Misuse(f"it holds {text.fault()}")
    found = "text" if value.kind == "text" else "a factor"
    raise Misuse(f"it is {found} ({listing(value.levels, 3)}), not numbers")


def equally_precise(one: Value, other: Value) -> tuple[np.ndarray, np.ndarray]:
    """Both as numbers, rounded to the shorter of their floats, so that a float32 0.1 is the 0.1 that users write."""
    pair = numbers(one), numbers(other)
    if not all(isinstance(value, np.ndarray) and value.dtype.kind == "f" for value in (one, other)):
        return pair
    shortest = min((np.asarray(value).dtype for value in (one, other)), key=lambda dtype: dtype.itemsize)
    return pair[0].astype(shortest, copy=False), pair[1].astype(shortest, copy=False)


def truth(value: Value) -> Factor:
    if isinstance(value, Factor) and value.kind == "logical":
        return value
    values = numbers(value)
    return logical(values != 0, np.isnan(values))


def categories(value: Value) -> Factor:
    """The value as a factor, with a level for each distinct number."""
    if isinstance(value, Factor):
        return value
    return read_factor(pd.Series(value if isinstance(value, np.ndarray) else numbers(value), copy=False), "")


def strings(value: Value) -> list[str]:
    """A constant such as c("a", "b") or 1:3 as level names."""
    factor = categories(value)
    if (factor.codes < 0).any():
        raise Misuse("a level cannot be missing or blank")
    return [factor.levels[code] for code in factor.codes]


def scalar(value: Value | float, name: str) -> float:
    values = np.array([value]) if isinstance(value, int | float) else numbers(value)
    if len(values) != 1 or not np.isfinite(values[0]):
        raise Misuse(f"{name} must be a single number")
    return float(values[0])


def whole(value: Value | int, name: str, least: int, most: int) -> int:
    number = scalar(value, name)
    if number % 1 or not least <= number <= most:
        raise Misuse(f"{name} must be a whole number from {least} to {most:,}")
    return int(number)


def flag(value: Value | bool, name: str) -> bool:
    return bool(scalar(value, name))


def common_length(*values: Value) -> int:
    lengths = {len(value) for value in values} - {1}
    if len(lengths) > 1:
        raise Misuse(f"its parts have different lengths ({listing(sorted(lengths))}); to test membership, use %in%")
    return lengths.pop() if lengths else 1


def stretched(value: Value, n: int) -> Value:
    """A constant repeated for each row."""
    if len(value) == n or isinstance(value, Matrix):
        return value
    return replace(value, codes=value.codes.repeat(n)) if isinstance(value, Factor) else value.repeat(n)
