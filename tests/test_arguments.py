"""Arguments as pandas hands them over: `pd.col`, and names held in arrays."""

import pickle

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import linmod
from linmod import DataError, LinmodError, lm

TABLES = {
    "pandas": lambda d: d,
    "repeated index": lambda d: d.set_axis([7] * len(d)),
    "dict": lambda d: d.to_dict("list"),
    "polars": pl.from_pandas,
    "arrow views": lambda d: pa.table(pl.from_pandas(d)).to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("store", TABLES.values(), ids=TABLES)
def test_a_deferred_column_is_the_same_as_text(d, store):
    x, z, a = map(pd.col, "xza")
    fit = lm("y ~ x", store(d), weights=1 / z, subset=(a > "p") | (x > x.mean()), offset=np.log(z))
    expected = lm("y ~ x", d, weights="1/z", subset="a != 'p' | x > mean(x)", offset="log(z)")
    fit, expected = fit.robust(cluster=a + pd.col("b")), expected.robust(cluster="interaction(a, b)")
    np.testing.assert_allclose(fit.summary().to_frame(), expected.summary().to_frame())
    restored = pickle.loads(pickle.dumps(fit))
    np.testing.assert_allclose(restored.update("y ~ 1").std_errors, expected.update("y ~ 1").std_errors)


@pytest.mark.parametrize(
    "call",
    [
        lambda d, w: lm("y ~ x", d).predict(d[:5], interval="prediction", weights=w(d[:5])),
        lambda d, w: lm("y ~ poly(x, 2)", d, weights=w(d)).cross_validate(folds=w(d)).mse,
        lambda d, w: linmod.ridge("y ~ x + z", d, weights=w(d)).coefs,
        lambda d, w: linmod.lm_by("y ~ x", d, "a", weights=w(d)).to_frame(),
    ],
)
def test_a_deferred_column_goes_wherever_an_array_does(d, call):
    np.testing.assert_array_equal(call(d, lambda _: pd.col("k") + 1), call(d, lambda rows: rows.k + 1))


def test_a_deferred_column_is_printed_as_written(d):
    fit = lm("y ~ x", d, weights=pd.col("z"), subset=pd.col("k") > 1).robust(cluster=pd.col("k") % 2)
    assert "subset = col('k') > 1, weights = z" in str(fit)
    assert "cluster = col('k') % 2" in str(fit.summary())


def test_a_bare_deferred_column_is_its_name(d):
    d = d[["y", "x", "z", "k"]]
    assert "z" not in linmod.pca(d, weights=pd.col("z")).loadings.index
    for chunks in (lambda: iter([d[:20], d[20:]]), dd.from_pandas(d, npartitions=2)):
        fit = lm("y ~ x", chunks, weights=pd.col("z")).robust(cluster=pd.col("k"))
        np.testing.assert_allclose(fit.std_errors, lm("y ~ x", d, weights="z").robust(cluster="k").std_errors)
        with pytest.raises(LinmodError, match="written as text"):
            lm("y ~ x", chunks, subset=pd.col("x") > pd.col("x").mean())
        with pytest.raises(LinmodError, match="written as text"):
            fit.robust(cluster=pd.col("k").rank())


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        (pd.col("zz"), "no column 'zz'"),
        (1 / pd.col("zz"), "cannot compute weights.*'zz' not found"),
        (1 / pd.col("a"), r"cannot compute weights, 1 / col\('a'\)"),
        (pl.col("z"), "weights must be values, or text"),
        (lambda rows: rows.z, "weights must be values, or text"),
    ],
    ids=range(5),
)
def test_what_cannot_be_computed(d, weights, words):
    with pytest.raises(DataError, match=words):
        lm("y ~ x", d, weights=weights)


ARRAYS = [lambda names: pd.Index(names).values, pd.Index, pd.Series, np.array, pl.Series, pa.array]


@pytest.mark.parametrize("array", ARRAYS)
@pytest.mark.parametrize(
    "call",
    [
        lambda d, fit, names: fit.test(names(["x", "z"])),
        lambda d, fit, names: fit.confidence_region(names(["x", "z"])),
        lambda d, fit, names: fit.lsmeans(names(["a"]), by=names(["b"]), at={"a": names(["p", "q"])}),
        lambda d, fit, names: fit.lsmeans("a:b").versus(names([d.a[0], d.b[0]])),
        lambda d, fit, names: fit.step(keep=names(["x", "z"])),
        lambda d, fit, names: [ax.get_xlabel() for ax in fit.plot("covariate", x=names(["x", "z"])).axes],
        lambda d, fit, names: linmod.lm_by("y ~ x", d, by=names(["a", "b"])),
        lambda d, fit, names: linmod.correlations(d, names(["x", "z"])),
        lambda d, fit, names: linmod.pca(d, names(["x", "z"]), supplementary=names(["y"])),
    ],
)
def test_names_in_any_array_are_a_list(d, array, call):
    fit = lm("y ~ x + z + a + b", d)
    assert str(call(d, fit, array)) == str(call(d, fit, list))
    plt.close("all")
