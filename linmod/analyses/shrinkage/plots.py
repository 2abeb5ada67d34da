"""Coefficient paths and validation curves."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from linmod.analyses.shrinkage.choice import Scores
from linmod.analyses.shrinkage.components import Components
from linmod.analyses.shrinkage.methods import Pcr, Pls
from linmod.analyses.shrinkage.trace import Trace
from linmod.fit import CRITERIA
from linmod.fit.digest import NeedsRows
from linmod.output import Plots, View
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, GREY


def offered(trace: Trace, choice: Scores | None, tuning: float | None = None, components: int = 0) -> Plots:
    """`components` is the number whose variation can be drawn."""
    plots: Plots = {"validation": partial(validation, choice)} if choice and choice.rule != "hkb" else {}
    plots["path"] = partial(path, choice.trace if choice else trace, tuning)
    if components and isinstance(trace.method, Pcr | Pls):
        plots["variation"] = partial(variation, trace, components)
    return plots


def path(trace: Trace, tuning: float | None, canvas: Canvas, *, labels: int = 10) -> None:
    """The `labels` largest slopes are named, and the others are grey."""
    if trace.reader is None:  # a saved model has one fit of it
        raise NeedsRows("The path")
    ax = canvas.one((7.4, 4.4))
    view = canvas.view
    order = np.argsort(trace.grid)
    x, slopes = trace.grid[order], trace.standardized[order].T
    sizes = abs(slopes).max(axis=1)
    named = np.sort(marks.largest(sizes, labels))
    if len(rest := np.setdiff1d(np.flatnonzero(sizes), named)):
        lines = [np.column_stack([x, slopes[j]]) for j in rest]
        ax.add_collection(LineCollection(lines, colors=GREY, linewidths=0.5, alpha=0.4, rasterized=len(rest) > 500))
    for i, j in enumerate(named):
        shape = marks.marker(i) if len(x) <= 25 else ""
        ax.plot(x, slopes[j], marker=shape, markersize=4, label=marks.entry(trace.predictors[j]), **marks.series(i))
    marks.guide(ax, y=0)
    if tuning is not None:
        _chosen(ax, tuning, view)
    if len(named):
        marks.legend(ax, place="outside")
    marks.describe(ax, view("Coefficient path"), _tuning_axis(ax, trace.index, view), view("Standardised slope"))


def validation(choice: Scores, canvas: Canvas) -> None:
    ax = canvas.one()
    view = canvas.view
    table = choice.to_frame().sort_index()
    x, score = table.index.to_numpy(), table["score"].to_numpy()
    if "std_error" in table:
        error = table["std_error"].to_numpy()
        ax.vlines(x, score - error, score + error, GREY, linewidth=0.8, alpha=0.7, label=view("± 1 standard error"))
        if choice.rule == "1se":
            marks.guide(ax, y=(score + error)[np.nanargmin(score)])
    ax.plot(x, score, "o-", color=BLUE, markersize=3, linewidth=1)
    _chosen(ax, choice.tuning, view)
    marks.legend(ax)
    errors = dict.fromkeys(["cv", "1se", "loo"], view("Cross-validated mean squared error"))
    errors["validation"] = view("Mean squared error on the validation rows")
    y = errors.get(choice.rule) or view(CRITERIA[choice.rule].title)
    marks.describe(ax, view("Validation curve"), _tuning_axis(ax, table.index, view), y)


def variation(trace: Trace, count: int, canvas: Canvas) -> None:
    ax = canvas.one()
    view = canvas.view
    table = Components.of(trace, count).variation()
    for i, (column, label) in enumerate({"x_total": view("Predictors"), "y_total": view("Response")}.items()):
        ax.plot(np.arange(1, len(table) + 1), table[column], marker=marks.marker(i), label=label, **marks.series(i))
    ax.set_ylim(0, 104)
    marks.whole_numbers(ax)
    marks.legend(ax)
    marks.describe(ax, view("Variation explained"), view("Number of components"), view("Cumulative percent"))


def _chosen(ax: Axes, tuning: float, view: View) -> None:
    ax.axvline(tuning, color=marks.ink(), linewidth=0.8, label=view("Chosen: {value}", value=f"{tuning:.4g}"))


def _tuning_axis(ax: Axes, index: pd.Index, view: View) -> str:
    """Scales the axis, and gives its name."""
    if index.name in ("step", "ncomp"):
        marks.whole_numbers(ax)
    else:
        marks.penalty_axis(ax, index.to_numpy())
    names = {"k": "k", "penalty": view("Penalty λ"), "step": view("Step"), "ncomp": view("Number of components")}
    return names[str(index.name)]
