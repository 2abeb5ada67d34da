"""Box-Cox, other covariances and estimators, and resampling. Every time includes the fit, from the frame."""

import numpy as np
from scipy.signal import lfilter

from benchmarks.harness import Row, numeric_frame, sum_formula
from linmod import gls, lasso, lm, rlm


def skewed(n, p):
    frame = numeric_frame(n, p)
    return frame.assign(y=np.exp(frame.y / frame.y.std() / 2))


def heavy_tailed(n, p):
    frame = numeric_frame(n, p)
    return frame.assign(y=frame.y + 2 * np.random.default_rng(1).standard_t(2.5, n))


def serial(n, p, series=1):
    """Simulated AR(1) errors at times t, in some series g."""
    frame, rows = numeric_frame(n, p), np.arange(n)
    errors = lfilter([1], [1, -0.6], np.random.default_rng(1).normal(scale=4, size=(series, n // series)))
    return frame.assign(y=frame.y + errors.ravel(), t=rows % (n // series), g=rows // (n // series))


def size(n, p):
    return f"{n:,} × {p:,}"


def bootstrap(n, p, goal=2, method="cases"):
    formula = sum_formula(p)
    sample = {"cases": "X[i, ], y[i]", "residuals": "X, y - e + e[i]"}[method]
    residuals = "e <- .lm.fit(X, y)$residuals; " * (method == "residuals")
    r = f"X <- model.matrix({formula}, d); y <- d$y; {residuals}"
    r += f"apply(boot::boot(y, function(y, i) .lm.fit({sample})$coefficients, 2000)$t, 2, sd)"
    return Row(
        f"2,000 bootstrap samples of {method}, {size(n, p)}",
        lambda: numeric_frame(n, p),
        lambda frame: lm(formula, frame).bootstrap(2000, method=method).to_frame()["std_error"],
        r={"boot": r},
        goal=goal,
        tolerance=0.15,
    )


def boxcox(n, p, goal=2):
    formula = sum_formula(p)
    return Row(
        f"Box-Cox, {size(n, p)}",
        lambda: skewed(n, p),
        lambda frame: 1 + lm(formula, frame).boxcox().power,
        r={"car": f"1 + car::powerTransform({formula}, d)$lambda"},
        goal=goal,
        tolerance=1e-4,
    )


def resistant(n, p, goal=2, psi="huber"):
    """MASS stops at its default, four digits, and linmod at ten."""
    formula = sum_formula(p)
    return Row(
        f"`rlm`{', bisquare' * (psi != 'huber')}, {size(n, p)}",
        lambda: heavy_tailed(n, p),
        lambda frame: rlm(formula, frame, psi=psi).coef,
        r={"MASS": f"coef(MASS::rlm({formula}, d, psi = MASS::psi.{psi}))"},
        goal=goal,
        tolerance=2e-3,
    )


def newey_west(n, p, lags, goal=2):
    formula = sum_formula(p)
    r = f"sqrt(diag(sandwich::NeweyWest(lm({formula}, d), lag = {lags}, prewhite = FALSE, adjust = TRUE)))"
    return Row(
        f"Fit and HAC with {lags} lags, {size(n, p)}",
        lambda: serial(n, p),
        lambda frame: lm(formula, frame).robust("HAC", lags=lags).std_errors,
        {"statsmodels": ("newey_west", formula, lags)},
        {"sandwich": r},
        goal=goal,
    )


def autoregressive(n, p, goal=2):
    """GLSAR iterates on the residuals' autocorrelation, which is close to ML. nlme builds the n × n matrix."""
    formula = sum_formula(p)
    r = {"nlme": f"coef(nlme::gls({formula}, d, nlme::corAR1(form = ~ t), method = 'ML'))"}
    return Row(
        f"`gls` by ML, {size(n, p)}",
        lambda: serial(n, p),
        lambda frame: gls(formula, frame, order="t", method="ml").coef,
        {"statsmodels": ("glsar", formula)},
        r if n <= 1000 else {},
        goal=goal,
        tolerance=10 / n,
    )


def others(n):
    formula, clusters = sum_formula(5), max(n // 20, 10)
    start = f"fit <- lm({formula}, d); "
    calls = {
        "`gls` by REML within groups of 20": (
            lambda frame: gls(formula, frame, order="t", groups="g").coef,
            {"nlme": f"coef(nlme::gls({formula}, d, nlme::corAR1(form = ~ t | g)))"},
        ),
        "HC4": (
            lambda frame: lm(formula, frame).robust("HC4").std_errors,
            {"sandwich": start + "sqrt(diag(sandwich::vcovHC(fit, 'HC4')))"},
        ),
        "Cluster jackknife": (
            lambda frame: lm(formula, frame).robust("HC3", cluster="g").std_errors,
            {"sandwich": start + "sqrt(diag(sandwich::vcovCL(fit, d$g, type = 'HC3')))"},
        ),
        "Curvature": (
            lambda frame: lm(formula, frame).curvature().to_frame()["statistic"],
            {"car": start + "car::residualPlots(fit, plot = FALSE)[, 1]"},
        ),
        "Partial residuals": (
            lambda frame: lm(formula, frame).partial_residuals()["x1"].to_numpy()[:9],
            {"R": start + "residuals(fit, 'partial')[1:9, 1]"},
        ),
        "Delta method": (
            lambda frame: lm(formula, frame).delta_method("x1 / x2").to_frame()["std_error"],
            {"car": start + "car::deltaMethod(fit, 'x1 / x2')$SE"},
        ),
    }
    for name, (ours, r) in calls.items():
        yield Row(f"{name}, {size(n, 5)}", lambda: serial(n, 5, clusters), ours, r=r, goal=2, tolerance=1e-4)


def permutations(n):
    formula = sum_formula(5)
    r = f"X <- model.matrix({formula}, d); full <- qr(X); small <- qr(X[, -2]); e <- qr.resid(small, d$y); "
    r += "E <- cbind(e, replicate(9999, sample(e))); rss <- colSums(qr.resid(full, E)^2); "
    r += "f <- (colSums(qr.resid(small, E)^2) - rss) / rss; 1 + mean(f >= f[1])"
    return Row(
        f"9,999 permutations, {size(n, 5)}",
        lambda: numeric_frame(n, 5, active=0),
        lambda frame: 1 + lm(formula, frame).permutation_test("x1").p,
        r={"R, by hand": r},
        goal=2,
        tolerance=0.03,
    )


def unscaled_lasso(n, p):
    """The first column is not penalised. glmnet stops at its default tolerance."""
    grid = np.geomspace(2, 0.2, 100)
    r = f"f <- glmnet::glmnet(as.matrix(d[1:{p}]), d$y, lambda = 2 * 0.1^(0:99 / 99), standardize = FALSE, "
    r += f"penalty.factor = c(0, rep(1, {p - 1}))); as.vector(coef(f)[, 50])"
    return Row(
        f"Lasso path, unscaled, with penalty factors, {size(n, p)}",
        lambda: numeric_frame(n, p, active=10),
        lambda frame: lasso("y ~ .", frame, penalty=grid, scale=False, penalty_factor={"x1": 0}).coefs.iloc[49],
        r={"glmnet": r},
        goal=2,
        tolerance=0.01,
    )


def rows():
    yield from (bootstrap(2000, 8, 8), boxcox(200_000, 10, 5), resistant(200_000, 10, 3))
    yield from (newey_west(200_000, 10, 20, 3), autoregressive(20_000, 5, 3))
    yield from (bootstrap(50, 3), bootstrap(1000, 60), bootstrap(2000, 8, method="residuals"))
    yield from (boxcox(50, 3), resistant(50, 3), resistant(200_000, 10, psi="bisquare"), resistant(20_000, 100))
    yield from (newey_west(100, 3, 4), autoregressive(100, 3), autoregressive(500_000, 20))
    yield from (permutations(50), permutations(2000), *others(200), *others(50_000))
    yield from (unscaled_lasso(100, 10), unscaled_lasso(50_000, 100), unscaled_lasso(100, 5000))
