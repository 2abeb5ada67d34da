"""What a fit has learned is plain data, apart from its rows."""

import dataclasses

import numpy as np
import pytest
from samples import simulated

from linmod import Model, lm

ROWS = 211  # a size that nothing else has
FORMULA = "log(z) ~ poly(x, 2) + ns(y, 3) + a * b + scale(k)"
MODELS = {
    "plain": lambda d: lm(FORMULA, d, weights=d.z.to_numpy(), contrasts={"a": "sum"}),
    "clustered by an array": lambda d: lm(FORMULA, d).robust(cluster=np.arange(ROWS) % 30),
    "stepwise": lambda d: lm(FORMULA, d).step(keep=["a"]),
    "best subset": lambda d: lm(FORMULA, d).robust().best_subsets(keep=["a"]).best(),
    "chunked": lambda d: lm("y ~ poly(x, 2) + a", lambda: iter([d[:100], d[100:]])),
}


def leaves(value, seen):
    if id(value) in seen:
        return
    seen[id(value)] = value
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value) if field.name != "rows"]
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | frozenset):
        assert len(value) != ROWS
        for item in value:
            yield from leaves(item, seen)
    else:
        yield value


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_it_holds_numbers_and_text_and_nothing_for_each_row(make):
    for leaf in leaves(make(simulated(n=ROWS))._fit, {}):
        assert isinstance(leaf, str | int | float | range | np.generic | np.ndarray | None)
        assert not isinstance(leaf, np.ndarray) or (leaf.dtype != object and ROWS not in leaf.shape)


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_it_answers_without_the_rows(make):
    d = simulated(n=ROWS)
    fit = make(d)
    bare = Model(dataclasses.replace(fit._fit, rows=None))
    for call in (
        lambda model: model.predict(d[:5], interval="confidence"),
        lambda model: model.anova(type=3),
        lambda model: model.test("Intercept = 1"),
        lambda model: model.explain(),
    ):
        assert str(call(bare)) == str(call(fit))
