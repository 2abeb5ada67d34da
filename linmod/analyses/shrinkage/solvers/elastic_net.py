"""The elastic net: minimise ‖y − Zb‖²/2 + λ₁Σvⱼ|bⱼ| + λ₂Σwⱼbⱼ²/2, one penalty after another.

Given the signs s of the solution, it solves the linear system (Z'Z + λ₂W)b = Z'y − λ₁Vs on the active columns. The
signs are guessed from the last two penalties, and then corrected all at once, which nearly always settles in a
solve or two. It can cycle when α is near 1; a set that has not settled then descends from its previous solution,
which lowers the objective at each step and so must end.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from linmod.analyses.shrinkage.solvers.eigen import spectrum
from linmod.analyses.shrinkage.solvers.penalised import Penalised
from linmod.analyses.shrinkage.training_sets import TrainingSets
from linmod.errors import DataError
from linmod.solve.triangle import FACTORISATION_NOISE

BOLD_TRIES = 4
LEAST_RIDGE = 1e-13  # keeps the system regular for duplicate columns, and moves no printed digit
SAFE_RIDGE = 1e-3  # a λ₂ by which one can divide without losing printed digits
LIGHT = 1e-3  # a column whose w is below this share of the others' would swamp them in a sum over 1/w
NARROW = 32  # columns, up to which the sets are solved together

type Solved = tuple[np.ndarray, np.ndarray]  # the coefficients and the residual of each set


def elastic_net_at(problem: Penalised, penalties: np.ndarray, alpha: float) -> np.ndarray:
    """Coefficients as (sets, penalties, p), with λ₁ = αλ and λ₂ = (1 − α)λ/sd(y), for α below 1."""
    sets, ridges = problem.sets, problem.ridges(penalties, alpha)
    coefs = np.zeros((*ridges.shape, sets.inverse_scale.shape[1]))
    smooth = alpha * penalties == 0
    if smooth.any():
        for f, one in enumerate(sets):
            spread = problem.l2[f : f + 1] ** -0.5  # the units in which the penalty is plain ridge
            coefs[f, smooth] = spectrum(one.with_spread(spread)).ridge(ridges[f, smooth]) * spread
    systems = [System(one.matrix(), one.y[0], weights) for one, weights in zip(sets, problem.l2)]
    solver = Together(systems) if len(sets) > 1 and coefs.shape[2] <= NARROW else partial(_one_by_one, systems)
    noise = np.array([[system.noise] for system in systems])
    previous = pull = trend = np.zeros_like(coefs[:, 0])
    for i in np.argsort(-penalties)[: np.count_nonzero(~smooth)]:
        l1, l2 = alpha * penalties[i] * problem.l1, ridges[:, i]
        gradients, unsettled = _exchange(sets, solver, _signs(pull + trend, 1), l1, l2, l1 + noise, coefs[:, i])
        for f in unsettled:
            coefs[f, i], gradients[f] = systems[f].descend(previous[f], l1[f], l2[f])
        gradients /= l1
        trend = (gradients - pull) * pull.any()
        previous, pull = coefs[:, i], gradients
    return coefs


class System:
    """The linear systems of one set. `l1` is λ₁v, and `l2` is λ₂."""

    def __init__(self, z: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.z, self.y, self.targets, self.weights = z, y, z @ y, np.ascontiguousarray(weights)
        self.noise = FACTORISATION_NOISE * np.linalg.norm(y)
        self.wide = len(z) > len(y)
        # Tall: Z'Z. Wide: ZW⁻¹Z' over the columns marked in `counted`, kept up to date as they come and go.
        self.products = np.zeros((len(y), len(y))) if self.wide else z @ z.T
        self.counted = np.zeros(len(z), bool)
        usual = np.partition(weights, len(y))[len(y)] if self.wide else 0.0
        self.heavy = weights >= LIGHT * usual
        self.least_weight = float(weights[self.heavy].min())

    def solve(self, signs: np.ndarray, l1: np.ndarray, l2: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The active columns, their coefficients and the residual."""
        active = signs != 0
        (on,) = active.nonzero()
        z, pull = self.z.take(on, 0), l1.take(on) * signs.take(on)
        # Solving for the residual is quicker with many columns, but divides by λ₂, so it waits if that is small.
        if self.wide and len(on) > (0.7 * len(self.y) if l2 * self.least_weight > SAFE_RIDGE else len(self.y) + 500):
            self._count(active & self.heavy)
            return on, *self._by_residual(on, z, pull, max(l2, LEAST_RIDGE / self.least_weight))
        products = z @ z.T if self.wide else self.products.take(on, 0).take(on, 1)
        coefs = _solve(products, np.maximum(l2 * self.weights.take(on), LEAST_RIDGE), self.targets.take(on) - pull)
        return on, coefs, self.y - coefs @ z

    def _count(self, wanted: np.ndarray) -> None:
        (changed,) = (wanted != self.counted).nonzero()
        moved = self.z[changed]
        self.products += (moved.T * (np.where(wanted[changed], 1.0, -1.0) / self.weights[changed])) @ moved
        self.counted = wanted

    def _by_residual(self, on: np.ndarray, z: np.ndarray, pull: np.ndarray, l2: float) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients and the residual, from a system with a row for each of the data's and for each light column."""
        weights, heavy = self.weights[on], self.heavy[on]
        target = l2 * self.y + (pull * heavy / weights) @ z
        if heavy.all():
            residual = _solve(self.products.copy(), l2, target)
            return (z @ residual - pull) / (l2 * weights), residual
        light, rows = ~heavy, len(self.y)
        ridges = -l2 * weights[light] - LEAST_RIDGE
        matrix = np.block([[self.products / l2, z[light].T], [z[light], np.diag(ridges)]])
        diagonal = np.arange(len(matrix)) < rows
        residual, own = np.split(_solve(matrix, diagonal, np.append(target / l2, pull[light])), [rows])
        coefs = (z @ residual - pull) / (l2 * weights)
        coefs[light] = own
        return coefs, residual

    def descend(self, start: np.ndarray, l1: np.ndarray, l2: float) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients and gradients. A step stops where a coefficient reaches 0; columns enter after a full one."""
        coefs, signs = start.copy(), np.sign(start)
        for _ in range(100 + 20 * len(coefs)):
            on, trial, residual = self.solve(signs, l1, l2)
            wrong = signs[on] * trial < 0
            if wrong.any():
                reach = coefs[on[wrong]] / (coefs[on] - trial)[wrong]
                coefs[on] += reach.min() * (trial - coefs[on])
                leaving = on[wrong][reach == reach.min()]
                coefs[leaving] = signs[leaving] = 0
                continue
            coefs[on], gradients = trial, self.z @ residual
            entering = _signs(gradients, l1 + self.noise) * (signs == 0)
            if not entering.any():
                return coefs, gradients
            signs += entering
        raise DataError("The elastic net does not settle: the predictors are too nearly dependent. Lower alpha.")


def _one_by_one(systems: list[System], live: np.ndarray, signs: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> Solved:
    coefs, residuals = np.zeros(signs.shape), np.empty((len(live), len(systems[0].y)))
    for i, f in enumerate(live.tolist()):
        on, values, residuals[i] = systems[f].solve(signs[i], l1[f], l2.item(f))
        coefs[i][on] = values
    return coefs, residuals


class Together:
    """With few columns, one call solves the systems of all the sets. An inactive column gets the equation b = 0."""

    def __init__(self, systems: list[System]) -> None:
        self.z, self.y = np.array([system.z for system in systems]), np.array([system.y for system in systems])
        self.products, self.targets = self.z @ self.z.swapaxes(1, 2), np.matvec(self.z, self.y)
        self.weights = np.array([system.weights for system in systems])

    def __call__(self, live: np.ndarray, signs: np.ndarray, l1: np.ndarray, l2: np.ndarray) -> Solved:
        on = np.abs(signs, dtype=float)
        matrices = self.products[live] * on[:, None] * on[..., None]
        diagonals = np.einsum("fkk->fk", matrices)
        ridge: np.ndarray = l2[live, None] * self.weights[live]
        diagonals += np.maximum(ridge, LEAST_RIDGE) + (1 - on)
        targets = self.targets[live] * on - l1[live] * signs
        coefs = np.linalg.solve(matrices, targets[..., None])[..., 0]
        fitted = np.vecmat(coefs, self.z[live])
        return coefs, self.y[live] - fitted


def _exchange(
    sets: TrainingSets,
    solver: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Solved],
    signs: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    bounds: np.ndarray,
    coefs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `coefs`, correcting all the wrong signs at once. Returns the gradients and the sets still unsettled."""
    live, gradients = np.arange(len(signs)), np.empty(signs.shape)
    for _ in range(BOLD_TRIES):
        values, residuals = solver(live, signs, l1, l2)
        which = slice(None) if len(live) == len(sets) else live
        batch = sets if len(live) == len(sets) else sets[live]
        coefs[which] = values
        gradients[which] = found = batch.correlate(residuals[:, None])[:, 0]
        # An active column stays if its coefficient has its sign, and another enters if it is past its bound.
        new = signs * (_signs(values, 0) == signs) + _signs(found, bounds[which]) * (signs == 0)
        unsettled = (new != signs).any(axis=1)
        live, signs = live[unsettled], new[unsettled]
        if not len(live):
            break
    return gradients, live


def _signs(values: np.ndarray, bound: np.ndarray | float) -> np.ndarray:
    """The sign of each value that is past the bound, else 0."""
    return (values > bound).view(np.int8) - (values < -bound).view(np.int8)


def _solve(matrix: np.ndarray, ridge: np.ndarray | float, target: np.ndarray) -> np.ndarray:
    matrix.ravel()[:: len(matrix) + 1] += ridge
    return np.linalg.solve(matrix, target)
