"""The plots of subset searches, stepwise records and cross-validation."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from linmod.errors import check_choice
from linmod.output import Plots, View
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, GREY, RED

if TYPE_CHECKING:
    from linmod.selection.stepwise import Steps
    from linmod.selection.subsets import Subsets
    from linmod.selection.validation import CrossValidation

CRITERIA = ("cp", "aic", "bic", "sawa_bic", "adj_r_squared", "r_squared", "rss", "posterior")
MOST_MODELS = 30


def criterion_name(name: str, view: View) -> str:
    return {
        "cp": view("Mallows' Cp"),
        "aic": "AIC",
        "bic": view("Schwarz's BIC"),
        "sawa_bic": view("Sawa's BIC"),
        "adj_r_squared": view("Adjusted R²"),
        "r_squared": "R²",
        "rss": view("Residual sum of squares"),
        "posterior": view("Posterior probability"),
        "press": "PRESS",
        "gcv": "GCV",
    }[name]


def subset_kinds(result: Subsets[Any]) -> Plots:
    kinds: Plots = {name: partial(subsets, name) for name in CRITERIA if np.isfinite(result.models.column(name)).any()}
    return kinds | ({"terms": members} if result.models.members.size else {})


def subsets(name: str, result: Subsets[Any], canvas: Canvas, *, labels: int = 3) -> None:
    ax, view, models = canvas.one((7.8, 4.4)), canvas.view, result.models
    p, values, order = models.rank, models.column(name), models.ranked(name)
    marks.cloud(ax, p, values)
    best = order[np.unique(p[order], return_index=True)[1]]
    ax.plot(p[best], values[best], color=BLUE, linewidth=1, label=view("Best of each size"))
    if name == "cp":
        _cp_line(ax, p, values, view)
    terms = np.array(result.origin.terms.labels, dtype=object)
    for place, i in enumerate(order[marks.largest(-np.arange(len(order), dtype=float), labels)]):
        label = marks.plain(f"{place + 1}. {' + '.join(terms[models.members[i]]) or 1}", 32, 3)
        marks.ring(ax, p[i], values[i], label, marks.marker(place))
    marks.whole_numbers(ax)
    marks.legend(ax, place="outside")
    marks.describe(ax, view("Best subsets"), view("Number of coefficients, p"), criterion_name(name, view))


def _cp_line(ax: Axes, p: np.ndarray, cp: np.ndarray, view: View) -> None:
    """Poor models would flatten the line, so they are marked at the top edge."""
    ax.plot(ends := [p.min(), p.max()], ends, "--", color=GREY, label="Cp = p")
    low = min(np.nanmin(cp), 0)
    top = max(np.nanmin(cp) * 1.5, 3 * p.max() + 5)
    if len(above := np.unique(p[cp > top])):
        ax.set_ylim(low - 0.06 * top, top)
        ax.plot(above, np.full(len(above), top), "^", color=BLUE, clip_on=False, label=view("Above the frame"))


def members(result: Subsets[Any], canvas: Canvas, *, criterion: str = "bic") -> None:
    """Which terms the best models hold, the best on top, as leaps draws it."""
    check_choice("criterion", criterion, CRITERIA)
    view, order, terms = canvas.view, result.models.ranked(criterion)[:MOST_MODELS], result.origin.terms.labels
    ax = canvas.one((max(6.4, 1.5 + 0.2 * min(len(terms), 60)), max(3, 1.8 + 0.2 * len(order))))
    rows, columns = result.models.members[order].nonzero()
    ax.barh(rows, 0.9, 0.85, columns - 0.45, color=BLUE)
    ax.set_yticks(range(len(order)), [f"{value:.5g}" for value in result.models.column(criterion)[order]])
    ax.set_ylim(len(order) - 0.5, -0.5)
    marks.categories(ax, terms, most=60)
    marks.describe(ax, view("Terms of the best subsets"), "", criterion_name(criterion, view))


def step_kinds(result: Steps) -> Plots:
    followed, table = result.rule.criterion, result.to_frame()
    names = [name for name in dict.fromkeys([followed, *CRITERIA]) if name in table and table[name].notna().any()]
    return {name: partial(steps, name) for name in ["press"] * (followed == "press") + names if name != "f"}


def steps(name: str, result: Steps, canvas: Canvas) -> None:
    ax, view, table = canvas.one(), canvas.view, result.to_frame()
    values = table["score" if name == "press" else name]
    ax.plot(table.index, values, "o-", color=BLUE)
    marks.ring(ax, table.index[-1], values.iloc[-1], view("Chosen"))
    moves = [f"{action.replace('-', '−')}{term}" for action, term in zip(table["action"], table["term"])]
    marks.categories(ax, [view("Start"), *moves[1:]])
    marks.legend(ax)
    marks.describe(ax, view("Stepwise search"), view("Step"), criterion_name(name, view))


def predictions(result: CrossValidation, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view, predicted = canvas.one(), canvas.view, result.predicted
    marks.cloud(ax, predicted, result.response)
    ends = [np.nanmin(predicted), np.nanmax(predicted)]
    ax.plot(ends, ends, color=RED, linewidth=1.2)
    title = view("Cross-validation: root MSE {value}", value=f"{result.rmse:.5g}")
    marks.describe(ax, title, view("Prediction without the row's fold"), view("Observed"))
    rows = marks.largest(abs(result.errors), labels)
    marks.name_points(ax, predicted[rows], result.response[rows], result.index[rows] if result.ordered else [])


def folds(result: CrossValidation, canvas: Canvas) -> None:
    ax, view, errors = canvas.one(), canvas.view, result.to_frame()["mse"]
    marks.cloud(ax, np.arange(len(errors)), errors.to_numpy())
    ax.axhline(result.mse, color=RED, linewidth=1.2, label=view("All rows"))
    marks.categories(ax, errors.index)
    marks.legend(ax)
    marks.describe(ax, view("Error of each fold"), view("Fold"), view("Mean squared error"))
