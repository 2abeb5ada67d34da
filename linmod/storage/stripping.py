"""What is left of a formula once everything that tells of single rows has gone."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np

from linmod.errors import LinmodError
from linmod.fit import OnRows
from linmod.formula.blueprint import Blueprint
from linmod.formula.contrasts import requested, scheme_name
from linmod.formula.learned import Learned, Levels, Members, Moments, State
from linmod.formula.polynomials import Recurrence
from linmod.formula.spec import Spec
from linmod.formula.syntax import Node
from linmod.formula.user_functions import from_python
from linmod.frames.source import Source
from linmod.storage.levels import ABSENT, in_order, occurring, without_absent

FEW_VALUES = 10  # that a function may keep, however few the rows
WITHOUT_EXTREMES = {"scale", "center", "standardize", "mean", "sum", "sd", "var"}  # functions that need no range


def parts_of(nodes: list[Node]) -> dict[str, Node]:
    """By label, every part of some expressions."""
    found, waiting = {}, list(nodes)
    while waiting:
        node = waiting.pop()
        found[node.label] = node
        waiting += node.args
    return found


def stripped(model: OnRows, nobs: int) -> Blueprint:
    """Each factor carries its coding, which is then never worked out again."""
    blueprint, spec = model.blueprint, model.blueprint.spec
    nodes = parts_of(spec.predicting)
    summaries = {key: own for key, own in blueprint.learned.summaries.items() if key[0] in nodes}
    summaries |= without_absent(model, summaries, {node.value for node in nodes.values() if node.kind == "text"})
    for key, summary in summaries.items():
        _check_is_short(summary, nodes[key[0]], blueprint, nobs)
    summaries = {key: _summary(summary, nodes[key[0]]) for key, summary in summaries.items()}
    shapes = {label: blueprint.shapes[label] for label in spec.terms.predictors}
    for label, coding in blueprint.codings.items():
        shapes[label] = replace(occurring(cast(Levels, shapes[label])), contrasts=coding)
    names, constants = spec.names, _constants(spec, nodes)
    columns = tuple(filter(names.__contains__, spec.columns))
    unsaved = names.intersection([*spec.env, *spec.per_row]).difference(constants, columns)
    bare = replace(spec, contrasts=_contrasts(blueprint), env=constants, columns=columns, per_row=frozenset(unsaved))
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


def _summary(summary: Any, node: Node) -> Any:
    if isinstance(summary, Levels):
        return in_order(summary, summary.all)
    if isinstance(summary, Recurrence):
        return replace(summary, distinct=np.arange(len(summary.distinct)))  # only their number matters
    if isinstance(summary, Moments) and node.kind == "call" and node.value in WITHOUT_EXTREMES:
        return replace(summary, low=math.nan, high=math.nan)
    return summary


def _check_is_short(summary: Any, node: Node, blueprint: Blueprint, nobs: int) -> None:
    """A list with an entry for most rows is those rows. The levels of a factor pass, as they name its coefficients."""
    count = 0
    if isinstance(summary, State) and node.value in blueprint.spec.env:
        count = _longest(summary.values)
    elif isinstance(summary, Members):
        count = len(summary.items)
    elif isinstance(summary, Levels):
        named = [len(coding.levels) for label, coding in blueprint.codings.items() if node.label in label]
        count = sum(not name.startswith(ABSENT) for name in summary.present) - max(named, default=0)
    if count > max(nobs / 2, FEW_VALUES):
        raise LinmodError(
            f"{node.label} has learned {count:,} values from {nobs:,} rows, and a saved model holds no rows. "
            "Compute that column beforehand, or let your function keep only a few summaries."
        )


def _longest(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return max([len(value), *map(_longest, value)])
    return max(np.shape(value), default=0)
