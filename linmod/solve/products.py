"""Cross-products [X y]'W[X y] of the shifted columns, with wide factors counted instead of multiplied."""

import itertools
from typing import cast

import numpy as np
lazy from scipy import sparse

from linmod.solve.design import Coded, Table, as_run, dense
from linmod.solve.problem import Problem


def cross_products(problem: Problem) -> np.ndarray:
    full = problem.augmented
    narrow, columns, counted = full.split()
    inner = np.zeros((narrow.width, narrow.width))
    sums = [np.zeros((narrow.width, piece.table.shape[1])) for piece in counted]
    with np.errstate(over="ignore", invalid="ignore"):
        for rows, block in problem.blocks(narrow, problem.shift[columns]):
            for piece, by_cell in zip(counted, sums):
                problem.add_by_cell(by_cell, piece, rows, block)
            problem.weigh(rows, block)
            _add_products(inner, block)
        if not counted:
            return inner
        gram = np.empty((full.width, full.width))
        gram[np.ix_(columns, columns)] = inner
        for piece, by_cell in zip(counted, sums):
            _place(gram, piece.columns, columns, piece.table @ by_cell.T)
        for one, other in itertools.combinations_with_replacement(counted, 2):
            _place(gram, one.columns, other.columns, _between(problem, one, other))
    return gram


def _add_products(total: np.ndarray, block: np.ndarray) -> None:
    """BLAS works on four columns at a time, so that a seventeenth costs as much as a twentieth."""
    if len(block) % 4 == 1 and len(block) < 64 and block.shape[1] > 2048:
        first, others = block @ block[0], block[1:]
        total[0] += first
        total[1:, 0] += first[1:]
        total[1:, 1:] += others @ others.T
    else:
        total += block @ block.T


def _between(problem: Problem, one: Coded, other: Coded) -> np.ndarray:
    rows = problem.used_rows
    weights = problem.multiplier(one.vectors + other.vectors, rows, weighted=True)
    first, second = shape = one.table.shape[1], other.table.shape[1]
    if one.cells is other.cells:
        totals = np.bincount(one.cells[rows], weights, first)
        return dense(cast(Table, one.table * totals @ other.table.T))
    counts: Table
    if first * second <= max(4 * problem.nobs, 2**16):
        pairs = one.cells[rows] * second + other.cells[rows]
        counts = np.bincount(pairs, weights, first * second).reshape(shape).astype(float, copy=False)
    else:  # most pairs of cells have no row
        weights = np.ones(problem.nobs) if weights is None else weights
        counts = sparse.csc_array((weights, (one.cells[rows], other.cells[rows])), shape)
    return dense(cast(Table, one.table @ counts @ other.table.T))


def _place(gram: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    down, across = as_run(rows), as_run(columns)
    if isinstance(down, slice) or isinstance(across, slice):
        gram[down, across], gram[across, down] = values, values.T
    else:
        gram[np.ix_(rows, columns)], gram[np.ix_(columns, rows)] = values, values.T
