"""The part of a figure that belongs to some axes and to what is written around them."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.gridspec import SubplotSpec
from matplotlib.layout_engine import PlaceHolderLayoutEngine
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from linmod.output.plots.lettering import points

# Of the gap between two axes, the share of the one on the right, and of the upper one, whose ticks lie there.
SHARES = np.array([0.85, 0.65])
EDGE = 2  # points left blank around a cell


class Reserved(Artist):
    """Claims margins around the whole place of axes that do not fill it, which constrained layout would misjudge."""

    def __init__(self, ax: Axes, margins: np.ndarray) -> None:
        super().__init__()
        self.ax, self.outwards = ax, margins * [[-1], [1]] / 72
        self.set_clip_on(False)

    def get_tightbbox(self, renderer: Any = None) -> Bbox:
        return Bbox(_place(self.ax).get_points() + self.outwards * self.ax.figure.dpi)


def _place(ax: Axes) -> Bbox:
    return ax.get_position(original=True).transformed(ax.figure.transSubfigure)


def makes_room(ax: Axes) -> bool:
    """Whether a layout engine will move the axes to fit what is around them."""
    engine = ax.figure.figure.get_layout_engine()
    return bool(engine and not isinstance(engine, PlaceHolderLayoutEngine) and ax.get_subplotspec())


def in_points(ax: Axes, pixels: ArrayLike) -> np.ndarray:
    return np.asarray(pixels) * 72 / ax.figure.dpi


def cell_size(ax: Axes) -> np.ndarray:
    """Its width and height, in points."""
    if (place := ax.get_subplotspec()) and makes_room(ax):
        outer = place.get_topmost_subplotspec()
        share = _share(place) * (1 if outer is place else _share(outer))
        return in_points(ax, ax.figure.bbox.size * share) - 1.2 * points("font.size")
    return in_points(ax, _cell(ax).size)


def _share(place: SubplotSpec) -> np.ndarray:
    grid = place.get_gridspec()
    widths, heights = np.array(grid.get_width_ratios()), np.array(grid.get_height_ratios())
    return np.array([widths[place.colspan].sum() / widths.sum(), heights[place.rowspan].sum() / heights.sum()])


def _allotted(ax: Axes) -> Bbox:
    place = ax.get_subplotspec()
    box = place.get_position(ax.figure) if place else ax.get_position(original=True)  # type: ignore[arg-type]
    return box.transformed(ax.figure.transSubfigure)


def _cell(ax: Axes) -> Bbox:
    """Without a layout engine: out to the edge of the figure, or into the gaps that part the axes from others."""
    own, (low, high) = _allotted(ax), ax.figure.bbox.get_points().copy()
    for other in map(_allotted, ax.figure.axes):
        before, after = np.subtract(own.min, other.max), np.subtract(other.min, own.max)
        beside = ((before < 0) & (after < 0))[::-1]
        low = np.where(beside & (before >= 0), np.maximum(low, own.min - SHARES * before), low)
        high = np.where(beside & (after >= 0), np.minimum(high, own.max + (1 - SHARES) * after), high)
    return Bbox([low, high]).padded(-EDGE * ax.figure.dpi / 72)


class DrawnIn:
    """Keeps axes and their margins within their cell, in a figure that has no layout engine to do it.

    As a locator it leaves their place in the grid alone, so that `tight_layout` and `subplots_adjust` still work.
    """

    def __init__(self, ax: Axes, margins: np.ndarray) -> None:
        self.margins, self.get_subplotspec = margins, ax.get_subplotspec

    def __call__(self, ax: Any, renderer: Any = None) -> Bbox:
        if makes_room(ax):
            return ax.get_position(original=True)
        cell, own = _cell(ax), _place(ax)
        before, after = self.margins * ax.figure.dpi / 72
        low, high = np.maximum(own.min, cell.min + before), np.minimum(own.max, cell.max - after)
        enough = high - low > np.array(cell.size) / 5
        box = Bbox([np.where(enough, low, own.min), np.where(enough, high, own.max)])
        return box.transformed(ax.figure.transSubfigure.inverted())


def make_room(ax: Axes, margins: np.ndarray) -> np.ndarray:
    """Gives the size of the axes, in points, once they have these margins: left and bottom, then right and top."""
    if makes_room(ax):
        size = cell_size(ax)
        left, fifth = size - margins.sum(axis=0), size / 5
        least = np.maximum(fifth, 1)
        return np.maximum(left, least)
    if not isinstance(ax.get_axes_locator(), DrawnIn | None):  # an inset, which its owner places
        return in_points(ax, ax.bbox.size)
    ax.set_axes_locator(locator := DrawnIn(ax, margins))
    ax.apply_aspect(box := locator(ax))
    return in_points(ax, box.transformed(ax.figure.transSubfigure).size)
