"""The table of a paper, saved models, effects and searches of scikit-learn."""

import functools
import tempfile
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit

import linmod
from benchmarks.harness import Row, numeric_frame
from linmod import lm
from linmod.sklearn import FormulaRegressor, FormulaTransformer

SIX = ["x1", "x1 + x2", "x1 + x2 + x3", "x1 + x2 + x3 + g", "x1 * x2 + x3 + g", "x1 + x2 + x3 + x4 + x5 + g + h"]
SEARCHED = ["x1 + x2", "x1 + x2 + x3 + g", "x1 + x2 + x3 + x4 + x5 + g", "x1 + x2 + x3 + x4 + x5 + g + h"]
EFFECT = """f <- lm(y ~ splines::ns(x1, 3) * h + x2, d)
new <- expand.grid(x1 = seq(min(d$x1), max(d$x1), length.out = 101), h = paste0("h", 0:3), x2 = mean(d$x2))
predict(f, new, interval = "confidence")[, "upr"]"""
FOLDER = tempfile.TemporaryDirectory()


def with_factors(n, levels=10):
    """Simulated x1..x5, and text g and h."""
    frame, rng = numeric_frame(n, 5), np.random.default_rng(1)
    g, h = rng.integers(levels, size=n), rng.integers(4, size=n)
    return frame.assign(y=frame.y + np.sin(g) + h / 2, g=[f"g{k}" for k in g], h=[f"h{k}" for k in h])


def table(n, paper):
    """The models are fitted beforehand, on both sides."""
    data = functools.cache(lambda: with_factors(n))
    models = functools.cache(lambda: [lm(f"y ~ {terms}", data()) for terms in SIX])
    options = {"drop": ["g", "h"], "rename": {"x1": "Price"}, "decimals": 3} if paper else {}

    def ours(_):
        return r"\bottomrule" in linmod.compare(models(), **options).to_latex(), models()[-1].coef["x1"]

    name = f"Six models to LaTeX, {'rows chosen' if paper else 'every criterion'}, {n:,} rows"
    return Row(name, data, ours, {"pyfixest": ("etable", SIX, paper)}, goal=2)


def loading(n, terms, levels=10):
    data, path = functools.cache(lambda: with_factors(n, levels)), Path(FOLDER.name, f"{n} {len(terms)} {levels}")

    @functools.cache
    def row():
        lm(f"y ~ {terms}", data()).save(path)
        return data()[:1]

    def ours(_):
        new = row()
        return linmod.load(path).predict(new)

    name = f"Load and predict one row, `{terms}`, {levels} levels, {n:,} rows"
    return Row(name, data, ours, {"statsmodels": ("load_and_predict", f"y ~ {terms}")}, goal=2)


def search(n):
    def ours(frame):
        grid = {"formula": [f"~ {terms}" for terms in SEARCHED]}
        return GridSearchCV(FormulaRegressor(), grid, cv=KFold(5)).fit(frame.drop(columns="y"), frame["y"]).best_score_

    name = f"Grid search over 4 formulas, 5 folds, {n:,} rows"
    return Row(name, lambda: with_factors(n), ours, {"scikit-learn": ("grid_search", SEARCHED)}, goal=2, tolerance=1e-5)


def rows():
    for n in (200, 10_000, 1_000_000):
        yield table(n, paper=True)
        yield table(n, paper=False)
    yield loading(200, "x1 + x2")
    yield loading(200, "x1 * g + np.log(x2 + 9) + bs(x3, df=5)")
    yield loading(100_000, "x1 + x2 + x3 + g")
    yield loading(20_000, "x1 + g", 500)
    yield from map(search, (1000, 100_000))
    for n in (200, 1_000_000):

        def data(n=n):
            return with_factors(n)

        yield Row(
            f"`FormulaTransformer`, {n:,} rows",
            data,
            lambda frame: FormulaTransformer(f"~ {SEARCHED[-1]}", intercept=False).fit_transform(frame).sum(),
            {"scikit-learn": ("design", SEARCHED[-1])},
            goal=2,
        )
        yield Row(
            f"Five folds in time order, {n:,} rows",
            data,
            lambda frame: lm(f"y ~ {SIX[2]}", frame).cross_validate(TimeSeriesSplit(5)).mse,
            {"scikit-learn": ("in_time_order", f"y ~ {SIX[2]}")},
            goal=2,
        )
        yield Row(
            f"Effect of a spline by a factor, {n:,} rows",
            data,
            lambda frame: lm("y ~ ns(x1, 3) * h + x2", frame).effect("x1", by="h").to_frame()["upr"],
            r={"R": EFFECT},
            goal=2,
        )
