"""Errors and warnings, and the checks of arguments that every public call shares."""

import contextlib
import difflib
import functools
import inspect
import numbers
import os
import warnings
from annotationlib import Format
from collections.abc import Callable, Collection, Iterable, Iterator
from contextvars import ContextVar
from typing import Annotated, Any, TypeAliasType, Unpack, cast, get_args, get_origin

import numpy as np
import pandas as pd
from pandas.api.typing import Expression

# With its separator, so that a user's linmod_study.py beside the package does not count as ours.
PACKAGE = os.path.dirname(__file__) + os.sep


class LinmodError(ValueError):
    """Base of every error that linmod raises."""


class FormulaError(LinmodError):
    """A formula, an expression or a hypothesis cannot be read or makes no sense."""


class DataError(LinmodError):
    """The data cannot be used as they are."""


class KeywordError(LinmodError, TypeError):
    """A call was given a keyword that it does not have."""


class MissingExtra(LinmodError, ImportError):
    """A call needs a library that only one of linmod's extras installs."""


@contextlib.contextmanager
def needs_extra(call: str, extra: str, library: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"{call} needs the extra linmod[{extra}], which brings {library}. To add it: pip install {library}"
        ) from error


class LinmodWarning(UserWarning):
    """Base of every warning that linmod gives."""


_gathered: ContextVar[dict[str, int] | None] = ContextVar("gathered", default=None)


def warn(message: str, *, rows: int = 0) -> None:
    """Warn, pointing at the user's line rather than at ours. A count of `rows` ends the sentence."""
    if (gathered := _gathered.get()) is not None:
        gathered[message] = rows
        return
    ending = f", in {rows:,} row{'s' * (rows > 1)}." if rows else ""
    warnings.warn(message + ending, LinmodWarning, skip_file_prefixes=(PACKAGE,))


@contextlib.contextmanager
def gathered_warnings() -> Iterator[dict[str, int]]:
    """Keep warnings back, with their counts of rows, so that many chunks or folds can give each one once."""
    gathered: dict[str, int] = {}
    with _gathered.set(gathered):
        yield gathered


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


def as_list(given: Any) -> list[Any]:
    """The items of a list, or of an array of any library; anything else, such as one name, alone in a list."""
    if isinstance(given, Expression) or not pd.api.types.is_list_like(given):  # pd.col claims to be iterable
        return [given]
    return given.to_pylist() if hasattr(given, "to_pylist") else list(given)


@functools.cache
def choices(literal: Any) -> tuple[Any, ...]:
    """The values of an option's type, such as `type Style = Literal["r", "sas"]`."""
    return get_args(literal.__value__)


def check_choice(name: str, value: Any, valid: Any) -> None:
    """`valid` is the option's type, or a collection."""
    valid = choices(valid) if isinstance(valid, TypeAliasType) else valid
    if not isinstance(value, str | numbers.Number | np.bool_ | None) or value not in valid:
        raise LinmodError(f"{name} must be one of {listing(valid, 30)}; got {value!r}.")


def check_number(name: str, value: Any, low: float, high: float, wanted: str) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= cast(float, value) <= high:
        raise LinmodError(f"{name} must be {wanted}; got {value!r}.")


def as_floats(given: Any) -> np.ndarray:
    """What cannot be read as numbers is one NaN, which the caller's check of their values then refuses."""
    try:
        return np.array(given, dtype=float)
    except TypeError, ValueError:
        return np.array(np.nan)


def generator(seed: int) -> np.random.Generator:
    check_count("seed", seed, least=0)
    return np.random.default_rng(seed)


def check_probability(name: str, value: Any) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise LinmodError(f"{name} must be a number between 0 and 1, such as 0.95 or 0.05; got {value!r}.")


def check_count(name: str, value: Any, least: int = 1, most: float = float("inf")) -> int:
    """Returns a plain int, since a small NumPy one overflows in arithmetic."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        limits = f"of at least {least}" if most == float("inf") else f"from {least} to {most:,}"
        raise LinmodError(f"{name} must be a whole number {limits}; got {value!r}.")
    return int(value)


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """With `**options: Unpack[Options]` spelled out. A key's default is None, unless it is `Annotated` with another."""
    found = inspect.signature(function, annotation_format=Format.FORWARDREF)
    parameters = list(found.parameters.values())
    if not parameters or get_origin(parameters[-1].annotation) is not Unpack:
        return found
    (options,) = get_args(parameters.pop().annotation)
    for name, hint in options.__annotations__.items():
        hint, default = get_args(hint) if get_origin(hint) is Annotated else (hint, None)
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint))
    return found.replace(parameters=parameters)


def check_keywords(what: str, given: Iterable[str], valid: Collection[str]) -> None:
    for key in given:
        if key not in valid:
            raise KeywordError(
                f"{what} has no keyword {key!r}.{suggestion(key, valid)} Valid keywords: {', '.join(valid) or 'none'}."
            )


def public[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Make an unknown keyword an error that lists the valid ones, and let `help` show them all."""
    spelled_out = signature(function)
    valid = [name for name in spelled_out.parameters if name != "self"]

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        if kwargs:
            check_keywords(f"{function.__name__}()", kwargs, valid)
        return function(*args, **kwargs)

    vars(checked)["__signature__"] = spelled_out
    return checked
