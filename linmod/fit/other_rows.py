"""A pass over other data than a model's own, which has the response too: rows to validate it on."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from linmod.errors import DataError, listing
from linmod.fit.lazy_tables import by_size
from linmod.fit.sample import Sample
from linmod.formula.blueprint import Blueprint, NewRows
from linmod.formula.spec import Spec
from linmod.frames.partitions import as_partitions
from linmod.frames.queries import as_query
from linmod.frames.source import Source

type OfRows[T] = Callable[[NewRows, Sample], T]


def over_other_rows[T](blueprint: Blueprint, data: Any, function: OfRows[T], merge: Callable[[T, T], T]) -> T:
    """A function of each chunk, merged. The rows have weights if those were an expression, and no subset applies."""
    spec = for_other_rows(blueprint.spec)
    if isinstance(data, Source):
        return _on_source(blueprint, spec, function, data)
    if query := as_query(data):
        return by_size(query, [spec], {}, partial(over_other_rows, blueprint, function=function, merge=merge))
    on_source = partial(_on_source, blueprint, spec, function)
    partitions = as_partitions(data)
    return partitions.reduce(on_source, merge, spec.names) if partitions else on_source(Source(data))


def for_other_rows(spec: Spec) -> Spec:
    weights = None if spec.weights and spec.weights.value == "(weights)" else spec.weights
    spec = replace(spec, weights=weights, subset=None)
    if stale := spec.per_row.intersection(spec.env, spec.names).difference(spec.columns):
        raise DataError(
            f"{listing(sorted(stale))} came from env for the model's own rows, and cannot follow other data. "
            "Make it a column of both tables, and fit again."
        )
    return spec


def _on_source[T](blueprint: Blueprint, spec: Spec, function: OfRows[T], source: Source) -> T:
    return function(blueprint.new_rows(source), Sample.replayed(blueprint, source, spec))


def check_some_row(weight: float) -> None:
    if not weight:
        raise DataError("The validation data has no complete row of positive weight.")
