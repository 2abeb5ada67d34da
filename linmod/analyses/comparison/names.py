"""Coefficients as users name them in `keep`, `drop` and `rename`."""

import contextlib
import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from linmod.errors import LinmodError, as_list, listing, suggestion
from linmod.formula.blueprint import INTERCEPT, Blueprint
from linmod.formula.evaluate import MAKES_FACTOR
from linmod.formula.syntax import Node
from linmod.formula.term_names import find_term, split_names

type NameKey = tuple[str, ...]  # a name's pieces, sorted, so that a:b is b:a


class Coefficient(NamedTuple):
    """One column of one model's design."""

    name: str
    term: int  # −1 for the intercept
    pieces: tuple[tuple[str, str], ...]  # each variable's label, with its level or its suffix

    @property
    def key(self) -> NameKey:
        return tuple(sorted(_spelled(label + suffix) for label, suffix in self.pieces))


def coefficients_of(blueprint: Blueprint) -> list[Coefficient]:
    pieces: list[tuple[tuple[str, str], ...]] = [((INTERCEPT, ""),)] * blueprint.terms.intercept
    for layout in blueprint.layouts:
        each = [[(label, suffix) for suffix in blueprint.suffixes(layout, label)] for label in layout.term]
        pieces += [cell[::-1] for cell in itertools.product(*each[::-1])]
    return list(map(Coefficient, blueprint.names, blueprint.assign.tolist(), pieces, strict=True))


def _spelled(name: str) -> str:
    """Without the spaces of a call, which are free, but with those of a level."""
    name = name.strip().replace("`", "")
    return re.sub(r"\(.*\)", lambda call: call[0].replace(" ", ""), name) if " " in name else name


def _key_of(name: str) -> NameKey:
    return tuple(sorted(map(_spelled, split_names(INTERCEPT if name == "Intercept" else name))))


def positions_in(
    option: str, given: Any, blueprints: Sequence[Blueprint], every: list[list[Coefficient]]
) -> list[np.ndarray]:
    """For each model's columns, the position of the first name that covers it, or −1."""
    ranks = [np.full(len(own), -1) for own in every]
    for position, name in reversed(list(enumerate(map(str, as_list(given))))):
        masks = [_covered(name, blueprint, own) for blueprint, own in zip(blueprints, every)]
        is_absorbed = any(_key_of(node.label) == _key_of(name) for own in blueprints for node in own.terms.absorbed)
        if not is_absorbed and not any(mask.any() for mask in masks):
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
    terms = blueprint.terms  # failing that, the terms made of that one column, such as poly(x, 2)
    read = [{column for label in term for column in terms.variables[label].names()} for term in terms.terms]
    return np.isin(blueprint.assign, [i for i, columns in enumerate(read) if columns == {name}])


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
    known = {one.key for blueprint in blueprints if doubtful for one in coefficients_of(blueprint)}
    known |= {_key_of(label) for blueprint in blueprints if doubtful for label in blueprint.terms.labels}
    known |= {_key_of(node.label) for blueprint in blueprints for node in blueprint.terms.absorbed}
    if strangers := sorted(name for name in doubtful if _key_of(name) not in known):
        raise _unknown("rename", strangers[0], blueprints)
    return names


def _column(node: Node) -> str:
    """`k` for `factor(k)`."""
    label = node.label
    while node.kind == "call" and node.value in MAKES_FACTOR and node.args:
        node = node.args[0]
    return node.value if node.kind == "name" else label


class Labels:
    """The user's `rename`. A label for a variable goes into its levels and its interactions."""

    def __init__(self, rename: Mapping[str, str]) -> None:
        self._given = {_key_of(old): new for old, new in rename.items()}

    def _of(self, *names: str) -> str | None:
        """That of the first of some names which has one."""
        return next((self._given[key] for key in map(_key_of, names) if key in self._given), None)

    def of_coefficient(self, one: Coefficient, blueprint: Blueprint) -> tuple[str, NameKey]:
        """With the key of its row."""
        if not self._given:
            return one.name, one.key
        if (whole := self._of(one.name)) is not None:
            return whole, (whole,)
        old = [label + suffix for label, suffix in one.pieces]
        new = old if one.term < 0 else [self._of_piece(blueprint, *piece) for piece in one.pieces]
        return (one.name, one.key) if new == old else (" × ".join(new), tuple(sorted(new)))

    def _of_piece(self, blueprint: Blueprint, label: str, suffix: str) -> str:
        if (own := self._of(label + suffix)) is not None:
            return own
        variable = self._of(label, _column(blueprint.terms.variables[label]))
        return label + suffix if variable is None else ": ".join(filter(None, [variable, suffix]))

    def of_term(self, variables: Sequence[Node]) -> tuple[str, NameKey]:
        """By its columns, so that `factor(k)` in one model is `C(k)` in another."""
        term, columns = [node.label for node in variables], list(map(_column, variables))
        pieces = [self._of(label, column) or column for label, column in zip(term, columns)]
        return self._of(":".join(term), ":".join(columns)) or " × ".join(pieces), tuple(sorted(columns))
