"""The plots of a confidence region, and of the delta method."""

from dataclasses import replace

import numpy as np
from matplotlib.patches import Rectangle

from linmod.analyses.linear_tests.delta import Tangents
from linmod.analyses.linear_tests.numbers import Ellipsoid
from linmod.errors import check_choice
from linmod.output import Plots, plots_of
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.intervals import intervals
from linmod.output.plots.marks import BLUE, RED


def offered(region: Ellipsoid) -> Plots:
    if not np.isfinite(region.radius * region.root).all():
        return {}
    if len(region.names) > 1:
        return plots_of(region, ellipse=ellipse, intervals=shadows)
    return plots_of(region, intervals=shadows)


def ellipse(region: Ellipsoid, canvas: Canvas, *, x: str | None = None, y: str | None = None) -> None:
    """In more than two dimensions, the shadow of the ellipsoid on the plane of x and y."""
    x = next(name for name in region.names if name != y) if x is None else x
    check_choice("x", x, region.names)
    others = [name for name in region.names if name != x]
    check_choice("y", y := others[0] if y is None else y, others)
    pair = [region.names.index(x), region.names.index(y)]
    outline = replace(region, names=[x, y], estimate=region.estimate[pair], root=region.root[pair]).boundary()
    low, high = region.rectangle().to_numpy()[pair].T
    ax, view = canvas.one((7.4, 4.4)), canvas.view
    label = view("Ellipse") if len(region.names) == 2 else view("Shadow of the ellipsoid")
    ax.fill(outline[x], outline[y], facecolor=(BLUE, 0.2), edgecolor=BLUE, linewidth=1.5, label=label, zorder=2)
    ax.add_patch(Rectangle(low, *(high - low), fill=False, color=RED, linestyle="--", label=view("Bonferroni")))
    ax.plot(*region.estimate[pair], "o", color=BLUE, label=view("Estimate"))
    left, right, bottom, top = ax.axis()
    marks.guide(ax, x=0 if left < 0 < right else None, y=0 if bottom < 0 < top else None)
    marks.legend(ax, place="outside")
    axes = [view("Coefficient of {name}", name=name) for name in (x, y)]
    marks.describe(ax, view("{level}% confidence region", level=f"{100 * region.level:g}"), *axes)


def shadows(region: Ellipsoid, canvas: Canvas) -> None:
    title = canvas.view("{level}% confidence region", level=f"{100 * region.level:g}")
    intervals(canvas, region.to_frame(), title, region.level)


def tangents(result: Tangents, canvas: Canvas) -> None:
    intervals(canvas, result.rows, canvas.view("Delta Method"), result.level)
