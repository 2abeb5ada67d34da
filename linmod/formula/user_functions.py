"""The user's own functions and constants, held so that a model's answers cannot drift."""

import copy
from collections.abc import Callable, Collection, Mapping, Sized
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, FormulaError, LinmodError, listing
from linmod.formula.syntax import Node
from linmod.formula.values import Matrix, Value, numbered
from linmod.frames.arrow import plain_series
from linmod.frames.columns import read_column
from linmod.frames.factor import Factor
from linmod.frames.source import COPIED, Source

PART = 1000  # rows in one trial
FEW = 3


def held_env(env: Mapping[str, Any], used: Collection[str]) -> dict[str, Any]:
    """`env` may be all of `globals()`. What the formula does not use waits for `update`, and is copied if small."""
    held = {}
    for name, value in env.items():
        if callable(value):
            value = UserFunction(value)
        elif name in used and isinstance(value, Sized):
            value = copy.deepcopy(value)
        elif isinstance(value, list | np.ndarray | pd.Series | pd.DataFrame):
            value = value.copy() if (len(value) if isinstance(value, list) else value.size) <= COPIED else value
            value = value.copy(deep=False) if isinstance(value, pd.DataFrame) else value  # pandas copies on a write
        held[name] = value
    return held


class _Trial(NamedTuple):
    """The arguments of a call, and its result."""

    arguments: list[Any]
    by_row: tuple[bool, ...]
    result: np.ndarray

    def take(self, rows: np.ndarray) -> _Trial:
        arguments = [value[rows] if varies else value for value, varies in zip(self.arguments, self.by_row)]
        return _Trial(arguments, self.by_row, self.result[rows])

    def followed_by(self, other: _Trial) -> _Trial:
        """Rows go together only under the same constants, and a fold has its own mean(x)."""
        pairs = list(zip(self.arguments, other.arguments, self.by_row))
        if not all(varies or np.array_equal(one, two) for one, two, varies in pairs):
            return self
        arguments = [np.concatenate([one, two]) if varies else one for one, two, varies in pairs]
        return _Trial(arguments, self.by_row, np.concatenate([self.result, other.result]))


@dataclass(eq=False)
class UserFunction:
    """It is called again for new rows, chunks and folds, so a row must always give it the same value."""

    function: Callable[..., Any]
    first_rows: dict[tuple[str, tuple[bool, ...]], _Trial] = field(default_factory=dict)  # of each call in a formula

    def call(self, node: Node, values: list[Any], by_row: tuple[bool, ...], source: Source) -> Value:
        """`by_row` marks the arguments that come from columns."""
        arguments = self.arguments(values, by_row)
        result = self.result(node, arguments)
        value = from_python(result.array if isinstance(result, pd.Series) else result, node.label, source)
        if any(by_row) and source.n:
            whole = _Trial(arguments, by_row, np.atleast_1d(np.asarray(result)))
            try:
                self._check(node, whole, source.n)
            except FormulaError:
                # A vector of env that is as long as the data may be a variable rather than a constant.
                as_long = tuple(np.shape(argument)[:1] == (source.n,) for argument in arguments)
                if as_long == by_row:
                    raise
                self._check(node, whole._replace(by_row=as_long), source.n)
        return value

    @staticmethod
    def arguments(values: list[Any], by_row: tuple[bool, ...]) -> list[Any]:
        return list(map(_to_python, values, by_row, strict=True))

    def result(self, node: Node, arguments: list[Any]) -> Any:
        try:
            return self._run(node, arguments)
        except Exception as error:
            raise node.error(f"Your function {node.value} failed: {error!r}.") from error

    def _run(self, node: Node, arguments: list[Any], **more: Any) -> Any:
        """On copies, which the function may write to."""
        given = list(zip(node.keywords, map(copy.copy, arguments)))
        named = {key: value for key, value in given if key}
        return self.function(*(value for key, value in given if not key), **named, **more)

    def _check(self, node: Node, whole: _Trial, n: int) -> None:
        key = node.label, whole.by_row
        if len(whole.result) != n:
            raise _looks_beyond(node)
        if first := self.first_rows.get(key):
            if not self._repeats(node, first):
                raise node.error(
                    f"Your function {node.value} has changed since the fit: it gives other values for the same rows. "
                    "Pass what it reads from outside as an argument, through env, and fit again."
                )
            trials = [first.followed_by(whole.take(np.arange(min(n, FEW))))]
        else:
            shuffled = np.random.default_rng(0).choice(n, min(n, PART), replace=False)
            parts = [shuffled, *np.array_split(shuffled, min(n, 2)), *shuffled[:FEW, None]]
            trials = list(map(whole.take, parts))
        if not all(self._repeats(node, trial) for trial in trials):
            raise _looks_beyond(node)
        self.first_rows.setdefault(key, trials[0])

    def _repeats(self, node: Node, trial: _Trial) -> bool:
        try:
            again = np.asarray(self._run(node, trial.arguments)).reshape(trial.result.shape)
        except Exception:  # it needs more rows than these
            return False
        if again.dtype.kind != "f" or trial.result.dtype.kind != "f":
            missing = pd.isna(trial.result)
            return np.array_equal(missing, pd.isna(again)) and np.array_equal(again[~missing], trial.result[~missing])
        # Vectorised code may round the last few values of an array otherwise than the rest.
        rounding = 1000 * float(np.finfo(again.dtype).eps)
        size = abs(trial.result[np.isfinite(trial.result)]).max(initial=0)
        return np.allclose(again, trial.result, rtol=0, atol=rounding * size, equal_nan=True)


def _looks_beyond(node: Node) -> LinmodError:
    return node.error(
        f"Your function {node.value} makes a row depend on the other rows, or on chance, so new rows would not be "
        "treated as the fit's were. Use the formula's own mean, sd, scale or quantile, which the model remembers, "
        "or compute the column beforehand."
    )


def _to_python(value: Any, by_row: bool) -> Any:
    if isinstance(value, Matrix):
        return value.columns.T.copy()
    if isinstance(value, Factor) and value.kind == "logical" and (value.codes >= 0).all():
        value = value.codes > 0
    elif isinstance(value, Factor):
        value = np.array([*([False, True] if value.kind == "logical" else value.levels), None], object)[value.codes]
    elif isinstance(value, np.ndarray):
        value = value.astype(float)
    return value[0] if isinstance(value, np.ndarray) and len(value) == 1 and not by_row else value


def from_python(value: Any, name: str, source: Source) -> Value:
    """A constant of `env`, or what one of its functions returned. pandas objects as long as the data go by label."""
    if isinstance(value, Factor | Matrix):  # as a saved model has it
        return value
    refusal = LinmodError(f"{name} must be a number, text or an array of them; got {type(value).__name__}.")
    if callable(value) or isinstance(value, Mapping | set):
        raise refusal
    if isinstance(value, pd.Series) and len(value) == source.n:
        value = source.align(name, value)
    if isinstance(value, pd.DataFrame):
        return numbered(_frame_columns(value, name, source))
    try:
        if np.ndim(value) == 2:
            return numbered(np.array(value, dtype=float).T)
        series = pd.Series(value if np.ndim(value) else [value], copy=True)
    except TypeError, ValueError:
        raise refusal from None
    return read_column(plain_series(series), name).values


def _frame_columns(frame: pd.DataFrame, name: str, source: Source) -> np.ndarray:
    if len(frame) == source.n and not frame.index.equals(source.index):
        frame = frame.take(source.align(name, pd.Series(np.arange(source.n), frame.index)).to_numpy())
    try:
        return frame.to_numpy(float, na_value=np.nan).T
    except TypeError, ValueError:
        others = frame.select_dtypes(exclude=["number", "bool"]).columns
        raise DataError(f"{name} must hold numbers, and its columns {listing(others)} do not. Drop them.") from None


def column_names(value: Any) -> Collection[Any]:
    """Of a value of `env` that is a table."""
    return getattr(value, "column_names", getattr(value, "columns", []))  # Arrow's `columns` are the data
