"""Folds from scikit-learn's splitters, from pairs of positions and from a column agree with plain refits."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import simulated
from sklearn import model_selection as splitters

import linmod
from linmod import LinmodError, LinmodWarning, lm

DATA = simulated(n=90).assign(firm=np.arange(90) // 10).set_axis(np.arange(90)[::-1] + 500)
SPLITTERS = {
    "blocks": (splitters.KFold(4), None),
    "time": (splitters.TimeSeriesSplit(3, gap=2, test_size=15), None),
    "groups": (splitters.GroupKFold(3), "firm"),
    "overlapping": (splitters.ShuffleSplit(4, test_size=0.3, random_state=0), None),
    "repeated": (splitters.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0), None),
    "one split": (splitters.PredefinedSplit(np.where(np.arange(90) < 60, -1, 0)), None),
}


def pairs(name):
    splitter, groups = SPLITTERS[name]
    return list(splitter.split(DATA, groups=groups and DATA[groups]))


def by_refits(fit, name):
    """The weighted mean of the squared errors."""
    parts = [(DATA.iloc[test], fit(DATA.iloc[train])) for train, test in pairs(name)]
    errors = pd.concat([model.predict(rows).rsub(rows.y, axis=0) ** 2 for rows, model in parts]).dropna()
    return np.average(errors, axis=0, weights=DATA.z[errors.index])


@pytest.mark.parametrize("name", SPLITTERS)
@pytest.mark.parametrize("formula", ["y ~ x + m + a", "y ~ ns(x, 3) + b"])
def test_every_call_that_takes_folds(name, formula):
    (splitter, groups), fit = SPLITTERS[name], lambda rows: lm(formula, rows, weights="z")
    expected = by_refits(fit, name)
    assert fit(DATA).cross_validate(splitter, groups=groups).mse == pytest.approx(expected)
    assert fit(DATA).cross_validate(iter(pairs(name))).mse == pytest.approx(expected)
    assert linmod.cross_validate(fit, DATA, folds=splitter, groups=groups).mse == pytest.approx(expected)
    path = lambda rows: linmod.lasso(formula, rows, weights="z", penalty=[9, 0.1, 0])  # noqa: E731
    assert_allclose(path(DATA).choose(folds=splitter, groups=groups).selection.score, by_refits(path, name))


def test_rows_that_are_held_out_never_or_twice():
    fit = lm("y ~ x", DATA)
    in_time = fit.cross_validate(SPLITTERS["time"][0])
    assert in_time.predictions.index.equals(DATA.index) and in_time.predictions.isna().sum() == 45
    assert "Validation on 3 splits" in str(in_time) and "could not be predicted" not in str(in_time)
    assert set(fit.cross_validate(SPLITTERS["repeated"][0]).predictions.index.value_counts()) == {2}


def test_a_level_that_comes_only_later_is_not_scored():
    data, folds = DATA.assign(a=DATA.a.mask(np.arange(90) >= 88, "new")), splitters.TimeSeriesSplit(2)
    for formula in ("y ~ x + a", "y ~ x + I(a == 'new')"):
        with pytest.warns(LinmodWarning, match="Rows 501, 500 cannot be predicted"):
            plain = lm(formula, data).cross_validate(folds).mse
        with pytest.warns(LinmodWarning, match="Rows 501, 500 cannot be predicted"):
            assert linmod.ridge(formula, data, k=0).choose(folds=folds).selection.score[0] == pytest.approx(plain)


def test_a_column_and_other_frames():
    fit = lm("y ~ x", DATA)
    expected = fit.cross_validate(DATA.firm).mse
    assert fit.cross_validate("firm").mse == expected
    assert lm("y ~ x", pl.from_pandas(DATA)).cross_validate(
        splitters.LeaveOneGroupOut(), groups="firm"
    ).mse == pytest.approx(expected)
    assert fit.cross_validate([(DATA.firm != k, DATA.firm == k) for k in range(9)]).mse == pytest.approx(expected)
    assert str(fit.cross_validate(splitters.LeaveOneOut())) == str(fit.cross_validate("loo"))


@pytest.mark.parametrize(
    ("folds", "groups", "message"),
    [
        ([([0, 1, 2], [2, 3])], None, "also holds out, at positions 2"),
        ([(DATA.index[:9], DATA.index[9:])], None, "positions from 0 to 89"),
        ([([0.5], [1])], None, "positions from 0 to 89"),
        ([([], [1])], None, "no complete row to fit on"),
        ([([1], [])], None, "No fold holds out"),
        ([([1], [2], [3])], None, "not a pair"),
        (iter([]), None, "read only once"),
        (splitters.GroupKFold(3), None, "name their column with groups="),
        (splitters.GroupKFold(3), "m", "no label for some rows"),
        (5, "firm", "groups goes with a splitter"),
        ("frim", None, "Did you mean 'firm'"),
    ],
)
def test_errors(folds, groups, message):
    with pytest.raises(LinmodError, match=message):
        lm("y ~ x", DATA).cross_validate(folds, groups=groups)
