"""Which rows are held out together, which of them can be predicted, and the score: one rule for every model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import Expression

from linmod.errors import DataError, LinmodError, check_count, generator, listing, suggestion, warn
from linmod.fit.sample import Sample
from linmod.fit.splitters import Pair, as_pairs, is_splitter, labels_of, read_pairs, split_by
from linmod.formula.values import categories
from linmod.frames.columns import read_factor
from linmod.frames.factor import Factor, sort_levels
from linmod.frames.source import Source
from linmod.frozen import Frozen
from linmod.solve.design import rows_by_code

SEED = 0


class LoneLevels(NamedTuple):
    """The rows whose level, or cell of an interaction, occurs in their fold only. No training row speaks of them."""

    rows: np.ndarray  # a mask; or one for each fold, if they are pairs
    levels: list[str]

    @classmethod
    def of(cls, sample: Sample, unseen: Callable[[tuple[str, ...], np.ndarray], np.ndarray]) -> LoneLevels:
        """`unseen` takes some factors and each row's cell among them, and gives the mask or masks."""
        rows, levels = np.zeros(sample.design.n, bool), []
        for labels, factors, cells in cells_by_factors(sample):
            lone = unseen(labels, cells)
            found = np.flatnonzero(np.atleast_2d(lone & ~rows).any(axis=0))
            rows = rows | lone
            codes = [factor.codes[found] for factor in factors]
            named = zip(*([factor.levels[code] for code in own.tolist()] for factor, own in zip(factors, codes)))
            levels += [f"{':'.join(labels)} = {':'.join(cell)}" for cell in dict.fromkeys(named)]
        return cls(rows, levels)

    def of_fold(self, fold: int) -> np.ndarray:
        return self.rows if self.rows.ndim == 1 else self.rows[fold]


def cells_by_factors(sample: Sample) -> Iterator[tuple[tuple[str, ...], list[Factor], np.ndarray]]:
    """For each factor, and each set of them that a term crosses: their labels, their values, and each row's cell."""
    codings, terms = sample.blueprint.codings, sample.blueprint.terms.terms
    crossings = [tuple(filter(codings.__contains__, term)) for term in terms] if codings else []
    for labels in dict.fromkeys([*((label,) for label in codings), *filter(None, crossings)]):
        factors = [categories(sample.values[label]) for label in labels]
        sizes = [len(factor.levels) for factor in factors]
        yield labels, factors, np.ravel_multi_index([factor.codes for factor in factors], sizes, mode="clip")
    for node, factors, grouping in zip(sample.blueprint.terms.absorbed, sample.frame.absorbed, sample.frame.groupings):
        yield (node.label,), factors, grouping.codes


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
    """A code from 0 to K − 1 for each row of the data, or −1 for one that is in no fold. No fold is empty.

    Mostly each fold is predicted from all the others, as closed forms need. Otherwise, as when they go forward in time,
    there are `pairs`, which may hold a row out several times or never. The code of every used row is then 0.
    """

    codes: np.ndarray
    count: int
    pairs: list[Pair] | None = None

    @classmethod
    def deal(
        cls, folds: Any, source: Source, used: np.ndarray | None = None, seed: int = SEED, groups: Any = None
    ) -> Folds:
        """`folds` is a count, "loo", a column, one label for each row, a splitter, or pairs of positions."""
        used, random = np.ones(source.n, dtype=bool) if used is None else used, generator(seed)
        if is_splitter(folds):
            return cls._of_pairs(read_pairs(split_by(folds, source, groups), source, used), used)
        if groups is not None:
            raise LinmodError("groups goes with a splitter such as GroupKFold(5). To hold out each group, use folds=.")
        folds, are_pairs = as_pairs(folds)
        if are_pairs:
            return cls._of_pairs(read_pairs(folds, source, used), used)
        codes, rows = np.full(source.n, -1), slice(None) if used.all() else used
        codes[rows] = _codes(folds, source, rows, random)
        return cls(codes, int(codes.max()) + 1)

    @classmethod
    def _of_pairs(cls, pairs: list[Pair], used: np.ndarray) -> Folds:
        codes = np.full(len(used), -1)
        for number, pair in enumerate(pairs):
            codes[pair.held_out] = number
        once_each = sum(len(pair.held_out) for pair in pairs) == np.count_nonzero(codes >= 0) == np.count_nonzero(used)
        if once_each and all(pair.training is None for pair in pairs):
            return cls(codes, len(pairs))
        return cls(np.where(used, 0, -1), len(pairs), pairs)

    @classmethod
    def of(cls, sample: Sample, folds: Any, seed: int = SEED, groups: Any = None) -> Folds:
        """Among the rows that a model uses."""
        return cls.deal(folds, sample.frame.source, sample.problem.used, seed, groups)

    @cached_property
    def held_out(self) -> list[np.ndarray]:
        return [pair.held_out for pair in self.pairs] if self.pairs else rows_by_code(self.codes, self.count)

    def training(self, fold: int) -> np.ndarray:
        if self.pairs and (given := self.pairs[fold].training) is not None:
            return given
        others = self.codes >= 0
        others[self.held_out[fold]] = False
        return np.flatnonzero(others)

    def lone_levels(self, sample: Sample) -> LoneLevels:
        return LoneLevels.of(sample, lambda _, cells: self._unseen(cells))

    def _unseen(self, cells: np.ndarray) -> np.ndarray:
        """The rows whose cell their training rows lack."""
        lone = np.zeros((self.count, len(cells)) if self.pairs else len(cells), bool)
        if self.pairs:
            for fold, rows in enumerate(self.held_out):
                lone[fold, rows] = ~np.isin(cells[rows], cells[self.training(fold)])
        else:
            used = self.codes >= 0
            lone[used] = in_one_fold(cells[used], self.codes[used])
        return lone


def in_one_fold(cells: np.ndarray, folds: np.ndarray) -> np.ndarray:
    some_fold = np.zeros(cells.max() + 1, int)
    some_fold[cells] = folds
    return np.bincount(cells, folds != some_fold[cells])[cells] == 0


def _codes(folds: Any, source: Source, rows: np.ndarray | slice, random: np.random.Generator) -> np.ndarray:
    n = source.n if isinstance(rows, slice) else int(np.count_nonzero(rows))
    if n < 2:
        raise DataError(f"Cross-validation needs at least 2 usable rows; there are {n}.")
    if isinstance(folds, str) and folds == "loo":
        return np.arange(n)
    if isinstance(folds, str):
        check_column(folds, source)
    if isinstance(folds, str | Expression) or pd.api.types.is_list_like(folds):
        return _from_labels(labels_of("folds", folds, source).iloc[rows])
    return at_random(n, check_count("folds", folds, least=2, most=n), random).astype(np.intp)


def at_random(n: int, count: int, random: np.random.Generator) -> np.ndarray:
    """Folds as equal as they can be, in the smallest integers that hold them."""
    in_turn = np.tile(np.arange(count, dtype=np.min_scalar_type(count)), n // count + 1)
    return random.permutation(in_turn[:n])


def check_column(name: str, source: Source) -> None:
    if name not in source:
        raise LinmodError(
            f"folds must be a count, 'loo', a column, one label for each row, a splitter or pairs of positions; got "
            f"{name!r}.{suggestion(name, ['loo', *source.names])}"
        )


def _from_labels(labels: pd.Series) -> np.ndarray:
    factor = read_factor(labels, "folds")
    distinct = sort_levels(factor.present(), factor.order)
    codes = factor.recode(distinct).codes.astype(np.intp, copy=False)
    check_labelled(codes)
    check_several(len(distinct))
    return codes


def check_labelled(codes: np.ndarray) -> None:
    if codes.min(initial=0) < 0:
        raise DataError(f"folds has no label for {np.sum(codes < 0):,} rows. Give every row a fold.")


def check_several(count: int) -> None:
    if count < 2:
        raise DataError("folds puts every row in one fold, which leaves none to fit on. Give at least two labels.")


@contextmanager
def naming_fold(number: int, count: int) -> Iterator[None]:
    """An error says which fold was held out. `number` counts from 0."""
    try:
        yield
    except LinmodError as error:
        raise type(error)(f"With fold {number + 1} of {count} held out: {error}") from None


def report_unpredicted(lost: pd.Index | int, any_predicted: bool, levels: list[str]) -> None:
    """`lost` is the labels of the rows; or their number, if they came in chunks."""
    cause = "too few or collinear training rows, or values that the formula cannot take"
    if levels:
        cause = f"levels absent from the training rows: {listing(dict.fromkeys(levels))}"
    if not any_predicted:
        raise DataError(f"No held-out row can be predicted, for {cause}. Use a smaller model, or other folds.")
    if isinstance(lost, int):
        if lost:
            warn(f"{lost:,} of the rows cannot be predicted when held out, for {cause}. The error leaves them out.")
    elif len(lost):
        warn(
            f"Rows {listing(lost, 5)} cannot be predicted when held out, for {cause}. "
            "Their predictions are NaN, and the error is the mean over the other rows."
        )
