"""The covariance, leverage and bias of ridge and PCR, and the components of PCR and PLS, against R."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import reloaded, simulated

import linmod
from linmod import LinmodError, lm

CARS = "prix ~ cyl + puis + lon + lar + poids + vitesse"
DATA = simulated(n=24).assign(one=1.0)
CASES = {
    "factors": ("y ~ x + log(z) + a + m", DATA, {}),
    "weights": ("y ~ x + z + a + offset(k)", DATA, {"weights": "w"}),
    "unscaled": ("y ~ x + I(100 * z) + a", DATA, {"scale": False, "weights": "w"}),
    "aliased": ("y ~ x + z + I(x + 2 * z) + k + b", DATA, {}),
    "wide": ("y ~ poly(x, 3) + z + k + a + b", DATA[:7], {}),
    "no intercept": ("y ~ 0 + x + z + k + one", DATA, {"scale": False}),
}
# A is the matrix that takes y to the coefficients, given a function from Z'WZ/n to its inverse or what replaces it.
MATRICES = """
frame <- model.frame({formula}, d, weights = {weights}); w <- model.weights(frame)
X <- model.matrix({formula}, frame)[w > 0, ]; w <- w[w > 0]; n <- sum(w); free <- colnames(X)[1] == "(Intercept)"
P <- if (free) X[, -1] else X; means <- free * colSums(w * P) / n; Z <- sweep(P, 2, means)
s <- if ({scale}) sqrt(colSums(w * Z^2) / n) else rep(1, ncol(Z)); Z <- sweep(Z, 2, s, "/")
A <- ({inverse})(crossprod(Z, w * Z) / n) %*% t(w * Z) / n / s
if (free) A <- rbind(w / n - drop(means %*% A), A)
theta <- seq_len(ncol(X)) - 2.5
cbind(c(4 * A %*% (t(A) / w), diag(X %*% A), A %*% X %*% theta - theta))
"""
METHODS = {
    "ridge": (linmod.ridge, {}, 0.3, "function(R) solve(R + 0.3 * diag(nrow(R)))"),
    "pcr": (
        linmod.pcr,
        {"components": [3, 1]},
        2,
        "function(R) with(eigen(R), vectors[, c(1, 3)] %*% (t(vectors[, c(1, 3)]) / values[c(1, 3)]))",
    ),
}


@pytest.mark.parametrize(
    ("method", "case"), [(m, c) for m in METHODS for c in CASES if (m, c) != ("pcr", "no intercept")]
)
def test_covariance_leverage_and_bias_are_those_of_matrix_algebra(r, method, case):
    (call, settings, tuning, inverse), (formula, data, options) = METHODS[method], CASES[case]
    model = call(formula, data, **settings, **options).at(tuning)
    weights, scale = options.get("weights", "one"), str(options.get("scale", True)).upper()
    expected = r(MATRICES.format(formula=formula, weights=weights, scale=scale, inverse=inverse), d=data)
    theta = np.arange(len(model.coef)) - 1.5
    found = np.concatenate([model.vcov(sigma=2).to_numpy().ravel(), model.leverage.dropna(), model.bias(theta)])
    assert_allclose(found, np.ravel(expected), rtol=1e-8, atol=1e-10)
    assert_allclose(np.diag(model.vcov()), model.std_errors**2)
    assert_allclose(model.leverage.sum(), model.df)
    slopes = model.std_errors.drop("(Intercept)", errors="ignore")
    assert_allclose(model.variance_by_component().sum(axis=1), slopes**2)


def test_without_a_penalty_they_are_those_of_least_squares(cars):
    model, fit = linmod.ridge(CARS, cars).at(0), lm(CARS, cars)
    pd.testing.assert_frame_equal(model.vcov(), fit.vcov(), rtol=1e-9)
    pd.testing.assert_series_equal(model.leverage, fit.influence()["hat"], rtol=1e-9)
    assert_allclose(model.bias(fit.coef), 0, atol=1e-7)


def test_true_coefficients_go_by_name_or_in_order(cars):
    model = linmod.ridge("prix ~ puis + poids", cars).at(0.5)
    for given in ([7, 1, 2], {"poids": 2, "puis": 1}, pd.Series({"poids": 2, "(Intercept)": 7, "puis": 1})):
        pd.testing.assert_series_equal(model.bias(given), model.bias([1, 2]))


def test_a_column_that_pcr_leaves_out_biases_the_others():
    data = DATA.assign(y=2 * DATA.x + 5)
    model = linmod.pcr("y ~ 0 + x + z + one", data).at(2)
    assert_allclose(model.bias([2, 0, 5]), model.coef - [2, 0, 5])


def test_chunks_give_what_needs_no_row(cars):
    whole, parts = (linmod.ridge(CARS, data).at(0.25) for data in (cars, lambda: iter([cars[:7], cars[7:]])))
    assert_allclose(parts.vcov(), whole.vcov(), rtol=1e-9)
    assert_allclose(parts.bias(np.ones(6)), whole.bias(np.ones(6)), rtol=1e-9)
    with pytest.raises(LinmodError, match="every row in memory"):
        _ = parts.leverage


def test_each_variance_of_least_squares_is_split_by_component(r, cars):
    code = f"""with(eigen(cor(model.matrix({CARS}, d)[, -1])),
        sigma(lm({CARS}, d))^2 * sweep(vectors^2, 2, nrow(d) * values, "/"))"""
    assert_allclose(linmod.pcr(CARS, cars).variance_by_component(scaled=True), r(code, d=cars), rtol=1e-8)


def test_pcr_on_chosen_components_is_least_squares_on_their_scores(r, cars):
    code = f"""scores <- prcomp(model.matrix({CARS}, d)[, -1], scale. = TRUE)$x
        fit <- lm(d$prix ~ scores[, c(1, 4)]); unname(c(sigma(fit), fitted(fit)))"""
    model = linmod.pcr(CARS, cars, components=[1, 4]).at(2)
    assert_allclose([model.rmse, *model.fitted], r(code, d=cars), rtol=1e-10)
    pd.testing.assert_frame_equal(model.scores, linmod.pcr(CARS, cars).scores[["PC1", "PC4"]])
    assert "components 1 + 4" in str(model)
    assert list(reloaded(model).y_loadings.index) == ["PC1", "PC4"]


def test_folds_find_the_chosen_components_again(cars):
    folds = np.arange(18) % 3
    scores = linmod.pcr(CARS, cars, components=[4, 1]).choose("cv", folds=folds).selection.to_frame()["score"]
    procedure = linmod.cross_validate(lambda rows: linmod.pcr(CARS, rows, components=[1, 4]).at(2), cars, folds=folds)
    assert_allclose(scores[2], procedure.mse)


def test_a_chosen_component_past_the_rank_adds_nothing():
    path = linmod.pcr("y ~ x + z + I(x + z)", DATA, components=[3, 1])
    assert path.df.tolist() == [1, 2]
    assert path.y_loadings["PC3"] == 0


@pytest.mark.parametrize("case", ["factors", "aliased", "wide"])
@pytest.mark.parametrize("scale", [True, False])
def test_weights_and_y_loadings_are_those_of_the_pls_package(r, case, scale):
    formula, data, _ = CASES[case]
    code = f"""fit <- pls::plsr({formula}, 3, data = d, scale = {str(scale).upper()}, method = "oscorespls")
        unname(rbind(unclass(fit$loading.weights), unclass(fit$Yloadings)))"""
    path = linmod.pls(formula, data, ncomp=3, scale=scale)
    assert_allclose(np.vstack([path.loading_weights, path.y_loadings]), r(code, d=data), rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize("call", [linmod.pcr, linmod.pls])
def test_y_loadings_are_the_slopes_on_the_scores(call):
    model = call("y ~ x + z + a", DATA, weights="w").at(2)
    on_scores = lm("y ~ .", model.scores.assign(y=DATA.y), weights=DATA.w)
    assert_allclose(model.y_loadings, on_scores.coef[1:])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cars: linmod.lasso(CARS, cars).at(9).vcov(), "lasso is not linear in y"),
        (lambda cars: linmod.pls(CARS, cars).at(1).leverage, "pls is not linear in y"),
        (lambda cars: linmod.ridge(CARS, cars).at(1).vcov(sigma=-1), "sigma must be"),
        (lambda cars: linmod.ridge(CARS, cars).at(1).bias([1, 2]), "each of the 6 slopes"),
        (lambda cars: linmod.ridge(CARS, cars).at(1).bias({"pois": 1}), "Did you mean"),
        (lambda cars: linmod.ridge(CARS, cars).at(1).bias({"puis": 1}), "no value for 'cyl'"),
        (lambda cars: linmod.ridge(CARS, cars).at(1).bias([np.nan] * 6), "finite"),
        (lambda cars: reloaded(linmod.ridge(CARS, cars).at(1)).vcov(), "needs the rows"),
        (lambda cars: linmod.ridge(CARS, cars).variance_by_component(), "Take one fit"),
        (lambda cars: linmod.ridge(CARS, cars).y_loadings, "Only pcr and pls"),
        (lambda cars: linmod.pcr(CARS, cars, components=[0, 1]), "from 1 to 6"),
        (lambda cars: linmod.pcr(CARS, cars, components=[1, 1]), "each once"),
        (lambda cars: linmod.pcr(CARS, cars, components=[1, 4], ncomp=3), "from 1 to 2"),
    ],
)
def test_refusals(cars, call, message):
    with pytest.raises(LinmodError, match=message):
        call(cars)
