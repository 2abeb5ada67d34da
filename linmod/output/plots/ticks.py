"""The decimal mark and the months of an axis, set on its own formatters so that no other figure is touched."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import ConciseDateFormatter
from matplotlib.ticker import Formatter, LogFormatter, PercentFormatter, ScalarFormatter, StrMethodFormatter

from linmod.output.view import View

OF_NUMBERS = (ScalarFormatter, LogFormatter, PercentFormatter, StrMethodFormatter)  # the others write names


class Localised(Formatter):
    """Rewrites what another formatter gives, and passes on its settings, such as those of `ticklabel_format`."""

    def __init__(self, inner: Formatter, view: View) -> None:
        self.inner, self.view = inner, view

    def __getattr__(self, name: str) -> Any:
        if name == "inner":  # not yet there while a figure is unpickled
            raise AttributeError(name)
        return getattr(self.inner, name)

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self._rewritten(self.inner(x, pos))

    def format_ticks(self, values: list[float]) -> list[str]:
        return list(map(self._rewritten, self.inner.format_ticks(values)))

    def format_data_short(self, value: float) -> str:
        return self._rewritten(self.inner.format_data_short(value))

    def get_offset(self) -> str:
        return self._rewritten(self.inner.get_offset())

    def set_locs(self, locs: list[float]) -> None:
        self.inner.set_locs(locs)

    def _rewritten(self, text: str) -> str:
        if isinstance(self.inner, ConciseDateFormatter):
            months = self.view("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec").split()
            text = re.sub(r"<(\d\d)>", lambda number: months[int(number[1]) - 1], text)
        # In a formula a bare comma is punctuation, and has a space after it.
        return re.sub(r"(?<=\d)\.(?=\d)", "{,}" if "$" in text else ",", text) if self.view.decimal == "," else text


def localise(ax: Axes, view: View) -> None:
    """Call it once the scales are set, as a change of scale brings new formatters."""
    if view.is_plain:
        return
    for axis in _axes_of(ax):
        for formatter, install in (
            (axis.get_major_formatter(), axis.set_major_formatter),
            (axis.get_minor_formatter(), axis.set_minor_formatter),
        ):
            if isinstance(formatter, ConciseDateFormatter):
                if view.lang == "fr":
                    _number_months(formatter)
                install(Localised(formatter, view))
            elif isinstance(formatter, OF_NUMBERS) and view.decimal == ",":
                install(Localised(formatter, view))


def _axes_of(ax: Any) -> Iterator[Axis]:
    """With those of its insets and secondary axes, which have no public class in common."""
    yield from (getattr(ax, name) for name in ("xaxis", "yaxis", "zaxis") if hasattr(ax, name))
    for child in ax.child_axes:
        yield from _axes_of(child)


def _number_months(formatter: ConciseDateFormatter) -> None:
    """`%b` would follow the system's language, so months go by number until they are named. The day comes first."""

    def numbered(formats: Sequence[str]) -> list[str]:
        swapped = (one.replace("%Y-%b-%d", "%d %b %Y").replace("%Y-%b", "%b %Y") for one in formats)
        return [one.replace("%b-%d", "%d %b").replace("%b", "<%m>") for one in swapped]

    formatter.formats = numbered(formatter.formats)
    formatter.zero_formats = numbered(formatter.zero_formats)
    formatter.offset_formats = numbered(formatter.offset_formats)
