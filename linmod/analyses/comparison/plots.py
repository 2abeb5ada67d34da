"""The coefficients of several models, with their intervals."""

import numpy as np

from linmod.analyses.comparison.numbers import SideBySide
from linmod.errors import LinmodError
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.intervals import MOST_ROWS, row_name


def coefficients(result: SideBySide, canvas: Canvas, *, level: float | None = None) -> None:
    """The intercept is left out unless it is alone, as its size would hide the slopes."""
    view, chosen, level = canvas.view, result.chosen, result.level if level is None else level
    rows = [i for i in range(len(chosen.labels)) if i != chosen.intercept] or list(range(len(chosen.labels)))
    if not 0 < len(rows) <= MOST_ROWS:
        raise LinmodError(
            f"The plot takes from 1 to {MOST_ROWS} coefficients, and has {len(rows)}. Use keep= or drop=."
        )
    coefs, halves = result.coefs.to_numpy()[rows], result.half_widths(level)[rows]
    names, count = [row_name(chosen.labels[i], view) for i in rows], len(result.entries)
    height = min(1.3 + len(rows) * (0.2 + 0.12 * count), 24)
    ax = canvas.one((6.4 + 0.08 * max(map(len, names)), max(height, 2.6, 1 + 0.2 * count)), lines=len(rows))
    for i, (name, coef, half) in enumerate(zip(result.entries, coefs.T, halves.T)):
        places, colour = np.arange(len(rows)) + (i - (count - 1) / 2) * 0.7 / count, marks.series(i)["color"]
        ax.hlines(places, coef - half, coef + half, colour)
        ax.plot(coef, places, marks.marker(i), color=colour, markersize=5, label=marks.entry(name))
    ax.set_yticks(range(len(rows)), names)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    marks.guide(ax, x=0)
    marks.legend(ax, place="outside")
    title = view("Coefficients") if result.title is None else result.title
    marks.describe(ax, title, view("Estimate and {level}% interval", level=f"{100 * level:g}"), "")
