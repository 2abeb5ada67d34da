"""The cars, saved as people and spreadsheets save them: the same fit, or an error whose remedy gives that fit."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linmod
from linmod import DataError, LinmodWarning, lm

CARS = linmod.dataset("voitures")[["finition", "puis", "poids", "prix"]].rename(columns={"poids": "pesée"})
CARS["pesée"] /= 1000
FORMULA = "prix ~ finition + puis + pesée"


def csv(**options):
    return CARS.to_csv(index=False, **options)


def read(content, **options):
    return pd.read_csv(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def assert_the_cars(frame, formula=FORMULA):
    pd.testing.assert_frame_equal(lm(formula, frame).summary().to_frame(), lm(FORMULA, CARS).summary().to_frame())


def with_totals(label):
    return csv() + f"{label},{CARS.puis.sum()},{CARS.pesée.sum():.1f},{CARS.prix.sum()}\n"


HARMLESS = {
    "windows": csv(lineterminator="\r\n"),
    "byte order mark": csv().encode("utf-8-sig"),
    "quotes": csv(quoting=1),
    "decomposed accent": csv().replace("é", "e\u0301"),
    "empty rows": csv().replace("\n", "\n,,,\n", 3) + ",,,\n\n",
    "trailing separator": csv().replace("\n", ",\n"),
    "footnote": csv() + "\nSource: a magazine\n",
    "totals without a label": with_totals(""),
}


@pytest.mark.parametrize("content", HARMLESS.values(), ids=HARMLESS)
@pytest.mark.parametrize("formula", [FORMULA, "prix ~ ."])
def test_what_changes_nothing(content, formula):
    assert_the_cars(read(content), formula)


HEADER, _, BODY = csv().partition("\n")
MISREAD = {
    "semicolons": (csv(sep=";"), {}, "sep=';'", {"sep": ";"}),
    "tabs": (csv(sep="\t"), {}, r"sep='\\t'", {"sep": "\t"}),
    "bars": (csv(sep="|"), {}, r"sep='\|'", {"sep": "|"}),
    "french": (csv(sep=";", decimal=","), {}, "sep=';'.*decimal=','", {"sep": ";", "decimal": ","}),
    "decimal commas": (csv(sep=";", decimal=","), {"sep": ";"}, "decimal=','", {"decimal": ","}),
    "title": ("Cars of 1975\n\n" + csv(), {}, "title row.*header=1", {"header": 1}),
    "two titles": ("Cars,,,\nFrancs,,,\n" + csv(), {}, "title row.*header=2", {"header": 2}),
    "title and semicolons": ("Cars\n" + csv(sep=";"), {}, "header=1, sep=';'", {"header": 1, "sep": ";"}),
    "spaces": (csv().replace(",", ", "), {}, "skipinitialspace", {"skipinitialspace": True}),
    "wrong encoding": (csv(), {"encoding": "latin-1"}, "encoding='utf-8-sig'", {"encoding": "utf-8-sig"}),
    "no header": (BODY, {}, "header=None", {"header": None, "names": list(CARS)}),
    "one more field": (HEADER + "\n" + BODY.replace("\n", ",\n"), {}, "index_col=False", {"index_col": False}),
    "totals": (with_totals("Total"), {}, "totals.*skipfooter=1", {"skipfooter": 1, "engine": "python"}),
    "totals, empty rows": (with_totals("Total") + ",,,\n", {}, "last row, 18, is a row of totals", {"nrows": 18}),
}


@pytest.mark.parametrize(("content", "options", "words", "remedy"), MISREAD.values(), ids=MISREAD)
def test_a_misread_file_names_the_option_that_mends_it(content, options, words, remedy):
    with pytest.raises(DataError, match=words):
        lm(FORMULA, read(content, **options))
    assert_the_cars(read(content, **options | remedy))


def test_a_saved_index_is_not_taken_in_by_the_dot():
    with pytest.raises(DataError, match="index_col=0"):
        lm("prix ~ .", read(CARS.to_csv()))
    with pytest.raises(DataError, match="row index"):
        lm("prix ~ .", read(CARS.to_csv()).rename(columns={"Unnamed: 0": ""}))
    assert_the_cars(read(CARS.to_csv(), index_col=0), "prix ~ .")


def test_numbers_split_at_their_decimal_commas():
    with pytest.raises(DataError, match="another separator"):
        lm("prix ~ pesée", read("pesée,prix\n" + "".join(f"1,{i}5,30,{i}\n" for i in range(9))))


@pytest.mark.parametrize("rows", [slice(3, None, 2), slice(None, None, -1), [*range(18), *range(18)]])
def test_an_empty_last_column_under_row_numbers_is_harmless(rows):
    assert lm(FORMULA, CARS.iloc[rows].assign(note=np.nan)).rank > 3


@pytest.mark.parametrize("name", ["Prix", "prix ", "prîx", "P R I X"])
def test_a_name_that_nearly_matches(name):
    with pytest.raises(DataError, match=f"{name!r}, which differs by case, accents or spaces"):
        lm("prix ~ puis", CARS.rename(columns={"prix": name}))


def summed(seed, n, whole):
    values = np.random.default_rng(seed).uniform(1, 99, (n, 3)).round(0 if whole else 2)
    values[1, 1] = np.nan
    return pd.DataFrame([*values, np.nansum(values, axis=0)], columns=["y", "x", "z"])


@given(st.integers(0, 99), st.integers(5, 40), st.booleans(), st.integers(1, 50))
def test_a_row_of_totals_is_refused_everywhere(seed, n, whole, size):
    data = summed(seed, n, whole)
    calls = [
        lambda: lm("log(y) ~ x + poly(z, 2)", data),
        lambda: lm("y ~ x + z", lambda: (data[start : start + size] for start in range(0, n + 1, size))),
        lambda: linmod.ridge("y ~ x + z", data),
        lambda: linmod.pca(data),
        lambda: linmod.correlations(data),
    ]
    for call in calls:
        with pytest.raises(DataError, match="row of totals"):
            call()


@given(st.integers(0, 99), st.integers(5, 40), st.booleans())
def test_a_large_last_row_is_an_observation(seed, n, whole):
    data = summed(seed, n, whole)
    assert lm("y ~ x + z", data.assign(z=data.z.mask(data.index == n, data.z[n] * 1.01))).nobs == n
    assert lm("y ~ 1", data).nobs == n + 1
    assert lm("y ~ x + z", data[::-1]).nobs == n
    assert lm("y ~ x + z", data, subset=data.index < n).nobs == n - 1
    assert lm("y ~ z", summed(seed, 4, whole)).nobs == 5


@pytest.mark.parametrize("in_chunks", [False, True])
def test_gaps_that_cost_most_rows_are_traced_to_their_columns(d, in_chunks):
    def fit(known):
        frame = d.assign(note=d.z.where(d.index < known), x=d.x.mask(d.index == 39))
        return lm("y ~ x + log(note)", (lambda: [frame[:9], frame[9:]]) if in_chunks else frame)

    assert fit(20).nobs == 20
    with pytest.warns(LinmodWarning, match=r"21 of the 40 rows, mostly in log\(note\) \(21\)\."):
        fit(19)
