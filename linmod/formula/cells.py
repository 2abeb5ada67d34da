"""The cells of some crossed factors, and the values that the columns of their terms have in each."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from linmod.formula.contrasts import Coding
from linmod.formula.terms import Term
from linmod.frames.factor import Factor
from linmod.solve.design import Crossing, Table

FEW_CELLS = 256  # beyond which a table is worth keeping sparse
MOSTLY_ZERO = 1 / 16  # if at most this share of it is not zero
HELD = 2**24  # codes, beyond which further interactions work theirs out as they are read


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
    of_rows: np.ndarray | Crossing
    level_of: dict[str, np.ndarray]  # each cell's level of every factor

    @classmethod
    def of(cls, factors: dict[str, Factor], others: int) -> Cells:
        """A missing level counts as the first. The design already has some `others`."""
        codes = tuple(factor.codes for factor in factors.values())
        sizes, n = tuple(len(factor.levels) for factor in factors.values()), len(codes[0])
        if math.prod(sizes) > n:
            return cls._occurring(factors)
        if len(sizes) == 1:
            return cls(np.maximum(codes[0], 0, dtype=np.intp), dict.fromkeys(factors, np.arange(sizes[0])))
        crossing, held = Crossing(codes, sizes), others < 2 or others * n < HELD
        levels = np.unravel_index(np.arange(math.prod(sizes)), sizes)
        return cls(crossing[:] if held else crossing, dict(zip(factors, levels)))

    @classmethod
    def _occurring(cls, factors: dict[str, Factor]) -> Cells:
        cells = np.zeros(1, dtype=np.intp)
        level_of: dict[str, np.ndarray] = {}
        for label, factor in factors.items():
            k = len(factor.levels)
            codes = np.maximum(factor.codes, 0, dtype=np.intp)
            occurring, cells = np.unique(cells * k + codes if level_of else codes, return_inverse=True)
            level_of = {other: levels[occurring // k] for other, levels in level_of.items()} | {label: occurring % k}
        return cls(cells, level_of)

    def table(self, codings: Mapping[str, Coding], terms: list[tuple[Term, frozenset[str]]]) -> Table:
        """Columns × cells, for the factors of some terms. Each term comes with those that have indicators."""
        parts = [
            [_Part(codings[label], label in full, self.level_of[label]) for label in term if label in codings]
            for term, full in terms
        ]
        count = len(parts[0][0].levels)
        if count > FEW_CELLS:
            width = sum(math.prod([part.size for part in term]) for term in parts)
            nonzeros = sum(math.prod([part.nonzeros for part in term]) for term in parts)
            if nonzeros <= MOSTLY_ZERO * width:
                return _sparse_table(parts)
        return _dense_table(parts[0]) if len(parts) == 1 else np.vstack([_dense_table(term) for term in parts])


def _dense_table(term: list[_Part]) -> np.ndarray:
    """The first factor varies fastest."""
    table = None
    for coding, full, levels in term:
        own = (np.arange(len(coding.levels))[:, None] == levels).astype(float) if full else coding.at(levels)
        table = own if table is None else (own[:, None] * table).reshape(len(own) * len(table), len(levels))
    assert table is not None
    return table


def _sparse_table(terms: list[list[_Part]]) -> sparse.csc_array:
    count, start, entries = len(terms[0][0].levels), 0, []
    for term in terms:
        cells, columns, values, stride = np.arange(count), np.full(count, start), np.ones(count), 1
        for part in term:
            places = part.levels[cells]
            if not part.full:  # each entry splits into those that its level has
                matrix = part.coding.sparse_matrix
                sizes = np.diff(matrix.indptr)[places]
                source = np.repeat(np.arange(len(cells)), sizes)
                found = np.arange(len(source)) + (matrix.indptr[places + 1] - sizes.cumsum())[source]
                cells, columns, values = cells[source], columns[source], values[source] * matrix.data[found]
                places = matrix.indices[found]
            columns += stride * places
            stride *= part.size
        entries.append((values, columns, cells))
        start += stride
    values, columns, cells = map(np.concatenate, zip(*entries))
    return sparse.csc_array((values, (columns, cells)), (start, count))
