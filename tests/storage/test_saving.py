"""A saved model gives the same answers, holds no rows, and opens in every later version."""

import dataclasses
import functools
import io
import json
import pickle
import stat
import zipfile

import numpy as np
import pandas as pd
import pytest
from formulaic.transforms import stateful_transform
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import factorial, reloaded, saved, simulated
from saved_kinds import DATA, ENV, KINDS, NEW, SAMPLES, answers

import linmod
from linmod import LinmodError, lm
from linmod.fit.covariance import Covariance
from linmod.storage.archive import VERSION

pytestmark = pytest.mark.filterwarnings("ignore::linmod.LinmodWarning")
made = functools.cache(lambda kind: KINDS[kind]())


@pytest.mark.parametrize(
    "path", sorted(SAMPLES.glob("version_*/*.linmod")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_file_of_any_version_gives_its_recorded_answers(path):
    model, recorded = linmod.load(path, env=ENV), json.loads(path.with_suffix(".json").read_text("utf-8"))
    found = answers(model)
    assert len(recorded) >= 3
    for name, expected in recorded.items():
        assert_allclose(found[name], expected, rtol=1e-8, atol=1e-11, err_msg=name)
    assert all(str(model.summary(style=style)) for style in ("r", "sas"))


def test_each_kind_has_a_sample_file():
    assert {path.stem for path in (SAMPLES / f"version_{VERSION}").glob("*.linmod")} == set(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_it_prints_and_answers_as_before(kind):
    model = made(kind)
    again = reloaded(model, env=ENV)
    assert type(again) is type(model)
    assert str(again) == str(model)
    for display in ({}, {"style": "sas", "lang": "fr"}):
        assert str(again.summary(**display)) == str(model.summary(**display))
    expected, found = answers(model), answers(again)
    assert expected.keys() - found.keys() == ({"selection"} if kind == "searched" else set())
    for name in found:
        assert_allclose(found[name], expected[name], rtol=1e-10, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("kind", KINDS)
def test_saving_it_again_changes_nothing(kind):
    once = reloaded(made(kind), env=ENV)
    assert len(saved(once)) == len(saved(made(kind)))
    assert str(reloaded(once, env=ENV).summary()) == str(once.summary())


@pytest.mark.parametrize("kind", ["lm", "responses", "strata", "pls"])
def test_a_loaded_model_can_be_pickled(kind):
    assert str(pickle.loads(pickle.dumps(reloaded(made(kind)))).summary()) == str(made(kind).summary())


def test_a_new_field_is_saved_or_knowingly_left_out():
    """It would otherwise take its default in silence."""
    fit = made("clustered")._fit
    stored = json.loads(zipfile.ZipFile(io.BytesIO(saved(made("clustered")))).read("model.json"))
    model, blueprint = stored["model"], stored["blueprint"]
    for kind, record, left_out in [
        (fit, model, {"blueprint", "rows", "updates"}),
        (fit.solution, model["solution"], set()),
        (fit.triangle, model["solution"]["triangle"], set()),
        (Covariance, model["chosen_covariance"], set()),
        (fit.blueprint, blueprint, {"codings", "layouts", "width"}),
        (fit.blueprint.spec, blueprint["spec"], {"updated"}),
        (fit.terms, blueprint["spec"]["terms"], {"powered", "echoed"}),
    ]:
        assert {field.name for field in dataclasses.fields(kind)} - record.keys() == left_out


PIECES = [
    "x",
    "poly(z, 2)",
    "ns(x, 3)",
    "scale(m)",
    "a",
    "b",
    "o",
    "flag",
    "factor(k)",
    "log(z)",
    "I(x > 5)",
    "cut(z, 2)",
]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=2, unique=True), max_size=3),
    st.sampled_from(["1", "0 + z"]),
    st.sampled_from([None, "w"]),
    st.sampled_from([None, "sum", "helmert", "sas"]),
)
def test_any_formula_comes_back(terms, constant, weights, contrasts):
    data = simulated(n=70)
    fit = lm(" + ".join([f"y ~ {constant}", *map(":".join, terms)]), data, weights=weights, contrasts=contrasts)
    again = reloaded(fit)
    pd.testing.assert_frame_equal(*(model.predict(data[:9], interval="confidence") for model in (fit, again)))
    assert_allclose(again.anova(type=3).f, fit.anova(type=3).f, rtol=1e-7)
    assert_allclose(again.update(data=data).coef, fit.coef, rtol=1e-9)


@pytest.mark.parametrize("design", ["unbalanced", "empty cell"])
@pytest.mark.parametrize("weights", ["equal", "proportional", "cells"])
def test_means_under_every_weighting(design, weights):
    fit = lm("y ~ A * C + B + log(x)", factorial(design), weights="w")
    for effect in ("A", "B", "A:C"):
        assert str(reloaded(fit).lsmeans(effect, weights=weights)) == str(fit.lsmeans(effect, weights=weights))
    assert str(reloaded(fit).slopes("A", var="x")) == str(fit.slopes("A", var="x"))


def test_saved_models_are_compared(d):
    small, large = lm("y ~ x", d), lm("y ~ x + z + a", d)
    assert str(linmod.anova(reloaded(small), reloaded(large))) == str(linmod.anova(small, large))
    assert str(linmod.compare(reloaded(small), large)) == str(linmod.compare(small, large))
    with pytest.raises(LinmodError, match="needs the rows"):
        linmod.anova(reloaded(lm("y ~ I(x + z)", d)), reloaded(large))
    with pytest.raises(LinmodError, match="not nested"):
        linmod.anova(reloaded(lm("y ~ x", d.assign(x=d.x**2))), reloaded(large))


def test_one_of_several_responses():
    model = made("responses")
    assert str(reloaded(model)["log(z)"].lsmeans("a", type="response")) == str(
        model["log(z)"].lsmeans("a", type="response")
    )


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        ("responses", lambda model: model.residuals),
        ("responses", lambda model: model.predict()),
        ("strata", lambda model: model.sphericity()),
        ("strata", lambda model: model.residuals),
        ("pls", lambda model: model.scores),
        ("pls", lambda model: model.fitted),
        ("pls", lambda model: model.plot("path")),
    ],
)
def test_it_says_what_needs_the_rows(kind, call):
    with pytest.raises(LinmodError, match="needs the rows"):
        call(reloaded(made(kind)))


def private(n):
    rng = np.random.default_rng(n)
    names = [f"secret{i}" for i in range(n)]
    frame = pd.DataFrame(rng.normal(size=(n, 3)), names, ["x", "z", "y"]).assign(name=names, secret_column=1.0)
    groups = pd.Categorical(np.resize(["p", "q", "r"], n), ["p", "q", "r", "secret level"])
    return frame.assign(a=groups, **{f"f{j}": rng.choice(["u", "v"], n) for j in range(9)})


PRIVATE = {
    "few rows": lambda d: lm("y ~ x + z + a", d[:8]),
    "learned": lambda d: lm("y ~ poly(x, 3) + scale(z) + a", d, weights=abs(d.z.to_numpy())),
    "many factors": lambda d: lm("y ~ . - name", d.drop(columns="secret_column")).robust(cluster="name"),
    "text in a term": lambda d: lm("y ~ I(x * (name != 'z'))", d),
    "subset": lambda d: lm("y ~ x", d, subset="name %in% some", env={"some": list(d.name[5:])}),
    "searched": lambda d: lm("y ~ x + I(z * (name %in% name))", d).step(keep="x"),
    "vector in env": lambda d: lm("y ~ given", d, env={"given": d.x.to_numpy()}),
    "few names": lambda d: lm(
        "y ~ x + hashed(g, 4) + I(h == 'z')",
        d.assign(g=np.resize(d.name[:5], len(d)), h=np.resize(["z", *d.name[:10]], len(d))),
    ),
    "levels left out": lambda d: lm(
        "y ~ relevel(g, 'u'):x + interaction(g, a)",
        d.assign(g=d.f0.mask(d.index < "secret10", d.name)),
        subset="g %in% c('u', 'v')",
    ),
    "gls": lambda d: linmod.gls("y ~ x", d),
    "responses": lambda d: lm("Y ~ x", d, env={"Y": pd.DataFrame(np.outer(d.y, np.arange(1, 41)) ** 3, d.index)}),
    "strata": lambda d: linmod.aov("y ~ a + Error(block)", d.assign(block=[f"secret{i // 3}" for i in range(len(d))])),
    "lasso": lambda d: linmod.lasso("y ~ x + z + a", d).choose(folds=5),
}


@pytest.mark.parametrize("make", PRIVATE.values(), ids=PRIVATE)
def test_it_holds_no_label_no_value_and_nothing_for_each_row(make):
    data = private(300)
    content = saved(make(data))
    assert b"secret" not in content
    numbers = np.frombuffer(zipfile.ZipFile(io.BytesIO(content)).read("numbers.f64"))
    assert not np.isin(data[["x", "z", "y"]], numbers).any()
    assert len(saved(make(private(1500)))) < len(content) + 600


def test_a_wide_model_is_smaller_than_its_rows():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 500))).add_prefix("x")
    model = linmod.ridge("x0 ~ .", data).at(1.0)
    assert zipfile.ZipFile(io.BytesIO(saved(model))).getinfo("numbers.f64").file_size < 8 * 500 * 8
    assert_allclose(reloaded(model).predict(data[:3]), model.fitted[:3])


def test_a_vector_of_env_is_then_a_column_of_the_new_rows(d):
    again = reloaded(lm("y ~ given", d, env={"given": d.x.to_numpy()}))
    assert_allclose(again.predict({"given": [1.0]}), lm("y ~ x", d).predict({"x": [1.0]}))


def test_functions_are_asked_for_by_name_and_must_be_the_same():
    model = made("functions")
    with pytest.raises(LinmodError, match=r"your own 'above', 'from_least'.*env=\{'above': above"):
        reloaded(model)
    with pytest.raises(LinmodError, match=r"above\(x, knot\) has other values"):
        reloaded(model, env=ENV | {"above": np.minimum})
    assert_allclose(reloaded(model, env=ENV | {"knot": 0, "I": np.sqrt}).predict(NEW), model.predict(NEW))


@pytest.mark.parametrize(
    ("keep", "message"), [(lambda x: x.to_numpy(), "48 values from 48 rows"), (lambda x: object(), "not object")]
)
def test_a_state_that_cannot_be_saved(keep, message, tmp_path):
    @stateful_transform
    def same(x, _state=None):
        _state.setdefault("kept", keep(x))
        return x

    with pytest.raises(LinmodError, match=message):
        lm("y ~ same(x)", DATA, env={"same": same}).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("term", ["as.numeric(factor({}))", "I(z * (k %in% {}))"])
def test_a_formula_may_learn_values_for_half_of_the_rows_and_no_more(term):
    data = DATA.assign(half=DATA.t % 24, more=DATA.t % 25)
    fit = lm(f"y ~ {term.format('half')}", data)
    assert_allclose(reloaded(fit).predict(data), fit.fitted)
    with pytest.raises(LinmodError, match="25 values from 48 rows"):
        saved(lm(f"y ~ {term.format('more')}", data))


def test_text_inside_a_term_is_kept_if_its_levels_are_few_and_common():
    common = DATA.assign(g=np.repeat(["u", "v"], [43, 5]))
    fit = lm("y ~ a + I(x * (g == 'u'))", common)
    assert str(reloaded(fit).lsmeans("a")) == str(fit.lsmeans("a"))
    with pytest.raises(LinmodError, match="needs the rows"):
        reloaded(fit.update(drop=47)).lsmeans("a")


def test_levels_that_were_left_out_keep_their_places():
    fit = lm("y ~ as.numeric(factor(block)) + relevel(a, 'r')", DATA, subset="block != 'B'")
    assert_allclose(reloaded(fit).predict(DATA[12:]), fit.fitted[12:])


def test_a_function_of_text_or_of_the_weights():
    env = {"first": lambda text: text == "p", "log": np.square}
    fit = lm("y ~ first(a)", DATA, weights="log(z)", subset="b == side", env=env | {"side": "u"})
    with pytest.raises(LinmodError, match="has other values"):
        reloaded(fit, env=env | {"first": lambda text: text == "q"})
    with pytest.raises(LinmodError, match="'side' came from env"):
        reloaded(fit, env=env).update(data=DATA)
    assert_allclose(reloaded(fit, env=env).update(data=DATA, env={"side": "u"}).coef, fit.coef)


def test_a_skewed_column_keeps_both_ends_of_its_range():
    data = DATA.assign(z=np.exp(DATA.z * 1.3))
    ends = reloaded(lm("y ~ log(z)", data)).effect("z").to_frame().index[[0, -1]]
    assert_allclose(ends, [data.z.min(), data.z.max()], rtol=0.01)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    made("lm").save(path := tmp_path / "model")
    path.chmod(0o600)
    made("rlm").save(path)
    before = path.read_bytes()
    assert stat.S_IMODE(path.stat().st_mode) in (0o600, 0o666)  # the second on Windows

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match=r"No space.*model"):
        made("lm").save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]
