"""Sandwich covariances, and the results that use them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import simulated
from scipy import stats

from linmod import LinmodError, LinmodWarning, anova, compare, lm
from linmod.fit import scores
from linmod.solve.design import Design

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


@pytest.mark.parametrize("kind", ["HC0", "HC3"])
def test_a_row_of_leverage_one_costs_only_its_own_coefficient(d, kind):
    with pytest.warns(LinmodWarning, match=r"no standard error or p-value for 'I.*leverage 1"):
        errors = lm("y ~ x + I(z == max(z))", d).robust(kind).std_errors
    assert_allclose(errors, [*lm("y ~ x", d, subset="z < max(z)").robust(kind).std_errors, np.nan])


def panel(n=240):
    rng = np.random.RandomState(1)
    return simulated(n).assign(firm=rng.randint(12, size=n), year=rng.randint(2001, 2009, size=n))


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x * a + z * b + m"])
@pytest.mark.parametrize("ways", [["firm"], ["firm", "year"], ["firm", "year", "k"]])
@pytest.mark.filterwarnings("ignore:An F test is NaN", "ignore:.*variance is negative")
def test_clusters_match_sandwich_on_their_own_degrees_of_freedom(r, formula, ways):
    data, names = panel(), ", ".join(map(repr, ways))
    code = (
        f"f <- lm({formula}, d); g <- d[names(resid(f)), c({names}), drop = FALSE]; "
        "df <- min(sapply(g, function(v) length(unique(v)))) - 1; "
        "suppressWarnings(lmtest::coeftest(f, sandwich::vcovCL(f, g), df = df)[, ])"
    )
    expected = r(code, d=data)
    spellings = [" + ".join(ways), "~" + "+".join(ways), ways, data[ways], [data[way].to_numpy() for way in ways]]
    for cluster in spellings:
        assert_allclose(lm(formula, data).robust(cluster=cluster).summary().to_frame(), expected)
    chunked = lm(formula, lambda: (data[start : start + 70] for start in range(0, len(data), 70)))
    assert_allclose(chunked.robust(cluster=ways).summary().to_frame(), expected)


def test_every_test_and_interval_is_on_the_clusters_degrees_of_freedom():
    fit = lm("y ~ x + b", panel()).robust(cluster="firm + year")
    p = fit.summary().to_frame()["p"]
    assert p["x"] == pytest.approx(2 * stats.t.sf(abs(fit.coef["x"] / fit.std_errors["x"]), 7), abs=0)
    found = [
        fit.test("bv").p,
        fit.anova(type=2).p[1],
        fit.anova(type=3).p[1],
        anova(fit.update(". ~ x"), fit).p[1],
        fit.lsmeans("b").pairs().to_frame()["p"].item(),
        fit.drop1().to_frame().loc["b", "p"],
        fit.update(". ~ x").add1("b").to_frame().loc["b", "p"],
        compare(fit).p.iloc[2, 0],
        fit.summary(style="sas").to_frame().loc["b u", "p"],
    ]
    assert_allclose(found, p["bv"])
    half = stats.t.ppf(0.975, 7) * fit.std_errors
    assert_allclose(fit.confint()["upr"], fit.coef + half)
    assert_allclose(fit.confidence_region("x").to_frame()["upr"], (fit.coef + half)["x"])
    assert_allclose(fit.predict({"x": 0, "b": "u"}, interval="confidence")["upr"], (fit.coef + half).iloc[0])
    assert fit.lsmeans("b").to_frame()["df"].tolist() == [7, 7]
    assert "on 2 and 7 DF" in str(fit.summary())


def test_a_search_by_f_follows_the_covariance():
    data = panel().assign(treated=lambda f: f.firm < 6, y=lambda f: f.y + 3 * np.cos(f.firm) + (f.firm < 6))
    fit = lm("y ~ x + treated", data)
    assert fit.step(criterion="f").terms == ["x", "treated"]
    clustered = fit.robust(cluster="firm")
    assert clustered.step("forward", criterion="f").terms == clustered.step(criterion="f").terms == ["x"]
    record = clustered.step(criterion="f").selection
    assert record.to_frame()["p"][1] == pytest.approx(clustered.test("treatedTRUE").p)
    assert "robust covariance" in str(record)


def test_one_cluster_for_each_pair_and_coarser_clusters():
    data = panel()
    fit = lm("y ~ x", data)
    assert_allclose(fit.robust(cluster="firm:year").vcov(), fit.robust(cluster=data.firm * 10_000 + data.year).vcov())
    assert_allclose(fit.robust(cluster="year %/% 2").vcov(), fit.robust(cluster=data.year // 2).vcov())


@pytest.mark.parametrize(
    "cluster",
    [
        "firm * year",
        "firm - year",
        "firm^year",
        "firm*10000 + year",
        "I(firm + year)",
        "factor(firm + year)",
        "k + firm / year",
        pd.col("firm") + pd.col("year"),
    ],
    ids=str,
)
def test_arithmetic_on_codes_is_refused(cluster):
    with pytest.raises(LinmodError, match=r"cluster='a \+ b'"):
        lm("y ~ x", panel()).robust(cluster=cluster)


@pytest.mark.filterwarnings("ignore:An F test is NaN")
@pytest.mark.parametrize(
    ("formula", "cluster", "left"),
    [
        ("y ~ factor(firm)", "firm", []),
        ("y ~ x + I(z + 2000) + factor(firm)", "firm", ["x", "I(z + 2000)"]),
        ("y ~ x + factor(year)", "firm + year", ["x"]),
        ("y ~ x + I(firm == 3)", "firm", ["(Intercept)", "x"]),
        ("y ~ x * b", "b", []),
    ],
)
def test_what_lies_within_one_cluster_has_no_test(formula, cluster, left):
    with pytest.warns(LinmodWarning, match="dummy for each cluster"):
        fit = lm(formula, panel()).robust(cluster=cluster)
    assert fit.summary().to_frame()["p"].dropna().index.tolist() == left
    assert fit.confint().dropna().index.tolist() == left
    assert "dummy for each cluster" in str(fit.summary())


def test_a_dummy_for_each_cluster_spares_the_slope_but_not_the_means(r):
    data = panel()
    with pytest.warns(LinmodWarning, match="dummy for each cluster"):
        fit = lm("y ~ x + factor(firm)", data).robust(cluster="firm")
    expected = r("f <- lm(y ~ x + factor(firm), d); sandwich::vcovCL(f, d$firm)['x', 'x']", d=data)
    assert_allclose(fit.std_errors["x"] ** 2, expected)
    assert fit.lsmeans("firm").pairs().to_frame()["p"].isna().all()
    assert fit.predict(data[:3], se_fit=True)["se_fit"].isna().all()


def test_fewer_clusters_than_coefficients_still_test_each():
    fit = lm("y ~ x + z + a + b + year", panel()).robust(cluster="k")
    assert fit.std_errors.notna().all()


def test_a_group_without_variance_has_no_test(d):
    with pytest.warns(LinmodWarning, match="all zero"):
        fit = lm("y ~ 0 + a", d.assign(y=d.y.where(d.a != "p", 0.7))).robust()
    assert fit.std_errors.isna().tolist() == [True, False, False]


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
        ({"type": "HC5"}, "type must be one of"),
        ({"type": "HC2", "cluster": "k"}, "'HC0', 'HC1', 'HC3'"),
        ({"cluster": "m"}, "cluster is missing in rows"),
        ({"cluster": "k > 0"}, "all in one cluster"),
    ],
)
def test_bad_requests(d, options, message):
    with pytest.raises(LinmodError, match=message):
        lm("y ~ x", d).robust(**options)


def test_labels_that_are_no_longer_used_stay_out_of_a_pickle(d):
    fit = lm("y ~ x", d).robust(cluster=[f"patient {i % 8}" for i in range(len(d))])
    assert b"patient" in pickle.dumps(fit)
    assert b"patient" not in pickle.dumps(fit.robust())
    assert b"patient" not in pickle.dumps(fit.robust(cluster=d.k.to_numpy()))


@pytest.mark.filterwarnings("ignore:The robust covariance gives no")
@pytest.mark.parametrize("options", [{"type": "HC1"}, {"type": "HC3"}, {"cluster": "g"}, {"cluster": "k + a"}])
@pytest.mark.parametrize("in_chunks", [False, True])
def test_counting_a_wide_factor_gives_what_its_columns_give(monkeypatch, options, in_chunks):
    data = simulated(1200).assign(g=(np.arange(1200) % 60).astype(str), t=2000 + np.arange(1200) / 99)
    data.loc[5, ["g", "w", "m"]] = "alone", 1.0, 0.5
    given = (lambda: iter([data[:700], data[700:]])) if in_chunks else data
    fit = lm("y ~ m + t + factor(g)", given, weights="w")
    assert scores.products_rounding(fit._fit) > 0
    counted = fit.robust(**options).vcov()
    monkeypatch.setattr(Design, "_worth_counting", lambda *_: False)
    monkeypatch.setattr(scores, "MANY_LEVELS", np.inf)
    np.testing.assert_allclose(counted, fit.robust(**options).vcov(), 1e-7, 1e-10)
