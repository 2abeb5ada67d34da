"""A user's script. mypy checks the types that it asserts, and that each line marked `ignore` is refused."""

from typing import assert_type, cast

import pandas as pd

import linmod
from linmod import Model, lm
from linmod.analyses.anova.report import AnovaTable, NestedAnova
from linmod.analyses.predict import Listing
from linmod.model.paths import PathModel

type Floats = pd.Series[float]

cars = assert_type(linmod.dataset("voitures"), pd.DataFrame)
fit = assert_type(lm("prix ~ puis + finition", cars, contrasts="sum", na_action="fail"), Model)
small = assert_type(fit.update(". ~ . - finition"), Model)

assert_type(fit.coef, Floats)
assert_type(fit.coef["puis"], float)
assert_type(fit.residuals, Floats)
assert_type(fit.r_squared, float)
assert_type(fit.summary(style="sas", lang="fr").to_frame(), pd.DataFrame)
assert_type(fit.robust("HC3").confint(adjust="scheffe"), pd.DataFrame)
assert_type(fit.test("puis = 100", alternative="less").p, float)
assert_type(fit.lsmeans("finition").pairs(adjust="holm").to_latex(), str)

assert_type(fit.predict(cars), Floats)
assert_type(fit.predict(cars, interval="prediction", level=0.9), pd.DataFrame)
assert_type(fit.predict(se_fit=True), pd.DataFrame)
assert_type(fit.predict(interval="confidence", style="sas"), Listing)
assert_type(linmod.anova(fit, type=3), AnovaTable)
assert_type(linmod.anova(small, fit), NestedAnova)

assert_type(fit.lsmeans("finition", weights="cells").contrast("poly", adjust="sidak").to_frame(), pd.DataFrame)
assert_type(fit.means("finition").letters(adjust="none").to_frame(), pd.DataFrame)
oats = assert_type(linmod.aov("Y ~ N * V + Error(B/V)", linmod.dataset("oats")), linmod.StrataModel)
assert_type(oats.estimate({"top": {"N": [0, 0, -1, 1]}}).to_frame(), pd.DataFrame)
both = cast(linmod.MultiModel, lm("cbind(prix, poids) ~ puis", cars))
assert_type(both["prix"], Model)
assert_type(linmod.anova(both, test="wilks").to_frame(), pd.DataFrame)

assert_type(fit.boxcox().model(), Model)
assert_type(fit.predict(type="terms"), pd.DataFrame)
assert_type(fit.bootstrap(9, method="wild").confint(type="percentile"), pd.DataFrame)
assert_type(linmod.gls("prix ~ puis", cars, method="ml").rho, float)
assert_type(linmod.rlm("prix ~ puis", cars, psi="bisquare").robustness_weights, Floats)

assert_type(fit.step("both", criterion="bic"), Model)
assert_type(fit.best_subsets(sort="cp").best("aic"), Model)
assert_type(fit.cross_validate("loo").mse, float)
assert_type(linmod.lm_by("prix ~ puis", cars, by="finition")["B"], Model)
chosen = assert_type(linmod.ridge("prix ~ puis + poids", cars).choose("gcv"), PathModel)
assert_type(chosen.coef, Floats)
assert_type(linmod.pca(cars).eigenvalues, Floats)
assert_type(fit.update(drop=[0], weights=None), Model)
assert_type(fit.effect("puis", by="finition", lang="fr").to_frame(), pd.DataFrame)
assert_type(linmod.compare({"A": fit}, drop="finition", below="t").coefs, pd.DataFrame)


def mistakes() -> None:
    fit.summary(style="spss")  # type: ignore[arg-type]
    fit.summary(langage="fr")  # type: ignore[call-arg]
    linmod.compare(fit, below="se")  # type: ignore[arg-type]
    fit.anova(type=4)  # type: ignore[arg-type]
    fit.predict(interval="tolerance")  # type: ignore[call-overload]
    fit.step(criterion="r2")  # type: ignore[arg-type]
    fit.lsmeans("finition", type="log")  # type: ignore[arg-type]
    oats.step()  # type: ignore[attr-defined]
    fit.robust("HC9")  # type: ignore[arg-type]
    fit.rlm(psi="hampel")  # type: ignore[arg-type]
    fit.plot("histogram")  # type: ignore[arg-type]
    linmod.lasso("prix ~ puis", cars, na_action="drop")  # type: ignore[arg-type]
    linmod.options(lang="de")  # type: ignore[arg-type]
