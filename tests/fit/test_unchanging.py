"""A model never changes: it gives the answers of the rows that it fitted, or says that they have changed."""

import asyncio
import contextlib
import copy
import io
import pickle
import threading
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linmod
from linmod import DataError, FormulaError, LinmodWarning, lm

WRAPPERS = {"dict": dict, "polars": pl.DataFrame, "arrow": pa.table, "pandas": lambda a: pd.DataFrame(a, copy=False)}
ASKS = {
    "residuals": lambda fit: fit.residuals,
    "fitted": lambda fit: fit.fitted,
    "summary": lambda fit: fit.summary().residuals.values,
    "predict": lambda fit: fit.predict(),
    "influence": lambda fit: fit.influence(),
    "robust": lambda fit: fit.robust().std_errors,
    "press": lambda fit: fit.press,
    "update": lambda fit: fit.update(". ~ . - x").coef,
    "validation": lambda fit: fit.cross_validate().mse,
    "pickle": lambda fit: pickle.loads(pickle.dumps(fit)).residuals,
}


def arrays(n):
    x, z, y, unused = np.random.default_rng(0).uniform(1, 2, (4, n))
    return {"x": x, "z": z, "y": y + x, "unused": unused, "g": np.arange(n) % 3}


@pytest.mark.parametrize("wrap", [dict, pl.DataFrame, pa.table])
def test_a_small_table_is_copied(wrap):
    columns = arrays(50)
    fit, expected = (lm("y ~ x + log(z)", wrap(data)) for data in (columns, arrays(50)))
    for values in columns.values():
        values[::2] = 7
    for ask in *ASKS.values(), lambda fit: fit.update(". ~ unused").coef, lambda fit: fit.robust(cluster="g").vcov():
        np.testing.assert_array_equal(ask(fit), ask(expected))


@pytest.mark.parametrize("ask", ASKS.values(), ids=ASKS)
@pytest.mark.parametrize(("library", "n"), [*((library, 20_000) for library in WRAPPERS), ("pandas", 100)])
def test_a_shared_table_is_watched(library, n, ask):
    columns = arrays(n)
    fit = lm("y ~ x + log(z)", WRAPPERS[library](columns))
    before = fit.coef
    columns["y"][77] += 1
    with pytest.raises(DataError, match="changed since the fit, in 'y'"):
        ask(fit)
    pd.testing.assert_series_equal(fit.coef, before)


EDITS = [
    lambda values, at: np.negative(values, out=values),
    lambda values, at: np.multiply(values, 2, out=values),
    lambda values, at: values.sort(),
    lambda values, at: values.put(at, values[at] + 1),
    lambda values, at: values.put([at, at + 1], values[[at + 1, at]]),
]


@given(st.sampled_from(EDITS), st.sampled_from("xzyg"), st.integers(0, 20_000), st.sampled_from([20_420, 70_001]))
def test_any_edit_of_a_watched_column_shows(edit, name, at, n):
    columns = arrays(n)
    columns["z"][-3] = np.nan
    fit = lm("y ~ x + log(z) + factor(g)", columns)
    assert fit.update(". ~ .").rss == fit.rss
    edit(columns[name], at)
    with pytest.raises(DataError, match=f"in {name!r}"):
        fit.update(". ~ .")


@pytest.mark.parametrize("wrap", [dict, pl.DataFrame, pa.table])
def test_a_column_that_is_first_read_after_the_fit(wrap):
    columns = arrays(20_000)
    fit = lm("y ~ x", wrap(columns))
    columns["unused"] *= 100
    assert fit.update(". ~ z").robust(cluster="g").rank == 2
    with pytest.raises(DataError, match="in 'unused'"):
        fit.update(". ~ unused")


def test_paths_components_and_groups_are_watched_too():
    columns = arrays(20_000)
    unread, read = linmod.lasso("y ~ x + z", columns), linmod.ridge("y ~ x + z", columns).at(0.1)
    components, groups, coef = linmod.pca(columns, ["x", "z"]), linmod.lm_by("y ~ x", columns, "g"), read.coef
    validation = lm("y ~ x", columns).cross_validate()
    predictions = validation.predictions
    columns["x"][0] += 1
    columns["y"][0] += 1
    for ask in lambda: unread.coefs, unread.choose, lambda: read.fitted, lambda: components.scores, lambda: groups[0]:
        with pytest.raises(DataError, match="changed"):
            ask()
    pd.testing.assert_series_equal(read.coef, coef)
    pd.testing.assert_series_equal(validation.predictions, predictions)


def test_components_of_a_wide_frame_keep_their_own_copy():
    values = np.random.default_rng(0).normal(size=(200, 400))
    frame = pd.DataFrame(values, copy=False).rename(columns="x{}".format)
    expected, components = linmod.pca(frame).scores, linmod.pca(frame)
    values[0] += 1
    pd.testing.assert_frame_equal(components.scores, expected)


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_large_table_is_not_copied(wrap):
    data = wrap(arrays(500_000))
    lm("y ~ x", wrap(arrays(9)))  # so that imports do not count
    tracemalloc.start()
    fit = lm("y ~ x + z + unused", data)
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 8 * fit.nobs


def test_constants_and_contrasts_are_copied(d):
    env = {"knots": np.array([4.0, 6.0]), "later": [3.0], "limits": pd.Series([0, 5, 20])}
    matrix = np.array([[1.0, 0], [0, 1], [-1, -1]])
    fit = lm("y ~ ns(x, knots = knots) + cut(z, limits) + a", d, env=env, contrasts={"a": matrix})

    def answers():
        return [*fit.predict(d), *fit.update(". ~ . + I(x > later)").coef]

    before = answers()
    env["knots"] += 0.5
    env["later"][0], env["limits"][1], matrix[0, 0] = 5.0, 3, 2.0
    assert answers() == before


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x - x.mean(),
        lambda x: x / x.max(),
        lambda x: x - x[0],
        lambda x: x > np.median(x),
        lambda x: x.argsort().argsort(),
        lambda x: x.mean(),
        lambda x: pd.cut(x, 3),
        lambda x: pd.Series(x).shift(),
        lambda x: x + np.random.default_rng().normal(size=len(x)),
        np.cumsum,
    ],
)
def test_a_function_that_looks_beyond_its_row_is_refused(d, function):
    for rows in d, lambda: [d[:25], d[25:]]:
        with pytest.raises(FormulaError, match="depend on the other rows"):
            lm("y ~ I(f(x)):z", rows, env={"f": function})


def test_chunks_of_one_row_do_not_hide_it(d):
    with pytest.raises(FormulaError, match="depend on the other rows"):
        lm("y ~ f(x)", lambda: (d[i : i + 1] for i in range(9)), env={"f": lambda x: x - x.mean()})


def in_place(x):
    x -= 1
    return x


@pytest.mark.parametrize(
    ("term", "function", "same"),
    [
        ("f(m)", np.exp, "exp(m)"),
        ("f(x)", in_place, "I(x - 1)"),
        ("f(x, mean(x))", lambda x, centre: abs(x - centre), "abs(x - mean(x))"),
        ("f(x, z = z)", lambda x, z: np.column_stack([x, x * z]), "cbind(x, x * z)"),
        ("f(a)", lambda a: np.where(a == "p", "one", "other"), "I(a != 'p')"),
        ("f(x, c(0, 5, 20))", pd.cut, "cut(x, c(0, 5, 20))"),
        ("f(x)", np.vectorize(lambda x: max(x, 5.0)), "pmax(x, 5)"),
    ],
)
def test_a_function_of_its_own_row_is_taken(d, term, function, same):
    found, expected = lm(f"y ~ {term}", d, env={"f": function}), lm(f"y ~ {same}", d)
    for rows in d[:1], d[:3], d:
        np.testing.assert_allclose(found.predict(rows), expected.predict(rows))
    assert found.cross_validate(4).mse == pytest.approx(expected.cross_validate(4).mse)


def test_vectors_of_env_may_be_constants_or_variables(d):
    env = {"f": np.digitize, "knots": [3, 5, 7], "g": np.multiply, "v": d.z.to_numpy(), "x": threading}
    fit = lm("y ~ f(x, knots)", lambda: [d[:3], d[3:]], env=env)
    np.testing.assert_allclose(fit.predict(d[:3]), fit.predict(d)[:3])
    assert lm("y ~ g(x, v)", d, env=env).rss == pytest.approx(lm("y ~ x:z", d).rss)


def test_a_function_that_has_changed_is_noticed(d):
    knot = [8.0]
    fit = lm("y ~ f(x)", d.sort_values("x"), env={"f": lambda x: (x - knot[0]).clip(0)})
    knot[0] = 7.0
    with pytest.raises(FormulaError, match="changed since the fit"):
        fit.predict({"x": 1})


def test_a_column_on_the_right_of_in_is_remembered(d):
    fit = lm("y ~ I(k %in% r)", d.assign(r=np.resize([1, 2], len(d))))
    assert fit.predict({"k": [1], "r": [4]})[0] == pytest.approx(d.y[d.k <= 2].mean())


@pytest.mark.parametrize(
    "edit",
    [
        lambda f: f.assign(y=100 * f.y),
        lambda f: f.assign(y=f.y.to_numpy()[::-1]),
        lambda f: f.assign(x=f.x.mask(f.index == 3, f.x + 0.01)),
        lambda f: f.assign(a=f.a.mask(f.index < 3, "r")),
        lambda f: f.assign(w=f.w + 1),
    ],
)
def test_chunks_that_have_changed_are_noticed(d, edit):
    current = [d]
    fit = lm("y ~ x + a + k", lambda: [current[0][:15], current[0][15:]], weights="w")
    chosen, errors = fit.step(), fit.robust().std_errors
    current[0] = d.sample(frac=1, random_state=0)
    pd.testing.assert_series_equal(fit.robust().std_errors, errors)
    current[0] = edit(d)
    for ask in fit.robust, lambda: fit.press, lambda: fit.update(". ~ z"), lambda: fit.lsmeans("a"), chosen.robust:
        with pytest.raises(DataError, match="changed since the fit"):
            ask()


def test_a_half_read_source_is_refused(d):
    reader = pd.read_csv(io.StringIO(d.to_csv()), chunksize=10)
    next(reader)
    with pytest.raises(DataError, match="fresh iterator"):
        lm("y ~ x", lambda: (chunk.dropna() for chunk in reader))


@pytest.mark.parametrize("formula", ["y ~ sqrt(x - 4)", "y ~ a + poly(sqrt(x - 4), 2)"])
def test_many_partitions_give_one_warning(d, formula):
    for rows in dd.from_pandas(d, npartitions=8), lambda: (d[i : i + 5] for i in range(0, 40, 5)):
        with pytest.warns(LinmodWarning) as caught:
            assert lm(formula, rows).press > 0
        assert [str(one.message) for one in caught] == [
            f"sqrt(x - 4) is not a number (NaN), and so counts as missing, in {(d.x < 4).sum()} rows."
        ]


def test_a_deep_copy_can_still_be_updated(d):
    for rows in d, lambda: [d]:
        assert copy.deepcopy(lm("y ~ x", rows)).update(". ~ z").rss == pytest.approx(lm("y ~ z", d).rss)


def defaults():
    view = lm("y ~ 1", {"y": [1, 2, 4]}).summary().view
    return view.style, view.lang


def test_blocks_of_options_in_other_tasks_stay_apart():
    async def within(turns, **options):
        with linmod.options(**options):
            for _ in range(turns):
                await asyncio.sleep(0)
            return defaults()

    async def all_three():
        return await asyncio.gather(within(1, style="sas"), within(2, lang="fr"), within(0))

    assert asyncio.run(all_three()) == [("sas", "en"), ("r", "fr"), ("r", "en")]
    assert defaults() == ("r", "en")


def test_a_block_that_is_opening_does_not_show_in_another_thread(monkeypatch):
    seen, opening = [], linmod.output.options.Options.__enter__

    def enter_slowly(block):
        thread = threading.Thread(target=lambda: seen.append(defaults()))
        thread.start()
        thread.join()
        return opening(block)

    monkeypatch.setattr(linmod.output.options.Options, "__enter__", enter_slowly)
    with linmod.options(style="sas"):
        seen.append(defaults())
    assert seen == [("r", "en"), ("sas", "en")]


def test_a_block_that_is_entered_later_takes_its_settings_back():
    with contextlib.ExitStack() as stack:
        stack.enter_context(linmod.options(lang="fr"))
        assert defaults() == ("r", "fr")
    assert defaults() == ("r", "en")


def test_a_block_holds_in_its_thread_and_a_bare_call_in_all():
    seen = []

    def look():
        thread = threading.Thread(target=lambda: seen.append(defaults()))
        thread.start()
        thread.join()

    with linmod.options(style="sas"):
        linmod.options(lang="fr")
        look()
        assert defaults() == ("sas", "fr")
    linmod.options(lang="fr")
    try:
        look()
    finally:
        linmod.options(lang="en")
    assert [*seen, defaults()] == [("r", "en"), ("r", "fr"), ("r", "en")]
