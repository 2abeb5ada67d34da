"""The cross-products of rows with earlier ones, with factors as codes; and from them the triangles of `lagged.py`.

A row less φ times the one before is (1 + φ)/2 of their difference plus (1 − φ)/2 of their sum. So for each φ the
products of the whitened rows are a mixture of three matrices, and their triangle is one Cholesky factorisation.
"""

from typing import ClassVar

import numpy as np

from linmod.solve.apart import Apart
from linmod.solve.cholesky import MAX_INFLATION
from linmod.solve.design import Coded, Design, Plain, as_run, rows_by_code, slices, subtract
from linmod.solve.lagged import Gaps, correlations, earlier_rows
from linmod.solve.problem import Problem
from linmod.solve.products import cross_products
from linmod.solve.solution import Solution
from linmod.solve.triangle import column_squares, invert

GATHERED = 2**20  # numbers at once


def paired_products(problem: Problem, rows: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """D'D, D'S + S'D and S'S, for the differences D and sums S of some weighted rows of [X y] and `earlier` ones."""
    full = problem.augmented
    (narrow, columns), width = full.only([]), full.width
    total = np.zeros((2 * width, 2 * width))
    for part in slices(len(rows), max(GATHERED // narrow.width, 4 * width)):
        size, plain, coded = part.stop - part.start, [], []
        for start, own in (0, as_run(rows[part])), (width, as_run(earlier[part])):
            block = problem.weigh(own, subtract(narrow.block(own), problem.shift[columns]))
            plain += [Plain(start + column, (values,)) for column, values in zip(columns.tolist(), block)]
            roots = () if problem.weights is None else (problem.weigh(own, np.ones(size)),)
            for piece in full.coded:
                vectors = [vector[own] for vector in piece.vectors]
                coded.append(Coded(start + piece.columns, (*vectors, *roots), piece.cells[own], piece.table))
        both = Design(size, 2 * width, plain, coded)
        total += cross_products(Problem(both, np.zeros(size), None, np.ones(size, dtype=bool), False))[:-1, :-1]
    later, across, before = total[:width, :width], total[:width, width:], total[width:, width:]
    alone, across = later + before, across + across.T
    return np.array([alone - across, 2 * (later - before), alone + across])


class LaggedProducts(Gaps):
    """Of the columns that are set apart. The difference of two rows has digits to spare only while |φ| < 0.999."""

    apart: Apart
    products: np.ndarray  # three for each gap

    batch: ClassVar[int] = 1

    @classmethod
    def of(cls, apart: Apart, rows: np.ndarray, steps: np.ndarray) -> LaggedProducts:
        gaps, counts = np.unique(steps, return_counts=True)
        earlier, picked = earlier_rows(rows, steps), np.append(apart.columns, -1)
        products = np.empty((len(gaps), 3, len(picked), len(picked)))
        for own, places in zip(products, rows_by_code(gaps.searchsorted(steps), len(gaps))):
            own[:] = paired_products(apart.problem, rows[places], earlier[places]).take(picked, 1).take(picked, 2)
        return cls(gaps, counts, apart, products)

    def triangles(self, closest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        links = correlations(closest[:, None], self.gaps)
        plus, minus = 1 + links, 1 - links
        shares = np.stack([plus / minus, np.ones(links.shape), minus / plus], axis=2) / 4
        r = np.linalg.cholesky(np.tensordot(shares, self.products)).mT
        return r, -np.log(plus * minus) @ self.counts

    def restored(self, r: np.ndarray, solution: Solution) -> np.ndarray | None:
        """One of the triangles in the old columns and response. None if its cross-products have cost digits."""
        if column_squares(r) @ column_squares(invert(r).T) > MAX_INFLATION:
            return None
        whole = np.zeros(solution.triangle.r.shape)
        rows = r[:-1, :-1] @ (self.apart.root[self.apart.columns] @ solution.r)
        whole[solution.kept, :-1] = rows
        whole[solution.kept, -1], whole[-1, -1] = r[:-1, -1] + rows @ solution.beta, r[-1, -1]
        return whole
