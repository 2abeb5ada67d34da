"""The layout of the demos: each simulated column stands beside its theory."""

import itertools
import math

import pandas as pd

from linmod.analyses.demos.numbers import Simulation
from linmod.analyses.demos.words import SETTINGS, label
from linmod.digits import format_numbers
from linmod.output import Column, Document, Grid, Heading, View, grid, kinds, prose, r

BESIDE = ("theory", "bound")  # the endings of columns that belong with the one before


def demo(result: Simulation, view: View) -> Document:
    lesson = result._lesson
    settings = [_setting(key, value, view) for key, value in result.settings.items()]
    facts: Document = [_grid(result.facts, view, mixed_units=True), ""] if len(result.facts) else []
    return [
        Heading(view(lesson.title)),
        view("{count} replications: {settings}", count=len(result.draws), settings=view.separator.join(settings)),
        "",
        _grid(result.to_frame(), view, lesson.mixed_units, lesson.users_rows),
        "",
        *facts,
        prose(view(lesson.theory)),
    ]


def _setting(key: str, value: str | float | tuple[float, ...], view: View) -> str:
    if isinstance(value, str):
        return value
    numbers = f"({', '.join(f'{one:g}' for one in value)})" if isinstance(value, tuple) else f"{float(value):g}"
    return view(SETTINGS[key], value=view.number(numbers)) if key in SETTINGS else f"{key} = {view.number(numbers)}"


def _grid(table: pd.DataFrame, view: View, mixed_units: bool, users_rows: bool = False) -> Grid:
    rows = list(table.index) if users_rows else [label(row, view) for row in table.index]
    columns = [Column(label(table.index.name, view) if table.index.name else "", rows)]
    for names in _compared(list(table.columns)):
        values = table[names].to_numpy()
        if mixed_units:
            cells = [cell for row in values.tolist() for cell in format_numbers(row, view.digits or 4)]
        else:
            cells = r.sums(values.ravel().tolist(), view.digits or 4)
        cells = ["" if math.isnan(value) else cell for value, cell in zip(values.flat, cells)]
        for j, name in enumerate(names):
            header = name.rpartition("_")[2] if name.endswith(BESIDE) else name
            columns.append(Column(label(header, view), cells[j :: len(names)], kinds.TEXT))
    return grid(view._replace(style="sas"), *columns)


def _compared(columns: list[str]) -> list[list[str]]:
    """Figures that are to be compared share their decimals."""
    if "theory" in columns:
        return [columns]
    groups = itertools.groupby(columns, lambda name: name.rpartition("_")[0] if name.endswith(BESIDE) else name)
    return [list(names) for _, names in groups]
