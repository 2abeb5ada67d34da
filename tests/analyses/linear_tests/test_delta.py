"""The delta method."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from linmod import LinmodError, LinmodWarning, lm
from linmod.analyses.linear_tests.delta import FUNCTIONS


@pytest.fixture
def fit(d):
    return lm("y ~ x + z + a", d)


def test_matches_car(r, d, fit):
    texts = ["x / z", "-x^2 * exp(z) + 1", "2^-aq^2 / (1 - z)", "(x - z)^x", "z^3", "sqrt(log(1 + aq)) - x * x / 3"]
    code = f"f <- lm(y ~ x + z + a, d); t(sapply(c{tuple(texts)}, function(g) unlist(car::deltaMethod(f, g)[1:2])))"
    assert_allclose(fit.delta_method(texts).to_frame()[["estimate", "std_error"]], r(code, d=d))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_derivative(fit, name):
    value, error = fit.coef["x"] / 3, fit.std_errors["x"] / 3
    slope = np.diff(FUNCTIONS[name][0](value + np.array([-1e-6, 1e-6]))) / 2e-6
    assert_allclose(fit.delta_method(f"{name}(x / 3)").to_frame()["std_error"], abs(slope) * error, rtol=1e-7)


def test_a_linear_one_is_the_usual_test(fit):
    found = fit.delta_method({"gap": "2 * x - z = 1"}, level=0.9).to_frame()
    assert list(found.columns) == ["estimate", "std_error", "df", "t", "p", "lwr", "upr"] and found.index == ["gap"]
    assert_allclose(found.drop(columns="df"), fit.test("2 * x - z = 1", level=0.9).to_frame())


def test_names_may_hold_any_sign(d):
    fit = lm("y ~ x + I(x^2) + log(z) + `my k`:b", d.assign(**{"my k": d.k}))
    b = fit.coef.to_numpy()
    texts = ["-x / (2 * I(x^2))", "exp(log(z)) ** 2", "(Intercept) / Intercept * `my k`:bu"]
    assert_allclose(fit.delta_method(texts).to_frame()["estimate"], [-b[1] / 2 / b[2], np.exp(2 * b[3]), b[4]])


def test_what_is_not_estimable_is_nan(d):
    with pytest.warns(LinmodWarning, match="not estimable"):
        found = lm("y ~ x + z + I(2 * z)", d).delta_method(["x^2", "x / z"]).to_frame()
    assert found["estimate"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x / zz", "no coefficient 'zz'"),
        ("gamma(x)", "no coefficient"),
        ("log(z)", "no finite value"),
        ("x / (z - z)", "no finite value"),
        ("3 + 4", "function of the coefficients"),
        ("x = z", "after any =, a number"),
        ("x, z", "as a list"),
        ("exp(x", "closing bracket"),
        ("-" * 99 + "x", "nested"),
        ("x" + "^x" * 99, "nested"),
        (3, "takes text"),
        ("__import__('os')", "no coefficient"),
    ],
)
def test_bad_requests(fit, text, message):
    with pytest.raises(LinmodError, match=message):
        fit.delta_method(text)
