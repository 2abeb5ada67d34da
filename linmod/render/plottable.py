"""Gives a result its `.plot()`, without loading matplotlib until a plot is asked for."""

from importlib import import_module
from typing import Any


class Plottable:
    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """Draw this result, on `ax=` if given, and return the axes or the figure."""
        return import_module("linmod.plots").draw(self, kind, **options)
