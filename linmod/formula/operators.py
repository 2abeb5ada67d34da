"""R's operators on values, with its rules for missing ones."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import listing
from linmod.formula.factors import fitted_kind, interaction, settled
from linmod.formula.learned import Learn
from linmod.formula.values import (
    Matrix,
    Misuse,
    Value,
    categories,
    common_length,
    equally_precise,
    numbers,
    scalar,
    text,
    truth,
)
from linmod.frames.columns import days
from linmod.frames.factor import Factor, logical, sort_levels
from linmod.frames.spellings import PLAIN
from linmod.frames.text import Text

MAX_SEQUENCE = 1_000_000
LAST_STEP = 1e-10  # R's allowance, by which seq(0, 0.3, 0.1) reaches its end


def power(base: np.ndarray, exponent: np.ndarray | int) -> np.ndarray:
    """By the C library's pow, as in R: the vectorised `**` can miss the last bit, even of a whole number's cube."""
    if np.size(exponent) == 1 and exponent == 2:
        return np.square(base)
    return np.float_power(base, exponent)


ARITHMETIC: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%%": np.mod,
    "%/%": np.floor_divide,
    "^": power,
}
COMPARISONS: dict[str, Callable[..., np.ndarray]] = {
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}


def unary(sign: str, value: Value) -> Value:
    if sign == "!":
        codes = truth(value).codes
        return logical(codes == 0, codes < 0)
    return elementwise(np.negative if sign == "-" else np.positive, value)


def binary(learn: Learn, operator: str, left: Value, right: Value) -> Value:
    if operator == "%in%":
        return _among(left, right)
    if operator == ":":
        return _colon(learn, left, right)
    common_length(left, right)
    if operator in ARITHMETIC:
        return elementwise(ARITHMETIC[operator], left, right)
    if operator in COMPARISONS:
        a, b = _comparable(learn, left, right, ordering=operator not in ("==", "!="))
        return logical(COMPARISONS[operator](a, b), np.isnan(a) | np.isnan(b))
    a, b = truth(left).codes, truth(right).codes
    decisive = operator[0] == "|"  # TRUE settles an `or` and FALSE an `and`, even beside a missing value
    decided = (a == decisive) | (b == decisive)
    return logical(decided == decisive, ~decided & ((a < 0) | (b < 0)))


def elementwise(function: Callable[..., Any], *values: Value) -> Value:
    common_length(*values)
    matrices = [value for value in values if isinstance(value, Matrix)]
    if len({len(matrix.suffixes) for matrix in matrices}) > 1:
        raise Misuse("its parts have different numbers of columns")
    result = function(*(value.columns if isinstance(value, Matrix) else numbers(value) for value in values))
    return Matrix(result, matrices[0].suffixes) if matrices else result


def as_days(value: Value, zone: Any = None) -> np.ndarray:
    """Dates written as 2024-03-01, the one spelling that is not ambiguous."""
    if not isinstance(value, Factor):
        return numbers(value)
    dates = pd.to_datetime(pd.Series(value.levels, dtype=object), format="ISO8601", errors="coerce", utc=True)
    if dates.isna().any():
        raise Misuse(f"{listing(np.array(value.levels)[dates.isna()], 3)} is not a number or a date such as 2024-03-01")
    if zone is not None and not any(pd.Timestamp(level).tz for level in value.levels):
        dates = dates.dt.tz_localize(None).dt.tz_localize(zone, ambiguous=False, nonexistent="shift_forward")
    return value.look_up(days(dates), np.nan)


def _is_labelled(value: Value) -> bool:
    return isinstance(value, Factor) and value.kind != "logical"


def _as_numbers(value: Value) -> np.ndarray:
    """Text read as the numbers or the dates that it spells."""
    if not isinstance(value, Factor) or value.kind == "logical":
        return numbers(value)
    parsed = pd.to_numeric(pd.Series(value.levels, dtype=object), errors="coerce")
    if parsed.notna().all():
        return value.look_up(parsed.to_numpy(float), np.nan)
    return as_days(value) if is_iso(value) else numbers(value)


def is_iso(value: Value) -> bool:
    return isinstance(value, Factor) and all(re.fullmatch(r"\d{4}-\d\d-\d\d([ T].+)?", v) for v in value.levels)


def _is_measure(factor: Factor, *, ordering: bool) -> bool:
    """Categories such as 0, 1 and 2+ can be matched with a number, but have no order."""
    entries = Text.of(factor)
    if not entries.is_mostly_digits():
        return False
    return ordering or entries.is_misread() or is_iso(factor) or all(map(PLAIN.fullmatch, factor.levels))


def _comparable(learn: Learn, left: Value, right: Value, *, ordering: bool) -> tuple[np.ndarray, np.ndarray]:
    """Two vectors of numbers that compare as the values do."""
    labelled = [categories(side) for side in (left, right) if _is_labelled(side)]
    if not labelled:
        return equally_precise(left, right)
    main = max(labelled, key=lambda factor: (factor.kind == "ordered", len(factor)))
    main = settled(learn, main) if ordering and fitted_kind(learn, main) == "ordered" else main
    if ordering and main.kind == "factor":
        raise Misuse("an unordered factor has no < or >; use %in%, or ordered()")
    # Text that spells numbers or dates must not be ordered as words, nor matched with numbers by its spelling.
    if main.kind == "text" and (ordering or len(labelled) == 1) and _is_measure(main, ordering=ordering):
        return equally_precise(*(_as_numbers(side) if _is_labelled(side) else side for side in (left, right)))
    a, b = categories(left), categories(right)
    if ordering and main.kind == "ordered":
        order = list(main.levels)
        if strangers := {*a.present(), *b.present()} - set(order):
            raise Misuse(f"{listing(sorted(strangers))} is not among its levels, {listing(order)}")
    elif (
        len(labelled) == 1
        and a.levels
        and b.levels
        and (ordering or len(main) == 1)
        and "logical" not in (a.kind, b.kind)
    ):
        raise Misuse(f"it compares numbers with text ({listing(main.levels, 3)}); a date is written 2024-03-01")
    else:
        order = sort_levels(list({*a.levels, *b.levels}), "text" if ordering else "given")
    rank = {level: i for i, level in enumerate(order)}
    ranks = [side.look_up([rank.get(level, np.nan) for level in side.levels], np.nan) for side in (a, b)]
    return ranks[0], ranks[1]


def _among(value: Value, table: Value) -> Factor:
    wanted = categories(table)
    if not _is_labelled(value) and not _is_labelled(table):
        found = np.isin(*equally_precise(value, table))
        return logical(found | (np.isnan(numbers(value)) & (wanted.codes < 0).any()))
    factor, names = categories(value), set(wanted.present())
    if not _is_labelled(value) and factor.levels and _is_measure(wanted, ordering=False):
        return _among(value, _as_numbers(table))
    return logical(factor.look_up([level in names for level in factor.levels], (wanted.codes < 0).any()))


def _colon(learn: Learn, left: Value, right: Value) -> Value:
    if _is_labelled(left) and _is_labelled(right):
        cells = interaction(learn, right, left, sep=text(["\0"]))
        return Factor(cells.codes, [":".join(level.split("\0")[::-1]) for level in cells.levels])
    start, stop = scalar(left, "each end of a range"), scalar(right, "each end of a range")
    return sequence(start, stop, 1.0 if stop >= start else -1.0)


def sequence(start: float, stop: float, step: float) -> np.ndarray:
    if not step or not 0 <= (stop - start) / step < MAX_SEQUENCE:
        raise Misuse(f"a sequence must reach its end in fewer than {MAX_SEQUENCE:,} steps")
    return start + step * np.arange(int((stop - start) / step + LAST_STEP) + 1)
