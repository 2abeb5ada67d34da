"""The exact lasso path: minimise ‖y − Zb‖²/2 + λ‖b‖₁ for every λ, by following its straight segments.

Sweep Z'Z on the active columns, together with Z'y (giving u) and the active signs (giving v). Then u − λv is the
coefficient of an active column and the gradient of an inactive one. The segment ends at the largest λ where a
coefficient reaches 0 or a gradient reaches ±λ, and one more sweep starts the next. With one column and Z'y = 3:
u = 3 and v = 0, so it enters at λ = 3; then u = 3 and v = 1, so b = 3 − λ.

On wide data a round of steps sees only the active columns and the likeliest others. Its points are then checked
against every column, and the next round starts from the last point that passed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linmod.errors import DataError
from linmod.shrinkage.samples import Samples, divide

STEPS, CANDIDATES = 32, 128  # for a round on wide data
TIE = 1e-10  # knots this close, relatively, are one knot
NOISE = 1e-12  # a gradient or a pivot below this, relatively, is rounding error
FRAGILE = 1e6  # a variance inflation past which sweeps lose digits, so that each step starts afresh


class Segments(NamedTuple):
    """A round's segments on its own columns. Segment i ends at knots[i], where signs[i] becomes signs[i + 1]."""

    u: np.ndarray
    v: np.ndarray
    signs: np.ndarray
    knots: np.ndarray

    def at(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients at each set's penalties, and the signs with which the path goes on from there."""
        sets = np.arange(len(penalties))[:, None]
        knots, penalties = self.knots[:, None], penalties[..., None]
        within = (knots[..., :-1] > penalties).sum(axis=2)
        signs = self.signs[sets, (knots >= penalties).sum(axis=2)]
        coefs = self.u[sets, within] - penalties * self.v[sets, within]
        return np.where((self.signs[sets, within] == signs) & (coefs * signs > 0), coefs, 0.0), signs


def lasso(samples: Samples, penalties: np.ndarray) -> np.ndarray:
    """Coefficients as (sets, penalties, p)."""
    coefs = np.zeros((len(samples), len(penalties), samples.inverse_sd.shape[1]))
    grid = np.unique(penalties)[::-1]
    for f, found, index, values in _follow(samples, grid):
        rows, source = np.nonzero(penalties[:, None] == found)
        coefs[f, rows[:, None], index] = values[source]
    return coefs


def lars(samples: Samples) -> list[np.ndarray]:
    """Each set's coefficients at its knots, from all zeros to least squares."""
    p = samples.inverse_sd.shape[1]
    paths = [[np.zeros((1, p))] for _ in range(len(samples))]
    for f, found, index, values in _follow(samples, None):
        paths[f].append(np.zeros((len(found), p)))
        paths[f][-1][:, index] = values
    return [np.vstack(path) for path in paths]


def _follow(samples: Samples, grid: np.ndarray | None) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield stretches of path, as (set, penalties, columns, coefficients), at the grid or else at the knots."""
    priority = np.abs(samples.correlate(samples.y[:, None])[:, 0])
    level, signs = priority.max(axis=1), np.zeros_like(priority)
    p, rows = priority.shape[1], samples.y.shape[1]
    floor = 0.0 if grid is None else grid[-1]
    spare = CANDIDATES if p > max(rows, 2 * CANDIDATES) else p
    live = np.flatnonzero(level > np.maximum(floor, NOISE * np.linalg.norm(samples.y, axis=1)))
    for _ in range(100 + 50 * rows):
        if not len(live):
            return
        batch, start = samples[live], level[live]
        index = _working_set(priority[live], signs[live], spare)
        z = batch.columns(index)
        steps = STEPS if index.shape[1] < p else 6 * STEPS
        segments = _walk(batch, z, index, signs[live[:, None], index], start, floor, steps)
        points, wanted = _checkpoints(segments.knots, start, grid)
        coefs, onward = segments.at(points)
        passed = np.full(len(live), points.shape[1])
        if index.shape[1] < p:
            passed, priority[live] = _check(batch, z, index, points, coefs)
            spare = CANDIDATES if passed.all() else spare + spare // 2
        for i, f in enumerate(live):
            good = np.flatnonzero(wanted[i, : passed[i]])
            yield f, points[i, good], index[i], coefs[i, good]
            if passed[i]:
                level[f], signs[f, index[i]] = points[i, passed[i] - 1], onward[i, passed[i] - 1]
        live = live[level[live] > floor]
    raise DataError("The lasso path does not end: the predictors are too nearly dependent. Try elastic_net().")


def _working_set(priority: np.ndarray, signs: np.ndarray, spare: int) -> np.ndarray:
    """The active columns, then the likeliest others."""
    size = min(np.count_nonzero(signs, axis=1).max() + spare, signs.shape[1])
    rank = np.where(signs != 0, -np.inf, -priority)
    index = np.argpartition(rank, size - 1, axis=1)[:, :size]
    return np.take_along_axis(index, np.take_along_axis(rank, index, axis=1).argsort(axis=1), axis=1)


def _tableau(z: np.ndarray, y: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Z'Z swept on the active columns, which come first, with u and v."""
    counts = np.count_nonzero(signs, axis=1)
    least, size = counts.min(), counts.max()
    on, diagonal = signs[:, :size] != 0, np.arange(size)
    table = z @ z.swapaxes(1, 2)
    gram = table[:, :size, :size].copy()
    gram[:, least:] *= on[:, least:, None]
    gram[:, :, least:] *= on[:, None, least:]
    gram[:, diagonal, diagonal] += ~on
    inverse = np.linalg.inv(gram)
    # With C the active rows of Z'Z less the identity, the tableau is Z'Z − C'(inverse)C less 2 on the active
    # diagonal. That simplifies for the columns that are active in every set.
    cross, mixed = table[:, :size, least:] * on[..., None], diagonal[least:]
    cross[:, mixed, mixed - least] -= on[:, least:]
    slopes = inverse @ cross
    table[:, least:, least:] -= cross.swapaxes(1, 2) @ slopes
    table[:, mixed, mixed] -= 2 * on[:, least:]
    table[:, :least, :least] = -inverse[:, :least, :least]
    table[:, :least, least:] = slopes[:, :least]
    table[:, least:, :least] = slopes[:, :least].swapaxes(1, 2)

    targets = np.stack([y, np.zeros_like(y)], axis=1)
    pull = np.stack([np.zeros_like(signs), signs], axis=1)[..., :size]
    coefs = np.zeros_like(pull)
    # Passes after the first win back, from the rows, the digits that the cross-products lost.
    for _ in range(4 if inverse.max(initial=0) > FRAGILE else 1):
        gradient = (targets - coefs @ z[:, :size]) @ z[:, :size].swapaxes(1, 2)
        coefs += ((gradient + pull) * on[:, None]) @ inverse
    uv = (targets - coefs @ z[:, :size]) @ z.swapaxes(1, 2)
    uv[..., :size] = np.where(on[:, None], coefs, uv[..., :size])
    return table, uv[:, 0].copy(), uv[:, 1].copy()


def _walk(
    samples: Samples, z: np.ndarray, index: np.ndarray, signs: np.ndarray, level: np.ndarray, floor: float, steps: int
) -> Segments:
    """Take up to `steps` steps down from `level`. Sweeps are stored, and applied only to the next pivot's column."""
    table, u, v = _tableau(z, samples.y, signs)
    sets, pivots = np.arange(len(z)), np.einsum("fkk->fk", table).copy()
    noise = NOISE * np.linalg.norm(samples.y, axis=1, keepdims=True)
    sweeps, scaled = np.empty((2, len(z), steps, z.shape[1]))
    history = []
    for step in range(steps):
        fragile = pivots.min() < -FRAGILE
        if step and (fragile or level.max() <= floor):
            break
        free, side, size = signs == 0, np.sign(u), np.abs(u)
        room = z.shape[1] - free.sum(axis=1) < samples.max_rank
        moves = (size > noise) & np.where(free, (pivots > NOISE) & room[:, None], side != signs)
        knots = divide(size, np.maximum(side * v + free, size / np.maximum(level[:, None], noise)), moves)
        knot = knots.max(axis=1)
        # Of tied columns the first moves, which keeps the first of two duplicates and rules out cycles.
        j = np.where(knots >= knot[:, None] * (1 - TIE), index, np.inf).argmin(axis=1)
        level = np.maximum(np.where(knot < level * (1 - TIE), knot, level), floor)
        history.append((u, v, signs, level))

        going, entering, old = level > floor, free[sets, j], signs[sets, j]
        new = np.where(going, side[sets, j] * entering, old)
        direction = np.abs(new) - np.abs(old)
        column = table[sets, j] - (scaled[sets, :step, j][:, None] @ sweeps[:, :step])[:, 0]
        pivot = column[sets, j]
        column[sets, j] -= direction
        factor = divide(column, pivot[:, None], going[:, None])
        sweeps[:, step], scaled[:, step] = column, factor
        table[sets, j, j] -= 2 * direction
        pivots -= column * factor
        pivots[sets, j] -= 2 * direction
        u = u - factor * u[sets, j, None]
        v = v - factor * (v[sets, j] + new * entering)[:, None]
        v[sets, j] += new - old
        signs = signs.copy()
        signs[sets, j] = new
        if fragile:
            break
    us, vs, before, ends = zip(*history)
    return Segments(*(np.stack(part, axis=1) for part in (us, vs, (*before, signs), ends)))


def _checkpoints(knots: np.ndarray, start: np.ndarray, grid: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Each set's penalties to check, padded with the end of its round, and which of them the caller wants."""
    if grid is None:
        return knots, np.diff(knots, prepend=start[:, None]) < 0
    end = knots[:, -1:]
    first, count = (grid >= start[:, None]).sum(axis=1), ((grid < start[:, None]) & (grid >= end)).sum(axis=1)
    offsets = np.arange(count.max() + 1)
    wanted = offsets < count[:, None]
    return np.where(wanted, grid.take(first[:, None] + offsets, mode="clip"), end), wanted


def _check(
    samples: Samples, z: np.ndarray, index: np.ndarray, points: np.ndarray, coefs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many of each set's points are optimal for all columns, and how likely each column is to enter next."""
    sets, noise = np.arange(len(z)), NOISE * np.linalg.norm(samples.y, axis=1, keepdims=True)
    residuals = samples.y[:, None] - coefs @ z
    gradients = samples.correlate(residuals)
    gradients[sets[:, None], :, index] = 0
    failed = np.maximum(gradients.max(axis=2), -gradients.min(axis=2)) > points * (1 + TIE) + noise
    passed = np.where(failed.any(axis=1), failed.argmax(axis=1), points.shape[1])
    last = sets, np.minimum(passed, points.shape[1] - 1)
    priority = np.abs(gradients[last])
    priority[sets[:, None], index] = np.abs(z @ residuals[last][..., None])[..., 0]
    # The twin of an active column stays on the bound for ever, and would crowd out real candidates.
    twins = np.abs(priority - points[last][:, None]) <= noise
    twins[sets[:, None], index] &= coefs[last] == 0
    return passed, priority * ~twins
