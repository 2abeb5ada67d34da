"""The rows of a model: its frame, its design and the least-squares problem that they pose."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.errors import DataError, FormulaError, check_choice
from linmod.formula.bar import crossed
from linmod.formula.blueprint import Blueprint, NewRows, plan
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.frame import ModelFrame, is_missing, model_frame
from linmod.formula.gaps import warn_of_gaps
from linmod.formula.groups import check_spelling
from linmod.formula.learned import Learned, Levels
from linmod.formula.limits import MAX_COLUMNS, MAX_TERM_COLUMNS, check_formula
from linmod.formula.spec import FitOptions, Spec, specify
from linmod.formula.syntax import Node
from linmod.formula.terms import refuse_absorbed
from linmod.formula.values import Value
from linmod.frames.columns import ColumnType
from linmod.frames.factor import Factor
from linmod.frames.source import Source
from linmod.frames.totals import Sums, check_no_totals
from linmod.frozen import Frozen
from linmod.solve.design import Design
from linmod.solve.problem import Problem
from linmod.solve.within import Within

MAX_EXPANDED = 250_000_000


class Sample(Frozen):
    """Arrays have one entry for each row of the data. `frame.kept` and `problem.used` say which count."""

    blueprint: Blueprint
    frame: ModelFrame

    @classmethod
    def replayed(cls, blueprint: Blueprint, source: Source, spec: Spec | None = None) -> Sample:
        """Other rows that have a response, under what a fit has learned. `spec` may have other options than its own."""
        return cls(blueprint, model_frame(spec or blueprint.spec, source, blueprint.learned, blueprint.types))

    @property
    def index(self) -> pd.Index:
        return self.frame.source.labels

    @property
    def response(self) -> np.ndarray:
        assert self.frame.response is not None
        return self.frame.response

    @property
    def weightless(self) -> int:
        """The number of complete rows of weight zero."""
        return 0 if self.frame.weights is None else int(np.count_nonzero(self.frame.kept)) - self.problem.nobs

    @cached_property
    def values(self) -> dict[str, Value]:
        """The predictors by label, with the levels of the fit."""
        return self.blueprint.conform(self.frame.values)

    @cached_property
    def raw_design(self) -> Design:
        return self.blueprint.design(self.values, self.frame.source.n)

    @cached_property
    def design(self) -> Design:
        """Less what any absorbed factors explain, as is the `problem`."""
        return self.problem.design if self.frame.absorbed else self.raw_design

    @cached_property
    def problem(self) -> Problem:
        return self.within.problem if self.frame.absorbed else self.raw_problem

    @cached_property
    def within(self) -> Within:
        return Within.of(self.raw_problem, self.frame.absorber, self.frame.kept)

    @cached_property
    def raw_problem(self) -> Problem:
        frame = self.frame
        with np.errstate(invalid="ignore"):
            y = self.response if frame.offset is None else self.response - frame.offset
        return Problem(
            self.raw_design, y, frame.weights, frame.used, self.blueprint.terms.intercept, self.blueprint.origins
        )

    def beside(self, label: str, column: np.ndarray) -> Sample:
        """With one more term, which comes last."""
        old, terms = self.blueprint, self.blueprint.terms
        variables = terms.variables | {label: Node("name", label, label)}
        spec = replace(old.spec, terms=replace(terms, terms=(*terms.terms, (label,)), variables=variables))
        shapes = old.shapes | {label: [""]}
        blueprint = plan(spec, old.learned, old.types, shapes, max_columns=old.width + 1, first=False)
        return Sample(blueprint, replace(self.frame, values=self.frame.values | {label: column}))

    def own_rows(self, *, without_response: bool = False) -> NewRows:
        """The rows of the fit, ready for prediction; on request also those that lack only a response or a weight."""
        frame = self.frame
        frame.source.check_unchanged()
        complete = frame.kept
        if without_response:
            complete = np.ones(frame.source.n, dtype=bool) if frame.chosen is None else frame.chosen.copy()
            for value in [*self.values.values(), *([] if frame.offset is None else [frame.offset])]:
                complete &= ~is_missing(value)
        return NewRows(frame.source, self.raw_design, frame.offset, complete)

    def with_levels(self, all_levels: bool) -> Sample:
        """On request, with an indicator for every level in place of contrasts."""
        check_choice("all_levels", all_levels, (False, True))
        return Sample(self.blueprint.with_all_levels(), self.frame) if all_levels else self

    def model_matrix(self) -> pd.DataFrame:
        rows = np.flatnonzero(self.frame.kept)
        return pd.DataFrame(self.raw_design.block(rows).T, self.index[rows], self.blueprint.names, copy=False)

    def per_row(self, values: np.ndarray, name: str | None = None) -> pd.Series:
        """A result under the data's index, NaN in the rows left out of the fit."""
        return pd.Series(np.where(self.frame.kept, values, np.nan), self.index, name=name, copy=False)


def prepare(
    formula: Formula, data: Any, *, max_columns: int = MAX_COLUMNS, several: bool = False, **options: Unpack[FitOptions]
) -> Sample:
    """From a user's call to a sample. The options are those of `lm`, which alone takes `several` responses.

    No other call absorbs factors.
    """
    formula = formula_text(formula)
    spec, source = specify(formula, Source(data, held=True), **options)
    require_response(spec)
    if not several:
        refuse_absorbed(spec.terms, "Any fit but that of lm()")
    return learn(spec, source, max_columns=max_columns, several=several)


def learn(
    spec: Spec, source: Source, *, max_columns: int = MAX_COLUMNS, first: bool = True, several: bool = False
) -> Sample:
    """Evaluate a formula on a table, learning its levels, scales and knots afresh."""
    frame, learned = complete_frame(spec, source, max_columns, several=several)
    shapes = frame.shapes(spec.terms.predictors)
    blueprint = plan(spec, learned, frame.types, shapes, max_columns=max_columns, first=first)
    if first:
        check_no_totals(numeric_columns(spec, frame.types), lambda names: Sums.of(source, names, frame.used))
        warn_of_gaps(spec, frame)
    sample = Sample(blueprint, frame)
    if frame.absorbed:
        _check_absorbed(sample, first=first)
    return sample


def _check_absorbed(sample: Sample, *, first: bool) -> None:
    terms, frame = sample.blueprint.terms, sample.frame
    if sample.response.ndim > 1:
        refuse_absorbed(terms, "A model of several responses")
    made = sum(len(piece.columns) for piece in sample.raw_design.coded)
    if made * frame.source.n > MAX_EXPANDED:
        raise DataError(
            f"Beside absorbed factors, the columns of other factors are held in full: here {made:,} of them on "
            f"{frame.source.n:,} rows, and the limit is {MAX_EXPANDED:,} numbers. Move the widest after the bar too."
        )
    for node, variables, grouping in zip(terms.absorbed, frame.absorbed, frame.groupings) if first else ():
        for variable, factor in zip(crossed(node), variables):
            check_spelling(variable, factor)
        if len(grouping.groups) == sample.raw_problem.nobs:
            raise DataError(
                f"{node.label} has another level in each row, so absorbing it leaves nothing to fit. If it is a "
                "measure, put it before the bar; if it identifies the rows, take it out."
            )


def numeric_columns(spec: Spec, types: dict[str, ColumnType]) -> list[str]:
    """Those of the formula itself."""
    names = [name for name, found in types.items() if found == "numbers"]
    if spec.weights or spec.subset or spec.offset:
        return list(filter(replace(spec, weights=None, subset=None, offset=None).names.__contains__, names))
    return names


def describe(spec: Spec, source: Source) -> Sample:
    """As R's `model.matrix`, which unlike a fit keeps a factor's unused levels."""
    refuse_absorbed(spec.terms, "A model matrix")
    if response := spec.terms.response:  # it need not be numeric, but its missing values still drop rows
        variables = spec.terms.variables | {response.label: response}
        spec = replace(spec, terms=replace(spec.terms, response=None, variables=variables, echoed=False))
    frame, learned = complete_frame(spec, source, MAX_TERM_COLUMNS)
    shapes = frame.shapes(spec.terms.predictors)
    for label, value in frame.values.items():
        if isinstance(value, Factor) and value.kind != "text":
            shapes[label] = Levels.of(value).unreduced()
    return Sample(plan(spec, learned, frame.types, shapes, max_columns=MAX_TERM_COLUMNS), frame)


def complete_frame(
    spec: Spec, source: Source, max_columns: int = MAX_COLUMNS, *, several: bool = False
) -> tuple[ModelFrame, Learned]:
    check_formula(spec, max_columns)
    learned = Learned()
    frame = model_frame(spec, source, learned, several=several)
    if not frame.kept.any():
        raise frame.no_rows()
    if frame.weights is not None and not frame.weights[frame.kept].any():
        raise DataError("All the weights are zero, so no row is left to fit.")
    return frame, learned


def require_response(spec: Spec) -> None:
    if spec.terms.response is None:
        raise FormulaError(f"The formula {spec.terms.written} has no response. Name one on the left, as in y ~ x.")
