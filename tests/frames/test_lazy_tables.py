"""A LazyFrame, a DuckDB relation and an Arrow dataset give the model of the same rows in pandas, at any size."""

import decimal
import pickle
from concurrent.futures import ThreadPoolExecutor

import duckdb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import dataset
from samples import reloaded, simulated

import linmod
from linmod import DataError, anova, lm
from linmod.frames import gathering, queries
from linmod.frames.matching import matched_rows
from linmod.frames.tables import as_table

DATABASE = duckdb.connect(config={"threads": 1})
KINDS = {
    "polars": lambda d: pl.from_pandas(d).lazy(),
    "duckdb": lambda d: DATABASE.from_df(d.copy()),
    "arrow": lambda d: dataset.dataset(pa.table(d).to_batches(9)),
}
FILES = {
    "polars": lambda path: pl.scan_parquet(path, hive_partitioning=True),
    "duckdb": lambda path: DATABASE.read_parquet(f"{path}/*/*.parquet", hive_partitioning=True),
    "arrow": lambda path: dataset.dataset(path, partitioning="hive"),
}
SHUFFLED = {
    "polars": lambda d: KINDS["polars"](d).sort(pl.int_range(pl.len()).shuffle()),
    "duckdb": lambda d: KINDS["duckdb"](d).order("random()"),
}


@pytest.fixture(params=KINDS)
def lazy(request):
    return KINDS[request.param]


@pytest.fixture(params=SHUFFLED)
def shuffled(request):
    return SHUFFLED[request.param]


@pytest.fixture
def large(monkeypatch):
    """Every table counts as too large to gather at once, and is read in several batches."""
    monkeypatch.setattr(gathering, "SMALL", 0)
    monkeypatch.setattr(queries, "BATCH_ROWS", 14)


@pytest.fixture
def huge(large, monkeypatch):
    monkeypatch.setattr(gathering, "LIMIT", 0)


@pytest.fixture(params=["small", "huge"])
def any_size(request):
    return request.param == "small" or request.getfixturevalue("huge")


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.summary().to_frame(), expected.summary().to_frame(), rtol=1e-8)
    assert found.nobs == expected.nobs


def test_every_type_is_read_as_in_pandas(d, lazy, any_size):
    d = d.sort_values("a", ascending=False).assign(
        when=pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(40) ** 2, "h"),
        lasted=pd.to_timedelta(np.arange(40) ** 3 % 101, "h"),
        price=[decimal.Decimal(k**2 % 17) / 4 for k in range(40)],
        b=pd.Categorical(d.b, ["v", "unused", "u"]),
        o=d.o.cat.as_unordered(),
    )
    d = d.reset_index(drop=True).astype({"k": "Int64", "flag": "boolean"})
    d.loc[:1, "a"] = d.loc[3, "k"] = d.loc[4, "flag"] = d.loc[5, "when"] = d.loc[6, "lasted"] = None
    table = lazy(d)
    if isinstance(table, pl.LazyFrame):
        table = table.cast({name: pl.Enum(d[name].cat.categories.tolist()) for name in "bo"})
    formula = "y ~ poly(x, 2) + a + b + o + factor(k) + flag + m + when + lasted + price"
    options = {"weights": "w", "subset": "z > 1.5"}
    assert_same(lm(formula, table, **options), lm(formula, d, **options))


@pytest.mark.parametrize("scan", FILES.values(), ids=FILES)
def test_a_folder_of_partitions(d, tmp_path, scan, any_size):
    d[["y", "x", "a", "b"]].to_parquet(tmp_path, partition_cols=["a"], index=False)
    assert_same(lm("y ~ x + a + b", scan(tmp_path)), lm("y ~ x + a + b", d))


@pytest.mark.parametrize(
    ("levels", "expected"), [(["rq", "qp"], "pqr"), (["rp", "rqp"], "rqp"), (["qrp", "pqr"], "qrp")]
)
def test_categories_that_differ_by_file(d, levels, expected, any_size):
    parts = [d[d.a.isin(list(own))].astype({"a": pd.CategoricalDtype(list(own))})[["y", "a"]] for own in levels]
    table = dataset.dataset([pa.Table.from_pandas(part, preserve_index=False) for part in parts])
    assert_same(lm("y ~ a", table), lm("y ~ a", pd.concat(parts).astype({"a": pd.CategoricalDtype(list(expected))})))


def test_names_stay_names(d, lazy, any_size):
    odd = d[["y", "x", "z", "k", "w", "m"]].set_axis(["y", "*", "^.*$", 'a"; --', ".b.c", "é 1"], axis=1)
    assert_same(lm("y ~ .", lazy(odd)), lm("y ~ .", odd))
    assert_same(lm("y ~ `*` + `^.*$`", lazy(odd)), lm("y ~ `*` + `^.*$`", odd))
    with pytest.raises(DataError, match="Did you mean 'flag'"):
        lm("y ~ flags", lazy(d))


def test_duckdb_may_repeat_a_name(d):
    table = KINDS["duckdb"](d).select('y, x, z as "X", k, w as k')
    assert_same(lm("y ~ x + X", table), lm("y ~ x + X", d.assign(X=d.z)))
    with pytest.raises(DataError, match="duplicate"):
        lm("y ~ k", table)


def test_a_title_row_is_recognised(lazy):
    with pytest.raises(DataError, match="title row"):
        lm("y ~ x", lazy(pd.DataFrame({"Results": ["y", "1", "2"], "of 2020": ["x", "3", "5"]})))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda d: KINDS["polars"](d).with_columns(bad=pl.col("a").cast(int)),
        lambda d: KINDS["duckdb"](d).select("*, a::int as bad"),
    ],
)
def test_a_column_that_is_not_used_is_not_read(d, spoil):
    table = spoil(d)
    fit = lm("y ~ x", table, subset=pd.col("z") > 2)
    with pytest.raises((pl.exceptions.PolarsError, duckdb.Error)):
        fit.update(". ~ . + bad")
    expected = lm("y ~ x + z", d, subset="z > 2")
    assert_same(fit.update(". ~ . + z", drop=[0]).robust(cluster="k"), expected.update(drop=[0]).robust(cluster="k"))
    pd.testing.assert_series_equal(expected.predict(table), expected.predict(d))
    assert_same(linmod.lm_by("y ~ x", table, "a")["p"], lm("y ~ x", d[d.a == "p"]))
    assert_same(linmod.rlm("y ~ x", table), linmod.rlm("y ~ x", d))
    assert len(lm("y ~ x | a", table).predict(table)) == len(linmod.pca(table, "x + y").scores) == 40
    assert len(linmod.correlations(table, ["x", "y"]).to_frame()) == 2


def test_no_rows(d, any_size):
    table = pa.table(d)
    for empty in (pl.from_arrow(table).lazy().head(0), KINDS["duckdb"](d).filter("x > 99"), dataset.dataset(table[:0])):
        with pytest.raises(DataError, match="no rows"):
            lm("y ~ x + a", empty)


NEED_THE_ROWS = {
    "residuals": lambda data: lm("y ~ x + a", data).residuals,
    "residuals of a submodel": lambda data: lm("y ~ x + z + m", data).step().residuals,
    "knots": lambda data: lm("y ~ ns(x, df = 3)", data).coef,
    "update": lambda data: lm("y ~ x", data).update(". ~ . + ns(z, df = 2)").coef,
    "responses": lambda data: lm("cbind(y, z) ~ x", data).coef,
    "weights": lambda data: lm("y ~ x", data, weights=np.arange(40)).coef,
    "clusters": lambda data: lm("y ~ x", data).robust(cluster=np.arange(40) % 7).std_errors,
    "drop": lambda data: lm("y ~ x", data).update(drop=[3]).coef,
    "folds": lambda data: lm("y ~ poly(x, 2)", data).cross_validate(4).predictions,
    "plot": lambda data: lm("y ~ x", data).plot("residuals").collections[0].get_offsets(),
    "absorbed": lambda data: lm("y ~ x | a", data).robust(cluster="k").predict(data),
    "fitted of a path": lambda data: linmod.ridge("y ~ x + a", data, k=0.1).at(0.1).residuals,
    "folds of a path": lambda data: linmod.pls("y ~ x + z", data).choose("cv", folds=np.arange(40) % 3).coef,
    "scores": lambda data: linmod.pca(data, ["x", "z"], supplementary="y").scores,
    "gls": lambda data: linmod.gls("y ~ x", data).coef,
    "predict": lambda data: lm("y ~ x", simulated()).predict(data),
}


@pytest.mark.parametrize("call", NEED_THE_ROWS.values(), ids=NEED_THE_ROWS)
def test_what_needs_the_rows_gathers_them_up_to_the_limit(d, call, large, monkeypatch):
    table = KINDS["polars"](d)
    np.testing.assert_allclose(call(table), call(d), rtol=1e-8)
    plt.close("all")
    monkeypatch.setattr(gathering, "LIMIT", 300)
    with pytest.raises(linmod.LinmodError, match=r"memory|chunks"):
        call(table)


def test_the_limit_is_on_the_columns_used(d, lazy, large, monkeypatch):
    monkeypatch.setattr(gathering, "LIMIT", 40 * 20)
    assert len(lm("y ~ x", lazy(d)).residuals) == 40
    with pytest.raises(DataError, match=r"'y', 'x', 'z' of the lazy table take more than"):
        lm("y ~ x + z", lazy(d)).predict()


def test_a_huge_table_is_read_again_for_later_calls(d, lazy, huge):
    fit, expected = (lm("y ~ x", d).update(". ~ . + a", data=data) for data in (lazy(d), d))
    assert_same(fit.robust(cluster="k"), expected.robust(cluster="k"))
    assert_same(fit.robust("HAC"), expected.robust("HAC"))
    assert_same(pickle.loads(pickle.dumps(fit)), expected)
    assert_same(reloaded(fit), expected)


def test_paths_and_components_of_a_huge_table(d, lazy, huge):
    found, expected = (linmod.lasso("y ~ x + z + a", data).choose("cv", folds=4).coef for data in (lazy(d), d))
    pd.testing.assert_series_equal(found, expected)
    pd.testing.assert_frame_equal(*(linmod.pca(data, supplementary="y").correlations for data in (lazy(d), d)))


def test_rows_that_come_in_another_order(d, shuffled, any_size):
    d["y"] = (d.y / 3).round()  # with ties, so that no one column sorts the rows
    table = shuffled(d)
    small, large = lm("y ~ b", table), lm("y ~ poly(x, 2) + b", table)
    assert_same(small.update(". ~ . + z").robust(cluster="k"), lm("y ~ b + z", d).robust(cluster="k"))
    expected = anova(lm("y ~ b", d), lm("y ~ poly(x, 2) + b", d))
    pd.testing.assert_frame_equal(anova(small, large).to_frame(), expected.to_frame())
    with pytest.raises(linmod.LinmodError, match="not nested"):
        anova(lm("y ~ z", table), large)
    with pytest.raises(linmod.LinmodError, match="different rows"):
        anova(lm("y ~ b", shuffled(d.assign(b=np.sort(d.b)))), large)
    with pytest.raises(DataError, match="position of the rows"):
        small.robust("HAC")


@pytest.mark.parametrize(
    ("query", "ordered"),
    [
        ("select * from t where id + 1 in (1, 2, 3, 5, 8, 13, 21, 34) union all select * from t limit 20", True),
        ("select * from t join (select distinct k from t) using (k) order by a desc, id", True),
        ("select * from t join (select distinct k from t) using (k)", False),
        ("select * from t order by a", False),
        ("select distinct * from t", False),
    ],
)
def test_the_order_of_a_duckdb_query(d, query, ordered):
    table = KINDS["duckdb"](d.assign(id=range(40))).query("t", query)
    fit = lm("y ~ x", table)
    if ordered:
        pd.testing.assert_series_equal(fit.residuals, lm("y ~ x", table.df()).residuals)
    else:
        with pytest.raises(DataError, match="position of the rows"):
            fit.predict()


def test_duckdb_can_be_told_to_keep_no_order(d):
    table = duckdb.connect(config={"preserve_insertion_order": False}).from_df(d)
    with pytest.raises(DataError, match="position of the rows"):
        lm("y ~ x", table).predict()


def test_a_random_sample_gives_no_mixture_of_two(d, shuffled, any_size):
    sample = shuffled(d).limit(20)
    fit = lm("y ~ x", sample)
    with pytest.raises(DataError, match="random sample"):
        fit.robust(cluster="k")
    if any_size is not True:
        with pytest.raises(DataError, match="random sample"):
            lm("y ~ scale(x)", sample)


def test_threads_share_a_model(d, lazy):
    fit = lm("y ~ x", lazy(d))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda name: fit.update(f". ~ . + {name}").rss, "zkab"))
    assert found == pytest.approx([lm(f"y ~ x + {name}", d).rss for name in "zkab"])


@given(st.permutations(range(40)), st.sampled_from([0, 2e-16]))
def test_two_readings_are_matched_whatever_their_order_and_last_digits(order, noise):
    old = simulated()[["k", "a", "m", "flag"]].assign(k=lambda frame: frame.k / 10)
    new = old.take(order).assign(k=lambda frame: frame.k * (1 + noise * (np.arange(40) % 3)))
    rows = matched_rows(as_table(old), as_table(new))
    pd.testing.assert_frame_equal(new.take(rows).reset_index(drop=True), old)
    assert matched_rows(as_table(old), as_table(new.assign(a=np.roll(new.a, 1)))) is None
