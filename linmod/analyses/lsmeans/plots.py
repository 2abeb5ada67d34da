"""The plots of means and their comparisons."""

import numpy as np

from linmod.analyses.lsmeans.comparisons import Differences
from linmod.analyses.lsmeans.letters import LetterGroups
from linmod.analyses.lsmeans.means import Means
from linmod.analyses.lsmeans.tables import contrast_labels, level_labels
from linmod.errors import LinmodError, check_choice
from linmod.output import Phrase, View
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.intervals import intervals

MOST_LINES = 28  # beyond which colours and dashes repeat


def interaction(means: Means, canvas: Canvas, *, x: str | None = None) -> None:
    """The first variable, or x, runs along the axis, with a line for each combination of the others."""
    if means.positions:
        _lines(means, canvas, x, [""] * len(means.rows))
    else:
        table = means.rows.rename(columns={"mean": "estimate"}).set_axis([canvas.view("overall")])
        intervals(canvas, table, _quantity(means, canvas.view), means.level)


def letters(result: LetterGroups, canvas: Canvas, *, x: str | None = None) -> None:
    """The same, with each mean's letters above it."""
    _lines(result.pairs.means, canvas, x, [result.letters[i] for i in result.order.argsort()])


def _quantity(means: Means, view: View) -> str:
    if means.slope:
        return view("Slope of {name} in {var}", name=means.response_name, var=means.slope)
    return means.response_name


def _lines(means: Means, canvas: Canvas, x: str | None, tags: list[str]) -> None:
    names, view = [*means.effect, *means.by], canvas.view
    check_choice("x", x := names[0] if x is None else x, names)
    others, table = [name for name in names if name != x], means.rows
    levels = dict(sorted(zip(means.positions[x].tolist(), level_labels(means, x, view))))
    values = table.index.get_level_values(x)
    numeric = values.dtype.kind in "iuf" and len(levels) > 1  # even spacing would bend a straight line
    places = values.to_numpy(float) if numeric else np.searchsorted(list(levels), means.positions[x])
    gap = np.diff(np.unique(places)).min() if numeric else 1
    written = [level_labels(means, name, view) for name in others]
    keys = np.array([", ".join(column[i] for column in written) for i in range(len(table))])
    lines = list(dict.fromkeys(keys.tolist()))
    if len(lines) > MOST_LINES:
        raise LinmodError(f"This plot would have {len(lines)} lines, too many to tell apart. Choose another x=.")
    ax = canvas.one((7.4 if others else 6.4, 4.4))
    for i, key in enumerate(lines):
        on_line = keys == key
        order = np.argsort(places[on_line])
        line = np.flatnonzero(on_line)[order]
        rows, style = table.iloc[line], marks.series(i)
        place = places[line] + (i - (len(lines) - 1) / 2) * min(0.06, 0.5 / len(lines)) * gap
        ax.vlines(place, rows["lwr"], rows["upr"], style["color"], linewidth=1)
        ax.plot(place, rows["mean"], marker=marks.marker(i), label=marks.entry(key), **style)
        for mean, where, top in zip(line, place, rows["upr"]):
            if tags[mean]:
                ax.annotate(
                    tags[mean], (where, top), (0, 3), textcoords="offset points", ha="center", color=style["color"]
                )
    if any(tags):
        ax.margins(y=0.1)
    if means.slope:
        marks.guide(ax, y=0)
    if others:
        marks.legend(ax, ", ".join(others), place="outside")
    if not numeric:
        marks.categories(ax, list(levels.values()))
    elif means.fit.blueprint.types.get(x) == "dates":
        marks.dates(ax)
    title = Phrase("Least-squares means, with {level}% intervals")
    if means.slope or means.averaging is None:
        title = Phrase("Slopes, with {level}% intervals") if means.slope else Phrase("Means, with {level}% intervals")
    marks.describe(ax, view(title, level=f"{100 * means.level:g}"), x, _quantity(means, view))


def differences(result: Differences, canvas: Canvas) -> None:
    title = Phrase("Differences of least-squares means")
    if result.ratios:
        title = Phrase("Ratios of least-squares means")
    elif result.means.slope or result.means.averaging is None:
        title = Phrase("Differences of slopes") if result.means.slope else Phrase("Differences of means")
    index, names = result.rows.index, contrast_labels(result, canvas.view)
    rows = result.rows.set_axis(list(zip(names, *map(index.get_level_values, range(1, index.nlevels)))))
    intervals(canvas, rows, canvas.view(title), result.level, null=int(result.ratios))
