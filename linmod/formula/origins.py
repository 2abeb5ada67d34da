"""What each column of a design is made of, which tells a power or an interaction from a twin."""

import itertools
from collections.abc import Container, Mapping, Sequence

from linmod.formula.syntax import Node
from linmod.frames.columns import ColumnType
from linmod.solve.design import Origin

KEEP_DATES = {"I", "as.numeric"}
KEEP_DIGITS = {*KEEP_DATES, "*", "/", "^", "log", "log2", "log10", "sqrt", "square", "power", "raw poly"}
# These can cancel digits, and so turn rounding into what looks like a signal.
SHIFTS = {"+", "-", "scale", "center", "standardize", "poly"}


def term_origins(
    nodes: Sequence[Node], suffixes: Sequence[list[str]], factors: Container[str], types: Mapping[str, ColumnType]
) -> list[Origin]:
    """For each column of the term whose variables are `nodes`."""
    numeric = [node for node in nodes if node.label not in factors]
    read = [frozenset(filter(types.__contains__, node.names())) for node in numeric]
    operations = set[str]().union(*map(_operations, numeric))
    roots = frozenset[str]().union(*read)
    is_power = len(roots) == 1 and operations <= KEEP_DIGITS
    if not operations <= KEEP_DIGITS | SHIFTS:
        roots = frozenset(node.label for node in numeric)
    roots |= {node.label for node in nodes if node.label in factors}
    blended = any(len(columns) > 1 for columns in read)
    dated = operations <= KEEP_DATES and all(types[name] in ("dates", "durations") for own in read for name in own)
    # The columns of a basis are different variables, and the levels of a factor are not.
    names = [
        [node.label if node.label in factors else node.label + suffix for suffix in own]
        for node, own in zip(nodes, suffixes)
    ]
    return [
        Origin(frozenset(variables), roots, is_power, blended, dated and all(read))
        for variables in itertools.product(*reversed(names))
    ]


def _operations(node: Node) -> set[str]:
    """The operators and functions of an expression."""
    if node.kind == "chain":
        own = set(node.value)
    elif node.kind == "call":
        raw = any(key == "raw" and arg.label in ("TRUE", "True", "T") for key, arg in zip(node.keywords, node.args))
        own = {"raw " * raw + node.value}
    else:
        own = set()
    return own.union(*map(_operations, node.args))
