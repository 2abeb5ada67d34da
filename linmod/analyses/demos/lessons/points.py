"""What a line or a correlation can hide in a scatterplot."""

from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy import stats

from linmod.analyses.demos.lessons import points_plots
from linmod.analyses.demos.numbers import Outcome, Slider, Spread, by_column, by_row, law, mixture
from linmod.analyses.demos.plots import Histograms, with_panel
from linmod.analyses.demos.report import demo
from linmod.analyses.demos.settings import CORRELATION, MAX_ROWS, ROWS, SIGMA, check_range, start, with_ones
from linmod.errors import check_count
from linmod.fit import multiplier
from linmod.output import Display, Phrase

LEVEL = 0.95


@demo(
    title=Phrase("One point that moves"),
    theory=Phrase(
        "A point of leverage h that is shifted by δ keeps a mean residual of only (1 − h)δ. Its studentised residual "
        "follows a noncentral t with n − 3 degrees of freedom, which also gives the exact law of Cook's distance."
    ),
    sliders=[
        Slider("x", Phrase("Place of the point, x"), [i / 2 for i in range(-16, 17)]),
        Slider("shift", Phrase("Shift from the true line"), range(-12, 13)),
        ROWS,
        SIGMA,
    ],
    plots=with_panel(
        "line",
        "influence",
        line=points_plots.line,
        influence=points_plots.influence,
        studentized=Histograms(Phrase("Studentised residual of the point")),
    ),
    sliding=4000,
    mixed_units=True,
)
def outlier(
    *,
    x: float = 4.0,
    shift: float = -6.0,
    n: int = 20,
    sigma: float = 1.0,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The line y = x + ε through n − 1 points from −2 to 2, and a last one at `x` whose mean is off by `shift`."""
    check_range("x", x, -100, 100)
    check_range("shift", shift, -100, 100)
    check_range("sigma", sigma, 0.1)
    n = check_count("n", n, 5, MAX_ROWS)
    places = np.append(np.linspace(-2, 2, n - 1), x)
    y = places + sigma * start(replications, 2 * n, seed).standard_normal((replications, n))
    y[:, -1] += shift
    design = with_ones(places[:, None])
    others = design[:-1]
    coefs, without = y @ np.linalg.pinv(design).T, y[:, :-1] @ np.linalg.pinv(others).T
    residuals, centred = y - coefs @ design.T, places - places.mean()
    leverages = 1 / n + centred**2 / (centred @ centred)
    h, e, rss = leverages[-1], residuals[:, -1], np.vecdot(residuals, residuals)
    t = e / np.sqrt((1 - h) * (rss - e**2 / (1 - h)) / (n - 3))
    cook = e**2 * h / (1 - h) ** 2 / (2 * rss / (n - 2))
    draws = pd.DataFrame({"slope_change": coefs[:, 1] - without[:, 1], "residual": e, "t": t, "cook": cook})
    offset, limit = shift * np.sqrt(1 - h) / sigma, multiplier(LEVEL, n - 3)
    # Cook's distance passes 1 where the squared standardised residual, which stays below n − 2, passes this.
    needed = 2 * (1 - h) / h
    cook_limit = needed * (n - 3) / (n - 2 - needed) if needed < n - 2 else np.inf
    table = by_row(
        leverage=((coefs @ design[-1]).var(ddof=1) / sigma**2, h),
        slope_change=(draws["slope_change"].mean(), shift * centred[-1] / (centred @ centred)),
        own_residual=(e.mean(), (1 - h) * shift),
        flagged=((abs(t) > limit).mean(), _beyond(limit**2, n - 3, offset**2)),
        influential=((cook > 1).mean(), _beyond(cook_limit, n - 3, offset**2)),
    )
    details = {"sample": pd.DataFrame({"x": places, "y": y[0]}), "lines": (coefs[0], without[0])}
    details |= {"leverage": leverages, "standardized": residuals[0] / np.sqrt((1 - leverages) * rss[0] / (n - 2))}
    spreads = {"estimates": {"simulation": Spread(t, law("nct", n - 3, offset))}}
    return Outcome(table, draws, details=details, spreads=spreads)


def _beyond(limit: Any, df: Any, noncentrality: float) -> Any:
    """The chance that a squared t exceeds the limit."""
    j, weights = mixture(stats.poisson(noncentrality / 2))
    share = np.asarray(df / (df + limit))[..., None]
    return special.betainc(np.asarray(df)[..., None] / 2, 0.5 + j, share) @ weights


@demo(
    title=Phrase("One correlation, four shapes"),
    theory=Phrase(
        "Every sample is built to have exactly this correlation, and so the same line and the same R². A test of x² "
        "at 5% finds the curve, and can miss the other faults: its chances come from the noncentral F."
    ),
    sliders=[CORRELATION, ROWS._replace(values=(10, 20, 30, 50, 100))],
    plots={"shapes": points_plots.shapes},
    sliding=200,
)
def same_correlation(
    correlation: float = 0.7, *, n: int = 50, replications: int = 10_000, seed: int = 0, **_: Unpack[Display]
) -> Outcome:
    """Scatterplots that share a correlation: a line, a curve, a line with one outlier, and two groups."""
    check_range("correlation", correlation, -0.999, 0.999)
    n = check_count("n", n, 6, 1000)
    random = start(replications, 3 * n, seed)
    even, sign = np.linspace(-1, 1, n), np.copysign(1, correlation)
    push = np.where(even > 0, 0.8, -0.8)
    apart = even + push
    shapes = {  # x, and what y has beyond a line and its noise
        "line": (even, 0 * even),
        "curve": (even, -(even**2)),
        "outlier": (even, -sign * (np.arange(n) == n * 4 // 5)),
        "groups": (apart, sign * np.sign(apart)),
    }
    found, curved, chances, samples = {}, {}, [], []
    df = n - 3
    limit = multiplier(LEVEL, df) ** 2
    for name, (x, pattern) in shapes.items():
        basis = np.linalg.qr(np.vander(x, 3, increasing=True))[0]
        line, square = basis[:, :2], basis[:, 2]
        pattern = pattern - line @ (pattern @ line)
        pattern *= 4 / (pattern.std() or 1)  # in standard deviations of the noise
        rest = pattern + random.standard_normal((replications, n))
        rest -= rest @ line @ line.T
        rest /= rest.std(axis=1, keepdims=True)
        x = (x - x.mean()) / x.std()
        y = correlation * x + np.sqrt(1 - correlation**2) * rest
        found[name], explained = y @ x / n / y.std(axis=1), (rest @ square) ** 2
        curved[name] = explained / (n - explained) * df > limit
        # What x² leaves of the pattern swells the residual χ², as would 2j more degrees of freedom.
        signal = (pattern @ square) ** 2
        j, weights = mixture(stats.poisson(max(pattern @ pattern - signal, 0) / 2))
        chances.append(_beyond(limit * (df + 2 * j) / df, df + 2 * j, signal) @ weights)
        samples.append(pd.DataFrame({"shape": name, "x": x, "y": y[0]}))
    draws = pd.concat({"correlation": pd.DataFrame(found), "curvature": pd.DataFrame(curved)}, axis=1)
    means = draws.mean()
    table = by_column(
        list(shapes), correlation=(means["correlation"], correlation), curvature=(means["curvature"], chances)
    )
    return Outcome(table, draws, details={"sample": pd.concat(samples, ignore_index=True)})
