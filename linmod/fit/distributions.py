"""Tail areas and quantiles, from `scipy.special`, which loads far faster than `scipy.stats`."""

from typing import Any, Literal

import numpy as np
from scipy import special

from linmod.errors import check_choice, check_probability

type Alternative = Literal["two-sided", "less", "greater"]
type Simultaneous = Literal[None, "none", "bonferroni", "scheffe"]

ENDLESS_DF = 1e14  # stands for infinity, for which SciPy's F has no answer


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def divide(top: Any, bottom: Any) -> np.ndarray:
    """A statistic whose denominator may be zero, as in a perfect fit."""
    return np.divide(top, bottom)


def t_tails(t: Any, df: Any) -> np.ndarray:
    return 2 * special.stdtr(df, -abs(t))


def f_tail(f: Any, df_top: Any, df_bottom: Any) -> np.ndarray:
    capped = np.minimum(df_bottom, ENDLESS_DF)
    return special.fdtrc(df_top, np.where(df_bottom, capped, np.nan), f)


def t_quantile(tail: float, df: Any) -> Any:
    """The value beyond which Student's law leaves an area. NaN without degrees of freedom."""
    return -special.stdtrit(df, tail)


def multiplier(level: float, df: Any, adjust: str | None = None, count: int = 1, dimension: int = 1) -> Any:
    """Standard errors in half an interval: alone, among `count` by Bonferroni, or in a space by Scheffé."""
    check_probability("level", level)
    check_choice("adjust", adjust, Simultaneous)
    if adjust == "scheffe":
        capped = np.minimum(df, ENDLESS_DF)
        return np.sqrt(dimension * special.fdtri(max(dimension, 1), capped, level))
    return t_quantile((1 - level) / 2 / (max(count, 1) if adjust == "bonferroni" else 1), df)


def ratio(top: Any, bottom: Any) -> np.ndarray:
    """top / bottom, or NaN where the divisor is not positive."""
    divisor = np.where(np.greater(bottom, 0), bottom, np.nan)
    return np.divide(top, divisor)
