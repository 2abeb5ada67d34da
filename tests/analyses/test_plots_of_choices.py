"""The plots that show how a model is chosen: folds, criteria, validation curves and the steps of a path."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx

import linmod
from linmod import LinmodError, lm
from linmod.output.plots.marks import ORANGE, RED, SKY

FULL = "prix ~ cyl + puis + lon + lar + poids + vitesse"


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def rows_in(ax, colour):
    """For each line of a diagram, the positions of the rows that have this colour."""
    found = {}
    for bars in ax.collections:
        if np.allclose(bars.get_facecolor()[0][:3], plt.cm.colors.to_rgb(colour)):
            for box in (path.get_extents() for path in bars.get_paths()):
                found.setdefault(round(box.intervaly.mean()), []).extend(range(int(box.x0), round(box.x1 - 0.5)))
    return [found[line] for line in sorted(found)]


def test_the_diagram_shows_the_real_folds(cars):
    result = lm(FULL, cars).cross_validate(folds=4)
    ax = result.plot("diagram", order="data")
    assert rows_in(ax, RED) == [list(np.flatnonzero(result.folds == fold)) for fold in (1, 2, 3, 4)]
    assert rows_in(ax, SKY) == [list(np.flatnonzero(result.folds != fold)) for fold in (1, 2, 3, 4)]


def test_inner_folds_never_touch_the_test_rows():
    result = lm("Ozone ~ Wind", linmod.dataset("airquality")).cross_validate(folds=3)
    ax = result.plot("diagram", inner=4)
    test, validation = rows_in(ax, RED), rows_in(ax, ORANGE)
    assert list(map(len, test)) == list(result.to_frame().n)
    assert len(validation) == 4
    assert list(np.concatenate([test[0], *validation])) == list(range(result.nobs))
    with pytest.raises(LinmodError, match="inner"):
        result.plot("diagram", inner=1)


def test_folds_that_go_forward_in_time(cars):
    pairs = [(range(6), range(6, 10)), (range(2, 10), range(12, 18))]
    ax = lm("prix ~ puis", cars).cross_validate(folds=[tuple(map(list, pair)) for pair in pairs]).plot("diagram")
    assert list(zip(rows_in(ax, SKY), rows_in(ax, RED))) == [tuple(map(list, pair)) for pair in pairs]


def test_a_diagram_of_many_folds_says_what_it_leaves_out(d):
    ax = lm("y ~ x", d).cross_validate(folds="loo").plot("diagram")
    assert rows_in(ax, RED) == [[row] for row in range(20)]
    assert "the first 20" in ax.get_title()


@pytest.mark.parametrize("method", ["lars", "lasso", "ridge"])
def test_a_path_against_its_share_of_least_squares(cars, method):
    path = getattr(linmod, method)(FULL, cars)
    slopes, least = path.standardized.sort_index(), lm(FULL, cars).standardized().to_frame().iloc[:, 0]
    line = path.plot(x="norm").lines[1]
    assert_allclose(line.get_xdata(), slopes.abs().sum(axis=1) / least.abs().sum(), atol=1e-12)
    assert_allclose(line.get_ydata(), slopes["puis"])


def test_steps_name_what_enters_and_what_leaves():
    path = linmod.lars("wt ~ mpg + cyl + disp + hp + qsec + drat", linmod.dataset("mtcars"))
    ax, slopes = path.plot(), path.standardized
    assert ax.get_title() == "Lasso by LARS: coefficient path"
    steps = [label.get_text().split() for label in ax.get_xticklabels()]
    assert [int(step[0]) for step in steps] == list(slopes.index)
    inside = set()
    for (_, move), (_, row) in zip(steps[1:], slopes[1:].iterrows()):
        assert (move[0] == "−") == (move[1:] in inside)
        inside ^= {move[1:]}
        assert set(row.index[row != 0]) <= inside
    assert "−" in {move[0] for _, move in steps[1:]}


@pytest.mark.parametrize("method", ["lars", "lasso"])
def test_each_optimum_is_what_its_rule_chooses(cars, method):
    path, rules = getattr(linmod, method)(FULL, cars), ["cp", "press"]
    for ax, rule in zip(path.plot("criteria", criteria=rules).axes, rules, strict=True):
        scores = (chosen := path.choose(rule)).selection.to_frame().score
        assert_allclose(ax.lines[0].get_ydata(), scores[ax.lines[0].get_xdata()])
        assert_allclose(ax.lines[1].get_xydata(), [[chosen.tuning, scores.min()]])


def test_criteria_of_a_stepwise_search(cars):
    record = lm(FULL, cars).step(direction="forward", criterion="f", enter=0.99).selection
    table = record.to_frame()
    best = [*table[["aic", "bic", "cp"]].idxmin(), table.adj_r_squared.idxmax()]
    assert [ax.lines[1].get_xdata()[0] for ax in record.plot("criteria").axes] == best


def test_a_criterion_without_a_value_is_left_out_or_refused(cars):
    wide = linmod.lars(FULL, cars.head(6))
    titles = [ax.get_title().split(":")[0] for ax in wide.plot("criteria").axes]
    assert titles == ["AIC", "Schwarz's BIC", "Adjusted R²"]
    with pytest.raises(LinmodError, match="No model has a value of 'cp'"):
        wide.plot("criteria", criteria=["aic", "cp"])


@pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")
@pytest.mark.parametrize(("seed", "noise"), [(0, 0.01), (1, 1), (2, 5)])
@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_a_validation_curve_shows_the_part_that_matters(method, seed, noise):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(40, 5)) + rng.normal(size=(40, 1))).add_prefix("x")
    data["y"] = 5000 * (data.x0 + data.x1 + noise * rng.normal(size=40))
    chosen = getattr(linmod, method)("y ~ .", data).choose("cv")
    ax = chosen.plot()
    curve = (ax.transData + ax.transAxes.inverted()).transform(ax.lines[0].get_xydata())
    heights = np.interp(np.linspace(0, 1, 100), *curve.T)
    assert 0 <= heights.min() < heights.max() <= 1
    assert np.mean(abs(heights - heights[0]) < 0.01 * np.ptp(heights)) < 0.4
    assert ax.get_xlim()[0] < chosen.tuning < ax.get_xlim()[1]
    assert not ax.yaxis.get_offset_text().get_text()


def test_subsets_chosen_by_their_error(cars):
    selection = lm(FULL, cars).best_subsets().best("cv", folds=3).selection
    table, (curve, ring) = selection.to_frame(), selection.plot().lines
    assert_allclose(curve.get_ydata(), table.sort_values("size").score)
    assert ring.get_ydata() == approx(table.score[table.chosen].to_numpy())


@pytest.mark.parametrize(
    ("method", "where"), [(linmod.ridge, {"value": 5}), (linmod.lasso, {"fraction": 0.5}), (linmod.lars, {"bound": 0})]
)
def test_a_fit_between_those_of_a_path_is_drawn_on_that_path(method, where, cars):
    model = method(FULL, cars).at(**where)
    whole = (linmod.lasso if method is linmod.lars else method)(FULL, cars)
    assert model.plot("criteria", criteria="bic").get_title() == whole.plot("criteria", criteria="bic").get_title()
    lines = model.plot("path").lines
    assert len(lines[0].get_xdata()) >= len(whole.coefs) and lines[-1].get_xdata()[0] == model.tuning


def test_one_fit_has_no_optimum(cars):
    with pytest.raises(LinmodError, match="one fit"):
        linmod.ridge(FULL, cars, k=0.25).plot("criteria")
