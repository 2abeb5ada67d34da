"""Cross-validation of a fit or of any procedure, and splits of the rows."""

import copy
import functools
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, generator, listing
from linmod.fit import Fit, fit_sample, over_design, ratio
from linmod.fit.folds import Folds, Lonely, Score, report_unpredicted
from linmod.fit.relearning import Predict, Train, learn_again, learns_from_rows, refitted
from linmod.formula.blueprint import Blueprint
from linmod.formula.terms import Terms
from linmod.frames.lazy import require_order
from linmod.frames.source import Source
from linmod.output import Document, Report, View
from linmod.render import validation as layout
from linmod.render.plottable import OldPlottable
from linmod.selection.held_out import held_out_errors, leave_one_out_errors
from linmod.solve.design import rows_by_code


class CrossValidation(Report, OldPlottable):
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
        return float(Score.of(sums, weights).std_error)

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


def validate_fit(fit: Fit, given: Any, seed: int, repeat_search: bool, view: View) -> CrossValidation:
    sample = fit.sample("cross_validate")
    source, problem = sample.frame.source, sample.problem
    folds = Folds.deal(given, source, problem.used, seed)
    lonely = folds.lonely(sample)
    if repeat_search and fit.search is not None:
        # A fold may choose a model without the factor, and then predicts its lone levels too.
        named = Lonely(np.zeros(source.n, bool), lonely.levels)
        return validate_procedure(_training(fit, source, True), source, folds, view, named)
    if learns_from_rows(fit.blueprint):
        return replace(validate_procedure(_training(fit, source, False), source, folds, view, lonely), formulas=None)
    if folds.count == problem.nobs:
        errors = leave_one_out_errors(fit, sample)
    else:
        worth_it = [rows for rows in folds.held_out if not (lonely.levels and lonely.rows[rows].all())]
        errors = held_out_errors(fit, sample, worth_it)
    errors[lonely.rows] = np.nan
    report_unpredicted(source.index[np.isnan(errors) & problem.used], problem.nobs, lonely.levels)
    # The report outlives this call, so it must not share the user's columns.
    response, weights = sample.response.copy(), copy.copy(problem.weights)
    return CrossValidation(source.index, source.ordered, folds.codes, response, errors, weights, view=view)


def validate_procedure(
    train: Train, source: Source, folds: Folds, view: View, lonely: Lonely | None = None
) -> CrossValidation:
    response, errors, weights = np.full(source.n, np.nan), np.full(source.n, np.nan), np.ones(source.n)
    formulas = []
    for fold in refitted(folds, train, source, lonely):
        response[fold.rows], weights[fold.rows] = fold.held.response, fold.weights
        errors[fold.rows[fold.predicted]] = fold.errors
        formulas.append(fold.held.blueprint.terms.text)
    return CrossValidation(source.index, source.ordered, folds.codes, response, errors, weights, formulas, view=view)


def _training(fit: Fit, source: Source, repeat_search: bool) -> Train:
    def train(rows: np.ndarray) -> tuple[Blueprint, Predict]:
        trained = _fit_again(fit, source.take(rows), repeat_search)
        return trained.blueprint, lambda held: _predict(trained, source.take(held))

    return train


def _fit_again(fit: Fit, source: Source, repeat_search: bool) -> Fit:
    """With every search, and every `update` after one, that led to the fit."""
    if not repeat_search or fit.search is None:
        return fit_sample(learn_again(fit.blueprint, source))
    chosen = fit.search.repeat(_fit_again(fit.search.origin, source, repeat_search))
    if not fit.updates:
        return chosen
    terms = functools.reduce(Terms.update, fit.updates, chosen.terms)
    return fit_sample(learn_again(fit.blueprint, source, terms))


def _predict(fit: Fit, source: Source) -> np.ndarray:
    rows = fit.blueprint.new_rows(source)
    value, _, possible = over_design(fit.solution, rows.design, None)
    return np.where(possible, value if rows.offset is None else value + rows.offset, np.nan)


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
    parts = np.repeat(np.arange(len(sizes)), sizes)
    return rows_by_code(generator(seed).permutation(parts), len(sizes))
