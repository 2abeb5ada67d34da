"""The one table of criteria for choosing a model. One that does not exist, for want of degrees of freedom, is NaN."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from linmod.fit.distributions import ratio
from linmod.output import Phrase

type Numbers = float | np.ndarray


class Candidates(NamedTuple):
    """What criteria are computed from, for one model or an array of them."""

    rss: Numbers
    n: int
    p: Numbers  # coefficients with the intercept, or effective degrees of freedom
    total: float = np.nan  # the RSS of the intercept alone, or of the empty model when there is no intercept
    intercept: bool = True
    # These two may cost a decomposition or a pass over the rows, so they wait until a criterion needs them.
    variance: Callable[[], float] = lambda: np.nan  # the mean squared error of the largest model
    press: Callable[[], Numbers] = lambda: np.nan

    @property
    def df_residual(self) -> np.ndarray:
        return np.subtract(self.n, self.p)

    @property
    def misfit(self) -> np.ndarray:
        """n ln(RSS/n): minus twice the log-likelihood, without its constant."""
        with np.errstate(divide="ignore"):
            return self.n * np.log(np.divide(self.rss, self.n))

    def score(self, name: str) -> np.ndarray:
        return np.asarray(CRITERIA[name].formula(self))


class Criterion(NamedTuple):
    formula: Callable[[Candidates], Numbers]
    label: Phrase  # over a column
    title: Phrase  # along an axis
    sign: int = 1  # −1 where higher is better


def _adj_r_squared(models: Candidates) -> np.ndarray:
    return 1 - ratio(ratio(models.rss, models.total) * (models.n - models.intercept), models.df_residual)


def _aicc(models: Candidates) -> np.ndarray:
    return models.misfit + models.n * ratio(models.n + models.p, models.df_residual - 2)


def _sawa(models: Candidates) -> np.ndarray:
    q = ratio(models.n * models.variance(), models.rss)
    penalty = 2 * (models.p + 2) * q
    return models.misfit + penalty - 2 * q**2


def _gcv(models: Candidates) -> np.ndarray:
    """On the scale of a mean squared error."""
    return models.n * ratio(ratio(models.rss, models.df_residual), models.df_residual)


def _posterior(models: Candidates) -> np.ndarray:
    """The probability of each model among those given, from Schwarz's BIC and equal prior odds."""
    bic = np.maximum(models.score("bic"), -1e300)  # that of an exact fit is −∞, which takes all the probability
    odds = np.exp((np.fmin.reduce(bic) - bic) / 2)
    return ratio(odds, np.nansum(odds))


# AIC and BIC are on the scale of R's extractAIC and of PROC REG. SAS keeps the name BIC for Sawa's criterion.
CRITERIA = {
    "cp": Criterion(lambda m: ratio(m.rss, m.variance()) - m.n + 2 * m.p, Phrase("Cp", "C(p)"), Phrase("Mallows' Cp")),
    "aic": Criterion(lambda m: m.misfit + 2 * m.p, Phrase("AIC"), Phrase("AIC")),
    "aicc": Criterion(_aicc, Phrase("AICC"), Phrase("AICC")),
    "bic": Criterion(lambda m: m.misfit + m.p * np.log(m.n), Phrase("BIC", "SBC"), Phrase("Schwarz's BIC")),
    "sawa_bic": Criterion(_sawa, Phrase("Sawa's BIC", "BIC"), Phrase("Sawa's BIC")),
    "adj_r_squared": Criterion(_adj_r_squared, Phrase("Adj R2", "Adjusted\nR-Square"), Phrase("Adjusted R²"), -1),
    "r_squared": Criterion(lambda m: 1 - ratio(m.rss, m.total), Phrase("R2", "R-Square"), Phrase("R²"), -1),
    "rss": Criterion(lambda m: m.rss, Phrase("RSS", "SSE"), Phrase("Residual sum of squares")),
    "posterior": Criterion(_posterior, Phrase("Posterior"), Phrase("Posterior probability"), -1),
    "press": Criterion(lambda m: m.press(), Phrase("PRESS"), Phrase("PRESS")),
    "gcv": Criterion(_gcv, Phrase("GCV"), Phrase("GCV")),
}
