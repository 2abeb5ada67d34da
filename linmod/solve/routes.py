"""The ways from rows to a triangle, and the guard that chooses.

The fast route takes the Cholesky factor of cross-products, which multiplies rounding errors by the variance inflation
of the columns. Each response counts as a column, so a near-perfect fit fails the guard too. The columns at fault are
then mended. The careful route is Householder's QR, block by block, for small problems and those past mending. When the
responses outnumber the columns of X, it factorises X alone.
"""

from dataclasses import replace

import numpy as np

from linmod.solve.aliasing import is_close, origins_and_storage
from linmod.solve.cholesky import RELATION_ERROR
from linmod.solve.design import block_length, slices, subtract
from linmod.solve.mending import Mender
from linmod.solve.panels import make_upper
from linmod.solve.problem import Problem
from linmod.solve.products import cross_products
from linmod.solve.triangle import WIDE, Triangle, column_squares, upper

SMALL = 2**18  # rows × columns² below which Householder is the quicker anyway
WORTH_MENDING = 2**21  # and below which it is quicker than a second pass
MANY_RESPONSES = 32  # beyond which their products with one another cost more than their fits
CACHED = 2**15  # numbers that stay in cache


def triangulate(problem: Problem, *, to_merge: bool = False) -> Triangle:
    """A triangle that is `to_merge` cannot know whether the whole will have a column close to the others."""
    width = problem.design.width + problem.response_count
    if problem.response_count > max(MANY_RESPONSES, problem.design.width):
        triangle = as_triangle(problem, projected(problem), False)
    else:
        worth_trying = problem.nobs * width**2 > SMALL and problem.nobs >= width
        triangle = (worth_trying and _from_products(problem)) or as_triangle(problem, careful(problem), False)
    if not to_merge and not is_close(triangle.response(0)):
        return triangle
    origins, storage = origins_and_storage(problem)
    return replace(triangle, origins=origins, storage=storage)


def _from_products(problem: Problem) -> Triangle | None:
    mender = Mender(problem, cross_products(problem))
    if (r := mender.as_it_is()) is not None:
        return as_triangle(problem, r, True)
    if problem.nobs * mender.gram.size > WORTH_MENDING and (found := mender.mended()):
        return as_triangle(problem, found.r, False, found.error)
    return None


def as_triangle(problem: Problem, r: np.ndarray, squared: bool, rounding: np.ndarray | float = 0.0) -> Triangle:
    rows = problem.used_rows
    weights = None if problem.weights is None else problem.weights[rows]
    weight_sum = problem.nobs if weights is None else weights.sum()
    responses = slice(problem.design.width, None)
    with np.errstate(over="ignore", invalid="ignore"):
        if problem.intercept:
            y_sums = r[0, 0] * r[0, responses] + problem.shift[responses] * weight_sum
        else:
            y = np.atleast_2d(problem.y)[:, rows]
            y_sums = y.sum(axis=1) if weights is None else y @ weights
    log_weights = 0.0 if weights is None else np.log(weights).sum()
    tallies = float(weight_sum), float(log_weights), y_sums
    error = np.zeros(r.shape[1])
    if squared:  # a dependency found this way is less exact, and must still show once triangles are merged
        dependent = r.diagonal() == 0
        error[dependent] = 10 * RELATION_ERROR * np.sqrt(column_squares(r)[dependent])
    error += problem.error + rounding
    return Triangle(r, problem.shift, error, problem.intercept, problem.nobs, *tallies, squared)


def careful(problem: Problem) -> np.ndarray:
    width, least_rows = problem.augmented.width, problem.design.width + 1
    if width > WIDE:
        return _careful_in_place(problem)
    # Merging triangles of equal rank, as in a binary counter, keeps the rounding error logarithmic in the rows.
    stack: list[np.ndarray] = []
    with np.errstate(over="ignore", invalid="ignore"):
        if 0 < problem.nobs == problem.design.n <= block_length(width):
            block = subtract(problem.augmented.block(), problem.shift)
            return upper(problem.weigh(slice(None), block).T, least_rows)
        for count, (rows, block) in enumerate(problem.blocks(), 1):
            stack.append(upper(problem.weigh(rows, block).T, least_rows))
            while count % 8 == 0:
                stack[-8:] = [upper(np.vstack(stack[-8:]), least_rows)]
                count //= 8
    return stack[0] if len(stack) == 1 else upper(np.vstack([np.zeros((1, width)), *stack]), least_rows)


def _careful_in_place(problem: Problem) -> np.ndarray:
    """One triangle, into which each block is folded: a stack of wide ones would fill the memory."""
    width, filled = problem.augmented.width, 0
    work = np.zeros((min(problem.design.n, width + block_length(width)), width))
    with np.errstate(over="ignore", invalid="ignore"):
        for rows, block in problem.blocks():
            if filled + block.shape[1] > len(work):
                make_upper(work[:filled])
                filled = width
            work[filled : filled + block.shape[1]] = problem.weigh(rows, block).T
            filled += block.shape[1]
        return upper(work, problem.design.width + 1, overwrite=True)


def projected(problem: Problem) -> np.ndarray:
    """The rows of R for X, and below them what X leaves of each response, which is not made triangular."""
    p, n, rows = problem.design.width, problem.nobs, problem.used_positions
    columns = np.zeros((p + problem.response_count, p + n))
    with np.errstate(over="ignore", invalid="ignore"):
        q, r = np.linalg.qr(problem.weigh(rows, subtract(problem.design.block(rows), problem.shift[:p])).T)
        columns[:p, : len(r)] = r.T
        for part in slices(problem.response_count, CACHED // n + 1):
            responses, shifts = problem.y[part, rows], problem.shift[p:][part, None]
            block = problem.weigh(rows, responses - shifts)
            effects = block @ q
            columns[p:][part, : len(r)] = effects
            residuals = columns[p:][part, p:]
            np.subtract(block, effects @ q.T, out=residuals)
    return columns.T


def fast(problem: Problem, gram: np.ndarray | None = None) -> np.ndarray | None:
    """R from cross-products, or None where that would cost digits."""
    return Mender(problem, cross_products(problem) if gram is None else gram).as_it_is()
