"""The straight segments of the lasso path, which minimises ‖y − Zb‖²/2 + λΣwⱼ|bⱼ| for every λ.

Sweep Z'Z on the active columns, together with Z'y (giving u) and the active signs times w (giving v). Then u − λv is
the coefficient of an active column and the gradient of an inactive one. The segment ends at the largest λ where a
coefficient reaches 0 or a gradient reaches ±λw, and one more sweep starts the next. With one column, w = 1 and Z'y = 3:
u = 3 and v = 0, so it enters at λ = 3; then u = 3 and v = 1, so b = 3 − λ.

Sweeps work on cross-products, which lose the digits of nearly dependent columns. A set that meets such columns is
*fragile*: it stops sweeping, and takes single steps by QR until it is past them.
"""

from typing import NamedTuple

import numpy as np

from linmod.analyses.shrinkage.training_sets import divide_where
from linmod.solve.triangle import TINY

TIE = 1e-10  # knots this close, relatively, are one knot
NOISE = 1e-12  # a gradient below this, relative to the response, is rounding error
FRAGILE = 1e6  # a variance inflation
DEPENDENT = 1e-14  # R's tolerance for what is left of a column, squared


class Start(NamedTuple):
    """Where a round starts, for each set: its columns (the active ones first), their signs, and λ."""

    z: np.ndarray
    y: np.ndarray
    columns: np.ndarray
    signs: np.ndarray
    level: np.ndarray
    floor: float
    max_rank: np.ndarray
    noise: np.ndarray  # of a gradient
    weights: np.ndarray
    least: np.ndarray  # the λ below which the penalty on every column is noise


class Segments(NamedTuple):
    """A round's segments on its own columns. Segment i ends at knots[i], where signs[i] becomes signs[i + 1]."""

    u: np.ndarray
    v: np.ndarray
    signs: np.ndarray
    knots: np.ndarray
    fragile: np.ndarray

    def at(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients at each set's penalties, and the signs with which the path goes on from there."""
        sets = np.arange(len(penalties))[:, None]
        knots, penalties = self.knots[:, None], penalties[..., None]
        within = (knots[..., :-1] > penalties).sum(axis=2)
        signs = self.signs[sets, (knots >= penalties).sum(axis=2)]
        u, v = self.u[sets, within], self.v[sets, within]
        coefs = u - penalties * v
        return np.where((self.signs[sets, within] == signs) & (coefs * signs > 0), coefs, 0.0), signs


def sweep(start: Start, steps: int) -> Segments:
    """Take up to `steps` steps. Sweeps are stored, and applied only to the next pivot's column."""
    table, u, v = _tableau(start.z, start.y, start.signs * start.weights)
    sets, signs, level = np.arange(len(u)), start.signs, start.level
    pivots, fragile = np.einsum("fkk->fk", table).copy(), np.zeros(len(u), bool)
    sweeps, scaled = np.empty((2, len(u), steps, u.shape[1]))
    history = []
    for step in range(steps):
        fragile |= pivots.min(axis=1) < -FRAGILE
        knot, j, new = _next_knot(start, u, v, signs, level)
        level, old = np.where(fragile, level, knot), signs[sets, j]
        fragile |= (new != old) & (np.abs(pivots[sets, j]) < 1 / FRAGILE)
        history.append((u, v, signs, level))
        going = (new != old) & ~fragile
        if not going.any():
            break
        new = np.where(going, new, old)
        direction = np.abs(new) - np.abs(old)
        column = table[sets, j] - (scaled[sets, :step, j][:, None] @ sweeps[:, :step])[:, 0]
        pivot = column[sets, j]
        column[sets, j] -= direction
        sweeps[:, step] = column
        scaled[:, step] = factor = divide_where(column, pivot[:, None], going[:, None])
        table[sets, j, j] -= 2 * direction
        pivots -= column * factor
        pivots[sets, j] -= 2 * direction
        pivotal = u[sets, j, None]
        u = u - factor * pivotal
        weight = start.weights[sets, j]
        v = v - factor * (v[sets, j] + new * weight)[:, None]
        v[sets, j] += (new - old) * weight
        signs = signs.copy()
        signs[sets, j] = new
    us, vs, before, knots = zip(*history)
    fragile |= pivots.min(axis=1) < -FRAGILE
    return Segments(np.stack(us, 1), np.stack(vs, 1), np.stack([*before, signs], 1), np.stack(knots, 1), fragile)


def careful_step(start: Start) -> Segments:
    """One step, from a QR decomposition of the active columns."""
    u, v, inflation = np.zeros((3, *start.signs.shape))
    for f, (z, y, pulls) in enumerate(zip(start.z, start.y, start.signs * start.weights)):
        on = pulls != 0
        q, r = np.linalg.qr(z[on].T)
        inverse, along = np.linalg.inv(r), z @ q
        rest = z - along @ q.T
        lengths = (rest**2).sum(axis=1)
        independent, push = lengths > DEPENDENT, pulls[on] @ inverse
        u[f] = rest @ y * independent
        v[f] = -along @ push
        inflation[f] = divide_where(1.0, lengths, independent)
        u[f, on] = inverse @ (y @ q)
        v[f, on] = inverse @ push
        inflation[f, on] = (inverse**2).sum(axis=1)
    knot, j, new = _next_knot(start, u, v, start.signs, start.level)
    signs = np.stack([start.signs, start.signs], axis=1)
    signs[np.arange(len(j)), 1, j] = new
    fragile = (inflation * signs.any(axis=1)).max(axis=1) > FRAGILE
    return Segments(u[:, None], v[:, None], signs, knot[:, None], fragile)


def _next_knot(
    start: Start, u: np.ndarray, v: np.ndarray, signs: np.ndarray, level: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each set's segment ends, the column that moves there, and its new sign."""
    sets = np.arange(len(u))
    free = signs == 0
    side = np.sign(u)
    size = np.abs(u)
    full = signs.shape[1] - free.sum(axis=1) >= start.max_rank
    moves = (size > start.noise) & (side != signs) & ~(free & full[:, None])
    # A column that rounding has put past its bound moves at once.
    at_once = size / np.maximum(level, start.least)[:, None] + TINY
    knots = size * moves / np.maximum(side * v + free * start.weights, at_once)
    knot = knots.max(axis=1)
    # Of tied columns the first moves, which keeps the first of two duplicates and rules out cycles.
    j = np.where(knots >= knot[:, None] * (1 - TIE), start.columns, np.inf).argmin(axis=1)
    knot = np.maximum(np.where(knot < level * (1 - TIE), knot, level) * (knot > start.least), start.floor)
    return knot, j, np.where(knot > start.floor, side[sets, j] * free[sets, j], signs[sets, j])


def _tableau(z: np.ndarray, y: np.ndarray, pulls: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Z'Z swept on the active columns, which come first, with u and v. A pull is a sign times a weight."""
    counts = np.count_nonzero(pulls, axis=1)
    least, size = counts.min(), counts.max()
    on, diagonal = pulls[:, :size] != 0, np.arange(size)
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
    slopes = _divided(cross, gram, inverse)
    table[:, least:, least:] -= cross.swapaxes(1, 2) @ slopes
    table[:, mixed, mixed] -= 2 * on[:, least:]
    table[:, :least, :least] = -inverse[:, :least, :least]
    table[:, :least, least:] = slopes[:, :least]
    table[:, least:, :least] = slopes[:, :least].swapaxes(1, 2)

    active = z[:, :size]
    column, own_pulls = y[..., None], pulls[:, :size]
    gradients = (active @ column)[..., 0]
    targets = np.stack([gradients * on, own_pulls], axis=2)
    coefs = _divided(targets, gram, inverse).swapaxes(1, 2)
    uv = (np.stack([y, np.zeros_like(y)], axis=1) - coefs @ active) @ z.swapaxes(1, 2)
    uv[..., :size] = np.where(on[:, None], coefs, uv[..., :size])
    return table, uv[:, 0], uv[:, 1]


def _divided(right: np.ndarray, gram: np.ndarray, inverse: np.ndarray) -> np.ndarray:
    """gram⁻¹ right. With collinear columns an explicit inverse loses digits, which a second pass wins back."""
    result = inverse @ right
    if np.einsum("fkk->fk", inverse).max(initial=0) > 1e3:
        result += inverse @ (right - gram @ result)
    return result
