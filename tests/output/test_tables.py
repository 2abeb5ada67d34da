"""The one typed table, and that printing only formats."""

import math
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import linmod
from linmod import lm
from linmod.output import Column, Phrase, View, grid, kinds, table
from linmod.output.text import as_text

R, SAS = View("r"), View("sas")
COLUMNS = [
    Column(Phrase("", "Source"), ["a", "b", "Residuals"]),
    Column(Phrase("Df", "DF"), [2, 1, 14], kinds.DF),
    Column(Phrase("F value", "F Value"), [30.531, math.nan, None], kinds.F),
    Column(Phrase("Pr(>F)", "Pr > F"), [5.8e-5, math.nan, None], kinds.P_OF_F),
]


def words(document):
    return [line.split() for line in as_text(document).splitlines() if line]


def test_one_layout_serves_both_styles():
    assert words(table(R, *COLUMNS))[:4] == [
        ["Df", "F", "value", "Pr(>F)"],
        ["a", "2", "30.531", "5.8e-05", "***"],
        ["b", "1", "NaN", "NaN"],
        ["Residuals", "14"],
    ]
    assert words(table(SAS._replace(lang="fr"), *COLUMNS)) == [
        ["Source", "DDL", "Valeur", "F", "Pr", ">", "F"],
        ["a", "2", "30.53", "<.0001"],
        ["b", "1", ".", "."],
        ["Residuals", "14"],
    ]


def test_a_users_name_is_not_translated():
    assert grid(View(lang="fr"), Column("Df", [1]), Column(Phrase("Df"), [1])).headers == ["Df", "ddl"]


@given(*[st.lists(st.floats(1, 1e6), min_size=3, max_size=3)] * 2)
def test_columns_of_a_shared_kind_have_the_same_decimals(one, other):
    for view, kind in ((R, kinds.COEFFICIENT), (SAS, kinds.SHARED_SUM_SQ)):
        shown = grid(view, Column("", one, kind), Column("", other, kind))
        assert len({len(cell.partition(".")[2]) for column in shown.columns for cell in column}) == 1
        assert list(map(float, shown.columns[1])) == pytest.approx(other, rel=1e-3)


@pytest.mark.parametrize("style", ["r", "sas"])
def test_printing_runs_no_test_and_no_fit(d, style):
    fit, plain = lm("y ~ a * b + x", d), lm("y ~ x + z + I(x + z)", d)
    means = fit.lsmeans("a")
    reports = [fit.summary(), plain.summary(), fit.anova(type=3), fit.anova().explain(), fit.explain(), fit.check()]
    reports += [means, means.pairs(), means.letters(), fit.test(["x", "bv"]), fit.drop1(), fit.step().selection]
    reports += [fit.best_subsets(), linmod.compare(fit, plain), linmod.anova(fit.update(". ~ x"), fit)]
    reports += [linmod.lars("y ~ x + z", d).choose("cp").summary(), linmod.pls("y ~ x + z", d).summary()]
    reports = [report.report(style=style) for report in reports]
    called = set()
    sys.setprofile(lambda frame, *_: called.add((Path(frame.f_code.co_filename).stem, frame.f_code.co_name)))
    try:
        printed = list(map(str, reports))
    finally:
        sys.setprofile(None)
    assert all(printed)
    assert not {module for module, _ in called} & {"linear", "multiplicity", "leverage", "routes", "overparametrised"}
    assert not {function for _, function in called} & {"t_tails", "f_tail", "multiplier", "qr", "eigh", "svd", "solve"}
