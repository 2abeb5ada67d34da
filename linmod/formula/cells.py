"""The cells of some crossed factors, and the values that the columns of their terms have in each."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from linmod.formula.contrasts import Coding
from linmod.formula.terms import Term
from linmod.frames.factor import Factor
from linmod.solve.design import Table

LARGE = 2**16  # entries, beyond which a table is worth keeping sparse
MOSTLY_ZERO = 1 / 16  # if at most this share of it is not zero


class _Part(NamedTuple):
    """One factor of a term."""

    coding: Coding
    full: bool  # it has a column for every level
    levels: np.ndarray  # in each cell

    @property
    def size(self) -> int:
        return len(self.coding.levels if self.full else self.coding.suffixes)

    @property
    def nonzeros(self) -> float:
        """In an average cell."""
        return 1 if self.full else self.size * self.coding.density


class Cells(NamedTuple):
    of_rows: np.ndarray
    level_of: dict[str, np.ndarray]  # each cell's level of every factor

    @classmethod
    def of(cls, factors: dict[str, Factor]) -> Cells:
        """A missing level counts as the first."""
        cells, count = np.zeros(1, dtype=np.intp), 1
        level_of: dict[str, np.ndarray] = {}
        for label, factor in factors.items():
            k = len(factor.levels)
            codes = np.maximum(factor.codes, 0, dtype=np.intp)
            cells = cells * k + codes if level_of else codes
            if count * k > len(cells):  # keep only the cells that occur
                occurring, cells = np.unique(cells, return_inverse=True)
            else:
                occurring = np.arange(count * k)
            level_of = {other: levels[occurring // k] for other, levels in level_of.items()} | {label: occurring % k}
            count = len(occurring)
        return cls(cells, level_of)

    def table(self, codings: Mapping[str, Coding], terms: list[tuple[Term, frozenset[str]]]) -> Table:
        """Columns × cells, for the factors of some terms. Each term comes with those that have indicators."""
        parts = [
            [_Part(codings[label], label in full, self.level_of[label]) for label in term if label in codings]
            for term, full in terms
        ]
        width = sum(math.prod([part.size for part in term]) for term in parts)
        if width * len(parts[0][0].levels) > LARGE:
            nonzeros = sum(math.prod([part.nonzeros for part in term]) for term in parts)
            if nonzeros <= MOSTLY_ZERO * width:
                return sparse.vstack([_sparse_table(term) for term in parts], "csc")
        return _dense_table(parts[0]) if len(parts) == 1 else np.vstack([_dense_table(term) for term in parts])


def _dense_table(term: list[_Part]) -> np.ndarray:
    """The first factor varies fastest."""
    table = None
    for coding, full, levels in term:
        own = (np.arange(len(coding.levels))[:, None] == levels).astype(float) if full else coding.at(levels)
        table = own if table is None else (own[:, None] * table).reshape(len(own) * len(table), len(levels))
    assert table is not None
    return table


def _sparse_table(term: list[_Part]) -> sparse.csc_array:
    """Each factor in turn splits every entry into those that its level has."""
    count = len(term[0].levels)
    cells, columns, values, width = np.arange(count), np.zeros(count, dtype=np.intp), np.ones(count), 1
    for part in term:
        matrix = sparse.eye_array(part.size, format="csr") if part.full else part.coding.sparse_matrix()
        found = matrix[part.levels[cells]].tocoo()
        cells, values = cells[found.row], values[found.row] * found.data
        columns = columns[found.row] + width * found.col
        width *= part.size
    return sparse.csc_array((values, (columns, cells)), (width, count))
