"""Tests as a course sets them out. The statistics and p-values are those of the table that is explained."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import stats

from linmod.errors import check_probability
from linmod.fit import Fit, multiplier
from linmod.fit.distributions import ENDLESS_DF
from linmod.frozen import Frozen
from linmod.output import View

JOINT = "(joint)"
CURVE_POINTS, UNSEEN_TAIL = 600, 0.0005


class Verdict(NamedTuple):
    """The test that some quantities have these `values`: Student's for one, or else Fisher's."""

    positions: Sequence[int]  # of the quantities, among those of the table
    values: list[float]
    statistic: float
    df_top: int | None  # None for Student's t
    df: float
    p: float
    critical: float  # where the rejection region begins, as a distance from zero; NaN if it has no fixed place
    side: str = "two-sided"  # "greater" for F
    estimate: float = math.nan
    std_error: float = math.nan

    def density(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the statistic under H0, as far as the rejection region, and the statistic unless it is far beyond."""
        df = min(self.df, ENDLESS_DF)
        law = stats.t(df) if self.df_top is None else stats.f(self.df_top, df)
        near = max(abs(self.critical), law.isf(0.05))  # with few degrees of freedom, the tails would take all the room
        end = max(min(law.isf(UNSEEN_TAIL), 2 * near), 1.3 * near)
        end = max(end, 1.15 * abs(self.statistic)) if abs(self.statistic) < 3 * near else end
        x = np.linspace(-end if self.df_top is None else end / CURVE_POINTS, end, CURVE_POINTS)
        return x, law.pdf(x)


class Tests(Frozen):
    fit: Fit
    rows: list[Verdict]
    quantities: Callable[[View], list[str]]  # their names, which depend on the language
    labels: list[str]  # of the rows; that of the test of all the others together is JOINT
    alpha: float
    of_coefficients: bool  # else the quantities are the left sides of equations
    adjust: str = "none"


def of_summary(fit: Fit, table: pd.DataFrame, f: float, f_p: float, alpha: float) -> Tests:
    """`table` has the coefficients as the summary prints them, which in SAS's style are under its own coding."""
    check_probability("alpha", alpha)
    critical = float(multiplier(1 - alpha, fit.covariance.df))
    rows = t_tests(fit, table, [0.0] * len(table), critical, "two-sided")
    names = list(table.index)
    if fit.df_slopes:
        slopes = range(fit.terms.intercept, len(table))
        rows.append(f_test(fit, slopes, [0.0] * len(slopes), f, fit.df_slopes, f_p, alpha))
    labels = [*names, JOINT][: len(rows)]
    return Tests(fit, rows, partial(View.names, names=names), labels, alpha, of_coefficients=True)


def t_tests(fit: Fit, table: pd.DataFrame, values: list[float], critical: float, side: str) -> list[Verdict]:
    figures = table[["estimate", "std_error", "t", "p"]].to_numpy().tolist()
    return [
        Verdict([i], [value], t, None, fit.covariance.df, p, critical, side, estimate, error)
        for i, (value, (estimate, error, t, p)) in enumerate(zip(values, figures))
    ]


def f_test(fit: Fit, tested: range, values: list[float], f: float, count: int, p: float, alpha: float) -> Verdict:
    df = fit.covariance.df
    critical = multiplier(1 - alpha, df, "scheffe", dimension=count) ** 2 / (count or math.nan)
    return Verdict(tested, values, f, count, df, p, float(critical), "greater")
