"""The pictures of `outlier` and `same_correlation`. Each shows the first replication."""

import numpy as np

from linmod.analyses.demos.numbers import Simulation
from linmod.analyses.demos.words import label
lazy from linmod.output.plots import marks
lazy from linmod.output.plots.canvas import Canvas

FRAME = np.array([[-3, -4], [5, 5]])  # always in view, so that it is the point that moves and not the axes


def line(demo: Simulation, canvas: Canvas) -> None:
    ax, view = canvas.one(), canvas.view
    x, y = demo.details["sample"].to_numpy().T
    marks.cloud(ax, x[:-1], y[:-1])
    ax.plot(x[-1], y[-1], "D", color=marks.RED, markersize=8, zorder=3)
    left, right = min(x[-1], FRAME[0, 0]), max(x[-1], FRAME[1, 0])
    ends = np.array([left, right])
    names = view("With the point"), view("Without it")
    for (intercept, slope), name, colour, dashes in zip(
        demo.details["lines"], names, (marks.RED, marks.BLUE), marks.DASHES
    ):
        ax.plot(ends, intercept + slope * ends, color=colour, linestyle=dashes, label=name)
    ax.update_datalim(FRAME)
    marks.legend(ax)
    moved, steady = (f"{coefs[1]:z.2f}" for coefs in demo.details["lines"])
    marks.describe(ax, view("Slope {moved} with the point, {steady} without", moved=moved, steady=steady), "x", "y")


def influence(demo: Simulation, canvas: Canvas) -> None:
    ax, view = canvas.one(), canvas.view
    h, residuals = demo.details["leverage"], demo.details["standardized"]
    marks.cloud(ax, h[:-1], residuals[:-1])
    ax.plot(h[-1], residuals[-1], "D", color=marks.RED, markersize=8, zorder=3, clip_on=False)
    places = np.append(np.linspace(0.002, 1, 200), np.nan)
    contour = np.sqrt(2 * (1 - places) / places)
    ax.plot([*places, *places], [*contour, *-contour], "--", color=marks.GREY, label=view("Cook's distance of 1"))
    marks.guide(ax, y=0)
    top = max(4.5, 1.1 * abs(residuals).max())
    ax.set(xlim=(0, 1), ylim=(-top, top))
    marks.legend(ax)
    title = view("Leverage {h}, Cook's distance {cook}", h=f"{h[-1]:.2f}", cook=f"{demo.draws['cook'][0]:.2f}")
    marks.describe(ax, title, view("Leverage"), view("Standardised residual"))


def shapes(demo: Simulation, canvas: Canvas) -> None:
    view, sample = canvas.view, demo.details["sample"]
    for ax, (shape, rows) in zip(canvas.several(4), sample.groupby("shape", sort=False)):
        x, y, r = rows["x"].to_numpy(), rows["y"].to_numpy(), demo.draws["correlation", shape][0]
        marks.cloud(ax, x, y)
        ax.plot(x[[0, -1]], r * x[[0, -1]], color=marks.RED)
        ax.set(xticks=[], yticks=[])  # a correlation has no units
        marks.describe(ax, view("{shape}: r = {r}", shape=label(shape, view), r=f"{r:z.2f}"), "x", "y")
