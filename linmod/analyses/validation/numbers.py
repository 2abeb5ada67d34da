"""Cross-validation of a fit or of any procedure."""

import copy
import functools
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.validation.chunked import errors_in_chunks
from linmod.analyses.validation.closed_forms import held_out_errors, leave_one_out_errors
from linmod.errors import DataError, check_choice
from linmod.fit import Fit, Folds, Score, ratio
from linmod.fit.chunk_folds import Errors
from linmod.fit.chunks import Chunks
from linmod.fit.folds import LoneLevels, report_unpredicted
from linmod.fit.lazy_tables import gathered
from linmod.fit.prediction import predictions_of
from linmod.fit.relearning import Predict, Train, fit_again, learns_from_rows, refitted
from linmod.formula.blueprint import Blueprint
from linmod.frames.lazy import require_order
from linmod.frames.source import Source
from linmod.frozen import Frozen
from linmod.output import Floats


class HeldOut(Frozen):
    """Arrays have one entry for each row of the data, whose code is −1 if it is in no fold.

    If some row is held out several times, they have one entry for each row of each fold.
    """

    index: pd.Index
    ordered: bool  # as the source's
    codes: np.ndarray
    response: np.ndarray
    errors: np.ndarray
    weights: np.ndarray | None
    formulas: list[str] | None = None  # of each fold's model, where they can differ
    totals: Errors | None = None  # for chunks, in place of the arrays, which are then empty
    unpredicted: int = 0  # likewise
    split: Folds | None = None  # kept only if some fold was not predicted from all the others

    @property
    def paired(self) -> bool:
        return self.split is not None

    @cached_property
    def _by_fold(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows predicted, their total weight, and their weighted sum of squared errors."""
        if self.totals:
            return self.totals
        missing = np.isnan(self.errors)
        rows = ~missing if missing.any() else slice(None)
        total = functools.partial(np.bincount, self.codes[rows], minlength=self.codes.max() + 1)
        sizes, squares = total(), self.errors[rows] ** 2
        if self.weights is None:
            return sizes, sizes, total(squares)
        return sizes, total(self.weights[rows]), total(self.weights[rows] * squares)

    def _require_rows(self) -> None:
        if self.totals:
            raise DataError(
                "This result needs every row in memory, and this model was fitted in chunks. "
                "The error of each fold is in to_frame()."
            )

    @property
    def dealt(self) -> int:
        """The number of rows held out, predicted or not."""
        return self.nobs + self.unpredicted if self.totals else int(np.count_nonzero(self.codes >= 0))

    @property
    def _labels(self) -> pd.Index:
        self._require_rows()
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
        return float(Score.of(sums, weights).std_error)

    @property
    def nobs(self) -> int:
        """The number of rows predicted."""
        return int(self._by_fold[0].sum())

    @property
    def predicted(self) -> np.ndarray:
        self._require_rows()
        return self.response - self.errors

    @property
    def predictions(self) -> Floats:
        """Of each row by the model that did not see it, under the data's index."""
        return pd.Series(self.predicted, self._labels, name="prediction")

    @property
    def residuals(self) -> Floats:
        return pd.Series(self.errors, self._labels, name="residuals", copy=True)

    @property
    def folds(self) -> Floats:
        """Each row's fold, numbered from 1."""
        numbers = np.where(self.codes < 0, np.nan, self.codes + 1)
        return pd.Series(numbers, self._labels, name="fold")

    def to_frame(self) -> pd.DataFrame:
        sizes, weights, sums = self._by_fold
        columns = {"n": sizes, "mse": ratio(sums, weights)}
        frame = pd.DataFrame(columns, pd.RangeIndex(1, len(sizes) + 1, name="fold"))
        return frame if self.formulas is None else frame.assign(formula=self.formulas)


def validate_fit(fit: Fit, given: Any, groups: Any, seed: int, repeat_search: bool) -> HeldOut:
    check_choice("repeat_search", repeat_search, (False, True))
    fit = gathered(fit)
    if isinstance(fit.rows, Chunks):
        totals, nothing = errors_in_chunks(fit, given, groups, seed, repeat_search), np.empty(0)
        left = fit.nobs - int(totals.sizes.sum())
        return HeldOut(pd.Index([]), False, nothing, nothing, nothing, None, totals=totals, unpredicted=left)
    sample = fit.sample("cross_validate")
    source, problem = sample.frame.source, sample.problem
    folds = Folds.of(sample, given, seed, groups)
    lone = folds.lone_levels(sample)
    if repeat_search and fit.search is not None:
        # A fold may choose a model without the factor, and then predicts its lone levels too.
        named = LoneLevels(np.zeros(source.n, bool), lone.levels)
        return validate_procedure(_training(fit, source, True), source, folds, named)
    refit = fit.absorbed and folds.count < problem.nobs
    if refit or fit.estimator or folds.pairs or learns_from_rows(fit.blueprint):
        return replace(validate_procedure(_training(fit, source, False), source, folds, lone), formulas=None)
    if folds.count == problem.nobs:
        errors = leave_one_out_errors(fit, sample)
    else:
        worth_it = [rows for rows in folds.held_out if not (lone.levels and lone.rows[rows].all())]
        errors = held_out_errors(fit, sample, worth_it)
    errors[lone.rows] = np.nan
    lost = source.index[np.isnan(errors) & problem.used]
    report_unpredicted(lost, len(lost) < problem.nobs, lone.levels)
    # The report outlives this call, so it must not share the user's columns.
    response, weights = sample.response.copy(), copy.copy(problem.weights)
    return HeldOut(source.index, source.ordered, folds.codes, response, errors, weights)


def validate_procedure(train: Train, source: Source, folds: Folds, lone: LoneLevels | None = None) -> HeldOut:
    every = np.concatenate(folds.held_out)
    repeats = np.bincount(every).max() > 1
    index = source.index[every] if repeats else source.index
    response, errors = np.full((2, len(index)), np.nan)
    weights, codes = np.ones(len(index)), np.full(len(index), -1)
    formulas, start = [], 0
    for number, fold in enumerate(refitted(folds, train, source, lone)):
        places = start + np.arange(len(fold.rows)) if repeats else fold.rows
        start += len(fold.rows)
        response[places], weights[places], codes[places] = fold.held.response, fold.weights, number
        errors[places[fold.predicted]] = fold.errors
        formulas.append(fold.held.blueprint.terms.text)
    split = folds if folds.pairs else None
    return HeldOut(index, source.ordered, codes, response, errors, weights, formulas, split=split)


def _training(fit: Fit, source: Source, repeat_search: bool) -> Train:
    def train(rows: np.ndarray) -> tuple[Blueprint, Predict]:
        trained = fit_again(fit, source.take(rows), repeat_search)
        own = trained.blueprint
        return own, lambda held: predictions_of(trained, own.new_rows(source.take(held)), held_out=True)

    return train
