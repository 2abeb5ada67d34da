"""One of the best subsets, chosen by PRESS, by folds or on validation rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import panel, reloaded, simulated
from sklearn.model_selection import GroupKFold

import linmod
from linmod import LinmodError, LinmodWarning, lm
from linmod.analyses.resampling.refits import Refits

DATA = simulated(n=36).assign(fold=np.arange(36) % 3, block=np.arange(36) // 9, noise=np.cos(np.arange(36) ** 2))
OTHER = simulated(n=15, seed=1).assign(noise=np.sin(np.arange(15) ** 2))
FORMULA = "y ~ x + z + k + noise"
WIDE = pd.DataFrame(np.random.RandomState(0).normal(size=(20, 13))).add_prefix("x").rename(columns={"x0": "y"})


def formulas(model):
    return [f"y ~ {' + '.join(terms) or 1}" for terms in model.selection.to_frame()["terms"]]


def scores(model):
    return model.selection.to_frame()["score"]


def test_press_and_validation_are_those_of_each_subset_in_r(r):
    search = lm("y ~ x + a * b + m + I(2 * x)", DATA, weights="w").best_subsets(nbest=2)
    by_press, by_rows = search.best("press"), search.best("validation", data=OTHER)
    code = f"""d <- subset(d, !is.na(m) & w > 0); other <- subset(other, !is.na(m))
        t(sapply(list({", ".join(formulas(by_press))}), function(formula) {{
            fit <- lm(formula, d, weights = w); errors <- other$y - suppressWarnings(predict(fit, other))
            c(sum(rstandard(fit, type = "predictive")^2), weighted.mean(errors^2, other$w))
        }}))"""
    expected = r(code, d=DATA, other=OTHER).to_numpy()
    assert_allclose(np.column_stack([scores(by_press), scores(by_rows)]), expected, rtol=1e-9)
    assert_allclose([by_press.press, by_rows.validate(OTHER[OTHER.m.notna()]).mse], expected.min(axis=0))


def test_each_fold_searches_again_as_with_leaps(r):
    code = f"""errors <- sapply(0:2, function(f) {{
            found <- leaps::regsubsets({FORMULA}, d[d$fold != f, ], weights = d$w[d$fold != f])
            held <- d[d$fold == f, ]; X <- model.matrix({FORMULA}, held)
            sapply(1:4, function(size) {{
                b <- coef(found, size); sum(held$w * (held$y - X[, names(b)] %*% b)^2)
            }})
        }})
        cbind(rowSums(errors) / sum(d$w), apply(t(errors) / c(tapply(d$w, d$fold, sum)), 2, sd) / sqrt(3))"""
    data = DATA[DATA.w > 0].assign(y=DATA.y - DATA.x + DATA.z / 2)  # so that the folds disagree
    search = lm(FORMULA, data, weights="w").best_subsets()
    table = search.best("cv", folds="fold").selection.to_frame()
    assert_allclose(table[["score", "std_error"]][1:], r(code, d=data), rtol=1e-9)
    assert table["chosen"].idxmax() == table["score"].idxmin()
    assert (scores(search.best("cv", folds="fold", repeat_search=False)) < 0.99 * table["score"]).any()


def test_the_one_standard_error_rule_takes_the_least_size():
    table = lm(FORMULA, DATA).best_subsets(nbest=2).best("1se", folds=4, seed=2).selection.to_frame()
    best = table.loc[table["score"].idxmin()]
    assert table["chosen"].idxmax() == (table["score"] <= best["score"] + best["std_error"]).idxmax()
    assert table["score"].count() == 5


@pytest.mark.parametrize(
    ("formula", "data"), [("y ~ ns(x, 2) + a + offset(k)", DATA), ("y ~ x + a | firm", panel())], ids=["ns", "absorbed"]
)
def test_subsets_held_fixed_have_the_error_of_their_own_cross_validation(formula, data):
    search = lm(formula, data, weights="w").best_subsets()
    own = [search.best(size=size).cross_validate(3, seed=1, repeat_search=False).mse for size in range(3)]
    assert_allclose(scores(search.best("cv", folds=3, seed=1, repeat_search=False)), own)


def test_wide_data():
    train, other = WIDE[:8], WIDE[8:]
    search = lm("y ~ .", train).best_subsets(max_size=3)
    by_rows = search.best("validation", data=other)
    fits = [lm(formula, train) for formula in formulas(by_rows)]
    assert_allclose(scores(by_rows), [fit.validate(other).mse for fit in fits])
    assert_allclose(scores(search.best("press")), [fit.press for fit in fits])
    by_folds = scores(search.best("cv", folds=2))
    assert by_folds[3] == by_folds[2]  # four rows allow no more than two terms


@pytest.mark.parametrize(
    ("criterion", "options"),
    [
        ("press", {}),
        ("validation", {"data": OTHER}),
        ("cv", {"folds": 3, "seed": 4}),
        ("1se", {"folds": DATA.fold}),
        ("cv", {"folds": GroupKFold(2), "groups": "fold", "repeat_search": False}),
    ],
)
def test_cross_validation_repeats_the_choice(criterion, options):
    def procedure(rows):
        return lm(FORMULA, rows).best_subsets(nbest=2).best(criterion, **options)

    model, expected = procedure(DATA), linmod.cross_validate(procedure, DATA, folds="block")
    found = pickle.loads(pickle.dumps(model)).cross_validate(DATA.block)
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
    assert_allclose(reloaded(model).predict(OTHER), model.predict(OTHER))
    assert "chosen by a search" in str(reloaded(model).summary())


@pytest.mark.parametrize("formula", [FORMULA, "y ~ ns(x, 2) + z + noise"])
def test_a_bootstrap_chooses_on_the_response_that_it_drew(formula):
    def procedure(rows):
        return lm(formula, rows).best_subsets().best("cv", folds="fold")

    model, drawn = procedure(DATA), DATA.assign(y=DATA.z + 9 * DATA.noise + np.sin(DATA.index) / 9)
    expected = procedure(drawn).coef.reindex(model.coef.index, fill_value=0)
    assert_allclose(Refits(model._fit).on_response(drawn.y.to_numpy()), expected)
    assert model.bootstrap(3).draws.notna().all(axis=None)


def test_rows_that_some_subset_cannot_predict_count_for_none():
    data = DATA.assign(a=DATA.a.mask(DATA.index == 0, "s"))
    search = lm("y ~ x + a", data).best_subsets()
    with pytest.warns(LinmodWarning, match="a = s"):
        by_folds = search.best("cv", folds="fold")
    assert_allclose(scores(by_folds)[0], np.mean(lm("y ~ 1", data).cross_validate("fold").residuals[1:] ** 2))
    assert scores(search.best("press")).isna().tolist() == [False, False, True]


def test_chunks_are_scored_by_press_and_on_other_rows():
    whole, parts = (lm(FORMULA, data).best_subsets() for data in (DATA, lambda: iter([DATA[:9], DATA[9:]])))
    assert_allclose(scores(parts.best("press")), scores(whole.best("press")))
    in_chunks = parts.best("validation", data=lambda: iter([OTHER[:4], OTHER[4:]]))
    assert_allclose(scores(in_chunks), scores(whole.best("validation", data=OTHER)))
    with pytest.raises(LinmodError, match="every row in memory"):
        parts.best("cv")


def test_the_report_says_what_is_held_fixed():
    search = lm(FORMULA, DATA).best_subsets()
    assert "held fixed" in str(search.best("press").selection)
    assert "repeated in each of 3 folds" in str(search.best("cv", folds=3).selection)
    assert "earlier search" in str(lm(FORMULA, DATA).step().best_subsets().best("cv", folds=3).selection)
    assert "score" not in search.best("press").selection.best("bic").selection.to_frame()
    assert len(search.best("press", size=1).terms) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda search: search.best("bic", folds=3), "folds= goes with the criterion 'cv' or '1se'"),
        (lambda search: search.best("press", repeat_search=False), "repeat_search= goes with"),
        (lambda search: search.best("validation"), "needs rows to validate on"),
        (lambda search: search.best("validation", data=OTHER[:0]), "no (complete )?row"),
        (lambda search: search.best("cv", size=7), "from 0 to 4"),
        (lambda search: search.best("cv", folds=[(range(20), range(20, 36))]).cross_validate(), "go by position"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(LinmodError, match=message):
        call(lm(FORMULA, DATA).best_subsets())
