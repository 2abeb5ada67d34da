"""X'W(y − Xβ) to about 75 bits, from float64 arithmetic alone.

A sum of products is exact when all of them are small multiples of one power of two. So each factor is cut into a head,
which lies on such a grid, and a rest. BLAS and `bincount` sum the products of the heads with no rounding at all; only
the other products round, and they are a million times smaller.
"""

import numpy as np

from linmod.solve.design import Table
from linmod.solve.problem import Problem

BITS = 50  # of a float64's 53, which leaves room for the heads to be rounded up
SMALLEST = 1e-150  # a size that keeps every grid within float64

type Pair = tuple[np.ndarray, np.ndarray]  # a rounded value, and what rounding left out


def gradient(problem: Problem, beta: np.ndarray) -> tuple[np.ndarray, float]:
    """With the weighted sum of squares of y − Xβ."""
    coef = np.append(-beta, 1.0)
    narrow, columns, counted = problem.augmented.split()
    own = coef[columns]
    lookups = [_table_product(piece.table.T, coef[piece.columns], 0.0) for piece in counted]
    totals = [np.zeros((2, size)) for size in (narrow.width, *(piece.table.shape[1] for piece in counted))]
    squares = 0.0
    for rows, block in problem.blocks(narrow, problem.shift[columns]):
        bits = _half(block.shape[1])
        cells = [piece.cells[rows] for piece in counted]
        vectors = [problem.multiplier(piece.vectors, rows) for piece in counted]
        sizes = _largest(block)
        scales = [1.0 if vector is None else _largest(vector) for vector in vectors]
        top = abs(own) @ sizes + sum(_largest(values) * scale for (values, _), scale in zip(lookups, scales))
        grid = _above(top) * 2.0 ** (bits - BITS)  # over a column's size, that of its coefficient's head

        sizes = _above(sizes)
        heads = _head(block, sizes[:, None] * 2.0**-bits)
        block -= heads
        first = _head(own, grid / sizes)
        exact, small = np.array([first, own - first]) @ heads
        small += own @ block
        cuts = [None if vector is None else _cut(vector, bits) for vector in vectors]
        for (values, tail), cell, cut, scale in zip(lookups, cells, cuts, scales):
            first = _head(values, grid / _above(scale))
            found = first.take(cell), (values - first + tail).take(cell)
            high, low = found if cut is None else _times(found, cut)
            exact += high
            small += low

        residual, tail = _two_sum(exact, small)
        weighted, weights = residual, None if problem.row_weights is None else problem.row_weights[rows]
        if weights is None and counted and problem.nobs < narrow.n:
            weights = problem.used[rows]
        if weights is not None:
            weighted, tail = residual * weights, tail * weights
        squares += float((weighted * residual).sum())
        high, low = _cut(weighted, bits)
        low += tail
        _add(totals[0], heads @ high, heads @ low + block @ weighted)
        for total, cell, cut in zip(totals[1:], cells, cuts):
            parts = (high, low) if cut is None else _times((high, low), cut)
            _add(total, *(np.bincount(cell, part, total.shape[1]) for part in parts))
    result = np.empty(len(coef))
    result[columns] = totals[0].sum(axis=0)
    for piece, total in zip(counted, totals[1:]):
        result[piece.columns] = _table_product(piece.table, *total)[0]
    return result[:-1], squares


def _half(terms: int) -> int:
    """The bits that two heads may each have, for a sum of so many products to be exact."""
    return (BITS + 2 - terms.bit_length()) // 2


def _largest(values: np.ndarray) -> np.ndarray:
    return np.maximum(values.max(axis=-1), -values.min(axis=-1))


def _above(size: np.ndarray | float) -> np.ndarray:
    """The next power of two."""
    size = np.maximum(size, SMALLEST)
    return np.ldexp(1.0, np.frexp(size)[1])


def _head(values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The nearest multiples of a power of two."""
    anchor = grid * (1.5 * 2.0**52)
    head = values + anchor
    head -= anchor
    return head


def _cut(values: np.ndarray, bits: int) -> Pair:
    head = _head(values, _above(_largest(values)) * 2.0**-bits)
    return head, values - head


def _times(one: Pair, other: Pair) -> Pair:
    """The product of the heads, and the rest of the product."""
    rest = one[1] * (other[0] + other[1])
    rest += one[0] * other[1]
    return one[0] * other[0], rest


def _table_product(table: Table, vector: np.ndarray, tail: np.ndarray | float) -> Pair:
    bits = _half(len(vector))
    first, rest = _cut(vector, bits)
    head = table.copy()
    entries = head.ravel("K") if isinstance(head, np.ndarray) else head.data
    entries[:] = _head(entries, _above(abs(entries).max(initial=0.0)) * 2.0**-bits)
    return _two_sum(head @ first, head @ (rest + tail) + (table - head) @ (vector + tail))


def _add(total: np.ndarray, exact: np.ndarray, small: np.ndarray) -> None:
    total[0], carry = _two_sum(total[0], exact)
    total[1] += carry + small


def _two_sum(a: np.ndarray, b: np.ndarray) -> Pair:
    """Knuth's error-free sum."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)
