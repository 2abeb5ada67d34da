"""What is left of a formula and of its rows once everything that tells of single rows has gone."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np

from linmod.analyses.lsmeans.frequencies import frequencies, tallied
from linmod.analyses.lsmeans.variables import Predictors, mean_offset, summaries_of
from linmod.errors import LinmodError
from linmod.fit import Fit, OnRows
from linmod.fit.digest import Counts, Digest
from linmod.formula.blueprint import Blueprint
from linmod.formula.contrasts import requested, scheme_name
from linmod.formula.learned import Learned, Levels, Moments, State
from linmod.formula.polynomials import Recurrence
from linmod.formula.spec import Spec
from linmod.formula.syntax import Node
from linmod.formula.user_functions import from_python
from linmod.frames.factor import Factor, Order
from linmod.frames.source import Source

MOST_LEVELS = 100  # of text that is not a factor of the model
MOST_FAMILIES = 50  # sets of factors, up to which each pair of them is counted
WITHOUT_EXTREMES = {"scale", "center", "standardize", "mean", "sum", "sd", "var"}  # functions that need no range


def predicting_nodes(spec: Spec) -> dict[str, Node]:
    """By label, every part of the expressions that are evaluated on new rows."""
    terms = spec.terms
    assert terms.response is not None
    return parts_of([terms.response, *map(terms.variables.__getitem__, terms.predictors), *spec.offsets])


def parts_of(nodes: list[Node]) -> dict[str, Node]:
    found = {}
    while nodes:
        node = nodes.pop()
        found[node.label] = node
        nodes += node.args
    return found


def stripped(blueprint: Blueprint, nobs: int) -> Blueprint:
    """Each factor carries its coding, which is then never worked out again."""
    spec, nodes = blueprint.spec, predicting_nodes(blueprint.spec)
    summaries = {
        key: _summary(summary, nodes[key[0]], spec, nobs)
        for key, summary in blueprint.learned.summaries.items()
        if key[0] in nodes
    }
    shapes = {label: blueprint.shapes[label] for label in spec.terms.predictors}
    for label, coding in blueprint.codings.items():
        shapes[label] = replace(_occurring(cast(Levels, shapes[label])), contrasts=coding)
    names = spec.names
    columns = tuple(filter(names.__contains__, spec.columns))
    bare = replace(
        spec,
        contrasts=_contrasts(blueprint),
        env=_constants(spec, nodes),
        columns=columns,
        per_row=spec.per_row & names,
    )
    types = {name: kind for name, kind in blueprint.types.items() if name in names}
    return replace(blueprint, spec=bare, learned=Learned(summaries), types=types, shapes=shapes)


def _contrasts(blueprint: Blueprint) -> Any:
    """As they were asked for, should the model be fitted again."""
    given = blueprint.spec.contrasts
    if isinstance(given, str | None):
        return given and scheme_name(given)
    asked = requested(given, list(blueprint.codings), strict=False)
    return {
        label: scheme_name(own) if isinstance(own, str) else blueprint.codings[label] for label, own in asked.items()
    }


def _constants(spec: Spec, nodes: Mapping[str, Node]) -> dict[str, Any]:
    """Of those that only `subset` or `weights` reads, single numbers alone: a list there may name rows."""
    needed, found = {node.value for node in nodes.values() if node.kind == "name"}, dict[str, Any]()
    for name in sorted(spec.names.intersection(spec.env).difference(spec.columns, spec.per_row)):
        value = spec.env[name]
        if isinstance(value, Real) and not isinstance(value, bool):
            found[name] = float(value)
        elif name in needed and not callable(value):
            found[name] = from_python(value, name, Source({}))
    return found


def _summary(summary: Any, node: Node, spec: Spec, nobs: int) -> Any:
    if isinstance(summary, Levels):
        return _in_order(summary, summary.all)
    if isinstance(summary, Recurrence):
        return replace(summary, distinct=np.arange(len(summary.distinct)))  # only their number matters
    if isinstance(summary, Moments) and node.kind == "call" and node.value in WITHOUT_EXTREMES:
        return replace(summary, low=math.nan, high=math.nan)
    if isinstance(summary, State) and node.value in spec.env and _longest(summary.values) >= nobs:
        raise LinmodError(
            f"The state of {node.label} has a value for each row, and a saved model holds no rows. "
            "Let the function keep only the summaries that it needs."
        )
    return summary


def _longest(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return max([len(value), *map(_longest, value)])
    return max(np.shape(value), default=0)


def _in_order(levels: Levels, names: list[str]) -> Levels:
    counts = dict(zip(levels.names, levels.counts.tolist()))
    order: Order = "given" if levels.order == "given" else "present"
    return Levels(names, np.array([counts[name] for name in names], dtype=np.intp), levels.kind, order)


def _occurring(levels: Levels) -> Levels:
    """A category without rows may name someone who was left out. Those of a scale are needed for its order."""
    return _in_order(levels, levels.all if levels.kind in ("logical", "ordered") else levels.present)


def digest_of(model: OnRows, nobs: int) -> Digest:
    """What LS-means and effects take from the rows."""
    if isinstance(model.rows, Digest):
        return model.rows
    predictors = Predictors(model)
    names = [name for name in predictors.known if name in predictors.types and name not in predictors.factors.values()]
    columns: dict[str, Levels | Moments] = {}
    for name, summary in zip(names, summaries_of(model, names) if names else []):
        if isinstance(summary, Moments):
            columns[name] = summary.rounded()
        elif summary.kind == "logical" or summary.count <= min(MOST_LEVELS, nobs / 2):  # else it may identify rows
            columns[name] = _occurring(summary)
    digest = Digest(columns, mean_offset(model))
    if len(columns) < len(names) or not isinstance(model, Fit):
        return digest
    return replace(digest, counts=_margins(model, Predictors(replace(model, rows=digest))))


def _margins(fit: Fit, predictors: Predictors) -> list[Counts]:
    """The counts for the factors of any two terms, which X'X holds already. Those for all would list the rows."""
    variables = predictors.on_grid([], None)
    read = {frozenset(filter(variables.is_factor, predictors.read_by(term, variables))) for term in fit.terms.terms}
    families = [names for names in read if names and not any(names < other for other in read)]
    if not families:
        return []
    if 1 < len(families) <= MOST_FAMILIES:
        families = [one | other for one, other in itertools.combinations(families, 2)]
    (whole,) = frequencies(fit, variables).tables
    factors = {name: factor.recode(factor.present()) for name, factor in whole.factors.items()}
    return [_margin(factors, names, whole.weights) for names in sorted(map(sorted, set(families)))]


def _margin(factors: dict[str, Factor], names: list[str], weights: np.ndarray) -> Counts:
    """Its cells go in the order of their levels, as that of their first rows would tell of those rows."""
    found = tallied({name: factors[name] for name in names}, weights, len(weights))
    order = np.lexsort([factor.codes for factor in found.factors.values()])
    return Counts({name: factor.take(order) for name, factor in found.factors.items()}, found.weights[order])
