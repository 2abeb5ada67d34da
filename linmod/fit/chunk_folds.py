"""Cross-validation on chunks. Each step is one pass for all the folds, and keeps nothing by row."""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from linmod.errors import DataError
from linmod.fit.core import OnRows
from linmod.fit.dealing import Dealer, Merge, each_of
from linmod.fit.folds import (
    LoneLevels,
    Score,
    cells_by_factors,
    check_several,
    in_one_fold,
    naming_fold,
    report_unpredicted,
)
from linmod.fit.relearning import check_refits, plan_again, still_known
from linmod.fit.sample import Sample
from linmod.formula.blueprint import Blueprint
from linmod.formula.learned import Learned, Levels
from linmod.formula.passes import Findings, findings_in
from linmod.formula.values import categories
from linmod.frames.factor import Factor
from linmod.frames.source import Source
from linmod.solve.design import Design, rows_by_code

MOST_HELD = 2**28  # numbers, over the triangles of all the folds

type Cell = tuple[tuple[str, ...], int]  # some factors, and a combination of their levels
type Predictor = Callable[[Design], np.ndarray]  # without the offset; with a row for each fit of a path


class Summary(Protocol):
    """What stands for some rows: a triangle, or the like."""

    @property
    def r(self) -> np.ndarray: ...

    def merge(self, other: Self, /) -> Self: ...


class LoneCells(NamedTuple):
    """The levels, and cells of interactions, that occur in one fold only."""

    cells: dict[tuple[str, ...], list[int]]

    @classmethod
    def of(cls, found: Iterable[Cell]) -> LoneCells:
        cells: dict[tuple[str, ...], list[int]] = {}
        for labels, cell in found:
            cells.setdefault(labels, []).append(cell)
        return cls(cells)

    @classmethod
    def in_one_row(cls, model: OnRows) -> LoneCells:
        counts = model.merged(_count_cells, operator.add) if model.blueprint.codings else Counter()
        return cls.of(cell for cell, count in counts.items() if count == 1)

    def among(self, sample: Sample) -> LoneLevels:
        used = sample.problem.used
        if not self.cells:
            return LoneLevels(np.zeros(len(used), bool), [])
        return LoneLevels.of(sample, lambda labels, cells: np.isin(cells, self.cells.get(labels, [])) & used)


def _count_cells(sample: Sample) -> Counter[Cell]:
    counts = Counter[Cell]()
    for labels, _, cells in cells_by_factors(sample):
        found, sizes = np.unique(cells[sample.problem.used], return_counts=True)
        counts.update({(labels, cell): size for cell, size in zip(found.tolist(), sizes.tolist())})
    return counts


class _Survey(NamedTuple):
    folds: Levels
    owners: dict[Cell, str | None]  # the only fold in which each occurs

    @classmethod
    def of(cls, sample: Sample, folds: Factor) -> _Survey:
        owners, used = dict[Cell, str | None](), sample.problem.used
        for labels, _, every in cells_by_factors(sample) if used.any() else ():
            cells, codes = every[used], folds.codes[used]
            found, rows = np.unique(cells, return_index=True)
            alone = in_one_fold(cells, codes)[rows]
            for cell, code, is_alone in zip(found.tolist(), codes[rows].tolist(), alone.tolist()):
                owners[labels, cell] = folds.levels[code] if is_alone else None
        return cls(Levels.of(folds), owners)._checked()

    def merge(self, other: _Survey) -> _Survey:
        shared = [cell for cell, fold in other.owners.items() if self.owners.get(cell, fold) != fold]
        return _Survey(self.folds.merge(other.folds), self.owners | other.owners | dict.fromkeys(shared))._checked()

    def _checked(self) -> _Survey:
        check_refits(self.folds.count)
        return self


def _held_out(folds: Factor) -> dict[str, np.ndarray]:
    every = zip(folds.levels, rows_by_code(folds.codes, len(folds.levels)))
    return {fold: rows for fold, rows in every if len(rows)}


def _by_fold[T](merge: Merge[T], one: dict[str, T], later: dict[str, T]) -> dict[str, T]:
    return one | {fold: merge(one[fold], part) if fold in one else part for fold, part in later.items()}


def _summaries_by_fold[S: Summary](one: dict[str, S], later: dict[str, S]) -> dict[str, S]:
    both = _by_fold(lambda first, second: first.merge(second), one, later)
    if sum(summary.r.size for summary in both.values()) > MOST_HELD:
        raise DataError(
            f"The triangles of {len(both):,} folds would hold more than {MOST_HELD:,} numbers, the limit. "
            "Use fewer folds, or fewer columns."
        )
    return both


def survey[S: Summary](
    dealer: Dealer, summarise: Callable[[Sample, list[np.ndarray]], list[S]]
) -> tuple[dict[str, S], LoneCells]:
    """A summary of each fold, in their order. `summarise` takes a chunk, and the positions of each fold's rows."""

    def on_chunk(sample: Sample, folds: Factor) -> tuple[_Survey, dict[str, S]]:
        found, held = _Survey.of(sample, folds), _held_out(folds)
        return found, dict(zip(held, summarise(sample, list(held.values()))))

    found, summaries = dealer.merged(on_chunk, functools.partial(each_of, _Survey.merge, _summaries_by_fold))
    check_several(len(summaries))
    lone = LoneCells.of(cell for cell, fold in found.owners.items() if fold is not None)
    return {fold: summaries[fold] for fold in found.folds.present if fold in summaries}, lone


def _on_training_rows[T](
    dealer: Dealer, folds: list[str], function: Callable[[str, Source], T], merge: Merge[dict[str, T]]
) -> dict[str, T]:
    def on_chunk(sample: Sample, dealt: Factor) -> dict[str, T]:
        held, found = _held_out(dealt), {}
        for fold in folds:
            training = dealt.codes >= 0
            training[held.get(fold, [])] = False
            if training.any():
                found[fold] = _naming(folds, fold, function, fold, sample.frame.source.take(np.flatnonzero(training)))
        return found

    return dealer.merged(on_chunk, merge)


def _naming[**P, T](folds: list[str], fold: str, function: Callable[P, T], *args: P.args, **named: P.kwargs) -> T:
    with naming_fold(folds.index(fold), len(folds)):
        return function(*args, **named)


def _replayed(blueprint: Blueprint, source: Source) -> Sample:
    return Sample.replayed(blueprint, source, replace(blueprint.spec, subset=None))


def relearned[S: Summary](
    dealer: Dealer, folds: list[str], summarise: Callable[[Sample], S]
) -> dict[str, tuple[Blueprint, S]]:
    """For each fold, what the formula learns from the other rows, as in `learn_again`, and their summary under it."""
    old = dealer.model.blueprint
    spec, merge = replace(old.spec, subset=None), functools.partial(_by_fold, Findings.merge)
    learned = {fold: still_known(old) for fold in folds}

    def learn(fold: str, rows: Source) -> Findings:
        return findings_in(spec, learned[fold], rows)

    while True:
        found = _on_training_rows(dealer, folds, learn, merge)
        if not any(own.summaries for own in found.values()):
            break
        learned |= {fold: Learned(learned[fold].summaries | own.summaries) for fold, own in found.items()}
    blueprints = {fold: _naming(folds, fold, _planned, old, learned[fold], found[fold]) for fold in folds}
    summaries = _on_training_rows(
        dealer, folds, lambda fold, rows: summarise(_replayed(blueprints[fold], rows)), _summaries_by_fold
    )
    return {fold: (blueprints[fold], summaries[fold]) for fold in folds}


def _planned(old: Blueprint, learned: Learned, found: Findings) -> Blueprint:
    if not found.stored:
        raise DataError("There is no complete row among the others.")
    return plan_again(old, old.spec, learned, old.types, found.shapes)


class Errors(NamedTuple):
    """Of each fold, on the rows that could be predicted."""

    sizes: np.ndarray
    weights: np.ndarray
    sums: np.ndarray  # of the weighted squared errors; with a row for each fold, on a path

    @property
    def score(self) -> Score:
        return Score.of(self.sums, self.weights)


def held_out_errors(
    dealer: Dealer, models: Mapping[str, tuple[Blueprint, Predictor]], lone: LoneCells, nobs: int
) -> Errors:
    """Each fold is predicted by its own model."""
    whole, names = dealer.model.blueprint, list(models)

    def on_chunk(sample: Sample, folds: Factor) -> tuple[dict[str, Errors], dict[str, None]]:
        unseen, found = lone.among(sample), {}
        for fold, rows in _held_out(folds).items():
            blueprint, predict = models[fold]
            if blueprint is whole:
                held = Sample(blueprint, sample.frame.take(rows))
            else:
                held = _naming(names, fold, _replayed, blueprint, sample.frame.source.take(rows))
            found[fold] = _errors(held, predict, ~unseen.rows[rows])
        return found, dict.fromkeys(unseen.levels)

    by_fold = functools.partial(_by_fold, lambda one, later: Errors(*map(np.add, one, later, strict=True)))
    found, levels = dealer.merged(on_chunk, functools.partial(each_of, by_fold, operator.or_))
    errors = Errors(*map(np.array, zip(*(found[fold] for fold in names))))
    report_unpredicted(nobs - int(errors.sizes.sum()), bool(errors.sizes.any()), list(levels))
    return errors


def _errors(held: Sample, predict: Predictor, wanted: np.ndarray) -> Errors:
    problem = held.problem
    with np.errstate(invalid="ignore"):
        errors = problem.y - predict(held.design)
    rows = wanted & problem.used & ~np.isnan(np.atleast_2d(errors)).any(axis=0)
    for label in held.blueprint.codings:
        rows &= categories(held.values[label]).codes >= 0
    weights = np.ones(np.count_nonzero(rows)) if problem.weights is None else problem.weights[rows]
    return Errors(np.array(len(weights)), np.array(weights.sum()), np.square(errors[..., rows]) @ weights)
