"""A weighted least-squares problem, read in blocks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from linmod.frozen import Frozen
from linmod.solve.design import Coded, Design, Origin, Rows, block_length, product, slices, subtract

SAMPLE = 256


def _middles(block: np.ndarray) -> np.ndarray:
    """The middle of each column whose values lie within a factor of three, and zero for the others."""
    low, high = np.minimum.reduce(block, axis=1) / 2, np.maximum.reduce(block, axis=1) / 2
    with np.errstate(invalid="ignore"):
        middle = low + high
        return np.where(high - low <= abs(middle) / 2, middle, 0.0)


class Problem(Frozen):
    design: Design
    y: np.ndarray  # one response, or a row for each of several
    weights: np.ndarray | None
    used: np.ndarray  # the rows that count; their weights are positive
    intercept: bool  # the first column is all ones
    origins: Callable[[], list[Origin]] = list  # of the first columns; few problems ever need them
    error: np.ndarray | float = 0.0  # the length of what was rounded in making each column of [X y]

    @cached_property
    def nobs(self) -> int:
        return int(np.count_nonzero(self.used))

    @property
    def response_count(self) -> int:
        return 1 if self.y.ndim == 1 else len(self.y)

    @property
    def used_rows(self) -> Rows:
        """`used` as an index, which copies nothing when every row counts."""
        return slice(None) if self.nobs == self.design.n else self.used

    @property
    def used_positions(self) -> Rows:
        """The same for `Design.block`, which takes no mask."""
        return slice(None) if self.nobs == self.design.n else np.flatnonzero(self.used)

    @cached_property
    def augmented(self) -> Design:
        """[X y]."""
        return self.design.beside(*([self.y] if self.y.ndim == 1 else self.y))

    @cached_property
    def shift(self) -> np.ndarray:
        """What to take off each column of [X y], so that constant leading digits cannot swamp the others.

        Only a column whose values lie within a factor of three is shifted: the subtraction is then exact, and any
        other column is already well apart from the intercept.
        """
        shift = np.zeros(self.design.width + self.response_count)
        if not self.intercept or not self.nobs:
            return shift
        rows = self._sample()
        plain, columns = (self.augmented if self.y.ndim == 1 else self.design).only([])  # factors are never shifted
        shift[columns] = _middles(plain.block(rows))
        if self.y.ndim > 1:  # of very many responses, a few rows are enough
            few = np.arange(self.design.n)[rows] if isinstance(rows, slice) else rows
            shift[self.design.width :] = _middles(self.y[:, few[:: self.response_count // SAMPLE + 1]])
        shift[0] = 0.0
        return shift

    def _sample(self) -> Rows:
        """Some used rows, spread over all."""
        if self.nobs == self.design.n < SAMPLE:
            return slice(None)
        step = self.design.n // SAMPLE + 1
        rows = self.used[::step].nonzero()[0] * step
        enough = len(rows) >= min(self.nobs, SAMPLE // 4)
        return rows if enough else self.used.nonzero()[0][:: self.nobs // SAMPLE + 1]

    def on(self, rows: np.ndarray) -> Problem:
        """The problem on the rows of a mask. It keeps the shift, so that cross-products add up."""
        part = replace(self, used=self.used & rows)
        part._remember("shift", self.shift)
        return part

    def reweighted(self, further: np.ndarray) -> Problem:
        """With a further weight on each row, and the same shift."""
        weights = further if self.row_weights is None else further * self.row_weights
        other = replace(self, weights=weights, used=self.used & (weights > 0))
        other._remember("shift", self.shift)
        return other

    def response(self, position: int) -> Problem:
        """The problem of one response, with the shift that its part of the triangle has."""
        if self.y.ndim == 1:
            return self
        one = replace(self, y=self.y[position])
        one._remember("shift", self.shift[[*range(self.design.width), self.design.width + position]])
        return one

    def blocks(
        self, design: Design | None = None, shift: np.ndarray | None = None
    ) -> Iterator[tuple[Rows, np.ndarray]]:
        """Blocks of the shifted [X y], unweighted, in a reused buffer. A row that is not used is zero, or absent."""
        if design is None:
            design, shift = self.augmented, self.shift
        if 2 * self.nobs < design.n:
            positions = self.used.nonzero()[0]
            for part in slices(self.nobs, block_length(design.width)):
                yield positions[part], subtract(design.block(positions[part]), shift)
            return
        for rows, block in design.blocks(shift):
            if self.nobs < design.n:  # zeroing a few rows is cheaper than gathering all the others
                block[:, (~self.used[rows]).nonzero()[0]] = 0.0
            yield rows, block

    @cached_property
    def row_weights(self) -> np.ndarray | None:
        """The weights, with zero for every row that is not used."""
        return None if self.weights is None else np.where(self.used, self.weights, 0.0)

    def squares(self, values: np.ndarray) -> float:
        """The weighted sum of squares, over the rows that count, of a value for each row."""
        rows = self.used_rows
        values = weighted = values[rows]
        with np.errstate(invalid="ignore", over="ignore"):
            if self.weights is not None:
                weights = self.weights[rows]
                weighted = values * weights
            total = values @ weighted
        return float(total)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """The shifted X' times a value for each row, with factors counted rather than expanded."""
        plain, columns = self.design.only([])
        totals, used = np.zeros(self.design.width), self.used_rows
        for rows, block in self.blocks(plain, self.shift[columns]):
            part = values[rows]
            totals[columns] += block @ part
        for piece in self.design.coded:
            own = values[used] * product(piece.vectors, used) if piece.vectors else values[used]
            cells = piece.cells[used]
            totals[piece.columns] = piece.table @ np.bincount(cells, own, piece.table.shape[1])
        return totals

    def multiplier(self, vectors: tuple[np.ndarray, ...], rows: Rows, *, weighted: bool = False) -> np.ndarray | None:
        """The product of some vectors, with zero in the rows that are not used. None if there is no vector."""
        if weighted and self.weights is not None:
            vectors = (*vectors, self.weights)
        if not vectors:
            return None
        with np.errstate(invalid="ignore", over="ignore"):
            values = product(vectors, rows)
        if self.nobs == self.design.n:
            return values
        used = self.used[rows]
        return np.where(used, values, 0.0)

    def add_by_cell(self, sums: np.ndarray, piece: Coded, rows: Rows, block: np.ndarray) -> None:
        """Add to `sums` the weighted products of a block's columns with the vectors of a piece, cell by cell."""
        factor, cells = self.multiplier(piece.vectors, rows, weighted=True), piece.cells[rows]
        for total, column in zip(sums, block):
            total += np.bincount(cells, column if factor is None else column * factor, len(total))

    def weigh(self, rows: Rows, block: np.ndarray) -> np.ndarray:
        """Multiply a block, in place, by the roots of its weights."""
        if self.row_weights is not None:
            weights = self.row_weights[rows]
            block *= np.sqrt(weights)
        return block
