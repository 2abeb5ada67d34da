"""A least-squares fit in each stratum, and the tests of the terms that are estimated there."""

import itertools

import numpy as np

from linmod.analyses.anova.numbers import SumsType, TermTests, adjusted, sequential
from linmod.analyses.strata.units import Units, degrees_of_freedom
from linmod.errors import check_choice
from linmod.fit import Fit, OnRows, Sample
from linmod.fit.core import InMemory, fit_solved
from linmod.fit.overparametrised import overparametrise
from linmod.formula.blueprint import INTERCEPT
from linmod.frozen import Frozen
from linmod.solve.design import Design, Plain, subtract
from linmod.solve.problem import Problem
from linmod.solve.routes import triangulate
from linmod.solve.solution import solve
from linmod.solve.triangle import DATA_NOISE, FACTORISATION_NOISE, Triangle, column_squares

WITHIN = "Within"


class Stratum(Frozen):
    """Its fit is that of the part of [X y] that lies in it, with as many observations as it has degrees of freedom."""

    name: str
    count: int  # of its units
    fit: Fit
    by_unit: tuple[Units, np.ndarray] | None = None  # unless it was saved

    @property
    def units(self) -> Units:
        assert self.by_unit is not None
        return self.by_unit[0]

    @property
    def residuals(self) -> np.ndarray:
        """One for each unit."""
        assert self.by_unit is not None
        return self.by_unit[1]

    @property
    def owners(self) -> list[int]:
        """The positions of the terms that are estimated in it."""
        return np.unique(self.fit.blueprint.assign[self.fit.solution.kept]).tolist()


class Stratified(OnRows):
    mean: Stratum | None  # that of the intercept, which has one degree of freedom and is not shown
    strata: list[Stratum]  # those that have degrees of freedom, from the top
    nobs: int
    combined: Fit | None = None  # kept by a saved model, which could not make it


def stratify(sample: Sample, terms: list[Units]) -> Stratified:
    """Each stratum takes the means, within its units, of what the earlier strata have left."""
    problem, n = sample.problem, sample.problem.nobs
    every = [Units.of(INTERCEPT, {}, n)] * problem.intercept + [*terms, Units(WITHIN, {}, np.arange(n), np.arange(n))]
    left = subtract(problem.augmented.block(problem.used_positions), problem.shift)
    noise = FACTORISATION_NOISE * np.sqrt(column_squares(left.T)) + DATA_NOISE * abs(problem.shift) * n**0.5
    strata = []
    for units, df in zip(every, degrees_of_freedom(every)):
        if df:
            strata.append(_stratum(sample, units, _swept(left, units, noise), df, noise))
    return Stratified(sample.blueprint, InMemory(sample), strata.pop(0) if problem.intercept else None, strata, n)


def _swept(left: np.ndarray, units: Units, noise: np.ndarray) -> dict[int, np.ndarray]:
    """Take the means within units out of each column, in place. Gives y's, and those of X that are not rounding."""
    size, found = left.shape[1] // units.count, {}
    for j, column in enumerate(left):
        means = column if size == 1 else np.bincount(units.codes, column) / size
        if j == len(left) - 1 or np.einsum("i,i->", means, means) * size > noise[j] ** 2:
            found[j] = means
            if size > 1:  # else this is the last stratum
                column -= means[units.codes]
    return found


def _stratum(sample: Sample, units: Units, means: dict[int, np.ndarray], df: int, noise: np.ndarray) -> Stratum:
    present, (*columns, y) = list(means), means.values()
    design = Design(units.count, len(columns), [Plain(j, (column,)) for j, column in enumerate(columns)], [])
    problem = Problem(design, y, None, np.ones(units.count, dtype=bool), intercept=False)
    small, root_size = triangulate(problem), (sample.problem.nobs / units.count) ** 0.5
    r, error = np.zeros((len(noise), len(noise))), noise.copy()
    r[np.ix_(present, present)] = small.r * root_size
    error[present] += small.error * root_size
    solution = solve(Triangle(r, np.zeros(len(r)), error, False, df, df, 0.0, small.y_sums))
    in_design = present[:-1]
    fitted = design.dot(solution.beta[in_design])
    return Stratum(units.name, units.count, fit_solved(sample, solution), (units, y - fitted))


class StratumTests(Frozen):
    source: Stratified
    type: int
    tables: list[TermTests]  # for each stratum, of the terms that have degrees of freedom in it


def tests_by_stratum(source: Stratified, kind: SumsType) -> StratumTests:
    check_choice("type", kind, SumsType)
    return StratumTests(source, int(kind), [tests_in(stratum.fit, kind) for stratum in source.strata])


def tests_in(fit: Fit, kind: int) -> TermTests:
    """If each term that has a part in the stratum contains those before it, type II is type I."""
    lengths = fit.triangle.lengths[:-1]
    owners = sorted(set(itertools.compress(fit.blueprint.assign.tolist(), lengths)))
    terms = [set(fit.terms.terms[owner]) for owner in owners]
    growing = all(itertools.starmap(set.issubset, itertools.pairwise(terms)))
    if kind == 1 or len(terms) < 2 or (kind == 2 and growing):
        in_order = sequential(fit)
        assert in_order is not None
        return in_order
    found = adjusted(fit, overparametrise(fit), kind)
    return found.only(found.df > 0, terms=list(itertools.compress(found.terms, found.df)))
