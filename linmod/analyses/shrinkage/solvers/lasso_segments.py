"""The straight segments of the lasso path, which minimises ‖y − Zb‖²/2 + λΣwⱼ|bⱼ| for every λ.

Sweep Z'Z on the active columns, together with Z'y (giving u) and the active signs times w (giving v). Then u − λv is
the coefficient of an active column and the gradient of an inactive one. The segment ends at the largest λ where a
coefficient reaches 0 or a gradient reaches ±λw, and one more sweep starts the next. With one column, w = 1 and Z'y = 3:
u = 3 and v = 0, so it enters at λ = 3; then u = 3 and v = 1, so b = 3 − λ.

Sweeps work on cross-products, which lose the digits of nearly dependent columns. A set that meets such columns is
*fragile*: it stops sweeping, and takes single steps by QR until it is past them.
"""

from typing import Any, NamedTuple

import numpy as np

from linmod.analyses.shrinkage.training_sets import divide_where

TIE = 1e-10  # knots this close, relatively, are one knot
NOISE = 1e-12  # a gradient below this, relative to the response, is rounding error
FRAGILE = 1e6  # a variance inflation
DEPENDENT = 1e-14  # R's tolerance for what is left of a column, squared
LAST = np.iinfo(np.intp).max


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

    @property
    def room(self) -> np.ndarray:
        """The size at which a gradient or a coefficient ends a segment, as a multiple of λ."""
        return self.weights * (self.signs == 0)

    @property
    def places(self) -> np.ndarray:
        """How many more columns can be active."""
        return self.max_rank - np.abs(self.signs).sum(axis=-1)

    def alone(self) -> Start:
        parts: list[Any] = [part[0] if isinstance(part, np.ndarray) else part for part in self]
        return Start(*parts)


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
    count, width = u.shape
    sets: tuple[np.ndarray, ...] = (np.arange(count),)
    if count == 1:  # without the axis of the sets, half of the arrays below are scalars, which cost far less
        sets, table, u, v, start = (), table[0], u[0], v[0], start.alone()
    signs, level, room, places = start.signs, start.level, start.room, start.places
    pivots, fragile = np.einsum("...kk->...k", table).copy(), level < 0
    sweeps, scaled = np.empty((2, *level.shape, steps, width))
    history = []
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for step in range(steps):
            fragile |= pivots.min(axis=-1) < -FRAGILE
            knot, j = _next_knot(start, u, v, signs, level, room, places)
            sound = 1.0 - fragile
            at, level, going = (*sets, j), level * fragile + knot * sound, knot > start.floor
            fragile |= going & (abs(pivots[at]) < 1 / FRAGILE)
            history.append((u, v, signs, level))
            on = (1.0 - fragile) * going
            if not np.count_nonzero(on):
                break
            old, pivotal, weight = signs[at], u[at], start.weights[at]
            direction = (1 - 2 * abs(old)) * on
            change = (np.sign(pivotal) * (old == 0) - old) * on
            column = table[at] - np.vecmat(scaled[*sets, :step, j], sweeps[..., :step, :])
            inverse = on / (column[at] * on + (1 - on))
            column[at] -= direction
            sweeps[..., step, :] = column
            factor = np.multiply(column, inverse[..., None], out=scaled[..., step, :])
            table[*at, j] -= 2 * direction
            pivots -= column * factor
            pivots[at] -= 2 * direction
            u = u - factor * pivotal[..., None]
            v = v - factor * (v[at] + (old + change) * weight)[..., None]
            v[at] += change * weight
            signs = signs.copy()
            signs[at] = old + change
            room[at] -= direction * weight
            places = places - direction
    fragile |= pivots.min(axis=-1) < -FRAGILE
    us, vs, before, knots = zip(*history)
    by_set = [np.reshape(part, (len(part), count, -1)).swapaxes(0, 1) for part in (us, vs, (*before, signs), knots)]
    return Segments(by_set[0], by_set[1], by_set[2], by_set[3][..., 0], np.atleast_1d(fragile))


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
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        knot, j = _next_knot(start, u, v, start.signs, start.level, start.room, start.places)
    signs, sets = np.stack([start.signs, start.signs], axis=1), np.arange(len(j))
    old = start.signs[sets, j]
    new = np.sign(u[sets, j]) * (old == 0)
    signs[sets, 1, j] = np.where(knot > start.floor, new, old)
    fragile = (inflation * signs.any(axis=1)).max(axis=1) > FRAGILE
    return Segments(u[:, None], v[:, None], signs, knot[:, None], fragile)


def _next_knot(
    start: Start,
    u: np.ndarray,
    v: np.ndarray,
    signs: np.ndarray,
    level: np.ndarray,
    room: np.ndarray,
    places: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Where each set's segment ends, and the column that moves there, unless that is the floor."""
    if np.count_nonzero(full := places <= 0):
        room = np.where(full[..., None] & (signs == 0), np.inf, room)
    times = (np.copysign(room, u) + v) / u  # 1/λ, at which each column moves
    times[np.abs(u) - u * signs <= start.noise] = np.inf
    # A column that rounding has put past its bound moves at once.
    first = np.maximum(times.min(axis=-1), 1 / np.maximum(level, start.least))
    # Of tied columns the first moves, which keeps the first of two duplicates and rules out cycles.
    j = np.where(times <= (first * (1 + TIE))[..., None], start.columns, LAST).argmin(axis=-1)
    knot = 1 / first
    tied = knot >= level * (1 - TIE)
    return np.maximum((level * tied + knot * (1.0 - tied)) * (knot > start.least), start.floor), j


def _tableau(z: np.ndarray, y: np.ndarray, pulls: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Z'Z swept on the active columns, which come first, with u and v. A pull is a sign times a weight."""
    table = z @ z.swapaxes(1, 2)
    if not pulls.any():
        return table, np.matvec(z, y), np.zeros(pulls.shape)
    counts = np.count_nonzero(pulls, axis=1)
    least, size = counts.min(), counts.max()
    on, diagonal = pulls[:, :size] != 0, np.arange(size)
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
