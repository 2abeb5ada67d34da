"""Tables by term, hypotheses, LS-means, robust covariance and diagnostics.

Except in the first row, everyone has fitted the model before the clock starts, and linmod reuses nothing from one run
to the next.
"""

import functools

import numpy as np
import pandas as pd

import linmod
from benchmarks.core import factor_frame
from benchmarks.harness import Row, numeric_frame, sum_formula
from linmod import lm
from linmod.fit import multiplicity

WIDE = "y ~ x + z + a*b + c"
SMALL = "y ~ x1 + x2 + x3 + g"


def once(make):
    """The model of a frame, fitted in the first run, which is never the best."""
    kept = {}
    return lambda frame: kept.get(len(frame)) or kept.setdefault(len(frame), make(frame))


def fitted_row(name, formula, data, ours, peers=None, r=None, *, goal=1, setup="", tolerance=1e-7):
    fit = once(lambda frame: lm(formula, frame))

    def work(frame):
        multiplicity.tukey.cache_clear()
        vars(fit(frame)._fit).pop("residuals", None)
        return ours(fit(frame))

    python = {library: (function, formula) for library, function in (peers or {}).items()}
    return Row(name, data, work, python, r or {}, f"{setup}\nfit <- lm({formula}, d)", goal, tolerance)


def influence_row():
    formula = sum_formula(15)
    r = "f <- lm({}, d); i <- lm.influence(f, FALSE); x <- cbind(i$hat, rstandard(f, i), cooks.distance(f, i),"
    r += " rstudent(f, i), dffits(f, i), covratio(f, i)); t(x[1:50, 1:3])"
    return Row(
        "Fit and influence, 500,000 × 15",
        lambda: numeric_frame(500_000, 15),
        lambda frame: lm(formula, frame).influence()[:50][["hat", "standardized", "cooks_d"]],
        {"statsmodels": ("influence", formula)},
        {"R": r.format(formula)},
        goal=2,
    )


def grouped_frame(n, levels=3):
    """Simulated, with one x1 for each two rows, a factor g and clusters k."""
    frame, rows = numeric_frame(n, 3), np.arange(n)
    frame.iloc[1::2, :3] = frame.iloc[::2, :3].to_numpy()
    groups = pd.Categorical.from_codes(rows // 2 % levels, [f"g{i:02}" for i in range(levels)])
    return frame.assign(g=groups, k=rows % max(n // 100, 10), y=frame.y + 0.02 * groups.codes)


def tukey(fit):
    return fit.lsmeans("g").pairs().to_frame()["p"]


def goals():
    yield influence_row()
    wide, sums = functools.partial(factor_frame, kind="category"), "options(contrasts = c('contr.sum', 'contr.poly'))"
    for kind, first in ((2, 1), (3, 2)):
        yield fitted_row(
            f"Type {'I' * kind}, 300,000 rows, 241 columns",
            WIDE,
            wide,
            lambda fit, kind=kind: fit.anova(type=kind).sum_sq,
            r={"car": f"car::Anova(fit, type = {kind})[{first} + 0:5, 1]"},
            goal=10,
            setup=sums,
        )
    yield fitted_row(
        "LS-means, the same model",
        WIDE,
        wide,
        lambda fit: fit.lsmeans("a").to_frame()["mean"],
        r={"emmeans": "summary(suppressMessages(emmeans::emmeans(fit, 'a')))$emmean"},
        goal=10,
    )
    r = {"emmeans": "summary(pairs(emmeans::emmeans(fit, 'g')), infer = TRUE)$p.value"}
    name = "LS-means and 1,225 Tukey comparisons"
    yield fitted_row(name, "y ~ x1 + g", lambda: grouped_frame(5000, 50), tukey, r=r, tolerance=1e-6)


CALLS = {
    "Type II": (
        lambda fit: fit.anova(type=2).sum_sq[:3],
        {"statsmodels": "type_two"},
        {"car": "car::Anova(fit)[1:3, 1]"},
    ),
    "Wald test": (
        lambda fit: fit.test(["x1 = x2", "x3 = 0"]).statistic,
        {"statsmodels": "wald_test"},
        {"car": "car::linearHypothesis(fit, c('x1 = x2', 'x3 = 0'))$F[2]"},
    ),
    "Tukey": (tukey, None, {"emmeans": "summary(pairs(emmeans::emmeans(fit, 'g')))$p.value"}),
    "HC3": (
        lambda fit: fit.robust("HC3").std_errors["x1"],
        {"statsmodels": "hc3", "polars-ds": "hc3"},
        {"sandwich": "sqrt(sandwich::vcovHC(fit)[2, 2])"},
    ),
    "DFBETAS": (lambda fit: fit.dfbetas().to_numpy()[:20, 1], None, {"R": "dfbetas(fit)[1:20, 2]"}),
    "Outlier test": (
        lambda fit: fit.outliers().studentized[0],
        None,
        {"car": "car::outlierTest(fit)$rstudent[1]"},
    ),
    "VIF": (lambda fit: fit.vif()["vif"][:3], {"statsmodels": "inflation"}, {"car": "car::vif(fit)[1:3, 1]"}),
    "Checks": (lambda fit: fit.check().to_frame()["statistic"][1:], {"statsmodels": "checks"}, {}),
}


def clustered_row(n):
    return Row(
        f"Fit and clustered errors, {n:,} rows",
        lambda: grouped_frame(n),
        lambda frame: lm(SMALL, frame).robust(cluster="k").std_errors["x1"],
        {"pyfixest": ("clustered", SMALL)},
        {"fixest": f"se(feols({SMALL}, d, cluster = ~k))['x1']"},
        "library(fixest); setFixest_nthreads(0)",
    )


def correlations_row(n):
    return Row(
        f"Correlations, {n:,} × 10",
        lambda: numeric_frame(n, 9),
        lambda frame: linmod.correlations(frame).to_frame(),
        here={"pandas": lambda frame: (frame.agg(["count", "mean", "std", "sum", "min", "max"]), frame.corr())[1]},
    )


def rows():
    yield from goals()
    for n in (20, 10_000, 1_000_000):
        for name, contestants in CALLS.items():
            if n != 10_000 or name not in ("Type II", "Wald test", "VIF"):  # these read no rows
                data = functools.partial(grouped_frame, n)
                # R's Tukey takes the degrees of freedom as infinite beyond 25,000.
                tolerance = 1e-4 if name == "Tukey" else 1e-7
                yield fitted_row(f"{name}, {n:,} rows", SMALL, data, *contestants, tolerance=tolerance)
        yield clustered_row(n)
        yield correlations_row(n)
