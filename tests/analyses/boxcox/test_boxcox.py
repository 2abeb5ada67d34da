"""Box and Cox's power."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import series
from scipy import stats

from linmod import LinmodError, lm

DATA = series(rho=0)


def loglik(power, data, right, weights=None):
    """From the density of y itself."""
    fit = lm(f"transformed ~ {right}", data.assign(transformed=(data.y**power - 1) / power), weights=weights)
    return fit.loglik + (power - 1) * np.log(data.y).sum()


@pytest.mark.parametrize("formula", ["y ~ x + z + a", "I(y^3) ~ x * a + m", "exp(y / 4) ~ 0 + a + x"])
def test_matches_mass(r, formula):
    code = (
        f"f <- lm({formula}, d, y = TRUE); at <- function(l) MASS::boxcox(f, l, FALSE, interp = FALSE)$y; "
        "top <- optimize(at, c(-4, 4), maximum = TRUE, tol = 1e-10); "
        "end <- function(to) uniroot(function(l) at(l) - top$objective + qchisq(0.9, 1)/2, c(top$maximum, to), "
        "tol = 1e-12)$root; c(top$maximum, end(-9), end(9))"
    )
    found = lm(formula, DATA).boxcox(level=0.9)
    assert_allclose([found.power, *found.interval], r(code, d=DATA), atol=1e-6)


@pytest.mark.parametrize(("right", "weights"), [("x + z", "w"), ("0 + x + z", None), ("0 + x + z", "w"), ("1", None)])
def test_it_is_the_maximum_of_the_likelihood(right, weights):
    """MASS's is not, with weights or without a constant."""
    found = lm(f"y ~ {right}", DATA, weights=weights).boxcox()
    below, top, above, *ends = (
        loglik(power, DATA, right, weights) for power in [*found.power + np.array([-1e-3, 0, 1e-3]), *found.interval]
    )
    assert_allclose(top - below, top - above, rtol=0.01)
    assert_allclose(top - np.array(ends), stats.chi2.ppf(0.95, 1) / 2)
    refit = found.model(found.power)
    again = lm(f"I((y^{found.power} - 1)/{found.power}) ~ {right}", DATA, weights=weights)
    assert_allclose(refit.r_squared, again.r_squared)


@given(st.integers(0, 1000), st.sampled_from([-3, -0.5, 0.1, 8]), st.sampled_from([1e-6, 1, 1e9]))
def test_a_power_of_the_response_divides_the_power(seed, power, unit):
    data = series(seed=seed)
    plain, raised = (lm("y ~ x + z", one).boxcox() for one in (data, data.assign(y=unit * data.y**power)))
    assert_allclose(
        [raised.power * power, *sorted(power * np.array(raised.interval))], [plain.power, *plain.interval], atol=1e-7
    )


@pytest.mark.parametrize(
    ("power", "response"),
    [
        (1, "y"),
        (0, "log(y)"),
        (0.5, "sqrt(y)"),
        (-1, "I(1/y)"),
        (-0.5, "I(1/sqrt(y))"),
        (2, "I(y^2)"),
        (1 / 3, "I(y^(1/3))"),
        (0.7, "I(y^0.7)"),
    ],
)
def test_the_refit_is_at_the_roundest_power(power, response):
    line = 1 + DATA.x + DATA.z + np.cos(DATA.t**2) / 30
    fit = lm("y ~ x + z", DATA.assign(y=line ** (1 / power) if power else np.exp(line)), weights="w").robust("HC1")
    model = pickle.loads(pickle.dumps(fit.boxcox())).model()
    assert model.formula == f"{response} ~ x + z"
    assert_allclose(model.vcov(), fit.update(f"{response} ~ .").vcov())
    mean = model.fitted.mean()
    assert_allclose(
        model.lsmeans("1", type="response").to_frame()["mean"], mean ** (1 / power) if power else np.exp(mean)
    )


def test_a_wide_interval_prefers_no_change():
    found = lm("I(y + 1000) ~ x", DATA).boxcox()
    assert abs(found.power) > 3 and found.rounded == 1


def test_an_exact_power():
    found = lm("I((x + z)^2) ~ x + z", DATA).boxcox()
    assert_allclose([found.power, *found.interval, found.rounded], 0.5, atol=1e-8)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("I(y - 12) ~ x", r"positive response.*zero or negative in rows.*I\(\. \+ \d\)"),
        ("y ~ x + offset(z)", "offset is on the scale"),
        ("I(0 * y + 2) ~ x", "to vary"),
        ("y ~ factor(t)", "two residual degrees"),
    ],
)
def test_bad_requests(formula, message):
    with pytest.raises(LinmodError, match=message):
        lm(formula, DATA).boxcox()


def test_rows_outside_the_fit_need_not_be_positive():
    data = DATA.assign(y=DATA.y.where(DATA.t > 3, 0))
    assert_allclose(lm("y ~ x", data, subset="t > 3").boxcox().power, lm("y ~ x", DATA[3:]).boxcox().power)


def test_the_refit_keeps_the_rows_of_a_search():
    chosen = lm("y ~ x + z + a + m", DATA.assign(y=DATA.y.where(DATA.m.notna(), -1))).step(criterion="bic")
    refit = chosen.boxcox().model(0)
    assert "m" not in chosen.terms and refit.selection is chosen.selection
    assert_allclose(refit.coef, lm(refit.formula, DATA.dropna()).coef)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_extreme_power_stays_within_the_floats(sign):
    found = lm("y ~ x", DATA.assign(y=1013 + sign * np.exp(DATA.y / 4) / 9)).boxcox()
    assert abs(found.rounded) > 100 and abs(found.model().t_values["x"]) > 5
    with pytest.raises(LinmodError, match="power must be"):
        found.model(1e9)
