"""Gives a result its `.plot()`, without loading matplotlib until a plot is asked for."""

from importlib import import_module
from typing import Any


class Plottable:
    def plot(self, kind: str | None = None, *, ax: Any = None, lang: str | None = None, **options: Any) -> Any:
        """Draw this result, on `ax` if given. Returns the axes, or the figure if it has several."""
        return import_module("linmod.plots").draw(self, kind, ax=ax, lang=lang, **options)
