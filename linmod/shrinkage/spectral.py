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


def principal_axes(samples: Samples, f: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Z, the eigenvalues of Z'Z with exact zeros for dependent columns, and their axes."""
    z, rank = samples.matrix(f), samples.max_rank[f]
    wide = len(z) > z.shape[1]
    values, vectors = np.linalg.eigh(z.T @ z if wide else z @ z.T)
    values, axes = values[::-1][:rank], vectors.T[::-1][:rank]
    if rank and values[-1] < 1e-6 * values[0]:
        # Cross-products would lose printed digits here; the SVD is several times slower but does not.
        left, singular, _ = np.linalg.svd(z, full_matrices=False)
        singular, axes = singular[:rank], left.T[:rank]
        values = singular**2 * (singular > np.abs(axes) @ samples.noise[f])
    elif wide:
        axes = axes / np.sqrt(values)[:, None] @ z.T
    return z, values, axes * (samples.inverse_sd[f] > 0)


def spectra(samples: Samples) -> list[Spectrum]:
    return [_spectrum(samples, f) for f in range(len(samples))]


def spectrum(whole: Samples) -> Spectrum:
    return whole.once(spectra)[0]


def _spectrum(samples: Samples, f: int) -> Spectrum:
    z, values, axes = principal_axes(samples, f)
    if not values.all():
        values, axes = values[values > 0], axes[values > 0]
    return Spectrum(values, axes, axes @ (z @ samples.y[f]))


def orient(axes: np.ndarray) -> np.ndarray:
    """The sign rule: the largest entry of each axis is positive, the first of them if several are as large."""
    sizes = np.abs(axes)
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-8)).argmax(axis=1)
    return np.sign(axes[np.arange(len(axes)), largest])[:, None]
