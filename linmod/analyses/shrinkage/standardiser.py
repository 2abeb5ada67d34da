"""From a model's rows to standardised training sets, in as few passes as accuracy allows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linmod.analyses.shrinkage.piles import Pile
from linmod.analyses.shrinkage.training_sets import TrainingSets, standardise
from linmod.fit import Sample
from linmod.frames.source import Source
from linmod.frozen import Frozen
from linmod.solve.design import Design, Plain, slices, subtract
from linmod.solve.problem import Problem
from linmod.solve.products import cross_products
from linmod.solve.routes import fast, triangulate

WHOLE = -1  # in place of a fold: the set that holds nothing out
BATCH = 2**24  # the entries of Z, over all the sets solved together
COUNTED = 16  # columns of factors, beyond which they are quicker counted than multiplied


class Batch(NamedTuple):
    """Training sets, and for each the fold that it holds out, as a block or as cross-products."""

    sets: TrainingSets
    folds: np.ndarray
    held_out: list[np.ndarray]
    squared: bool

    def squared_errors(self, f: int, coefs: np.ndarray) -> np.ndarray:
        """The weighted sum over the fold, for each row of coefficients of Z."""
        used = coefs.any(axis=0)
        on = slice(None) if used.all() else np.flatnonzero(used)
        centre, held_out = self.sets.centre[f], self.held_out[f]
        inverse_scale = self.sets.inverse_scale[f, on]
        slopes = coefs[:, on] * inverse_scale
        constants = centre[-1:] - slopes @ centre[:-1][on]
        found = slopes @ held_out[1:-1][on] + np.outer(constants, held_out[0]) - held_out[-1]
        if self.squared:
            return np.vecdot(slopes, found[:, 1:-1][:, on]) + constants * found[:, 0] - found[:, -1]
        return np.square(found).sum(axis=1)


class Centre(NamedTuple):
    """The means of [X y], or zeros without an intercept, in two parts so that timestamps keep their digits."""

    shift: np.ndarray  # which subtracts exactly; with a first entry for the constant
    rest: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return self.shift[1:] + self.rest

    def combine(self, design: Design, slopes: np.ndarray) -> np.ndarray:
        """Centred rows of the model's design times each row of slopes, as (slopes, rows)."""
        first = design.width - slopes.shape[1]
        result = np.empty((len(slopes), design.n))
        with np.errstate(invalid="ignore", over="ignore"):
            for rows, block in design.blocks(self.shift[1 - first : -1]):
                predictors = block[first:]
                result[:, rows] = slopes @ predictors
        rest = self.rest[:-1, None]
        return result - slopes @ rest

    def predict(self, slopes: np.ndarray, design: Design) -> np.ndarray:
        return self.combine(design, slopes) + self.means[-1]


class Standardiser(Frozen):
    """Nothing is read until it is needed, so that one pass can serve the folds and the whole."""

    problem: Problem  # its first column is all ones, even when the model has no intercept
    source: Source | None  # whose columns the problem shares
    about_mean: bool
    scale: bool  # whether the columns are divided by their standard deviations

    @classmethod
    def of(cls, sample: Sample, about_mean: bool, scale: bool) -> Standardiser:
        problem, source = sample.problem, sample.frame.source
        if problem.intercept:
            return cls(problem, source, about_mean, scale)
        design = problem.design
        plain = [Plain(0, ()), *(piece._replace(column=piece.column + 1) for piece in design.plain)]
        coded = [piece._replace(columns=piece.columns + 1) for piece in design.coded]
        widened = replace(problem, design=Design(design.n, design.width + 1, plain, coded))
        return cls(widened, source, about_mean, scale)

    @property
    def nobs(self) -> int:
        return self.problem.nobs

    @property
    def weight_sum(self) -> float:
        return float(self.weights.sum())

    @property
    def intercept(self) -> bool:
        return self.problem.intercept

    @property
    def shift(self) -> np.ndarray:
        return self.problem.shift

    @cached_property
    def positions(self) -> np.ndarray:
        return self.problem.used.nonzero()[0]

    @cached_property
    def weights(self) -> np.ndarray:
        """Of the used rows."""
        given = self.problem.weights
        return np.ones(self.problem.nobs) if given is None else given[self.positions].astype(float)

    @property
    def few(self) -> int:
        """The most rows that are not worth turning into a triangle."""
        return max(2 * self.problem.design.width, 100)

    @cached_property
    def block(self) -> np.ndarray:
        """All the rows as one block."""
        if self.source:
            self.source.check_unchanged()
        return self._compress(self.positions)

    def read_now(self) -> None:
        """For rows that have only just been taken, and so need no check."""
        self._remember("block", self._compress(self.positions))

    @cached_property
    def whole(self) -> TrainingSets:
        block = self.block
        return self._standardise(block[None], np.ones((1, block.shape[1])), np.array([self.nobs]))

    def _read(self, positions: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """A block of real rows."""
        problem = self.problem
        rows = slice(None) if positions is self.positions and len(positions) == problem.design.n else positions
        return problem.weigh(rows, subtract(problem.augmented.block(rows, out), problem.shift))

    def standardised(self, part: slice, factors: np.ndarray | float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """The columns of Z and the centred response of some used rows, times root weights and `factors`."""
        block = self._read(self.positions[part])
        rows = block[1:]
        centre, ones = self.whole.centre[0], block[0]
        rows -= np.outer(centre, ones)
        rows *= np.outer(np.append(self.whole.inverse_scale, 1), factors)
        return rows[:-1], rows[-1]

    def over(self, sample: Sample) -> Standardiser:
        """Some real rows, standardised as these are."""
        return self

    def pile(self, positions: np.ndarray) -> Pile:
        problem = self.problem
        weight = len(positions) if problem.weights is None else problem.weights[positions].sum(dtype=float)
        if len(positions) <= self.few:
            return Pile(self._read(positions).T, self.shift, np.zeros(len(self.shift)), len(positions), float(weight))
        triangle = triangulate(self._on(positions))
        return Pile(triangle.r, triangle.shift, triangle.error, len(positions), float(weight))

    def batches(self, codes: np.ndarray, folds: np.ndarray, nobs: np.ndarray | None = None) -> Iterator[Batch]:
        """The sets that hold out each of `folds`, given the fold of each used row. WHOLE may be among them.

        `nobs` counts the observations in each fold, if they are not its rows.
        """
        sizes = np.bincount(codes)
        counts = self.nobs - np.append(sizes if nobs is None else nobs, 0)[folds]
        if len(codes) <= self.few:
            yield from self._masked(self.block, codes, folds, counts)
        elif len(sizes) <= 32 and (batch := self._from_products(codes, folds, counts)):
            yield batch
        else:
            # Some folds at a time stand beside one triangle for all the other rows.
            length = max(12, self.few // 2 // int(sizes.max()))
            for part in slices(len(folds), length):
                these = folds[part]
                labels = np.where(np.isin(codes, these), codes, len(sizes))
                pieces = {label: self._compress(self.positions[labels == label]) for label in np.unique(labels)}
                owners = np.repeat(list(pieces), [piece.shape[1] for piece in pieces.values()])
                yield from self._masked(np.hstack(list(pieces.values())), owners, folds[part], counts[part])

    def _masked(self, block: np.ndarray, owners: np.ndarray, folds: np.ndarray, counts: np.ndarray) -> Iterator[Batch]:
        for part in slices(len(folds), max(BATCH // block.size, 1)):
            used = owners != folds[part, None]
            sets = self._standardise(block[None], used, counts[part])
            yield Batch(sets, folds[part], [block[:, ~rows] for rows in used], False)

    def _from_products(self, codes: np.ndarray, folds: np.ndarray, counts: np.ndarray) -> Batch | None:
        """A triangle for each set from one pass over the rows, or None where that would cost digits."""
        products = self._fold_products(codes)
        # Adding the other folds, rather than subtracting this one, cannot cancel.
        others = np.arange(len(products)) != folds[:, None]
        sums = np.tensordot(others, products, 1)
        triangles = []
        for fold, gram in zip(folds, sums):
            if (r := fast(self._on(self.positions[codes != fold]), gram)) is None:
                return None
            triangles.append(r.T)
        blocks = np.array(triangles)
        if folds[0] == WHOLE:
            self._remember("block", blocks[0])
        return Batch(self._standardise(blocks, np.ones(blocks.shape[:2]), counts), folds, list(products[folds]), True)

    def _fold_products(self, codes: np.ndarray) -> np.ndarray:
        """Rows are sorted by fold within a stretch that stays in cache, which is faster than a pass for each fold."""
        width, count = self.problem.augmented.width, codes.max() + 1
        if sum(len(piece.columns) for piece in self.problem.design.coded) > COUNTED:
            return np.array([cross_products(self._on(self.positions[codes == fold])) for fold in range(count)])
        products, length = np.zeros((count, width, width)), 1024 * count
        buffer = np.empty((width, min(length, len(codes))))
        with np.errstate(over="ignore", invalid="ignore"):
            for part in slices(len(codes), length):
                order = codes[part].astype(np.int8).argsort(kind="stable")
                block = self._read(self.positions[part][order], buffer[:, : len(order)])
                ends = np.bincount(codes[part], minlength=count).cumsum()
                for total, rows in zip(products, np.split(block, ends[:-1], axis=1)):
                    total += rows @ rows.T
        return products

    def _compress(self, positions: np.ndarray) -> np.ndarray:
        return self._read(positions) if len(positions) <= self.few else triangulate(self._on(positions)).r.T

    def _on(self, positions: np.ndarray) -> Problem:
        if positions is self.positions:
            return self.problem
        mask = np.zeros(self.problem.design.n, dtype=bool)
        mask[positions] = True
        return self.problem.on(mask)

    def _standardise(self, blocks: np.ndarray, used: np.ndarray, counts: np.ndarray) -> TrainingSets:
        sets = standardise(blocks, used, counts, self.shift[1:], self.intercept, self.about_mean)
        return sets if self.scale else sets.unscaled()

    @property
    def centre(self) -> Centre:
        return Centre(self.shift, self.whole.centre[0])


class Condensed(Standardiser):
    """For chunks. Its problem is the rows of their pile, which are already shifted and weighted."""

    read: Pile  # without those rows
    has_intercept: bool

    @classmethod
    def of_pile(cls, pile: Pile, intercept: bool, about_mean: bool, scale: bool) -> Condensed:
        *columns, y = np.ascontiguousarray(pile.r.T)
        design = Design(len(y), 0, [], []).beside(*columns)
        problem = Problem(design, y, None, np.ones(len(y), bool), False)
        return cls(problem, None, about_mean, scale, pile._replace(r=np.empty(0)), intercept)

    @property
    def nobs(self) -> int:
        return self.read.nobs

    @property
    def weight_sum(self) -> float:
        return self.read.weight_sum

    @property
    def intercept(self) -> bool:
        return self.has_intercept

    @property
    def shift(self) -> np.ndarray:
        return self.read.shift

    def over(self, sample: Sample) -> Standardiser:
        own = Standardiser.of(sample, self.about_mean, self.scale)
        rows = replace(own, problem=replace(own.problem))  # whose shift is not yet known
        rows.problem._remember("shift", self.shift)
        rows._remember("whole", self.whole)
        return rows

    def _standardise(self, blocks: np.ndarray, used: np.ndarray, counts: np.ndarray) -> TrainingSets:
        sets = super()._standardise(blocks, used, counts)
        error = self.read.error[1:-1] / np.sqrt(self.weight_sum)
        return replace(sets, noise=sets.noise + error * sets.inverse_scale / sets.spread)


def piles_of(sample: Sample, parts: list[np.ndarray]) -> list[Pile]:
    """For the used rows at each set of positions."""
    return list(map(Standardiser.of(sample, True, True).pile, parts))
