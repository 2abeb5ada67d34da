"""Effects as curves with their bands, or as points with their intervals."""

from typing import Any, Unpack

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from linmod.analyses.effects.numbers import Curves, EffectSettings, OnDesign, curves
from linmod.analyses.effects.tables import conditions
from linmod.analyses.lsmeans.variables import Predictors
from linmod.digits import format_number
from linmod.errors import LinmodError, as_list, check_count
from linmod.fit import OnRows
from linmod.frames.factor import level_text
from linmod.output import View
from linmod.output.plots import marks
from linmod.output.plots.canvas import MOST_PANELS, Canvas

MOST_CURVES = 12


def effect(result: Curves, canvas: Canvas) -> None:
    view, rows = canvas.view, result.rows
    groups = list(rows.groupby(level=result.by, sort=False)) if result.by else [((), rows)]
    if len(groups) > MOST_CURVES:
        raise LinmodError(
            f"{':'.join(result.by)} would give {len(groups)} curves, and {MOST_CURVES} can be told apart. "
            "Choose some in at=, or put it first, along the axis."
        )
    ax, along = canvas.one((7.2 if result.by else 6.2, 4.4)), rows.index.get_level_values(0).unique()
    for i, (key, own) in enumerate(groups):
        label = marks.entry(", ".join(_written(value, view) for value in as_list(key)))
        if result.continuous:
            _curve(ax, own.sort_index(level=0), i, label)
        else:
            nudge = (i - (len(groups) - 1) / 2) * min(0.12, 0.7 / len(groups))
            _points(ax, along.get_indexer(own.index.get_level_values(0)) + nudge, own, i, label)
    if not result.continuous:
        marks.categories(ax, [_written(value, view) for value in along])
    elif along.dtype.kind == "M":
        marks.dates(ax)
    if result.by:
        marks.legend(ax, ", ".join(result.by), place="outside")
    title = view("Predicted {y}", y=result.response_name)
    if result.level:
        title = view("{title}, with {level}% confidence limits", title=title, level=f"{100 * result.level:g}")
    marks.describe(ax, title, result.x, result.response_name)
    marks.footnote(ax, " ".join(conditions(result, view)))


def _written(value: Any, view: View) -> str:
    return view.number(format_number(value, 12)) if isinstance(value, float) else level_text(value)


def _curve(ax: Axes, rows: pd.DataFrame, i: int, label: str) -> None:
    x, style = rows.index.get_level_values(0).to_numpy(), marks.series(i)
    x = x / np.timedelta64(1, "D") if x.dtype.kind == "m" else x
    if "lwr" in rows:
        ax.fill_between(x, rows["lwr"], rows["upr"], color=style["color"], alpha=0.18, linewidth=0)
    ax.plot(x, rows["fit"].to_numpy(), label=label, **style)


def _points(ax: Axes, x: np.ndarray, rows: pd.DataFrame, i: int, label: str) -> None:
    colour = marks.series(i)["color"]
    if "lwr" in rows:
        ax.vlines(x, rows["lwr"], rows["upr"], colour)
    ax.plot(x, rows["fit"].to_numpy(), marks.marker(i), color=colour, label=label)


def effect_panels(
    model: OnRows, predict: OnDesign | None, canvas: Canvas, *, x: Any = None, **settings: Unpack[EffectSettings]
) -> None:
    """A panel for each variable named, by default for all."""
    predictors, by = Predictors(model), settings.get("by")
    names = [name for name in predictors.columns if by is None or name not in predictors.split(by)]
    names = names[: len(canvas.given) or MOST_PANELS] if x is None else as_list(x)
    check_count("The number of variables in x", len(names), 1, 3 * MOST_PANELS)
    results = [curves(model, name, settings, predict) for name in names]
    for result, part in zip(results, [canvas] if len(names) == 1 else canvas.parts(len(names))):
        effect(result, part)
