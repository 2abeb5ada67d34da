"""A model's plots. `labels` is the number of notable rows that carry their index label."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from linmod.analyses.effects.plots import effect_panels
from linmod.analyses.model_plots.bands import fit
from linmod.analyses.model_plots.partial import added_variable, terms
from linmod.analyses.model_plots.pieces import jitter, mark_axis, name_notable, one_legend, panels_for, smoothed
from linmod.analyses.model_plots.points import ModelPlot, Points
from linmod.analyses.model_plots.profile import read_variable
from linmod.errors import check_number, choices
from linmod.fit import Simultaneous
from linmod.fit.ar1 import Ar1
from linmod.fit.m_estimator import MEstimator
from linmod.fit.refusals import require_indicators
from linmod.output import Plots, View
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.intervals import intervals
from linmod.output.plots.marks import BLUE, GREY, RED

FURTHEST = 1e6  # of the thresholds of Cook's distance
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
        ("studentized", studentized, errors and model.df_residual > 1),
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
    for function, part in zip(drawn, parts := canvas.parts(4)):
        function(points, part, labels=labels)
    for part in parts[:1] + parts[3:] * (last is lag):  # the trend is named once
        if legend := part.one().get_legend():
            legend.remove()


def residuals(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view = canvas.one(), canvas.view
    smoothed(ax, view, points.fitted, points.residuals)
    marks.guide(ax, y=0)
    one_legend([ax])
    marks.describe(ax, view("Residuals against fitted"), view("Fitted value"), _residual(points, view))
    name_notable(ax, points, points.fitted, points.residuals, labels)


def covariate(points: Points, canvas: Canvas, *, x: Any = None, labels: int = 3) -> None:
    view = canvas.view
    variables = [read_variable(points.sample, one) for one in panels_for(x, points.covariates, canvas)]
    for ax, variable in zip(axes := canvas.several(len(variables)), variables):
        if variable.levels:
            place = variable.values + jitter(len(variable.values))
            marks.cloud(ax, place, points.residuals)
        else:
            smoothed(ax, view, place := variable.values, points.residuals)
        mark_axis(ax, variable)
        marks.guide(ax, y=0)
        marks.describe(ax, view("Residuals against {x}", x=variable.name), variable.name, _residual(points, view))
        name_notable(ax, points, place, points.residuals, labels)
    one_legend(axes)


def lag(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view = canvas.one(), canvas.view
    previous = points.previous_residuals()
    smoothed(ax, view, previous, points.residuals)
    marks.guide(ax, x=0, y=0)
    one_legend([ax])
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


def studentized(points: Points, canvas: Canvas, *, level: float = 0.95, labels: int = 3) -> None:
    values, (one, largest) = points.measures.studentized, points.student_limits(level)
    ax, view, order = canvas.one(), canvas.view, np.arange(1.0, len(values) + 1)
    marks.cloud(ax, order, values)
    law = view("{level}% limits of t({df})", level=f"{100 * level:g}", df=points.fit.df_residual - 1)
    for limit, dashes, label in ((one, "--", law), (largest, ":", view("Bonferroni"))):
        ax.axhline(limit, color=RED, linewidth=1.2, linestyle=dashes, label=label)
        ax.axhline(-limit, color=RED, linewidth=1.2, linestyle=dashes)
    marks.guide(ax, y=0)
    marks.whole_numbers(ax)
    marks.legend(ax)
    title, lost = view("Studentised residuals"), int(np.count_nonzero(~np.isfinite(values)))
    title = view("{title} (rows not shown: {count})", title=title, count=lost) if lost else title
    marks.describe(ax, title, view("Order in the fit"), view("Studentised residual"))
    name_notable(ax, points, order, values, labels)


def scale_location(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax = canvas.one()
    view = canvas.view
    spread = np.sqrt(abs(points.standardized))
    smoothed(ax, view, points.fitted, spread)
    ax.set_ylim(0, 1.08 * np.nanmax(spread))
    one_legend([ax])
    marks.describe(ax, view("Scale–location"), view("Fitted value"), view("√|Standardised residual|"))
    name_notable(ax, points, points.fitted, spread, labels)


def leverage(points: Points, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view = canvas.one(), canvas.view
    marks.cloud(ax, points.measures.hat, points.measures.standardized)
    marks.guide(ax, y=0)
    right = 1.08 * float(points.measures.hat[points.measures.hat < 1].max()) or 1.0
    top = 1.15 * max(float(np.nanmax(abs(points.measures.standardized))), 2)
    ax.set(xlim=(0, right), ylim=(-top, top))
    for distance, dashes, label in ((0.5, "--", view("Cook's distance {distance}", distance=0.5)), (1, "-", "1")):
        if (start := points.cooks_leverage(distance, top)) < min(right, 1):
            contour = points.cooks_contour(distance, hat := np.linspace(start, min(right, 1), 100))
            ax.plot([*hat, np.nan, *hat], [*contour, np.nan, *-contour], dashes, color=RED, linewidth=1, label=label)
    one_legend([ax])
    title, alone = view("Residuals against leverage"), int(np.count_nonzero(points.measures.hat == 1))
    x = view("Leverage (rows at 1, not shown: {count})", count=alone) if alone else view("Leverage")
    marks.describe(ax, title, x, view("Standardised residual"))
    name_notable(ax, points, points.measures.hat, points.measures.standardized, labels, points.measures.cooks_d)


def cooks(points: Points, canvas: Canvas, *, threshold: float | None = None, labels: int = 3) -> None:
    """The usual threshold is 4/n."""
    if threshold is not None:
        check_number("threshold", threshold, 0, FURTHEST, "a Cook's distance, such as 0.5 or 1")
    ax = canvas.one()
    view = canvas.view
    order = np.arange(1.0, len(points.measures.cooks_d) + 1)
    if len(order) <= 200:
        ax.vlines(order, 0, points.measures.cooks_d, BLUE, linewidth=1)
    marks.cloud(ax, order, points.measures.cooks_d)
    height = 4 / len(order) if threshold is None else threshold
    label = view("Threshold: {value}", value=view.number(f"{'4/n = ' * (threshold is None)}{height:.3g}"))
    ax.axhline(height, color=RED, linewidth=1.2, linestyle="--", label=label)
    marks.legend(ax)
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


def coefficients(points: Points, canvas: Canvas, *, level: float = 0.95, adjust: Simultaneous = None) -> None:
    intervals(canvas, points.intervals(level, adjust), canvas.view("Coefficients"), level)


def _residual(points: Points, view: View) -> str:
    if isinstance(points.fit.estimator, Ar1):
        return view("Residual, decorrelated")
    return view("Weighted residual") if points.weighted else view("Residual")
