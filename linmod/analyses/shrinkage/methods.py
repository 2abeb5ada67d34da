"""What tells the methods apart: a tuning parameter, a solver, and a count of degrees of freedom.

A solver gives standardised coefficients as (values, p), one set at a time: on wide data, those of all the folds would
outweigh the rows. Degrees of freedom leave out the intercept.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from linmod.analyses.shrinkage.solvers.eigen import spectrum
from linmod.analyses.shrinkage.solvers.elastic_net import elastic_net_at
from linmod.analyses.shrinkage.solvers.lasso import lasso_at, lasso_knots
from linmod.analyses.shrinkage.solvers.pls import factors
from linmod.analyses.shrinkage.training_sets import TrainingSets
from linmod.solve.triangle import FACTORISATION_NOISE, upper

GRID_LENGTH = 100
LEAST_K = 1e-12  # a smaller k is lost in the rounding of a correlation
LEAST_ALPHA = 1e-3  # glmnet's, without which ridge's grid would start at infinity


class Method(ABC):
    name: ClassVar[str]
    parameter: ClassVar[str]
    penalised: ClassVar[bool] = False  # the parameter is a penalty, not a count
    sparse: ClassVar[bool] = False
    about_mean: ClassVar[bool] = True  # how R's counterpart scales a model without an intercept

    def default_grid(self, whole: TrainingSets, nobs: int) -> np.ndarray:
        return np.arange(1, max(whole.max_rank[0], 1) + 1)

    @abstractmethod
    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]: ...

    def df(self, whole: TrainingSets, grid: np.ndarray, coefs: np.ndarray) -> np.ndarray:
        return np.count_nonzero(coefs, axis=1) if self.sparse else np.minimum(grid, len(spectrum(whole).values))


class Ridge(Method):
    name, parameter, penalised, about_mean = "ridge", "k", True, False

    def default_grid(self, whole: TrainingSets, nobs: int) -> np.ndarray:
        """From a k that shrinks no component by more than 0.01%, to one that leaves none more than 1%."""
        values = spectrum(whole).values
        least, most = (values[-1], values[0]) if len(values) else (1.0, 1.0)
        return np.geomspace(max(1e-4 * least, LEAST_K), 100 * most, GRID_LENGTH)

    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]:
        return (spectrum(one).ridge(grid) for one in sets)

    def df(self, whole: TrainingSets, grid: np.ndarray, coefs: np.ndarray) -> np.ndarray:
        values = spectrum(whole).values
        return (values / (values + grid[:, None])).sum(axis=1)


class Lasso(Method):
    name, parameter, penalised, sparse = "lasso", "penalty", True, True
    alpha = 1.0

    def default_grid(self, whole: TrainingSets, nobs: int) -> np.ndarray:
        """glmnet's: down from the penalty at which the first column enters."""
        gradients = np.abs(whole.correlate(whole.y[:, None]))
        top = (gradients.max() or 1.0) / max(self.alpha, LEAST_ALPHA)
        return top * np.geomspace(1, 0.01 if nobs < gradients.size else 1e-4, GRID_LENGTH)

    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]:
        return lasso_at(sets, grid) if self.alpha == 1 else iter(elastic_net_at(sets, grid, self.alpha))


@dataclass
class ElasticNet(Lasso):
    alpha: float
    name = "elastic_net"

    def df(self, whole: TrainingSets, grid: np.ndarray, coefs: np.ndarray) -> np.ndarray:
        """The trace of ridge's hat matrix on the active columns."""
        z, ridges = whole.matrix(), (1 - self.alpha) * grid / (np.linalg.norm(whole.y) or 1.0)
        df, seen = np.zeros(len(grid)), None
        for i, on in enumerate(coefs != 0):
            if seen is None or (on != seen).any():
                active, seen = z[on], on
                values = np.linalg.eigvalsh(active @ active.T if len(active) < z.shape[1] else active.T @ active)
                values = values[values > FACTORISATION_NOISE * values.max(initial=0)]
            df[i] = (values / (values + ridges[i])).sum()
        return df


@dataclass
class Lars(Method):
    refit: bool
    name, parameter, sparse, about_mean = "lars", "step", True, False

    def default_grid(self, whole: TrainingSets, nobs: int) -> np.ndarray:
        return np.arange(len(next(lasso_knots(whole))))

    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]:
        """A set whose path has fewer steps stays at its last."""
        for one, knots in zip(sets, lasso_knots(sets)):
            path = _refit(one.matrix(), one.y[0], members(knots)) if self.refit else knots
            yield path[np.minimum(grid, len(path) - 1)]


def members(knots: np.ndarray) -> np.ndarray:
    """The columns that move during each step, which is the segment that ends at its knot."""
    moving = knots != 0
    moving[1:] |= knots[:-1] != 0
    return moving


def _refit(z: np.ndarray, y: np.ndarray, steps: np.ndarray) -> np.ndarray:
    coefs = np.zeros(steps.shape)
    for row, on in zip(coefs[1:], steps[1:]):
        r = upper(np.vstack([z[on], y]).T)[: np.count_nonzero(on)]
        row[on] = np.linalg.solve(r[:, :-1], r[:, -1])
    return coefs


class Pcr(Method):
    name, parameter = "pcr", "ncomp"

    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]:
        return (spectrum(one).pcr(grid) for one in sets)


class Pls(Method):
    name, parameter = "pls", "ncomp"

    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]:
        _, rotations, effects = factors(sets, grid.max())
        return (np.cumsum(steps * sizes[:, None], axis=0)[grid - 1] for steps, sizes in zip(rotations, effects))
