"""Paths and components on chunks give what they give in memory."""

import pickle
from functools import partial

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import linmod
from linmod import DataError, LinmodError, LinmodWarning, lm
from linmod.fit import dealing

pytestmark = pytest.mark.filterwarnings("ignore:.*grid", "ignore:.*cannot be predicted")


def simulated(n=240, seed=0):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "z", "o"])
    d = d.assign(g=rng.choice(list("bcd"), n), h=rng.choice(["u", "v"], n), w=rng.uniform(0.5, 2, n))
    d = d.assign(fold=np.arange(n) % 3, t=1e9 + np.sort(rng.normal(size=n)))
    d["y"] = d.x + 0.5 * d.z**2 + (d.g == "c") + rng.normal(size=n)
    d.loc[[3, 50, 51], "x"], d.loc[[7, 90], "w"], d.loc[11, "g"] = np.nan, 0, None
    return d


D = simulated()
PENALTIES = [0.3, 0.05, 0.001]
CALLS = {
    "ridge": partial(linmod.ridge, k=PENALTIES),
    "unscaled ridge": partial(linmod.ridge, k=PENALTIES, scale=False),
    "lasso": partial(linmod.lasso, penalty=PENALTIES, penalty_factor={"x": 0}),
    "elastic_net": partial(linmod.elastic_net, penalty=PENALTIES, scale=False),
    "lars": linmod.lars,
    "refitted lars": partial(linmod.lars, refit=True),
    "pcr": partial(linmod.pcr, ncomp=3),
    "pls": partial(linmod.pls, ncomp=3),
}


def chunks(frame, size=130):
    return lambda: (frame[start : start + size] for start in range(0, len(frame), size))


def shuffled(frame, seed):
    """Each pass has another order, and other batches."""
    rng = np.random.default_rng(seed)
    return lambda: chunks(frame.sample(frac=1, random_state=rng), int(rng.integers(80, 200)))()


def assert_same_choice(whole, parts, rule, **options):
    expected, found = (path.choose(rule, **options).selection for path in (whole, parts))
    assert_allclose(found.to_frame(), expected.to_frame(), rtol=1e-7)
    assert (found.tuning, found.folds) == (pytest.approx(expected.tuning), expected.folds)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("formula", ["y ~ x + t + g * h", "y ~ 0 + x + z + g"])
def test_every_method_agrees_with_memory(call, formula):
    options = {"weights": "w", "subset": "z > -1.5", "offset": "o"}
    whole, parts = (call(formula, data, **options) for data in (D, chunks(D)))
    assert_allclose(parts.coefs, whole.coefs, rtol=1e-8, atol=1e-10)
    assert_allclose(parts.predict(D), whole.predict(D), atol=1e-8)
    assert str(parts.choose("bic").summary(style="sas")) == str(whole.choose("bic").summary(style="sas"))
    assert_same_choice(whole, parts, "1se", folds="fold")


@pytest.mark.parametrize("name", ["ridge", "unscaled ridge", "pls", "refitted lars"])
def test_leave_one_out_with_an_outlier_and_a_lone_level(name):
    d = D[:70].copy()
    d.loc[20, "z"] = 30
    d.loc[30, "g"] = "a" if name != "refitted lars" else "b"
    whole, parts = (CALLS[name]("y ~ x + z + g", data, weights="w") for data in (d, chunks(d, 30)))
    assert_same_choice(whole, parts, "press" if name == "refitted lars" else "loo")


@pytest.mark.parametrize("name", ["ridge", "lasso", "pls"])
def test_more_columns_than_rows(name):
    d = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 60))).add_prefix("x").rename(columns={"x0": "x"})
    whole, parts = (CALLS[name]("x1 ~ .", data) for data in (d, chunks(d, 7)))
    assert parts._trace.standardiser.block.shape == (61, 20)  # the rows, and no triangle
    assert_allclose(parts.coefs, whole.coefs, atol=1e-9)
    assert_same_choice(whole, parts, "loo" if name == "ridge" else "cv", **({} if name == "ridge" else {"folds": 4}))


def test_dependent_columns_keep_their_rank():
    d = simulated(30_000).assign(total=lambda d: 0.1 * d.x + 0.7 * d.z)
    whole, parts = (linmod.ridge("y ~ x + z + total + o", data, k=[0, 1]) for data in (d, chunks(d, 11_000)))
    assert parts.df[0] == 4
    assert_allclose(parts.coefs, whole.coefs, atol=1e-9)


LONE = D.assign(g=D.g.mask((D.index % 30 == 0) & (D.index < 100), "a"))  # the baseline, in one fold only
CELL = D.assign(h=D.h.mask((D.g == "d") & (D.fold > 0), "u"))


@pytest.mark.parametrize(
    ("formula", "data"),
    [("y ~ x + poly(z, 2)", D), ("y ~ x * scale(z)", D), ("y ~ x + g", LONE), ("y ~ x + g * h", CELL)],
    ids=["poly", "scale", "level", "cell"],
)
def test_folds_learn_again_as_in_memory(formula, data):
    whole, parts = (linmod.lasso(formula, rows, penalty=PENALTIES) for rows in (data, shuffled(data, 0)))
    assert_same_choice(whole, parts, "cv", folds="fold")


@pytest.mark.parametrize(
    ("formula", "data"),
    [("y ~ x + t + g", D), ("y ~ x:I(z - mean(z))", D), ("y ~ x + g", LONE), ("y ~ x + I(fold == 1 & z > 1)", D)],
)
@pytest.mark.parametrize("folds", ["fold", 3])
def test_least_squares_is_validated_as_in_memory(formula, data, folds):
    whole, parts = (lm(formula, rows, weights="w", offset="o").cross_validate(folds) for rows in (data, chunks(data)))
    assert_allclose(parts.to_frame(), whole.to_frame(), rtol=1e-8)
    assert str(parts) == str(whole)
    with pytest.raises(DataError, match="every row in memory"):
        parts.predictions  # noqa: B018


def test_a_lone_level_is_named():
    with pytest.warns(LinmodWarning, match="4 of the rows cannot be predicted.*g = a"):
        lm("y ~ g", chunks(LONE)).cross_validate("fold")


def test_a_count_deals_as_in_memory_where_the_order_holds():
    sizes = iter(range(100, 200, 7))
    for data in (lambda: chunks(D, next(sizes))(), dd.from_pandas(D, npartitions=2)):
        assert_same_choice(*(CALLS["pls"]("y ~ x + z + o", rows) for rows in (D, data)), "cv", folds=4, seed=5)


@pytest.mark.parametrize("counted", [2**16, 16])
def test_a_seed_deals_alike_in_any_order_and_spreads_copies(counted, monkeypatch):
    monkeypatch.setattr(dealing, "MOST_COUNTED", counted)
    d = pd.concat([D[["x", "y"]].dropna()[:100], pd.DataFrame({"x": [0.0] * 200, "y": 1.0})], ignore_index=True)
    one, same, other = (
        lm("y ~ x", shuffled(d, order)).cross_validate(4, seed=seed).to_frame() for order, seed in enumerate([0, 0, 1])
    )
    assert_allclose(one, same)
    assert not np.allclose(one, other)
    assert one["n"].sum() == 300
    assert one["n"].min() >= (75 if counted > 300 else 60)


@pytest.mark.parametrize("scale", [True, False])
def test_pca(scale):
    d = D.assign(note=["a"] * 240).astype({"note": object}).drop(columns="t")
    parts = [d[:130].assign(note=np.nan), d[130:]]
    options = {"supplementary": ["y", "g"], "weights": "w", "scale": scale}
    whole, found = linmod.pca(d, **options), linmod.pca(lambda: iter(parts), **options)
    pd.testing.assert_frame_equal(found.correlations, whole.correlations, atol=1e-10)
    assert str(pickle.loads(pickle.dumps(found))) == str(whole)
    with pytest.raises(DataError, match="every row in memory"):
        found.scores  # noqa: B018


def test_a_model_outlives_its_chunks(tmp_path):
    whole, parts = (linmod.pls("y ~ x + z + g", data) for data in (D, chunks(D)))
    assert_allclose(parts.choose("validation", data=chunks(D)).coef, whole.choose("validation", data=D).coef)
    model = parts.choose("cv", folds="fold")
    model.save(tmp_path / "model")
    for copy in (linmod.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert str(copy.summary()) == str(whole.choose("cv", folds="fold").summary())
    assert_allclose(model.effect("x").to_frame()["fit"], whole.at(model.tuning).effect("x").to_frame()["fit"])
    plt.close(parts.plot().figure)
    with pytest.raises(DataError, match="does not keep the source"):
        pickle.loads(pickle.dumps(parts)).choose("cv")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda path: path.predict(), "every row in memory"),
        (lambda path: path.at(1).residuals, "every row in memory"),
        (lambda path: path.scores, "every row in memory"),
        (lambda path: path.choose("loo"), "again without each row"),
        (lambda path: path.choose(folds=np.arange(240) % 2), "count or the name of a column"),
        (lambda path: path.choose(folds="fol"), "Did you mean 'fold'"),
        (lambda path: path.choose(folds="g"), "no label for 1 rows"),
        (lambda path: path.choose(folds=1), "from 2 to"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(LinmodError, match=message):
        call(linmod.pcr("y ~ x + poly(z, 2)", chunks(D)))


def test_rows_that_change_are_noticed():
    frames = [D]
    path = linmod.ridge("y ~ 0 + x + z", lambda: iter(frames))
    frames[0] = D.assign(z=D.o)
    with pytest.raises(DataError, match="rows have changed"):
        path.choose("cv", folds="fold")
