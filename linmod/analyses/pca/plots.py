"""The plots of a principal component analysis. `components` are two numbers, counted from 1."""

from collections.abc import Sequence

import numpy as np
from matplotlib.patches import Circle

from linmod.analyses.pca.numbers import PrincipalComponents
from linmod.errors import LinmodError, check_count
from linmod.output import Plots, View, plots_of
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.lettering import points
from linmod.output.plots.marks import BLUE, GREY, RED
from linmod.output.plots.room import cell_size

MOST_BARS, MOST_ARROWS = 50, 100


def offered(result: PrincipalComponents) -> Plots:
    if len(result.eigenvalues) < 2:
        return plots_of(result, scree=scree)
    return plots_of(result, panel=panel, scree=scree, circle=circle, individuals=individuals)


def panel(result: PrincipalComponents, canvas: Canvas, *, components: Sequence[int] = (1, 2), labels: int = 5) -> None:
    """Rows that came in chunks are not drawn."""
    left, middle, *right = canvas.parts(3 if result._model.rows.in_memory else 2)
    scree(result, left)
    circle(result, middle, components=components)
    if right:
        individuals(result, right[0], components=components, labels=labels)


def scree(result: PrincipalComponents, canvas: Canvas) -> None:
    ax = canvas.one()
    view = canvas.view
    table = result.to_frame().head(MOST_BARS)
    bars = ax.bar(np.arange(1, len(table) + 1), table["eigenvalue"], color=BLUE)
    if len(table) <= 10 and cell_size(ax)[0] > (2.7 * len(table) + 5) * points("font.size"):
        shares = [view("{percent}%", percent=f"{percent:.0f}") for percent in table["percent"]]
        ax.bar_label(bars, shares, fontsize=marks.SMALL, padding=1, path_effects=marks.halo())
        ax.margins(y=0.15)
    varying = result.loadings.any(axis=1).sum()
    marks.guide(ax, y=result.eigenvalues.sum() / varying)  # Kaiser's rule: the mean variance, which is 1 if scaled
    marks.whole_numbers(ax)
    marks.describe(ax, view("Scree plot"), view("Component"), view("Eigenvalue"))


def circle(
    result: PrincipalComponents, canvas: Canvas, *, components: Sequence[int] = (1, 2), labels: int = 25
) -> None:
    columns, titles = _plane(result, components, canvas.view)
    ax = canvas.one((6, 5))
    view = canvas.view
    table = result.correlations[columns]
    x, y = table.to_numpy().T
    extra = np.arange(len(table)) >= len(table) - len(result.supplementary)
    ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linewidth=0.8))
    for rows, colour, dashes, shape in ((~extra, BLUE, "-", "o"), (extra, RED, "--", "s")):
        marks.cloud(ax, x[rows], y[rows], colour, shape)
        for i in np.flatnonzero(rows) if rows.sum() <= MOST_ARROWS else ():
            ax.plot([0, x[i]], [0, y[i]], dashes, color=colour, linewidth=0.9)
    if extra.any():
        ax.plot([], [], "s--", color=RED, markersize=4, label=view("Supplementary"))
        marks.legend(ax)
    marks.guide(ax, x=0, y=0)
    ax.set(xlim=(-1.55, 1.55), ylim=(-1.25, 1.25), aspect="equal", xticks=[-1, 0, 1], yticks=[-1, 0, 1])
    marks.describe(ax, view("Correlation circle"), *titles)
    named = marks.largest(x**2 + y**2 + extra, labels)
    marks.name_points(ax, x[named], y[named], table.index[named], outward=True)


def individuals(
    result: PrincipalComponents, canvas: Canvas, *, components: Sequence[int] = (1, 2), labels: int | None = None
) -> None:
    """By default every row is named if they are few, and else the ten furthest from the centre."""
    columns, titles = _plane(result, components, canvas.view)
    ax, table = canvas.one((7.6, 5)), result.scores[columns]
    x, y = table.to_numpy().T
    marks.cloud(ax, x, y)
    marks.guide(ax, x=0, y=0)
    ax.margins(0.1)
    # Distances mean something only on equal scales. Axes that share their limits must give up room for that.
    shared = any(len(group.get_siblings(ax)) > 1 for group in (ax.get_shared_x_axes(), ax.get_shared_y_axes()))
    ax.set_aspect("equal", "box" if shared else "datalim")
    marks.describe(ax, canvas.view("Individuals"), *titles)
    named = marks.largest(x**2 + y**2, (30 if len(x) <= 30 else 10) if labels is None else labels)
    marks.name_points(ax, x[named], y[named], table.index[named])


def _plane(result: PrincipalComponents, components: Sequence[int], view: View) -> tuple[list[str], list[str]]:
    """The two columns, and the titles of their axes."""
    percent = result.to_frame()["percent"]
    if not isinstance(components, list | tuple) or len(components) != 2:
        raise LinmodError(f"components must be two numbers, such as (1, 2); got {components!r}.")
    for number in components:
        check_count("Each of components", number, 1, len(percent))
    columns = [percent.index[number - 1] for number in components]
    shares = [view("{percent}%", percent=f"{percent[column]:.1f}") for column in columns]
    return columns, [f"{view('PC{number}', number=number)} ({share})" for number, share in zip(components, shares)]
