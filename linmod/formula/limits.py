"""Refuse a design that is too wide, as early as its width is known."""

import itertools
import math
from collections.abc import Iterable, Mapping

import numpy as np

from linmod.errors import DataError, FormulaError
from linmod.formula.calls import matched
from linmod.formula.evaluate import MODULE
from linmod.formula.frame import Shape
from linmod.formula.functions import FUNCTIONS, SIZES
from linmod.formula.learned import Levels
from linmod.formula.spec import Spec
from linmod.formula.syntax import Node
from linmod.formula.terms import Terms
from linmod.formula.values import Misuse

type Indicators = Iterable[frozenset[str]]  # for each term, the factors that have a column for every level

MAX_COLUMNS = 20_000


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
    if widths and (sum(widths) > limit or max(widths) > MAX_COLUMNS):
        widest = terms.terms[widths.index(max(widths))]
        least = "at least " * (indicators is None)
        counts = "".join(f" {label} has {least}{levels[label]:,} levels." for label in widest if label in levels)
        way_out = "If it is an identifier, take it out of the formula." if counts else "Lower a degree or a df."
        raise DataError(
            f"The design would have {least}{sum(widths):,} columns, and the limit is {min(limit, MAX_COLUMNS):,}. "
            f"The term {':'.join(widest)} alone has {least}{max(widths):,}.{counts} {way_out}"
        )
