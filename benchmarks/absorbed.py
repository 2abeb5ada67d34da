"""Absorbed factors. Everyone fits, clusters by worker, and hands back the slopes and their errors."""

import numpy as np

from benchmarks.harness import Row, numeric_frame
from linmod import lm

WORKERS, FIRMS, YEARS = 100_000, 5000, 10


def panel(n=1_000_000, *, moving=1.0, reach=None, seed=0):
    """Simulated, in no order. A share of the rows is away from the worker's usual firm, within `reach` of it."""
    rng, share = np.random.default_rng(seed), n / 1_000_000
    workers, firms = int(WORKERS * share), max(int(FIRMS * share), 5)
    worker, year = rng.integers(workers, size=n), rng.integers(YEARS, size=n)
    moves = rng.integers(firms, size=n) if reach is None else rng.integers(-reach, reach + 1, size=n)
    firm = rng.integers(firms, size=workers)[worker] + moves * (rng.uniform(size=n) < moving)
    firm = firm % firms if reach is None else firm.clip(0, firms - 1)
    frame = numeric_frame(n, 3, seed=seed + 1).assign(worker=worker, firm=firm, year=year + 2010)
    effects = rng.normal(size=workers)[worker] + rng.normal(size=firms)[firm] + year / 5
    return frame.assign(x1=frame.x1 + effects / 2, y=frame.y + effects)


def awkward():
    frame = panel(moving=0.1)
    names = {name: name[0] + frame[name].astype(str) for name in ("worker", "firm")}
    return frame.assign(**names, x2=frame.x2.mask(frame.x3 > 2), w=1 + frame.year % 3)


def row(name, data, bar, goal, weights=None):
    formula = f"y ~ x1 + x2 + x3 | {bar}"

    def ours(frame):
        table = lm(formula, frame, weights=weights).robust(cluster="worker").summary().to_frame()
        return table[["estimate", "std_error"]].to_numpy().T

    options = "cluster = ~worker, fixef.rm = 'none'" + f", weights = ~{weights}" * bool(weights)
    fixest = {"fixest": f"f <- feols({formula}, d, {options}); c(coef(f), se(f))"}
    setup = "library(fixest); setFixest_nthreads(0); setFixest_notes(FALSE)"
    return Row(name, data, ours, {"pyfixest": ("absorbed", formula, weights)}, fixest, setup, goal, tolerance=1e-4)


def rows():
    every = "worker + firm + year"
    yield row("1 million × 3, absorbing 100,000 workers, clustered errors", panel, "worker", 3)
    yield row("And 5,000 firms and 10 years", panel, every, 2)
    yield row("The same, a tenth of the rows in another firm", lambda: panel(moving=0.1), every, 2)
    yield row("The same, with text, weights and gaps", awkward, every, 2, "w")
    yield row("Workers who move only to nearby firms", lambda: panel(moving=0.1, reach=3), "worker + firm", 20)
    yield row("Workers, firms and years, 10,000 rows", lambda: panel(10_000, moving=0.3), every, 2)
    yield row("Workers, firms and years, 200 rows", lambda: panel(200, moving=0.3), every, 2)
