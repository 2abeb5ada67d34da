"""The error of each fit of a path on each row left out, from running sums: the rows' own would outweigh the data."""

import operator
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from linmod.analyses.shrinkage.methods import Ridge
from linmod.analyses.shrinkage.piles import Pile
from linmod.analyses.shrinkage.refits import refit, refit_piles
from linmod.analyses.shrinkage.solvers.eigen import ILL_CONDITIONED
from linmod.analyses.shrinkage.solvers.ridge_leave_one_out import RidgeErrors, unscaled_errors, wide_errors
from linmod.analyses.shrinkage.standardiser import Standardiser
from linmod.analyses.shrinkage.trace import Trace
from linmod.fit import Sample, Score
from linmod.fit.chunk_folds import LoneCells
from linmod.fit.folds import report_unpredicted
from linmod.fit.leverage import UPDATED_ROUNDING, press
from linmod.fit.relearning import check_refits
from linmod.solve.design import block_length, slices
from linmod.solve.triangle import EPS

# From some rows' columns, responses and shares of the weight to their errors, and which of them must be refitted.
type RowErrors = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def closed_form(trace: Trace) -> RowErrors | None:
    """Ridge's errors without refits, where they are exact and quicker."""
    if not isinstance(trace.method, Ridge) or not len(values := trace.spectrum.values):
        return None
    interpolates = len(values) == trace.nobs - trace.intercept
    if not trace.scale:
        return partial(unscaled_errors, trace.spectrum, trace.grid, interpolates)
    if trace.nobs > max(len(trace.predictors) + 2, 50):
        return RidgeErrors(trace.spectrum, trace.grid, trace.nobs, trace.y_sd**2)
    if interpolates and values[-1] > ILL_CONDITIONED * values[0]:
        return partial(wide_errors, trace.spectrum, trace.grid)
    return None


def _totals(losses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From squared errors as (fits, rows), and the weights of rows that count: five sums for each fit."""
    sums = [losses @ weights, losses.sum(axis=1), np.einsum("km,km->k", losses, losses)]
    return np.array([*sums, np.full(len(losses), weights.sum()), np.full(len(losses), len(weights))])


def _score(totals: np.ndarray, unit: float) -> Score:
    """As `Score.of`. The errors were divided by `unit`, which keeps their fourth powers in range."""
    weighted, plain, squared, weight, n = totals
    variance = np.maximum(squared - plain**2 / n, 0) / np.where(n > 1, n - 1, np.nan)
    return Score(unit * weighted / weight, unit * np.sqrt(variance / n), float(weight[0]))


def _without_refits(
    errors_of: RowErrors, rows: Standardiser, total: float, unit: float, counted: np.ndarray
) -> tuple[np.ndarray | float, np.ndarray]:
    """The totals over the rows that the closed form serves, and a mask of the others. `total` is all the weight."""
    weights, again = rows.weights, np.empty(rows.nobs, dtype=bool)
    totals: np.ndarray | float = 0.0
    # Leaving a row out also moves the means, which makes it count for more.
    growth = total / np.maximum(total - weights * rows.intercept, total * EPS)
    for part in slices(rows.nobs, 1024):
        z, y = rows.standardised(part, np.sqrt(growth[part] / total))
        errors, again[part] = errors_of(z, y, weights[part] / total)
        losses, done = errors**2 * (total * growth[part] / weights[part] / unit), counted[part] & ~again[part]
        own: np.ndarray = weights[part]
        totals += _totals(losses, own) if done.all() else _totals(losses[:, done], own[done])
    return totals, again & counted


def in_memory(trace: Trace, errors_of: RowErrors, counted: np.ndarray) -> Score:
    rows, unit = trace.standardiser, trace.y_sd**2
    totals, again = _without_refits(errors_of, rows, rows.weight_sum, unit, counted)
    if again.any():
        weights = rows.weights[again]
        totals += _totals(refit(trace, np.arange(trace.nobs), np.flatnonzero(again)).T / weights / unit, weights)
    return _score(np.asarray(totals), unit)


class _Chunk(NamedTuple):
    totals: np.ndarray | float
    again: list[Pile]  # a row each, to be refitted
    rest: Pile
    lone: dict[str, None]
    lost: int

    def merge(self, other: _Chunk) -> _Chunk:
        check_refits(len(again := self.again + other.again))
        totals, rest = self.totals + other.totals, self.rest.merge(other.rest)
        return _Chunk(totals, again, rest, self.lone | other.lone, self.lost + other.lost)


def in_chunks(trace: Trace) -> Score:
    """The rows that must be refitted are kept, beside a triangle of the others."""
    errors_of, whole, unit = closed_form(trace), trace.standardiser, trace.y_sd**2
    if errors_of is None:
        check_refits(trace.nobs)
    cells = LoneCells.in_one_row(trace)

    def on_chunk(sample: Sample) -> _Chunk:
        rows, lone = whole.over(sample), cells.among(sample)
        counted = ~lone.rows[rows.positions]
        totals: np.ndarray | float = 0.0
        again = counted
        if errors_of:
            totals, again = _without_refits(errors_of, rows, whole.weight_sum, unit, counted)
        check_refits(int(again.sum()))
        piles = [rows.pile(row) for row in rows.positions[again, None]]
        return _Chunk(totals, piles, rows.pile(rows.positions[~again]), dict.fromkeys(lone.levels), lone.rows.sum())

    found = trace.merged(on_chunk, _Chunk.merge)
    report_unpredicted(int(found.lost), found.lost < trace.nobs, list(found.lone))
    totals = found.totals
    if found.again:
        weights = np.array([pile.weight_sum for pile in found.again])
        totals += _totals(refit_piles(trace, [*found.again, found.rest], len(weights)).T / weights / unit, weights)
    return _score(np.asarray(totals), unit)


def press_of_steps(trace: Trace) -> np.ndarray:
    """Where each fit is least squares on some columns, its own PRESS."""
    whole, scaled = trace.standardiser, trace.scaled
    z = whole.whole.matrix()
    steps = [(on, np.linalg.inv(np.linalg.qr(z[on].T, mode="r"))) for on in scaled != 0]

    def on_chunk(sample: Sample) -> np.ndarray:
        rows, sums = whole.over(sample), np.zeros(len(steps))
        for part in slices(rows.nobs, block_length(scaled.shape[1])):
            columns, y = rows.standardised(part)
            constant = rows.intercept * rows.weights[part]
            for i, ((on, inverse), errors) in enumerate(zip(steps, y - scaled @ columns)):
                hat = (np.square(inverse.T @ columns[on]).sum(axis=0) + constant) / whole.weight_sum
                sums[i] += press(errors, hat, UPDATED_ROUNDING)
        return sums

    return trace.merged(on_chunk, operator.add)
