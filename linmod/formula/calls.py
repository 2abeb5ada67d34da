"""Pass arguments to one of our functions, by R's matching rules."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from linmod.errors import listing
from linmod.formula.learned import Learn
from linmod.formula.values import Misuse, Value

_signature = functools.cache(inspect.signature)


def call(
    name: str, function: Callable[..., Any], learn: Learn, keywords: Sequence[str | None], values: list[Any]
) -> Any:
    bound = matched(name, function, learn, keywords, values)
    return function(*bound.args, **bound.kwargs)


def matched(
    name: str, function: Callable[..., Any], learn: Learn | None, keywords: Sequence[str | None], values: list[Any]
) -> inspect.BoundArguments:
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
            if key not in ("learn", "contrasts") and not isinstance(one, Value) and not optional:
                raise Misuse(f"its argument {key} is not a value")
    return bound


def _usage(signature: inspect.Signature) -> str:
    return listing(name.strip("_").replace("_", ".") for name in signature.parameters if name != "learn")


def _parameter(keyword: str, signature: inspect.Signature) -> str:
    """R lets a keyword be shortened, as in deg = 2."""
    wanted = keyword.lower().replace(".", "_")
    found = [name for name in signature.parameters if name.startswith(wanted) and name != "learn"]
    if wanted not in found and len(found) != 1:
        raise Misuse(f"it has no argument {keyword!r}; it takes {_usage(signature)}")
    return wanted if wanted in found else found[0]
