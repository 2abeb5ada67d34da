"""Each row beside the one before it in time, reduced so that their triangle for any autocorrelation is quick.

A row less φ times the one before is its change plus (1 − φ) times that one, which loses no digits as φ nears 1. All
the pairs that are the same time apart share φ, so the triangle of [change, before] can stand for them.
"""

import itertools
from dataclasses import replace

import numpy as np

from linmod.frozen import Frozen
from linmod.solve.design import Design, as_run, rows_by_code, slices, subtract
from linmod.solve.problem import Problem
from linmod.solve.routes import triangulate
from linmod.solve.triangle import upper

NEIGHBOURS = 7  # steps
BATCH = 2**20  # numbers factorised together


def correlations(closest: np.ndarray | float, gaps: np.ndarray) -> np.ndarray:
    """Over each gap, from that over the shortest, given the sign of ρ. With tiny steps, ρ itself would round to 1."""
    sizes = np.abs(closest) ** (gaps / gaps.min())
    odd = np.floor(gaps / 2) != gaps / 2
    return np.where(odd & np.less(closest, 0), -sizes, sizes)


def earlier_rows(rows: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The one before each. The first of a series stands for its own."""
    return np.where(np.isfinite(steps), np.roll(rows, 1), rows)


class Gaps(Frozen):
    """Between each row and the one before it. The first row of a series has an infinite one."""

    gaps: np.ndarray  # distinct, in increasing order
    counts: np.ndarray  # of the pairs that have each gap

    @property
    def is_sparse(self) -> bool:
        """Whether no two rows are near neighbours, in the longest step that divides every gap."""
        return bool(self.gaps[0] > NEIGHBOURS * np.gcd.reduce(self.gaps[:-1].astype(np.int64)))

    @property
    def shows_sign(self) -> bool:
        """A negative ρ acts only on odd gaps, and between distant rows it is chance which are odd."""
        return bool((self.gaps[:-1] % 2).any()) and not self.is_sparse

    @property
    def typical_gap(self) -> float:
        """The median."""
        reached = self.counts[:-1].cumsum()
        return float(self.gaps[reached.searchsorted(reached[-1] / 2)])


class Lagged(Gaps):
    """Rows of the weighted, shifted [X y], real or of a triangle."""

    change: np.ndarray
    before: np.ndarray
    owner: np.ndarray  # the position of each row's gap

    @classmethod
    def of(cls, problem: Problem, rows: np.ndarray, steps: np.ndarray) -> Lagged:
        """`rows` are in the order of time, and each is some `steps` after the one before it."""
        design, earlier = problem.augmented, earlier_rows(rows, steps)

        def pairs(places: np.ndarray) -> np.ndarray:
            both = np.empty((2, design.width, len(places)))
            for block, own in zip(both, (as_run(rows[places]), as_run(earlier[places]))):
                problem.weigh(own, subtract(design.block(own, block), problem.shift))
            both[0] -= both[1]
            return both.reshape(2 * design.width, -1).T

        gaps, counts = np.unique(steps, return_counts=True)
        codes, common = gaps.searchsorted(steps), counts > 8 * design.width
        rare = np.flatnonzero(~common[codes])
        parts, owners = [pairs(rare)], [codes[rare]]
        for code, places in itertools.compress(enumerate(rows_by_code(codes, len(gaps))), common):
            r = np.empty((0, 2 * design.width))
            for part in slices(len(places), max(BATCH // design.width, 16 * design.width)):
                r = upper(np.vstack([r, _triangle(pairs(places[part]))]))
            parts.append(r)
            owners.append(np.full(len(r), code))
        change, before = np.hsplit(np.vstack(parts), 2)
        return cls(gaps, counts, change, before, np.concatenate(owners))

    def only(self, columns: list[int]) -> Lagged:
        return replace(self, change=self.change[:, columns], before=self.before[:, columns])

    @property
    def batch(self) -> int:
        return BATCH // self.change.size + 1

    def triangles(self, closest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each correlation, the triangle of the whitened rows, and the log determinant of their weights."""
        links = correlations(closest[:, None], self.gaps)
        variances = (1 - links) * (1 + links)
        rows = self.change + (1 - links)[:, self.owner, None] * self.before
        rows /= np.sqrt(variances)[:, self.owner, None]
        r = np.asarray(np.linalg.qr(rows, mode="r"))
        lacking = r.shape[2] - r.shape[1]
        return np.pad(r, [(0, 0), (0, lacking), (0, 0)]) if lacking else r, -np.log(variances) @ self.counts


def _triangle(rows: np.ndarray) -> np.ndarray:
    design = Design(len(rows), 0, [], []).beside(*rows.T[:-1])
    return triangulate(Problem(design, rows[:, -1], None, np.ones(len(rows), dtype=bool), intercept=False)).r
