"""P-values and intervals that hold for a family of comparisons.

Tukey's and Dunnett's tests both need P(max |Tᵢ| > t) for correlated Student variables Tᵢ = Zᵢ/s. Write the normal
tail P(max |Zᵢ| > x) as P(|Z| > x) times an inflation, which goes smoothly from 1 to the number of comparisons. Its
logarithm is tabulated once for a family, and each p-value is then one short sum over s, with the same relative
accuracy however small it is.
"""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.special import log_ndtr, ndtr, ndtri
lazy from scipy.stats import qmc

from linmod.fit.distributions import f_tail, multiplier, t_tails
from linmod.solve.triangle import TINY

type Inflation = tuple[np.ndarray, np.ndarray]  # values of x, and the logarithm of the inflation at each
LARGEST = 30.0  # beyond it, the normal tail is below 1e-197 and the inflation is taken as constant
DRAWS = 2**19
SHORT_OF_ONE = 1e-15  # keeps the logarithm of one less a probability finite
SAME_CORRELATION = 1e-7  # a difference that moves no printed digit of a p-value
REGULAR = 1e-9  # keeps a correlation matrix from being singular


def simultaneous(t: np.ndarray, df: int, level: float, adjust: str, dimension: int) -> tuple[np.ndarray, float]:
    """Two-sided p-values, and the standard errors in half an interval. Holm's intervals are Bonferroni's."""
    p, count = t_tails(t, df), int(np.count_nonzero(~np.isnan(t)))
    if adjust == "scheffe":
        p = f_tail(t * t / max(dimension, 1), dimension, df)
    elif adjust == "bonferroni":
        p = np.minimum(p * count, 1)
    elif adjust == "holm":
        order = np.argsort(p)[:count]
        p[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(count, 0, -1)), 1)
    return p, multiplier(level, df, "bonferroni" if adjust == "holm" else adjust, count, dimension)


def largest_t(t: np.ndarray, df: int, level: float, inflation: Inflation) -> tuple[np.ndarray, float]:
    """The same from the law of the largest |T|."""
    low, high = multiplier(level, df), multiplier(level, df, "bonferroni", math.ceil(2 * np.exp(inflation[1].max())))
    for _ in range(4):
        grid = np.geomspace(low, high, 17)
        logs = -np.log(_tail(grid, df, inflation))
        above = np.clip(np.searchsorted(logs, -math.log1p(-level)), 1, 16)
        low, high = grid[above - 1 : above + 1]
    p = np.concatenate([_tail(abs(t[i : i + 2000]), df, inflation) for i in range(0, len(t), 2000)])
    return p, float(np.interp(-math.log1p(-level), logs, grid))


def _tail(t: np.ndarray, df: int, inflation: Inflation) -> np.ndarray:
    """The trapezoid rule over log s, about the place where the integrand peaks."""
    spread = (2 * df) ** -0.5
    log_s = np.arange(-8 * spread - 25 / df, 8 * spread, min(0.6 * spread, 0.06))
    squares, t = np.exp(2 * log_s), np.minimum(t, 1e150)
    log_density = df * (log_s - np.expm1(2 * log_s) / 2)
    shrink = np.log1p(t * t / df)[:, None]  # the peak is at s² = df/(df + t²)
    x = t[:, None] * np.exp(-shrink / 2) * np.sqrt(squares)
    logs = log_density - df / 2 * (shrink + squares * np.expm1(-shrink)) + log_ndtr(-x) + np.interp(x, *inflation)
    return np.minimum(2 * np.exp(logs).sum(axis=1) / np.exp(log_density).sum(), 1)


def _tabulated(tail: Callable[[np.ndarray], np.ndarray], degree: int) -> Inflation:
    """Interpolated in x/(x + 4), which puts the nodes where the curve bends."""

    def log_inflation(y: np.ndarray) -> np.ndarray:
        x = 4 * y / (1 - y)
        return np.log(tail(x) / (2 * ndtr(-x)))

    y = np.linspace(0, LARGEST / (LARGEST + 4), 2**13)
    return 4 * y / (1 - y), Chebyshev.interpolate(log_inflation, degree, domain=[0, y[-1]])(y)


@functools.lru_cache(maxsize=32)
def tukey(means: int) -> Inflation:
    """For all the differences among independent means: the range exceeds x√2, given the smallest value z."""

    def tail(x: np.ndarray) -> np.ndarray:
        step, width = 0.125, x[:, None] * 2**0.5
        z = np.arange(-8, 8, step) - width / 2
        above = ndtr(-z)
        some_beyond = -np.expm1((means - 1) * np.log1p(-ndtr(-z - width) / above * (1 - SHORT_OF_ONE)))
        return means * (_density(z) * above ** (means - 1) * some_beyond).sum(axis=1) * step

    return _tabulated(tail, 64 + 16 * int(math.log(means)))


def dunnett(correlation: np.ndarray) -> Inflation:
    """Exact where the correlations are products λᵢλⱼ, as in a one-way layout.

    Elsewhere, the nearest such law is corrected by the ratio of two simulations on the same fixed points.
    """
    size = len(correlation)
    between, loadings = correlation - np.eye(size), np.full(size, 0.7)
    for _ in range(300):
        nearest = between @ loadings / (loadings @ loadings - loadings**2 + TINY)
        loadings = np.clip((loadings + nearest) / 2, -0.999, 0.999)
    product = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    x, logs = _tabulated(functools.partial(_one_factor_tail, loadings), 80)
    if abs(product - correlation).max() < SAME_CORRELATION:
        return x, logs
    points = qmc.Sobol(size, scramble=False).random_base2(int(math.log2(DRAWS / size)))
    draws = ndtri((points + np.random.RandomState(0).uniform(size=size)) % 1).T
    return x, logs + np.log(_simulated_tail(correlation, draws, x) / _simulated_tail(product, draws, x))


def _density(z: np.ndarray) -> np.ndarray:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def _one_factor_tail(loadings: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Given their common factor z, the variables are independent."""
    step = min(0.25, 0.4 * math.sqrt(1 - (loadings**2).max()))
    z = np.arange(step / 2, LARGEST + 6, step)
    inside = np.zeros((len(x), len(z)))
    for loading, count in zip(*np.unique(loadings.round(10), return_counts=True)):
        own = math.sqrt(1 - loading**2)
        outside = ndtr((loading * z - x[:, None]) / own) + ndtr((-loading * z - x[:, None]) / own)
        inside += count * np.log1p(-outside * (1 - SHORT_OF_ONE))
    return 2 * step * -np.expm1(inside) @ _density(z)


def _simulated_tail(correlation: np.ndarray, draws: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Up to a constant. Given the others net of Zᵢ, it is the largest once past a bound, which has a normal tail."""
    correlation = correlation * (1 - REGULAR) + REGULAR * np.eye(len(correlation))
    sizes, vectors = np.linalg.eigh(correlation)
    normals, bounds = (vectors * np.sqrt(abs(sizes))) @ vectors.T @ draws, []
    for i, row in enumerate(correlation):
        rho = np.where(np.arange(len(row)) == i, 1 - REGULAR, row)[:, None]
        net = normals - row[:, None] * normals[i]
        net[i] = 0.0
        bounds.append(np.maximum((net / (1 - rho)).max(axis=0), (net / (-1 - rho)).max(axis=0)))
    ordered = np.sort(np.concatenate(bounds))
    passed, later = np.searchsorted(ordered, x), np.append(np.cumsum(ndtr(-ordered[::-1]))[::-1], 0.0)
    return passed * ndtr(-x) + later[passed]
