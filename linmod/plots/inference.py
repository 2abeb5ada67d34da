"""The plots of confidence regions, LS-means and their differences."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.patches import Rectangle

from linmod.errors import LinmodError, check_choice
from linmod.output import Plots
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.intervals import intervals
from linmod.output.plots.marks import BLUE, RED

if TYPE_CHECKING:
    from linmod.inference.comparisons import Comparisons
    from linmod.inference.hypothesis import ConfidenceRegion
    from linmod.inference.lsmeans import LSMeans

MOST_LINES = 28  # beyond which colours and dashes repeat


def region_kinds(region: ConfidenceRegion) -> Plots:
    if not np.isfinite(region.radius * region.root).all():
        return {}
    return {"ellipse": ellipse, "intervals": shadows} if len(region.names) > 1 else {"intervals": shadows}


def ellipse(region: ConfidenceRegion, canvas: Canvas, *, x: str | None = None, y: str | None = None) -> None:
    """In more than two dimensions, the shadow of the ellipsoid on the plane of x and y."""
    x = next(name for name in region.names if name != y) if x is None else x
    check_choice("x", x, region.names)
    others = [name for name in region.names if name != x]
    check_choice("y", y := others[0] if y is None else y, others)
    pair = [region.names.index(x), region.names.index(y)]
    outline = replace(region, names=[x, y], estimate=region.estimate[pair], root=region.root[pair]).boundary()
    ax, view, (low, high) = canvas.one((7.4, 4.4)), canvas.view, region.rectangle().to_numpy()[pair].T
    label = view("Ellipse") if len(region.names) == 2 else view("Shadow of the ellipsoid")
    ax.fill(outline[x], outline[y], facecolor=(BLUE, 0.2), edgecolor=BLUE, linewidth=1.5, label=label, zorder=2)
    ax.add_patch(Rectangle(low, *(high - low), fill=False, color=RED, linestyle="--", label=view("Bonferroni")))
    ax.plot(*region.estimate[pair], "o", color=BLUE, label=view("Estimate"))
    left, right, bottom, top = ax.axis()
    marks.guide(ax, x=0 if left < 0 < right else None, y=0 if bottom < 0 < top else None)
    marks.legend(ax, place="outside")
    marks.describe(ax, view("{level}% confidence region", level=f"{100 * region.level:g}"), x, y)


def shadows(region: ConfidenceRegion, canvas: Canvas) -> None:
    title = canvas.view("{level}% confidence region", level=f"{100 * region.level:g}")
    intervals(canvas, region.to_frame(), title, region.level)


def interaction(means: LSMeans, canvas: Canvas, *, x: str | None = None) -> None:
    """The first variable, or x, runs along the axis, with a line for each combination of the others."""
    names, view = [*means.effect, *means.by], canvas.view
    check_choice("x", x := names[0] if x is None else x, names)
    others, table = [name for name in names if name != x], means.to_frame()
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


def differences(result: Comparisons, canvas: Canvas) -> None:
    intervals(canvas, result.to_frame(), canvas.view("Differences of least-squares means"), result.level)
