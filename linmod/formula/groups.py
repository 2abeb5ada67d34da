"""The rows of a table grouped by a factor that stands after the bar, or by a crossing of several."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from linmod.errors import DataError, listing
from linmod.formula.bar import unwrapped
from linmod.formula.evaluate import Evaluator
from linmod.formula.syntax import Node
from linmod.formula.values import Matrix, categories
from linmod.frames.factor import Factor, cells_of, sort_levels
from linmod.frames.labels import keeping, read_labels
from linmod.frames.text import Text, warn_of_twins
from linmod.frozen import Frozen

MOST_READ = 20_000  # levels, beyond which they are identifiers, which nobody has typed


def read_variable(node: Node, evaluator: Evaluator) -> Factor:
    """Whatever its type, each distinct value is a level."""
    node = unwrapped(node)
    if node.kind == "name" and node.value in evaluator.source:
        return read_labels(evaluator.source.series(node.value), node.value)
    if isinstance(value := evaluator.variable(node), Matrix):
        raise node.error("An absorbed factor has one value for each row, and this has several.")
    return categories(value)


def check_spelling(node: Node, factor: Factor) -> None:
    """The slips that are looked for in any column of text. Digits are welcome here."""
    if node.kind != "name" or factor.order != "text":
        return
    text = Text.of(factor)
    if not all(level[-1].isdigit() for level in factor.levels) and (fault := text.marks()):
        raise DataError(f"Column {node.label!r} {fault}. If that is a category, write factor({node.label}).")
    if len(factor.levels) <= MOST_READ:
        warn_of_twins(node.label, text)


class Groups(Frozen):
    """The combinations of levels that the rows of a fit have. Each variable has an entry for each group."""

    variables: list[Factor]

    def __len__(self) -> int:
        return len(self.variables[0])

    @cached_property
    def _levels(self) -> list[pd.Index]:
        return [pd.Index(list(variable.levels), dtype=object) for variable in self.variables]

    @cached_property
    def _cells(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([variable.codes for variable in self.variables])

    def find(self, given: list[Factor]) -> np.ndarray:
        """The group of each of some other rows, or −1."""
        pairs = zip(given, self._levels)
        codes = [own.look_up(known.get_indexer(pd.Index(list(own.levels), dtype=object)), -1) for own, known in pairs]
        return codes[0] if len(codes) == 1 else self._cells.get_indexer(pd.MultiIndex.from_arrays(codes))

    def in_order(self, names: list[str]) -> tuple[np.ndarray, pd.Index]:
        """The groups sorted by their levels, and their labels in that order. Whole numbers are numbers again."""
        ranks, labels = [], []
        for variable, levels in zip(self.variables, self._levels):
            in_order = pd.Index(sort_levels(variable.levels, variable.order), dtype=object)
            ranks.append(in_order.get_indexer(levels)[variable.codes])
            whole = variable.order == "value" and all(level.removeprefix("-").isdigit() for level in levels)
            labels.append(pd.Index(list(map(int if whole else str, levels)))[variable.codes])
        order = np.lexsort(ranks[::-1])
        index = pd.MultiIndex.from_arrays(labels, names=names) if len(names) > 1 else labels[0].rename(names[0])
        return order, index[order]


class Grouping(Frozen):
    groups: Groups
    codes: np.ndarray  # of each row; −1 where its group has no weight
    totals: np.ndarray  # the weight of each group

    @classmethod
    def of(cls, variables: list[Factor], weights: np.ndarray | None) -> Grouping:
        """`weights` is zero in the rows that do not count, among which are those that lack a value."""
        if len(variables) == 1:
            cells = variables[0]
        else:
            codes, some_row = cells_of((variable.codes.astype(np.intp) for variable in variables), len(variables[0]))
            cells = Factor(codes, range(len(some_row)))  # type: ignore[arg-type]
        codes = cells.codes if weights is None else np.maximum(cells.codes, 0)
        totals = np.bincount(codes, weights, len(cells.levels)).astype(float, copy=False)
        cells = keeping(cells, present := totals > 0)
        if len(variables) == 1:
            found = [replace(cells, codes=np.arange(len(cells.levels)), tidied=())]
        else:
            rows = some_row[present]
            found = [replace(variable, codes=variable.codes[rows]) for variable in variables]
            found = [keeping(variable, variable.counts() > 0) for variable in found]
        return cls(Groups(found), cells.codes.astype(np.intp, copy=False), totals[present])


def unknown_levels(node: Node, variables: list[Factor], rows: np.ndarray) -> DataError:
    first = rows[:1000].tolist()
    names = dict.fromkeys(":".join(own.levels[own.codes[row]] for own in variables) for row in first)
    return DataError(
        f"{node.label} has levels that the model was not fitted on: {listing(names)}. They have no absorbed effect. "
        "Drop those rows, or fit again with them included."
    )
