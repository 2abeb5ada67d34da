"""`bs` and `ns`, on SciPy's B-splines."""

import numpy as np
lazy from scipy.interpolate import BSpline

from linmod.errors import warn
from linmod.formula.learned import Learn, Moments, quantiles
from linmod.formula.values import Misuse, Value, flag, numbered, numbers, whole

MAX_DF = 1000


def spline_size(df: Value | None = None, knots: Value | None = None, least: int = 1, **_: Value) -> int:
    """`least` is the number of columns without interior knots."""
    if knots is not None:
        return least + len(knots)
    return least if df is None else whole(df, "df", least, MAX_DF)


def bs(
    learn: Learn,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | int = 3,
    intercept: Value | bool = False,
    boundary_knots: Value | None = None,
) -> Value:
    values = numbers(x)
    power = whole(degree, "the degree", 1, 20)
    first = 1 - flag(intercept, "intercept")
    grid = _knots(learn, values, df, knots, boundary_knots, power, power + 1 - first)
    if (values < grid[0]).any() or (values > grid[-1]).any():
        warn("Some values lie beyond the boundary knots of bs(), where the basis is a polynomial extrapolation.")
    return numbered(BSpline(grid, np.eye(len(grid) - power - 1)[:, first:], power)(values).T)


def ns(
    learn: Learn,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | bool = False,
    boundary_knots: Value | None = None,
) -> Value:
    """The cubic splines whose second derivative vanishes at both ends, continued by straight lines."""
    values, first = numbers(x), 1 - flag(intercept, "intercept")
    grid = _knots(learn, values, df, knots, boundary_knots, 3, 2 - first)
    chosen = np.eye(len(grid) - 4)[:, first:]
    curvature = BSpline(grid, chosen, 3)(grid[[0, -1]], nu=2)
    natural = BSpline(grid, chosen @ np.linalg.qr(curvature.T, mode="complete")[0][:, 2:], 3)
    lowest, highest = grid[0], grid[-1]
    inside = values.clip(lowest, highest)
    basis = natural(inside)
    beyond = np.flatnonzero(inside != values)
    basis[beyond] += (values - inside)[beyond, None] * natural(inside[beyond], nu=1)
    return numbered(basis.T)


def _knots(
    learn: Learn, x: np.ndarray, df: Value | None, knots: Value | None, ends: Value | None, degree: int, least: int
) -> np.ndarray:
    """The whole knot sequence."""
    if np.isinf(x).any():
        raise Misuse("some of its values are infinite")
    if ends is None:
        moments = learn(lambda: Moments.of(x))
        ends = np.array([moments.low, moments.high])
    if len(ends) != 2 or not np.isfinite(numbers(ends)).all() or np.ptp(numbers(ends)) == 0:
        raise Misuse("it needs two different boundary knots, so a variable that is not constant")
    low, high = np.sort(numbers(ends))
    inner = np.empty(0) if knots is None else np.sort(numbers(knots))
    if knots is None and (count := spline_size(df, knots, least) - least):
        inner = learn(lambda: quantiles(x[(x >= low) & (x <= high)], np.linspace(0, 1, count + 2)[1:-1]))
        inner = _off_the_ends(inner, low, high)
    if len(inner) > MAX_DF or not ((inner > low) & (inner < high)).all():
        raise Misuse(f"its knots must lie strictly between the boundary knots {low:g} and {high:g}; give other knots")
    return np.concatenate([[low] * (degree + 1), inner, [high] * (degree + 1)])


def _off_the_ends(inner: np.ndarray, low: float, high: float) -> np.ndarray:
    """Ties can put a quantile on a boundary. As in R, it moves an eighth of the way to the next knot."""
    inner = inner.copy()
    for end in (low, high):
        tied = inner == end
        if tied.any() and not tied.all():
            inner[tied] += (min(inner[~tied], key=lambda knot: abs(knot - end)) - end) / 8
    return inner
