"""Formulas written for formulaic give its predictions, though it never reads them."""

import formulaic
import numpy as np
import pandas as pd
import pytest
from formulaic.transforms import ContrastsRegistry, stateful_transform
from numpy.testing import assert_allclose
from samples import simulated

import linmod
from linmod import FormulaError, LinmodError, lm

DATA = simulated(n=90)[["y", "x", "z", "a", "k"]].assign(a=lambda d: d.a.astype(str), **{"a b": lambda d: d.z**2})
SAME_COLUMNS = [
    "cr(x, df=4)",
    "cs(x, 5, constraints='center')",
    "cc(x, df=5)",
    "cc(z, knots=[1, 2], lower_bound=0, upper_bound=24)",
    "cr(x, df=4, lower_bound=4, extrapolation='clip')",
    "0 + bs(x, df=6, degree=2, include_intercept=True)",
    "bs(x, df=4, upper_bound=6, extrapolation='extend')",
    "{x**2} + {k // 2 + 1} + center(z) + exp2(z)",
    "standardize(x) + scale(z, ddof=0) + standardize(k, rescale=False)",
    "C(a, contr.diff)",
    "C(a, Diff(backward=False))",
    "C(a, contrasts=contr.helmert(reverse=False, scale=True))",
    "C(a, Helmert)",
    "C(a, contr.treatment('q'))",
    "C(a, contr.SAS(base='p'))",
    "C(a, contr.poly(scores=[1, 2, 5]))",
    "C(a, Poly([1, 2, 5]))",
    "C(a, contr.sum()):z + z",
]


@pytest.mark.parametrize("terms", SAME_COLUMNS)
@pytest.mark.parametrize("written", [str, formulaic.Formula])
def test_the_same_columns_and_predictions(terms, written):
    theirs, fit = formulaic.model_matrix(terms, DATA), lm(written(f"y ~ {terms}"), DATA)
    assert_allclose(fit.model_matrix(), theirs, atol=1e-10)
    for rows in (DATA[:1], DATA[5:12]):
        expected = theirs.model_spec.get_model_matrix(rows).to_numpy() @ fit.coef.fillna(0).to_numpy()
        assert_allclose(fit.predict(rows), expected)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("y ~ x * a - 1", "y ~ x + a + x:a - 1"),
        ("np.log(z) ~ `a b` + {-x} + I(`a b` ** 2)", "np.log(z) ~ `a b` + I(-x) + I(`a b`^2)"),
        ("y + z ~ 1", "cbind(y, z) ~ 1"),
    ],
)
def test_a_formula_object_is_written_out(theirs, ours):
    assert lm(formulaic.Formula(theirs), DATA).formula == ours


def test_every_call_takes_a_formula_object():
    formula = formulaic.Formula("y ~ x + z")
    expected = lm("y ~ x + z", DATA).coef
    fits = [lm(formula, lambda: iter([DATA])), linmod.aov(formula, DATA), lm("y ~ x", DATA).update(formula)]
    fits += [linmod.ridge(formula, DATA, k=0).at(0), linmod.lm_by(formula, DATA.assign(g=1), "g")[1]]
    for fit in fits:
        assert_allclose(fit.coef, expected)
    assert list(linmod.model_matrix(formulaic.Formula("x + z"), DATA)) == list(expected.index)


@pytest.mark.parametrize("written", [str, formulaic.Formula])
@pytest.mark.parametrize("code", ["{open('made', 'w').write('')}", "{__import__('os').mkdir('made')}", "{x.mean()}"])
def test_python_is_never_run(written, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FormulaError):
        lm(written(f"y ~ {code}"), DATA)
    assert not list(tmp_path.iterdir())


def test_a_missing_value_costs_only_its_row():
    holed = DATA.assign(x=DATA.x.mask(DATA.index == DATA.index[3]))
    fit, whole = (lm("y ~ cr(x, df=4, constraints='center')", rows) for rows in (holed, holed.dropna()))
    assert_allclose(fit.coef, whole.coef)
    assert fit.predict(holed[3:4]).isna().all()


def test_chunks_take_a_spline_whose_knots_are_given():
    chunks = lambda: iter([DATA[:40], DATA[40:]])  # noqa: E731
    assert_allclose(*(lm("y ~ 0 + cr(x, knots=[4, 5])", data).coef for data in (DATA, chunks)))
    with pytest.raises(LinmodError, match="in chunks"):
        lm("y ~ cr(x, df=4)", chunks)


def test_successive_differences():
    means = DATA.groupby("a").y.mean()
    for fit in (lm("y ~ a", DATA, contrasts="diff"), lm("y ~ C(a, contr.sdif)", DATA)):
        assert_allclose(fit.coef, [means.mean(), *means.diff()[1:]])
        assert fit.coef.index[1].endswith("q-p")
        assert "q" in str(fit.explain())
    assert_allclose(lm("y ~ a", DATA, contrasts={"a": ContrastsRegistry.diff()}).coef, fit.coef)


def test_hashed_levels():
    theirs = formulaic.model_matrix("0 + hashed(a, levels=5)", DATA)
    assert_allclose(linmod.model_matrix("~ 0 + hashed(a, levels=5)", DATA), theirs)


@stateful_transform
def powers(x, degree=2, _state=None):
    z = (x - _state.setdefault("mean", x.mean())) / _state.setdefault("sd", x.std())
    return {f"p{k}": z**k for k in range(1, degree + 1)}


@stateful_transform
def above_median(x, _state=None):
    return (x - _state.setdefault("median", x.median())).clip(lower=0)


def test_a_stateful_transform_is_called_as_formulaic_calls_it():
    theirs = formulaic.model_matrix("powers(x, degree=3)", DATA, context={"powers": powers})
    fit = lm("y ~ powers(x, degree=3)", DATA, env={"powers": powers})
    assert_allclose(fit.model_matrix(), theirs)
    assert fit.coef.index[-1] == "powers(x, degree = 3)p3"
    assert_allclose(fit.predict(DATA[:1]), fit.fitted[:1])


@pytest.mark.parametrize("name", ["hinge", "scale"])
def test_its_state_is_learned_again_in_each_fold(name):
    folds, formula, env = np.arange(90) % 3, f"y ~ {name}(x)", {name: above_median}
    parts = [lm(formula, DATA[folds != k], env=env).predict(DATA[folds == k]) for k in range(3)]
    assert_allclose(lm(formula, DATA, env=env).cross_validate(folds).predictions, pd.concat(parts)[DATA.index])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ forgetful(x)", "depend on the other rows"),
        ("y ~ lag(x)", r"\.shift\(\)"),
        ("y ~ cr(x)", "'df' or 'knots'"),
        ("y ~ cr(x, df=1)", "greater than or equal to 2"),
        ("y ~ cc(x, df=5000)", "from 1 to 1,000"),
        ("y ~ cr(0 * x, df=4)", "not constant"),
        ("y ~ cr(x, df=4, extrapolation='far')", "far"),
        ("y ~ {x + 1", "ends where"),
        (formulaic.Formula("y ~ x | a"), "several parts"),
    ],
)
def test_errors(formula, message):
    forgetful = stateful_transform(lambda x, _state=None: x - x.mean())
    with pytest.raises(FormulaError, match=message):
        lm(formula, DATA, env={"forgetful": forgetful})
