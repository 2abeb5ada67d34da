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
from linmod.solve.householder import careful, projected
from linmod.solve.mending import Mender
from linmod.solve.problem import Problem
from linmod.solve.products import cross_products
from linmod.solve.triangle import Triangle, column_squares

SMALL = 2**18  # rows × columns² below which Householder is the quicker anyway
WORTH_MENDING = 2**21  # and below which it is quicker than a second pass
MANY_RESPONSES = 32  # beyond which their products with one another cost more than their fits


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


def fast(problem: Problem, gram: np.ndarray | None = None) -> np.ndarray | None:
    """R from cross-products, or None where that would cost digits."""
    return Mender(problem, cross_products(problem) if gram is None else gram).as_it_is()
