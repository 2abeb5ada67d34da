"""The prediction error of each fit of a path: on folds, on each row left out, and on other data."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from linmod.analyses.shrinkage.methods import Lars, Ridge
from linmod.analyses.shrinkage.solvers.eigen import ILL_CONDITIONED
from linmod.analyses.shrinkage.solvers.ridge_leave_one_out import RidgeErrors, unscaled_errors, wide_errors
from linmod.analyses.shrinkage.standardiser import WHOLE
from linmod.analyses.shrinkage.trace import Trace
from linmod.errors import DataError
from linmod.fit import Folds, Sample, Score
from linmod.fit.folds import LoneLevels, report_unpredicted
from linmod.fit.leverage import UPDATED_ROUNDING, press
from linmod.fit.relearning import Predict, check_refits, learn_again, learns_from_rows, refitted
from linmod.formula.blueprint import Blueprint
from linmod.frames.source import Source
from linmod.solve.design import Rows, block_length, slices
from linmod.solve.triangle import EPS

# From some rows' columns, responses and shares of the weight to their errors, and which of them must be refitted.
type RowErrors = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def cross_validation(trace: Trace, folds: Folds) -> Score:
    """By the rule of `lm`. Where the folds share the design of the whole, they are read from it."""
    sample, used = trace.sample("Cross-validation"), trace.standardiser.problem.used
    lone, single = folds.lone_levels(sample), folds.count == trace.nobs
    learns = learns_from_rows(sample.blueprint, penalised=True, scaled=trace.scale)
    if learns or folds.pairs or (lone.levels and not single):
        return _relearned(trace, folds, lone)
    report_unpredicted(sample.frame.source.index[lone.rows], lone.rows.sum() < trace.nobs, lone.levels)
    codes, counted = folds.codes[used], ~lone.rows[used]
    if single and (errors_of := _closed_form(trace)):
        return _ridge_leave_one_out(trace, errors_of, counted)
    weights = np.bincount(codes, trace.standardiser.weights * counted)
    scored = np.flatnonzero(weights)
    return Score.of(_refit(trace, codes, scored), weights[scored])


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


def _refit(trace: Trace, codes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The weighted sum of squared errors of each fold, from a fit without it."""
    check_refits(len(folds))
    sums = []
    wanted = folds if "scaled" in vars(trace) else np.append(WHOLE, folds)  # the whole costs little beside its folds
    for batch in trace.standardiser.batches(codes, wanted):
        for f, coefs in enumerate(trace.method.solve(batch.sets, trace.grid)):
            if batch.folds[f] == WHOLE:
                trace._remember("scaled", coefs.copy())
            else:
                sums.append(batch.squared_errors(f, coefs))
    return np.array(sums)


def _closed_form(trace: Trace) -> RowErrors | None:
    """Ridge's leave-one-out errors without refits, where they are exact and quicker."""
    if not isinstance(trace.method, Ridge) or not len(values := trace.spectrum.values):
        return None
    interpolates = len(values) == trace.nobs - trace.intercept
    if not trace.scale:
        return partial(unscaled_errors, trace.spectrum, trace.grid, interpolates)
    if trace.nobs > max(len(trace.predictors) + 2, 50):
        errors_of = RidgeErrors(trace.spectrum, trace.grid, trace.nobs, trace.y_sd**2)
        return lambda z, y, _: errors_of(z, y)
    if interpolates and values[-1] > ILL_CONDITIONED * values[0]:
        return lambda z, y, _: wide_errors(trace.spectrum, trace.grid, z, y)
    return None


def _ridge_leave_one_out(trace: Trace, errors_of: RowErrors, counted: np.ndarray) -> Score:
    """As `Score.of`, from running sums: a row's errors for every k would outweigh the data."""
    n = np.count_nonzero(counted)
    weights = trace.standardiser.weights * counted
    unit = trace.y_sd**2
    weighted, plain, squared = np.zeros((3, len(trace.grid)))
    for rows, loss in _ridge_losses(trace, errors_of):
        loss *= counted[rows] / unit
        weighted += loss @ weights[rows]
        plain += loss.sum(axis=1)
        squared += np.einsum("km,km->k", loss, loss)
    variance = np.maximum(squared - plain**2 / n, 0) / (n - 1)
    return Score(unit * weighted / weights.sum(), unit * np.sqrt(variance / n), float(weights.sum()))


def _ridge_losses(trace: Trace, errors_of: RowErrors) -> Iterator[tuple[Rows, np.ndarray]]:
    """Some rows and their squared errors, as (k, rows). A row that must be refitted is 0 until it comes again."""
    standardiser, weights, total = trace.standardiser, trace.standardiser.weights, trace.standardiser.weights.sum()
    # Leaving a row out also moves the means, which makes it count for more.
    growth = total / np.maximum(total - weights * trace.intercept, total * EPS)
    refit = np.empty(trace.nobs, dtype=bool)
    for part in slices(trace.nobs, 1024):
        z, y = standardiser.standardised(part, np.sqrt(growth[part] / total))
        errors, refit[part] = errors_of(z, y, weights[part] / total)
        yield part, errors**2 * (total * growth[part] / weights[part])
    if len(again := np.flatnonzero(refit)):
        yield again, _refit(trace, np.arange(trace.nobs), again).T / weights.take(again)


def press_along(trace: Trace) -> np.ndarray:
    """Where each fit is least squares on some columns, its own PRESS. Else that of leaving each row out of the path."""
    if not (isinstance(trace.method, Lars) and trace.method.refit):
        found = cross_validation(trace, Folds.of(trace.rows.sample("PRESS"), "loo"))
        return found.mse * found.weight
    standardiser, total = trace.standardiser, trace.standardiser.weights.sum()
    trace.rows.head().check_unchanged()
    z = standardiser.whole.matrix()
    steps = [(on, np.linalg.inv(np.linalg.qr(z[on].T, mode="r"))) for on in trace.scaled != 0]
    sums = np.zeros(len(steps))
    for part in slices(trace.nobs, block_length(len(z))):
        rows, y = standardiser.standardised(part)
        for i, ((on, inverse), errors) in enumerate(zip(steps, y - trace.scaled @ rows)):
            hat = (np.square(inverse.T @ rows[on]).sum(axis=0) + trace.intercept * standardiser.weights[part]) / total
            sums[i] += press(errors, hat, UPDATED_ROUNDING)
    return sums


def validation(trace: Trace, data: Any) -> np.ndarray:
    """The mean squared error on the complete rows of other data, weighted if the weights were an expression."""
    blueprint, source = trace.blueprint, Source(data)
    spec, rows = blueprint.spec, blueprint.new_rows(source)
    weights = None if spec.weights and spec.weights.value == "(weights)" else spec.weights
    frame = Sample.replayed(blueprint, source, replace(spec, weights=weights, subset=None)).frame
    used = frame.used
    if not used.any():
        raise DataError("The validation data has no complete row of positive weight.")
    assert frame.response is not None
    errors = trace.predict(rows)[:, used] - frame.response[used]
    return np.average(errors**2, axis=1, weights=None if frame.weights is None else frame.weights[used])
