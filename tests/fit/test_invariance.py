"""Valid input is never refused, gives the least-squares answer, and does not depend on what should not matter."""

import datetime
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import simulated

import linmod
from linmod import lm

# Each term, and columns that span it, built without linmod.
TERMS = {
    "x": lambda f: f.x,
    "log(z)": lambda f: np.log(f.z),
    "poly(x, 2)": lambda f: np.column_stack([f.x, f.x**2]),
    "scale(z)": lambda f: f.z,
    "I(x * z)": lambda f: f.x * f.z,
    "I(x > mean(x))": lambda f: f.x > f.x.mean(),
    "a": lambda f: pd.get_dummies(f.a),
    "o": lambda f: pd.get_dummies(f.o),
    "flag": lambda f: f.flag,
    "factor(k)": lambda f: pd.get_dummies(f.k),
    "a * b": lambda f: pd.get_dummies(f.a + f.b),
    "b / z": lambda f: np.column_stack([f.b == "u", f.z, f.z * (f.b == "u")]),
    "dose": lambda f: pd.get_dummies(f.dose),
    "day": lambda f: f.day.dt.day_of_year,
    "m": lambda f: f.m,
}
RIGHT = st.lists(st.sampled_from(list(TERMS)), min_size=1, max_size=4, unique=True)


def table(seed):
    frame = simulated(80, seed)
    dose = frame.k.map({1: "placebo", 2: "5 mg", 3: "10 mg", 4: "20 mg"})
    return frame.assign(dose=dose, day=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index**2 % 300, unit="D"))


@settings(max_examples=4 * settings().max_examples)
@given(RIGHT, st.integers(0, 999), st.booleans())
def test_valid_input_gets_the_least_squares_fit(terms, seed, weighted):
    frame = table(seed)
    fit = lm("y ~ " + " + ".join(terms), frame, weights="w" if weighted else None)
    design = np.column_stack([np.ones(len(frame)), *(TERMS[term](frame) for term in terms)]).astype(float)
    roots = np.sqrt(frame.w.to_numpy()) if weighted else np.ones(len(frame))
    used = ~np.isnan(design).any(axis=1) & (roots > 0)
    coef, _, rank, _ = np.linalg.lstsq((design * roots[:, None])[used], (frame.y * roots)[used], rcond=1e-10)
    assert (fit.nobs, fit.rank) == (used.sum(), rank)
    np.testing.assert_allclose(fit.fitted[used], design[used] @ coef, atol=1e-7)


def encoded(frame):
    arrow = pa.table(frame)
    return arrow.set_column(arrow.schema.get_field_index("a"), "a", arrow["a"].dictionary_encode())


CHANGES = {
    "order": lambda f, n: f.sample(frac=1, random_state=n),
    "chunks": lambda f, n: lambda: (f[start : start + n] for start in range(0, len(f), n)),
    "polars": lambda f, n: pl.from_pandas(f).cast({"o": pl.Enum(["low", "mid", "high"])}),
    "arrow": lambda f, n: encoded(f),
    "arrow in pandas": lambda f, n: encoded(f).to_pandas(types_mapper=pd.ArrowDtype),
    "dict": lambda f, n: {name: f[name].array for name in f},
    "bytes": lambda f, n: f.assign(a=f.a.str.encode("utf-8"), dose=f.dose.str.encode("utf-8")),
    "dask": lambda f, n: dd.from_pandas(f.astype({"x": object, "flag": object, "day": object}), npartitions=n % 3 + 1),
    "unrelated columns": lambda f, n: f.assign(junk="?", twin=f.x.astype("float32"), empty=np.nan),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
@given(RIGHT, st.integers(0, 999), st.integers(7, 80))
@settings(max_examples=settings().max_examples // 2)
def test_what_must_not_matter(change, terms, seed, size):
    frame, formula = table(seed), "y ~ " + " + ".join(terms)
    found, expected = (
        lm(formula, rows, subset="dose != '5 mg'", contrasts="treatment") for rows in (change(frame, size), frame)
    )
    pd.testing.assert_frame_equal(found.summary().to_frame(), expected.summary().to_frame(), rtol=1e-7, atol=1e-10)


@given(RIGHT, st.integers(0, 999), st.floats(-12, 12), st.floats(-12, 12))
def test_units_change_no_test(terms, seed, x_unit, y_unit):
    frame, formula = table(seed), "y ~ " + " + ".join(terms)
    scaled = frame.assign(x=frame.x * 10**x_unit, m=frame.m / 10**x_unit, y=frame.y * 10**y_unit)
    np.testing.assert_allclose(lm(formula, scaled).anova().f, lm(formula, frame).anova().f, rtol=1e-6)


@pytest.mark.parametrize("index", [lambda f: f[f.x > 3], lambda f: f.set_index("k"), lambda f: f.set_index(["k", "a"])])
def test_a_saved_index_is_not_a_variable(d, index):
    frame = index(d[["y", "x", "z", "k", "a"]])
    saved = pa.Table.from_pandas(frame)
    assert saved.num_columns > len(frame.columns)
    assert lm("y ~ .", saved).terms == lm("y ~ .", frame).terms
    assert linmod.correlations(saved).r.shape == linmod.correlations(frame).r.shape
    assert len(linmod.pca(saved).eigenvalues) == len(linmod.pca(frame).eigenvalues)
    if not any(frame.index.names):
        assert lm("y ~ .", pl.from_arrow(saved)).terms == lm("y ~ .", frame).terms


@pytest.mark.parametrize("store", [pd.arrays.ArrowExtensionArray, lambda array: array, pl.Series])
def test_nan_is_missing_in_every_library(d, store):
    data = {"y": d.y.to_numpy(), "k": store(pa.array(d.k.where(d.k < 4).tolist(), pa.float64()))}
    assert lm("y ~ factor(k)", data).nobs == (d.k < 4).sum()
    assert list(linmod.lm_by("y ~ 1", data, "k")) == [1, 2, 3]


SIZES = {
    "decimals": [Decimal("-1.50"), Decimal(2), Decimal(10)],
    "intervals": [pd.Interval(-5, 2), pd.Interval(2, 10), pd.Interval(10, 30)],
    "durations": [pd.Timedelta(hours=-1), pd.Timedelta(days=2), pd.Timedelta(days=10)],
    "timedeltas": [datetime.timedelta(hours=2), datetime.timedelta(hours=10), datetime.timedelta(days=1)],
    "numbers": [-1, 2, 10],
}


@pytest.mark.parametrize("term", ["factor(g)", "addNA(factor(g))", "ordered(g)"])
@pytest.mark.parametrize("levels", SIZES.values(), ids=SIZES)
def test_levels_that_have_a_size_sort_by_it(levels, term):
    positions = [2, 2, 1, 1, 0, 0]
    frame = pd.DataFrame({"g": pd.Series([levels[i] for i in positions], dtype=object), "y": positions})
    for rows in frame, frame.infer_objects(), lambda: [frame[:2], frame[2:4], frame[4:]]:
        assert lm(f"y ~ 0 + {term}", rows).coef.tolist() == pytest.approx([0, 1, 2])


SINGLES = {
    "numpy": lambda f: f,
    "nullable": lambda f: f.astype({"dose": "Float32"}),
    "arrow-backed": lambda f: f.astype({"dose": "float32[pyarrow]"}),
    "polars": pl.from_pandas,
    "arrow": pa.table,
}


@pytest.mark.parametrize("store", SINGLES.values(), ids=SINGLES)
def test_a_float32_is_the_number_that_it_prints(d, store):
    d["dose"] = d.k / 10
    single = store(d.astype({"dose": "float32"}))
    for subset in (
        "dose != 0.1",
        "0.2 >= (dose)",
        "dose %in% c(0.1, 0.3)",
        "I(dose) == 0.3",
        "dose == '0.2'",
        "abs(dose) > 0.1",
    ):
        assert lm("y ~ x", single, subset=subset).nobs == lm("y ~ x", d, subset=subset).nobs
    for term in (
        "factor(dose)",
        "factor(dose * 10)",
        "as.character(dose)",
        "paste(dose, b)",
        "cut(dose, c(0, 0.2, 0.4))",
    ):
        found, expected = lm(f"y ~ {term}", single), lm(f"y ~ {term}", d)
        pd.testing.assert_series_equal(found.coef, expected.coef)
        assert found.predict({"dose": 0.2, "b": "u"})[0] == pytest.approx(expected.predict({"dose": 0.2, "b": "u"})[0])
    assert linmod.lm_by("y ~ x", single, "dose")[0.2].nobs == (d.k == 2).sum()


def test_float32_categories_keep_their_names(d):
    assert "dose0.2" in lm("y ~ dose", d.assign(dose=pd.Categorical(np.float32(d.k / 10)))).coef


def test_dask_objects_from_a_function_and_under_a_filter(d):
    objects = d.astype({"x": object, "k": object})
    frame = dd.from_map(lambda start: objects[start : start + 20], [0, 20])
    assert lm("y ~ x + k", frame[frame.z > 3]).rss == pytest.approx(lm("y ~ x + k", d[d.z > 3]).rss)
    frame = dd.from_pandas(objects, npartitions=2)
    assert lm("log(k) ~ I(x^2)", frame).rss == pytest.approx(lm("log(k) ~ I(x^2)", d).rss)
    for worked_on in frame[frame.k != "1"], frame.assign(k=frame.k.replace("4", "3")), frame.assign(k=frame.k + "th"):
        assert lm("y ~ k", worked_on).rss == pytest.approx(lm("y ~ k", worked_on.compute()).rss)


def test_intervals_and_time_zones_through_arrow(d):
    d = d.assign(band=pd.cut(d.z, [0, 2, 5, 10]), day=pd.date_range("2020-05-25", periods=40, tz="Europe/Paris"))
    pd.testing.assert_series_equal(lm("y ~ band", pa.table(d)).coef, lm("y ~ band", d).coef)
    backed = d[["y", "day"]].convert_dtypes(dtype_backend="pyarrow")
    assert lm("y ~ 1", backed, subset="day >= '2020-06-01'").nobs == 33
