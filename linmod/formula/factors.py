"""The functions of a formula that make or read factors."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pandas as pd

from linmod.digits import word
from linmod.errors import listing
from linmod.formula.learned import Learn, Levels, Moments
from linmod.formula.values import (
    Misuse,
    Value,
    categories,
    common_length,
    equally_precise,
    flag,
    numbers,
    stretched,
    strings,
    whole,
)
from linmod.frames.factor import Factor, Kind, cells_of, from_labels

MAX_CELLS = 1_000_000


def settled(learn: Learn, value: Value, *, question: bool = False) -> Factor:
    """The factor with the kind and levels that it had in the fit, for functions that go by a level's position."""
    factor = categories(value)
    learned = learn(lambda: Levels.of(factor))
    if question and learned.kind == "text" and (fault := learned.text.refusal()):
        raise Misuse(f"it {fault}; if these are categories, wrap them in factor()")
    levels = learned.all
    if unseen := set(factor.present()) - set(levels):
        raise Misuse(f"it has levels that the model was not fitted on: {listing(sorted(unseen))}")
    return replace(factor.recode(levels), kind=learned.kind)


def fitted_kind(learn: Learn, value: Value) -> Kind:
    """New rows often bring plain text or numbers where the fit had a categorical."""
    kind = value.kind if isinstance(value, Factor) else "text"
    return learn(lambda: Levels([], np.empty(0, int), kind, "text")).kind


def factor(
    learn: Learn, x: Value, levels: Value | None = None, labels: Value | None = None, ordered: Value | None = None
) -> Factor:
    result = categories(x)
    result = replace(result, order="present") if result.order == "given" else result
    is_ordered = result.kind == "ordered" if ordered is None else flag(ordered, "ordered")
    kind: Kind = "ordered" if is_ordered else "factor"
    if levels is not None:
        wanted = strings(levels)
        if len(set(wanted)) < len(wanted):
            raise Misuse("its levels repeat")
        result = result.recode(wanted)
    if labels is None:
        return replace(result, kind=kind, contrasts=None)
    result = result if levels is not None else settled(learn, result)
    names, k = strings(labels), len(result.levels)
    names = [f"{names[0]}{i + 1}" for i in range(k)] if len(names) == 1 < k else names
    if len(names) != k:
        raise Misuse(f"it has {len(names)} labels for {k} levels ({listing(result.levels)})")
    return from_labels(result.codes, names, kind, "given")


def as_factor(x: Value) -> Factor:
    result = categories(x)
    return result if result.kind == "ordered" else replace(result, kind="factor")


def ordered(learn: Learn, x: Value, levels: Value | None = None, labels: Value | None = None) -> Factor:
    return factor(learn, x, levels, labels, np.ones(1))


def relevel(learn: Learn, x: Value, ref: Value) -> Factor:
    result = settled(learn, x)
    if result.kind == "ordered":
        raise Misuse("an ordered factor has no reference level; use factor(x, ordered = FALSE) inside")
    levels = list(result.levels)
    if isinstance(ref, Factor):
        first = strings(ref)[0] if len(ref) == 1 else None
    else:
        first = levels[whole(ref, "a numeric ref is a position (quote a level's name), so it", 1, len(levels)) - 1]
    if first is None or first not in levels:
        raise Misuse(f"ref must be one of its levels, {listing(levels)}; got {first!r}")
    levels.remove(first)
    return replace(result.recode([first, *levels]), kind="factor")


def as_numeric(learn: Learn, x: Value) -> np.ndarray:
    """As in R: the positions of a factor's levels, or the numbers that text spells."""
    if fitted_kind(learn, x) in ("factor", "ordered"):
        x = settled(learn, x)
        return x.look_up(np.arange(1, len(x.levels) + 1), np.nan)
    if not isinstance(x, Factor) or x.kind == "logical":
        return numbers(x)
    parsed = pd.to_numeric(pd.Series(x.levels, dtype=object), errors="coerce")
    return numbers(x) if parsed.isna().any() else x.look_up(parsed.to_numpy(float), np.nan)


def interaction(learn: Learn, *factors: Value, drop: Value | bool = False, sep: Value | None = None) -> Factor:
    """The first factor varies fastest."""
    if not factors:
        raise Misuse("it needs at least one factor")
    parts = [settled(learn, value, question=True) for value in factors]
    if math.prod(len(part.levels) for part in parts) > MAX_CELLS:
        raise Misuse(f"it has more than {MAX_CELLS:,} cells")
    codes = np.zeros(common_length(*parts), dtype=np.intp)
    for part in reversed(parts):
        codes = np.where((codes < 0) | (part.codes < 0), -1, codes * len(part.levels) + part.codes)
    glue = "." if sep is None else _as_typed(sep)
    cells = itertools.product(*(part.levels for part in reversed(parts)))
    labels = [glue.join(cell[::-1]) for cell in cells]
    if len(set(labels)) < len(labels):
        raise Misuse(f"different cells get the same name when joined by {glue!r}; give another sep")
    return Factor(codes, labels, order="present" if flag(drop, "drop") else "given")


def paste(*parts: Value, sep: Value | None = None) -> Factor:
    """Text, as in R, with a level for each combination that occurs."""
    if not parts:
        raise Misuse("it needs at least one value")
    glue, n = " " if sep is None else _as_typed(sep), common_length(*parts)
    factors = [categories(stretched(part, n)) for part in parts]
    codes, some_row = cells_of((factor.codes for factor in factors), n)
    pieces = []
    for factor in factors:
        own = factor.codes.take(some_row).tolist()
        pieces.append([factor.levels[code] if code >= 0 else "" for code in own])
    result = from_labels(codes, [glue.join(cell) if all(cell) else "" for cell in zip(*pieces)], "text", "text")
    return Factor(result.codes, result.levels, "text", "text")


def _as_typed(constant: Value) -> str:
    """With its spaces."""
    factor = categories(constant)
    return "".join(factor.tidied or factor.levels)


def add_na(learn: Learn, x: Value) -> Factor:
    """Missing values as a last level."""
    result = as_factor(settled(learn, x))
    codes = np.where(result.codes < 0, np.intp(len(result.levels)), result.codes)
    return from_labels(codes, [*result.levels, "NA"], result.kind, "given")


def cut(
    learn: Learn,
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | bool = False,
    right: Value | bool = True,
    dig_lab: Value | int = 3,
    ordered_result: Value | bool = False,
) -> Value:
    values = numbers(x)
    closed_right = flag(right, "right")
    whole_range = flag(include_lowest, "include.lowest")
    if len(breaks) == 1:
        edges = _even_breaks(learn(lambda: Moments.of(values)), whole(breaks, "the number of intervals", 2, 20_000))
    else:
        edges = np.sort(numbers(breaks))
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise Misuse("its breaks must be distinct numbers")
    values, ends = equally_precise(x, edges)
    codes = np.searchsorted(ends, values, side="left" if closed_right else "right") - 1
    if whole_range:
        outer_end = ends[0 if closed_right else -1]
        codes[values == outer_end] = 0 if closed_right else len(edges) - 2
    codes[codes == len(edges) - 1] = -1
    if isinstance(labels, Factor) and labels.kind == "logical" and not flag(labels, "labels"):
        return np.where(codes < 0, np.nan, codes + 1.0)
    digits = whole(dig_lab, "dig.lab", 1, 17)
    names = _interval_names(edges, digits, closed_right, whole_range) if labels is None else strings(labels)
    if len(names) != len(edges) - 1:
        raise Misuse(f"it has {len(names)} labels for {len(edges) - 1} intervals")
    return from_labels(codes, names, "ordered" if flag(ordered_result, "ordered_result") else "factor", "given")


def _even_breaks(moments: Moments, count: int) -> np.ndarray:
    """Equal intervals, with the outer ends moved out by a thousandth of the range."""
    margin = ((moments.high - moments.low) or abs(moments.low) or 1.0) / 1000
    ends = (moments.low - margin, moments.high + margin)
    if moments.low == moments.high:
        return np.linspace(*ends, count + 1)
    return np.concatenate([ends[:1], np.linspace(moments.low, moments.high, count + 1)[1:-1], ends[1:]])


def _interval_names(edges: np.ndarray, digits: int, closed_right: bool, whole_range: bool) -> list[str]:
    pad = 4 if edges[0] == -np.inf else 0  # R lines Inf up with -Inf
    for precision in range(digits, 18):
        ends = [f"{edge + 0.0:.{precision}g}" if np.isfinite(edge) else word(edge).rjust(pad) for edge in edges]
        if len(set(ends)) == len(ends):
            break
    opening, closing = "(]" if closed_right else "[)"
    names = [f"{opening}{low},{high}{closing}" for low, high in itertools.pairwise(ends)]
    if whole_range:
        outer = 0 if closed_right else -1
        names[outer] = f"[{names[outer][1:-1]}]"
    return names
