"""The plots that demos share: points and bars are simulated, and lines are theory."""

from collections.abc import Callable, Sequence

import numpy as np
lazy from matplotlib.axes import Axes

from linmod.analyses.demos.numbers import Simulation, Spread
from linmod.analyses.demos.words import label
from linmod.frozen import Frozen
from linmod.output import Phrase, View
lazy from linmod.output.plots import marks
lazy from linmod.output.plots.canvas import Canvas

type Plot = Callable[..., None]
type Marks = Callable[[Simulation, Axes, View], None]  # adds what one demo alone shows

WIDE = (7.2, 4.6)  # inches
TAIL = 0.001  # of the simulated values, on each side, may fall outside a histogram
HEADROOM, MOST_TICKS, PANEL_LINES = 1.2, 8, 14


class Curves(Frozen):
    """Columns of the table against its index."""

    columns: Sequence[str]
    y: Phrase
    logarithmic: bool = False  # if the index crowds towards its small end
    more: Marks | None = None
    title: Phrase | None = None  # if not the demo's

    def __call__(self, demo: Simulation, canvas: Canvas) -> None:
        ax, view, table = canvas.one(WIDE), canvas.view, demo.to_frame()
        for i, column in enumerate(self.columns):
            style, name = marks.series(i), label(column if len(self.columns) > 1 else "simulation", view)
            ax.plot(table.index, table[f"{column}_theory"], linewidth=1.2, **style)
            ax.plot(table[column], marks.marker(i), color=style["color"], markersize=5, label=name)
        ax.plot([], [], color=marks.GREY, label=view("Theory"))
        ax.update_datalim([(table.index[0], 0)])
        if self.logarithmic:
            marks.penalty_axis(ax, table.index.to_numpy())
        if table.index.dtype.kind == "i":
            _whole_numbers(ax, table.index.tolist())
        if self.more:
            self.more(demo, ax, view)
        marks.legend(ax)
        marks.describe(ax, view(self.title or demo._lesson.title), label(table.index.name, view), view(self.y))


def _whole_numbers(ax: Axes, values: list[int]) -> None:
    if ax.get_xscale() == "linear":
        marks.whole_numbers(ax)
    elif len(values) < MOST_TICKS:
        ax.set_xticks(values, list(map(str, values)))
        ax.minorticks_off()


class Histograms(Frozen):
    """One set of the demo's spreads."""

    x: Phrase | str  # text is a symbol
    spreads: str = "estimates"
    truth: bool = False  # a line stands at the detail of that name
    ends: tuple[float, float] | None = None
    title: Phrase | None = None  # if not the demo's

    def __call__(self, demo: Simulation, canvas: Canvas) -> None:
        view = canvas.view
        spreads = {label(name, view): spread for name, spread in demo.spreads[self.spreads].items()}
        ax = histograms(canvas, spreads, self.ends)
        if self.truth:
            ax.axvline(demo.details["truth"], color=marks.ink(), linewidth=1.2, linestyle=":", label=view("True value"))
        marks.legend(ax)
        x = view(self.x) if isinstance(self.x, Phrase) else self.x
        marks.describe(ax, view(self.title or demo._lesson.title), x, view("Density"))


def histograms(canvas: Canvas, spreads: dict[str, Spread], ends: tuple[float, float] | None = None) -> Axes:
    """By label. Several stand one above another, each with its own bins and its own vertical scale."""
    ax, view, alone = canvas.one(WIDE), canvas.view, len(spreads) == 1
    for i, (name, (values, density, mean)) in enumerate(spreads.items()):
        bins, colour = min(40, 5 + int(len(values) ** 0.5) // 2), marks.COLOURS[i]
        low, high = ends or np.quantile(values, [TAIL, 1 - TAIL])
        edges = np.linspace(low, max(high, low + 2 * bins * abs(np.spacing(low))), bins + 1)  # a fit may be perfect
        heights = np.histogram(values, edges)[0] / len(values) / np.diff(edges)
        top = HEADROOM * heights.max() or 1.0
        floor, unit = (0, 1) if alone else (-i, top)
        ax.stairs(floor + heights / unit, edges, baseline=floor, fill=True, color=colour, alpha=0.45, label=name)
        if density:
            lowest, highest = edges[0], edges[-1]
            x = np.linspace(lowest, highest, 200)
            y = density(x)
            ax.plot(x, floor + np.where(y < top, y, np.nan) / unit, color=colour, linewidth=1.5)  # it may be unbounded
        if mean is not None:
            ax.plot([mean, mean], [floor, floor + 0.6 * top / unit], color=colour, linewidth=1.5)
            ax.plot(np.mean(values), floor + 0.3 * top / unit, "o", color=colour, markersize=6)
    if mean is not None:
        ax.plot([], [], "o", color=marks.GREY, markersize=6, label=view("Mean"))
    ax.plot([], [], color=colour if alone else marks.GREY, label=view("Theory"))
    if alone:
        ax.set_ylim(0, top)
    else:
        ax.set(ylim=(floor, 1), yticks=[])
    return ax


def parts(canvas: Canvas, count: int) -> list[Canvas]:
    """Panels that keep their height above a legend in a large font."""
    return canvas.parts(count, lines=PANEL_LINES * (2 if count > 3 else 1))


def with_panel(*shown: str, **plots: Plot) -> dict[str, Plot]:
    """These plots, after a default that sets the `shown` ones, or all of them, side by side."""

    def panel(demo: Simulation, canvas: Canvas) -> None:
        for name, part in zip(shown or plots, parts(canvas, len(shown or plots))):
            plots[name](demo, part)

    return {"panel": panel, **plots}


def noise_floor(demo: Simulation, ax: Axes, view: View) -> None:
    ax.axhline(demo.settings["sigma"] ** 2, color=marks.GREY, linestyle=":", label="σ²")


def level_of(fact: str) -> Marks:
    def line(demo: Simulation, ax: Axes, view: View) -> None:
        ax.axhline(demo.facts["theory"][fact], color=marks.GREY, linestyle=":", label=label(fact, view))

    return line
