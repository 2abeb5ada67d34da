"""What a reader would find wrong with a figure, measured once it is laid out."""

import itertools

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.text import Text
from matplotlib.transforms import Bbox


def faults(figure):
    figure.draw_without_rendering()
    every = [one for ax in figure.axes for one in (ax, *ax.child_axes)]
    found = [f"cut off: {text.get_text()}" for ax in every for text in texts(ax) if not _within(box(text), figure.bbox)]
    for one, other in itertools.combinations([(text, box(text)) for ax in every for text in texts(ax)], 2):
        if one[1].padded(-0.5).overlaps(other[1].padded(-0.5)) and not _slanted_apart(one[0], other[0]):
            found.append(f"collide: {one[0].get_text()} and {other[0].get_text()}")
    for legend in filter(None, (ax.get_legend() for ax in figure.axes)):
        if any(legend.get_window_extent().overlaps(ax.bbox) for ax in figure.axes):
            found.append(f"legend on the axes: {legend.get_texts()[0].get_text()}")
    return found + [f"stray: {name.get_text()}" for ax in figure.axes for name in names(ax) if _is_stray(ax, name)]


def texts(ax):
    """Every text that is drawn."""
    found = [child for child in ax.get_children() if isinstance(child, Text)]
    for axis in (ax.xaxis, ax.yaxis) if ax.axison and ax.name == "rectilinear" else ():
        low, high = sorted(axis.get_view_interval())
        ticks = [*axis.get_major_ticks(), *axis.get_minor_ticks()] if axis.get_visible() else []
        shown = [tick for tick in ticks if tick.get_loc() is not None and low <= tick.get_loc() <= high]
        found += [axis.label, axis.get_offset_text(), *(one for tick in shown for one in (tick.label1, tick.label2))]
    if legend := ax.get_legend():
        found += [legend.get_title(), *legend.get_texts()]
    return [text for text in found if text.get_visible() and text.get_text().strip()]


def box(text):
    """Without the line that leads to it."""
    return Text.get_window_extent(text)


def names(ax):
    """Those of points."""
    return [text for text in ax.texts if text.get_visible() and text.get_path_effects()]


def _within(inner, outer):
    return np.allclose(Bbox.union([inner, outer.padded(1)]).extents, outer.padded(1).extents)


def _slanted_apart(one, other):
    if one.get_rotation() != other.get_rotation() or not one.get_rotation() % 90:
        return False
    apart = abs(box(one).x1 - box(other).x1) * np.sin(np.radians(one.get_rotation()))
    return apart > one.get_fontsize() * one.figure.dpi / 72


def _is_stray(ax, name):
    """It has no line, and some other point is nearer to its edge or to its middle."""
    clouds = [dots.get_offsets() for dots in ax.collections if isinstance(dots, PathCollection)]
    points, edges = ax.transData.transform(np.vstack([[name.xy], *clouds])), box(name)
    to_edge = np.hypot(*(points - points.clip(edges.min, edges.max)).T)
    to_middle = np.hypot(*(points - (edges.min + edges.max) / 2).T)
    return name.arrow_patch is None and (to_edge.min() < to_edge[0] or to_middle.min() < to_middle[0])
