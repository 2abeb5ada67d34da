"""Penalised fits and components, from the frame to the chosen coefficients.

Everyone gets the same folds and grid. The peers scale once, or stop at their default tolerance, so their answers
agree with ours only to the tolerance that each row states.
"""

import numpy as np

import linmod
from benchmarks.harness import Row, numeric_frame

K = np.geomspace(1e-5, 10, 100)
R_DATA = "x <- as.matrix(d[names(d) != 'y']); folds <- (seq_len(nrow(d)) - 1) %% 10 + 1"
R_SETUP = "library(glmnet); library(pls); library(lars)"


def folds(frame):
    return np.arange(len(frame)) % 10


def simulated(n, p):
    if n == 18:
        return lambda: linmod.dataset("voitures").select_dtypes("number").rename(columns={"prix": "y"})
    return lambda: numeric_frame(n, p, rho=0.5, active=15)


def net_row(n, p, alpha, goal):
    def ours(frame):
        return linmod.elastic_net("y ~ .", frame, alpha=alpha).choose("cv", folds=folds(frame)).coef.iloc[1:]

    name = f"{'Lasso' if alpha == 1 else f'Elastic net, α = {alpha}'}, 10 folds, 100 penalties, {n:,} × {p:,}"
    code = f"{R_DATA}; coef(cv.glmnet(x, d$y, alpha = {alpha}, foldid = folds), s = 'lambda.min')[-1]"
    python = {"scikit-learn": ("elastic_net", alpha)}
    return Row(name, simulated(n, p), ours, python, {"glmnet": code}, R_SETUP, goal, 0.05)


def chunks_row(n, p, size):
    def ours(frame):
        labelled = frame.assign(fold=folds(frame))
        path = linmod.lasso("y ~ . - fold", lambda: (labelled[start : start + size] for start in range(0, n, size)))
        return path.choose("cv", folds="fold").coef.iloc[1:]

    name = f"Lasso, 10 folds, {n:,} × {p:,} in chunks of {size:,}; the peer has it in memory"
    return Row(name, simulated(n, p), ours, {"scikit-learn": ("elastic_net", 1)}, goal=2, tolerance=0.05)


def ridge_row(n, p, goal):
    def ours(frame):
        return linmod.ridge("y ~ .", frame, k=K).choose("loo").coef.iloc[1:]

    name = f"Ridge, leave-one-out, 100 values, {n:,} × {p:,}"
    python = {"scikit-learn": ("ridge", K)}
    return Row(name, simulated(n, p), ours, python, goal=goal, tolerance=0.15 if n < 200 else 1e-3)


def pls_row(n, p, ncomp, goal):
    def ours(frame):
        return linmod.pls("y ~ .", frame, ncomp=ncomp).choose("cv", folds=folds(frame)).coef.iloc[1:]

    code = f"""{R_DATA}; y <- d$y; m <- plsr(y ~ x, ncomp = {ncomp}, scale = TRUE, validation = 'CV',
        segments = split(seq_along(y), folds)); m$coefficients[, 1, which.min(m$validation$PRESS)] / m$scale"""
    name = f"PLS, {ncomp} components, 10 folds, {n:,} × {p:,}"
    python = {"ikpls": ("pls", ncomp)}
    return Row(name, simulated(n, p), ours, python, {"pls": code} if n < 20_000 else {}, R_SETUP, goal, 1e-4)


def pcr_row(n, p, goal):
    def ours(frame):
        return linmod.pcr("y ~ .", frame, ncomp=5).coefs.iloc[-1, 1:]

    code = f"{R_DATA}; y <- d$y; m <- pcr(y ~ x, ncomp = 5, scale = TRUE); m$coefficients[, 1, 5] / m$scale"
    name = f"PCR, 5 components, {n:,} × {p:,}"
    return Row(name, simulated(n, p), ours, {"scikit-learn": ("pcr", 5)}, {"pls": code}, R_SETUP, goal)


def lars_row(n, p, goal):
    def ours(frame):
        return linmod.lars("y ~ .", frame).coefs.iloc[3, 1:]

    code = f"{R_DATA}; coef(lars(x, d$y))[4, ]"
    python = {"scikit-learn": ("lars",)}
    return Row(f"LARS, {n:,} × {p:,}", simulated(n, p), ours, python, {"lars": code}, R_SETUP, goal)


def pca_row(n, p, goal):
    def ours(frame):
        return linmod.pca(frame).eigenvalues

    r = {"R": "prcomp(d, scale. = TRUE, retx = FALSE)$sdev^2"}
    return Row(f"PCA, {n:,} × {p + 1:,}", simulated(n, p), ours, {"scikit-learn": ("pca",)}, r, R_SETUP, goal)


def rows():
    yield net_row(50_000, 150, 1, 8)
    yield net_row(150, 4000, 1, 2)
    yield ridge_row(50_000, 150, 10)
    yield pls_row(50_000, 150, 20, 2)
    yield net_row(50_000, 150, 0.5, 1)
    yield net_row(150, 4000, 0.5, 1)
    yield ridge_row(150, 4000, 1)
    yield pls_row(150, 4000, 20, 2)
    yield chunks_row(1_000_000, 20, 100_000)
    yield from (net_row(18, 6, 1, 1), net_row(18, 6, 0.5, 1), ridge_row(18, 6, 1), pls_row(18, 6, 6, 1))
    for row in (lars_row, pcr_row, pca_row):
        yield from (row(18, 6, 1), row(10_000, 20, 2), row(1_000_000, 10, 1))
