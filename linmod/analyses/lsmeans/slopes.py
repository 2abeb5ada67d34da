"""The derivatives of a reference grid's rows of L, through any transformation of a covariate."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from linmod.analyses.lsmeans.reference_grid import Cells, ReferenceGrid
from linmod.analyses.lsmeans.variables import Values, summaries_of
from linmod.errors import LinmodError
from linmod.fit import Fit, OnRows, combined

NUDGES = np.array([-2.0, -1.0, 1.0, 2.0])
DIFFERENCE = np.array([1.0, -8.0, 8.0, -1.0]) / 12  # of the values there: exact for polynomials up to degree four
STEP = 2**-9  # as a share of the covariate's scale, at which the errors of the formula and of rounding are near 1e-11


def steps_for(fit: Fit, names: list[str]) -> dict[str, float | None]:
    """The standard deviation of each covariate, or None where the formula does not transform it."""
    transformed = {name for node in fit.terms.variables.values() if node.kind != "name" for name in node.names()}
    bent = [name for name in names if name in transformed]
    spreads = [moments.variance**0.5 for moments in summaries_of(fit, bent)] if bent else []
    return dict.fromkeys(names) | dict(zip(bent, spreads))


def derivatives(
    grid: ReferenceGrid, shown: Cells, count: int, along: dict[str, float | None], needing: Collection[str] = ()
) -> np.ndarray:
    """[L offset] for some cells, differentiated once in each covariate of `along`, as `steps_for` gives them."""
    if not along:
        return grid.functions(shown, count, needing)
    (name, spread), *rest = along.items()
    variables = grid.variables
    centres = variables.varying[name].values if name in variables.varying else [variables.fixed[name]]
    points, weights = np.array([_stencil(centre, spread) for centre in centres]).transpose(1, 0, 2)
    fixed = {other: value for other, value in variables.fixed.items() if other != name}
    varying = variables.varying | {name: Values(points.ravel().tolist())}
    nudged = replace(grid, variables=replace(variables, varying=varying, fixed=fixed))
    # Each cell is repeated for every point about its own value of the covariate, or about each if they are averaged.
    own = shown[name][:, None] if name in shown else np.tile(np.arange(len(centres)), (count, 1))
    positions = np.arange(points.size).reshape(points.shape)[own].reshape(count, -1)
    repeats = positions.shape[1]
    cells = {other: place.repeat(repeats) for other, place in shown.items()} | {name: positions.ravel()}
    rows = derivatives(nudged, cells, count * repeats, dict(rest), [*needing, name]).reshape(count, repeats, -1)
    if spread is not None:
        _check_no_jump(grid.fit, name, rows.reshape(-1, len(NUDGES), rows.shape[2]), points[own.ravel()], spread)
    shares = weights.ravel()[positions] / own.shape[1]
    return combined(shares[:, None, :], rows)[:, 0]


def _check_no_jump(fit: OnRows, name: str, rows: np.ndarray, points: np.ndarray, spread: float) -> None:
    """A column jumps if its slopes over one step and over two differ by a tenth, and by over its size per spread."""
    assert isinstance(fit, Fit)
    lowest, low, high, highest = rows.swapaxes(0, 1)
    width = np.ptp(points, axis=1, keepdims=True)
    near, far = 2 * (high - low) / width, (highest - lowest) / width
    sizes = np.linalg.norm(fit.triangle.r, axis=0) / fit.triangle.weight_sum**0.5
    gaps = abs(far - near)
    if (jumps := ((gaps > abs(far) / 10) & (gaps * spread > sizes)).any(axis=1)).any():
        raise LinmodError(
            f"The model jumps at {name} = {points[jumps][0].mean():g}, so it has no slope there. "
            f"Choose a point on each side, with at={{{name!r}: [...]}} and by={name!r}."
        )


def _stencil(centre: float, spread: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The points at which to evaluate, and their weights."""
    if spread is None:
        return np.array([0.0, 1.0]), np.array([-1.0, 1.0])
    # Near zero, a logarithm bends on the scale of the value itself. A mean that is zero but for rounding is not near.
    scale = abs(centre) if STEP**3 * spread < abs(centre) < spread else spread or abs(centre) or 1.0
    step = 2.0 ** math.floor(math.log2(STEP * scale))  # a power of two adds exactly
    return centre + step * NUDGES, DIFFERENCE / step
