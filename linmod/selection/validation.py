"""Cross-validation of a fit or of any procedure, and splits of the rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, listing, warn
from linmod.fit import Fit, fit_sample
from linmod.formula.blueprint import Blueprint, plan
from linmod.formula.frame import model_frame
from linmod.formula.memory import Levels, Memory
from linmod.formula.values import categories
from linmod.frames.lazy import require_order
from linmod.frames.source import Source
from linmod.inference.linear import over_design
from linmod.plottable import Plottable
from linmod.render import validation as layout
from linmod.render.document import Document, View
from linmod.render.report import Report
from linmod.sample import Sample
from linmod.selection.criteria import ratio
from linmod.selection.folds import fold_codes, fold_std_error, generator
from linmod.selection.held_out import held_out_errors, leave_one_out_errors
from linmod.selection.progress import progress

MAX_REFITS = 20_000
RESCALINGS = ("poly", "scale", "center", "standardize")  # whose columns span the same space whatever they learn

type Predict = Callable[[np.ndarray], np.ndarray]  # from the positions of rows in the data to their predictions
type Train = Callable[[np.ndarray], tuple[Blueprint, Predict]]


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Report, Plottable):
    """Arrays have one entry for each row of the data. A row that is in no fold has the code −1."""

    index: pd.Index
    ordered: bool  # as the source's
    codes: np.ndarray
    response: np.ndarray
    errors: np.ndarray
    weights: np.ndarray | None
    formulas: list[str] | None = None  # of each fold's model, where they can differ

    @cached_property
    def _by_fold(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows predicted, their total weight, and their weighted sum of squared errors."""
        missing = np.isnan(self.errors)
        rows = ~missing if missing.any() else slice(None)
        codes, squares, count = self.codes[rows], self.errors[rows] ** 2, self.codes.max() + 1
        sizes = np.bincount(codes, minlength=count)
        if self.weights is None:
            return sizes, sizes, np.bincount(codes, squares, count)
        return (
            sizes,
            np.bincount(codes, self.weights[rows], count),
            np.bincount(codes, self.weights[rows] * squares, count),
        )

    @property
    def _labels(self) -> pd.Index:
        require_order(self.ordered, "This result")
        return self.index

    @property
    def mse(self) -> float:
        """The mean squared error over all rows predicted; with weights, their weighted mean."""
        _, weights, sums = self._by_fold
        return float(sums.sum() / weights.sum())

    @property
    def rmse(self) -> float:
        return self.mse**0.5

    @property
    def std_error(self) -> float:
        """Of `mse`: sd(fold means)/√K."""
        _, weights, sums = self._by_fold
        filled = weights > 0
        means = sums[filled] / weights[filled]
        return float(fold_std_error(means)) if len(means) > 1 else np.nan

    @property
    def nobs(self) -> int:
        """The number of rows predicted."""
        return int(self._by_fold[0].sum())

    @property
    def predicted(self) -> np.ndarray:
        return self.response - self.errors

    @property
    def predictions(self) -> pd.Series:
        """Of each row by the model that did not see it, under the data's index."""
        return pd.Series(self.predicted, self._labels, name="prediction")

    @property
    def residuals(self) -> pd.Series:
        return pd.Series(self.errors, self._labels, name="residuals", copy=True)

    @property
    def folds(self) -> pd.Series:
        """Each row's fold, numbered from 1."""
        return pd.Series(np.where(self.codes < 0, np.nan, self.codes + 1), self._labels, name="fold")

    def to_frame(self) -> pd.DataFrame:
        sizes, weights, sums = self._by_fold
        columns = {"n": sizes, "mse": ratio(sums, weights)}
        frame = pd.DataFrame(columns, pd.RangeIndex(1, len(sizes) + 1, name="fold"))
        return frame if self.formulas is None else frame.assign(formula=self.formulas)

    def _document(self) -> Document:
        return layout.cross_validation(self, self.view)


def validate_fit(fit: Fit, folds: Any, seed: int, repeat_search: bool, view: View) -> CrossValidation:
    sample = fit.sample("cross_validate")
    source, problem = sample.frame.source, sample.problem
    codes = np.full(source.n, -1)
    rows = slice(None) if problem.nobs == source.n else problem.used
    codes[rows] = fold_codes(folds, source, rows, seed)
    searched = repeat_search and fit.selection is not None
    lonely, levels = _confined(sample, codes)
    if searched or _learns_from_rows(fit.blueprint):

        def train(rows: np.ndarray) -> tuple[Blueprint, Predict]:
            trained = _fit_again(fit, source.take(rows), repeat_search)
            return trained.blueprint, lambda held: _predict(trained, source.take(held))

        result = validate_procedure(train, source, codes, view, levels)
        return result if searched else replace(result, formulas=None)
    if codes.max() + 1 == problem.nobs:
        errors = leave_one_out_errors(fit, sample)
    else:
        worth_it = [rows for rows in _members(codes) if not (levels and lonely[rows].all())]
        errors = held_out_errors(fit, sample, worth_it)
    errors[lonely] = np.nan
    _report_unknown(errors, source.index[np.isnan(errors) & problem.used], levels)
    return CrossValidation(source.index, source.ordered, codes, sample.response, errors, problem.weights, view=view)


def validate_procedure(
    train: Train, source: Source, codes: np.ndarray, view: View, confined: Sequence[str] = ()
) -> CrossValidation:
    """Train on each fold's complement. The model says what the response and the weights are.

    `confined` names any levels that are known to occur in one fold only.
    """
    if (count := codes.max() + 1) > MAX_REFITS:
        raise LinmodError(f"This would take {count:,} fits, and the limit is {MAX_REFITS:,}. Use folds=10.")
    response, errors, weights = np.full(source.n, np.nan), np.full(source.n, np.nan), np.ones(source.n)
    usable, formulas, lonely = np.zeros(source.n, bool), [], list(confined)
    with progress("Cross-validation") as advance:
        for code, rows in enumerate(_members(codes)):
            try:
                blueprint, predict = train(np.flatnonzero((codes != code) & (codes >= 0)))
                held = _held_out(blueprint, source.take(rows))
            except LinmodError as error:
                raise type(error)(f"With fold {code + 1} of {count} held out: {error}") from None
            known, levels = _known_levels(held)
            response[rows] = held.response
            if held.frame.weights is not None:
                weights[rows] = held.frame.weights
            usable[rows] = _complete(held) & (weights[rows] > 0)
            if len(rows := rows[usable[rows] & known]):
                errors[rows] = response[rows] - predict(rows)
            formulas.append(blueprint.terms.text)
            lonely += levels
            advance(1 / count)
    _report_unknown(errors, source.index[usable & np.isnan(errors)], list(dict.fromkeys(lonely)))
    return CrossValidation(source.index, source.ordered, codes, response, errors, weights, formulas, view=view)


def split_rows(n: int, shares: Sequence[float], seed: int) -> list[np.ndarray]:
    """The positions of each part, in their original order."""
    try:
        given = np.array(shares, dtype=float)
    except TypeError, ValueError:
        given = np.empty(0)
    if given.ndim != 1 or len(given) < 2 or not (given > 0).all() or not abs(given.sum() - 1) < 1e-6:
        raise LinmodError(
            f"shares must be two or more positive numbers that sum to 1, as [0.5, 0.25, 0.25]; got {shares!r}."
        )
    sizes = np.diff(np.floor(given.cumsum() / given.sum() * n + 0.5).astype(int), prepend=0)
    if not sizes.all():
        raise DataError(f"With {n} rows, the shares {listing(given.tolist())} leave a part empty. Use larger shares.")
    return _members(generator(seed).permutation(np.repeat(np.arange(len(sizes)), sizes)))


def _members(codes: np.ndarray) -> list[np.ndarray]:
    """The rows of each code from 0 up."""
    small = (codes + 1).astype(np.min_scalar_type(codes.max() + 1))  # small integers sort by radix
    return np.split(np.argsort(small, kind="stable"), np.bincount(codes + 1).cumsum()[:-1])[1:]


def _learns_from_rows(blueprint: Blueprint) -> bool:
    """Whether other rows would give the formula another meaning, as they do to knots."""
    spec, terms = blueprint.spec, blueprint.terms
    present = {*map(frozenset, terms.terms), *([frozenset()] if terms.intercept else [])}
    learners = {key[0] for key, fact in blueprint.memory.facts.items() if not isinstance(fact, Levels)}  # type: ignore[index]
    for label in learners:
        users = [node for node in spec.expressions if label in node.label and node is not spec.subset]
        if not users:  # it belongs to a term that has since been dropped
            continue
        if len(users) > 1 or label not in terms.variables or users[0].value not in RESCALINGS:
            return True
        # A rescaling only trades a term for multiples of its margin, so the margin must be there to take them.
        if any(frozenset(term) - {label} not in present for term in terms.terms if label in term):
            return True
    return False


def _fit_again(fit: Fit, source: Source, repeat_search: bool) -> Fit:
    if repeat_search and fit.selection is not None:
        return fit.selection.repeat(_fit_again(fit.selection.origin, source, repeat_search))
    spec, memory = replace(fit.blueprint.spec, subset=None), Memory()
    frame = model_frame(spec, source, memory)
    shapes = frame.shapes(spec.terms.predictors)
    for label, shape in shapes.items():
        # A factor left with one level cannot be coded. With all its levels it is merely aliased.
        if isinstance(shape, Levels) and len(shape.present) < 2:
            shapes[label] = fit.blueprint.shapes[label]
    return fit_sample(Sample(plan(spec, memory, frame.types, shapes, first=False), frame))


def _predict(fit: Fit, source: Source) -> np.ndarray:
    rows = fit.blueprint.new_rows(source)
    value, _, possible = over_design(fit.solution, rows.design, None)
    return np.where(possible, value if rows.offset is None else value + rows.offset, np.nan)


def _held_out(blueprint: Blueprint, source: Source) -> Sample:
    spec = replace(blueprint.spec, subset=None)
    if spec.weights and spec.weights.value == "(weights)" and "(weights)" not in source:
        spec = replace(spec, weights=None)  # an array of weights was for the training rows only
    if spec.offset and spec.offset.value == "(offset)" and "(offset)" not in source:
        raise DataError("The offset is an array, so held-out rows have none. Use an expression, as in offset='z'.")
    return Sample(blueprint, model_frame(spec, source, blueprint.memory, blueprint.types))


def _complete(held: Sample) -> np.ndarray:
    """The rows that lack no data, though the formula may give them no value, as `cut` does past the training range."""
    frame = held.frame
    if frame.kept.all():
        return frame.kept
    return frame.kept | np.all([frame.source.series(name).notna() for name in frame.types], axis=0)


def _known_levels(held: Sample) -> tuple[np.ndarray, list[str]]:
    """The rows whose levels the model knows, and the levels that it does not."""
    known, strangers = held.frame.kept.copy(), []
    for label in held.blueprint.codings:
        strange = (categories(held.values[label]).codes < 0) & held.frame.kept
        strangers += [f"{label} = {level}" for level in categories(held.frame.values[label]).present(strange)]
        known &= ~strange
    return known, strangers


def _confined(sample: Sample, codes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The rows whose level occurs in their fold only, and those levels."""
    used, rows, levels = sample.problem.used, np.zeros(len(codes), bool), []
    for label in sample.blueprint.codings:
        factor = categories(sample.values[label])
        some_fold = np.zeros(len(factor.levels), int)
        some_fold[factor.codes[used]] = codes[used]
        elsewhere = factor.counts(used & (codes != some_fold[factor.codes]))
        lonely = used & (elsewhere == 0)[factor.codes]
        rows |= lonely
        levels += [f"{label} = {level}" for level in factor.present(lonely)]
    return rows, levels


def _report_unknown(errors: np.ndarray, unknown: pd.Index, levels: list[str]) -> None:
    cause = "too few or collinear training rows, or values that the formula cannot take"
    if levels:
        cause = f"levels absent from the training rows: {listing(levels)}"
    if np.isnan(errors).all():
        raise DataError(f"No held-out row can be predicted, for {cause}. Use a smaller model, or other folds.")
    if len(unknown):
        warn(
            f"Rows {listing(unknown, 5)} cannot be predicted when held out, for {cause}. "
            "Their predictions are NaN, and the error is the mean over the other rows."
        )
