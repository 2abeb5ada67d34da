"""Estimates with their intervals, one above the other."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from linmod.digits import format_numbers
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.lettering import width as text_width
from linmod.output.plots.marks import BLUE
from linmod.output.plots.room import cell_size
from linmod.output.view import View

MOST_ROWS = 60


def intervals(canvas: Canvas, table: pd.DataFrame, title: str, level: float, null: float = 0) -> None:
    """`table` has the columns estimate, lwr and upr. An interval that has no end runs to the edge."""
    view, table = canvas.view, table[["estimate", "lwr", "upr"]]
    if len(table) > MOST_ROWS:
        finite_end = "upr" if np.isinf(table["lwr"]).any() else "lwr"
        title = view("{title}: the {count} clearest of {total}", title=title, count=MOST_ROWS, total=len(table))
        strength = (
            ((table["estimate"] - null).abs() / (table["estimate"] - table[finite_end]).abs()).fillna(0).to_numpy()
        )
        table = table.iloc[np.sort(marks.largest(strength, MOST_ROWS))]
    names, places = [row_name(label, view) for label in table.index], np.arange(len(table))
    ax = canvas.one((6.8 + 0.08 * max(map(len, names), default=0), max(2.4, 1.2 + 0.24 * len(table))), lines=len(table))
    ax.plot(table["estimate"], places, "o", color=BLUE)
    known = np.append(table.to_numpy()[np.isfinite(table.to_numpy())], null)
    margin = 0.05 * (np.ptp(known) or 1)
    edges = known.min() - margin, known.max() + margin
    ax.hlines(places, table["lwr"].clip(*edges), table["upr"].clip(*edges), BLUE)
    if np.isinf(table.to_numpy()).any():
        ax.set_xlim(*edges)
    ax.set_yticks(places, names)
    ax.set_ylim(len(table) - 0.5, -0.5)
    if len(table):
        _write_figures(ax, table, view)
    marks.guide(ax, x=null)
    marks.describe(ax, title, view("Estimate and {level}% interval", level=f"{100 * level:g}"), "")


def _write_figures(ax: Axes, table: pd.DataFrame, view: View) -> None:
    """Slopes in different units can be too small to see, so the figures are written too, if there is room."""
    texts = [view.number(_figures(*row)) for row in table.to_numpy().tolist()]
    font = ax.yaxis.get_major_ticks()[0].label1.get_fontproperties().copy()
    font.set_size(0.9 * font.get_size_in_points())
    across, up = cell_size(ax)
    if max(text_width(text, font) for text in texts) < 0.42 * across and 1.3 * font.get_size() * (len(texts) + 5) < up:
        right = ax.secondary_yaxis("right")
        right.set_ticks(range(len(texts)), texts)
        right.tick_params(length=0, labelsize=font.get_size())
        right.spines[:].set_visible(False)


def row_name(label: Any, view: View) -> str:
    parts = label if isinstance(label, tuple) else [label]
    return marks.plain(tuple(view.number(str(one)) if isinstance(one, float) else view.name(one) for one in parts), 40)


def _figures(estimate: float, lower: float, upper: float) -> str:
    """To three digits of the interval's width, or of its finite side, so that its ends differ."""
    width = upper - lower if upper - lower < np.inf else min(upper - estimate, estimate - lower)
    if not 0 < width < np.inf:
        return format_numbers([estimate], 4)[0].replace("-", "−")
    decimals = 2 - int(np.floor(np.log10(width)))
    rounded = [round(value, decimals) for value in (estimate, lower, upper)]
    return "{}  [{}, {}]".format(*map(str.strip, format_numbers(rounded, 12))).replace("-", "−").replace("Inf", "∞")
