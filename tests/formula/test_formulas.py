"""The formula language against R's recorded answers, and its errors."""

import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from linmod import FormulaError, LinmodError, LinmodWarning, lm, model_matrix

ATOMS = ["x", "z", "a", "b", "flag", "o", "log(z)", "poly(x, 2)", "factor(k)"]


def random_side(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(ATOMS)
    operator = rng.choice(["+", "+", "+", "*", ":", ":", "/", "-", "%in%", "^"])
    left, right = random_side(rng, depth - 1), random_side(rng, depth - 1)
    if operator == "^":
        return f"({left} + {right})^{rng.choice([2, 3])}"
    return rng.choice(["{} {} {}", "({} {} {})"]).format(left, operator, right)


def random_formula(seed):
    rng = random.Random(seed)
    return f"y ~ {random_side(rng, rng.choice([2, 2, 3]))}{rng.choice(['', '', '', ' - 1', ' + 0'])}"


def assert_design_matches(r, formula, frame):
    """Names, and each column's products with a fixed vector, which is short to record."""
    ours, probe = model_matrix(formula, frame).dropna(), "cos(seq_len(nrow(x)))"
    expected = r(f"library(splines); x <- model.matrix({formula}, d); colSums(x * {probe})", d=frame)
    assert list(ours.columns) == list(expected.index)[: len(expected)]
    np.testing.assert_allclose(np.cos(np.arange(1, len(ours) + 1)) @ ours, expected, rtol=1e-9, atol=1e-10)


@pytest.mark.filterwarnings("ignore:.*crosses terms")
@pytest.mark.parametrize("seed", range(80))
def test_random_formulas_match_r(r, d, seed):
    formula = random_formula(seed)
    assert_design_matches(r, formula, d)
    fit = lm(formula, d)
    assert fit.terms == r(f"labels(terms({formula}))")
    expected = r(f"fit <- lm({formula}, d); c(deviance(fit), which(is.na(coef(fit))))", d=d)
    assert fit.rss == pytest.approx(expected.iloc[0], rel=1e-7, abs=1e-12)
    assert list(np.flatnonzero(fit.coef.isna()) + 1) == list(expected[1:])


CALLS = """
I(x^2 - 2*z/3) + I(-z^2) + I(2^-k) + I(k%%3) + I(k %/% 2) + I(1e-3*x + 100000)
I(x > 5 & !flag) + I(k != 2 | z <= 3) + I(a == "p") + I(a %in% c("p", "r")) + I(k %in% 2:3) + I(o >= "mid") + (x > 6)
log(z, 3) + log(z, base = 2) + log1p(z) + expm1(x/9) + sqrt(z) + sin(pi*x) + atan(x) + tanh(x) + lgamma(z)
round(x) + floor(z) + ceiling(z) + sign(x - 5) + pmax(x - 5, 0) + pmin(x, z, 4) + as.integer(z) + I(flag * x)
I((x - min(x))/(max(x) - min(x))) + I(z/sd(z)) + I(x > median(x)) + is.na(m) + ifelse(is.na(m), 0, m)
ifelse(flag, a, "none") + ifelse(k > 2, x > 4, FALSE)
factor(k, levels = c(4, 2, 1, 3), labels = c("d", "b", "a", "c")) + as.factor(flag) + factor(o, ordered = FALSE)
factor(k, labels = "L") + factor(k, levels = 1:2) + factor(x > 5)
ordered(k) + ordered(a, levels = c("r", "p", "q")) + as.numeric(o) + as.numeric(factor(a)) + as.numeric(flag)
relevel(factor(a), "q") + relevel(factor(k), ref = "3") + relevel(factor(b), 2) + as.numeric(as.character(k))
cut(x, 4) + cut(z, c(-Inf, 3, 6, Inf)) + cut(k, 1:4, include.lowest = TRUE) + cut(z, seq(0, 9, by = 3), labels = FALSE)
cut(x, quantile(x), include.lowest = TRUE, right = FALSE) + cut(z * 1000, 3, dig.lab = 5) + cut(z, 2, c("lo", "hi"))
interaction(a, b) + interaction(flag, k > 2, sep = "_") + I(factor(a):factor(b))
C(factor(a), contr.sum) + C(o, treatment) + C(factor(k), helmert, 2) + C(factor(b), contr.SAS) + C(factor(a), poly)
C(factor(k), base = 2) + C(factor(a), contr.treatment(3, base = 3))
C(o, c(1, 0, -1)) + C(o, cbind(u = 1:3, v = c(1, 0, 0))) + qlogis(z/10)
cut(z, c(0, 5, 20, 30)) + interaction(k > 3, k > 2) + interaction(k > 3, k > 2, drop = TRUE)
poly(x, 1) + poly(z, degree = 5) + poly(k, deg = 2, raw = T) + poly(x, z, degree = 2) + cbind(x, z^2)
scale(x) + scale(z, scale = FALSE) + scale(k, center = FALSE) + scale(m) + scale(x, 5, 2) + scale(cbind(x, z))
bs(x) + bs(z, df = 6, intercept = TRUE) + bs(x, knots = c(4, 6), degree = 1) + bs(m, 4) + bs(pmax(x, 5), df = 6)
ns(x) + ns(z, 3) + ns(m, df = 2) + ns(x, df = 3, intercept = TRUE) + splines::ns(z, knots = 5, Boundary.knots = c(2, 8))
0 + x:a + z + z:b + offset(x) - m
as.numeric(as.character(factor(k * 10))) + round(x, 1) + round(z / 20 * 3, 2) + signif(x, 2) + atan2(x, z)
C(factor(a), contr.treatment(3, 2)) + C(factor(a), contr.SAS(3)) + C(o, contr.poly(3, scores = c(1, 2, 10)))
C(factor(a), treatment, base = 3) + C(o, contr.sum(3)) + addNA(cut(m, c(-9, 0, 9))) + paste(a, b) + droplevels(o)
I(m %in% NA) + ifelse(x > 8, NA, flag) + I(flag == "TRUE") + xor(flag, x > 5) + complete.cases(x, m) + I(k == "2")
x + (z - 1) + a %in% b - 0
"""


@pytest.mark.parametrize("right", CALLS.strip().split("\n"), ids=lambda right: right[:24])
def test_functions_match_r(r, d, right):
    assert_design_matches(r, f"~ {right}", d)


@pytest.mark.parametrize(
    "right", ["poly(x, 3) + scale(z)", "ns(x, 3) + cut(z, c(0, 5, 30))", "as.numeric(o) + I(o > 'low') + factor(k)"]
)
def test_prediction_replays_what_was_learned(r, d, right):
    new = pd.DataFrame({"x": [-3, 5, 14], "z": [0.5, 4, 20], "k": [4.0, 4.0, 2.0], "o": ["high", "mid", "high"]})
    code = f"new$o <- ordered(new$o, levels(d$o)); predict(lm(y ~ {right}, d), new)"
    np.testing.assert_allclose(lm(f"y ~ {right}", d).predict(new), r(f"library(splines); {code}", d=d, new=new))


def test_a_mean_at_prediction_is_the_mean_of_the_fit(d):
    fit = lm("y ~ I(x - mean(x)) + cut(z, 3)", d)
    np.testing.assert_allclose(fit.predict(d[:2]), fit.fitted[:2])


@pytest.mark.parametrize(
    "change", [". ~ . - x", "log(. + 9) ~ . * b", "~ .^2", ". ~ . - 1", ". ~ z:.", ". ~ 1", ". ~ . - x - x:a - a"]
)
def test_update_matches_r(r, d, change):
    fit = lm("y ~ x * a + offset(k)", d).update(change)
    assert [fit.formula, *fit.coef.index] == r(
        f"fit <- update(lm(y ~ x * a + offset(k), d), {change}); c(deparse1(formula(fit)), names(coef(fit)))", d=d
    )


@pytest.mark.parametrize(
    ("python", "in_r"),
    [
        ("I(x**2) + np.log(z) + (x + z)**2", "I(x^2) + log(z) + (x + z)^2"),
        ("poly(x, 2, raw=True) + C(k)", "poly(x, 2, raw=TRUE) + factor(k)"),
        ("C(a, Sum) + C(k, Treatment(reference=2))", "C(a, sum) + relevel(factor(k), '2')"),
        ("I(x > 4 and not flag) + I(k % 2) + Q('z')", "I(x > 4 & !flag) + I(k %% 2) + z"),
        ("np.where(x > 5, x, 0) + cut(z, [0, 4, np.inf])", "ifelse(x > 5, x, 0) + cut(z, c(0, 4, Inf))"),
    ],
)
def test_python_habits(d, python, in_r):
    np.testing.assert_array_equal(model_matrix(f"~ {python}", d), model_matrix(f"~ {in_r}", d))


def test_awkward_names(d):
    frame = d.rename(columns={"x": "durée", "z": "Sepal.Length", "k": "my col", "m": "log", "w": "lambda"})
    fit = lm("y ~ durée + log(Sepal.Length) + `my col` + log + lambda", frame)
    assert fit.terms == ["durée", "log(Sepal.Length)", "`my col`", "log", "lambda"]
    np.testing.assert_array_equal(fit.coef, lm("y ~ x + log(z) + k + m + w", d).coef)


def test_constants_are_not_replaced_by_new_columns_nor_taken_by_position(d):
    fit = lm("y ~ I(x - k)", d[["x", "y"]], env={"k": 2})
    np.testing.assert_allclose(fit.predict(d), fit.fitted)
    assert lm("y ~ u", d, env={"u": d.x.sort_values()}).rss == lm("y ~ x", d).rss


def test_update_can_drop_a_factor_that_has_contrasts(d):
    assert lm("y ~ x + a", d, contrasts={"a": "sum"}).update(". ~ . - a").terms == ["x"]


def test_a_term_of_many_variables(d):
    assert lm("y ~ a:" + ":".join(f"I(z/z + {i}/1e3)" for i in range(70)), d).rank == 3


def test_own_functions_and_constants(d):
    fit = lm("y ~ hinge(x, at = knot)", d, env={"hinge": lambda x, at: np.maximum(x - at, 0), "knot": 5})
    np.testing.assert_allclose(fit.predict(d[:3]), lm("y ~ pmax(x - 5, 0)", d).fitted[:3])


@pytest.mark.parametrize(
    ("formula", "carets", "words"),
    [
        ("y ~ x + * z", "        ^", "Unexpected"),
        ("y ~ log(x", "         ^", "ends"),
        ("y ~ x z", "      ^", "backticks"),
        ("y = x", "  ^", "y ~ x"),
        ("y ~ d$x", "     ^", "column alone"),
        ("y ~ 2*x", "    ^", "I\\("),
        ("y ~ x^0.5", "    ^^^^^", "I\\(x\\^0.5\\)"),
        ("y ~ z + lgo(x)", "        ^^^^^^", "Unknown function"),
        ("y ~ poly(x, 2, rwa = T)", "    ^^^^^^^^^^^^^^^^^^^", "no argument 'rwa'"),
        ("y ~ poly(k, 4)", "    ^^^^^^^^^^", "distinct values"),
        ("y ~ I(1 + log(a))", "          ^^^^^^", "text"),
        ("y ~ I(1 < x < 3)", "            ^", "do not chain"),
        ("y ~ x + (1 | a)", "         ^^^^^", "random effects"),
        ("y ~ I(x/max(x, 2))", "        ^^^^^^^^^", "pmax"),
        ("y ~ mean(x)", "    ^^^^^^^", "one value for each"),
        ("y ~ __import__('os')", "    ^^^^^^^^^^^^^^^^", "Unknown function"),
    ],
)
def test_an_error_points_at_its_place(d, formula, carets, words):
    with pytest.raises(FormulaError, match=words) as caught:
        lm(formula, d)
    assert str(caught.value).split("\n")[-2:] == [f"  {formula}", f"  {carets}"]


@pytest.mark.parametrize(
    ("formula", "words"), [("y ~ x^2", r"I\(x\^2\)"), ("y ~ y + x", "also stands"), ("y ~ sqrt(x - 5)", "NaN")]
)
def test_likely_slips_are_pointed_out(d, formula, words):
    with pytest.warns(LinmodWarning, match=words):
        assert lm(formula, d).rank == 2


MANY = " + ".join(f"v{i}" for i in range(30))


@pytest.mark.parametrize(
    ("right", "words"),
    [
        ("(" * 201 + "x" + ")" * 201, "200 deep"),
        ("-" * 100_000 + "x", "200 deep"),
        (f"({MANY})^30", "200,000 terms"),
        (MANY.replace("+", "*"), "200,000 terms"),
        (f"({MANY} + x:z)^30", "200,000 terms"),
        (f"({MANY})^4", "10,000 columns"),
        ("x + name", "name has 30,000 levels"),
        ("factor(round(x * 100)):factor(round(z * 100))", r"The term factor\(round"),
    ],
    ids=range(8),
)
def test_limits(right, words):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(30_000, 3)), columns=["x", "y", "z"]).assign(
        name=lambda f: "id" + f.index.astype(str)
    )
    with pytest.raises(LinmodError, match=words):
        lm(f"y ~ {right}", frame)


@pytest.mark.parametrize(
    "right", ["bs(x, df = 900):splines::ns(z, 800)", "poly(x, 90) * poly(z, degree = 80) * ns(x, 3)"]
)
def test_bases_too_wide_together_are_never_computed(right):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30_000, 3)), columns=["x", "y", "z"])
    tracemalloc.start()
    try:
        with pytest.raises(LinmodError, match=r"limit is 10,000.*Lower a degree"):
            lm(f"y ~ {right}", frame)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def test_deep_and_long_formulas_within_the_limits(d):
    assert lm("y ~ " + "(x + " * 190 + "z" + ")" * 190, d).terms == ["x", "z"]
    assert lm("y ~ " + "abs(" * 190 + "z" + ")" * 190, d).rank == 2
    assert lm("y ~ " + " + ".join(["x", "z"] * 2000), d).terms == ["x", "z"]


@pytest.mark.parametrize(
    "term",
    [
        "I(log(k - 1) > median(log(k - 1)))",
        "I(log(k - 1) >= quantile(log(k - 1), 0.1))",
        "I(x < IQR(1/(k - 1)^2 - 1/(k - 2)^2))",
        "I(x > mean(log(k - 1)))",
        "I(x > min(log(k - 1)) & x < max(1/(k - 1)) & x < sum(1/(k - 1)))",
        "as.numeric(paste(5 * k))",
        "as.numeric(paste(k, 5, sep = '.'))",
        "paste(a, b, sep = ' - ')",
        "interaction(a, b, sep = ' ')",
        "cut(z, seq(0, 10, length.out = 3))",
        "cut(z, seq(0, by = 5, length.out = 3))",
        "cut(z, seq(to = 10, by = 5, length.out = 3))",
        "I(k %in% seq(to = 3, length.out = 2))",
        "I(k %in% seq(2))",
        "poly(cbind(x, z), degree = 2)",
        "poly(cbind(x, z), 2, raw = TRUE)",
    ],
)
def test_functions_mean_what_they_mean_in_r(r, d, term):
    expected = r(f"model.matrix(~ {term}, d)", d=d)
    found = model_matrix(f"~ {term}", d)
    assert list(found) == list(expected)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_seq_refuses_four_arguments(d):
    with pytest.raises(FormulaError, match="three of from, to, by and length"):
        lm("y ~ cut(z, seq(0, 10, by = 5, length.out = 3))", d)


def test_pasted_numbers_are_read_in_new_rows_too(d):
    assert lm("y ~ as.numeric(paste(k))", d).predict({"k": 10})[0] == pytest.approx(
        lm("y ~ k", d).predict({"k": 10})[0]
    )


def test_the_size_of_a_polynomial_in_several_variables(d):
    fit = lm("y ~ poly(x, z, degree = 2)", d)
    assert fit.predict(d[:1]).item() == pytest.approx(fit.fitted[0])
    with pytest.raises(LinmodError, match="too many columns"):
        lm(f"y ~ poly({'x, ' * 16}degree = 20)", d)
