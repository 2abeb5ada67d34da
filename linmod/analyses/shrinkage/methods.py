"""What tells the methods apart: a tuning parameter, a solver, and a count of degrees of freedom.

A solver gives the coefficients of Z as (values, p), one set at a time: on wide data, those of all the folds would
outweigh the rows. Degrees of freedom leave out the intercept.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from linmod.analyses.shrinkage.penalty_factors import PenaltyFactors
from linmod.analyses.shrinkage.solvers.eigen import spectrum
from linmod.analyses.shrinkage.solvers.elastic_net import elastic_net_at
from linmod.analyses.shrinkage.solvers.lasso import lasso_at, lasso_knots
from linmod.analyses.shrinkage.solvers.penalised import Penalised
from linmod.analyses.shrinkage.solvers.pls import factors
from linmod.analyses.shrinkage.training_sets import TrainingSets
from linmod.formula.blueprint import Blueprint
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

    def can_shrink(self, coefs: np.ndarray) -> bool:
        """Whether a larger penalty would change this fit."""
        return bool(coefs.any())

    def for_fold(self, blueprint: Blueprint) -> Self:
        """For a design learned again on other rows, which may have other columns."""
        return self


class Ridge(Method):
    name, parameter, penalised, about_mean = "ridge", "k", True, False

    def default_grid(self, whole: TrainingSets, nobs: int) -> np.ndarray:
        """From a k that shrinks no component by more than 0.01%, to one that leaves none more than 1%."""
        values = spectrum(whole).values
        least, most = (values[-1], values[0]) if len(values) else (1.0, 1.0)
        lost = LEAST_K * whole.spread.min() ** 2
        return np.geomspace(max(1e-4 * least, lost), 100 * most, GRID_LENGTH)

    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]:
        return (spectrum(one).ridge(grid) for one in sets)

    def df(self, whole: TrainingSets, grid: np.ndarray, coefs: np.ndarray) -> np.ndarray:
        values = spectrum(whole).values
        penalised = np.add.outer(grid, values)
        return (values / penalised).sum(axis=1)


@dataclass
class Lasso(Method):
    penalty_factor: PenaltyFactors | None
    name, parameter, penalised, sparse = "lasso", "penalty", True, True
    alpha = 1.0

    @property
    def factors(self) -> np.ndarray:
        return np.ones(1) if self.penalty_factor is None else self.penalty_factor.values

    def default_grid(self, whole: TrainingSets, nobs: int) -> np.ndarray:
        """glmnet's: down from the penalty at which the first penalised column enters."""
        problem = Penalised.of(whole, self.factors)
        y = problem.sets.y[:, None]
        gradients = np.abs(problem.sets.correlate(y)) / problem.l1
        top = (gradients.max() or 1.0) / max(self.alpha, LEAST_ALPHA)
        return top * np.geomspace(1, 0.01 if nobs < gradients.size else 1e-4, GRID_LENGTH)

    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]:
        problem = Penalised.of(sets, self.factors)
        if self.alpha == 1:
            return problem.restored(lasso_at(problem.sets, grid, problem.l1))
        return problem.restored(elastic_net_at(problem, grid, self.alpha))

    def df(self, whole: TrainingSets, grid: np.ndarray, coefs: np.ndarray) -> np.ndarray:
        problem = Penalised.of(whole, self.factors)
        return problem.free_rank[0] + self._penalised_df(problem, grid, (coefs != 0) & (self.factors > 0))

    def _penalised_df(self, problem: Penalised, grid: np.ndarray, active: np.ndarray) -> np.ndarray:
        return np.count_nonzero(active, axis=1)

    def can_shrink(self, coefs: np.ndarray) -> bool:
        return super().can_shrink(coefs * (self.factors > 0))

    def for_fold(self, blueprint: Blueprint) -> Self:
        return replace(self, penalty_factor=self.penalty_factor and self.penalty_factor.for_fold(blueprint))


@dataclass
class ElasticNet(Lasso):
    alpha: float
    name = "elastic_net"

    def _penalised_df(self, problem: Penalised, grid: np.ndarray, active: np.ndarray) -> np.ndarray:
        """The trace of ridge's hat matrix on the active columns."""
        z, ridges = problem.sets.matrix(), problem.ridges(grid, self.alpha)[0]
        df, seen = np.zeros(len(grid)), None
        for i, on in enumerate(active):
            if seen is None or (on != seen).any():
                values, seen = _eigenvalues(z[on], problem.l2[0, on]), on
            df[i] = (values / (values + ridges[i])).sum()
        return df


def _eigenvalues(z: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Those that are not zero, of the cross-products of some columns over the roots of their weights."""
    values = np.linalg.eigvalsh(z @ z.T if len(z) < z.shape[1] else z.T @ z)
    values = values[values > FACTORISATION_NOISE * values.max(initial=1)]
    if (weights == 1).all():
        return values
    order = weights.argsort()  # with the largest columns first, the small singular values keep their digits
    roots = np.sqrt(weights[order])
    return np.linalg.svdvals(z[order].T / roots)[: len(values)] ** 2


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
            yield path.take(grid, axis=0, mode="clip")


def members(knots: np.ndarray) -> np.ndarray:
    """The columns that move during each step, which is the segment that ends at its knot."""
    moving = knots != 0
    moving[1:] |= knots[:-1] != 0
    return moving


def _refit(z: np.ndarray, y: np.ndarray, steps: np.ndarray) -> np.ndarray:
    coefs = np.zeros(steps.shape)
    for row, on in zip(coefs[1:], steps[1:]):
        r = upper(np.vstack([z[on], y]).T)[: np.count_nonzero(on)]
        square, effects = r[:, :-1], r[:, -1]
        row[on] = np.linalg.solve(square, effects)
    return coefs


@dataclass
class Pcr(Method):
    components: list[int] | None = None  # numbered from 1, in the order in which they enter; by default, all in turn
    name, parameter = "pcr", "ncomp"

    def kept(self, grid: np.ndarray, rank: int) -> np.ndarray:
        """For each fit, a flag for each component."""
        if self.components is None:
            return np.arange(rank) < grid[:, None]
        places = np.full(max(rank, *self.components), np.inf)
        places[np.subtract(self.components, 1)] = np.arange(len(self.components))
        counts = grid[:, None]
        return places[:rank] < counts

    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]:
        return (found.pcr(self.kept(grid, len(found.values))) for found in map(spectrum, sets))

    def df(self, whole: TrainingSets, grid: np.ndarray, coefs: np.ndarray) -> np.ndarray:
        return self.kept(grid, len(spectrum(whole).values)).sum(axis=1)


class Pls(Method):
    name, parameter = "pls", "ncomp"

    def solve(self, sets: TrainingSets, grid: np.ndarray) -> Iterator[np.ndarray]:
        weights, mixtures, effects = factors(sets, grid.max())
        effects = effects[..., None]
        parts: np.ndarray = mixtures * effects
        totals: np.ndarray = parts.cumsum(axis=1)[:, grid - 1]
        return map(np.matmul, totals, weights, strict=True)
