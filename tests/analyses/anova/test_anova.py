"""Types II and III, and SAS's solution."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracle import lines
from samples import simulated

from linmod import LinmodError, LinmodWarning, anova, lm

SUM = "options(contrasts = c('contr.sum', 'contr.sum'))"
FORMULAS = ["y ~ a * b + m", "y ~ a * x + o", "y ~ a/b + x * z", "y ~ b * poly(x, 2) + offset(z)", "y ~ 0 + a + x"]


def scoped(code):
    return f"local({{old <- {SUM}; on.exit(options(old)); {code}}})"


@pytest.fixture
def holed():
    d = simulated(80, 3).astype({"o": str})
    return d[~((d.a == "q") & (d.o == "mid")) & ~((d.a == "r") & (d.o == "high"))]


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("kind", [2, 3])
def test_matches_car(r, d, formula, kind):
    expected = r(scoped(f"car::Anova(lm({formula}, d, weights = w), type = {kind})"), d=d)
    expected = expected.drop("(Intercept)", errors="ignore")
    table = lm(formula, d, weights="w").anova(type=kind).to_frame()
    assert list(table.index) == list(expected.index)
    assert_allclose(table[["sum_sq", "df", "f", "p"]], expected, rtol=1e-8)


def test_prints_as_car(r, d):
    assert lines(anova(lm("y ~ a * b + x", d), type=2)) == r.printed("car::Anova(lm(y ~ a * b + x, d))", d=d)


@pytest.mark.parametrize("formula", ["y ~ a * o + x", "y ~ a * o * b"])
def test_empty_cells(r, holed, formula):
    fit = lm(formula, holed, contrasts="helmert")
    assert_allclose(fit.anova(type=2).to_frame()[["sum_sq", "df"]], r(f"car::Anova(lm({formula}, d))[1:2]", d=holed))
    code = (
        "library(survival); d[c('a', 'b', 'o')] <- lapply(d[c('a', 'b', 'o')], factor); "
        f"f <- lm({formula}, d); sapply(c('a', 'o'), function(v) yates(f, v, method = 'sgtt')$test[, 'ss'])"
    )
    assert_allclose(fit.anova(type=3).sum_sq[:2], r(scoped(code).replace("contr.sum", "contr.SAS"), d=holed))


@given(
    st.integers(0, 999),
    st.sampled_from(["y ~ a * o * b", "y ~ a:o + x", "y ~ 0 + a + b * x", "y ~ a/o + b:x"]),
    st.sampled_from(["sum", "helmert", "poly", "sas"]),
)
def test_the_coding_changes_nothing(seed, formula, coding):
    d = simulated(50, seed)
    one, other = (
        lm(formula, d, weights="w", contrasts=name).summary(style="sas").glm for name in ("treatment", coding)
    )
    assert one.parameters == other.parameters
    assert_allclose(one.tables[1].sum_sq, other.tables[1].sum_sq, rtol=1e-7, atol=1e-9)
    for first, second in zip(one[2:], other[2:]):
        assert_allclose(first, second, rtol=1e-7, atol=1e-8)


def test_solution_is_least_squares_on_all_the_indicators(r, holed):
    code = (
        "Z <- with(d, cbind(1, outer(a, sort(unique(a)), '=='), outer(o, sort(unique(o)), '=='), x, "
        "outer(paste(a, o), sort(unique(paste(a, o))), '=='))); colnames(Z) <- seq_len(ncol(Z)); "
        "f <- lm(y ~ 0 + Z, d, weights = w); cbind(b = coef(f), se = sqrt(diag(vcov(f))))"
    )
    expected, found = r(code, d=holed).to_numpy(), lm("y ~ a * o + x", holed, weights="w").summary(style="sas").glm
    assert_allclose(found.estimate, np.nan_to_num(expected[:, 0]), atol=1e-9)
    assert_allclose(found.std_error, expected[:, 1])
    assert [term for (term, _), flag in zip(found.parameters, found.biased) if not flag] == [("x",)]


def test_an_interaction_alone_is_one_factor():
    d = simulated(120)
    crossed, single = lm("y ~ x + a:o", d), lm("y ~ x + interaction(a, o)", d)
    for kind in 1, 2, 3:
        assert crossed.anova(type=kind).df.tolist() == [1, 8]
        assert_allclose(crossed.anova(type=kind).sum_sq, single.anova(type=kind).sum_sq)


def test_dropping_the_intercept_of_a_factorial_changes_no_test(d):
    for kind in 2, 3:
        assert_allclose(lm("y ~ 0 + a + b", d).anova(type=kind).f, lm("y ~ a + b", d).anova(type=kind).f)


def test_a_factor_with_fewer_contrasts_keeps_them(d):
    fit = lm("y ~ C(o, poly, 1) + a", d)
    assert_allclose(fit.anova(type=3).f[0], fit.summary().t[1] ** 2)


def test_aliased_terms_have_no_test(d):
    with pytest.warns(LinmodWarning, match="Nothing about 'x', 'z', 'I.x - z.' is estimable"):
        table = lm("y ~ x + z + I(x - z) + a", d).anova(type=3)
    assert table.df.tolist() == [0, 0, 0, 2]
    assert_allclose(table.f, [np.nan] * 3 + [lm("y ~ x + z + a", d).anova().f[-1]])


def test_units_and_origins_do_not_matter(holed):
    expected = lm("y ~ a * o + b * x", holed).anova(type=2).f
    for x, y in (holed.x * 100 + 1.7e9, holed.y), (holed.x * 1e-40, holed.y * 1e60):
        assert_allclose(lm("y ~ a * o + b * x", holed.assign(x=x, y=y)).anova(type=2).f, expected, rtol=1e-6)


def test_a_full_factorial():
    d = pd.DataFrame(itertools.product("uv", repeat=7), columns=list("abcdefg"))
    d = d.assign(y=np.cos(np.arange(128.0) ** 2))
    fit = lm("y ~ b * c * d * e * f * g", d)
    assert_allclose(fit.anova(type=3).sum_sq, fit.anova().sum_sq)


def test_bad_type(d):
    with pytest.raises(LinmodError, match="type must be one of 1, 2, 3"):
        lm("y ~ x", d).anova(type="III")


@pytest.mark.parametrize("origin", [1e6, 1e7, 1.7e9])
def test_timestamps_crossed_with_factors_that_have_an_empty_cell(origin):
    d = simulated(150).query("a != 'p' or b != 'u'")
    plain, moved = (lm("y ~ a * b * x", data) for data in (d, d.assign(x=d.x + origin)))
    assert_allclose(moved.anova(type=2).f, plain.anova(type=2).f, rtol=1e-4)
    assert_allclose(moved.alias().to_frame(), plain.alias().to_frame(), rtol=1e-4)
    assert not np.isnan(moved.summary(style="sas").glm.estimate).any()
