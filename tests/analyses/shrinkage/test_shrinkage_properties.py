"""Optimality conditions, limits, and cross-validation against refitting."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import linmod
from linmod.analyses.shrinkage.solvers import elastic_net as solver

pytestmark = pytest.mark.filterwarnings("ignore:The choice")
KINDS = {
    "normal": lambda x, rng: x,
    "binary": lambda x, rng: 1.0 * (x > 0.7),
    "duplicates": lambda x, rng: x[:, rng.integers(x.shape[1] // 2 + 1, size=x.shape[1])],
    "low rank": lambda x, rng: x[:, :3] @ rng.normal(size=(min(3, x.shape[1]), x.shape[1])),
    "correlated": lambda x, rng: x[:, :1] + 0.2 * x,
    "skewed": lambda x, rng: np.exp(2 * x),
}
PATHS = {
    "ridge": {"k": [0.001, 0.1, 3]},
    "lasso": {"penalty": [0.5, 0.1, 0.02]},
    "elastic_net": {"penalty": [0.5, 0.1, 0.02]},
    "pcr": {"ncomp": 3},
    "pls": {"ncomp": 3},
}


def simulate(n, p, kind="normal", seed=0):
    rng = np.random.default_rng(seed)
    x = KINDS[kind](rng.normal(size=(n, p)), rng)
    noise = rng.integers(3, size=n) if kind == "binary" else rng.normal(size=n)  # whole numbers make ties
    return pd.DataFrame(x).add_prefix("x").assign(y=x[:, :3].sum(axis=1) + noise), rng.uniform(0.2, 3, n)


problems = st.builds(
    simulate,
    st.sampled_from([4, 9, 30, 130]),
    st.sampled_from([1, 3, 12, 45, 260]),
    st.sampled_from(list(KINDS)),
    st.integers(0, 10**6),
)


def gradients(frame, weights, path):
    """For each fit, the standardised coefficients and the gradient of RSS/2n; and sd(y)."""
    share = weights / weights.sum()
    centred = frame.to_numpy() - frame.to_numpy()[0]
    centred -= share @ centred
    sd = np.sqrt(share @ centred**2)
    residuals = frame.y.to_numpy()[:, None] - path.predict().to_numpy()
    assert_allclose(share @ residuals, 0, atol=1e-9 * (1 + sd[-1]))
    z = centred[:, :-1] / np.where(sd[:-1] > 0, sd[:-1], 1)
    return path.coefs.to_numpy()[:, 1:] * sd[:-1], (share * residuals.T) @ z, sd[-1] or 1


def assert_optimal(frame, weights, alpha, **options):
    path = linmod.elastic_net("y ~ .", frame, alpha=alpha, weights=weights, **options)
    coefs, gradient, sd = gradients(frame, weights, path)
    penalty = path.coefs.index.to_numpy()[:, None]
    gradient -= (1 - alpha) * penalty / sd * coefs
    excess = np.where(coefs != 0, abs(gradient - alpha * penalty * np.sign(coefs)), abs(gradient) - alpha * penalty)
    assert excess.max() < 1e-8 * sd


@pytest.mark.parametrize("alphas", [[1], [0, 0.05, 0.5], [0.999, 1 - 1e-9]])
@given(problem=problems, data=st.data())
def test_the_net_meets_its_optimality_conditions(alphas, problem, data):
    penalty = data.draw(st.sampled_from([None, [0.01, 1, 0, 0.01]]))
    assert_optimal(*problem, data.draw(st.sampled_from(alphas)), penalty=penalty)


def test_descent_alone_solves_the_net(monkeypatch):
    monkeypatch.setattr(solver, "BOLD_TRIES", 0)
    assert_optimal(*simulate(20, 50, "correlated"), 0.999)


@given(problems)
def test_knots_are_optimal_and_end_at_least_squares(problem):
    coefs, gradient, sd = gradients(*problem, linmod.lars("y ~ .", problem[0], weights=problem[1]))
    penalty = abs(gradient).max(axis=1, keepdims=True)
    assert abs((gradient - penalty * np.sign(coefs)) * (coefs != 0)).max() < 1e-8 * sd
    assert (np.diff(penalty[:, 0]) < 1e-8 * sd).all()
    assert penalty[-1, 0] < 1e-8 * sd


@given(problems)
def test_ridge_solves_its_normal_equations(problem):
    path = linmod.ridge("y ~ .", problem[0], weights=problem[1])
    coefs, gradient, sd = gradients(*problem, path)
    assert_allclose(gradient, path.coefs.index.to_numpy()[:, None] * coefs, atol=1e-9 * sd)


def unpenalised(*arguments, **options):
    yield linmod.ridge(*arguments, k=0, **options).at(0)
    yield linmod.lasso(*arguments, **options).at(0)
    yield linmod.elastic_net(*arguments, penalty=0, **options).at(0)
    refitted = linmod.lars(*arguments, refit=True, **options)
    for path in [refitted, *(make(*arguments, **options) for make in (linmod.lars, linmod.pcr, linmod.pls))]:
        yield path.at(path.coefs.index[-1])


@given(problems)
def test_no_penalty_or_every_component_fits_as_lm(problem):
    frame, weights = problem[0].iloc[:, -46:], problem[1]
    fitted = linmod.lm("y ~ .", frame, weights=weights).fitted
    for model in unpenalised("y ~ .", frame, weights=weights):
        assert_allclose(model.fitted, fitted, atol=1e-7 * frame.y.abs().max(), err_msg=model.method)


@pytest.mark.parametrize(
    "formula", ["y ~ a * x + o + m + offset(k)", "y ~ a + x - 1", "y ~ I(x + 1.7e9) + z", "y ~ poly(z, 7, raw = TRUE)"]
)
def test_no_penalty_is_lm(d, formula):
    options = {"weights": "w", "subset": "x > 2", "contrasts": "sum"}
    fit = linmod.lm(formula, d, **options)
    for model in unpenalised(formula, d, **options):
        pd.testing.assert_series_equal(model.coef, fit.coef, rtol=1e-7)
        pd.testing.assert_series_equal(model.residuals, fit.residuals, atol=1e-8)
        assert (model.rmse, model.nobs, model.df) == pytest.approx((fit.sigma, fit.nobs, fit.rank))
        if model.method in ("ridge", "pcr"):
            pd.testing.assert_series_equal(model.std_errors, fit.std_errors, rtol=1e-7)


def refitted_score(make, formula, frame, weights, folds, **options):
    total = 0
    for fold in np.unique(folds):
        out = folds == fold
        predicted = make(formula, frame[~out], weights=weights[~out], **options).predict(frame[out])
        total += weights[out] @ predicted.sub(frame.y[out], axis=0).to_numpy() ** 2
    return total / weights.sum()


SHAPES = {
    "few rows": (30, 5, "normal", 3),
    "wide": (24, 220, "correlated", 3),
    "cross-products": (400, 6, "skewed", 4),
    "dependent": (400, 8, "duplicates", 4),
    "near-perfect fit": (400, 4, "normal", 14),
    "many folds": (140, 4, "normal", 35),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", PATHS)
def test_cross_validation_is_refitting(name, shape):
    n, p, kind, count = SHAPES[shape]
    (frame, weights), folds = simulate(n, p, kind), np.arange(n) % count
    frame["rare"] = 5 + (np.arange(n) == 1)  # constant without fold 1
    if shape == "near-perfect fit":
        frame["y"] = frame.x0 + 1e-7 * frame.y
    make, options = getattr(linmod, name), PATHS[name]
    path = make("y ~ .", frame, weights=weights, **options)
    score = path.choose("cv", folds=folds).selection.to_frame().score
    assert_allclose(score, refitted_score(make, "y ~ .", frame, weights, folds, **options), rtol=1e-8)
    assert_allclose(path.coefs, make("y ~ .", frame, weights=weights, **options).coefs, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "formula"), [(60, "y ~ ."), (60, "y ~ . - 1"), (1500, "y ~ .")])
def test_ridge_leave_one_out_learns_the_scales_again(kind, n, formula):
    (frame, weights), k = simulate(n, 6, kind), np.append(np.geomspace(1e-4, 100, 25), 0)
    found = linmod.ridge(formula, frame, k=k, weights=weights).choose("loo").selection.to_frame()
    values, errors = frame.to_numpy(), np.empty((n, len(k)))
    for i in range(n):
        share = weights * (np.arange(n) != i) / (weights.sum() - weights[i])
        centred = values - share @ values * (formula == "y ~ .")
        z = centred[:, :-1] / np.sqrt(share @ centred[:, :-1] ** 2)
        spread, axes = np.linalg.eigh(z.T * share @ z)
        spread, axes = spread[spread > 1e-10], axes[:, spread > 1e-10]
        errors[i] = centred[i, -1] - (share * centred[:, -1] @ z @ axes) / (spread + k[:, None]) @ (z[i] @ axes)
    assert_allclose(found.score, weights @ errors**2 / weights.sum(), rtol=1e-7)
    assert_allclose(found.std_error, np.std(errors**2, axis=0, ddof=1) / n**0.5, rtol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("p", "formula"), [(11, "y ~ ."), (40, "y ~ ."), (40, "y ~ . - 1")])
def test_ridge_leave_one_out_on_wide_data_is_refitting(kind, p, formula):
    (frame, weights), k = simulate(12, p, kind), [0, 0.01, 3]
    frame["x0"] = 1.0 * (np.arange(12) == 1)  # constant without row 1
    score = linmod.ridge(formula, frame, k=k, weights=weights).choose("loo").selection.to_frame().score
    assert_allclose(score, refitted_score(linmod.ridge, formula, frame, weights, np.arange(12), k=k), rtol=1e-7)


def test_ridge_leave_one_out_on_a_close_fit_to_collinear_columns():
    frame, k = simulate(60, 4)[0], np.geomspace(1e-11, 1, 40)
    frame = frame.assign(x1=frame.x0 + 1e-4 * frame.x1, y=frame.x0 + frame.x2 + 1e-5 * frame.y)
    score = linmod.ridge("y ~ .", frame, k=k).choose("loo").selection.to_frame().score
    assert_allclose(score, refitted_score(linmod.ridge, "y ~ .", frame, np.ones(60), np.arange(60), k=k), rtol=1e-7)


@pytest.mark.parametrize("name", PATHS)
def test_whole_weights_repeat_rows(d, name):
    make, counts = getattr(linmod, name), (2 * d.w).astype(int)
    repeated = make("y ~ x + z + a", d.loc[d.index.repeat(counts)], **PATHS[name])
    pd.testing.assert_frame_equal(make("y ~ x + z + a", d, weights="w", **PATHS[name]).coefs, repeated.coefs, rtol=1e-9)


def test_weighted_pca_repeats_rows(d):
    options = {"columns": "~ x + z + a", "supplementary": ["y", "m"]}
    repeated = linmod.pca(d.loc[d.index.repeat((2 * d.w).astype(int))], **options)
    pd.testing.assert_frame_equal(linmod.pca(d, weights="w", **options).correlations, repeated.correlations)
    assert_allclose(
        repeated.correlations.loc["m"],
        repeated.scores.reset_index(drop=True).corrwith(d.m.repeat((2 * d.w).astype(int)).reset_index(drop=True)),
    )


@given(problems)
def test_pca_rebuilds_the_correlations(problem):
    frame = problem[0].assign(ramp=np.arange(len(problem[0])))
    correlations = linmod.pca(frame).correlations
    assert_allclose(correlations @ correlations.T, frame.corr(), atol=1e-10)


def test_the_wide_lasso_is_optimal_far_from_zero_without_an_intercept():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 600)) * 10 ** rng.uniform(-5, 0, 600) + rng.choice([0, 100], 600)
    y = 1 + rng.normal(size=40)
    path = linmod.lasso("y ~ . - 1", pd.DataFrame(x).add_prefix("x").assign(y=y))
    gradients = (y - path.coefs.to_numpy() @ x.T) @ (x / x.std(axis=0)) / 40
    assert (abs(gradients).max(axis=1) <= path.coefs.index * (1 + 1e-7)).all()
