"""The plot of the fit along one column, with its bands."""

import numpy as np
from matplotlib.axes import Axes

from linmod.analyses.model_plots.pieces import jitter, mark_axis, name_notable
from linmod.analyses.model_plots.points import Points
from linmod.analyses.model_plots.profile import Profile, along_one_column
from linmod.errors import LinmodError, check_choice
from linmod.output import View
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import BLUE, GREY


def fit(
    points: Points,
    canvas: Canvas,
    *,
    x: str | None = None,
    by: str | None = None,
    level: float = 0.95,
    prediction: bool | None = None,
    labels: int = 3,
) -> None:
    """The prediction limits of several curves would tangle. They are left out, or each curve has its own panel."""
    check_choice("prediction", prediction, (None, False, True))
    profile, view = along_one_column(points.fit, x, by, level), canvas.view
    if prediction and "new_lwr" not in profile.bands[0]:
        raise LinmodError(
            "This model has no prediction limits, as it has no one variance of its errors. Drop prediction=."
        )
    count, place = len(profile.bands), _places(profile)
    tangled = count > 1 and not profile.x.levels
    limits = "new_lwr" in profile.bands[0] and (not tangled if prediction is None else prediction)
    panels = [[i] for i in range(count)] if tangled and limits else [list(range(count))]
    axes = canvas.several(len(panels), (7.6, 4.4))
    for ax, groups in zip(axes, panels):
        for i in groups:
            _group(ax, profile, i, place, limits)
        if profile.by and len(panels) == 1:
            for i in groups:
                ax.plot([], [], color=marks.COLOURS[i], marker=marks.marker(i), label=marks.entry(_name(profile, i)))
    _key(axes[-1], view, GREY if profile.by else BLUE, level, limits)
    marks.legend(axes[-1], place="outside" if len(panels) == 1 else "below")
    _same_limits(axes)
    y = points.fit.response_name
    y = view("{y}, all else held fixed", y=marks.shortened(y, 30)) if profile.held else y
    for ax, groups in zip(axes, panels):
        mark_axis(ax, profile.x)
        marks.describe(ax, _title(profile, groups, view), profile.x.name, y)
        own = np.isin(_codes(profile), groups) if len(panels) > 1 else True
        name_notable(ax, points, place, profile.y, labels, abs(points.residuals), among=own)


def _codes(profile: Profile) -> np.ndarray:
    return profile.by.values.astype(int) if profile.by else np.zeros(len(profile.y), int)


def _nudges(profile: Profile) -> np.ndarray:
    """Along a factor, the groups stand side by side."""
    count = len(profile.bands)
    return (np.arange(count) - (count - 1) / 2) * (0.7 / count if profile.x.levels else 0)


def _places(profile: Profile) -> np.ndarray:
    if not profile.x.levels:
        return profile.x.values
    return profile.x.values + _nudges(profile).take(_codes(profile)) + jitter(len(profile.y)) / len(profile.bands)


def _group(ax: Axes, profile: Profile, i: int, place: np.ndarray, limits: bool) -> None:
    band, colour, grid = profile.bands[i], marks.COLOURS[i], profile.grid + _nudges(profile)[i]
    rows = _codes(profile) == i if profile.by else slice(None)
    if profile.x.levels:
        ax.vlines(grid, band["lwr"], band["upr"], colour, linewidth=12, alpha=0.25)
        if limits:
            ax.vlines(grid, band["new_lwr"], band["new_upr"], colour, linewidth=1, linestyle=":")
        ax.plot(grid, band["fit"], "_", color=colour, markersize=20, markeredgewidth=2)
    else:
        # Beyond a group's own rows its band flares, and would run into the others.
        shown = _spanned(grid, place[rows]) if profile.by and not limits else slice(None)
        lower, upper = band[["lwr", "upr"]].to_numpy()[shown].T
        ax.fill_between(grid[shown], lower, upper, color=colour, alpha=0.16, linewidth=0, zorder=2)
        ax.plot(grid, band["fit"], color=colour, path_effects=marks.halo() if len(place) > 1000 else [])
        if limits:
            ax.plot(grid, band[["new_lwr", "new_upr"]].to_numpy(), ":", color=colour, linewidth=1)
    marks.cloud(ax, place[rows], profile.y[rows], colour, marks.marker(i))


def _spanned(grid: np.ndarray, values: np.ndarray) -> slice:
    """The least part of the grid that holds the values."""
    first = grid.searchsorted(np.fmin.reduce(values), "right") - 1
    return slice(max(first, 0), grid.searchsorted(np.fmax.reduce(values)) + 1)


def _key(ax: Axes, view: View, colour: str, level: float, limits: bool) -> None:
    percent = f"{100 * level:g}"
    ax.fill_between([], [], color=colour, alpha=0.25, linewidth=0, label=view("{level}% confidence", level=percent))
    if limits:
        ax.plot([], [], ":", color=colour, label=view("{level}% prediction", level=percent))


def _same_limits(axes: list[Axes]) -> None:
    if len(axes) > 1:
        ends = np.array([ax.get_ylim() for ax in axes])
        for ax in axes:
            ax.set_ylim(ends.min(), ends.max())


def _name(profile: Profile, i: int) -> str:
    assert profile.by and profile.by.levels
    return f"{profile.by.name} = {profile.by.levels[i]}"


def _title(profile: Profile, groups: list[int], view: View) -> str:
    whole = len(groups) == len(profile.bands)
    title = view("The fit and its bands") if whole else _name(profile, groups[0])
    missing = np.isnan(profile.x.values + profile.y)
    codes = _codes(profile)[missing]
    lost = np.isin(codes, groups).sum()
    return view("{title} (rows not shown: {count})", title=title, count=int(lost)) if lost else title
