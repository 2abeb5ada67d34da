"""HAC, HC4, the cluster jackknife, and a user's matrix."""

import itertools

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import series

from linmod import LinmodError, LinmodWarning, lm

PANEL = series(6, groups=9)[2:]


@pytest.mark.parametrize(("formula", "weights"), [("y ~ x + m + a", None), ("y ~ 0 + x + z + I(x - z)", "w")])
def test_hac_and_hc4_match_sandwich(r, formula, weights):
    data = series(120).sample(frac=1, random_state=0)
    code = (
        f"library(sandwich); f <- lm({formula}, d{', weights = w' * bool(weights)}); t <- d[names(resid(f)), 't']; "
        "nw <- function(...) c(NeweyWest(f, ..., prewhite = FALSE, adjust = TRUE)); "
        "cbind(nw(lag = 4, order.by = t), nw(lag = 0), nw(lag = 60), c(vcovHC(f, 'HC4')))"
    )
    fit = lm(formula, data, weights=weights)
    models = fit.robust("HAC", order="t"), fit.robust("hac", lags=0), fit.robust(lags=60), fit.robust("HC4")
    kept = fit.coef.dropna().index
    assert_allclose(np.transpose([one.vcov().loc[kept, kept].to_numpy().ravel() for one in models]), r(code, d=data))


@pytest.mark.parametrize("cluster", ["g", "t", "g + t"])
def test_the_cluster_jackknife_matches_sandwich(r, cluster):
    code = f"sandwich::vcovCL(lm(y ~ x + z + a, d), d[all.vars(~ {cluster})], type = 'HC3')"
    assert_allclose(lm("y ~ x + z + a", PANEL).robust("HC3", cluster=cluster).vcov(), r(code, d=PANEL))


@given(st.integers(0, 1000), st.integers(2, 9))
def test_the_cluster_jackknife_is_the_spread_of_the_refits(seed, size):
    """With weights too, where sandwich's is not."""
    data = series(size, groups=12, seed=seed)[1:]
    fit = lm("y ~ x + z + t", data, weights="w")
    moves = np.array([lm(fit.formula, data[data.g != g], weights="w").coef - fit.coef for g in data.g.unique()])
    assert_allclose(fit.robust("HC3", cluster="g").vcov(), moves.T @ moves, atol=1e-12)


def test_a_dummy_for_each_cluster_costs_only_their_own_errors():
    with pytest.warns(LinmodWarning, match="dummy for each cluster"):
        fit = lm("y ~ x + g", PANEL).robust("HC3", cluster="g")
    moves = [lm("y ~ x + g", PANEL[PANEL.g != g]).coef["x"] - fit.coef["x"] for g in PANEL.g.unique()]
    assert_allclose(fit.std_errors["x"], np.linalg.norm(moves))
    assert fit.std_errors.drop("x").isna().all()


@given(st.lists(st.integers(0, 48), max_size=6), st.integers(0, 20), st.sampled_from([None, "t"]))
def test_hac_does_not_depend_on_the_chunks(cuts, lags, order):
    data, edges = series(), [0, *sorted(cuts), 48]
    chunks = [data[start:stop] for start, stop in itertools.pairwise(edges)]
    whole, parts = (lm("y ~ x + m", given, weights="w") for given in (data, lambda: iter(chunks)))
    assert_allclose(*(fit.robust("HAC", lags=lags, order=order).vcov() for fit in (whole, parts)))


def test_hac_on_dask_and_on_chunks_out_of_order():
    data = series()
    expected = lm("y ~ x", data).robust("HAC").vcov()
    assert_allclose(lm("y ~ x", dd.from_pandas(data, 3)).robust("HAC", order="t").vcov(), expected)
    with pytest.raises(LinmodError, match="Sort the rows by time"):
        lm("y ~ x", lambda: iter([data[20:], data[:20]])).robust("HAC", order="t")


def test_hac_keeps_its_order_through_update():
    data = series().sample(frac=1, random_state=0)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(data.t, "D")
    updated = lm("y ~ x + m", data).robust("HAC", order=dates).update(". ~ x")
    assert_allclose(updated.vcov(), lm("y ~ x", series()).robust("HAC").vcov())
    assert "HAC, lags = 3" in str(updated.summary())


def test_a_given_matrix_goes_by_its_names_or_by_position():
    fit = lm("y ~ I(t + 2000) + x + I(2 * x) + a", series())
    robust, kept = fit.robust(), fit.coef.dropna().index
    v = robust.vcov()
    for matrix in (
        v,
        v.to_numpy(),
        v.loc[kept[::-1], kept],
        v.loc[kept, kept].to_numpy().tolist(),
        v.reset_index(drop=True),
    ):
        given = fit.robust(vcov=matrix)
        assert_allclose(given.confint(), robust.confint())
        assert_allclose(given.lsmeans("a").to_frame(), robust.lsmeans("a").to_frame(), rtol=1e-6)
    assert fit.robust(vcov=v, df=7.5).test("aq").df == 7.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vcov": np.eye(3)}, r"2 × 2.*shape is \(3, 3\)"),
        ({"vcov": [1, 2]}, "square matrix"),
        ({"vcov": "HC3"}, "square matrix"),
        ({"vcov": pd.DataFrame(np.eye(2), ["b", "x"], ["b", "x"])}, "wrong shape or names"),
        ({"vcov": np.diag([1, -1])}, "'x' a negative variance"),
        ({"vcov": [[1, 2], [2, 1]]}, "combination .* negative variance"),
        ({"vcov": [[1, 0.5], [0, 1]]}, "not symmetric"),
        ({"vcov": np.diag([1, np.nan])}, "missing or infinite values for 'x'"),
        ({"vcov": np.eye(2), "df": 0}, "df must be"),
        ({"vcov": np.eye(2), "type": "HC1"}, "df= alone"),
        ({"df": 5}, "matrix of your own"),
        ({"type": "HC1", "lags": 2}, "options of 'HAC'"),
        ({"type": "HAC", "cluster": "g"}, "With cluster"),
        ({"lags": -1}, "lags must be"),
        ({"lags": 52}, "from 0 to 51"),
        ({"type": "HAC", "order": "t"}, "times are repeated"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(LinmodError, match=message):
        lm("y ~ x", PANEL).robust(**options)
