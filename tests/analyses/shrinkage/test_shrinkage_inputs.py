"""Awkward data, the rules of choice, and bad arguments."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import linmod
from linmod import LinmodError, LinmodWarning

pytestmark = pytest.mark.filterwarnings("ignore:The choice")
METHODS = [linmod.ridge, linmod.lasso, linmod.elastic_net, linmod.lars, linmod.pcr, linmod.pls]
RULES = ["cv", "1se", "loo", "gcv", "aic", "bic", "sawa_bic", "cp", "press"]


def shown(path, model):
    reports = [path.summary(), model.summary(), model.selection]
    return [
        str(path),
        model.to_html(),
        *(str(report.report(style=style)) for report in reports for style in ("r", "sas")),
    ]


@pytest.mark.parametrize("make", METHODS)
def test_every_rule_chooses_its_least_score(d, make):
    path = make("y ~ x + z + a + m", d.iloc[:22], weights="w")
    for rule in RULES:
        model = path.choose(rule)
        frame = model.selection.to_frame()
        assert frame.index.equals(path.coefs.index)
        margin = frame.std_error[frame.score.idxmin()] if rule == "1se" else 0
        assert frame.score[model.tuning] <= frame.score.min() + margin
        assert_allclose(model.coef, path.coefs.loc[model.tuning])
    assert not any("nan" in text.lower() for text in shown(path, model))
    assert_allclose(pickle.loads(pickle.dumps(model)).predict(d), model.predict(d))


@pytest.mark.parametrize("make", METHODS)
@pytest.mark.parametrize("copies", [1, 10])
def test_constants_get_no_slope(d, make, copies):
    d = pd.concat([d] * copies, ignore_index=True).assign(c=0.1, zero=0)
    path = make("y ~ c + x + zero + z", d)
    assert not path.coefs[["c", "zero"]].any(axis=None)
    assert_allclose(path.coefs[["x", "z"]], make("y ~ x + z", d).coefs[["x", "z"]], atol=1e-12)
    for formula, mean in [("c ~ x + z", 0.1), ("zero ~ x + z", 0), ("y ~ c + zero", d.y.mean())]:
        path = make(formula, d)
        model = path.choose("cv")
        assert list(model.coef) == pytest.approx([mean, 0, 0], abs=1e-12)
        assert all(shown(path, model))


def test_the_lasso_keeps_the_first_duplicate_and_the_others_share(d):
    d = d.assign(twin=3 * d.x + 1)
    for make in (linmod.lasso, linmod.lars):
        assert not make("y ~ x + z + twin", d).coefs.twin.any()
    for make in (linmod.ridge, linmod.elastic_net, linmod.pcr, linmod.pls):
        coefs = make("y ~ x + z + twin", d).standardized
        assert_allclose(coefs.twin, coefs.x, atol=1e-9)


def test_tied_columns_enter_at_one_step():
    frame = pd.DataFrame({"a": [1, 1, -1, -1] * 2, "b": [1, -1] * 4, "c": [1] * 4 + [-1] * 4})
    path = linmod.lars("y ~ .", frame.assign(y=2 * frame.a - 2 * frame.b + frame.c))
    assert list(path.summary().to_frame().entered) == ["", "a b", "c"]


@pytest.mark.parametrize("make", [*METHODS, lambda formula, frame: linmod.pca(frame)])
def test_wide_data_needs_no_square_matrix(make):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 3000))).add_prefix("x").rename(columns={"x0": "y"})
    tracemalloc.start()
    text = str(make("y ~ .", frame).summary())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000**2 * 8 / 3
    assert len(text) < 30_000


@pytest.mark.parametrize("make", [linmod.ridge, linmod.lasso])
def test_folds_of_wide_data_do_not_pile_up(make):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3000))).add_prefix("x").rename(columns={"x0": "y"})
    path = make("y ~ .", frame)
    tracemalloc.start()
    path.choose("cv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * path.coefs.to_numpy().nbytes


@pytest.mark.parametrize("copies", [1, 12])
def test_tied_eigenvalues_give_the_same_components_in_any_row_order(copies):
    frame = pd.MultiIndex.from_product([list("abcd"), [-1, 0, 1] * copies], names=["g", "x"]).to_frame(index=False)
    frame["y"] = np.random.default_rng(0).normal(size=len(frame))
    expected = linmod.pcr("y ~ g + x", frame)
    for seed in range(3):
        shuffled = frame.sample(frac=1, random_state=seed)
        path = linmod.pcr("y ~ g + x", shuffled)
        path.choose("cv")
        assert_allclose(path.coefs, expected.coefs, atol=1e-10)
        assert_allclose(linmod.pca(shuffled, ["g", "x"]).loadings, expected.loadings, atol=1e-10)


def test_paths_and_models_give_their_tables(d):
    path = linmod.ridge("y ~ x + z", d, k=[0, 1], weights="w")
    model = path.choose("gcv", seed=1)
    assert_allclose(path.to_frame().rmse, path.rmse)
    assert_allclose(model.to_frame().estimate, model.coef)
    assert "Weight: w" in str(model.summary(style="sas"))
    assert "Intercept" not in str(model.summary(style="sas", lang="fr"))


def test_validation_scores_the_complete_rows_with_their_weights(d):
    path, other = linmod.ridge("y ~ poly(x, 2) + m + offset(z)", d.iloc[:25], k=[0, 1], weights="w"), d.iloc[25:]
    errors = path.predict(other).sub(other.y, axis=0).dropna()
    expected = np.average(errors**2, axis=0, weights=other.w[errors.index])
    assert_allclose(path.choose("validation", data=other).selection.to_frame().score, expected)


def test_refitted_press_is_that_of_lm(d):
    model = linmod.lars("y ~ x + z + k + m", d, refit=True, weights="w").choose("press")
    assert model.selection.to_frame().score.iloc[-1] == pytest.approx(linmod.lm(model.formula, d, weights="w").press)


def test_a_value_off_the_grid_is_solved(d):
    model = linmod.lasso("y ~ x + z", d, penalty=[1, 0.1]).at(0.37)
    assert model.tuning == 0.37
    assert_allclose(model.coef, linmod.lasso("y ~ x + z", d, penalty=0.37).coefs.iloc[0])


def test_the_default_grid_starts_with_no_slope(d):
    for seed in range(5):
        path = linmod.lasso("y ~ x + z + a", d.sample(150, replace=True, random_state=seed))
        path.choose("cv")
        assert list(path.df.iloc[:2]) == [1, 2]


@pytest.mark.filterwarnings("error")
def test_a_choice_at_the_edge_is_pointed_out(d):
    with pytest.warns(LinmodWarning, match="k = 5, is at the edge"):
        assert "edge" in str(linmod.ridge("y ~ x + z", d, k=[5, 50]).choose("loo").summary())
    with pytest.warns(LinmodWarning, match="ncomp = 2, is at the edge"):
        linmod.pcr("y ~ x + z + a", d, ncomp=2).choose("aic")
    assert "edge" not in str(linmod.ridge("y ~ x + z", d, k=[0, 50]).choose("loo").summary())
    at_rank = linmod.pcr("I(x + z) ~ x + z + I(2 * x)", d, ncomp=2).choose("cv")
    assert (at_rank.tuning, at_rank.selection.at_edge) == (2, False)


def test_later_edits_to_the_frame_do_not_reach_a_path(d):
    expected, path = linmod.ridge("y ~ x + z", d).coefs, linmod.ridge("y ~ x + z", d)
    d.loc[:, "x"] = 0.0
    pd.testing.assert_frame_equal(path.coefs, expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: linmod.ridge("y ~ x", d, k=-1), "k must be .* negative"),
        (lambda d: linmod.lasso("y ~ x", d, penalty=[1, np.nan]), "penalty must be a finite"),
        (lambda d: linmod.lasso("y ~ x", d, penalty=10**400), "penalty must be a finite"),
        (lambda d: linmod.lasso("y ~ x", d, penalty="auto"), "got 'auto'"),
        (lambda d: linmod.lasso("y ~ x", d, penalty=[]), "from 1 to 10,000 values"),
        (lambda d: linmod.lasso("y ~ x", d, alpha=1), "no keyword 'alpha'"),
        (lambda d: linmod.elastic_net("y ~ x", d, alpha=2), "alpha must be"),
        (lambda d: linmod.pls("y ~ x + z", d, ncomp=3), "at most 2 components"),
        (lambda d: linmod.pcr("y ~ x + z + k", d.iloc[:3], ncomp=3), "at most 2 components"),
        (lambda d: linmod.pcr("y ~ x", d, ncomp=0), "ncomp must be"),
        (lambda d: linmod.pcr("y ~ x + z", d).at(3), "from 1 to 2"),
        (lambda d: linmod.ridge("y ~ x", d).at([1, 2]), "one value"),
        (lambda d: linmod.ridge("y ~ 1", d), "no predictor"),
        (lambda d: linmod.ridge("y ~ x", d.iloc[:1]), "at least 2"),
        (lambda d: linmod.ridge("y ~ I(x * 1e200)", d).coefs, "too large"),
        (lambda d: linmod.ridge("y ~ x", d).choose("best"), "rule must be one of"),
        (lambda d: linmod.ridge("y ~ x", d).choose("aic", folds=5), "folds= goes with"),
        (lambda d: linmod.ridge("y ~ x", d).choose("validation"), "data=other"),
        (lambda d: linmod.ridge("y ~ x", d).choose("validation", data=d.drop(columns="y")), "'y'"),
        (lambda d: linmod.ridge("y ~ x", d).choose("validation", data=d.assign(y=np.nan)), "no complete row"),
        (lambda d: linmod.ridge("y ~ x + z", d.iloc[:3]).choose("cp"), "no residual variance"),
        (lambda d: linmod.ridge("y ~ x + z", d.iloc[:3]).choose("hkb"), "leave residuals"),
        (lambda d: linmod.lasso("y ~ x", d).choose("hkb"), "for ridge"),
        (lambda d: linmod.lasso("y ~ x", pd.concat([d] * 501)).choose("loo"), "limit is 20,000"),
        (lambda d: linmod.lasso("y ~ x", d).std_errors, "Only ridge and pcr"),
        (lambda d: linmod.ridge("y ~ x", d).scores, "Only pcr and pls"),
        (lambda d: linmod.pca(d, ["x", "zz"]), "zz"),
        (lambda d: linmod.pca(d, "y ~ x"), "no response"),
        (lambda d: linmod.pca(d, []), "must name some columns"),
        (lambda d: linmod.pca(d.assign(c=1), ["c"]), "No column varies"),
    ],
)
def test_bad_input_is_explained(d, call, message):
    with pytest.raises(LinmodError, match=message):
        call(d)
