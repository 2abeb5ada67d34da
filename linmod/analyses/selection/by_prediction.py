"""The choice of one of the best subsets by its error of prediction, and the record that repeats that choice."""

import itertools
from collections.abc import Iterator
from dataclasses import field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import Expression

from linmod.analyses.selection import prediction_errors
from linmod.analyses.selection.model_space import with_kept
from linmod.analyses.selection.subsets import SubsetSearch, best_subsets
from linmod.analyses.selection.sweep import TIE
from linmod.errors import DataError, LinmodError, check_count
from linmod.fit import SEED, Fit, Folds, Score
from linmod.fit.lazy_tables import gathered
from linmod.fit.splitters import as_pairs, is_splitter, labels_of
from linmod.frames.partitions import as_partitions
from linmod.frames.queries import as_query
from linmod.frames.source import Source
from linmod.frames.tables import is_sequence

type ErrorCriterion = Literal["press", "cv", "1se", "validation"]

BY_FOLDS = ("cv", "1se")
TAKEN_BY = dict.fromkeys(["folds", "groups", "seed", "repeat_search"], BY_FOLDS) | {"data": ("validation",)}
DEFAULTS = {"repeat_search": True}  # the others are None
MAX_SCORED = 10_000  # subsets, each of which is fitted


class Scoring(NamedTuple):
    """The arguments of `best`."""

    criterion: str
    size: int | None
    folds: Any
    groups: Any
    seed: int | None
    data: Any
    repeat_search: bool

    def check(self) -> None:
        for name, criteria in TAKEN_BY.items():
            if getattr(self, name) is not DEFAULTS.get(name) and self.criterion not in criteria:
                wanted = " or ".join(map(repr, criteria))
                raise LinmodError(f"{name}= goes with the criterion {wanted}, not {self.criterion!r}.")
        if self.criterion == "validation" and self.data is None:
            raise LinmodError("The criterion 'validation' needs rows to validate on: best('validation', data=other).")

    @property
    def repeats_search(self) -> bool:
        return self.criterion in BY_FOLDS and self.repeat_search


class _ByRow(NamedTuple):
    """Labels that were given as an array. The index finds them again among other rows."""

    labels: pd.Series | None  # unless they were positions, or the index has repeats

    def among(self, source: Source) -> np.ndarray:
        if self.labels is None:
            raise LinmodError(
                "The subset was chosen on folds that go by position, which other rows cannot follow. "
                "Choose it with a count of folds, a splitter, or the name of a column."
            )
        return self.labels.reindex(source.index).to_numpy()


class ScoredSearch(SubsetSearch):
    """Arrays have an entry for each model listed. It is NaN for one that has no score."""

    scoring: Scoring = field(kw_only=True)
    score: np.ndarray = field(kw_only=True)
    std_error: np.ndarray | None = field(kw_only=True)
    folds: int | None = field(kw_only=True)
    chosen: int = field(kw_only=True)

    def to_frame(self) -> pd.DataFrame:
        order = self.models.ranked(self.sort)
        errors = {} if self.std_error is None else {"std_error": self.std_error[order]}
        return super().to_frame().assign(score=self.score[order], **errors, chosen=order == self.chosen)

    def _fit(self) -> Fit:
        space = self.models.space
        return space.fit(list(itertools.compress(space.terms, self.models.members[self.chosen])), self)

    def repeat(self, origin: Fit) -> Fit:
        origin, old = with_kept(origin, self.keep), self.scoring
        again = best_subsets(origin, self.keep, self.limit, self.nbest, self.sort)
        folds, groups = (
            given.among(origin.rows.head()) if isinstance(given, _ByRow) else given for given in (old.folds, old.groups)
        )
        if isinstance(folds, int | np.integer):
            folds = min(int(folds), origin.nobs)
        size = old.size and min(old.size, again.max_size)
        return scored(again, old._replace(folds=folds, groups=groups, size=size))._fit()


def scored(search: SubsetSearch, scoring: Scoring) -> ScoredSearch:
    models, std_error, count = search.models, None, None
    sizes = models.column("size")
    if scoring.size is not None:
        check_count("size", scoring.size, sizes.min(), sizes.max())
    if len(sizes) > MAX_SCORED and not scoring.repeats_search:
        raise LinmodError(f"{len(sizes):,} subsets are listed, and at most {MAX_SCORED:,} are scored. Lower nbest.")
    if scoring.criterion == "press":
        score = prediction_errors.left_out(models)
    elif scoring.criterion == "validation":
        scoring = scoring._replace(data=_held(scoring.data))
        score = prediction_errors.on_other_rows(models, scoring.data)
    else:
        largest = gathered(search.origin)
        sample = largest.sample(f"The criterion {scoring.criterion!r}")
        given, are_pairs = as_pairs(min(10, largest.nobs) if scoring.folds is None else scoring.folds)
        folds = Folds.of(sample, given, SEED if scoring.seed is None else scoring.seed, scoring.groups)
        (score, std_error, _), count = _cross_validated(search, largest, folds, scoring.repeats_search), folds.count
        source, by_position = sample.frame.source, are_pairs or isinstance(given, Iterator)
        kept = _ByRow(None) if by_position else _repeatable("folds", given, source)
        scoring = scoring._replace(folds=kept, groups=_repeatable("groups", scoring.groups, source))
    allowed = score if scoring.size is None else np.where(sizes == scoring.size, score, np.nan)
    chosen = _simplest(allowed, std_error if scoring.criterion == "1se" else None)
    found = {"scoring": scoring, "score": score, "std_error": std_error, "folds": count, "chosen": chosen}
    return ScoredSearch.of_parent(search, **found)


def _cross_validated(search: SubsetSearch, largest: Fit, folds: Folds, repeat_search: bool) -> Score:
    """Each fold may find another best subset of a size, so the score is that of the size. It goes to the best one."""
    models = search.models
    if not repeat_search:
        return prediction_errors.in_folds(largest, folds, lambda _: models.members)
    sizes, firsts = np.unique(models.column("size"), return_index=True)

    def best_of_each_size(trained: Fit) -> np.ndarray:
        """Fewer rows may not allow the largest sizes, which then get the largest that they do."""
        found = best_subsets(trained, search.keep, search.max_size, 1, "size").models
        return found.members.take(found.column("size").searchsorted(sizes), axis=0, mode="clip")

    by_size = prediction_errors.in_folds(largest, folds, best_of_each_size)
    mse, std_error = np.full((2, len(models.rss)), np.nan)
    mse[firsts], std_error[firsts] = by_size.mse, by_size.std_error
    return Score(mse, std_error, by_size.weight)


def _simplest(score: np.ndarray, std_error: np.ndarray | None) -> int:
    """The first that scores best, or within a standard error of it. The models are listed by size."""
    if np.isnan(score).all():
        raise DataError("PRESS has no value: some row cannot be predicted without itself. Use 'cv', or 'bic'.")
    best = np.nanargmin(score)
    limit = score[best] * (1 + TIE)
    if std_error is not None:
        error = std_error[best]
        limit += np.nan_to_num(error)
    return int(np.argmax(score <= limit))


def _held(data: Any) -> Any:
    """The choice may be repeated later, so a table is copied or watched as a model's own is."""
    if isinstance(data, Source):
        data.check_unchanged()
    return data if isinstance(data, Source) or as_query(data) or as_partitions(data) else Source(data, held=True)


def _repeatable(name: str, given: Any, source: Source) -> Any:
    if is_splitter(given) or not (isinstance(given, Expression) or is_sequence(given)):
        return given
    labels = labels_of(name, given, source)
    return _ByRow(labels.set_axis(source.index) if source.index.is_unique else None)
