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


def principal_axes(samples: Samples, f: int = 0) -> Spectrum:
    """A spectrum that also has an exact zero for each dependent column."""
    z, y, rank = samples.matrix(f), samples.y[f], samples.max_rank[f]
    wide = len(z) > z.shape[1]
    values, vectors = np.linalg.eigh(z.T @ z if wide else z @ z.T)
    values, axes = values[::-1][:rank], vectors.T[::-1][:rank]
    if rank and values[-1] < 1e-6 * values[0]:
        # Cross-products would lose printed digits here; the SVD is several times slower but does not.
        left, singular, right = np.linalg.svd(z, full_matrices=False)
        singular, axes = singular[:rank], left.T[:rank]
        values, effects = singular**2 * (singular > np.abs(axes) @ samples.noise[f]), singular * (right[:rank] @ y)
    else:
        axes = axes / np.sqrt(values)[:, None] @ z.T if wide else axes.copy()
        effects = axes @ (z @ y)
    axes[:, samples.inverse_sd[f] == 0] = 0
    return Spectrum(values, axes, effects)


def spectra(samples: Samples) -> list[Spectrum]:
    found = [principal_axes(samples, f) for f in range(len(samples))]
    return [one if one.values.all() else Spectrum(*(part[one.values > 0] for part in one)) for one in found]


def spectrum(whole: Samples) -> Spectrum:
    return whole.once(spectra)[0]


def orient(axes: np.ndarray) -> np.ndarray:
    """The sign rule: the largest entry of each axis is positive, the first of them if several are as large."""
    sizes = np.abs(axes)
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - 1e-8)).argmax(axis=1)
    return np.sign(axes[np.arange(len(axes)), largest])[:, None]
