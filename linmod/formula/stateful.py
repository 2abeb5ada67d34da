"""A user's `stateful_transform`: it fills its `_state` once, at the fit, and gets a copy of it for any later rows."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from linmod.formula.learned import Learn, State
from linmod.formula.syntax import Node
from linmod.formula.user_functions import UserFunction
from linmod.formula.values import Matrix, Value
from linmod.frames.source import Source


def is_stateful(function: Callable[..., Any]) -> bool:
    return getattr(function, "__is_stateful_transform__", False) is True


def call_stateful(
    function: Callable[..., Any], learn: Learn, node: Node, values: list[Any], by_row: tuple[bool, ...], source: Source
) -> Value:
    """Once its state is fixed it is tried as any other function, which shows what it forgot to store."""

    def first() -> State:
        learner = _WithState(function, by_row=by_row)
        learner.result(node, learner.arguments(values, by_row))
        return State(learner.last_state)

    state = learn(first)
    replayed = _WithState(function, state.first_rows, by_row, state.values)
    value = replayed.call(node, values, by_row, source)
    return Matrix(value.columns, replayed.names) if isinstance(value, Matrix) and replayed.names else value


@dataclass(eq=False)
class _WithState(UserFunction):
    by_row: tuple[bool, ...] = ()
    state: dict[str, Any] = field(default_factory=dict)
    # What the last call left.
    last_state: dict[str, Any] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)

    def _run(self, node: Node, arguments: list[Any], **more: Any) -> Any:
        self.last_state = copy.deepcopy(self.state)
        given = list(map(_as_formulaic_gives, arguments, self.by_row, strict=True))
        result = super()._run(node, given, _state=self.last_state)
        result = getattr(result, "__wrapped__", result)  # out of formulaic's FactorValues
        if not isinstance(result, Mapping | pd.DataFrame):
            return result
        columns = {str(key): np.asarray(column) for key, column in result.items() if not str(key).startswith("__")}
        self.names = list(columns)
        return np.column_stack(list(columns.values()))


def _as_formulaic_gives(argument: Any, by_row: bool) -> Any:
    """A column as a Series, whose `std` is not NumPy's; and constants as they are typed in Python."""
    if by_row:
        return pd.Series(argument) if np.ndim(argument) == 1 else argument
    if isinstance(argument, np.ndarray | np.generic):
        argument = argument.tolist()
    return int(argument) if isinstance(argument, float) and argument.is_integer() else argument
