"""Interpret an expression over the columns of a table. Nothing is passed to `eval`."""

import functools
import inspect
import itertools
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, listing, suggestion, warn
from linmod.formula import operators
from linmod.formula.contrasts import SCHEMES, Scheme
from linmod.formula.functions import CONSTANTS, FUNCTIONS
from linmod.formula.memory import Learn, Memory
from linmod.formula.syntax import Node
from linmod.formula.values import Matrix, Misuse, Value, categories, numbered, stretched, text
from linmod.frames.columns import Column, ColumnType, read_column, read_factor
from linmod.frames.factor import Factor
from linmod.frames.misread import text_fault
from linmod.frames.source import Source

MODULE = re.compile(r"^(np\.|numpy\.|math\.|\w+::)")
MAKES_FACTOR = {"factor", "as.factor", "ordered", "as.ordered", "C", "relevel"}
COMPATIBLE = {("text", "categories"), ("categories", "text"), ("categories", "numbers"), ("categories", "logicals")}


class Evaluator:
    """`types` records how each column was stored. Given those of a fit, it checks new rows against them."""

    def __init__(
        self, source: Source, memory: Memory, env: Mapping[str, Any], types: dict[str, ColumnType] | None = None
    ) -> None:
        self.source, self.memory, self.env = source, memory, env
        self.types = dict(types or {})

    def variable(self, node: Node) -> Value:
        """An expression that has one value for each row."""
        if node.kind == "name" and node.value not in self.env:
            return self._column(node.value)
        try:
            with np.errstate(all="ignore"):
                value = self._value(node)
        except RecursionError:
            raise node.error("The formula is nested too deeply. Simplify it.") from None
        if not isinstance(value, Value) or len(value) != self.source.n:
            raise node.error(f"{node.label} does not give one value for each of the {self.source.n} rows.")
        return value

    def argument(self, node: Node) -> Value:
        """The same, where a constant stands for every row."""
        if any(name in self.source or name not in CONSTANTS for name in node.names()):
            return self.variable(node)
        with np.errstate(all="ignore"):
            value = self._value(node)
        return stretched(value, self.source.n) if isinstance(value, Value) and len(value) == 1 else self.variable(node)

    def _column(self, name: str) -> np.ndarray | Factor:
        values, found = self.source.column(name)
        fitted = self.types.setdefault(name, found)
        if fitted in (found, "nothing") or (fitted, found) in COMPATIBLE or _is_empty(values):
            return values
        if fitted == "dates" and found == "text" and _is_iso(values):
            return operators.as_days(values)
        fault = found == "text" and text_fault(categories(values).levels, np.zeros(1), codes_allowed=False)
        raise DataError(
            f"Column {name!r} held {fitted} in the fit, but its type has changed: "
            f"it now holds {fault or f'{found}. Convert it to {fitted}'}."
        )

    def _value(self, node: Node) -> Any:
        while node.kind == "group":
            node = node.args[0]
        try:
            if node.kind == "name":
                return self._name(node.value)
            if node.kind == "number":
                return np.array([node.value])
            if node.kind == "text":
                return text([node.value])
            if node.kind == "call":
                return self._call(node)
            value = self._operand(node.args[0])
            if node.kind == "unary":
                return operators.unary(node.value, value)
            learn = self._learner(node)
            for operator, operand in zip(node.value, node.args[1:]):
                right = self._operand(operand)
                value = _watched(node, [value, right], operators.binary(learn, operator, value, right))
            return value
        except Misuse as misuse:
            raise node.error(f"Cannot compute {node.label[:200]}: {misuse}.") from None

    def _operand(self, node: Node) -> Value:
        value = self._value(node)
        if not isinstance(value, Value):
            raise Misuse(f"{node.label} is not a value")
        return value

    def _name(self, name: str) -> Any:
        if name not in self.source and name in self.env:
            return _from_python(self.env[name], name)
        if name not in self.source and name in CONSTANTS and name not in self.types:
            return CONSTANTS[name]
        return self._column(name)

    def _learner(self, node: Node) -> Learn:
        count = itertools.count()
        return lambda summarise: self.memory.recall((node.label, next(count)), summarise)

    def _call(self, node: Node) -> Any:
        if callable(self.env.get(node.value)):
            return self._call_users(node)
        name = MODULE.sub("", node.value)
        if name not in FUNCTIONS:
            raise node.error(
                f"Unknown function {node.value!r}.{suggestion(name, FUNCTIONS)} "
                f"To use one of your own, pass env={{{node.value!r}: function}}."
            )
        function = FUNCTIONS[name]
        if name == "cbind":
            names = [key or (arg.value if arg.kind == "name" else "") for key, arg in zip(node.keywords, node.args)]
            return function([self._operand(arg) for arg in node.args], names)
        signature = _signature(function)
        args: list[Any] = [self._learner(node)] if "learn" in signature.parameters else []
        named, values = {}, []
        for i, (keyword, arg) in enumerate(zip(node.keywords, node.args)):
            values.append(self._special(name, i, keyword, arg) or self._value(arg))
            if keyword:
                named[_parameter(keyword, signature)] = values[-1]
        # As in R, named arguments take their places first, and the others fill what is left.
        rest = [value for keyword, value in zip(node.keywords, values) if not keyword]
        for parameter in list(signature.parameters.values())[len(args) :]:
            if rest and parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
                args.append(named.pop(parameter.name) if parameter.name in named else rest.pop(0))
        try:
            bound = signature.bind(*args, *rest, **named)
        except TypeError:
            raise Misuse(f"{name} takes the arguments {listing(_r_names(signature))}") from None
        for key, value in bound.arguments.items():
            for one in value if isinstance(value, tuple) and not isinstance(value, Scheme) else [value]:
                optional = one is None and signature.parameters[key].default is None
                if key not in ("learn", "contr") and not isinstance(one, Value) and not optional:
                    raise Misuse(f"its argument {key} is not a value")
        return _watched(node, values, function(*bound.args, **bound.kwargs))

    def _special(self, function: str, position: int, keyword: str | None, arg: Node) -> Any:
        """Arguments that are not read as ordinary values: the name of a coding, and a column about to be a factor."""
        if function == "C" and (position == 1 or keyword == "contr") and keyword in (None, "contr"):
            word = str(arg.value).lower().removeprefix("contr.")
            if word in SCHEMES and arg.kind == "name":
                return Scheme(word)
            if word in SCHEMES and arg.kind == "call" and arg.value != "Treatment":
                base = dict(zip(arg.keywords, arg.args)).get("base")
                return Scheme(word, base and int(self._operand(base)[0]))  # type: ignore[index]
        if function in MAKES_FACTOR and position == 0 and arg.kind == "name" and arg.value in self.source:
            return read_factor(self.source.series(arg.value), arg.value)
        return None

    def _call_users(self, node: Node) -> Value:
        values = [
            (keyword, _to_python(self._value(arg), self.source.n)) for keyword, arg in zip(node.keywords, node.args)
        ]
        args, named = [value for key, value in values if not key], {key: value for key, value in values if key}
        try:
            result = self.env[node.value](*args, **named)
        except Exception as error:
            raise node.error(f"Your function {node.value} failed: {error!r}.") from error
        return _from_python(result, node.label)


@functools.cache
def _signature(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function)


def _r_names(signature: inspect.Signature) -> list[str]:
    return [name.strip("_").replace("_", ".") for name in signature.parameters if name != "learn"]


def _parameter(keyword: str, signature: inspect.Signature) -> str:
    """R lets a keyword be shortened, as in deg = 2."""
    wanted = keyword.lower().replace(".", "_")
    found = [name for name in signature.parameters if name.startswith(wanted) and name != "learn"]
    if wanted not in found and len(found) != 1:
        raise Misuse(f"it has no argument {keyword!r}; it takes {listing(_r_names(signature))}")
    return wanted if wanted in found else found[0]


def _watched(node: Node, inputs: list[Any], result: Any) -> Any:
    """Say so when a computation, such as log(-1), makes rows missing."""
    deliberate = node.value in ("ifelse", "np.where", "cut")
    if not deliberate and isinstance(result, np.ndarray) and len(result) > 1 and (made := np.isnan(result)).any():
        for value in inputs:
            if isinstance(value, np.ndarray | Factor) and len(value) in (1, len(made)):
                made &= value.codes >= 0 if isinstance(value, Factor) else ~np.isnan(value)
        if made.any():
            warn(f"{node.label} is not a number (NaN) in {made.sum()} rows, which count as missing.")
    return result


def _is_empty(values: np.ndarray | Factor) -> bool:
    return bool((values.codes < 0 if isinstance(values, Factor) else np.isnan(values)).all())


def _is_iso(values: np.ndarray | Factor) -> bool:
    return isinstance(values, Factor) and all(re.fullmatch(r"\d{4}-\d\d-\d\d([ T].+)?", v) for v in values.levels)


def _to_python(value: Any, n: int) -> Any:
    if isinstance(value, Matrix):
        return value.columns.T.copy()
    if isinstance(value, Factor):
        labels = [False, True] if value.kind == "logical" else value.levels
        value = np.array([*labels, None], dtype=object)[value.codes]
        value = value.astype(bool) if labels == [False, True] and None not in value else value
    elif isinstance(value, np.ndarray):
        value = value.astype(float)
    return value[0] if isinstance(value, np.ndarray) and len(value) == 1 != n else value


def _from_python(value: Any, name: str) -> Value:
    if getattr(value, "ndim", 1) == 2:
        return numbered(np.array(value, dtype=float).T)
    if callable(value) or isinstance(value, Mapping | set) or getattr(value, "ndim", 1) > 2:
        raise LinmodError(f"{name} must be a number, text or an array; got {type(value).__name__}.")
    column: Column = read_column(pd.Series(value if np.ndim(value) else [value], copy=True), name)
    return column.values
