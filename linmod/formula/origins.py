"""What each column of a design is made of, which tells a power or an interaction from a twin."""

import itertools
from collections.abc import Container, Mapping, Sequence

from linmod.design import Origin
from linmod.formula.syntax import Node
from linmod.frames.columns import ColumnType

# A sum can cancel digits, and so turn rounding into what looks like a signal. These cannot.
KEEPS_DIGITS = {"*", "/", "^", "I", "as.numeric", "log", "log2", "log10", "sqrt", "square", "power"}
KEEPS_DATES = {"I", "as.numeric"}


def term_origins(
    nodes: Sequence[Node], suffixes: Sequence[list[str]], factors: Container[str], types: Mapping[str, ColumnType]
) -> list[Origin]:
    """For each column of the term whose variables are `nodes`."""
    numeric = [node for node in nodes if node.label not in factors]
    roots = frozenset().union(*map(_roots, numeric))
    own_factors = frozenset(node.label for node in nodes if node.label in factors)
    dated = all(_is_date(node, types) for node in numeric)
    # The columns of a basis are different variables, and the levels of a factor are not.
    names = [
        [node.label if node.label in factors else node.label + suffix for suffix in own]
        for node, own in zip(nodes, suffixes)
    ]
    return [
        Origin(frozenset(variables), roots | own_factors, len(roots) == 1, dated)
        for variables in itertools.product(*reversed(names))
    ]


def _roots(node: Node) -> frozenset[str]:
    """What an expression is a power, a logarithm or a product of."""
    if node.kind == "number":
        return frozenset()
    if node.kind == "call" and node.value == "poly" and _is_raw(node):
        return frozenset().union(*(_roots(arg) for key, arg in zip(node.keywords, node.args) if not key))
    operations = node.value if node.kind == "chain" else [node.value]
    if node.kind == "group" or (node.args and KEEPS_DIGITS.issuperset(operations)):
        return frozenset().union(*map(_roots, node.args))
    return frozenset([node.label])


def _is_raw(poly: Node) -> bool:
    return any(key == "raw" and arg.label in ("TRUE", "True", "T") for key, arg in zip(poly.keywords, poly.args))


def _is_date(node: Node, types: Mapping[str, ColumnType]) -> bool:
    while node.kind == "call" and node.value in KEEPS_DATES:
        node = node.args[0]
    return node.kind == "name" and types.get(node.value) in ("dates", "durations")
