"""The last touches to every plot, which make it legible at the user's font size and in the room that it has."""

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Annotation, Text

from linmod.output.plots.legends import PLACES, Key
from linmod.output.plots.lettering import enlargement, fitted, points
from linmod.output.plots.room import Reserved, cell_size, in_points, make_room, makes_room
from linmod.output.plots.spacing import Ticks

LEAST_SHARE = 0.45  # of a figure's first height, for its axes
BESIDE = 6  # font sizes, enough for most y axes: panels that allow as much all slant their names, or none does
ROUNDS = 3  # a line more of text leaves less room for the rest, so it is measured again


def follow_settings(ax: Axes) -> None:
    """Ticks take their size when they are drawn, which may be after an `rc_context` has ended."""
    for axis, setting in ((ax.xaxis, "xtick.labelsize"), (ax.yaxis, "ytick.labelsize")):
        if "labelsize" not in axis.get_tick_params():
            axis.set_tick_params(which="both", labelsize=points(setting))
        axis.label.set_fontsize(points("axes.labelsize"))
    if enlargement() > 1 and "pad" not in ax.xaxis.get_tick_params():  # or the ticks would meet in the corner
        ax.xaxis.set_tick_params(pad=max(mpl.rcParams["xtick.major.pad"], 0.65 * points("ytick.labelsize") - 3))


def thicken(artists: list[Artist]) -> None:
    """Lines and markers grow with the text, though less. Sizes that the user has set stay."""
    if (factor := enlargement() ** 0.6) == 1:
        return
    pen, marker = (_growth(setting, factor) for setting in ("lines.linewidth", "lines.markersize"))
    for artist in artists:
        if isinstance(artist, Line2D):
            artist.set_markersize(artist.get_markersize() * marker)
            artist.set_markeredgewidth(artist.get_markeredgewidth() * pen)
        if isinstance(artist, Line2D | Patch):
            artist.set_linewidth(artist.get_linewidth() * pen)
        elif isinstance(artist, Collection):
            artist.set_linewidth((np.array(artist.get_linewidth()) * pen).tolist())
        if isinstance(artist, PathCollection):
            artist.set_sizes(artist.get_sizes() * factor**2)


def _growth(setting: str, factor: float) -> float:
    return factor if mpl.rcParams[setting] == mpl.rcParamsDefault[setting] else 1.0  # type: ignore[index]


def finish(ax: Axes) -> None:
    """Wraps the title, the labels and the footnotes, spaces the ticks, and places the legend."""
    cell, legend = cell_size(ax), ax.get_legend()
    key = Key(ax) if legend and legend.get_texts() and legend.get_label() in PLACES else None
    if key and key.goes_beside(cell):
        key.beside()
        key = None
    ticks = [Ticks(ax.xaxis), Ticks(ax.yaxis)] if ax.name == "rectilinear" and ax.axison else []
    ax.apply_aspect()  # which may widen the limits
    wording = {text: text.get_text() for text in _wrapped_texts(ax)}
    margins = _guessed_margins(ax)
    for _ in range(ROUNDS):
        across, up = _drawn_size(ax, make_room(ax, margins))
        alike = min(across, max(cell[0] - BESIDE * points("font.size"), across / 2))
        for axis, length, depth in zip(ticks, (alike, up), (0.25 * cell[1], 0.4 * cell[0])):
            axis.space(length, depth)
        for text, words in wording.items():
            text.set_text(fitted(words, text.get_fontproperties(), *_room_of(text, ax, across, up, margins)))
        if key and (legend := ax.get_legend()):
            legend.remove()
        before, margins = margins, _margins(ax)
        if key:
            key.below(across, margins)
            margins[0, 1] += _legend_height(ax)
        if (margins.sum(axis=0) - before.sum(axis=0) < 0.04 * cell).all():
            break
    if not makes_room(ax):
        _settle(ax, margins)
    elif _keeps_shape(ax):
        ax.add_artist(Reserved(ax, margins))


def heighten(figure: Figure, ax: Axes) -> None:
    """So that a long legend or slanted names do not crush the only axes of a figure."""
    height, around = figure.get_figheight(), _margins(ax)[:, 1].sum() / 72
    figure.set_figheight(max(height, around + LEAST_SHARE * height))


def _settle(ax: Axes, margins: np.ndarray) -> None:
    """Axes of another size may get longer ticks, for which no layout engine will make room."""
    for _ in range(ROUNDS):
        measured = in_points(ax, ax.bbox.size)
        if np.allclose(make_room(ax, margins), measured) or ((needed := _margins(ax)) < margins + 1).all():
            return
        margins = np.maximum(margins, needed)
    make_room(ax, margins)


def _titles(ax: Axes) -> list[Text]:
    """A style may put the title on the left or the right."""
    texts = [child for child in ax.get_children() if isinstance(child, Text) and child not in ax.texts]
    return [text for text in texts if text.get_text()]


def _wrapped_texts(ax: Axes) -> list[Text]:
    footnotes = [text for text in ax.texts if isinstance(text, Annotation) and text.xycoords is ax.xaxis.label]
    return [*_titles(ax), *([ax.xaxis.label, ax.yaxis.label] if ax.name == "rectilinear" else []), *footnotes]


def _room_of(text: Text, ax: Axes, across: float, up: float, margins: np.ndarray) -> tuple[float, int]:
    """The length of its lines, and their number. Centred text may overhang as far as the narrower margin."""
    if text is ax.yaxis.label:
        return up + min(margins[:, 1]), 3
    if text is ax.xaxis.label and (power := ax.xaxis.get_offset_text()).get_text():
        return across - 6 * float(power.get_fontsize()), 3
    overhang = min(margins[:, 0]) if text.get_horizontalalignment() == "center" else 0
    return 0.97 * across + overhang, 6 if isinstance(text, Annotation) else 3


def _keeps_shape(ax: Axes) -> bool:
    return ax.name == "rectilinear" and ax.get_aspect() != "auto" and ax.get_adjustable() == "box"


def _drawn_size(ax: Axes, size: np.ndarray) -> np.ndarray:
    """Equal scales can leave part of the room unused."""
    if not _keeps_shape(ax):
        return size
    shape = np.array([1, float(ax.get_aspect()) * ax.get_data_ratio()])
    return shape * min(size / shape)


def _guessed_margins(ax: Axes) -> np.ndarray:
    """Those of a usual plot, which then needs measuring only once."""
    return np.array([[4.5, 3.5], [0, 2]]) * float(ax.xaxis.label.get_fontsize())


def _margins(ax: Axes) -> np.ndarray:
    extent = ax.get_tightbbox(for_layout_only=True) or ax.bbox
    return in_points(ax, (extent.get_points() - ax.bbox.get_points()) * [[-1], [1]])


def _legend_height(ax: Axes) -> float:
    legend = ax.get_legend()
    assert legend is not None
    return float(in_points(ax, legend.get_window_extent().size)[1]) + 0.5 * legend.prop.get_size_in_points()
