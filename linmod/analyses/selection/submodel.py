"""A submodel of a triangle, which gains or loses columns by rotating it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from linmod.analyses.selection.sweep import CANCELLED, TOLERANCE, gather, term_gains, unit_rows
from linmod.frozen import Frozen
from linmod.solve.triangle import invert

type Columns = Sequence[Sequence[int]]  # the columns of each term


class Submodel(Frozen):
    """`table` is the triangle, rotated so that its first rows span the model and the others its residuals."""

    table: np.ndarray
    basis: tuple[int, ...] = ()  # the model's independent columns, in the order that makes them triangular
    aliased: tuple[int, ...] = ()

    @property
    def rank(self) -> int:
        return len(self.basis)

    @property
    def residuals(self) -> np.ndarray:
        """What the model leaves of each column, and last of the response, one vector to a row."""
        return self.table[self.rank :].T

    @property
    def rss(self) -> float:
        return float(self.residuals[-1] @ self.residuals[-1])

    def inverse(self) -> np.ndarray:
        return invert(self.table[: self.rank, list(self.basis)])

    def add(self, columns: Iterable[int]) -> Submodel:
        table = self.table.copy()
        basis = list(self.basis)
        aliased = list(self.aliased)
        for j in columns:
            rest = table[len(basis) :]
            column = rest[:, j]
            if column @ column > TOLERANCE**2:
                _reflect(rest, j)
                basis.append(j)
            else:
                aliased.append(j)
        return Submodel(table, tuple(basis), tuple(aliased))

    def drop(self, columns: Sequence[int]) -> Submodel:
        table, basis = self.table.copy(), [j for j in self.basis if j not in columns]
        first = next((i for i, j in enumerate(self.basis) if j in columns), self.rank)
        if later := basis[first:]:
            rows = table[first : self.rank]
            remaining = rows[:, later]
            q, r = np.linalg.qr(remaining, mode="complete")
            rows[:] = q.T @ rows
            rows[:, later] = r
        # A column that was aliased may now stand in for one that left.
        return Submodel(table, tuple(basis)).add(j for j in self.aliased if j not in columns)

    def additions(self, terms: Columns, independent: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The degrees of freedom and the sum of squares that each term would bring, and the RSS that it would leave.

        `independent` promises that no column is aliased, even in the largest model.
        """
        columns, edges = gather(terms)
        vectors = self.residuals[[*columns, -1]]
        gains = term_gains(vectors, edges)[0]
        df, rss = np.diff(edges), self.rss - gains
        # The subtraction loses its digits when a term explains nearly everything.
        doubtful = rss < CANCELLED * self.rss
        if not independent:
            doubtful |= (df > 1) | (gains == 0)
        for t in np.flatnonzero(doubtful):
            larger = Submodel(vectors[[*range(edges[t], edges[t + 1]), -1]].T).add(range(df[t]))
            df[t], rss[t] = larger.rank, larger.rss
        return df, gains, rss

    def deletions(self, terms: Columns) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The degrees of freedom and the sum of squares that each term would take away, and the RSS without it."""
        if self.aliased:
            smaller = (self.drop(term) for term in terms)
            df, costs = np.array([self._beyond(model) for model in smaller]).reshape(-1, 2).T
            return df.astype(int), costs, self.rss + costs
        columns, edges = gather(terms)
        place = {j: i for i, j in enumerate(self.basis)}
        rows = unit_rows(self.inverse()[[place[j] for j in columns]])
        costs = term_gains(np.vstack([rows, self.table[: self.rank, -1]]), edges)[0]
        return np.diff(edges), costs, self.rss + costs

    def _beyond(self, smaller: Submodel) -> tuple[int, float]:
        df = self.rank - smaller.rank
        return df, max(smaller.rss - self.rss, 0.0) if df else 0.0


def _reflect(rows: np.ndarray, j: int) -> None:
    """Gather column j into the first row, in place, by a Householder reflection."""
    # Trailing zeros are left alone, so columns taken in the triangle's own order cost next to nothing.
    rows = rows[: np.flatnonzero(rows[:, j])[-1] + 1]
    if len(rows) > 1:
        normal = rows[:, j].copy()
        length = math.sqrt(normal @ normal)
        normal[0] += math.copysign(length, normal[0])
        rows -= np.outer(normal, normal @ rows * (2 / (normal @ normal)))
        rows[1:, j] = 0
