"""Plots from the frame to a PNG, simulation, and the demos. Random or drawn results are compared by their size."""

import io

import matplotlib.pyplot as plt

from benchmarks.harness import Row, numeric_frame, sum_formula
from linmod import demos, lm

FORMULA = sum_formula(5)
R_PANEL = f"f <- lm({FORMULA}, d); png('p.png', 940, 720); par(mfrow = c(2, 2)); plot(f); dev.off(); nobs(f)"


def drawn(kind):
    def work(frame):
        fit = lm(FORMULA, frame)
        figure = fit.plot(kind).figure
        figure.savefig(io.BytesIO(), format="png")
        plt.close(figure)
        return fit.nobs

    return work


def rows():
    plt.switch_backend("agg")
    for n in (20, 10_000, 1_000_000):

        def data(n=n):
            return numeric_frame(n, 5)

        yield Row(f"Diagnostic panel, {n:,} rows", data, drawn("panel"), r={"R": R_PANEL})
        yield Row(
            f"simulate(10), {n:,} rows",
            data,
            lambda frame: lm(FORMULA, frame).simulate(10).shape,
            r={"R": f"dim(simulate(lm({FORMULA}, d), 10))"},
        )
    for kind in ("fit", "added_variable"):
        yield Row(f"Plot {kind}, 1,000,000 rows", data, drawn(kind))
    for name in ("sampling", "bias_variance", "train_test", "ridge", "collinearity", "noise_selection"):
        yield Row(f"Demo {name}, 10,000 replications", dict, lambda _, name=name: len(getattr(demos, name)().draws))
    yield Row(
        "Demo sampling on 2,000 rows",
        lambda: numeric_frame(2000, 5),
        lambda frame: len(demos.sampling(lm(FORMULA, frame)).draws),
    )
