"""Generalised least squares with AR(1) errors."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import series

from linmod import LinmodError, LinmodWarning, anova, compare, gls, lm

EXACT = "control = list(tolerance = 1e-12, msTol = 1e-14)"
PANEL = series(12, groups=5)


def numbers(fit):
    return [fit.rho, fit.sigma, fit.loglik, fit.aic, fit.bic, *fit.coef, *fit.std_errors]


@pytest.mark.parametrize("method", ["REML", "ML"])
@pytest.mark.parametrize(
    ("formula", "data", "weights"),
    [
        ("y ~ x + a", series(), None),
        ("y ~ 0 + x + z", series(rho=-0.5), "w"),
        ("y ~ x * a + m", PANEL.sample(frac=0.8, random_state=1), None),
        ("log(y) ~ poly(z, 2) + t", PANEL.assign(t=PANEL.t**2), "w"),
    ],
)
def test_matches_nlme(r, formula, data, weights, method):
    variances = "weights = varFixed(~ I(1/w)), " if weights else ""
    used = data.dropna() if " m" in formula else data.drop(columns="m")
    code = (
        f"library(nlme); f <- gls({formula}, d, corAR1(0.3, ~ t | g), {variances}method = '{method}', {EXACT}); "
        "c(coef(f$modelStruct$corStruct, FALSE), f$sigma, logLik(f), AIC(f), BIC(f), summary(f)$tTable[, 1:2], "
        "tail(anova(f)$F, 2))"
    )
    fit = gls(formula, data, order="t", groups="g", method=method, weights=weights)
    assert_allclose([*numbers(fit), *fit.anova().f[-2:]], r(code, d=used), rtol=1e-4)


def test_what_follows_from_it_matches_r(r):
    start = f"library(nlme); d <<- d; f <- gls(y ~ x + a, d, corAR1(form = ~ t | g), method = 'ML', {EXACT}); "
    fit = gls("y ~ x + a", PANEL, order="t", groups="g", method="ml")
    assert_allclose(fit.normalized_residuals, r(start + "c(resid(f, 'normalized'))", d=PANEL), atol=1e-5)
    assert_allclose(fit.vif()["vif"], r(start + "car::vif(f)[, 1]", d=PANEL), rtol=1e-5)
    tests = "a <- anova(gls(y ~ x, d, method = 'ML'), update(f, . ~ x), f); a[c(3:6, 8:9)]"
    found = anova(lm("y ~ x", PANEL), fit.update(". ~ x"), fit)
    assert_allclose(found.to_frame(), r(start + tests, d=PANEL), rtol=1e-5)
    assert "Likelihood ratio tests (ML)" in str(found)


def test_reml_likelihoods_of_different_means_are_never_compared(r):
    large = gls("y ~ x + a", PANEL, order="t", groups="g")
    for other in large.update(". ~ x"), lm("y ~ x", PANEL), large.update(". ~ I(2 * x) + a"):
        with pytest.raises(LinmodError, match="REML likelihoods cannot be compared"):
            anova(other, large)
        assert compare(other, large).to_frame()[["loglik", "aic", "bic", "posterior"]].iloc[1].isna().all()
    with pytest.raises(LinmodError, match="same method"):
        anova(large.gls(order="t", groups="g", method="ml"), large)
    code = "library(nlme); anova(gls(y ~ x + a, d), gls(y ~ x + a, d, corAR1(form = ~ t | g)))[c(3:6, 8:9)]"
    assert_allclose(anova(lm("y ~ x + a", PANEL), large).to_frame(), r(code, d=PANEL), rtol=1e-5)
    assert compare(large, large.gls()).to_frame()["aic"].notna().all()


def test_models_whose_errors_are_not_nested_have_no_test():
    small = gls("y ~ x", PANEL, order="t", groups="g", method="ml")
    for large in lm("y ~ x + z", PANEL), gls("y ~ x + z", PANEL, method="ml"):
        with pytest.raises(LinmodError, match="not nested"):
            anova(small, large)


@given(st.integers(0, 1000), st.sampled_from([1, 3, 4, 86_400_000_000_001]), st.floats(-1e9, 1e9).map(round))
def test_only_the_steps_between_rows_matter(seed, unit, origin):
    data = series(10, groups=4, seed=seed)
    fit = gls("y ~ x + a", data, order="t", groups="g")
    moved = data.assign(t=data.t * unit + origin, y=data.y + 1e6).sample(frac=1, random_state=seed)
    other = gls("y ~ x + a", moved, order=moved.t, groups=moved.g.to_numpy())
    if fit.rho > 0 or unit % 2:
        assert_allclose([*other.coef[1:], *other.std_errors], [*fit.coef[1:], *fit.std_errors], rtol=1e-4)
    if fit.rho > 0 and unit < 5:
        assert_allclose(other.rho**unit, fit.rho, atol=1e-6)


def test_without_an_order_an_incomplete_row_leaves_a_gap():
    interleaved = PANEL.sort_values("t", kind="stable")
    expected = numbers(gls("y ~ x + m", PANEL, order="t", groups="g"))
    assert_allclose(numbers(gls("y ~ x + m", interleaved, groups="g")), expected, rtol=1e-6)
    assert_allclose(numbers(gls("y ~ x", PANEL, groups="g").update(". ~ . + m")), expected, rtol=1e-6)
    blank = pd.concat([PANEL, PANEL[:2].map(lambda _: np.nan)], ignore_index=True).astype({"x": float, "y": float})
    assert_allclose(gls("y ~ x", blank, groups="g").rho, gls("y ~ x", PANEL, groups="g").rho)


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (pd.date_range("2020-01-01", periods=48), "1 day"),
        (pd.date_range("2020-03-01", periods=48, tz="Europe/Paris"), "1 day"),
        (pd.date_range("2020-03-20", periods=48, freq="12h").tz_localize("Europe/Paris"), "12 h"),
        (pd.date_range("2020-03-28", periods=48, freq="h", tz="Europe/Paris"), "1 h"),
        (pd.date_range("2020-01-01", periods=48, freq="4W"), "28 day"),
        (pd.date_range("2020-01-01", periods=48, freq="15min"), "15 min"),
        (pd.date_range("2020-01-01", periods=48, freq="BME"), "1 month"),
        (pd.date_range("2020-01-01", periods=48, freq="YS").strftime("%Y-%m-%d"), "12 month"),
        (pd.date_range("2020-01-01", periods=48, freq="MS").strftime("%Y-%m"), "1 month"),
        (pd.date_range("2020-01-01", periods=48, freq="MS").strftime("%Y/%m/%d"), "1 month"),
        (pd.period_range("2020Q1", periods=48, freq="Q"), "3 month"),
        (pd.to_timedelta(np.arange(48), "h"), "1 h"),
        (pd.Categorical(np.arange(48), ordered=True), ""),
    ],
)
def test_dates_count_in_their_own_step(times, step):
    data = series().assign(when=times)
    fit = gls("y ~ x + m", data, order="when")
    assert_allclose(numbers(fit), numbers(gls("y ~ x + m", data, order="t")), rtol=1e-6)
    assert gls("y ~ x + m", data, order="(when)").rho == fit.rho
    assert (f"One step is {step}" in str(fit.summary())) == bool(step)


def test_dates_that_keep_to_no_month_count_in_days():
    days = np.resize([31, 30, 36], 48).cumsum()
    data = series().assign(day=days, when=pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"))
    with pytest.warns(LinmodWarning, match="less than 30 steps of day apart.*dates stored as numbers"):
        expected = gls("y ~ x", data, order="day")
    assert_allclose(numbers(gls("y ~ x", data, order="when")), numbers(expected))


def test_the_sign_is_sought_only_between_near_neighbours():
    data = series(200, rho=-0.7)
    near, far = (np.resize([gap, gap + 2], 200).cumsum() for gap in (7, 9))
    assert gls("y ~ x + z + a", data, order=near).rho < 0
    with pytest.warns(LinmodWarning, match="taken as positive"):
        assert gls("y ~ x + z + a", data, order=far).rho >= 0


def test_a_code_for_dates_is_not_taken_for_a_count():
    data, months = series(), pd.date_range("1983-01-01", periods=48, freq="MS")
    for form in "%Y%m", "%Y%m%d":
        with pytest.raises(LinmodError, match="code for dates, such as 198301"):
            gls("y ~ x", data, order=months.strftime(form).astype(int))
    expected = gls("y ~ x", data).rho
    assert_allclose([gls("y ~ x", data, order=f"t + {start}").rho for start in (198300, 198380)], expected)
    assert_allclose(gls("y ~ x", data.assign(day=months.astype(str)), order="as.Date(day)").rho, expected)


def test_aliased_columns_offsets_weights_of_zero_and_other_tables():
    data = PANEL.assign(w=np.where(PANEL.t == 4, 0, 1), left=PANEL.y - PANEL.z)
    fit = gls("y ~ x + I(2 * x) + offset(z)", pl.from_pandas(data), order="t", groups=["g"], weights="w")
    expected = gls("left ~ x", data[data.t != 4], order="t", groups="g")
    assert_allclose([*fit.coef[:2], fit.rho, fit.bic], [*expected.coef, expected.rho, expected.bic], rtol=1e-6)
    assert np.isnan(fit.coef.iloc[2]) and fit.normalized_residuals.isna().sum() == 5
    assert_allclose(pickle.loads(pickle.dumps(fit)).update(". ~ x").coef, fit.update(". ~ x").coef)


def test_a_long_series_gives_what_its_short_pieces_do():
    """Common gaps are reduced to a triangle, and rare ones stay as rows."""
    data = series(3000, rho=0.9).sample(frac=0.6, random_state=0).sort_index()
    fit = gls("y ~ x + z + a + t", data, order="t")
    links = np.append(0, fit.rho ** np.diff(data.t))[:, None]
    rows = np.column_stack([data.y, np.ones(len(data)), data.x, data.z, data.a == "q", data.a == "r", data.t])
    white = (rows - links * np.roll(rows, 1, axis=0)) / np.sqrt(1 - links**2)
    assert_allclose(fit.coef, np.linalg.lstsq(white[:, 1:], white[:, 0])[0], rtol=1e-9)
    assert abs(fit.rho - 0.9) < 0.02


def test_a_random_walk_is_named():
    data = series()
    with pytest.warns(LinmodWarning, match="random walk"):
        fit = gls("y ~ x", data.assign(y=data.x + data.t**2 / 9))
    assert fit.rho > 0.9999 and abs(fit.coef["x"] - 1) < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": "t"}, "times are repeated: rows .* groups="),
        ({"order": "t %/% 2", "groups": "g"}, "repeated within a group"),
        ({"order": "t / 3", "groups": "g"}, "whole numbers"),
        ({"order": "a"}, "is text"),
        ({"order": ["03/01/2020"] * 60}, "is text.*dayfirst"),
        ({"order": "m"}, "order, m, is missing"),
        ({"order": "T0"}, "T0"),
        ({"groups": "m"}, "group is missing"),
        ({"groups": "g:t"}, "single row"),
        ({"method": "ols"}, "method must be one of"),
        ({"subset": "t < 4 & g == 'g00'"}, "needs residuals"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(LinmodError, match=message):
        gls("y ~ x", PANEL, **options)


def test_chunks_are_refused():
    with pytest.raises(LinmodError, match="every row in memory"):
        gls("y ~ x", lambda: iter([PANEL]))
