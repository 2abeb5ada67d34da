"""The numbers of a least-squares fit, on which every result is built."""

import functools
import math
import operator
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Protocol

import numpy as np

from linmod.errors import LinmodError, gathered_warnings
from linmod.fit.absorbed import Absorbed
from linmod.fit.covariance import Covariance
from linmod.fit.distributions import divide, t_tails
from linmod.fit.sample import Sample, learn
from linmod.formula.blueprint import Blueprint, plan
from linmod.formula.frame import numeric
from linmod.formula.limits import MAX_COLUMNS
from linmod.formula.spec import Spec
from linmod.formula.terms import Term, Terms
from linmod.frames.source import Source
from linmod.frozen import Frozen
from linmod.solve.refine import least_squares
from linmod.solve.routes import triangulate
from linmod.solve.solution import Solution, solve
from linmod.solve.triangle import Triangle

type Likelihood = Literal["reml", "ml"]


class RowSource(Protocol):
    """How a fit reaches its rows. It is all that tells a model in memory from one in chunks, or a saved one."""

    in_memory: ClassVar[bool]

    def sample(self, purpose: str) -> Sample:
        """All the rows at once, unchecked: for a caller that has checked them already, or that reads no value."""

    def head(self) -> Source:
        """The table, or its first rows."""

    def reduce[T](
        self,
        blueprint: Blueprint,
        function: Callable[[Sample], T],
        merge: Callable[[T, T], T],
        columns: Collection[str],
    ) -> T:
        """A function of each chunk, which is read again and checked, with the results merged."""

    def under(self, blueprint: Blueprint) -> RowSource:
        """The same rows, for a submodel."""

    def fit(self, spec: Spec, *, first: bool) -> Fit:
        """Another formula on the same table."""


class Search(Protocol):
    """The record of how a model's terms were chosen."""

    @property
    def origin(self) -> Fit: ...

    def repeat(self, origin: Fit) -> Fit:
        """The same search from another fit of the same formula."""


class Estimator(Protocol):
    """A way to fit that starts from least squares, with the few numbers that it found.

    Its fit has a triangle on which least squares gives its estimates and their covariance, so that Lβ needs no more.
    """

    name: ClassVar[str]  # of its call
    departure: ClassVar[str]  # from least squares, to end a sentence

    @property
    def likelihood(self) -> Likelihood | None:
        """None if it assumes no law for the errors."""

    @property
    def sigma(self) -> float: ...

    @property
    def settings(self) -> dict[str, str]:
        """The options of its call, as they are printed."""

    def __call__(self, plain: Fit) -> Fit:
        """The same method, from any least-squares fit."""


class OnRows(Frozen):
    """What every kind of model has: what its formula has learned, and a way to its rows."""

    blueprint: Blueprint
    rows: RowSource

    @property
    def terms(self) -> Terms:
        return self.blueprint.terms

    @property
    def response_name(self) -> str:
        return self.terms.response_name

    def sample(self, purpose: str) -> Sample:
        """The rows as they were fitted, for a result that has a value for each."""
        sample = self.rows.sample(purpose)
        sample.frame.source.check_unchanged()
        return sample

    def merged[T](
        self, function: Callable[[Sample], T], merge: Callable[[T, T], T], columns: Collection[str] = ()
    ) -> T:
        """A function of each chunk of rows, which is read again. `columns` are any that the formula lacks.

        `merge` takes the results of two neighbouring runs of chunks, the earlier first, and changes neither.
        """
        return self.rows.reduce(self.blueprint, function, merge, columns)

    def over_rows[T](self, function: Callable[[Sample], T], columns: Collection[str] = ()) -> list[T]:
        """The result of every chunk, for those that cannot be `merged`."""
        return self.merged(lambda sample: [function(sample)], operator.add, columns)

    def triangulated(self) -> Triangle:
        """From another pass over the rows."""
        parts = self.over_rows(lambda sample: triangulate(sample.problem, to_merge=True))
        return functools.reduce(Triangle.merge, parts)


class Fit(OnRows):
    """Apart from `rows`, here and in the fits that its search started from, it is plain data, with nothing by row."""

    solution: Solution
    dropped: int  # rows with missing values
    chosen_covariance: Covariance | None = None
    search: Search | None = None
    updates: tuple[str, ...] = ()  # made since that search
    weightless: int = 0  # complete rows of weight zero
    estimator: Estimator | None = None  # unless it is least squares
    start: Solution | None = None  # of least squares, from which the estimator began
    absorbed: Absorbed | None = None  # the solution is then that of the columns less what these factors explain

    @property
    def plain(self) -> Fit:
        """Least squares on the same rows, whose triangle has their means and spreads."""
        return replace(self, solution=self.start, estimator=None, start=None) if self.start else self

    @property
    def triangle(self) -> Triangle:
        return self.solution.triangle

    @property
    def nobs(self) -> int:
        return self.triangle.nobs

    @property
    def rank(self) -> int:
        """That of the whole model, with any absorbed levels."""
        return self.solution.rank + (self.absorbed.rank if self.absorbed else 0)

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank

    @property
    def df_model(self) -> int:
        return self.rank - self.terms.has_constant

    @property
    def rss(self) -> float:
        return self.solution.rss

    @property
    def y_mean(self) -> float:
        """Of the response less any offset, weighted."""
        return self.absorbed.mean if self.absorbed else self.triangle.y_sum / self.triangle.weight_sum

    @property
    def df_slopes(self) -> int:
        return self.solution.rank - self.terms.intercept

    @property
    def slopes_ss(self) -> float:
        effects = self.solution.effects[self.terms.intercept :]
        return float(effects @ effects)

    @property
    def model_ss(self) -> float:
        return self.slopes_ss + (self.absorbed.explained if self.absorbed else 0.0)

    @property
    def mse(self) -> float:
        return self.rss / self.df_residual if self.df_residual else math.nan

    @property
    def sigma(self) -> float:
        return self.estimator.sigma if self.estimator else math.sqrt(self.mse)

    @property
    def r_squared(self) -> float:
        explained = self.model_ss
        return explained / (explained + self.rss or math.nan) if self.df_model else 0.0

    @property
    def within_r_squared(self) -> float:
        return self.slopes_ss / (self.slopes_ss + self.rss or math.nan)

    @property
    def adj_r_squared(self) -> float:
        if not self.df_model:
            return 0.0
        return 1 - (1 - self.r_squared) * (self.nobs - self.terms.has_constant) / (self.df_residual or math.nan)

    @cached_property
    def covariance(self) -> Covariance:
        """Every standard error, test and interval comes from it."""
        if self.chosen_covariance:
            return self.chosen_covariance
        root = self.solution.root * math.sqrt(self.mse)
        if self.estimator:  # its sums of squares are not those of the data, so its tests are shown as Wald's
            return Covariance(root, self.df_residual, name=self.estimator.name)
        return Covariance(root, self.df_residual, self.rss)

    def estimated_like(self, other: Fit) -> Fit:
        """From this least-squares fit, one by the method of another."""
        return other.estimator(self) if other.estimator else self

    def like(self, other: Fit) -> Fit:
        """The same, with that fit's kind of covariance too."""
        fit, recipe = self.estimated_like(other), other.covariance.recipe
        return replace(fit, chosen_covariance=recipe and recipe(fit))

    def with_source(self, source: Source) -> Fit:
        """On the same table with more columns, such as labels that were given as an array."""
        if not self.rows.in_memory or source is self.rows.head():
            return self
        frame = replace(self.rows.sample("An array").frame, source=source)
        return replace(self, rows=InMemory(Sample(self.blueprint, frame)))

    @cached_property
    def std_errors(self) -> np.ndarray:
        root = self.covariance.root
        errors = self.covariance.std_errors(root)
        if self.triangle.intercept:  # the one row that the shift changes, so a large root is not copied
            errors[:1] = self.covariance.std_errors(root[:1] - self.solution.shift @ root)
        return np.where(self.solution.aliased, np.nan, errors)

    @cached_property
    def t_tests(self) -> tuple[np.ndarray, np.ndarray]:
        """Student's t for each coefficient, and its p-value."""
        t = divide(self.solution.coef, self.std_errors)
        return t, t_tails(t, self.covariance.df)

    def residuals_of(self, sample: Sample) -> np.ndarray:
        """y − ŷ in every row, with anything in the rows that were not kept."""
        if not self.df_residual and sample.frame.weights is None:
            return np.zeros(sample.design.n)
        residuals = self.solution.residuals(sample.problem.augmented)
        for grouping in sample.frame.groupings if self.weightless else ():
            residuals[grouping.codes < 0] = np.nan  # a level whose rows all weigh nothing has no effect
        return residuals

    @cached_property
    def residuals(self) -> np.ndarray:
        """For a caller that has taken the `sample`, and so knows that it has not changed."""
        return self.residuals_of(self.rows.sample("This result"))

    def update(self, formula: str) -> Fit:
        """Terms that a search chose stay chosen, so validation must repeat it, and then this change."""
        return self.followed_by(self.refit(self.terms.update(formula), first=True), formula)

    def with_response(self, left: str) -> Fit:
        """A function of the response, such as `log(.)`, on exactly the same rows and columns."""
        formula, old, frame = f"{left} ~ .", self.blueprint, self.sample("Another response").frame
        node = self.terms.update(formula).response
        assert node is not None
        with gathered_warnings():  # of rows that the fit leaves out
            response = numeric("The response", node, old.evaluator(frame.source).variable(node))
        blueprint = replace(old, spec=replace(old.spec, terms=old.terms.with_response(node)))
        return self.followed_by(fit_sample(Sample(blueprint, replace(frame, response=response))), formula)

    def followed_by(self, updated: Fit, formula: str) -> Fit:
        """From least squares on a changed formula, the fit that has this one's method, covariance and search."""
        fit = updated.like(self)
        change = self.search and self.terms.as_change(formula)
        return replace(fit, search=self.search, updates=(*self.updates, change)) if change else fit

    def refit(self, terms: Terms, *, first: bool = False) -> Fit:
        """Other terms on the same data and options, as R's `update`: the complete rows may be others."""
        return self.rows.fit(replace(self.blueprint.spec, terms=terms, updated=True), first=first)

    def restrict(self, terms: Iterable[Term]) -> Fit:
        """Some of the terms on exactly the same rows, from the triangle unless dropping a term recodes another."""
        old = self.blueprint
        spec = replace(old.spec, terms=old.terms.keep(terms))
        blueprint = plan(spec, old.learned, old.types, old.shapes, max_columns=max(old.width, MAX_COLUMNS), first=False)
        fit = Fit(blueprint, self.rows.under(blueprint), self.solution, self.dropped, weightless=self.weightless)
        if self.absorbed and fit.rows.in_memory:  # their effects change with the terms
            return fit_sample(fit.rows.sample("A submodel"))
        places = {(layout.term, layout.indicators): layout.columns for layout in old.layouts}
        found = [places.get((layout.term, layout.indicators)) for layout in blueprint.layouts]
        if None in found:
            triangle = fit.triangulated()
        else:
            triangle = self.triangle.select([0] * spec.terms.intercept + [j for run in found for j in run or ()])
        return replace(fit, solution=solve(triangle), absorbed=self.absorbed and replace(self.absorbed, effects=[]))


class InMemory(Frozen):
    whole: Sample

    in_memory: ClassVar[bool] = True

    def sample(self, purpose: str) -> Sample:
        return self.whole

    def head(self) -> Source:
        return self.whole.frame.source

    def reduce[T](
        self,
        blueprint: Blueprint,
        function: Callable[[Sample], T],
        merge: Callable[[T, T], T],
        columns: Collection[str],
    ) -> T:
        self.head().check_unchanged()
        return function(self.whole)

    def under(self, blueprint: Blueprint) -> InMemory:
        return replace(self, whole=Sample(blueprint, self.whole.frame))

    def fit(self, spec: Spec, *, first: bool) -> Fit:
        self.head().check_unchanged()
        return fit_sample(learn(spec, self.head(), first=first))


class Fitted(Protocol):
    """A user's model, as the analyses see it."""

    @property
    def _fit(self) -> Fit: ...


def fits_of(models: Iterable[Fitted], refusal: str) -> list[Fit]:
    fits: list[Any] = [getattr(model, "_fit", None) for model in models]
    if not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise LinmodError(refusal)
    return fits


def fit_sample(sample: Sample) -> Fit:
    if not sample.frame.absorbed:
        return fit_solved(sample, least_squares(sample.problem))
    solution = sample.within.least_squares()
    fit = replace(fit_solved(sample, solution), absorbed=Absorbed.of(sample, solution))
    return fit if fit.df_residual > 0 else replace(fit, solution=replace(solution, rss=0.0))


def fit_solved(sample: Sample, solution: Solution) -> Fit:
    return Fit(sample.blueprint, InMemory(sample), solution, sample.frame.dropped, weightless=sample.weightless)
