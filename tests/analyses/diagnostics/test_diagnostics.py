"""Influence, collinearity, lack of fit, effect sizes and the checks of the assumptions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import simulated

from linmod import LinmodError, LinmodWarning, anova, lm
from linmod.analyses.check import assumptions

FORMULAS = ["y ~ x + m + a", "y ~ 0 + x + offset(z)", "y ~ x + z + I(x - z)"]
ALONE = "y ~ x + I(z == max(z))"


@pytest.mark.parametrize("formula", FORMULAS)
def test_influence_matches_r(r, d, formula):
    d = d[:20]
    code = "cbind(hatvalues(f), rstandard(f), rstudent(f), cooks.distance(f), dffits(f), covratio(f), dfbetas(f))"
    expected = r(f"f <- lm({formula}, d, weights = w); {code}", d=d).rename(index=int).reindex(d.index)
    fit = lm(formula, d, weights="w")
    assert_allclose(np.hstack([fit.influence(), fit.dfbetas()]), expected)


@given(st.integers(0, 999))
def test_dfbetas_is_what_a_refit_shows(seed):
    d = simulated(30, seed).assign(w=lambda d: d.w + 0.5, x=lambda d: d.x + 1000)
    fit, without = (lm("y ~ x * z", data, weights="w") for data in (d, d[1:]))
    expected = (fit.coef - without.coef) / (fit.std_errors * without.sigma / fit.sigma)
    assert_allclose(fit.dfbetas().iloc[0], expected, atol=1e-6)


def test_known_sigma(d):
    fit = lm("y ~ x + m", d, weights="w")
    found = fit.influence(sigma=2)
    assert_allclose(found["normalized"], fit.residuals * d.w**0.5 / (2 * (1 - found["hat"]) ** 0.5))
    with pytest.raises(LinmodError, match="positive number"):
        fit.influence(sigma=0)


def test_leverage_one(d):
    fit, row = lm(ALONE, d), d.z.idxmax()
    with pytest.warns(LinmodWarning, match=f"Rows {row} have leverage 1"):
        found, changes, worst = fit.influence(sigma=1), fit.dfbetas(), fit.outliers()
    assert_allclose(found.loc[row], [1] + [np.nan] * 6)
    assert_allclose(changes.loc[row], [0, 0, np.nan])
    assert_allclose(worst.to_frame(), lm("y ~ x", d.drop(row)).outliers().to_frame())
    assert f"row {row} has leverage 1" in str(fit.check())


@pytest.mark.parametrize("jump", [2, 15])
def test_outliers_match_car(r, d, jump):
    d.loc[[3, 8], "y"] += [jump, -1.2 * jump]
    code = "o <- car::outlierTest(lm(y ~ x + z + m + a, d, weights = w)); cbind(o$rstudent, o$p, pmin(o$bonf.p, 1))"
    found, expected = lm("y ~ x + z + m + a", d, weights="w").outliers(), r(code, d=d)
    assert_allclose(found.to_frame(), expected)
    assert ("No Studentized residuals" in str(found)) == (expected.iloc[0, 2] > 0.05)


def test_vif(r, d):
    found = lm("y ~ a * x + poly(z, 2) + m", d, weights="w").vif()
    assert_allclose(found.iloc[:, :3], r("car::vif(lm(y ~ a * x + poly(z, 2) + m, d, weights = w))", d=d))
    assert_allclose(lm("y ~ x + z", d).vif()["tolerance"], 1 - d.x.corr(d.z) ** 2)
    with pytest.warns(LinmodWarning, match="no intercept"):
        assert_allclose(lm("y ~ 0 + x + z", d).vif()["vif"], r("car::vif(lm(y ~ 0 + x + z, d))", d=d))
    with pytest.warns(LinmodWarning, match="exact dependency"):
        found = lm("y ~ x + I(2 * x) + z", d).vif()
    assert_allclose(found["vif"], [np.nan, np.nan, lm("y ~ x + z", d).vif()["vif"]["z"]])


def test_condition_indices(d):
    kept = d.dropna()
    x = np.column_stack([np.ones(len(kept)), kept.x + 50, kept.m]) * np.sqrt(kept.w.to_numpy())[:, None]
    found = lm("y ~ I(x + 50) + m + I(2 * m)", d, weights="w").collinearity()
    assert_allclose(found.condition_indices[-1], np.linalg.cond(x / np.linalg.norm(x, axis=0)))
    assert (found.proportions.iloc[-1, :2] > 0.99).all()
    centred = lm("y ~ x + z", d).collinearity(center=True)
    assert_allclose(centred.eigenvalues, 1 + abs(d.x.corr(d.z)) * np.array([1, -1]))


def test_alias(r, d):
    formula = "y ~ x + z + I(3 + x - z/4) + a:b"
    found = lm(formula, d).alias()
    assert_allclose(found.to_frame(), r(f"unclass(alias(lm({formula}, d))$Complete)", d=d))
    assert "I(3 + x - z/4) = 3*(Intercept) + x - 0.25*z" in str(found)
    assert "No column is aliased" in str(lm("y ~ x", d).alias())


@pytest.mark.parametrize("formula", ["y ~ k + b", "y ~ 0 + k + I(2 * k) + b", "y ~ poly(k, 2) + b"])
def test_lack_of_fit_is_the_test_against_cell_means(d, formula):
    d.loc[0, "y"] = np.nan
    fit, cells = lm(formula, d, weights="w"), lm("y ~ factor(k) * b", d, weights="w")
    chunked = lm(formula, lambda: iter([d[:9], d[9:]]), weights="w")
    for found in fit.lack_of_fit(), fit.lack_of_fit(cells), fit.lack_of_fit(cells.formula), chunked.lack_of_fit():
        assert_allclose(found.to_frame().iloc[0, [0, 1, 3, 4]], anova(fit, cells).to_frame().iloc[1, 2:])


def test_lack_of_fit_needs_replicates(d):
    with pytest.warns(LinmodWarning, match="no pure error"):
        assert np.isnan(lm("y ~ x + z", d).lack_of_fit().p)


def test_standardized(d):
    repeated = d.loc[d.index.repeat(d.k)].dropna()
    expected = lm("scale(y) ~ scale(x) + scale(m) + I(2 * x)", repeated).coef[1:]
    assert_allclose(lm("y ~ x + m + I(2 * x)", d, weights="k").standardized().to_frame()["beta"], expected)


def test_effect_sizes(d):
    fit = lm("y ~ a * b + m", d, weights="w")
    table, found = fit.anova(type=3), fit.effect_sizes(type=3).to_frame()
    gain = table.df * (table.f - 1)
    assert_allclose(found["partial_eta_sq"], table.df * table.f / (table.df * table.f + fit.df_residual))
    assert_allclose(found["partial_omega_sq"], gain / (gain + fit.nobs))
    assert_allclose(fit.effect_sizes(type=1).to_frame()["eta_sq"].sum(), fit.r_squared)


@pytest.mark.parametrize("n", [25, 99, 150])
def test_checks_match_r(r, n):
    code = (
        "library(lmtest); f <- lm(y ~ x + m + a, d); t(sapply(list(shapiro.test(resid(f)), bptest(f), "
        "dwtest(f, alternative = 'two.sided', iterations = 200), resettest(f)), "
        "function(h) c(h$statistic, h$p.value)))"
    )
    d = simulated(n)
    assert_allclose(lm("y ~ x + m + a", d).check().to_frame().drop("kolmogorov_smirnov"), r(code, d=d), rtol=1e-5)


def test_distance_from_zero_is_not_read_as_collinearity(d):
    d = d.assign(x=d.x + 100, z=d.z + 50)
    pd.testing.assert_series_equal(lm("y ~ 0 + x + z", d).check().inflation, lm("y ~ x + z", d).check().inflation)


def test_durbin_watson_over_several_blocks(monkeypatch):
    fit = lm("y ~ x + m + a", simulated(300), weights="w")
    expected = fit.check().to_frame()
    monkeypatch.setattr(assumptions, "block_length", lambda width: 7)
    assert_allclose(fit.check().to_frame(), expected)


def test_checks_see_the_weighted_residuals(d):
    kept = d[d.w > 0].assign(s=lambda d: d.w**0.5)
    weighted = lm("y ~ x + m + I(2 * x)", d, weights="w")
    found, rows = weighted.check().to_frame(), ["shapiro_wilk", "kolmogorov_smirnov", "durbin_watson"]
    assert_allclose(found.loc[rows], lm("I(s * y) ~ 0 + s + I(s * x) + I(s * m)", kept).check().to_frame().loc[rows])
    squares = lm("I(w * e^2) ~ x + m", kept.assign(e=weighted.residuals))
    assert_allclose(found.loc["breusch_pagan", "statistic"], squares.nobs * squares.r_squared)
    powers = lm("y ~ x + m + I(f^2) + I(f^3)", d.assign(f=weighted.fitted), weights="w")
    assert_allclose(found.loc["reset"], anova(weighted, powers).to_frame().iloc[1, -2:])


@pytest.mark.parametrize("right", ["x + m + offset(3 * x)", "m + offset(x)", "offset(x)", "0 + m + offset(x)"])
def test_reset_raises_the_whole_fit_to_its_powers(d, right):
    fit = lm(f"y ~ {right}", d, weights="w")
    powers = lm(f"y ~ {right} + I(f^2) + I(f^3)", d.assign(f=fit.fitted), weights="w")
    assert_allclose(fit.check().to_frame().loc["reset"], anova(fit, powers).to_frame().iloc[1, -2:])


@pytest.mark.parametrize("n", [6, 30, 400])
def test_lilliefors_p_values_are_uniform(n):
    p = np.array([assumptions.lilliefors(row).p for row in np.random.default_rng(0).normal(3, 2, (4000, n))])
    levels = np.array([0.01, 0.05, 0.1, 0.3, 0.5, 0.8, 0.95])
    assert (abs((p[:, None] < levels).mean(axis=0) - levels) < 4 * np.sqrt(levels * (1 - levels) / 4000)).all()


def test_readings():
    d = simulated(300).sort_values("z")
    assert str(lm("y ~ x + z * b + a", d).check()).count("no sign") == 4
    printed = str(lm("exp(z) ~ z + x + I(x + k/100)", d).check())
    for words in "not look normal", "variance changes", "have similar errors, so", "misses a curve", "it blurs":
        assert words in printed


@pytest.mark.parametrize("n", [60, 300])
@pytest.mark.parametrize(("rho", "word"), [(0.8, "similar"), (-0.8, "opposite")])
def test_durbin_watson_sees_both_signs(n, rho, word):
    d, errors = simulated(n), np.random.default_rng(0).normal(size=n)
    for i in range(1, n):
        errors[i] += rho * errors[i - 1]
    check = lm("y ~ x", d.assign(y=d.x + errors)).check()
    assert check.to_frame().loc["durbin_watson", "p"] < 1e-4
    assert f"in this order of the rows, neighbours have {word} errors" in str(check)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    ("without", "usual"), [("a + x + z", "a + x + z"), ("x + b + a", "x + b + a"), ("u + v + x", "v + x")]
)
def test_collinearity_does_not_depend_on_where_the_constant_is(d, without, usual, weights):
    d = d.assign(x=d.x + 100, u=1.0 * (d.b == "u"), v=1.0 * (d.b == "v"))
    found, expected = (lm(f"y ~ {right}", d, weights=weights) for right in (f"0 + {without}", usual))
    pd.testing.assert_frame_equal(found.vif().loc[expected.terms], expected.vif())
    assert "no concern" in str(found.check())


@pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")
@pytest.mark.parametrize("style", ["r", "sas"])
@pytest.mark.parametrize(
    ("formula", "rows"), [("y ~ 1", 9), ("y ~ 0", 9), ("x ~ I(2 * x) + a", 9), ("y ~ x * a * z", 6), (ALONE, 4)]
)
def test_degenerate_models_still_report(d, formula, rows, style):
    for fit in (model := lm(formula, d[:rows])), model.robust():
        calls = fit.summary, fit.check, fit.outliers, fit.collinearity, fit.alias, fit.lack_of_fit, fit.standardized
        for report in [call(style=style) for call in (*calls, fit.effect_sizes)] + [fit.anova(type=3, style=style)]:
            assert str(pickle.loads(pickle.dumps(report))) == str(report)
        assert len(fit.influence(sigma=1)) == len(fit.dfbetas()) == rows


def test_breusch_pagan_when_a_few_rows_hold_all_the_error():
    d = simulated(3000)
    d["y"] = d.x + d.z / 1000 + 30 * d.index.isin([1501, 2993])
    fit = lm("y ~ x", d)
    expected = len(d) * np.corrcoef(fit.residuals**2, d.x)[0, 1] ** 2
    assert_allclose(fit.check().to_frame().loc["breusch_pagan", "statistic"], expected)
