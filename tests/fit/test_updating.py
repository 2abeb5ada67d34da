"""`update` gives the fit that a new call would."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import simulated

import linmod
from linmod import LinmodError, lm

DATA = simulated(n=50).set_axis([f"r{i}" for i in range(50)])
FORMULA = "y ~ ns(x, 2) + scale(z) + a"


def assert_same(found, expected):
    assert_allclose(found.coef, expected.coef)
    assert_allclose(found.std_errors, expected.std_errors)
    assert found.residuals.index.equals(expected.residuals.index)


@given(st.lists(st.sampled_from(list(DATA.index)), max_size=8), st.sampled_from(["text", "array", "series", "col"]))
def test_dropped_rows_were_never_there(labels, kind):
    weights = {"text": "w", "array": DATA.w.to_numpy(), "series": DATA.w[::-1], "col": pd.col("w") * 1}[kind]
    fit, rest = lm(FORMULA, DATA, weights=weights).robust(cluster=DATA.k.to_numpy()), DATA.drop(labels)
    assert_same(fit.update(drop=labels), lm(FORMULA, rest, weights="w").robust(cluster="k"))


def test_options_stay_change_or_go():
    fit = lm(FORMULA, DATA, weights="z", subset="k > 1", contrasts="sum")
    assert_same(fit.update(), fit)
    assert_same(fit.update(weights=None), lm(FORMULA, DATA, subset="k > 1", contrasts="sum"))
    assert_same(fit.update(subset=DATA.k < 4, contrasts=None), lm(FORMULA, DATA, weights="z", subset="k < 4"))
    assert_same(
        fit.update(". ~ x", data=DATA[["y", "x", "z", "k"]][9:]), lm("y ~ x", DATA[9:], weights="z", subset="k > 1")
    )
    assert_same(fit.update(". ~ f(x)", env={"f": np.sin}, subset=None), lm("y ~ sin(x)", DATA, weights="z"))
    assert_same(
        fit.update(weights=DATA.w, drop="r3", subset=None), lm(FORMULA, DATA.drop("r3"), weights="w", contrasts="sum")
    )


def test_between_memory_and_chunks():
    chunks = lambda: iter([DATA[:20], DATA[20:]])  # noqa: E731
    expected = lm("y ~ x + a", DATA, weights="z").coef
    assert_allclose(lm("y ~ x + a", DATA[:9], weights="z").update(data=chunks).coef, expected)
    assert_allclose(lm("y ~ x + a", chunks).update(weights="z").coef, expected)


def test_labels_of_other_kinds():
    expected = lm("y ~ x", DATA[2:]).coef
    assert_allclose(lm("y ~ x", pl.from_pandas(DATA)).update(drop=[0]).update(drop=[1]).coef, expected)
    assert_allclose(
        lm("y ~ x", DATA.set_axis(pd.date_range("2020", periods=50))).update(drop=["2020-01-01", "2020-01-02"]).coef,
        expected,
    )
    assert lm("y ~ x", DATA.set_index(["a", "b"]).sort_index()).update(drop=("p", "u")).nobs == 50 - len(
        DATA.query("a == 'p' and b == 'u'")
    )


def test_vectors_of_env_lose_the_same_rows():
    env = {"Y": DATA[["y", "z"]][::-1], "v": DATA.x.to_numpy()}
    found, expected = lm("Y ~ v", DATA, env=env).update(drop=["r0"]), lm("cbind(y, z) ~ x", DATA[1:])
    assert_allclose(found.coef, expected.coef)
    assert_allclose(lm("cbind(y, z) ~ x", DATA).update(data=DATA[1:]).coef, expected.coef)


@pytest.mark.parametrize("change", [{"data": DATA[DATA.k > 1]}, {"subset": "k > 1"}])
def test_gls_numbers_its_rows_again(change):
    assert linmod.gls("y ~ x", DATA).update(**change).rho == pytest.approx(linmod.gls("y ~ x", DATA[DATA.k > 1]).rho)


def test_rows_dropped_from_a_series_leave_gaps():
    holed = linmod.gls("y ~ x", DATA.assign(y=DATA.y.mask(DATA.k == 1)))
    assert linmod.gls("y ~ x", DATA).update(drop=DATA.index[DATA.k == 1]).rho == pytest.approx(holed.rho)


def test_a_search_stays_with_its_table_and_is_repeated_under_the_new_options():
    full = "y ~ x + z + a + k + flag"
    chosen = lm(full, DATA).step()
    again, expected = chosen.update(weights="z", drop="r0"), lm(full, DATA[1:], weights="z").step()
    assert "chosen by a search" in str(again.summary())
    assert again.cross_validate(5).mse == pytest.approx(expected.cross_validate(5).mse)
    assert chosen.update(data=simulated(seed=1)).selection is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.update(drop=["r1", "s1"]), "no row has 's1'"),
        (lambda fit: fit.update(drop=3), "by position"),
        (lambda fit: fit.update(drop=DATA.k > 1), "use subset="),
        (lambda fit: fit.update(drop=DATA.index), "no rows"),
        (lambda fit: fit.update(weights=DATA.z).update(data=DATA), "Pass weights= again"),
        (lambda fit: fit.robust(cluster=DATA.k).update(data=DATA), "cluster was given as values"),
        (lambda fit: fit.gls(order=np.arange(50)).update(data=DATA), "order was given as values"),
        (lambda fit: fit.update("~ v", env={"v": DATA.z}).update(data=DATA[::-1]), "'v' came from env"),
        (lambda fit: fit.update(DATA), "comes first and is text"),
        (lambda fit: fit.update(rows=DATA), "no keyword 'rows'"),
    ],
)
def test_errors(call, message):
    with pytest.raises(LinmodError, match=message):
        call(lm("y ~ x", DATA))


def test_the_design_has_the_rows_of_the_fit():
    fit = lm("y ~ m + a", DATA, subset="k > 1")
    assert fit.model_matrix().equals(linmod.model_matrix("y ~ m + a", DATA[DATA.k > 1]).dropna())
    assert linmod.ridge("y ~ m + a", DATA, subset="k > 1").model_matrix().equals(fit.model_matrix())
