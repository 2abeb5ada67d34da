"""The fitting calls at three sizes, on each kind of column and design."""

import numpy as np

from benchmarks.core import summary_row, with_gaps
from benchmarks.harness import Row, numeric_frame, sum_formula
from linmod import anova, lm, model_matrix

FIVE, MIXED = sum_formula(5), "y ~ x1 + x2 + g"


def mixed(n, kind="str"):
    rng = np.random.default_rng(3)
    frame = numeric_frame(n, 5).assign(w=rng.uniform(1, 2, n), g=np.array(list("abcd"))[rng.permutation(n) % 4])
    return frame.assign(twin=frame.x5 + 1e-4 * rng.normal(size=n)).astype({"g": kind})


def rows_at(n):
    def data():
        return mixed(n)

    at = f"{n:,} rows"
    yield summary_row(f"summary, numbers, {at}", FIVE, data, 1)
    yield summary_row(f"summary, text, {at}", MIXED, data, 1)
    yield summary_row(f"summary, categorical, {at}", MIXED, lambda: mixed(n, "category"), 1)
    yield summary_row(f"summary, weights, {at}", FIVE, data, 1, weights="w")
    yield summary_row(f"summary, 10% missing, {at}", FIVE, lambda: with_gaps(numeric_frame(n, 5), 0.1), 1)
    yield summary_row(f"summary, splines, {at}", "y ~ x1 + bs(x2, df = 6)", data, 1)
    yield summary_row(f"summary, nearly collinear, {at}", f"{FIVE} + twin", data, 1)
    yield Row(
        f"fit and anova, {at}",
        data,
        lambda frame: lm("y ~ g + x1", frame).anova().to_frame()["sum_sq"],
        {"statsmodels": ("anova", "y ~ g + x1")},
        {"R": "anova(lm(y ~ g + x1, d))[, 2]"},
    )
    yield Row(
        f"fit, update and nested anova, {at}",
        data,
        lambda frame: anova(fit := lm("y ~ x1", frame), fit.update(". ~ . + g")).to_frame()["rss"],
        {"statsmodels": ("nested_anova", "y ~ x1", "y ~ x1 + g")},
        {"R": "fit <- lm(y ~ x1, d); anova(fit, update(fit, . ~ . + g))$RSS"},
    )
    yield Row(
        f"fit, confint, vcov and predict, {at}",
        data,
        lambda frame: ((fit := lm(MIXED, frame)).confint(), fit.vcov(), fit.predict(frame))[2].to_numpy()[:9],
        {"statsmodels": ("confint_and_predict", MIXED)},
        {"R": f"fit <- lm({MIXED}, d); confint(fit); vcov(fit); predict(fit, d)[1:9]"},
    )
    yield Row(
        f"model_matrix, {at}",
        data,
        lambda frame: model_matrix("~ g * x1", frame).to_numpy()[0],
        {"formulaic": ("model_matrix", "~ g * x1")},
        {"R": "model.matrix(~ g * x1, d)[1, ]"},
    )


def rows():
    for n in (20, 10_000, 1_000_000):
        yield from rows_at(n)
