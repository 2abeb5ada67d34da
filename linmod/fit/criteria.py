"""Criteria of model choice, for one model or an array of them.

Throughout, `rss` is the residual sum of squares, `n` the number of rows, `p` the number of coefficients with the
intercept (or the effective degrees of freedom), and `variance` the mean squared error of the largest model.
A criterion that does not exist, for want of residual degrees of freedom, is NaN.
"""

import numpy as np

from linmod.fit.distributions import ratio

type Numbers = float | np.ndarray


def misfit(rss: Numbers, n: int) -> np.ndarray:
    """n ln(RSS/n): minus twice the log-likelihood, without its constant."""
    with np.errstate(divide="ignore"):
        return n * np.log(np.divide(rss, n))


def aic(rss: Numbers, n: int, p: Numbers) -> np.ndarray:
    """As R's extractAIC and PROC REG. PROC GLMSELECT prints this plus n + 2."""
    return misfit(rss, n) + np.multiply(p, 2)


def aicc(rss: Numbers, n: int, p: Numbers) -> np.ndarray:
    """The small-sample AIC, as PROC GLMSELECT."""
    return misfit(rss, n) + n * ratio(np.add(n, p), np.subtract(n - 2, p))


def bic(rss: Numbers, n: int, p: Numbers) -> np.ndarray:
    """Schwarz's criterion, which SAS calls SBC."""
    return misfit(rss, n) + np.multiply(p, np.log(n))


def sawa_bic(rss: Numbers, n: int, p: Numbers, variance: float) -> np.ndarray:
    """Sawa's criterion, which SAS calls BIC."""
    q = ratio(n * variance, rss)
    return misfit(rss, n) + 2 * np.add(p, 2) * q - 2 * q**2


def cp(rss: Numbers, n: int, p: Numbers, variance: float) -> np.ndarray:
    """Mallows's Cp."""
    return ratio(rss, variance) - n + np.multiply(p, 2)


def gcv(rss: Numbers, n: int, p: Numbers) -> np.ndarray:
    """Generalised cross-validation, on the scale of a mean squared error."""
    return n * ratio(ratio(rss, np.subtract(n, p)), np.subtract(n, p))


def r_squared(rss: Numbers, total: float) -> np.ndarray:
    """`total` is the RSS of the intercept alone, or of the empty model when there is no intercept."""
    return 1 - ratio(rss, total)


def adj_r_squared(rss: Numbers, n: int, p: Numbers, total: float, intercept: bool = True) -> np.ndarray:
    return 1 - ratio(ratio(rss, total) * (n - intercept), np.subtract(n, p))


def posterior(bics: Numbers) -> np.ndarray:
    """The probability of each model among those given, from Schwarz's BIC and equal prior odds."""
    # An exact fit has a BIC of minus infinity, and takes all the probability.
    finite = np.maximum(bics, -1e300)
    odds = np.exp((finite.min() - finite) / 2)
    return odds / odds.sum()
