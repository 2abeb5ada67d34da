"""The model frame: a formula's variables evaluated on a table, and the rows that a fit can use."""

import copy
import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from linmod.errors import DataError, FormulaError, LinmodError, check_choice, listing, warn
from linmod.formula.evaluate import Evaluator
from linmod.formula.memory import Levels, Memory
from linmod.formula.own import own_env
from linmod.formula.syntax import Node, parse_expression
from linmod.formula.terms import Terms, read_terms
from linmod.formula.values import Matrix, Misuse, Value, numbers
from linmod.frames.columns import ColumnType
from linmod.frames.deferred import Computed, as_name
from linmod.frames.factor import Factor
from linmod.frames.misread import backtick_hint, unquoted
from linmod.frames.source import Source

type Shape = Levels | list[str]  # of a factor, or the suffixes of a numeric variable's columns


@dataclass(frozen=True, eq=False)
class Spec:
    """What the user asked for. An array argument is a name that stands for a column added to the source."""

    terms: Terms
    weights: Node | None = None
    subset: Node | None = None
    offset: Node | None = None
    contrasts: Any = None
    na_action: str = "omit"
    env: Mapping[str, Any] = field(default_factory=dict)
    columns: tuple[str, ...] = ()  # of the table, used or not
    updated: bool = False  # so `contrasts` may name a factor that has left

    def __getstate__(self) -> dict[str, Any]:
        """Only what the formula uses of `env`, which may be all of `globals()`."""
        text = " ".join(node.label for node in self.expressions)
        return self.__dict__ | {"env": {name: value for name, value in self.env.items() if _mentions(text, name)}}

    @property
    def offsets(self) -> list[Node]:
        return [self.terms.variables[label] for label in self.terms.offsets] + ([self.offset] if self.offset else [])

    @property
    def expressions(self) -> list[Node]:
        given = (self.terms.response, *self.terms.variables.values(), self.weights, self.subset, self.offset)
        return [node for node in given if node is not None]

    @property
    def names(self) -> set[str]:
        """Of the columns and constants that it reads."""
        return {name for node in self.expressions for name in node.names()}


def _mentions(text: str, name: Any) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(str(name))}(?![\w.])", text))


def specify(
    formula: str,
    source: Source,
    *,
    weights: Any = None,
    subset: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
    reserved: Collection[str] = (),
) -> tuple[Spec, Source]:
    """`reserved` columns have another role, so `.` leaves them out."""
    check_choice("na_action", na_action, ("omit", "fail"))
    if env is not None and not isinstance(env, Mapping):
        raise LinmodError(f"env must be a dict of functions and constants by name; got {type(env).__name__}.")
    source.check_not_shifted()
    terms = _terms(formula, source, reserved)
    nodes = []
    for name, given in (("weights", weights), ("subset", subset), ("offset", offset)):
        node, source = argument(name, given, source)
        nodes.append(node)
    spec = Spec(terms, nodes[0], nodes[1], nodes[2], copy.deepcopy(contrasts), na_action, columns=source.names)
    return replace(spec, env=own_env(env, spec.names.difference(source.names))) if env else spec, source


def _terms(formula: str, source: Source, reserved: Collection[str]) -> Terms:
    try:
        terms = read_terms(formula, lambda: _dot_columns(source, reserved))
    except FormulaError as error:
        if hint := backtick_hint(formula, source.names):
            raise FormulaError(f"{error}\n{hint.lstrip()}") from None
        raise
    for name in unquoted(formula, [name for name in source.names if "-" in name]) if "-" in formula else ():
        # Where pre and test are columns too, pre-test would quietly fit pre alone.
        first, *taken_out = (part.strip() for part in name.split("-"))
        gone = {*terms.variables, *([] if terms.intercept else ["1"])}.difference(terms.predictors)
        if first in terms.variables and gone.issuperset(taken_out):
            raise FormulaError(
                f"In a formula, {name} is {first} with a term taken out.{backtick_hint(formula, [name])} "
                "To take a term out, put spaces around the minus."
            )
    for name in ("Unnamed: 0", ""):  # as pandas and the other readers call a column that has no header
        if f"`{name}`" in terms.variables and f"`{name}`" not in formula:
            raise DataError(
                f"The dot includes {name!r}, a row index saved in the file. Drop it, or use read_csv(..., index_col=0)."
            )
    return terms


def argument(name: str, given: Any, source: Source) -> tuple[Node | None, Source]:
    """An expression over the columns, or values for each row, as a node and a source that can evaluate it."""
    if given is None:
        return None, source
    given = source.resolve(name, as_name(given))
    if isinstance(given, str):
        return (Node("name", given, given) if given in source else parse_expression(given)), source
    label = given.label if isinstance(given, Computed) else name
    return Node("name", f"({name})", label), source.with_column(f"({name})", given)


def _dot_columns(source: Source, reserved: Collection[str]) -> tuple[str, ...]:
    """A separator at the end of each line of a file leaves an empty, unnamed column, which is not a variable."""
    unnamed = [name for name in source.names if not name or name.startswith("Unnamed: ")]
    empty = {name for name in unnamed if source.series(name).isna().all()}
    return tuple(itertools.filterfalse(empty.union(reserved).__contains__, source.variables))


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """Every array has one entry for each row of the source; `kept` marks the complete rows within the subset."""

    source: Source
    types: dict[str, ColumnType]
    values: dict[str, Value]
    response: np.ndarray | None
    offset: np.ndarray | None
    weights: np.ndarray | None
    chosen: np.ndarray | None  # by `subset`
    kept: np.ndarray
    dropped: int  # for missing values

    @property
    def used(self) -> np.ndarray:
        """The kept rows whose weight is not zero."""
        return self.kept if self.weights is None else self.kept & (self.weights > 0)

    def shapes(self, labels: list[str]) -> dict[str, Shape]:
        return {label: _shape(self.values[label], self.kept) for label in labels}

    def no_rows(self) -> DataError:
        if not self.source.n:
            return DataError("The data has no rows.")
        if self.chosen is not None and not self.chosen.any():
            return DataError("The subset selects no rows. Check its condition, and the spelling of any level in it.")
        named = self.values | {"the response": self.response, "the weights": self.weights, "the offset": self.offset}
        gaps = {label: int(is_missing(value).sum()) for label, value in named.items() if value is not None}
        worst = [f"{label}: {gaps[label]}" for label in sorted(gaps, key=lambda label: -gaps[label]) if gaps[label]]
        return DataError(
            f"There is no complete row among the {self.source.n}. Missing values in {', '.join(worst[:8])}. "
            "Leave out or fill the emptiest variables."
        )


def _shape(value: Value, rows: np.ndarray) -> Shape:
    if isinstance(value, Factor):
        return Levels.of(value, rows)
    return value.suffixes if isinstance(value, Matrix) else [""]


def model_frame(spec: Spec, source: Source, memory: Memory, types: dict[str, ColumnType] | None = None) -> ModelFrame:
    terms, evaluator = spec.terms, Evaluator(source, memory, spec.env, types)
    source.preload([node.value for node in terms.variables.values() if node.kind == "name"])
    response = terms.response and numeric("The response", terms.response, evaluator.variable(terms.response))
    values = {label: evaluator.variable(node) for label, node in terms.variables.items()}
    weights = spec.weights and numeric("The weights", spec.weights, evaluator.argument(spec.weights))
    offset = total_offset(spec, evaluator)
    _warn_of_slips(terms, values)
    _refuse_random_slopes(terms, source)

    checked = {label: values[label] for label in (*terms.predictors, *terms.offsets)}
    for given, vector in ((terms.response, response), (spec.weights, weights), (spec.offset, offset)):
        if given is not None and vector is not None:
            checked[given.label] = vector
    idle = [value for label, value in values.items() if label not in checked]
    chosen, candidates = None, np.ones(source.n, dtype=bool)
    if spec.subset:
        condition = _condition(spec.subset, evaluator.argument(spec.subset))
        chosen, candidates = condition.codes > 0, condition.codes != 0
        idle.append(condition)
    kept = candidates.copy()
    for value in idle:
        kept &= ~is_missing(value)
    kept = complete_rows(checked, kept, source)
    dropped = int(np.count_nonzero(candidates) - np.count_nonzero(kept))
    if dropped and spec.na_action == "fail":
        holed = [label for label, value in (values | checked).items() if (is_missing(value) & candidates).any()]
        raise DataError(f"{dropped} rows have missing values, in {listing(holed)}, and na_action is 'fail'.")
    if weights is not None and (negative := (weights < 0) & kept).any():
        raise DataError(
            f"The weights are negative in rows {listing(source.index[negative], 3)}. They must be 0 or more."
        )
    return ModelFrame(source, evaluator.types, values, response, offset, weights, chosen, kept, dropped)


def _warn_of_slips(terms: Terms, values: dict[str, Value]) -> None:
    if terms.echoed:
        warn(f"The response {terms.response_name} also stands on the right of the formula, and was dropped there.")
    for node in terms.powered:
        if isinstance(values.get(node.args[0].label), np.ndarray):
            warn(f"{node.label} is just {node.args[0].label}, as ^ crosses terms. For a power, write I({node.label}).")


def _refuse_random_slopes(terms: Terms, source: Source) -> None:
    """lme4's (x | g) is a logical 'or' to `lm`, which nobody means when g is more than 0 or 1."""
    for node in terms.variables.values():
        if node.kind == "chain" and node.value[0] in ("|", "||") and (name := node.args[-1].label) in source:
            group = source.column(name).values
            if isinstance(group, np.ndarray) and (group > 1).any():
                raise node.error(f"linmod fits no random effects. Give the group as a term, as in x * factor({name}).")


def total_offset(spec: Spec, evaluator: Evaluator) -> np.ndarray | None:
    parts = [numeric("The offset", node, evaluator.argument(node)) for node in spec.offsets]
    with np.errstate(invalid="ignore"):
        return sum(parts[1:], parts[0]) if parts else None


def numeric(role: str, node: Node, value: Value) -> np.ndarray:
    try:
        return numbers(value)
    except Misuse as misuse:
        way_out = "Fit one column at a time." if isinstance(value, Matrix) else "Convert it, or choose another."
        raise DataError(f"{role}, {node.label}, must be numeric, but {misuse}. {way_out}") from None


def _condition(node: Node, value: Value) -> Factor:
    if not isinstance(value, Factor) or value.kind != "logical":
        raise DataError(
            f"subset must be true or false for each row, such as 'x > 2' or a boolean array; {node.label} is not. "
            "To choose rows by position, pass data.iloc[...]."
        )
    return value


def is_missing(value: Value) -> np.ndarray:
    if isinstance(value, Factor):
        return value.codes < 0
    return np.isnan(value.columns).any(axis=0) if isinstance(value, Matrix) else np.isnan(value)


def complete_rows(values: Mapping[str, Value], among: np.ndarray, source: Source) -> np.ndarray:
    """Those of the rows that miss no value. An infinite value in one of them is an error."""
    finite = among.copy()
    suspect: dict[str, Value] = {}
    infinite = False
    for label, value in values.items():
        if isinstance(value, Factor):
            finite &= value.codes >= 0
            suspect[label] = value
            continue
        if isinstance(value, Matrix):
            bad = np.flatnonzero(~np.isfinite(value.columns).all(axis=0))
        else:
            bad = source.not_finite(label, value)
        if len(bad):
            finite[bad] = False
            suspect[label] = value
            infinite = infinite or bool(np.isinf(_at(value, bad)).any())
    if infinite:
        _refuse_infinities(suspect, np.flatnonzero(finite != among), source)
    return finite


def _refuse_infinities(values: Mapping[str, Value], rows: np.ndarray, source: Source) -> None:
    """Unless the row goes anyway, for a missing value."""
    taken = {label: _at(value, rows) for label, value in values.items()}
    innocent = np.any([np.isnan(part).any(axis=0) & ~np.isinf(part).any(axis=0) for part in taken.values()], axis=0)
    for label, part in taken.items():
        if (infinite := np.isinf(part).any(axis=0) & ~innocent).any():
            raise DataError(
                f"{label} is infinite in rows {listing(source.index[rows[infinite]], 3)}. "
                "Leave them out with subset=, make them missing, or change the transformation."
            )


def _at(value: Value, rows: np.ndarray) -> np.ndarray:
    if isinstance(value, Factor):
        return np.where(value.codes[None, rows] < 0, np.nan, 0.0)
    return value.columns[:, rows] if isinstance(value, Matrix) else value[None, rows]
