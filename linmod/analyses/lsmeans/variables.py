"""The variables of a reference grid, and the values that each takes."""

import functools
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, as_list, listing, suggestion
from linmod.fit import Fit, OnRows, Sample
from linmod.fit.digest import Digest
from linmod.formula.evaluate import MAKES_FACTOR
from linmod.formula.learned import Levels, Moments
from linmod.formula.syntax import Node
from linmod.formula.term_names import split_names, squeezed
from linmod.formula.terms import Term
from linmod.formula.values import numbers
from linmod.frames.columns import read_column, read_factor
from linmod.frames.factor import Factor, level_text
from linmod.frozen import Frozen

NUMERIC = ("numbers", "dates", "durations")


class Values(NamedTuple):
    """`values` are level names or numbers. `levels` are all those of a column that expressions read as a factor."""

    values: list[Any]
    type: str = "numbers"
    levels: list[str] | None = None

    @property
    def labels(self) -> list[str]:
        return [level_text(value) for value in self.values]

    def column(self, positions: np.ndarray) -> Any:
        """The values at some positions, stored as in the data."""
        values = np.array(self.values)[positions]
        if self.type in NUMERIC:
            return values.astype(float)
        if self.type == "categories":
            return pd.Categorical(values, self.levels, ordered=True)
        return values == "TRUE" if self.type == "logicals" else values


class GridVariables(Frozen):
    """Keyed by the name of a column, or by the label of a factor such as cut(x, 3) that is not simply a column."""

    varying: dict[str, Values]
    fixed: dict[str, float]  # the covariates that have one value
    names: dict[str, str]  # the variable of each factor of the model, by label
    offset: float  # the mean of the `offset` argument

    def is_factor(self, name: str) -> bool:
        return name in self.varying and self.varying[name].levels is not None

    def read_by(self, node: Node) -> list[str]:
        if node.label in self.names:
            return [self.names[node.label]]
        return [name for name in node.names() if name in self.varying]


class Predictors:
    """The columns and factors that a model's LS-means depend on, and the names that users may call them by."""

    def __init__(self, fit: OnRows) -> None:
        self.fit, blueprint = fit, fit.blueprint
        self.nodes = [fit.terms.variables[label] for label in (*fit.terms.predictors, *fit.terms.offsets)]
        made = {name for node in self.nodes for name in _made_factors(node) if name not in blueprint.spec.env}
        self.types = dict.fromkeys(made, "categories") | blueprint.types
        self.factors = {node.label: self._column_of(node) for node in self.nodes if node.label in blueprint.codings}
        self.known = {name: name for node in self.nodes for name in node.names() if name in self.types} | self.factors

    @property
    def columns(self) -> list[str]:
        """The columns of the data that the terms read, in their order."""
        nodes = map(self.fit.terms.variables.__getitem__, self.fit.terms.predictors)
        return list(dict.fromkeys(name for node in nodes for name in node.names() if name in self.types))

    def resolve(self, name: Any) -> str:
        spellings = {squeezed(key): name for key, name in self.known.items()}
        if found := self.known.get(str(name)) or spellings.get(squeezed(str(name))):
            return found
        raise LinmodError(
            f"The model has no predictor {name!r}.{suggestion(str(name), self.known)} "
            f"Its predictors: {listing(dict.fromkeys(self.known.values()), 12) or 'none'}."
        )

    def split(self, given: Any) -> list[str]:
        """From a list of names, or names joined by : or *."""
        if isinstance(given, str) and given not in self.known:
            given = split_names(given)
        return [self.resolve(name) for name in as_list(given)]

    def shown(self, name: str, value: Any) -> Any:
        """A date as users write it, rather than as its count of days."""
        if self.types.get(name) != "dates" or isinstance(value, str) or abs(value) > 700_000:  # about the year 1
            return value
        return level_text(pd.Timestamp(np.datetime64(round(value * 86_400), "s")))

    def read_by(self, term: Term, variables: GridVariables) -> list[str]:
        """The variables of a grid on which a term depends."""
        found: list[str] = []
        for node in map(self.fit.terms.variables.__getitem__, term):
            own = variables.names.get(node.label)
            found += [own] if own else filter(self.types.__contains__, node.names())
        return list(dict.fromkeys(found))

    def asked(self, at: Mapping[Any, Any] | None) -> dict[str, Any]:
        if not isinstance(at, Mapping | None):
            raise LinmodError(f"at must be a dict of values by variable, such as {{'x': 2}}; got {type(at).__name__}.")
        return {self.resolve(name): values for name, values in (at or {}).items()}

    def hidden(self, variables: GridVariables, shown: Collection[str]) -> tuple[dict[str, Any], list[str]]:
        """Of the variables that a table does not show: those held at a value, and those averaged over."""
        others = {name: own.values for name, own in variables.varying.items() if name not in shown}
        held = variables.fixed | {name: values[0] for name, values in others.items() if len(values) == 1}
        averaged = [name for name in others if name not in held]
        return {name: self.shown(name, value) for name, value in held.items()}, averaged

    def on_grid(self, shown: list[str], at: Mapping[Any, Any] | None) -> GridVariables:
        blueprint, asked = self.fit.blueprint, self.asked(at)
        names = {label: name for label, name in self.factors.items() if self._varies_alone(label, [*shown, *asked])}
        varying = {}
        for label, name in names.items():
            levels = blueprint.codings[label].levels
            varying[name] = Values(levels, self.types.get(name, "text"), levels)
        read = [name for node in self.nodes if node.label not in names for name in node.names()]
        if idle := [name for name in [*shown, *asked] if name not in varying and name not in read]:
            raise LinmodError(f"{idle[0]} enters the model only through {listing(names)}. Name that factor instead.")
        needed = [name for name in dict.fromkeys(read) if name in self.types and name not in varying]
        varying |= _typical(
            self.fit, {name: self.types[name] for name in needed}, [name for name in shown if name not in asked]
        )
        varying |= {name: _chosen(name, varying[name], values) for name, values in asked.items()}
        single = [name for name in needed if varying[name].levels is None and len(varying[name].values) == 1]
        fixed = {name: varying.pop(name).values[0] for name in single if name not in shown}
        return GridVariables(varying, fixed, names, mean_offset(self.fit))

    def _varies_alone(self, label: str, asked: list[str]) -> bool:
        """Otherwise the factor is computed from its columns: x > 3 follows x, as does cut(x, 3) when x is asked for."""
        node, shape = self.fit.terms.variables[label], self.fit.blueprint.shapes[label]
        if self.factors[label] != label or node.kind == "name" or label in asked:
            return True
        follows = any(name in asked or name in self.factors.values() for name in node.names())
        return not follows and isinstance(shape, Levels) and shape.kind != "logical"

    def _column_of(self, node: Node) -> str:
        """The column whose values are a factor's levels, as in `a` or `factor(k)`; else the factor's label."""
        inner = node
        while inner.kind == "call" and inner.value in MAKES_FACTOR and inner.args:
            if "labels" in inner.keywords or (inner.value != "C" and inner.keywords.count(None) > 2):
                break
            inner = inner.args[0]
        return inner.value if inner.kind == "name" and inner.value in self.types else node.label


def _made_factors(node: Node) -> list[str]:
    """The columns that go straight into factor() and the like, whose type the fit does not record."""
    direct = node.args[:1] if node.kind == "call" and node.value in MAKES_FACTOR else ()
    return [arg.value for arg in direct if arg.kind == "name"] + [name for a in node.args for name in _made_factors(a)]


def _typical(fit: OnRows, types: dict[str, str], shown: list[str]) -> dict[str, Values]:
    """The levels or the mean of some columns. The triangle has the mean of an ordinary, unweighted predictor."""
    blueprint, typical = fit.blueprint, {}
    if isinstance(fit, Fit) and fit.terms.intercept and blueprint.spec.weights is None:
        triangle = fit.plain.triangle
        means = triangle.r[0] / triangle.r[0, 0] + triangle.shift
        plain = {layout.term: layout.columns.start for layout in blueprint.layouts}
        for name in set(types).difference(shown):
            if (name,) in plain and types[name] in NUMERIC:
                typical[name] = Values([float(means[plain[name,]])], types[name])
    if rest := [name for name in types if name not in typical]:
        for name, summary in zip(rest, summaries_of(fit, rest)):
            if isinstance(summary, Levels):
                typical[name] = Values(summary.present, types[name], summary.all)
            else:
                typical[name] = Values(_two_values(name, summary) if name in shown else [summary.mean], types[name])
    return {name: typical[name] for name in types}


def column_of(sample: Sample, name: str) -> np.ndarray | Factor:
    """A column of the data. One that only `factor()` reads has no recorded type."""
    source = sample.frame.source
    return source.column(name).values if name in sample.blueprint.types else read_factor(source.series(name), name)


def summaries_of(fit: OnRows, names: list[str]) -> list[Any]:
    """The levels or the moments of some columns, over the rows of the fit."""
    if isinstance(fit.rows, Digest) and fit.rows.columns.keys() >= set(names):
        return [fit.rows.columns[name] for name in names]
    return fit.merged(functools.partial(_summaries, names), _merge_each)


def _merge_each(summaries: list[Any], later: list[Any]) -> list[Any]:
    return [one.merge(other) for one, other in zip(summaries, later)]


def _summaries(names: list[str], sample: Sample) -> list[Any]:
    kept, columns = sample.frame.kept, [column_of(sample, name) for name in names]
    return [Levels.of(one, kept) if isinstance(one, Factor) else Moments.of(one[kept].astype(float)) for one in columns]


def mean_offset(fit: OnRows) -> float:
    """Of the `offset` argument."""
    if not fit.blueprint.spec.offset:
        return 0.0
    if isinstance(fit.rows, Digest):
        return fit.rows.offset
    return fit.merged(_offset, Moments.merge).mean


def with_offset_as_term[M: OnRows](model: M) -> M:
    """For predictions, where `offset=` follows its columns. LS-means take its mean, as emmeans does."""
    spec, node = model.blueprint.spec, model.blueprint.spec.offset
    if node is None or node.is_array:
        return model
    terms = replace(
        spec.terms, variables=spec.terms.variables | {node.label: node}, offsets=(*spec.terms.offsets, node.label)
    )
    return replace(model, blueprint=replace(model.blueprint, spec=replace(spec, terms=terms, offset=None)))


def _offset(sample: Sample) -> Moments:
    spec, frame = sample.blueprint.spec, sample.frame
    assert spec.offset is not None
    values = sample.blueprint.evaluator(frame.source).argument(spec.offset)
    return Moments.of(numbers(values)[frame.kept])


def _two_values(name: str, moments: Moments) -> list[float]:
    if not moments.has_two_values:
        raise LinmodError(
            f"{name} is numeric, so it has no levels. Choose values with at={{{name!r}: [...]}}, "
            f"or fit the model with factor({name})."
        )
    return sorted({float(moments.low), float(moments.high)})


def _chosen(name: str, known: Values, given: Any) -> Values:
    values = pd.Series(as_list(given)).drop_duplicates()
    if known.levels is not None:
        labels = [level_text(value) for value in values]
        if not labels or not set(labels) <= set(known.values):
            raise DataError(f"at must give levels of {name}, which are {listing(known.values, 20)}; got {given!r:.80}.")
        return known._replace(values=labels)
    if known.type == "dates" and values.dtype.kind == "O":
        values = pd.to_datetime(values, errors="coerce", format="ISO8601")
    found = read_column(values, name).values
    if isinstance(found, Factor) or not len(found) or not np.isfinite(found).all():
        raise DataError(f"at must give finite {known.type} for {name}; got {given!r:.80}.")
    return known._replace(values=found.tolist())
