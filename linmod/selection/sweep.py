"""Gram-Schmidt steps on a stack of small tables: the arithmetic of both searches.

A table holds one vector per column of the design, then the response. Stacks have the shape (..., vectors, length).
Vectors are scaled so that one that shrinks below TOLERANCE depends on those swept before it.
"""

from collections.abc import Iterable, Sequence

import numpy as np

TOLERANCE = 1e-11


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


def gather(terms: Sequence[Sequence[int]]) -> tuple[list[int], np.ndarray]:
    """The columns of some terms in a row, and the edges between the terms."""
    return [column for term in terms for column in term], np.cumsum([0, *map(len, terms)])


def _divisor(squared_lengths: np.ndarray) -> np.ndarray:
    return np.where(squared_lengths > TOLERANCE**2, squared_lengths, np.inf)
