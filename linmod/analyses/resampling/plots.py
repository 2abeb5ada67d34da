"""The plots of a bootstrap and of a permutation test."""

import numpy as np
from matplotlib.axes import Axes

from linmod.analyses.resampling.bootstrap import Draws
from linmod.analyses.resampling.permutation import Permutations
from linmod.errors import as_list, check_choice, check_count
from linmod.formula.blueprint import INTERCEPT
from linmod.output.plots import marks
from linmod.output.plots.canvas import MOST_PANELS, Canvas
from linmod.output.plots.intervals import intervals
from linmod.output.plots.marks import BLUE, GREY, RED

BINS = 40


def draws(result: Draws, canvas: Canvas, *, x: str | list[str] | None = None) -> None:
    """`x` names the coefficients; by default the first twelve."""
    view, rows, values = canvas.view, result.rows, result.draws
    known = list(dict.fromkeys(rows.index[rows["std_error"].notna()]))
    names = known[: len(canvas.given) or MOST_PANELS] if x is None else as_list(x)
    check_count("The number of coefficients that have draws", len(names), 1, 3 * MOST_PANELS)
    for name in names:
        check_choice("x", name, known)
    for ax, name in zip(canvas.several(len(names)), names):
        place = list(rows.index).index(name)
        estimate, lower, upper = rows[["estimate", "lwr", "upr"]].to_numpy()[place]
        _histogram(ax, values.to_numpy()[:, place], lower, upper)
        ax.axvline(estimate, color=RED, label=view("Estimate"))
        ax.axvline(
            lower, color=GREY, linestyle="--", label=view("{level}% confidence", level=f"{100 * result.level:g}")
        )
        ax.axvline(upper, color=GREY, linestyle="--")
        marks.describe(ax, view.name(name), view("Estimate in each sample"), view("Samples"))
        if name == names[-1]:
            marks.legend(ax)


def limits(result: Draws, canvas: Canvas) -> None:
    rows = result.rows.dropna()
    slopes = rows.drop(index=INTERCEPT, errors="ignore")
    intervals(canvas, slopes if len(slopes) else rows, canvas.view("Bootstrap intervals"), result.level)


def permutations(result: Permutations, canvas: Canvas) -> None:
    ax, view = canvas.one(), canvas.view
    values = result.draws.to_numpy()
    far = result.statistic > 3 * np.nanmax(values)  # to draw it would squeeze the rest into one bar
    _histogram(ax, values, 0.0, 0.0 if far else result.statistic)
    observed = view("Observed F = {f}, p = {p}", f=f"{result.statistic:.4g}", p=f"{result.p:.3g}")
    if far:
        ax.plot(1, 0.5, ">", color=RED, transform=ax.transAxes, clip_on=False, label=observed)
    else:
        ax.axvline(result.statistic, color=RED, label=observed)
    marks.legend(ax)
    title = view("Permutation test of {term}", term=result.term or view("the model"))
    marks.describe(ax, title, view("F of each permutation"), view("Permutations"))


def _histogram(ax: Axes, values: np.ndarray, low: float, high: float) -> None:
    """It reaches `low` and `high`, and leaves out the wildest thousandth, which would flatten the rest."""
    values = values[np.isfinite(values)]
    ends = [*np.quantile(values, [0.0005, 0.9995]), low, high] if len(values) else [low, high]
    rounding = 16 * BINS * np.spacing(max(map(abs, ends)))  # the draws of an exact fit still need a width
    ax.hist(values, BINS, range=(min(ends) - rounding, max(ends) + rounding), color=BLUE, alpha=0.6)
