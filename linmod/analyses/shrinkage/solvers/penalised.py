"""Penalty factors and unscaled columns, as the lasso and the elastic net see them.

Their solvers judge rounding by columns of unit variance, so the columns stay standardised and the units go into the
penalty: a slope of b/sd costs |b|/sd and b²/sd². *Free* columns, whose factor is 0, are projected out of the others
and of the response, as the intercept is. Least squares then fits them to what the penalised columns leave.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from linmod.analyses.shrinkage.training_sets import TrainingSets, divide_where
from linmod.frozen import Frozen
from linmod.solve.triangle import FACTORISATION_NOISE


class Projected(TrainingSets):
    """Sets without some directions. `correlate` holds for residuals that lack them too; `combine` does not hold."""

    basis: np.ndarray  # (sets, directions, rows), each of length 1 or 0

    def columns(self, index: np.ndarray) -> np.ndarray:
        return _without(self.basis, super().columns(index))


class Penalised(Frozen):
    given: TrainingSets
    sets: TrainingSets  # standardised; free and excluded columns count as constant
    l1: np.ndarray  # (sets, p): each column's weight in the sum of |b|, always positive
    l2: np.ndarray  # and in the sum of b²
    free: np.ndarray  # the positions of the free columns
    free_rank: np.ndarray  # (sets,)
    inverse: np.ndarray  # (sets, rows, free): from a residual to their coefficients

    @classmethod
    def of(cls, given: TrainingSets, factors: np.ndarray) -> Penalised:
        """`factors` has one value for each column, or a single 1."""
        given = given.with_lengths()
        sets, free = given.standardised(), np.flatnonzero(factors == 0)
        rank, inverse = np.zeros(len(sets), int), np.zeros((*sets.y.shape, 0))
        if len(free):
            sets, rank, inverse = _projected(sets, free)
        penalised = (factors > 0) & (factors < np.inf)
        if not penalised.all():
            inverse_scale = sets.inverse_scale * penalised
            max_rank = np.clip(sets.max_rank - rank, 0, np.count_nonzero(inverse_scale, axis=1))
            sets = replace(sets, inverse_scale=inverse_scale, max_rank=max_rank)
        l1, l2 = (_weights(factors / given.spread**power, sets) for power in (1, 2))
        return cls(given, sets, l1, l2, free, rank, inverse)

    def ridges(self, penalties: np.ndarray, alpha: float) -> np.ndarray:
        """glmnet's λ₂ = (1 − α)λ/sd(y), as (sets, penalties)."""
        sd = np.linalg.norm(self.given.y, axis=1, keepdims=True)
        return (1 - alpha) * penalties / np.where(sd > 0, sd, 1)

    def restored(self, solutions: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Each set's coefficients for the columns as they were given, with those of the free ones."""
        for f, coefs in enumerate(solutions):
            if len(self.free):
                one = self.given[f : f + 1].standardised()
                coefs[:, self.free] = (one.y - one.combine(coefs[None])[0]) @ self.inverse[f]
            yield coefs if self.given.is_standardised else coefs / self.given.spread[f]


def _weights(wanted: np.ndarray, sets: TrainingSets) -> np.ndarray:
    """A column that takes no part gets the greatest weight of the others, so as not to widen their range."""
    if wanted.shape[1] == 1:
        return np.broadcast_to(wanted, sets.inverse_scale.shape)
    inside = sets.inverse_scale != 0
    greatest = wanted.max(axis=1, where=inside, initial=0, keepdims=True)
    otherwise = np.where(greatest > 0, greatest, 1)
    return np.where(inside, wanted, otherwise)


def _projected(sets: TrainingSets, free: np.ndarray) -> tuple[TrainingSets, np.ndarray, np.ndarray]:
    """The sets without the span of the free columns; the rank of those; and their pseudo-inverse."""
    left, singular, right = np.linalg.svd(sets.columns(np.tile(free, (len(sets), 1))), full_matrices=False)
    left *= sets.inverse_scale[:, free, None] != 0  # a constant column keeps a slope of exactly 0
    column_noise = sets.noise[:, free]
    noise = np.einsum("fj,fjk->fk", column_noise, np.abs(left))
    independent = singular > np.maximum(noise, FACTORISATION_NOISE)
    basis = right * independent[..., None]
    inverse = divide_where(left, singular[:, None], independent[:, None]) @ basis
    y = _without(basis, _without(basis, sets.y[:, None]))[:, 0]  # twice, in case little is left
    is_left = np.linalg.norm(y, axis=1) > FACTORISATION_NOISE * np.linalg.norm(sets.y, axis=1)
    fields = {name: value for name, value in vars(sets).items() if name != "memo"}
    projected = Projected(**fields | {"y": y * is_left[:, None], "basis": basis})
    return projected, independent.sum(axis=1), inverse.swapaxes(1, 2)


def _without(basis: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return vectors - vectors @ basis.swapaxes(1, 2) @ basis
