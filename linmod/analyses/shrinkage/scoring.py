"""The prediction error of each fit of a path: on folds, on each row left out, and on other data."""

import operator
from functools import partial
from typing import Any

import numpy as np

from linmod.analyses.shrinkage import leave_one_out
from linmod.analyses.shrinkage.chunked import pile_of
from linmod.analyses.shrinkage.methods import Lars
from linmod.analyses.shrinkage.refits import refit, refit_piles
from linmod.analyses.shrinkage.standardiser import piles_of
from linmod.analyses.shrinkage.trace import Trace
from linmod.fit import SEED, Folds, OnRows, Sample, Score
from linmod.fit.chunk_folds import Predictor, held_out_errors, relearned, survey
from linmod.fit.chunks import Chunks
from linmod.fit.dealing import Dealer, is_leave_one_out, with_dealer
from linmod.fit.folds import LoneLevels, report_unpredicted
from linmod.fit.lazy_tables import gathered
from linmod.fit.other_rows import check_some_row, over_other_rows
from linmod.fit.relearning import Predict, learn_again, learns_from_rows, refitted
from linmod.formula.blueprint import Blueprint, NewRows


def cross_validation(trace: Trace, folds: Any, seed: int = SEED, groups: Any = None) -> tuple[Score, int]:
    """By the rule of `lm`, with the number of folds."""
    learns = learns_from_rows(trace.blueprint, penalised=True, scaled=trace.scale)
    needs_rows = groups is not None or not isinstance(folds, str | int) or (folds == "loo" and learns)
    if needs_rows and (whole := gathered(trace)) is not trace:
        trace = Trace.of(whole.sample("choose()"), trace.method, trace.grid, trace.scale)
    if not isinstance(trace.rows, Chunks):
        dealt = Folds.of(trace.rows.sample("choose()"), folds, seed, groups)
        return _in_memory(trace, dealt, learns), dealt.count
    if is_leave_one_out(folds, groups, learns):
        return leave_one_out.in_chunks(trace), trace.nobs
    return with_dealer(trace, trace.nobs, folds, seed, groups, partial(_in_chunks, trace, learns))


def _in_memory(trace: Trace, folds: Folds, learns: bool) -> Score:
    """Where the folds share the design of the whole, they are read from it."""
    sample, used = trace.sample("Cross-validation"), trace.standardiser.problem.used
    lone, single = folds.lone_levels(sample), folds.count == trace.nobs
    if learns or folds.pairs or (lone.levels and not single):
        return _relearned(trace, folds, lone)
    report_unpredicted(sample.frame.source.index[lone.rows], lone.rows.sum() < trace.nobs, lone.levels)
    codes, counted = folds.codes[used], ~lone.rows[used]
    if single and (errors_of := leave_one_out.closed_form(trace)):
        return leave_one_out.in_memory(trace, errors_of, counted)
    weights = np.bincount(codes, trace.standardiser.weights * counted)
    scored = np.flatnonzero(weights)
    return Score.of(refit(trace, codes, scored), weights[scored])


def _in_chunks(trace: Trace, learns: bool, dealer: Dealer) -> tuple[Score, int]:
    piles, lone = survey(dealer, piles_of)
    if not learns and not lone.cells:
        weights = np.array([pile.weight_sum for pile in piles.values()])
        return Score.of(refit_piles(trace, list(piles.values()), len(piles)), weights), len(piles)
    models = {}
    for fold, (blueprint, pile) in relearned(dealer, list(piles), pile_of).items():
        method = trace.method.for_fold(blueprint)
        trained = Trace.of_pile(OnRows(blueprint, trace.rows), pile, method, trace.grid, trace.scale)
        models[fold] = blueprint, partial(trained.centre.predict, trained.slopes(slice(None)))
    return held_out_errors(dealer, models, lone, trace.nobs).score, len(piles)


def _relearned(trace: Trace, folds: Folds, lone: LoneLevels) -> Score:
    source = trace.rows.head()

    def train(rows: np.ndarray) -> tuple[Blueprint, Predict]:
        sample = learn_again(trace.blueprint, source.take(rows))
        trained = Trace.of(sample, trace.method.for_fold(sample.blueprint), trace.grid, trace.scale)
        return sample.blueprint, lambda held: trained.predict(sample.blueprint.new_rows(source.take(held)))

    sums, totals = np.zeros((folds.count, len(trace.grid))), np.zeros(folds.count)
    for number, fold in enumerate(refitted(folds, train, source, lone)):
        weights = fold.weights[fold.predicted]
        sums[number], totals[number] = np.square(fold.errors) @ weights, weights.sum()
    return Score.of(sums, totals)


def press_along(trace: Trace) -> np.ndarray:
    if isinstance(trace.method, Lars) and trace.method.refit:
        return leave_one_out.press_of_steps(trace)
    found, _ = cross_validation(trace, "loo")
    return found.mse * found.weight


def validation(trace: Trace, data: Any) -> np.ndarray:
    """The mean squared error on the complete rows of other data, weighted if the weights were an expression."""
    predict = partial(trace.centre.predict, trace.slopes(slice(None)))
    sums = over_other_rows(trace.blueprint, data, partial(_validation_sums, predict), operator.add)
    check_some_row(sums[-1])
    return sums[:-1] / sums[-1]


def _validation_sums(predict: Predictor, rows: NewRows, sample: Sample) -> np.ndarray:
    """The weighted squared errors of each fit, and last the weights."""
    problem, used = sample.problem, sample.problem.used
    weights = np.ones(problem.nobs) if problem.weights is None else problem.weights[used]
    squares = np.square(predict(rows.design)[:, used] - problem.y[used]) @ weights
    return np.append(squares, weights.sum())
