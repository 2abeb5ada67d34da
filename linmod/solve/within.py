"""A problem less what some absorbed factors explain. It has the slopes and the residuals of the whole model."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from linmod.frozen import Frozen
from linmod.solve.absorber import Absorber
from linmod.solve.aliasing import LEAST_SHARE, TOLERANCE, origins_and_storage
from linmod.solve.design import Design, slices
from linmod.solve.problem import SAMPLE, Problem
from linmod.solve.refine import refine
from linmod.solve.routes import triangulate
from linmod.solve.solution import Solution, check_squarable, solve
from linmod.solve.threads import side_by_side
from linmod.solve.triangle import DATA_NOISE, Storage

SECOND_ROUND = 1e-2  # a column of which less is left has lost digits, so what is left is fitted again
SWEEP_NOISE = 1e-11  # what rounding and the solve may leave of a column, as a share of its length about its mean
CACHED = 2**16  # rows


class Within(Frozen):
    """Arrays have an entry for each column of [X y]. Lengths are weighted."""

    raw: Problem
    columns: np.ndarray
    effects: list[np.ndarray]  # for each factor, levels × columns
    means: np.ndarray
    spreads: np.ndarray  # the lengths about the means
    lengths: np.ndarray  # about zero
    left: np.ndarray  # the lengths of `columns`

    @classmethod
    def of(cls, raw: Problem, absorber: Absorber, kept: np.ndarray) -> Within:
        """Rows that are not `kept` may hold anything."""
        columns, shift = _near_zero(raw, kept)
        weight = absorber.totals[0].sum()
        with np.errstate(over="ignore", invalid="ignore"):
            squares = absorber.squares(columns)
            check_squarable(np.where(squares > 0, np.sqrt(squares), abs(shift)))
        effects = absorber.effects(columns, squares)
        means = sum(totals @ own for totals, own in zip(absorber.totals, effects)) / weight
        about_means = squares - weight * means**2
        spreads = np.sqrt(np.maximum(about_means, 0.0))
        left = absorber.squares(take_out(columns, effects, absorber.codes))
        if len(again := np.flatnonzero(left < SECOND_ROUND**2 * squares)):
            rest = columns[again]
            more = absorber.effects(rest, left[again])
            columns[again] = take_out(rest, more, absorber.codes)
            left[again] = absorber.squares(rest)
            for own, change in zip(effects, more):
                own[:, again] += change
        effects[0] += shift
        means += shift
        found = cls(raw, columns, effects, means, spreads, np.hypot(spreads, means * weight**0.5), np.sqrt(left))
        columns[found.explained] = 0.0
        return found

    @cached_property
    def explained(self) -> np.ndarray:
        """Which columns the factors alone explain."""
        return self._is_rounding(self.left)

    @cached_property
    def _noise(self) -> np.ndarray:
        """The response is as exact as its digits allow, so that a small residual stays one."""
        noise = SWEEP_NOISE * self.spreads + DATA_NOISE * self.lengths
        noise[-1] = 0.0
        return noise

    @cached_property
    def least(self) -> np.ndarray:
        """What must be left of a column for it to be sure to stay: R's share, unless it merely lies far from zero."""
        least: np.ndarray = np.minimum(TOLERANCE * self.lengths, LEAST_SHARE * self.spreads)
        return np.maximum(least, self._noise)

    def _is_rounding(self, left: np.ndarray) -> np.ndarray:
        """Whole numbers and dates are not rounded, so anything real that is left of them counts."""
        small = left < self.least
        small[-1] = False
        if small.any():
            exact = np.append(origins_and_storage(self.raw)[1] == Storage.EXACT, False)
            small &= ~exact | (left <= self._noise)
        return small

    @cached_property
    def problem(self) -> Problem:
        *vectors, y = self.columns
        design = Design(len(y), 0, [], []).beside(*vectors)
        return replace(self.raw, design=design, y=y, error=np.where(self.explained, 0.0, self._noise))

    def least_squares(self) -> Solution:
        """The triangle knows only what the factors have left of each column, so R's rule is applied here too."""
        triangle = triangulate(self.problem)
        while True:
            solution = solve(triangle)
            left = np.full(len(self.left), np.inf)
            left[solution.kept] = abs(solution.r[:, solution.kept].diagonal())
            suspects = np.flatnonzero(self._is_rounding(left)).tolist()
            if (first := next(filter(self._has_no_kin, suspects), None)) is None:
                return refine(self.problem, solution)
            error = triangle.error.copy()
            error[first] = self.least[first]
            triangle = replace(triangle, error=error)

    def _has_no_kin(self, column: int) -> bool:
        """Powers and interactions may be close to one another, and the triangle has judged those."""
        origins = self.raw.origins()
        return not any(map(origins[column].builds_on, origins[:column]))


def _near_zero(raw: Problem, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[X y], less the median of a few rows, so that leading digits do not swamp the sums; and that shift."""
    step = raw.design.n // SAMPLE + 1
    rows = np.flatnonzero(raw.used[::step]) * step
    few = np.sort(raw.augmented.block(rows if len(rows) else raw.used.argmax(keepdims=True)))
    shift = few[:, few.shape[1] // 2]
    columns = np.empty((raw.augmented.width, raw.design.n))
    with np.errstate(over="ignore", invalid="ignore"):
        for part, block in raw.augmented.blocks():
            out, each = columns[:, part], shift[:, None]
            np.subtract(block, each, out=out)
    if not kept.all():
        columns[:, np.flatnonzero(~kept)] = 0.0
    return columns, shift


def take_out(columns: np.ndarray, effects: list[np.ndarray], codes: list[np.ndarray]) -> np.ndarray:
    """Subtract from each column (columns × rows), in place, the effects of each row's levels."""

    def from_one(position: int) -> None:
        column, buffer = columns[position], np.empty(CACHED)
        tables = [own[:, position].copy() for own in effects]
        for part in slices(len(column), CACHED):
            values = column[part]
            for table, levels in zip(tables, codes):
                values -= table.take(levels[part], out=buffer[: len(values)], mode="clip")

    side_by_side(from_one, range(len(columns)), columns.shape[1])
    return columns
