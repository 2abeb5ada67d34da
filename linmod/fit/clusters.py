"""From what users give as `cluster` to a label for each row, in one way or several."""

import copy
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.typing import Expression

from linmod.errors import DataError, LinmodError, listing
from linmod.fit.core import Fit
from linmod.fit.sample import Sample
from linmod.formula.evaluate import Evaluator
from linmod.formula.memory import Levels, Memory
from linmod.formula.operators import ARITHMETIC
from linmod.formula.spec import argument
from linmod.formula.syntax import Node, parse_expression
from linmod.formula.values import Matrix, categories
from linmod.frames.columns import read_factor
from linmod.frames.deferred import Computed, as_name
from linmod.frames.factor import Factor
from linmod.frames.partitions import check_for_chunks
from linmod.frames.source import Source

MAX_WAYS = 6  # each doubles the work
ARITHMETIC_ON_CODES = (
    "Arithmetic on the codes of two columns would merge clusters by chance. To cluster two ways, write "
    "cluster='a + b'. For a cluster for each pair, write cluster='a:b'."
)


class Way(NamedTuple):
    """One way to cluster: an expression, or labels that later edits by the user cannot reach."""

    label: str
    node: Node | None = None
    values: Any = None

    @property
    def columns(self) -> list[str]:
        return self.node.names() if self.node else []

    def groups(self, sample: Sample, *, in_chunks: bool) -> Factor:
        node, source = (
            (self.node, sample.frame.source) if self.node else argument("cluster", self.values, sample.frame.source)
        )
        assert node is not None
        groups = _evaluated(node, source, sample, in_chunks)
        if (unknown := sample.problem.used & (groups.codes < 0)).any():
            named = listing(source.index[unknown], 3)
            raise DataError(f"The cluster is missing in rows {named}. Fill it, or fit without those rows.")
        return groups


def _evaluated(node: Node, source: Source, sample: Sample, in_chunks: bool) -> Factor:
    if node.kind == "name" and node.value in source:
        return read_factor(source.series(node.value), node.value)
    memory = Memory()
    value = Evaluator(source, memory, sample.blueprint.spec.env).variable(node)
    if isinstance(value, Matrix):
        raise node.error("cluster must have one value for each row. To cluster two ways, write 'a + b'.")
    if in_chunks and not all(isinstance(fact, Levels) for fact in memory.facts.values()):
        raise node.error("Each chunk would have its own clusters. Write the limits as numbers, or add a column.")
    return categories(value)


def read_ways(fit: Fit, cluster: Any) -> tuple[Way, ...]:
    ways = tuple(way for given in _items(fit, cluster) for way in _ways(fit, as_name(given)))
    if len(ways) > MAX_WAYS:
        raise LinmodError(f"cluster names {len(ways)} ways, and the limit is {MAX_WAYS}. Keep those that matter.")
    return ways


def _items(fit: Fit, cluster: Any) -> list[Any]:
    """A list as long as the data is labels, and a shorter one is ways."""
    if isinstance(cluster, pd.DataFrame):
        return [column for _, column in cluster.items()]
    rows = fit.unchecked_sample("robust()").frame.source.n if fit.in_memory else None
    if not isinstance(cluster, list | tuple | pd.Index) or not 0 < len(cluster) <= MAX_WAYS or len(cluster) == rows:
        return [cluster]
    are_ways = all(isinstance(item, str | Expression) or pd.api.types.is_list_like(item) for item in cluster)
    return list(cluster) if are_ways else [cluster]


def _ways(fit: Fit, given: Any) -> Iterator[Way]:
    source = fit.rows.frame.source if isinstance(fit.rows, Sample) else fit.rows.head()
    if not fit.in_memory:
        check_for_chunks("cluster", given)
    if not isinstance(given, str):
        yield _from_values(copy.deepcopy(source.resolve("cluster", given)))
    elif given in source:
        yield Way(given, Node("name", given, given))
    else:
        whole = parse_expression(given.strip().removeprefix("~"))
        is_sum = whole.kind == "chain" and set(whole.value) == {"+"}
        if is_sum and any(map(_is_scaled, whole.args)):  # firm*100 + year is one code for each pair
            raise whole.error(ARITHMETIC_ON_CODES)
        yield from (Way(node.label, _checked(node, source)) for node in (whole.args if is_sum else [whole]))


def _is_scaled(node: Node) -> bool:
    while node.kind == "group" or (node.kind == "call" and node.value == "I" and node.args):
        node = node.args[0]
    return node.kind in ("number", "unary") or (node.kind == "chain" and node.value[0] in ("+", "-", "*", "/", "^"))


def _from_values(values: Any) -> Way:
    if not isinstance(values, Computed):
        return Way("(array)", values=values)
    columns = set(re.findall(r"col\((.+?)\)", values.label))
    if len(columns) > 1 and values.values.dtype.kind in "fiu":
        raise LinmodError(ARITHMETIC_ON_CODES)
    return Way(values.label, values=values)


def _checked(node: Node, source: Source) -> Node:
    """Arithmetic on one column, as in year %/% 10, only makes its clusters coarser."""
    if node.kind == "chain" and set(node.value) == {":"}:
        separator = Node("text", "\0", '""')
        return node._replace(
            kind="call", value="paste", args=(*node.args, separator), keywords=(*[None] * len(node.args), "sep")
        )
    is_arithmetic = node.kind == "chain" and node.value[0] in ARITHMETIC
    if is_arithmetic and len(set(filter(source.__contains__, node.names()))) > 1:
        raise node.error(ARITHMETIC_ON_CODES)
    for arg in node.args:
        _checked(arg, source)
    return node
