"""Which coefficients the table has, in what order, and under what names."""

import contextlib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from linmod.errors import LinmodError, as_list, listing, suggestion
from linmod.formula.blueprint import INTERCEPT, Blueprint
from linmod.formula.contrasts import Coding
from linmod.formula.evaluate import MAKES_FACTOR
from linmod.formula.term_names import find_term, split_names

type Key = tuple[str, ...]  # a name's pieces, sorted, so that a:b is b:a


class Coefficient(NamedTuple):
    """One column of one model's design."""

    name: str
    term: int  # −1 for the intercept
    pieces: tuple[tuple[str, str], ...]  # each variable's label, with its level or its suffix

    @property
    def key(self) -> Key:
        return tuple(sorted(_spelled(label + suffix) for label, suffix in self.pieces))


class Rows(NamedTuple):
    labels: list[str]
    places: np.ndarray  # rows × models: the column of each design, or −1
    factors: dict[str, list[bool]]  # those left out, and the models that have each
    recoded: list[str]  # the factors whose coefficients are shown, and mean different things in two models
    intercept: int | None  # its row


def chosen_rows(blueprints: Sequence[Blueprint], keep: Any, drop: Any, rename: Mapping[str, str]) -> Rows:
    """Rows follow `keep`, or else come as they first occur. Those that are given the same name are one row."""
    every = list(map(_coefficients, blueprints))
    ranks = [np.zeros(len(own)) for own in every] if keep is None else _named("keep", keep, blueprints, every)
    if drop is not None:
        ranks = [np.where(gone >= 0, -1, own) for own, gone in zip(ranks, _named("drop", drop, blueprints, every))]
    found: dict[tuple[Key, int], tuple[float, str, dict[int, int]]] = {}
    renamed = {_key_of(old): new for old, new in rename.items()}
    for model, (blueprint, own, order) in enumerate(zip(blueprints, every, ranks)):
        seen = Counter[Key]()  # a name can occur twice, as x1 does when the factor x has a level 1
        for column in np.flatnonzero(order >= 0).tolist():
            label, key = _shown(own[column], blueprint, renamed)
            seen[key] += 1
            found.setdefault((key, seen[key]), (order[column], label, {}))[2][model] = column
    rows = sorted(found.values(), key=lambda row: row[0])
    places = np.array([[row[2].get(model, -1) for model in range(len(every))] for row in rows], dtype=np.intp)
    constants = [i for i, row in enumerate(rows) if any(every[model][j].term < 0 for model, j in row[2].items())]
    factors = _factors_left_out(blueprints, ranks, renamed)
    return Rows(
        [row[1] for row in rows],
        places.reshape(len(rows), len(every)),
        factors,
        _coded_differently(blueprints, ranks),
        next(iter(constants), None),
    )


def _coefficients(blueprint: Blueprint) -> list[Coefficient]:
    pieces: list[tuple[tuple[str, str], ...]] = [((INTERCEPT, ""),)] * blueprint.terms.intercept
    for layout in blueprint.layouts:
        each = [[(label, suffix) for suffix in blueprint.suffixes(layout, label)] for label in layout.term]
        pieces += [cell[::-1] for cell in itertools.product(*each[::-1])]
    return list(map(Coefficient, blueprint.names, blueprint.assign.tolist(), pieces, strict=True))


def _spelled(name: str) -> str:
    """Without the spaces of a call, which are free, but with those of a level."""
    return re.sub(r"\(.*\)", lambda call: call[0].replace(" ", ""), name.strip().replace("`", ""))


def _key_of(name: str) -> Key:
    return tuple(sorted(map(_spelled, split_names(INTERCEPT if name == "Intercept" else name))))


def _named(
    option: str, given: Any, blueprints: Sequence[Blueprint], every: list[list[Coefficient]]
) -> list[np.ndarray]:
    """For each model's columns, the position of the first name that covers it, or −1."""
    ranks = [np.full(len(own), -1) for own in every]
    for position, name in reversed(list(enumerate(map(str, as_list(given))))):
        masks = [_covered(name, blueprint, own) for blueprint, own in zip(blueprints, every)]
        if not any(mask.any() for mask in masks):
            raise _unknown(option, name, blueprints)
        for own, mask in zip(ranks, masks):
            own[mask] = position
    return ranks


def _covered(name: str, blueprint: Blueprint, own: list[Coefficient]) -> np.ndarray:
    with contextlib.suppress(LinmodError):
        return blueprint.assign == find_term(blueprint, name)[0]
    key = _key_of(name)
    found = np.array([one.name == name or one.key == key for one in own], dtype=bool)
    if found.any():
        return found
    variables = blueprint.terms.variables  # failing that, the terms made of that one column, such as poly(x, 2)
    made = [
        i
        for i, term in enumerate(blueprint.terms.terms)
        if {*itertools.chain(*(variables[v].names() for v in term))} == {name}
    ]
    return np.isin(blueprint.assign, made)


def _unknown(option: str, name: str, blueprints: Sequence[Blueprint]) -> LinmodError:
    terms = dict.fromkeys(label for blueprint in blueprints for label in blueprint.terms.labels)
    known = [*terms, *(name for blueprint in blueprints for name in blueprint.names)]
    return LinmodError(
        f"{option} names {name!r}, which is no term or coefficient of these models.{suggestion(name, known)} "
        f"Their terms: {listing(terms, 20) or 'none'}."
    )


def checked_names(rename: Any, blueprints: Sequence[Blueprint], others: Collection[str]) -> dict[str, str]:
    """Any column of the data may be named, so that one dict can serve every table of a paper."""
    if not isinstance(rename, Mapping | None):
        raise LinmodError(f"rename must be a dict such as {{'x': 'Price'}}; got {type(rename).__name__}.")
    names = {str(old): str(new) for old, new in (rename or {}).items()}
    doubtful = set(names).difference(others)
    for blueprint in blueprints:
        terms = blueprint.terms
        doubtful -= {*blueprint.spec.columns, *blueprint.names, *terms.labels, *terms.predictors, terms.response_name}
    known = {one.key for blueprint in blueprints if doubtful for one in _coefficients(blueprint)}
    known |= {_key_of(label) for blueprint in blueprints if doubtful for label in blueprint.terms.labels}
    if strangers := sorted(name for name in doubtful if _key_of(name) not in known):
        raise _unknown("rename", strangers[0], blueprints)
    return names


def _column(blueprint: Blueprint, label: str) -> str:
    """`k` for `factor(k)`."""
    node = blueprint.terms.variables[label]
    while node.kind == "call" and node.value in MAKES_FACTOR and node.args:
        node = node.args[0]
    return node.value if node.kind == "name" else label


def _variable(blueprint: Blueprint, label: str, renamed: Mapping[Key, str]) -> str | None:
    return renamed.get((_spelled(label),), renamed.get((_spelled(_column(blueprint, label)),)))


def _shown(one: Coefficient, blueprint: Blueprint, renamed: Mapping[Key, str]) -> tuple[str, Key]:
    """A new name for a variable goes into its levels and its interactions."""
    if (whole := renamed.get(one.key, renamed.get(_key_of(one.name))) if renamed else None) is not None:
        return whole, (whole,)
    old, new = [label + suffix for label, suffix in one.pieces], []
    for (label, suffix), piece in zip(one.pieces, old):
        variable = _variable(blueprint, label, renamed) if renamed and one.term >= 0 else None
        piece = piece if variable is None else f"{variable}: {suffix}" if suffix else variable
        new.append(renamed.get((_spelled(label + suffix),), piece))
    return one.name if new == old else " × ".join(new), tuple(sorted(new))


def _factors_left_out(
    blueprints: Sequence[Blueprint], ranks: list[np.ndarray], renamed: Mapping[Key, str]
) -> dict[str, list[bool]]:
    """The terms with a factor of which no model shows a coefficient."""
    labels, users, shown = dict[Key, str](), defaultdict(set), set()
    for model, (blueprint, order) in enumerate(zip(blueprints, ranks)):
        for layout in blueprint.layouts:
            columns = [_column(blueprint, label) for label in layout.term]
            key, has_factor = (
                tuple(sorted(map(_spelled, columns))),
                not blueprint.codings.keys().isdisjoint(layout.term),
            )
            if (order[layout.columns] >= 0).any():
                shown |= {key} if has_factor else set()
                continue
            users[key].add(model)  # also one that has the column as a number
            if has_factor:
                names = [_variable(blueprint, label, renamed) or own for label, own in zip(layout.term, columns)]
                labels.setdefault(key, renamed.get(key, renamed.get(_key_of(":".join(layout.term)), " × ".join(names))))
    found: dict[str, list[bool]] = {}
    for key, label in labels.items():
        if key not in shown:  # two that are given one name share a row
            earlier = found.get(label, [False] * len(blueprints))
            found[label] = [has or model in users[key] for model, has in enumerate(earlier)]
    return found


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
