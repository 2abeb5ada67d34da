"""The diagram of a cross-validation: which rows each fold's model was fitted on, and which it predicted."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from linmod.analyses.validation.numbers import HeldOut
from linmod.errors import check_choice, check_count
from linmod.fit import Folds
from linmod.output import Phrase
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import ORANGE, RED, SKY

type Order = Literal["fold", "data"]

UNUSED, TRAINING, TEST, VALIDATION = range(4)
ROLES = {
    TRAINING: (Phrase("Training"), (SKY, 0.55), None),
    VALIDATION: (Phrase("Validation"), ORANGE, "//"),
    TEST: (Phrase("Test"), RED, None),
}
MOST_FOLDS, MOST_INNER = 20, 10
MOST_BARS, FIRST_ROWS = 4000, 100  # beyond so many bars, only the first rows are drawn
MOST_CELLS = 60  # rows that are told apart by white lines


def diagram(result: HeldOut, canvas: Canvas, *, inner: int | None = None, order: Order = "fold") -> None:
    """`inner` divides the training rows of the first fold again, as a double cross-validation does in each."""
    check_choice("order", order, Order)
    view, folds = canvas.view, result.split or Folds(result.codes, int(result.codes.max()) + 1)
    gathered = order == "fold" and not folds.pairs
    roles = _roles(folds, gathered)
    names = [view("Fold {number}", number=i + 1) for i in range(len(roles))]
    title = view("Cross-validation in {count} folds", count=folds.count)
    x = view("Rows, gathered by fold") if gathered else view("Rows, in the data's order")
    if np.count_nonzero(np.diff(roles)) > MOST_BARS:
        roles, x = roles[:, :FIRST_ROWS], view("{title} (the first {count})", title=x, count=FIRST_ROWS)
    if inner is not None:
        check_count("inner", inner, 2, max(min(MOST_INNER, int(np.count_nonzero(roles[0] == TRAINING))), 2))
        first, inside, others = roles[:1], _inner_roles(roles[0], inner), roles[1:]
        roles = np.vstack([first, inside, others])
        names[1:1] = [view("inner {number}", number=i + 1) for i in range(inner)]
        title = view("Double cross-validation in {count} × {inner} folds", count=folds.count, inner=inner)
    if folds.count > MOST_FOLDS:
        title = view("{title} (the first {count})", title=title, count=MOST_FOLDS)
    ax = canvas.one((7, max(3.2, 1.6 + 0.3 * len(roles))), lines=len(roles) + 2)
    _bars(ax, roles)
    for role, (words, colour, hatch) in ROLES.items():
        if role != VALIDATION or inner:
            ax.fill([], [], facecolor=colour, hatch=hatch, linewidth=0, label=view(words))
    ax.set(xlim=(0.5, roles.shape[1] + 0.5), ylim=(len(roles) - 0.5, -0.5))
    ax.set_yticks(range(len(roles)), names)
    ax.tick_params(axis="y", length=0)
    marks.whole_numbers(ax)
    marks.legend(ax)
    marks.describe(ax, title, x, "")
    if inner:
        marks.footnote(ax, view("The inner folds choose the model. Every outer fold has its own."))


def _roles(folds: Folds, gathered: bool) -> np.ndarray:
    """A line for each fold, and a column for each row that the model uses."""
    roles = np.full((min(folds.count, MOST_FOLDS), len(folds.codes)), UNUSED, np.int8)
    for fold, line in enumerate(roles):
        line[folds.training(fold)] = TRAINING
        line[folds.held_out[fold]] = TEST
    used = np.flatnonzero(folds.codes >= 0)
    return roles[:, used[folds.codes[used].argsort(kind="stable")] if gathered else used]


def _inner_roles(outer: np.ndarray, count: int) -> np.ndarray:
    """A procedure keeps its own folds to itself, so these are drawn as blocks."""
    roles = np.tile(np.where(outer == TRAINING, outer, UNUSED), (count, 1))
    for line, rows in zip(roles, np.array_split(np.flatnonzero(outer == TRAINING), count)):
        line[rows] = VALIDATION
    return roles


def _bars(ax: Axes, roles: np.ndarray) -> None:
    """One for each run of rows that have the same role; or for each row, if they are few."""
    count = roles.shape[1]
    for place, line in enumerate(roles):
        starts = np.arange(count) if count <= MOST_CELLS else np.flatnonzero(np.diff(line, prepend=-1))
        gap = 0.08 if count <= MOST_CELLS else 0
        spans = np.column_stack([starts + 0.5 + gap / 2, np.diff(starts, append=count) - gap])
        height = 0.5 if VALIDATION in line else 0.8
        for role, (_, colour, hatch) in ROLES.items():
            if len(own := spans[line[starts] == role]):
                ax.broken_barh(own.tolist(), (place - height / 2, height), facecolor=colour, hatch=hatch, linewidth=0)
