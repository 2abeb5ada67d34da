"""Fit rows that do not fit in memory. Each chunk gives a triangle, and triangles merge."""

import functools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Unpack

import numpy as np

from linmod.errors import DataError, LinmodError, gathered_warnings
from linmod.fit.core import Fit
from linmod.fit.sample import Sample, numeric_columns, require_response
from linmod.formula.blueprint import Blueprint, plan
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.frame import model_frame
from linmod.formula.gaps import Gaps
from linmod.formula.learned import Learned, Levels
from linmod.formula.limits import check_formula
from linmod.formula.passes import Findings, NotMergeable, learn_in_passes
from linmod.formula.spec import BY_ROW, FitOptions, Spec, specify
from linmod.frames.partitions import FRESH, Partitions, check_for_chunks
from linmod.frames.source import Source
from linmod.frames.totals import Sums, check_no_totals
from linmod.frozen import Frozen
from linmod.solve.routes import triangulate
from linmod.solve.solution import solve
from linmod.solve.triangle import Triangle

SAME_SUM = 1e-10  # how closely two passes over the same rows agree, for each column


def _on_sample[T](spec: Spec, blueprint: Blueprint, function: Callable[[Sample], T], source: Source) -> T:
    frame = model_frame(spec, source, Learned(dict(blueprint.learned.summaries)), blueprint.types)
    blueprint.conform(frame.values, frame.kept)  # a level that the earlier passes did not see is an error
    return function(Sample(blueprint, frame))


class _Totals(NamedTuple):
    """What the fit keeps of some chunks."""

    triangle: Triangle
    gaps: Gaps
    sums: Sums

    @classmethod
    def of(cls, summed: Sequence[str], sample: Sample) -> _Totals:
        gaps = Gaps.of(sample.blueprint.spec, sample.frame)
        return cls(triangulate(sample.problem, to_merge=True), gaps, _sums(summed, sample))

    def merge(self, later: _Totals) -> _Totals:
        return _Totals(self.triangle.merge(later.triangle), self.gaps.merge(later.gaps), self.sums.merge(later.sums))


def _sums(names: Sequence[str], sample: Sample) -> Sums:
    return Sums.of(sample.frame.source, names, sample.problem.used)


class _Checksum(NamedTuple):
    """The sum of squares of a mixture of all the columns. The triangle knows it, whatever the order of the rows."""

    blueprint: Blueprint
    mixture: np.ndarray
    shift: np.ndarray
    expected: float

    @classmethod
    def of(cls, blueprint: Blueprint, triangle: Triangle) -> _Checksum:
        lengths = np.linalg.norm(triangle.r, axis=0)
        mixture = (2 + np.cos(np.arange(len(lengths)))) / np.where(lengths > 0, lengths, 1.0)
        return cls(blueprint, mixture, triangle.shift, float(np.square(triangle.r @ mixture).sum()))

    def beside[T](self, blueprint: Blueprint, function: Callable[[Sample], T], sample: Sample) -> tuple[float, T]:
        """The share of a chunk, and a function of it under the blueprint of this fit or of a submodel."""
        problem = sample.problem
        share = problem.squares(problem.augmented.dot(self.mixture, self.shift))
        return share, function(sample if blueprint is self.blueprint else Sample(blueprint, sample.frame))

    def check(self, found: float) -> None:
        if not math.isclose(found, self.expected, abs_tol=SAME_SUM * len(self.mixture)):
            raise DataError(f"The rows have changed since the fit. {FRESH} Fit again, to use them as they now are.")


class Chunks(Frozen):
    partitions: Partitions
    spec: Spec  # it decides which rows count, also for a submodel that has dropped an incomplete variable
    checksum: _Checksum | None = None  # once fitted

    in_memory: ClassVar[bool] = False

    def sample(self, purpose: str) -> Sample:
        raise DataError(
            f"{purpose} needs every row in memory, and this model was fitted in chunks. "
            "Gather the rows, fit a sample of them, or use predict() on each chunk."
        )

    def under(self, blueprint: Blueprint) -> Chunks:
        return self

    def map[T](
        self, blueprint: Blueprint, function: Callable[[Sample], T], columns: Collection[str] = ()
    ) -> Iterator[T]:
        if self.checksum is None:
            yield from self._run(functools.partial(_on_sample, self.spec, blueprint, function), columns)
            return
        both = functools.partial(self.checksum.beside, blueprint, function)
        on_chunk = functools.partial(_on_sample, self.spec, self.checksum.blueprint, both)
        total = 0.0
        for share, result in self._run(on_chunk, columns):
            total += share
            yield result
        self.checksum.check(total)

    def head(self) -> Source:
        return self.partitions.head()

    def _run[T](self, function: Callable[[Source], T], columns: Collection[str] = ()) -> Iterator[T]:
        return self.partitions.map(function, self.spec.names.union(columns))

    def fit(self, spec: Spec, *, first: bool) -> Fit:
        if self.checksum is not None:
            list(self.map(self.checksum.blueprint, bool))  # a pass, for the sake of its check
            return Chunks(self.partitions, spec).fit(spec, first=first)
        check_formula(spec)
        learned, found = self._first_look() or learn_in_passes(spec, self._run)
        if not found.stored:
            raise DataError("There is no complete row in any chunk. Check the subset, and the missing values.")
        blueprint = plan(spec, learned, found.types, found.shapes, first=first)
        numeric = numeric_columns(spec, found.types)
        whole = functools.reduce(_Totals.merge, self.map(blueprint, functools.partial(_Totals.of, numeric[:1])))
        if not whole.triangle.nobs:
            raise DataError("No row is left to fit: each is incomplete, outside the subset or of weight zero.")
        if first:
            check_no_totals(numeric, functools.partial(self._sums, blueprint), whole.sums)
            whole.gaps.warn_if_costly()
        solution = solve(whole.triangle)
        rows = replace(self, checksum=_Checksum.of(blueprint, whole.triangle))
        return Fit(blueprint, rows, solution, whole.gaps.dropped, weightless=whole.gaps.kept - whole.triangle.nobs)

    def _sums(self, blueprint: Blueprint, names: Sequence[str]) -> Sums:
        return functools.reduce(Sums.merge, self.map(blueprint, functools.partial(_sums, names)))

    def _first_look(self) -> tuple[Learned, Findings] | None:
        """The first rows may show that there is nothing to learn, or that the formula must be refused."""
        head = self.partitions.head()
        try:
            with gathered_warnings():  # a whole pass will give them
                learned, found = learn_in_passes(self.spec, lambda one_pass: [one_pass(head)])
        except NotMergeable:
            raise
        except LinmodError:
            return None  # it may be due to these few rows, and will come again if not
        factors = any(isinstance(shape, Levels) for shape in found.shapes.values())
        unknown = not found.types or "nothing" in found.types.values()
        return None if learned.summaries or factors or unknown else (learned, found)


def fit_chunks(formula: Formula, partitions: Partitions, **options: Unpack[FitOptions]) -> Fit:
    check_options_for_chunks(options)
    spec, _ = specify(formula_text(formula), partitions.head(), **options)
    require_response(spec)
    return fit_partitions(spec, partitions)


def fit_partitions(spec: Spec, partitions: Partitions) -> Fit:
    fit = Chunks(partitions, spec).fit(spec, first=True)
    partitions.check_fresh()
    return fit


def check_options_for_chunks(options: Mapping[str, Any]) -> None:
    for name in BY_ROW:
        check_for_chunks(name, options.get(name))
