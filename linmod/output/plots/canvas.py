"""Where a plot is drawn: on the user's axes, or on a new figure."""

import math
from typing import Any, Self

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from linmod.errors import LinmodError, check_keywords, signature, suggestion
from linmod.output.plots.finish import finish, follow_settings, heighten, thicken
from linmod.output.plots.lettering import enlargement, points
from linmod.output.plots.room import makes_room
from linmod.output.plots.ticks import localise
from linmod.output.view import View

SINGLE, CELL = (6.4, 4.4), (4.7, 3.6)  # inches, at a font size of 10
GROWTH = 0.4  # a figure grows as this power of the font size: enough to hold the text, which still looks larger
LEAST_CELL = (16, 13)  # font sizes, for each of many panels
MOST_PANELS = 12  # by default; a user may name three times as many


class Panels(Figure):
    """A notebook shows a figure that is the value of a cell, and then every figure still open. This one shows once."""

    def _repr_mimebundle_(self, **_: Any) -> None:
        if "inline" in plt.get_backend():
            plt.close(self)


class Canvas:
    """Makes its figure only when asked for axes. In the end it finishes them, or closes it if the plot fails."""

    def __init__(self, view: View, ax: Any = None) -> None:
        self.view = view
        self.given = [] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
        if ax is not None and not (self.given and all(isinstance(one, Axes) for one in self.given)):
            raise LinmodError(f"ax must be matplotlib axes, or several, as from plt.subplots(); got {ax!r}.")
        self.drawn: Any = ax
        self._figure: Figure | None = None
        self._found: dict[Axes, set[Artist]] = {}  # the axes handed out, and what the user had drawn on them

    @property
    def axes(self) -> list[Axes]:
        """Those that the plot has drawn on."""
        return [ax for ax in self._found if ax.axes is not None]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error and self._figure:
            plt.close(self._figure)
        if not error and self.axes:
            self._finish()

    def _finish(self) -> None:
        for ax in self.axes:
            thicken([artist for artist in ax.get_children() if artist not in self._found[ax]])
            localise(ax, self.view)
            finish(ax)
        if self._figure and len(self.axes) == 1 and not _size_is_the_users():
            heighten(self._figure, self.axes[0])

    def one(self, size: tuple[float, float] = SINGLE, *, lines: float = 0) -> Axes:
        """`lines` is the number of lines of text that the y axis must have room for."""
        return self.several(1, size, lines=lines)[0]

    def several(self, count: int, size: tuple[float, float] = SINGLE, *, lines: float = 0) -> list[Axes]:
        """Single axes that the user gave are divided, if more are needed."""
        axes = self.given[:count] if len(self.given) >= count else self._new_axes(count, size, lines)
        for ax in axes:
            if ax not in self._found:
                self._found[ax] = set(ax.get_children())
                follow_settings(ax)
        return axes

    def _new_axes(self, count: int, size: tuple[float, float], lines: float) -> list[Axes]:
        columns = min(count, 2 if count == 4 else 3)
        rows = math.ceil(count / columns)
        if not self.given:
            size = _figure_size(size, rows, columns, lines)
            pad = 0.4 * points("font.size") / 72
            layout = ConstrainedLayoutEngine(w_pad=pad, h_pad=pad)
            self._figure = figure = plt.figure(FigureClass=Panels, figsize=size, layout=layout)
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

    def parts(self, count: int, *, lines: float = 0) -> list[Canvas]:
        parts = [Canvas(self.view, ax) for ax in self.several(count, lines=lines)]
        for part in parts:
            part._found = self._found
        return parts


def _size_is_the_users() -> bool:
    return list(mpl.rcParams["figure.figsize"]) != list(mpl.rcParamsDefault["figure.figsize"])


def _figure_size(single: tuple[float, float], rows: int, columns: int, lines: float) -> tuple[float, float]:
    """The user's, if they have set one; yet large enough for a long list or for many panels."""
    size = np.array(mpl.rcParams["figure.figsize"])
    if not _size_is_the_users():
        panels = ((CELL[0] if columns < 3 else 3.8) * columns, CELL[1] * rows + 0.4 * (rows == 1) * enlargement())
        size = np.array(single if columns == 1 else panels) * enlargement() ** GROWTH
    font = points("font.size") / 72
    if rows * columns > 4:
        size = np.maximum(size, font * np.multiply(LEAST_CELL, (columns, rows)))
    listed = 1.35 * lines * points("ytick.labelsize") / 72 + 8 * font
    return size[0], max(size[1], listed if lines else 0)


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
    check_keywords(f"The plot {kind!r}", options, [*own, "ax", "lang", "decimal"])
    with Canvas(view, ax) as canvas:
        plots[kind](canvas, **options)
    return canvas.drawn
