"""The normal equations of several factors, once the largest has been eliminated.

With C the weights that its levels share with those of the others, D₁ its own totals and D₂ the cross-products of the
others, what is left is S = D₂ − C'D₁⁻¹C. Conjugate gradients solve it, with more help as they prove slow:

1. S is never formed. That is enough when the levels are well mixed.
2. Once the steps have cost as much as forming S would, it is formed. A step is then cheap if few rows link the levels.
3. Once they have cost as much as a sparse factorisation would, that is made, and a step or two finish. A poorly
   connected graph, on which steps are slowest, is the one with the least fill.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
lazy from scipy import sparse
lazy from scipy.linalg import lapack
lazy from scipy.sparse.csgraph import reverse_cuthill_mckee
lazy from scipy.sparse.linalg import splu

from linmod.errors import DataError
from linmod.frozen import Frozen
from linmod.solve.design import Table
from linmod.solve.triangle import column_squares

type Operator = Callable[[np.ndarray], np.ndarray]

CONVERGED = 1e-12  # what the factors still explain of a column, as a share of its length
RIDGE = 1e-11  # lets the singular S be factorised
LEAST_DIAGONAL = 1e-4  # as a share of the total: a level that nothing links would only magnify rounding
FEW_LEVELS = 150  # up to which S is factorised at once
FORMING = 10  # the cost of a product in forming S, against one in a step
MOST_STEPS = 10_000
LAST_STEPS = 100  # with a factorisation
MOST_FILL = 2**27  # numbers in S, or in its factor


class Laplacian(Frozen):
    """Arrays have a row for each level of the other factors, one factor after the other."""

    first_totals: np.ndarray
    totals: np.ndarray
    edges: list[int]  # of each factor's rows
    with_first: list[Table]  # the weights that its levels share with those of each other factor
    among: dict[tuple[int, int], Table]

    @cached_property
    def _runs(self) -> list[slice]:
        return list(itertools.starmap(slice, itertools.pairwise(self.edges)))

    def means_in_first(self, effects: np.ndarray) -> np.ndarray:
        """Of the others' effects, over the rows of each level of the first factor."""
        own = [effects[run] for run in self._runs]
        sums = self.with_first[0] @ own[0]
        for table, part in zip(self.with_first[1:], own[1:]):
            sums += table @ part
        sums /= self.first_totals[:, None]
        return sums

    def sums_of_first(self, effects: np.ndarray) -> np.ndarray:
        """Of the first factor's effects, over the rows of each level of the others."""
        return np.vstack([table @ effects for table in self._transposed])

    @cached_property
    def _transposed(self) -> list[Table]:
        return [table.T for table in self.with_first]

    def times(self, effects: np.ndarray) -> np.ndarray:
        result = self.totals[:, None] * effects - self.sums_of_first(self.means_in_first(effects))
        for (i, j), table in self.among.items():
            one, other = effects[self._runs[i]], effects[self._runs[j]]
            result[self._runs[i]] += table @ other
            result[self._runs[j]] += table.T @ one
        return result

    def solve(self, right: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """Some solution of S x = right. `squares` are those of the columns whose sums are on the right."""
        search = _Search(right, self.totals, CONVERGED**2 * squares)
        if len(self.totals) <= FEW_LEVELS and all(isinstance(table, np.ndarray) for table in self.with_first):
            search.correct(self.times, self._inverted)
        elif "matrix" not in vars(self):
            work = (right.shape[1] + 1) * sum(table.size for table in self.with_first)
            for count, slow in enumerate(search.steps(self.times, _dividing(self.totals), MOST_STEPS), 1):
                if slow and self._can_be_formed and count * work > FORMING * self._pairs:
                    break
        if not search.done and self._can_be_formed:
            diagonal = self.matrix.diagonal() + LEAST_DIAGONAL * self.totals
            search.run(self.matrix.dot, _dividing(diagonal), self._steps_before_factorising)
            if not search.done and self._steps_before_factorising < MOST_STEPS:
                search.correct(self.matrix.dot, self._factorised)
        if not search.done:
            raise DataError(
                "The solve for the absorbed factors did not converge: too few rows link their levels, or the weights "
                "of those rows are tiny. Absorb fewer factors, or their crossing, as in y ~ x | a:b."
            )
        return search.found

    @cached_property
    def _compressed(self) -> list[Table]:
        """With one entry for each cell."""
        tables = [table if isinstance(table, np.ndarray) else table.copy() for table in self.with_first]
        for table in tables:
            if not isinstance(table, np.ndarray):
                table.sum_duplicates()
        return tables

    @cached_property
    def _pairs(self) -> float:
        """The products that forming S takes."""
        partners = sum(np.diff(table.indptr) for table in self._compressed if not isinstance(table, np.ndarray))
        return float(np.square(partners, dtype=float).sum())

    @property
    def _can_be_formed(self) -> bool:
        return min(self._pairs, len(self.totals) ** 2) <= MOST_FILL

    @cached_property
    def matrix(self) -> Any:
        """S itself, sparse."""
        scale = sparse.diags_array(1 / self.first_totals)
        count, scaled = len(self._runs), [scale @ table for table in self._compressed]
        blocks = np.empty((count, count), dtype=object)
        for i, j in itertools.combinations_with_replacement(range(count), 2):
            own = sparse.diags_array(self.totals[self._runs[i]]) if i == j else self.among[i, j]
            block = self._compressed[i].T @ scaled[j]
            block = sparse.csr_array(own) - sparse.csr_array(block)
            blocks[j, i], blocks[i, j] = block.T, block
        return sparse.block_array(blocks, format="csr")

    @cached_property
    def _steps_before_factorising(self) -> int:
        """The band that an ordering leaves bounds the fill. Levels that meet most others, as years do, go last."""
        size = len(self.totals)
        ordinary = np.flatnonzero(np.diff(self.matrix.indptr) <= 10 * size**0.5)
        widths = np.full(size, float(size - len(ordinary)))
        if len(ordinary):
            links = self.matrix[ordinary][:, ordinary] + sparse.eye_array(len(ordinary))
            place = np.argsort(reverse_cuthill_mckee(links, symmetric_mode=True))
            widths[ordinary] += place - np.minimum.reduceat(place[links.indices], links.indptr[:-1])
        steps = np.square(widths).sum() / (30 * (self.matrix.nnz + size))
        return MOST_STEPS if widths.sum() > MOST_FILL else min(int(steps), MOST_STEPS - 1)

    @cached_property
    def _factorised(self) -> Operator:
        regular = sparse.csc_array(self.matrix + sparse.diags_array(RIDGE * self.totals))
        return splu(regular, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}).solve

    @cached_property
    def _inverted(self) -> Operator:
        """A small S, dense."""
        regular = self.times(np.eye(len(self.totals))) + np.diag(RIDGE * self.totals)
        return partial(np.linalg.solve, regular)

    def inverse(self, rank: int) -> np.ndarray:
        """A generalised inverse, dense."""
        roots, inverse = np.sqrt(self.totals), np.zeros(self.matrix.shape)
        if rank:
            factor, order, _, _ = lapack.dpstrf(self.matrix.toarray() / roots / roots[:, None], tol=0)
            half, kept = np.triu(lapack.dpotri(factor[:rank, :rank])[0]), order[:rank] - 1
            inverse[np.ix_(kept, kept)] = half + np.triu(half, 1).T
        inverse /= roots
        inverse /= roots[:, None]
        return inverse


def _dividing(diagonal: np.ndarray) -> Operator:
    column = diagonal[:, None]
    return lambda values: values / column


class _Search:
    """Conjugate gradients for several right sides at once. A column stops once it has converged."""

    def __init__(self, right: np.ndarray, totals: np.ndarray, wanted: np.ndarray) -> None:
        self.found, self._left = np.zeros(right.shape), right.copy()
        self._roots, self._wanted = np.sqrt(totals)[:, None], wanted

    @property
    def _errors(self) -> np.ndarray:
        return column_squares(self._left / self._roots)

    @property
    def done(self) -> bool:
        return bool((self._errors <= self._wanted).all())

    def run(self, times: Operator, precondition: Operator, most: int) -> None:
        for _ in self.steps(times, precondition, most):
            pass

    def correct(self, times: Operator, nearly_solve: Operator) -> None:
        """Whole steps, since the ridge magnifies rounding too much to judge their length by."""
        for _ in range(LAST_STEPS):
            if self.done:
                return
            step = nearly_solve(self._left)
            self.found += step
            self._left -= times(step)

    def steps(self, times: Operator, precondition: Operator, most: int) -> Iterator[bool]:
        """After each step, whether it failed to take three quarters off some error."""
        errors = self._errors
        direction, before = np.zeros(self.found.shape), np.ones(len(errors))
        for _ in range(most):
            if not (active := errors > self._wanted).any():
                return
            downhill = precondition(self._left)
            size = np.vecdot(self._left, downhill, axis=0)
            direction = downhill + direction * np.divide(size, before, out=np.zeros(len(size)), where=active)
            image = times(direction)
            curvature = np.vecdot(direction, image, axis=0)
            length = np.divide(size, curvature, out=np.zeros(len(size)), where=active & (curvature > 0))
            self.found += direction * length
            self._left -= image * length
            earlier, errors, before = errors, self._errors, size
            yield bool((errors > np.maximum(earlier / 16, self._wanted)).any())
