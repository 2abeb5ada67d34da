"""Ridge and principal components, which both reweight the axes of one decomposition."""

from typing import NamedTuple

import numpy as np

from linmod.shrinkage.samples import Samples


class Spectrum(NamedTuple):
    """The nonzero eigenvalues of Z'Z, largest first, and their axes as rows."""

    values: np.ndarray
    axes: np.ndarray
    effects: np.ndarray  # Z'y along each axis

    def ridge(self, k: np.ndarray) -> np.ndarray:
        """(Z'Z + kI)⁻¹Z'y for each k; at 0, the shortest least-squares solution."""
        return self.effects / (self.values + k[:, None]) @ self.axes

    def pcr(self, counts: np.ndarray) -> np.ndarray:
        """Least squares on the first components, for each count of them."""
        return (np.arange(len(self.values)) < counts[:, None]) * (self.effects / self.values) @ self.axes


def spectrum(samples: Samples, f: int = 0) -> Spectrum:
    z, rank = samples.matrix(f), samples.max_rank[f]
    wide = len(z) > z.shape[1]
    values, vectors = np.linalg.eigh(z.T @ z if wide else z @ z.T)
    values, axes = values[::-1][:rank], vectors.T[::-1][:rank]
    if rank and values[-1] < 1e-6 * values[0]:
        # Cross-products would lose printed digits here; the SVD is several times slower but does not.
        left, singular, _ = np.linalg.svd(z, full_matrices=False)
        rank = min(rank, np.count_nonzero(singular > 1e-12 * singular[0]))
        values, axes = singular[:rank] ** 2, left.T[:rank]
    elif wide:
        axes = axes / np.sqrt(values)[:, None] @ z.T
    axes = axes * (samples.inverse_sd[f] > 0)
    return Spectrum(values, axes, axes @ z @ samples.y[f])


def ridge(samples: Samples, k: np.ndarray) -> np.ndarray:
    return np.array([spectrum(samples, f).ridge(k) for f in range(len(samples))])


def pcr(samples: Samples, counts: np.ndarray) -> np.ndarray:
    return np.array([spectrum(samples, f).pcr(counts) for f in range(len(samples))])
