"""Tests of curvature, predictions by term and partial residuals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import series, simulated

from linmod import LinmodError, lm

DATA = series(rho=0)


@pytest.mark.parametrize("formula", ["y ~ x * a + log(z) + m", "y ~ poly(x, 2) + scale(z) + offset(t / 9)", "y ~ x"])
def test_curvature_matches_car(r, formula):
    code = f"d <<- d; x <- car::residualPlots(lm({formula}, d), plot = FALSE); x[!is.na(x[, 1]), ]"
    assert_allclose(lm(formula, DATA).curvature().to_frame(), r(code, d=DATA.dropna() if " m" in formula else DATA))


@pytest.mark.parametrize(("right", "weights"), [("x + z", "w"), ("0 + x + z", None), ("0 + a + x + z", None)])
def test_curvature_is_the_t_of_the_square(right, weights):
    """That of car is not, with weights or without an intercept."""
    fit = lm(f"y ~ {right}", DATA, weights=weights)
    data = DATA.assign(tukey=fit.fitted)
    for name, found in fit.curvature().to_frame()["statistic"].items():
        assert_allclose(found, lm(f"y ~ {right} + I({name}^2)", data, weights=weights).t_values[f"I({name}^2)"])


def test_a_square_that_adds_nothing_is_named_and_not_tested():
    found = lm("y ~ x + I(x^2) + as.numeric(t > 9) + I(z + 1e7)", DATA).curvature()
    assert list(found.to_frame().index) == ["I(x^2)", "I(z + 1e+07)", "tukey"]
    assert "squares: x, as.numeric(t > 9)." in str(found)
    for formula in "y ~ a", "y ~ 1", "y ~ 0":
        assert lm(formula, DATA).curvature().to_frame().isna().all(axis=None)


@pytest.mark.parametrize("formula", ["y ~ poly(x, 2) + a * z + m", "y ~ 0 + a + x + offset(z)", "y ~ x + z + I(x - z)"])
def test_terms_match_r(r, d, formula):
    data, start = d.dropna(), f"f <- lm({formula}, d, weights = w); "
    fit = lm(formula, data, weights="w")
    assert_allclose(fit.partial_residuals(), r(start + "resid(f, 'partial')", d=data), atol=1e-12)
    found = fit.predict(data[:4], type="terms", interval="confidence", se_fit=True, level=0.9)
    code = "p <- predict(f, d[1:4, ], type = 'terms', interval = 'confidence', se.fit = TRUE, level = 0.9); "
    assert_allclose(found, r(start + code + "cbind(p$fit, p$lwr, p$upr, p$se.fit)", d=data), atol=1e-12)


@given(st.integers(0, 1000), st.sampled_from(["y ~ a * x + m", "y ~ 0 + b + z", "y ~ I(k + 1e9) + o", "y ~ 1"]))
def test_the_terms_add_up_to_the_prediction(seed, formula):
    fit = lm(formula, simulated(seed=seed), weights="w")
    terms = fit.predict(type="terms")
    assert list(terms.columns) == fit.terms
    assert_allclose(terms.sum(axis=1, skipna=False) + terms.attrs["constant"], fit.fitted)
    assert_allclose(fit.partial_residuals(), terms.add(fit.residuals, axis=0))
    assert np.allclose(terms.mean(), 0) == ("0 +" not in formula)


@pytest.mark.parametrize("options", [{"interval": "prediction"}, {"adjust": "scheffe"}, {"style": "sas"}])
def test_what_terms_do_not_have(options):
    with pytest.raises(LinmodError, match="type='terms'"):
        lm("y ~ x", DATA).predict(type="terms", **options)
