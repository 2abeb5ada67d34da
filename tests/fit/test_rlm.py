"""M-estimators."""

import inspect

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import series

from linmod import LinmodError, anova, lm, rlm


def spoiled(n=48, seed=0):
    data = series(n, rho=0, seed=seed)
    return data.assign(y=data.y + 9 * (data.t % 9 == 0))


@pytest.mark.parametrize(("psi", "k"), [("huber", None), ("bisquare", None), ("huber", 0.8), ("bisquare", 3.5)])
@pytest.mark.parametrize(("formula", "weights"), [("y ~ x + m + a", None), ("y ~ 0 + a + poly(z, 2)", "w")])
def test_matches_mass(r, formula, weights, psi, k):
    more = ", weights = w" * bool(weights) + f", {'k' if psi == 'huber' else 'c'} = {k}" * bool(k)
    code = (
        f"f <- MASS::rlm({formula}, d, psi = MASS::psi.{psi}{more}, acc = 1e-13, maxit = 999); "
        "c(f$s, coef(summary(f)), vcov(f), f$w)"
    )
    fit = rlm(formula, spoiled(), psi=psi, k=k, weights=weights)
    table = fit.summary().to_frame().to_numpy()[:, :3].T.ravel()
    found = [fit.sigma, *table, *fit.vcov().to_numpy().ravel(), *fit.robustness_weights.dropna()]
    assert_allclose(found, r(code, d=spoiled()), rtol=1e-7, atol=1e-9)


@given(st.integers(0, 1000), st.sampled_from(["huber", "bisquare"]), st.sampled_from([1e-9, 1.0, -1e9]))
def test_it_follows_the_units_and_ignores_the_order_of_rows(seed, psi, unit):
    data = spoiled(seed=seed)
    fit = rlm("y ~ x + z", data, psi=psi)
    other = rlm(
        "y ~ x + z + I(x - z) + offset(x)",
        data.assign(y=(data.y + 1e5 + data.x) * unit, x=data.x * unit, z=data.z * unit)[::-1],
        psi=psi,
    )
    assert_allclose([*other.coef[1:3], *other.std_errors[1:3]], [*fit.coef[1:], *fit.std_errors[1:]], rtol=1e-6)
    assert_allclose(other.robustness_weights[::-1], fit.robustness_weights, atol=1e-6)


@pytest.mark.parametrize("psi", ["huber", "bisquare"])
def test_many_rows_solve_the_equations(psi):
    """Their last steps are extrapolated."""
    data = spoiled(30_000)
    fit = rlm("y ~ x + z + a", data, psi=psi)
    weighted = lm("y ~ x + z + a", data, weights=fit.robustness_weights)
    assert_allclose(fit.coef, weighted.coef, rtol=1e-10)
    assert_allclose(fit.sigma, fit.residuals.abs().median() / 0.6745)


def test_how_far_an_outlier_lies_does_not_matter():
    near, far = (rlm("y ~ x + z", series().assign(y=series().y.mask(series().t == 7, value))) for value in (99, 1e20))
    assert_allclose(near.coef, far.coef, rtol=1e-8)


def test_a_fit_that_does_not_converge_is_an_error():
    data = spoiled()
    with pytest.raises(LinmodError, match="did not converge in 3 steps"):
        rlm("y ~ x", data, maxit=3)
    for y in data.x, data.x.where(data.t % 9 > 0, 50), data.x.where(data.t % 9 == 0, 0):
        with pytest.raises(LinmodError, match="cannot converge: it fits half of the rows"):
            rlm("y ~ x", data.assign(y=y))
    rare = pd.concat([data, data[:2].assign(a="s", y=[-99, 99])])
    with pytest.raises(LinmodError, match="no weight to any row that informs 'as'"):
        rlm("y ~ x + a", rare, psi="bisquare")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"psi": "hampel"}, "psi must be"), ({"k": 0}, "k must be"), ({"subset": "t < 3"}, "more rows")],
)
def test_bad_requests(options, message):
    with pytest.raises(LinmodError, match=message):
        rlm("y ~ x", spoiled(), **options)


def test_models_of_different_methods_have_no_test():
    fit = rlm("y ~ x + z", spoiled())
    for small in lm("y ~ x", spoiled()), rlm("y ~ x", spoiled(), psi="bisquare"):
        with pytest.raises(LinmodError, match="same method"):
            anova(small, fit)


def test_tools_that_list_attributes_pass_over_those_that_a_model_lacks():
    assert "r_squared" not in dict(inspect.getmembers(rlm("y ~ x", spoiled())))
    assert not hasattr(lm("y ~ x", spoiled()), "rho")
