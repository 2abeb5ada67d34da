"""The explanation of a test agrees with its table, and its rejection region with its p-value."""

import pickle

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

ALPHAS = st.sampled_from([0.001, 0.05, 0.2, 0.7])
KINDS = {
    "plain": lambda d: lm("y ~ x + m + a", d),
    "clustered": lambda d: lm("y ~ x + m", d).robust(cluster="k"),
    "normal": lambda d: (fit := lm("y ~ x + m", d)).robust(vcov=fit.vcov(), df=np.inf),
    "no intercept": lambda d: lm("y ~ 0 + x + m", d),
    "absorbed": lambda d: lm("y ~ x + m | a", d),
    "rlm": lambda d: linmod.rlm("y ~ x + m", d),
    "loaded": lambda d: reloaded(lm("y ~ x + m", d)),
}


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def test_the_critical_values_are_rs(cars, r):
    fit = lm("prix ~ puis + poids", cars)
    found = [
        *fit.summary().explain(alpha=0.01).to_frame()["critical"][-2:],
        *fit.test("puis = 100", alternative="less", level=0.9).explain().to_frame()["critical"],
        *fit.test(["puis", "poids"], adjust="bonferroni").explain().to_frame()["critical"][-2:],
    ]
    assert_allclose(found, r("c(qt(.995, 15), qf(.99, 2, 15), qt(.9, 15), qt(1 - .05 / 4, 15), qf(.95, 2, 15))"))


@given(st.sampled_from(list(KINDS)), st.integers(0, 1000), ALPHAS, st.sampled_from(["r", "sas"]))
def test_a_summary_is_explained_row_by_row(kind, seed, alpha, style):
    summary = KINDS[kind](simulated(seed=seed)).summary(style=style)
    found, table = summary.explain(alpha=alpha).to_frame(), summary.to_frame()
    assert list(found.index) == [*table.index, "(joint)"]
    assert_allclose(found["statistic"], [*table["t"], summary.f])
    assert_allclose(found["p"], [*table["p"], summary.f_p])
    assert found["rejected"].equals(found["statistic"].abs() > found["critical"])
    assert str(summary.explain(alpha=alpha)).count("H0 is rejected") == found["rejected"].sum()


@given(st.integers(0, 1000), ALPHAS, st.sampled_from([None, "bonferroni", "sidak", "scheffe"]))
def test_the_region_follows_the_adjustment(seed, alpha, adjust):
    test = lm("y ~ x + m + a", simulated(seed=seed)).test(["x = 1", "m", "aq - ar = 2"], adjust=adjust)
    found = test.explain(alpha=alpha).to_frame()
    assert found["rejected"].equals(found["statistic"].abs() > found["critical"])


@given(st.integers(0, 1000), ALPHAS, st.sampled_from(["less", "greater", "two-sided"]))
def test_the_drawn_region_has_the_area_alpha_and_holds_a_rejected_statistic(seed, alpha, side):
    test = lm("y ~ x", simulated(seed=seed)).test("x = 1", alternative=side)
    ax = test.plot(alpha=alpha)
    x, density = ax.lines[0].get_data()
    spans = [(patch.get_x(), patch.get_x() + patch.get_width()) for patch in ax.patches]
    plt.close("all")

    def inside(t):
        return np.any([(low <= t) & (t <= high + 1e-9) for low, high in spans], axis=0)

    assert np.trapezoid(density * inside(x), x) == pytest.approx(alpha, abs=0.006)
    assert inside(np.clip(test.statistic, x[0], x[-1])) == (test.p <= alpha)


def test_the_words(cars):
    fit = lm("prix ~ puis + poids", cars)
    assert str(fit.test("puis = 100", alternative="greater").explain()).splitlines()[3:10] == [
        "puis",
        "H0: puis = 100",
        "H1: puis > 100",
        "Under H0, t = (estimate − 100) / standard error follows Student's law t(15).",
        "At the 5% level, the rejection region is t > 1.753.",
        "Here t = (172.97 − 100) / 72.42 = 1.008.",
        "p = 0.1648, so H0 is not rejected at the 5% level.",
    ]
    joint = fit.summary().explain().to_frame().loc["(joint)"]
    assert list(joint[:3]) == ["β[puis] = 0 and β[poids] = 0", "β[puis] ≠ 0 or β[poids] ≠ 0", "F(2, 15)"]
    french = str(fit.test("(Intercept) + 0.5*puis = 1.5").explain().report(lang="fr", decimal=","))
    assert "(Constante) + 0,5*puis = 1,5" in french


def test_a_p_value_near_the_level_shows_its_side(cars):
    test = lm("prix ~ puis + poids", cars).test("puis = 0")
    assert "p = 0.030509, so H0 is rejected at the 3.051% level" in str(test.explain(alpha=0.03051))


def test_an_analysis_of_variance_concludes(cars):
    fit = lm("prix ~ puis + poids", cars)
    assert "Here F = 2.331.\np = 0.1476, so H0 is not rejected at the 5% level." in str(fit.anova().explain())
    assert "p = 0.1476, so H0 is rejected at the 20%" in str(
        linmod.anova(fit.update(". ~ puis"), fit).explain(alpha=0.2)
    )


def test_rows_without_a_test_say_so(d):
    explained = lm("y ~ x + I(2 * x)", d).summary().explain()
    assert str(explained).count("There is no test") == 1
    with pytest.raises(LinmodError, match="no test to draw"):
        explained.plot(row="I(2 * x)")
    assert str(lm("y ~ x", d[:2]).summary().explain()).count("no degree of freedom") == 3
    assert lm("y ~ 0", d).summary().explain().to_frame().empty


def test_holm_has_no_fixed_region(d):
    test = lm("y ~ x + z", d).test(["x", "z"], adjust="holm")
    assert str(test.explain()).count("rejection region") == 1
    with pytest.raises(LinmodError, match="no fixed rejection region"):
        test.plot(row="x")


def test_a_statistic_far_out_is_marked_at_the_edge(d):
    ax = lm("y ~ x", d).test("x = 1000").plot()
    assert ax.get_xlim()[0] > -5 and ax.lines[-1].get_xdata()[0] == ax.get_xlim()[0]


@pytest.mark.parametrize("alpha", [0, 5, "0.05"])
def test_alpha_is_a_probability(alpha, d):
    fit = lm("y ~ x", d)
    for report in (fit.summary(), fit.test("x"), fit.anova()):
        with pytest.raises(LinmodError, match="alpha"):
            report.explain(alpha=alpha)


def test_it_can_be_pickled(d):
    explained = lm("y ~ x + z", d).test(["x", "z"]).explain()
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(explained)).to_frame(), explained.to_frame())


def test_a_long_hypothesis_is_named_rather_than_cut(cars):
    fit = lm("prix ~ cyl + puis + lon + lar + poids + vitesse", cars)
    assert fit.summary().explain().plot().get_title() == "H0: all the slopes are 0"
    assert fit.test(["puis = 1", "lon"]).plot().get_title() == "H0: puis = 1 and lon = 0"
