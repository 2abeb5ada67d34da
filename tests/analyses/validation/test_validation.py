"""Cross-validation against fitting each fold by hand; splits; models side by side."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from noise import noise
from oracle import lines
from pytest import approx
from samples import simulated

import linmod
from linmod import LinmodError, LinmodWarning, lm
from linmod.analyses.validation import closed_forms as held_out


def by_hand(procedure, data, folds):
    parts = [procedure(data[folds != k]).predict(data[folds == k]) for k in np.unique(folds)]
    return pd.concat(parts).loc[data.index]


FORMULAS = [
    "1",
    "x * a + m + offset(k)",
    "0 + x + z + I(x - z) + b",
    "poly(x, 2) * b + scale(z)",
    "0 + poly(x, 2)",
    "scale(x):b",
    "ns(z, 3) + flag",
    "I(x > median(x)) + I(scale(z)^2)",
    "I(1e9 + x) + relevel(factor(a), 'q')",
]


@given(
    seed=st.integers(0, 10**6),
    right=st.sampled_from(FORMULAS),
    folds=st.sampled_from([3, 7, "loo"]),
    weights=st.sampled_from([None, "w"]),
    subset=st.sampled_from([None, "z > 1.5"]),
)
def test_a_fit_is_validated_as_by_refitting(seed, right, folds, weights, subset):
    data = simulated(80, seed)
    result = lm(f"y ~ {right}", data, weights=weights, subset=subset).cross_validate(folds, seed=seed)
    rows, labels = data[result.folds.notna()], result.folds.dropna()
    expected = by_hand(lambda train: lm(f"y ~ {right}", train, weights=weights), rows, labels)
    np.testing.assert_allclose(result.predictions, expected.reindex(data.index), rtol=1e-7, atol=1e-7)
    squares, w = (rows.y - expected) ** 2, rows[weights] if weights else pd.Series(1, rows.index)
    means = (w * squares).groupby(labels).sum() / w.groupby(labels).sum()
    assert result.mse == approx(np.average(squares, weights=w))
    assert result.std_error == approx(means.std() / len(means) ** 0.5)


def test_folds_match_r(r, d):
    fold = "function(i) predict(lm(y ~ splines::bs(x, 4) + a, d[k != i, ]), d[k == i, ])"
    code = f"k <- 1:40 %% 4; unsplit(lapply(0:3, {fold}), k)"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LinmodWarning)  # bs extrapolates
        result = lm("y ~ bs(x, 4) + a", d).cross_validate(np.arange(1, 41) % 4)
    assert list(result.predictions) == approx(list(r(code, d=d)))


def test_leave_one_out_is_press_in_closed_form(cars):
    assert lm("prix ~ puis + poids", cars).cross_validate("loo").mse * 18 == approx(308496438)
    many = noise(30_000, 2)
    assert lm("y ~ poly(x1, 2) + scale(x2)", many).cross_validate("loo").nobs == 30_000
    with pytest.raises(LinmodError, match="folds=10"):
        lm("y ~ ns(x1, 3)", many).cross_validate("loo")


@pytest.mark.parametrize("folds", [4, "loo"])
@pytest.mark.parametrize("far", [1e5, 1e9])
def test_a_row_of_extreme_leverage_keeps_its_digits(d, folds, far):
    d.loc[0, "x"] = far
    result = lm("y ~ x", d).cross_validate(folds)
    assert list(result.predictions) == approx(list(by_hand(lambda rows: lm("y ~ x", rows), d, result.folds)), rel=1e-9)


def test_a_fold_read_in_chunks(d, monkeypatch):
    whole = lm("y ~ x + a", d, weights="z").cross_validate(2).predictions
    monkeypatch.setattr(held_out, "CHUNK", 30)
    pd.testing.assert_series_equal(lm("y ~ x + a", d, weights="z").cross_validate(2).predictions, whole)


def test_the_seed_fixes_the_folds(d):
    fit = lm("y ~ x", d)
    assert fit.cross_validate().mse == fit.cross_validate().mse != fit.cross_validate(seed=1).mse
    assert set(fit.cross_validate(7).to_frame()["n"]) == {5, 6}
    assert linmod.cross_validate(lambda rows: lm("y ~ x", rows), d).mse == approx(fit.cross_validate().mse)


def test_labels_follow_the_index(d):
    fit = lm("y ~ x + m", d)
    assert fit.cross_validate(d.a[::-1]).mse == fit.cross_validate(list(d.a)).mse
    assert list(fit.cross_validate(d.a).predictions.isna()) == list(d.m.isna())


@pytest.mark.parametrize("search", [lambda fit: fit.step("forward"), lambda fit: fit.best_subsets().best("aic")])
def test_selection_does_not_leak_on_pure_noise(search):
    data = noise(50, 25, seed=1)
    chosen = search(lm("y ~ .", data))
    honest = linmod.cross_validate(lambda rows: search(lm("y ~ .", rows)), data, folds=5)
    assert chosen.cross_validate(5, repeat_search=False).mse < data.y.var() < honest.mse
    assert pickle.loads(pickle.dumps(chosen)).cross_validate(5).mse == approx(honest.mse)
    assert honest.to_frame()["formula"].nunique() > 1
    assert "Model chosen" in str(honest)


@pytest.mark.filterwarnings("ignore:Rows 27 cannot")  # outside the range that cut learned
def test_a_held_out_response_does_not_move_its_prediction(d):
    def predictions(data):
        chosen = lm("y ~ ns(x, 2) + cut(z, 2)", data).step(scope="~ . + a + k", criterion="press")
        return chosen.cross_validate(d.index % 4).predictions[::4]

    pd.testing.assert_series_equal(predictions(d), predictions(d.assign(y=d.y.mask(d.index % 4 == 0, 99))))


@pytest.mark.parametrize("search", [lambda fit: fit.step(), lambda fit: fit.best_subsets().best("aic")])
@pytest.mark.parametrize(
    "then",
    [
        lambda fit: fit.update(". ~ ."),
        lambda fit: fit.update(". ~ . + I(x1^2)").update(". ~ . - x2"),
        lambda fit: fit.robust().update("I(2 * y) ~ ."),
        lambda fit: fit.step(criterion="bic"),
        lambda fit: fit.step("forward"),
        lambda fit: fit.step(scope="~ . + x1:x2 + x1 + x2"),
        lambda fit: fit.best_subsets().best("aic"),
        lambda fit: fit.update(fit.formula),
        lambda fit: fit.update(fit.formula + " + I(x1^2) - 1"),
        lambda fit: fit.update(". ~ . + x3").step(criterion="bic").update(". ~ . + x4"),
    ],
)
def test_every_step_from_a_search_on_is_repeated_in_each_fold(search, then):
    data = noise(40, 10, seed=1)
    model = then(search(lm("y ~ .", data)))
    expected = linmod.cross_validate(lambda rows: then(search(lm("y ~ .", rows))), data, folds=4)
    assert model.cross_validate(4).mse == pytest.approx(expected.mse)
    assert "ignore the search" in str(model.summary())


def test_a_second_search_keeps_terms_that_a_fold_has_dropped():
    first = lm("y ~ .", noise(40, 10, seed=3)).step()
    for second in first.step(keep=first.terms), first.best_subsets(keep=first.terms[:1]).best(size=len(first.terms)):
        formulas = second.cross_validate(4).to_frame()["formula"]
        assert all(first.terms[0] in formula.split() for formula in formulas)


def test_terms_written_afresh_owe_nothing_to_the_search(d):
    assert lm("y ~ x + z + k", d).step().update(". ~ a").selection is None


PATHS = {
    "ridge": lambda formula, rows, **options: linmod.ridge(formula, rows, k=[0.3], **options),
    "lasso": lambda formula, rows, **options: linmod.lasso(formula, rows, penalty=[0.1], **options),
    "pls": lambda formula, rows, **options: linmod.pls(formula, rows, ncomp=1, **options),
}
LEARNING = [
    "ns(x, 3) + z",
    "poly(x, 2) + z",
    "scale(x) * z",
    "scale(x) + z",
    "x + g",
    "x + ordered(g)",
    "x + relevel(g, 'q')",
]


@pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")
@pytest.mark.parametrize("folds", [4, "loo"])
@pytest.mark.parametrize("right", [*LEARNING, "g:b + x"])
def test_least_squares_scores_the_same_as_a_ridge_of_zero(right, folds):
    data = simulated(60).assign(g=lambda f: f.a.mask(f.index == 7, "lone"))
    plain = lm(f"y ~ {right}", data, weights="w").cross_validate(folds)
    scores = linmod.ridge(f"y ~ {right}", data, k=[0], weights="w").choose("cv", folds=folds).selection.to_frame()
    assert scores.iloc[0].tolist() == pytest.approx([plain.mse, plain.std_error])


@pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")
@pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)
@pytest.mark.parametrize("right", LEARNING[:-1])
def test_a_path_scores_as_if_it_were_made_again_in_each_fold(d, path, right):
    d["g"] = d.a.mask(d.index == 7, "lone")
    chosen = path(f"y ~ {right}", d).choose("cv", folds=4)
    expected = linmod.cross_validate(lambda rows: path(f"y ~ {right}", rows).at(chosen.tuning), d, folds=4)
    assert chosen.selection.score[0] == pytest.approx(expected.mse)


def test_a_path_names_a_lone_level(d):
    with pytest.warns(LinmodWarning, match="a = lone"):
        linmod.ridge("y ~ x + a", d.assign(a=d.a.mask(d.index == 7, "lone")), k=[0]).choose("cv")


@pytest.mark.parametrize(
    "validate",
    [
        lambda d: lm("y ~ x + a", d).cross_validate(5),
        lambda d: lm("y ~ x + a", d).cross_validate("loo"),
        lambda d: lm("y ~ ns(x, 1) + a", d).cross_validate(5),
        lambda d: linmod.cross_validate(lambda rows: lm("y ~ x + a", rows), d, folds=5),
        lambda d: linmod.cross_validate(lambda rows: linmod.ridge("y ~ x + a", rows, k=0).at(0), d, folds=5),
    ],
)
@pytest.mark.parametrize("level", ["aardvark", "zebra"])
def test_a_level_absent_from_training_is_never_the_baseline(d, validate, level):
    d.loc[7, "a"] = level
    with pytest.warns(LinmodWarning, match=f"Rows 7 .*a = {level}"):
        result = validate(d)
    rest = d.drop(7)
    expected = by_hand(lambda rows: lm("y ~ x + a", rows), rest, result.folds.drop(7))
    np.testing.assert_allclose(result.predictions, expected.reindex(d.index))
    assert result.mse == approx(np.mean((rest.y - expected) ** 2))
    assert "could not be predicted: 1" in str(result)


def test_a_cell_absent_from_training_is_not_predicted(d):
    data = d.assign(a=["p", "q"] * 20, b=["v", "u", "u", "u"] * 9 + ["v"] * 2 + ["u"] * 2)
    with pytest.warns(LinmodWarning, match="cannot be predicted"):
        result = lm("y ~ a * b", data).cross_validate(5)
    assert list(data.index[result.predictions.isna()]) == [37]


def test_double_cross_validation_of_a_tuned_path(d):
    def procedure(rows):
        return linmod.lasso("log(z) ~ x + y + a", rows).choose("1se", folds=3)

    result = linmod.cross_validate(procedure, d, folds=3)
    assert result.mse == approx(np.mean((np.log(d.z) - by_hand(procedure, d, result.folds)) ** 2))


def test_a_procedure_gets_the_users_kind_of_frame(d):
    columns = {"x": list(d.x), "y": list(d.y)}
    result = linmod.cross_validate(lambda rows: lm("y ~ x", rows.filter(pl.col("x") < 99)), pl.DataFrame(columns))
    assert result.mse == approx(linmod.cross_validate(lambda rows: lm("y ~ x", rows), columns).mse)


@given(n=st.integers(8, 200), seed=st.integers(0, 99))
def test_split_is_a_repeatable_partition(n, seed):
    data = noise(n, 1).set_axis(np.arange(n) * 2)
    parts = linmod.split(data, [0.5, 0.25, 0.25], seed=seed)
    pd.testing.assert_frame_equal(pd.concat(parts).sort_index(), data)
    assert [len(part) for part in parts] == approx([n / 2, n / 4, n / 4], abs=1)
    assert parts[1].equals(linmod.split(data, seed=seed)[1])


def test_compare_has_the_criteria_of_each_model(cars):
    fits = [
        lm(f"prix ~ {right}", cars) for right in ("puis", "puis + poids", "cyl + puis + lon + lar + poids + vitesse")
    ]
    result = linmod.compare(*fits, names=["one", "two", "all"])
    table = result.to_frame()
    for name in ("aic", "bic", "press", "adj_r_squared", "sigma"):
        assert list(table[name]) == approx([getattr(fit, name) for fit in fits])
    assert list(table.loc["two", ["aic", "extract_aic", "cp"]]) == approx([353.625, 300.543, -0.1501], abs=5e-4)
    assert list(result.p["two"].dropna()) == approx(list(fits[1].summary().to_frame()["p"]))
    at = [line.split()[:1] for line in lines(result)].index(["puis"])
    assert lines(result)[at].split() == ["puis", "257.59", "***", "172.97", "*", "282.17"]
    assert lines(result)[at + 1].split() == ["(48.52)", "(72.42)", "(174.88)"]


def test_compare_shows_aliased_and_empty_models(d):
    shown = lines(linmod.compare(lm("y ~ 0", d), lm("y ~ x + I(2 * x)", d)))
    assert ["I(2", "*", "x)", "NA"] in [line.split() for line in shown]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: lm("y ~ x", d).cross_validate(1), "from 2 to 40"),
        (lambda d: lm("y ~ x", d).cross_validate(41), "from 2 to 40"),
        (lambda d: lm("y ~ x", d).cross_validate("LOO"), "one label for each row"),
        (lambda d: lm("y ~ x", d).cross_validate([1, 2]), "the data has 40 rows"),
        (lambda d: lm("y ~ x", d).cross_validate(d.m), "no label"),
        (lambda d: lm("y ~ x", d).cross_validate([1] * 40), "one fold"),
        (lambda d: lm("y ~ x", d).cross_validate(seed=-1), "seed"),
        (lambda d: lm("y ~ a", d).cross_validate(d.a), "No held-out row"),
        (lambda d: lm("y ~ ns(x, 2) + b", d).cross_validate(d.b), "No held-out row.*b = u"),
        (lambda d: linmod.cross_validate(lm("y ~ x", d), d), "function from a frame"),
        (lambda d: linmod.cross_validate(lambda rows: lm("y ~ x", rows).best_subsets(), d), "must return a model"),
        (lambda d: linmod.split(d, [0.5, 0.4]), "sum to 1"),
        (lambda d: linmod.split(d, "half"), "sum to 1"),
        (lambda d: linmod.split(d, [0.999, 0.001]), "empty"),
        (lambda d: linmod.compare(lm("y ~ x", d), "y ~ z"), "fitted by lm"),
        (lambda d: linmod.compare(lm("y ~ x", d), lm("y ~ z", d), names=["a", "a"]), "different names"),
    ],
)
def test_bad_arguments(d, call, message):
    with pytest.raises(LinmodError, match=message):
        call(d)


def test_a_fold_may_leave_a_factor_with_one_level():
    data = noise(40, 2).assign(g=["rare"] + ["common"] * 39)
    fits = [lm("y ~ x1 + g", data), lm("y ~ I(x1 - mean(x1)) + g", data), lm("y ~ x1 + g", data).step(keep="x1 + g")]
    with pytest.warns(LinmodWarning, match="Rows 0 .*: 'g = rare'\\. "):
        closed_form, *refitted = (fit.cross_validate().predictions for fit in fits)
    for predictions in refitted:
        np.testing.assert_allclose(predictions, closed_form)


def test_rows_outside_the_training_range_are_not_dropped_in_silence():
    data = noise(40, 1)
    with pytest.warns(LinmodWarning, match="cannot be predicted"):
        assert lm("y ~ cut(x1, 3)", data).cross_validate().nobs == 38
    with pytest.warns(LinmodWarning, match="cannot be predicted"):
        assert linmod.cross_validate(lambda rows: lm("y ~ cut(x1, 3)", rows), data).nobs == 38


def test_a_procedure_with_an_array_for_offset_is_refused(d):
    with pytest.raises(LinmodError, match="offset is an array"):
        linmod.cross_validate(lambda rows: lm("y ~ x", rows, offset=rows.z), d)


def test_a_fold_repeats_a_search_with_its_robust_tests():
    random = np.random.default_rng(3)
    rows = pd.DataFrame(random.normal(size=(120, 6)), columns=list("abcdef")).assign(g=np.arange(120) % 12)
    rows["y"] = random.normal(size=120) * rows.a**2 * rows.b**2

    def search(fit):
        return fit.step(criterion="f")

    def start(part):
        return lm("y ~ . - g", part).robust(cluster=part.g.to_numpy())

    expected = linmod.cross_validate(lambda part: search(start(part)), rows, folds=5)
    assert search(start(rows)).cross_validate(5).formulas == expected.formulas
    assert search(lm("y ~ . - g", rows)).cross_validate(5).formulas != expected.formulas
