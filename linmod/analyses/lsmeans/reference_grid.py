"""The reference grid of LS-means: every combination of levels, with each covariate at its mean.

The grid is never built whole. Each term is averaged over the few variables that it reads, so ten factors of ten
levels cost a hundred rows, not ten billion.
"""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.lsmeans.variables import GridVariables
from linmod.errors import DataError
from linmod.fit import Fit, Sample
from linmod.formula.blueprint import Layout
from linmod.formula.evaluate import Evaluator
from linmod.formula.frame import is_missing, total_offset
from linmod.formula.syntax import Node
from linmod.formula.values import Value, categories
from linmod.frames.factor import Factor
from linmod.frames.source import Source
from linmod.frozen import Frozen

MAX_CELLS = 10**6


class ReferenceGrid(Frozen):
    fit: Fit
    variables: GridVariables
    parents: dict[str, list[str]]  # of each nested factor
    observed: dict[str, np.ndarray]  # the combinations of levels that occur, where some may not

    def with_parents(self, names: Iterable[str]) -> list[str]:
        names = list(names)
        return list(dict.fromkeys([*names, *(parent for name in names for parent in self.parents.get(name, []))]))

    def cells(self, names: list[str]) -> tuple[dict[str, np.ndarray], int]:
        """For each variable, its position in every combination, the first fastest; and how many there are."""
        sizes = [len(self.variables.varying[name].values) for name in names]
        if (count := math.prod(sizes)) > MAX_CELLS:
            raise DataError(f"{':'.join(names)} has {count:,} combinations; the limit is {MAX_CELLS:,}. Ask for fewer.")
        return dict(zip(names, np.unravel_index(np.arange(count), sizes, order="F") if names else [])), count

    def shares(self, name: str, cells: dict[str, np.ndarray]) -> np.ndarray:
        """In each cell, the weight of its level of one variable: equal among the levels that occur with its parents."""
        if name not in self.parents or not self.observed:
            return np.full(len(cells[name]), 1 / len(self.variables.varying[name].values))
        family = self.with_parents([name])
        seen = np.array([self.observed[member] for member in family])
        table = np.zeros([len(self.variables.varying[member].values) for member in family])
        table[tuple(seen[:, (seen >= 0).all(axis=0)])] = 1.0
        return (table / np.maximum(table.sum(axis=0), 1))[tuple(cells[member] for member in family)]

    def functions(self, shown: dict[str, np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
        """L and the offset for some cells, averaged over the other variables. A cell with nothing to average is NaN."""
        blueprint, groups = self.fit.blueprint, defaultdict(list)
        for layout in blueprint.layouts:
            groups[self._reach(blueprint.terms.variables[label] for label in layout.term)].append(layout)
        rows, offset = np.ones((count, blueprint.width)), np.zeros(count)
        for names, layouts in groups.items():
            columns = [j for layout in layouts for j in layout.columns]
            rows[:, columns] = self._averaged(names, shown, functools.partial(self._columns, layouts, columns))
        if offsets := [blueprint.terms.variables[label] for label in blueprint.terms.offsets]:
            offset += self._averaged(self._reach(offsets), shown, self._offset)[:, 0]
        return rows, offset + self.variables.offset

    def _reach(self, nodes: Iterable[Node]) -> tuple[str, ...]:
        return tuple(sorted(self.with_parents(name for node in nodes for name in self.variables.read_by(node))))

    def _averaged(self, names: tuple[str, ...], shown: dict[str, np.ndarray], compute: Any) -> np.ndarray:
        hidden, fixed = [name for name in names if name not in shown], [name for name in names if name in shown]
        cells, count = self.cells([*hidden, *fixed])
        weights = math.prod((self.shares(name, cells) for name in hidden), start=np.ones(count))
        sizes = [len(self.variables.varying[name].values) for name in fixed]
        weights = weights.reshape(math.prod(sizes), -1)
        totals = np.einsum("jab,ab->aj", compute(cells, count).reshape(-1, *weights.shape), weights)
        means = totals / np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)[:, None]
        return means[np.ravel_multi_index([shown[name] for name in fixed], sizes, order="F")] if fixed else means

    def _evaluator(self, nodes: list[Node], cells: dict[str, np.ndarray], count: int) -> Evaluator:
        read = {name for node in nodes for name in node.names()}
        columns = {name: np.full(count, value) for name, value in self.variables.fixed.items() if name in read}
        columns |= {name: self.variables.varying[name].column(cells[name]) for name in cells if name in read}
        source = Source(pd.DataFrame(columns, index=pd.RangeIndex(count)))
        return self.fit.blueprint.evaluator(source)

    def _columns(
        self, layouts: list[Layout], columns: list[int], cells: dict[str, np.ndarray], count: int
    ) -> np.ndarray:
        blueprint = self.fit.blueprint
        labels = dict.fromkeys(itertools.chain.from_iterable(layout.term for layout in layouts))
        values = {label: self._value(blueprint.terms.variables[label], cells, count) for label in labels}
        return replace(blueprint, layouts=layouts).design(values, count).block()[columns]

    def _value(self, node: Node, cells: dict[str, np.ndarray], count: int) -> Value:
        coding = self.fit.blueprint.codings.get(node.label)
        if coding and (name := self.variables.names.get(node.label)):
            return Factor(cells[name], self.variables.varying[name].labels).recode(coding.levels)
        if node.kind == "name" and node.value in self.variables.fixed:
            return np.full(count, self.variables.fixed[node.value])
        value = self._evaluator([node], cells, count).variable(node)
        value = categories(value).recode(coding.levels) if coding else value
        if is_missing(value).any() or (isinstance(value, np.ndarray) and np.isinf(value).any()):
            raise DataError(f"{node.label} has no value at the reference point. Choose another with at=.")
        return value

    def _offset(self, cells: dict[str, np.ndarray], count: int) -> np.ndarray | None:
        spec = replace(self.fit.blueprint.spec, offset=None)
        return total_offset(spec, self._evaluator(spec.offsets, cells, count))


def make_grid(fit: Fit, variables: GridVariables) -> ReferenceGrid:
    """A factor is nested in another if the formula never has it alone, or if its level tells the other's."""
    factors, observed = {name: label for label, name in variables.names.items()}, {}
    if fit.rank < fit.blueprint.width and len(factors) > 1:  # else every cell that matters is filled
        combinations = pd.concat(fit.over_rows(functools.partial(_combinations, factors)))
        observed = {name: combinations[name].to_numpy(np.intp) for name in factors}
    terms = {name: {term for term in fit.terms.terms if label in term} for name, label in factors.items()}
    parents: dict[str, list[str]] = defaultdict(list)
    for inner, outer in itertools.permutations(factors, 2):
        if inner not in parents.get(outer, []) and (
            terms[inner] < terms[outer] or (observed and _refines(observed[inner], observed[outer]))
        ):
            parents[inner].append(outer)
    for name, codes in observed.items():
        levels = Factor(codes, fit.blueprint.codings[factors[name]].levels)
        observed[name] = levels.recode(variables.varying[name].labels).codes
    return ReferenceGrid(fit, variables, dict(parents), observed)


def _refines(inner: np.ndarray, outer: np.ndarray) -> bool:
    parent = np.full(inner.max() + 1, -1)
    parent[inner] = outer
    return bool((parent[inner] == outer).all() and np.count_nonzero(parent >= 0) > len(np.unique(outer)))


def _combinations(factors: dict[str, str], sample: Sample) -> pd.DataFrame:
    codes = {name: categories(sample.values[label]).codes[sample.problem.used] for name, label in factors.items()}
    return pd.DataFrame(codes).drop_duplicates()
