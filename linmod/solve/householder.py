"""The careful route: Householder's QR of the rows, block by block, with every factor expanded."""

import numpy as np

from linmod.solve.design import block_length, slices, subtract
from linmod.solve.panels import make_upper
from linmod.solve.problem import Problem
from linmod.solve.triangle import WIDE, upper

CACHED = 2**15  # numbers that stay in cache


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
