"""Least squares on the indicators of some factors, which are never made: effects, rank and leverage.

The factor that has most levels is eliminated exactly, by its means. `laplacian` solves for the others.
"""

import itertools
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import sparse

from linmod.errors import DataError
from linmod.frozen import Frozen
from linmod.solve.connections import Pieces, connect
from linmod.solve.design import Table, slices, sort_by_code
from linmod.solve.laplacian import Laplacian
from linmod.solve.threads import side_by_side
from linmod.solve.triangle import column_squares

TRIAL_ROWS = 60_000
MOST_PROBES = 256
REAL = 1e-5  # the length from which what a probe leaves is a dependency; by chance it is about 1
MARK = 1e4  # times a mark of about 1, so that rounding stays under 1 and a real difference goes over it
MOST_INVERTED = 6000  # levels beside those of the largest factor
STACK = 2**21  # numbers in one dense product


class Rank(NamedTuple):
    value: int
    exact: bool  # else it is too high
    # For each factor, levels × 2. Over the levels of a combination that can be estimated, the marks add up to zero.
    marks: list[np.ndarray]


class Absorber(Frozen):
    """Every level has a row of positive weight. A row that does not count has the weight zero, and any level."""

    codes: list[np.ndarray]
    totals: list[np.ndarray]  # the weight of each level
    weights: np.ndarray | None

    @cached_property
    def _order(self) -> list[int]:
        return sorted(range(len(self.codes)), key=lambda factor: -len(self.totals[factor]))

    def _as_written(self, first: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
        parts = dict(zip(self._order, [first, *np.split(others, self._laplacian.edges[1:-1])]))
        return [parts[factor] for factor in range(len(parts))]

    @cached_property
    def _laplacian(self) -> Laplacian:
        first, *others = self._order
        totals = [self.totals[factor] for factor in others]
        pairs = list(itertools.combinations(self._order, 2))
        tables = side_by_side(lambda pair: self._table(*pair), pairs, len(self.codes[0]))
        return Laplacian(
            self.totals[first],
            np.concatenate(totals),
            list(itertools.accumulate(map(len, totals), initial=0)),
            tables[: len(others)],
            dict(zip(itertools.combinations(range(len(others)), 2), tables[len(others) :])),
        )

    def _table(self, one: int, other: int) -> Table:
        rows, columns = self.codes[one], self.codes[other]
        shape = len(self.totals[one]), len(self.totals[other])
        if shape[0] * shape[1] <= 2 * len(rows) + STACK // 100:
            cells = rows * shape[1]
            cells += columns
            return np.bincount(cells, self.weights, shape[0] * shape[1]).reshape(shape).astype(float, copy=False)
        weights = np.ones(len(rows)) if self.weights is None else self.weights
        table = sparse.coo_array((weights, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)
        table.has_canonical_format = True  # so repeated cells stay apart: adding them up is slow, and products do it
        return table.tocsr()

    def squares(self, columns: np.ndarray) -> np.ndarray:
        """The weighted sum of squares of each."""
        if self.weights is None:
            return np.einsum("ij,ij->i", columns, columns)
        return np.einsum("ij,ij,j->i", columns, columns, self.weights)

    def _sums(self, column: np.ndarray) -> list[np.ndarray]:
        weighted = column if self.weights is None else column * self.weights
        return [np.bincount(codes, weighted, len(totals)) for codes, totals in zip(self.codes, self.totals)]

    def effects(self, columns: np.ndarray, squares: np.ndarray) -> list[np.ndarray]:
        """For each factor, levels × columns: a least-squares fit of each column (columns × rows) on the indicators."""
        sums = list(map(np.column_stack, zip(*side_by_side(self._sums, columns, columns.shape[1]))))
        first, *others = self._order
        totals = self.totals[first][:, None]
        means = sums[first] / totals
        if not others:
            return [means]
        right = np.vstack([sums[factor] for factor in others]) - self._laplacian.sums_of_first(means)
        found = self._laplacian.solve(right, squares)
        return self._as_written(means - self._laplacian.means_in_first(found), found)

    def _pieces(self, one: int, other: int) -> Pieces:
        rows = slice(None) if self.weights is None or self.weights.all() else self.weights > 0
        return connect(self.codes[one][rows], self.codes[other][rows], len(self.totals[one]), len(self.totals[other]))

    @cached_property
    def rank(self) -> Rank:
        """Two factors lose one dimension for each connected component."""
        marks = [np.zeros((len(totals), 2)) for totals in self.totals]
        levels = sum(map(len, self.totals))
        if len(marks) == 1:
            return Rank(levels, True, marks)
        first, second = self._order[:2]
        pieces = self._pieces(first, second)
        marks[first][:, 0], marks[second][:, 0] = MARK * pieces.of_first, -MARK * pieces.of_second
        lost, exact, direction = self._lost_by_later_factors() if len(marks) > 2 else (0, True, None)
        if direction is not None:
            for own, part in zip(marks, self._as_written(-self._laplacian.means_in_first(direction), direction)):
                own[:, 1:] = part * (MARK * self.totals[0].sum() ** 0.5)
        return Rank(levels - pieces.number - lost, exact, marks)

    def _lost_by_later_factors(self) -> tuple[int, bool, np.ndarray | None]:
        """The dependencies that involve a third factor; whether that is all; and a mixture of them, if any matters.

        Each factor loses its components with one of the first two. No graph shows the rest, such as that age is the
        year less the cohort. So random effects are fitted again, and what the fit fails to find is a dependency.
        """
        if all(map(self._varies_alone, self._order[2:])):
            return len(self._order) - 2, True, None
        known, groups = 0, []
        for factor in self._order[2:]:
            pieces = max((self._pieces(large, factor) for large in self._order[:2]), key=lambda found: found.number)
            groups.append(known + pieces.of_second)
            known += pieces.number
        piece, laplacian, random = np.concatenate(groups), self._laplacian, np.random.default_rng(0)
        later = slice(laplacian.edges[1], None)
        totals, roots = laplacian.totals[later], np.sqrt(laplacian.totals)[:, None]
        missed, more = np.empty((len(roots), 0)), 0
        while more == missed.shape[1] < MOST_PROBES:
            probes = np.zeros((len(roots), max(more, 1)))
            probes[later] = random.normal(size=probes[later].shape) / roots[later]
            found = laplacian.solve(laplacian.times(probes), column_squares(probes * roots))
            missed = np.hstack([missed, probes - found])
            means = [np.bincount(piece, totals * one) / np.bincount(piece, totals) for one in missed[later].T]
            unexplained = (missed[later] - np.transpose(means)[piece]) * roots[later]
            more = int(np.linalg.matrix_rank(unexplained, tol=REAL))
        return known + more, more < MOST_PROBES, missed[:, :1] if known + more > len(groups) else None

    def _varies_alone(self, factor: int) -> bool:
        """Whether some rows that differ in this factor alone link all its levels, as a worker's years in a firm do."""
        first, size = self._order[0], len(self.totals[factor])
        chosen = self.codes[first] <= len(self.totals[first]) * TRIAL_ROWS // len(self.codes[first])
        rows = np.flatnonzero(chosen if self.weights is None else chosen & (self.weights > 0))
        cells = np.zeros(len(rows), dtype=np.intp)
        for other in filter(factor.__ne__, self._order):
            pairs: np.ndarray = cells * len(self.totals[other]) + self.codes[other].take(rows)
            cells, distinct = pd.factorize(pairs)
        return connect(cells, self.codes[factor][rows], len(distinct), size).number == 1

    @property
    def inverted_levels(self) -> int:
        """The size of the matrix that `variances` has to invert."""
        return sum(len(self.totals[factor]) for factor in self._order[1:])

    @cached_property
    def _inverse(self) -> np.ndarray:
        if self.inverted_levels > MOST_INVERTED or not self.rank.exact:
            raise DataError(
                f"This needs the leverage of the absorbed factors. Beside the largest they have "
                f"{self.inverted_levels:,} levels, and the limit is {MOST_INVERTED:,}, with under {MOST_PROBES} "
                "dependencies among three or more. For standard errors, use robust('HC1') or robust(cluster=)."
            )
        return self._laplacian.inverse(self.rank.value - len(self._laplacian.first_totals))

    @cached_property
    def leverage(self) -> np.ndarray:
        hat = self.variances(self.codes)
        return hat if self.weights is None else hat * self.weights

    def variances(self, codes: list[np.ndarray]) -> np.ndarray:
        """Of the sum of the effects of each row's levels, in units of σ²."""
        first, *others = self._order
        result = 1 / self.totals[first].take(codes[first])
        if not others:
            return result
        laplacian, inverse = self._laplacian, self._inverse
        places = [codes[factor] + start for factor, start in zip(others, laplacian.edges)]
        for one, other in itertools.product(places, repeat=2):
            result += inverse[one, other]
        # Each row counts from the mean of its level of the first factor, so those levels are taken a few at a time.
        present, own = np.unique(codes[first], return_inverse=True)
        order, edges = sort_by_code(own, len(present))
        tables = sparse.hstack(list(map(sparse.csr_array, laplacian.with_first)), format="csr")
        shares = sparse.diags_array(1 / laplacian.first_totals) @ tables
        for part in slices(len(present), STACK // len(inverse) + 1):
            means, rows = shares[present[part]], order[edges[part.start] : edges[part.stop]]
            images, local = means @ inverse, own[rows] - part.start
            result[rows] += (means * images).sum(axis=1)[local]
            for place in places:
                result[rows] -= 2 * images[local, place[rows]]
        return result
