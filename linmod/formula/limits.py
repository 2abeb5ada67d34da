"""Refuse a design that is too wide, as early as its width is known."""

import itertools
import math
from collections.abc import Iterable, Mapping

from linmod.errors import DataError, FormulaError
from linmod.formula.evaluate import MODULE
from linmod.formula.frame import Shape
from linmod.formula.memory import Levels
from linmod.formula.polynomials import MAX_DEGREE
from linmod.formula.spec import Spec
from linmod.formula.splines import MAX_DF
from linmod.formula.syntax import Node
from linmod.formula.terms import Terms

MAX_COLUMNS = 20_000
SIZE_ARGUMENTS = {"poly": ("degree", MAX_DEGREE), "bs": ("df", MAX_DF), "ns": ("df", MAX_DF)}


def check_formula(spec: Spec, limit: int = MAX_COLUMNS) -> None:
    """What the text alone shows, before any basis is computed."""
    terms = spec.terms
    if len(terms.terms) > limit:
        raise FormulaError(
            f"The formula has {len(terms.terms):,} terms, so more than the limit of {limit:,} columns, "
            f"which it passes at {':'.join(terms.terms[limit])}. Lower its power, or use lasso or ridge."
        )
    bases: dict[str, Shape] = {
        label: [""] * _stated_width(node)
        for label, node in terms.variables.items()
        if node.kind == "call" and node.value not in spec.env and MODULE.sub("", node.value) in SIZE_ARGUMENTS
    }
    if bases:
        check_width(terms, bases, limit)


def _stated_width(call: Node) -> int:
    """The least number of columns of a basis whose size is written as a number."""
    keyword, most = SIZE_ARGUMENTS[MODULE.sub("", call.value)]
    named = {key: arg for key, arg in zip(call.keywords, call.args) if key}
    rest = [arg for key, arg in zip(call.keywords, call.args) if not key]
    size = named.get(keyword) or (rest[1] if len(rest) == 2 else None)
    if size is None or size.kind != "number" or not 1 <= size.value <= most or "knots" in named:
        return 1
    return int(size.value)


def check_width(
    terms: Terms,
    shapes: Mapping[str, Shape],
    limit: int = MAX_COLUMNS,
    indicators: Iterable[frozenset[str]] | None = None,
) -> None:
    """Without `indicators` the count is a lower bound, so `shapes` may lack variables or come from some rows only."""
    levels = {label: shape.count for label, shape in shapes.items() if isinstance(shape, Levels)}
    sizes = {label: len(shape) for label, shape in shapes.items() if isinstance(shape, list)}
    sizes |= {label: max(count - 1, 1) for label, count in levels.items()}
    coded = zip(terms.terms, itertools.repeat(frozenset()) if indicators is None else indicators)
    widths = [math.prod([sizes.get(v, 1) + (v in full) for v in term]) for term, full in coded]
    if widths and (sum(widths) > limit or max(widths) > MAX_COLUMNS):
        widest = terms.terms[widths.index(max(widths))]
        least = "at least " * (indicators is None)
        counts = "".join(f" {label} has {least}{levels[label]:,} levels." for label in widest if label in levels)
        way_out = "If it is an identifier, take it out of the formula." if counts else "Lower a degree or a df."
        raise DataError(
            f"The design would have {least}{sum(widths):,} columns, and the limit is {min(limit, MAX_COLUMNS):,}. "
            f"The term {':'.join(widest)} alone has {least}{max(widths):,}.{counts} {way_out}"
        )
