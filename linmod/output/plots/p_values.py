"""P-values, one above the other, on a logarithmic axis."""

import numpy as np
import pandas as pd

from linmod.errors import check_probability
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.intervals import MOST_ROWS, row_name
from linmod.output.plots.marks import BLUE

SMALLEST = 1e-16  # drawn at the edge, with the bound that R prints


def p_values(p: pd.Series, canvas: Canvas, *, alpha: float = 0.05) -> None:
    check_probability("alpha", alpha)
    view, title = canvas.view, canvas.view("F tests")
    if len(p) > MOST_ROWS:
        title = view("{title}: the {count} clearest of {total}", title=title, count=MOST_ROWS, total=len(p))
        p = p.iloc[np.sort(marks.largest(-p.to_numpy(), MOST_ROWS))]
    names = [row_name(label, view) for label in p.index]
    places, shown = np.arange(len(p)), p.to_numpy().clip(SMALLEST)
    ax = canvas.one((6.0 + 0.08 * max(map(len, names), default=0), max(2.4, 1.2 + 0.24 * len(p))), lines=len(p))
    ax.set_xscale("log")
    ax.hlines(places, 1, shown, BLUE, linewidth=1)
    ax.plot(shown, places, "o", color=BLUE, clip_on=False)
    ax.set_xlim(1, np.nanmin([*shown, alpha]) / 3)
    ax.set_yticks(places, names)
    ax.set_ylim(max(len(p), 1) - 0.5, -0.5)
    marks.guide(ax, x=alpha)
    marks.describe(
        ax,
        title,
        view("p-value, with a line at {alpha}", alpha=alpha),
        ", ".join(map(str, filter(None, p.index.names))),
    )
