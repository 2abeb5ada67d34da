"""A model's plots. `labels` is the number of notable rows that carry their index label."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from linmod.analyses.effects.plots import effect_panels
from linmod.analyses.model_plots.partial import added_variable, terms
from linmod.analyses.model_plots.pieces import jitter, mark_axis, name_notable, panels_for, smoothed
from linmod.analyses.model_plots.points import ModelPlot, Points
from linmod.analyses.model_plots.profile import along_one_column, read_variable
from linmod.errors import choices
from linmod.fit import Simultaneous
from linmod.fit.ar1 import Ar1
from linmod.fit.m_estimator import MEstimator
from linmod.fit.refusals import require_indicators
from linmod.output import Plots, View
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.intervals import intervals
from linmod.output.plots.marks import BLUE, GREY, RED

WIDE_RESIDUALS = 100  # scales, beyond which a linear axis would hide all but the outliers


def offered(points: Points, kind: ModelPlot | None) -> Plots:
    model = points.fit
    if kind not in (None, "coefficients", "effect") and kind in choices(ModelPlot):
        model.rows.sample("This plot")  # which says why a model in chunks has none
    if kind in ("fit", "terms", "effect"):
        require_indicators(model, "This plot")
    rows, whole = model.rows.in_memory, not model.absorbed
    errors = rows and model.sigma > 0
    predictors = rows and model.df_slopes > 0
    every: list[tuple[str, Callable[..., None], Any]] = [
        ("panel", panel, errors),
        ("residuals", residuals, errors),
        ("covariate", covariate, errors and points.covariates),
        ("lag", lag, errors and model.nobs > 2),
        ("qq", qq, errors),
        ("scale_location", scale_location, errors),
        ("leverage", leverage, errors and model.rank),
        ("cooks", cooks, errors and model.rank),
        ("observed", observed, rows),
        ("fit", fit, predictors and whole and points.covariates),
        ("added_variable", added_variable, predictors),
        ("terms", terms, predictors and whole),
        ("weights", weights, isinstance(model.estimator, MEstimator)),
        ("coefficients", coefficients, model.solution.rank),
    ]
    plots: Plots = {name: partial(function, points) for name, function, applies in every if applies}
    return plots | ({"effect": partial(effect_panels, model, None)} if model.terms.terms and whole else {})


def panel(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    estimator = points.fit.estimator
    last = leverage if estimator is None else weights if isinstance(estimator, MEstimator) else lag
    drawn: list[Callable[..., None]] = [residuals, qq, scale_location, last]
    for function, part in zip(drawn, canvas.parts(4)):
        function(points, part, labels=labels)


def residuals(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view = canvas.one(), canvas.view
    smoothed(ax, points.fitted, points.residuals)
    marks.guide(ax, y=0)
    marks.describe(ax, view("Residuals against fitted"), view("Fitted value"), _residual(points, view))
    name_notable(ax, points, points.fitted, points.residuals, labels)


def covariate(points: Points, canvas: Canvas, *, x: Any = None, labels: int = 3) -> None:
    view = canvas.view
    variables = [read_variable(points.sample, one) for one in panels_for(x, points.covariates, canvas)]
    for ax, variable in zip(canvas.several(len(variables)), variables):
        if variable.levels:
            place = variable.values + jitter(len(variable.values))
            marks.cloud(ax, place, points.residuals)
        else:
            smoothed(ax, place := variable.values, points.residuals)
        mark_axis(ax, variable)
        marks.guide(ax, y=0)
        marks.describe(ax, view("Residuals against {x}", x=variable.name), variable.name, _residual(points, view))
        name_notable(ax, points, place, points.residuals, labels)


def lag(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view = canvas.one(), canvas.view
    previous = points.previous_residuals()
    smoothed(ax, previous, points.residuals)
    marks.guide(ax, x=0, y=0)
    title = view("Each residual against the previous one")
    marks.describe(ax, title, view("Previous residual"), _residual(points, view))
    name_notable(ax, points, previous, points.residuals, labels)


def qq(points: Points, canvas: Canvas, *, level: float = 0.95, labels: int = 3) -> None:
    normal, places, lower, upper = points.quantiles(level)
    ax, view = canvas.one(), canvas.view
    ax.fill_between(places, lower, upper, color=GREY, alpha=0.2, linewidth=0)
    ax.plot(places[[0, -1]], places[[0, -1]], color=RED, linewidth=1.2)
    marks.cloud(ax, normal, points.standardized)
    title = view("Normal Q-Q, with a {level}% envelope", level=f"{100 * level:g}")
    marks.describe(ax, title, view("Normal quantile"), view("Standardised residual"))
    name_notable(ax, points, normal, points.standardized, labels)


def scale_location(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax = canvas.one()
    view = canvas.view
    spread = np.sqrt(abs(points.standardized))
    smoothed(ax, points.fitted, spread)
    ax.set_ylim(0, 1.08 * np.nanmax(spread))
    marks.describe(ax, view("Scale–location"), view("Fitted value"), view("√|Standardised residual|"))
    name_notable(ax, points, points.fitted, spread, labels)


def leverage(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view = canvas.one(), canvas.view
    marks.cloud(ax, points.measures.hat, points.measures.standardized)
    marks.guide(ax, y=0)
    right = 1.08 * float(points.measures.hat[points.measures.hat < 1].max()) or 1.0
    top = 1.15 * max(float(np.nanmax(abs(points.measures.standardized))), 2)
    ax.set(xlim=(0, right), ylim=(-top, top))
    hat = np.linspace(0, min(right, 1), 201)[1:]
    for distance, dashes in ((0.5, "--"), (1, "-")):
        contour = points.cooks_contour(distance, hat)
        label = view("Cook's distance {distance}", distance=distance)
        ax.plot([*hat, np.nan, *hat], [*contour, np.nan, *-contour], dashes, color=RED, linewidth=1, label=label)
    if points.cooks_contour(0.5, hat)[-1] < top:
        marks.legend(ax)
    title, alone = view("Residuals against leverage"), int(np.count_nonzero(points.measures.hat == 1))
    x = view("Leverage (rows at 1, not shown: {count})", count=alone) if alone else view("Leverage")
    marks.describe(ax, title, x, view("Standardised residual"))
    name_notable(ax, points, points.measures.hat, points.measures.standardized, labels, points.measures.cooks_d)


def cooks(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax = canvas.one()
    view = canvas.view
    order = np.arange(1.0, len(points.measures.cooks_d) + 1)
    if len(order) <= 200:
        ax.vlines(order, 0, points.measures.cooks_d, BLUE, linewidth=1)
    marks.cloud(ax, order, points.measures.cooks_d)
    marks.whole_numbers(ax)
    marks.describe(ax, view("Influence of each row"), view("Order in the fit"), view("Cook's distance"))
    name_notable(ax, points, order, points.measures.cooks_d, labels)


def weights(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    """Each row on the curve that gives its weight in `rlm`."""
    ax, view, estimator = canvas.one(), canvas.view, points.fit.estimator
    assert isinstance(estimator, MEstimator)
    scaled, given = points.standardized, estimator.weights(points.standardized)
    ends = np.arcsinh([min(scaled.min(), -1.2 * estimator.k), max(scaled.max(), 1.2 * estimator.k)])
    curve = np.sinh(np.linspace(ends[0], ends[1], 400))
    ax.plot(curve, estimator.weights(curve), color=RED, linewidth=1, zorder=0)
    marks.cloud(ax, scaled, given)
    if np.ptp(curve) > WIDE_RESIDUALS:
        ax.set_xscale("symlog", linthresh=10, linscale=2)
    ax.set_ylim(-0.05, 1.1)
    marks.describe(ax, view("Robustness weights"), view("Residual, in scales"), view("Weight of the row"))
    name_notable(ax, points, scaled, given, labels, np.where(given < 1, abs(scaled), np.nan))


def observed(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view, name = canvas.one(), canvas.view, points.fit.response_name
    marks.cloud(ax, points.fitted, points.observed)
    ends = [points.fitted.min(), points.fitted.max()]
    ax.plot(ends, ends, color=RED, linewidth=1.2)
    marks.describe(ax, view("Observed against fitted"), view("Fitted value"), name)
    name_notable(ax, points, points.fitted, points.observed, labels, abs(points.residuals))


def fit(
    points: Points,
    canvas: Canvas,
    *,
    x: str | None = None,
    by: str | None = None,
    level: float = 0.95,
    labels: int = 3,
) -> None:
    profile = along_one_column(points.fit, x, by, level)
    ax = canvas.one((7.6, 4.4))
    view = canvas.view
    count = len(profile.bands)
    group = profile.by.values if profile.by else np.zeros(len(profile.y))
    nudges = (np.arange(count) - (count - 1) / 2) * (0.7 / count if profile.x.levels else 0)
    place = profile.x.values
    if profile.x.levels:
        place = place + nudges.take(group.astype(int)) + jitter(len(group)) / count
    for i, band in enumerate(profile.bands):
        colour, grid = marks.COLOURS[i], profile.grid + nudges[i]
        new = band.reindex(columns=["new_lwr", "new_upr"]).to_numpy()
        if profile.x.levels:
            ax.vlines(grid, band["lwr"], band["upr"], colour, linewidth=12, alpha=0.25)
            ax.vlines(grid, new[:, 0], new[:, 1], colour, linewidth=1, linestyle=":")
            ax.plot(grid, band["fit"], "_", color=colour, markersize=20, markeredgewidth=2)
        else:
            ax.fill_between(grid, band["lwr"], band["upr"], color=colour, alpha=0.18, linewidth=0, zorder=2)
            ax.plot(grid, band["fit"], color=colour, path_effects=marks.halo() if len(place) > 1000 else [])
            ax.plot(grid, new, ":", color=colour, linewidth=1)
        marks.cloud(ax, place[group == i], profile.y[group == i], colour, marks.marker(i))
        if profile.by and profile.by.levels:
            label = marks.entry(f"{profile.by.name} = {profile.by.levels[i]}")
            ax.plot([], [], color=colour, marker=marks.marker(i), label=label)
    key, percent = GREY if profile.by else BLUE, f"{100 * level:g}"
    ax.fill_between([], [], color=key, alpha=0.25, linewidth=0, label=view("{level}% confidence", level=percent))
    if "new_lwr" in profile.bands[0]:
        ax.plot([], [], ":", color=key, label=view("{level}% prediction", level=percent))
    marks.legend(ax, place="outside")
    mark_axis(ax, profile.x)
    y = points.fit.response_name
    adjusted = view("{y}, all else held fixed", y=marks.shortened(y, 30))
    lost = int(np.count_nonzero(np.isnan(place + profile.y)))
    title = (
        view("The fit and its bands (rows not shown: {count})", count=lost) if lost else view("The fit and its bands")
    )
    marks.describe(ax, title, profile.x.name, adjusted if profile.held else y)
    name_notable(ax, points, place, profile.y, labels, abs(points.residuals))


def coefficients(points: Points, canvas: Canvas, *, level: float = 0.95, adjust: Simultaneous = None) -> None:
    intervals(canvas, points.intervals(level, adjust), canvas.view("Coefficients"), level)


def _residual(points: Points, view: View) -> str:
    if isinstance(points.fit.estimator, Ar1):
        return view("Residual, decorrelated")
    return view("Weighted residual") if points.weighted else view("Residual")
