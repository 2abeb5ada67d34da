"""Interpret an expression over the columns of a table. Nothing is passed to `eval`."""

import functools
import itertools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from linmod.errors import DataError, suggestion, warn
from linmod.formula import borrowed, operators
from linmod.formula.calls import call
from linmod.formula.contrasts import SCHEMES, Scheme
from linmod.formula.functions import CONSTANTS, FUNCTIONS
from linmod.formula.learned import Learn, Learned, Members
from linmod.formula.stateful import call_stateful, is_stateful
from linmod.formula.syntax import Node
from linmod.formula.user_functions import UserFunction, from_python
from linmod.formula.values import Misuse, Value, categories, stretched, text
from linmod.frames.columns import ColumnType, read_factor, time_zone
from linmod.frames.factor import Factor
from linmod.frames.lazy import require_order
from linmod.frames.misread import backtick_hint
from linmod.frames.source import Source
from linmod.frames.text import Text

MODULE = re.compile(r"^(np\.|numpy\.|math\.|\w+::)")
MAKES_FACTOR = {"factor", "as.factor", "ordered", "as.ordered", "C", "relevel", "addNA", "droplevels"}
COMPATIBLE = {("text", "categories"), ("categories", "text"), ("categories", "numbers"), ("categories", "logicals")}


class Evaluator:
    """`types` records how each column was stored. Given those of a fit, it checks new rows against them."""

    def __init__(
        self, source: Source, learned: Learned, env: Mapping[str, Any], types: dict[str, ColumnType] | None = None
    ) -> None:
        self.source, self.learned, self.env = source, learned, env
        self.known: tuple[str, ...] = ()  # the fit's other columns, which are not misspellings
        self.types, self._replaying = dict(types or {}), types is not None

    def variable(self, node: Node) -> Value:
        """An expression that has one value for each row."""
        if node.kind == "name" and node.value not in self.env:
            return self._column(node)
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

    def _column(self, node: Node) -> np.ndarray | Factor:
        name = node.value
        if name not in self.source:
            raise self.source.lacks(name, node.text, [*self.types, *self.known])
        values, found = self.source.column(name)
        fitted = self.types.setdefault(name, found)
        if fitted in (found, "nothing") or (fitted, found) in COMPATIBLE or _is_empty(values):
            return values
        if fitted == "dates" and found == "text" and operators.is_iso(values):
            return operators.as_days(values)
        fault = found == "text" and (entries := Text.of(categories(values))).is_mostly_digits() and entries.fault()
        raise DataError(
            f"Column {name!r} held {fitted} in the fit, but its type has changed: "
            f"it now holds {fault or f'{found}. Convert it to {fitted}'}."
        )

    def _value(self, node: Node) -> Any:
        value = self._compute(node)
        if not self.source.ordered and isinstance(value, Value) and len(value) == self.source.n > 1:
            require_order(self._reads_a_column(node), node.label[:200])
        return value

    def _compute(self, node: Node) -> Any:
        while node.kind == "group":
            node = node.args[0]
        try:
            if node.kind == "name":
                return self._name(node)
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
                if operator == "%in%" and self._reads_a_column(operand):
                    right = learn(functools.partial(Members.of, right)).value()
                if operator in operators.COMPARISONS:
                    value, right = (
                        self._beside(node.args[0], value, operand),
                        self._beside(operand, right, node.args[0]),
                    )
                value = _watched(node, [value, right], operators.binary(learn, operator, value, right))
            return value
        except Misuse as misuse:
            raise node.error(f"Cannot compute {node.label[:200]}: {misuse}.") from None

    def _operand(self, node: Node) -> Value:
        value = self._value(node)
        if not isinstance(value, Value):
            raise Misuse(f"{node.label} is not a value")
        return value

    def _reads_a_column(self, node: Node) -> bool:
        return any(name in self.source for name in node.names())

    def _name(self, node: Node) -> Any:
        name = node.value
        # New rows may bring a column named like a constant of the fit, which must not take its place.
        if name not in self.types and (self._replaying or name not in self.source):
            if name in self.env:
                return from_python(self.env[name], name, self.source)
            if name in CONSTANTS:
                return CONSTANTS[name]
        return self._column(node)

    def _beside(self, node: Node, value: Value, other: Node) -> Value:
        """One side of a comparison. A date is read in the time zone of the column on the other side."""
        if node.kind != "text" or other.kind != "name" or self.types.get(other.value) != "dates":
            return self._as_stored(node, value)
        return operators.as_days(value, time_zone(self.source.series(other.value)))

    def _learner(self, node: Node) -> Learn:
        count = itertools.count()
        return lambda summarise: self.learned.recall((node.label, next(count)), summarise)

    def _call(self, node: Node) -> Any:
        if isinstance(function := self.env.get(node.value), UserFunction):
            given = [self._value(arg) for arg in node.args]
            by_row = tuple(map(self._is_by_row, node.args, given, strict=True))
            if is_stateful(function.function):
                return call_stateful(function.function, self._learner(node), node, given, by_row, self.source)
            return function.call(node, given, by_row, self.source)
        name = node.value if node.value in FUNCTIONS else MODULE.sub("", node.value)
        if name == "Error":
            raise node.error("Error() makes strata, which only linmod.aov fits: aov('y ~ a + Error(block)', data).")
        if name == "lag":
            raise node.error("lag() reads other rows, which new data would lack. Make the column with .shift() first.")
        if name not in FUNCTIONS:
            hint = backtick_hint(node.text, [other for other in self.source.names if node.value in other])
            own = f" To use one of your own, pass env={{{node.value!r}: function}}."
            raise node.error(f"Unknown function {node.value!r}.{hint or suggestion(name, FUNCTIONS) + own}")
        if name == "cbind":
            names = [key or (arg.value if arg.kind == "name" else "") for key, arg in zip(node.keywords, node.args)]
            return FUNCTIONS[name]([self._operand(arg) for arg in node.args], names)
        values = []
        for position, (keyword, arg) in enumerate(zip(node.keywords, node.args)):
            special = self._special(name, position, keyword, arg)
            values.append(self._value(arg) if special is None else special)
        chosen = borrowed.bs if name == "bs" and not borrowed.OWN_TO_BS.isdisjoint(node.keywords) else FUNCTIONS[name]
        return _watched(node, values, call(name, chosen, self._learner(node), node.keywords, values))

    def _is_by_row(self, node: Node, value: Any) -> bool:
        return isinstance(value, Value) and len(value) == self.source.n and self._reads_a_column(node)

    def _as_stored(self, node: Node, value: Any) -> Any:
        """What comes from float32 columns alone has no more digits than they, to compare or to name a level by."""
        columns = [self.source.column(name).values for name in node.names() if name in self.types]
        single = columns and all(getattr(column, "dtype", None) == np.float32 for column in columns)
        return value.astype(np.float32) if single and isinstance(value, np.ndarray) else value

    def _special(self, function: str, position: int, keyword: str | None, arg: Node) -> Any:
        """Arguments that are not read as ordinary values: the name of a coding, and a column about to be a factor."""
        if function == "C" and (keyword in ("contr", "contrasts") or (position == 1 and not keyword)):
            word = str(arg.value).lower().removeprefix("contr.").replace("sdif", "diff")
            return Scheme(word) if word in SCHEMES and not arg.args else None
        first = function in MAKES_FACTOR and position == 0
        if (first or (function == "interaction" and not keyword)) and arg.kind == "name" and arg.value in self.source:
            factor = read_factor(self.source.series(arg.value), arg.value)
            return factor if first or factor.order == "value" else None
        return self._as_stored(arg, self._value(arg)) if first else None


def _watched(node: Node, inputs: list[Any], result: Any) -> Any:
    """Say so when a computation, such as log(-1), makes rows missing."""
    deliberate = node.value in ("ifelse", "np.where", "cut", "c")
    if not deliberate and isinstance(result, np.ndarray) and len(result) > 1 and (made := np.isnan(result)).any():
        for value in inputs:
            if isinstance(value, np.ndarray | Factor) and len(value) in (1, len(made)):
                made &= value.codes >= 0 if isinstance(value, Factor) else ~np.isnan(value)
        if made.any():
            warn(f"{node.label} is not a number (NaN), and so counts as missing", rows=int(made.sum()))
    return result


def _is_empty(values: np.ndarray | Factor) -> bool:
    return bool((values.codes < 0 if isinstance(values, Factor) else np.isnan(values)).all())
