"""The pictures of `shrinkage`, `prior` and `elastic_net`."""

from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from linmod.analyses.demos.numbers import Density, Simulation, law
from linmod.analyses.demos.plots import histograms, level_of
from linmod.analyses.demos.words import label
from linmod.output import View
lazy from linmod.output.plots import marks
lazy from linmod.output.plots.canvas import Canvas

METHODS = ("lasso", "elastic_net")


def best_c(demo: Simulation, ax: Axes, view: View) -> None:
    level_of("mse_least_squares")(demo, ax, view)
    theory = demo.facts["theory"]
    marks.ring(ax, theory["best_c"], theory["best_mse"], view("Best c"))


def gaussian(demo: Simulation, canvas: Canvas) -> None:
    _posterior(demo, canvas, "ridge", law("norm", scale=demo.settings["prior_sd"]), canvas.view("Gaussian prior"))


def laplace(demo: Simulation, canvas: Canvas) -> None:
    prior = law("laplace", scale=demo.settings["prior_sd"] / np.sqrt(2))
    _posterior(demo, canvas, "lasso", prior, canvas.view("Laplace prior"))


def _posterior(demo: Simulation, canvas: Canvas, method: str, prior: Density, title: str) -> None:
    view, settings, mode = canvas.view, demo.settings, demo.facts["theory"][f"{method}_mode"]
    ax = histograms(canvas, {view("Posterior law"): demo.spreads[method]["posterior"]})
    ax.lines[-1].remove()  # the key to theory, which all the lines here are
    error = settings["sigma"] / np.sqrt(settings["n"])
    steps = np.linspace(-3.5, 3.5, 141)
    b = np.unique([steps * settings["prior_sd"], settings["estimate"] + steps * error])
    likelihood = law("norm", loc=settings["estimate"], scale=error)
    ax.plot(b, prior(b), "--", color=marks.GREEN, label=view("Prior"))
    ax.plot(b, likelihood(b), "-.", color=marks.RED, label=view("Likelihood"))
    ax.axvline(
        mode,
        color=marks.ink(),
        linestyle=":",
        label=view("Mode: {method} {value}", method=label(method, view), value=f"{mode:z.2f}"),
    )
    ax.set_ylim(top=max(ax.get_ylim()[1], 1.05 * prior(b).max(), 1.05 * likelihood(b).max()))
    marks.legend(ax)
    marks.describe(ax, title, view("Slope"), view("Density"))


def slopes(demo: Simulation, canvas: Canvas) -> None:
    ax, view, true = canvas.one(), canvas.view, demo.details["truth"]
    places, members = np.arange(1, true.size + 1), true.shape[1]
    for start in range(0, true.size, 2 * members):
        ax.axvspan(start + 0.5, start + members + 0.5, color=marks.GREY, alpha=0.12, linewidth=0)
    ax.plot(places, true.ravel(), ":", drawstyle="steps-mid", color=marks.ink(), label=view("True value"))
    for i, method in enumerate(METHODS):
        found = demo.draws[method].to_numpy()[0]
        x, y, colour = places[found != 0] + 0.4 * i - 0.2, found[found != 0], marks.COLOURS[i]
        ax.vlines(x, 0, y, colour, linewidth=1)
        ax.plot(x, y, marks.marker(i), color=colour, markersize=4, label=label(method, view))
    ax.set(xlim=(0.5, true.size + 0.5), xticks=places[members - 1 :: members])
    marks.legend(ax)
    marks.describe(ax, view("Slopes in one sample"), view("Predictor, in groups of 5"), view("Slope"))


def kept(demo: Simulation, canvas: Canvas) -> None:
    ax, view, width = canvas.one(), canvas.view, demo.details["truth"].size
    for i, method in enumerate(METHODS):
        counts = np.bincount(np.count_nonzero(demo.draws[method], axis=1), minlength=width + 1)
        style: dict[str, Any] = {
            "color": marks.COLOURS[i],
            "alpha": 0.45,
            "hatch": "//" * i,
            "label": label(method, view),
        }
        ax.stairs(counts / counts.sum(), np.arange(width + 2) - 0.5, fill=True, **style)
    most = demo.to_frame()["most_kept_bound"]["lasso"]
    ax.axvline(most + 0.5, color=marks.ink(), linestyle="--", label=view("The lasso's bound"))
    marks.legend(ax)
    marks.describe(ax, view("The lasso keeps at most n − 1"), view("Predictors kept"), view("Share of samples"))
