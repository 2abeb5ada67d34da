"""Stepwise search, best subsets and cross-validation. Each timing includes the first fit."""

import numpy as np

import linmod
from benchmarks.harness import Row, numeric_frame, sum_formula
from linmod import lm

SIZES = {"20": 20, "10,000": 10_000, "1 million": 1_000_000}
FIXEST = "library(fixest); setFixest_nthreads(0); setFixest_notes(FALSE)"


def with_factors(frame, count, levels=4):
    """The first columns cut into factors at their quantiles."""
    for name in frame.columns[:count]:
        frame[name] = (frame[name].rank(pct=True) * levels - 1e-9).astype(int).map("g{}".format).astype("category")
    return frame


def step_row(name, p, data, goal=1, direction="both"):
    formula = sum_formula(p)
    start = f"lm(y ~ 1, d), {formula}" if direction == "forward" else f"lm({formula}, d)"
    r = {"R": f"deviance(step({start}, direction = '{direction}', trace = 0))"}
    return Row(name, data, lambda frame: lm(formula, frame).step(direction).rss, r=r, goal=goal)


def subsets_row(name, p, data, goal=1, leaps=True):
    def ours(frame):
        return lm(sum_formula(p), frame).best_subsets().to_frame()["rss"].to_numpy()[1:]

    r = {"leaps": f"summary(regsubsets({sum_formula(p)}, d, nvmax = {p}, really.big = TRUE))$rss"} if leaps else {}
    return Row(name, data, ours, r=r, r_setup="library(leaps)", goal=goal)


def folds_row(name, n, p, goal=1):
    formula = sum_formula(p)
    loop = "sum(sapply(0:9, function(k) {{ t <- d[d$fold == k, ]; sum((t$y - predict({}, t))^2) }})) / nrow(d)"
    in_python, in_r = ["scikit-learn", "polars-ds"], ["feols"]
    if n < 10**6:  # on a million rows these take ten seconds each, and are not the fastest
        in_r.append("lm")
        in_python += ["pyfixest", "statsmodels"]
    return Row(
        name,
        lambda: numeric_frame(n, p).assign(fold=np.random.default_rng(0).permutation(np.arange(n) % 10)),
        lambda frame: lm(formula, frame).cross_validate(folds=frame["fold"]).mse,
        dict.fromkeys(in_python, ("ten_folds", formula)),
        {fit: loop.format(f"{fit}({formula}, d[d$fold != k, ])") for fit in in_r},
        FIXEST,
        goal,
    )


def small_rows(size, n):
    def data():
        return numeric_frame(n, 6, active=3)

    full, small = sum_formula(6), sum_formula(3)
    yield Row(
        f"drop1 and add1, {size} × 6",
        data,
        lambda d: [*(fit := lm(small, d)).drop1().to_frame()["rss"], *fit.add1(full).to_frame()["rss"]],
        r={"R": f"fit <- lm({small}, d); c(drop1(fit, test = 'F')$RSS, add1(fit, {full}, test = 'F')$RSS)"},
    )
    yield step_row(f"Stepwise, {size} × 6", 6, data)
    yield subsets_row(f"Best subsets, {size} × 6", 6, data)
    yield Row(
        f"Leave-one-out, {size} × 6",
        data,
        lambda frame: lm(full, frame).cross_validate("loo").mse,
        r={"R": f"mean(rstandard(lm({full}, d), type = 'predictive')^2)"},
    )
    yield Row(
        f"Split in two, {size} × 6",
        data,
        lambda frame: [len(part) for part in linmod.split(frame, [0.75, 0.25])],
        {"scikit-learn": ("split",)},
    )
    yield Row(
        f"Compare two models, {size} × 6",
        data,
        lambda frame: linmod.compare(lm(small, frame), lm(full, frame)).to_frame()[["aic", "bic", "press"]],
        r={
            "R": f"sapply(list(lm({small}, d), lm({full}, d)), "
            "function(m) c(AIC(m), BIC(m), sum(rstandard(m, type = 'predictive')^2)))"
        },
    )


def rows():
    def candidates(p, active=15, n=500, seed=0):
        return lambda: numeric_frame(n, p, rho=0.5, active=active, seed=seed)

    yield step_row("Stepwise both ways, 5,000 × 50", 50, candidates(50, n=5000), 200)
    yield step_row("The same, forward", 50, candidates(50, n=5000), direction="forward")
    yield step_row("The same, both ways, 10 of them factors", 50, lambda: with_factors(candidates(50, n=5000)(), 10))
    yield subsets_row("Best subset of every size, 500 × 40", 40, candidates(40), 200)
    yield subsets_row("The same, another draw, 20 active", 40, candidates(40, 20, seed=1), 200)
    yield subsets_row("The same, pure noise (leaps takes a minute)", 40, candidates(40, 0), leaps=False)
    yield subsets_row("The same, 30 candidates", 30, candidates(30))
    yield subsets_row("The same, 30 candidates, pure noise", 30, candidates(30, 0))
    yield subsets_row("The same, 50 candidates (leaps takes minutes)", 50, candidates(50), leaps=False)
    yield subsets_row("The same, 50 candidates, pure noise", 50, candidates(50, 0), leaps=False)
    name = "The same, 30 candidates, 10 of them factors (leaps splits them)"
    yield subsets_row(name, 30, lambda: with_factors(candidates(30)(), 10), leaps=False)
    yield folds_row("10-fold validation, 1 million × 15", 1_000_000, 15, 10)
    yield folds_row("The same, 10,000 × 15", 10_000, 15)
    yield folds_row("The same, 20 × 3", 20, 3)
    for size, n in SIZES.items():
        yield from small_rows(size, n)
