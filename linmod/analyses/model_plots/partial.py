"""The plots of one column or term, net of the others."""

import numpy as np

from linmod.analyses.model_plots.pieces import jitter, mark_axis, name_notable, one_legend, panels_for
from linmod.analyses.model_plots.points import Points
from linmod.analyses.model_plots.profile import Variable, spread
from linmod.analyses.model_plots.smooth import lowess
from linmod.formula.term_names import find_term
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import GREEN, RED


def added_variable(points: Points, canvas: Canvas, *, x: str | list[str] | None = None, labels: int = 3) -> None:
    view, names = canvas.view, panels_for(x, points.slopes, canvas)
    for ax, name in zip(canvas.several(len(names)), names):
        across, up, slope = points.added_variable(name)
        marks.cloud(ax, across, up)
        ends = np.array([across.min(), across.max()])
        ax.plot(ends, slope * ends, color=RED)
        marks.guide(ax, x=0, y=0)
        axes = [view("{name} | others", name=one) for one in (name, points.fit.response_name)]
        marks.describe(ax, view("Added variable: slope {slope}", slope=marks.figure(slope)), *axes)
        name_notable(ax, points, across, up, labels, abs(across * points.residuals))


def terms(
    points: Points, canvas: Canvas, *, x: str | list[str] | None = None, level: float = 0.95, labels: int = 3
) -> None:
    """Each term with its band, and its partial residuals with their trend, which should follow it."""
    view, model = canvas.view, points.fit
    positions = [find_term(model.blueprint, name)[0] for name in panels_for(x, model.terms.labels, canvas)]
    for ax, position in zip(axes := canvas.several(len(positions)), positions):
        (values, half, partial), label = points.term(position, level), model.terms.labels[position]
        column = points.along_term(position)
        along = column or Variable(view("Value of the term"), values)
        place = along.values + (jitter(len(values)) if along.levels else 0)
        rows = spread(along)
        grid, lower, upper = along.values[rows], (values - half)[rows], (values + half)[rows]
        marks.cloud(ax, place, partial)
        if along.levels:
            ax.bar(grid, upper - lower, 0.6, lower, color=RED, alpha=0.18, linewidth=0)
            ax.hlines(values[rows], grid - 0.3, grid + 0.3, RED)
            ax.use_sticky_edges = False
        else:
            if column:  # an interaction has other errors at the same value
                ax.fill_between(grid, lower, upper, color=RED, alpha=0.18, linewidth=0)
            ax.plot(grid, values[rows], color=RED, label=view("Term"))
            known = np.isfinite(place)
            ax.plot(*lowess(place[known], partial[known]), "--", color=GREEN, label=view("Trend of the points"))
        mark_axis(ax, along)
        marks.describe(ax, label, along.name, view("Partial residual"))
        name_notable(ax, points, place, partial, labels, abs(partial - values))
    one_legend(axes)
