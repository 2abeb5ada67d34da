"""What a demo computes by a shortcut for its first replication is what the public calls give on that sample."""

import numpy as np
import pytest
from pytest import approx
from samples import simulated

import linmod
from linmod import demos, lm

pytestmark = pytest.mark.parametrize("seed", [0, 1])


def first(demo, seed, *args, **settings):
    result = demo(*args, replications=2, seed=seed, **settings)
    return result, result.draws.iloc[0], result.details.get("sample")


def noise(seed, n):
    return np.random.default_rng(seed).standard_normal(n)


def test_sampling(seed, cars):
    result, row, _ = first(demos.sampling, seed, coef=[1, 2, 3], sigma=50)
    fit = lm("y ~ puis + poids", cars.assign(y=1 + 2 * cars.puis + 3 * cars.poids + 50 * noise(seed, 18)))
    assert list(row) == approx([*fit.coef, *fit.confint().to_numpy().T.ravel()])
    assert result.details["sigma2"][0] == approx(fit.sigma**2)
    assert list(result.details["t"].iloc[0]) == approx(list((fit.coef - [1, 2, 3]) / fit.std_errors))


def test_sampling_on_many_rows_keeps_the_models_law(seed):
    fit = lm("y ~ a + I(x + 1e6) + z + I(2 * z)", simulated(3000), weights="w")
    table = demos.sampling(fit, level=0.8, seed=seed).to_frame()
    assert list(table.mean_theory) == approx(list(fit.coef.dropna()))
    assert list(table.sd_theory) == approx(list(fit.std_errors.dropna()))
    assert list(table.sd) == approx(list(table.sd_theory), rel=0.03)
    assert list(table.coverage) == approx([0.8] * 5, abs=0.015)


def test_ridge(seed, cars):
    fit, names = lm("prix ~ puis + poids + lon", cars), ["puis", "poids", "lon"]
    result, row, _ = first(demos.ridge, seed, fit, k=0.3)

    def error(y):
        slopes = linmod.ridge("y ~ puis + poids + lon", cars.assign(y=y), k=0.3).coefs.iloc[0]
        return (((slopes - fit.coef)[names] * cars[names].std() / cars.prix.std()) ** 2).sum()

    assert result.to_frame().bias2_theory[0.3] == approx(error(fit.fitted))
    assert row[0.3] == approx(error(fit.fitted + fit.sigma * noise(seed, 18)))


def test_polynomials_however_large_the_curve(seed):
    x = np.linspace(0, 1, 20)
    fit = lm("y ~ poly(x, 2)", {"x": x, "y": np.sin(6 * x) + 0.5 * noise(seed, 20)})
    _, row, _ = first(demos.train_test, seed, lambda x: 1e8 * x + np.sin(6 * x), degrees=2)
    assert row["train", 2] == approx(fit.rss / 20)
    result, row, _ = first(demos.bias_variance, seed, lambda x: np.sin(6 * x), degrees=2)
    assert row[2] == approx(((fit.fitted - np.sin(6 * x)) ** 2).mean())
    assert result.to_frame().bias2_theory[2] == approx(lm("y ~ poly(x, 2)", {"x": x, "y": np.sin(6 * x)}).rss / 20)


def test_collinearity(seed):
    _, row, sample = first(demos.collinearity, seed)
    assert row[0.99] == approx(lm("y ~ x1 + x2", sample).coef["x1"])


def test_noise_selection(seed):
    _, row, sample = first(demos.noise_selection, seed, alpha=0.3)
    best = sample.corr().y.abs().nlargest(6).index
    for name, fit in (("fixed", lm("y ~ x1 + x2 + x3 + x4 + x5", sample)), ("selected", lm("y ~ .", sample[best]))):
        assert list(row[name]) == approx([fit.r_squared, fit.summary().f_p, (fit.p_values.iloc[1:] < 0.3).mean()])


def test_projection(seed):
    result, row, sample = first(demos.projection, seed)
    fit = lm("y ~ 0 + x1 + x2", sample)
    assert list(result.details["coef"]) == approx(list(fit.coef))
    assert list(row[["fitted", "residual"]]) == approx([fit.fitted @ fit.fitted, fit.rss])
    assert row["total"] == approx(row["fitted"] + row["residual"])


@pytest.mark.parametrize("bound", [0.5, 1.7, 5])
@pytest.mark.parametrize("correlation", [0.4, -0.8])
def test_constraints(seed, bound, correlation):
    _, row, sample = first(demos.constraints, seed, bound=bound, correlation=correlation)
    assert list(row["least_squares"]) == approx(list(lm("y ~ x1 + x2", sample).coef.iloc[1:]))
    for name in ("ridge", "lasso"):
        model = getattr(linmod, name)("y ~ x1 + x2", sample, scale=False).at(bound=bound)
        assert list(row[name]) == approx(list(model.coef.iloc[1:]), abs=1e-7)


def test_misspecification(seed):
    _, row, sample = first(demos.misspecification, seed)
    assert list(row) == approx([lm(f"y ~ {terms}", sample).coef["x1"] for terms in ("x1", "x1 + x2", ".")])


def test_outlier(seed):
    result, row, sample = first(demos.outlier, seed)
    fit = lm("y ~ x", sample)
    influence, change = fit.influence(), fit.coef["x"] - lm("y ~ x", sample[:-1]).coef["x"]
    last = influence.iloc[-1]
    assert list(row) == approx([change, fit.residuals.iloc[-1], last.studentized, last.cooks_d])
    assert list(result.details["leverage"]) == approx(list(influence.hat))
    assert list(result.details["standardized"]) == approx(list(influence.standardized))


def test_same_correlation(seed):
    _, row, sample = first(demos.same_correlation, seed, -0.4)
    for shape, rows in sample.groupby("shape"):
        assert list(lm("y ~ x", rows).coef) == approx([0, -0.4])
        assert rows.x.corr(rows.y) == approx(-0.4)
        assert row["curvature", shape] == (lm("y ~ x + I(x^2)", rows).p_values.iloc[2] < 0.05)


def test_gauss_markov(seed):
    _, row, sample = first(demos.gauss_markov, seed)
    parts = sample, sample.groupby(sample.x1 > 0.5).mean(), sample.iloc[[0, -1]]
    assert list(row) == approx([lm("y ~ x1", part).coef["x1"] for part in parts])


def test_learning_curves(seed):
    _, row, sample = first(demos.learning_curves, seed, [12, 30], predictors=2, sigma=2)
    for n in (12, 30):
        fit = lm("y ~ .", sample[:n])
        assert [row["train", n], row["test", n]] == approx([fit.rss / n, 4 + ((fit.coef - [0, 1, 1]) ** 2).sum()])


def test_folds(seed):
    _, row, sample = first(demos.folds, seed, [2, 7, 40])
    assert list(row) == approx([lm("y ~ .", sample).cross_validate(np.arange(40) % count).mse for count in row.index])


def test_r_squared(seed):
    _, row, sample = first(demos.r_squared, seed)
    fit = lm("y ~ .", sample)
    assert list(row) == approx([fit.r_squared, fit.adj_r_squared])


def test_criteria(seed):
    result = demos.criteria([10], replications=8, seed=seed)
    ones, x1, x2, rest = np.linalg.qr(np.vander(np.arange(10.0), 4, increasing=True))[0].T
    for (small, true, large), found in zip(result.details["rss"].to_numpy(), result.draws.to_numpy()):
        data = {
            "x1": x1,
            "x2": x2,
            "y": ones + (small - true) ** 0.5 * x1 + (true - large) ** 0.5 * x2 + large**0.5 * rest,
        }
        fits = [lm(formula, data) for formula in ("y ~ 1", "y ~ x1", "y ~ x1 + x2")]
        assert list(np.argmin([[fit.aic, fit.bic] for fit in fits], axis=0) == 1) == list(found)


def test_shrinkage(seed):
    _, row, sample = first(demos.shrinkage, seed)
    assert row[0.4] == approx(0.4 * lm("y ~ x1", sample).coef["x1"])


@pytest.mark.parametrize("estimate", [0.75, -2])
def test_the_posteriors_peak_at_ridge_and_the_lasso(seed, estimate):
    result, _, _ = first(demos.prior, seed, estimate=estimate)
    facts, x, b = result.facts.theory, np.tile([-1, 1], 5), np.linspace(-3, 3, 6001)
    data = {"x": x, "y": estimate * x}
    paths = linmod.ridge("y ~ x", data, k=facts["ridge_k"]), linmod.lasso("y ~ x", data, penalty=facts["lasso_penalty"])
    for name, path in zip(("ridge", "lasso"), paths):
        assert path.coefs["x"].item() == approx(facts[f"{name}_mode"])
        assert b[result.spreads[name]["posterior"].density(b).argmax()] == approx(facts[f"{name}_mode"], abs=0.003)


def test_elastic_net(seed):
    _, row, sample = first(demos.elastic_net, seed, alpha=0.2, penalty=0.5)
    paths = linmod.lasso("y ~ .", sample, penalty=0.1), linmod.elastic_net("y ~ .", sample, alpha=0.2, penalty=0.5)
    assert list(row) == approx([slope for path in paths for slope in path.coefs.iloc[0, 1:]], abs=1e-9)
