"""The elastic net: minimise ‖y − Zb‖²/2 + λ₁Σvⱼ|bⱼ| + λ₂Σwⱼbⱼ²/2, one penalty after another.

Given the signs s of the solution, it solves the linear system (Z'Z + λ₂W)b = Z'y − λ₁Vs on the active columns. The
signs are guessed from the last two penalties, and then corrected all at once, which nearly always settles in a
solve or two. It can cycle when α is near 1; a set that has not settled then descends from its previous solution,
which lowers the objective at each step and so must end.
"""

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
    previous = pull = trend = np.zeros_like(coefs[:, 0])
    for i in np.argsort(-penalties)[: np.count_nonzero(~smooth)]:
        l1, l2 = alpha * penalties[i] * problem.l1, ridges[:, i]
        gradients, unsettled = _exchange(sets, systems, _signs(pull + trend, 1), l1, l2, coefs[:, i])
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
        matrix = np.block([[self.products / l2, z[light].T], [z[light], np.diag(-l2 * weights[light] - LEAST_RIDGE)]])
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


def _exchange(
    sets: TrainingSets, systems: list[System], signs: np.ndarray, l1: np.ndarray, l2: np.ndarray, coefs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `coefs`, correcting all the wrong signs at once. Returns the gradients and the sets still unsettled."""
    live, gradients = np.arange(len(signs)), np.empty(signs.shape)
    bounds = l1 + np.array([[system.noise] for system in systems])
    for _ in range(BOLD_TRIES):
        solutions = [systems[f].solve(signs[f], l1[f], l2.item(f)) for f in live.tolist()]
        residuals = np.array([residual for _, _, residual in solutions])
        batch = sets if len(live) == len(sets) else sets[live]
        gradients[live] = found = batch.correlate(residuals[:, None])[:, 0]
        unsettled = []
        for f, new, (on, values, _) in zip(live.tolist(), _signs(found, bounds[live]), solutions):
            old = signs[f][on]
            new[on] = old * (old * values > 0)
            if new.tobytes() == signs[f].tobytes():
                coefs[f][on] = values
            else:
                signs[f] = new
                unsettled.append(f)
        live = np.array(unsettled)
        if not unsettled:
            break
    return gradients, live


def _signs(values: np.ndarray, bound: np.ndarray | float) -> np.ndarray:
    """The sign of each value that is past the bound, else 0."""
    return (values > bound).view(np.int8) - (values < -bound).view(np.int8)


def _solve(matrix: np.ndarray, ridge: np.ndarray | float, target: np.ndarray) -> np.ndarray:
    matrix.ravel()[:: len(matrix) + 1] += ridge
    return np.linalg.solve(matrix, target)
