"""The rows of a design times a matrix, and their lengths, with factors looked up rather than expanded."""

import itertools
from collections.abc import Iterator

import numpy as np

from linmod.solve.design import Coded, Design, Rows, Split, as_run, product, slices, subtract
from linmod.solve.triangle import TINY, column_squares

CANCELLATION = 1e3  # of a square summed from cross terms, up to which it keeps twelve digits
CACHED = 2**15  # numbers in a block of images
LOOKUP = 24  # a lookup costs as much as so many multiplications within BLAS
MOST_PIECES = 8  # beyond which the tables of their pairs would take too much memory


def row_images(
    design: Design, shift: np.ndarray, matrix: np.ndarray, positions: np.ndarray | None = None
) -> Iterator[tuple[Rows, np.ndarray]]:
    """Blocks of (X − shift) @ matrix, for all rows or those at some `positions`. A row with a missing value is junk."""
    count = design.n if positions is None else len(positions)
    if not count:
        return
    narrow, columns, counted = _split(design, count)
    if not counted and positions is None:
        yield from ((rows, (matrix.T @ block).T) for rows, block in design.blocks(shift))
        return
    own, own_shift = matrix[columns], shift[columns]
    by_cell = [np.ascontiguousarray(_by_cell(piece, matrix)) for piece in counted]
    # A block is long enough to be worth reading the matrix for.
    length = max(CACHED // max(matrix.shape[1], narrow.width, 1), min(8 * narrow.width, 2048), 16)
    for part in slices(count, length):
        rows = part if positions is None else positions[part]
        with np.errstate(invalid="ignore", over="ignore"):
            found = subtract(narrow.block(rows), own_shift).T @ own
            for piece, table in zip(counted, by_cell):
                cells = piece.cells[rows]
                values = table.take(cells, axis=0)
                if piece.vectors:
                    values *= product(piece.vectors, rows)[:, None]
                found += values
        yield rows, found


def looks_up(design: Design) -> bool:
    """Whether some factor has levels enough, and the design rows enough, for that to pay."""
    return bool(_split(design, design.n).counted)


def images_at(design: Design, shift: np.ndarray, matrix: np.ndarray, rows: Rows) -> np.ndarray:
    """Those of some rows, at once and transposed."""
    positions = np.arange(*rows.indices(design.n)) if isinstance(rows, slice) else rows
    if not _split(design, len(positions)).counted:
        return matrix.T @ subtract(design.block(rows), shift)
    return np.vstack([found for _, found in row_images(design, shift, matrix, positions)]).T


def _by_cell(piece: Coded, matrix: np.ndarray) -> np.ndarray:
    own: np.ndarray = matrix[as_run(piece.columns)]
    return piece.table.T @ own


def _split(design: Design, count: int) -> Split:
    """For so many rows."""
    wide = [piece for piece in design.coded if len(piece.columns) > LOOKUP and count > piece.table.shape[1] // 8]
    rest = [piece for piece in design.coded if not any(piece is other for other in wide)]
    return Split(*design.only(rest), wide) if wide else Split(design, np.arange(design.width), [])


def squared_lengths(design: Design, shift: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Of each row of (X − shift) @ matrix. With the root of (X'WX)⁻¹, these times the weights are the leverages."""
    split = _split(design, design.n)
    cells = sum(piece.table.shape[1] for piece in split.counted)
    left = None
    if 0 < len(split.counted) <= MOST_PIECES and design.n > cells and matrix.shape[1] > split.narrow.width + LOOKUP:
        squares, left = _from_pairs(split, shift, matrix)
    else:
        squares = np.empty(design.n)
    with np.errstate(invalid="ignore", over="ignore"):
        for rows, found in row_images(design, shift, matrix, left):
            squares[rows] = column_squares(found.T)
    return squares


def _from_pairs(split: Split, shift: np.ndarray, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The squares, in a time for each row that does not grow with the levels; and the rows in which they lost digits.

    The images of the expanded columns span a few directions, along which each row is summed before it is squared. What
    is left comes from the cells alone, so its square is a sum over the pairs of them.
    """
    narrow, columns, counted = split
    directions, own = np.linalg.qr(matrix[columns].T)
    along, across = [], []
    for piece in counted:
        by_cell = _by_cell(piece, matrix)
        along.append(directions.T @ by_cell.T)
        by_cell -= along[-1].T @ directions.T
        across.append(by_cell)
    shares = _set_apart(counted, across)
    alone = [column_squares(by_cell.T) for by_cell in across]
    pairs = {
        (i, j): np.vecdot(across[i], across[j]) if counted[i].cells is counted[j].cells else across[i] @ across[j].T
        for i, j in itertools.combinations(range(len(counted)), 2)
    }
    squares, parts = np.empty((2, narrow.n))
    with np.errstate(invalid="ignore", over="ignore"):
        for rows, block in narrow.blocks(shift[columns]):
            cells = [piece.cells[rows] for piece in counted]
            factors = [product(piece.vectors, rows) if piece.vectors else 1.0 for piece in counted]
            near = own @ block
            for table, cell, factor in zip(along, cells, factors):
                near += table.take(cell, axis=1) * factor
            for (i, j), share in shares.items():
                factors[i] = factors[i] + share.take(cells[i]) * factors[j]
            parts[rows] = sum(table.take(cell) * factor**2 for table, cell, factor in zip(alone, cells, factors))
            far = parts[rows]
            squares[rows] = column_squares(near) + far
            for (i, j), table in pairs.items():
                both = table[cells[i]] if table.ndim == 1 else table[cells[i], cells[j]]
                squares[rows] += both * (2 * factors[i] * factors[j])
        return squares, (parts > CANCELLATION * squares).nonzero()[0]


def _set_apart(pieces: list[Coded], images: list[np.ndarray]) -> dict[tuple[int, int], np.ndarray]:
    """Gram-Schmidt in place among the pieces that share cells, whose images nearly cancel in `g * year`.

    It gives, for each cell, how much of an earlier image was taken from a later one.
    """
    shares = {}
    for i, j in itertools.combinations(range(len(pieces)), 2):
        if pieces[i].cells is pieces[j].cells:
            shares[i, j] = np.vecdot(images[i], images[j]) / np.maximum(column_squares(images[i].T), TINY)
            images[j] -= shares[i, j][:, None] * images[i]
    return shares
