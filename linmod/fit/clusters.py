"""From what users give as `cluster` to a label for each row, in one way or several."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.typing import Expression

from linmod.errors import DataError, LinmodError, listing
from linmod.fit.core import Fit
from linmod.fit.lazy_tables import gathered
from linmod.fit.sample import Sample
from linmod.formula.evaluate import Evaluator
from linmod.formula.groups import Grouping
from linmod.formula.learned import Learned, Levels
from linmod.formula.operators import ARITHMETIC
from linmod.formula.syntax import Node, parse_expression
from linmod.formula.values import Matrix, categories
from linmod.frames.deferred import Computed, as_name
from linmod.frames.factor import Factor, cells_of
from linmod.frames.labels import read_labels
from linmod.frames.partitions import check_for_chunks, suits_chunks
from linmod.frames.source import Source

FIRST_ROWS = 20_000
MAX_WAYS = 6  # each doubles the work
ARITHMETIC_ON_CODES = (
    "Arithmetic on the codes of two columns would merge clusters by chance. To cluster two ways, write "
    "cluster='a + b'. For a cluster for each pair, write cluster='a:b'."
)


class Way(NamedTuple):
    """One way to cluster. Labels given as an array are a column added to the rows, as weights are."""

    label: str
    node: Node
    role: str = "cluster"  # the argument that gave it

    def groups(self, sample: Sample, *, in_chunks: bool) -> Factor:
        groups = _evaluated(self.node, sample, in_chunks)
        if (unknown := sample.problem.used & (groups.codes < 0)).any():
            named = listing(sample.frame.source.index[unknown], 3)
            raise DataError(
                f"The {self.role.rstrip('s')} is missing in rows {named}. Fill it, or fit without those rows."
            )
        return groups


def _evaluated(node: Node, sample: Sample, in_chunks: bool) -> Factor:
    source = sample.frame.source
    if node.kind == "name" and node.value in source:
        for absorbed, grouping in zip(sample.blueprint.terms.absorbed, sample.frame.groupings):
            if absorbed.label == node.label:
                return replace(grouping.groups.variables[0], codes=grouping.codes)
        return read_labels(source.series(node.value), node.value)
    learned = Learned()
    value = Evaluator(source, learned, sample.blueprint.spec.env).variable(node)
    if isinstance(value, Matrix):
        raise node.error("cluster must have one value for each row. To cluster two ways, write 'a + b'.")
    if in_chunks and not all(isinstance(summary, Levels) for summary in learned.summaries.values()):
        raise node.error("Each chunk would have its own clusters. Write the limits as numbers, or add a column.")
    return categories(value)


def read_ways(fit: Fit, cluster: Any, role: str = "cluster") -> tuple[Fit, tuple[Way, ...]]:
    """The ways, and the fit with any labels that they need among its rows."""
    if cluster is not None and not all(map(suits_chunks, _items(fit, cluster))):
        fit = gathered(fit)
    source = fit.rows.head()
    ways = []
    # The labels of an earlier call go, unless a search that has to be repeated in folds used them.
    if not fit.search and (earlier := list(itertools.takewhile(source.__contains__, _column_names(role)))):
        source = source.with_arguments({}, without=earlier)
    for given in map(as_name, [] if cluster is None else _items(fit, cluster)):
        if not fit.rows.in_memory:
            check_for_chunks(role, given)
        if isinstance(given, str):
            ways += _from_text(given, source)
        else:
            way, source = _from_values(source.resolve(role, given), source, role)
            ways.append(way)
    if len(ways) > MAX_WAYS:
        raise LinmodError(f"{role} names {len(ways)} ways, and the limit is {MAX_WAYS}. Keep those that matter.")
    return fit.with_source(source), tuple(way._replace(role=role) for way in ways)


def cells_among(ways: Sequence[Way], sample: Sample, rows: np.ndarray) -> tuple[np.ndarray, int]:
    """For some rows in memory, a number for each combination of their labels; and how many there are."""
    codes, some_row = cells_of((way.groups(sample, in_chunks=False).codes[rows] for way in ways), len(rows))
    return codes, len(some_row)


def nested_in(ways: Sequence[Way], sample: Sample) -> list[bool]:
    """For each absorbed factor, whether in some way each of its levels lies within one cluster."""
    rows = sample.problem.used_rows
    clusters = [way.groups(sample, in_chunks=False).codes for way in ways]

    def is_nested(grouping: Grouping, codes: np.ndarray) -> bool:
        if codes is grouping.codes:
            return True
        levels, codes, some = grouping.codes[rows], codes[rows], np.empty(len(grouping.groups), codes.dtype)
        for part in (slice(FIRST_ROWS), slice(None)):  # a few rows mostly show that it is not
            own_levels, own_codes = levels[part], codes[part]
            some[own_levels] = own_codes
            if (some.take(own_levels) != own_codes).any():
                return False
        return True

    return [any(is_nested(grouping, codes) for codes in clusters) for grouping in sample.frame.groupings]


def _column_names(role: str) -> Iterator[str]:
    return (f"({role} {number})" for number in itertools.count())


def _items(fit: Fit, cluster: Any) -> list[Any]:
    """A list as long as the data is labels, and a shorter one is ways."""
    if isinstance(cluster, pd.DataFrame):
        return [column for _, column in cluster.items()]
    rows = fit.rows.head().n if fit.rows.in_memory else None
    if not isinstance(cluster, list | tuple | pd.Index) or not 0 < len(cluster) <= MAX_WAYS or len(cluster) == rows:
        return [cluster]
    are_ways = all(isinstance(item, str | Expression) or pd.api.types.is_list_like(item) for item in cluster)
    return list(cluster) if are_ways else [cluster]


def _from_text(given: str, source: Source) -> list[Way]:
    if given in source:
        return [Way(given, Node("name", given, given))]
    whole = parse_expression(given.strip().removeprefix("~"))
    is_sum = whole.kind == "chain" and set(whole.value) == {"+"}
    if is_sum and any(map(_is_scaled, whole.args)):  # firm*100 + year is one code for each pair
        raise whole.error(ARITHMETIC_ON_CODES)
    return [Way(node.label, _checked(node, source)) for node in (whole.args if is_sum else [whole])]


def _is_scaled(node: Node) -> bool:
    node = node.bare
    return node.kind in ("number", "unary") or (node.kind == "chain" and node.value[0] in ("+", "-", "*", "/", "^"))


def _from_values(values: Any, source: Source, role: str) -> tuple[Way, Source]:
    label = "(array)"
    if isinstance(values, Computed):
        label = values.label
        columns = set(re.findall(r"col\((.+?)\)", label))
        if len(columns) > 1 and values.values.dtype.kind in "fiu":
            raise LinmodError(ARITHMETIC_ON_CODES)
    name = next(name for name in _column_names(role) if name not in source)
    return Way(label, Node("name", name, label)), source.with_arguments({name: source.align(role, values)})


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
