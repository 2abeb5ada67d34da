"""What every demo can do, what its plots show, and that simulate() has the model's law."""

import inspect
import io
import math
import pickle
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from drawn import faults
from matplotlib.path import Path as Outline
from pytest import approx

import linmod
from linmod import LinmodError, demos, lm

DEMOS = [getattr(demos, name) for name in demos.__all__ if name != "Demo"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("demo", DEMOS)
def test_seeded(demo):
    first, again, other = (demo(replications=30, seed=seed) for seed in (1, 1, 2))
    assert len(first.draws) == 30
    assert first.draws.equals(again.draws)
    assert not first.draws.equals(other.draws)
    assert "Theory" in str(first)
    assert str(pickle.loads(pickle.dumps(first))) == str(first)


@pytest.mark.parametrize(
    ("demo", "total"),
    [
        (demos.sampling, 58072912.835),
        (demos.bias_variance, 17748.036597),
        (demos.train_test, 99308.670673),
        (demos.ridge, 101452.76639),
        (demos.collinearity, 89845.897042),
        (demos.noise_selection, 11932.117552),
    ],
)
def test_the_released_demos_keep_their_seeded_draws(demo, total):
    assert demo().draws.to_numpy().sum() == approx(total, rel=1e-8)


@pytest.mark.parametrize("demo", DEMOS)
def test_every_setting_is_checked(demo):
    for name in inspect.signature(demo).parameters:
        for value in ("much", math.nan):
            with pytest.raises(LinmodError, match=f"{name} must be"):
                demo(**{name: value})
    with pytest.raises(LinmodError, match="Did you mean 'seed'"):
        demo(sead=1)


def test_true_coefficients_by_name_or_in_order(d):
    fit = lm("y ~ x + I(2 * x) + z", d)
    for coef in (
        [fit.coef.iloc[0], 0, 5],
        {"z": 5, "x": 0},
        fit.coef.mask(fit.coef.index == "x", 0).mask(fit.coef.index == "z", 5),
    ):
        table = demos.sampling(fit, coef=coef, sigma=2 * fit.sigma, replications=2).to_frame()
        assert list(table.mean_theory) == [fit.coef.iloc[0], 0, 5]
        assert list(table.sd_theory) == approx(list(2 * fit.std_errors.dropna()))


def test_ridge_always_wins_if_every_slope_is_zero():
    result = demos.ridge(coef=[0] * 7, replications=10)
    assert result.facts.theory["k_bound"] == math.inf
    assert result.plot().get_xlim()[1] < 10


def test_a_coefficient_keeps_its_name_in_french(d):
    text = str(demos.sampling(lm("y ~ mean", d.assign(mean=d.x)), replications=2, lang="fr"))
    assert "\nmean " in text


def test_plots_show_the_numbers():
    result = demos.train_test(replications=100)
    drawn = [line.get_ydata() for line in result.plot().lines[:4]]
    np.testing.assert_array_equal(np.transpose(drawn), result.to_frame().iloc[:, [1, 0, 3, 2]])
    result = demos.sampling(replications=100)
    density, coverage = result.plot(x="poids").axes
    x, y = density.lines[0].get_data()
    assert x[y.argmax()] == approx(16.45, abs=0.2)
    assert len(coverage.collections[1].get_segments()) == round(100 * (1 - result.to_frame().coverage["poids"]))


def test_noise_that_is_lost_in_rounding_still_draws():
    assert demos.sampling(sigma=1e-20, replications=10).plot("estimates").has_data()


def test_an_unbounded_density_does_not_flatten_the_histograms():
    ax = demos.noise_selection(keep=1, replications=500).plot("r_squared")
    assert [np.ptp(bars.get_data().values) > 0.7 for bars in ax.patches] == [True, True]
    assert ax.get_ylim() == (-1, 1)


@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_the_outer_ellipse_touches_the_region_at_the_estimate(method):
    result = demos.constraints(correlation=-0.6, bound=1.2, replications=2)
    ax, point = result.plot(method), result.draws[method].to_numpy()[0]
    ellipse = ax.lines[2].get_xydata()
    assert np.linalg.norm(ellipse - point, axis=1).min() < 0.03
    assert not Outline(0.999 * ax.patches[0].get_xy()).contains_points(ellipse).any()
    sample = result.details["sample"]
    assert np.ptp((sample.y.to_numpy() - ellipse @ sample[["x1", "x2"]].to_numpy().T).var(axis=1)) < 1e-9


def test_the_arrows_of_the_projection_add_up():
    ax = demos.projection(replications=2).plot("geometry")
    x1, x2, fitted, e, y = (np.subtract(arrow.xy, arrow.xyann) for arrow in ax.texts if arrow.arrow_patch)
    assert fitted + e == approx(y)
    assert demos.projection(replications=2).details["coef"] @ [x1, x2] == approx(fitted)
    assert e[0] == approx(0)


@pytest.mark.parametrize("name", ["projection", "constraints", "misspecification", "prior", "elastic_net", "ridge"])
def test_plots_can_be_projected(name):
    with plt.rc_context({"font.size": 18}):
        assert not faults(getattr(demos, name)(replications=30).plot(lang="fr").figure)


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
        lambda: demos.sampling(coef=[1, 2]),
        lambda: demos.sampling(coef={"power": 2}),
        lambda: demos.sampling(coef={"puis": math.nan}),
        lambda: demos.sampling(sigma=0),
        lambda: demos.constraints(coef="ab"),
        lambda: demos.folds([41]),
        lambda: demos.r_squared(n=6),
        lambda: demos.criteria([10], superfluous=8),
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


def test_a_given_truth_leaves_nothing_of_the_response(cars):
    settings = {"k": [0, 0.1], "coef": [0, 1, 1], "sigma": 50, "replications": 50}
    one, other = (demos.ridge(lm(f"{y} ~ puis + poids", cars), **settings) for y in ("prix", "I(0 * prix)"))
    pd.testing.assert_frame_equal(one.to_frame(), other.to_frame())
