"""Diagnostics and remedies on many levels, nearly collinear columns and wide tables. Every time includes the fit."""

import numpy as np

from benchmarks.harness import Row, numeric_frame, sum_formula
from benchmarks.remedies import serial, size
from benchmarks.selection import FIXEST
from linmod import lm

LEVELS = "y ~ x1 + x2 + x3 + g"
COLLINEAR = "y ~ x1 + x2 + x3 + year + I(year^2) + g"
MATRIX = "X <- model.matrix(fit); y <- d$y; "


def with_levels(n, levels):
    """Simulated: a positive y with AR(1) errors, a factor g, a year, and ten folds."""
    frame, rng = serial(n, 3), np.random.default_rng(2)
    labels = np.array([f"g{level:03}" for level in range(levels)])
    return frame.assign(
        y=frame.y + 50,
        g=labels[rng.integers(levels, size=n)],
        year=rng.integers(2005, 2025, n),
        fold=rng.permutation(np.arange(n) % 10),
    )


def on_levels(name, formula, n, levels, ours, r, **options):
    """`ours` takes the fit. The R code has it too, if it passes `fit` to a function."""
    shape = f"{n:,} rows, {levels} levels" + ", year and its square" * (formula == COLLINEAR)
    r = {peer: f"fit <- lm({formula}, d); " * ("(fit" in code) + code for peer, code in r.items()}
    return Row(
        f"{name}, {shape}",
        lambda: with_levels(n, levels),
        lambda frame: ours(lm(formula, frame), frame),
        r=r,
        goal=2,
        **options,
    )


def diagnostics():
    tests = "c(lmtest::bptest(fit)$statistic, lmtest::dwtest(fit)$statistic, lmtest::resettest(fit)$statistic)"
    shown = ["breusch_pagan", "durbin_watson", "reset"]
    calls = {
        "Checks": (lambda fit, _: fit.check().to_frame()["statistic"][shown], {"lmtest": tests}),
        "DFBETAS": (lambda fit, _: fit.dfbetas().to_numpy()[:20, 1], {"R": "dfbetas(fit)[1:20, 2]"}),
        "Partial residuals": (
            lambda fit, _: fit.partial_residuals()["g"].to_numpy()[:9],
            {"R": "residuals(fit, 'partial')[1:9, 'g']"},
        ),
        "Terms with errors": (
            lambda fit, _: fit.predict(type="terms", se_fit=True)["se_fit", "g"].to_numpy()[:9],
            {"R": "predict(fit, type = 'terms', se.fit = TRUE)$se.fit[1:9, 'g']"},
        ),
    }
    for name, (ours, r) in calls.items():
        yield on_levels(name, LEVELS, 20_000, 200, ours, r, tolerance=1e-6)
    loop = "sum(sapply(0:9, function(k) { t <- d[d$fold == k, ]; "
    loop += "sum((t$y - predict(feols(y ~ x1 + x2 + x3 | g, d[d$fold != k, ]), t))^2) })) / nrow(d)"
    yield on_levels(
        "Ten folds",
        LEVELS,
        100_000,
        500,
        lambda fit, frame: fit.cross_validate(folds=frame["fold"]).mse,
        {"feols, absorbing": loop},
        r_setup=FIXEST,
    )


def remedies():
    """MASS stops at four digits. The bootstraps draw other samples, so their errors agree only roughly."""
    drawn = "apply(boot::boot(y, function(y, i) .lm.fit({})$coefficients, 200)$t, 2, sd)[2:4]"
    samples = {"cases": "X[i, ], y[i]", "residuals": "X, y - fit$residuals + fit$residuals[i]"}
    for method, sample in samples.items():
        yield on_levels(
            f"200 bootstrap samples of {method}",
            COLLINEAR,
            5000,
            60,
            lambda fit, _, method=method: fit.bootstrap(200, method=method).to_frame()["std_error"][1:4],
            {"boot": MATRIX + drawn.format(sample)},
            tolerance=0.25,
        )
    r = f"X <- model.matrix({COLLINEAR}, d); full <- qr(X); small <- qr(X[, -6]); e <- qr.resid(small, d$y); "
    r += "E <- cbind(e, replicate(499, sample(e))); rss <- colSums(qr.resid(full, E)^2); "
    r += "f <- (colSums(qr.resid(small, E)^2) - rss) / rss; 1 + mean(f >= f[1])"
    calls = {
        "`rlm`": (lambda fit, _: fit.rlm().coef[1:4], {"MASS": f"coef(MASS::rlm({COLLINEAR}, d))[2:4]"}, 2e-3),
        "Box-Cox": (lambda fit, _: fit.boxcox().power, {"car": f"car::powerTransform({COLLINEAR}, d)$lambda"}, 1e-3),
        "499 permutations": (lambda fit, _: 1 + fit.permutation_test("I(year^2)", n=499).p, {"R, by hand": r}, 0.1),
    }
    for name, (ours, peers, tolerance) in calls.items():
        yield on_levels(name, COLLINEAR, 20_000, 100, ours, peers, tolerance=tolerance)
    r = f"d$series <- d$t %/% 20; coef(nlme::gls({LEVELS}, d, nlme::corAR1(form = ~ t | series)))[2:4]"
    yield on_levels(
        "`gls` by REML within groups of 20",
        LEVELS,
        10_000,
        100,
        lambda fit, frame: fit.gls(order="t", groups=frame["t"] // 20).coef[1:4],
        {"nlme": r},
        tolerance=1e-4,
    )


def wide(n, p):
    formula = sum_formula(p)
    start = f"fit <- lm({formula}, d); "
    yield Row(
        f"Curvature, {size(n, p)}",
        lambda: numeric_frame(n, p),
        lambda frame: lm(formula, frame).curvature().to_frame()["statistic"],
        r={"car": start + "car::residualPlots(fit, plot = FALSE)[, 1]"},
        goal=2,
    )
    yield Row(
        f"`gls` by ML, {size(n, 3 * p)}",
        lambda: serial(n, 3 * p),
        lambda frame: lm(sum_formula(3 * p), frame).gls(order="t", method="ml").coef,
        {"statsmodels": ("glsar", sum_formula(3 * p))},
        goal=2,
        tolerance=0.02,
    )
    yield Row(  # the grid of emmeans doubles with each covariate
        f"Joint tests, {size(n, 10)}",
        lambda: numeric_frame(n, 10, active=0),
        lambda frame: lm(sum_formula(10), frame).joint_tests().to_frame()["p"],
        r={"emmeans": f"emmeans::joint_tests(lm({sum_formula(10)}, d))$p.value"},
        goal=2,
        tolerance=1e-3,
    )


def rows():
    yield from (*diagnostics(), *remedies(), *wide(3000, 100))
