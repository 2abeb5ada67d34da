"""Tables that have the same columns in R's style and in SAS's, and differ only in their formats."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from linmod.digits import format_numbers, word
from linmod.output import Document, Heading, View, r, sas

type Column = tuple[str, Sequence[str]]  # a header and its cells
SAS_DECIMALS = {"count": 0, "statistic": 2, "share": 4}


def cells(kind: Literal["value", "count", "statistic", "share", "p"], values: Iterable[float], view: View) -> list[str]:
    digits, values = view.digits or 5, list(values)
    if view.is_sas:
        if kind == "value":
            return sas.significant(values, 9, noise=0)
        return sas.p_values(values) if kind == "p" else sas.fixed(values, SAS_DECIMALS[kind])
    known = r.cells(values)
    if kind == "p":
        return r.p_values(known, r.statistic_digits(digits))
    if kind == "value":
        return format_numbers(known, digits)
    shown = sas.fixed(values, {"count": 0, "statistic": max(digits - 2, 1), "share": max(digits - 1, 1)}[kind])
    return [{".": "NA", "Infty": "Inf", "-Infty": "-Inf"}.get(cell, cell) for cell in shown]


def table(title: str, labels: Sequence[str], columns: Sequence[Column], view: View, corner: str) -> Document:
    heading: Document = [Heading(title, centred=view.is_sas), ""] if title else []
    if view.is_sas:
        return [*heading, sas.table([(corner, labels), *columns])]
    return [*heading, *r.table(labels, columns, view, na="NA")]


def estimates(frame: pd.DataFrame, view: View, **headers: str) -> list[Column]:
    """A table of estimates, under the headers of emmeans or of SAS unless others are given."""
    both = {
        "mean": (view("emmean"), "LSMEAN"),
        "estimate": (view("estimate"), view("Estimate")),
        "std_error": (view("SE"), view("Standard\nError")),
        "df": (view("df"), view("DF")),
        "t": (view("t.ratio"), view("t Value")),
        "p": (view("p.value"), "Pr > |t|"),
        "lwr": (view("lower.CL"), view("Lower\nLimit")),
        "upr": (view("upper.CL"), view("Upper\nLimit")),
    }
    errors = frame["std_error"].to_numpy()
    columns: list[Column] = []
    for name in frame:
        values = frame[name].tolist()
        if name in ("df", "t"):
            shown = cells("count" if name == "df" else "statistic", values, view)
        else:
            shown = sas.p_values(values) if name == "p" else _to_errors(sas.denoised(values, errors), errors, view)
        missing = view("nonEst") if name in ("mean", "estimate") else "." if view.is_sas else "NA"
        shown = [missing if cell in ("NA", ".") else cell for cell in shown]
        columns.append((headers.get(name, both[name][view.is_sas]), shown))
    return columns


def _to_errors(values: list[float], errors: np.ndarray, view: View) -> list[str]:
    """The decimals that the smallest standard error needs, however large the values are beside it."""
    smallest = errors[errors > 0].min(initial=math.inf)
    largest = max(filter(math.isfinite, map(abs, values)), default=0)
    roomy = view.is_sas and largest < 1e6 * smallest  # SAS's nine digits are then enough
    finest = 1e-12 * max(largest, 1) if largest > 1e3 * smallest else 1e-6  # E notation would hide what varies
    if roomy or not min(finest, 1e-6) < smallest < 1e9 or np.nanmax(errors) > 1e6 * smallest:
        return cells("value", values, view)
    decimals = max((view.digits or 5) - 1 - math.floor(math.log10(smallest)), 0)
    return [f"{value:z.{decimals}f}" if math.isfinite(value) else word(r.cells([value])[0]) for value in values]


def adjustment_notes(adjust: str, view: View) -> list[str]:
    if adjust == "none":
        return []
    method = {"tukey": "Tukey-Kramer", "scheffe": "Scheffé"}.get(adjust, adjust.capitalize())
    note = view("Adjustment for multiple comparisons: {method}", method=method)
    return [note, view("Holm's method has no intervals: these are Bonferroni's.")] if adjust == "holm" else [note]


def few(names: Sequence[str], most: int = 6) -> str:
    return ", ".join(names[:most]) + (f", … ({len(names)})" if len(names) > most else "")
