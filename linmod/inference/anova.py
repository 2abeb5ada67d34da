"""Analysis of variance: term by term, or between nested models."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linmod.fit import Fit
from linmod.inference.comparable import check_nested, check_same_rows
from linmod.inference.distributions import divide, f_tail
from linmod.inference.summary import warn_if_perfect
from linmod.render import anova as layout
from linmod.render.document import Document, View
from linmod.render.report import Report


@dataclass(frozen=True, eq=False, repr=False)
class AnovaTable(Report):
    """Sums of squares by term, unrounded."""

    response: str
    terms: list[str]
    df: np.ndarray
    sum_sq: np.ndarray
    mean_sq: np.ndarray
    f: np.ndarray
    p: np.ndarray
    df_residual: int
    rss: float
    mse: float

    def to_frame(self) -> pd.DataFrame:
        columns = {
            "df": [*self.df, self.df_residual],
            "sum_sq": [*self.sum_sq, self.rss],
            "mean_sq": [*self.mean_sq, self.mse],
            "f": [*self.f, np.nan],
            "p": [*self.p, np.nan],
        }
        return pd.DataFrame(columns, index=[*self.terms, "Residuals"])

    def _document(self) -> Document:
        return layout.by_term(self, self.view)


@dataclass(frozen=True, eq=False, repr=False)
class NestedAnova(Report):
    """Each model against the one before it, all on the error of the largest."""

    formulas: list[str]
    res_df: np.ndarray
    rss: np.ndarray
    df: np.ndarray
    sum_sq: np.ndarray
    f: np.ndarray
    p: np.ndarray

    def to_frame(self) -> pd.DataFrame:
        columns = {name: getattr(self, name) for name in ("res_df", "rss", "df", "sum_sq", "f", "p")}
        return pd.DataFrame(columns, index=pd.RangeIndex(1, len(self.formulas) + 1))

    def _document(self) -> Document:
        return layout.nested(self, self.view)


def sequential(fit: Fit, view: View) -> AnovaTable:
    """A term whose columns are all aliased has no row, as in R."""
    warn_if_perfect(fit)
    owner, count = fit.blueprint.assign[fit.solution.kept] + 1, len(fit.terms.terms) + 1
    df = np.bincount(owner, minlength=count)[1:]
    sum_sq = np.bincount(owner, fit.solution.effects**2, count)[1:][df > 0]
    terms, df = list(itertools.compress(fit.terms.labels, df)), df[df > 0]
    f = divide(sum_sq / df, fit.mse)
    p = f_tail(f, df, fit.df_residual)
    return AnovaTable(
        fit.response_name, terms, df, sum_sq, sum_sq / df, f, p, fit.df_residual, fit.rss, fit.mse, view=view
    )


def nested(fits: Sequence[Fit], view: View) -> NestedAnova:
    check_same_rows(fits)
    largest = min(fits, key=lambda fit: fit.df_residual)
    for one, other in [*itertools.pairwise(fits), *((fit, largest) for fit in fits[:-1] if len(fits) > 2)]:
        check_nested(one, other)
    res_df, rss = np.array([fit.df_residual for fit in fits]), np.array([fit.rss for fit in fits])
    df, sum_sq = -np.diff(res_df, prepend=np.nan), -np.diff(rss, prepend=np.nan)
    f = divide(sum_sq / np.where(df == 0, np.nan, df), largest.mse)
    f[f < 0] = 0.0  # rounding
    p = f_tail(f, abs(df), largest.df_residual)
    return NestedAnova([fit.terms.text for fit in fits], res_df, rss, df, sum_sq, f, p, view=view)
