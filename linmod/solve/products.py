"""Cross-products [X y]'W[X y] of the shifted columns, with wide factors counted instead of multiplied."""

import itertools

import numpy as np

from linmod.solve.design import Coded, Rows, product
from linmod.solve.problem import Problem


def cross_products(problem: Problem) -> np.ndarray:
    full = problem.augmented
    counted = [piece for piece in full.coded if _worth_counting(piece, problem)]
    dense, columns = full.only([piece for piece in full.coded if not any(piece is other for other in counted)])
    inner = np.zeros((dense.width, dense.width))
    sums = [np.zeros((dense.width, piece.table.shape[1])) for piece in counted]
    with np.errstate(over="ignore", invalid="ignore"):
        for rows, block in problem.blocks(dense, problem.shift[columns]):
            for piece, by_cell in zip(counted, sums):
                factor = _multiplier(problem, piece.vectors, rows)
                for total, column in zip(by_cell, block if factor is None else block * factor):
                    total += np.bincount(piece.cells[rows], column, len(total))
            problem.weigh(rows, block)
            inner += block @ block.T
        if not counted:
            return inner
        gram = np.empty((full.width, full.width))
        gram[np.ix_(columns, columns)] = inner
        for piece, by_cell in zip(counted, sums):
            _place(gram, columns, piece.columns, by_cell @ piece.table.T)
        for one, other in itertools.combinations_with_replacement(counted, 2):
            _place(gram, one.columns, other.columns, _between(problem, one, other))
    return gram


def _worth_counting(piece: Coded, problem: Problem) -> bool:
    """Nanoseconds a row, roughly: one count for each other piece, against filling and multiplying its columns."""
    design = problem.design
    return 1.5 * (len(design.plain) + len(design.coded)) < len(piece.columns) * (1 + design.width / 50)


def _multiplier(problem: Problem, vectors: tuple[np.ndarray, ...], rows: Rows) -> np.ndarray | None:
    if problem.weights is not None:
        vectors = (*vectors, problem.weights)
    used = problem.used[rows]
    return np.where(used, product(vectors, rows), 0.0) if vectors else None


def _between(problem: Problem, one: Coded, other: Coded) -> np.ndarray:
    rows = problem.used_rows
    weights = _multiplier(problem, one.vectors + other.vectors, rows)
    first, second = one.table.shape[1], other.table.shape[1]
    if one is other:
        return (one.table * np.bincount(one.cells[rows], weights, first)) @ one.table.T
    counts = np.bincount(one.cells[rows] * second + other.cells[rows], weights, first * second)
    return one.table @ counts.reshape(first, second).astype(float) @ other.table.T


def _place(gram: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    gram[np.ix_(rows, columns)] = values
    gram[np.ix_(columns, rows)] = values.T
