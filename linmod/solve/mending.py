"""A triangle from cross-products that would cost digits as they are.

Few columns are at fault: those that the earlier ones nearly explain. In `g + year + I(year^2)` it is the last. A rough
factorisation says how to take the earlier columns out of it. One more pass does so in each row, where the digits still
are, and takes the products of what is left. The new columns are far apart, so their Cholesky factor is accurate, and
adding back what was taken out gives the R of the old ones. Factors stay codes throughout.

Where a whole term is at fault, as in `g * year`, the work is done cell by cell instead: by condensing the rows if the
factors cross in few ways, and otherwise by rewriting that term.
"""

import functools
from typing import NamedTuple

import numpy as np

from linmod.solve.cells import in_cells
from linmod.solve.cholesky import DEPENDENT, MAX_INFLATION, RELATION_ERROR, Cholesky
from linmod.solve.householder import careful
from linmod.solve.layers import condensed
from linmod.solve.problem import Problem
from linmod.solve.products import cross_products
from linmod.solve.triangle import EPS, column_squares, invert, upper

WEAK = 1e-4  # a squared pivot below which a column is replaced
ROUNDING = 4 * EPS  # of a sum in one row, as a share of its parts
FEW = 8  # weak columns of factors, beyond which it is quicker to work cell by cell
MANY = 32  # weak columns, beyond which Householder is the quicker if they are also most of the columns
MOST_PASSES = 5
COUNTING = 300  # multiplications within BLAS that cost as much as replacing one column in one row


class Mended(NamedTuple):
    r: np.ndarray
    error: np.ndarray  # the length of what may have been added to each column


class Step(NamedTuple):
    """Some columns are each replaced by a combination of itself and the earlier ones."""

    columns: np.ndarray
    weights: np.ndarray  # all columns × those
    rounding: np.ndarray  # for each of those

    def undo(self, r: np.ndarray, error: np.ndarray) -> None:
        """In place, from the new columns to the old."""
        among = invert(self.weights[self.columns])
        new = r[:, self.columns]
        r[:, self.columns] = 0.0
        r[:, self.columns] = (new - r @ self.weights) @ among
        error[self.columns] = (error[self.columns] + self.rounding) @ abs(among)


class Mender:
    """The cross-products of a problem, as its columns are replaced."""

    def __init__(self, problem: Problem, gram: np.ndarray) -> None:
        self.problem, self.gram = problem, gram
        self.factor = Cholesky.of(gram)
        self.steps: list[Step] = []
        self.rounding = np.zeros(len(gram))  # what a remainder of each column may be, and still be dropped

    def as_it_is(self) -> np.ndarray | None:
        """R, if no column needs replacing."""
        factor = self.factor
        if factor is None or not factor.kept[self.problem.design.width :].all():
            return None
        safe = factor.inflation <= MAX_INFLATION and factor.hold(factor.dependent.nonzero()[0], self._length)
        return factor.finish() if safe else None

    def mended(self, *, by_cell: bool = True) -> Mended | None:
        """None where Householder's QR must do it."""
        problem, width = self.problem, len(self.gram)
        counted = np.zeros(width, dtype=bool)
        for piece in problem.augmented.split().counted:
            counted[piece.columns] = True
        while self.factor is not None:
            weak = self._weak(self.factor, counted)
            if self.steps and not weak.any():
                return self._finish(self.factor)
            if (many := int(np.count_nonzero(weak & counted))) > FEW:
                most_rows = 4 * width if by_cell else COUNTING * many * problem.nobs // width**2
                if few_rows := condensed(problem, min(most_rows, problem.nobs)):
                    self._release()
                    return Mended(careful(few_rows), np.zeros(width))
                if by_cell:
                    return self._by_cell(weak)
            if len(self.steps) == MOST_PASSES or weak[: problem.design.width].sum() > max(MANY, width // 2):
                break
            weak[problem.design.width :] = True  # so that the errors scale with the residuals, as Householder's do
            self._replace(weak.nonzero()[0])
        return None

    def _weak(self, factor: Cholesky, counted: np.ndarray) -> np.ndarray:
        """The columns to replace next. A dependent column of a factor is left alone unless the rows refute it."""
        unsettled = factor.dependent & (factor.norms * DEPENDENT**0.5 > self.rounding)
        weak = unsettled & (~counted | factor.visible | (self.rounding > 0))
        if not self.steps or factor.inflation > MAX_INFLATION:
            weak |= factor.kept & (factor.r.diagonal() ** 2 < WEAK)
        if not weak.any() and factor.inflation > MAX_INFLATION:
            weak[_most_inflating(factor)] = True
        # Many that the rows refute are better known at once. A few can wait until the others are mended.
        untested = (unsettled & ~weak).nonzero()[0]
        if not weak.any() or (not self.steps and len(untested) > FEW):
            weak[factor.refuted(untested, self._length)] = True
        return weak

    def _replace(self, columns: np.ndarray) -> None:
        assert self.factor is not None
        self.rounding[self.factor.kept] = 0.0  # others now lean on these, perhaps with large weights
        weights, self.factor = self.factor.remainders(columns), None
        rounding = ROUNDING * np.sqrt(self.gram.diagonal()) @ abs(weights)
        self.rounding[columns] += rounding
        self.steps.append(Step(columns, weights, rounding))
        # Those of earlier steps are taken again too: this pass may round them otherwise.
        replaced = functools.reduce(np.union1d, [step.columns for step in self.steps])
        products = _products(self.problem, self.steps, replaced)
        self.gram[replaced], self.gram[:, replaced] = products, products.T
        self.factor = Cholesky.of(self.gram, self.rounding)

    def _length(self, weights: np.ndarray) -> float:
        for step in reversed(self.steps):
            moved = weights[step.columns]
            weights[step.columns] = 0.0
            weights += step.weights @ moved
        problem = self.problem
        return problem.squares(problem.augmented.dot(weights, problem.shift)) ** 0.5

    def _finish(self, factor: Cholesky) -> Mended:
        # A dependency found from cross-products is less exact, and must still show once triangles are merged.
        error = 10 * RELATION_ERROR * factor.norms * factor.dependent
        r = factor.finish()
        for step in reversed(self.steps):
            step.undo(r, error)
        return Mended(r, error)

    def _release(self) -> None:
        """These are large, and of no use to another method."""
        self.gram, self.factor = np.empty((0, 0)), None

    def _by_cell(self, weak: np.ndarray) -> Mended | None:
        if (basis := in_cells(self.problem, weak)) is None:
            return self.mended(by_cell=False)
        self._release()
        found = Mender(basis.problem, cross_products(basis.problem)).mended(by_cell=False)
        if found is None:
            return None
        error = found.error @ abs(basis.mixing)
        rows = basis.mix(found.r)
        del found
        return Mended(upper(rows, overwrite=True), error)


def _most_inflating(factor: Cholesky) -> np.ndarray:
    """Where no pivot is small, the columns that the earlier ones explain with the largest weights."""
    with np.errstate(over="ignore", invalid="ignore"):
        shares = column_squares(invert(factor.r)) * factor.kept
    order = shares.argsort()
    harmless = np.count_nonzero(shares[order[:-1]].cumsum() < MAX_INFLATION / 4)
    return order[harmless:]


def _products(problem: Problem, steps: list[Step], replaced: np.ndarray) -> np.ndarray:
    """Of the replaced columns with all columns. Each block of rows goes through every step."""
    narrow, columns, counted = problem.augmented.split(expanded=replaced)
    place = np.zeros(problem.augmented.width, dtype=np.intp)
    place[columns] = np.arange(len(columns))
    lookups = [[step.weights[piece.columns].T @ piece.table for piece in counted] for step in steps]
    mixtures = [step.weights[columns].T for step in steps]
    count = len(replaced)
    inner = np.zeros((count, len(columns)))
    sums = [np.zeros((count, piece.table.shape[1])) for piece in counted]
    with np.errstate(over="ignore", invalid="ignore"):
        for rows, block in problem.blocks(narrow, problem.shift[columns]):
            factors = [problem.multiplier(piece.vectors, rows) for piece in counted]
            for step, mixture, tables in zip(steps, mixtures, lookups):
                left = mixture @ block
                for piece, table, factor in zip(counted, tables, factors):
                    values = table.take(piece.cells[rows], axis=1)
                    left += values if factor is None else values * factor
                if counted and problem.nobs < narrow.n:
                    left *= problem.used[rows]
                block[place[step.columns]] = left
            left = block[place[replaced]] if len(steps) > 1 else left
            for piece, by_cell in zip(counted, sums):
                problem.add_by_cell(by_cell, piece, rows, left)
            if problem.row_weights is not None:
                left *= problem.row_weights[rows]
            inner += left @ block.T
    products = np.empty((count, len(place)))
    products[:, columns] = inner
    for piece, by_cell in zip(counted, sums):
        products[:, piece.columns] = by_cell @ piece.table.T
    return products
