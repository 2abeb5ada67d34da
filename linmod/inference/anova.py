"""Analysis of variance: term by term, or between nested models."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from linmod.errors import LinmodError, check_choice, listing, public, warn
from linmod.fit.comparable import check_nested, check_same_rows
from linmod.fit.core import Fit
from linmod.fit.distributions import divide, f_tail
from linmod.fit.linear import estimate, shifted, wald_f, warn_if_perfect, whiten
from linmod.fit.overparametrised import Overparametrised, overparametrise
from linmod.inference.explain.hypotheses import Hypotheses, between_models, between_terms
from linmod.output import Document, Language, Report, View
from linmod.render import anova as layout


class AnovaTable(Report):
    """Sums of squares by term, unrounded. Under a robust covariance they are NaN, and F is Wald's."""

    fit: Fit
    type: int
    terms: list[str]
    df: np.ndarray
    sum_sq: np.ndarray
    mean_sq: np.ndarray
    f: np.ndarray
    p: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        covariance = self.fit.covariance
        columns = {
            "df": [*self.df, covariance.df],
            "sum_sq": [*self.sum_sq, self.fit.rss if covariance.is_classical else np.nan],
            "mean_sq": [*self.mean_sq, self.fit.mse if covariance.is_classical else np.nan],
            "f": [*self.f, np.nan],
            "p": [*self.p, np.nan],
        }
        return pd.DataFrame(columns, index=[*self.terms, "Residuals"])

    @public
    def explain(self, *, lang: Language | None = None, digits: int | None = None) -> Hypotheses:
        """H0 and H1 for each row, and the error that its F uses."""
        return between_terms(self).report(lang=lang, digits=digits)

    def _document(self) -> Document:
        return layout.by_term(self, self.view)


class NestedAnova(Report):
    """Each model against the one before it, all on the error of the largest."""

    fits: Sequence[Fit]
    covariance: str | None  # of Wald tests, which have no sums of squares
    res_df: np.ndarray
    rss: np.ndarray
    df: np.ndarray
    sum_sq: np.ndarray
    f: np.ndarray
    p: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        columns = {name: getattr(self, name) for name in ("res_df", "rss", "df", "sum_sq", "f", "p")}
        return pd.DataFrame(columns, index=pd.RangeIndex(1, len(self.fits) + 1))

    @public
    def explain(self, *, lang: Language | None = None, digits: int | None = None) -> Hypotheses:
        """H0 and H1 for each row, and the error that its F uses."""
        return between_models(self).report(lang=lang, digits=digits)

    def _document(self) -> Document:
        return layout.nested(self, self.view)


def by_term(fit: Fit, kind: int, view: View) -> AnovaTable:
    check_choice("type", kind, (1, 2, 3))
    warn_if_perfect(fit)
    if kind == 1:
        return sequential(fit, view)
    table = partial(fit, overparametrise(fit), int(kind), view)
    if untestable := list(itertools.compress(table.terms, table.df == 0)):
        warn(f"Nothing about {listing(untestable)} is estimable apart from the other terms, so F is NaN. See alias().")
    return table


def sequential(fit: Fit, view: View) -> AnovaTable:
    """A term whose columns are all aliased has no row, as in R."""
    if not fit.covariance.is_classical:
        raise LinmodError(
            "Sequential sums of squares have no robust meaning. Use anova(type=2) or anova(type=3), which give Wald "
            "tests with the robust covariance, or call anova() on the model before robust()."
        )
    owner, count = fit.blueprint.assign[fit.solution.kept] + 1, len(fit.terms.terms) + 1
    df = np.bincount(owner, minlength=count)[1:]
    sum_sq = np.bincount(owner, fit.solution.effects**2, count)[1:][df > 0]
    terms, df = list(itertools.compress(fit.terms.labels, df)), df[df > 0]
    f = divide(sum_sq / df, fit.mse)
    return AnovaTable(fit, 1, terms, df, sum_sq, sum_sq / df, f, f_tail(f, df, fit.df_residual), view=view)


def partial(fit: Fit, full: Overparametrised, kind: int, view: View) -> AnovaTable:
    """Types II and III. Type II tests a term net of those that contain it, and type III on its own."""
    value = estimate(fit, full.rows, check=False).value
    classical = fit.covariance.is_classical
    root = shifted(fit.solution, full.rows) @ (fit.solution.root if classical else fit.covariance.root)
    count = len(fit.terms.terms)
    df, sum_sq, f = np.zeros(count, dtype=int), np.full(count, np.nan), np.full(count, np.nan)
    for i in range(count):
        columns, given, own = full.hypothesis(i, kind)
        rows, df[i] = np.vstack([given, own]), len(own)
        tested = rows @ value[columns], rows @ root[columns]
        if not classical:
            f[i] = wald_f(fit, *tested, len(given))
        elif len(own):
            sum_sq[i] = np.square(whiten(*tested)[len(given) :]).sum()
            f[i] = divide(sum_sq[i] / len(own), fit.mse)
    p = f_tail(f, df, fit.covariance.df)
    return AnovaTable(fit, kind, fit.terms.labels, df, sum_sq, divide(sum_sq, df), f, p, view=view)


def nested(fits: Sequence[Fit], view: View) -> NestedAnova:
    check_same_rows(fits)
    largest = min(fits, key=lambda fit: fit.df_residual)
    for one, other in [*itertools.pairwise(fits), *((fit, largest) for fit in fits[:-1] if len(fits) > 2)]:
        check_nested(one, other)
    res_df, rss = np.array([fit.df_residual for fit in fits]), np.array([fit.rss for fit in fits])
    df, sum_sq = -np.diff(res_df, prepend=np.nan), -np.diff(rss, prepend=np.nan)
    if names := {fit.covariance.name for fit in fits} - {""}:
        f = np.array([np.nan, *(_wald_between(pair, names) for pair in itertools.pairwise(fits))])
        error_df = [max(pair, key=lambda fit: fit.rank).covariance.df for pair in itertools.pairwise(fits)]
        p = f_tail(f, abs(df), np.array([np.nan, *error_df]))
        return NestedAnova(fits, names.pop(), res_df, rss * np.nan, df, sum_sq * np.nan, f, p, view=view)
    f = divide(sum_sq / np.where(df == 0, np.nan, df), largest.mse)
    f[f < 0] = 0.0  # rounding
    return NestedAnova(fits, None, res_df, rss, df, sum_sq, f, f_tail(f, abs(df), largest.df_residual), view=view)


def _wald_between(pair: tuple[Fit, Fit], covariances: set[str]) -> float:
    """The test, with the larger model's robust covariance, of the terms that the smaller lacks."""
    small, large = sorted(pair, key=lambda fit: fit.rank)
    if large.covariance.is_classical or len(covariances) > 1:
        raise LinmodError("These models do not have the same covariance. Call the same robust() on each, or on none.")
    full, shared = overparametrise(large), set(map(frozenset, small.terms.terms))
    extra = [i for i, term in enumerate(large.terms.terms) if frozenset(term) not in shared]
    columns = full.columns_of([-1] * (large.terms.intercept > small.terms.intercept) + extra)
    rows = full.functions_on(columns) @ full.rows[columns]
    offsets = {tuple(node.label for node in fit.blueprint.spec.offsets) for fit in pair}
    if len(rows) != large.rank - small.rank or len(offsets) > 1 or not shared <= set(map(frozenset, large.terms.terms)):
        raise LinmodError(
            f"A robust test needs {small.terms.text} to be {large.terms.text} less some of its terms. "
            "Write the restriction as a hypothesis instead, with test() on the larger model."
        )
    return wald_f(large, *estimate(large, rows, check=False)[:2])
