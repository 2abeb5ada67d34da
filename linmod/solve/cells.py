"""A design written in columns that are orthogonal within the cells of its factors.

In `g * year`, every column of `g:year` is nearly a multiple of one of `g`. Each is a combination of the levels'
indicators and of those times the year *less its mean in the level*, which are far apart, and are still codes.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from linmod.solve.design import Coded, Crossing, Design, Plain, slices
from linmod.solve.layers import Layers
from linmod.solve.panels import STRIP
from linmod.solve.problem import Problem

MOST_GROWTH = 1.25  # of the number of columns, unless they stay under NARROW
NARROW = 8192


class CellBasis(NamedTuple):
    problem: Problem  # in the new columns
    mixing: sparse.csc_array  # new columns × old

    def mix(self, r: np.ndarray) -> np.ndarray:
        """From a triangle of the new columns, rows that have the cross-products of the old."""
        filled = r.diagonal().nonzero()[0]
        rows = np.empty((len(filled), self.mixing.shape[1]))
        for part in slices(len(filled), STRIP // 16):
            rows[part] = r[filled[part]] @ self.mixing
        return rows


class _Layer(NamedTuple):
    """The indicators of the cells times one vector."""

    cells: np.ndarray | Crossing
    vectors: tuple[np.ndarray, ...]
    squares: np.ndarray  # in each cell; zero where the layer has no column
    shares: list[tuple[Coded, np.ndarray]]  # how much of it each piece holds, in each cell


def in_cells(problem: Problem, weak: np.ndarray) -> CellBasis | None:
    """Only the factors that have `weak` columns are rewritten. None if their cells far outnumber the columns."""
    full = problem.augmented
    families: dict[int, list[Coded]] = {id(piece.cells): [] for piece in full.coded if weak[piece.columns].any()}
    stays = np.ones(full.width, dtype=bool)
    for piece in sorted(full.coded, key=lambda piece: (bool(piece.vectors), piece.columns.min())):
        if id(piece.cells) in families:
            families[id(piece.cells)].append(piece)
            stays[piece.columns] = False
    most = sum(family[0].table.shape[1] * (len(family) + bool(family[0].vectors)) for family in families.values())
    if most + stays.sum() > max(MOST_GROWTH * full.width, min(4 * full.width, NARROW)):
        return None
    layers = [layer for family in families.values() for layer in _layers(problem, family)]
    return _assemble(problem, layers, stays.nonzero()[0])


def _layers(problem: Problem, family: list[Coded]) -> list[_Layer]:
    cells = family[0].cells
    found = Layers.of(problem, cells[:], family[0].table.shape[1], [piece.vectors for piece in family])
    return [
        _Layer(cells, vectors, squares, [(piece, own) for piece, own in zip(family, shares) if own.any()])
        for vectors, squares, shares in zip(found.vectors, found.squares, found.shares.swapaxes(0, 1))
    ]


def _assemble(problem: Problem, layers: list[_Layer], stays: np.ndarray) -> CellBasis:
    """Each layer stands where the first column that needs it stood, so that the mixing is nearly triangular."""
    full = problem.augmented
    filled = [layer.squares.nonzero()[0] for layer in layers]
    last = problem.design.width - 1
    firsts = [min((piece.columns.min() for piece, _ in layer.shares), default=last) for layer in layers]
    sizes = [len(stays), *map(len, filled)]
    order = np.concatenate([stays, np.repeat(firsts, sizes[1:])]).argsort(kind="stable")
    own, *others = np.split(order.argsort(), np.cumsum(sizes[:-1]))
    place = np.full(full.width, -1)
    place[stays] = own
    plain = [Plain(int(place[piece.column]), piece.vectors) for piece in problem.design.plain]
    coded = [piece._replace(columns=place[piece.columns]) for piece in full.coded if place[piece.columns[0]] >= 0]
    entries = [(np.ones(len(stays)), own, stays)]
    for layer, cells, columns in zip(layers, filled, others):
        indicators = sparse.eye_array(len(layer.squares), format="csc")[cells]
        coded += [Coded(columns, layer.vectors, layer.cells, indicators)] if len(cells) else []
        for piece, share in layer.shares:
            table = sparse.coo_array(piece.table[:, cells])
            entries.append((table.data * share[cells][table.col], columns[table.col], piece.columns[table.row]))
    values, new, old = map(np.concatenate, zip(*entries))
    rewritten = replace(problem, design=Design(full.n, len(order) - problem.response_count, plain, coded))
    shift = np.zeros(len(order))
    shift[own] = problem.shift[stays]
    rewritten._remember("shift", shift)
    return CellBasis(rewritten, sparse.csc_array((values, (new, old)), (len(order), full.width)))
