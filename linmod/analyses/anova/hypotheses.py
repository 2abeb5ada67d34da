"""What each F test of an analysis of variance compares.

H0 and H1 are two model formulas where those give the row's sum of squares. A type III test of a term that others
contain has no such H0: it is a statement about unweighted means or, with empty cells, about the coefficients.
"""

import itertools
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linmod.analyses.anova.numbers import NestedTests, TermTests
from linmod.analyses.explain.statements import Slope, Statements, Sum, unit
from linmod.errors import LinmodError
from linmod.fit import Fit, estimate, shifted, whiten
from linmod.fit.dependencies import echelon
from linmod.fit.overparametrised import Overparametrised, overparametrise
from linmod.formula.terms import Term
from linmod.frozen import Frozen

MAX_TERMS = 1000
SAME_ROWS = 1e-7  # how closely two ways to the same rows of L agree, after a pseudoinverse
SAME_SUM = 1e-8  # how closely two ways to a sum of squares agree, as a share of the RSS


class ModelPair(NamedTuple):
    """H0 is the formula `null`, with the sums in `means` and the rows of `coefficients` equal to zero."""

    label: str | int
    df: int
    null: str
    alternative: str
    error: Fit
    means: tuple[tuple[Sum, list[Slope]], ...] = ()  # each with the columns whose slope it takes
    coefficients: np.ndarray | None = None

    @property
    def error_model(self) -> str:
        return _written(self.error)

    @property
    def own_error(self) -> bool:
        return self.alternative == self.error_model


class ModelPairs(Frozen):
    type: int | None  # None between models
    rows: list[ModelPair]
    by_sums: bool  # each F is a ratio of mean squares
    f: np.ndarray  # of each row
    p: np.ndarray


def _written(fit: Fit, text: str | None = None) -> str:
    """An `offset` argument is part of the hypothesis, so it is written into the formula."""
    offset = fit.blueprint.spec.offset
    return (text or fit.terms.text).replace("~ 1 - 1", "~ 0") + (f" + offset({offset.label})" if offset else "")


def between_models(table: NestedTests) -> ModelPairs:
    rows = []
    for number, (pair, error) in enumerate(zip(itertools.pairwise(table.fits), table.errors), 2):
        small, large = sorted(pair, key=lambda fit: fit.rank)
        rows.append(ModelPair(number, large.rank - small.rank, _written(small), _written(large), error))
    return ModelPairs(None, rows, table.by_sums, table.f[1:], table.p[1:])


def between_terms(table: TermTests) -> ModelPairs:
    if len(table.terms) > MAX_TERMS:
        raise LinmodError(f"explain() handles tables of up to {MAX_TERMS:,} terms. Explain a smaller model.")
    rows = list(map(_TermHypotheses(table).comparison, range(len(table.terms))))
    rows = [row._replace(error=table.errors.get(str(row.label), row.error)) for row in rows]
    return ModelPairs(table.type, rows, table.by_sums, table.f, table.p)


class _TermHypotheses(Frozen):
    table: TermTests

    @cached_property
    def full(self) -> Overparametrised:
        return overparametrise(self.table.fit)

    def comparison(self, row: int) -> ModelPair:
        fit, label = self.table.fit, self.table.terms[row]
        df = int(self.table.df[row])
        terms, position = fit.terms.terms, fit.terms.labels.index(label)
        term, kind = terms[position], self.table.type
        larger = [
            other for other in terms[: position + 1 if kind == 1 else None] if kind != 2 or not {*term} < {*other}
        ]
        smaller = [other for other in larger if other != term]
        formulas = ModelPair(label, df, self._text(smaller), self._text(larger), fit)
        if kind == 1 or not df or not fit.blueprint.codings:
            return formulas
        tested, whole = self._tested(position), _written(fit)
        if self._gives(tested, smaller, larger):
            return formulas
        rows, means = _equal_means(Statements(fit.blueprint), term)
        if len(rows) == df and abs(rows - rows @ np.linalg.pinv(tested) @ tested).max() < SAME_ROWS:
            return ModelPair(label, df, whole, whole, fit, means=means)
        tested = tested * ~fit.solution.aliased
        reduced = echelon(tested / abs(tested).max(axis=1, keepdims=True), tested.shape[1])[0]
        return ModelPair(label, df, whole, whole, fit, coefficients=reduced)

    def _text(self, terms: list[Term]) -> str:
        fit = self.table.fit
        return _written(fit, None if len(terms) == len(fit.terms.terms) else fit.terms.keep(terms).text)

    def _gives(self, tested: np.ndarray, smaller: list[Term], larger: list[Term]) -> bool:
        """Dropping a term from a formula can recode another, so the two models are fitted to be sure."""
        fit = self.table.fit
        small, large = fit.restrict(smaller), fit.restrict(larger)
        sum_sq = np.square(whiten(estimate(fit, tested).value, self._spread(tested))).sum()
        return large.rank - small.rank == len(tested) and abs(small.rss - large.rss - sum_sq) <= SAME_SUM * small.rss

    def _spread(self, rows: np.ndarray) -> np.ndarray:
        return shifted(self.table.fit.solution, rows) @ self.table.fit.solution.root

    def _tested(self, position: int) -> np.ndarray:
        """The L of a test, less its regression on what the test is net of."""
        columns, given, own = self.full.hypothesis(position, self.table.type)
        given, own = given @ self.full.rows[columns], own @ self.full.rows[columns]
        return own - self._spread(own) @ np.linalg.pinv(self._spread(given)) @ given if len(given) else own


def _equal_means(means: Statements, term: Term) -> tuple[np.ndarray, tuple[tuple[Sum, list[Slope]], ...]]:
    """That a term has no effect on average: each level against the first, with other factors averaged over."""
    codings, shapes = means.codings, means.blueprint.shapes
    factors, numeric = [label for label in term if label in codings], [label for label in term if label not in codings]
    suffixes = {label: shape for label in numeric if isinstance(shape := shapes[label], list)}
    elsewhere = {label: None if label in codings else "0" for label in means.involved({*term}) if label not in term}
    averages = {label: np.full(len(coding.levels), 1 / len(coding.levels)) for label, coding in codings.items()}
    ranges = [range(1, len(codings[label].levels)) for label in factors] + [range(len(s)) for s in suffixes.values()]
    rows, sums = [], []
    for picks in itertools.product(*ranges):
        levels, slopes = dict(zip(factors, picks)), dict(zip(numeric, picks[len(factors) :]))
        contrasts = {f: unit(len(averages[f]), i) - unit(len(averages[f]), 0) for f, i in levels.items()}
        rows.append(means.row(averages | contrasts, slopes))
        pieces: Sum = []
        for corner in itertools.product(*([i, 0] for i in levels.values())):
            cell = {label: codings[label].levels[i] for label, i in zip(factors, corner)}
            pieces.append((math.prod(1 if i else -1 for i in corner), cell | elsewhere))
        sums.append((pieces, means.along(slopes)))
    return np.array(rows), tuple(sums)
