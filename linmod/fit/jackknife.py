"""How far the coefficients move when each cluster is left out, without fitting again.

With Z the orthonormal basis and e the residuals, cluster g moves them by (I − Z_g Z_g')⁻¹ Z_g e_g. That is also
Z_g (I − Z_g' Z_g)⁻¹ e_g, which is the smaller system when the cluster has fewer rows than the model has columns.
"""

from collections.abc import Sequence

import numpy as np

from linmod.fit.clusters import Way, cells_among, nested_in
from linmod.fit.core import Fit
from linmod.fit.leverage import orthonormal_rows
from linmod.fit.refusals import require_indicators
from linmod.fit.sample import Sample
from linmod.solve.design import slices, sort_by_code

STACK = 2**20  # numbers solved together
SAFE_LEVERAGE = 0.99  # of a whole cluster, below which its system cannot be singular
ALONE = 1e-9  # the share of a direction's information below which the other clusters have none


def without_each_cluster(fit: Fit, ways: Sequence[Way]) -> np.ndarray:
    """Clusters × rank. What only one cluster informs, such as its dummy, does not move."""
    sample = fit.sample("The cluster jackknife")
    if not all(nested_in(ways, sample)) or (fit.absorbed and len(ways) > 1):
        require_indicators(fit, "Unless the absorbed factors are nested in the clusters, their jackknife")
    used = np.flatnonzero(sample.problem.used)
    codes, count = cells_among(ways, sample, used)
    order, edges = sort_by_code(codes, count)
    residuals, rows = sample.problem.weigh(slice(None), fit.residuals.copy()), used[order]
    sizes, changes = np.diff(edges), np.empty((count, fit.solution.rank))
    for size in np.unique(sizes).tolist() if fit.solution.rank else ():
        alike = np.flatnonzero(sizes == size)
        for part in slices(len(alike), STACK // (size * fit.solution.rank) + 1):
            stack = rows[edges[alike[part], None] + np.arange(size)]
            changes[alike[part]] = _of_stack(fit, sample, stack, residuals)
    return changes


def _of_stack(fit: Fit, sample: Sample, stack: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """`stack` has the rows of some clusters of equal size."""

    def basis(rows: np.ndarray) -> np.ndarray:
        return orthonormal_rows(fit, sample, rows.ravel()).reshape(fit.solution.rank, *rows.shape).swapaxes(0, 1)

    count, size = stack.shape
    if size < fit.solution.rank:
        z = basis(stack)
        weights = _solved(z.mT @ z, residuals[stack])
        return np.matvec(z, weights)
    products, scores = np.zeros((count, fit.solution.rank, fit.solution.rank)), np.zeros((count, fit.solution.rank))
    for part in slices(size, STACK // fit.solution.rank + 1):
        rows: np.ndarray = stack[:, part]
        z, errors = basis(rows), residuals.take(rows)
        own: np.ndarray = np.matvec(z, errors)
        products += z @ z.mT
        scores += own
    return _solved(products, scores)


def _solved(products: np.ndarray, right: np.ndarray) -> np.ndarray:
    """(I − products)⁻¹ right, for each cluster."""
    left = np.eye(right.shape[1]) - products
    safe = np.einsum("gii->g", products) < SAFE_LEVERAGE
    found = np.empty(right.shape)
    regular, sides = left[safe], right[safe, :, None]
    found[safe] = np.linalg.solve(regular, sides).squeeze(axis=2)
    values, vectors = np.linalg.eigh(left[~safe])
    along = np.vecmat(right[~safe], vectors) / np.where(values > ALONE, values, np.inf)
    found[~safe] = np.matvec(vectors, along)
    return found
