"""The model frame: a formula's variables evaluated on a table, and the rows that a fit can use."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from linmod.errors import DataError, listing, warn
from linmod.formula.bar import crossed
from linmod.formula.evaluate import Evaluator
from linmod.formula.groups import Grouping, read_variable
from linmod.formula.learned import Learned, Levels
from linmod.formula.spec import Spec
from linmod.formula.syntax import Node
from linmod.formula.terms import Terms
from linmod.formula.values import Matrix, Misuse, Value, numbers
from linmod.frames.columns import ColumnType
from linmod.frames.factor import Factor
from linmod.frames.source import Source
from linmod.frozen import Frozen
from linmod.solve.absorber import Absorber

type Shape = Levels | list[str]  # of a factor, or the suffixes of a numeric variable's columns


class ModelFrame(Frozen):
    """Every array has one entry for each row of the source; `kept` marks the complete rows within the subset."""

    source: Source
    types: dict[str, ColumnType]
    values: dict[str, Value]
    response: np.ndarray | None  # with a row for each response, if there are several
    offset: np.ndarray | None
    weights: np.ndarray | None
    chosen: np.ndarray | None  # by `subset`
    kept: np.ndarray
    dropped: int  # for missing values
    absorbed: list[list[Factor]]  # the variables of each factor after the bar

    @property
    def used(self) -> np.ndarray:
        """The kept rows whose weight is not zero."""
        return self.kept if self.weights is None else self.kept & (self.weights > 0)

    @cached_property
    def _row_weights(self) -> np.ndarray | None:
        if self.weights is None and self.kept.all():
            return None
        return np.where(self.kept, 1.0 if self.weights is None else self.weights, 0.0)

    @cached_property
    def groupings(self) -> list[Grouping]:
        return [Grouping.of(variables, self._row_weights) for variables in self.absorbed]

    @cached_property
    def absorber(self) -> Absorber:
        weights = self._row_weights
        codes = [own.codes if weights is None else np.maximum(own.codes, 0) for own in self.groupings]
        return Absorber(codes, [own.totals for own in self.groupings], weights)

    def take(self, rows: np.ndarray) -> ModelFrame:
        """The rows at some positions, with the values that they have here."""

        def cut(value: Any) -> Any:
            if isinstance(value, Matrix):
                return Matrix(value.columns[:, rows], value.suffixes)
            return None if value is None else value.take(rows)

        vectors = {name: cut(getattr(self, name)) for name in ("response", "offset", "weights", "chosen", "kept")}
        values = {label: cut(value) for label, value in self.values.items()}
        absorbed = [list(map(cut, variables)) for variables in self.absorbed]
        return replace(self, source=self.source.take(rows), values=values, absorbed=absorbed, **vectors)

    def shapes(self, labels: list[str]) -> dict[str, Shape]:
        return {label: _shape(self.values[label], self.kept) for label in labels}

    def no_rows(self) -> DataError:
        if not self.source.n:
            return DataError("The data has no rows.")
        if self.chosen is not None and not self.chosen.any():
            return DataError("The subset selects no rows. Check its condition, and the spelling of any level in it.")
        named = self.values | {"the response": self.response, "the weights": self.weights, "the offset": self.offset}
        named |= {"an absorbed factor": max(itertools.chain(*self.absorbed), key=_gaps, default=None)}
        gaps = {label: _gaps(value) for label, value in named.items() if value is not None}
        worst = [f"{label}: {gaps[label]}" for label in sorted(gaps, key=lambda label: -gaps[label]) if gaps[label]]
        return DataError(
            f"There is no complete row among the {self.source.n}. Missing values in {', '.join(worst[:8])}. "
            "Leave out or fill the emptiest variables."
        )


def _gaps(value: Value) -> int:
    return int(np.count_nonzero(is_missing(value)))


def _shape(value: Value, rows: np.ndarray) -> Shape:
    if isinstance(value, Factor):
        return Levels.of(value, rows)
    return value.suffixes if isinstance(value, Matrix) else [""]


def model_frame(
    spec: Spec, source: Source, learned: Learned, types: dict[str, ColumnType] | None = None, *, several: bool = False
) -> ModelFrame:
    """A caller that can fit `several` responses says so."""
    terms, evaluator = spec.terms, Evaluator(source, learned, spec.env, types)
    source.expect(name for node in spec.expressions for name in node.names())
    source.preload([node.value for node in terms.variables.values() if node.kind == "name"])
    response = terms.response and _response(terms.response, evaluator.variable(terms.response), several)
    values = {label: evaluator.variable(node) for label, node in terms.variables.items()}
    weights = spec.weights and numeric("The weights", spec.weights, evaluator.argument(spec.weights))
    offset = total_offset(spec, evaluator)
    _warn_of_slips(terms, values)
    _refuse_random_slopes(terms, source)

    checked = {label: values[label] for label in (*terms.predictors, *terms.offsets)}
    checked |= by_label(spec, response, weights, offset)
    idle = [value for label, value in values.items() if label not in checked]
    absorbed = [[read_variable(variable, evaluator) for variable in crossed(node)] for node in terms.absorbed]
    checked |= absorbed_by_label(terms, absorbed)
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
    return ModelFrame(source, evaluator.types, values, response, offset, weights, chosen, kept, dropped, absorbed)


def _response(node: Node, value: Value, several: bool) -> np.ndarray:
    if isinstance(value, Matrix) and not several:
        raise DataError(
            f"The response, {node.label}, has several columns, which only lm() takes, and only from a table in memory. "
            "Fit one column at a time."
        )
    return value.columns if isinstance(value, Matrix) else numeric("The response", node, value)


def by_label(
    spec: Spec, response: np.ndarray | None, weights: np.ndarray | None, offset: np.ndarray | None
) -> dict[str, Value]:
    """Those that the model has, named as the user wrote them."""
    given = (spec.terms.response, response), (spec.weights, weights), (spec.offset, offset)
    found = {node.label: vector for node, vector in given if node is not None and vector is not None}
    return {label: vector if vector.ndim == 1 else Matrix(vector, []) for label, vector in found.items()}


def absorbed_by_label(terms: Terms, absorbed: list[list[Factor]]) -> dict[str, Value]:
    """Apart from any term of the same name."""
    nodes = itertools.chain.from_iterable(map(crossed, terms.absorbed))
    return {f"{node.label} (absorbed)": factor for node, factor in zip(nodes, itertools.chain(*absorbed))}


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
    missing = np.isnan(value.columns if isinstance(value, Matrix) else value)
    return missing if missing.ndim == 1 else missing.any(axis=0)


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
        missing = value.codes[None, rows] < 0
        return np.where(missing, np.nan, 0.0)
    return value.columns[:, rows] if isinstance(value, Matrix) else value[None, rows]
