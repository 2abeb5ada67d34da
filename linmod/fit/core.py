"""The numbers of a least-squares fit, on which every result is built."""

import functools
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from linmod.errors import DataError
from linmod.fit.covariance import Covariance
from linmod.fit.sample import Sample, learn
from linmod.formula.blueprint import Blueprint, plan
from linmod.formula.spec import Spec
from linmod.formula.terms import Term, Terms
from linmod.frames.source import Source
from linmod.frozen import Frozen
from linmod.solve.refine import least_squares
from linmod.solve.routes import triangulate
from linmod.solve.solution import Solution, solve
from linmod.solve.triangle import Triangle


class Stream(Protocol):
    """Rows that are not in memory, but can be read again."""

    def head(self) -> Source: ...

    def fit(self, spec: Spec, *, first: bool) -> Fit: ...

    def map[T](
        self, blueprint: Blueprint, function: Callable[[Sample], T], columns: Collection[str]
    ) -> Iterable[T]: ...


class Fit(Frozen):
    blueprint: Blueprint
    solution: Solution
    rows: Sample | Stream
    dropped: int  # rows with missing values
    chosen_covariance: Covariance | None = None
    selection: Any = None  # the report of the search that chose this model
    updates: tuple[str, ...] = ()  # made since that search

    @property
    def terms(self) -> Terms:
        return self.blueprint.terms

    @property
    def response_name(self) -> str:
        return self.terms.response_name

    @property
    def triangle(self) -> Triangle:
        return self.solution.triangle

    @property
    def nobs(self) -> int:
        return self.triangle.nobs

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank

    @property
    def df_model(self) -> int:
        return self.rank - self.terms.intercept

    @property
    def rss(self) -> float:
        return self.solution.rss

    @property
    def model_ss(self) -> float:
        effects = self.solution.effects[self.terms.intercept :]
        return float(effects @ effects)

    @property
    def mse(self) -> float:
        return self.rss / self.df_residual if self.df_residual else math.nan

    @property
    def sigma(self) -> float:
        return math.sqrt(self.mse)

    @property
    def r_squared(self) -> float:
        return ratio(self.model_ss, self.model_ss + self.rss) if self.df_model else 0.0

    @property
    def adj_r_squared(self) -> float:
        if not self.df_model:
            return 0.0
        return 1 - ratio((1 - self.r_squared) * (self.nobs - self.terms.intercept), self.df_residual)

    @property
    def loglik(self) -> float:
        if not self.rss:
            return math.inf
        return (self.triangle.log_weight_sum - self.nobs * (math.log(2 * math.pi * self.rss / self.nobs) + 1)) / 2

    @cached_property
    def covariance(self) -> Covariance:
        """Every standard error, test and interval comes from it."""
        return self.chosen_covariance or Covariance(self.solution.root * self.sigma, self.df_residual)

    def like(self, other: Fit) -> Fit:
        """This fit with the same kind of covariance as another."""
        make = other.covariance.make
        return replace(self, chosen_covariance=make(self)) if make else self

    @cached_property
    def std_errors(self) -> np.ndarray:
        errors = self.covariance.std_errors(self.solution.to_user(self.covariance.root))
        return np.where(self.solution.aliased, np.nan, errors)

    @property
    def in_memory(self) -> bool:
        return isinstance(self.rows, Sample)

    def sample(self, purpose: str) -> Sample:
        """The rows as they were fitted, for a result that has a value for each."""
        sample = self.unchecked_sample(purpose)
        sample.frame.source.check_unchanged()
        return sample

    def unchecked_sample(self, purpose: str) -> Sample:
        """For a caller that has checked the rows already, or reads no value: a check is a pass over them."""
        if not isinstance(self.rows, Sample):
            raise DataError(
                f"{purpose} needs every row in memory, and this model was fitted in chunks. "
                "Use predict() on each chunk, or fit a sample of the rows."
            )
        return self.rows

    def over_rows[T](self, function: Callable[[Sample], T], columns: Collection[str] = ()) -> Iterable[T]:
        """A function of the rows, for each chunk, which is read again. `columns` are any that the formula lacks."""
        if isinstance(self.rows, Sample):
            return [function(self.sample("This result"))]
        return self.rows.map(self.blueprint, function, columns)

    def residuals_of(self, sample: Sample) -> np.ndarray:
        """y − ŷ in every row, with anything in the rows that were not kept."""
        if not self.df_residual and sample.frame.weights is None:
            return np.zeros(sample.design.n)
        return sample.problem.augmented.dot(np.append(-self.solution.beta, 1.0), self.triangle.shift)

    @cached_property
    def residuals(self) -> np.ndarray:
        """For a caller that has taken the `sample`, and so knows that it has not changed."""
        return self.residuals_of(self.unchecked_sample("This result"))

    def update(self, formula: str) -> Fit:
        """Terms that a search chose stay chosen, so validation must repeat it, and then this change."""
        fit = self.refit(self.terms.update(formula), first=True).like(self)
        change = self.selection and self.terms.as_change(formula)
        return replace(fit, selection=self.selection, updates=(*self.updates, change)) if change else fit

    def refit(self, terms: Terms, *, first: bool = False) -> Fit:
        """Other terms on the same data and options, as R's `update`: the complete rows may be others."""
        spec = replace(self.blueprint.spec, terms=terms, updated=True)
        if isinstance(self.rows, Sample):
            return fit_sample(learn(spec, self.sample("update").frame.source, first=first))
        return self.rows.fit(spec, first=first)

    def restrict(self, terms: Iterable[Term]) -> Fit:
        """Some of the terms on exactly the same rows, from the triangle unless dropping a term recodes another."""
        old = self.blueprint
        spec = replace(old.spec, terms=old.terms.keep(terms))
        blueprint = plan(spec, old.memory, old.types, old.shapes, first=False)
        rows = Sample(blueprint, self.rows.frame) if isinstance(self.rows, Sample) else self.rows
        fit = Fit(blueprint, self.solution, rows, self.dropped)
        places = {(layout.term, layout.indicators): layout.columns for layout in old.layouts}
        found = [places.get((layout.term, layout.indicators)) for layout in blueprint.layouts]
        if None in found:
            parts = fit.over_rows(lambda sample: triangulate(sample.problem, to_merge=True))
            triangle = functools.reduce(Triangle.merge, parts)
        else:
            triangle = self.triangle.select([0] * spec.terms.intercept + [j for run in found for j in run or ()])
        return replace(fit, solution=solve(triangle))


def fit_sample(sample: Sample) -> Fit:
    (solution,) = least_squares(sample.problem)
    return Fit(sample.blueprint, solution, sample, sample.frame.dropped)


def ratio(top: float, bottom: float) -> float:
    """Division as in R, where dividing by zero is not an error."""
    if bottom:
        return top / bottom
    return math.copysign(math.inf, top) if top and not math.isnan(top) else math.nan
