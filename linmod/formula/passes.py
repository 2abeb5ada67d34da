"""Learn what a formula needs (levels, means, polynomials) over all the chunks, before the fit.

In a pass, each expression runs until it meets something not yet learned, and hands in its chunk's summary of that.
Summaries merge, and the next pass gets further. A formula of plain numbers learns nothing.
"""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from linmod.errors import DataError, LinmodError, listing
from linmod.formula.blueprint import check_factors
from linmod.formula.evaluate import COMPATIBLE, Evaluator
from linmod.formula.frame import Shape, is_missing, model_frame
from linmod.formula.learned import Key, Learned
from linmod.formula.limits import MAX_COLUMNS, check_width
from linmod.formula.spec import Spec
from linmod.frames.columns import ColumnType
from linmod.frames.factor import Factor
from linmod.frames.source import Source
from linmod.frames.text import Text


class NotMergeable(LinmodError):
    """A formula needs something that chunks cannot give exactly."""


class _Pending(Exception):
    """An expression cannot go on until this pass is over."""


@dataclass(eq=False)
class _OnePass(Learned):
    found: dict[Key, Any] = field(default_factory=dict)

    def recall[T](self, key: Key, summarise: Callable[[], T]) -> T:
        if key in self.summaries:
            return self.summaries[key]
        self.found[key] = summarise()
        if not hasattr(self.found[key], "merge"):
            raise NotMergeable(
                f"{key[0]} needs quantiles or all the rows at once, which data in chunks cannot give exactly. "
                "Give the values yourself, as in ns(x, knots = c(1, 5)), perhaps from a sample of the rows."
            )
        raise _Pending


class Findings(NamedTuple):
    """What a pass learned: more summaries, or, once there are none left to learn, the variables' shapes."""

    summaries: dict[Key, Any]
    shapes: dict[str, Shape]
    types: dict[str, ColumnType]
    stored: dict[str, ColumnType]  # also of what only `factor()` reads, where "01" and 1 would be two levels
    texts: dict[str, Text]  # of one chunk, to show in a message

    def merge(self, other: Findings) -> Findings:
        stored, texts = other.stored | self.stored, other.texts | self.texts
        for name, found in other.stored.items():
            if (first := stored[name]) == "nothing":
                stored[name] = found
            elif found not in (first, "nothing") and not {(first, found), (found, first)} & COMPATIBLE:
                raise DataError(
                    f"Column {name!r} holds {first} in one chunk and {found} in another{_entries(texts.get(name))}. "
                    "If these are categories, read every chunk with dtype=str."
                )
        types = {name: stored[name] for name in self.types | other.types}
        return Findings(
            _merged(self.summaries, other.summaries), _merged(self.shapes, other.shapes), types, stored, texts
        )


def _entries(text: Text | None) -> str:
    if text is None:
        return ""
    return f": {text.fault()}" if text.is_mostly_digits() else f", such as {listing(text.labels, 3)}"


def _merged(one: dict[Any, Any], other: dict[Any, Any]) -> dict[Any, Any]:
    common = [key for key in one if hasattr(one[key], "merge") and hasattr(other.get(key), "merge")]
    both = {key: one[key].merge(other[key]) for key in common}
    return other | one | both


def findings_in(spec: Spec, learned: Learned, source: Source) -> Findings:
    partial = _OnePass(learned.summaries)
    evaluator = Evaluator(source, partial, spec.env)
    for node in spec.expressions:
        if node.kind != "name":
            with contextlib.suppress(_Pending):
                evaluator.argument(node)
    if partial.found:
        return Findings(partial.found, {}, {}, {}, {})
    frame = model_frame(spec, source, learned)
    if source.n and not frame.kept.any():  # a blank column would give its variable the shape of a number
        return Findings({}, {}, {}, {}, {})
    stored = {name: _stored(source, name) for name in spec.names if name in source}
    columns = {name: source.column(name).values for name, found in stored.items() if found == "text"}
    texts = {name: Text.of(column) for name, column in columns.items() if isinstance(column, Factor)}
    types = {name: stored[name] for name in frame.types}
    return Findings({}, frame.shapes(spec.terms.predictors), types, stored, texts)


def _stored(source: Source, name: str) -> ColumnType:
    """A column that is blank in one chunk is read as numbers there, whatever it holds in the others."""
    values, found = source.column(name)
    return "nothing" if source.n and is_missing(values).all() else found


def _checked(spec: Spec, max_columns: int, found: Findings) -> Findings:
    try:
        check_width(spec.terms, found.shapes, max_columns)
    except DataError:
        check_factors(spec, found.shapes)  # numbers left as text are the likelier cause
        raise
    return found


def _merge_checked(spec: Spec, max_columns: int, found: Findings, later: Findings) -> Findings:
    """At each merge, or an identifier would gather a level for every row."""
    return _checked(spec, max_columns, found.merge(later))


type Reduce = Callable[[Callable[[Source], Findings], Callable[[Findings, Findings], Findings]], Findings]


def learn_in_passes(spec: Spec, reduce: Reduce, max_columns: int = MAX_COLUMNS) -> tuple[Learned, Findings]:
    learned, merge = Learned(), functools.partial(_merge_checked, spec, max_columns)
    while True:
        found = _checked(spec, max_columns, reduce(functools.partial(findings_in, spec, learned), merge))
        if not found.summaries:
            return learned, found
        learned = Learned(learned.summaries | found.summaries)
