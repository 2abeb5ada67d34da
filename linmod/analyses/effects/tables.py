"""The layout of an effect, and the sentences that its plot shares."""

import numpy as np
import pandas as pd

from linmod.analyses import layouts, notes
from linmod.analyses.effects.numbers import POINTS, Curves
from linmod.analyses.notes import held_values
from linmod.digits import format_numbers
from linmod.fit import Fit
from linmod.frames.factor import level_text
from linmod.output import Column, Document, Phrase, View, few, kinds, titled

SHOWN = 5  # values along each curve


def conditions(result: Curves, view: View) -> list[str]:
    lines = [view("Held at: {values}.", values=held_values(result.held, view, 4))] if result.held else []
    return lines + ([view("Averaged over: {names}.", names=few(result.averaged))] if result.averaged else [])


def effect(result: Curves, view: View) -> Document:
    rows, along = result.rows, result.rows.index.get_level_values(0).unique()
    if thinned := result.continuous and len(along) >= POINTS:
        picked = along[np.linspace(0, len(along) - 1, SHOWN).round().astype(int)]
        rows = rows[rows.index.get_level_values(0).isin(picked)]
    labels = [_variable(rows.index.get_level_values(i), view) for i in range(rows.index.nlevels)]
    predicted = Phrase("fit", "Predicted")
    if result.level is None:
        columns = [Column(predicted, rows["fit"], kinds.ESTIMATE)]
    else:
        columns = layouts.estimates(rows.rename(columns={"fit": "mean"}), view, mean=predicted)
    document = titled(view, view("Predicted {y}", y=result.response_name), *labels, *columns)
    document += conditions(result, view)
    if result.scale:
        document.append(
            view("Taken back from {name}, so these are medians rather than means.", name=result.model.response_name)
        )
    if thinned:
        document.append(view("These are {count} of {total} values of {x}.", count=SHOWN, total=len(along), x=result.x))
    if isinstance(result.model, Fit) and result.level:
        return [
            *document,
            notes.level(result.level, view),
            *notes.covariance_used(result.model, view),
            *notes.on_search(result.model, view),
        ]
    return [*document, view("A shrunk fit is biased, so it has no interval.")]


def told_apart(values: list[float], digits: int) -> list[str]:
    """With more digits, if different values would look alike."""
    while len(set(shown := format_numbers(values, digits))) < len(set(values)) and digits < 15:
        digits += 1
    return shown


def _variable(values: pd.Index, view: View) -> Column:
    if values.dtype.kind == "f":
        return Column(str(values.name), told_apart(values.tolist(), view.digits or 5), kinds.TEXT)
    return Column(str(values.name), list(map(level_text, values)), kinds.LEVEL)
