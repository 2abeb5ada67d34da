"""Least squares as a projection, and ridge and the lasso as least squares within a region."""

from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy.optimize import elementwise

from linmod.analyses.demos.lessons import geometry_plots
from linmod.analyses.demos.numbers import Outcome, Slider, Spread, by_column, by_row, law, side_by_side
from linmod.analyses.demos.plots import Curves, Histograms, with_panel
from linmod.analyses.demos.report import demo
from linmod.analyses.demos.settings import (
    CORRELATION,
    MAX_ROWS,
    ROWS,
    SIGMA,
    check_range,
    predictors_of,
    sample_of,
    start,
)
from linmod.errors import LinmodError, as_floats, as_list, check_count
from linmod.output import Display, Phrase

BOUNDS = np.array([0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3])  # of the table, as multiples of the one given
TURN = np.array([[1, 1], [1, -1]])  # from two slopes to their sum and their difference


@demo(
    title=Phrase("Least squares as a projection"),
    theory=Phrase(
        "The residuals e are perpendicular to the plane of the columns, so that ‖y‖² = ‖ŷ‖² + ‖e‖² in every sample. "
        "The noise falls into the 2 dimensions of the plane and the n − 2 others, as two independent χ²."
    ),
    sliders=[ROWS, SIGMA, CORRELATION, Slider("angle", Phrase("Angle of view"), range(-60, 61, 10))],
    plots=with_panel(
        geometry=geometry_plots.plane,
        lengths=Histograms(Phrase("Squared length"), "lengths", title=Phrase("χ² with 2 and n − 2 degrees of freedom")),
    ),
    sliding=4000,
    mixed_units=True,
)
def projection(
    *,
    n: int = 20,
    sigma: float = 1.5,
    correlation: float = 0.3,
    angle: float = 20,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """y = x1 + x2 + ε, projected on the plane of x1 and x2. `angle`, in degrees, turns the picture.

    The two columns have variance 1, and the cosine of their angle is their `correlation`.
    """
    check_range("sigma", sigma)
    check_range("correlation", correlation, -0.999, 0.999)
    check_range("angle", angle, -360, 360)
    n = check_count("n", n, 3, MAX_ROWS)
    random = start(replications, 3 * n, seed)
    x = predictors_of(random, n, 2, correlation)
    mean = x.sum(axis=1)
    y = mean + sigma * random.standard_normal((replications, n))
    coefs = y @ np.linalg.pinv(x).T
    fitted = coefs @ x.T
    e = y - fitted
    draws = pd.DataFrame({"total": np.vecdot(y, y), "fitted": np.vecdot(fitted, fitted), "residual": np.vecdot(e, e)})
    draws["angle"] = np.degrees(np.arccos(np.vecdot(fitted, e) / np.sqrt(draws["fitted"] * draws["residual"])))
    draws["df_model"] = ((fitted - mean) ** 2).sum(axis=1) / sigma**2
    draws["df_residual"] = draws["residual"] / sigma**2
    theory = [mean @ mean + n * sigma**2, mean @ mean + 2 * sigma**2, (n - 2) * sigma**2, 90, 2, n - 2]
    table = pd.DataFrame({"simulation": draws.mean(), "theory": theory})
    lengths = {name: Spread(draws[name], law("chi2", df)) for name, df in (("df_model", 2), ("df_residual", n - 2))}
    details = {"sample": sample_of(x, y[0]), "coef": coefs[0]}
    return Outcome(table, draws, details=details, spreads={"lengths": lengths})


@demo(
    title=Phrase("The ridge disc and the lasso diamond"),
    theory=Phrase(
        "Each estimate is the point of its region that the smallest ellipse of the RSS touches. The diamond has "
        "corners, where a slope is exactly 0, and the disc has none. The chances are exact."
    ),
    sliders=[Slider("bound", Phrase("Bound"), [i / 5 for i in range(1, 16)]), CORRELATION, ROWS, SIGMA],
    plots=with_panel(
        "ridge",
        "lasso",
        ridge=geometry_plots.disc,
        lasso=geometry_plots.diamond,
        corners=Curves(["corner", "side", "inside"], Phrase("Share of samples"), title=Phrase("Where the lasso lands")),
    ),
    sliding=2000,
)
def constraints(
    *,
    bound: float = 1.0,
    coef: Any = (1.6, 0.4),
    correlation: float = 0.4,
    n: int = 20,
    sigma: float = 1.5,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """Two slopes of least RSS under √(b₁² + b₂²) ≤ bound, for ridge, and under |b₁| + |b₂| ≤ bound, for the lasso.

    The true slopes are `coef`, and the predictors have variance 1.
    """
    check_range("bound", bound)
    check_range("sigma", sigma)
    check_range("correlation", correlation, -0.99, 0.99)
    n, true = check_count("n", n, 4, MAX_ROWS), as_floats(as_list(coef))
    if true.shape != (2,) or not (abs(true) <= 100).all():
        raise LinmodError(f"coef must be two numbers from -100 to 100; got {coef!r}.")
    random = start(replications, n, seed)
    x = predictors_of(random, n, 2, correlation)
    y = x @ true + sigma * random.standard_normal((replications, n))
    free = y @ np.linalg.pinv(x).T
    # The sum and the difference of the slopes are independent, and for them the diamond is a square.
    turned, eigenvalues = free @ TURN, 1 + correlation * np.array([1, -1])
    lasso = turned.clip(-bound, bound) @ TURN / 2
    ridge = _within_circle(turned, eigenvalues, bound * np.sqrt(2)) @ TURN / 2
    bounds = bound * BOUNDS
    clipped = (abs(turned) > bounds[:, None, None]).sum(axis=2)
    centres, sds = true @ TURN, sigma * np.sqrt(2 / n / eigenvalues)
    beyond = special.ndtr((centres - bounds[:, None]) / sds) + special.ndtr((-centres - bounds[:, None]) / sds)
    corner, inside = beyond.prod(axis=1), (1 - beyond).prod(axis=1)
    table = by_column(
        pd.Index(bounds, name="bound"),
        corner=((clipped == 2).mean(axis=1), corner),
        side=((clipped == 1).mean(axis=1), 1 - corner - inside),
        inside=((clipped == 0).mean(axis=1), inside),
    )
    facts = by_row(
        ridge_zero=((ridge == 0).any(axis=1).mean(), 0),
        lasso_zero=((lasso == 0).any(axis=1).mean(), table["corner_theory"][bound]),
    )
    draws = side_by_side(["x1", "x2"], least_squares=free, ridge=ridge, lasso=lasso)
    return Outcome(table, draws, {"coef": tuple(true.tolist())}, facts, {"sample": sample_of(x, y[0])})


def _within_circle(points: np.ndarray, eigenvalues: np.ndarray, radius: float) -> np.ndarray:
    """Ridge on its principal axes, each sample with the k that brings it to the circle, or with 0 if it is within."""

    def excess(k: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.hypot(first / (1 + k / eigenvalues[0]), second / (1 + k / eigenvalues[1])) - radius

    lengths = np.linalg.norm(points, axis=1)
    k = elementwise.find_root(excess, (0, 2 * lengths / radius), args=tuple(points.T)).x
    return points / (1 + np.where(lengths > radius, k, 0)[:, None] / eigenvalues)
