"""The plots of LS-means and their differences."""

import numpy as np

from linmod.analyses.lsmeans.comparisons import Differences
from linmod.analyses.lsmeans.means import Means
from linmod.errors import LinmodError, check_choice
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.intervals import intervals

MOST_LINES = 28  # beyond which colours and dashes repeat


def interaction(means: Means, canvas: Canvas, *, x: str | None = None) -> None:
    """The first variable, or x, runs along the axis, with a line for each combination of the others."""
    names, view = [*means.effect, *means.by], canvas.view
    check_choice("x", x := names[0] if x is None else x, names)
    others, table = [name for name in names if name != x], means.rows
    levels = dict(sorted(zip(means.positions[x].tolist(), means.labels[x])))
    values = table.index.get_level_values(x)
    numeric = values.dtype.kind in "iuf" and len(levels) > 1  # even spacing would bend a straight line
    places = values.to_numpy(float) if numeric else np.searchsorted(list(levels), means.positions[x])
    gap = np.diff(np.unique(places)).min() if numeric else 1
    keys = np.array([", ".join(means.labels[name][i] for name in others) for i in range(len(table))])
    lines = list(dict.fromkeys(keys.tolist()))
    if len(lines) > MOST_LINES:
        raise LinmodError(f"This plot would have {len(lines)} lines, too many to tell apart. Choose another x=.")
    ax = canvas.one((7.4 if others else 6.4, 4.4))
    for i, key in enumerate(lines):
        line = np.flatnonzero(keys == key)[np.argsort(places[keys == key])]
        rows, style = table.iloc[line], marks.series(i)
        place = places[line] + (i - (len(lines) - 1) / 2) * min(0.06, 0.5 / len(lines)) * gap
        ax.vlines(place, rows["lwr"], rows["upr"], style["color"], linewidth=1)
        ax.plot(place, rows["mean"], marker=marks.marker(i), label=marks.entry(key), **style)
    if others:
        marks.legend(ax, ", ".join(others), place="outside")
    if not numeric:
        marks.categories(ax, list(levels.values()))
    elif means.fit.blueprint.types.get(x) == "dates":
        marks.dates(ax)
    title = view("Least-squares means, with {level}% intervals", level=f"{100 * means.level:g}")
    marks.describe(ax, title, x, means.fit.response_name)


def differences(result: Differences, canvas: Canvas) -> None:
    intervals(canvas, result.rows, canvas.view("Differences of least-squares means"), result.level)
