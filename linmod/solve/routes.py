"""Two ways from rows to a triangle, and the guard that chooses.

The fast route takes the Cholesky factor of cross-products, which multiplies rounding errors by the variance inflation
of the columns. Each response counts as a column, so a near-perfect fit fails the guard too. The careful route is
Householder's QR, block by block. When the responses outnumber the columns of X, it factorises X alone.
"""

from dataclasses import replace

import numpy as np

from linmod.solve.aliasing import is_close, origins_and_storage
from linmod.solve.design import slices, subtract
from linmod.solve.problem import Problem
from linmod.solve.products import cross_products
from linmod.solve.triangle import Triangle, invert, upper

MAX_INFLATION = 1e6  # the fast route then keeps ten digits, the most that any table prints
RELATION_ERROR = 1e-12  # up to which a dependency holds in the rows, as a share of its columns
SMALL = 2**18  # rows × columns² below which Householder is the quicker anyway
MANY_RESPONSES = 32  # beyond which their products with one another cost more than their fits
UNDERFLOW = 1e-280  # a sum of squares this small has lost digits
CACHED = 2**15  # numbers that stay in cache
RIDGE = 1e-12  # lets the factorisation pass over dependent columns
DEPENDENT = 1e-8  # a squared pivot below which a column is taken as dependent, until the rows confirm it


def triangulate(problem: Problem, *, to_merge: bool = False) -> Triangle:
    """A triangle that is `to_merge` cannot know whether the whole will have a column close to the others."""
    width = problem.design.width + problem.response_count
    if problem.response_count > max(MANY_RESPONSES, problem.design.width):
        triangle = as_triangle(problem, projected(problem), False)
    elif problem.nobs * width**2 > SMALL and problem.nobs >= width and (r := fast(problem)) is not None:
        triangle = as_triangle(problem, r, True)
    else:
        triangle = as_triangle(problem, careful(problem), False)
    if not to_merge and not is_close(triangle.response(0)):
        return triangle
    origins, storage = origins_and_storage(problem)
    return replace(triangle, origins=origins, storage=storage)


def as_triangle(problem: Problem, r: np.ndarray, squared: bool) -> Triangle:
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
        error[dependent] = 10 * RELATION_ERROR * np.linalg.norm(r[:, dependent], axis=0)
    error += problem.error
    return Triangle(r, problem.shift, error, problem.intercept, problem.nobs, *tallies, squared)


def careful(problem: Problem) -> np.ndarray:
    width, least_rows = problem.augmented.width, problem.design.width + 1
    # Merging triangles of equal rank, as in a binary counter, keeps the rounding error logarithmic in the rows.
    stack: list[np.ndarray] = []
    with np.errstate(over="ignore", invalid="ignore"):
        for count, (rows, block) in enumerate(problem.blocks(), 1):
            stack.append(upper(problem.weigh(rows, block).T, least_rows))
            while count % 8 == 0:
                stack[-8:] = [upper(np.vstack(stack[-8:]), least_rows)]
                count //= 8
    return stack[0] if len(stack) == 1 else upper(np.vstack([np.zeros((1, width)), *stack]), least_rows)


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
    gram = cross_products(problem) if gram is None else gram
    squares = gram.diagonal()
    if not np.isfinite(gram).all() or ((squares < UNDERFLOW) & (squares != 0)).any():
        return None
    norms = np.sqrt(np.where(squares > 0, squares, 1.0))
    scaled = gram / norms / norms[:, None]
    try:
        kept = np.linalg.cholesky(scaled + RIDGE * np.eye(len(gram))).diagonal() ** 2 > DEPENDENT
        inner = np.linalg.cholesky(scaled[np.ix_(kept, kept)]).T
    except np.linalg.LinAlgError:
        return None
    inverse = invert(inner)
    if not kept[problem.design.width :].all() or np.square(inverse).sum() > MAX_INFLATION:
        return None
    r = np.zeros_like(gram)
    r[np.ix_(kept, kept)] = inner
    if not kept.all():
        r[np.ix_(kept, ~kept)] = inverse.T @ scaled[np.ix_(kept, ~kept)]
        r = np.triu(r)
        relations = np.zeros((len(gram), np.count_nonzero(~kept)))
        relations[kept], relations[~kept] = inverse @ r[np.ix_(kept, ~kept)], -np.eye(relations.shape[1])
        if not _hold(problem, relations[:, squares[~kept] > 0], norms):
            return None
    return r * norms


def _hold(problem: Problem, relations: np.ndarray, norms: np.ndarray) -> bool:
    """Whether dependencies seen in the cross-products are exact in the rows. One mixture tests them all."""
    if not relations.size:
        return True
    mixture = relations @ np.cos(np.arange(relations.shape[1]))
    size = problem.squares(problem.augmented.dot(mixture / norms, problem.shift)) ** 0.5
    return bool(size <= RELATION_ERROR * np.abs(mixture).sum())
