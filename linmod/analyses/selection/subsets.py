"""Exact best subsets of a model's terms, with every criterion."""

import itertools
import math
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from linmod.analyses.selection.best_so_far import BestBySize, BestByWidth
from linmod.analyses.selection.branch_and_bound import search
from linmod.analyses.selection.model_space import ModelSpace, with_kept
from linmod.analyses.selection.sweep import gather
from linmod.errors import LinmodError, check_choice, check_count, choices
from linmod.fit import CRITERIA, Fit
from linmod.frozen import Frozen

type SubsetCriterion = Literal["rss", "r_squared", "adj_r_squared", "cp", "aic", "bic", "sawa_bic", "posterior"]

SORTS = ("size", *choices(SubsetCriterion))
MAX_TERMS = 60  # that the bounds may get through; the search itself refuses data on which they will not
MAX_TRIED = 1_000_000_000  # subsets, when they cannot
MAX_LISTED = 200_000


class Models(Frozen):
    """Some models of a space. `members` has a row of flags for each."""

    space: ModelSpace
    members: np.ndarray
    rss: np.ndarray
    rank: np.ndarray

    def column(self, name: str) -> np.ndarray:
        if name == "size":
            return self.members.sum(axis=1)
        return self.rss if name == "rss" else self.space.score(name, self.rss, self.rank)

    def ranked(self, name: str) -> np.ndarray:
        """Best first, and those that have no value last."""
        return np.argsort(self.column(name) * (1 if name == "size" else CRITERIA[name].sign), kind="stable")


class SubsetSearch(Frozen):
    models: Models
    keep: str | None
    max_size: int
    limit: int | None  # the user's, which alone holds in a fold: there an earlier search may leave more terms
    nbest: int
    sort: str
    pick: tuple[str, int | None] | None = None  # the arguments of `best`, in the record of the model that it gave

    @property
    def origin(self) -> Fit:
        return self.models.space.largest

    def to_frame(self) -> pd.DataFrame:
        models, labels = self.models, np.array(self.origin.terms.labels, dtype=object)
        order = models.ranked(self.sort)
        members = [tuple(labels[flags]) for flags in models.members[order]]
        terms = pd.Series(members, dtype=object)
        columns = {name: models.column(name)[order] for name in SORTS}
        return pd.DataFrame({"size": columns.pop("size"), "terms": terms, **columns})

    def repeat(self, origin: Fit) -> Fit:
        """The same search and choice, on another fit of the same formula."""
        assert self.pick is not None
        (criterion, size), origin = self.pick, with_kept(origin, self.keep)
        again = best_subsets(origin, self.keep, self.limit, self.nbest, self.sort)
        return again._choose(criterion, size and min(size, again.max_size))

    def _choose(self, criterion: str, size: int | None) -> Fit:
        models = self._contenders if size is None else self.models
        order, sizes = models.ranked(criterion), models.column("size")
        if size is not None:
            check_count("size", size, sizes.min(), sizes.max())
            of_that_size = sizes[order] == size
            order = order[of_that_size]
        elif np.isnan(models.column(criterion)).all():
            raise LinmodError(
                f"{criterion} needs a residual variance, and the model has none. Use fewer terms, or 'bic'."
            )
        best = int(order[0])
        inside = models.members[best].tolist()
        terms = list(itertools.compress(models.space.terms, inside))
        return models.space.fit(terms, replace(self._unpicked(), pick=(criterion, size)))

    def _unpicked(self) -> SubsetSearch:
        """Without what a report or an earlier choice has added."""
        return SubsetSearch(self.models, self.keep, self.max_size, self.limit, self.nbest, self.sort)

    @cached_property
    def _contenders(self) -> Models:
        """Where terms differ in width, a subset that is not listed may still win by having fewer columns."""
        listed, space = self.models, self.models.space
        forced = space.forced(self.keep)
        widths = np.array([len(layout.columns) for layout in self.origin.blueprint.layouts], int)[~forced]
        if len(set(widths)) < 2:
            return listed
        front = _run(space, forced, BestByWidth(widths, self.max_size - forced.sum()))
        members = np.vstack([listed.members, front.members])
        return Models(space, members, np.append(listed.rss, front.rss), np.append(listed.rank, front.rank))


def best_subsets(fit: Fit, keep: str | None, max_size: int | None, nbest: int, sort: str) -> SubsetSearch:
    check_count("nbest", nbest)
    check_choice("sort", sort, SORTS)
    space = ModelSpace.of(fit)
    forced = space.forced(keep)
    held, count = int(forced.sum()), int((~forced).sum())
    if max_size is not None:
        check_count("max_size", max_size, least=held)
    room = count if max_size is None else min(max_size - held, count)
    if not fit.df_residual:  # larger subsets all fit exactly
        room = max(min(room, space.room - 1 - space.submodel(np.flatnonzero(forced)).rank), 0)
    _check_effort(fit, count, room, nbest)
    models = _run(space, forced, BestBySize(count, room, nbest))
    return SubsetSearch(models, keep, held + room, max_size, nbest, sort)


def _check_effort(fit: Fit, count: int, room: int, nbest: int) -> None:
    if count > MAX_TERMS or not fit.df_residual:
        tried = 0
        for size in range(room + 1):
            if (tried := tried + math.comb(count, size)) > MAX_TRIED:
                raise LinmodError(
                    f"An exact search among {count:,} terms on {fit.nobs:,} rows is out of reach. The limit is "
                    f"{MAX_TERMS} terms with fewer columns than rows, or else {MAX_TRIED:,} subsets. Set max_size to "
                    f"{size - 1} or less (plus any terms kept), or use step or lasso."
                )
    if sum(min(nbest, math.comb(count, size)) for size in range(room + 1)) > MAX_LISTED:
        raise LinmodError(f"The list would pass the limit of {MAX_LISTED:,} models. Lower nbest or max_size.")


def _run(space: ModelSpace, forced: np.ndarray, best: BestBySize) -> Models:
    base, free = space.submodel(np.flatnonzero(forced)), np.flatnonzero(~forced)
    columns, edges = gather([space.columns[t] for t in free])
    table, unit = base.residuals[[*columns, -1]], max(base.rss, space.noise * 1e22)
    table[-1] /= np.sqrt(unit)
    search(table, edges, space.needs[np.ix_(free, free)], best, bounded=space.largest.df_residual > 0)
    scaled, chosen = zip(*best.winners())
    members = np.tile(forced, (len(chosen), 1))
    members[:, free] = chosen
    rss, rank = np.multiply(scaled, unit), base.rank + members[:, free] @ np.diff(edges)
    for i in range(0 if space.independent else len(chosen)):  # the search does not count aliased columns
        model = base.add(j for t in free[chosen[i]] for j in space.columns[t])
        rss[i], rank[i] = model.rss, model.rank
    order = np.lexsort([np.maximum(rss, space.noise), members.sum(axis=1)])
    return Models(space, members[order], rss[order], rank[order])
