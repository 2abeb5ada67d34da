"""Fit rows that do not fit in memory. Each chunk gives a triangle, and triangles merge."""

import functools
import math
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Unpack

import numpy as np

from linmod.errors import DataError, LinmodError, gathered_warnings
from linmod.fit.core import Fit, OnRows, fit_sample
from linmod.fit.sample import Sample, learn, numeric_columns, require_response
from linmod.formula.blueprint import Blueprint, plan
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.frame import model_frame
from linmod.formula.gaps import Gaps
from linmod.formula.learned import Learned, Levels
from linmod.formula.limits import MAX_COLUMNS, check_formula
from linmod.formula.passes import Findings, NotMergeable, learn_in_passes
from linmod.formula.spec import BY_ROW, FitOptions, Spec, specify
from linmod.frames.batches import Batches
from linmod.frames.gathering import or_gathered
from linmod.frames.partitions import Partitions, check_for_chunks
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
        return cls(triangulate(sample.problem, to_merge=True), gaps, sums_of(summed, sample))

    def merge(self, later: _Totals) -> _Totals:
        return _Totals(self.triangle.merge(later.triangle), self.gaps.merge(later.gaps), self.sums.merge(later.sums))


def sums_of(names: Sequence[str], sample: Sample) -> Sums:
    return Sums.of(sample.frame.source, names, sample.frame.used)


def check_rows_left(nobs: int) -> None:
    if not nobs:
        raise DataError("No row is left to fit: each is incomplete, outside the subset or of weight zero.")


class Checksum(NamedTuple):
    """The sum of squares of a mixture of all the columns. The triangle knows it, whatever the order of the rows."""

    blueprint: Blueprint
    mixture: np.ndarray
    shift: np.ndarray
    expected: float

    @classmethod
    def of(cls, blueprint: Blueprint, triangle: Triangle) -> Checksum:
        lengths = np.linalg.norm(triangle.r, axis=0)
        mixture = (2 + np.cos(np.arange(len(lengths)))) / np.where(lengths > 0, lengths, 1.0)
        return cls(blueprint, mixture, triangle.shift, float(np.square(triangle.r @ mixture).sum()))

    def beside[T](self, blueprint: Blueprint, function: Callable[[Sample], T], sample: Sample) -> tuple[float, T]:
        """The share of a chunk, and a function of it under the blueprint of this fit or of a submodel."""
        return self.share(sample), function(sample if blueprint is self.blueprint else Sample(blueprint, sample.frame))

    def share(self, sample: Sample) -> float:
        problem = sample.problem
        return problem.squares(problem.augmented.dot(self.mixture, self.shift))

    @staticmethod
    def merge[T](merge: Callable[[T, T], T], one: tuple[float, T], later: tuple[float, T]) -> tuple[float, T]:
        return one[0] + later[0], merge(one[1], later[1])

    def check(self, found: float, advice: str) -> None:
        if not math.isclose(found, self.expected, abs_tol=SAME_SUM * len(self.mixture)):
            raise DataError(f"The rows have changed since the fit. {advice} Fit again, to use them as they now are.")


class Chunks(Frozen):
    partitions: Partitions
    spec: Spec  # it decides which rows count, also for a submodel that has dropped an incomplete variable
    checksum: Checksum | None = None  # once fitted
    blueprint: Blueprint | None = None  # once learned

    in_memory: ClassVar[bool] = False

    def sample(self, purpose: str) -> Sample:
        """A lazy table is gathered when a call first needs its rows."""
        self.partitions.whole(purpose)  # which says why other chunks cannot be
        return self._gathered

    @cached_property
    def _gathered(self) -> Sample:
        assert self.blueprint is not None
        source = self.partitions.whole("This result")
        with gathered_warnings():  # the fit gave them
            blueprint = self.checksum.blueprint if self.checksum else self.blueprint
            sample = _on_sample(self.spec, blueprint, lambda sample: sample, source)
        if self.checksum:
            self.checksum.check(self.checksum.share(sample), self.partitions.advice)
        return sample if blueprint is self.blueprint else Sample(self.blueprint, sample.frame)

    def under(self, blueprint: Blueprint) -> Chunks:
        return replace(self, blueprint=blueprint)

    def reduce[T](
        self,
        blueprint: Blueprint,
        function: Callable[[Sample], T],
        merge: Callable[[T, T], T],
        columns: Collection[str] = (),
    ) -> T:
        if self.checksum is None:
            return self._run(functools.partial(_on_sample, self.spec, blueprint, function), merge, columns)
        both = functools.partial(self.checksum.beside, blueprint, function)
        on_chunk = functools.partial(_on_sample, self.spec, self.checksum.blueprint, both)
        total, result = self._run(on_chunk, functools.partial(Checksum.merge, merge), columns)
        self.checksum.check(total, self.partitions.advice)
        return result

    def head(self) -> Source:
        return self.partitions.head()

    def _run[T](self, function: Callable[[Source], T], merge: Callable[[T, T], T], columns: Collection[str] = ()) -> T:
        return self.partitions.reduce(function, merge, self.spec.names.union(columns))

    def fit(self, spec: Spec, *, first: bool) -> Fit:
        if self.checksum is not None:
            self.reduce(self.checksum.blueprint, bool, operator.and_)  # a pass, for the sake of its check
        rows = Chunks(self.partitions, spec)

        def in_chunks() -> Fit:
            return rows.fitted(rows.learn(first=first), first=first)

        if not isinstance(self.partitions, Batches):
            return in_chunks()
        whole = self.partitions.whole("Another formula")
        return or_gathered(in_chunks, lambda: fit_sample(learn(spec, whole, first=first)))

    def learn(self, max_columns: int = MAX_COLUMNS, *, first: bool = True) -> Blueprint:
        """Levels, scales and the like, in as many passes as they need."""
        if self.spec.terms.absorbed:
            raise DataError(
                "Absorbed factors need every row in memory, and these come in chunks. Gather the columns that the "
                "formula uses, or give the factors as terms."
            )
        check_formula(self.spec, max_columns)
        learned, found = self._first_look(max_columns) or learn_in_passes(self.spec, self._run, max_columns)
        if not found.stored:
            raise DataError("There is no complete row in any chunk. Check the subset, and the missing values.")
        return plan(self.spec, learned, found.types, found.shapes, max_columns=max_columns, first=first)

    def fitted(self, blueprint: Blueprint, *, first: bool = True) -> Fit:
        """Least squares, in one pass. Later passes of that fit are checked against it."""
        whole = self.reduce(blueprint, functools.partial(_Totals.of, self.summed(blueprint)), _Totals.merge)
        check_rows_left(whole.triangle.nobs)
        if first:
            self.question(blueprint, whole.sums, whole.gaps)
        solution = solve(whole.triangle)
        rows = replace(self, checksum=Checksum.of(blueprint, whole.triangle), blueprint=blueprint)
        return Fit(blueprint, rows, solution, whole.gaps.dropped, weightless=whole.gaps.kept - whole.triangle.nobs)

    def summed(self, blueprint: Blueprint) -> list[str]:
        """The columns whose sums the first pass takes. The others are read only if these suggest a row of totals."""
        return numeric_columns(self.spec, blueprint.types)[:1]

    def question(self, blueprint: Blueprint, sums: Sums, gaps: Gaps) -> None:
        """From what the first pass found, look for a row of totals, and for gaps that cost most of the rows."""

        def sums_over_rows(names: Sequence[str]) -> Sums:
            return self.reduce(blueprint, functools.partial(sums_of, names), Sums.merge)

        check_no_totals(numeric_columns(self.spec, blueprint.types), sums_over_rows, sums)
        gaps.warn_if_costly()

    def _first_look(self, max_columns: int) -> tuple[Learned, Findings] | None:
        """The first rows may show that there is nothing to learn, or that the formula must be refused."""
        head = self.partitions.head()
        try:
            with gathered_warnings():  # a whole pass will give them
                learned, found = learn_in_passes(self.spec, lambda one_pass, merge: one_pass(head), max_columns)
        except NotMergeable:
            raise
        except LinmodError:
            return None  # it may be due to these few rows, and will come again if not
        factors = any(isinstance(shape, Levels) for shape in found.shapes.values())
        unknown = not found.types or "nothing" in found.types.values()
        return None if learned.summaries or factors or unknown else (learned, found)


def fit_chunks(formula: Formula, partitions: Partitions, **options: Unpack[FitOptions]) -> Fit:
    return fit_partitions(_specify(formula, partitions, options), partitions)


def prepare_chunks(
    formula: Formula, partitions: Partitions, *, max_columns: int = MAX_COLUMNS, **options: Unpack[FitOptions]
) -> OnRows:
    """The blueprint and a way to the rows, without a fit. After its first pass, call `partitions.check_fresh`."""
    return learned_over(_specify(formula, partitions, options), partitions, max_columns)


def learned_over(spec: Spec, partitions: Partitions, max_columns: int) -> OnRows:
    rows = Chunks(partitions, spec)
    blueprint = rows.learn(max_columns)
    return OnRows(blueprint, rows.under(blueprint))


def _specify(formula: Formula, partitions: Partitions, options: FitOptions) -> Spec:
    check_options_for_chunks(options)
    spec, _ = specify(formula_text(formula), partitions.head(), **options)
    require_response(spec)
    return spec


def fit_partitions(spec: Spec, partitions: Partitions) -> Fit:
    rows = Chunks(partitions, spec)
    fit = rows.fitted(rows.learn())
    partitions.check_fresh()
    return fit


def check_options_for_chunks(options: Mapping[str, Any]) -> None:
    for name in BY_ROW:
        check_for_chunks(name, options.get(name))
