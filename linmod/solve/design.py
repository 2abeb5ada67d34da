"""A design matrix that is never held whole: columns as references, factors as integer codes."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from linmod.frozen import Frozen

type Rows = slice | np.ndarray
type Table = np.ndarray | sparse.csc_array | sparse.csr_array  # sparse where it is large and mostly zero

FEW_ENTRIES = 2**13  # rows × columns up to which a factor is quicker to expand than to count

SHORT, MANY = 1024, 200  # rows and columns, within and from which a design is kept in one array


class Plain(NamedTuple):
    """One column, the product of some vectors. The product of none is the intercept."""

    column: int
    vectors: tuple[np.ndarray, ...]


class Crossing(Frozen):
    """The cell of each row among some factors, worked out when it is read: a design may have thousands of these."""

    codes: tuple[np.ndarray, ...]  # a negative one counts as the first
    sizes: tuple[int, ...]

    def __getitem__(self, rows: Rows) -> np.ndarray:
        first: np.ndarray = self.codes[0][rows]
        cells: np.ndarray = np.maximum(first, 0, dtype=np.intp)
        for codes, size in zip(self.codes[1:], self.sizes[1:]):
            cells *= size
            own: np.ndarray = codes[rows]
            cells += own.clip(0)
        return cells


class Coded(NamedTuple):
    """Columns that look each row's cell up in a table, times the product of some vectors."""

    columns: np.ndarray
    vectors: tuple[np.ndarray, ...]
    cells: np.ndarray | Crossing
    table: Table  # columns × cells

    def only(self, chosen: np.ndarray) -> Coded:
        """The columns of a mask."""
        return self if chosen.all() else self._replace(columns=self.columns[chosen], table=self.table[chosen])


class Origin(NamedTuple):
    """What a column is made of. That of g:I(t^2) has the variables g and I(t^2), and the roots g and t."""

    variables: frozenset[str] = frozenset()
    roots: frozenset[str] = frozenset()
    is_power: bool = False  # of one column, or its logarithm, so that no digit has cancelled
    blended: bool = False  # one of its variables is computed from several columns
    dated: bool = False  # its numbers are all dates or durations

    @classmethod
    def unknown(cls, column: int) -> Origin:
        return cls(frozenset([str(column)]), frozenset([str(column)]))

    def builds_on(self, other: Origin) -> bool:
        """Whether the other column is a margin of this one, or comes from the column that it is a power of."""
        return other.variables <= self.variables or (self.is_power and other.roots <= self.roots)


class Split(NamedTuple):
    """A design as the columns that are worth expanding, their positions in it, and the pieces that stay codes."""

    narrow: Design
    columns: np.ndarray
    counted: list[Coded]


def dense(table: Table) -> np.ndarray:
    return table if isinstance(table, np.ndarray) else table.toarray()


def product(vectors: tuple[np.ndarray, ...], rows: Rows) -> np.ndarray:
    """The product of at least one vector, in float64 whatever their own types."""
    result = vectors[0][rows].astype(float, copy=False)
    for vector in vectors[1:]:
        factor = vector[rows]
        result = result * factor
    return result


def block_length(width: int) -> int:
    """Rows in a block: about two megabytes, which stay in cache, yet enough to keep BLAS busy."""
    return min(max(2**18 // max(width, 1), 2048), 32768)


def slices(n: int, length: int) -> Iterator[slice]:
    return (slice(start, min(start + length, n)) for start in range(0, n, length))


def as_run(rows: np.ndarray) -> Rows:
    """Some positions as a slice if they follow one another, which saves gathering them."""
    follow = len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all()
    return slice(rows[0], rows[-1] + 1) if follow else rows


class Design(Frozen):
    """Every row of the data has its place. Rows with missing values hold anything, so callers mask them."""

    n: int
    width: int
    plain: list[Plain]
    coded: list[Coded]

    @cached_property
    def _short(self) -> np.ndarray | None:
        """Many plain columns of few rows, in one array: to cut each costs more than its numbers."""
        if self.width < MANY or self.n > SHORT or len(self.plain) < self.width:
            return None
        ones = np.ones(self.n)
        with np.errstate(invalid="ignore", over="ignore"):
            columns = {
                j: own[0] if len(own) == 1 else product(own, slice(None)) if own else ones for j, own in self.plain
            }
        return np.array([columns[j] for j in range(self.width)], dtype=float)

    def block(self, rows: Rows = slice(None), out: np.ndarray | None = None) -> np.ndarray:
        """Some rows as a dense array, transposed (columns × rows) so that each column is contiguous."""
        if out is None:
            out = np.empty((self.width, len(range(self.n)[rows] if isinstance(rows, slice) else rows)))
        if (short := self._short) is not None:
            out[:] = short[:, rows] if isinstance(rows, slice) else short.take(rows, axis=1)
            return out
        with np.errstate(invalid="ignore", over="ignore"):
            for column, vectors in self.plain:
                out[column] = vectors[0][rows] if len(vectors) == 1 else product(vectors, rows) if vectors else 1.0
            for columns, vectors, cells, table in self.coded:
                own = cells[rows]
                values = table.take(own, axis=1) if isinstance(table, np.ndarray) else table[:, own].toarray()
                out[columns] = values * product(vectors, rows) if vectors else values
        return out

    def blocks(self, shift: np.ndarray | None = None) -> Iterator[tuple[slice, np.ndarray]]:
        """All rows, block by block, less a shift for each column. The buffer is reused: copy what you keep."""
        length = block_length(self.width)
        buffer = np.empty((self.width, min(length, self.n)))
        for rows in slices(self.n, length):
            yield rows, subtract(self.block(rows, buffer[:, : rows.stop - rows.start]), shift)

    def dot(self, coef: np.ndarray, shift: np.ndarray | None = None) -> np.ndarray:
        """(X − shift) @ coef, with factors looked up rather than expanded."""
        result = np.empty(self.n)
        plain, columns = self.only([])
        plain_coef = coef[columns]
        with np.errstate(invalid="ignore", over="ignore"):
            for rows, block in plain.blocks(None if shift is None else shift[columns]):
                slot = result[rows]
                np.matmul(plain_coef, block, out=slot)
            for piece in self.coded:
                values = (coef[piece.columns] @ piece.table).take(piece.cells[:])
                result += values * product(piece.vectors, slice(None)) if piece.vectors else values
        return result

    def squares(self, weights: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """(X − shift)² @ weights, in the same way."""
        plain, columns = self.only([])
        result = np.empty(self.n)
        for rows, block in plain.blocks(shift[columns]):
            result[rows] = weights[columns] @ np.square(block, out=block)
        coded = [piece._replace(vectors=piece.vectors * 2, table=piece.table**2) for piece in self.coded]
        return result + Design(self.n, self.width, [], coded).dot(weights) if coded else result

    def only(self, coded: list[Coded]) -> tuple[Design, np.ndarray]:
        """The plain columns and the given coded ones as a design, and their positions in this one."""
        if not self.coded:
            return self, np.arange(self.width)
        columns = [piece.column for piece in self.plain]
        plain = [Plain(i, piece.vectors) for i, piece in enumerate(self.plain)]
        moved = []
        for piece in coded:
            moved.append(piece._replace(columns=len(columns) + np.arange(len(piece.columns))))
            columns.extend(piece.columns)
        return Design(self.n, len(columns), plain, moved), np.array(columns, dtype=np.intp)

    def split(self, expanded: np.ndarray | None = None) -> Split:
        """The columns at the positions `expanded` are so in any case."""
        narrow, counted = [], []
        for piece in self.coded:
            if not self._worth_counting(piece):
                narrow.append(piece)
            elif expanded is None or not (chosen := np.isin(piece.columns, expanded)).any():
                counted.append(piece)
            else:
                narrow.append(piece.only(chosen)._replace(table=dense(piece.table[chosen])))
                counted += [] if chosen.all() else [piece.only(~chosen)]
        return Split(*self.only(narrow), counted) if counted else Split(self, np.arange(self.width), [])

    def _worth_counting(self, piece: Coded) -> bool:
        """Nanoseconds a row, roughly: one count for each other piece, against filling and multiplying its columns."""
        size = len(piece.columns)
        quicker = 1.5 * (len(self.plain) + len(self.coded) - 1) < size * (1 + self.width / 50)
        return quicker and self.n * size > FEW_ENTRIES

    def beside(self, *vectors: np.ndarray) -> Design:
        """This design with more columns at the end."""
        more = [Plain(column, (vector,)) for column, vector in enumerate(vectors, self.width)]
        return Design(self.n, self.width + len(more), self.plain + more, self.coded)


def subtract(block: np.ndarray, shift: np.ndarray | None) -> np.ndarray:
    """Shift a block in place."""
    if shift is not None and np.count_nonzero(shift):
        if block.shape[1] < 2048:
            block -= shift[:, None]
        else:  # mostly few columns are shifted
            for column in shift.nonzero()[0].tolist():
                block[column] -= shift[column]
    return block


def sort_by_code(codes: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of code k, from 0 up, are order[edges[k] : edges[k + 1]]. Those of code −1 are in no group."""
    small = (codes + 1).astype(np.min_scalar_type(count))  # small integers sort by radix
    return np.argsort(small, kind="stable"), np.bincount(small, minlength=count + 1).cumsum()


def rows_by_code(codes: np.ndarray, count: int) -> list[np.ndarray]:
    order, edges = sort_by_code(codes, count)
    return [order[start:stop] for start, stop in itertools.pairwise(edges.tolist())]
