"""Tests of the assumptions, on the residuals of the rows used, times the root of their weights."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special
lazy from scipy.stats import shapiro

from linmod.fit import Fit, Sample, divide, f_tail
from linmod.fit.basis import Basis
from linmod.fit.leverage import orthonormal_rows
from linmod.fit.linear import FLAT_FIT
from linmod.solve.design import block_length
from linmod.solve.lagged_products import paired_products
from linmod.solve.routes import triangulate
from linmod.solve.solution import solve

MAX_SHAPIRO = 5000  # the range of Royston's approximation
EXACT_DURBIN_WATSON = 100
SMALL = 2**17  # numbers in a basis, up to which it is quicker to expand
# Lilliefors' p-value against D over its 10% point, which hardly depends on n. Simulated; the tests repeat it.
LILLIEFORS_RATIOS = [0.3, 0.38, 0.44, 0.506, 0.547, 0.602, 0.648, 0.691, 0.734, 0.78, 0.833, 0.9, 0.943, 1.0]
LILLIEFORS_P = [1.0, 0.999, 0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1]
CONSTANT = 1e-10  # the spread up to which residuals in units of σ, or their squares, are all the same


class Verdict(NamedTuple):
    statistic: float = math.nan
    p: float = math.nan
    above: bool = False  # for a two-sided test, the side on which the statistic falls


def shapiro_wilk(residuals: np.ndarray) -> Verdict:
    if not 3 <= len(residuals) <= MAX_SHAPIRO:
        return Verdict()
    statistic, p = shapiro(residuals)
    return Verdict(float(statistic), float(p))


def lilliefors(residuals: np.ndarray) -> Verdict:
    """Kolmogorov and Smirnov's distance to the normal law of the same mean and variance."""
    n = len(residuals)
    if n < 5:
        return Verdict()
    shares = special.ndtr(np.sort(residuals - residuals.mean()) / residuals.std(ddof=1))
    distance = float(abs(shares - (np.arange(n) + 0.5) / n).max() + 0.5 / n)
    return Verdict(distance, lilliefors_p(distance, n))


def lilliefors_p(distance: float, n: int) -> float:
    """Below 0.1, the formula of Dallal and Wilkinson (1986)."""
    if n > 100:  # the formula's limit: go to the distance that is as rare among 100
        distance, n = distance * 0.0818 * n / (0.8355 * n**0.5 - 0.175), 100
    a, b, c = 7.01256, 2.99587, -0.122119 + 0.974598 / n**0.5 + 1.67997 / n
    x, critical = distance * (n + 2.78019) ** 0.5, (b + math.sqrt(b * b + 4 * a * (c + math.log(10)))) / (2 * a)
    if x < critical:
        return float(np.interp(x / critical, LILLIEFORS_RATIOS, LILLIEFORS_P))
    return math.exp(c + b * x - a * x * x)


def breusch_pagan(sample: Sample, residuals: np.ndarray) -> Verdict:
    """Koenker's studentised form: n R² of the squared residuals on the columns and a constant."""
    problem = sample.problem
    n = len(residuals)
    squares = np.zeros(sample.design.n)
    squares[problem.used] = centred = residuals**2 - np.mean(residuals**2)
    design = problem.design if problem.intercept else problem.design.beside(np.ones(problem.design.n))
    solution = solve(triangulate(replace(problem, design=design, y=squares, weights=None)))
    if solution.rank < 2 or abs(centred).max() < CONSTANT:
        return Verdict()
    explained = solution.effects[problem.intercept :]  # the intercept's effect holds the triangle's shift
    statistic = n * float(explained @ explained / (centred @ centred))
    return Verdict(statistic, float(special.chdtrc(solution.rank - 1, statistic)))


def reset(fit: Fit, sample: Sample) -> Verdict:
    """Ramsey's F for the square and the cube of the fit."""
    problem, solution, offset = sample.problem, fit.solution, sample.frame.offset
    if offset is not None and offset[problem.used].any():
        fitted = np.where(problem.used, sample.response - fit.residuals_of(sample), 0.0)
    elif not fit.df_model or fit.model_ss <= FLAT_FIT * fit.rss:
        return Verdict()
    else:
        fitted = np.where(problem.used, sample.design.dot(solution.beta, solution.shift), 0.0)
        if problem.intercept:  # the same span, far better conditioned
            fitted[problem.used] -= fitted.sum() / fit.nobs
    fitted /= abs(fitted).max() or 1.0
    square = fitted * fitted
    wider = solve(triangulate(replace(problem, design=problem.design.beside(square).beside(square * fitted))))
    gain, df = wider.effects[wider.kept >= problem.design.width], fit.nobs - wider.rank
    f = float(divide(divide(float(gain @ gain), len(gain)), divide(wider.rss, df)))
    return Verdict(f, float(f_tail(f, len(gain), df)))


def durbin_watson(fit: Fit, sample: Sample, residuals: np.ndarray) -> Verdict:
    """Against autocorrelation of either sign, in the order of the rows: exact for few rows, and normal for many."""
    n, df, steps = fit.nobs, fit.df_residual, np.diff(residuals)
    d, used = float(steps @ steps / (residuals @ residuals)), sample.problem.used.nonzero()[0]
    if n < EXACT_DURBIN_WATSON:
        errors = np.linalg.qr(orthonormal_rows(fit, sample, used).T, mode="complete")[0][:, fit.rank :]
        changes = np.diff(errors, axis=0)
        below = _negative(np.linalg.eigvalsh(changes.T @ changes) - d)
        return Verdict(d, 2 * min(below, 1 - below), below > 0.5)
    inner, outer = _moments(Basis(fit, sample))
    total, squares = 2 * (n - 1) - inner.trace(), 2 * (3 * n - 4) - 2 * outer + np.square(inner).sum()
    variance = 2 * (squares - total**2 / df) / (df * (df + 2))
    z = (d - total / df) / variance**0.5
    return Verdict(d, 2 * float(special.ndtr(-abs(z))), bool(z > 0))


def _moments(basis: Basis) -> tuple[np.ndarray, float]:
    """With A the matrix of Durbin and Watson's d, and Q the basis: Q'AQ, and the squared norm of AQ."""
    fit, sample, used = basis.fit, basis.sample, basis.positions
    outer = sum(np.square(np.diff(orthonormal_rows(fit, sample, ends))).sum() for ends in (used[:2], used[-2:]))
    if basis.has_many_levels and fit.nobs * fit.rank > SMALL and (apart := basis.on_design):
        one, two = (paired_products(apart.problem, used[lag:], used[:-lag])[0, :-1, :-1] for lag in (1, 2))
        inner = apart.root.T @ one @ apart.root
        # For neighbouring changes a and b, |a − b|² = 2|a|² + 2|b|² − |a + b|².
        return inner, float(4 * inner.trace() - outer - np.vdot(two @ apart.root, apart.root))
    inner, length = np.zeros((fit.rank, fit.rank)), block_length(fit.rank)
    for start in range(0, len(used) - 1, length):
        first = np.diff(orthonormal_rows(fit, sample, used[start : start + length + 2]))
        second, first = np.diff(first), first[:, :length]
        inner += first @ first.T
        outer += np.vdot(second, second)
    return inner, float(outer)


def _negative(weights: np.ndarray) -> float:
    """The probability that a weighted sum of χ²(1) variables is negative, by Imhof's integral over log u."""
    step = 0.1
    scaled = np.exp(np.arange(-36, 36, step))[:, None] * weights
    waves = np.sin(np.arctan(scaled).sum(axis=1) / 2) * np.exp(-np.log1p(scaled * scaled).sum(axis=1) / 4)
    return float(np.clip(0.5 - waves.sum() * step / np.pi, 0, 1))
