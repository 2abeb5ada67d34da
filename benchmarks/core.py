"""Fitting, summarising and predicting."""

import compileall
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import linmod
from benchmarks.harness import Row, numeric_frame, sum_formula
from benchmarks.interpreters import PEER_PYTHON
from linmod import lm


def with_gaps(frame, share=0.01):
    """That share of the rows loses one value."""
    rng = np.random.default_rng(1)
    holed = np.where(rng.uniform(size=len(frame)) < share, rng.integers(frame.shape[1], size=len(frame)), -1)
    return pd.DataFrame({name: frame[name].mask(holed == j) for j, name in enumerate(frame)})


def factor_frame(n=300_000, kind="str"):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"x": rng.normal(size=n), "z": rng.normal(size=n), "y": rng.normal(size=n)})
    for name, k in {"a": 10, "b": 20, "c": 40}.items():
        codes = rng.integers(k, size=n)
        frame[name] = pd.Series(np.array([f"{name}{i:02}" for i in range(k)])[codes]).astype(kind)
        frame["y"] += rng.normal(size=k)[codes]
    return frame


def summary_row(name, formula, data, goal, slope="x1", weights=None):
    """Everyone fits, prints a summary, and hands back one slope and its standard error."""

    def ours(frame):
        summary = lm(formula, frame, weights=weights).summary()
        str(summary)
        at = summary.fit.blueprint.names.index(slope)
        return summary.fit.solution.coef[at], summary.fit.std_errors[at]

    python = dict.fromkeys(["statsmodels", "pyfixest"], ("summary", formula, slope, weights))
    if "bs(" not in formula and not weights:  # it has no such basis, and its weights fail under polars 2
        python["polars-ds"] = ("summary", formula, slope)
    extra = [f", weights = {sign}{weights}" if weights else "" for sign in ("", "~")]
    r = {
        "R": f"s <- summary(lm({formula}, d{extra[0]})); print(s); s$coefficients['{slope}', 1:2]",
        "fixest": f"s <- summary(feols({formula}, d, 'iid'{extra[1]})); print(s); unlist(s$coeftable['{slope}', 1:2])",
    }
    setup = "library(splines); library(fixest); setFixest_nthreads(0); setFixest_notes(FALSE)"
    return Row(name, data, ours, python, r, setup, goal)


def prediction_row():
    formula, training = sum_formula(15), numeric_frame(1000, 15)
    ours = lm(formula, training)
    return Row(
        "Prediction intervals, 1 million × 15",
        lambda: pd.concat([training, numeric_frame(999_000, 15, seed=1)], ignore_index=True),
        lambda frame: ours.predict(frame, interval="prediction")["upr"].iloc[:100],
        {"statsmodels": ("prediction_intervals", formula, training)},
        {"R": "predict(fit, d, interval = 'prediction')[1:100, 3]"},
        f"fit <- lm({formula}, d[1:1000, ])",
        goal=2,
    )


def import_row():
    compileall.compile_dir(Path(linmod.__file__).parent, quiet=1)  # as pip does for both packages on installing

    def started(python, imports, fit):
        frame = "pd.DataFrame({'y': [1, 3, 2, 5, 4.5] * 5, 'x': range(25), 'g': list('ababc') * 5})"
        code = f"import pandas as pd; {imports}; fit = {fit}('y ~ x + g', {frame})"
        code += ".fit()" * ("ols" in fit) + "; str(fit.summary()); print(fit.aic - 2 * (not hasattr(fit, 'bse')))"
        return lambda _: float(subprocess.run([python, "-c", code], capture_output=True, check=True).stdout)

    ours = started(sys.executable, "import linmod", "linmod.lm")
    peer = started(PEER_PYTHON, "import statsmodels.formula.api as smf", "smf.ols")
    name = "Start Python, import, first summary"
    return Row(name, pd.DataFrame, ours, goal=2, here={"statsmodels": peer} if PEER_PYTHON else {})


def anova_row(formula):
    def data(seed):
        rng = np.random.default_rng([seed, 1])
        return numeric_frame(200, 1, seed=seed).assign(a=rng.choice(list("pqrs"), 200), b=rng.choice(list("uvw"), 200))

    def ours(frame):
        str(table := lm(formula, frame).anova())
        return table.f[-1]

    r = {"R": f"a <- anova(lm({formula}, d)); print(a); rev(a$F)[2]"}
    return Row(f"Fit and printed ANOVA, 200 rows, `{formula}`", data, ours, r=r, goal=2, draws=4)


def rows():
    small = summary_row("Fit and printed summary, 25 × 3", sum_formula(3), lambda: numeric_frame(25, 3), 2)
    yield small
    against_r = {"python": {}, "r": {"R": small.r["R"]}, "data": lambda seed: numeric_frame(25, 3, seed=seed)}
    yield replace(small, name="The same, against R alone", draws=4, **against_r)
    yield anova_row("y ~ a + x1")
    yield anova_row("y ~ a * b + x1")
    large = "The same, 2 million × 15, 1% missing"
    yield summary_row(large, sum_formula(15), lambda: with_gaps(numeric_frame(2_000_000, 15)), 4)
    yield summary_row("The same, 60,000 × 250", sum_formula(250), lambda: numeric_frame(60_000, 250), 3)
    for kind, words in (("category", "categorical"), ("str", "text")):
        name = f"The same, 300,000 rows, `x + z + a*b + c` ({words}), 241 columns"
        yield summary_row(name, "y ~ x + z + a*b + c", lambda kind=kind: factor_frame(kind=kind), 20, "x")
    yield prediction_row()
    yield import_row()
