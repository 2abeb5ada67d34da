"""The names of points. Each is nearer to its own point than to any other, or else a line leads to it.

They are placed when the figure is drawn, since only then are the axes' size and limits known. Lengths are in pixels.
"""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.text import Annotation, Text

from linmod.output.plots.lettering import SMALL, halo

# The places tried: in each direction, at each gap from the point, in font sizes. All but the first gap need a line.
ANGLES, GAPS = np.radians(np.arange(0, 360, 22.5)), np.array([0.55, 1.4, 2.1, 3, 4.2, 5.6, 7.5])
CLEARLY = 2.5  # how many times further than its own point any other must be
NEAREST = 250  # of a crowd, these points count, and as many of the others
RULED_OUT = 1000  # the cost of a place that is outside the axes or on another name


class Names(Artist):
    """Draws nothing itself: it moves the annotations just before they are drawn."""

    def __init__(self, ax: Axes, points: list[tuple[float, float]], names: list[str], outward: bool) -> None:
        super().__init__()
        line = {"arrowstyle": "-", "color": "0.45", "linewidth": 0.7, "shrinkA": 1, "shrinkB": 2.5, "patchA": None}
        style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": SMALL, "path_effects": halo(), "zorder": 4}
        self.notes = [
            ax.annotate(name, point, (0, 0), textcoords="offset points", arrowprops=line, in_layout=False, **style)
            for point, name in zip(points, names)
        ]
        self.ax, self.outward, self.placed_for = ax, outward, ()
        self.lines = [(note.arrow_patch, note.arrowprops) for note in self.notes]
        self.set(in_layout=False, zorder=0)

    def draw(self, renderer: RendererBase) -> None:
        ax = self.ax
        wording = [(note.get_text(), note.get_fontsize()) for note in self.notes]
        state: Any = (ax.bbox.bounds, ax.viewLim.bounds, ax.get_xscale(), ax.get_yscale(), wording)
        if state != self.placed_for:
            self.placed_for = state
            self._place(renderer)

    def _place(self, renderer: RendererBase) -> None:
        """In the order given, so the least notable is left out if there is no room."""
        ax, pixels = self.ax, self.ax.figure.dpi / 72
        own = ax.transData.transform(np.reshape([note.xy for note in self.notes], (-1, 2)))
        dots, curves = _dots(ax, own), _curves(ax)
        boxes, leaders = _other_texts(ax, self.notes, renderer), np.empty((0, 2))
        for note, point, line in zip(self.notes, own, self.lines):
            note.set_visible(True)
            if note.axes is None or not ax.bbox.padded(1).contains(*point):
                continue
            note.update_positions(renderer)
            size = float(note.get_fontsize()) * pixels
            half = np.array(Text.get_window_extent(note, renderer).size) / 2
            centres, ends = _places(point, half, size)
            others = _neighbours(dots, point)
            gaps = _gaps(centres, half, others)
            led = ~_is_clear(centres, half, point, others, gaps)
            cost = np.repeat(GAPS, len(ANGLES)) / 2 + 1.5 * led + 0.2 * abs(np.sin(np.tile(ANGLES, len(GAPS))))
            cost += 4 * np.sqrt((gaps < 0.3 * size).sum(axis=1))
            cost += 1.2 * (_gaps(centres, half, curves) == 0).any(axis=1)
            cost += 4 * (_gaps(centres, half, leaders) < 1).any(axis=1)
            cost += 4 * led * _crosses(point, ends, boxes)
            if self.outward:
                cost += 0.6 * ((centres - point) @ (point - ax.transData.transform((0, 0))) < 0)
            cost[: len(ANGLES)] += RULED_OUT * led[: len(ANGLES)]  # a line so short would not be seen
            cost += RULED_OUT * _is_blocked(ax, centres, half + 0.12 * size, boxes)
            best = cost.argmin()
            note.set_visible(bool(cost[best] < RULED_OUT))
            note.xyann = tuple((centres[best] - point) / pixels)
            note.arrow_patch, note.arrowprops = line if led[best] else (None, None)
            if note.get_visible():
                boxes = np.vstack([boxes, [*(centres[best] - half), *(centres[best] + half)]])
            if note.get_visible() and led[best]:
                note._arrow_relpos = 0.5 + (ends[best] - centres[best]) / (2 * half)  # type: ignore[attr-defined]
                leaders = np.vstack([leaders, np.linspace(point, ends[best], 12)[2:]])


def _places(point: np.ndarray, half: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The centre of the text at each place, and the spot of its edge that faces the point."""
    directions = np.tile(np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), (len(GAPS), 1))
    ends = point + directions * np.repeat(GAPS * size, len(ANGLES))[:, None]
    return ends + half * np.clip(1.5 * directions, -1, 1), ends


def _gaps(centres: np.ndarray, half: np.ndarray, points: np.ndarray) -> np.ndarray:
    """From the text at each place to each point."""
    x, y = centres[:, :1], centres[:, 1:]
    across, up = abs(points[:, 0] - x) - half[0], abs(points[:, 1] - y) - half[1]
    across, up = np.maximum(across, 0), np.maximum(up, 0)
    return np.sqrt(across**2 + up**2)


def _is_clear(
    centres: np.ndarray, half: np.ndarray, point: np.ndarray, others: np.ndarray, gaps: np.ndarray
) -> np.ndarray:
    """Whether the text stands close to its point, which is the nearest both to its edge and to its middle."""
    clear = np.zeros(len(centres), bool)
    close = centres[: len(ANGLES)]
    by_edge = gaps[: len(close)] > CLEARLY * _gaps(close, half, point[None])
    by_middle = _gaps(close, 0 * half, others) > 1.05 * _gaps(close, 0 * half, point[None])
    clear[: len(close)] = (by_edge & by_middle).all(axis=1)
    return clear


def _is_blocked(ax: Axes, centres: np.ndarray, half: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    low, high = centres - half, centres + half
    outside = ((low < ax.bbox.min) | (high > ax.bbox.max)).any(axis=1)
    overlaps = (low[:, None] < boxes[:, 2:]) & (boxes[:, :2] < high[:, None])
    return outside | overlaps.all(axis=2).any(axis=1)


def _crosses(point: np.ndarray, ends: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Whether the line to each end would pass through a name."""
    steps = np.linspace(point, ends, 10)[:, :, None]
    lows, highs = boxes[:, :2], boxes[:, 2:]
    within = (lows < steps) & (steps < highs)
    return within.all(axis=3).any(axis=(0, 2))


def _dots(ax: Axes, named: np.ndarray) -> np.ndarray:
    """Every point that is drawn. A named one counts once, though it may be drawn twice."""
    clouds = [np.asarray(dots.get_offsets()) for dots in ax.collections if isinstance(dots, PathCollection)]
    marked = [np.asarray(line.get_xydata()) for line in ax.lines if line.get_marker() not in ("None", "", None)]
    dots = np.vstack([named, ax.transData.transform(np.vstack([np.empty((0, 2)), *clouds, *marked]))])
    return dots[np.isfinite(dots).all(axis=1)]


def _neighbours(dots: np.ndarray, point: np.ndarray) -> np.ndarray:
    distances = np.hypot(*(dots - point).T)
    order = distances.argsort()[np.count_nonzero(distances < 0.01) :]
    return dots[np.append(order[:NEAREST], order[NEAREST :: len(order) // NEAREST + 1])]


def _curves(ax: Axes) -> np.ndarray:
    """Spots along the lines, which a name had better not hide."""
    spots = [np.empty((0, 2))]
    for line in ax.lines[:30]:
        corners = line.get_transform().transform(line.get_xydata())
        if line.get_linestyle() != "None" and len(corners) > 1:
            steps, known = np.linspace(0, len(corners) - 1, 150), np.arange(len(corners))
            spots.append(np.column_stack([np.interp(steps, known, column) for column in corners.T]))
    return np.vstack(spots)


def _other_texts(ax: Axes, own: list[Annotation], renderer: RendererBase) -> np.ndarray:
    texts = [text for text in ax.texts if text not in own and text.get_visible()]
    for note in texts:
        if isinstance(note, Annotation):
            note.update_positions(renderer)
    return np.reshape([Text.get_window_extent(text, renderer).extents for text in texts], (-1, 4))
