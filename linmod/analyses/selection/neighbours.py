"""PRESS of a model and of all its neighbours, in one pass over the rows.

Two models one term apart differ by a few orthonormal directions. Along those, a row's leverage changes by its squared
coordinates, and its residual by its coordinates times the response's.
"""

import itertools
import operator
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from linmod.analyses.selection.model_space import ModelSpace
from linmod.analyses.selection.moves import Moves
from linmod.analyses.selection.submodel import Submodel
from linmod.fit import Sample
from linmod.fit.leverage import UPDATED_ROUNDING, press

TOGETHER = 8  # models whose coordinates are taken in one product


class Directions(NamedTuple):
    coefs: np.ndarray  # directions × columns
    effects: np.ndarray  # of the response along each
    signs: np.ndarray  # models × directions: 1 where a model has a direction, −1 where it lacks one of the current's

    @classmethod
    def of(cls, space: ModelSpace, parts: list[np.ndarray], signs: np.ndarray) -> Directions:
        directions = np.hstack(parts)
        of_columns, response = directions[:-1], space.table[:, -1]
        return cls((space.largest.solution.root @ of_columns).T, response @ directions, signs)


def press_around(space: ModelSpace, model: Submodel, moves: Moves) -> np.ndarray:
    """For the current model, then for each move. Infinite where some row cannot be predicted without itself."""
    parts = [_directions(space, model, 0)]
    for term, entering in zip(moves.term, moves.entering):
        smaller = model if entering else model.drop(space.columns[term])
        parts.append(_directions(space, smaller.add(space.columns[term]), smaller.rank))
    owners = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    signs = (owners == np.arange(len(parts))[:, None]) * np.append(1.0, np.where(moves.entering, 1.0, -1.0))[:, None]
    signs[:, owners == 0] = 1.0
    return _press(space, [Directions.of(space, parts, signs)])


def press_of_each(space: ModelSpace, models: Iterable[Submodel]) -> np.ndarray:
    """For models that need not be neighbours, still in one pass."""
    batches = []
    for some in itertools.batched(models, TOGETHER, strict=False):
        signs = np.repeat(np.eye(len(some)), [model.rank for model in some], axis=1)
        batches.append(Directions.of(space, [_directions(space, model, 0) for model in some], signs))
    return _press(space, batches)


def _press(space: ModelSpace, batches: list[Directions]) -> np.ndarray:
    sums = space.largest.merged(partial(_sums_over, batches, space.largest.triangle.shift), operator.add)
    return np.maximum(sums, space.noise)


def _directions(space: ModelSpace, model: Submodel, start: int) -> np.ndarray:
    """The model's orthonormal directions from `start` on, in the coordinates of the space's table."""
    inverse = model.inverse()[:, start:]
    return space.table[:, list(model.basis)] @ inverse


def _sums_over(batches: list[Directions], shift: np.ndarray, sample: Sample) -> np.ndarray:
    return np.concatenate([_sum_over(directions, shift, sample) for directions in batches])


def _sum_over(directions: Directions, shift: np.ndarray, sample: Sample) -> np.ndarray:
    problem, total = sample.problem, np.zeros(len(directions.signs))
    for rows, block in problem.blocks(problem.augmented, shift):
        problem.weigh(rows, block)
        predictors = block[:-1]
        coordinates = directions.coefs @ predictors
        residuals = block[-1] - (directions.signs * directions.effects) @ coordinates
        hat = directions.signs @ np.square(coordinates, out=coordinates)
        if sample.frame.absorbed:
            hat += sample.frame.absorber.leverage[rows]
        total += press(residuals, hat, UPDATED_ROUNDING)
    return np.where(np.isnan(total), np.inf, total)
