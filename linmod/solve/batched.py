"""Many small least-squares problems in a few array calls."""

from typing import NamedTuple

import numpy as np

from linmod.solve.cholesky import MAX_INFLATION
from linmod.solve.design import sort_by_code
from linmod.solve.problem import Problem

BATCH = 2**20  # numbers in one stack of padded problems
MAX_SIZE = 2**16  # numbers in one problem, beyond which a fit of its own is as quick
DELICATE = 1e-6  # ten times R's tolerance for aliasing, so that no doubtful column is judged here
SAFE_SIZE = 1e-140  # whose square, and that of its inverse, are well within float64


class GroupSolutions(NamedTuple):
    """One row for each group. Where `plain` is false it is singular, tiny, large or delicate, and left out."""

    coef: np.ndarray
    std_error: np.ndarray
    df_residual: np.ndarray
    plain: np.ndarray


def solve_groups(problem: Problem, groups: np.ndarray, count: int) -> GroupSolutions:
    """`groups` gives each row a number below `count`."""
    p = problem.design.width
    rows, edges = sort_by_code(np.where(problem.used, groups, -1), count)
    starts, sizes = edges[:-1], np.diff(edges)
    batch = GroupSolutions(
        np.full((count, p), np.nan), np.full((count, p), np.nan), sizes - p, np.zeros(count, dtype=bool)
    )
    eligible = np.flatnonzero((sizes > p) & (sizes * (p + 1) <= MAX_SIZE) & (p > 0))
    # Groups of similar size share a stack, so that padding wastes at most a quarter of it.
    classes = (np.log(sizes[eligible]) / np.log(1.25)).astype(int)
    for size_class in np.unique(classes):
        members = eligible[classes == size_class]
        length = sizes[members].max()
        for part in np.array_split(members, len(members) * length * (p + 1) // BATCH + 1):
            places = np.arange(length) % sizes[part, None]
            firsts = starts[part, None]
            stack = rows[firsts + places]
            padding = places != np.arange(length)
            batch.coef[part], batch.std_error[part], batch.plain[part] = _solve(
                problem, stack, padding, sizes[part] - p
            )
    return batch


@np.errstate(all="ignore")
def _solve(problem: Problem, rows: np.ndarray, padding: np.ndarray, df: np.ndarray) -> tuple[np.ndarray, ...]:
    stack = problem.augmented.block(rows.ravel()).reshape(-1, *rows.shape)  # columns × groups × rows
    shift = stack.mean(axis=2) * problem.intercept
    shift[0] = 0.0
    stack -= shift[:, :, None]
    problem.weigh(rows, stack)
    stack *= ~padding
    r = np.asarray(np.linalg.qr(stack.transpose(1, 2, 0), mode="r"))
    norms = np.sqrt(np.square(r).sum(axis=1))
    # Any column that is nearly constant or dependent is left to the one solver that knows what is aliased.
    plain = (abs(r.diagonal(axis1=1, axis2=2)) > DELICATE * (norms + abs(shift.T * r[:, :1, 0]))).all(axis=1)
    # So are values whose squares may leave the floats.
    plain &= ((norms > SAFE_SIZE) & (norms < 1 / SAFE_SIZE)).all(axis=1)
    r[~plain] = np.eye(len(stack))
    inverse = np.linalg.inv(r)
    plain &= np.square(inverse * norms[:, :, None]).sum(axis=(1, 2)) < MAX_INFLATION
    root, residual = inverse[:, :-1, :-1], r[:, -1:, -1]
    coef = -inverse[:, :-1, -1] * residual
    coef[:, 0] += shift[-1] - (shift[:-1].T * coef).sum(axis=1)
    root[:, 0] -= np.einsum("jg,gjk->gk", shift[:-1], root)
    return coef, np.sqrt(np.square(root).sum(axis=2) / df[:, None]) * abs(residual), plain
