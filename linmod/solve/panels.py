"""Triangular algebra a panel of columns at a time, so that a wide matrix needs no copy and its zeros cost nothing.

Only NumPy's linear algebra is used: SciPy brings a second BLAS thread pool, and alternating between them is slow.
"""

import functools

import numpy as np
lazy from scipy import sparse

from linmod.solve.design import Rows, as_run, slices

PANEL = 64
STRIP = 1024  # columns that are updated at once, which bounds the temporary arrays
PROBES = 24  # they give the length of a row to about 15%


def panels(size: int) -> list[slice]:
    return list(slices(size, min(max(size // 16, PANEL), 4 * PANEL)))


def times(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """rows @ matrix, where the rows may be many and mostly zero, as are those that pick the levels of a factor."""
    if len(rows) > 4 * PANEL and np.count_nonzero(rows) < rows.size // PANEL:
        return sparse.csr_array(rows) @ matrix
    return rows @ matrix


def back_substitute(r: np.ndarray, values: np.ndarray) -> np.ndarray:
    """R⁻¹ times some values, for an upper-triangular R with no zero on its diagonal."""
    if len(r) <= PANEL:
        return np.linalg.solve(r, values)  # with nothing to eliminate, this is back substitution
    result = np.empty(values.shape)
    for rows in reversed(list(slices(len(r), PANEL // 2))):
        known = r[rows, rows.stop :] @ result[rows.stop :]
        corner, rest = r[rows, rows], values[rows] - known
        result[rows] = np.linalg.solve(corner, rest)
    return result


@functools.lru_cache(maxsize=16)
def probes(size: int) -> np.ndarray:
    """A few columns P such that the rows of AP are about as long as those of A. For a small A, exactly as long."""
    return np.eye(size) if size <= PANEL else np.random.default_rng(0).normal(0, PROBES**-0.5, (size, PROBES))


def reflect(matrix: np.ndarray, rows: Rows, vectors: np.ndarray) -> None:
    """Apply I − vv' to some rows, in place, for each of the `vectors` in turn."""
    overlaps = np.tril(vectors @ vectors.T, -1) + np.eye(len(vectors))
    mixed = np.linalg.inv(overlaps) @ vectors
    for part in slices(matrix.shape[1], STRIP):
        weights = mixed @ matrix[rows, part]
        matrix[rows, part] -= vectors.T @ weights


def make_upper(matrix: np.ndarray) -> None:
    """Householder's QR, in place. Each panel touches only the rows in which it has something."""
    for part in slices(min(matrix.shape), PANEL):
        start, size = part.start, part.stop - part.start
        active = matrix[start:, part].any(axis=1)
        active[:size] = True
        rows = as_run(start + active.nonzero()[0])
        panel = matrix[rows, part]
        packed, scales = np.linalg.qr(panel, mode="raw")
        matrix[rows, part] = 0.0
        matrix[part, part] = np.triu(packed.T[:size])
        if scales.any():
            vectors = np.triu(packed, 1) + np.eye(*packed.shape)
            reflect(matrix[:, part.stop :], rows, vectors * np.sqrt(scales)[:, None])


def cholesky(gram: np.ndarray, norms: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The upper factor for the columns over their `norms`. One whose squared pivot is under `least` gets a zero row."""
    r = np.zeros(gram.shape)
    for rows in panels(len(gram)):
        start, size = rows.start, rows.stop - rows.start
        across, down = norms[start:], norms[rows, None]
        strip = gram[rows, start:] / across / down
        if start:
            strip -= r[:start, rows].T @ r[:start, start:]
        corner = r[rows, rows] = _small_cholesky(strip[:, :size], least[rows])
        if rows.stop < len(gram):
            kept = corner.diagonal().nonzero()[0]
            lower, beside = corner[np.ix_(kept, kept)].T, strip[kept, size:]
            r[start + kept, rows.stop :] = np.linalg.solve(lower, beside)
    return r


def _small_cholesky(gram: np.ndarray, least: np.ndarray) -> np.ndarray:
    try:
        r = np.linalg.cholesky(gram, upper=True)
        if (r.diagonal() ** 2 > least).all():
            return r
    except np.linalg.LinAlgError:
        pass
    r = np.zeros(gram.shape)
    for j in (gram.diagonal() > least).nonzero()[0].tolist():
        row = gram[j, j:] - r[:j, j] @ r[:j, j:]
        if row[0] > least[j]:
            r[j, j:] = row / row[0] ** 0.5
    return r
