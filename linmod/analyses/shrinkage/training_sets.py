"""Training sets, each standardised on its own rows: what every solver works on.

A *block* is [1 X y] times the root weights, laid out columns by rows. Its rows may be real or those of a triangle
with the same cross-products: no solver can tell. Solvers advance all the sets of a batch in lockstep, because one
array operation on eleven folds costs little more than on one.
"""

from collections.abc import Callable, Iterator
from dataclasses import field, replace
from typing import Any, Self

import numpy as np

from linmod.frozen import Frozen
from linmod.solve.solution import SQUARABLE, check_squarable
from linmod.solve.triangle import FACTORISATION_NOISE

ROUNDING = 1e-15  # a few units in the last place of a float64
CANCELLED = 1e-3  # a variance below this share of the mean square has lost digits
CONSTANT = 1e-10  # a column whose spread is below this share of its mean does not vary


class TrainingSets(Frozen):
    """Set f stands for a matrix Z and a vector y, where Z'Z holds its predictors' correlations or covariances.

    Z is never stored, so that the folds of wide data can share one copy of the rows.
    """

    blocks: np.ndarray  # (sets, or 1 if shared; 1 + p + 1; rows)
    keep: np.ndarray  # (sets, rows): 0 for a row held out, else 1 / √(total weight)
    centre: np.ndarray  # (sets, p + 1), the response last
    inverse_scale: np.ndarray  # (sets, p): 0 for a constant column, which takes it out of the fit
    spread: np.ndarray  # (sets, p, or 1 if standardised): the standard deviation of a column of Z; 1 if constant
    noise: np.ndarray  # (sets, p): the rounding error of a standardised column
    y: np.ndarray  # (sets, rows), centred but in its own units
    max_rank: np.ndarray  # (sets,)
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    def once[T](self, function: Callable[[Self], T]) -> T:
        """A function of these sets, computed the first time only."""
        if function not in self.memo:
            self.memo[function] = function(self)
        return self.memo[function]

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, sets: Any) -> Self:
        own = {name: value[sets] for name, value in vars(self).items() if name not in ("blocks", "memo")}
        return replace(self, blocks=self.blocks if len(self.blocks) == 1 else self.blocks[sets], **own)

    def __iter__(self) -> Iterator[Self]:
        """Each set alone. What is computed `once` on a fold goes when the next fold comes."""
        return iter([self]) if len(self) == 1 else (self[f : f + 1] for f in range(len(self)))

    @property
    def is_standardised(self) -> bool:
        return bool((self.spread == 1).all())

    def with_spread(self, spread: np.ndarray) -> Self:
        """The same sets, with their columns in other units."""
        return replace(self, inverse_scale=self.inverse_scale / self.spread * spread, spread=spread)

    def standardised(self) -> Self:
        return self if self.is_standardised else self.with_spread(np.ones((len(self), 1)))

    def with_lengths(self) -> Self:
        """The same columns, with their lengths for spreads. Without an intercept, the two can be far apart."""
        if self.centre.any():
            return self
        predictors = self.blocks[:, 1:-1]
        squares = _times(np.square(self.keep)[:, None], np.square(predictors).swapaxes(1, 2))[:, 0]
        lengths = np.where(self.inverse_scale != 0, np.sqrt(squares) * self.inverse_scale, 1.0)
        return replace(self, spread=lengths, noise=self.noise * self.spread / lengths)

    def unscaled(self) -> Self:
        """With the columns in the user's units."""
        varies = self.inverse_scale != 0
        spread = self.spread / np.where(varies, self.inverse_scale, 1)
        return replace(self, inverse_scale=1.0 * varies, spread=spread)

    def columns(self, index: np.ndarray) -> np.ndarray:
        """Chosen columns of each Z, as (sets, chosen, rows)."""
        sets = np.arange(len(self))[:, None]
        z = self.blocks[sets % len(self.blocks), index + 1]
        centres, ones = self.centre[sets, index], self.blocks[:, 0]
        outer = np.einsum("fk,fm->fkm", centres, ones)
        z -= outer
        inverse_scale = self.inverse_scale[sets, index]
        z *= np.einsum("fk,fm->fkm", inverse_scale, self.keep, out=outer)
        return z

    def matrix(self) -> np.ndarray:
        """The whole Z of a single set, as (p, rows)."""
        return self.columns(np.arange(self.inverse_scale.shape[1])[None])[0]

    def correlate(self, residuals: np.ndarray) -> np.ndarray:
        """Z'r for centred vectors r: from (sets, vectors, rows) to (sets, vectors, p)."""
        keep, predictors = self.keep[:, None], self.blocks[:, 1:-1]
        products = _times(residuals * keep, predictors.swapaxes(1, 2))
        products *= self.inverse_scale[:, None]
        return products

    def combine(self, coefs: np.ndarray) -> np.ndarray:
        """Zb: from (sets, vectors, p) to (sets, vectors, rows)."""
        inverse_scale = self.inverse_scale[:, None]
        slopes = coefs * inverse_scale
        constant = slopes @ self.centre[:, :-1, None]
        return (_times(slopes, self.blocks[:, 1:-1]) - constant * self.blocks[:, :1]) * self.keep[:, None]


def _times(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A product for each set; a shared right side is read once."""
    if len(right) > 1:
        return left @ right
    rows = left.reshape(-1, left.shape[2])
    count = len(rows)
    if count % 4 == 3:  # BLAS takes four rows in less time than three
        rows = np.vstack([rows, rows[:1]])
    return (rows @ right[0])[:count].reshape(*left.shape[:2], -1)


def standardise(
    blocks: np.ndarray, used: np.ndarray, counts: np.ndarray, shift: np.ndarray, intercept: bool, about_mean: bool
) -> TrainingSets:
    """Learn each set's centres and scales from its `used` rows, which stand for `counts` observations.

    `shift` has already been taken from [X y]. Without an intercept nothing is centred, and a scale is a root mean
    square unless `about_mean`.
    """
    one, values = blocks[:, 0], blocks[:, 1:]
    with np.errstate(over="ignore"):
        squared = np.square(values)
    sizes = squared @ np.ones(squared.shape[2])  # which clear all but extreme columns
    if len(extreme := values[~((sizes > SQUARABLE) & (sizes < 1 / SQUARABLE))]):
        check_squarable(np.abs(extreme).max(axis=1))
    share = used / (used * one**2).sum(axis=1, keepdims=True)
    mean = _times((share * one)[:, None], values.swapaxes(1, 2))[:, 0]
    squares = _times(share[:, None], squared.swapaxes(1, 2))[:, 0]
    variance = squares
    if intercept or about_mean:
        variance = squares - mean**2
        # The difference cancels where a column is nearly constant in a set, so take those again in two passes.
        f, j = np.nonzero(variance < CANCELLED * squares)
        source = f % len(blocks)
        variance[f, j] = (share[f] * (values[source, j] - mean[f, j, None] * one[source]) ** 2).sum(axis=1)
    sd = np.sqrt(variance)
    varies = sd > CONSTANT * np.abs(mean) + ROUNDING * np.abs(shift)
    centre, keep = mean * intercept, np.sqrt(share)
    y = (values[:, -1] - centre[:, -1:] * one) * keep
    if intercept:
        y *= varies[:, -1:]
    inverse_scale = divide_where(1.0, sd, varies)[:, :-1]
    noise = FACTORISATION_NOISE + ROUNDING * np.abs(mean + shift)[:, :-1] * inverse_scale
    df, varying = counts - intercept, varies[:, :-1].sum(axis=1)
    max_rank = np.minimum(df, varying)
    return TrainingSets(blocks, keep, centre, inverse_scale, np.ones((len(y), 1)), noise, y, max_rank)


def divide_where(top: np.ndarray | float, bottom: np.ndarray, where: np.ndarray) -> np.ndarray:
    """A quotient that is 0 wherever it is not wanted."""
    return top / np.where(where, bottom, np.inf)
