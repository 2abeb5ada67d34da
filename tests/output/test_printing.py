"""R's text, character for character."""

import numpy as np
import pytest
from oracle import lines

from linmod import anova, lm
from linmod.digits import format_numbers

FORMULAS = [
    "y ~ x",
    "log(z) ~ 1",
    "y ~ 0 + x + a",
    "y ~ x * a + m",
    "y ~ x + z + I(x - z) + o",
    "y ~ a:b + flag",
    "y ~ x + I(k / 1e5)",
    "log(z) ~ poly(x, 2, raw = TRUE) * a * log(k + 1) + offset(y / 10)",
]


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("weights", [None, "w"])
def test_tables_match_r(r, d, formula, weights):
    fit, call = lm(formula, d, weights=weights), f"lm({formula}, d, weights = {weights or 'NULL'})"
    assert lines(fit) == r.printed(call, d=d)
    assert lines(fit.summary()) == r.printed(f"summary({call})", d=d)
    assert lines(fit.anova()) == r.printed(f"anova({call})", d=d)


def test_no_coefficients(r, d):
    assert lines(lm("y ~ 0", d)) == r.printed("lm(y ~ 0, d)", d=d)
    assert lines(lm("y ~ 0", d).summary()) == r.printed("summary(lm(y ~ 0, d))", d=d)


@pytest.mark.parametrize("power", [-12, -7, -4, -2, 3, 5, 8, 14])
def test_any_magnitude(r, d, power):
    formula = f"I(y * 1.37e{power}) ~ I(x * 1000) + z + a"
    assert lines(lm(formula, d).summary()) == r.printed(f"summary(lm({formula}, d))", d=d)
    assert lines(lm(formula, d).anova()) == r.printed(f"anova(lm({formula}, d))", d=d)


@pytest.mark.parametrize("rows", [3, 4, 8, 9])
def test_few_rows(r, d, rows):
    fit = lm("y ~ x + z", d[:rows])
    assert lines(fit.summary()) == r.printed("summary(lm(y ~ x + z, d))", d=d[:rows])
    assert lines(fit.anova()) == r.printed("anova(lm(y ~ x + z, d))", d=d[:rows])


@pytest.mark.parametrize(
    "formulas",
    [
        ["y ~ 1", "y ~ x", "y ~ x + a", "y ~ x * a"],
        ["y ~ x + z + a", "y ~ x"],
        ["y ~ x + m", "y ~ . - w"],
        ["y ~ offset(x)", "y ~ x"],
        ["y ~ x", "y ~ x + z + a + b + flag + o + I(x^2) + I(z^2) + log(z) + x:z + sqrt(k) + a:b + x:flag + exp(-k)"],
    ],
    ids=lambda formulas: formulas[-1][:20],
)
def test_nested_models(r, d, formulas):
    expected = r.printed(f"anova({', '.join(f'lm({formula}, d)' for formula in formulas)})", d=d)
    assert lines(anova(*(lm(formula, d) for formula in formulas))) == expected


@pytest.mark.parametrize("digits", [3, 6])
def test_digits(r, d, digits):
    expected = r(f"capture.output(print(summary(lm(y ~ x + a, d)), digits = {digits}))", d=d)
    assert lines(lm("y ~ x + a", d).summary(digits=digits)) == lines("\n".join(expected))


def test_number_format(r):
    rng = np.random.RandomState(1)
    vectors = [[99999.6], [1e5], [123456.0], [0.0001], [0.00012], [1e-300, 1.0], [-0.0, 1.5], [9.9996, 0.1]]
    for _ in range(150):
        mantissas = rng.normal(size=rng.randint(1, 4)).round(rng.randint(1, 7))
        vectors.append([float(f"{m}e{rng.randint(-3, 4) + len(vectors) % 17 - 8}") for m in mantissas])
    listed = ", ".join(f"c({', '.join(map(repr, vector))})" for vector in vectors)
    expected = r(f"sapply(list({listed}), function(v) paste(format(v, digits = 4, trim = TRUE), collapse = ' '))")
    assert [" ".join(format_numbers(vector, 4)) for vector in vectors] == expected


def test_call_block_wraps_as_in_r(d):
    text = str(lm("y ~ x + z + a + b + flag + I(x^2) + I(z^2) + log(z) + x:z + a:b", d, weights="w"))
    assert "lm(formula = y ~ x + z + a + b + flag + I(x^2) + I(z^2) + log(z) + \n    x:z + a:b, weights = w)" in text
