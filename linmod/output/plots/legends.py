"""Legends stand outside the axes, where they can cover nothing. Lengths are in points."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from linmod.output.plots.lettering import fitted, width

PLACES = ("below", "outside")
LONG = 16  # font sizes: longer entries read better as a list
HANDLE, BETWEEN, LINE = 2.2, 1.2, 1.5  # in font sizes: a handle with its gap, the gap between columns, a line of text
STYLE: dict[str, Any] = {
    "frameon": False, "handlelength": 1.7, "handletextpad": 0.5, "columnspacing": BETWEEN, "labelspacing": 0.3,
    "borderpad": 0, "borderaxespad": 0.5,
}  # fmt: skip


class Key:
    """The legend that a plot asked for. It is taken off the axes, to be put back once the room is known."""

    def __init__(self, ax: Axes) -> None:
        asked = ax.get_legend()
        assert asked is not None
        self.ax, self.handles = ax, ax.get_legend_handles_labels()[0]
        self.texts, self.title = [text.get_text() for text in asked.get_texts()], asked.get_title().get_text()
        self.font, self.title_font = asked.prop, asked.get_title().get_fontproperties()
        self.size, self.outside = self.font.get_size_in_points(), asked.get_label() == "outside"
        asked.remove()

    def goes_beside(self, cell: np.ndarray) -> bool:
        """If it was asked to and fits; or if below it would take even more of the plot."""
        across, up = self._extent(self.texts, 1) / cell
        below = self._extent(self.texts, self._columns(self.texts, 0.9 * cell[0]))[1] / cell[1]
        return bool(self.outside and up < 0.85 and across < max(0.33, min(1.2 * below, 0.5)))

    def beside(self) -> None:
        self._draw(self.texts, self.title, loc="upper left", bbox_to_anchor=(1, 1), alignment="left")

    def below(self, across: float, margins: np.ndarray) -> None:
        """In as many columns as fit under axes so wide and their margins. It is centred on the axes if it can be."""
        (left, depth), (right, _) = margins
        room = left + across + right - self.size
        texts = [fitted(text.replace("\n", " "), self.font, room - HANDLE * self.size) for text in self.texts]
        count = self._columns(texts, room)
        shift = min((across - self._extent(texts, count)[0] - self.size) / 2 + right, 0)
        under = offset_copy(self.ax.transAxes, self.ax.figure.figure, shift, -depth, "points")
        where = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": under}
        self._draw(texts, fitted(self.title, self.title_font, room), ncols=count, **where)

    def _draw(self, texts: list[str], title: str, **where: Any) -> None:
        self.ax.legend(self.handles, texts, title=title or None, **STYLE, **where)

    def _columns(self, texts: list[str], room: float) -> int:
        if any(width(text, self.font) > LONG * self.size for text in texts):
            return 1
        most = max((n for n in range(1, len(texts) + 1) if self._extent(texts, n)[0] <= room), default=1)
        rows = -(-len(texts) // most)
        return -(-len(texts) // rows)

    def _extent(self, texts: list[str], count: int) -> np.ndarray:
        columns = np.array_split(np.array(texts, dtype=object), count)
        widths = [max(width(text, self.font) for text in column) + HANDLE * self.size for column in columns]
        lines = max(sum(text.count("\n") + 1 for text in column) for column in columns) + bool(self.title)
        across = max(sum(widths) + BETWEEN * self.size * (count - 1), width(self.title, self.title_font))
        return np.array([across, lines * LINE * self.size])
