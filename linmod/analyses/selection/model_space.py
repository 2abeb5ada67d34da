"""The models that a search can reach: subsets of the terms of a largest model, all on its rows."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from linmod.analyses.selection.submodel import Submodel
from linmod.errors import LinmodError, as_list, listing, suggestion, warn
from linmod.fit import Candidates, Fit, Fitted
from linmod.fit.core import Search
from linmod.fit.linear import PERFECT
from linmod.fit.refusals import require_least_squares
from linmod.formula.bar import split_at_bar
from linmod.formula.blueprint import Blueprint
from linmod.formula.syntax import parse_formula
from linmod.formula.terms import Term, Terms, read_terms
from linmod.frozen import Frozen
from linmod.solve.solution import Solution
from linmod.solve.triangle import TINY

type Scope = str | Sequence[str] | Fitted | None  # a formula, a term, a list of terms, or a model

IN_DEPENDENCY = 1e-3  # the length given to such a column, so that a remainder of 1e-8 of it counts as none
SWEEP_NOISE = 1e-26  # the share of the total sum of squares that a search's rounding can reach


class ModelSpace(Frozen):
    """A model is one flag for each term of `largest`. `columns` places each term in `table`."""

    largest: Fit
    table: np.ndarray
    columns: list[list[int]]

    @classmethod
    def of(cls, largest: Fit, *, recode: bool = True) -> ModelSpace:
        """With `recode`, a subset spans what `lm` would fit for it; without, just its own columns, as in R's drop1."""
        _check_method(largest)
        table, lengths = _exact_table(largest.solution)
        columns = [list(layout.columns) for layout in largest.blueprint.layouts]
        lent = _lend_margins(largest.blueprint, table, columns) if recode else []
        if lent:
            table = np.hstack([table[:, :-1], *lent, table[:, -1:]])
            lengths = np.full(table.shape[1] - 1, IN_DEPENDENCY)
        norms = np.linalg.norm(table[:, :-1], axis=0)
        table[:, :-1] *= lengths / np.where(norms > 0, norms, 1.0)
        return cls(largest, table, columns)

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.largest.terms.terms

    @property
    def absorbed(self) -> int:
        """The rank of the absorbed factors, which every model has beside that of its columns."""
        return self.largest.rank - self.largest.solution.rank

    @property
    def room(self) -> int:
        """The rank of columns that would fit the rows exactly."""
        return self.largest.nobs - self.absorbed

    @cached_property
    def independent(self) -> bool:
        return self.largest.solution.rank == self.table.shape[1] - 1

    @cached_property
    def needs(self) -> np.ndarray:
        return margins(self.terms)

    @cached_property
    def total(self) -> float:
        return self.largest.model_ss + self.largest.rss

    @cached_property
    def noise(self) -> float:
        """The size of a sum of squares that is only rounding."""
        fit = self.largest
        return SWEEP_NOISE * self.total + PERFECT * fit.y_mean**2 * fit.triangle.weight_sum + TINY

    def submodel(self, members: Iterable[int]) -> Submodel:
        intercept = [0] * self.largest.terms.intercept
        return Submodel(self.table).add([*intercept, *(j for t in members for j in self.columns[t])])

    def score(self, criterion: str, rss: Any, rank: Any, press: Callable[[], Any] = lambda: np.nan) -> np.ndarray:
        """Exact fits tie in RSS, so that the smallest of them wins."""
        fit, rss, rank = self.largest, np.maximum(rss, self.noise), rank + self.absorbed
        if criterion in ("aic", "bic", "posterior"):  # a model without residuals has no likelihood
            rss = np.where(np.less(rank, fit.nobs), rss, np.nan)
        variance = max(fit.rss, self.noise) / (fit.df_residual or np.nan)
        return Candidates(rss, fit.nobs, rank, self.total, fit.terms.has_constant, lambda: variance, press).score(
            criterion
        )

    def positions(self, terms: Iterable[Term], argument: str = "scope") -> list[int]:
        known = {frozenset(term): t for t, term in enumerate(self.terms)}
        found = []
        for term in terms:
            if frozenset(term) not in known:
                label, labels = ":".join(term), self.largest.terms.labels
                raise LinmodError(
                    f"{argument} names {label!r}, which is not a term of the model.{suggestion(label, labels)} "
                    f"Its terms: {listing(labels, 20) or 'none'}."
                )
            found.append(known[frozenset(term)])
        return found

    def forced(self, keep: str | None) -> np.ndarray:
        """Flags of the terms to keep, and of their margins."""
        flags = np.zeros(len(self.terms), bool)
        if keep is not None:
            flags[self.positions(read_terms(f"~ {keep}").terms, "keep")] = True
        return flags | (flags @ self.needs)

    def written(self, terms: Sequence[Term]) -> Terms:
        """The formula of some terms, in the order given."""
        whole = self.largest.terms
        order = [*dict.fromkeys(label for term in terms for label in term), *whole.offsets]
        variables = {label: whole.variables[label] for label in order}
        return replace(whole, terms=tuple(terms), variables=variables).keep(terms)

    def fit(self, terms: Sequence[Term], search: Search) -> Fit:
        """The model of some terms, with the record of its search and the kind of covariance that this began with."""
        written, old = self.written(relabelled(terms)), self.largest.blueprint
        reordered = replace(self.largest, blueprint=replace(old, spec=replace(old.spec, terms=written)))
        return replace(reordered.restrict(written.terms).like(search.origin), search=search)


def _check_method(fit: Fit) -> None:
    require_least_squares(
        fit,
        "Choosing among terms",
        "the residual sums of squares of submodels, all with the same weights",
        "Test terms with anova(type=2), compare models by anova() or cross_validate(), or search with lm() first.",
    )


def relabelled(terms: Sequence[Term]) -> list[Term]:
    """As R's `update` leaves them: by size, and each with its variables in the order of their first appearance."""
    if all(len(term) == 1 for term in terms):
        return list(terms)
    terms = sorted(terms, key=len)
    order = {label: i for i, label in enumerate(dict.fromkeys(label for term in terms for label in term))}
    return [tuple(sorted(term, key=order.__getitem__)) for term in terms]


def margins(terms: Sequence[Term]) -> np.ndarray:
    """Entry (i, j) says that term j lies within term i."""
    needs = np.zeros((len(terms), len(terms)), bool)
    sizes = np.array([len(term) for term in terms])
    if (sizes > 1).any():
        shared = sorted({label for term in terms if len(term) > 1 for label in term})
        holds = np.array([[label in term for label in shared] for term in terms], dtype=np.float32)
        needs[sizes > 1] = holds[sizes > 1] @ holds.T == sizes
        np.fill_diagonal(needs, False)
    return needs


def right_side(argument: str, given: Any) -> str | None:
    """A formula, a model, a term or a list of terms, as the right side of a formula."""
    given = getattr(given, "formula", given)
    if given is None or isinstance(given, str):
        return re.sub(r"^(`[^`]*`|[^`~])*~", "", given) if given else None
    if isinstance(given, Mapping):
        raise LinmodError(f"{argument} cannot be a dict. Pass the upper model as scope=, and the lower as keep=.")
    terms = as_list(given)
    if not all(isinstance(term, str) for term in terms):
        raise LinmodError(f"{argument} must be a formula such as '~ a + b', or a list of terms; got {given!r:.80}.")
    return " + ".join(terms or ["1"])


def offered(fit: Fit, scope: str) -> Terms:
    """The terms of a scope and of the fit, labelled as in the scope, where `.` stands for the fit's."""
    before, after = split_at_bar(parse_formula(f"~ {scope}")[1])
    terms = fit.terms.update(f". ~ {before.label} + . | {after.label}" if after else f". ~ {scope} + .")
    if terms.bar != fit.terms.bar:
        raise LinmodError("A search cannot change the absorbed factors. Put them in the model's own formula.")
    if set(terms.offsets) != set(fit.terms.offsets):
        raise LinmodError("A search cannot add an offset. Put it in the model's own formula.")
    return terms


def widened(fit: Fit, terms: Terms, wanted: Iterable[Term]) -> Fit:
    """The fit with more terms after its own, on those of its rows that are complete for them."""
    _check_method(fit)
    have = set(map(frozenset, fit.terms.terms))
    if not (extra := [term for term in wanted if frozenset(term) not in have]):
        return fit
    order = tuple(sorted([*fit.terms.terms, *extra], key=len))
    union = replace(terms, terms=order, intercept=fit.terms.intercept).keep(order)
    # Variables that the formula subtracts still decide which rows are complete.
    largest = fit.refit(replace(union, variables=fit.terms.variables | union.variables), first=True)
    if largest.nobs != fit.nobs:
        warn(
            f"Every model is judged on the {largest.nobs} rows that are complete for the scope; the fit has {fit.nobs}."
        )
    return largest


def with_kept(fit: Fit, keep: str | None) -> Fit:
    """In a fold, an earlier search may have dropped terms that this one must keep."""
    if keep is None:
        return fit
    terms = offered(fit, keep)
    return widened(fit, terms, terms.terms)


def _exact_table(solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    """The triangle with the fit's dependencies made exact, and the length to give each column.

    The lengths set what the searches take for aliased: a remainder of 1e-8 for a column that is in a dependency, and
    in effect nothing for the others.
    """
    triangle, kept, aliased = solution.triangle, solution.kept, solution.aliased
    table = np.zeros((solution.rank + 1, len(triangle.r)))
    table[:-1, :-1], table[:-1, -1], table[-1, -1] = solution.r, solution.effects, np.sqrt(solution.rss)
    involved = aliased.copy()
    if aliased.any():
        norms = np.linalg.norm(triangle.r, axis=0)[:-1]
        noise = solution.noise[:, None]
        dependent = solution.r[:, aliased]
        weights = solution.inverse @ dependent
        # Rounding lends an aliased column a trace of every other, which a submodel would mistake for a direction.
        weights[abs(weights) * norms[kept, None] <= noise[aliased].T + noise[kept].T @ abs(weights)] = 0
        table[:-1, :-1][:, aliased] = solution.r[:, kept] @ weights
        involved[kept] = weights.any(axis=1)
    return table, np.where(involved, IN_DEPENDENCY, 1 / IN_DEPENDENCY)


def _lend_margins(blueprint: Blueprint, table: np.ndarray, columns: list[list[int]]) -> list[np.ndarray]:
    """Extra columns for the terms that would be coded more fully if an earlier term left; extends `columns`.

    In `0 + a + b` the indicators of `a` sum to the constant, so `b` gets contrasts. Alone, `b` needs that constant.
    """
    implied: dict[frozenset[str], np.ndarray] = {}
    lent, width = [], blueprint.width
    for layout, own in zip(blueprint.layouts, columns):
        for axis, label in enumerate(layout.term):
            rest = frozenset(layout.term) - {label}
            if label in layout.indicators:
                grid = np.reshape(layout.columns, blueprint.sizes(layout), order="F")
                implied.setdefault(rest, table[:, grid].sum(axis=axis + 1).reshape(len(table), -1))
            elif label in blueprint.codings and rest in implied:
                lent.append(implied[rest])
                own.extend(range(width, width + lent[-1].shape[1]))
                width += lent[-1].shape[1]
    return lent
