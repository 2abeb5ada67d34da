"""`lm_by` equals `lm` on each group."""

import datetime
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import simulated

from linmod import LinmodError, LinmodWarning, lm, lm_by


def grouped(seed, n=300):
    """Groups from one row to dozens, so that some are singular, too small, or lack a level."""
    return simulated(n, seed).assign(g=np.random.RandomState(seed).geometric(0.2, n))


FORMULAS = [
    "y ~ x + z",
    "y ~ x * a + m",
    "y ~ 0 + flag + z",
    "y ~ poly(x, 2)",
    "y ~ k + I(1e9 + z) + offset(x)",
    "y ~ scale(z) + relevel(a, 'q') + I(2 * z)",
    "y ~ 1",
]


@given(st.sampled_from(FORMULAS), st.integers(0, 100), st.sampled_from([None, "w"]))
def test_each_group_equals_lm(formula, seed, weights):
    frame = grouped(seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LinmodWarning)
        table = lm_by(formula, frame, by="g", weights=weights).to_frame()
        for key, rows in frame.groupby("g"):
            try:
                expected = lm(formula, rows, weights=weights).summary().to_frame()
            except LinmodError:
                assert table.loc[key].isna().all(axis=None)
            else:
                pd.testing.assert_frame_equal(table.loc[key], expected, rtol=1e-8, atol=1e-12, check_names=False)


def test_it_maps_groups_to_models(d):
    fits = pickle.loads(pickle.dumps(lm_by("y ~ .", d[["y", "x", "a", "b"]], by=["a", "b"])))
    assert list(fits) == [(a, b) for a in "pqr" for b in "uv"]
    assert str(fits["q", "u"].anova()) == str(lm("y ~ x", d.query("a == 'q' and b == 'u'")).anova())
    assert fits.to_frame().index.names == ["a", "b", "coefficient"]
    assert ("z", "u") not in fits


def test_a_group_that_cannot_be_fitted_is_named(d):
    d.loc[d.a == "q", "b"] = "u"
    with pytest.warns(LinmodWarning, match=r"'q'.*one level"):
        fits = lm_by("y ~ b", d, by="a")
    with pytest.raises(LinmodError, match="In group 'q'"):
        fits["q"]


def test_levels_nested_in_the_groups(d):
    d.attrs["source"] = "simulated"
    table = lm_by("y ~ cell", d.assign(cell=d.a + d.b), by="a", contrasts={"cell": [-1, 1]}).to_frame()
    np.testing.assert_allclose(table.estimate, lm_by("y ~ b", d, by="a", contrasts="helmert").to_frame().estimate)


def test_rows_without_a_group_are_left_out(d):
    d.loc[:3, "a"] = [None, "", " ", None]
    expected = lm_by("y ~ x", d[4:], by="a").to_frame()
    pd.testing.assert_frame_equal(lm_by("y ~ x", d, by="a").to_frame(), expected)
    np.testing.assert_allclose(lm_by("y ~ x", pl.from_pandas(d), by="a").to_frame(), expected)


@pytest.mark.parametrize("store", [pa.table, lambda d: pa.table(d).to_pandas(types_mapper=pd.ArrowDtype)])
def test_arrow_categories_keep_their_order(d, store):
    assert list(lm_by("y ~ x", store(d), by="o")) == ["low", "mid", "high"]


@pytest.mark.parametrize("store", [pd.DataFrame, pl.from_pandas, pa.table])
def test_a_date_finds_its_group(d, store):
    fits = lm_by("y ~ x", store(d.assign(day=[datetime.date(2024, 1, k) for k in d.k])), by="day")
    assert fits[datetime.date(2024, 1, 2)].nobs == fits[pd.Timestamp("2024-01-02")].nobs == (d.k == 2).sum()
    with pytest.raises(KeyError, match=r"no group 'x'.*2024"):
        fits["x"]


def test_values_too_small_to_square_are_refused_as_by_lm(d):
    with pytest.raises(LinmodError, match="too small"):
        lm_by("y ~ I(x * 1e-170)", d, by="a")


def test_an_export_has_every_group():
    frame = simulated(400).assign(t=[f"<{i % 40}>_" for i in range(400)])
    fits = lm_by("y ~ x", frame, by="t")
    assert fits.to_html().count("(Intercept)") == fits.to_markdown().count("(Intercept)") == 40
    assert "&lt;39&gt;_" in fits.to_html()
    assert r"\_" in fits.to_latex()
    assert 0 < fits._repr_html_().count("(Intercept)") < 40


def test_a_groups_model_holds_its_own_rows_alone():
    x = np.arange(40_000.0) % 7
    rows = {
        "g": np.arange(40_000) // 20_000,
        "x": x,
        "y": np.cos(np.arange(40_000)),
        "who": np.repeat(list("abcd"), 10_000),
    }
    rows["who"] = np.strings.add("patient ", rows["who"])
    fit = lm_by("y ~ x + who", rows, by="g")[0]
    before = fit.residuals
    x[:] = 0
    stored = pickle.dumps(fit)
    assert b"patient b" in stored
    assert b"patient c" not in stored
    pd.testing.assert_series_equal(pickle.loads(stored).residuals, before)


def test_a_groups_model_is_out_of_reach_of_later_edits():
    rows = dict(zip("yxz", np.random.default_rng(0).normal(size=(3, 30_000))), g=np.arange(30_000) % 3)
    fits = lm_by("y ~ x", rows, by="g")
    first = fits[0]
    expected = fits[0].update(". ~ . + z").coef
    rows["z"][:] = 1.0
    pd.testing.assert_series_equal(first.update(". ~ . + z").coef, expected)
