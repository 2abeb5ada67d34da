"""The French catalogue has every phrase that the source shows, and no other."""

import ast
import string
from pathlib import Path

import matplotlib.pyplot as plt

import linmod
from linmod import lm
from linmod.output.catalogue import french

SYMBOLS = {"", "F", "Pr(>F)", "Pr > F", "Pr(>|t|)", "Pr > |t|", "Pr(<t)", "Pr < t", "Pr(>t)", "Pr > t"}
SYMBOLS |= {"AIC", "AIC (extractAIC)", "AICC", "BIC", "SBC", "Cp", "C(p)", "GCV", "PRESS", "R2", "R²"}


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
