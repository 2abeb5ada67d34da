"""Slips that users make, each with a message that leads to the cure; and reports on a narrow console."""

import io
import sys

import numpy as np
import polars as pl
import pytest

import linmod
from linmod import DataError, FormulaError, LinmodError, lm


@pytest.mark.parametrize("call", [lm, linmod.model_matrix, linmod.ridge, lambda *given: linmod.lm_by(*given, "a")])
def test_the_data_before_the_formula(d, call):
    with pytest.raises(FormulaError, match=r"formula comes first.*lm\('y ~ x', data\)"):
        call(d, "y ~ x")


def test_a_name_in_use_is_not_suggested(cars):
    fit = lm("prix ~ puis + poids", cars)
    for call in (
        lambda: fit.predict({"puis": 80}),
        lambda: lm("prix ~ poids + puis", cars[["prix", "puis"]]),
        lambda: lm("prix ~ poids", cars).predict(cars.puis),
    ):
        with pytest.raises(DataError, match=r"no column 'poids'\. Columns"):
            call()
    with pytest.raises(DataError, match="Did you mean 'poid'"):
        fit.predict({"puis": 80, "poid": 1000})


@pytest.mark.parametrize("name", ["pre-test", "my score", "weight(kg)", "km/h", "2nd", "rate%", "x-z", "x-1"])
def test_a_name_that_needs_backticks(d, name):
    frame = d.assign(**{name: d.k})
    with pytest.raises(LinmodError) as refusal:
        lm(f"y ~ a + {name}", frame)
    assert f"`{name}`" in str(refusal.value)
    assert lm(f"y ~ `{name}`", frame).rss == lm("y ~ k", d).rss


def test_such_a_name_does_not_stop_what_was_meant(d):
    frame = d.assign(**{"x-z": d.k, "log(z)": d.k})
    assert lm("y ~ x + z + log(z) - z", frame).terms == ["x", "log(z)"]
    assert lm("y ~ I(x-z)", frame).rss == lm("y ~ I(x - z)", d).rss
    assert lm("y ~ x + z + I(x-z)", frame).rank == 3


def test_a_series_to_predict_is_a_column_or_a_row(cars):
    cars = cars.set_index("nom")
    fit = lm("prix ~ log(puis)", cars)
    assert fit.predict(cars.puis).index.equals(cars.index)
    for model in fit, linmod.ridge(fit.formula, cars, k=[0]).at(0):
        np.testing.assert_allclose(model.predict(cars.puis), fit.fitted)
        np.testing.assert_allclose(model.predict(pl.Series("puis", cars.puis)), fit.fitted)
        np.testing.assert_allclose(model.predict(cars.iloc[3]), fit.fitted.iloc[3])


@pytest.mark.parametrize("formula", ["y ~ x > 4 | k == 1", "flag | k ~ x", "y ~ x || k", "y ~ flag or k"])
def test_an_or_outside_brackets_is_refused(d, formula):
    for call in lambda: lm(formula, d), lambda: lm("y ~ x", d).update(formula):
        with pytest.raises(FormulaError, match=r"I\(a \| b\)"):
            call()


def test_a_random_slope_is_not_an_or(d):
    with pytest.raises(FormulaError, match="random effects"):
        lm("y ~ x + (1 + x | k)", d)


def test_a_bar_inside_brackets_is_or(d):
    fit = lm("y ~ x + z + (flag | k > 3)", d).update(". ~ . - z")
    assert lm(fit.formula, d).rss == fit.rss == pytest.approx(lm("y ~ x + I(flag | k > 3)", d).rss)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437"])
@pytest.mark.parametrize("lang", ["en", "fr"])
def test_reports_print_in_any_encoding(d, monkeypatch, encoding, lang):
    d["a"] = d.a.replace({"p": "été", "q": "東京"})
    fit = lm("y ~ x + a", d)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    with linmod.options(lang=lang):
        reports = [fit, fit.summary(), fit.test("x = 1"), fit.explain(), fit.anova().explain(), fit.check()]
        reports += [fit.summary(style="sas"), fit.effect_sizes(), fit.best_subsets(), linmod.lm_by("y ~ x", d, "a")]
        reports += [linmod.lasso("y ~ x + z", d).at(0.1).summary(), linmod.demos.sampling(replications=100)]
        print(*reports)
    assert len({len(line) for line in str(fit.lsmeans("a")).splitlines()[:4]}) == 1
    assert "0 '***' 0.001" in str(fit.summary()) or encoding == "cp1252"
    assert "東京" in fit.summary().to_html()
