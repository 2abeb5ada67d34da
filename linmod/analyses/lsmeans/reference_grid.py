"""The reference grid of LS-means: every combination of levels, with each covariate at its mean.

The grid is never built whole. Each term is averaged over the few variables that it reads, so ten factors of ten
levels cost a hundred rows, not ten billion.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from linmod.analyses.lsmeans.frequencies import Frequencies, frequencies
from linmod.analyses.lsmeans.variables import GridVariables
from linmod.errors import DataError, check_choice
from linmod.fit import Fit, OnRows, ratio
from linmod.formula.blueprint import Layout
from linmod.formula.evaluate import Evaluator
from linmod.formula.frame import is_missing, total_offset
from linmod.formula.syntax import Node
from linmod.formula.values import Value, categories
from linmod.frames.factor import Factor
from linmod.frames.source import Source
from linmod.frozen import Frozen

type Weights = Literal["equal", "proportional", "cells"]
type Cells = dict[str, np.ndarray]  # for each variable, the position of its value in each cell

MAX_CELLS = 10**6


class ReferenceGrid(Frozen):
    fit: OnRows
    variables: GridVariables
    parents: dict[str, list[str]]  # of each nested factor
    observed: Frequencies | None  # unless the weights are equal and every cell that matters is filled
    weights: Weights
    layouts: list[Layout]  # of the terms that are computed: all, unless a caller needs only some

    def with_parents(self, names: Iterable[str]) -> list[str]:
        names = list(names)
        return list(dict.fromkeys([*names, *(parent for name in names for parent in self.parents.get(name, []))]))

    def sizes(self, names: Iterable[str]) -> list[int]:
        return [len(self.variables.varying[name].values) for name in names]

    def cells(self, names: list[str]) -> tuple[Cells, int]:
        """For each variable, its position in every combination, the first fastest; and how many there are."""
        sizes = self.sizes(names)
        if (count := math.prod(sizes)) > MAX_CELLS:
            raise DataError(f"{':'.join(names)} has {count:,} combinations; the limit is {MAX_CELLS:,}. Ask for fewer.")
        return dict(zip(names, np.unravel_index(np.arange(count), sizes, order="F") if names else [])), count

    def shares(self, name: str, cells: Cells) -> np.ndarray:
        """In each cell, the weight of its level of one variable: equal among the levels that occur with its parents."""
        if name not in self.parents or self.observed is None:
            return np.full(len(cells[name]), 1 / len(self.variables.varying[name].values))
        family = self.with_parents([name])
        table = self.observed.table(family, []) > 0
        return (table / np.maximum(table.sum(axis=0), 1))[tuple(cells[member] for member in family)]

    def existing(self, names: list[str]) -> tuple[Cells, int]:
        """The same as `cells`, without those that a nested factor cannot have. `names` include the parents."""
        cells, count = self.cells(names)
        exists = np.ones(count, dtype=bool)
        for name in filter(self.parents.__contains__, names):
            exists &= self.shares(name, cells) > 0
        return {name: positions[exists] for name, positions in cells.items()}, int(exists.sum())

    def functions(self, shown: Cells, count: int, needing: Collection[str] = ()) -> np.ndarray:
        """[L offset] for some cells, averaged over the other variables. A cell with nothing to average is NaN.

        A caller that takes differences in some variables is `needing` only the terms that depend on them all.
        """
        blueprint, groups = self.fit.blueprint, defaultdict(list)
        for layout in self.layouts:
            groups[self._reach(blueprint.terms.variables[label] for label in layout.term)].append(layout)
        rows = np.ones((count, blueprint.width + 1))
        rows[:, -1] = self.variables.offset
        for names, layouts in groups.items():
            if all(name in names for name in needing):
                columns = [j for layout in layouts for j in layout.columns]
                rows[:, columns] = self._averaged(names, shown, functools.partial(self._columns, layouts, columns))
        if offsets := [blueprint.terms.variables[label] for label in blueprint.terms.offsets]:
            rows[:, -1:] += self._averaged(self._reach(offsets), shown, self._offset)
        return rows

    def _reach(self, nodes: Iterable[Node]) -> tuple[str, ...]:
        return tuple(sorted(self.with_parents(name for node in nodes for name in self.variables.read_by(node))))

    def _averaged(self, names: tuple[str, ...], shown: Cells, compute: Any) -> np.ndarray:
        hidden, fixed = [name for name in names if name not in shown], [name for name in names if name in shown]
        given = self._given(hidden, shown)
        fixed = list(dict.fromkeys([*fixed, *given]))
        (cells, count), sizes = self.cells([*hidden, *fixed]), self.sizes(fixed)
        means = compute(cells, count).T
        if hidden:
            weights = self._weights(hidden, given, cells, count).reshape(math.prod(sizes), -1)
            totals = np.einsum("jab,ab->aj", means.T.reshape(-1, *weights.shape), weights)
            means = ratio(totals, weights.sum(axis=1)[:, None])
        return means[np.ravel_multi_index([shown[name] for name in fixed], sizes, order="F")] if fixed else means

    def _given(self, hidden: list[str], shown: Cells) -> list[str]:
        """The shown factors on which the frequencies of some hidden ones are conditional."""
        if self.weights == "equal" or not any(map(self.variables.is_factor, hidden)):
            return []
        parents = {parent for name, own in self.parents.items() if name not in shown for parent in own}
        return [name for name in filter(self.variables.is_factor, shown) if self.weights == "cells" or name in parents]

    def _weights(self, hidden: list[str], given: list[str], cells: Cells, count: int) -> np.ndarray:
        """Up to a factor that is the same for all the cells of a mean."""
        counted = [*filter(self.variables.is_factor, hidden), *given]
        if self.weights == "equal" or not counted:
            return math.prod((self.shares(name, cells) for name in hidden), start=np.ones(count))
        assert self.observed is not None
        table = self.observed.table(counted, self.observed.restricted)
        return table[tuple(cells[name] for name in counted)]

    def _evaluator(self, nodes: list[Node], cells: Cells, count: int) -> Evaluator:
        read = {name for node in nodes for name in node.names()}
        columns = {name: np.full(count, value) for name, value in self.variables.fixed.items() if name in read}
        columns |= {name: self.variables.varying[name].column(cells[name]) for name in cells if name in read}
        source = Source(columns or pd.DataFrame(index=pd.RangeIndex(count)))
        return self.fit.blueprint.evaluator(source)

    def _columns(self, layouts: list[Layout], columns: list[int], cells: Cells, count: int) -> np.ndarray:
        blueprint = self.fit.blueprint
        labels = dict.fromkeys(itertools.chain.from_iterable(layout.term for layout in layouts))
        values = {label: self._value(blueprint.terms.variables[label], cells, count) for label in labels}
        return replace(blueprint, layouts=layouts).design(values, count).block()[columns]

    def _value(self, node: Node, cells: Cells, count: int) -> Value:
        coding = self.fit.blueprint.codings.get(node.label)
        if coding and (name := self.variables.names.get(node.label)):
            return Factor(cells[name], self.variables.varying[name].labels).recode(coding.levels)
        if node.kind == "name" and node.value in self.variables.fixed:
            return np.full(count, self.variables.fixed[node.value])
        if node.kind == "name" and node.value in cells and not coding:
            return self.variables.varying[node.value].column(cells[node.value])
        value = self._evaluator([node], cells, count).variable(node)
        value = categories(value).recode(coding.levels) if coding else value
        if is_missing(value).any() or (isinstance(value, np.ndarray) and np.isinf(value).any()):
            raise DataError(f"{node.label} has no value at the reference point. Choose another with at=.")
        return value

    def _offset(self, cells: Cells, count: int) -> np.ndarray:
        spec = replace(self.fit.blueprint.spec, offset=None)
        return np.array([total_offset(spec, self._evaluator(spec.offsets, cells, count))])


def make_grid(fit: OnRows, variables: GridVariables, weights: Weights = "equal") -> ReferenceGrid:
    """A factor is nested in another if the formula never has it alone, or if its level tells the other's."""
    check_choice("weights", weights, Weights)
    factors = {name: label for label, name in variables.names.items()}
    aliased = isinstance(fit, Fit) and fit.rank < fit.blueprint.width
    may_nest = aliased and len(factors) > 1  # else every cell that matters is filled
    observed = frequencies(fit, variables) if may_nest or weights != "equal" else None
    terms = {name: {term for term in fit.terms.terms if label in term} for name, label in factors.items()}
    parents: dict[str, list[str]] = defaultdict(list)
    for inner, outer in itertools.permutations(factors, 2):
        if inner not in parents.get(outer, []) and (
            terms[inner] < terms[outer] or (observed and may_nest and observed.refines(inner, outer))
        ):
            parents[inner].append(outer)
    return ReferenceGrid(fit, variables, dict(parents), observed, weights, fit.blueprint.layouts)
