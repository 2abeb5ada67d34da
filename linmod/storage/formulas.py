"""How a formula, and all that it has learned, stand in the file."""

from dataclasses import replace
from typing import Any

import numpy as np

from linmod.errors import choices
from linmod.formula.blueprint import Blueprint, plan
from linmod.formula.contrasts import SCHEMES, Coding
from linmod.formula.frame import Shape
from linmod.formula.learned import Learned, Levels, Members, Moments, State
from linmod.formula.polynomials import Recurrence
from linmod.formula.spec import NaAction, Spec
from linmod.formula.syntax import PRECEDENCE, Node
from linmod.formula.terms import Terms
from linmod.formula.values import Matrix
from linmod.frames.columns import ColumnType
from linmod.frames.factor import Factor, Kind
from linmod.storage.codecs import (
    COUNT,
    FLAG,
    INTEGERS,
    MATRIX,
    NUMBER,
    TEXT,
    TEXTS,
    VECTOR,
    Codec,
    Numbers,
    converted,
    either,
    expect,
    later,
    listed,
    named,
    one_of,
    optional,
    record,
    typed,
)

NODE_VALUES = {"number": NUMBER, "chain": listed(one_of(PRECEDENCE), tuple), "unary": one_of(("+", "-", "!"))}
NODE_VALUES |= dict.fromkeys(["name", "text", "call", "group"], TEXT)
KEYWORDS = listed(optional(TEXT), tuple)


def _write_node(node: Node, numbers: Numbers) -> Any:
    """The tree, not its text, so that no change of the parser can change a saved model."""
    if node.kind == "name" and node.value == node.label:
        return node.value
    value, args = NODE_VALUES[node.kind].write(node.value, numbers), [_write_node(arg, numbers) for arg in node.args]
    return {"kind": node.kind, "value": value, "label": node.label, "args": args, "keywords": list(node.keywords)}


def _read_node(stored: Any, numbers: Numbers) -> Node:
    if isinstance(stored, str):
        return Node("name", stored, stored)
    kind, args = stored["kind"], tuple([_read_node(arg, numbers) for arg in typed(stored["args"], list)])
    value, keywords = NODE_VALUES[kind].read(stored["value"], numbers), KEYWORDS.read(stored["keywords"], numbers)
    counts = {"unary": 1, "group": 1, "call": len(keywords), "chain": len(value) + 1 if kind == "chain" else 0}
    expect(len(args) == counts.get(kind, 0), "an expression has the wrong number of parts")
    return Node(kind, value, typed(stored["label"], str), args, keywords)


NODE = Codec(_write_node, _read_node)
TERMS = record(
    Terms,
    response=NODE,
    variables=converted(listed(NODE), dict.values, lambda nodes: {node.label: node for node in nodes}),
    terms=listed(listed(TEXT, tuple), tuple),
    intercept=FLAG,
    offsets=listed(TEXT, tuple),
    text=TEXT,
    written=TEXT,
    keep_order=FLAG,
    absorbed=listed(NODE, tuple),
)
KIND = one_of(choices(Kind))
FACTOR = record(Factor, codes=INTEGERS, levels=TEXTS, kind=KIND)
CODING = record(
    Coding, levels=TEXTS, scheme=one_of([*SCHEMES, "custom"]), suffixes=TEXTS, base=COUNT, custom=optional(MATRIX)
)
CONSTANT = either(
    number=(float, NUMBER),
    numbers=(np.ndarray, VECTOR),
    factor=(Factor, FACTOR),
    matrix=(Matrix, record(Matrix, columns=MATRIX, suffixes=TEXTS)),
)
CONTRAST = either(scheme=(str, one_of(SCHEMES)), coding=(Coding, CODING))
SPEC = record(
    Spec,
    terms=TERMS,
    weights=optional(NODE),
    subset=optional(NODE),
    offset=optional(NODE),
    contrasts=optional(either(scheme=(str, one_of(SCHEMES)), by_factor=(dict, named(CONTRAST)))),
    na_action=one_of(choices(NaAction)),
    env=named(CONSTANT),
    columns=listed(TEXT, tuple),
    per_row=listed(TEXT, frozenset),
)

ARRAY_TYPES = {"f": float, "i": int, "u": int, "b": bool, "U": str}  # by NumPy's kind


def _unpacked(values: np.ndarray) -> dict[str, Any]:
    return {"type": values.dtype.kind, "values": values.tolist()}


def _packed(stored: dict[str, Any]) -> np.ndarray:
    return np.array(stored["values"], ARRAY_TYPES.get(stored["type"], object))


# What a stateful transform may keep: Python's constants and containers, and arrays.
PLAIN: Codec = later(lambda: _PLAIN)
_PLAIN: Codec = optional(
    either(
        text=(str, TEXT),
        flag=(bool | np.bool_, FLAG),
        number=(int | float | np.integer | np.floating, NUMBER),
        list=(list, listed(PLAIN)),
        tuple=(tuple, listed(PLAIN, tuple)),
        dict=(dict, converted(listed(listed(PLAIN, tuple)), dict.items, dict)),
        array=(np.ndarray, converted(record(dict, type=TEXT, values=PLAIN), _unpacked, _packed)),
    )
)
LEVELS = record(
    Levels,
    names=TEXTS,
    counts=INTEGERS,
    kind=KIND,
    order=one_of(("given", "present")),
    contrasts=optional(CODING),
)
MOMENTS = record(
    Moments, count=COUNT, mean=NUMBER, squares=NUMBER, low=NUMBER, high=NUMBER, infinities=listed(NUMBER, frozenset)
)
RECURRENCE = record(Recurrence, degree=COUNT, distinct=VECTOR, count=NUMBER, centre=NUMBER, a=VECTOR, b=VECTOR)
SUMMARY = either(
    levels=(Levels, LEVELS),
    moments=(Moments, MOMENTS),
    quantiles=(np.ndarray, VECTOR),
    polynomials=(Recurrence, RECURRENCE),
    members=(
        Members,
        converted(
            listed(PLAIN), lambda members: sorted(members.items, key=repr), lambda items: Members(frozenset(items))
        ),
    ),
    state=(State, record(State, values=PLAIN)),
)
LEARNED = converted(
    listed(record(dict, label=TEXT, number=COUNT, summary=SUMMARY)),
    lambda learned: [{"label": key[0], "number": key[1], "summary": own} for key, own in learned.summaries.items()],
    lambda entries: Learned({(entry["label"], entry["number"]): entry["summary"] for entry in entries}),
)


def _blueprint(
    spec: Spec, learned: Learned, types: dict[str, ColumnType], shapes: dict[str, Shape], names: list[str]
) -> Blueprint:
    blueprint = plan(replace(spec, updated=True), learned, types, shapes, max_columns=len(names), first=False)
    expect(blueprint.names == names, "its formula does not give its columns")
    for coding in blueprint.codings.values():
        k = len(coding.levels)
        fits = coding.custom is None or (len(coding.custom) == k and coding.custom.shape[1] >= len(coding.suffixes))
        expect(fits and 0 <= coding.base < k and len(coding.suffixes) < k, "a coding does not fit its factor")
    return blueprint


BLUEPRINT = record(
    _blueprint,
    spec=SPEC,
    learned=LEARNED,
    types=named(one_of(choices(ColumnType))),
    shapes=named(either(factor=(Levels, LEVELS), suffixes=(list, TEXTS))),
    names=TEXTS,
)
