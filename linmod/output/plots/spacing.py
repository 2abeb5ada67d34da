"""Ticks that stay apart, and numbers that are written in full. Lengths are in points."""

import itertools
import re
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import AutoLocator, FixedLocator, FuncFormatter, MaxNLocator, NullFormatter, ScalarFormatter

from linmod.output.plots.lettering import abridged, fitted, width
from linmod.output.plots.room import in_points

MOST_BINS = 9
SLANT = 40  # degrees
GROUPED = 1e6  # from which digits are written in threes


class InFull(ScalarFormatter):
    """A power of ten in the corner is easily missed, so only extreme numbers have one."""

    def __init__(self) -> None:
        super().__init__(useOffset=False)
        self.set_powerlimits((-6, 10))

    def __call__(self, x: float, pos: int | None = None) -> str:
        text = super().__call__(x, pos)
        if self.axis is None or max(map(abs, self.axis.get_view_interval())) < GROUPED:
            return text
        return re.sub(r"(?<![.,\d])\d{4,}", lambda digits: f"{int(digits[0]):,}".replace(",", "\xa0"), text)


def write_in_full(axis: Axis) -> None:
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high < 20 * low:  # it has too few powers of ten to name
        axis.set(major_locator=AutoLocator(), major_formatter=InFull(), minor_formatter=NullFormatter())
    elif type(axis.get_major_formatter()) is ScalarFormatter:
        axis.set_major_formatter(InFull())


class Apart(MaxNLocator):
    """Round numbers, as many as fit the axis at the moment: so they also follow a figure that is resized."""

    def __init__(self, rule: MaxNLocator) -> None:
        vars(self).update(vars(rule))  # such as a demand for whole numbers
        self.most, self.found_for, self.found = MOST_BINS, (), np.empty(0)

    def set_params(self, **params: Any) -> None:
        if isinstance(params.get("nbins"), int):
            self.most = params["nbins"]
        self.found_for = ()
        super().set_params(**params)

    def __call__(self) -> Any:
        axis = self.axis
        assert isinstance(axis, Axis)
        length = in_points(axis.axes, axis.axes.bbox.size)[0 if _is_across(axis) else 1]
        size = _font(axis).get_size_in_points()
        state: Any = (length, size, _beyond(axis), *axis.get_view_interval())
        if state != self.found_for:
            most = min(int(length / ((3.2 if _is_across(axis) else 2.2) * size)), self.most)
            self.found_for, self.found = state, self._most_that_fit(axis, max(most, 2), length)
        return self.found

    def _most_that_fit(self, axis: Axis, most: int, length: float) -> np.ndarray:
        for bins in range(most, 0, -1):
            super().set_params(nbins=bins)
            every = np.asarray(super().__call__())
            values, texts = _in_view(axis, every)
            if (step := _step(axis, values, texts, length)) == 1:
                break
        if step > 1:
            return values[::step]
        # A layout engine leaves room for the last label, but may have measured other ticks than these.
        if _is_across(axis) and len(values) > 2:
            last = (shares := _shares(axis, values)).argmax()
            if width(texts[last], _font(axis)) / 2 > length * (1 - shares[last]) + _beyond(axis):
                return np.delete(values, last)
        return every


class Ticks:
    """Those of one axis. They can be spaced several times, each time from the ticks that the plot chose."""

    def __init__(self, axis: Axis) -> None:
        self.axis, self.locator = axis, axis.get_major_locator()
        if isinstance(self.locator, MaxNLocator):
            axis.set_major_locator(Apart(self.locator))
        self.named = isinstance(self.locator, FixedLocator) and isinstance(axis.get_major_formatter(), FuncFormatter)
        if self.named:
            self.values, self.names = _in_view(axis, np.asarray(self.locator()))

    def space(self, length: float, depth: float) -> None:
        """For an axis of that length. Names may reach `depth` away from it."""
        axis = self.axis
        if self.named and _is_across(axis):
            self._arrange(length, depth)
        elif self.named:
            self._show(abridged(self.names, _font(axis), depth), length)
        elif not isinstance(self.locator, MaxNLocator):
            values, texts = _in_view(axis, np.asarray(self.locator()))
            step = _step(axis, values, texts, length)
            axis.set_major_locator(self.locator if step == 1 else FixedLocator(values[::step].tolist()))

    def _show(self, texts: list[str], length: float, **style: Any) -> None:
        step = _step(self.axis, self.values, texts, length)
        self.axis.set_ticks(self.values[::step], texts[::step], **style)

    def _arrange(self, length: float, depth: float) -> None:
        """Upright if every word fits, or if they are mere numbers, of which some can go; else slanted."""
        axis, font = self.axis, _font(self.axis)
        size, apart = font.get_size_in_points(), length * abs(np.diff(_shares(axis, self.values))).min(initial=1)
        upright: dict[str, Any] = {"rotation": 0, "ha": "center", "va": "top"}
        wrapped = [fitted(name, font, apart - size) for name in self.names]
        whole_words = all(text.split() == name.split() for text, name in zip(wrapped, self.names))
        if all(name.isdigit() for name in self.names):
            self._show(self.names, length, **upright)
        elif whole_words and _are_apart(axis, self.values, wrapped, length):
            axis.set_ticks(self.values, wrapped, **upright)
        else:
            angle, step = SLANT if apart > 1.8 * size else 90, int(np.ceil(1.25 * size / apart))
            texts = abridged(self.names, font, depth / np.sin(np.radians(angle)))
            turned: dict[str, Any] = {"rotation": angle, "ha": "right", "va": "center" if angle == 90 else "top"}
            axis.set_ticks(self.values[::step], texts[::step], rotation_mode="anchor", **turned)


def _is_across(axis: Axis) -> bool:
    return axis is axis.axes.xaxis


def _beyond(axis: Axis) -> float:
    """From the right end of the axes to the edge of the figure."""
    return float(in_points(axis.axes, axis.axes.figure.figure.bbox.x1 - axis.axes.bbox.x1))


def _font(axis: Axis) -> FontProperties:
    return axis.get_major_ticks(1)[0].label1.get_fontproperties()


def _shares(axis: Axis, values: np.ndarray) -> np.ndarray:
    """How far along the axis they lie."""
    scale = axis.get_transform()
    low, high = scale.transform(np.array(axis.get_view_interval()))
    return (scale.transform(values) - low) / (high - low)


def _in_view(axis: Axis, values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    if not len(values):
        return values, []
    texts, shares = axis.get_major_formatter().format_ticks(values.tolist()), _shares(axis, values)
    (shown,) = ((shares > -0.001) & (shares < 1.001)).nonzero()
    return values[shown], [texts[i] for i in shown]


def _are_apart(axis: Axis, values: np.ndarray, texts: list[str], length: float) -> bool:
    font = _font(axis)
    if _is_across(axis):
        extents = np.array([width(text, font) + 0.5 * font.get_size_in_points() for text in texts])
    else:
        extents = np.array([1.2 * text.count("\n") + 1.15 for text in texts]) * font.get_size_in_points()
    return bool((extents[1:] + extents[:-1] <= 2 * length * abs(np.diff(_shares(axis, values)))).all())


def _step(axis: Axis, values: np.ndarray, texts: list[str], length: float) -> int:
    """One tick in so many can be kept."""
    return next(step for step in itertools.count(1) if _are_apart(axis, values[::step], texts[::step], length))
