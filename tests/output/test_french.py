"""The French catalogue has every phrase that the source shows, and no other; and it is set as French is."""

import ast
import re
import string
import tomllib
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import linmod
from linmod import lm
from linmod.output import View
from linmod.output.catalogue import FOLDER, french, typeset

SYMBOLS = {"", "F", "Pr(>F)", "Pr > F", "Pr(>|t|)", "Pr > |t|", "Pr(<t)", "Pr < t", "Pr(>t)", "Pr > t"}
SYMBOLS |= {"AIC", "AIC (extractAIC)", "AICC", "BIC", "SBC", "Cp", "C(p)", "GCV", "PRESS", "R²"}


def is_view(function):
    if isinstance(function, ast.Attribute):  # NumPy's arrays have a view too
        return function.attr == "view" and getattr(function.value, "id", None) in ("self", "canvas", "result")
    return getattr(function, "id", None) == "view"


def phrases():
    for path in sorted(Path(linmod.__file__).parent.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and is_view(node.func):
                assert not isinstance(node.args[0], ast.JoinedStr), f"{path.name}:{node.lineno} builds its phrase"
                yield from (arg.value for arg in node.args if isinstance(arg, ast.Constant))
            elif isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("Phrase", "progress"):
                yield from (arg.value for arg in node.args if arg.value not in SYMBOLS)


def fields(phrase):
    """Those that show a value. Either language may need a plural where the other does not."""
    return {(name, spec) for _, name, spec, _ in string.Formatter().parse(phrase) if name and "|" not in spec}


def test_no_phrase_is_missing_or_unused():
    used = set(phrases())
    assert sorted(used - french().keys()) == []
    assert sorted(french().keys() - used) == []


def test_translations_keep_their_fields():
    assert [english for english, text in french().items() if fields(english) != fields(text)] == []


def test_no_phrase_stands_in_two_files():
    keys = Counter(key for path in FOLDER.glob("*.toml") for key in tomllib.loads(path.read_text("utf-8")))
    assert [key for key, count in keys.items() if count > 1] == []


@pytest.mark.parametrize(
    "fault",
    [
        r"(?<!\xa0)([:;?!](\s|$)|%|»)",
        r"«(?!\xa0)",
        r"[a-zé]'[a-zé]",  # an apostrophe that was not set
        r"\d,\d",  # the comma is an option
        r"\(s\)",
        r"écart-type|R carré(?!\sajusté)",
    ],
)
def test_the_catalogue_has_french_typography(fault):
    assert [text for text in french().values() if re.search(fault, text)] == []


def test_no_translation_keeps_an_english_word():
    english = r"(?i)\b(r?mse|rss|sse|df|lsmean|rstudent|intercept|ncomp|pc|none|fold|error|the|of|and|with|is)\b"
    assert [text for text in french().values() if re.search(english, re.sub(r"{\w+", "", text))] == []


def test_typesetting_tells_an_elision_from_a_transpose():
    assert (
        typeset("L'inverse de X'X, qu'on note « A » : c'β ?")
        == "L’inverse de X'X, qu’on note «\xa0A\xa0»\xa0: c'β\xa0?"
    )


@pytest.mark.parametrize(
    ("count", "english", "in_french"),
    [(0, "levels", "modalité"), (1, "level", "modalité"), ("1", "level", "modalité"), (1.5, "levels", "modalité"),
     (2, "levels", "modalités"), ("Inf", "levels", "modalités"), ("NA", "levels", "modalités")],
)  # fmt: skip
def test_plurals(count, english, in_french):
    for lang, word in ("en", english), ("fr", in_french):
        assert View(lang=lang)("{name} ({count} {count:level|levels})", name="a", count=count).endswith(f" {word})")


def test_r_keeps_its_own_plurals(cars):
    summary = lm("prix ~ puis + I(2 * puis)", cars[:3]).summary()
    assert "on 1 degrees of freedom" in str(summary)
    assert "Coefficients\xa0: (1 non défini à cause" in str(summary.report(lang="fr"))


@pytest.mark.parametrize("name", ["Intercept", "Residuals", "PC1", "Within", "Estimate", "Inf", "l'an : 1"])
@pytest.mark.parametrize("style", ["r", "sas"])
def test_names_that_are_also_our_words_stay(d, name, style):
    with linmod.options(lang="fr", style=style):
        data = d.rename(columns={"x": name})
        fit = lm(f"y ~ `{name}` + z", data)
        reports = [fit.summary(), fit.anova(), fit.drop1(), lm(f"`{name}` ~ z", data).anova()]
        reports += [linmod.ridge(f"y ~ `{name}` + z", data).at(1).summary(), linmod.pca(data, [name, "z"])]
        assert all(name in str(report) for report in reports)


def test_levels_and_labels_that_are_also_our_words_stay(d):
    data = d.assign(a=d.a.map({"p": "(Intercept)", "q": "overall", "r": "Inf"}))
    means = lm("y ~ a", data).lsmeans("a", lang="fr")
    assert {line.split()[0] for line in str(means).splitlines()[1:4]} == set(data.a)
    own = str(means.contrast({"linear": [-1, 0, 1], "quadratic": [1, -2, 1]}))
    assert "linear" in own and "polyn" not in own
    assert "linéaire" in str(means.contrast("poly"))


def test_text_tables_stay_aligned(cars):
    lines = str(lm("prix ~ puis + poids", cars).anova(lang="fr", decimal=",")).split("---")[0].splitlines()
    assert len({len(line) for line in lines[3:]}) == 1


def test_tables_have_the_labels_of_the_course(cars):
    text = " ".join(lm("prix ~ puis + finition", cars).summary(style="sas", lang="fr").to_markdown().split())
    for label in ("DDL", "Somme des carrés", "Carré moyen", "Valeur F", "Estimation", "Erreur standard"):
        assert f" {label} |" in text


def test_plots_follow_the_call_the_options_or_their_report(cars):
    fit = lm("prix ~ puis + poids", cars)
    assert fit.plot("residuals", lang="fr").get_ylabel() == "Résidu"
    with linmod.options(lang="fr"):
        assert fit.plot("residuals").get_xlabel() == "Valeur ajustée"
        search = fit.best_subsets()
    assert search.plot().get_title() == "Meilleurs sous-ensembles"
    assert search.plot(lang="en").get_title() == "Best subsets"
    plt.close("all")
