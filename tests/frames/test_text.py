"""Text is categories or a misread measure. A refusal names the entries at fault, and its remedy works."""

import ast
import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import simulated

import linmod
from linmod import DataError, LinmodWarning, lm

CATEGORIES = [
    ["1", "2", "3"],
    ["0.5", "1.0", "2.0"],
    [*"012345", "6+"],
    [*map(str, range(11)), "more than 10"],
    ["K", *map(str, range(1, 13))],
    ["placebo", *(f"{dose} mg" for dose in (1, 2, 5, 10, 20, 50))],
    ["control", "0.1", "0.5", "1", "2", "5", "10", "20"],
    ["none", "0,5 mg", "1,5 mg"],
    ["<$25,000", "$25,000-$50,000", ">$50,000"],
    ["$1,000", "$5,000", "$10,000"],
    ["0%", "25%", "50%", "100%"],
    ["<1,000", "1,000-9,999", "10,000+"],
    [f"{age}-{age + 4}" for age in range(0, 110, 5)] + ["110+"],
    ["2 doors", "4 doors", "unknown"],
    ["1_1", "1_2"],
    ["1.2.1", "1.2.2"],
    ["10-10-10", "20-10-10"],
    ["1:1", "1:10", "1:100"],
    ["2024-01", "2024-02"],
    [f"{year}Q{quarter}" for year in range(2010, 2020) for quarter in range(1, 5)],
    [f"{hour:02}:{minute}" for hour in range(24) for minute in ("00", "30")],
    [f"{row}{seat}" for row in range(1, 11) for seat in "ABC"],
    [f"S{number:03}" for number in range(50)],
    [*(f"{number:02}" for number in range(1, 40)), "2A"],
    ["-", "+"],
    ["-", "0", "+"],
    ["*", "**", "***"],
    ["#1", "#2", "#3"],
    [f"E{number}.65" for number in range(10, 40)],
    ["EU", "NA", "APAC"],
    ["Europe", "NA", "Asia"],
    ["#1", "#2", "3", "4"],
    [f"Market {number}" for number in range(25)],
    ["NC", "ND", "NY"],
    ["Na", "K", "Ca"],
    ["null", "het", "wild"],
    ["None", "Mild", "Missing"],
]


@pytest.mark.parametrize("levels", CATEGORIES, ids=lambda levels: levels[-1])
def test_ordinary_categories_are_fitted(levels):
    data = pd.DataFrame({"g": levels * 4, "y": np.cos(np.arange(4 * len(levels)))})
    parts = [data[:3], data[3:]]
    for rows in data, pl.from_pandas(data), lambda: parts:
        assert lm("y ~ g", rows).rss == pytest.approx(lm("y ~ factor(g)", data).rss)
    assert lm("y ~ 1", data, subset=f"g != {levels[0]!r}").nobs == len(data) - 4


@given(
    st.sets(st.integers(0, 999), min_size=1, max_size=15),
    st.sampled_from(["{}", "{} mg", "{}%", "${}", "<{}", "{}+", "day {}", "{}.5"]),
    st.sets(st.sampled_from(["placebo", "other", "none", "10+", "absent"]), min_size=1),
    st.integers(2, 5),
)
def test_a_few_repeated_labels_are_categories_whatever_they_look_like(numbers, spelling, words, copies):
    levels = sorted({*map(spelling.format, numbers), *words})
    assert lm("y ~ g", {"g": levels * copies, "y": np.cos(np.arange(copies * len(levels)))}).rank == len(levels)


def test_an_open_class_may_have_one_row():
    assert lm("y ~ g", {"g": [*"0123" * 5, "4+"], "y": np.cos(np.arange(21))}).rank == 5


def test_categories_are_matched_with_a_number_by_their_spelling(d):
    d["g"] = np.resize(["0", "1", "2", "3+"], len(d))
    assert lm("y ~ x", d, subset="g != 1").nobs == 30


def follow(advice, text):
    """The column once every step of the advice is taken, as a user would take it."""
    options = {}
    for name, value in re.findall(r"(na_values|decimal|thousands|date_format)=(\[.*?\]|'.*?'|\"'\")", advice):
        options.setdefault(name, ast.literal_eval(value))
    if "date_format" in options:
        options["parse_dates"] = ["t"]
    frame = pd.read_csv(io.StringIO(text), sep=";", **options)
    if call := re.search(r"use (pd\.to_\w+\(.*\))(?=[.,] )", advice):
        frame["t"] = eval(call[1], {"pd": pd, "column": frame.t})
    return frame


DAY = pd.Timestamp("2024-01-01")
SPELLINGS = {
    "decimal comma": lambda k: (f"{k},5", k + 0.5),
    "comma and stop": lambda k: (f"{k}{',.'[k % 2]}5", k + 0.5),
    "space": lambda k: (f"{k + 1} 500", 1000 * k + 1500),
    "narrow space": lambda k: (f"{k + 1}\u202f500,5", 1000 * k + 1500.5),
    "apostrophe": lambda k: (f"{k + 1}'500", 1000 * k + 1500),
    "thousands": lambda k: (f"{k + 1},234.50", 1000 * k + 1234.5),
    "whole thousands": lambda k: (f"{k + 1},234", 1000 * k + 1234),
    "both": lambda k: (f"{k + 1}.234,50", 1000 * k + 1234.5),
    "minus": lambda k: (f"−{k}.5", -k - 0.5),
    "unit": lambda k: (f"{k}.5 kg", k + 0.5),
    "unit and comma": lambda k: (f"{k},5 €", k + 0.5),
    "currency": lambda k: (f"${k + 1},200", 1000 * k + 1200),
    "real": lambda k: (f"R$ {k}.89", k + 0.89),
    "percent": lambda k: (f"{k}%", k),
    "consumption": lambda k: (f"{k}.9 L/100km", k + 0.9),
    "lap": lambda k: (f"{3 + k // 60}:{k % 60:02}", 180 + k),
    "race": lambda k: (f"1:{k // 60:02}:{k % 60:02}.5", 3600.5 + k),
    "iso date": lambda k: (f"{DAY + pd.Timedelta(days=k):%Y-%m-%d}", 19723 + k),
    "day first": lambda k: (f"{DAY + pd.Timedelta(days=k):%d/%m/%Y}", 19723 + k),
    "month first": lambda k: (f"{DAY + pd.Timedelta(days=k):%m/%d/%y %H:%M}", 19723 + k),
    "dots": lambda k: (f"{DAY + pd.Timedelta(days=k):%d.%m.%Y}", 19723 + k),
    "month's name": lambda k: (f"{DAY + pd.Timedelta(days=k):%b %d, %Y}", 19723 + k),
}


def saved(entries):
    return "y;t\n" + "".join(f"{i % 7};{entry}\n" for i, entry in enumerate(entries))


def assert_mended(text, values, formula="y ~ t"):
    with pytest.raises(linmod.LinmodError) as refusal:
        lm(formula, pd.read_csv(io.StringIO(text), sep=";"))
    mended = follow(str(refusal.value).replace("\n", " "), text)
    np.testing.assert_allclose(linmod.model_matrix("~ t", mended)["t"], values)
    return str(refusal.value)


@pytest.mark.parametrize("gap", [None, "?", " ", "n.d."])
@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_the_remedy_gives_back_the_numbers(spell, gap):
    entries, values = map(list, zip(*map(spell, [*range(90)] * 3)))
    if gap:
        entries[5], values[5] = gap, np.nan
    for formula in ("y ~ t", "t ~ y", "y ~ log(t)")[: 1 if gap else 3]:
        assert repr(gap or entries[0]) in assert_mended(saved(entries), values, formula)


@given(
    st.integers(2, 60),
    st.dictionaries(
        st.integers(0, 119),
        st.sampled_from([" ", "  ", "?", " ?", "-", ".", "#DIV/0!", "n.d."]),
        min_size=1,
        max_size=8,
    ),
)
def test_a_blank_or_a_mark_among_numbers_is_refused(distinct, gaps):
    values = [np.nan if i in gaps else i % distinct for i in range(120)]
    assert_mended(saved(gaps.get(i, value) for i, value in enumerate(values)), values)


@pytest.mark.parametrize("slip", ["absent", "1O", "12 kg"])
def test_a_lone_slip_among_numbers_is_named(d, slip):
    with pytest.raises(DataError, match=slip):
        lm("y ~ t", d.assign(t=d.k.astype(str).mask(d.index == 3, slip)))


@pytest.mark.parametrize("formula", ["y ~ t", "y ~ log(t)", "t ~ y", "y ~ interaction(t, b)"])
@pytest.mark.parametrize("word", ["placebo", "<5"])
def test_advice_never_makes_a_repeated_word_missing(formula, word):
    data = simulated(100).assign(t=lambda f: f.x.astype(str).mask(f.index < 5, word).mask(f.index == 9, "?"))
    with pytest.raises(linmod.LinmodError, match=word) as refusal:
        lm(formula, data)
    assert "na_values=['?']" in str(refusal.value)


@pytest.mark.parametrize("spelling", ["{},5", "2024-03-1{}", "{}"])
def test_a_repeated_word_does_not_hide_a_misread_measure(d, spelling):
    entries = [" ", "pending", "pending", *map(spelling.format, d.k[3:])]
    with pytest.raises(DataError, match=r"other entries \('pending'\)"):
        lm("y ~ t", d.assign(t=entries))


def test_advice_never_strips_several_units():
    with pytest.raises(DataError, match=r"other entries \('1 g'"):
        lm("y ~ t", simulated(90).assign(t=lambda f: [f"{i} {'kg' if i % 3 != 1 else 'g'}" for i in f.index]))


@pytest.mark.parametrize("spelling", ["{} février 2024", "{}h07", "5'{}\"", "120/{}", "{}", "{}.", "SEK {}", "R {}.50"])
def test_other_measures_are_refused_until_they_are_called_factors(d, spelling):
    frame = d.assign(t=[spelling.format(i % 28 + 1) for i in d.index])
    with pytest.raises(DataError, match=r"left as text.*factor\(t\)"):
        lm("y ~ t", frame)
    assert lm("y ~ factor(t)", frame).rank == lm("y ~ t", frame.astype({"t": "category"})).rank == 28


@pytest.mark.parametrize("mark", ["?", "??", ".", "-", "#N/A", "n/a", "NA", "nan", " ? "])
def test_a_mark_among_words_is_refused(d, mark):
    frame = d.assign(t=d.a.mask(d.index % 9 == 0, mark))[["y", "t"]]
    with pytest.raises(DataError, match="a mark for a missing value") as refusal:
        lm("y ~ t", frame)
    assert lm("y ~ t", follow(str(refusal.value), frame.to_csv(sep=";"))).nobs == 35
    assert lm("y ~ t", frame, subset=f"t != {mark!r}").nobs == 35
    assert lm("y ~ factor(t)", frame.assign(t=frame.t.str.strip())).rank == 4


@pytest.mark.parametrize("formula", ["y ~ k", "y ~ k + a"])
def test_a_stray_entry_in_one_chunk_is_named(d, formula):
    text = d.astype({"k": str}).assign(k=lambda f: f.k.mask(f.index == 30, "?")).to_csv()
    with pytest.raises(DataError, match=r"na_values=\['\?'\]"):
        lm(formula, lambda: pd.read_csv(io.StringIO(text), chunksize=10))


def test_bytes_are_text(d):
    d["a"] = d.a.replace("q", "é")
    raw = d.assign(a=d.a.str.encode("utf-8"))
    for rows in raw, pl.from_pandas(raw), raw.astype({"a": "category"}):
        assert lm("y ~ x", rows, subset="a != 'é'").nobs == (d.a != "é").sum()
        assert set(lm("y ~ 0 + a", rows).coef.index) == {"ap", "aé", "ar"}
        assert linmod.lm_by("y ~ x", rows, "a")["é"].nobs == (d.a == "é").sum()
    with pytest.raises(DataError, match="encoding="):
        lm("y ~ a", d.assign(a=d.a.str.encode("latin-1")))


def test_spaces_around_a_level_are_not_part_of_it(d):
    padded = d.assign(a=d.a.mask(d.index % 5 == 0, d.a + " "))
    with pytest.warns(LinmodWarning, match="'q '"):
        pd.testing.assert_series_equal(lm("y ~ a", padded).coef, lm("y ~ a", d).coef)
    assert lm("y ~ x", padded, subset="a == 'q'").nobs == (d.a == "q").sum()
    assert list(linmod.lm_by("y ~ x", padded, "a")) == ["p", "q", "r"]


def test_levels_that_differ_by_case_are_pointed_out(d):
    with pytest.warns(LinmodWarning, match="'Q', 'q'"):
        assert lm("y ~ a", d.assign(a=d.a.mask(d.index == 0, "Q"))).rank == 4


def test_an_accent_is_one_letter_however_it_is_encoded(d):
    assert lm("y ~ t", d.assign(t=np.resize(["\u00e9t\u00e9", "e\u0301te\u0301", "hiver"], len(d)))).rank == 2
