"""Estimates with their intervals, one above the other."""

import numpy as np
import pandas as pd

from linmod.digits import format_numbers
from linmod.plots import marks
from linmod.plots.canvas import Canvas
from linmod.plots.marks import BLUE

MOST_ROWS = 60


def intervals(canvas: Canvas, table: pd.DataFrame, title: str, level: float) -> None:
    """`table` has the columns estimate, lwr and upr."""
    view, table = canvas.view, table[["estimate", "lwr", "upr"]]
    if len(table) > MOST_ROWS:
        title = view("{title}: the {count} clearest of {total}", title=title, count=MOST_ROWS, total=len(table))
        strength = (table["estimate"].abs() / (table["upr"] - table["lwr"])).fillna(0).to_numpy()
        table = table.iloc[np.sort(marks.largest(strength, MOST_ROWS))]
    names, places = [marks.plain(name, 40) for name in table.index], np.arange(len(table))
    ax = canvas.one((6.8 + 0.08 * max(map(len, names), default=0), max(2.4, 1.2 + 0.24 * len(table))))
    ax.hlines(places, table["lwr"], table["upr"], BLUE)
    ax.plot(table["estimate"], places, "o", color=BLUE)
    ax.set_yticks(places, names)
    ax.set_ylim(len(table) - 0.5, -0.5)
    # Slopes in different units can be too small to see, so the figures are written too.
    figures = ["{}  [{}, {}]".format(*format_numbers(row, 3)).replace("-", "−") for row in table.to_numpy().tolist()]
    right = ax.secondary_yaxis("right")
    right.set_ticks(places, figures)
    right.tick_params(length=0, labelsize=marks.SMALL)
    right.spines[:].set_visible(False)
    marks.guide(ax, x=0)
    marks.describe(ax, title, view("Estimate and {level}% interval", level=f"{100 * level:g}"), "")
