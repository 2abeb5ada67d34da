"""Whatever the input, a public call gives an answer or a LinmodError, within a cap on time and memory.

This runs a short, seeded search. For a long one: HYPOTHESIS_PROFILE=long pytest tests/test_fuzz.py
"""

import contextlib
import faulthandler
import pickle
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st
from samples import simulated

import linmod
from linmod import LinmodError, LinmodWarning, lm
from linmod.formula.functions import FUNCTIONS

FRAME = simulated(25)
MORE = settings(max_examples=8 * settings().max_examples)


@contextlib.contextmanager
def survives():
    """The cap on time stops a hang, with a traceback; it is far above any real cost."""
    faulthandler.dump_traceback_later(120, exit=True, file=sys.__stderr__)
    tracemalloc.start()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", LinmodWarning)
            yield
    except LinmodError as error:
        assert len(str(error)) > 15
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        faulthandler.cancel_dump_traceback_later()
    assert peak < 500e6


def assert_least_squares(fit, frame):
    """The residuals are orthogonal to every column, and sum to the RSS."""
    used = fit.residuals.notna().to_numpy()
    design = linmod.model_matrix(fit.formula, frame).to_numpy()[used]
    residuals, size = fit.residuals.to_numpy()[used], np.linalg.norm(fit.fitted[used]) + fit.rss**0.5
    assert residuals @ residuals == pytest.approx(fit.rss, abs=1e-6 * size**2)
    assert (abs(residuals @ design) <= 1e-4 * size * np.linalg.norm(design, axis=0)).all()


LEAVES = [
    *FRAME,
    "0",
    "1",
    "2",
    "3",
    "0.5",
    "1e9",
    "1e999",
    "TRUE",
    "NA",
    "NULL",
    "'p'",
    "''",
    "sum",
    ".",
    "`a`",
    "c()",
]
SIGNS = ["+", "+", "-", "*", "/", ":", "^", "%in%", "%%", "==", "<", "&", "|"]
KEYWORDS = ["", "", "", "", "df = ", "levels = ", "labels = ", "raw = ", "knots = ", "base = ", "degree = "]


def compound(inner):
    arguments = st.lists(st.builds(str.__add__, st.sampled_from(KEYWORDS), inner), max_size=3).map(", ".join)
    return st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from(SIGNS), inner),
        st.builds("{}({})".format, st.sampled_from(["", "I", "I", "-", "!"]), inner),
        st.builds("{}({})".format, st.sampled_from(sorted(FUNCTIONS)), arguments),
        st.builds("{}({}, {})".format, st.sampled_from(sorted(FUNCTIONS)), st.sampled_from([*FRAME]), arguments),
        st.builds("{}({})".format, st.sampled_from(sorted(FUNCTIONS)), st.sampled_from([*FRAME])),
    )


EXPRESSIONS = st.recursive(st.sampled_from(LEAVES), compound, max_leaves=6)
SCRAPS = [*LEAVES, *SIGNS, *"()[],~=`'\"\\$ \n", "log(", "(Intercept)", "aq", "x:aq", "é", "1e", "%"]
NOISE = st.one_of(st.lists(st.sampled_from(SCRAPS), max_size=8).map("".join), st.text(max_size=8))


@MORE
@given(st.one_of(EXPRESSIONS, EXPRESSIONS, NOISE))
def test_formulas(right):
    with survives():
        fit = lm(f"y ~ {right}", FRAME)
        assert str(fit.summary())
        assert_least_squares(fit, FRAME)
        predicted = fit.predict(FRAME[fit.fitted.notna()])
        np.testing.assert_allclose(predicted, fit.fitted.dropna(), rtol=1e-4, atol=1e-4 * abs(fit.fitted).max())


@MORE
@given(st.sampled_from(["weights", "subset", "offset"]), st.one_of(EXPRESSIONS, NOISE))
def test_expressions_as_arguments(name, text):
    with survives():
        assert str(lm("y ~ x", FRAME, **{name: text}).summary())


@MORE
@given(
    st.one_of(NOISE, st.builds("{} = {}".format, NOISE, NOISE), st.builds("{} = {}".format, EXPRESSIONS, EXPRESSIONS))
)
def test_hypotheses(text):
    with survives():
        assert not lm("y ~ x * a + z", FRAME).test(text).p > 1


@st.composite
def frames(draw):
    n, seed = draw(st.sampled_from([0, 1, 2, 3, 5, 8, 15, 30, 30, 30])), draw(st.integers(0, 999))
    frame = simulated(n, seed)
    changes = {
        "constant": lambda s: pd.Series(1.5, s.index),
        "zero": lambda s: pd.Series(0, s.index),
        "copy": lambda s: frame["z"],
        "empty": lambda s: s.where(s.index < 0),
        "holed": lambda s: s.where(s.index % 3 > 0),
        "text": lambda s: s.astype(str),
        "category": lambda s: s.astype("category"),
        "object": lambda s: s.astype(object),
        "nullable": lambda s: s.convert_dtypes(),
        "huge": lambda s: pd.Series(1e12 + s.index % 7, s.index),
        "tiny": lambda s: pd.Series(1e-30 * (s.index % 7), s.index),
        "lone": lambda s: s.where(s.index == 0, s.iloc[-1]) if n else s,
        "infinite": lambda s: pd.Series(np.where(s.index == 1, np.inf, s.index), s.index),
        "dates": lambda s: pd.Series(pd.to_datetime(s.index**2, unit="D"), s.index),
        "lists": lambda s: pd.Series([[1]] * n, s.index, dtype=object),
    }
    picked = draw(
        st.dictionaries(st.sampled_from(["y", "x", "a", "b", "w"]), st.sampled_from(list(changes)), max_size=2)
    )
    note(f"simulated({n}, {seed}) with {picked}")
    frame = frame.assign(**{name: changes[how](frame[name]) for name, how in picked.items()})
    return frame.set_axis(frame.index // 2) if draw(st.booleans()) else frame


def tables(fit, frame):
    for style in ("r", "sas"):
        yield lambda style=style: fit.summary(style=style)
        yield lambda style=style: fit.predict(frame, interval="prediction", style=style)
        yield from (lambda style=style, kind=kind: fit.anova(type=kind, style=style) for kind in (1, 2, 3))
    yield from (fit.confint, fit.vcov, fit.explain, fit.simulate, lambda: fit.anova().explain())
    yield lambda: linmod.anova(fit.update(". ~ 1"), fit)
    yield lambda: pickle.loads(pickle.dumps(fit)).summary().to_html()


def inference(fit, frame):
    yield from (fit.influence, fit.dfbetas, fit.vif, fit.alias, fit.collinearity, fit.check, fit.outliers)
    yield from (fit.lack_of_fit, fit.standardized, fit.effect_sizes, lambda: fit.test("x = 1"))
    yield from (lambda: fit.robust("HC3").summary(), lambda: fit.robust(cluster="b").anova(type=2))
    yield from (
        lambda: fit.lsmeans("a").pairs(),
        lambda: fit.lsmeans("a").letters(),
        lambda: fit.lsmeans("a").versus("p"),
    )
    yield lambda: fit.confidence_region(["x", "z"]).boundary()
    yield lambda: linmod.correlations(frame, ["x", "z", "y"])


def selection(fit, frame):
    yield from (fit.drop1, lambda: fit.add1("~ . + k + m"), fit.best_subsets, lambda: fit.best_subsets().best("cp"))
    yield from (lambda rule=rule: fit.step(criterion=rule).selection for rule in ("aic", "f", "press", "cp"))
    yield lambda: fit.step(direction="forward", scope="~ x * a + z + m").summary()
    yield from (
        lambda: fit.cross_validate(folds=3),
        lambda: fit.cross_validate(folds="loo"),
        lambda: linmod.compare(fit, fit),
    )


def remedies(fit, frame):
    yield from (fit.boxcox, lambda: fit.boxcox().model(), fit.curvature, fit.partial_residuals)
    yield from (lambda: fit.robust("HAC").summary(), lambda: fit.robust("HC3", cluster="b").summary())
    yield from (lambda: fit.robust("HC4").vcov(), lambda: fit.robust(vcov=fit.vcov()).summary())
    yield from (lambda: fit.gls(groups="b").summary(), lambda: fit.gls(order="x", method="ml").summary(style="sas"))
    yield from (lambda: fit.rlm().summary(style="sas"), lambda: fit.rlm(psi="bisquare").bootstrap(3))
    yield from (lambda method=method: fit.bootstrap(9, method=method) for method in ("cases", "residuals", "wild"))
    yield from (lambda: fit.bootstrap(9, cluster="a"), lambda: fit.gls().bootstrap(2, method="wild"))
    yield from (lambda: fit.permutation_test(n=9), lambda: fit.permutation_test("x", n=9))
    yield lambda: fit.delta_method("x / z")


FORMULAS = st.sampled_from(
    ["y ~ x + z", "y ~ x * a + z", "y ~ 0 + a + x + z", "y ~ a * b + poly(x, 2)", "y ~ 1", "y ~ 0"]
)
WEIGHTS = st.sampled_from([None, "w"])


@pytest.mark.parametrize("calls", [tables, inference, selection, remedies])
@given(FORMULAS, frames(), WEIGHTS)
def test_models(calls, formula, frame, weights):
    before, fit = frame.copy(), None
    with survives():
        fit = lm(formula, frame, weights=weights)
        if weights is None:
            assert_least_squares(fit, frame)
    for call in calls(fit, frame) if fit else ():
        with survives():
            assert str(call())
    pd.testing.assert_frame_equal(frame, before)


@MORE
@given(
    st.sampled_from(["ridge", "lasso", "elastic_net", "lars", "pcr", "pls"]),
    st.sampled_from(["cv", "1se", "loo", "gcv", "bic", "cp"]),
    FORMULAS,
    frames(),
    WEIGHTS,
)
def test_paths(method, rule, formula, frame, weights):
    with survives():
        path = getattr(linmod, method)(formula, frame, weights=weights)
        assert np.isfinite(path.coefs).all(axis=None)
        assert str(path.summary(style="sas"))
        assert str(path.choose(rule).summary())


@given(FORMULAS, frames(), WEIGHTS)
def test_groups_chunks_and_components(formula, frame, weights):
    with survives():
        assert str(linmod.lm_by(formula, frame, by="b", weights=weights))
    with survives():
        assert str(linmod.pca(frame, ["x", "z", "y"], weights=weights).summary())
    with survives():
        chunked = lm(formula, lambda: (frame[i : i + 4] for i in range(0, len(frame), 4)), weights=weights)
        assert chunked.nobs == lm(formula, frame, weights=weights).nobs
