"""The plots of subset searches and stepwise searches."""

import itertools
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from linmod.analyses.selection.by_prediction import ScoredSearch
from linmod.analyses.selection.stepwise import StepSearch
from linmod.analyses.selection.subsets import SubsetSearch
from linmod.errors import check_choice
from linmod.fit import CRITERIA
from linmod.output import Plots, View, plots_of
from linmod.output.plots import marks, optima
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, GREY, RED

PLOTTED = ("cp", "aic", "bic", "sawa_bic", "adj_r_squared", "r_squared", "rss", "posterior")
MOST_MODELS = 30


def of_subsets(result: SubsetSearch) -> Plots:
    plots: Plots = {
        name: partial(subsets, name, result) for name in PLOTTED if np.isfinite(result.models.column(name)).any()
    }
    if isinstance(result, ScoredSearch):
        plots = plots_of(result, validation=validation) | plots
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
    winners = order[marks.largest(-np.arange(len(order), dtype=float), labels)]
    for place, i in enumerate(winners, 1):
        label = marks.plain(f"{place}. {_formula(result, i)}", 32, 3)
        ax.plot(p[i], values[i], "D", color=RED, markersize=4, label=label)
    marks.whole_numbers(ax)
    marks.legend(ax, place="outside")
    marks.describe(ax, view("Best subsets"), view("Number of coefficients, p"), view(CRITERIA[name].title))
    marks.name_points(ax, p[winners], values[winners], range(1, len(winners) + 1))


def _cp_line(ax: Axes, p: np.ndarray, cp: np.ndarray, view: View) -> None:
    """Poor models would flatten the line, so they are marked at the top edge."""
    ax.plot(ends := [p.min(), p.max()], ends, "--", color=GREY, label="Cp = p")
    low = min(np.nanmin(cp), 0)
    top = max(np.nanmin(cp) * 1.5, 3 * p.max() + 5)
    if len(above := np.unique(p[cp > top])):
        ax.set_ylim(low - 0.06 * top, top)
        ax.plot(above, np.full(len(above), top), "^", color=BLUE, clip_on=False, label=view("Above the frame"))


def validation(result: ScoredSearch, canvas: Canvas) -> None:
    """The prediction errors by which a subset was chosen."""
    ax, view, models, score = canvas.one(), canvas.view, result.models, result.score
    p = models.rank + models.space.absorbed
    order = score.argsort(kind="stable")[: np.count_nonzero(~np.isnan(score))]
    best = order[np.unique(p[order], return_index=True)[1]]
    marks.cloud(ax, p, score)
    ax.plot(p[best], score[best], color=BLUE, linewidth=1)
    if result.std_error is not None:
        optima.band(ax, view, p[best], score[best], result.std_error[best])
    chosen = marks.plain(view("Chosen: {value}", value=_formula(result, result.chosen)), 40, 2)
    marks.ring(ax, p[result.chosen], score[result.chosen], chosen)
    marks.whole_numbers(ax)
    marks.legend(ax)
    y = view(optima.ERRORS.get(result.scoring.criterion) or CRITERIA["press"].title)
    marks.describe(ax, view("Best subsets"), view("Number of coefficients, p"), y)


def _formula(result: SubsetSearch, model: int) -> str:
    return " + ".join(itertools.compress(result.origin.terms.labels, result.models.members[model])) or "1"


def members(result: SubsetSearch, canvas: Canvas, *, criterion: str = "bic") -> None:
    """Which terms the best models hold, the best on top, as leaps draws it."""
    check_choice("criterion", criterion, PLOTTED)
    view, order, terms = canvas.view, result.models.ranked(criterion)[:MOST_MODELS], result.origin.terms.labels
    ax = canvas.one((max(6.4, 1.5 + 0.2 * min(len(terms), 60)), max(3, 1.8 + 0.2 * len(order))), lines=len(order) + 3)
    rows, columns = result.models.members[order].nonzero()
    scores = result.models.column(criterion)[order]
    ax.barh(rows, 0.9, 0.85, columns - 0.45, color=BLUE)
    ax.set_yticks(range(len(order)), [view.number(marks.figure(value, 5)) for value in scores])
    ax.set_ylim(len(order) - 0.5, -0.5)
    marks.categories(ax, terms, most=60)
    marks.describe(ax, view("Terms of the best subsets"), "", view(CRITERIA[criterion].title))


def of_steps(result: StepSearch) -> Plots:
    followed, table = result.rule.criterion, result.history()
    names = [name for name in dict.fromkeys([followed, *PLOTTED]) if name in table and table[name].notna().any()]
    names = [name for name in ["press"] * (followed == "press") + names if name != "f"]
    return {name: partial(steps, name, result) for name in names} | (
        plots_of(result, criteria=criteria) if names else {}
    )


def steps(name: str, result: StepSearch, canvas: Canvas) -> None:
    ax = canvas.one()
    view = canvas.view
    table = result.history()
    values = table["score" if name == "press" else name]
    ax.plot(table.index, values, "o-", color=BLUE)
    marks.ring(ax, table.index[-1], values.iloc[-1], view("Chosen"))
    marks.categories(ax, _moves(table, view))
    marks.legend(ax)
    marks.describe(ax, view("Stepwise search"), view("Step"), view(CRITERIA[name].title))


def criteria(result: StepSearch, canvas: Canvas, *, criteria: str | list[str] | None = None) -> None:
    """Each criterion over the models that the search went through, which may not hold its best of all."""
    view, table = canvas.view, result.history()
    table = table.rename(columns={"score": "press"}) if result.rule.criterion == "press" else table
    scores = optima.wanted(criteria, [name for name in CRITERIA if name in table], lambda name: table[name].to_numpy())
    for ax, (name, values) in zip(canvas.several(len(scores)), scores.items()):
        best = optima.optimum(ax, table.index.to_numpy(), values, CRITERIA[name].sign)
        moves = _moves(table, view) if optima.names_steps(ax, len(scores)) else [""] * len(table)
        marks.categories(ax, moves, numbered=True)
        title = view("{name}: best at step {value}", name=view(CRITERIA[name].title), value=best)
        marks.describe(ax, title, view("Step"), "")


def _moves(table: pd.DataFrame, view: View) -> list[str]:
    moves = [f"{action.replace('-', '−')}{term}" for action, term in zip(table["action"], table["term"])]
    return [view("Start"), *moves[1:]]
