"""Gives a result its `.plot()`, without loading matplotlib until a plot is asked for."""

from typing import Any

from linmod.output import Language
lazy from linmod.plots import draw


class OldPlottable:
    def plot(self, kind: str | None = None, *, ax: Any = None, lang: Language | None = None, **options: Any) -> Any:
        """Draw this result, on `ax` if given. Returns the axes, or the figure if it has several."""
        return draw(self, kind, ax=ax, lang=lang, **options)
