"""The rejection region of a test, under the law of its statistic."""

import math

import numpy as np

from linmod.analyses.verdicts import tables
from linmod.analyses.verdicts.numbers import Tests, Verdict
from linmod.errors import LinmodError, check_choice
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, RED

LONGEST_H0 = 50  # characters
TALLEST = 1.2  # the density of F on one degree of freedom has no top


def rejection(tests: Tests, canvas: Canvas, *, row: str | None = None) -> None:
    """By default of the last row, which tests all the others together."""
    view, chosen = canvas.view, _position(tests, row)
    test, (h0, _) = tests.rows[chosen], tables.hypotheses(tests, view)[chosen]
    x, density = test.density()
    ax = canvas.one((7.6, 4.4))
    ax.plot(x, density, color=marks.ink(), label=view("{law}, the law under H0", law=tables.law(test, view)))
    region = view("Rejection at {level}", level=tables.level(tests.alpha, view))
    label = view("{name}: {value}", name=region, value=tables.region(test, view))
    for part, edge in enumerate(_edges(test)):
        outward = -1 if test.side == "less" or part else 1
        beyond = x[outward * (x - edge) > 0]
        tail = np.sort([edge, *beyond])
        ax.fill_between(tail, np.interp(tail, x, density), color=RED, alpha=0.6, linewidth=0)
        ax.axvspan(tail[0], tail[-1], color=RED, alpha=0.15, linewidth=0, label=None if part else label)
    name = "t" if test.df_top is None else "F"
    observed = view("Observed {name} = {value}", name=name, value=tables.number(test.statistic, view))
    left = x[0] if test.df_top is None else 0.0
    if left <= test.statistic <= x[-1]:
        ax.axvline(test.statistic, color=BLUE, linewidth=2, label=observed)
    else:
        edge, arrow = (left, "<") if test.statistic < left else (x[-1], ">")
        off = view("{observed}, beyond the edge", observed=observed)
        ax.plot(edge, 0, arrow, color=BLUE, markersize=12, clip_on=False, zorder=5, label=off)
    ax.set(xlim=(left, x[-1]), ylim=(0, 1.05 * (min(density.max(), TALLEST) if test.df_top == 1 else density.max())))
    marks.legend(ax, place="outside")
    if len(test.values) > 1 and len(h0) > LONGEST_H0:  # a title that is cut would state another hypothesis
        h0 = view("all the slopes are 0") if tests.of_coefficients else view("all the equations hold")
    marks.describe(ax, view("H0: {formula}", formula=h0), name, view("Density"))
    marks.footnote(ax, tables.conclusion(test.p, tests.alpha, view))


def _edges(test: Verdict) -> list[float]:
    """Where each part of the region begins."""
    return {"two-sided": [test.critical, -test.critical], "less": [-test.critical]}.get(test.side, [test.critical])


def _position(tests: Tests, row: str | None) -> int:
    row = tests.labels[-1] if row is None else row
    check_choice("row", row, tests.labels)
    position = tests.labels.index(row)
    test = tests.rows[position]
    if math.isnan(test.p):
        raise LinmodError(f"The row {row!r} has no test to draw. explain() says why.")
    if math.isnan(test.critical):
        raise LinmodError(
            f"With adjust={tests.adjust!r}, a row has no fixed rejection region. Use 'bonferroni', or leave row out."
        )
    return position
