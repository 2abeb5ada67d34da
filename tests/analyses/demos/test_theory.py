"""Each demo's simulation meets its theory within Monte Carlo error, which is measured over independent seeds."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from samples import simulated
from scipy import stats

from linmod import demos, lm

SEEDS, REPLICATIONS = 16, 500
LIMIT = 5  # standard errors, which Student's t(15) passes once in 6,000
WEIGHTED = lm("y ~ a + I(x + 1e6) + z + I(2 * z)", simulated(40), weights="w")
# Each demo is also run with its defaults.
SETTINGS = {
    "sampling": [{"model": WEIGHTED, "coef": {"z": 7}, "sigma": 0.2, "level": 0.8}],
    "ridge": [{"model": WEIGHTED, "coef": {"z": -1}, "sigma": 3, "k": [0, 0.1, 2]}],
    "bias_variance": [{"truth": np.exp, "n": 8, "sigma": 2}],
    "train_test": [{"truth": np.exp, "n": 8, "sigma": 2}],
    "collinearity": [{"correlations": [-0.9, 0.2], "n": 5}],
    "noise_selection": [{"n": 8, "keep": 2, "alpha": 0.3}],
    "projection": [{"n": 3, "sigma": 0.2, "correlation": -0.8}],
    "constraints": [{"coef": (-0.2, 0.9), "bound": 0.6, "correlation": -0.7, "n": 6, "sigma": 1}],
    "misspecification": [{"effect": -2, "correlation": -0.4, "n": 6, "sigma": 3}],
    "outlier": [{"x": 6, "shift": 0, "n": 8}, {"x": -1, "shift": 9, "n": 6, "sigma": 2}],
    "same_correlation": [{"correlation": -0.3, "n": 7}],
    "gauss_markov": [{"share": 0.33, "n": 7, "sigma": 3}],
    "learning_curves": [{"sizes": [9, 14], "predictors": 1, "sigma": 2}],
    "folds": [{"counts": [2, 7], "n": 23, "predictors": 1, "sigma": 2}],
    "r_squared": [{"rho2": 0, "n": 6, "predictors": 3}, {"rho2": 0.9, "n": 5, "predictors": 1}],
    "criteria": [{"sizes": [7, 30], "effect": 1, "superfluous": 4}],
    "shrinkage": [{"c": [0.3, 2], "slope": -2, "n": 4, "sigma": 3}],
    "prior": [{"estimate": -3, "prior_sd": 0.1, "n": 100, "sigma": 1}, {"estimate": 0.2, "prior_sd": 3, "n": 4}],
    "elastic_net": [{"alpha": 0.5, "penalty": 0.3, "correlation": 0.5, "n": 6}],
}
CASES = [(name, settings) for name, others in SETTINGS.items() for settings in ({}, *others)]


def test_every_demo_has_its_cases():
    assert {*SETTINGS, "Demo"} == set(demos.__all__)


def differences(result):
    """Each simulated figure less its theory, and the theory."""
    table, pairs = result.to_frame(), {}
    if "bias2" in table:  # the square of a mean of R draws is too large by their variance over R
        moved = table.variance_theory / len(result.draws)
        table = table.assign(bias2=table.bias2 - moved, variance=table.variance + moved)
    for part, frame in (("table", table.rename(columns={"fixed": "simulation"})), ("facts", result.facts)):
        for known in frame.filter(like="theory"):
            found = frame["simulation" if known == "theory" else known.removesuffix("_theory")]
            pairs |= {(part, known, row): (a - b, b) for row, a, b in zip(frame.index, found, frame[known])}
    return {key: pair for key, pair in pairs.items() if not np.isnan(pair[0])}


@pytest.mark.parametrize(("name", "settings"), CASES)
def test_simulation_meets_theory(name, settings):
    count = {"elastic_net": 25, "learning_curves": 250}.get(name, REPLICATIONS)
    runs = [getattr(demos, name)(replications=count, seed=seed, **settings) for seed in range(SEEDS)]
    figures = [differences(run) for run in runs]
    gaps, theory = np.transpose([list(run.values()) for run in figures], (2, 0, 1))
    error = gaps.std(axis=0, ddof=1) / SEEDS**0.5
    # A share that no seed saw vary may still be off by a few of all the draws.
    unseen = 6 / SEEDS / count * np.isin((gaps + theory).round(12), [0, 1]).all(axis=0)
    wrong = abs(gaps.mean(axis=0)) > LIMIT * error + unseen + 1e-9 * abs(theory[0])
    assert [key for key, fault in zip(figures[0], wrong) if fault] == []
    assert error.any()
    for group, spreads in runs[0].spreads.items():
        for series, (_, density, mean) in spreads.items():
            values = np.concatenate([run.spreads[group][series].values for run in runs])
            assert mean is None or abs(values.mean() - mean) < LIMIT * values.std() / len(values) ** 0.5
            assert density is None or follows(values, density), (group, series)


def follows(values, density):
    """Between any two of ten quantiles, the area under the density is the share of the values, within its error."""
    edges = np.quantile(values, np.linspace(0.05, 0.95, 10))
    x = np.linspace(edges[:-1], edges[1:], 21)
    areas = np.trapezoid(density(x.ravel()).reshape(x.shape), x, axis=0)
    excess = np.cumsum([0, *(areas - 0.1)])
    return np.ptp(excess) < 4.5 * 0.5 / len(values) ** 0.5


def test_a_wrong_density_is_seen():
    values = np.random.default_rng(0).standard_t(5, SEEDS * REPLICATIONS)
    assert follows(values, stats.t(5).pdf)
    assert not follows(values, stats.norm.pdf)


def test_selection_inflates_what_a_fixed_model_gets_right():
    table = demos.noise_selection(replications=2000).to_frame()
    assert (table.selected > 2.5 * table.theory).all()


@pytest.mark.parametrize("sigma", [500, 4000, 30_000])
def test_ridge_wins_up_to_its_bound(sigma):
    bound = demos.ridge(sigma=sigma, replications=2).facts.theory["k_bound"]
    mse = demos.ridge(sigma=sigma, k=np.linspace(0, bound, 20), replications=2).to_frame().mse_theory.to_numpy()
    assert (mse[1:] < mse[0]).all()


def test_the_bound_is_on_n_times_k(cars):
    fit = lm("prix ~ puis + poids + lon", cars)
    theta = fit.coef.iloc[1:] * cars[["puis", "poids", "lon"]].std(ddof=0)
    facts = demos.ridge(fit, replications=2).facts.theory
    assert facts["kappa_bound"] == approx(2 * fit.sigma**2 / (theta @ theta))
    assert facts["kappa_bound"] == approx(18 * facts["k_bound"])


@pytest.mark.parametrize("share", [0, 0.2, 0.33, 0.5])
def test_least_squares_has_the_least_variance(share):
    assert demos.gauss_markov(share=share, replications=2).to_frame().variance_theory.idxmin() == "least_squares"


@pytest.mark.parametrize(("rho2", "n"), [(0.3, 7), (0.99, 999)])
def test_the_mean_of_r_squared_is_that_of_its_density(rho2, n):
    result = demos.r_squared(rho2, n=n, predictors=2, replications=2)
    x = np.linspace(2 * rho2 - 1 if rho2 > 0.5 else 0, 1, 2001)
    mean = np.trapezoid(x * result.spreads["estimates"]["plain"].density(x), x)
    assert result.to_frame().mean_theory["plain"] == approx(mean, abs=1e-6)


def test_the_criteria_tend_to_their_limits():
    result = demos.criteria([1_000_000], superfluous=2, replications=2)
    assert list(result.to_frame().filter(like="theory").iloc[0]) == approx(list(result.facts.theory), abs=1e-5)


@pytest.mark.parametrize(("estimate", "tau", "n"), [(0.75, 0.4, 10), (-2, 1, 3), (3, 0.1, 100)])
def test_the_integrals_of_the_posteriors_have_their_closed_forms(estimate, tau, n):
    result = demos.prior(estimate=estimate, prior_sd=tau, n=n, sigma=1, replications=2)
    table, facts, error = result.to_frame(), result.facts.theory, n**-0.5
    assert table.mean_theory["ridge"] == approx(facts["ridge_mode"], abs=1e-6)
    assert table.sd_theory["ridge"] == approx((n + tau**-2) ** -0.5, rel=1e-4)
    # Under Laplace's prior, each side of 0 holds part of a normal law.
    centres = estimate + np.array([-1, 1]) * facts["lasso_penalty"]
    areas = stats.norm.cdf(centres * [1, -1] / error) / stats.norm.pdf(centres / error)
    assert table.mean_theory["lasso"] == approx(centres @ areas / areas.sum(), abs=1e-4)
    assert table.positive_theory["lasso"] == approx(areas[0] / areas.sum(), abs=1e-4)


@pytest.mark.parametrize("settings", [{}, {"n": 6, "penalty": 0.3, "correlation": 0.8, "seed": 1}])
def test_the_elastic_net_passes_the_lassos_bound_and_keeps_its_own(settings):
    result = demos.elastic_net(replications=60, **settings)
    lasso, net = (pd.Series(row) for row in result.to_frame().to_dict("records"))
    assert lasso.most_kept <= lasso.most_kept_bound == result.settings["n"] - 1 < net.kept
    assert net.whole_groups > lasso.whole_groups + 0.1
    assert 0 < result.facts.simulation["gap"] <= result.facts.bound["gap"]
