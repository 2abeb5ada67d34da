"""An effect is the model's own prediction, at the values that it states."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import reloaded, simulated

import linmod
from linmod import LinmodError, lm

DATA = simulated(n=120).assign(y=lambda d: d.y + 9, day=pd.date_range("2020-01-01", periods=120, freq="3D"))
DATA["treated"] = DATA.flag.astype(int)


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


def stated_rows(effect):
    return effect.to_frame().index.to_frame(index=False).assign(**effect.held)


@given(
    st.sampled_from(["ns(x, 3)", "poly(x, 2)", "cut(x, c(-9, 4, 6, 20))", "x + I(x > 5)", "cr(x, df=3) - 1"]),
    st.sampled_from(["+ a + log(z)", "* a + z", "* z + a", "+ a:z + offset(k / 9)"]),
    st.sampled_from([("y", lambda v: v), ("log(y)", np.exp), ("sqrt(y + 1)", lambda v: v**2 - 1)]),
    st.sampled_from([("x", None), ("x", "a"), ("x", "z"), ("a", None), ("a", "z"), ("z", "a")]),
)
def test_it_is_what_predict_gives(curve, rest, response, shown):
    fit = lm(f"{response[0]} ~ ({curve}) {rest}", DATA)
    effect = fit.effect(shown[0], by=shown[1], level=0.9, at=None if "x" in shown else {"x": 4.5})
    expected = response[1](fit.predict(stated_rows(effect), interval="confidence", level=0.9))
    assert_allclose(effect.to_frame()[["fit", "lwr", "upr"]], expected, rtol=1e-8)


def test_others_stand_at_their_means_and_commonest_levels_unless_given():
    fit = lm("y ~ x + z + a + factor(k) + I(b == 'v')", DATA)
    expected = {"z": pytest.approx(DATA.z.mean()), **{name: str(DATA[name].mode()[0]) for name in "akb"}}
    assert fit.effect("x").held == expected
    effect = fit.effect("x", at={"z": 2, "a": "q", "k": [1, 2]})
    assert (effect.held["z"], effect.held["a"], effect.averaged) == (2, "q", ["k"])
    assert "z = 2, a = q" in str(effect) and "z = 2, a = q" in effect.plot().texts[0].get_text()
    assert list(fit.effect("x").to_frame().index[[0, -1]]) == [DATA.x.min(), DATA.x.max()]


def test_a_second_number_has_three_values_or_its_own_two():
    fit = lm("y ~ x * z + x * treated", DATA)
    assert_allclose(
        fit.effect("x:z").to_frame().index.unique("z"), DATA.z.mean() + DATA.z.std() * np.r_[-1:2], atol=0.05
    )
    assert list(fit.effect(["x", "treated"]).to_frame().index.unique("treated")) == [0, 1]
    assert len(fit.effect("treated").to_frame()) == 2


def test_a_response_stays_as_fitted_on_request_or_if_it_cannot_be_undone():
    fit = lm("log(y) ~ x", DATA)
    assert_allclose(np.exp(fit.effect("x", type="link").to_frame()["upr"]), fit.effect("x").to_frame()["upr"])
    assert lm("tanh(y / 20) ~ x", DATA).effect("x").plot().get_ylabel() == "tanh(y/20)"
    assert fit.boxcox().model(0.5).effect("x").plot().get_ylabel() == "y"


def test_dates():
    fit = lm("y ~ day + a", DATA)
    effect = fit.effect("day")
    assert_allclose(effect.to_frame()["fit"], fit.predict(stated_rows(effect)))
    assert "2020-01-01" in str(effect) and "day = 2020-06" in str(fit.effect("a"))


def test_an_offset_follows_its_columns_however_it_is_given():
    fit, term = lm("y ~ x + flag", DATA, offset="x + log(z)"), lm("y ~ x + flag + offset(x + log(z))", DATA)
    for own in (fit, reloaded(fit)):
        effect = own.effect("x", by="flag", at={"z": 1})
        assert_allclose(effect.to_frame()["fit"], term.predict(stated_rows(effect)))
    assert lm("y ~ x", DATA, offset=DATA.z).effect("x").held == {"offset": pytest.approx(DATA.z.mean())}


def test_nested_factors_are_averaged():
    data = DATA.assign(town=DATA.a + DATA.b)
    effect = lm("y ~ x + a + town", data).effect("x", by="a")
    assert effect.averaged == ["town"] and effect.to_frame().notna().all(axis=None)


@pytest.mark.parametrize("call", [linmod.ridge, linmod.lasso, linmod.pls])
def test_a_shrunk_fit_has_a_curve_and_no_band(call):
    model = call("log(y) ~ poly(x, 2) * a + z", DATA).at(2 if call is linmod.pls else 0.001)
    for own in (model, reloaded(model)):
        effect = own.effect("x", by="a")
        assert_allclose(effect.to_frame()["fit"], np.exp(model.predict(stated_rows(effect))))
    assert not model.plot("effect", x="x").collections


def test_chunks_and_strata():
    chunked, whole = (lm("y ~ log(z) + a", data) for data in (lambda: iter([DATA[:50], DATA[50:]]), DATA))
    assert_allclose(chunked.effect("z").to_frame(), whole.effect("z").to_frame())
    oats = linmod.aov("Y ~ N * V + Error(B/V)", linmod.dataset("oats"))
    assert_allclose(oats.effect("N", by="V").to_frame(), oats.lsmeans("N:V").to_frame())


def test_the_plot_draws_the_frame():
    fit = lm("y ~ ns(x, 3) * a + z", DATA)
    ax, frame = fit.plot("effect", x="x", by="a"), fit.effect("x", by="a").to_frame()
    assert_allclose(np.concatenate([line.get_ydata() for line in ax.lines]), frame["fit"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["p", "q", "r"]
    assert len(ax.collections) == 3
    assert [ax.get_xlabel() for ax in fit.plot("effect").axes] == ["x", "a", "z"]
    limits = np.array(fit.effect("a").plot().collections[0].get_segments())[:, :, 1]
    assert_allclose(limits, fit.effect("a").to_frame()[["lwr", "upr"]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.effect("xx"), "Did you mean 'x'"),
        (lambda fit: fit.effect("x", by="x"), "two different"),
        (lambda fit: fit.effect("x:z", by="a"), "two different"),
        (lambda fit: fit.effect("x", at={"a": "s"}), "levels of a"),
        (lambda fit: fit.effect("x", type="log"), "'link', 'response'"),
        (lambda fit: fit.effect("x", by="z", at={"z": range(13)}).plot(), "13 curves"),
    ],
)
def test_errors(call, message):
    with pytest.raises(LinmodError, match=message):
        call(lm("y ~ x + z + a", DATA))
