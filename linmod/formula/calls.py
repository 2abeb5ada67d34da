"""Pass arguments to a function: by R's matching rules to one of ours, and as NumPy arrays to one of the user's."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import LinmodError, listing
from linmod.formula.memory import Learn
from linmod.formula.syntax import Node
from linmod.formula.values import Matrix, Misuse, Value, numbered
from linmod.frames.arrow import plain_series
from linmod.frames.columns import read_column
from linmod.frames.factor import Factor
from linmod.frames.source import Source

_signature = functools.cache(inspect.signature)


def call(
    name: str, function: Callable[..., Any], learn: Learn, keywords: Sequence[str | None], values: list[Any]
) -> Any:
    """Named arguments take their places first, and the others fill what is left."""
    signature = _signature(function)
    named = {_parameter(keyword, signature): value for keyword, value in zip(keywords, values) if keyword}
    rest = [value for keyword, value in zip(keywords, values) if not keyword]
    args: list[Any] = [learn] if "learn" in signature.parameters else []
    for parameter in list(signature.parameters.values())[len(args) :]:
        if rest and parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            args.append(named.pop(parameter.name) if parameter.name in named else rest.pop(0))
    try:
        bound = signature.bind(*args, *rest, **named)
    except TypeError:
        hint = f"; row by row, use p{name}" if name in ("min", "max") else ""
        raise Misuse(f"{name} takes the arguments {_usage(signature)}{hint}") from None
    for key, value in bound.arguments.items():
        parameter = signature.parameters[key]
        for one in value if parameter.kind is parameter.VAR_POSITIONAL else [value]:
            optional = one is None and parameter.default is None
            if key not in ("learn", "contr") and not isinstance(one, Value) and not optional:
                raise Misuse(f"its argument {key} is not a value")
    return function(*bound.args, **bound.kwargs)


def _usage(signature: inspect.Signature) -> str:
    return listing(name.strip("_").replace("_", ".") for name in signature.parameters if name != "learn")


def _parameter(keyword: str, signature: inspect.Signature) -> str:
    """R lets a keyword be shortened, as in deg = 2."""
    wanted = keyword.lower().replace(".", "_")
    found = [name for name in signature.parameters if name.startswith(wanted) and name != "learn"]
    if wanted not in found and len(found) != 1:
        raise Misuse(f"it has no argument {keyword!r}; it takes {_usage(signature)}")
    return wanted if wanted in found else found[0]


def call_users(node: Node, function: Callable[..., Any], values: list[Any], source: Source) -> Value:
    given = [(keyword, _to_python(value, source.n)) for keyword, value in zip(node.keywords, values)]
    try:
        result = function(*(value for key, value in given if not key), **{key: value for key, value in given if key})
    except Exception as error:
        raise node.error(f"Your function {node.value} failed: {error!r}.") from error
    return from_python(result.array if isinstance(result, pd.Series) else result, node.label, source)


def _to_python(value: Any, n: int) -> Any:
    if isinstance(value, Matrix):
        return value.columns.T.copy()
    if isinstance(value, Factor) and value.kind == "logical" and (value.codes >= 0).all():
        value = value.codes > 0
    elif isinstance(value, Factor):
        value = np.array([*([False, True] if value.kind == "logical" else value.levels), None], object)[value.codes]
    elif isinstance(value, np.ndarray):
        value = value.astype(float)
    return value[0] if isinstance(value, np.ndarray) and len(value) == 1 != n else value


def from_python(value: Any, name: str, source: Source) -> Value:
    """A constant of `env`, or what one of its functions returned. A Series as long as the data goes by label."""
    refusal = LinmodError(f"{name} must be a number, text or an array of them; got {type(value).__name__}.")
    if callable(value) or isinstance(value, Mapping | set):
        raise refusal
    if isinstance(value, pd.Series) and len(value) == source.n:
        value = source.align(name, value)
    try:
        if np.ndim(value) == 2:
            return numbered(np.array(value, dtype=float).T)
        series = pd.Series(value if np.ndim(value) else [value], copy=True)
    except TypeError, ValueError:
        raise refusal from None
    return read_column(plain_series(series), name).values
