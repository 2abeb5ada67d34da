"""The lasso at a grid of penalties or at its knots, found by following the path in rounds of steps.

On wide data a round sees only the active columns and the likeliest others. Its points are then checked against
every column, and the next round starts from the last point that passed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linmod.analyses.shrinkage.solvers.lasso_segments import NOISE, TIE, Start, careful_step, sweep
from linmod.analyses.shrinkage.training_sets import TrainingSets
from linmod.errors import DataError
from linmod.solve.triangle import FACTORISATION_NOISE, TINY

STEPS, CANDIDATES = 36, 80  # for a round on wide data
SPACING = 5  # of the points of a round that are multiplied by every column
NEARLY_NONE = 1e-7  # a penalty, relative to the response
SINGLE_ERROR = 2e-5  # bounds the error of a gradient in single precision


class Stretch(NamedTuple):
    """Some points of one set's path, on the columns of one round."""

    penalties: np.ndarray
    columns: np.ndarray
    coefs: np.ndarray


def lasso_at(sets: TrainingSets, penalties: np.ndarray, weights: np.ndarray) -> Iterator[np.ndarray]:
    """Each set's coefficients, as (penalties, p), given the positive weight of each column in its penalty."""
    grid = np.unique(penalties)
    if not grid[0]:  # every exact fit is optimal at 0, so a check just before it picks the end of the path among them
        grid = np.union1d(grid, NEARLY_NONE * np.linalg.norm(sets.y[0]) / weights.max())
    for path in _follow(sets, weights, grid[::-1]):
        coefs = np.zeros((len(penalties), sets.inverse_scale.shape[1]))
        for stretch in path:
            rows, source = np.nonzero(penalties[:, None] == stretch.penalties)
            coefs[rows[:, None], stretch.columns] = stretch.coefs[source]
        yield coefs


def lasso_knots(sets: TrainingSets) -> Iterator[np.ndarray]:
    """Each set's coefficients at its knots, from all zeros to least squares."""
    for path in sets.once(_all_knots):
        ends = np.cumsum([1, *(len(stretch.coefs) for stretch in path)])
        coefs = np.zeros((ends[-1], sets.inverse_scale.shape[1]))
        for stretch, start, end in zip(path, ends, ends[1:]):
            coefs[start:end, stretch.columns] = stretch.coefs
        yield coefs


def lasso_norms(one: TrainingSets, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The penalties at the knots of a single set, and the weighted sum of |b| at each, which rises from 0."""
    products = one.correlate(one.y[:, None])[0, 0]
    gradients = np.abs(products) / weights[0]
    penalties, norms = [gradients.max(keepdims=True)], [np.zeros(1)]
    for stretch in _follow(one, weights)[0]:
        penalties.append(stretch.penalties)
        norms.append(np.abs(stretch.coefs) @ weights[0, stretch.columns])
    return np.concatenate(penalties), np.maximum.accumulate(np.concatenate(norms))


def _all_knots(sets: TrainingSets) -> list[list[Stretch]]:
    return _follow(sets, np.broadcast_to(1.0, sets.inverse_scale.shape))


def _follow(sets: TrainingSets, weights: np.ndarray, grid: np.ndarray | None = None) -> list[list[Stretch]]:
    """Each set's path, at the grid or else at the knots."""
    paths: list[list[Stretch]] = [[] for _ in range(len(sets))]
    priority = sets.correlate(sets.y[:, None])[:, 0]
    priority = np.abs(priority) / weights
    # A hair below the first knot, so that rounding lets nothing in at the top of the default grid.
    level = priority.max(axis=1) * (1 - FACTORISATION_NOISE)
    signs, fragile = np.zeros_like(priority), np.zeros(len(sets), bool)
    p, rows = priority.shape[1], sets.y.shape[1]
    floor, noise = 0.0 if grid is None else grid[-1], NOISE * np.linalg.norm(sets.y, axis=1, keepdims=True)
    least = noise[:, 0] / weights.max(axis=1)
    spare = usual = CANDIDATES if p > max(rows, 2 * CANDIDATES) else p
    screen = Screen(sets, weights) if spare < p else None
    for _ in range(1000 + 100 * rows):
        unfinished = level > np.maximum(floor, least)
        careful = (unfinished & fragile).any()
        live = np.flatnonzero(unfinished & (fragile == careful))
        if not len(live):
            return paths
        batch = sets if len(live) == len(sets) else sets[live]
        index = _working_set(priority[live], signs[live], spare)
        z, screened = batch.columns(index), index.shape[1] < p
        own = live[:, None], index
        start = Start(
            z, batch.y, index, signs[own], level[live], floor, batch.max_rank, noise[live], weights[own], least[live]
        )
        segments = careful_step(start) if careful else sweep(start, STEPS if screened else 8 * STEPS)
        points, wanted = _checkpoints(segments.knots, start.level, grid)
        coefs, onward = segments.at(points)
        passed = np.full(len(live), points.shape[1])
        if screen and screened:
            passed, priority[live] = screen(live, start, points, coefs, np.abs(segments.signs).max(axis=1) > 0)
            spare = usual if passed.all() else spare + spare // 2
        for i, f in enumerate(live.tolist()):
            good = np.flatnonzero(wanted[i, : passed[i]])
            paths[f].append(Stretch(points[i, good], index[i], coefs[i, good]))
            if passed[i]:
                level[f], signs[f, index[i]] = points[i, passed[i] - 1], onward[i, passed[i] - 1]
                fragile[f] = segments.fragile[i]
    raise DataError("The lasso path does not end: the predictors are too nearly dependent. Try elastic_net().")


def _working_set(priority: np.ndarray, signs: np.ndarray, spare: int) -> np.ndarray:
    """The active columns, then the likeliest others."""
    if spare >= signs.shape[1]:
        return np.argsort(signs == 0, axis=1, kind="stable")
    size = min(np.count_nonzero(signs, axis=1).max() + spare, signs.shape[1])
    rank = np.where(signs != 0, -np.inf, -priority)
    index = np.argpartition(rank, size - 1, axis=1)[:, :size]
    return np.take_along_axis(index, np.take_along_axis(rank, index, axis=1).argsort(axis=1), axis=1)


def _checkpoints(knots: np.ndarray, start: np.ndarray, grid: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each set's penalties to check, padded with the end of its round, and which of them the caller wants."""
    top, end = start[:, None], knots[:, -1:]
    if grid is None:
        return knots, np.diff(knots, prepend=top) < 0
    first, count = (grid >= top).sum(axis=1), ((grid < top) & (grid >= end)).sum(axis=1)
    offsets = np.arange(count.max() + 1)
    wanted = offsets < count[:, None]
    return np.where(wanted, grid.take(first[:, None] + offsets, mode="clip"), end), wanted


def _anchors(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of each set's vectors, with the first and last; and how far the others stray from the lines between."""
    places = np.arange(points.shape[1])
    anchors = points.take(np.arange(0, len(places) + SPACING - 1, SPACING), axis=1, mode="clip")
    before = anchors[:, places // SPACING]
    line, rest = anchors[:, -(-places // SPACING)] - before, points - before
    along = np.clip(np.vecdot(rest, line) / (np.vecdot(line, line) + TINY), 0, 1)
    return anchors, np.linalg.norm(rest - along[..., None] * line, axis=2).max(axis=1)


class Screen:
    """Checks a round against all the columns of wide data: roughly, then exactly where that is close.

    The rough check takes a few points, in single precision. At a point between them, a gradient can be larger only by
    the distance from the residual to the line between theirs.
    """

    def __init__(self, sets: TrainingSets, weights: np.ndarray) -> None:
        x = sets.blocks[0, 1:-1]
        units = np.maximum(x.max(axis=1), -x.min(axis=1)) + TINY
        self.sets, self.x = sets, (x / units[:, None]).astype(np.float32)
        # Gradients are divided by the weights, taken relative to the least to stay in the range of single precision.
        self.weights, self.lightest = weights, weights.min(axis=1)
        self.shares = shares = self.lightest[:, None] / weights
        self.scales = (sets.inverse_scale * units * shares).astype(np.float32)
        centres = sets.centre[:, :-1]
        self.errors = SINGLE_ERROR * shares * (1 + np.abs(centres) * sets.inverse_scale)

    def __call__(
        self, live: np.ndarray, start: Start, points: np.ndarray, coefs: np.ndarray, moved: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """How many of each set's points are optimal, and how likely each column is to enter next.

        `moved` marks those of the round's columns that were active in it.
        """
        size = np.linalg.norm(start.y, axis=1, keepdims=True)
        residuals, bounds = (start.y[:, None] - coefs @ start.z) / size[..., None], points / size
        ends = points[:, -1:]
        counts = (points > ends).sum(axis=1) + 1  # the rest is padding
        # Residuals are brought to the last bound, so that one maximum over the points tells which columns come close.
        last = bounds[:, -1:]
        shrunk = residuals * np.divide(last, bounds, out=np.ones(bounds.shape), where=bounds > last)[..., None]
        anchors, strays = _anchors(shrunk)
        needed = (counts + SPACING - 2) // SPACING + 1
        counts = np.minimum(needed, anchors.shape[1])
        keep, real = self.sets.keep[live, None], np.arange(anchors.shape[1]) < counts[:, None]
        stacked = (anchors * keep)[real]
        products = np.split(stacked.astype(np.float32) @ self.x.T, counts.cumsum()[:-1])
        passed, priority = np.full(len(live), points.shape[1]), np.empty((len(live), len(self.x)))
        for i, (f, gradients, columns) in enumerate(zip(live, products, start.columns)):
            ahead = np.abs(1.5 * gradients[-1] - 0.5 * gradients[-3:][0])  # where they are heading
            np.abs(gradients, out=gradients)
            scales = self.scales[f]
            error = self.errors[f] * np.linalg.norm(residuals[i, 0]) + self.shares[f] * strays[i]
            close = gradients.max(axis=0) * scales > self.lightest[f] * last[i, 0] - error
            close[columns[moved[i]]] = False
            priority[i] = ahead * scales
            if not close.any():
                continue
            suspects = np.flatnonzero(close)
            limits = np.outer(bounds[i], self.weights[f, suspects])
            excess = np.abs(residuals[i] @ self.sets[f : f + 1].columns(suspects[None])[0].T) - limits
            unseen = (suspects[:, None] != columns).all(axis=1)
            failed = (excess > NOISE + TIE * limits)[:, unseen].any(axis=1)
            if failed.any():
                passed[i], priority[i] = failed.argmax(), gradients[-(-failed.argmax() // SPACING)] * scales
            # The twin of an active column stays on the bound for ever, and would crowd out real candidates.
            priority[i, suspects[np.abs(excess[min(passed[i], len(excess) - 1)]) <= NOISE]] = -np.inf
        return passed, priority
