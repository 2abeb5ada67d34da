"""P-values and intervals that hold for a family of comparisons.

Tukey's and Dunnett's tests both need P(max |Tᵢ| > t) for correlated Student variables Tᵢ = Zᵢ/s. Write the normal
tail P(max |Zᵢ| > x) as P(|Z| > x) times an inflation, which goes smoothly from 1 to the number of comparisons. Its
logarithm is tabulated once for a family, and each p-value is then one short sum over s, with the same relative
accuracy however small it is. A one-sided test is the same without the absolute values.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev
from scipy.special import log_ndtr, ndtr, ndtri, stdtr
lazy from scipy.stats import qmc

from linmod.errors import LinmodError
from linmod.fit.distributions import ENDLESS_DF, f_tail, multiplier, t_quantile
from linmod.solve.design import slices
from linmod.solve.triangle import TINY

type Adjustment = Literal[None, "none", "bonferroni", "sidak", "holm", "fdr", "scheffe"]

LARGEST = 30.0  # beyond it, the normal tail is below 1e-197 and the inflation is taken as constant
DRAWS = 2**19
SHORT_OF_ONE = 1e-15  # keeps the logarithm of one less a probability finite
SAME_CORRELATION = 1e-7  # a difference that moves no printed digit of a p-value
SETTLED = 1e-11  # a step of the loadings after which they have converged
REGULAR = 1e-9  # keeps a correlation matrix from being singular


class Inflation(NamedTuple):
    x: np.ndarray
    logs: np.ndarray  # of the inflation at each x
    sides: int = 2


def simultaneous(
    t: np.ndarray, df: Any, level: float, adjust: str, dimension: int, side: str = "two-sided"
) -> tuple[np.ndarray, Any]:
    """P-values, and the standard errors in half an interval. Holm's and the FDR's intervals are Bonferroni's."""
    if adjust == "scheffe":
        if side != "two-sided":
            raise LinmodError("Scheffé's method has no side. For a one-sided test, use adjust='sidak' or 'holm'.")
        return f_tail(t * t / max(dimension, 1), dimension, df), multiplier(level, df, adjust, dimension=dimension)
    sides = 2 if side == "two-sided" else 1
    p, count = sides * stdtr(df, -_towards(t, side)), int(np.count_nonzero(~np.isnan(t)))
    alpha = (1 - level) / (1 if adjust == "none" else max(count, 1))
    if adjust == "bonferroni":
        p = np.minimum(p * count, 1)
    elif adjust == "sidak":
        with np.errstate(divide="ignore"):
            p, alpha = -np.expm1(count * np.log1p(-p)), 1 - level ** (1 / max(count, 1))
    elif adjust != "none":
        order, ranks = np.argsort(p)[:count], np.arange(1, count + 1)
        if adjust == "holm":
            raised: np.ndarray = p[order] * ranks[::-1]
            p[order] = np.maximum.accumulate(raised).clip(max=1)
        else:
            p[order] = np.minimum.accumulate((p[order] * count / ranks)[::-1])[::-1]
    return p, t_quantile(alpha / sides, df)


def _towards(t: np.ndarray, side: str) -> np.ndarray:
    """How far each statistic goes in the direction of the alternative."""
    return abs(t) if side == "two-sided" else t if side == "greater" else -t


def largest_t(
    t: np.ndarray, df: Any, level: float, inflation: Inflation, side: str = "two-sided"
) -> tuple[np.ndarray, np.ndarray]:
    """The same from the law of the largest statistic. Each row may have its own degrees of freedom."""
    t, own_df = _towards(t, side), np.broadcast_to(df, t.shape)
    p, half = np.full((2, len(t)), np.nan)
    for value in np.unique(df).tolist():
        if len(rows := np.flatnonzero((own_df == value) & (own_df > 0))):
            own = t[rows]
            tails = [_tail(own[part], value, inflation) for part in slices(len(rows), 2000)]
            p[rows] = np.concatenate(tails)
            half[rows] = _critical(value, level, inflation)
    return p, half


def _critical(df: float, level: float, inflation: Inflation) -> float:
    """It lies between that of one comparison and Bonferroni's."""
    tail = (1 - level) / inflation.sides
    low, high = t_quantile(tail, df), t_quantile(tail / (2 * np.exp(inflation.logs.max())), df)
    for _ in range(4):
        grid = np.sinh(np.linspace(np.arcsinh(low), np.arcsinh(high), 17))
        logs = -np.log(_tail(grid, df, inflation))
        above = np.clip(np.searchsorted(logs, -math.log1p(-level)), 1, 16)
        low, high = grid[above - 1 : above + 1]
    return float(np.interp(-math.log1p(-level), logs, grid))


def _tail(t: np.ndarray, df: float, inflation: Inflation) -> np.ndarray:
    """The trapezoid rule over log s, about the place where the integrand peaks."""
    df = min(df, ENDLESS_DF)
    spread = (2 * df) ** -0.5
    log_s = np.arange(-8 * spread - 25 / df, 8 * spread, min(0.6 * spread, 0.06))
    squares, t = np.exp(2 * log_s), np.clip(t, -1e150, 1e150)
    log_density = df * (log_s - np.expm1(2 * log_s) / 2)
    shrink = np.log1p(np.maximum(t, 0) ** 2 / df)[:, None]  # the peak is at s² = df/(df + t²)
    x = t[:, None] * np.exp(-shrink / 2) * np.sqrt(squares)
    logs = log_density - df / 2 * (shrink + squares * np.expm1(-shrink))
    logs += log_ndtr(-x) + np.interp(x, inflation.x, inflation.logs)
    return np.minimum(inflation.sides * np.exp(logs).sum(axis=1) / np.exp(log_density).sum(), 1)


def _tabulated(tail: Callable[[np.ndarray], np.ndarray], degree: int, sides: int = 2) -> Inflation:
    """Interpolated in x/(x + 4), which puts the nodes where the curve bends. One side needs negative x too."""

    def log_inflation(y: np.ndarray, sign: int) -> np.ndarray:
        x = sign * 4 * y / (1 - y)
        normal_tail = sides * ndtr(-x)
        return np.log(tail(x) / normal_tail)

    y = np.linspace(0, LARGEST / (LARGEST + 4), 2**13)
    x, logs = 4 * y / (1 - y), Chebyshev.interpolate(log_inflation, degree, [0, y[-1]], args=(1,))(y)
    if sides == 2:
        return Inflation(x, logs)
    coarser = slice(None, 0, -4)  # those p-values are over a half
    below = Chebyshev.interpolate(log_inflation, degree // 2, [0, y[-1]], args=(-1,))(y[coarser])
    return Inflation(np.append(-x[coarser], x), np.append(below, logs), sides)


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


def dunnett(correlation: np.ndarray, sides: int = 2) -> Inflation:
    """Exact where the correlations are products λᵢλⱼ, as in a one-way layout.

    Elsewhere, the nearest such law is corrected by the ratio of two simulations on the same fixed points.
    """
    size = len(correlation)
    between, loadings = correlation - np.eye(size), np.full(size, 0.7)
    for _ in range(300):
        nearest = between @ loadings / (loadings @ loadings - loadings**2 + TINY)
        loadings, before = np.clip((loadings + nearest) / 2, -0.999, 0.999), loadings
        if abs(loadings - before).max() < SETTLED:
            break
    product = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    exact = _tabulated(functools.partial(_one_factor_tail, loadings, sides), 80, sides)
    if abs(product - correlation).max() < SAME_CORRELATION:
        return exact
    points = qmc.Sobol(size, scramble=False).random_base2(int(math.log2(DRAWS / size)))
    draws = ndtri((points + np.random.RandomState(0).uniform(size=size)) % 1).T
    wanted, known = (_simulated_tail(matrix, sides, draws, exact.x) for matrix in (correlation, product))
    return exact._replace(logs=exact.logs + np.log(wanted / known))


def _density(z: np.ndarray) -> np.ndarray:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def _one_factor_tail(loadings: np.ndarray, sides: int, x: np.ndarray) -> np.ndarray:
    """Given their common factor z, the variables are independent."""
    step = min(0.25, 0.4 * math.sqrt(1 - (loadings**2).max()))
    z = np.arange(step / 2, LARGEST + 6, step)
    z = z if sides == 2 else np.append(-z, z)
    inside = np.zeros((len(x), len(z)))
    for loading, count in zip(*np.unique(loadings.round(10), return_counts=True)):
        own = math.sqrt(1 - loading**2)
        outside = sum(ndtr((sign * loading * z - x[:, None]) / own) for sign in (1, -1)[:sides])
        inside += count * np.log1p(-outside * (1 - SHORT_OF_ONE))
    return sides * step * -np.expm1(inside) @ _density(z)


def _simulated_tail(correlation: np.ndarray, sides: int, draws: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Up to a constant. Given the others net of Zᵢ, it is the largest once past a bound, which has a normal tail."""
    correlation = correlation * (1 - REGULAR) + REGULAR * np.eye(len(correlation))
    sizes, vectors = np.linalg.eigh(correlation)
    normals, bounds = (vectors * np.sqrt(abs(sizes))) @ vectors.T @ draws, []
    for i, row in enumerate(correlation):
        rho = np.where(np.arange(len(row)) == i, 1 - REGULAR, row)[:, None]
        net = normals - row[:, None] * normals[i]
        net[i] = 0.0 if sides == 2 else -np.inf
        bounds.append(np.max([(net / (sign - rho)).max(axis=0) for sign in (1, -1)[:sides]], axis=0))
    ordered = np.sort(np.concatenate(bounds))
    passed, later = np.searchsorted(ordered, x), np.append(np.cumsum(ndtr(-ordered[::-1]))[::-1], 0.0)
    return passed * ndtr(-x) + later[passed]
