"""The limit on columns: the memory within it, and the way out beyond it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import linmod
from linmod import LinmodError, lm
from linmod.fit import overparametrised


def table(n, levels):
    rng, rows = np.random.default_rng(0), np.arange(n)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "z", "y"])
    codes = {"g": rows % levels, "h": rows // 2 % levels, "a": rows % 150, "b": rows // 150 % 100}
    frame = frame.assign(**{name: pd.Categorical(own) for name, own in codes.items()})
    return frame.assign(id=rows % levels, year=rng.integers(2005, 2025, size=n))


def peak(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("right", "squares"), [("x + g", 4.5), ("x + I(2 * x) + g + year + I(year^2)", 6.5)])
def test_a_fit_and_its_summary_hold_few_squares(right, squares):
    frame = table(2400, 800)
    lm("y ~ g", frame[:300])  # imports what wide factors need
    assert peak(lambda: lm(f"y ~ {right}", frame).summary()) < squares * 8 * 800**2


@pytest.mark.parametrize(
    ("formula", "absorbing"),
    [
        ("y ~ x + g + z", "y ~ x + z | g"),
        ("log(y^2) ~ 0 + factor(id) + a + offset(z)", "log(y^2) ~ a + offset(z) | id"),
        ("y ~ a * b + poly(x, 2)", "y ~ poly(x, 2) | a:b"),
        ("y ~ g + h", "y ~ 1 | g + h"),
        ("y ~ g * x", None),
    ],
)
def test_the_refusal_comes_at_once_with_the_formula_that_absorbs(formula, absorbing):
    frame = table(30_000, 12_000)

    def refused():
        with pytest.raises(LinmodError, match="the limit is 10,000") as caught:
            lm(formula, frame)
        assert f"write {absorbing} instead" in str(caught.value) if absorbing else "|" not in str(caught.value)

    assert peak(refused) < 2e7
    if absorbing:
        assert lm(absorbing, frame).nobs == len(frame)


def test_what_makes_no_square_may_be_wider():
    frame = table(10_100, 10_100)
    assert linmod.fit.sample.prepare("y ~ g", frame, max_columns=10**5).design.width == 10_100
    assert linmod.model_matrix("~ g", frame[:3]).shape == (3, 10_100)


def test_types_two_and_three_have_a_limit_of_their_own(monkeypatch):
    monkeypatch.setattr(overparametrised, "MAX_ENTRIES", 50 * 50)
    assert len(lm("y ~ g", table(200, 49)).anova(type=3).to_frame()) == 2
    with pytest.raises(LinmodError, match="is 50 for its 50 columns"):
        lm("y ~ g", table(200, 50)).anova(type=3)
