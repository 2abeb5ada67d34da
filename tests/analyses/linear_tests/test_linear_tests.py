"""Linear hypotheses and confidence regions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import simulated

from linmod import FormulaError, LinmodError, LinmodWarning, lm

FIT = lm("y ~ x + z + a", simulated())


@pytest.mark.parametrize("formula", ["y ~ x + m + a", "y ~ 0 + x * a + offset(z)", "y ~ a + x + I(k == 1 & z > 7)"])
def test_wald_matches_car(r, d, formula):
    code = f"car::linearHypothesis(lm({formula}, d, weights = w), c('2*x - aq = 1e-3', 'ar = 0.5'))[2, 5:6]"
    found = lm(formula, d, weights="w").test(["2*x - aq = 1e-3", "ar = 0.5"])
    assert_allclose([found.statistic, found.p], r(code.replace("1e-3", "0.001"), d=d).iloc[0])


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_student_matches_t_test(r, d, alternative):
    code = f"h <- t.test(d$y, mu = 8, alternative = '{alternative.replace('-', '.')}', conf.level = 0.9)"
    found = lm("y ~ 1", d).test("(Intercept) = 8", alternative=alternative, level=0.9)
    expected = r(code + "; c(h$statistic, h$parameter, h$p.value, h$conf.int)", d=d)
    assert_allclose([found.statistic, found.df, found.p, *found.to_frame().iloc[0, -2:]], expected)


@pytest.mark.parametrize(
    "given",
    [
        [["x - z = 0", "z = 1"]],
        ["x = z = 1"],
        ["1 == z, (x - 1)/4 = 0"],
        [["x", "z"], 1],
        [["x = 1", "2z = 2", "x + z = 2"]],
        [np.eye(5)[1:3], [1, 1]],
    ],
)
def test_spellings_of_one_hypothesis(given):
    found = FIT.test(*given)
    assert found.df == (2, 35)
    assert_allclose(found.statistic, FIT.test(["x = 1", "z = 1"]).statistic)


def test_names_hold_any_sign(d):
    d = d.assign(age=d.a.map({"p": "-", "q": "35-44", "r": "35-44 = old"}).astype("category"), **{"my x": d.x})
    fit = lm("y ~ age * `my x` + poly(z, 2) + I(k == 1)", d)
    for name, t in fit.summary().to_frame()["t"].items():
        assert_allclose(fit.test(f"3*{name}-{name}=0").statistic, t)


@given(st.lists(st.integers(-999, 999), min_size=5, max_size=5).filter(any))
def test_a_label_reads_back_as_its_row(weights):
    row = np.array(weights) / 8
    assert FIT.test(FIT.test(row).to_frame().index[0]).equations.rows.tolist() == [row.tolist()]


@given(st.text("xzaq12.e+-*/()=<,^` ", max_size=12))
def test_any_text_is_a_test_or_a_clear_error(text):
    try:
        assert not FIT.test(text).p > 1
    except LinmodError as error:
        assert "^" in str(error) or "contradicts" in str(error)


@pytest.mark.parametrize(
    ("text", "message", "carets"),
    [
        ("x + aqq = 0", "no coefficient 'aqq'. Did you mean 'aq'", "    ^^^"),
        ("x * z = 0", "must be linear", "  ^"),
        ("x / 0 = 1", "divides by zero", "  ^"),
        ("x > 0", "pass alternative=", "  ^"),
        ("(x = 0", "closing bracket", "   ^"),
        ("x = x", "needs a coefficient", "^^^^^"),
    ],
)
def test_errors_point_at_the_fault(text, message, carets):
    with pytest.raises(FormulaError, match=message) as caught:
        FIT.test(text)
    assert str(caught.value).splitlines()[-1] == "  " + carets


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FIT.test(["x = 0", "2*x = 1"]), "contradicts"),
        (lambda: FIT.test(np.eye(3)), "a column for each of the 5"),
        (lambda: FIT.test(np.eye(5), [1, 2]), "5 rows"),
        (lambda: FIT.test({"xx": 1}), "no coefficient 'xx'"),
        (lambda: FIT.test(["x", "z"], alternative="less"), "no side"),
        (lambda: FIT.test("(" * 500 + "x"), "nested more than"),
        (lambda: FIT.confidence_region(["x", "2*x"]), "flat"),
        (lambda: FIT.confidence_region(["x", "z"]).contains([1]), "a finite number for each"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(LinmodError, match=message):
        call()


def test_only_estimable_functions_are_tested(d):
    fit = lm("y ~ x + z + I(x - z) + a", d)
    assert_allclose(fit.test("x + I(x - z) = 1").p, FIT.test("x = 1").p)
    with pytest.warns(LinmodWarning, match="'x' is not estimable"):
        found = fit.test(["x = 0", "aq = 0"])
    assert np.isnan(found.p)
    assert found.to_frame()["p"].isna().tolist() == [True, False]


@pytest.mark.parametrize("adjust", ["bonferroni", "scheffe"])
def test_simultaneous_intervals(adjust):
    assert_allclose(FIT.test(np.eye(5), adjust=adjust).to_frame()[["lwr", "upr"]], FIT.confint(adjust=adjust))


@pytest.mark.parametrize("names", [["x"], ["(Intercept)", "x"], ["x", "z", "aq - ar"]])
def test_the_boundary_is_where_the_test_just_rejects(d, names):
    fit = lm("y ~ x + z + m + a", d, weights="w")
    region = fit.confidence_region(names, level=0.9)
    for point in region.boundary(5).to_numpy():
        assert_allclose(fit.test(names, point).p, 0.1)
        assert region.contains(dict(zip(names, point)))
        assert not region.contains(point + (point - region.estimate) / 1000)
