"""Coefficient paths and validation curves."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from linmod.output import Plots, View
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, GREY
from linmod.plots.selection import criterion_name

if TYPE_CHECKING:
    from linmod.shrinkage.choice import Choice
    from linmod.shrinkage.path import Path, PathModel


def kinds(result: Path | PathModel | Choice) -> Plots:
    rule = getattr(getattr(result, "selection", result), "rule", None)
    found: Plots = {"path": path} if rule in (None, "hkb") else {"validation": validation, "path": path}
    return found | ({"variation": variation} if getattr(result, "method", None) in ("pcr", "pls") else {})


def path(result: Path | PathModel | Choice, canvas: Canvas, *, labels: int = 10) -> None:
    """The `labels` largest slopes are named, and the others are grey."""
    holder: Any = getattr(result, "selection", None) or result
    trace = getattr(holder, "trace", None) or holder._trace
    ax, view, order = canvas.one((7.4, 4.4)), canvas.view, np.argsort(trace.grid)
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
    if (tuning := getattr(result, "tuning", None)) is not None:
        _chosen(ax, tuning, view)
    if len(named):
        marks.legend(ax, place="outside")
    marks.describe(ax, view("Coefficient path"), _tuning_axis(ax, trace.index, view), view("Standardised slope"))


def validation(result: PathModel | Choice, canvas: Canvas) -> None:
    choice: Any = getattr(result, "selection", result)
    ax, view, table = canvas.one(), canvas.view, choice.to_frame().sort_index()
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
    y = errors.get(choice.rule) or criterion_name(choice.rule, view)
    marks.describe(ax, view("Validation curve"), _tuning_axis(ax, table.index, view), y)


def variation(result: Path | PathModel, canvas: Canvas) -> None:
    ax, view, table = canvas.one(), canvas.view, result.variation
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
    return {"k": "k", "penalty": view("Penalty λ"), "step": view("Step"), "ncomp": view("Number of components")}[
        index.name
    ]
