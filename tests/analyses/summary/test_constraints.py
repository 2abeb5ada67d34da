"""A constant without an intercept, and an indicator and a coefficient for every level."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import reloaded, simulated

import linmod
from linmod import LinmodError, lm

DATA = simulated().assign(p=lambda d: d.x / 20, q=lambda d: d.z / 20, rest=lambda d: 1 - d.p - d.q)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("terms", ["p + q + rest", "a + m", "a:b + x + I(2 * x)", "x + a + offset(z)"])
def test_centred_figures_compare_the_model_with_the_mean(r, terms, weights):
    code = f"""fit <- lm(y ~ 0 + {terms}, d, weights = {weights or "NULL"})
        mean <- update(fit, . ~ 1{" + offset(z)" * ("offset" in terms)}, data = d[names(resid(fit)), ])
        test <- anova(mean, fit)
        c(1 - deviance(fit) / deviance(mean), 1 - sigma(fit)^2 / sigma(mean)^2, test$F[2], test$Df[2], test$Pr[2])"""
    expected = r(code, d=DATA)
    for data in (DATA, lambda: iter([DATA[:15], DATA[15:]])):
        assert_allclose(lm(f"y ~ 0 + {terms}", data, weights=weights).summary(center=True).centered, expected, 1e-8)


@pytest.mark.parametrize("style", ["r", "sas"])
def test_they_are_printed_under_the_usual_summary(style):
    fit, usual = lm("y ~ 0 + a", DATA), lm("y ~ a", DATA)
    text = str(fit.summary(center=True, style=style))
    assert text.startswith(str(fit.summary(style=style)).rstrip())
    assert f"Centred R-squared: {usual.r_squared:.4g}" in text
    assert str(usual.summary(center=True, style=style)) == str(usual.summary(style=style))
    assert fit.summary().centered is None


def test_a_robust_f_is_that_of_the_model_with_an_intercept():
    found = lm("y ~ 0 + p + q + rest", DATA).robust().summary(center=True).centered
    assert_allclose(found.f, lm("y ~ p + q", DATA).robust().summary().f)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lm("y ~ 0 + p + q", DATA).summary(center=True), "no combination of its columns is constant"),
        (lambda: linmod.rlm("y ~ 0 + a", DATA).summary(center=True), "rlm"),
        (lambda: reloaded(lm("y ~ 0 + a", DATA)).summary(center=True), "needs the rows"),
        (lambda: lm("y ~ a", DATA).summary(center="yes"), "center must be"),
        (lambda: lm("y ~ a", DATA).model_matrix(all_levels="a"), "all_levels must be"),
        (lambda: lm("y ~ a", DATA).dummy_coef(level=95), "between 0 and 1"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(LinmodError, match=message):
        call()


def test_the_design_with_every_indicator_is_that_of_r(r):
    code = """full <- lapply(d[c("a", "b", "o")], function(f) contrasts(factor(f), contrasts = FALSE))
        model.matrix(~ a * b + o * x, d, contrasts.arg = full)[1:5, ]"""
    expected = r(code, d=DATA).reset_index(drop=True)
    of_fit = lm("y ~ a * b + o * x", DATA, contrasts="sum").model_matrix(all_levels=True)
    for found in (of_fit, linmod.model_matrix("~ a * b + o * x", DATA, all_levels=True)):
        pd.testing.assert_frame_equal(found[:5], expected)


@pytest.mark.parametrize("coding", ["sum", "treatment", "helmert"])
def test_every_level_has_the_coefficient_of_dummy_coef(r, coding):
    code = f"""fit <- lm(y ~ a * b + a * x, d, weights = w, contrasts = list(a = contr.{coding}, b = contr.{coding}))
        unname(unlist(dummy.coef(fit)))"""
    fit = lm("y ~ a * b + a * x", DATA, weights="w", contrasts=coding)
    assert_allclose(fit.dummy_coef().to_frame()["estimate"], r(code, d=DATA), atol=1e-12)


def test_the_last_level_is_tested_as_when_it_comes_first(r):
    code = """d$a <- factor(d$a, c("r", "q", "p"))
        fit <- lm(y ~ a * x, d, weights = w, contrasts = list(a = contr.sum))
        unname(cbind(coef(summary(fit)), confint(fit, level = 0.9))[c("a1", "a1:x"), ])"""
    fit = lm("y ~ a * x", DATA, weights="w", contrasts="sum")
    assert_allclose(fit.dummy_coef(level=0.9).to_frame().drop(columns="df").loc[["ar", "ar:x"]], r(code, d=DATA))


@pytest.mark.parametrize("terms", ["0 + a + b", "a / x + flag", "poly(x, 2) * o", "C(a, poly, 1) * b", "1"])
def test_the_two_together_give_the_fitted_values(terms):
    fit = lm(f"y ~ {terms}", DATA, contrasts="sum" if "C(" not in terms else None)
    assert_allclose(fit.model_matrix(all_levels=True) @ fit.dummy_coef().to_frame()["estimate"], fit.fitted)


def test_what_needs_an_aliased_coefficient_has_no_value():
    report = lm("y ~ b + a", DATA.assign(b=DATA.a == "p"), contrasts="sum").dummy_coef()
    assert np.flatnonzero(report.to_frame()["estimate"].isna()).tolist() == [4, 5]
    assert "aliased" in str(report)
