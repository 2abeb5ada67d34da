"""A polars LazyFrame: whatever goes by position keeps the order of the rows, or is refused."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import simulated

import linmod
from linmod import DataError, lm

ROWS = pl.from_pandas(simulated()[["y", "x", "z", "k", "a"]]).with_row_index("id")
KEYS = pl.LazyFrame({"a": ["r", "q", "p"], "size": [3.0, 2.0, 1.0]})
N, FORMULA = len(ROWS), "y ~ x"
FIT = lm(FORMULA, ROWS)


def joined(rows):
    return rows.join(KEYS, on="a", how="left")


ORDERED = {
    "filter": lambda rows: rows.filter(pl.col("x") > -1).with_columns(mean=pl.col("x").mean().over("a")),
    "concat": lambda rows: pl.concat([rows, rows]),
    "stable sort": lambda rows: rows.sort("a", descending=True, maintain_order=True),
    "stable groups": lambda rows: rows.group_by("id", maintain_order=True).first(),
    "stable unique": lambda rows: rows.unique(maintain_order=True),
    "as-of join": lambda rows: rows.join_asof(rows.select("id", other="x"), on="id"),
    "join, then sort by a key": lambda rows: joined(rows).sort("a", "id", descending=[True, False]).drop("k"),
}
UNORDERED = {
    "join": joined,
    "join under other steps": lambda rows: joined(rows).with_row_index("number").reverse(),
    "groups": lambda rows: rows.group_by("id").first(),
    "unique": lambda rows: rows.unique(),
    "union": lambda rows: pl.union([rows, rows]),
    "shuffle": lambda rows: rows.select(pl.all().shuffle()),
    "sort with ties": lambda rows: joined(rows).sort("a"),
    "stable sort with ties": lambda rows: joined(rows).sort("a", maintain_order=True),
    "sort, then join": lambda rows: joined(rows.sort("id")),
    "sort by a column that changes": lambda rows: joined(rows).sort("k").with_columns(k=pl.col("id")),
    "sort of one part": lambda rows: pl.concat([joined(rows.head(9)).sort("id"), joined(rows.slice(9))]),
}


@pytest.mark.parametrize("query", ORDERED.values(), ids=ORDERED)
def test_a_query_that_fixes_its_order_goes_by_position(query):
    lazy = query(ROWS.lazy())
    rows = lazy.collect()
    fit, expected = lm(FORMULA, lazy, weights=rows["z"].to_numpy()), lm(FORMULA, rows, weights="z")
    pd.testing.assert_series_equal(fit.residuals, expected.residuals)
    pd.testing.assert_series_equal(fit.predict(lazy), expected.predict(rows))


@pytest.mark.parametrize("query", UNORDERED.values(), ids=UNORDERED)
def test_any_other_query_does_not(query):
    with pytest.raises(DataError, match=r"position of the rows.*collect\(\)"):
        FIT.predict(query(ROWS.lazy()))


BY_POSITION = {
    "weights": lambda data: lm(FORMULA, data, weights=np.ones(N)),
    "subset": lambda data: lm(FORMULA, data, subset=pl.Series([True] * N)),
    "offset": lambda data: linmod.lasso(FORMULA, data, offset=pd.Series(np.ones(N))),
    "env": lambda data: lm("y ~ x + I(x * t)", data, env={"t": np.arange(N)}),
    "sequence": lambda data: lm(f"y ~ I(1:{N})", data),
    "cluster": lambda data: lm(FORMULA, data).robust(cluster=np.arange(N) % 5),
    "folds": lambda data: lm(FORMULA, data).cross_validate(np.arange(N) % 5),
    "folds of a path": lambda data: linmod.pls(FORMULA, data).choose("cv", folds=np.arange(N) % 5),
    "intervals": lambda data: FIT.predict(data, interval="confidence", style="sas"),
    "predictions of a path": lambda data: linmod.ridge(FORMULA, ROWS, k=0.1).predict(data),
    "fitted of a path": lambda data: linmod.ridge(FORMULA, data, k=0.1).at(0.1).fitted,
    "residuals": lambda data: lm(FORMULA, data).residuals,
    "residuals of a pickle": lambda data: pickle.loads(pickle.dumps(lm(FORMULA, data))).residuals,
    "residuals of a group": lambda data: linmod.lm_by(FORMULA, data, "a")["p"].residuals,
    "held-out predictions": lambda data: lm(FORMULA, data).cross_validate().predictions,
    "influence": lambda data: lm(FORMULA, data).influence(),
    "outliers": lambda data: lm(FORMULA, data).outliers(),
    "check": lambda data: lm(FORMULA, data).check(),
    "simulate": lambda data: lm(FORMULA, data).simulate(),
    "lag plot": lambda data: plt.close(lm(FORMULA, data).plot("lag").figure),
    "model_matrix": lambda data: linmod.model_matrix(FORMULA, data),
    "scores": lambda data: linmod.pca(data, ["x", "y"]).scores,
}


@pytest.mark.parametrize("call", BY_POSITION.values(), ids=BY_POSITION)
def test_what_goes_by_position_is_refused_and_the_ways_out_work(call):
    lazy = joined(ROWS.lazy())
    with pytest.raises(DataError, match="position of the rows"):
        call(lazy)
    call(lazy.collect())
    call(lazy.sort("id"))


ORDER_FREE = {
    "summary": lambda data: lm("y ~ x + a", data, weights="z", subset=pd.col("k") > 1).summary().to_frame(),
    "one weight": lambda data: lm(FORMULA, data, weights=2).coef,
    "knots": lambda data: lm("y ~ ns(x, knots = c(0, 0.5))", data).coef,
    "cluster": lambda data: lm(FORMULA, data).robust(cluster=pd.col("id") % 7).update(". ~ . + z").std_errors,
    "nested": lambda data: linmod.anova(lm(FORMULA, data), lm("y ~ x + a", data)).to_frame(),
    "leave-one-out": lambda data: lm("y ~ poly(x, 2)", data).cross_validate("loo").mse,
    "procedure": lambda data: linmod.cross_validate(lambda rows: lm(FORMULA, rows), data, folds=pd.col("a")).mse,
    "groups": lambda data: linmod.lm_by("y ~ poly(x, 2)", data, "a").to_frame(),
    "pca": lambda data: linmod.pca(data, ["x", "y"], supplementary="z").correlations,
}


@pytest.mark.parametrize("call", ORDER_FREE.values(), ids=ORDER_FREE)
def test_what_needs_no_order_works(call):
    np.testing.assert_allclose(call(joined(ROWS.lazy())), call(ROWS), rtol=1e-8)


def test_plots_do_not_number_the_rows():
    fit = lm(FORMULA, joined(ROWS.lazy()))
    named = [len(ax.texts) for ax in (fit.plot("residuals"), fit.cross_validate().plot(), FIT.plot("residuals"))]
    plt.close("all")
    assert named == [0, 0, 3]


@given(st.permutations(range(N)))
def test_a_seed_draws_the_same_rows_in_whatever_order_they_come(order):
    one, other = joined(ROWS.lazy()), joined(ROWS[order].lazy())
    assert linmod.split(one)[0].equals(linmod.split(other)[0])
    assert lm(FORMULA, one).cross_validate(4).mse == lm(FORMULA, other).cross_validate(4).mse
