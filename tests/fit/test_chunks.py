"""Chunks and Dask give the answer of the whole table, or an error; never a partial model."""

import itertools
import operator
import os
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from dask.distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from samples import simulated

from linmod import DataError, LinmodError, anova, lm
from linmod.frames.partitions import as_partitions

FORMULAS = [
    "y ~ x + z + m",
    "y ~ poly(x, 3) * b + scale(z) + o",
    "y ~ I(x - mean(x)) + I((z - mean(z)) / sd(z - mean(z))) + factor(k) + flag",
    "y ~ 0 + a:b + cut(z, 3) + ns(x, knots = c(4, 6)) + offset(z)",
    "log(z) ~ relevel(factor(k), ref = '3') + as.numeric(o) + interaction(a, b) + a",
    "y ~ I(x + 1e9) + z + I(2 * z)",
]


def chunks(frame, cuts):
    edges = [0, *sorted(cuts), len(frame)]
    return lambda: (frame[start:stop] for start, stop in itertools.pairwise(edges))


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.summary().to_frame(), expected.summary().to_frame(), rtol=1e-9, atol=0)
    pd.testing.assert_frame_equal(found.anova().to_frame(), expected.anova().to_frame(), rtol=1e-9, atol=0)
    assert (found.nobs, found.aic, found.press) == pytest.approx(
        (expected.nobs, expected.aic, expected.press), rel=1e-9
    )


@given(st.sampled_from(FORMULAS), st.lists(st.integers(0, 60), max_size=6), st.sampled_from([None, "w"]))
def test_any_split_gives_the_whole_answer(formula, cuts, weights):
    frame = simulated(60).sort_values("a")
    options = {"weights": weights, "subset": "x > 1.5"}
    chunked, whole = lm(formula, chunks(frame, cuts), **options), lm(formula, frame, **options)
    assert_same(chunked, whole)
    new = frame.query("x > 1.5")
    pd.testing.assert_frame_equal(*(fit.predict(new, interval="confidence") for fit in (chunked, whole)), rtol=1e-9)


def test_a_dependency_survives_the_fast_route_in_every_chunk():
    frame = simulated(30_000).eval("s = x / 3 + z / 7").sort_values("a")
    formula = "y ~ x + z + s + a:b + factor(k)"
    assert_same(lm(formula, chunks(frame, [7000, 15_000, 22_000])), lm(formula, frame))


def test_a_first_chunk_of_outliers_costs_no_digits(d):
    d.loc[0, ["x", "z"]] = 1e7, 3e6
    pd.testing.assert_series_equal(lm("y ~ x + z", chunks(d, range(40))).coef, lm("y ~ x + z", d).coef, rtol=1e-8)


def test_chunks_read_from_a_file_infer_their_own_types(d, tmp_path):
    d.loc[:4, "a"] = None
    d.to_csv(tmp_path / "d.csv")
    fit = lm("y ~ x + a + b", lambda: pd.read_csv(tmp_path / "d.csv", chunksize=5, dtype={"b": "category"}))
    assert_same(fit, lm("y ~ x + a + b", d))
    assert "(5 observations deleted" in str(fit.summary())


def test_polars_chunks(d):
    assert_same(lm("y ~ x + a", lambda: pl.from_pandas(d).iter_slices(7)), lm("y ~ x + a", d))


def test_plain_numbers_are_read_once(d):
    read = []
    fit = lm("y ~ x + log(z)", lambda: (read.append(len(part)) or part for part in chunks(d, [5, 20])()))
    assert fit.nobs == len(d)
    assert read == [5, 15, 20, 5]  # the first chunk again shows that the iterator was fresh


def test_an_iterator_that_is_not_fresh_is_refused(d):
    once = chunks(d, [10, 20])()
    with pytest.raises(DataError, match="fresh iterator"):
        lm("y ~ x + a", lambda: once)


@pytest.mark.parametrize("term", ["ns(x, df = 3)", "bs(x, df = 5)", "I(x > median(x))"])
def test_quantiles_are_refused_with_the_way_out(d, term):
    with pytest.raises(LinmodError, match="knots = c"):
        lm(f"y ~ {term}", chunks(d, [20]))


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + a"])
def test_a_bad_chunk_is_named(d, formula):
    with pytest.raises(DataError, match=r"'x'.*na_values"):
        lm(formula, lambda: [d, d.astype({"x": str}).replace({"x": {str(d.x[3]): "?"}})])
    with pytest.raises(DataError, match=r"chunk 2.*no column 'x'"):
        lm(formula, lambda: [d, d.drop(columns="x")])


def test_a_failing_reader_gives_its_own_error(d):
    def read():
        yield d
        raise OSError("disk unplugged")

    with pytest.raises(OSError, match="unplugged"):
        lm("y ~ x", read)


def test_what_needs_the_rows_says_so(d):
    fit = lm("y ~ x", chunks(d, [20]))
    for ask in (lambda: fit.residuals, lambda: fit.fitted, fit.predict):
        with pytest.raises(DataError, match="chunks"):
            ask()
    with pytest.raises(LinmodError, match="expression"):
        lm("y ~ x", chunks(d, [20]), weights=d.w)


def test_update_and_nested_anova(d):
    small = lm("y ~ x", chunks(d, [20]))
    expected = anova(lm("y ~ x", d), lm("y ~ x + a", d)).to_frame()
    pd.testing.assert_frame_equal(anova(small, small.update(". ~ . + a")).to_frame(), expected, rtol=1e-9)


@pytest.mark.parametrize("pair", [("x", "poly(x, 2)"), ("a + b", "a:b"), ("1", "0 + a"), ("x + offset(z)", "x + z")])
def test_nesting_is_judged_by_the_columns(d, pair):
    tables = [anova(*(lm(f"y ~ {right}", data) for right in pair)).to_frame() for data in (chunks(d, [20]), d)]
    pd.testing.assert_frame_equal(*tables, rtol=1e-9)


def test_models_of_other_chunks_are_not_compared(d):
    with pytest.raises(LinmodError, match="different rows"):
        anova(lm("y ~ x", chunks(d, [20])), lm("y ~ x + z", chunks(d.assign(x=d.k), [20])))
    with pytest.raises(LinmodError, match="not nested"):
        anova(lm("y ~ x", chunks(d, [20])), lm("y ~ k + z", chunks(d, [20])))


def test_codes_read_as_numbers_in_only_some_chunks(d):
    with pytest.raises(DataError, match="dtype="):
        lm("y ~ factor(k)", lambda: [d, d.assign(k=np.resize(["01", "02", "2A"], len(d)))])


def test_a_blank_chunk_compares_as_missing(d):
    assert lm("y ~ x", lambda: [d[:5].assign(a=np.nan), d], subset="a == 'p'").nobs == (d.a == "p").sum()


def test_a_pickle_predicts_without_the_source(d):
    fit = pickle.loads(pickle.dumps(lm("y ~ x + a", chunks(d, [20]))))
    np.testing.assert_allclose(fit.predict(d), lm("y ~ x + a", d).fitted)
    with pytest.raises(DataError, match="pickle"):
        fit.update(". ~ x")


@pytest.mark.parametrize("formula", FORMULAS[:3])
def test_dask_without_a_cluster(d, formula):
    frame = dd.from_pandas(d, npartitions=5)
    assert_same(lm(formula, frame[frame.z > 3]), lm(formula, d[d.z > 3]))


def test_dask_survives_a_lost_worker_and_reports_a_failing_partition(d, tmp_path):
    def dies_once(part):
        if 20 in part.index and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return part

    def fails(part):
        if 20 in part.index:
            raise OSError("bad block")
        return part

    frame = dd.from_pandas(d, npartitions=4)
    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "silence_logs": 50,
    }
    with LocalCluster(**local) as cluster, Client(cluster):
        fit = lm("y ~ poly(x, 2) + a", frame.map_partitions(dies_once, meta=frame))
        assert (tmp_path / "died").exists()
        assert_same(fit, lm("y ~ poly(x, 2) + a", d))
        with pytest.raises(OSError, match="bad block"):
            lm("y ~ x", frame.map_partitions(fails, meta=frame))


@pytest.mark.parametrize("split", [lambda d: chunks(d, [7, 20]), lambda d: dd.from_pandas(d, npartitions=3)])
def test_a_submodel_keeps_the_rows_of_its_search(d, split):
    found, expected = (lm("y ~ x + z + a + m", data).step() for data in (split(d), d))
    assert "m" not in found.terms
    assert_same(found, expected)
    pd.testing.assert_series_equal(found.robust().std_errors, expected.robust().std_errors, rtol=1e-9)
    pd.testing.assert_frame_equal(found.lsmeans("a").to_frame(), expected.lsmeans("a").to_frame(), rtol=1e-9)
    assert found.update(". ~ .").nobs == len(d)


@pytest.mark.parametrize("term", ["a", "as.numeric(a)", "ordered(a)"])
@pytest.mark.parametrize("levels", [["b", "Z", "a"], [10, 2, -1e-7]])
@pytest.mark.parametrize("size", [1, 9])
def test_categories_inferred_in_each_chunk(d, term, levels, size):
    d = d.assign(a=d.a.map(dict(zip("pqr", levels)))).sort_values("a", ascending=False)
    parts = [part.astype({"a": "category"}) for part in chunks(d, range(0, len(d), size))()]
    assert_same(lm(f"y ~ {term}", lambda: parts), lm(f"y ~ {term}", d.astype({"a": "category"})))


def test_an_order_that_no_chunk_gives_is_not_guessed(d):
    parts = [part.assign(o=part.o.cat.remove_unused_categories()) for part in (d[d.o < "high"], d[d.o > "low"], d)]
    assert_same(lm("y ~ o", lambda: parts), lm("y ~ o", pd.concat(parts).astype({"o": d.o.dtype})))
    with pytest.raises(DataError, match="CategoricalDtype"):
        lm("y ~ o", lambda: parts[:2])


@pytest.mark.parametrize("term", ["is.na(a)", "ifelse(is.na(a), 0, x)", "ifelse(is.na(a), 'none', a)", "is.na(flag)"])
@pytest.mark.parametrize("blank", [slice(0, 9), slice(10, 19)])
def test_a_blank_column_in_rows_that_count(d, tmp_path, term, blank):
    d = d.astype({"flag": object})
    d.loc[blank, ["a", "flag"]] = None
    d.to_csv(tmp_path / "d.csv")
    assert_same(lm(f"y ~ {term}", lambda: pd.read_csv(tmp_path / "d.csv", chunksize=10)), lm(f"y ~ {term}", d))


def test_a_function_that_learns_from_its_chunk_is_refused(d):
    d["r"] = np.roll(d.z.where(d.k > 2), 10)
    env = {"centre": lambda x: x - x.mean(), "above": lambda x: (x - 5).clip(0)}
    assert_same(lm("y ~ above(x) + m", chunks(d, [20]), env=env), lm("y ~ above(x) + m", d, env=env))
    assert_same(lm("y ~ I(z %in% r)", chunks(d, [20])), lm("y ~ I(z %in% r)", d))
    for formula, weights in (
        ("y ~ centre(x)", None),
        ("centre(y) ~ x", None),
        ("y ~ x", "9 + centre(z)"),
    ):
        with pytest.raises(LinmodError, match="other rows"):
            lm(formula, chunks(d, [20]), weights=weights, env=env)


def test_an_iterator_left_by_a_failed_call_gives_no_partial_model(d):
    once = chunks(d, [10, 20])()
    with pytest.raises(DataError, match="no column"):
        lm("y ~ typo", lambda: once)
    with pytest.raises(DataError, match="fresh iterator"):
        lm("y ~ x", lambda: once)


def test_empty_chunks_count_in_the_number_of_a_bad_one(d):
    with pytest.raises(DataError, match="chunk 3"):
        lm("y ~ x", lambda: [d[:0], d, d.drop(columns="x")])


def test_editing_a_dask_frame_does_not_change_the_model(d):
    frame = dd.from_pandas(d, npartitions=3)
    fit = lm("y ~ x", frame)
    frame["y"] = frame.y * 2
    assert fit.press == pytest.approx(lm("y ~ x", d).press)


def test_dask_mistakes_are_explained(d):
    frame = dd.from_pandas(d, npartitions=3)
    with pytest.raises(DataError, match="Did you mean 'flag'"):
        lm("y ~ flags", frame)
    with pytest.raises(DataError, match="compute"):
        lm("y ~ x", frame.x)
    with pytest.raises(DataError, match="from a function"):
        lm("y ~ x", [d, d])


def test_threads_share_a_model(d):
    fit = lm("y ~ poly(x, 2) + a", chunks(d, [7, 20]))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: fit.update(". ~ . + z").press, range(8)))
    assert found == pytest.approx([lm("y ~ poly(x, 2) + a + z", d).press] * 8)


@pytest.mark.parametrize(
    ("term", "cause"), [("name", "at least 15,000 levels"), ("factor(number)", "identifier"), ("comma", "decimal=")]
)
def test_too_many_levels_are_refused_without_reading_on(term, cause):
    read = []

    def parts():
        for start in range(0, 500_000, 5_000):
            read.append(start)
            number = np.arange(start, start + 5_000)
            text = {"name": [f"id{k}" for k in number], "comma": [f"{k},5" for k in number]}
            yield pd.DataFrame({"y": np.sin(number), "number": number, **text})

    with pytest.raises(DataError, match=cause):
        lm(f"y ~ {term}", parts)
    assert len(read) == 3


@pytest.mark.parametrize(
    "split", [chunks, lambda d, cuts: dd.from_pandas(d, npartitions=1).repartition([0, *cuts, 39])]
)
def test_merges_keep_the_order_and_each_chunk_knows_its_place(d, split):
    cuts = list(range(2, 38, 2))
    fit = lm("y ~ x", split(d, cuts))._fit
    found = fit.merged(lambda sample: [(sample.frame.source.chunk, *sample.index)], operator.add)
    assert [row for _, *rows in found for row in rows] == list(d.index)
    assert [(number, len(rows)) for number, *rows in found] == list(enumerate(fit.rows.partitions.sizes))


def test_dask_holds_few_results_at_once(d):
    alive = weakref.WeakSet()

    class Result:
        def __init__(self, *parts):
            alive.add(self)
            self.most = max(len(alive), *(getattr(part, "most", 0) for part in parts))

    with dask.config.set(scheduler="sync"):
        frame = dd.from_pandas(pd.concat([d] * 5, ignore_index=True), npartitions=100)
        assert as_partitions(frame).reduce(Result, Result, {"y"}).most < 25


def test_a_shuffle_on_dask_promises_no_order(d):
    frame = dd.from_pandas(d, npartitions=3)
    assert [as_partitions(one).ordered for one in (frame[frame.x > 2], frame.shuffle("k"))] == [True, False]
