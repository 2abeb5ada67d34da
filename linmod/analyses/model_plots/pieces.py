"""What a model's plots share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from linmod.analyses.model_plots.points import Points
from linmod.analyses.model_plots.profile import Variable
from linmod.analyses.model_plots.smooth import lowess
from linmod.errors import as_list, check_count
from linmod.output import View
from linmod.output.plots import marks
from linmod.output.plots.canvas import MOST_PANELS, Canvas
from linmod.output.plots.marks import BLUE, RED


def panels_for(x: Any, known: list[str], canvas: Canvas) -> list[Any]:
    """What gets a panel: by default the first of those offered, as many as there are axes."""
    if x is None:
        return known[: len(canvas.given) or MOST_PANELS]
    # An array of text may also hold a level for each row.
    names = as_list(x)
    if not all(isinstance(one, str) and (isinstance(x, list | tuple) or one in known) for one in names):
        return [x]
    check_count("The number of names in x", len(names), 1, 3 * MOST_PANELS)
    return names


def smoothed(ax: Axes, view: View, x: np.ndarray, y: np.ndarray) -> None:
    marks.cloud(ax, x, y)
    if (known := np.isfinite(x) & np.isfinite(y)).any():
        ax.plot(*lowess(x[known], y[known]), color=RED, label=view("Trend (lowess)"))


def one_legend(axes: list[Axes]) -> None:
    """Panels share their key, which stands under the last that has anything to name."""
    if keyed := [ax for ax in axes if ax.get_legend_handles_labels()[0]]:
        marks.legend(keyed[-1])


def jitter(count: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-0.15, 0.15, count)


def mark_axis(ax: Axes, variable: Variable) -> None:
    if variable.levels:
        marks.categories(ax, variable.levels)
    elif variable.dates:
        marks.dates(ax)


def name_notable(
    ax: Axes,
    points: Points,
    x: np.ndarray,
    y: np.ndarray,
    count: int,
    scores: np.ndarray | None = None,
    *,
    among: np.ndarray | bool = True,
) -> None:
    """Name the rows of highest score, or else those furthest from y = 0. `among` marks the rows of this panel."""
    drawn = np.isfinite(x + y)
    scores = abs(y) if scores is None else scores
    rows = marks.largest(np.where(drawn, scores, np.nan), count)
    allowed = np.broadcast_to(among, len(x))[rows]
    rows = rows[allowed]
    if len(x) > marks.MANY_POINTS:
        ax.scatter(x[rows], y[rows], 14, BLUE, linewidths=0)
    marks.name_points(ax, x[rows], y[rows], points.labels(rows))
