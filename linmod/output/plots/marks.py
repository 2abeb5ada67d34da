"""The marks that plots share: colours, clouds of points, and names that stay legible."""

import itertools
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from linmod.errors import check_count
from linmod.output.document import wrapped

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers and dashes repeat the distinction.
COLOURS = BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#7F7F7F",
)  # fmt: skip
MARKERS, DASHES = "os^DvPX*", ("-", "--", "-.", ":")
MANY_POINTS, CELLS, MOST_LABELS = 4000, (160, 120), 200
SMALL = 8.5  # points, for names and legends


def series(i: int) -> dict[str, Any]:
    return {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i % len(DASHES)]}


def marker(i: int) -> str:
    return MARKERS[i % len(MARKERS)]


def shortened(name: Any, width: int) -> str:
    """Cut in the middle, as long names often differ at one end only."""
    parts = name if isinstance(name, tuple) else [name]  # the label of a MultiIndex
    text = ", ".join(" ".join(str(part).removesuffix(" 00:00:00").split()) for part in parts)
    return text if len(text) <= width else text[: width // 2] + "…" + text[len(text) - (width - 1) // 2 :]


def plain(name: Any, width: int = 30, lines: int = 1) -> str:
    """A user's text on a few short lines. Dollar signs would start a formula."""
    text = shortened(name, width * lines)
    return (textwrap.fill(text, width) if lines > 1 else text).replace("$", r"\$")


def describe(ax: Axes, title: str, x: str, y: str) -> None:
    across, up = (max(int(size / 5.6), 24) for size in _size(ax))
    ax.set_title(plain(title, across, 2), fontsize=11)
    ax.get_xticklabels()  # which settles whether a power of ten stands on the label's right
    ax.set_xlabel(plain(x, across * 3 // 4, 3) if ax.xaxis.get_major_formatter().get_offset() else plain(x, across, 2))
    ax.set_ylabel(plain(y, up, 2))
    if across < 56 and isinstance(locator := ax.xaxis.get_major_locator(), MaxNLocator):
        locator.set_params(nbins=across // 8)  # long numbers would touch in a narrow panel


def footnote(ax: Axes, text: str) -> None:
    """Small print under the label of the x axis."""
    if text:
        width = max(int(_size(ax)[0] / 5), 24)
        lines = "\n".join(wrapped(plain(text, 5 * width), width, break_words=True))
        place: dict[str, Any] = {"xycoords": ax.xaxis.label, "textcoords": "offset points", "ha": "center", "va": "top"}
        ax.annotate(lines, (0.5, 0), (0, -4), fontsize=SMALL, color=GREY, **place)


def makes_room(ax: Axes) -> bool:
    """Without a layout engine, what stands beside the axes is cut off or covers their neighbour."""
    return ax.figure.figure.get_layout_engine() is not None


def legend(ax: Axes, title: str | None = None, *, place: str = "best") -> None:
    where: dict[str, Any] = {"loc": place.replace("outside", "best")}
    if place == "outside" and makes_room(ax):
        where = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    ax.legend(title=title and plain(title, 20, 2), fontsize=SMALL, title_fontsize=SMALL, **where)


def legend_above(ax: Axes) -> None:
    """A legend of two lines, in room that is added above every point."""
    low, high = ax.get_ylim()
    ax.set_ylim(top=low + (high - low) / max(1 - 34 / _size(ax)[1], 0.5))
    legend(ax, place="upper left")


def entry(name: Any) -> str:
    """A legend's label. Matplotlib leaves out those that start with an underscore."""
    text = plain(name, 26, 2)
    return " " + text if text.startswith("_") else text


def guide(ax: Axes, *, x: float | None = None, y: float | None = None) -> None:
    for draw, value in ((ax.axvline, x), (ax.axhline, y)):
        if value is not None:
            draw(value, color=GREY, linewidth=0.8, linestyle=":", zorder=1)


def whole_numbers(ax: Axes) -> None:
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def dates(ax: Axes) -> None:
    ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
    ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def penalty_axis(ax: Axes, values: np.ndarray) -> None:
    """Logarithmic if the values crowd towards the small end, with room for a zero."""
    positive = values[values > 0]
    if len(positive) and np.median(positive) < 0.2 * positive.max():
        if len(positive) == len(values):
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=(edge := 10 ** np.floor(np.log10(positive.min()))), linscale=0.5)
            ax.set_xlim(-0.2 * edge, 1.3 * positive.max())


def categories(ax: Axes, names: Sequence[Any], most: int = 30) -> None:
    """Name the positions 0, 1, ... of the x axis; only some of them if they are many."""
    places = range(0, len(names), -(-len(names) // most))
    room = int(_size(ax)[0] / 6 / len(places))
    if room >= 10 or all(len(word) <= room for i in places for word in str(names[i]).split()):
        ax.set_xticks(places, [plain(names[i], max(room, 1), 3) for i in places])
    else:
        labels = [plain(names[i], 22) for i in places]
        ax.set_xticks(places, labels, rotation=40, ha="right", rotation_mode="anchor", fontsize=SMALL)
    ax.set_xlim(-0.5, len(names) - 0.5)


def cloud(ax: Axes, x: np.ndarray, y: np.ndarray, colour: str = BLUE, shape: str = "o") -> None:
    """Of many points, one for each cell of a fine grid, darker where there are more. A lone point is always drawn."""
    known = np.isfinite(x) & np.isfinite(y)
    if not known.all():
        x, y = x[known], y[known]
    if len(x) <= MANY_POINTS:
        size, alpha = (26, 0.85) if len(x) <= 100 else (14, 0.6) if len(x) <= 1000 else (8, 0.45)
        ax.scatter(x, y, size, colour, marker=shape, alpha=alpha, linewidths=0)
        return
    cells = _bins(x, CELLS[0]) * CELLS[1] + _bins(y, CELLS[1])
    counts = np.bincount(cells)
    chosen = np.zeros(len(counts), dtype=np.intp)
    for rows in (np.arange(len(x)), np.array([x.argmin(), x.argmax(), y.argmin(), y.argmax()])):
        chosen[cells[rows]] = rows
    occupied = np.flatnonzero(counts)
    occupied = occupied[np.argsort(counts[occupied])]
    depth = np.log(counts[occupied, None]) / np.log(counts.max() + 1)
    base = np.array(to_rgba(colour))
    shades = (0.35 + 0.65 * base) * (1 - depth) + base * [0.3, 0.3, 0.3, 1] * depth
    shown = chosen[occupied]
    ax.scatter(x[shown], y[shown], 8 + 20 * depth, shades.clip(0, 1), marker=shape, linewidths=0, rasterized=True)


def _bins(values: np.ndarray, count: int) -> np.ndarray:
    low, span = values.min(), np.ptp(values)
    return ((values - low) * ((count - 1) / (span or 1.0))).astype(np.intp)


def largest(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the highest scores, highest first, leaving out NaN."""
    check_count("labels", count, 0, MOST_LABELS)
    rows = np.flatnonzero(~np.isnan(scores))
    if count < len(rows):
        rows = rows[np.argpartition(-scores[rows], count)[:count]]
    return rows[np.argsort(-scores[rows], kind="stable")]


def ring(ax: Axes, x: float, y: float, label: str, shape: str = "o") -> None:
    """Marks one that was chosen."""
    ax.plot(x, y, shape, markersize=11, markerfacecolor="none", markeredgewidth=1.5, color=RED, label=label)


def name_points(
    ax: Axes, x: Iterable[float], y: Iterable[float], names: Iterable[Any], *, outward: bool = False
) -> None:
    """Put each name at the nearest place that is within the axes and clear of other names and points. Call it last."""
    ax.autoscale_view()
    width, height = _size(ax)
    points = [(float(a), float(b)) for a, b in zip(x, y)]
    clouds = [dots.get_offsets() for dots in ax.collections if isinstance(dots, PathCollection)]
    everything = np.vstack([np.reshape(points, (-1, 2)), *clouds])
    spots = (ax.transData + ax.transAxes.inverted()).transform(everything) * (width, height)
    taken = np.empty((0, 4))
    for point, (across, up), name in zip(points, spots, names):
        length, best = 0.62 * SMALL * len(shortened(name, 24)), None
        sides = (1, -1) if (across < 0.5 * width) != outward else (-1, 1)
        for lift, side in itertools.product((0, 8, -8, 17, -17, 27, -27, 37, -37), sides):
            left, low = across + (5 if side > 0 else -5 - length), up + lift - 5
            box = np.array([left, low, left + length, low + 10])
            outside = left < 0 or box[2] > width or low < 0 or box[3] > height
            clashes = ((taken[:, :2] < box[2:]) & (box[:2] < taken[:, 2:])).all(axis=1).sum()
            covers = ((box[:2] - 2 < spots) & (spots < box[2:] + 2)).all(axis=1).any()
            cost = 4 * outside + 3 * clashes + covers + abs(lift) / 40 + 0.9 * (outward and side != sides[0])
            if best is None or cost < best[0]:
                best = (cost, lift, side, box)
        assert best is not None
        _, lift, side, box = best
        taken = np.vstack([taken, box])
        leader = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0, "relpos": ((1 - side) / 2, 0.5)}
        ax.annotate(
            plain(name, 24),
            point,
            (5 * side, lift),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=SMALL,
            arrowprops=leader if abs(lift) > 10 else None,
            in_layout=False,
            path_effects=halo(),
        )


def _size(ax: Axes) -> tuple[float, float]:
    """In points."""
    return ax.bbox.width * 72 / ax.figure.dpi, ax.bbox.height * 72 / ax.figure.dpi


def ink() -> Any:
    """The colour of text, which a dark style changes."""
    return mpl.rcParams["text.color"]


def halo() -> list[Any]:
    """Keeps a line or a name visible over other marks."""
    return [withStroke(linewidth=3, foreground=mpl.rcParams["axes.facecolor"])]
