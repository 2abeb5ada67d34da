"""The error with which subsets predict: each row left out, the rows of folds, or other data.

All the subsets are scored on the same rows: those that each of them can predict.
"""

import itertools
import operator
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from linmod.analyses.selection.neighbours import press_of_each
from linmod.analyses.selection.subsets import Models
from linmod.errors import DataError, gathered_warnings, warn
from linmod.fit import Fit, Folds, Sample, Score, fit_sample
from linmod.fit.folds import naming_fold, report_unpredicted
from linmod.fit.other_rows import check_some_row, over_other_rows
from linmod.fit.prediction import predictions_of
from linmod.fit.relearning import check_refits, learn_again, learns_from_rows
from linmod.formula.blueprint import NewRows
from linmod.frames.source import Source
from linmod.output.progress import progress


def fits_of(largest: Fit, members: np.ndarray) -> list[Fit]:
    return [largest.restrict(itertools.compress(largest.terms.terms, flags)) for flags in members]


def left_out(models: Models) -> np.ndarray:
    """PRESS, which is NaN where some row cannot be predicted without itself."""
    space = models.space
    found = press_of_each(space, (space.submodel(np.flatnonzero(flags)) for flags in models.members))
    return np.where(np.isinf(found), np.nan, found)


def on_other_rows(models: Models, data: Any) -> np.ndarray:
    largest = models.space.largest
    on_chunk = partial(_chunk_sums, fits_of(largest, models.members))
    *sums, weight, usable, scored = over_other_rows(largest.blueprint, data, on_chunk, operator.add)
    check_some_row(usable)
    if not scored:
        raise DataError("No row of the validation data can be predicted by every subset. Lower max_size.")
    if scored < usable:
        warn(f"The scores leave out {int(usable - scored):,} of the validation rows, which some subset cannot predict.")
    return np.divide(sums, weight)


def _chunk_sums(fits: list[Fit], rows: NewRows, sample: Sample) -> np.ndarray:
    frame = sample.frame
    sums, weight, scored = _squared_errors(fits, rows.source, sample.response, frame.weights, frame.used)
    return np.append(sums, [weight, frame.used.sum(), scored.sum()])


def _squared_errors(
    fits: list[Fit], source: Source, response: np.ndarray, weights: np.ndarray | None, usable: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """The weighted sum for each fit, the sum of the weights, and a mask of the rows that these count."""

    def predict(fit: Fit) -> np.ndarray:
        return predictions_of(fit, fit.blueprint.new_rows(source), held_out=True)

    scored = usable.copy()
    while True:  # again if a later fit lost some rows: to keep the errors of all could outweigh the data
        sums, before = np.empty(len(fits)), scored.sum()
        own = np.ones(before) if weights is None else weights[scored]
        wanted = scored.copy()
        for i, values in enumerate(map(predict, fits)):
            sums[i] = np.square(response[wanted] - values[wanted]) @ own
            scored &= ~np.isnan(values)
        if scored.sum() == before:
            return sums, float(own.sum()), scored


def in_folds(largest: Fit, folds: Folds, candidates: Callable[[Fit], np.ndarray]) -> Score:
    """`candidates` gives the members of the subsets to score, from the largest model as fitted without a fold."""
    check_refits(folds.count)
    sample = largest.sample("The criterion 'cv'")
    frame, lone = sample.frame, folds.lone_levels(sample)
    sums, totals, lost = [], [], np.zeros(frame.source.n, bool)
    with progress("Cross-validation") as advance, gathered_warnings():  # the whole has given them
        for number, held_out in enumerate(folds.held_out):
            alone = lone.of_fold(number)[held_out]
            rows = held_out[~alone]
            lost[np.setdiff1d(held_out, rows)] = True
            weights = None if frame.weights is None else frame.weights[rows]
            with naming_fold(number, folds.count):
                trained = fit_sample(_training(sample, folds.training(number)))
                fits = fits_of(trained, candidates(trained))
                own, total, scored = _squared_errors(
                    fits, frame.source.take(rows), sample.response[rows], weights, frame.used[rows]
                )
            sums.append(own)
            totals.append(total)
            lost[rows[~scored]] = True
            advance(1 / folds.count)
    report_unpredicted(frame.source.index[lost], any(totals), lone.levels)
    return Score.of(np.array(sums), np.array(totals))


def _training(sample: Sample, rows: np.ndarray) -> Sample:
    """The response is always that of the frame, which a bootstrap may have drawn again."""
    if not learns_from_rows(sample.blueprint):
        return Sample(sample.blueprint, sample.frame.take(rows))
    again = learn_again(sample.blueprint, sample.frame.source.take(rows))
    return Sample(again.blueprint, replace(again.frame, response=sample.response[rows]))
