"""Gram-Schmidt steps on a stack of small tables: the arithmetic of both searches.

A table holds one vector per column of the design, then the response. Stacks have the shape (..., vectors, length).
Vectors are scaled so that one that shrinks below TOLERANCE depends on those swept before it.
"""

from collections.abc import Iterable, Sequence

import numpy as np

TOLERANCE = 1e-11  # the length below which a vector is dependent
TIE = 1e-12  # scores this close, relatively, are equal, so that every machine chooses alike
CANCELLED = 1e-6  # a difference below this share of its terms has too few digits left
SLACK = 1e-13  # keeps a bound a bound, despite rounding
PARALLEL = 1e-30  # stands in for the zero sine of two parallel vectors


def sweep(tables: np.ndarray, vectors: Iterable[int]) -> tuple[np.ndarray, np.ndarray]:
    """The tables made orthogonal to some of their vectors, and the sum of squares that the response loses."""
    gain = np.zeros(tables.shape[:-2])
    for j in vectors:
        pivot = tables[..., j, :]
        products = (tables @ pivot[..., None])[..., 0]
        slopes = products / _divisor(products[..., j, None])
        gain += slopes[..., -1] * products[..., -1]
        along = np.einsum("...v,...i->...vi", slopes, pivot)
        tables = np.subtract(tables, along, out=along)
    return tables, gain


def term_gains(tables: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What sweeping each term alone would gain, and the sum of its squared products with the response.

    Term t owns the vectors from edges[t] up to edges[t + 1].
    """
    vectors = tables[..., :-1, :]
    squares = (vectors @ tables[..., -1, :, None])[..., 0] ** 2
    gains = squares / _divisor(np.einsum("...vi,...vi->...v", vectors, vectors))
    if len(edges) - 1 == vectors.shape[-2]:
        return gains, squares
    starts, widths = edges[:-1], np.diff(edges)
    gains = gains[..., starts]
    for width in set(widths.tolist()) - {1}:
        blocks = starts[widths == width, None] + np.arange(width + 1)
        blocks[:, -1] = -1
        gains[..., widths == width] = sweep(tables[..., blocks, :], range(width))[1]
    return gains, np.add.reduceat(squares, starts, axis=-1)


def term_remainders(tables: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The sum of squares that sweeping each term alone would leave to the response."""
    total = np.square(tables[..., -1, :]).sum(axis=-1, keepdims=True)
    left = total - term_gains(tables, edges)[0]
    # The subtraction loses its digits when a term explains nearly everything.
    if (lost := left < CANCELLED * total).any():
        for t in set(lost.nonzero()[-1].tolist()):
            swept, _ = sweep(tables[..., [*range(edges[t], edges[t + 1]), -1], :], range(edges[t + 1] - edges[t]))
            left[..., t] = np.square(swept[..., -1, :]).sum(axis=-1)
    return left


def pair_remainder(tables: np.ndarray) -> np.ndarray:
    """A lower bound on what sweeping any two vectors would leave, which is tight unless they are nearly parallel."""
    products = tables @ tables.swapaxes(1, 2)
    scale = _divisor(products.diagonal(0, 1, 2)[:, :-1]) ** -0.5
    alone, cosines = products[:, -1, :-1] * scale, products[:, :-1, :-1] * scale[:, None] * scale[:, :, None]
    second = np.square(alone[:, None] - cosines * alone[:, :, None]) / np.maximum(1 - SLACK - cosines**2, PARALLEL)
    np.einsum("nvv->nv", second)[:] = 0
    return products[:, -1, -1] * (1 - SLACK) - (second.max(axis=2) + alone**2).max(axis=1)


def gather(terms: Sequence[Sequence[int]]) -> tuple[list[int], np.ndarray]:
    """The columns of some terms in a row, and the edges between the terms."""
    return [column for term in terms for column in term], np.cumsum([0, *map(len, terms)])


def unit_rows(table: np.ndarray) -> np.ndarray:
    return table / np.linalg.norm(table, axis=1, keepdims=True)


def _divisor(squared_lengths: np.ndarray) -> np.ndarray:
    return np.where(squared_lengths > TOLERANCE**2, squared_lengths, np.inf)
