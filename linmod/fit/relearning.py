"""Cross-validation the long way: everything is learned again without each fold. Closed forms must agree with it."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linmod.errors import DataError, LinmodError, gathered_warnings, warn
from linmod.fit.core import Fit, fit_sample
from linmod.fit.folds import Folds, LoneLevels, naming_fold, report_unpredicted
from linmod.fit.sample import Sample
from linmod.fit.splitters import MAX_REFITS
from linmod.formula.blueprint import Blueprint, plan
from linmod.formula.frame import Shape, model_frame
from linmod.formula.learned import Learned, Levels
from linmod.formula.limits import MAX_COLUMNS
from linmod.formula.spec import Spec
from linmod.formula.terms import Terms
from linmod.formula.values import categories
from linmod.frames.columns import ColumnType
from linmod.frames.source import Source
from linmod.output.progress import progress

SCALINGS = ("scale", "center", "standardize")

# From the positions of rows in the data to their predictions, which have a row for each fit of a path.
type Predict = Callable[[np.ndarray], np.ndarray]
type Train = Callable[[np.ndarray], tuple[Blueprint, Predict]]


class Fold(NamedTuple):
    rows: np.ndarray
    held: Sample  # those rows, under the blueprint that the others gave
    predicted: np.ndarray  # a mask of them
    errors: np.ndarray  # along the last axis, for the rows predicted

    @property
    def weights(self) -> np.ndarray:
        given = self.held.frame.weights
        return np.ones(len(self.rows)) if given is None else given


def check_refits(count: int) -> None:
    if count > MAX_REFITS:
        raise LinmodError(f"This would take {count:,} fits, and the limit is {MAX_REFITS:,}. Use folds=10.")


def refitted(folds: Folds, train: Train, source: Source, lone: LoneLevels | None = None) -> Iterator[Fold]:
    """Train on each fold's complement. The model says what the response and the weights are."""
    check_refits(folds.count)
    lost, any_predicted = np.zeros(source.n, bool), False
    levels, warnings = [*lone.levels] if lone else [], dict[str, int]()
    with progress("Cross-validation") as advance:
        for number, rows in enumerate(folds.held_out):
            with naming_fold(number, folds.count), gathered_warnings() as given:
                blueprint, predict = train(folds.training(number))
                held = _held_out(blueprint, source.take(rows))
                known, strangers = _known_levels(held)
                fold = _predicted(rows, held, known if lone is None else known & ~lone.of_fold(number)[rows], predict)
            usable = _complete(held) & (fold.weights > 0)
            lost[rows] |= usable & ~fold.predicted
            any_predicted |= bool(fold.predicted.any())
            levels += strangers
            warnings |= given
            yield fold
            advance(1 / folds.count)
    for message, count in warnings.items():
        warn(message, rows=count)
    report_unpredicted(source.index[lost], any_predicted, levels)


def _predicted(rows: np.ndarray, held: Sample, known: np.ndarray, predict: Predict) -> Fold:
    predicted = known & held.frame.used
    errors = held.response[predicted] - predict(rows[predicted]) if predicted.any() else np.empty(0)
    estimable = ~np.isnan(np.atleast_2d(errors)).any(axis=0)
    predicted[predicted] = estimable
    return Fold(rows, held, predicted, errors[..., estimable])


def learns_from_rows(blueprint: Blueprint, *, penalised: bool = False, scaled: bool = True) -> bool:
    """Whether other rows would give other predictions through what the formula learns, as they do through knots.

    Least squares is the same in any coordinates, so `poly` and `scale` may not count. A penalty sees every change but
    that of a lone column's origin and unit, if the columns are then `scaled`.
    """
    spec, terms = blueprint.spec, blueprint.terms
    harmless = () if not scaled else SCALINGS if penalised else (*SCALINGS, "poly")
    present = {*map(frozenset, () if penalised else terms.terms), *([frozenset()] if terms.intercept else [])}
    for label in learning_expressions(blueprint):
        users = [node for node in spec.expressions if label in node.label and node is not spec.subset]
        if not users:  # it belongs to a term that has since been dropped
            continue
        if len(users) > 1 or label not in terms.variables or users[0].value not in set(harmless).difference(spec.env):
            return True
        # A rescaling only trades a term for multiples of its margin, so the margin must be there to take them.
        if any(frozenset(term) - {label} not in present for term in terms.terms if label in term):
            return True
    return False


def learning_expressions(blueprint: Blueprint) -> set[str]:
    """The expressions that have learned more than which levels there are."""
    return {label for (label, _), summary in blueprint.learned.summaries.items() if not isinstance(summary, Levels)}


def learn_again(blueprint: Blueprint, source: Source, terms: Terms | None = None) -> Sample:
    """A model's formula, or other terms under its options, on training rows."""
    spec, learned = replace(blueprint.spec, subset=None, terms=terms or blueprint.terms), still_known(blueprint)
    frame = model_frame(spec, source, learned)
    return Sample(plan_again(blueprint, spec, learned, frame.types, frame.shapes(spec.terms.predictors)), frame)


def still_known(blueprint: Blueprint) -> Learned:
    """relevel and the like keep their lists of levels, or a level of the held-out rows alone would stop them."""
    summaries, learners = blueprint.learned.summaries.items(), learning_expressions(blueprint)
    return Learned({key: summary for key, summary in summaries if not any(label in key[0] for label in learners)})


def plan_again(
    old: Blueprint, spec: Spec, learned: Learned, types: dict[str, ColumnType], shapes: dict[str, Shape]
) -> Blueprint:
    """A factor left with one level cannot be coded. With all its levels it is merely aliased."""
    single = [label for label, shape in shapes.items() if isinstance(shape, Levels) and len(shape.present) < 2]
    shapes = shapes | {label: old.shapes[label] for label in single if label in old.shapes}
    return plan(spec, learned, types, shapes, max_columns=max(old.width, MAX_COLUMNS), first=False)


def _held_out(blueprint: Blueprint, source: Source) -> Sample:
    spec = replace(blueprint.spec, subset=None)
    if spec.weights and spec.weights.value == "(weights)" and "(weights)" not in source:
        spec = replace(spec, weights=None)  # an array of weights was for the training rows only
    if spec.offset and spec.offset.value == "(offset)" and "(offset)" not in source:
        raise DataError("The offset is an array, so held-out rows have none. Use an expression, as in offset='z'.")
    return Sample.replayed(blueprint, source, spec)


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


def fit_again(fit: Fit, source: Source, repeat_search: bool) -> Fit:
    def refit(old: Fit, terms: Terms) -> Fit:
        return fit_sample(learn_again(old.blueprint, source, terms))

    return repeated(fit if repeat_search else replace(fit, search=None), refit)


def repeated(fit: Fit, refit: Callable[[Fit, Terms], Fit]) -> Fit:
    """With every search, `update` and estimator that led to the fit. `refit` is least squares on the other rows."""
    if fit.search is None:
        return refit(fit, fit.terms).estimated_like(fit)
    chosen = fit.search.repeat(repeated(fit.search.origin, refit))
    if not fit.updates and not fit.estimator:
        return chosen
    return refit(fit, functools.reduce(Terms.update, fit.updates, chosen.terms)).estimated_like(fit)
