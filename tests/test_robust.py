"""Sandwich covariances, and the results that use them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from linmod import LinmodError, LinmodWarning, anova, lm

FORMULAS = ["y ~ x + m + a", "y ~ 0 + x + b + offset(z)", "y ~ x + z + I(x - z)"]


@pytest.mark.parametrize("formula", FORMULAS)
def test_matches_sandwich(r, d, formula):
    """sandwich counts rows of weight zero in n, so R is not given them."""
    code = (
        f"library(sandwich); f <- lm({formula}, d, weights = w, subset = w > 0); "
        "cbind(sapply(paste0('HC', 0:3), function(type) vcovHC(f, type)), k = c(vcovCL(f, d[names(resid(f)), 'k'])))"
    )
    fit = lm(formula, d, weights="w")
    kept = fit.coef.dropna().index
    for name, expected in r(code, d=d).items():
        model = fit.robust(cluster=name) if name == "k" else fit.robust(name)
        assert_allclose(model.vcov().loc[kept, kept].to_numpy().ravel(), expected)


def test_every_table_uses_it(r, d):
    start = "f <- lm(y ~ a * x + z, d); V <- sandwich::vcovHC(f); "
    fit = lm("y ~ a * x + z", d).robust()
    assert_allclose(fit.anova(type=2).f, r(start + "car::Anova(f, vcov. = V)$F[1:4]", d=d))
    assert_allclose(fit.summary().f, r(start + "lmtest::waldtest(f, lm(y ~ 1, d), vcov = V)$F[2]", d=d))
    nested = anova(fit.update(". ~ x"), fit)
    assert_allclose(nested.p[1], r(start + "lmtest::waldtest(f, lm(y ~ x, d), vcov = V)[2, 4]", d=d))
    pairs = r(start + "summary(pairs(emmeans::emmeans(f, ~a, vcov. = V)))$p.value", d=d)
    assert_allclose(fit.lsmeans("a").pairs().to_frame()["p"], pairs, rtol=1e-5)
    assert_allclose(fit.anova(type=3).f[2], fit.test("z = 0").statistic ** 2)
    assert_allclose(fit.predict({"a": "p", "x": 0, "z": 0}, se_fit=True)["se_fit"], fit.std_errors.iloc[0])
    for report in fit.summary(), fit.summary(style="sas"), fit.anova(type=3), fit.test("z"), fit.lsmeans("a"), nested:
        assert "robust covariance: HC3" in str(report)
    assert np.isnan(fit.anova(type=2).sum_sq).all()


def test_what_has_no_robust_meaning_says_so(d):
    fit = lm("y ~ k + a", d).robust("HC1")
    for call in fit.anova, lambda: fit.predict(interval="prediction"):
        with pytest.raises(LinmodError, match="no robust meaning"):
            call()
    with pytest.raises(LinmodError, match="same covariance"):
        anova(lm("y ~ k", d).robust(), fit)
    for report in fit.outliers(), fit.effect_sizes(), fit.lack_of_fit():
        assert "no robust form" in str(report)


def test_update_keeps_the_clusters(d):
    updated = lm("y ~ x + m", d).robust("HC0", cluster=d.k).update(". ~ x")
    assert_allclose(updated.vcov(), lm("y ~ x", d).robust("HC0", cluster="k").vcov())


def test_leverage_one(d):
    fit = lm("y ~ x + I(z == max(z))", d)
    with pytest.warns(LinmodWarning, match="leverage 1"):
        assert fit.robust("HC3").std_errors.isna().all()
    assert_allclose(
        fit.robust("HC0").std_errors["x"], lm("y ~ x", d, subset="z < max(z)").robust("HC0").std_errors["x"]
    )


def test_too_few_clusters_for_a_joint_test(d):
    with pytest.warns(LinmodWarning, match="singular"):
        assert np.isnan(lm("y ~ x + z", d).robust(cluster="b").summary().f)


@pytest.mark.parametrize("options", [{"type": "HC3"}, {"cluster": "interaction(k, b)"}])
def test_chunks(d, options):
    whole, parts = (lm("y ~ m + a", data, weights="w") for data in (d, lambda: iter([d[:3], d[3:]])))
    assert_allclose(parts.robust(**options).vcov(), whole.robust(**options).vcov())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type": "HC4"}, "type must be one of"),
        ({"type": "HC3", "cluster": "k"}, "'HC0', 'HC1'"),
        ({"cluster": "m"}, "cluster is missing in rows"),
        ({"cluster": "k > 0"}, "all in one cluster"),
    ],
)
def test_bad_requests(d, options, message):
    with pytest.raises(LinmodError, match=message):
        lm("y ~ x", d).robust(**options)
