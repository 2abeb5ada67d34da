"""`scale=False` and `penalty_factor=`, against R, exact arithmetic, optimality conditions and refitting."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import linmod

pytestmark = pytest.mark.filterwarnings("ignore:The choice")
TERMS = "x + z + a + k"
EXACT = "control = list(thresh = 1e-24, maxit = 1e8)"


def close(ours, theirs, tolerance=1e-9):
    """Each column within its own size."""
    theirs = np.asarray(theirs, dtype=float)
    sizes = np.abs(theirs).max(axis=0) + 1e-30
    assert_allclose(np.asarray(ours, dtype=float) / sizes, theirs / sizes, rtol=0, atol=tolerance)


def simulate(n, p, decades=1, seed=0):
    """Correlated columns in units from 10^-decades to 10^decades, and weights."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    y = 10.0**decades * (x[:, :3].sum(axis=1) + rng.normal(size=n))
    units = rng.permutation(np.logspace(-decades, decades, p))
    return pd.DataFrame(x * units).add_prefix("x").assign(y=y), rng.uniform(0.2, 3, n)


def test_pca_is_prcomp(r, d):
    columns = ["x", "z", "k", "y"]
    found, fit = linmod.pca(d, columns, scale=False), "x <- d[c('x', 'z', 'k', 'y')]; p <- prcomp(x)"
    loadings = r(f"{fit}; p$rotation", d=d)
    signs = np.sign((found.loadings * loadings).sum())
    close(found.eigenvalues, r(f"{fit}; p$sdev^2", d=d))
    close(found.loadings * signs, loadings)
    close(found.scores * signs, r(f"{fit}; p$x", d=d))
    close(found.correlations * signs, r(f"{fit}; cor(x, p$x)", d=d))
    assert "Eigenvalues of the Covariance Matrix" in str(found)


def test_pca_tells_small_components_from_dependence():
    frame = simulate(30, 5, decades=6)[0]
    frame = frame.assign(twin=2 * frame.x1, constant=3.0)
    found = linmod.pca(frame, scale=False)
    assert (found.eigenvalues > 0).tolist() == [True] * 6 + [False]
    assert_allclose(found.correlations @ found.correlations.T, frame.corr(), atol=1e-10)
    assert_allclose(found.loadings.T @ found.loadings, np.eye(7), atol=1e-10)


@pytest.mark.parametrize(("name", "theirs"), [("pcr", "pcr"), ("pls", "plsr")])
def test_components_are_those_of_the_pls_package(r, d, name, theirs):
    path, folds = getattr(linmod, name)(f"y ~ {TERMS}", d, ncomp=4, scale=False), np.arange(len(d)) % 4
    fit = f"f <- pls::{theirs}(y ~ {TERMS}, 4, data = d, validation = 'CV', segments = split(1:nrow(d), 0:3))"
    loadings = r(f"{fit}; unclass(f$loadings)[, ]", d=d)
    signs = np.sign((path.loadings.to_numpy() * loadings.to_numpy()).sum(axis=0))
    close(path.coefs, r(f"{fit}; t(drop(coef(f, 1:4, intercept = TRUE)))", d=d))
    close(path.loadings * signs, loadings)
    close(path.scores * signs, r(f"{fit}; unclass(f$scores)[, ]", d=d))
    close(path.variation.x, r(f"{fit}; pls::explvar(f)", d=d))
    close(path.choose("cv", folds=folds).selection.to_frame().score, r(f"{fit}; c(f$validation$PRESS) / nrow(d)", d=d))


@pytest.mark.parametrize(
    ("alpha", "scale", "intercept", "factors"),
    [
        (1, False, True, "1, 1, 1, 1"),
        (0.4, False, False, "1, 1, 1, 1"),
        (1, True, True, "0, 2, Inf, 0.5"),
        (1, False, False, "3, 0, 1, 1"),
        (0.4, False, True, "0, Inf, 3, 1"),
        (0, True, True, "2, 0, 1, 5"),
    ],
)
def test_paths_and_grids_are_glmnet(r, d, alpha, scale, intercept, factors):
    formula, numbers = "y ~ x + z + k + I(x * z)" + " - 1" * (not intercept), [*map(float, factors.split(","))]
    path = linmod.elastic_net(formula, d, alpha=alpha, scale=scale, penalty_factor=numbers, weights="w")
    theirs = r(
        f"""f <- glmnet::glmnet(with(d, cbind(x, z, k, x * z)), d$y, weights = d$w, alpha = {alpha},
        standardize = {int(scale)} == 1, intercept = {int(intercept)} == 1, penalty.factor = c({factors}), {EXACT})
        unname(cbind(f$lambda, t(as.matrix(coef(f))))[seq(2, length(f$lambda), 8), ])""",
        d=d[d.w > 0],
    )
    close(path.coefs.reset_index().iloc[1::8][: len(theirs)], theirs if intercept else theirs.drop(columns=1), 1e-7)


def test_folds_with_a_rare_level_are_cv_glmnet(r):
    frame = simulate(40, 2)[0].assign(g=["a", "c", "d"] * 13 + ["b"], fold=np.arange(40) % 4 + 1)
    path = linmod.lasso("y ~ x0 + g + x1", frame, penalty=[3, 0.5], penalty_factor=[1, 9, 0, 2, 4], scale=False)
    with pytest.warns(UserWarning, match="g = b"):
        score = path.choose("cv", folds=frame.fold).selection.to_frame().score
    theirs = r(
        f"""cv <- glmnet::cv.glmnet(model.matrix(~ x0 + g + x1, d)[, -1], d$y, foldid = d$fold, lambda = c(3, 0.5),
        penalty.factor = c(1, 9, 0, 2, 4), standardize = FALSE, keep = TRUE, {EXACT})
        colMeans((cv$fit.preval - d$y)[-40, ]^2)""",
        d=frame,
    )
    close(score, theirs, 1e-7)


def test_ridge_follows_its_formulas():
    frame, k = simulate(30, 4)[0], 0.7
    x, y = (frame - frame.mean()).to_numpy()[:, :-1], frame.y.to_numpy()
    path, plain = linmod.ridge("y ~ .", frame, k=k, scale=False), linmod.lm("y ~ .", frame)
    gain = np.linalg.solve(x.T @ x + 30 * k * np.eye(4), x.T)
    slopes, variances, df = gain @ y, np.square(gain).sum(axis=1), np.trace(gain @ x)
    assert_allclose(path.coefs.iloc[0, 1:], slopes)
    assert_allclose(path.standardized.iloc[0], slopes * x.std(axis=0) / y.std())
    assert_allclose(path.df, df + 1)
    assert_allclose(path.std_errors.iloc[0, 1:], plain.sigma * np.sqrt(variances))
    assert_allclose(path.vif.iloc[0], variances * np.square(x).sum(axis=0))
    assert_allclose(path.choose("gcv").selection.score, 30 * path.at(k).rss / (30 - df) ** 2)
    assert_allclose(path.choose("hkb").tuning, 4 * plain.sigma**2 / np.square(plain.coef[1:]).sum() / 30)


def test_ridge_is_exact_in_wild_units():
    frame = simulate(12, 5, decades=9)[0]
    path = linmod.ridge("y ~ .", frame, scale=False)
    exact = np.vectorize(Fraction)(frame.to_numpy())
    exact -= exact.sum(axis=0) / 12
    for k, coefs in path.coefs.iloc[::11].iterrows():
        table = exact[:, :-1].T @ exact / 12 + Fraction(k) * np.eye(5, 6, dtype=object)
        for j in range(5):
            row = table[j] / table[j, j]
            table -= np.outer(table[:, j], row)
            table[j] = row
        assert_allclose(coefs[1:], table[:, -1].astype(float), rtol=1e-9)


@pytest.mark.parametrize("make", [linmod.pcr, linmod.pls])
def test_every_component_is_lm_in_wild_units(make):
    frame = simulate(50, 30, decades=6)[0]
    assert_allclose(make("y ~ .", frame, scale=False).at(30).coef, linmod.lm("y ~ .", frame).coef, rtol=1e-8)


@pytest.mark.parametrize(("name", "value"), [("ridge", 0), ("pcr", 3), ("pls", 3)])
def test_a_large_total_shares_with_its_parts_and_not_with_a_small_column(name, value):
    frame = simulate(50, 3, decades=0)[0] * [1e6, 1e6, 1e-6, 1]
    frame["total"] = frame.x0 + frame.x1
    a, b, small = linmod.lm("y ~ x0 + x1 + x2", frame).coef[1:]
    shared = (a + b) / 3  # makes the slopes shortest
    coef = getattr(linmod, name)("y ~ .", frame, scale=False).at(value).coef
    assert_allclose(coef[1:], [a - shared, b - shared, small, shared], rtol=1e-6)


def assert_optimal(frame, weights, alpha, scale, factors, penalty=None):
    options = {"alpha": alpha, "scale": scale, "penalty_factor": factors, "penalty": penalty}
    path, share = linmod.elastic_net("y ~ .", frame, weights=weights, **options), weights / weights.sum()
    centred = frame.to_numpy() - share @ frame.to_numpy()
    *sd, y_sd = np.sqrt(share @ centred**2)
    units, kept = 1 if scale else np.array(sd), np.isfinite(factors)
    counted = np.where(kept, factors, 1)
    penalties = np.outer(path.coefs.index, counted / counted.mean())
    coefs, residuals = path.coefs.to_numpy()[:, 1:] * sd, frame.y.to_numpy() - path.predict().to_numpy().T
    gradient = share * residuals @ centred[:, :-1] / sd - (1 - alpha) * penalties / units**2 / y_sd * coefs
    bound = alpha * penalties / units
    excess = np.where(coefs != 0, abs(gradient - bound * np.sign(coefs)), abs(gradient) - bound)
    assert excess[:, kept].max() < 1e-8 * y_sd
    assert not coefs[:, ~kept].any()


@given(
    shape=st.sampled_from([(40, 5), (9, 14), (15, 210)]),
    decades=st.sampled_from([0, 6]),
    alpha=st.sampled_from([1, 1, 0.5, 0]),
    scale=st.booleans(),
    first=st.lists(st.sampled_from([0, 0.1, 5, np.inf]), min_size=4, max_size=4),
    seed=st.integers(0, 1000),
)
def test_paths_are_optimal(shape, decades, alpha, scale, first, seed):
    factors = np.append(first, np.ones(shape[1] - 4))
    assert_optimal(*simulate(*shape, decades, seed), alpha, scale, factors)


def test_a_wide_net_is_optimal_beside_a_few_large_columns():
    frame, weights = simulate(10, 600, decades=0)
    frame[["x0", "x1"]] *= 1e6
    assert_optimal(frame, weights, 0.001, False, np.ones(600), penalty=[10, 1, 0.01])


@pytest.mark.parametrize("alpha", [1, 0.3, 0])
def test_degrees_of_freedom_are_the_divergence_of_the_fit(alpha):
    frame = simulate(25, 5)[0].assign(twin=lambda frame: -frame.x0)
    factors = np.array([0, 1, 2, 3, 0, 0])
    model = linmod.elastic_net("y ~ .", frame, alpha=alpha, penalty_factor=factors, scale=False).at(0.8)
    on = model.coef.to_numpy()[1:] != 0
    x = (frame - frame.mean()).drop(columns="y").to_numpy()[:, on]
    ridge = 25 * (1 - alpha) * 0.8 / frame.y.std(ddof=0) * np.diag(factors[on])
    assert model.df == pytest.approx(1 + np.trace(x @ np.linalg.pinv(x.T @ x + ridge, 1e-12) @ x.T))


SETTINGS = {
    "ridge": {"k": [0, 0.1, 30]},
    "lasso": {"penalty": [3, 0.1], "penalty_factor": {"x0": 0, "x1": 3}},
    "elastic_net": {"penalty": [3, 0.1], "penalty_factor": {"x0": 0, "x1": np.inf}},
    "pcr": {"ncomp": 2},
    "pls": {"ncomp": 2},
}
ROUTES = {
    "shared products": (150, 4, 3, "y ~ ."),
    "masked": (12, 20, 3, "y ~ ."),
    "relearned": (30, 3, 3, "y ~ x0 + x1 + scale(x2)"),
    "leave one out": (9, 3, 9, "y ~ . - 1"),
    "wide leave one out": (6, 9, 6, "y ~ ."),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", SETTINGS)
def test_cross_validation_is_refitting(name, route):
    n, p, count, formula = ROUTES[route]
    (frame, weights), folds = simulate(n, p), np.arange(n) % count

    def path(rows):
        return getattr(linmod, name)(formula, frame[rows], weights=weights[rows], scale=False, **SETTINGS[name])

    predicted = pd.concat(path(folds != fold).predict(frame[folds == fold]) for fold in range(count)).sort_index()
    expected = np.average(predicted.sub(frame.y, axis=0) ** 2, axis=0, weights=weights)
    assert_allclose(path(folds >= 0).choose("cv", folds=folds).selection.score, expected, rtol=1e-8)


def test_factors_by_term_by_coefficient_and_by_position_agree():
    frame = simulate(30, 2)[0].assign(g=[1, 2, 3] * 10)
    named = {"factor(g)3": 5, "g": 0, "x1*x0": 2}
    paths = [
        linmod.lasso("y ~ x0 * x1 + factor(g)", frame, penalty_factor=factors)
        for factors in ([1, 1, 0, 5, 2], named, pd.Series(named), pd.Series([2, 2, 0, 10, 4]))
    ]
    for path in paths[1:]:
        pd.testing.assert_frame_equal(path.coefs, paths[0].coefs)


def test_the_top_of_the_grid_is_the_free_columns_alone():
    frame = simulate(30, 3)[0].assign(y=lambda frame: frame.x0 + 1e-3 * np.cos(np.arange(30) ** 2))
    path = linmod.lasso("y ~ .", frame, penalty_factor={"x0": 0})
    assert_allclose(path.coefs.iloc[0], [*linmod.lm("y ~ x0", frame).coef, 0, 0])
    assert path.df.iloc[:2].tolist() == [2, 3]
    chosen = path.choose("bic")
    assert chosen.tuning == path.coefs.index[0]
    assert not chosen.selection.at_edge


def test_reports_name_the_options(d):
    model = linmod.elastic_net("y ~ x + z", d, penalty_factor={"x": 0}, scale=False).at(0.123)
    assert "penalty_factor = c(x = 0), alpha = 0.5, scale = False)" in " ".join(str(model).split())
    assert "The predictors are not scaled.\n\nPenalty factors: c(x = 0)" in str(model.summary(style="sas"))


@pytest.mark.parametrize(
    ("factors", "message"),
    [
        ([1, 2, 3], "length 3, but needs one value for each of the 2 columns"),
        ([1, -2], "not negative or NaN; got -2 at position 1"),
        ({"z": np.nan}, "got nan for 'z'"),
        ("x", "must hold numbers"),
        ([[1, 2]], "must hold numbers"),
        ({"zz": 1}, "no term 'zz'. Did you mean 'z'"),
        ({"(Intercept)": 1}, "never penalised"),
        ([0, 0], "no column to penalise"),
        ([0, np.inf], "no column to penalise"),
    ],
)
def test_bad_factors_are_refused(d, factors, message):
    with pytest.raises(linmod.LinmodError, match=message):
        linmod.lasso("y ~ x + z", d, penalty_factor=factors)


def test_scale_must_be_boolean(d):
    with pytest.raises(linmod.LinmodError, match="scale must be one of True, False; got 'no'"):
        linmod.ridge("y ~ x + z", d, scale="no")
    with pytest.raises(linmod.LinmodError, match="scale must be one of True, False; got None"):
        linmod.pca(d, scale=None)
