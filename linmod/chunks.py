"""Fit rows that do not fit in memory. Each chunk gives a triangle, and triangles merge.

What a formula learns (levels, means, polynomials) is learned over all chunks before the fit. In a pass, each expression
runs until it meets something not yet learned, and hands in its chunk's summary of that; summaries merge, and the next
pass gets further. A formula of plain numbers learns nothing, and reads the data once.
"""

import contextlib
import functools
import itertools
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from linmod.errors import DataError, LinmodError
from linmod.fit import Fit
from linmod.formula.blueprint import Blueprint, plan, question
from linmod.formula.evaluate import COMPATIBLE, Evaluator
from linmod.formula.frame import Shape, Spec, is_missing, model_frame, specify
from linmod.formula.limits import check_formula, check_width
from linmod.formula.memory import Levels, Memory
from linmod.frames.columns import ColumnType
from linmod.frames.partitions import HEAD_ROWS, Partitions, check_for_chunks
from linmod.frames.source import Source
from linmod.sample import Sample, require_response
from linmod.solve.routes import triangulate
from linmod.solve.solution import solve
from linmod.solve.triangle import Triangle


class NotMergeable(LinmodError):
    """A formula needs something that chunks cannot give exactly."""


class _Pending(Exception):
    """An expression cannot go on until this pass is over."""


@dataclass(eq=False)
class _Survey(Memory):
    found: dict[Hashable, Any] = field(default_factory=dict)

    def recall[T](self, key: Hashable, summarise: Callable[[], T]) -> T:
        if key in self.facts:
            return self.facts[key]
        self.found[key] = summarise()
        if not hasattr(self.found[key], "merge"):
            raise NotMergeable(
                f"{key[0]} needs quantiles, which cannot be exact when the data come in chunks. "  # type: ignore[index]
                "Give the values yourself, as in ns(x, knots = c(1, 5)), perhaps from a sample of the rows."
            )
        raise _Pending


class _Findings(NamedTuple):
    """What a pass learned: more facts, or, once there are none left to learn, the variables' shapes."""

    facts: dict[Hashable, Any]
    shapes: dict[str, Shape]
    types: dict[str, ColumnType]
    stored: dict[str, ColumnType]  # also of what only `factor()` reads, where "01" and 1 would be two levels

    def merge(self, other: _Findings) -> _Findings:
        stored = other.stored | self.stored
        for name, found in other.stored.items():
            if (first := stored[name]) == "nothing":
                stored[name] = found
            elif found not in (first, "nothing") and not {(first, found), (found, first)} & COMPATIBLE:
                raise DataError(
                    f"Column {name!r} holds {first} in one chunk and {found} in another. Read every chunk with the "
                    "same dtype=, and with na_values= if a stray mark turned numbers into text."
                )
        types = {name: stored[name] for name in self.types | other.types}
        return _Findings(_merged(self.facts, other.facts), _merged(self.shapes, other.shapes), types, stored)


def _merged(one: dict[Any, Any], other: dict[Any, Any]) -> dict[Any, Any]:
    common = [key for key in one if hasattr(one[key], "merge") and hasattr(other.get(key), "merge")]
    both = {key: one[key].merge(other[key]) for key in common}
    return other | one | both


def _survey(spec: Spec, memory: Memory, source: Source) -> _Findings:
    survey = _Survey(memory.facts)
    evaluator = Evaluator(source, survey, spec.env)
    for node in spec.expressions:
        if node.kind != "name":
            with contextlib.suppress(_Pending):
                evaluator.argument(node)
    if survey.found:
        return _Findings(survey.found, {}, {}, {})
    frame = model_frame(spec, source, memory)
    if source.n and not frame.kept.any():  # a blank column would give its variable the shape of a number
        return _Findings({}, {}, {}, {})
    names = {name for node in spec.expressions for name in node.names() if name in source}
    stored = {name: _stored(source, name) for name in names}
    return _Findings({}, frame.shapes(spec.terms.predictors), {name: stored[name] for name in frame.types}, stored)


def _stored(source: Source, name: str) -> ColumnType:
    """A column that is blank in one chunk is read as numbers there, whatever it holds in the others."""
    values, found = source.column(name)
    return "nothing" if source.n and is_missing(values).all() else found


def _learn(spec: Spec, run: Callable[[Callable[[Source], _Findings]], Iterable[_Findings]]) -> tuple[Memory, _Findings]:
    memory = Memory()
    while True:
        for found in itertools.accumulate(run(functools.partial(_survey, spec, memory)), _Findings.merge):
            try:
                check_width(spec.terms, found.shapes)  # now, or an identifier would gather a level for every row
            except DataError:
                question(spec, found.shapes)  # numbers left as text are the likelier cause
                raise
        if not found.facts:
            return memory, found
        memory = Memory(memory.facts | found.facts)


def _on_sample[T](spec: Spec, blueprint: Blueprint, function: Callable[[Sample], T], source: Source) -> T:
    frame = model_frame(spec, source, Memory(dict(blueprint.memory.facts)), blueprint.types)
    blueprint.conform(frame.values, frame.kept)  # a level that the earlier passes did not see is an error
    return function(Sample(blueprint, frame))


def _check_row_by_row(sample: Sample) -> None:
    """A user's function such as x − x.mean() would learn from each chunk alone. Calling it on fewer rows shows that."""
    source = sample.frame.source
    rows = np.arange(min(source.n // 2, HEAD_ROWS))
    few = _on_sample(sample.blueprint.spec, sample.blueprint, lambda part: part, source.take(rows))
    a, b = (p.weigh(rows, np.where(p.used[rows], p.augmented.block(rows), 0.0)) for p in (few.problem, sample.problem))
    if (abs(a - b) > 1e-9 * abs(b).max(axis=1, keepdims=True)).any():
        raise NotMergeable(
            "A function in env, or %in% with a column on its right, makes a row depend on the other rows, so the fit "
            "would depend on the split. Use the formula's own mean, sd or scale, or compute the column beforehand."
        )


def _triangle(sample: Sample) -> tuple[Triangle, int]:
    spec = sample.blueprint.spec
    unsure = any(map(callable, spec.env.values())) or any("%in%" in node.label for node in spec.expressions)
    if unsure and sample.frame.source.n > 3:
        _check_row_by_row(sample)
    return triangulate(sample.problem), sample.frame.dropped


@dataclass(frozen=True, eq=False)
class Chunks:
    partitions: Partitions
    spec: Spec  # it decides which rows count, also for a submodel that has dropped an incomplete variable

    def map[T](
        self, blueprint: Blueprint, function: Callable[[Sample], T], columns: Collection[str] = ()
    ) -> Iterator[T]:
        return self._run(functools.partial(_on_sample, self.spec, blueprint, function), columns)

    def _run[T](self, function: Callable[[Source], T], columns: Collection[str] = ()) -> Iterator[T]:
        names = {name for node in self.spec.expressions for name in node.names()}
        return self.partitions.map(function, names.union(columns))

    def fit(self, spec: Spec, *, first: bool) -> Fit:
        if spec is not self.spec:
            return Chunks(self.partitions, spec).fit(spec, first=first)
        check_formula(spec)
        memory, found = self._first_look() or _learn(spec, self._run)
        if not found.stored:
            raise DataError("There is no complete row in any chunk. Check the subset, and the missing values.")
        blueprint = plan(spec, memory, found.types, found.shapes, first=first)
        parts = self.map(blueprint, _triangle)
        triangle, dropped = functools.reduce(lambda a, b: (a[0].merge(b[0]), a[1] + b[1]), parts)
        if not triangle.nobs:
            raise DataError("No row is left to fit: each is incomplete, outside the subset or of weight zero.")
        return Fit(blueprint, solve(triangle), self, dropped)

    def _first_look(self) -> tuple[Memory, _Findings] | None:
        """The first rows may show that there is nothing to learn, or that the formula must be refused."""
        head = self.partitions.head()
        try:
            memory, found = _learn(self.spec, lambda survey: [survey(head)])
        except NotMergeable:
            raise
        except LinmodError:
            return None  # it may be due to these few rows, and will come again if not
        factors = any(isinstance(shape, Levels) for shape in found.shapes.values())
        unknown = not found.types or "nothing" in found.types.values()
        return None if memory.facts or factors or unknown else (memory, found)


def fit_chunks(formula: str, partitions: Partitions, **options: Any) -> Fit:
    for name in ("weights", "subset", "offset"):
        check_for_chunks(name, options[name])
    spec, _ = specify(formula, partitions.head(), **options)
    require_response(spec)
    return Chunks(partitions, spec).fit(spec, first=True)
