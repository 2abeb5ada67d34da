"""One of every kind of report, on data whose names cannot be mistaken for the package's words.

Each name of a column, a level or a row starts with `qz`, or is one of `DOTTED`.
"""

import functools
import inspect
import warnings

import numpy as np
import pandas as pd
from samples import reloaded

import linmod
from linmod import anova, compare, demos, lm

DOTTED = ("701.25", "702.75", "703.25")  # levels that look like numbers
FORMULA = "qzy ~ qzx + I(qzz^0.5) + qza"
NUMERIC = "qzy ~ qzx + qzz + qzv"


def table(n=36):
    rng, i = np.random.RandomState(0), np.arange(n)
    columns = {
        "qzx": rng.normal(5, 2, n),
        "qzz": rng.uniform(1, 9, n),
        "qzv": rng.normal(size=n),
        "qzw": rng.uniform(0.5, 2, n),
        "qza": np.array(DOTTED)[i % 3],
        "qzb": np.array(["qzp", "qzq"])[i // 3 % 2],
        "qzg": [f"qz{unit}" for unit in i // 6],
        "qzk": i % 7 / 2,
        "qzm": np.where(i == 4, np.nan, rng.normal(size=n)),
        "qzone": 1.0 * (i == 0),
        "qzt": pd.date_range("2024-01-01", periods=n, freq="W"),
    }
    frame = pd.DataFrame(columns, [f"qzr{row}" for row in i]).astype({"qza": "category"})
    return frame.assign(qzy=20 + frame.qzx + frame.qzz / 2 + 2 * (i % 3) + rng.normal(size=n) + 6 * (i == 7))


DATA = table()


def _of_one_model(fit):
    yield from (fit, fit.summary(), fit.anova(type=2), fit.explain(), fit.anova(type=2).explain())
    yield from (fit.test("qzx = 0.5"), fit.test("qzx = 0.5").explain(), fit.summary().explain())


def _models():
    fit = lm(FORMULA, DATA)
    aliased = lm("qzy ~ qzx + I(2 * qzx) + qzm + qzone + I(qzx + 1)", DATA, weights="qzw", offset="qzv")
    serial = linmod.gls(NUMERIC, DATA, order="qzt")
    robust = [fit.robust("HC3"), fit.robust(cluster="qzg"), fit.robust("HAC", lags=2, order="qzt")]
    others = [serial, linmod.rlm(NUMERIC, DATA, psi="bisquare"), lm("qzy ~ qzx + qzv | qzg", DATA), reloaded(fit)]
    for one in (fit, aliased, *robust, *others, lm("qzy ~ 0 + qzx * qza", DATA)):
        yield from _of_one_model(one)
    yield from (lm("qzy ~ qzx", DATA[:2]).summary(), lm("qzy ~ qzt", DATA), lm("qzy ~ qzt", DATA).effect("qzt"))
    yield from (aliased.alias(), aliased.check(), aliased.collinearity(), aliased.standardized(), aliased.worked())
    yield from (fit.check(), fit.outliers(), fit.outliers(alpha=1e-9), fit.curvature(), fit.effect_sizes())
    yield from (fit.worked(), fit.anova(), fit.boxcox(level=0.975), lm("qzy ~ qzk", DATA).lack_of_fit())
    yield from (fit.test(["(Intercept) + 0.5 * qzx = 1.5", "qzx = 0"]), fit.test("(Intercept) = 0.5"))
    yield from (fit.test("(Intercept) = 0.5").explain(), fit.confidence_region(["(Intercept)", "qzx"], level=0.975))
    yield from (fit.delta_method("qzx^0.5"), fit.bootstrap(n=199), fit.permutation_test(n=99))
    yield from (fit.predict(style="sas", interval="prediction"), aliased.predict(style="sas", interval="confidence"))
    yield from (anova(lm("qzy ~ qzx", DATA), fit), anova(lm("qzy ~ qzx", DATA), fit).explain())
    yield from (anova(lm(NUMERIC, DATA), serial), linmod.correlations(DATA, ["qzx", "qzm"]))
    yield linmod.lm_by("qzy ~ qzx", DATA, by="qza")
    shrunk = [linmod.pcr(NUMERIC, DATA).at(2), linmod.lasso(NUMERIC, DATA).at(0.25)]
    yield compare(fit, aliased, *robust, *others, *shrunk)
    yield compare({DOTTED[0]: fit, "qzn": lm(NUMERIC, DATA)}, below="interval", stars=[0.1, 0.05], drop="qza")
    yield compare(fit, below="p")


def _means():
    fit = lm("qzy ~ qzx + qzv + qza * qzb + qzx:qzb", DATA)
    means, raw = fit.lsmeans("qza", by="qzb"), fit.means("qza")
    yield from (means, means.pairs(adjust="fdr"), means.letters(adjust="none"), means.joint(), means.versus(DOTTED[0]))
    yield from (means.contrast("poly"), means.contrast("eff"), fit.lsmeans("qza:qzb").pairs(interaction=True))
    yield from (fit.lsmeans("1"), fit.lsmeans("qzb", by="qzx", at={"qzx": [1.5, 2.5]}), fit.slopes("qzb", var="qzx"))
    yield from (raw, raw.pairs(), raw.homogeneity(), fit.joint_tests(), fit.effect("qzx", by="qza"))
    yield from (fit.estimate({"qze": {"qzx": 0.5}}), fit.contrast({"qze": {"qzx": 0.5}}), fit.explain())
    yield lm("log(qzy) ~ qza", DATA).lsmeans("qza", type="response").pairs()
    yield lm("qzy ~ qza * qzb", DATA[(DATA.qza != DOTTED[0]) | (DATA.qzb == "qzp")]).lsmeans("qza")
    strata = linmod.aov("qzy ~ qza + Error(qzg)", DATA)
    yield from (strata, strata.summary(), strata.lsmeans("qza"))
    yield linmod.aov("qzy ~ qza + Error(qzg / qza)", DATA[DATA.qzb == "qzp"]).sphericity()
    several = lm("cbind(qzy, qzv) ~ qzx + qza", DATA)
    yield from (several, several.summary(), several.anova(), several.anova(type=3))


def _choices():
    fit = lm(NUMERIC, DATA)
    yield from (fit.drop1(), fit.add1("~ . + qza"), fit.step().selection, fit.step(criterion="f").selection)
    yield from (fit.best_subsets(), fit.cross_validate(folds=3), fit.validate(DATA))
    yield from (fit.best_subsets().best(rule).selection for rule in ("press", "cv"))
    yield from (lm(FORMULA, DATA).dummy_coef(), lm("qzy ~ 0 + qza", DATA).summary(center=True))
    yield linmod.pca(DATA, ["qzx", "qzz", "qzv"], supplementary=["qzy"])
    paths = [linmod.ridge(NUMERIC, DATA, k=[0.5, 1.5]), linmod.lasso(NUMERIC, DATA, penalty=[0.25, 0.5])]
    paths += [method(NUMERIC, DATA) for method in (linmod.lars, linmod.pcr, linmod.pls)]
    for path in [*paths, linmod.elastic_net(NUMERIC, DATA, penalty=[0.25, 0.5], penalty_factor={"qzx": 0.5})]:
        chosen = path.choose("cv", folds=3)
        yield from (path, path.summary(), chosen, chosen.summary(), chosen.selection)


def _demos():
    for name in demos.__all__:
        if inspect.isfunction(demo := getattr(demos, name)):
            own = {"model": lm(NUMERIC, DATA)} if "model" in inspect.signature(demo).parameters else {}
            yield demo(replications=20, **own)


@functools.cache
def reports():
    with warnings.catch_warnings(action="ignore", category=linmod.LinmodWarning):
        return [*_models(), *_means(), *_choices(), *_demos()]


def special_plots():
    """Reports, each with a kind of plot and its options."""
    fit = lm("qzy ~ qzx * qzb + qza", DATA)
    means = fit.lsmeans("qza")
    return [
        (fit, "fit", {"by": "qza", "level": 0.975}),
        (lm("qzy ~ qzt", DATA), "effect", {}),
        (fit.test("(Intercept) + 0.5 * qzx = 1.5"), "rejection", {}),
        (fit.summary().explain(), None, {"row": "(Intercept)"}),
        (means.contrast("poly"), None, {}),
        (means.contrast("eff"), None, {}),
        (fit.lsmeans("1"), None, {}),
        (fit.lsmeans("qzb", by="qzx", at={"qzx": [1.5, 2.5]}), None, {}),
        (linmod.pcr(NUMERIC, DATA).at(2), "path", {}),
        (linmod.lasso(NUMERIC, DATA).at(0.25), "path", {}),
    ]
