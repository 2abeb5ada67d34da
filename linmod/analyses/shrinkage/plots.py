"""Coefficient paths, validation curves, and criteria along a path."""

from functools import partial
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from linmod.analyses.shrinkage.bounds import at_bound, norms
from linmod.analyses.shrinkage.choice import Scores, criterion
from linmod.analyses.shrinkage.components import Components
from linmod.analyses.shrinkage.methods import Lars, Pcr, Pls
from linmod.analyses.shrinkage.trace import Trace
from linmod.errors import DataError, check_choice
from linmod.fit import CRITERIA
from linmod.fit.digest import NeedsRows
from linmod.output import Phrase, Plots, View
from linmod.output.plots import marks, optima
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, GREY

type Along = Literal["tuning", "norm"]

METHODS = {
    "ridge": Phrase("Ridge"),
    "lasso": Phrase("Lasso"),
    "elastic_net": Phrase("Elastic Net"),
    "lars": Phrase("Lasso by LARS"),
    "pcr": Phrase("PCR"),
    "pls": Phrase("PLS"),
}
PARAMETERS = {
    "k": Phrase("Penalty k"),
    "penalty": Phrase("Penalty λ"),
    "step": Phrase("Step"),
    "ncomp": Phrase("Number of components"),
}
ALONG_A_PATH = ("aic", "aicc", "bic", "sawa_bic", "cp", "adj_r_squared", "gcv", "press")
MOST_STEPS = 50  # that are all named
FLAT = 0.03  # of a curve's rise: an end that moves by less is flat
SPARE = 4  # values of the grid that stay in view on each side of what matters


def offered(trace: Trace, choice: Scores | None, tuning: float | None = None, components: int = 0) -> Plots:
    """`components` is the number whose variation can be drawn."""
    plots: Plots = {"validation": partial(validation, choice)} if choice and choice.rule != "hkb" else {}
    plots["path"] = partial(path, choice.trace if choice else trace, tuning)
    plots["criteria"] = partial(criteria, choice.trace if choice else trace)
    if components and isinstance(trace.method, Pcr | Pls):
        plots["variation"] = partial(variation, trace, components)
    return plots


def path(trace: Trace, tuning: float | None, canvas: Canvas, *, x: Along = "tuning", labels: int = 10) -> None:
    """The `labels` largest slopes are named, and the others are grey."""
    check_choice("x", x, Along)
    if trace.reader is None:  # a saved model has one fit of it
        raise NeedsRows("The path")
    view, order = canvas.view, np.argsort(trace.grid)
    steps = min(len(order), MOST_STEPS) if isinstance(trace.method, Lars) and x == "tuning" else 0
    ax = canvas.one((max(7.4, 3 + 0.2 * steps), 4.4))
    places = (trace.grid if x == "tuning" else _share_of_least_squares(trace))[order]
    slopes = trace.standardized[order].T
    sizes = abs(slopes).max(axis=1)
    named = np.sort(marks.largest(sizes, labels))
    if len(rest := np.setdiff1d(np.flatnonzero(sizes), named)):
        lines = [np.column_stack([places, slopes[j]]) for j in rest]
        ax.add_collection(LineCollection(lines, colors=GREY, linewidths=0.5, alpha=0.4, rasterized=len(rest) > 500))
    for i, j in enumerate(named):
        shape, label = marks.marker(i) if len(order) <= optima.MOST_MARKED else "", marks.entry(trace.predictors[j])
        ax.plot(places, slopes[j], marker=shape, markersize=4, label=label, **marks.series(i))
    marks.guide(ax, y=0)
    if tuning is not None:
        _chosen(ax, tuning if x == "tuning" else float(np.interp(tuning, trace.grid[order], places)), view)
    if len(named):
        marks.legend(ax, place="outside")
    along = _tuning_axis(ax, trace, view) if x == "tuning" else view("Σ|b| / Σ|b of least squares|")
    title = view("{method}: coefficient path", method=view(METHODS[trace.method.name]))
    marks.describe(ax, title, along, view("Standardised slope"))


def _share_of_least_squares(trace: Trace) -> np.ndarray:
    """For the lasso, it is the `fraction` of `at`."""
    if trace.method.name == "lasso" or trace.method == Lars(refit=False):
        sizes, whole = norms(trace), norms(at_bound(trace, None, 1))[0]
    else:
        sizes, whole = abs(trace.scaled).sum(axis=1), abs(trace.least_squares).sum()
    if not whole:
        raise DataError("Every slope of least squares is zero, so the path has no share of it. Drop x='norm'.")
    return sizes / whole


def validation(choice: Scores, canvas: Canvas, *, whole: bool = False) -> None:
    """A long grid of penalties is shown where the choice is made, unless `whole`."""
    check_choice("whole", whole, (False, True))
    ax, view, table = canvas.one(), canvas.view, choice.to_frame().sort_index()
    x, score = table.index.to_numpy(), table["score"].to_numpy()
    error = np.nan_to_num(table["std_error"].to_numpy()) if "std_error" in table else np.zeros(len(x))
    if "std_error" in table:
        optima.band(ax, view, x, score, error)
        if choice.rule == "1se":
            best = np.nanargmin(score)
            marks.guide(ax, y=(score + error)[best])
    ax.plot(x, score, marker="o" if len(x) <= optima.MOST_MARKED else "", color=BLUE, markersize=4)
    _chosen(ax, choice.tuning, view)
    along = _tuning_axis(ax, choice.trace, view)
    if choice.trace.method.penalised and not whole:
        _close_in(ax, x, score, error, choice.tuning)
    marks.legend(ax)
    y = view(optima.ERRORS.get(choice.rule) or CRITERIA[choice.rule].title)
    marks.describe(ax, view("{method}: validation curve", method=view(METHODS[choice.trace.method.name])), along, y)


def _close_in(ax: Axes, x: np.ndarray, score: np.ndarray, error: np.ndarray, tuning: float) -> None:
    """Leaves out the flat ends of a curve, and the heights that would flatten its valley."""
    if len(x) <= optima.MOST_MARKED or not np.isfinite(score).all() or not np.ptp(score):
        return
    best, chosen = int(score.argmin()), int(x.searchsorted(tuning))
    rise = score - score[best]
    height = max(5 * min(rise[0], rise[-1]), 1.5 * error[best], 0.005 * rise.max())
    (low,) = (rise <= height).nonzero()
    step = FLAT * min(rise.max(), height)
    first = max(low[0] - 1, np.argmax(abs(score - score[0]) > step) - SPARE)
    last = min(low[-1] + 1, len(x) - 1 - np.argmax(abs(score[::-1] - score[-1]) > step) + SPARE)
    shown = slice(max(min(first, min(best, chosen) - SPARE), 0), max(last, max(best, chosen) + SPARE) + 1)
    x, lower, upper = x[shown], (score - error)[shown], (score + error)[shown]
    # A minimum on the flat start must stay in view, and only a linear axis then makes that start short.
    if (rise[: best + 1] <= step).all() or x[-1] < 20 * x[0]:
        ax.set_xscale("linear")
    logarithmic = ax.get_xscale() != "linear"
    ax.set_xlim((x[0] / 1.1, x[-1]) if logarithmic else (x[0] - 0.03 * np.ptp(x), x[-1]))
    if x[-1] == tuning:
        ax.set_xlim(right=1.1 * tuning)
    margin = 0.06 * (upper.max() - lower.min())
    ax.set_ylim(lower.min() - margin, upper.max() + margin)


def criteria(trace: Trace, canvas: Canvas, *, criteria: str | list[str] | None = None) -> None:
    if trace.reader is None:
        raise NeedsRows("The plot of criteria")
    if len(trace.grid) == 1:
        raise DataError(f"This path has one fit, so no criterion can choose. Fit it without {trace.method.parameter}=.")
    view, scores = canvas.view, optima.wanted(criteria, ALONG_A_PATH, partial(criterion, trace))
    simplest_first = np.argsort(-trace.grid if trace.method.penalised else trace.grid)
    x, by_steps = trace.grid[simplest_first], isinstance(trace.method, Lars)
    along = f"{view(PARAMETERS[trace.method.parameter])} ({view(METHODS[trace.method.name])})"
    for ax, (name, values) in zip(canvas.several(len(scores)), scores.items()):
        best = marks.figure(x[optima.optimum(ax, x, values[simplest_first], CRITERIA[name].sign)])
        phrase = Phrase("{name}: best at step {value}") if by_steps else Phrase("{name}: best at {value}")
        _scale(ax, trace, moves=optima.names_steps(ax, len(scores)))
        marks.describe(ax, view(phrase, name=view(CRITERIA[name].title), value=best), along, "")


def variation(trace: Trace, count: int, canvas: Canvas) -> None:
    ax = canvas.one()
    view = canvas.view
    table = Components.of(trace, count).variation()
    for i, (column, label) in enumerate({"x_total": view("Predictors"), "y_total": view("Response")}.items()):
        ax.plot(np.arange(1, len(table) + 1), table[column], marker=marks.marker(i), label=label, **marks.series(i))
    ax.set_ylim(0, 104)
    marks.whole_numbers(ax)
    marks.legend(ax)
    title = view("{method}: variation explained", method=view(METHODS[trace.method.name]))
    marks.describe(ax, title, view("Number of components"), view("Cumulative percent"))


def _chosen(ax: Axes, tuning: float, view: View) -> None:
    ax.axvline(tuning, color=marks.ink(), linewidth=0.8, label=view("Chosen: {value}", value=marks.figure(tuning)))


def _tuning_axis(ax: Axes, trace: Trace, view: View) -> str:
    """Scales the axis, and gives its name."""
    _scale(ax, trace, moves=bool(trace.reader))
    named = isinstance(trace.method, Lars) and trace.reader
    return view("Step, and what enters (+) or leaves (−)") if named else view(PARAMETERS[trace.method.parameter])


def _scale(ax: Axes, trace: Trace, *, moves: bool) -> None:
    if trace.method.penalised:
        marks.penalty_axis(ax, trace.grid)
    elif isinstance(trace.method, Lars) and moves:
        steps = [f"{_move('+', entering)} {_move('−', leaving)}" for entering, leaving in zip(*trace.moves)]
        marks.categories(ax, steps, MOST_STEPS, numbered=True)
    else:
        marks.whole_numbers(ax)
        ax.set_xlim(trace.grid.min() - 0.5, trace.grid.max() + 0.5)


def _move(sign: str, names: str) -> str:
    return names and sign + names
