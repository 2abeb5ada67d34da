"""The numbers that PROC GLM and PROC REG show beyond R's summary."""

import itertools
from typing import NamedTuple

import numpy as np

from linmod.analyses.anova.numbers import TermTests, adjusted, sequential
from linmod.fit import Fit, divide, estimate, t_tails
from linmod.fit.overparametrised import overparametrise
from linmod.formula.blueprint import Blueprint


class Glm(NamedTuple):
    """The tables by term, and the solution with a parameter for every level."""

    tables: list[TermTests]
    parameters: list[tuple[tuple[str, ...], tuple[str, ...]]]  # a term's variables, and the level of each
    estimate: np.ndarray
    std_error: np.ndarray
    t: np.ndarray
    p: np.ndarray
    biased: np.ndarray  # not estimable: the B flag

    @property
    def names(self) -> list[str]:
        """As SAS writes them, such as `a*b p u`. The intercept's is empty."""
        return [" ".join(["*".join(term), *filter(None, levels)]) for term, levels in self.parameters]


def glm(fit: Fit) -> Glm:
    full = overparametrise(fit)
    tables = list(filter(None, [sequential(fit), adjusted(fit, full, 3)]))
    found = estimate(fit, full.rows, check=False)
    errors, biased = np.full(len(full.rows), np.nan), np.ones(len(full.rows), dtype=bool)
    errors[full.pivots], biased[full.pivots] = found.std_error[full.pivots], np.count_nonzero(full.form, axis=1) > 1
    t, parameters = divide(found.value, errors), _parameters(full.blueprint)
    factors = fit.blueprint.codings.keys()  # SAS has no parameter for an empty cell
    shown = full.form.any(axis=0) | np.array([factors.isdisjoint(term) for term, _ in parameters], dtype=bool)
    if fit.absorbed:
        shown[0] = False  # the constant is among their effects
    columns = (column[shown] for column in (found.value, errors, t, t_tails(t, fit.covariance.df), biased))
    return Glm(tables, list(itertools.compress(parameters, shown)), *columns)


def _parameters(twin: Blueprint) -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    found: list[tuple[tuple[str, ...], tuple[str, ...]]] = [((), ())] * twin.terms.intercept
    for term, layout in zip(twin.terms.terms, twin.layouts):
        found += [(term, levels) for levels in itertools.product(*(twin.suffixes(layout, label) for label in term))]
    return found


def inflation(fit: Fit) -> np.ndarray:
    """About the means when there is an intercept, whose own is 0; NaN where aliased."""
    solution = fit.solution
    lengths = np.linalg.norm(solution.r[fit.terms.intercept :], axis=0)[:, None]
    scaled = solution.root * lengths
    return np.where(solution.aliased, np.nan, np.square(scaled).sum(axis=1))
