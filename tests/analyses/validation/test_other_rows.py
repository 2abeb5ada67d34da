"""The error on held-out rows, and the stratified split that makes them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import reloaded, simulated

import linmod
from linmod import LinmodError, LinmodWarning, lm

TRAIN, TEST = simulated(), simulated(n=20, seed=1)
FORMULA = "log(y + 5) ~ poly(x, 2) + a + m + offset(z / 50)"


@pytest.mark.parametrize("weights", [None, "w"])
def test_the_errors_are_those_of_r(r, weights):
    code = f"""fit <- lm({FORMULA}, d, weights = {weights or "NULL"}, subset = k > 1)
        other <- subset(other, !is.na(m)); w <- with(other, {weights or "x^0"})
        y <- log(other$y + 5); e <- y - predict(fit, other); mse <- weighted.mean(e^2, w)
        spread <- weighted.mean((y - weighted.mean(y, w))^2, w)
        c(sum(w > 0), mse, sqrt(mse), weighted.mean(abs(e), w), 1 - mse / spread)"""
    fit, expected = lm(FORMULA, TRAIN, weights=weights, subset="k > 1"), r(code, d=TRAIN, other=TEST)
    as_least_squares = linmod.ridge(FORMULA, TRAIN, weights=weights, subset="k > 1").at(0)
    for model in (fit, as_least_squares, reloaded(fit), reloaded(as_least_squares)):
        assert_allclose(model.validate(TEST).to_frame().iloc[0], expected, rtol=1e-9)
    lazy = pl.from_pandas(TEST.drop(columns="o")).lazy()
    for data in (lambda: iter([TEST[:1], TEST[1:8], TEST[8:]]), lazy):
        assert_allclose(fit.validate(data).to_frame().iloc[0], expected, rtol=1e-9)
    assert f"could not be scored: {20 - int(expected[0])}" in str(fit.validate(TEST))


def test_a_model_of_a_path_has_the_score_that_chose_it():
    model = linmod.pls("y ~ x + z + a", TRAIN).choose("validation", data=TEST)
    assert_allclose(model.validate(TEST).mse, model.selection.to_frame()["score"].min())


def test_rows_of_an_empty_cell_are_left_out():
    def empty(rows):
        return (rows.a == "p") & (rows.b == "u")

    fit = lm("y ~ a * b", TRAIN[~empty(TRAIN)])
    with pytest.warns(LinmodWarning, match=f"leaves out {empty(TEST).sum()} of the rows"):
        assert_allclose(fit.validate(TEST).mse, fit.validate(TEST[~empty(TEST)]).mse)
    with pytest.raises(LinmodError, match="No row can be scored"):
        fit.validate(TEST[empty(TEST)])


def test_a_constant_response_has_no_r_squared():
    assert np.isnan(lm("y ~ x", TRAIN).validate(TEST.assign(y=0.1)).r_squared)


@given(st.lists(st.integers(2, 30), min_size=5, max_size=9), st.lists(st.integers(1, 3), min_size=2, max_size=4))
def test_each_part_has_its_share_of_each_group_to_within_a_row(counts, portions):
    data, shares = pd.DataFrame({"g": np.repeat(range(len(counts)), counts)}), np.divide(portions, sum(portions))
    parts = linmod.split(data, shares, stratify="g")
    assert list(map(len, parts)) == list(map(len, linmod.split(data, shares)))
    assert pd.concat(parts).sort_index().equals(data)
    for part in parts:
        assert part.index.is_monotonic_increasing
        assert (abs(np.bincount(part.g, minlength=len(counts)) - np.multiply(counts, len(part) / len(data))) < 1).all()


def test_strata_are_columns_or_labels_and_follow_the_seed():
    def first(stratify, seed=0):
        return linmod.split(TRAIN, [0.5, 0.5], stratify=stratify, seed=seed)[0].index.tolist()

    cells = TRAIN.a + TRAIN.b
    assert first(["a", "b"]) == first(cells) == first(cells.tolist()) != first(cells, seed=1)
    assert abs(TRAIN.m[first(TRAIN.a.where(TRAIN.m.notna()))].isna().sum() - TRAIN.m.isna().sum() / 2) < 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lm("y ~ x", TRAIN).validate(None), "use cross_validate"),
        (lambda: lm("y ~ x", TRAIN).validate(TEST.drop(columns="y")), "'y'"),
        (lambda: lm("y ~ x", TRAIN).validate(TEST.assign(y=np.nan)), "no complete row"),
        (lambda: lm("y ~ a", TRAIN).validate(TEST.assign(a="s")), "not fitted on"),
        (lambda: linmod.split(TRAIN, stratify="x"), "pd.qcut"),
        (lambda: linmod.split(TRAIN, stratify=True), "must be a column"),
        (lambda: linmod.split(TRAIN, stratify=["a", "flg"]), "flag"),
        (lambda: linmod.split(TRAIN, stratify=[1, 2]), "one for each row"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(LinmodError, match=message):
        call()


@pytest.mark.parametrize("formula", ["own ~ x + z", "y ~ x + own"])
def test_values_of_env_for_the_training_rows_never_score_others(formula):
    env, other = {"own": TRAIN.y.to_numpy() ** 2}, simulated(seed=1)
    fit = lm(formula, TRAIN, env=env)
    calls = [
        lambda: fit.validate(other),
        lambda: fit.best_subsets().best("validation", data=other.assign(own=1.0)),
        lambda: linmod.ridge(formula, TRAIN, env=env).choose("validation", data=other),
    ]
    for call in calls:
        with pytest.raises(LinmodError, match=r"own.* came from env"):
            call()


def test_constants_of_env_and_columns_that_it_repeats_do_follow():
    env = {"limit": 5, "y": TRAIN.y}
    assert lm("y ~ I(x > limit)", TRAIN, env=env).validate(TEST).mse == lm("y ~ I(x > 5)", TRAIN).validate(TEST).mse


def test_the_report_says_when_it_is_weighted():
    assert "weighted by z" in str(lm("y ~ x", TRAIN, weights="z").validate(TEST))
    assert "weighted" not in str(lm("y ~ x", TRAIN, weights=TRAIN.z).validate(TEST))
