"""The pictures of `projection` and `constraints`. Each shows the first replication."""

from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from linmod.analyses.demos.numbers import Simulation
from linmod.analyses.demos.words import label
lazy from linmod.output.plots import marks
lazy from linmod.output.plots.canvas import Canvas

ELEVATION = np.radians(24)  # of the eye, above the plane
WINDOW = np.array([1.25, 1])
CIRCLE = np.column_stack([np.cos(angles := np.linspace(0, 2 * np.pi, 201)), np.sin(angles)])


def plane(demo: Simulation, canvas: Canvas) -> None:
    """Whatever n is, x1, x2 and y span three dimensions, so that the picture is true to every length and angle."""
    ax, view, first = canvas.one(), canvas.view, demo.draws.iloc[0]
    half = np.arccos(demo.settings["correlation"]) / 2
    columns = np.array([[np.cos(half), -np.sin(half), 0], [np.cos(half), np.sin(half), 0]])
    parts = demo.details["coef"][:, None] * columns
    fitted, up = parts.sum(axis=0), np.array([0, 0, 1])
    y = fitted + up * np.sqrt(first["residual"] / demo.settings["n"])
    turn = np.radians(demo.settings["angle"])
    across, away = np.array([np.cos(turn), np.sin(turn), 0]), np.array([-np.sin(turn), np.cos(turn), 0])
    upward = np.sin(ELEVATION) * away + np.cos(ELEVATION) * up
    eye = np.column_stack([across, upward])
    size = max(1, np.linalg.norm(y))
    held = np.vstack([columns, parts, fitted, np.zeros(3)])
    _floor(ax, held.min(axis=0) - 0.15 * size, held.max(axis=0) + 0.15 * size, eye)

    origin, foot, tip = np.zeros(2), fitted @ eye, y @ eye
    sides = np.array([origin, parts[0] @ eye, foot, parts[1] @ eye, origin])
    ax.plot(*sides.T, "--", color=marks.GREY, linewidth=0.8)
    for name, end, lift in zip(("x₁", "x₂"), columns @ eye, (-1, 1)):
        _arrow(ax, origin, end, marks.GREY)
        _name(ax, name, end, np.array([-0.5, lift]), marks.ink())
    for start, end, colour in ((origin, foot, marks.BLUE), (foot, tip, marks.RED), (origin, tip, marks.ink())):
        _arrow(ax, start, end, colour)
    _name(ax, "y", tip, np.array([0, 1]), marks.ink())
    _name(ax, "ŷ", foot, np.array([0.3 * np.sign(foot[0]), -1]), marks.BLUE)
    _name(ax, "e", (foot + tip) / 2, np.array([foot[0], 0]), marks.RED)
    _name(ax, "0", origin, -foot, marks.ink())
    side = min(0.09 * size, 0.5 * y[2], 0.5 * np.linalg.norm(fitted))
    back = -side * fitted / np.linalg.norm(fitted)
    ax.plot(*(np.array([back, back + side * up, side * up]) @ eye + foot).T, color=marks.ink(), linewidth=1)
    ax.update_datalim([tip + np.array([0, 0.15 * size])])
    ax.set_aspect("equal")
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    total, explained, rest = (view.number(f"{first[name]:.1f}") for name in ("total", "fitted", "residual"))
    marks.describe(ax, "‖y‖² = ‖ŷ‖² + ‖e‖²", f"{total} = {explained} + {rest}", "")


def _floor(ax: Axes, low: np.ndarray, high: np.ndarray, eye: np.ndarray) -> None:
    """A ruled rectangle of the plane, which gives the depth."""
    along, across = np.linspace(low[0], high[0], 7), np.linspace(low[1], high[1], 7)
    first, second = np.meshgrid(along, across)
    mesh = np.dstack([first, second]) @ eye[:2]
    ax.fill(*mesh[[0, 0, -1, -1], [0, -1, -1, 0]].T, color=marks.SKY, alpha=0.2, linewidth=0)
    rules = [point for line in (*mesh, *mesh.swapaxes(0, 1)) for point in (line[0], line[-1], (np.nan, np.nan))]
    ax.plot(*np.transpose(rules), color=marks.SKY, linewidth=0.5, alpha=0.7)


def _arrow(ax: Axes, start: np.ndarray, end: np.ndarray, colour: str) -> None:
    style = {"arrowstyle": "-|>", "color": colour, "linewidth": 2, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tuple(end), tuple(start), arrowprops=style, in_layout=False)


def _name(ax: Axes, text: str, place: np.ndarray, towards: np.ndarray, colour: str) -> None:
    offset = 0.7 * towards / (np.linalg.norm(towards) or 1)
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "large", "color": colour}
    ax.annotate(
        text,
        tuple(place),
        tuple(offset),
        textcoords="offset fontsize",
        path_effects=marks.halo(),
        in_layout=False,
        **style,
    )


def disc(demo: Simulation, canvas: Canvas) -> None:
    _touching(demo, canvas, "ridge", CIRCLE)


def diamond(demo: Simulation, canvas: Canvas) -> None:
    _touching(demo, canvas, "lasso", CIRCLE[::50])


def _touching(demo: Simulation, canvas: Canvas, method: str, outline: np.ndarray) -> None:
    ax, view, first = canvas.one((5.6, 5)), canvas.view, demo.draws.iloc[0]
    centre, bound, r = first["least_squares"].to_numpy(), demo.settings["bound"], demo.settings["correlation"]
    root = np.linalg.cholesky([[1, r], [r, 1]])
    ellipse = CIRCLE @ np.linalg.inv(root)
    reach = {name: np.linalg.norm((first[name].to_numpy() - centre) @ root) for name in ("ridge", "lasso")}
    ax.fill(*(bound * outline).T, color=marks.SKY, alpha=0.45, linewidth=0)
    radius = 0.3 * bound if np.allclose(first[method], centre) else reach[method]  # least squares may lie within
    for share in (1 / 3, 2 / 3):
        ax.plot(*(centre + share * radius * ellipse).T, color=marks.RED, linewidth=0.7, alpha=0.6)
    ax.plot(*(centre + radius * ellipse).T, color=marks.RED, linewidth=1.5)
    ax.plot(*centre, "X", color=marks.RED, markersize=7, label=view("Least RSS"))
    slopes = view.number(", ".join(f"{value:z.2f}".replace("-", "−") for value in first[method]))
    ax.plot(*first[method], "o", color=marks.ink(), markersize=7, label=f"{label(method, view)} ({slopes})")
    marks.guide(ax, x=0, y=0)
    _frame(ax, np.vstack([bound * CIRCLE, centre + max(*reach.values(), 0.3 * bound) * ellipse]))
    marks.legend(ax)
    found, known = (f"{100 * share:.0f}" for share in demo.facts.loc[f"{method}_zero"].to_numpy())
    title = view("Zero slope: {found}% (theory {known}%)", found=found, known=known)
    marks.describe(ax, title, view("Slope of {name}", name="x1"), view("Slope of {name}", name="x2"))


def _frame(ax: Axes, points: np.ndarray) -> None:
    """Equal scales, in a window of one shape, which is the same for the disc and the diamond."""
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    half = 0.55 * WINDOW * (np.ptp(points, axis=0) / WINDOW).max()
    across, up = zip(middle - half, middle + half)
    ax.set(xlim=across, ylim=up, aspect="equal")
