"""What the plots of a choice among models share: criteria with their optima, and errors with their band."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from linmod.errors import DataError, as_list, check_choice, check_count
from linmod.output.plots import marks
from linmod.output.plots.canvas import MOST_PANELS
from linmod.output.plots.marks import BLUE
from linmod.output.view import Phrase, View

USUAL = ("aic", "bic", "cp", "adj_r_squared")
ERRORS = dict.fromkeys(["cv", "1se", "loo"], Phrase("Cross-validated mean squared error"))
ERRORS["validation"] = Phrase("Mean squared error on the validation rows")
MOST_MARKED = 25  # models, beyond which a line needs no markers


def wanted(criteria: Any, known: Collection[str], score: Callable[[str], np.ndarray]) -> dict[str, np.ndarray]:
    """The scores of those named; by default, of the usual ones that exist."""
    names = list(USUAL) if criteria is None else as_list(criteria)
    check_count("The number of criteria", len(names), 1, MOST_PANELS)
    for name in names:
        check_choice("criteria", name, list(known))
    scores = {name: score(name) for name in names}
    found = {name: values for name, values in scores.items() if np.isfinite(values).any()}
    if not found or (criteria is not None and len(found) < len(scores)):
        missing = ", ".join(repr(name) for name in scores if name not in found)
        raise DataError(f"No model has a value of {missing}, as no residual variance is left. Name other criteria.")
    return found


def optimum(ax: Axes, x: np.ndarray, values: np.ndarray, sign: int) -> int:
    """Draws the curve and rings its best, whose position it gives. Of equal values the first wins."""
    values = np.where(np.isfinite(values), values, np.nan)
    best = int(np.nanargmin(sign * values))
    ax.plot(x, values, marker="o" if len(x) <= MOST_MARKED else "", markersize=4, color=BLUE)
    marks.ring(ax, x[best], values[best], "")
    ax.margins(y=0.1)
    return best


def names_steps(ax: Axes, count: int) -> bool:
    """Of panels that stand one above the other, only the lowest have room for what moves at each step."""
    place = ax.get_subplotspec()
    return count < 4 or place is None or place.is_last_row()


def band(ax: Axes, view: View, x: np.ndarray, score: np.ndarray, error: np.ndarray) -> None:
    """Its outline shows it even at a single x."""
    ax.fill_between(x, score - error, score + error, color=BLUE, alpha=0.15, label=view("± 1 standard error"))
