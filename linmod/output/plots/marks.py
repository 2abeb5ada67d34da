"""The marks that plots share: colours, clouds of points, and names that stay legible.

Plots draw as for a font size of 10, and give no text a size of its own. `finish` adapts them to the user's.
"""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from linmod.errors import check_count
from linmod.output.markup import one_line
from linmod.output.plots import lettering
from linmod.output.plots.names import Names
from linmod.output.plots.spacing import write_in_full

# Okabe and Ito's colours, which colour-blind readers can tell apart. Markers and dashes repeat the distinction.
COLOURS = BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#7F7F7F",
)  # fmt: skip
MARKERS, DASHES = "os^DvPX*", ("-", "--", "-.", ":")
MANY_POINTS, CELLS, MOST_LABELS = 4000, (160, 120), 200
SMALL, halo = lettering.SMALL, lettering.halo
LONGEST = 300  # characters of a title or a label


def series(i: int) -> dict[str, Any]:
    return {"color": COLOURS[i % len(COLOURS)], "linestyle": DASHES[i % len(DASHES)]}


def marker(i: int) -> str:
    return MARKERS[i % len(MARKERS)]


def shortened(name: Any, width: int) -> str:
    parts = name if isinstance(name, tuple) else [name]  # the label of a MultiIndex
    words = ", ".join(str(part).removesuffix(" 00:00:00") for part in parts)
    return lettering.cut(one_line(words), width)


def plain(name: Any, width: int = 30, lines: int = 1) -> str:
    """A user's text on a few short lines. Dollar signs would start a formula."""
    text = shortened(name, width * lines)
    return (textwrap.fill(text, width) if lines > 1 else text).replace("$", r"\$")


def figure(value: float, digits: int = 4) -> str:
    """A number in a title or a legend, with the minus sign that ticks have."""
    in_full = np.format_float_positional(value, digits, fractional=False, trim="-")
    return (in_full if 1e-4 <= abs(value) < 1e9 else f"{value:.{digits}g}").replace("-", "−")


def describe(ax: Axes, title: str, x: str, y: str) -> None:
    """Call it once the limits are set."""
    ax.set(xlabel=plain(x, LONGEST), ylabel=plain(y, LONGEST))
    write_in_full(ax.xaxis)
    write_in_full(ax.yaxis)
    # Left to itself, matplotlib measures the y axis again at each layout, for a power of ten that the title must clear.
    usual = 1e-4 < max(map(abs, ax.get_ylim())) < 1e9 and mpl.rcParams["axes.titley"] is None
    pad = max(mpl.rcParams["axes.titlepad"], 0.5 * lettering.points("font.size"))
    ax.set_title(plain(title, LONGEST), y=1 if usual else None, pad=pad)


def footnote(ax: Axes, text: str) -> None:
    """Small print under the label of the x axis."""
    if text:
        place: dict[str, Any] = {"xycoords": ax.xaxis.label, "textcoords": "offset points", "ha": "center", "va": "top"}
        ax.annotate(plain(text, 2 * LONGEST), (0.5, 0), (0, -4), fontsize=SMALL, color=GREY, **place)


def legend(ax: Axes, title: str | None = None, *, place: str = "below") -> None:
    """Under the axes; or "outside", on their right, if there is room."""
    ax.legend(title=title and plain(title, 20, 2)).set_label("outside" if place == "outside" else "below")


def entry(name: Any) -> str:
    """A legend's label. Matplotlib leaves out those that start with an underscore."""
    text = plain(name, 26, 2)
    return " " + text if text.startswith("_") else text


def guide(ax: Axes, *, x: float | None = None, y: float | None = None) -> None:
    for draw, value in ((ax.axvline, x), (ax.axhline, y)):
        if value is not None:
            draw(value, color=GREY, linewidth=0.8, linestyle=":", zorder=1)


def whole_numbers(ax: Axes) -> None:
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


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


def categories(ax: Axes, names: Sequence[Any], most: int = 30, *, numbered: bool = False) -> None:
    """Name the positions 0, 1, ... of the x axis; only some of them if they are many."""
    places = range(0, len(names), -(-len(names) // most))
    ax.set_xticks(places, [(f"{i}\n" * numbered + plain(names[i], 60)).strip() for i in places])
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
    """The most notable first. `outward` prefers the side that is away from the origin."""
    points, texts = [(float(a), float(b)) for a, b in zip(x, y)], [plain(name, 24) for name in names]
    if points and texts:
        ax.add_artist(Names(ax, points, texts, outward))


def ink() -> Any:
    """The colour of text, which a dark style changes."""
    return mpl.rcParams["text.color"]
