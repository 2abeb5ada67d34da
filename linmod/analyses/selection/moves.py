"""The models one term away from a given one: `drop1`, `add1`, and each turn of a stepwise search."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linmod.analyses.selection.model_space import ModelSpace, Scope, margins, offered, right_side, widened
from linmod.analyses.selection.submodel import Submodel
from linmod.errors import LinmodError
from linmod.fit import Candidates, Fit, f_tail, ratio
from linmod.fit.f_tests import of_terms
from linmod.formula.terms import Term
from linmod.frozen import Frozen


class Moves(NamedTuple):
    """One entry for each term. `rss` and `rank` are those of the model that the move leads to."""

    term: np.ndarray
    entering: np.ndarray
    df: np.ndarray
    sum_sq: np.ndarray
    rss: np.ndarray
    rank: np.ndarray

    def take(self, which: Any) -> Moves:
        return Moves(*(field[which] for field in self))

    def f_test(self, space: ModelSpace, rss: float, rank: int) -> tuple[np.ndarray, np.ndarray]:
        """The partial F from a model of this RSS and rank, with the error of the larger model, and its p-value."""
        df_residual = space.room - np.maximum(self.rank, rank)
        smaller = np.minimum(self.rss, rss)
        variance = ratio(np.maximum(smaller, space.noise), df_residual)
        f = ratio(np.where(self.sum_sq > space.noise, self.sum_sq, 0.0), self.df) / variance
        return f, f_tail(f, self.df, df_residual)


def moves(space: ModelSpace, model: Submodel, leaving: Sequence[int], entering: Sequence[int]) -> Moves:
    parts = [(np.empty(0, int), np.empty(0), np.empty(0))]
    if leaving:
        parts.append(model.deletions([space.columns[t] for t in leaving]))
    if entering:
        parts.append(model.additions([space.columns[t] for t in entering], space.independent))
    df, sum_sq, rss = map(np.concatenate, zip(*parts))
    enters = np.arange(len(df)) >= len(leaving)
    return Moves(np.array([*leaving, *entering], int), enters, df, sum_sq, rss, model.rank + np.where(enters, df, -df))


class TermChanges(Frozen):
    origin: Fit
    adding: bool
    terms: list[str]
    columns: dict[str, np.ndarray]


def drop1(fit: Fit, scope: Scope) -> TermChanges:
    scope, space = right_side("scope", scope), ModelSpace.of(fit, recode=False)
    if scope is None:
        leaving = np.flatnonzero(~space.needs.any(axis=0)).tolist()
    else:
        leaving = space.positions(fit.terms.update(f". ~ {scope}").terms)
    return _tabulate(fit, space, leaving, [])


def add1(fit: Fit, scope: Scope) -> TermChanges:
    terms = offered(fit, right_side("scope", scope) or "1")
    have = set(map(frozenset, fit.terms.terms))
    absent: list[Term] = [term for term in terms.terms if frozenset(term) not in have]
    if not absent:
        raise LinmodError("The scope has no term that the model lacks. Name some to try, as in add1('~ . + x').")
    addable = [term for term, needs in zip(absent, margins(absent)) if not needs.any()]
    space = ModelSpace.of(widened(fit, terms, addable), recode=False)
    return _tabulate(fit, space, [], space.positions(addable))


def partial_tests(
    origin: Fit, space: ModelSpace, members: list[int], model: Submodel, found: Moves
) -> tuple[np.ndarray, np.ndarray]:
    """F and p for each move, in the larger of its two models, under the kind of covariance that `origin` has."""

    @functools.cache
    def fitted(*added: int) -> Fit:
        return space.largest.restrict(space.terms[t] for t in (*members, *added)).like(origin)

    terms = ((fitted(t) if enters else fitted(), space.terms[t]) for t, enters in zip(found.term, found.entering))
    return of_terms(origin, found.df, lambda: found.f_test(space, model.rss, model.rank), terms)


def _tabulate(fit: Fit, space: ModelSpace, leaving: list[int], entering: list[int]) -> TermChanges:
    members = space.positions(fit.terms.terms)
    model = space.submodel(members)
    found = moves(space, model, leaving, entering)
    f, p = partial_tests(fit, space, members, model, found)
    rss, rank = np.append(model.rss, found.rss), np.append(model.rank, found.rank)
    columns = {"df": found.df, "sum_sq": np.where(found.df > 0, found.sum_sq, 0.0), "f": f, "p": p}
    columns = {name: np.append(np.nan, values) for name, values in columns.items()}
    columns |= {"rss": rss, "aic": Candidates(rss, space.largest.nobs, rank + space.absorbed).score("aic")}
    columns = {name: columns[name] for name in ("df", "sum_sq", "rss", "aic", "f", "p")}
    labels = [space.largest.terms.labels[t] for t in found.term]
    return TermChanges(fit, bool(entering), labels, columns)
