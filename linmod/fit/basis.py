"""The design in orthonormal coordinates, where a refit with another response or other weights is a few products."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from linmod.fit.core import Fit
from linmod.fit.leverage import orthonormal_rows
from linmod.fit.sample import Sample
from linmod.frozen import Frozen
from linmod.solve.apart import Apart, set_apart
from linmod.solve.cholesky import MAX_INFLATION
from linmod.solve.design import block_length, slices
from linmod.solve.products import cross_products
from linmod.solve.routes import triangulate

IN_SPAN = 1e-7  # the share of a column that rounding may leave outside
MANY_LEVELS = 48  # columns of factors, beyond which their codes are quicker to use than the basis
STEADY = 1e10  # the variance inflation up to which a product with X keeps eleven digits, as rlm() needs to settle
HELD = 2**25  # numbers, beyond which the basis is not kept
BATCH = 2**17  # numbers in a batch of responses, which then stays in cache


class Basis(Frozen):
    """Z, rank × used rows, with ZZ' = I. The last axis of any values is the used rows, times their root weights."""

    fit: Fit
    sample: Sample

    @cached_property
    def positions(self) -> np.ndarray:
        return np.flatnonzero(self.sample.problem.used)

    def weighted(self, values: np.ndarray) -> np.ndarray:
        """From a value for each row of the data."""
        return self.sample.problem.weigh(self.positions, values[self.positions])

    @cached_property
    def spans_constant(self) -> bool:
        """As a model does that has an intercept, or a column for each level of a factor."""
        if self.fit.terms.has_constant:
            return True
        ones = self.weighted(np.ones(self.sample.design.n))
        return bool(np.linalg.norm(self.leaves(ones)) <= IN_SPAN * np.linalg.norm(ones))

    def blocks(self) -> Iterable[tuple[slice, np.ndarray]]:
        return self._held if self.fit.rank * self.fit.nobs <= HELD else self._read()

    @property
    def has_many_levels(self) -> bool:
        return sum(len(piece.columns) for piece in self.sample.design.coded) > MANY_LEVELS

    @cached_property
    def on_design(self) -> Apart | None:
        """Where it is quicker to work on X and rotate the result, and costs no digits."""
        fit = self.fit
        if not self.has_many_levels and fit.rank * fit.nobs <= HELD:
            return None
        apart = set_apart(self.sample.problem, fit.solution, fit.residuals)
        return apart if apart.inflation <= STEADY else None

    def _by_row(self, values: np.ndarray) -> np.ndarray:
        """For every row of the data, with zero where it is not used."""
        spread = np.zeros(self.sample.design.n)
        spread[self.positions] = values
        return spread

    @cached_property
    def _held(self) -> list[tuple[slice, np.ndarray]]:
        return list(self._read())

    def _read(self) -> Iterator[tuple[slice, np.ndarray]]:
        for part in slices(self.fit.nobs, block_length(self.fit.rank)):
            yield part, orthonormal_rows(self.fit, self.sample, self.positions[part])

    def batches(self, count: int) -> Iterator[slice]:
        """Of many responses: enough at once to be worth a pass over a large basis, and bounded in memory."""
        worth_a_pass = min(self.fit.rank, HELD // 4 // self.fit.nobs)
        return slices(count, max(BATCH // self.fit.nobs, worth_a_pass, 1))

    def effects(self, values: np.ndarray) -> np.ndarray:
        """The least-squares coefficients of each response."""
        if apart := self.on_design:
            problem = apart.problem
            totals = [problem.totals(problem.weigh(slice(None), self._by_row(one))) for one in np.atleast_2d(values)]
            return np.reshape(totals, (*values.shape[:-1], -1)) @ apart.root
        total = np.zeros((*values.shape[:-1], self.fit.rank))
        for part, block in self.blocks():
            total += values[..., part] @ block.T
        return total

    def combine(self, effects: np.ndarray) -> np.ndarray:
        """The fitted values of some coefficients."""
        if apart := self.on_design:
            return self.weighted(apart.problem.design.dot(apart.root @ effects, apart.problem.shift[:-1]))
        values = np.empty(self.fit.nobs)
        for part, block in self.blocks():
            slot = values[part]
            np.matmul(effects, block, out=slot)
        return values

    def leaves(self, values: np.ndarray) -> np.ndarray:
        """The residuals of one response."""
        return values - self.combine(self.effects(values))

    def products(self, weights: np.ndarray) -> np.ndarray:
        """ZWZ', for a further weight on each row."""
        if apart := self.on_design:
            problem = apart.problem.reweighted(self._by_row(weights))
            if apart.inflation <= MAX_INFLATION:
                products = cross_products(problem)[:-1, :-1]
                return apart.root.T @ products @ apart.root
            rotated = triangulate(problem).r[:, :-1] @ apart.root
            return rotated.T @ rotated
        total, roots = np.zeros((self.fit.rank, self.fit.rank)), np.sqrt(weights, dtype=float)
        for part, block in self.blocks():
            weighted = block * roots[part]
            total += weighted @ weighted.T
        return total
