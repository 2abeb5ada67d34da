"""Which coefficients the table has, in what order, and under what names."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from linmod.analyses.comparison.names import Labels, NameKey, coefficients_of, positions_in
from linmod.formula.bar import crossed
from linmod.formula.blueprint import Blueprint
from linmod.formula.contrasts import Coding


class Rows(NamedTuple):
    labels: list[str]
    places: np.ndarray  # rows × models: the column of each design, or −1
    factors: dict[str, list[bool]]  # those left out, and the models that have each
    recoded: list[str]  # the factors whose coefficients are shown, and mean different things in two models
    intercept: int | None  # its row


class _Row(NamedTuple):
    rank: float  # in `keep`
    label: str
    columns: dict[int, int]  # by model
    is_intercept: bool


def chosen_rows(blueprints: Sequence[Blueprint], keep: Any, drop: Any, rename: Mapping[str, str]) -> Rows:
    """Rows follow `keep`, or else come as they first occur. Those that are given the same name are one row."""
    every, labels = list(map(coefficients_of, blueprints)), Labels(rename)
    # For each model's columns; −1 for one that is not shown.
    ranks = [np.zeros(len(own)) for own in every] if keep is None else positions_in("keep", keep, blueprints, every)
    if drop is not None:
        dropped = positions_in("drop", drop, blueprints, every)
        ranks = [np.where(gone >= 0, -1, own) for own, gone in zip(ranks, dropped)]
    found: dict[tuple[NameKey, int], _Row] = {}
    for model, (blueprint, own, order) in enumerate(zip(blueprints, every, ranks)):
        seen = Counter[NameKey]()  # a name can occur twice, as x1 does when the factor x has a level 1
        for column in np.flatnonzero(order >= 0).tolist():
            label, key = labels.of_coefficient(own[column], blueprint)
            seen[key] += 1
            row = found.setdefault((key, seen[key]), _Row(order[column], label, {}, own[column].term < 0))
            row.columns[model] = column
    rows = sorted(found.values(), key=lambda row: row.rank)
    places = np.array([[row.columns.get(model, -1) for model in range(len(every))] for row in rows], dtype=np.intp)
    some_hidden = keep is not None or drop is not None or any(own.terms.absorbed for own in blueprints)
    return Rows(
        [row.label for row in rows],
        places.reshape(len(rows), len(every)),
        _factors_left_out(blueprints, ranks, labels) if some_hidden else {},
        _coded_differently(blueprints, ranks),
        next((i for i, row in enumerate(rows) if row.is_intercept), None),
    )


def _factors_left_out(
    blueprints: Sequence[Blueprint], ranks: list[np.ndarray], labels: Labels
) -> dict[str, list[bool]]:
    """Those absorbed, and the terms with a factor of which no model shows a coefficient.

    Two that are given one label share a row.
    """
    hidden, shown, users = dict[NameKey, str](), defaultdict(set), defaultdict(set)
    absorbed = set[NameKey]()
    for model, (blueprint, order) in enumerate(zip(blueprints, ranks)):
        for node in blueprint.terms.absorbed:
            label, key = labels.of_term(crossed(node))
            hidden.setdefault(key, label)
            absorbed.add(key)
            users[key].add(model)
        for layout in blueprint.layouts:
            label, key = labels.of_term([blueprint.terms.variables[name] for name in layout.term])
            has_factor = not blueprint.codings.keys().isdisjoint(layout.term)
            is_shown = (order[layout.columns] >= 0).any()
            if has_factor and is_shown:
                shown[key].add(model)
            elif has_factor:
                hidden.setdefault(key, label)
            if not is_shown:
                users[key].add(model)  # also one that has the column as a number
    found: dict[str, set[int]] = defaultdict(set)
    for key, label in hidden.items():
        if key in absorbed or key not in shown:
            found[label] |= users[key] | shown[key]
    return {label: [model in models for model in range(len(blueprints))] for label, models in found.items()}


def _coded_differently(blueprints: Sequence[Blueprint], ranks: list[np.ndarray]) -> list[str]:
    meanings = defaultdict(set)
    for blueprint, order in zip(blueprints, ranks):
        for layout in blueprint.layouts:
            for label in filter(blueprint.codings.__contains__, layout.term):
                if (order[layout.columns] >= 0).any():
                    meaning = None if label in layout.indicators else _meaning(blueprint.codings[label])
                    meanings[label, frozenset(layout.term)].add(meaning)
    return list(dict.fromkeys(label for (label, _), own in meanings.items() if len(own) > 1))


def _meaning(coding: Coding) -> tuple[str, ...]:
    return (coding.levels[coding.base],) if coding.scheme in ("treatment", "sas") else (coding.scheme, *coding.levels)
