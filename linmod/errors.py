"""Errors and warnings, and the checks of arguments that every public call shares."""

import difflib
import functools
import inspect
import numbers
import sys
import warnings
from collections.abc import Callable, Collection, Iterable
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
T = TypeVar("T")


class LinmodError(ValueError):
    """Base of every error that linmod raises."""


class FormulaError(LinmodError):
    """A formula, an expression or a hypothesis cannot be read or makes no sense."""


class DataError(LinmodError):
    """The data cannot be used as they are."""


class KeywordError(LinmodError, TypeError):
    """A call was given a keyword that it does not have."""


class LinmodWarning(UserWarning):
    """Base of every warning that linmod gives."""


def warn(message: str) -> None:
    """Warn, pointing at the user's line rather than at ours."""
    frame, depth = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "linmod":
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, LinmodWarning, stacklevel=depth)


def listing(items: Iterable[Any], most: int = 8) -> str:
    """The first few items, quoted, for a message."""
    items = list(items)
    shown = ", ".join(repr(item if not isinstance(item, str) else str(item[:60])) for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    folded = {item.casefold(): item for item in known}
    close = difflib.get_close_matches(name.casefold(), folded, n=1)
    return f" Did you mean {folded[close[0]]!r}?" if close else ""


def check_choice(name: str, value: Any, valid: Collection[Any]) -> None:
    if not isinstance(value, str | numbers.Number | np.bool_ | None) or value not in valid:
        raise LinmodError(f"{name} must be one of {listing(valid, 30)}; got {value!r}.")


def check_probability(name: str, value: Any) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise LinmodError(f"{name} must be a number between 0 and 1, such as 0.95 or 0.05; got {value!r}.")


def check_count(name: str, value: Any, least: int = 1, most: float = float("inf")) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == float("inf") else f"from {least} to {most:,}"
        raise LinmodError(f"{name} must be a whole number {span}; got {value!r}.")


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Make an unknown keyword an error that lists the valid ones."""
    valid = [name for name in inspect.signature(function).parameters if name != "self"]

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        for key in kwargs:
            if key not in valid:
                raise KeywordError(
                    f"{function.__name__}() has no keyword {key!r}.{suggestion(key, valid)} "
                    f"Valid keywords: {', '.join(valid) or 'none'}."
                )
        return function(*args, **kwargs)

    return checked
