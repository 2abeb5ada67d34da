"""Ridge and principal components, which both reweight the eigenvectors of one decomposition."""

from typing import NamedTuple

import numpy as np

from linmod.analyses.shrinkage.training_sets import TrainingSets

TIE = 1e-10  # eigenvalues this close, relatively, are equal
ILL_CONDITIONED = 1e-6  # a ratio of eigenvalues below which cross-products would lose printed digits
ONE_TIER = 1e-4  # eigenvalues within this ratio of the largest keep 12 digits in one decomposition
ONE_SIZE = 1e3  # among columns whose spreads are within this ratio, none is lost in another's rounding
SAME_ENTRY = 1e-8  # entries of an eigenvector this close are as large, so that its sign is not left to rounding


class Spectrum(NamedTuple):
    """The nonzero eigenvalues of Z'Z, largest first, and their eigenvectors as rows."""

    values: np.ndarray
    vectors: np.ndarray
    effects: np.ndarray  # Z'y along each eigenvector

    def ridge(self, k: np.ndarray) -> np.ndarray:
        """(Z'Z + kI)⁻¹Z'y for each k; at 0, the shortest least-squares solution."""
        penalised = np.add.outer(k, self.values)
        return self.effects / penalised @ self.vectors

    def pcr(self, kept: np.ndarray) -> np.ndarray:
        """Least squares on some components, for each row of flags."""
        return kept * (self.effects / self.values) @ self.vectors


def eigenvectors(one: TrainingSets) -> Spectrum:
    """The spectrum of a single set, with an exact zero too for each dependent column."""
    found = _of_correlations(one.standardised())  # so that the rank does not depend on the units
    if not one.is_standardised:
        found = _in_units(found, one.spread[0], one.noise[0])
        found.vectors[:, one.inverse_scale[0] == 0] = 0
    _break_ties(*found)
    return found


def _of_correlations(one: TrainingSets) -> Spectrum:
    z = one.matrix()
    y = one.y[0]
    rank = one.max_rank[0]
    wide = len(z) > z.shape[1]
    values, vectors = np.linalg.eigh(z.T @ z if wide else z @ z.T)
    values, vectors = values[::-1][:rank], vectors.T[::-1][:rank]
    # The largest is below 1 only where free columns have been projected out, which may leave nothing but rounding.
    if rank and values[-1] < ILL_CONDITIONED * max(values[0], 1):
        # The SVD is several times slower, but keeps the digits.
        left, singular, right = np.linalg.svd(z, full_matrices=False)
        singular, vectors = singular[:rank], left.T[:rank]
        values, effects = singular**2 * (singular > np.abs(vectors) @ one.noise[0]), singular * (right[:rank] @ y)
    else:
        vectors = vectors / np.sqrt(values)[:, None] @ z.T if wide else vectors.copy()
        effects = vectors @ (z @ y)
    vectors[:, one.inverse_scale[0] == 0] = 0
    return Spectrum(values, vectors, effects)


def _in_units(found: Spectrum, spread: np.ndarray, noise: np.ndarray) -> Spectrum:
    """The spectrum of the columns once each is multiplied by its spread.

    A decomposition is accurate only beside its largest eigenvalue, and units can put the others 24 digits below.
    So each round keeps the top tier, takes it out, and decomposes what is left.
    """
    live = found.values > 0
    roots = np.sqrt(found.values[live])
    rest, y = found.vectors[live] * roots[:, None], found.effects[live] / roots
    if 0 < len(rest) < len(spread):
        _make_dependence_exact(rest, y, spread, np.minimum(noise, roots[-1] / len(spread)))
    rest *= spread
    values, vectors, effects = (np.zeros_like(part) for part in found)
    done = 0
    while len(rest):
        squares, turn = np.linalg.eigh(rest @ rest.T)
        squares, turn = squares[::-1], turn.T[::-1]
        rest, y = turn @ rest, turn @ y
        count = int(np.count_nonzero(squares >= ONE_TIER * squares[0]))
        tier, roots = slice(done, done + count), np.sqrt(squares[:count])
        values[tier] = squares[:count]
        vectors[tier] = rest[:count] / roots[:, None]
        effects[tier] = y[:count] * roots
        rest, y, done = rest[count:], y[count:], done + count
        for _ in range(2):  # the rounding that one pass leaves in a large column can outweigh a small column
            rest -= rest @ vectors[:done].T @ vectors[:done]
    null = found.vectors[~live] / spread
    null -= null @ vectors.T @ vectors
    vectors[~live] = np.linalg.qr(null.T).Q.T
    return Spectrum(values, vectors, effects)


def _make_dependence_exact(rows: np.ndarray, y: np.ndarray, spread: np.ndarray, noise: np.ndarray) -> None:
    """Turn the rows so that large columns are exactly 0 outside their own span.

    Else the rounding in a total and its parts would pass for a cheap copy of some column in much smaller units.
    """
    sizes, done = np.log(spread.max() / spread) // np.log(ONE_SIZE), 0
    for size in np.unique(sizes)[:-1]:
        alike = sizes == size
        block = rows[done:, alike]
        turn, singular, _ = np.linalg.svd(block, full_matrices=len(block) > block.shape[1])
        rest, rest_of_y = rows[done:], y[done:]
        rest[:] = turn.T @ rest
        rest_of_y[:] = turn.T @ rest_of_y
        done += int(np.count_nonzero(singular > np.linalg.norm(noise[alike])))
        rows[done:, alike] = 0


def _break_ties(values: np.ndarray, vectors: np.ndarray, effects: np.ndarray) -> None:
    """Equal eigenvalues, as in a balanced design, leave their vectors to rounding. They then favour early columns."""
    distinct = values[1:] < values[:-1] * (1 - TIE)
    if distinct.all():
        return
    preference = 1 / np.sqrt(1.0 + np.arange(vectors.shape[1]))
    for tied in np.split(np.arange(len(values)), distinct.nonzero()[0] + 1):
        if len(tied) > 1:
            turn = np.linalg.eigh(vectors[tied] * preference @ vectors[tied].T)[1].T[::-1]
            old_vectors, old_effects = vectors[tied], effects[tied]
            vectors[tied], effects[tied] = turn @ old_vectors, turn @ old_effects


def spectrum(one: TrainingSets) -> Spectrum:
    return one.once(_nonzero_spectrum)


def _nonzero_spectrum(one: TrainingSets) -> Spectrum:
    found = eigenvectors(one)
    if found.values.all():
        return found
    live = found.values > 0
    return Spectrum(*(part[live] for part in found))


def orient(vectors: np.ndarray) -> np.ndarray:
    """The sign rule: the largest entry of each eigenvector is positive, the first of them if several are as large."""
    sizes = np.abs(vectors)
    largest = (sizes >= sizes.max(axis=1, keepdims=True) * (1 - SAME_ENTRY)).argmax(axis=1)
    entries = vectors[np.arange(len(vectors)), largest]
    return np.sign(entries)[:, None]
