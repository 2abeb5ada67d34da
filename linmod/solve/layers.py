"""Vectors made orthogonal within cells of rows, and the few rows that then stand for all those of a cell.

Within a cell, every column of the design is a multiple of one of a few vectors: the constant, x, y. Once those are
orthogonal there, one row for each has the same cross-products as the cell, and no digit has been squared away.
"""

from typing import NamedTuple

import numpy as np

from linmod.solve.design import Coded, Design, Plain, product
from linmod.solve.problem import Problem
from linmod.solve.triangle import EPS, TINY, upper

VANISHED = 8 * EPS  # the share of a vector that rounding leaves in a cell where the earlier ones explain it
MOST_PLAIN = 24  # columns, whose pairs each cost a count
MOST_SHARES = 2**25  # numbers

type Vectors = tuple[np.ndarray, ...]


class Layers(NamedTuple):
    """The constant, and what the earlier layers leave of each vector."""

    vectors: list[Vectors]
    squares: np.ndarray  # layers × cells; zero where nothing is left
    shares: np.ndarray  # given vectors × layers × cells: how much of each layer they hold

    @classmethod
    def of(cls, problem: Problem, cells: np.ndarray, count: int, given: list[Vectors]) -> Layers:
        """Gram-Schmidt within each cell. It is done twice, which leaves only rounding."""

        def sums(*vectors: np.ndarray) -> np.ndarray:
            weights = problem.multiplier(vectors, slice(None), weighted=True)
            return np.bincount(cells, problem.used if weights is None else weights, count)

        layers: list[Vectors] = [()]
        depth = len({_identity(vectors) for vectors in [(), *given]})
        squares, shares = np.zeros((depth, count)), np.zeros((len(given), depth, count))
        squares[0], seen = sums(), {_identity(()): np.eye(depth, 1)}
        for own, vectors in zip(shares, given):
            if (key := _identity(vectors)) in seen:
                own[:] = seen[key]
                continue
            vector, last = problem.multiplier(vectors, slice(None)), len(layers)
            assert vector is not None
            for k, layer in [*enumerate(layers)] * 2:
                size: np.ndarray = squares[k]
                divisor: np.ndarray = np.maximum(size, TINY)
                share = sums(vector, *layer) / divisor * (size > 0)
                part = share.take(cells)
                if layer:
                    part *= layer[0]
                vector = np.subtract(vector, part, out=part)
                own[k] += share
            left = sums(vector, vector)
            vanished = left <= VANISHED**2 * (np.square(own) * squares).sum(axis=0)
            if vanished.any():
                vector[vanished.take(cells)] = 0.0
            squares[last], own[last], seen[key] = np.where(vanished, 0.0, left), 1.0, own
            layers.append((vector,))
        return cls(layers, squares, shares)


def _identity(vectors: Vectors) -> tuple[object, ...]:
    """The same for two views of the same numbers."""
    return tuple((vector.ctypes.data, vector.strides, vector.dtype) for vector in vectors)


def condensed(problem: Problem, most_rows: int) -> Problem | None:
    """An unweighted problem with the same shifted cross-products. None if the factors cross in too many ways."""
    full, shift = problem.augmented, problem.shift
    of_factors = {_identity(()), *(_identity(piece.vectors) for piece in full.coded)}
    each = (len(full.coded) + len(full.plain)) * (len(of_factors) + len(full.plain))  # shares in a cell
    most_cells = min(most_rows // len(of_factors), MOST_SHARES // each)
    if len(full.plain) > MOST_PLAIN or not (crossed := _crossed(full.coded, most_cells)):
        return None
    cells, some_row = crossed
    given = [piece.vectors for piece in full.coded]
    later = np.zeros(full.width)  # the shift of a column that factors also multiply, which is taken off afterwards
    with np.errstate(over="ignore", invalid="ignore"):
        for column, vectors in full.plain:
            if _identity(vectors) in of_factors or not shift[column]:
                later[column] = shift[column]
                given.append(vectors)
            else:
                given.append((product(vectors, slice(None)) - shift[column],))
    layers = Layers.of(problem, cells, len(some_row), given)
    columns = [piece.column for piece in full.plain]
    layers.shares[len(full.coded) :, 0] -= later[columns, None]
    rows = (layers.shares * np.sqrt(layers.squares)).reshape(len(given), -1)
    # In the layers that no factor multiplies, only the plain columns have anything, and a small triangle holds it.
    edge, zeros = len(of_factors) * len(some_row), np.zeros(len(columns))
    rest = upper(np.vstack([zeros, rows[len(full.coded) :, edge:].T])).T
    values = dict(zip(columns, np.hstack([rows[len(full.coded) :, :edge], rest])))
    y = np.array([values.pop(column) for column in range(problem.design.width, full.width)])
    picks = np.resize(some_row, edge + len(columns))
    coded = [
        Coded(piece.columns, (np.append(own[:edge], zeros),), piece.cells[picks], piece.table)
        for piece, own in zip(full.coded, rows)
    ]
    design = Design(len(picks), problem.design.width, [Plain(j, (own,)) for j, own in values.items()], coded)
    return Problem(design, y, None, np.ones(design.n, dtype=bool), False)


def _crossed(pieces: list[Coded], most: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Each row's cell among all the factors, and a row of each cell. None if there are more cells than `most`."""
    cells, count = np.zeros(1, dtype=np.intp), 1
    for piece in {id(piece.cells): piece for piece in pieces}.values():
        cells, count = cells * piece.table.shape[1] + piece.cells[:], count * piece.table.shape[1]
        if count > 4 * len(cells):
            cells = np.unique(cells, return_inverse=True)[1]
        else:
            cells = ((np.bincount(cells) > 0).cumsum() - 1).take(cells)
        if (count := int(cells.max()) + 1) > most:
            return None
    some_row = np.empty(count, dtype=np.intp)
    some_row[cells] = np.arange(len(cells))
    return cells, some_row
