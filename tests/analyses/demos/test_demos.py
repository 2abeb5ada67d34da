"""The demos agree with theory and with lm itself, and simulate() has the model's law."""

import io
import math
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from samples import simulated

import linmod
from linmod import LinmodError, demos, lm

DEMOS = [getattr(demos, name) for name in demos.__all__ if name != "Demo"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("demo", [demo for demo in DEMOS if demo is not demos.noise_selection])
def test_simulation_meets_theory(demo):
    table = demo().to_frame()
    for name in table.columns[::2]:
        theory = table[f"{name}_theory"]
        np.testing.assert_allclose(table[name], theory, rtol=0.05, atol=0.005 * theory.max())
        assert not table[name].equals(theory)


@pytest.mark.parametrize("demo", DEMOS)
def test_seeded(demo):
    first, again, other = (demo(replications=50, seed=seed) for seed in (1, 1, 2))
    assert len(first.draws) == 50
    assert first.draws.equals(again.draws)
    assert not first.draws.equals(other.draws)
    assert "Theory" in str(first)


@pytest.mark.parametrize("n", [40, 3000])
def test_sampling_takes_a_model_as_the_truth(n):
    fit = lm("y ~ a + I(x + 1e6) + z + I(2 * z)", simulated(n), weights="w")
    table = demos.sampling(fit, level=0.8).to_frame()
    assert list(table.mean_theory) == approx(list(fit.coef.dropna()))
    assert list(table.sd_theory) == approx(list(fit.std_errors.dropna()))
    assert list(table.sd) == approx(list(table.sd_theory), rel=0.03)
    assert list(table.coverage) == approx([0.8] * 5, abs=0.015)


def test_ridge_bias_is_that_of_ridge_on_the_true_mean(cars):
    fit = lm("prix ~ puis + poids + lon", cars)
    path = linmod.ridge("mean ~ puis + poids + lon", cars.assign(mean=fit.fitted), k=[0, 0.3])
    slopes = path.standardized * fit.fitted.std() / cars.prix.std()
    assert demos.ridge(fit, k=0.3).to_frame().bias2_theory[0.3] == approx((slopes.diff().iloc[1] ** 2).sum())


def test_polynomial_bias_is_that_of_lm():
    x = np.linspace(0, 1, 15)
    table = demos.bias_variance(np.exp, n=15, degrees=[2]).to_frame()
    assert table.bias2_theory[2] == approx(lm("y ~ poly(x, 2)", {"x": x, "y": np.exp(x)}).rss / 15)


def test_selection_inflates_what_a_fixed_model_gets_right():
    table = demos.noise_selection().to_frame()
    assert list(table.fixed) == approx(list(table.theory), abs=0.007)
    assert (table.selected > 2.5 * table.theory).all()


def test_plots_show_the_numbers():
    result = demos.train_test(replications=100)
    drawn = [line.get_ydata() for line in result.plot().lines[:4]]
    np.testing.assert_array_equal(np.transpose(drawn), result.to_frame().iloc[:, [1, 0, 3, 2]])
    result = demos.sampling(replications=100)
    density, coverage = result.plot(x="poids").axes
    x, y = density.lines[0].get_data()
    assert x[y.argmax()] == approx(16.45, abs=0.2)
    assert len(coverage.collections[1].get_segments()) == round(100 * (1 - result.to_frame().coverage["poids"]))
    x, y = demos.noise_selection(replications=100).plot("r_squared").lines[0].get_data()
    assert x @ y / y.sum() == approx(5 / 49, abs=0.002)


@pytest.mark.parametrize(
    "call",
    [
        lambda: demos.sampling("y ~ x"),
        lambda: demos.sampling(replications=10**9),
        lambda: demos.ridge(k=-1),
        lambda: demos.bias_variance(degrees=[1.5]),
        lambda: demos.bias_variance(3),
        lambda: demos.bias_variance(math.sin),
        lambda: demos.bias_variance(lambda x: x * np.nan),
        lambda: demos.train_test(n=5, degrees=range(16)),
        lambda: demos.train_test(sigma=[1, 2]),
        lambda: demos.collinearity([1]),
        lambda: demos.noise_selection(keep=49),
    ],
)
def test_bad_settings(call):
    with pytest.raises(LinmodError, match="must be"):
        call()


def test_simulate(d):
    fit = lm("y ~ x + m + offset(z)", d.set_axis(d.index + 100), weights="w")
    draws, used = fit.simulate(4000, seed=1), (d.m.notna() & (d.w > 0)).to_numpy()
    assert list(draws.columns[:2]) == ["sim_1", "sim_2"]
    assert list(draws.dropna().index) == list(d.index[used] + 100)
    errors = (draws.sub(fit.fitted, axis=0).to_numpy() * np.sqrt(d[["w"]].to_numpy()) / fit.sigma)[used]
    assert abs(errors.mean(axis=1)).max() < 0.06
    assert abs(errors.std(axis=1) - 1).max() < 0.05
    assert fit.simulate(seed=1).equals(draws[["sim_1"]])
    assert not fit.simulate().equals(fit.simulate())
    with pytest.raises(LinmodError, match="no residual degrees"):
        lm("y ~ x", d.head(2)).simulate()


def test_simulated_data_sets_come_from_their_script():
    for name, make in runpy.run_path(Path(__file__).parents[3] / "datasets" / "simulate.py")["SETS"].items():
        made = pd.read_csv(io.StringIO(make().to_csv(index=False)))
        pd.testing.assert_frame_equal(linmod.dataset(name), made)


def test_a_small_n_cuts_the_default_degrees():
    for demo in (demos.bias_variance, demos.train_test):
        assert list(demo(lambda x: 2, n=5, replications=10).to_frame().index) == [0, 1, 2, 3, 4]


def test_training_error_is_that_of_lm_however_large_the_curve():
    x, noise = np.linspace(0, 1, 20), 0.5 * np.random.default_rng(0).standard_normal(20)
    errors = demos.train_test(lambda x: 1e8 * x + np.sin(6 * x), degrees=2, replications=2).draws["train", 2]
    assert errors[0] == pytest.approx(lm("y ~ poly(x, 2)", {"x": x, "y": np.sin(6 * x) + noise}).rss / 20)


def test_an_unbounded_density_does_not_flatten_the_histograms():
    ax = demos.noise_selection(keep=1).plot("r_squared")
    assert ax.get_ylim()[1] < 1.5 * max(bar.get_height() for bar in ax.patches)
