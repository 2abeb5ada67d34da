"""Ridge and the lasso at a bound on the norm of the slopes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import reloaded, simulated

import linmod
from linmod import LinmodError, lm

CARS = "prix ~ cyl + puis + lon + lar + poids + vitesse"
DATA = simulated(n=30)
CASES = {"factors": ("y ~ x + log(z) + a + k", DATA), "wide": ("y ~ poly(x, 3) + z + k + a + b", DATA[:7])}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("scale", [True, False])
def test_a_fraction_is_that_of_lars(r, case, scale):
    formula, data = CASES[case]
    code = f"""fit <- lars::lars(model.matrix({formula}, d)[, -1], d$y, normalize = {str(scale).upper()})
        unname(coef(fit, s = c(0, 0.2, 0.55, 0.9, 1), mode = "fraction"))"""
    path = linmod.lasso(formula, data, scale=scale)
    found = [path.at(fraction=share).coef[1:] for share in (0, 0.2, 0.55, 0.9, 1)]
    assert_allclose(found, r(code, d=data), rtol=1e-7, atol=1e-9)


def test_the_bound_of_lars_is_on_columns_of_length_one(r, cars):
    code = f"""fit <- lars::lars(model.matrix({CARS}, d)[, -1], d$prix)
        unname(coef(fit, s = 6000 * sqrt(nrow(d)), mode = "norm"))"""
    expected = r(code, d=cars)
    for call in (linmod.lasso, linmod.lars):
        assert_allclose(call(CARS, cars).at(bound=6000).coef[1:], expected, rtol=1e-9)


def test_ridge_has_the_lambda_at_which_lm_ridge_has_that_norm(r, cars):
    code = f"""norm <- function(lambda) sqrt(sum(MASS::lm.ridge({CARS}, d, lambda = lambda)$coef^2))
        lambda <- uniroot(function(lambda) norm(lambda) - 3000, c(0, 100), tol = 1e-13)$root
        unname(c(lambda / nrow(d), coef(MASS::lm.ridge({CARS}, d, lambda = lambda))))"""
    model = linmod.ridge(CARS, cars).at(bound=3000)
    assert_allclose([model.tuning, *model.coef], r(code, d=cars), rtol=1e-9)


@given(
    st.integers(0, 10**6),
    st.sampled_from([(12, 4), (6, 15)]),
    st.sampled_from(["ridge", "lasso", "factors"]),
    st.booleans(),
    st.floats(0.001, 0.999),
)
def test_the_norm_meets_the_bound(seed, shape, method, scale, share):
    """With weights, units far apart, a duplicate and a constant. A penalised fit is the best of its norm."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=shape) * 10.0 ** rng.integers(-2, 3, shape[1])
    data = pd.DataFrame(x).add_prefix("x").assign(twin=x[:, 0], flat=1.0, y=rng.normal(size=len(x)))
    weights, factors = rng.uniform(0.5, 2, len(x)), np.ones(shape[1] + 2)
    options = {"scale": scale, "weights": weights}
    if method == "factors":
        factors[1:4] = 0, 3, np.inf
        options["penalty_factor"] = factors.copy()
        factors[3] = 1
    path = (linmod.ridge if method == "ridge" else linmod.lasso)("y ~ .", data, **options)
    bound = share * path.at(fraction=1).norm
    model = path.at(bound=bound)
    spread = np.diag(np.cov(data.drop(columns="y").T, aweights=weights, ddof=0)) ** 0.5 if scale else 1
    b = model.coef[1:] * spread * factors / factors.mean()
    assert_allclose([model.norm, np.linalg.norm(b, 2 if method == "ridge" else 1)], bound, rtol=1e-7)
    assert_allclose(path.at(fraction=share).coef, model.coef)


@pytest.mark.parametrize("call", [linmod.ridge, linmod.lasso, linmod.lars])
def test_the_ends_are_the_mean_and_least_squares(cars, call):
    path = call(CARS, cars)
    for model in (path.at(bound=0), reloaded(path.at(fraction=0))):
        assert_allclose(model.coef, [cars.prix.mean(), *[0] * 6])
        assert "Model at" in str(model.summary())
    assert path.at(bound=np.inf).tuning == 0
    assert_allclose(path.at(bound=1e9).coef, lm(CARS, cars).coef)
    assert path.norm.index.equals(path.coefs.index)


def test_on_very_wide_data_no_penalty_is_the_end_of_the_path():
    """There the columns are screened, and many exact fits have a larger norm."""
    data = pd.DataFrame(np.random.RandomState(0).normal(size=(40, 2000))).add_prefix("x")
    end = linmod.lars("x0 ~ .", data).norm.iloc[-1]
    assert_allclose(linmod.lasso("x0 ~ .", data).at(fraction=1).norm, end, rtol=1e-9)


def test_chunks_give_the_same_fit(cars):
    whole, parts = (linmod.lasso(CARS, data).at(bound=5000) for data in (cars, lambda: iter([cars[:7], cars[7:]])))
    assert_allclose(parts.coef, whole.coef)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cars: linmod.ridge(CARS, cars).at(), "exactly one"),
        (lambda cars: linmod.ridge(CARS, cars).at(1, bound=2), "exactly one"),
        (lambda cars: linmod.ridge(CARS, cars).at(bound=-1), "0 or more"),
        (lambda cars: linmod.lasso(CARS, cars).at(fraction=2), "to 1"),
        (lambda cars: linmod.elastic_net(CARS, cars).at(bound=1), "this is elastic_net"),
        (lambda cars: linmod.lars(CARS, cars, refit=True).norm, "refit=True"),
    ],
)
def test_refusals(cars, call, message):
    with pytest.raises(LinmodError, match=message):
        call(cars)
