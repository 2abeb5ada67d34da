"""Refuse a design that is too wide, as early as its width is known."""

import itertools
import math
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace

import numpy as np

from linmod.errors import DataError, FormulaError
from linmod.formula.bar import unwrapped
from linmod.formula.calls import matched
from linmod.formula.evaluate import MODULE
from linmod.formula.frame import Shape
from linmod.formula.functions import FUNCTIONS, SIZES
from linmod.formula.learned import Levels
from linmod.formula.spec import Spec
from linmod.formula.syntax import Node
from linmod.formula.terms import Term, Terms
from linmod.formula.values import Misuse

type Indicators = Iterable[frozenset[str]]  # for each term, the factors that have a column for every level

MAX_COLUMNS = 10_000  # a fit and its summary hold up to six squares of this side, each of 0.8 GB
MAX_TERM_COLUMNS = 20_000  # where no such square is made, as in the lasso and `model_matrix`
LONG_FORMULA = 200  # characters


def check_formula(spec: Spec, limit: int = MAX_COLUMNS) -> None:
    """What the text alone shows, before any basis is computed."""
    terms = spec.terms
    if len(terms.terms) > limit:
        raise FormulaError(
            f"The formula has {len(terms.terms):,} terms, so more than the limit of {limit:,} columns, "
            f"which it passes at {':'.join(terms.terms[limit])}. Lower its power, or use lasso or ridge."
        )
    bases: dict[str, Shape] = {
        label: [""] * size
        for label, node in terms.variables.items()
        if node.kind == "call" and node.value not in spec.env and (size := _least_size(node)) > 1
    }
    if bases:
        check_width(terms, bases, limit)


def _least_size(call: Node) -> int:
    """The size of a basis as far as numbers in the text give it. Any fault comes again when it is computed."""
    function = FUNCTIONS.get(MODULE.sub("", call.value))
    if function is None or function not in SIZES:
        return 1
    values = [np.array([arg.value if arg.kind == "number" else np.nan]) for arg in call.args]
    try:
        return SIZES[function](**matched(call.value, function, None, call.keywords, values).arguments)
    except Misuse:
        return 1


def term_widths(terms: Terms, sizes: Mapping[str, int], levels: Mapping[str, int], indicators: Indicators) -> list[int]:
    """`sizes` counts a basis's columns and a factor's contrasts; with indicators, a factor has its `levels`."""
    if not levels and all(size == 1 for size in sizes.values()):
        return [1] * len(terms.terms)
    return [
        math.prod([levels[label] if label in full else sizes.get(label, 1) for label in term])
        for term, full in zip(terms.terms, indicators)
    ]


def check_width(
    terms: Terms, shapes: Mapping[str, Shape], limit: int = MAX_COLUMNS, indicators: Indicators | None = None
) -> None:
    """Without `indicators` the count is a lower bound, so `shapes` may lack variables or come from some rows only."""
    levels = {label: shape.count for label, shape in shapes.items() if isinstance(shape, Levels)}
    sizes = {label: len(shape) for label, shape in shapes.items() if isinstance(shape, list)}
    sizes |= {label: max(count - 1, 1) for label, count in levels.items()}
    widths = term_widths(terms, sizes, levels, itertools.repeat(frozenset()) if indicators is None else indicators)
    if widths and (sum(widths) > limit or max(widths) > MAX_TERM_COLUMNS):
        widest = terms.terms[widths.index(max(widths))]
        least = "at least " * (indicators is None)
        counts = "".join(f" {label} has {least}{levels[label]:,} levels." for label in widest if label in levels)
        way_out = "If it is an identifier, take it out of the formula." if counts else "Lower a degree or a df."
        if limit == MAX_COLUMNS and (formula := _absorbing(terms, widths, levels)):
            way_out = (
                f"An absorbed factor takes no column, so write {formula} instead, which lm() fits for one response, "
                f"and from a table rather than chunks. {way_out}"
            )
        passed = limit if sum(widths) > limit else MAX_TERM_COLUMNS
        raise DataError(
            f"The design would have {least}{sum(widths):,} columns, and the limit is {passed:,}. "
            f"The term {':'.join(widest)} alone has {least}{max(widths):,}.{counts} {way_out}"
        )


def _absorbing(terms: Terms, widths: list[int], factors: Container[str]) -> str | None:
    """The formula with its widest terms of factors behind a bar, if that brings it within the limit."""
    left = dict(zip(terms.terms, widths))
    absorbed: list[Term] = []
    for term in sorted(left, key=left.__getitem__, reverse=True):
        if sum(left.values()) <= MAX_COLUMNS or left.get(term) == 1:
            break
        if term in left and all(label in factors for label in term):
            absorbed = [*(other for other in absorbed if not {*other} <= {*term}), term]
            left = {other: width for other, width in left.items() if not {*other} <= {*term}}  # margins go with it
    if sum(left.values()) > MAX_COLUMNS:
        return None
    text = replace(terms, intercept=True, absorbed=()).keep(left).text
    if len(text) > LONG_FORMULA and not terms.absorbed:  # as when a dot stands for many columns
        removed = [terms.spelled(term) for term in terms.terms if term not in left]
        text = min(text, " - ".join([terms.written, *removed]), key=len)
    moved = [":".join(_as_absorbed(terms, label) for label in term) for term in terms.terms if term in absorbed]
    return f"{text} | {' + '.join([*(node.label for node in terms.absorbed), *moved])}"


def _as_absorbed(terms: Terms, label: str) -> str:
    """Behind the bar, any column is a factor."""
    node = terms.variables[label]
    inner = unwrapped(node)
    return inner.label if inner is not node and inner.kind == "name" else terms.spelled((label,))
