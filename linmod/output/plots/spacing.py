"""Ticks that stay apart, and numbers that are written in full. Lengths are in points."""

import re
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import AutoLocator, FixedLocator, FuncFormatter, MaxNLocator, NullFormatter, ScalarFormatter

from linmod.output.plots.lettering import fitted, width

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


class Ticks:
    """Those of one axis. They can be spaced several times, each time from the ticks that the plot chose."""

    def __init__(self, axis: Axis) -> None:
        self.axis, self.across = axis, axis is axis.axes.xaxis
        self.locator = axis.get_major_locator()
        self.named = isinstance(self.locator, FixedLocator) and isinstance(axis.get_major_formatter(), FuncFormatter)
        self.names = self._labels()[1] if self.named else []
        self.font: FontProperties = axis.get_major_ticks(1)[0].label1.get_fontproperties()
        self.size = self.font.get_size_in_points()

    def _labels(self) -> tuple[np.ndarray, list[str]]:
        """Those within the limits."""
        every = np.asarray(self.locator())
        texts = self.axis.get_major_formatter().format_ticks(every.tolist())
        shares = self._shares(every)
        (shown,) = ((shares > -0.001) & (shares < 1.001)).nonzero()
        return every[shown], [texts[i] for i in shown]

    def _shares(self, values: np.ndarray) -> np.ndarray:
        scale = self.axis.get_transform()
        low, high = scale.transform(np.array(self.axis.get_view_interval()))
        return (scale.transform(values) - low) / (high - low)

    def _crowding(self, values: np.ndarray, texts: list[str], length: float) -> float:
        """The room that the closest neighbours need, over the room that they have."""
        if self.across:
            extents = np.array([width(text, self.font) + (0.5 if self.named else 1) * self.size for text in texts])
        else:
            extents = np.array([(1.2 * text.count("\n") + 1.15) * self.size for text in texts])
        apart = length * abs(np.diff(self._shares(values)))
        return float(np.max((extents[1:] + extents[:-1]) / 2 / np.maximum(apart, 0.1), initial=0))

    def space(self, length: float, depth: float) -> None:
        """For an axis of that length. Names may reach `depth` away from it."""
        if isinstance(self.locator, MaxNLocator):
            most = int(np.clip(length / ((3.5 if self.across else 2.2) * self.size), 2, 9))
            for bins in range(most, 0, -1):
                self.locator.set_params(nbins=bins)
                if self._crowding(*self._labels(), length) <= 1:
                    break
        values, texts = self._labels()
        if self.named and self.across:
            self._arrange(values, length, depth)
        elif self.named:
            self._show(values, [fitted(name, self.font, depth, 1) for name in self.names], length)
        elif (step := self._step(values, texts, length)) > 1:
            self.axis.set_major_locator(FixedLocator(values[::step].tolist()))
        else:
            self.axis.set_major_locator(self.locator)

    def _step(self, values: np.ndarray, texts: list[str], length: float) -> int:
        steps = range(1, len(values))
        return next((i for i in steps if self._crowding(values[::i], texts[::i], length) <= 1), max(len(values), 1))

    def _show(self, values: np.ndarray, texts: list[str], length: float, **style: Any) -> None:
        step = self._step(values, texts, length)
        self.axis.set_ticks(values[::step], texts[::step], **style)

    def _arrange(self, values: np.ndarray, length: float, depth: float) -> None:
        """Upright if every word fits, or if they are mere numbers, of which some can go; else slanted."""
        room = length * abs(np.diff(self._shares(values))).min(initial=1) - 0.6 * self.size
        upright = {"rotation": 0, "ha": "center", "va": "top"}
        wrapped = [fitted(name, self.font, room) for name in self.names]
        whole_words = all(text.split() == name.split() for text, name in zip(wrapped, self.names))
        if all(name.isdigit() for name in self.names):
            self._show(values, self.names, length, **upright)
        elif whole_words and self._crowding(values, wrapped, length) <= 1:
            self.axis.set_ticks(values, wrapped, **upright)
        else:
            angle = SLANT if room > 1.5 * self.size else 90
            step = int(np.ceil(1.2 * self.size / max(room + 0.6 * self.size, 0.1)))
            texts = [fitted(name, self.font, depth / np.sin(np.radians(angle)), 1) for name in self.names]
            turned = {"rotation": angle, "ha": "right", "va": "center" if angle == 90 else "top"}
            self.axis.set_ticks(values[::step], texts[::step], rotation_mode="anchor", **turned)
