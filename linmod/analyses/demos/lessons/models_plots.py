"""The plots of `sampling`, where `x` names a coefficient, and the bound on the plot of `ridge`."""

import numpy as np
lazy from matplotlib.axes import Axes

from linmod.analyses.demos.numbers import Simulation, law
from linmod.analyses.demos.plots import Histograms, Plot, histograms, parts
from linmod.errors import check_choice
from linmod.output import Phrase, View
lazy from linmod.output.plots import marks
lazy from linmod.output.plots.canvas import Canvas

INTERVALS, MOST_POINTS = 100, 1500

chi2 = Histograms("(n − p)σ̂²/σ²", "chi2", title=Phrase("χ² with n − p degrees of freedom"))
variance = Histograms(Phrase("Estimate of σ²"), "variance", truth=True, title=Phrase("RSS/n is too small on average"))


def panel(demo: Simulation, canvas: Canvas, *, x: str | None = None) -> None:
    left, right = parts(canvas, 2)
    estimates(demo, left, x=x)
    coverage(demo, right, x=x)


def laws(demo: Simulation, canvas: Canvas, *, x: str | None = None) -> None:
    first, second, third, fourth = parts(canvas, 4)
    chi2(demo, first)
    variance(demo, second)
    independence(demo, third, x=x)
    student(demo, fourth, x=x)


def estimates(demo: Simulation, canvas: Canvas, *, x: str | None = None) -> None:
    name, view = _coefficient(demo, x), canvas.view
    ax = histograms(canvas, {view("Simulation"): demo.spreads["estimates"][name]._replace(mean=None)})
    marks.legend(ax)
    marks.describe(ax, view(demo._lesson.title), view("Estimate of {name}", name=name), view("Density"))


def coverage(demo: Simulation, canvas: Canvas, *, x: str | None = None) -> None:
    name, view = _coefficient(demo, x), canvas.view
    ax = canvas.one()
    row, first = demo.to_frame().T[name], demo.draws.head(INTERVALS)
    lower = first["lwr", name]
    upper = first["upr", name]
    order = first.index + 1
    holds = (lower <= row["mean_theory"]) & (row["mean_theory"] <= upper)
    ax.vlines(order[holds], lower[holds], upper[holds], marks.BLUE, linewidth=0.8)
    ax.vlines(order[~holds], lower[~holds], upper[~holds], marks.RED, linewidth=2)
    ax.axhline(row["mean_theory"], color=marks.ink(), linewidth=1)
    shares = {key: f"{100 * row[key]:.4g}" for key in ("coverage", "coverage_theory")}
    heading = view("Coverage {coverage}%, in theory {coverage_theory}%", **shares)
    marks.describe(ax, heading, view("First replications; misses in bold"), view("Interval for {name}", name=name))


def independence(demo: Simulation, canvas: Canvas, *, x: str | None = None) -> None:
    name, view = _coefficient(demo, x), canvas.view
    ax = canvas.one()
    marks.cloud(
        ax, demo.draws["estimate", name].to_numpy()[:MOST_POINTS], demo.details["sigma2"].to_numpy()[:MOST_POINTS]
    )
    marks.guide(ax, x=demo.to_frame()["mean_theory"][name], y=demo.settings["sigma"] ** 2)
    marks.describe(ax, view("σ̂² is independent of the estimates"), view("Estimate of {name}", name=name), "σ̂²")


def student(demo: Simulation, canvas: Canvas, *, x: str | None = None) -> None:
    name, view = _coefficient(demo, x), canvas.view
    ax = histograms(canvas, {view("Simulation"): demo.spreads["student"][name]}, ends=(-5, 5))
    places = np.linspace(-5, 5, 200)
    ax.plot(places, normal := law("norm")(places), color=marks.RED, linestyle="--", label=view("Normal law"))
    ax.set_ylim(top=max(ax.get_ylim()[1], 1.05 * normal.max()))
    marks.legend(ax)
    title = view("Student's t({df})", df=demo.details["df"])
    marks.describe(ax, title, view("Studentised error of {name}", name=name), view("Density"))


def _coefficient(demo: Simulation, x: str | None) -> str:
    names = list(demo.to_frame().index)
    x = next((name for name in names if name != "(Intercept)"), names[0]) if x is None else x
    check_choice("x", x, names)
    return x


SAMPLING: dict[str, Plot] = {plot.__name__: plot for plot in (panel, estimates, coverage, laws, independence, student)}
SAMPLING |= {"chi2": chi2, "variance": variance}


def safe_k(demo: Simulation, ax: Axes, view: View) -> None:
    left, right = ax.get_xlim()
    end = min(demo.facts["theory"]["k_bound"], right)
    ax.axvspan(0, end, color=marks.GREY, alpha=0.15, linewidth=0, label="k ≤ 2σ²/(nθ'θ)")
    ax.axhline(demo.facts["theory"]["mse_least_squares"], color=marks.GREY, linestyle=":", label=view("Least squares"))
    ax.set_xlim(left, right)
