"""Where a plot is drawn: on the user's axes, or on a new figure."""

import math
from typing import Any, Self

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linmod.errors import LinmodError, check_keywords, signature, suggestion
from linmod.output.plots.marks import makes_room
from linmod.output.view import View

SINGLE, CELL = (6.4, 4.4), (4.7, 3.6)  # inches
MOST_PANELS = 12  # by default; a user may name three times as many


class Panels(Figure):
    """A notebook shows a figure that is the value of a cell, and then every figure still open. This one shows once."""

    def _repr_mimebundle_(self, **_: Any) -> None:
        if "inline" in plt.get_backend():
            plt.close(self)


class Canvas:
    """Makes its figure only when asked for axes, and closes it if the plot fails."""

    def __init__(self, view: View, ax: Any = None) -> None:
        self.view = view
        self.given = [] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
        if ax is not None and not (self.given and all(isinstance(one, Axes) for one in self.given)):
            raise LinmodError(f"ax must be matplotlib axes, or several, as from plt.subplots(); got {ax!r}.")
        self.drawn: Any = ax
        self._figure: Figure | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error and self._figure:
            plt.close(self._figure)

    def one(self, size: tuple[float, float] = SINGLE) -> Axes:
        return self.several(1, size)[0]

    def several(self, count: int, size: tuple[float, float] = SINGLE) -> list[Axes]:
        """Single axes that the user gave are divided, if more are needed."""
        columns = min(count, 2 if count == 4 else 3)
        rows = math.ceil(count / columns)
        if len(self.given) >= count:
            return self.given[:count]
        if not self.given:
            width = CELL[0] if columns < 3 else 3.8
            size = size if count == 1 else (width * columns, CELL[1] * rows)
            self._figure = figure = plt.figure(FigureClass=Panels, figsize=size, layout="constrained")
            axes = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
            self.drawn = axes[0] if count == 1 else figure
        elif len(self.given) == 1 and (place := self.given[0].get_subplotspec()):
            gaps: dict[str, Any] = {} if makes_room(self.given[0]) else {"wspace": 0.45, "hspace": 0.9}
            grid, figure = place.subgridspec(rows, columns, **gaps), self.given[0].figure
            self.given[0].remove()
            axes = [figure.add_subplot(grid[i]) for i in range(count)]
            self.drawn = np.array(axes)
        else:
            raise LinmodError(f"This plot has {count} panels, and ax has {len(self.given)}. Give one for each.")
        for ax in axes:
            ax.spines[["top", "right"]].set_visible(False)
        return axes

    def parts(self, count: int) -> list[Canvas]:
        return [Canvas(self.view, ax) for ax in self.several(count)]


def draw(plots: dict[str, Any], kind: str | None, view: View, ax: Any, options: dict[str, Any]) -> Any:
    """Draw one of the plots that apply to a result."""
    if not plots:
        raise LinmodError("No plot applies to this result: it has nothing that can be estimated.")
    kind = next(iter(plots)) if kind is None else kind
    if not isinstance(kind, str) or kind not in plots:
        raise LinmodError(
            f"The plot {kind!r} is unknown, or does not apply to this result.{suggestion(str(kind), plots)} "
            f"Those that apply: {', '.join(map(repr, plots))}."
        )
    own = list(signature(plots[kind]).parameters)[1:]
    check_keywords(f"The plot {kind!r}", options, [*own, "ax", "lang"])
    with Canvas(view, ax) as canvas:
        plots[kind](canvas, **options)
    return canvas.drawn
