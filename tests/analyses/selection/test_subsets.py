"""Best subsets, against brute force and against leaps."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from noise import noise
from oracle import lines
from pytest import approx
from samples import simulated

import linmod
from linmod import LinmodError, lm
from linmod.analyses.selection import branch_and_bound as branch
from linmod.analyses.selection.best_so_far import BestBySize, BestByWidth
from linmod.output import progress

CARS = "prix ~ cyl + puis + lon + lar + poids + vitesse"


def hard_problem(rng, kind, p):
    """Unit columns, the response last."""
    n = rng.integers(3, p + 3) if kind == "wide" else p + 20
    x = rng.normal(size=(n, p)) + rng.choice([0, 3]) * rng.normal(size=(n, 1))
    if "powers" in kind:
        x[:, rng.permutation(p)[:9]] = rng.uniform(size=(n, 1)) ** np.arange(1, min(p, 9) + 1)
    for _ in range(rng.integers(1, 4) if "aliased" in kind else 0):
        x[:, rng.integers(p)] = x @ ((rng.random(p) < 0.3) * rng.integers(1, 3, p))
    y = x @ (rng.normal(size=p) * (rng.random(p) < 0.5)) + rng.normal(size=n) * {"exact": 0, "close": 1e-6}.get(kind, 1)
    both = np.column_stack([x, y])
    return both / np.maximum(np.linalg.norm(both, axis=0), 1e-300)


def least_squares(x, y):
    basis, sizes, _ = np.linalg.svd(x, full_matrices=False)
    basis = basis[:, sizes > 1e-12]
    return np.sum((y - basis @ (y @ basis)) ** 2)


@settings(max_examples=max(150, settings().max_examples))
@given(
    seed=st.integers(0, 10**9),
    kind=st.sampled_from(["plain", "aliased", "powers", "aliased powers", "wide", "exact", "close"]),
    nbest=st.sampled_from([1, 2, 5, 40]),
    blocks=st.booleans(),
    nested=st.booleans(),
    bounded=st.booleans(),
)
def test_the_search_agrees_with_brute_force(seed, kind, nbest, blocks, nested, bounded):
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 10)
    widths = rng.choice([1, 1, 2, 3] if blocks else [1], count)
    max_size, both = min(rng.integers(2 * count), count), hard_problem(rng, kind, widths.sum())
    needs = np.tril(rng.random((count, count)) < 0.2 * nested, -1)
    needs = np.linalg.matrix_power(needs | np.eye(count, dtype=bool), count) & ~np.eye(count, dtype=bool)
    every = {
        flags: least_squares(both[:, :-1][:, np.repeat(flags, widths)], both[:, -1])
        for flags in itertools.product([False, True], repeat=count)
        if sum(flags) <= max_size and not (needs[np.array(flags)] & ~np.array(flags)).any()
    }
    table = np.linalg.qr(both, "r").T
    table[:-1] *= 1e-3 if "aliased" in kind else 1  # the length that a fit gives the columns of a dependency
    records, front = BestBySize(count, max_size, nbest), BestByWidth(widths, max_size)
    for kept in (records, front):
        branch.search(table, np.cumsum([0, *widths]), needs, kept, bounded and kind != "wide")

    expected = [sorted(v for flags, v in every.items() if sum(flags) == k)[:nbest] for k in range(max_size + 1)]
    for found in ([rss for rss, _ in records.winners()], [every[tuple(flags)] for _, flags in records.winners()]):
        assert found == approx(list(itertools.chain(*expected)), rel=1e-7, abs=1e-20)
    undominated = [(flags @ widths, every[tuple(flags)]) for _, flags in front.winners()]
    for flags, rss in every.items():
        assert any(width <= flags @ widths and best <= rss * (1 + 1e-7) + 1e-20 for width, best in undominated)


@settings(max_examples=settings().max_examples // 2)
@given(
    seed=st.integers(0, 10**6),
    right=st.sampled_from(
        [
            "x * a + z + factor(k) + m",
            "0 + a + b + x + o + flag",
            "x + z + I(x - z) + a * b",
            "x:a + x:b + x:o + z",
            "a + I(a == 'q') + k + factor(k) + poly(z, 3)",
        ]
    ),
    weights=st.sampled_from([None, "w"]),
    forced=st.booleans(),
)
def test_formulas_agree_with_fitting_every_subset(seed, right, weights, forced):
    data = simulated(50, seed)
    full = lm(f"y ~ {right} + offset(z)", data, weights=weights)
    rows, keep = data[full.residuals.notna()], full.terms[:forced]
    fits = {}
    for size in range(len(full.terms) + 1):
        for terms in itertools.combinations(full.terms, size):
            margins = {part for term in terms for part in term.split(":")} & set(full.terms)
            if margins | set(keep) <= set(terms):
                formula = " + ".join([f"y ~ {int('0 +' not in right)} + offset(z)", *terms])
                fits[terms] = lm(formula, rows, weights=weights)
    search = full.best_subsets(nbest=2, keep=keep)
    for size, listed in search.to_frame().groupby("size"):
        assert list(listed["rss"]) == approx(sorted(fit.rss for terms, fit in fits.items() if len(terms) == size)[:2])
        assert list(listed["adj_r_squared"]) == approx([fits[terms].adj_r_squared for terms in listed["terms"]])
    assert full.best_subsets(keep=keep).best("bic").bic == approx(min(fit.bic for fit in fits.values()))


def test_a_search_split_into_many_batches_agrees_with_leaps(r, monkeypatch):
    monkeypatch.setattr(branch, "BATCH", 4000)
    values = np.random.RandomState(3).normal(size=(60, 23)).cumsum(axis=1).round(2)
    data = pd.DataFrame(values, columns=[*(f"x{j + 1}" for j in range(22)), "y"]).assign(y=values[::-1, -1])
    table = lm("y ~ .", data).best_subsets(nbest=3, keep=["x1"]).to_frame().query("size > 1")
    call = "s <- summary(leaps::regsubsets(y ~ ., d, nbest = 3, nvmax = 22, force.in = 1)); cbind(s$rss, s$adjr2, s$cp)"
    np.testing.assert_allclose(table[["rss", "adj_r_squared", "cp"]], r(call, d=data), rtol=1e-9)


def test_the_course_listing(cars):
    listing = lines(lm(CARS, cars[1:]).best_subsets(nbest=20, sort="adj_r_squared", style="sas"))
    assert listing[0].strip() == "Adjusted R-Square Selection Method"
    assert listing[2:7] == [
        "Number in   Adjusted",
        "    Model   R-Square   R-Square        AIC        BIC   Variables in Model",
        "",
        "        2     0.6366     0.6820   285.0800   289.8602   puis poids",
        "        3     0.6241     0.6946   286.3954   292.6816   cyl puis poids",
    ]
    assert len(listing) == 5 + 63 + 2


def test_posterior_probabilities_are_over_the_models_listed(cars):
    search = lm(CARS, cars).best_subsets(nbest=2, sort="posterior")
    table = search.to_frame()
    assert table["posterior"].sum() == approx(1)
    assert table["posterior"][0] / table["posterior"][1] == approx(np.exp((table["bic"][1] - table["bic"][0]) / 2))
    assert f"these {len(table)} models" in str(search)


def test_best_gives_ordinary_models(cars):
    search = pickle.loads(pickle.dumps(lm(CARS, cars).best_subsets()))
    assert [search.best(name).terms for name in ("bic", "aic")] == [["puis"], ["puis", "poids"]]
    assert search.best(size=3).terms == ["cyl", "puis", "poids"]
    assert search.best(size=0).formula == "prix ~ 1"
    assert "ignore the search" in str(search.best().summary())


def test_the_best_model_need_not_have_the_least_rss_of_its_size():
    data = noise(60, 1).assign(g=np.arange(60) % 20, y=lambda d: d.y + 0.5 * d.x1)
    search = lm("y ~ x1 + factor(g)", data).best_subsets()
    assert ("x1",) not in list(search.to_frame()["terms"])
    assert search.best("bic").terms == ["x1"]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_rounding_in_an_aliased_column_is_not_a_predictor(dtype):
    data = noise(50, 3).assign(y=lambda d: d.y + 5 * d.x3, x1=lambda d: d.x1 + 1e3, total=lambda d: d.x1 + d.x2)
    data = data.astype(dtype)
    table = lm("y ~ .", data).best_subsets(nbest=9).to_frame()
    assert table["rss"][table["terms"] == ("x1", "x2", "total")].item() == approx(lm("y ~ x1 + x2", data).rss)


def test_raw_powers_of_years():
    data = noise(60, 2).assign(t=np.arange(1960.0, 2020))
    search = lm("y ~ x1 + x2 + t + I(t^2) + I(t^3) + I(t^4)", data).best_subsets(nbest=20)
    table = search.to_frame()[1:]
    assert list(table["rss"]) == approx([lm("y ~ " + " + ".join(terms), data).rss for terms in table["terms"]])


def test_more_columns_than_rows():
    full = lm("y ~ .", noise(20, 70).assign(y=lambda d: d.y / 4 + d.x3 - d.x40 + d.x66))
    search = full.best_subsets(max_size=3)
    assert search.best().terms == ["x3", "x40", "x66"]
    assert search.to_frame()["cp"].isna().all()
    with pytest.raises(LinmodError, match="residual variance"):
        search.best("cp")
    assert lm("y ~ .", noise(6, 8)).best_subsets().to_frame()["size"].max() == 4


def test_an_exact_fit_is_found_among_many_ties():
    assert lm("y ~ .", noise(80, 50).assign(y=lambda d: d.x5 - d.x20)).best_subsets().best().terms == ["x5", "x20"]


@pytest.mark.parametrize(("n", "p"), [(200, 61), (30, 45)])
def test_a_hopeless_search_is_refused(n, p):
    with pytest.raises(LinmodError, match=r"60 terms.*max_size.*step or lasso"):
        lm("y ~ .", noise(n, p)).best_subsets()


def test_a_long_search_shows_progress(cars, capsys, monkeypatch):
    lm(CARS, cars).best_subsets()
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "DELAY", 0)
    lm(CARS, cars).best_subsets()
    assert "Best subsets" in capsys.readouterr().err


@pytest.mark.parametrize("formula", ["y ~ 1", "y ~ 0"])
@pytest.mark.parametrize("style", ["r", "sas"])
def test_nothing_to_choose(d, formula, style):
    search = lm(formula, d).best_subsets(style=style)
    assert list(search.to_frame()["terms"]) == [()]
    assert search.best().rss == approx(lm(formula, d).rss)
    assert "AIC" in str(search)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.best_subsets(nbest=0), "nbest"),
        (lambda fit: fit.best_subsets(max_size=1, keep=["x", "z"]), "at least 2"),
        (lambda fit: fit.best_subsets(sort="r2"), "'r_squared'"),
        (lambda fit: fit.best_subsets().best("gcv"), "'sawa_bic'"),
        (lambda fit: fit.best_subsets().best(size=9), "from 0 to 3"),
        (lambda _: linmod.lm("y ~ .", noise(50, 30)).best_subsets(nbest=10**6), "200,000 models"),
    ],
)
def test_bad_arguments(d, call, message):
    with pytest.raises(LinmodError, match=message):
        call(lm("y ~ x + z + a", d))


def test_a_search_that_the_data_make_hopeless_is_refused(monkeypatch):
    monkeypatch.setattr(branch, "PATIENCE", 10**4)
    with pytest.raises(LinmodError, match=r"quarter of an hour.*max_size.*step or lasso"):
        lm("y ~ .", noise(64, 60)).best_subsets()


@pytest.mark.parametrize("formula", ["y ~ .", "y ~ . + x1:x2 + poly(x3, 2)"])
def test_sizing_up_a_search_does_not_change_its_answer(monkeypatch, formula):
    fit = lm(formula, noise(40, 20))
    expected = fit.best_subsets(nbest=2).to_frame()["rss"]
    monkeypatch.setattr(branch, "PATIENCE", 1)
    monkeypatch.setattr(branch, "LARGE", 10**4)
    np.testing.assert_allclose(fit.best_subsets(nbest=2).to_frame()["rss"], expected)
