"""Every report and plot, under a catalogue whose letters are blotted out: a word that can be read is not in it."""

import contextlib
import importlib
import inspect
import pkgutil
import re
import string
import sys
import warnings
from collections.abc import Mapping

import matplotlib.pyplot as plt
import pytest
from gallery import DOTTED, reports, special_plots
from matplotlib.text import Text

import linmod
from linmod.analyses.model_plots.plots import offered
from linmod.analyses.model_plots.points import Points
from linmod.output import Displayable, Plottable, Report
from linmod.output.catalogue import french

# What French writes as English does.
SYMBOLS = "Pr AIC AICC BIC SBC Cp GCV PRESS VIF RESET BCa HC HAC II III WX Wy"
PEOPLE = """Shapiro Wilk Kolmogorov Smirnov Lilliefors Breusch Pagan Durbin Watson Tukey Kramer Dunnett Brown
    Forsythe Bartlett Welch Sawa Šidák"""
CODE = r"""(?mx) ^\ {4}fit\..* | \b(?:lm|aov|gls|rlm|ridge|lasso|elastic_net|lars|pcr|pls)\b (?:\(.*(?:\n\ {4}.*)*)?
    | \b(?:log|offset|cbind|Error|extractAIC)\b | \bc\(.*\) | \bpenalty= | \^-?0\.5 | \\[a-z]+"""


def blotted(text):
    pieces = []
    for words, field, spec, _ in string.Formatter().parse(text):
        pieces.append(re.sub(r"[^\W\d]", "¤", words).replace("{", "{{").replace("}", "}}"))
        if field is not None:
            pieces.append(f"{{{field}:{re.sub(r'[^| ]', '¤', spec) if '|' in spec else spec}}}")
    return "".join(pieces)


@contextlib.contextmanager
def blotting():
    catalogue = {phrase: blotted(text) for phrase, text in french().items()}
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore", category=linmod.LinmodWarning):
        patch.setattr("linmod.output.view.french", lambda: catalogue)
        yield


def printed(report, **display):
    with linmod.options(**display):
        return str(report.report(**display) if isinstance(report, Report) else report)


def faults(text):
    """In French with a decimal comma."""
    own = re.sub("|".join(map(re.escape, DOTTED)), "", re.sub(CODE, "¤", text))
    words = set(re.findall(r"[A-Za-zÀ-ÖØ-öø-ž]{2,}", re.sub(r"qz\w*", "", own))) - {*SYMBOLS.split(), *PEOPLE.split()}
    points = re.findall(r"\S*[\d<]\.\d\S*", own)
    altered = [name for name in (*DOTTED, "^0.5") if name.replace(".", ",") in text]
    lists = re.findall(r"\S*\d, +[-−]?\d+,\d\S*", own)
    spaces = re.findall(r"(?m)\S*(?<!\xa0)(?:[:;?!](?=\s|$)|%)", own.replace(") : (", ""))
    return [*words, *points, *altered, *lists, *spaces]


def modules():
    names = (module.name for module in pkgutil.walk_packages(linmod.__path__, "linmod."))
    return [importlib.import_module(name) for name in names if name.startswith(("linmod.analyses", "linmod.output"))]


@pytest.mark.parametrize("text", ["(Intercept)", "¤ Inf", "¤¤: ¤", "73,7%", "¤ 0.5", "<.0001", "[1,5, 2,5]", "701,25"])
def test_each_kind_of_fault_is_seen(text):
    assert faults(text)


@pytest.mark.parametrize("style", ["r", "sas"])
def test_reports_are_french_throughout(style):
    found, shown = {}, reports()
    with blotting():
        for report in shown:
            for fault in faults(printed(report, style=style, lang="fr", decimal=",")):
                found.setdefault(type(report).__name__, set()).add(fault)
    assert found == {}


def test_english_owes_nothing_to_the_catalogue():
    plain = [str(report) for report in reports()]
    with blotting():
        assert [str(report) for report in reports()] == plain
    assert not re.search("[\xa0«]", "".join(plain))


def test_the_comma_changes_no_digit_and_no_word():
    for report in reports():
        if not isinstance(report, Mapping):  # whose plain form is pandas' own
            assert unpunctuated(printed(report, decimal=",")) == unpunctuated(printed(report))


def unpunctuated(text):
    """In any order, as a wider table may be cut elsewhere."""
    return set(re.sub("[.,;]", "", text).split())


def test_frames_are_the_same_in_every_view():
    """Only the sentences of an explanation follow the language."""
    for report in reports():
        if isinstance(report, Report):
            plain, translated = report.to_frame(), report.report(lang="fr").to_frame()
            assert report.report(decimal=",").to_frame().equals(plain)
            assert translated.columns.equals(plain.columns)
            assert translated.select_dtypes("number").equals(plain.select_dtypes("number"))


def test_the_gallery_has_every_kind_of_report():
    def leaves(cls):
        return {leaf for child in cls.__subclasses__() for leaf in leaves(child)} or {cls}

    modules()
    own = {cls for cls in leaves(Displayable) if cls.__module__.startswith("linmod.")}
    assert own - set(map(type, reports())) == set()


def plots(report):
    if isinstance(report, linmod.Model):
        return offered(Points(report._fit), None)
    return report._plots() if isinstance(report, Plottable) else {}


def each_kind_of_plot():
    first = {}
    for report in reports():
        for kind in plots(report):
            first.setdefault((type(report), getattr(report, "name", None), kind), (report, kind, {}))
    return list(first.values())


def words_of(figure):
    for ax in figure.axes:
        for one in (ax, *ax.child_axes):
            one.get_xticklabels(which="both"), one.get_yticklabels(which="both")  # which writes them
            yield from (axis.get_major_formatter().get_offset() for axis in (one.xaxis, one.yaxis))
    yield from (text.get_text() for text in figure.findobj(Text) if text.get_visible())


@contextlib.contextmanager
def all_must_draw():
    """Fails unless every function that takes a canvas is called."""
    functions = {value for module in modules() for value in vars(module).values() if inspect.isfunction(value)}
    codes = {function.__code__ for function in functions if function.__module__.startswith("linmod.")}
    waiting = {code for code in codes if "canvas" in code.co_varnames[: code.co_argcount]}
    watch, tool = sys.monitoring, 4
    watch.use_tool_id(tool, "plots")
    watch.register_callback(tool, watch.events.PY_START, lambda code, _: waiting.discard(code))
    for code in waiting:
        watch.set_local_events(tool, code, watch.events.PY_START)
    try:
        yield
    finally:
        watch.free_tool_id(tool)
    assert not waiting, "the gallery lacks these plots"


def faults_of_plots(wanted):
    found = {}
    for report, kind, options in wanted:
        report.plot(kind, lang="fr", decimal=",", **options)
        for fault in faults("\n".join(words_of(plt.gcf()))):
            found.setdefault((type(report).__name__, kind), set()).add(fault)
        plt.close("all")
    return found


def test_plots_are_french_throughout(monkeypatch):
    """Measuring and wrapping the text adds no word, and would treble the time, so only some plots are finished."""
    kinds, special = each_kind_of_plot(), special_plots()
    with blotting(), all_must_draw():
        assert faults_of_plots(special) == {}
        monkeypatch.setattr("linmod.output.plots.canvas.finish", lambda ax: None)
        assert faults_of_plots(kinds) == {}
