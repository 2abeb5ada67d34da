"""The Cholesky factor of cross-products, and what it tells of its own accuracy."""

import itertools
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from linmod.frozen import Frozen
from linmod.solve.panels import back_substitute, cholesky, probes
from linmod.solve.triangle import column_squares

MAX_INFLATION = 1e6  # cross-products then keep ten digits, the most that any table prints
RELATION_ERROR = 1e-12  # up to which a dependency holds in the rows, as a share of its columns
UNDERFLOW = 1e-280  # a sum of squares this small has lost digits
DEPENDENT = 1e-8  # a squared pivot below which a column is taken as dependent, until the rows confirm it
VISIBLE = 1e-11  # and above which it is more than the rounding of cross-products
MOST_SOUGHT = 16  # columns that the rows refute, beyond which all are in doubt

type Length = Callable[[np.ndarray], float]  # of a combination of the columns, measured on the rows


class Cholesky(Frozen):
    """For columns of length 1. A dependent one has the row of the identity, so that R⁻¹ holds its relation."""

    r: np.ndarray
    norms: np.ndarray
    kept: np.ndarray
    dependent: np.ndarray  # the others, but for those that are zero

    @classmethod
    def of(cls, gram: np.ndarray, rounding: np.ndarray | float = 0.0) -> Cholesky | None:
        """None if the squares have overflowed or underflowed. A remainder within `rounding` counts as none."""
        squares = gram.diagonal()
        if not np.isfinite(gram).all() or ((squares < UNDERFLOW) & (squares != 0)).any():
            return None
        norms = np.sqrt(np.where(squares > 0, squares, 1.0))
        share = rounding / norms
        squared_share = np.minimum(share, 2.0) ** 2
        least: np.ndarray = np.maximum(DEPENDENT, squared_share)
        r = cholesky(gram, norms, least)
        kept = r.diagonal() > 0
        r[~kept, ~kept] = 1.0
        return cls(r, norms, kept, ~kept & (squares > 0))

    @cached_property
    def inflation(self) -> float:
        """The sum of the variance inflation factors of the columns that are kept."""
        with np.errstate(over="ignore", invalid="ignore"):
            kept = self.kept[:, None]
            images = back_substitute(self.r, probes(len(self.r)) * kept)
            return float(np.vdot(images, images))

    @cached_property
    def visible(self) -> np.ndarray:
        """The dependent columns of which even the cross-products show a remainder."""
        return self.dependent & (2 - column_squares(self.r) > VISIBLE)  # they have a 1 on the diagonal

    def remainders(self, columns: np.ndarray) -> np.ndarray:
        """For each of some columns, the weights that take from it what the earlier ones explain."""
        picks = np.zeros((len(self.r), len(columns)))
        picks[columns, np.arange(len(columns))] = 1.0
        norms = self.norms[:, None]
        weights = back_substitute(self.r, picks) / norms
        return weights / weights[columns, np.arange(len(columns))]

    def hold(self, columns: np.ndarray, length: Length) -> bool:
        """Whether some dependent columns are so in the rows too. One mixture tests them all."""
        if not len(columns):
            return True
        if self.visible[columns].any():
            return False
        picks = np.zeros(len(self.r))
        picks[columns] = np.cos(np.arange(len(columns)))
        mixture = back_substitute(self.r, picks)
        return bool(length(mixture / self.norms) <= RELATION_ERROR * abs(mixture).sum())

    def refuted(self, columns: np.ndarray, length: Length) -> np.ndarray:
        """Those that do not hold, with a few of their neighbours. If they are many, all the columns."""
        sample = columns[:: len(columns) // 3 + 1, None]
        if len(columns) > MOST_SOUGHT and not any(self.hold(one, length) for one in sample):
            return columns
        found = np.fromiter(itertools.islice(self._by_halving(columns, length), MOST_SOUGHT + 1), np.intp)
        return columns if len(found) > MOST_SOUGHT else found

    def _by_halving(self, columns: np.ndarray, length: Length) -> Iterator[int]:
        if self.hold(columns, length):
            return
        if len(columns) <= 4:
            yield from columns.tolist()
        else:
            for half in np.array_split(columns, 2):
                yield from self._by_halving(half, length)

    def finish(self) -> np.ndarray:
        """R for the columns as they are, with a zero row for each dependent one. It uses up `r`."""
        r = self.r
        r[~self.kept, ~self.kept] = 0.0
        r *= self.norms
        return r
