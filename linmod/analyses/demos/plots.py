"""The demos' plots: points and bars are simulated, and lines are theory."""

import numpy as np

from linmod.analyses.demos.numbers import Simulation
from linmod.analyses.demos.tables import labels, title
from linmod.errors import check_choice
from linmod.output import Plots, plots_of
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, GREY, RED

INTERVALS = 100


def offered(demo: Simulation) -> Plots:
    if demo.name == "sampling":
        return plots_of(demo, panel=sampling_panel, estimates=estimates, coverage=coverage)
    if demo.name == "noise_selection":
        return plots_of(demo, panel=noise_panel, r_squared=r_squared, p_values=p_values)
    return plots_of(demo, curves=curves)


def curves(demo: Simulation, canvas: Canvas) -> None:
    ax = canvas.one((7.2, 4.4))
    view = canvas.view
    table = demo.to_frame()
    names = labels(canvas.view)
    shown = ["vif"] if demo.name == "collinearity" else table.columns[::2]
    for i, column in enumerate(shown):
        style = marks.series(i)
        ax.plot(table.index, table[f"{column}_theory"], linewidth=1.2, **style)
        ax.plot(table.index, table[column], marks.marker(i), color=style["color"], markersize=5, label=names[column])
    ax.plot([], [], color=GREY, label=view("Lines: theory"))
    ax.plot([], [], "o", color=GREY, markersize=5, label=view("Points: simulation"))
    if demo.name == "ridge":
        marks.penalty_axis(ax, table.index.to_numpy())
    elif table.index.name == "degree":
        marks.whole_numbers(ax)
    if demo.name == "train_test":
        ax.axhline(demo.settings["sigma"] ** 2, color=GREY, linestyle=":", label="σ²")
    marks.legend(ax, place="outside")
    y = view("Variance inflation") if demo.name == "collinearity" else view("Mean squared error")
    marks.describe(ax, title(demo.name, view), names[str(table.index.name)], y)


def sampling_panel(demo: Simulation, canvas: Canvas, *, x: str | None = None) -> None:
    left, right = canvas.parts(2)
    estimates(demo, left, x=x)
    coverage(demo, right, x=x)


def estimates(demo: Simulation, canvas: Canvas, *, x: str | None = None) -> None:
    name = _coefficient(demo, x)
    ax = canvas.one()
    view = canvas.view
    ax.hist(demo.draws["estimate", name], 50, density=True, color=BLUE, alpha=0.55, label=view("Simulation"))
    ax.plot(*demo._density(name), color=RED, label=view("Theory"))
    marks.legend(ax)
    marks.describe(ax, title(demo.name, view), view("Estimate of {name}", name=name), view("Density"))


def coverage(demo: Simulation, canvas: Canvas, *, x: str | None = None) -> None:
    name = _coefficient(demo, x)
    ax = canvas.one()
    view = canvas.view
    row, first = demo.to_frame().T[name], demo.draws.head(INTERVALS)
    lower = first["lwr", name]
    upper = first["upr", name]
    order = first.index + 1
    holds = (lower <= row["mean_theory"]) & (row["mean_theory"] <= upper)
    ax.vlines(order[holds], lower[holds], upper[holds], BLUE, linewidth=0.8)
    ax.vlines(order[~holds], lower[~holds], upper[~holds], RED, linewidth=2)
    ax.axhline(row["mean_theory"], color=marks.ink(), linewidth=1)
    shares = {key: f"{100 * row[key]:.4g}" for key in ("coverage", "coverage_theory")}
    heading = view("Coverage {coverage}%, in theory {coverage_theory}%", **shares)
    marks.describe(ax, heading, view("First replications; misses in bold"), view("Interval for {name}", name=name))


def _coefficient(demo: Simulation, x: str | None) -> str:
    names = list(demo.to_frame().index)
    x = next((name for name in names if name != "(Intercept)"), names[0]) if x is None else x
    check_choice("x", x, names)
    return x


def noise_panel(demo: Simulation, canvas: Canvas) -> None:
    left, right = canvas.parts(2)
    r_squared(demo, left)
    p_values(demo, right)


def r_squared(demo: Simulation, canvas: Canvas) -> None:
    bins = np.linspace(0, demo.draws.xs("r_squared", axis=1, level=1).max().max(), 41)
    _histograms(demo, canvas, "r_squared", bins, demo._density("r_squared"), "R²")


def p_values(demo: Simulation, canvas: Canvas) -> None:
    uniform = (np.array([0, 1]), np.array([1, 1]))
    _histograms(demo, canvas, "p", np.linspace(0, 1, 21), uniform, canvas.view("p-value of the F test"))


def _histograms(
    demo: Simulation, canvas: Canvas, column: str, bins: np.ndarray, theory: tuple[np.ndarray, np.ndarray], x: str
) -> None:
    ax = canvas.one()
    view = canvas.view
    names = labels(canvas.view)
    for model, colour, hatch in (("fixed", BLUE, None), ("selected", RED, "//")):
        values = demo.draws[model, column]
        ax.hist(values, bins.tolist(), density=True, color=colour, alpha=0.5, hatch=hatch, label=names[model])
    ax.set_ylim(0, 1.1 * ax.get_ylim()[1])  # the density of R² is unbounded for one predictor
    ax.plot(*theory, color=marks.ink(), linewidth=1.2, label=names["theory"])
    marks.legend(ax)
    marks.describe(ax, title(demo.name, view), x, view("Density"))
