"""For text that should have been numbers or dates: the entries that block the reading, and the call that mends it."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from linmod.errors import listing
from linmod.frames import spellings

MOST_LISTED = 20  # entries in one na_values
DATE_FORMATS = ("ISO8601", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y")
SIGNS = "+-−–"


def remedy(labels: Sequence[str], counts: np.ndarray, tidied: Sequence[str]) -> str:
    dates = [label for label in labels if spellings.DATE.fullmatch(label) or spellings.LOOSE_DATE.fullmatch(label)]
    times = list(filter(spellings.TIME.fullmatch, labels))
    numbers = _in_one_unit(spellings.measures(labels))
    compound = list(filter(spellings.TWO_PARTS.fullmatch, labels))
    readable = max([match.string for match in numbers], dates, times, compound, key=len)
    if readable is dates:
        what, steps = "dates", [_reading_dates(dates)]
    elif readable is times:
        what, steps = "times", [_reading_times(times)]
    elif readable is compound:
        what, steps = "measures", [f"two parts each ({listing(compound, 3)}), which you must turn into one number"]
    else:
        what, steps = "numbers", _reading_numbers(numbers)
    read = set(readable)
    blocking = {label: count for label, count in zip(labels, counts.tolist()) if label not in read}
    steps = _clearing(blocking, tidied) + steps
    if not steps:
        steps = [f"values such as {listing(labels, 3)}: use pd.to_numeric(column), or read_csv without dtype=str"]
    return f"{what} left as text, with " + "; and ".join(steps)


def making_missing(labels: Sequence[str], tidied: Sequence[str]) -> str:
    """`read_csv` needs the entries as they were typed. The label '' stands for the blank ones."""
    wanted = set(labels)
    typed = [*filter(None, labels), *(entry for entry in tidied if entry.strip() in wanted)]
    if len(typed) > MOST_LISTED:
        return "pd.to_numeric(column, errors='coerce') makes missing"
    return f"read_csv(..., na_values={typed!r}) makes missing"


def _clearing(blocking: dict[str, int], tidied: Sequence[str]) -> list[str]:
    """A word that repeats means something, and so does a number in another unit, so neither is to be made missing."""
    marks = list(filter(spellings.MARK_AMONG_NUMBERS.fullmatch, blocking))
    lone = [label for label, count in blocking.items() if count == 1 and not spellings.DECORATED.fullmatch(label)]
    strays = list(dict.fromkeys([*marks, *lone]))
    blank = not all(map(str.strip, tidied))
    steps = []
    if meant := sorted(blocking.keys() - strays):
        steps.append(f"other entries ({listing(meant)}), which you must write as the rest are, with column.replace()")
    if strays or blank:
        found = [f"stray entries ({listing(strays)})"] * bool(strays) + ["blank entries"] * blank
        steps.append(f"{' and '.join(found)}, which {making_missing(strays + [''] * blank, tidied)}")
    return steps


def _dress(match: re.Match[str]) -> tuple[str, str]:
    return match["before"].strip(SIGNS), match["after"]


def _in_one_unit(matches: list[re.Match[str]]) -> list[re.Match[str]]:
    """Those in the commonest unit. Stripping several units would mix grams with kilograms."""
    common = Counter(map(_dress, matches)).most_common(1)
    return [match for match in matches if _dress(match) == common[0][0]]


def _reading_numbers(matches: list[re.Match[str]]) -> list[str]:
    dressed = [match for match in matches if any(_dress(match))]
    separated = [match["number"] for match in matches if not spellings.PLAIN.fullmatch(match["number"])]
    dashes = sorted({sign for match in matches for sign in "−–" if sign in match["before"]})
    thousands, comma = _separators(separated)
    stopped = [match["number"] for match in matches if "." in match["number"]]
    stops = stopped and comma and thousands != "."
    either = thousands == "," and not stopped and all(re.fullmatch(r"\d{1,3},\d{3}", number) for number in separated)
    grouped = stopped and not separated and all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number) for number in stopped)
    if dressed or dashes or stops or not thousands.isascii():
        changes = [(part, "") for part in (*(_dress(dressed[0]) if dressed else ()), thousands) if part]
        changes += [(dash, "-") for dash in dashes] + [(",", ".")] * comma
        call = "".join(f".str.replace({old!r}, {new!r})" for old, new in changes)
        shown = [match.string for match in dressed or matches if not spellings.PLAIN.fullmatch(match.string)]
        doubt = ", if the commas mark thousands" * either
        doubt += ", and take out the stops too if they mark thousands" * bool(grouped)
        return [f"units, signs or separators ({listing(shown, 3)}): use pd.to_numeric(column{call}){doubt}"]
    shown_numbers = listing(separated, 3)
    if either:
        return [
            f"commas ({shown_numbers}): use read_csv(..., thousands=',') or, if they are decimal commas, decimal=','"
        ]
    if thousands:
        options = f"thousands={thousands!r}" + ", decimal=','" * comma
        return [f"thousands separators ({shown_numbers}): use read_csv(..., {options})"]
    return [f"decimal commas ({shown_numbers}): use read_csv(..., decimal=',')"] * comma


def _separators(numbers: list[str]) -> tuple[str, bool]:
    """The mark of thousands, if there is one, and whether there are decimal commas."""
    marks = [re.findall(r"[.,'’\s]", number) for number in numbers]
    grouping = {found[0] for found in marks if len(found) > 1 or found[0] not in ".,"}
    if not grouping and numbers and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", number) for number in numbers):
        grouping = {","}
    thousands = min(grouping, default="")
    return thousands, thousands != "," and any("," in found for found in marks)


def _reading_dates(dates: list[str]) -> str:
    """Only a format that reads every date is offered. Left to itself, pandas may swap some days and months."""
    start, mark = f"entries such as {listing(dates, 3)}", re.search(r"[-/.]|$", dates[0])
    assert mark is not None
    formats = [form.replace("/", mark[0]) for form in DATE_FORMATS]
    formats += [f"{form} %H:%M{seconds}" for form, seconds in itertools.product(formats[1:], ("", ":%S"))]
    fitting = [form for form in formats if _reads(dates, form)][:2]
    if not fitting and any(map(str.isalpha, dates[0])) and _reads(dates, "mixed"):
        fitting = ["mixed"]  # a month in letters cannot be taken for a day
    if not fitting:
        return f"{start}: write them all as 2024-03-01, then use read_csv(..., parse_dates=[...])"
    other = f", or {fitting[1]!r} if the month comes first" if fitting[1:] and fitting[0] != "ISO8601" else ""
    return f"{start}: use read_csv(..., parse_dates=[...], date_format={fitting[0]!r}){other}"


def _reads(dates: list[str], form: str) -> bool:
    spread = dates[:: len(dates) // 2000 + 1]
    return bool(pd.to_datetime(spread, format=form, errors="coerce", utc=True).notna().all())


def _reading_times(times: list[str]) -> str:
    start, column = f"entries such as {listing(times, 3)}", "column"
    if any("," in time[-4:] for time in times):
        column += ".str.replace(',', '.')"
    colons = {time.count(":") for time in times}
    if colons == {2}:
        return f"{start}: use pd.to_timedelta({column}).dt.total_seconds()"
    if colons == {1}:
        seconds = f"pd.to_timedelta('0:' + {column}).dt.total_seconds()"
        return f"{start}: use {seconds}, which gives minutes if they are hours and minutes"
    return f"{start}: write them all as 0:03:07, then use pd.to_timedelta({column}).dt.total_seconds()"
