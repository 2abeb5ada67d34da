"""Partial least squares for one response, without deflating Z.

Each weight vector is Z'r for the current residual r, and its score is made orthogonal to the earlier ones. In exact
arithmetic that is NIPALS. Orthogonalising the weights too keeps it so in floating point, down to the last component.
"""

from typing import NamedTuple

import numpy as np

from linmod.analyses.shrinkage.solvers.eigen import ONE_SIZE, spectrum
from linmod.analyses.shrinkage.training_sets import ROUNDING, TrainingSets, divide_where


class Factors(NamedTuple):
    """Arrays by set and component. A component past the rank, or past least squares, is all zeros."""

    weights: np.ndarray  # of unit length
    mixtures: np.ndarray  # of the weights, such that Z times a mixture is a score of unit length
    effects: np.ndarray  # the response on each score


def factors(sets: TrainingSets, count: int) -> Factors:
    weights, mixtures = np.zeros((len(sets), count, sets.inverse_scale.shape[1])), np.zeros((len(sets), count, count))
    scores, effects = np.zeros((len(sets), count, sets.y.shape[1])), np.zeros((len(sets), count, 1))
    residual = sets.y[:, None]
    noise = ROUNDING * _length(residual)
    spread, column_noise = sets.spread[:, None], (sets.noise * sets.spread)[..., None]
    most_noise, alike = _length(column_noise.swapaxes(1, 2)), sets.is_standardised
    # The rounding in large columns can outweigh a small one. It is then kept out of the directions that Z lacks.
    spans = [spectrum(one).vectors for one in sets] if spread.max() > ONE_SIZE * spread.min() else []
    for a in range(count):
        weight, this = sets.correlate(residual), slice(a, a + 1)
        weight -= weight @ weights[:, :a].swapaxes(1, 2) @ weights[:, :a]
        for f, span in enumerate(spans):
            weight[f] = weight[f] @ span.T @ span
            weight[f] -= weight[f] @ weights[f, :a].T @ weights[f, :a]
        length = _length(weight)
        useful = ((length if alike else _length(weight / spread)) > noise) & (a < sets.max_rank[:, None, None])
        if not useful.any():
            break
        scale, slot = divide_where(1.0, length, useful), weights[:, this]
        weight = np.multiply(weight, scale, out=slot)
        score, mixture = sets.combine(weight), np.eye(1, count, a)
        for _ in range(2):
            overlap = score @ scores[:, :a].swapaxes(1, 2)
            score, mixture = score - overlap @ scores[:, :a], mixture - overlap @ mixtures[:, :a]
        length = _length(score)
        real = length > _length(mixture) * most_noise
        if not real.all():  # that bound is quick, and too strict
            real = length > np.abs(mixture @ weights) @ column_noise
            weight *= real
        scale = divide_where(1.0, length, real)
        score = score * scale
        mixtures[:, this], scores[:, this] = mixture * scale, score
        effects[:, this] = residual @ score.swapaxes(1, 2)
        residual = residual - effects[:, this] * score
    return Factors(weights, mixtures, effects[..., 0])


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(vectors @ vectors.swapaxes(1, 2))
