"""`decimal=","`: where it can be asked for, what it reaches, and what it leaves alone."""

import inspect
import io
import pickle

import docx
import matplotlib.pyplot as plt
import pandas as pd
import pytest
from gallery import reports
from hypothesis import given
from hypothesis import strategies as st

import linmod
from linmod import LinmodError, lm
from linmod.output import AsIs, View, kinds
from linmod.output.plots import marks
from linmod.output.plots.ticks import localise
from linmod.output.view import are_figures

COMMA, FRENCH = View(decimal=","), View(lang="fr")


@pytest.fixture
def ax():
    yield plt.figure().add_subplot()
    plt.close("all")


def test_it_comes_from_the_call_the_report_or_the_options(cars):
    fit = lm("prix ~ puis", cars)
    assert "0.6379" in str(fit.summary(lang="fr"))
    assert "Multiple R-squared:  0,6379" in str(summary := fit.summary(decimal=","))
    assert "0,6379" in str(summary.report(lang="fr"))
    assert str(summary.report(decimal=".")) == str(fit.summary())
    with linmod.options(decimal=",") as options:
        assert "257,6" in str(fit)
        assert "decimal=','" in repr(options)
    assert "257.6" in str(fit)


@pytest.mark.parametrize("bad", [";", "comma", True, 2])
def test_another_mark_is_refused(cars, bad):
    with pytest.raises(LinmodError, match="decimal"):
        lm("prix ~ puis", cars).summary(decimal=bad)
    with pytest.raises(LinmodError, match="decimal"):
        linmod.options(decimal=bad)


def test_every_call_that_takes_lang_takes_decimal():
    owners = {linmod, linmod.demos, *map(type, reports())}
    calls = {getattr(owner, name, None) for owner in owners for name in dir(owner) if not name.startswith("_")}
    keywords = {call.__qualname__: inspect.signature(call).parameters for call in calls if inspect.isfunction(call)}
    assert "lang" in keywords["Model.summary"]
    assert [name for name, own in keywords.items() if ("lang" in own) != ("decimal" in own)] == []


def test_every_export_has_it(cars):
    summary = lm("prix ~ I(puis^0.5)", cars).summary(lang="fr", decimal=",")
    summary.to_docx(file := io.BytesIO())
    cells = [cell.text for table in docx.Document(file).tables for row in table.rows for cell in row.cells]
    error = f"{summary.to_frame()['std_error'].iloc[1]:.1f}".replace(".", ",")
    for text in str(summary), summary.to_html(), summary.to_markdown(), summary.to_latex(), " ".join(cells):
        assert "(Constante)" in text and "0.5)" in text and error in text


@pytest.mark.parametrize(
    ("phrase", "values", "shown"),
    [
        ("F({a}, {b})", {"a": 2, "b": "15.5"}, "F(2\xa0; 15,5)"),
        ("[{a}, {b}]", {"a": -1.5, "b": 2.5e-7}, "[-1,5\xa0; 2,5e-07]"),
        ("F = {a}, p = {b}", {"a": 1.5, "b": "< 2.2e-16"}, "F = 1,5\xa0; p = < 2,2e-16"),
        ("by {a}, the square of {b}.", {"a": 1.5, "b": "I(x^0.5)"}, "by 1,5, the square of I(x^0.5)."),
        ("{name} at {level}", {"name": "1.5", "level": AsIs("1.2")}, "1.5 at 1.2"),
        ("{count:,} rows at 0.05", {"count": 1234567}, "1\xa0234\xa0567 rows at 0,05"),
    ],
)
def test_phrases(phrase, values, shown):
    assert COMMA(phrase, **values) == shown


def test_french_thousands_have_no_comma():
    assert [view("{count:,}", count=1234) for view in (View(), FRENCH)] == ["1,234", "1\xa0234"]


@given(st.lists(st.floats(), min_size=1, max_size=4), st.sampled_from(["r", "sas"]))
def test_any_cell_reads_back_as_the_same_number(values, style):
    for kind in kinds.VALUE, kinds.PLAIN, kinds.STATISTIC, kinds.FIXED_P:
        for cell in kind.cells(values, View(style)):
            assert are_figures(cell)
            assert COMMA.number(cell).replace(",", ".") == cell
            assert COMMA.number(COMMA.number(cell)) == COMMA.number(cell)


def test_values_that_are_not_numbers():
    assert FRENCH.number("NA NaN [-Inf, Infty]") == "ND indéf. [-∞, ∞]"


def labels(axis):
    axis.figure.draw_without_rendering()
    return [label.get_text() for label in axis.get_ticklabels(which="both")]


def test_ticks_offsets_and_logarithms(ax):
    ax.semilogy([2.5e-7 + 1e-12, 2.5e-7 + 2e-12], [1, 1.5])
    localise(ax, COMMA)
    ax = pickle.loads(pickle.dumps(ax))
    assert "0,2" in labels(ax.xaxis) and "2,50001e" in ax.xaxis.offsetText.get_text()
    assert r"$\mathdefault{1{,}2\times10^{0}}$" in labels(ax.yaxis)
    ax.ticklabel_format(axis="x", style="plain", useOffset=False)
    assert all(label.startswith("0,00000025") for label in labels(ax.xaxis))


def test_names_on_an_axis_stay(ax):
    ax.plot([0, 1], ["1.2", "2.5"])
    ax.set_xticks([0, 1], ["0.5", "I(x^0.5)"])
    localise(ax, COMMA)
    assert labels(ax.xaxis) + labels(ax.yaxis) == ["0.5", "I(x^0.5)", "1.2", "2.5"]


def test_months(ax):
    ax.plot(pd.to_datetime(["2024-02-01", "2024-08-20"]), [0, 1])
    marks.dates(ax)
    localise(ax, FRENCH)
    assert {"mars", "juil."} <= set(labels(ax.xaxis))


def test_a_plot_leaves_the_other_axes_of_its_figure_alone(cars):
    _, (ours, other) = plt.subplots(2)
    lm("log(prix) ~ puis", cars).plot("residuals", ax=ours, decimal=",")
    assert "10,4" in " ".join(labels(ours.xaxis)) and "," not in "".join(labels(other.xaxis))
    plt.close("all")
