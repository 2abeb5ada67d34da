"""Tables that have the same columns in R's style and in SAS's, and differ only in their formats."""

from collections.abc import Iterable, Sequence
from typing import Literal

import pandas as pd

from linmod.digits import format_numbers
from linmod.render import r, sas
from linmod.render.document import Document, Heading, View

Kind = Literal["value", "count", "statistic", "share", "p"]
Column = tuple[str, Kind, Iterable[float]]
SAS_DECIMALS = {"count": 0, "statistic": 2, "share": 4}


def cells(kind: Kind, values: Iterable[float], view: View) -> list[str]:
    digits = view.digits or 5
    if view.style == "sas":
        if kind == "value":
            return sas.significant(values, 9)
        return sas.p_values(values) if kind == "p" else sas.fixed(values, SAS_DECIMALS[kind])
    known = r.cells(values)
    if kind == "p":
        return r.p_values(known, r.statistic_digits(digits))
    if kind == "share":
        return ["NA" if value is None else f"{value:.{max(digits - 1, 1)}f}" for value in known]
    if kind == "statistic":
        return r.statistics(known, digits)
    return format_numbers(r.zapped(known, 14), digits if kind == "value" else 15)


def table(title: str, labels: Sequence[str], columns: Sequence[Column], view: View, corner: str = "") -> Document:
    shown = [(header, cells(kind, values, view)) for header, kind, values in columns]
    heading: Document = [Heading(title, centred=view.style == "sas"), ""] if title else []
    if view.style == "sas":
        return [*heading, sas.table([(corner, labels), *shown])]
    return [*heading, *r.table(labels, shown, view)]


def few(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f", … ({len(names)})" if len(names) > most else "")


def of_frame(frame: pd.DataFrame, view: View, **headers: str) -> list[Column]:
    """The columns of a table of estimates, under the headers of emmeans or of SAS unless others are given."""
    known: dict[str, tuple[Kind, str, str]] = {
        "mean": ("value", "emmean", "LSMEAN"),
        "estimate": ("value", view("estimate"), view("Estimate")),
        "std_error": ("value", view("SE"), view("Standard\nError")),
        "df": ("count", view("df"), view("DF")),
        "t": ("statistic", "t.ratio", view("t Value")),
        "p": ("p", "p.value", "Pr > |t|"),
        "lwr": ("value", view("lower.CL"), view("Lower\nLimit")),
        "upr": ("value", view("upper.CL"), view("Upper\nLimit")),
    }
    shown = {name: (in_sas if view.style == "sas" else in_r) for name, (_, in_r, in_sas) in known.items()} | headers
    return [(shown[name], known[name][0], frame[name].tolist()) for name in frame]


def adjustment_notes(adjust: str, view: View) -> list[str]:
    if adjust == "none":
        return []
    method = {"tukey": "Tukey-Kramer", "scheffe": "Scheffé"}.get(adjust, adjust.capitalize())
    note = view("Adjustment for multiple comparisons: {method}", method=method)
    return [note, view("Holm's method has no intervals: these are Bonferroni's.")] if adjust == "holm" else [note]
