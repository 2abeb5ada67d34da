"""The estimators for scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import simulated
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, estimator_html_repr

import linmod
from linmod import LinmodError, lm
from linmod.sklearn import FormulaRegressor, FormulaTransformer

DATA = simulated(n=80).drop(columns="m")
X, Y = DATA.drop(columns="y"), DATA.y
TERMS = "poly(x, 2) + log(z) + a"
ESTIMATORS = [FormulaRegressor(), FormulaRegressor(method="ridge", k=0.01), FormulaTransformer()]


@pytest.mark.filterwarnings("ignore::linmod.LinmodWarning", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_own_checks(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
    estimator_checks.check_dataframe_column_names_consistency("linmod", estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    ["transformer_get_feature_names_out_pandas", "set_output_transform_pandas", "set_output_transform_polars"],
)
def test_its_checks_on_the_frames_of_a_transformer(check):
    assert getattr(estimator_checks, f"check_{check}")("linmod", FormulaTransformer()) is None


@pytest.mark.parametrize(
    ("method", "options", "expected"),
    [
        ("lm", {"weights": "z", "contrasts": "sum"}, lambda f: lm(f, DATA, weights="z", contrasts="sum")),
        ("rlm", {"psi": "bisquare"}, lambda f: linmod.rlm(f, DATA, psi="bisquare")),
        ("gls", {"groups": "b", "likelihood": "ml"}, lambda f: linmod.gls(f, DATA, groups="b", method="ml")),
        ("ridge", {"k": 0.3}, lambda f: linmod.ridge(f, DATA).at(0.3)),
        ("lasso", {"choose": "1se", "folds": 4}, lambda f: linmod.lasso(f, DATA).choose("1se", folds=4)),
        ("elastic_net", {"alpha": 0.2, "penalty": 0.1}, lambda f: linmod.elastic_net(f, DATA, alpha=0.2).at(0.1)),
        ("lars", {"step": 2}, lambda f: linmod.lars(f, DATA).at(2)),
        ("pcr", {"ncomp": 2}, lambda f: linmod.pcr(f, DATA).at(2)),
        ("pls", {}, lambda f: linmod.pls(f, DATA).choose()),
        ("pls", {"folds": TimeSeriesSplit(3)}, lambda f: linmod.pls(f, DATA).choose(folds=TimeSeriesSplit(3))),
    ],
)
def test_each_method(method, options, expected):
    estimator = clone(FormulaRegressor(f"~ {TERMS}", method, **options)).fit(X, Y)
    model = expected(f"y ~ {TERMS}")
    assert_allclose(pickle.loads(pickle.dumps(estimator)).predict(X[:5]), model.predict(DATA[:5]))
    assert_allclose([estimator.intercept_, *estimator.coef_], model.coef)


@pytest.mark.parametrize(
    ("formula", "table", "target"),
    [
        ("x + z", X, Y.to_numpy()),
        ("y ~ .", DATA[["x", "z", "y"]].assign(y=0), Y.set_axis(Y.index[::-1])),
        ("~ y + z", X.assign(y=X.x), Y),
        ("~ .", pl.from_pandas(X[["x", "z"]]), list(Y)),
        ("~ x0 + x1", X[["x", "z"]].to_numpy(), Y),
        ("~ x0 + x1", pd.DataFrame(X[["x", "z"]].to_numpy()), Y),
    ],
)
def test_y_goes_by_position_and_is_never_taken_for_a_column(formula, table, target):
    before = np.array(table)
    assert_allclose(FormulaRegressor(formula).fit(table, target).predict(table), lm("y ~ x + z", DATA).fitted)
    assert (np.array(table) == before).all()


def test_a_search_over_formulas_and_methods():
    grid = [{"formula": ["~ k", "~ x + z + a"]}, {"method": ["ridge"], "k": [5, 50]}]
    search = GridSearchCV(FormulaRegressor("~ x + z"), grid, error_score="raise").fit(X, Y)
    assert search.best_params_ == {"formula": "~ x + z + a"}
    assert search.best_estimator_.model_.formula == "y ~ x + z + a"
    assert "x + z + a" in estimator_html_repr(search)
    assert FormulaRegressor(k=1).set_params(k=2).k == clone(FormulaRegressor(k=2)).k == 2


def test_in_pipelines():
    expected = lm("log(z) ~ poly(x, 2) + k + a", DATA[:60]).predict(DATA[60:])
    pipeline = make_pipeline(FormulaTransformer("~ poly(x, 2) + k + a", intercept=False), LinearRegression())
    for estimator in (pipeline, FormulaRegressor("~ poly(x, 2) + k + a")):
        logged = TransformedTargetRegressor(estimator, func=np.log, inverse_func=np.exp)
        assert_allclose(logged.fit(X[:60], X.z[:60]).predict(X[60:]), np.exp(expected))


def test_the_transformer_gives_the_design():
    holed = X.assign(x=X.x.mask(X.index == 3))
    found = FormulaTransformer(TERMS, contrasts="sum").set_output(transform="pandas").fit_transform(holed)
    assert found.equals(linmod.model_matrix(f"~ {TERMS}", holed, contrasts="sum"))
    assert list(FormulaTransformer("y ~ .").fit(DATA[["y", "x"]]).get_feature_names_out()) == ["(Intercept)", "x"]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (FormulaRegressor("log(y) ~ x"), "TransformedTargetRegressor"),
        (FormulaRegressor("x ~ x + z"), "cannot also be a predictor"),
        (FormulaRegressor(method="ols"), "method must be one of"),
        (FormulaRegressor(method="ridge", alpha=1), r"ridge\(\) has no keyword 'alpha'"),
        (FormulaRegressor(choose="cv"), r"lm\(\) has no keyword 'choose'"),
    ],
)
def test_errors(estimator, message):
    with pytest.raises(LinmodError, match=message):
        estimator.fit(X, Y)
