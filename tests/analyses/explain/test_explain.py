"""Explanations: each printed formula is worked out again through predict, and must give its coefficient."""

import itertools
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from samples import simulated

from linmod import LinmodError, anova, lm, model_matrix

PIECE = re.compile(r"(−?) ?(?:([\d./]+) )?(?:∂[²³]?μ/((?:∂\w)+)|μ)(?:\[(.*?)\])?")
ELSEWHERE = {"a": "q", "b": "v", "o": "high", "x": 3.7, "z": -2.0}  # for variables that a formula does not name
TERMS = [":".join(term) for size in (1, 2, 3) for term in itertools.combinations("aboxz", size)]


def read(formula, data):
    """A printed sum of means and slopes, as weights on rows to predict."""
    rows, weights = [], []
    for sign, weight, slopes, cell in PIECE.findall(formula):
        choices = {name: [(value, 1)] for name, value in ELSEWHERE.items()}
        for name, level in (pair.split("=") for pair in cell.split(", ") if pair):
            levels = list(data[name].unique()) if level == "·" else [0.0 if level == "0" else level]
            choices[name] = [(one, 1 / len(levels)) for one in levels]
        choices |= {name: [(2.0, 1), (1.0, -1)] for name in slopes.replace("∂", "")}
        for point in itertools.product(*choices.values()):
            rows.append([value for value, _ in point])
            weights.append(float(Fraction(weight or 1)) * (-1 if sign else 1) * np.prod([w for _, w in point]))
    return pd.DataFrame(rows, columns=list(ELSEWHERE)), np.array(weights)


def check_formulas(fit, data):
    table = fit.explain().to_frame()
    whole = table[table.formula.str.contains("μ") & ~table.formula.str.endswith("…")]
    for row in whole.itertuples():
        rounded = re.search(r"\d\.\d", row.formula)
        points, weights = read(row.formula, data)
        assert fit.predict(points) @ weights == approx(row.estimate, abs=0.02 if rounded else 1e-8), row
    return len(whole)


@given(
    st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True),
    st.sampled_from(["", "0 + "]),
    st.sampled_from([None, "treatment", "sum", "helmert", "sas"]),
)
def test_any_model_is_explained_rightly(terms, intercept, contrasts):
    data = simulated(300)
    check_formulas(lm("y ~ " + intercept + " + ".join(terms), data, contrasts=contrasts), data)


@pytest.mark.parametrize("contrasts", ["treatment", "sum", "helmert", "poly", {"a": [[1, 0], [3, 1], [0, 2]]}])
@pytest.mark.parametrize("formula", ["y ~ a * b * x + z", "y ~ 0 + a / x + b", "y ~ a:b + o", "y ~ a / b + x * z"])
def test_every_estimated_coefficient_has_a_formula(formula, contrasts):
    data = simulated(200)
    fit = lm(formula, data, contrasts=contrasts)
    assert check_formulas(fit, data) == fit.rank


def test_an_empty_cell_changes_the_meaning(d):
    data = d[(d.a != "p") | (d.b != "v")]
    fit = lm("y ~ a * b", data)
    assert check_formulas(fit, data) == 5
    assert fit.explain().to_frame().formula["bv"] == "μ[a=r, b=v] − μ[a=r, b=u]"


@pytest.mark.parametrize(
    ("formula", "contrasts", "name", "words"),
    [
        ("y ~ a + x", None, "aq", "The difference, between a = q and the reference level p, in the mean of y."),
        ("y ~ a * x", "sas", "ap", "reference level r, in the mean of y, at x = 0."),
        ("y ~ a * x", None, "x", "The slope of y on x, at a = p."),
        ("y ~ a / x", None, "ar:x", "The slope of y on x, at a = r."),
        (
            "y ~ a * b",
            "sum",
            "a1",
            "the mean of all the levels, in the mean of y, averaged equally over the levels of b",
        ),
        ("y ~ o", None, "o.Q", "The trend of degree 2"),
        ("y ~ a:b", None, "aq:bu", "between the cells (a = q, b = u) and (a = r, b = v)"),
        ("y ~ x + I(x^2)", None, "x", "The weight of the column x in the curve"),
        ("y ~ x + z + I(x + z)", None, "z", "also carries the effect of the aliased I(x + z)."),
        ("y ~ x + z + I(x + z)", None, "I(x + z)", "Aliased"),
    ],
)
def test_words(d, formula, contrasts, name, words):
    assert words in lm(formula, d, contrasts=contrasts).explain().to_frame().meaning[name]


def test_equation_and_coding(d):
    text = str(lm("y ~ b * x + offset(z)", d, weights="w").explain())
    assert "y = β₀ + β₁ [b=v] + β₂ x + β₃ [b=v] × x + offset(z) + ε" in text
    assert "with u as the reference level" in text
    assert "σ²/w" in text
    assert "no reference level" in str(lm("y ~ 0 + a", d).explain())
    assert "y = ε" in str(lm("y ~ 0", d).explain())


def test_too_many_coefficients_are_refused(d, monkeypatch):
    monkeypatch.setattr("linmod.analyses.explain.coefficients.MAX_COEFFICIENTS", 2)
    with pytest.raises(LinmodError, match="this model has 3"):
        lm("y ~ a", d).explain()


@given(
    st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True),
    st.sampled_from(["", "0 + "]),
    st.sampled_from([1, 2, 3]),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")
def test_each_h0_gives_the_f_of_its_row(terms, intercept, kind, empty_cell):
    data = simulated(300)
    data = data[(data.a != "p") | (data.b != "v")] if empty_cell else data
    fit = lm("y ~ " + intercept + " + ".join(terms), data)
    table = fit.anova(type=kind)
    for row in table.explain().to_frame().query("df > 0").itertuples():
        formula, _, constraints = row.h0.partition(" with ")
        if constraints:
            rows = [as_row(text.removesuffix(" = 0"), fit, data) for text in constraints.split("; ")]
            f = fit.test(np.array(rows)).statistic ** (2 if row.df == 1 else 1)
        else:
            f = (lm(formula, data).rss - lm(row.h1, data).rss) / row.df / lm(row.error, data).sigma ** 2
        assert f == approx(table.to_frame().f[row.Index], rel=0.02 if "." in constraints else 1e-6, abs=1e-3), row


def as_row(text, fit, data):
    """A printed constraint as a row of L."""
    if "μ" in text:
        points, weights = read(text, data)
        both = pd.concat([points, data[list(ELSEWHERE)]], ignore_index=True).astype({"o": data.o.dtype})
        return weights @ model_matrix(fit.formula.removeprefix("y "), both).to_numpy()[: len(points)]
    pieces = re.findall(r"(−?) ?(?:([\d./e-]+) )?β\[(.*?)\]", text)
    weights = {name: float(Fraction(weight or 1)) * (-1 if sign else 1) for sign, weight, name in pieces}
    row = pd.Series(weights).reindex(fit.coef.index, fill_value=0.0)
    design = model_matrix(fit.formula, data)
    kept = fit.coef.notna()
    return row[kept].to_numpy() @ np.linalg.lstsq(design.loc[:, kept], design, rcond=None)[0]


def test_hypotheses_as_a_student_reads_them(d):
    fit = lm("y ~ a * b", d)
    assert list(fit.anova().explain().to_frame().h0) == ["y ~ 1", "y ~ a", "y ~ a + b"]
    assert list(fit.anova(type=2).explain().to_frame().h1) == ["y ~ a + b", "y ~ a + b", "y ~ a * b"]
    assert fit.anova(type=3).explain().to_frame().h0["b"] == "y ~ a * b with μ[b=v, a=·] − μ[b=u, a=·] = 0"
    assert "F differs from that of anova(H0, H1)" in str(fit.anova().explain())
    assert "Wald's F(2, 36) uses the HC1 covariance" in str(lm("y ~ a + b", d).robust("HC1").anova(type=3).explain())
    table = anova(lm("y ~ a", d), lm("y ~ 1", d), fit).explain().to_frame()
    assert table.loc[2].tolist() == ["y ~ 1", "y ~ a", 2, "y ~ a * b", 34]


@pytest.mark.parametrize(("curve", "column"), [("x + I(x^2)", "x"), ("poly(x, 2)", "poly(x, 2)1")])
def test_a_column_of_a_curve_is_not_called_its_slope(d, curve, column):
    fit = lm(f"y ~ b * ({curve}) + z", d)
    assert fit.explain().to_frame().formula[[column, "z"]].tolist() == [f"∂μ/∂{{{column}}}[b=u]", "∂μ/∂z"]
    for report in (fit.explain(), fit.anova(type=3).explain()):
        assert f"∂μ/∂{{{column}}}" in str(report)
        assert "A column in braces" in str(report)


def test_the_unit_of_a_date_is_stated(d):
    data = d.assign(when=pd.date_range("2020-01-01", periods=len(d)))
    assert ["1970" in str(lm(f"y ~ {x}", data).explain()) for x in ("when", "x")] == [True, False]


def test_hypotheses_keep_the_offset_and_the_rows(d):
    unit_slope = anova(lm("y ~ 1", d, offset="x"), lm("y ~ x", d)).explain()
    assert unit_slope.to_frame().loc[2, ["h0", "h1"]].tolist() == ["y ~ 1 + offset(x)", "y ~ x"]
    table = lm("y ~ a + x", d, offset="z / 2").anova(type=2)
    for row in table.explain().to_frame().itertuples():
        assert lm(row.h0, d).rss - lm(row.h1, d).rss == approx(table.to_frame().sum_sq[row.Index])
    assert "the same rows" not in str(table.explain())
    assert "the same rows" in str(lm("y ~ x + m", d).anova().explain())
