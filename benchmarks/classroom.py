"""Plots from the frame to a PNG, the work shown, and the demos. Random or drawn results are compared by their size."""

import io
import statistics
import time
from functools import partial

import matplotlib.pyplot as plt

from benchmarks.harness import Row, duration, numeric_frame, sum_formula
from linmod import demos, lasso, lm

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
    yield from work_shown()
    yield from quantities()
    for name in (name for name in demos.__all__ if name != "Demo"):
        demo = getattr(demos, name)
        yield Row(f"Demo {name}", dict, lambda _, demo=demo: len(demo().draws), remark=partial(redraws, demo))
    yield Row(
        "Demo sampling on 2,000 rows",
        lambda: numeric_frame(2000, 5),
        lambda frame: len(demos.sampling(lm(FORMULA, frame)).draws),
    )


def redraws(demo):
    """The median and the worst time from the move of a slider to the new picture."""
    box, times = demo().interact(), []
    for slider in box.sliders.values():
        for index in (len(slider.options) - 1, 0, slider.index):
            start, moves = time.perf_counter(), index != slider.index
            slider.index = index
            times += [time.perf_counter() - start] * moves
    return f"; a redraw {duration(statistics.median(times))}, at worst {duration(max(times))}"


def work_shown():
    for n in (20, 100_000, 1_000_000):
        data = partial(numeric_frame, n, 5)
        yield Row(f"worked(), typeset, {n:,} rows", data, lambda d: len(lm(FORMULA, d).worked().to_markdown()))
    small = partial(numeric_frame, 20, 5)
    yield Row("A summary explained, 20 rows", small, lambda d: len(str(lm(FORMULA, d).summary().explain())))


def quantities():
    for n in (100, 100_000):
        data, half = partial(numeric_frame, n, 5), n // 2
        yield Row(
            f"Error on held-out rows, {n:,} rows",
            data,
            lambda d, half=half: lm(FORMULA, d[:half]).validate(d[half:]).mse,
            r={"R": f"e <- d[-(1:{half}), ]; mean((e$y - predict(lm({FORMULA}, d[1:{half}, ]), e))^2)"},
        )
        yield Row(
            f"Lasso at a fraction of the norm, {n:,} rows",
            data,
            lambda d: lasso(FORMULA, d).at(fraction=0.5).coef[1:],
            r={"lars": "coef(lars::lars(as.matrix(d[1:5]), d$y), s = 0.5, mode = 'fraction')"},
        )
        yield Row(
            f"Every level's coefficient, {n:,} rows",
            lambda n=n: numeric_frame(n, 1).assign(g=[f"g{i % 8}" for i in range(n)]),
            lambda d: lm("y ~ x1 + g", d, contrasts="sum").dummy_coef().to_frame()["estimate"],
            r={"R": "unlist(dummy.coef(lm(y ~ x1 + g, d, contrasts = list(g = 'contr.sum'))))"},
            r_setup="d$g <- factor(d$g)",
        )
