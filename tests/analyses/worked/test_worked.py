"""The worked computation has R's matrices, and every line of arithmetic that it prints is true."""

import contextlib
import io
import re
from xml.etree import ElementTree

import docx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import reloaded, simulated
from scipy import stats

import linmod
from linmod import LinmodError, lm
from linmod.output.equations import Equation, Fraction, Matrix, Root

MODELS = {
    "plain": ("y ~ x + z", {}),
    "factors": ("y ~ x + a * b", {}),
    "weights": ("y ~ x + a", {"weights": "w"}),
    "gaps and an offset": ("y ~ x + m + offset(z)", {}),
    "aliased": ("y ~ x + I(2 * x) + z", {}),
    "no intercept": ("y ~ 0 + x + z", {"weights": "z"}),
    "negative mean": ("I(y - 50) ~ x", {}),
    "intercept alone": ("y ~ 1", {}),
}
ARITHMETIC = re.compile(r"(?:[-+−×/()².\d\s]|(?<=\d)e)+")


def value(side, fit):
    """Of a side that is all numbers; None if it has a symbol or a gap."""
    match side:
        case Matrix(rows):
            return np.array(rows, dtype=float) if all(ARITHMETIC.fullmatch(" ".join(row)) for row in rows) else None
        case [Matrix() as left, *sign, Matrix() as right]:
            left, right = value(left, fit), value(right, fit)
            return None if left is None or right is None else left - right if sign else left @ right
        case str() if tail := re.fullmatch(r"2 P\(T > ([-\d.e+]+)\)", side):
            return 2 * stats.t.sf(float(tail[1]), fit.df_residual)
    code = written(side)
    return eval(code.translate({ord("−"): "-", ord("×"): "*", ord("²"): "**2"})) if is_arithmetic(code) else None


def is_arithmetic(code):
    return ARITHMETIC.fullmatch(code.replace("**", ""))


def written(side):
    match side:
        case Fraction(top, bottom):
            return f"(({written(top)}) / ({written(bottom)}))"
        case Root(inside):
            return f"({written(inside)})**0.5"
        case list():
            return " ".join(map(written, side))
    return str(side)


def equations(steps):
    return [block for block in steps._document() if isinstance(block, Equation)]


@pytest.mark.parametrize("name", ["plain", "factors", "weights", "aliased", "no intercept"])
def test_the_matrices_are_rs(name, d, r):
    formula, options = MODELS[name]
    steps = lm(formula, d, **options).worked()
    setup = (
        f"f <- lm({formula}, d, weights = {options.get('weights', 'rep(1, 40)')}); w <- weights(f); "
        "x <- model.matrix(f)[w > 0, !is.na(coef(f))]; y <- d$y[w > 0]; w <- w[w > 0]; "
    )
    pd.testing.assert_frame_equal(steps.xtx, r(setup + "crossprod(x, w * x)", d=d), rtol=1e-11)
    pd.testing.assert_frame_equal(steps.xtx_inverse, r(setup + "summary(f)$cov.unscaled", d=d), rtol=1e-9)
    assert_allclose(steps.xty, r(setup + "crossprod(x, w * y)", d=d), rtol=1e-11)
    assert_allclose(np.diag(steps.hat), r(setup + "hatvalues(f)", d=d), rtol=1e-9)


@given(st.sampled_from(list(MODELS)), st.integers(0, 1000), st.integers(20, 30))
def test_every_line_of_arithmetic_is_true(name, seed, n):
    formula, options = MODELS[name]
    fit = lm(formula, simulated(n, seed), **options)
    checked = 0
    for equation in equations(fit.worked(size=50, digits=15)):
        *others, last = [found for side in equation.sides if (found := value(side, fit)) is not None] or [None]
        for other in others:
            assert_allclose(other, last, rtol=1e-8, atol=1e-9)
            checked += 1
    assert checked == 5 + 3 * fit.rank + 3 * (fit.rank > 1)


@pytest.mark.parametrize("name", MODELS)
def test_it_arrives_at_the_figures_of_the_fit(name, d):
    formula, options = MODELS[name]
    fit = lm(formula, d, **options)
    steps = fit.worked(size=50, digits=15)
    found = {equation.sides[0]: value(equation.sides[-1], fit) for equation in equations(steps)}
    assert_allclose(found["β̂"].ravel(), fit.coef.dropna())
    assert_allclose([found["RSS"], found["σ̂"]], [fit.rss, fit.sigma])
    assert_allclose([v for k, v in found.items() if k.startswith("σ̂(")], fit.std_errors.dropna())
    if fit.rank > 1:
        assert_allclose([found[k] for k in ("R²", "R̄²", "F")], [fit.r_squared, fit.adj_r_squared, fit.summary().f])
    rows = steps.x.index
    assert_allclose((steps.y - steps.hat @ steps.y).squeeze(), fit.residuals[rows], atol=1e-10)
    assert_allclose(found["X"], steps.x)
    pd.testing.assert_frame_equal(steps.to_frame(), fit.summary().to_frame())


@pytest.mark.parametrize("weights", [None, "z"])
def test_short_sums_are_written_whole(weights, d):
    fit = lm("y ~ x", d[:3], weights=weights)
    sums = [one for one in equations(fit.worked(digits=15)) if one.sides[0] in ("RSS", "TSS")]
    assert_allclose([value(one.sides[2], fit) for one in sums], [fit.rss, fit.rss / (1 - fit.r_squared)])


def test_a_robust_model_shows_its_own_covariance(d):
    fit = lm("y ~ x + z", d).robust("HC1")
    steps = fit.worked(digits=15)
    found = {equation.sides[0]: value(equation.sides[-1], fit) for equation in equations(steps)}
    assert_allclose(found["V"], fit.vcov())
    assert_allclose([found["σ̂(β̂₁)"], found["F"]], [fit.std_errors["x"], fit.summary().f])
    assert "HC1" in str(steps)


def test_large_matrices_are_shortened_and_keep_their_ends():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(6000, 40))).add_prefix("v")
    fit = lm("v0 ~ .", data)
    steps = fit.worked()
    x = next(one.sides[1].rows for one in equations(steps) if one.sides[0] == "X")
    assert (len(x), len(x[0]), x[-2][-2]) == (7, 7, "⋱")
    assert float(x[-1][-1]) == pytest.approx(data.iloc[-1, -1], rel=1e-5)
    assert "β₃₉" in str(steps) and len(str(steps).splitlines()) < 250
    with pytest.raises(LinmodError, match=r"limit is 5,000 rows.*influence"):
        _ = steps.hat


def test_orthogonal_columns_have_exact_zeros():
    steps = lm("breaks ~ wool * tension", linmod.dataset("warpbreaks"), contrasts="helmert").worked()
    assert np.count_nonzero(steps.xtx) == np.count_nonzero(steps.xtx_inverse) == 6


def test_a_model_without_rows_starts_from_its_products(d):
    fit = lm("y ~ x + a", d)
    for other in (reloaded(fit), lm("y ~ x + a", lambda: iter([d[:20], d[20:]]))):
        assert_allclose(other.worked().xtx, fit.worked().xtx)
        assert "rows are not shown" in str(other.worked())
        assert str(other.worked()).endswith(str(fit.worked()).partition("The overall test")[2])
    with pytest.raises(LinmodError, match="rows"):
        _ = reloaded(fit).worked().x


def test_it_stops_where_no_degree_of_freedom_is_left(d):
    text = str(lm("y ~ x", d[:2]).worked())
    assert "With n = p" in text and "σ̂" not in text


def test_bad_requests_are_refused(d):
    with pytest.raises(LinmodError, match="size"):
        lm("y ~ x", d).worked(size=2)
    with pytest.raises(LinmodError, match="1 to 2,000 coefficients"):
        lm("y ~ 0", d).worked()


def test_it_is_typeset_in_every_format(cars):
    steps = lm("prix ~ puis + poids", cars).worked()
    variance = r"\frac{\mathrm{RSS}}{n - p} = \frac{230064636}{18 - 3} = 15337642"
    assert variance in steps._repr_markdown_() and steps._repr_html_ is None
    assert variance in steps.to_latex() and "U+" not in steps.to_latex()
    assert r"-3.89336{\cdot}10^{-5}" in steps.to_markdown()
    page = ElementTree.fromstring(steps.to_html().replace("<br>", "<br/>"))
    assert ["".join(part.itertext()) for part in page.findall(".//mfrac")[1]] == ["230064636", "18 − 3"]
    steps.to_docx(file := io.BytesIO())
    assert len(docx.Document(file).element.xpath("//m:f")) == len(page.findall(".//mfrac"))


def test_french_has_its_symbols_and_its_comma(cars):
    steps = lm("prix ~ puis + poids", cars).worked(lang="fr", decimal=",")
    assert r"\mathrm{SCR}" in steps.to_markdown() and "172{,}967" in steps.to_markdown()
    assert not re.search(r"\d\.\d", str(steps))


def test_names_stay_out_of_the_formulas(d):
    text = lm(r"y ~ `$a$ \(b\)`", d.rename(columns={"x": r"$a$ \(b\)"})).worked()._repr_markdown_()
    assert r"<span>\$</span>a<span>\$</span> <span>\\</span>(b" in text
    assert not [formula for formula in text.split("$$")[1::2] if "(b" in formula]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.parametrize("lang", ["en", "fr"])
def test_it_prints_on_any_console(encoding, lang, cars):
    with contextlib.redirect_stdout(io.TextIOWrapper(console := io.BytesIO(), encoding, write_through=True)):
        print(lm("prix ~ puis + poids", cars, weights="lar").worked(lang=lang))
        text = console.getvalue().decode(encoding)
    assert "sigma_hat(beta_hat1) = sqrt(" in text and "(X'WX)^-" in text and "\\" not in text
