"""Ridge's leave-one-out errors, with the scaling learned again without each row, and no refit.

Let R = Z'Z, g = Z'y, and let (z, y) be a row, sized so that leaving it out turns R into R − zz'. The penalty
follows the variances, so it becomes k(I − D) with D = diag(z²). With M = R + kI − kD, the row's error is

    (y − z'M⁻¹g) / (1 − z'M⁻¹z).

Without D this is the textbook e/(1 − h), which one decomposition gives for every k. D is of order 1/n, so a few
passes of a ← (R + kI)⁻¹(z + kDa) find a = M⁻¹z, and with it the two small corrections. They are smooth in k: we
compute them at a few values and interpolate. The rare rows for which D is not small are left to be refitted.

On wide data M is too large. The same error is then a ratio of two forms in Z(I − D)⁻¹Z' + kI, which is n × n.
That matrix is another for each row, so it is never formed, and only multiplies a few vectors.

If the columns are not scaled, the penalty follows the total weight instead: D is dI, for a row with a share d of it.
"""

import numpy as np

from linmod.analyses.shrinkage.solvers.eigen import Spectrum
from linmod.analyses.shrinkage.training_sets import divide_where
from linmod.solve.design import slices
from linmod.solve.triangle import TINY

TOLERANCE = 1e-7  # bounds the neglected terms for the worst row; the mean squared error is closer by far
LARGEST_SHARE = 0.25  # of a column's variance or of the weight, for a row that is not refitted
SERIES_END = 1e-12  # a term of this relative size is left out
LEAST_ROOM = 0.05  # 1 − h, for a row that is not refitted
WIDE_TOLERANCE = 1e-8  # of the worst row's residual, on wide data
SINGLE_RANGE = 3  # a row's largest share of a variance, times the condition number
BASES = 2**24  # numbers held at once


class RidgeErrors:
    """The leave-one-out errors of any block of rows, for a sample of n."""

    def __init__(self, spectrum: Spectrum, k: np.ndarray, n: int, y_variance: float) -> None:
        values, self.vectors, effects = spectrum
        # The corrections can outweigh the errors only if the columns are collinear and the fit is also very close.
        unexplained = 1 - (effects**2 / values).sum() / y_variance
        self.tolerance = TOLERANCE * min(3 * max(values[-1] / values[0], unexplained) ** 0.5, 1)
        self.factors, self.coefs = 1 / np.add.outer(k, values), spectrum.ridge(k)
        nodes, self.interpolation = _skeleton(values, k, self.tolerance * n / 200)
        self.unit = y_variance**0.5  # keeps the coefficients within the range of single precision
        self.k, self.node_coefs = k[nodes], self.coefs[nodes] / self.unit
        # With many rows, the corrections are so small that single precision holds all their digits that count.
        self.precision = np.float32 if values[0] < values[-1] * n * 1e6 * self.tolerance else np.float64
        node_factors = self.factors[nodes, None]
        self.inverses = (self.vectors.T * node_factors @ self.vectors).astype(self.precision)
        self.least = float(values[-1]) if len(values) == self.vectors.shape[1] else 0.0  # eigenvalue
        self.null = (np.eye(self.vectors.shape[1]) - self.vectors.T @ self.vectors).astype(self.precision)

    def __call__(self, z: np.ndarray, y: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Errors as (k, rows) for z as (p, rows), and which rows must be refitted instead: their errors are 0."""
        room = 1 - self.factors @ (self.vectors @ z) ** 2
        refit = (np.maximum(z.max(axis=0), -z.min(axis=0)) ** 2 > LARGEST_SHARE) | (room.min(axis=0) < LEAST_ROOM)
        top, bottom = self._corrections(z.astype(self.precision) * ~refit)
        room -= self.interpolation @ bottom
        room[:, refit] = np.inf
        return (y - self.coefs @ z - self.unit * self.interpolation @ top) / room, refit

    def _corrections(self, z: np.ndarray) -> np.ndarray:
        """What D adds to z'M⁻¹g and to z'M⁻¹z, at each node."""
        share = np.square(np.abs(z).max(axis=0))
        order = np.argsort(-share)  # the rows that need another term are then the first ones
        z, share = z.take(order, axis=1), share[order]
        squares, corrections = z * z, np.empty((2, len(self.k), len(share)))
        for i, (k, inverse, coefs) in enumerate(zip(self.k.tolist(), self.inverses, self.node_coefs)):
            first = inverse @ z
            term = push = squares * first
            decay = share * (k / (k + self.least) if k else 0.0)  # of the terms
            bound = share * decay
            while more := np.count_nonzero(bound > self.tolerance):
                term = (k * inverse + self.null) @ term[:, :more]
                term *= squares[:, :more]
                push[:, :more] += term
                bound *= decay
            corrections[:, i] = coefs.astype(z.dtype) @ push, np.einsum("jm,jm->m", first, push)
        penalties = self.k[:, None]
        return corrections.take(order.argsort(), axis=2) * penalties


def wide_errors(
    spectrum: Spectrum, k: np.ndarray, z: np.ndarray, y: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `RidgeErrors`, where least squares fits every row. The spectrum then holds y as well."""
    values, vectors, effects = spectrum
    roots, refit = np.sqrt(values), np.square(z).max(axis=0) > 0.99
    squares = np.square(z.T) * ~refit[:, None]
    extra, rows = squares / (1 - squares), (vectors @ z).T / roots
    # What the new scales add is small, so single precision holds its digits that count, unless the columns are close.
    precision = np.float32 if extra.max() * values[0] < SINGLE_RANGE * values[-1] else np.float64
    columns = (vectors * roots[:, None]).astype(precision)
    errors, wanted = np.zeros((len(k), len(y))), np.flatnonzero(~refit)
    for part in slices(len(wanted), max(BASES // len(values) ** 2, 32)):
        these = wanted[part]
        errors[:, these] = _ratios(values, columns, extra[these].astype(precision), rows[these], effects / roots, k)
    return errors, refit


def _ratios(
    values: np.ndarray, columns: np.ndarray, extra: np.ndarray, rows: np.ndarray, y: np.ndarray, k: np.ndarray
) -> np.ndarray:
    """y'x/r'x as (k, rows), where (A + kI)x = r and each row r has its own A = diag(values) + C diag(extra) C'.

    Lanczos's basis for A serves every k, and makes the system tridiagonal. It is eliminated as it grows.
    """
    sizes = np.linalg.norm(rows, axis=1)
    basis, vector = np.empty((len(values), *rows.shape)), rows / sizes[:, None]
    top, bottom, ratio, along_y = np.zeros((4, len(k), len(rows)))
    along_row, length = np.ones(top.shape), np.zeros(len(rows))
    for step in range(len(values)):
        basis[step] = vector
        image = vector * values + (vector.astype(columns.dtype) @ columns * extra) @ columns.T
        diagonal = np.vecdot(image, vector)
        pivot = np.add.outer(k, diagonal) - ratio * length
        along_y = vector @ y - ratio * along_y
        top += along_row * along_y / pivot
        bottom += along_row**2 / pivot
        earlier = basis[: step + 1].swapaxes(0, 1)
        for _ in range(2):
            image -= np.vecmat(np.matvec(earlier, image), earlier)
        length = np.linalg.norm(image, axis=1)
        ratio = length / pivot
        along_row *= -ratio  # which is also the length of the residual
        if np.abs(along_row).max() < WIDE_TOLERANCE:
            break
        vector = divide_where(image, length[:, None], length[:, None] > 0)
    return top / bottom / sizes


def unscaled_errors(
    spectrum: Spectrum, k: np.ndarray, wide: bool, z: np.ndarray, y: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `RidgeErrors`, or as `wide_errors` if `wide`, for rows that have these shares of the total weight."""
    values, vectors, effects = spectrum
    along, refit = vectors @ z, shares > LARGEST_SHARE
    shares = shares * ~refit
    factors = 1 / np.add.outer(k, values)
    # 1/(μ + k − kd) is a geometric series in d, whose terms each take one product for all the rows.
    gains, powers = factors / values if wide else factors, np.ones(len(y))
    top, bottom = np.zeros((2, len(k), len(y)))
    while powers.max() > SERIES_END:
        weighted = along * powers
        top += gains * effects @ weighted
        bottom += gains @ (along * weighted)
        gains, powers = gains * factors * k[:, None], powers * shares
    if not wide:
        top, bottom = y - top, 1 - bottom
        refit |= bottom.min(axis=0) < LEAST_ROOM
    return divide_where(top, bottom, ~refit), refit


def _skeleton(values: np.ndarray, k: np.ndarray, tolerance: float) -> tuple[list[int], np.ndarray]:
    """A few positions in k, and the matrix that interpolates from them any mix of the curves k/(μ + k)²."""
    lowest, highest, penalties = values[-1], values[0] / (1 - LARGEST_SHARE), k[:, None]
    poles = np.geomspace(lowest, highest, 200)
    curves = penalties * poles / (poles + penalties) ** 2
    sizes = np.linalg.norm(curves, axis=1, keepdims=True) + TINY
    curves /= sizes
    nodes, rest = [], curves.copy()
    for _ in k:
        lengths = np.linalg.norm(rest, axis=1)
        if lengths.max() <= tolerance:
            break
        nodes.append(int(lengths.argmax()))
        direction = rest[nodes[-1]] / lengths.max()
        rest -= np.outer(rest @ direction, direction)
    return nodes, np.linalg.lstsq(curves[nodes].T, curves.T, rcond=None)[0].T * sizes / sizes[nodes].T
