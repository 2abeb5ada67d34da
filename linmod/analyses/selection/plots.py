"""The plots of subset searches and stepwise searches."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from linmod.analyses.selection.stepwise import StepSearch
from linmod.analyses.selection.subsets import SubsetSearch
from linmod.errors import check_choice
from linmod.fit import CRITERIA
from linmod.output import Plots, View, plots_of
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, GREY

PLOTTED = ("cp", "aic", "bic", "sawa_bic", "adj_r_squared", "r_squared", "rss", "posterior")
MOST_MODELS = 30


def of_subsets(result: SubsetSearch) -> Plots:
    plots: Plots = {
        name: partial(subsets, name, result) for name in PLOTTED if np.isfinite(result.models.column(name)).any()
    }
    return plots | (plots_of(result, terms=members) if result.models.members.size else {})


def subsets(name: str, result: SubsetSearch, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view, models = canvas.one((7.8, 4.4)), canvas.view, result.models
    p = models.rank + models.space.absorbed
    values = models.column(name)
    order = models.ranked(name)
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
    marks.describe(ax, view("Best subsets"), view("Number of coefficients, p"), view(CRITERIA[name].title))


def _cp_line(ax: Axes, p: np.ndarray, cp: np.ndarray, view: View) -> None:
    """Poor models would flatten the line, so they are marked at the top edge."""
    ax.plot(ends := [p.min(), p.max()], ends, "--", color=GREY, label="Cp = p")
    low = min(np.nanmin(cp), 0)
    top = max(np.nanmin(cp) * 1.5, 3 * p.max() + 5)
    if len(above := np.unique(p[cp > top])):
        ax.set_ylim(low - 0.06 * top, top)
        ax.plot(above, np.full(len(above), top), "^", color=BLUE, clip_on=False, label=view("Above the frame"))


def members(result: SubsetSearch, canvas: Canvas, *, criterion: str = "bic") -> None:
    """Which terms the best models hold, the best on top, as leaps draws it."""
    check_choice("criterion", criterion, PLOTTED)
    view, order, terms = canvas.view, result.models.ranked(criterion)[:MOST_MODELS], result.origin.terms.labels
    ax = canvas.one((max(6.4, 1.5 + 0.2 * min(len(terms), 60)), max(3, 1.8 + 0.2 * len(order))), lines=len(order) + 3)
    rows, columns = result.models.members[order].nonzero()
    ax.barh(rows, 0.9, 0.85, columns - 0.45, color=BLUE)
    ax.set_yticks(range(len(order)), [f"{value:.5g}" for value in result.models.column(criterion)[order]])
    ax.set_ylim(len(order) - 0.5, -0.5)
    marks.categories(ax, terms, most=60)
    marks.describe(ax, view("Terms of the best subsets"), "", view(CRITERIA[criterion].title))


def of_steps(result: StepSearch) -> Plots:
    followed, table = result.rule.criterion, result.history()
    names = [name for name in dict.fromkeys([followed, *PLOTTED]) if name in table and table[name].notna().any()]
    return {name: partial(steps, name, result) for name in ["press"] * (followed == "press") + names if name != "f"}


def steps(name: str, result: StepSearch, canvas: Canvas) -> None:
    ax = canvas.one()
    view = canvas.view
    table = result.history()
    values = table["score" if name == "press" else name]
    ax.plot(table.index, values, "o-", color=BLUE)
    marks.ring(ax, table.index[-1], values.iloc[-1], view("Chosen"))
    moves = [f"{action.replace('-', '−')}{term}" for action, term in zip(table["action"], table["term"])]
    marks.categories(ax, [view("Start"), *moves[1:]])
    marks.legend(ax)
    marks.describe(ax, view("Stepwise search"), view("Step"), view(CRITERIA[name].title))
