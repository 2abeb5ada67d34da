"""Least squares on rows that are each counted some number of times, for many sets of counts at once.

On the basis of the fit, the cross-products of a sample are its counts times the outer products of the rows: one
matrix product for a whole batch. They are near the identity, so solving them costs no digits.
"""

import numpy as np

from linmod.fit import Fit
from linmod.fit.basis import BATCH, HELD, Basis
from linmod.solve.design import slices

NARROW = 32  # columns, beyond which the rows' outer products cost more to read than to make
RIDGE = 1e-13  # lets the solver pass over a singular sample
DOUBTFUL = 1e4  # how much a system may stretch a vector before it is examined
LOST = 1e-8  # the share of a direction's information below which a sample has none
TOUCHED = 1e-6  # the cosine with a lost direction, beyond which a coefficient is lost too


def draw_counts(random: np.random.Generator, samples: int, units: int) -> np.ndarray:
    """How often each unit comes in each sample. A byte is enough: 256 times has a chance below 1e-500."""
    counts = np.empty((samples, units), np.uint8)
    for part in slices(samples, BATCH // 4 // units + 1):
        picks = random.integers(units, size=(part.stop - part.start, units))
        picks += units * np.arange(len(picks))[:, None]
        counts[part] = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
    return counts


def batch_size(fit: Fit) -> int:
    return max(min(HELD // fit.nobs, HELD // 16 // (fit.rank + 1) ** 2, 256), 1)


def changes(basis: Basis, residuals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How far each sample moves the coefficients that are not aliased; NaN for those that it does not determine."""
    solution, rank = basis.fit.solution, basis.fit.rank
    root = solution.user_root[solution.kept]
    products, scores = _moments(basis, residuals, counts)
    probe = np.broadcast_to(np.cos(np.arange(rank) ** 2 + 0.5), scores.shape)
    regular, sides = products + RIDGE * np.eye(rank), np.stack([scores, probe], axis=2)
    solved = np.linalg.solve(regular, sides)
    found = solved[:, :, 0] @ root.T
    if (doubtful := ~(abs(solved[:, :, 1]).max(axis=1) < DOUBTFUL)).any():
        sizes, directions = np.linalg.eigh(products[doubtful])
        along = np.vecmat(scores[doubtful], directions) / np.where(sizes > LOST, sizes, np.inf)
        images = root @ directions
        missing = np.matvec(np.square(images), sizes <= LOST) > TOUCHED**2 * np.square(root).sum(axis=1)
        found[doubtful] = np.where(missing, np.nan, np.matvec(images, along))
    return found


def _moments(basis: Basis, residuals: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ZCZ' and ZCe, for each row of counts."""
    rank = basis.fit.rank
    if rank > NARROW:
        return np.array(list(map(basis.products, counts))), np.array([basis.effects(row * residuals) for row in counts])
    first, second = np.triu_indices(rank, m=rank + 1)
    sums = np.zeros((len(counts), len(first)))
    for part, block in basis.blocks():
        errors = residuals[part]
        rows = np.vstack([block, errors])
        for piece in slices(rows.shape[1], BATCH // max(len(first), 256)):
            left, right = rows[first, piece], rows[second, piece]
            outer = left * right
            sums += counts[:, part][:, piece].astype(float) @ outer.T
    both = np.empty((len(counts), rank + 1, rank + 1))
    both[:, first, second] = both[:, second, first] = sums
    return both[:, :rank, :rank], both[:, :rank, rank]
