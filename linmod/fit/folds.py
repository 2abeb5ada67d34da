"""Which rows are held out together, which of them can be predicted, and the score: one rule for every model."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import Expression

from linmod.errors import DataError, LinmodError, check_count, generator, listing, warn
from linmod.fit.sample import Sample
from linmod.formula.values import categories
from linmod.frames.columns import read_factor
from linmod.frames.factor import sort_levels
from linmod.frames.source import Source
from linmod.frozen import Frozen
from linmod.solve.design import rows_by_code

SEED = 0


class LoneLevels(NamedTuple):
    """The rows whose level, or cell of an interaction, occurs in their fold only. No training row speaks of them."""

    rows: np.ndarray
    levels: list[str]


class Score(NamedTuple):
    """The weighted mean of the squared errors over all rows predicted, and its error, sd(fold means)/√K."""

    mse: np.ndarray
    std_error: np.ndarray
    weight: float  # of those rows

    @classmethod
    def of(cls, sums: np.ndarray, weights: np.ndarray) -> Score:
        """From each fold's weighted sum of squared errors, or row of such sums, and the weight of its rows."""
        sums, weights = sums[weights > 0], weights[weights > 0]
        mse = sums.sum(axis=0) / weights.sum()
        unit = mse.max() or 1.0  # keeps fourth powers of the errors in range
        means = sums.T / weights / unit
        spread = means.std(axis=-1, ddof=1) if len(weights) > 1 else mse * np.nan
        return cls(mse, unit * spread / np.sqrt(len(weights)), float(weights.sum()))


class Folds(Frozen):
    """A code from 0 to K − 1 for each row of the data, or −1 for one that is in no fold. No fold is empty."""

    codes: np.ndarray
    count: int

    @classmethod
    def deal(cls, folds: Any, source: Source, used: np.ndarray | None = None, seed: int = SEED) -> Folds:
        """`folds` is a count, "loo", or one label for each row of the data."""
        rows = slice(None) if used is None or used.all() else used
        codes = np.full(source.n, -1)
        codes[rows] = _codes(folds, source, rows, generator(seed))
        return cls(codes, int(codes.max()) + 1)

    @classmethod
    def of(cls, sample: Sample, folds: Any, seed: int = SEED) -> Folds:
        """Among the rows that a model uses."""
        return cls.deal(folds, sample.frame.source, sample.problem.used, seed)

    @cached_property
    def held_out(self) -> list[np.ndarray]:
        return rows_by_code(self.codes, self.count)

    def training(self, fold: int) -> np.ndarray:
        return np.flatnonzero((self.codes != fold) & (self.codes >= 0))

    def lone_levels(self, sample: Sample) -> LoneLevels:
        used, rows, levels = sample.problem.used, np.zeros(len(self.codes), bool), []
        codings, terms = sample.blueprint.codings, sample.blueprint.terms.terms
        crossings = [tuple(filter(codings.__contains__, term)) for term in terms] if codings else []
        for labels in dict.fromkeys([*((label,) for label in codings), *filter(None, crossings)]):
            factors = [categories(sample.values[label]) for label in labels]
            cells = np.ravel_multi_index([factor.codes[used] for factor in factors], [len(f.levels) for f in factors])
            found = np.flatnonzero(used)[_in_one_fold(cells, self.codes[used]) & ~rows[used]]
            rows[found] = True
            codes = [factor.codes[found] for factor in factors]
            named = zip(*([factor.levels[code] for code in own.tolist()] for factor, own in zip(factors, codes)))
            levels += [f"{':'.join(labels)} = {':'.join(cell)}" for cell in dict.fromkeys(named)]
        return LoneLevels(rows, levels)


def _in_one_fold(cells: np.ndarray, folds: np.ndarray) -> np.ndarray:
    some_fold = np.zeros(cells.max() + 1, int)
    some_fold[cells] = folds
    return np.bincount(cells, folds != some_fold[cells])[cells] == 0


def _codes(folds: Any, source: Source, rows: np.ndarray | slice, random: np.random.Generator) -> np.ndarray:
    n = source.n if isinstance(rows, slice) else int(np.count_nonzero(rows))
    if n < 2:
        raise DataError(f"Cross-validation needs at least 2 usable rows; there are {n}.")
    if isinstance(folds, Expression) or pd.api.types.is_list_like(folds):
        return _from_labels(folds, source, rows)
    if not isinstance(folds, str):
        check_count("folds", folds, least=2, most=n)
        return random.permutation(np.arange(n) % folds)
    if folds != "loo":
        raise LinmodError(f"folds must be a count, 'loo', or one label for each row, such as df['g']; got {folds!r}.")
    return np.arange(n)


def _from_labels(labels: Any, source: Source, rows: np.ndarray | slice) -> np.ndarray:
    factor = read_factor(source.align("folds", labels).iloc[rows], "folds")
    distinct = sort_levels(factor.present(), factor.order)
    codes = factor.recode(distinct).codes.astype(np.intp, copy=False)
    if codes.min() < 0:
        raise DataError(f"folds has no label for {np.sum(codes < 0):,} rows. Give every row a fold.")
    if len(distinct) < 2:
        raise DataError("folds puts every row in one fold, which leaves none to fit on. Give at least two labels.")
    return codes


def report_unpredicted(lost: pd.Index, usable: int, levels: list[str]) -> None:
    cause = "too few or collinear training rows, or values that the formula cannot take"
    if levels:
        cause = f"levels absent from the training rows: {listing(dict.fromkeys(levels))}"
    if len(lost) == usable:
        raise DataError(f"No held-out row can be predicted, for {cause}. Use a smaller model, or other folds.")
    if len(lost):
        warn(
            f"Rows {listing(lost, 5)} cannot be predicted when held out, for {cause}. "
            "Their predictions are NaN, and the error is the mean over the other rows."
        )
