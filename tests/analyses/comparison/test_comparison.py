"""The table of a paper."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import simulated

import linmod
from linmod import LinmodError, compare, lm
from linmod.fit import leverage

DATA = simulated(n=60).assign(firm=np.arange(60) % 12)
MODELS = {
    "Level": lm("y ~ x + z", DATA),
    "Log": lm("log(z) ~ x * b + factor(k)", DATA).robust(cluster="firm"),
    "Half": lm("y ~ b * x + C(k) + a", DATA[:40], weights="z").robust(),
}
RANKING = ["loglik", "aic", "bic", "extract_aic", "sawa_bic", "cp", "press", "posterior"]


def cells(table):
    """The rows of the table, from its Markdown."""
    lines = [line for line in table.to_markdown().replace("\\", "").splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if "---" not in line]


def labelled(table):
    return {row[0]: row[1:] for row in cells(table)[1:] if row[0]}


def test_the_table_of_a_paper():
    names = {"x": "Price", "b": "Side", "k": "Size", "y": "Sales", "firm": "Firm", "nobs": "N", "m": "Unused"}
    table = compare(MODELS, keep=["x:b", "x"], rename=names, stats=["nobs", "r_squared"], decimals=2, stars=False)
    log, half = MODELS["Log"], MODELS["Half"]
    assert cells(table)[:4] == [
        ["", "Level", "Log", "Half"],
        ["Response", "Sales", "log(z)", "Sales"],
        ["Price × Side: v", "", f"{log.coef['x:bv']:.2f}", f"{half.coef['bv:x']:.2f}"],
        ["", "", f"({log.std_errors['x:bv']:.2f})", f"({half.std_errors['bv:x']:.2f})"],
    ]
    assert list(labelled(table).items())[3:] == [
        ("Side", ["No", "Yes", "Yes"]),
        ("Size", ["No", "Yes", "Yes"]),
        ("a", ["No", "No", "Yes"]),
        ("Weights", ["", "", "z"]),
        ("Standard errors", ["Classical", "HC1", "HC3"]),
        ("Clustered by", ["", "Firm (12)", ""]),
        ("N", ["60", "60", "40"]),
        ("R-squared", [f"{model.r_squared:.2f}" for model in MODELS.values()]),
    ]
    assert "~" not in str(table)


@pytest.mark.parametrize("below", ["std_error", "t", "p", "interval"])
def test_what_stands_beneath_is_each_models_own(below):
    found = cells(compare(MODELS, keep="x", below=below, decimals=6, level=0.9))[3][1:]
    for cell, model in zip(found, MODELS.values(), strict=True):
        own = {"std_error": model.std_errors, "t": model.t_values, "p": model.p_values.clip(1e-6)}
        expected = model.confint(level=0.9).loc["x"] if below == "interval" else [own[below]["x"]]
        assert_allclose(np.array(re.findall(r"-?[\d.]+", cell), float), expected, atol=1e-6)


def test_stars_titles_and_notes():
    fit = lm("y ~ x + m + k", DATA)
    levels = sorted(fit.p_values[["m", "k"]])
    table = compare([fit], stars=[levels[0] * 1.001, levels[1] * 1.001], below=None, title="Table 1", notes=["Mine."])
    assert sorted(labelled(table)[name][0].count("*") for name in ("m", "k")) == [1, 2]
    assert all(row[0] for row in cells(table)[1:])
    assert str(table).startswith("Table 1\n") and str(table).endswith("\nMine.")
    assert "Comparison" not in str(compare(fit, title=""))


@pytest.mark.parametrize(
    "other",
    [
        lm("y ~ x", DATA[1:]),
        lm("log(z) ~ x", DATA),
        lm("y ~ x", DATA, weights="z"),
        lm("y ~ x", DATA.assign(y=-DATA.y)),
    ],
    ids=["rows", "response", "weights", "values"],
)
def test_criteria_are_blank_unless_they_rank_every_model(other):
    alike = [MODELS["Level"], lm("y ~ x", DATA).robust()]
    assert compare(alike).to_frame()[RANKING].notna().all(axis=None)
    table = compare([*alike, other])
    assert table.to_frame()[RANKING].isna().all(axis=None)
    assert table.to_frame()[["nobs", "r_squared", "f"]].notna().all(axis=None)
    assert "AIC" not in labelled(table) and "No criterion can rank" in str(table)
    assert labelled(compare([*alike, other], stats="aic"))["AIC"] == ["", "", ""]


def test_press_waits_to_be_asked_for_on_many_rows(monkeypatch):
    for limit, shown in ((60, True), (59, False)):
        monkeypatch.setattr(leverage, "PRESS_ROWS", limit)
        assert ("PRESS" in labelled(compare(MODELS["Level"]))) == shown
    assert "PRESS" in labelled(compare(MODELS["Level"], stats=["press"]))
    assert compare(MODELS["Level"]).to_frame()["press"].item() == MODELS["Level"].press


def test_any_kind_of_model():
    shrunk, several = linmod.lasso("y ~ x + z", DATA).at(0.2), lm("cbind(y, z) ~ x", DATA)
    table = compare(shrunk, several, linmod.rlm("y ~ x", DATA), lm("y ~ x", lambda: iter([DATA])))
    assert_allclose(table.coefs["(1)"], shrunk.coef)
    assert_allclose(table.coefs.iloc[:2, 1:3], several.coef)
    assert labelled(table)["Method"] == ["lasso", "lm", "lm", "rlm", "lm"]
    assert "*" not in labelled(table)["x"][0] and "has no tests" in str(table)
    assert list(compare(linmod.lm_by("y ~ x", DATA, ["b", "flag"])).coefs)[:2] == ["u, FALSE", "u, TRUE"]
    assert list(compare({0: several}).coefs) == ["0, y", "0, z"]


def test_one_name_for_two_coefficients_is_one_row():
    table = compare(lm("y ~ z", DATA), lm("y ~ log(z)", DATA), rename={"z": "Size", "log(z)": "Size"}, drop="Intercept")
    assert table.coefs.notna().to_numpy().tolist() == [[True, True]]
    assert len(compare(lm("y ~ z + x", DATA), rename={"z": "Size", "x": "Size"}).coefs) == 3


def test_a_note_says_when_the_reference_levels_differ():
    first, other = lm("y ~ a", DATA), lm("y ~ a", DATA, contrasts="sas")
    assert "differs between" in str(compare(first, other))
    assert "differs between" in str(compare(lm("y ~ x + x:a", DATA), lm("y ~ x:a", DATA)))
    assert "differs between" not in str(compare(first, other, drop="a")) + str(compare(first, first.update("~ . + x")))


def test_nothing_that_a_model_has_is_denied_or_hidden():
    rows = labelled(compare(lm("y ~ factor(k)", DATA), lm("y ~ k + offset(x)", DATA, offset="z"), drop="k"))
    assert (rows["k"], rows["Offset"]) == (["Yes", "Yes"], ["", "x + z"])


@pytest.mark.filterwarnings("ignore:town has levels that differ only")
def test_a_name_reaches_only_what_it_names():
    data = DATA.assign(rank=DATA.x, town=DATA.a.map({"p": "Albany", "q": "New York", "r": "NewYork"}))
    fit, names = lm("y ~ rank + town + poly(z, 2)", data), {"rank": "Grade", "townNew York": "City"}
    table = compare(fit, keep=["rank", "town", "z"], rename=names, stats={"rank": "k", "nobs": "N"})
    assert list(table.coefs.index) == ["Grade", "City", "townNewYork", "poly(z, 2)1", "poly(z, 2)2"]
    assert list(labelled(table))[-2:] == ["k", "N"]
    assert "Coefficients" in labelled(compare(fit, rename=names, stats="rank"))


@given(st.lists(st.sampled_from(["x", "z", "b", "x:b", "a", "aq", "k", "(Intercept)"]), unique=True, min_size=1))
def test_keep_and_drop_share_the_rows_out(names):
    kept, dropped = (compare(MODELS, **{option: names}).coefs for option in ("keep", "drop"))
    whole = compare(MODELS).coefs
    assert sorted([*kept.index, *dropped.index]) == sorted(whole.index)
    assert kept.equals(whole.loc[kept.index])


def test_the_plot_has_each_models_intervals():
    ax = compare(MODELS, keep=["Intercept", "x", "z"], rename={"x": "$x$"}).plot(level=0.9)
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$x\$", "z"]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == list(MODELS)
    for lines, model in zip(ax.collections, MODELS.values(), strict=True):
        assert_allclose(lines.get_segments()[0][:, 0], model.confint(level=0.9).loc["x"])
    plt.close("all")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "xx"}, "keep names 'xx'.*Did you mean 'x'"),
        ({"drop": ["firm"]}, "no term or coefficient"),
        ({"rename": {"zz": "Size"}}, "rename names 'zz'"),
        ({"rename": ["x"]}, "must be a dict"),
        ({"stats": ["r2"]}, "'r_squared'"),
        ({"below": "se"}, "'std_error'"),
        ({"decimals": -1}, "from 0 to 15"),
        ({"stars": [5]}, "between 0 and 1"),
        ({"names": ["a"]}, "3 different names"),
    ],
)
def test_errors(options, message):
    with pytest.raises(LinmodError, match=message):
        compare(MODELS, **options)


@pytest.mark.parametrize("models", [(), ([],), ({"a": 1},), (linmod.ridge("y ~ x", DATA),)])
def test_what_is_not_a_model(models):
    with pytest.raises(LinmodError, match="compare takes models"):
        compare(*models)
