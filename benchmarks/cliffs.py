"""Models whose cross-products would cost digits, each against one of the same size that takes the fast route.

The easy twin spans the same columns where it can. The two must then give the same RSS, and otherwise the same counts.
"""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import Row, numeric_frame
from linmod import lm

DRAWS = 4


def panel(seed, n=200_000):
    """`size` is set by the level of `g`, and `close` nearly so. `twin` is nearly `x`."""
    rng = np.random.default_rng(seed)
    codes = {name: rng.integers(k, size=n) for name, k in {"g": 500, "h": 300, "k": 100, "a": 10, "b": 20}.items()}
    codes["holed"] = np.where(codes["b"] % 7 == codes["a"], 19, codes["b"])  # leaves some cells of `a` empty
    codes |= {"neighbour": (codes["g"] + (rng.uniform(size=n) < 0.02)) % 500, "other": rng.integers(500, size=n)}
    x, z, u, noise = rng.normal(size=(4, n))
    size, year = rng.normal(size=500)[codes["g"]], rng.integers(2005, 2025, size=n)
    frame = pd.DataFrame(codes).astype("category").assign(x=x, z=z, u=u, size=size, year=year, age=year - 2015)
    frame = frame.assign(close=size + 1e-6 * u, twin=x + 1e-6 * u, stamp=1.7e9 + 60 * u, w=rng.uniform(0.1, 9, n))
    frame = frame.assign(y=size + x + (year - 2015) ** 2 / 50 + noise, perfect=size + x + 1e-7 * noise)
    return frame.assign(gaps=np.where(rng.uniform(size=n) < 0.05, np.nan, z))


def crossed(seed, n=300_000):
    """Small coefficients beside a strong signal call for refinement: on some draws of `y`, and on all of `strong`."""
    rng = np.random.default_rng([seed, 1])  # apart from the draws of the covariates
    frame = numeric_frame(n, 2, seed=seed).assign(noise=rng.normal(size=n))
    for name, k in {"a": 10, "b": 20, "c": 40}.items():
        codes = rng.integers(k, size=n)
        frame[name] = pd.Categorical(codes)
        frame["y"] += 2 * rng.normal(size=k)[codes]
    return frame.assign(strong=frame.noise + 30 * frame.x1)


def collinear(seed):
    frame = numeric_frame(1_000_000, 15, seed=seed)
    return frame.assign(twin=frame.x1 + 1e-5 * frame.x15)


def summary(formula, figure, frame, chunks=0, **options):
    parts = [frame[part * len(frame) // chunks : (part + 1) * len(frame) // chunks] for part in range(chunks)]
    fit = lm(formula, (lambda: parts) if chunks else frame, **options)
    str(fit.summary())
    return getattr(fit["y"] if "cbind" in formula else fit, figure)


def cliff(name, hard, easy, data=panel, figure="rss", draws=DRAWS, **options):
    ours, twin = (partial(summary, formula, figure, **options) for formula in (hard, easy))
    return Row(f"{name}`{hard}`", data, ours, goal=1 / 3, tolerance=1e-9, here={f"`{easy}`": twin}, draws=draws)


def rows():
    square, easy = "y ~ g + year + I(year^2)", "y ~ g + poly(year, 2)"
    yield cliff("", square, easy)
    yield cliff("Weights and gaps, ", f"{square} + gaps", f"{easy} + gaps", weights="w")
    yield cliff("Four chunks, ", square, "y ~ g + age + I(age^2)", chunks=4)
    yield cliff("Sum contrasts, ", square, easy, contrasts="sum")
    yield cliff("Helmert contrasts, ", square, easy, contrasts="helmert")
    yield cliff("", "y ~ 0 + g + year + I(year^2)", "y ~ 0 + g + poly(year, 2)")
    yield cliff("", f"{square} + I(year^3)", "y ~ g + poly(year, 3)")
    yield cliff("", f"{square} + h + k", f"{easy} + h + k")
    yield cliff("Empty cells, ", "y ~ a * holed + year + I(year^2)", "y ~ a * holed + poly(year, 2)")
    yield cliff("", "y ~ g * year", "y ~ g * age")
    yield cliff("", "y ~ g * stamp + h", "y ~ g * u + h", figure="rank")
    yield cliff("", "y ~ k * (year + I(year^2))", "y ~ k * poly(year, 2)")
    yield cliff("", "y ~ k * poly(year, 3, raw = TRUE)", "y ~ k * poly(year, 3)")
    yield cliff("Barely connected, ", "y ~ g + neighbour", "y ~ g + other", figure="nobs")
    yield cliff("", "y ~ g + x + twin", "y ~ g + x + u")
    yield cliff("", "y ~ close + g", "y ~ u + g")
    yield cliff("Aliased, ", "y ~ g + size + year + I(year^2)", easy)
    yield cliff("", "perfect ~ g + x", "y ~ g + x", figure="rank")
    yield cliff("", "cbind(y, perfect, z) ~ g + year + I(year^2)", "cbind(y, u, z) ~ g + poly(year, 2)")
    right = "x1 + x2 + a * b + c"
    yield cliff("", f"y ~ {right}", f"noise ~ {right}", crossed, "rank", draws=12)
    yield cliff("Always refined, ", f"strong ~ {right}", f"noise ~ {right}", crossed, "rank")
    hard = "y ~ . - x15"
    yield cliff("1 million × 15 with twins, ", hard, "y ~ . - twin", collinear)
