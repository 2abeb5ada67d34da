"""Frames as people have them, and files that were misread."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import linmod
from linmod import DataError, lm

FORMULA = "y ~ x + k + a + flag + m"


def assert_same(frame, clean, formula=FORMULA):
    pd.testing.assert_frame_equal(*(lm(formula, rows).summary().to_frame() for rows in (frame, clean)), rtol=1e-9)


def views(d):
    """polars exports text as views."""
    return pa.table(pl.from_pandas(d))


STORAGES = {
    "nullable": lambda d: d.convert_dtypes(),
    "arrow-backed": lambda d: d.convert_dtypes(dtype_backend="pyarrow"),
    "arrow dictionary": lambda d: pa.table(d.astype({"a": "category"})).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow views": views,
    "arrow views in pandas": lambda d: views(d).to_pandas(types_mapper=pd.ArrowDtype),
    "arrow runs": lambda d: {**d, "a": pc.run_end_encode(pa.array(d.a)), "k": pc.run_end_encode(pa.array(d.k))},
    "polars 128 bits": lambda d: pl.from_pandas(d).cast({"k": pl.UInt128}),
    "objects": lambda d: d.astype(object),
    "blank objects": lambda d: d.assign(m=d.m.astype(object).where(d.m.notna(), " ")),
    "decimals": lambda d: d.assign(x=[decimal.Decimal(str(x)) for x in d.x]),
    "small": lambda d: d.astype({"k": "uint8", "a": pd.CategoricalDtype(["unused", "p", "q", "r"])}),
    "sparse": lambda d: d.astype({"m": "Sparse[float]"}),
    "repeated index": lambda d: d.set_axis([7] * len(d)),
    "multi-level index": lambda d: d.set_index(["b", "o"]),
    "dict": lambda d: d.to_dict("list"),
    "dict of series": lambda d: dict(d.set_axis(d.index[::-1]).items()),
    "polars": pl.from_pandas,
    "polars categorical": lambda d: pl.from_pandas(d).cast({"a": pl.Categorical}),
    "polars enum": lambda d: pl.from_pandas(d).cast({"a": pl.Enum(["p", "q", "r"]), "k": pl.Int8}),
    "polars lazy": lambda d: pl.from_pandas(d).lazy(),
    "dict of polars series": lambda d: pl.from_pandas(d).to_dict(),
    "dict of arrow arrays": lambda d: {name: pa.array(d[name]) for name in d},
    "arrow": pa.table,
    "arrow batch": pa.RecordBatch.from_pandas,
    "dict of dicts": lambda d: d.to_dict(),
    "mixed objects": lambda d: d.assign(m=[decimal.Decimal(str(m)) if m > 0 else m if m <= 0 else pd.NaT for m in d.m]),
}


@pytest.mark.parametrize("store", STORAGES.values(), ids=STORAGES)
def test_storage_changes_nothing(d, store):
    d.loc[3, "a"] = None
    assert_same(store(d), d)
    np.testing.assert_allclose(lm(FORMULA, d).predict(store(d)), lm(FORMULA, d).fitted)


DATES = {
    "nanoseconds": lambda days: days.astype("datetime64[ns]"),
    "seconds": lambda days: days.astype("datetime64[s]"),
    "zoned": lambda days: days.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris"),
    "date objects": lambda days: days.dt.date,
    "periods": lambda days: days.dt.to_period("D"),
    "arrow": lambda days: days.astype("date32[pyarrow]"),
    "durations": lambda days: days - pd.Timestamp("1970-01-01"),
    "duration objects": lambda days: (days - pd.Timestamp("1970-01-01")).astype(object),
}


@pytest.mark.parametrize("store", DATES.values(), ids=DATES)
def test_time_counts_in_days(d, store):
    numbers = (19_000 + 3.0 * d.index.to_series()).mask(d.m.isna())
    assert_same(d.assign(t=store(pd.to_datetime(numbers, unit="D"))), d.assign(t=numbers), "y ~ t")


def test_dates_in_expressions_and_new_rows(d):
    frame = d.assign(day=pd.date_range("2024-01-01", periods=len(d)))
    fit = lm("y ~ day", pl.from_pandas(frame).cast({"day": pl.Date}), subset="day >= '2024-01-11'")
    assert fit.nobs == len(d) - 10
    assert fit.predict({"day": "2024-01-20"})[0] == fit.predict({"day": datetime.date(2024, 1, 20)})[0]
    with pytest.raises(DataError, match="dates"):
        fit.predict({"day": "01/02/2024"})


def test_a_constant_is_read_as_the_column_beside_it(d):
    frame = d.assign(day=pd.date_range("2019-12-22", periods=len(d), tz="Europe/Paris"), f=np.float32(d.k / 10))
    assert lm("y ~ x", frame, subset="day >= '2020'").nobs == len(d) - 10
    assert lm("y ~ x", frame, subset="f <= 0.2").nobs == (d.k <= 2).sum()


@pytest.mark.parametrize(("values", "subset"), [(["1.0", "2.0", "?"], "t != 1"), (["09/01/2020"], "t > '01/02/2020'")])
def test_misread_text_is_not_compared_by_its_spelling(d, values, subset):
    with pytest.raises(linmod.LinmodError, match="read_csv"):
        lm("y ~ x", d.assign(t=np.resize(values, len(d))), subset=subset)


def test_blank_text_is_missing(d):
    blank, missing = d.copy(), d.copy()
    blank.loc[:2, "a"], missing.loc[:2, "a"] = ["", " ", "\t"], None
    assert_same(blank, missing)
    assert_same(pl.from_pandas(blank), missing)


def test_levels_sort_as_in_a_dictionary():
    frame = pd.DataFrame({"g": ["Z", "é", "b", "Ab", "f", "a"]})
    assert list(linmod.model_matrix("~ 0 + g", frame)) == ["ga", "gAb", "gb", "gé", "gf", "gZ"]


def test_large_identifiers_stay_distinct(d):
    assert lm("y ~ factor(id)", d.assign(id=2**60 + d.k)).rank == 4


@pytest.mark.parametrize(("dtype", "start"), [(pl.UInt128, 2**100), (pl.Int128, -(2**100)), (pl.UInt128, 2**63 - 2)])
def test_identifiers_of_128_bits_stay_distinct(d, dtype, start):
    identifiers = pl.Series([None, *(start + k for k in d.k.tolist()[1:])], dtype=dtype)
    fit = lm("y ~ factor(id)", pl.from_pandas(d).with_columns(id=identifiers))
    assert (fit.rank, fit.rss) == pytest.approx((4, lm("y ~ factor(k)", d[1:]).rss))


def with_views(d, in_pandas):
    """Beside the text, bytes and nested text, which no formula uses."""
    extra = {"raw": pl.col("a").cast(pl.Binary), "list": pl.concat_list("a", "b"), "struct": pl.struct("a", "k")}
    table = pa.table(pl.from_pandas(d).with_columns(**extra))
    assert table["raw"].type == pa.binary_view()
    return table.to_pandas(types_mapper=pd.ArrowDtype) if in_pandas else table


@pytest.mark.parametrize("in_pandas", [False, True])
def test_rows_of_arrow_views(d, in_pandas):
    table = with_views(d, in_pandas)
    for part, expected in zip(linmod.split(table), linmod.split(d)):
        assert type(part) is type(table)
        assert pa.table(part)["raw"].to_pylist() == [level.encode() for level in expected.a]
        assert_same(part, expected)
    assert linmod.lm_by("y ~ x", table, "a")["q"].rss == pytest.approx(lm("y ~ x", d[d.a == "q"]).rss)
    ours, plain = lm("y ~ poly(x, 2)", table), lm("y ~ poly(x, 2)", d)
    assert ours.cross_validate(table["a"]).mse == pytest.approx(plain.cross_validate(d.a).mse)
    assert ours.robust(cluster=table["raw"]).std_errors.tolist() == plain.robust(cluster="a").std_errors.tolist()
    for compound in ("list", "struct"):
        with pytest.raises(DataError, match="compound values"):
            lm(f"y ~ {compound}", table)


@pytest.mark.parametrize("dtype", ["period[D]", "interval", "float16", "halffloat[pyarrow]"])
def test_groups_of_any_type(d, dtype):
    labels = {"period[D]": pd.to_datetime(d.k, unit="D"), "interval": pd.cut(d.k, 4)}.get(dtype, d.k.astype(float))
    frame = d.assign(g=labels.astype(dtype))
    assert lm("y ~ factor(g)", frame).rss == pytest.approx(lm("y ~ factor(k)", d).rss)
    np.testing.assert_allclose(*(linmod.lm_by("y ~ x", frame, by).to_frame() for by in ("g", "k")))


def columns(table):
    return {name: table[name] for name in table.schema.names} if isinstance(table, pa.Table) else table.to_dict()


FOREIGN = [pa.table, pl.from_pandas, lambda d: columns(pa.table(d)), lambda d: columns(pl.from_pandas(d))]


@pytest.mark.parametrize("store", FOREIGN)
def test_zones_and_large_identifiers_with_gaps_survive(d, store):
    d["day"] = pd.date_range("2019-12-22", periods=len(d), tz="Europe/Paris")
    d["id"] = (2**60 + d.k).astype("Int64").mask(d.m.isna())
    assert_same(store(d), d, "y ~ factor(id) + I(day >= '2020-01-01')")


def test_categories_keep_their_order(d):
    d["a"] = pd.Categorical(d.a, ["r", "p", "q"])
    table = pa.concat_tables([pa.table(d[:9]), pa.table(d[9:])])
    enums = pl.from_pandas(d.astype({"a": str})).cast({"a": pl.Enum(["r", "p", "q"])})
    for frame in (table, table.combine_chunks().to_batches()[0]):
        assert_same(frame, d, "y ~ a + o + I(x * (o > 'low'))")
    assert_same(columns(enums), d, "y ~ a")
    assert_same(columns(table), d, "y ~ o")
    assert_same(pa.table(enums), d, "y ~ C(a, treatment)")


def test_arrow_dictionaries_that_differ_repeat_or_hold_nulls():
    parts = [
        pa.DictionaryArray.from_arrays([0, 1, 2, 3, None], ["b", None, "a", "b"]),
        pa.array(["c", "a"]).dictionary_encode(),
    ]
    table = pa.table({"g": pa.chunked_array([part.cast(parts[0].type) for part in parts])})
    expected = pd.DataFrame({"g": pd.Categorical(["b", None, "a", "b", None, "c", "a"])})
    pd.testing.assert_frame_equal(linmod.model_matrix("~ g", table), linmod.model_matrix("~ g", expected))


def test_a_series_of_weights_goes_by_label(d):
    assert lm("y ~ x", d[5:], weights=d.z[::-1]).rss == lm("y ~ x", d[5:], weights="z").rss
    assert lm("y ~ x", pl.from_pandas(d[::-1]), weights=d.z[::-1]).rss == pytest.approx(lm("y ~ x", d, weights="z").rss)
    with pytest.raises(DataError, match="index of weights"):
        lm("y ~ x", d, weights=d.z.set_axis(d.index + 1))


@pytest.mark.parametrize("as_dict", [False, True])
def test_the_frame_and_the_model_leave_each_other_alone(d, as_dict):
    before, weights = d.copy(), d.z.to_numpy(copy=True)
    data = {name: d[name].to_numpy(copy=True) for name in d} if as_dict else d
    fit = lm(FORMULA, data, weights=weights)
    pd.testing.assert_frame_equal(d, before)
    weights[:] = 1
    if as_dict:
        data["x"][:] = 0
    else:
        d.loc[:, "x"] = 0.0
    coef = fit.coef
    coef.iloc[0] = 0
    assert str(fit.summary()) == str(lm(FORMULA, before, weights=before.z.to_numpy()).summary())


def test_a_level_is_not_taken_for_a_header(d):
    with pytest.raises(DataError, match="Columns: 'x'"):
        lm("y ~ q", d)


def test_duplicate_names_matter_only_when_used(d):
    frame = pd.concat([d, d[["z"]]], axis=1)
    assert lm("y ~ x", frame).rank == 2
    with pytest.raises(DataError, match="duplicate columns named 'z'"):
        lm("y ~ .", frame)


@pytest.mark.parametrize("data", [None, "cars.csv", [1, 2], np.ones((3, 2)), iter([])])
def test_what_is_not_a_table(data):
    with pytest.raises(DataError, match="data must be"):
        lm("y ~ 1", data)


def test_each_data_set_is_described():
    described = (linmod.data.FOLDER / "README.md").read_text(encoding="utf-8")
    for path in linmod.data.FOLDER.glob("*.csv"):
        assert path.stem in described
        assert len(linmod.dataset(path.stem)) > 10
