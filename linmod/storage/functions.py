"""A user's functions are not saved. Their names are, with their values on a few made-up rows, by which to know them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from linmod.errors import LinmodError, gathered_warnings, listing
from linmod.fit.digest import Digest
from linmod.formula.blueprint import Blueprint
from linmod.formula.learned import Levels, Moments
from linmod.formula.spec import Spec
from linmod.formula.syntax import Node
from linmod.formula.user_functions import UserFunction, held_env
from linmod.formula.values import Matrix, categories, numbers
from linmod.frames.source import Source
from linmod.storage.codecs import MATRIX, TEXT, TEXTS, VECTOR, either, listed, named, record
from linmod.storage.stripping import parts_of

PROBES = np.linspace(0.03, 0.97, 10)  # along the range of each column
SAME_VALUE = 1e-9
PROBE = record(
    dict, variable=TEXT, columns=named(either(numbers=(np.ndarray, VECTOR), text=(list, TEXTS))), values=MATRIX
)
FUNCTIONS_USED = record(dict, names=TEXTS, probes=listed(PROBE))


def functions_used(blueprint: Blueprint, digest: Digest) -> dict[str, Any]:
    spec = blueprint.spec
    if not spec.env:
        return {"names": [], "probes": []}
    variables = [spec.terms.variables[label] for label in (*spec.terms.predictors, *spec.terms.offsets)]
    probes = [_probe(blueprint, digest, node) for node in variables if _called(parts_of([node]), spec)]
    return {"names": _called(parts_of(spec.expressions), spec), "probes": list(filter(None, probes))}


def _called(nodes: Mapping[str, Node], spec: Spec) -> list[str]:
    names = {node.value for node in nodes.values() if node.kind == "call"}
    return sorted(name for name in names if isinstance(spec.env.get(name), UserFunction))


def _probe(blueprint: Blueprint, digest: Digest, node: Node) -> dict[str, Any] | None:
    """None for a variable that reads text whose levels are not kept, or that has no value on these rows."""
    columns: dict[str, Any] = {}
    for turn, name in enumerate(filter(blueprint.types.__contains__, dict.fromkeys(node.names()))):
        summary = digest.columns.get(name, blueprint.shapes.get(name))
        if isinstance(summary, Moments):
            columns[name] = summary.low + np.roll(PROBES, turn) * (summary.high - summary.low)
        elif isinstance(summary, Levels):
            columns[name] = np.resize(summary.present, len(PROBES)).tolist()
        else:
            return None
    try:
        return {"variable": node.label, "columns": columns, "values": _values(blueprint, node.label, columns)}
    except LinmodError:
        return None


def _values(blueprint: Blueprint, label: str, columns: dict[str, Any]) -> np.ndarray:
    with gathered_warnings():
        value = blueprint.evaluator(Source(columns)).variable(blueprint.terms.variables[label])
    if label in blueprint.codings:
        value = categories(value).recode(blueprint.codings[label].levels).codes
    return value.columns if isinstance(value, Matrix) else numbers(value)[None]


def with_functions(blueprint: Blueprint, used: dict[str, Any], env: Mapping[str, Any]) -> Blueprint:
    """The rest of `env` is left alone: it may be all of `globals()`, and must not hide linmod's own functions."""
    spec, names = blueprint.spec, used["names"]
    if missing := [name for name in names if not callable(env.get(name))]:
        example = ", ".join(f"{name!r}: {name}" for name in names)
        raise LinmodError(
            f"The formula calls your own {listing(missing)}, and a saved model holds no code. "
            f"Pass each function by name: linmod.load(path, env={{{example}}})."
        )
    if not (given := {name: env[name] for name in (*names, *spec.per_row) if name in env}):
        return blueprint
    blueprint = replace(blueprint, spec=replace(spec, env={**spec.env, **held_env(given, spec.per_row)}))
    for probe in used["probes"]:
        found, expected = _values(blueprint, probe["variable"], probe["columns"]), probe["values"]
        margin = SAME_VALUE * abs(expected[np.isfinite(expected)]).max(initial=0)
        if found.shape != expected.shape or not np.allclose(found, expected, rtol=0, atol=margin, equal_nan=True):
            raise LinmodError(
                f"{probe['variable']} has other values than when the model was saved, so its predictions would be "
                "wrong. Pass in env the function that it was fitted with."
            )
    return blueprint
