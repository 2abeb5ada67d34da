"""Tests of Lβ = c, and the region of the values of c that they accept."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.linear_tests.equations import Equations, read_equations
from linmod.analyses.verdicts.numbers import JOINT, Tests, f_test, t_tests
from linmod.errors import LinmodError, as_floats, check_choice, check_count, check_probability, listing, public, warn
from linmod.fit import (
    Alternative,
    Fit,
    Simultaneous,
    divide,
    estimate,
    estimate_columns,
    multiplier,
    warn_if_perfect,
    whiten,
)
from linmod.fit.dependencies import independent
from linmod.fit.f_tests import of_estimates
from linmod.fit.linear import Estimates
from linmod.fit.multiplicity import Adjustment, simultaneous
from linmod.frozen import Frozen
from linmod.output import View
from linmod.solve.triangle import upper

CONSISTENT = 1e-8  # how closely a right side must follow from those before it, allowing for elimination
ON_BOUNDARY = 1e-9  # so that a region contains the points of its own boundary, despite rounding


class LinearTest(Frozen):
    fit: Fit
    equations: Equations
    rows: pd.DataFrame  # `estimate` and its interval are for the left side, Lβ; `t` and `p` compare it with the right
    statistic: float
    df: int | tuple[int, int]
    p: float
    alternative: str
    level: float
    adjust: str


def test(
    fit: Fit, hypothesis: Any, values: Any, alternative: Alternative, level: float, adjust: Adjustment
) -> LinearTest:
    equations = read_equations(hypothesis, values, fit.blueprint.names)
    check_choice("alternative", alternative, Alternative)
    check_choice("adjust", adjust, Adjustment)
    check_probability("level", level)
    several, df = len(equations.rows) > 1, fit.covariance.df
    if several and alternative != "two-sided":
        raise LinmodError("The F test of several equations has no side. For a one-sided test, take them one by one.")
    adjust = adjust if alternative == "two-sided" else None  # there is one row, and Scheffé's method has no side
    found, distinct = checked_estimates(fit, equations), _distinct(fit, equations)
    gap, errors = found.value - equations.values, found.std_error
    t = divide(gap, errors)
    p, half = simultaneous(t, df, level, adjust or "none", len(distinct), alternative)
    rows = pd.DataFrame(
        estimate_columns("estimate", found.value, errors, half, alternative, t=t, p=p), equations.labels
    )
    overall: tuple[float, Any, float] = float(t[0]), df, float(p[0])
    if several:
        f, f_p = of_estimates(fit, gap[distinct], found.images[distinct]) if found.estimable.all() else (np.nan, np.nan)
        overall = f, (len(distinct), df), f_p
    return LinearTest(fit, equations, rows, *overall, alternative, level, adjust or "none")


def verdicts(test: LinearTest, alpha: float | None, left_sides: Callable[[View], list[str]]) -> Tests:
    alpha = round(1 - test.level, 15) if alpha is None else alpha
    check_probability("alpha", alpha)
    fit, labels, values = test.fit, list(test.equations.labels), test.equations.values.tolist()
    count = test.df[0] if isinstance(test.df, tuple) else 1
    t = test.rows["t"].to_numpy()
    critical = simultaneous(t, fit.covariance.df, 1 - alpha, test.adjust, count, test.alternative)[1]
    by_rank = test.adjust in ("holm", "fdr") and len(labels) > 1
    rows = t_tests(fit, test.rows, values, np.nan if by_rank else float(critical), test.alternative)
    if len(labels) > 1:
        rows.append(f_test(fit, range(len(labels)), values, test.statistic, count, test.p, alpha))
        labels = [*labels, JOINT]
    return Tests(fit, rows, left_sides, labels, alpha, of_coefficients=False, adjust=test.adjust)


def checked_estimates(fit: Fit, equations: Equations) -> Estimates:
    warn_if_perfect(fit)
    found = estimate(fit, equations.rows)
    if not found.estimable.all():
        warn(
            f"{listing(itertools.compress(equations.labels, ~found.estimable))} is not estimable, so the result is "
            "NaN: the model has aliased columns, and the data cannot tell their effects apart. See alias()."
        )
    return found


def _distinct(fit: Fit, equations: Equations) -> np.ndarray:
    """The equations that do not follow from earlier ones."""
    distinct, weights = independent(fit.solution, equations.rows)
    values = equations.values
    if (wrong := abs(values[distinct] @ weights - values) > CONSISTENT * (abs(values[distinct]) @ abs(weights))).any():
        raise LinmodError(
            f"The equation for {equations.labels[wrong.argmax()]} contradicts those before it. Remove or correct it."
        )
    return distinct


class Ellipsoid(Frozen):
    """The ellipsoid of the points u with (estimate − u)' V⁻¹ (estimate − u) ≤ radius², where V = root @ root.T."""

    fit: Fit
    names: list[str]
    estimate: np.ndarray
    root: np.ndarray
    radius: float
    level: float

    @public
    def contains(self, point: Any) -> bool:
        """Whether the region holds a point: values in the order of `names`, or a dict or Series by name."""
        keyed = isinstance(point, Mapping | pd.Series)
        values = as_floats([point.get(name) for name in self.names] if keyed else point).ravel()
        if len(values) != len(self.names) or not np.isfinite(values).all():
            raise LinmodError(f"The point needs a finite number for each of {listing(self.names)}; got {point!r:.80}.")
        distance = np.linalg.norm(whiten(self.estimate - values, self.root))
        if np.isnan(distance):
            raise LinmodError("The region is not defined: it is not estimable, or its covariance is singular.")
        return bool(distance <= self.radius * (1 + ON_BOUNDARY))

    @public
    def boundary(self, points: int = 200) -> pd.DataFrame:
        """Points around the ellipse, the last equal to the first; in more dimensions, spread over the ellipsoid."""
        check_count("points", points, 2, 10**6)
        angles, size = np.linspace(0, 2 * np.pi, points), len(self.names)
        sphere = np.column_stack([np.cos(angles), np.sin(angles)]) if size > 1 else np.array([[-1.0], [1.0]])
        if size > 2:
            sphere = np.random.default_rng(0).normal(size=(points, size))
            sphere /= np.linalg.norm(sphere, axis=1)[:, None]
        return pd.DataFrame(self.estimate + self.radius * sphere @ upper(self.root.T), columns=self.names)

    def rectangle(self) -> pd.DataFrame:
        """Bonferroni's intervals, `lwr` and `upr`, which hold together at the same level."""
        half = multiplier(self.level, self.fit.covariance.df, "bonferroni", len(self.names))
        return self._intervals(half)[["lwr", "upr"]]

    def to_frame(self) -> pd.DataFrame:
        """The centre, and the shadow of the region on each axis."""
        return self._intervals(self.radius)

    def _intervals(self, half: float) -> pd.DataFrame:
        return pd.DataFrame(
            estimate_columns("estimate", self.estimate, np.linalg.norm(self.root, axis=1), half), self.names
        )


def confidence_region(fit: Fit, which: Any, level: float) -> Ellipsoid:
    names = fit.blueprint.names
    equations = read_equations(np.eye(len(names)) if which is None else which, None, names)
    if equations.values.any():
        raise LinmodError("A region is for coefficients or combinations of them, without = or a constant.")
    if len(_distinct(fit, equations)) < len(equations.rows):
        raise LinmodError(
            f"One of {listing(equations.labels)} follows from the others, so the region is flat. Drop it."
        )
    found = checked_estimates(fit, equations)
    radius = multiplier(level, fit.covariance.df, "scheffe", dimension=len(equations.rows))
    root = fit.covariance.joint_root(found.images)
    return Ellipsoid(fit, equations.labels, found.value, root, radius, level)


def confint(fit: Fit, level: float, adjust: Simultaneous) -> pd.DataFrame:
    half = multiplier(level, fit.covariance.df, adjust, fit.solution.rank, fit.solution.rank) * fit.std_errors
    return pd.DataFrame({"lwr": fit.solution.coef - half, "upr": fit.solution.coef + half}, index=fit.blueprint.names)


def vcov(fit: Fit) -> pd.DataFrame:
    images = fit.solution.to_user(fit.covariance.root)
    images[fit.solution.aliased] = np.nan
    return pd.DataFrame(fit.covariance.matrix(images), index=fit.blueprint.names, columns=fit.blueprint.names)
