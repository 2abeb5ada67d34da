"""What a path keeps of rows that come in chunks: their triangle, or the rows themselves while those are fewer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linmod.errors import DataError
from linmod.fit.chunk_folds import MOST_HELD
from linmod.solve.triangle import upper


class Pile(NamedTuple):
    """Any rows `r` that have the cross-products of [1 X y] less `shift`, times the root weights."""

    r: np.ndarray
    shift: np.ndarray
    error: np.ndarray  # of each column, where a dependency was found from cross-products
    nobs: int
    weight_sum: float

    @classmethod
    def stacked(cls, piles: Sequence[Pile]) -> Pile:
        """All their rows in turn. The common shift follows the bulk of them."""
        counts, shifts = np.array([pile.nobs for pile in piles]), np.array([pile.shift for pile in piles])
        first = shifts[counts.argmax()]
        shift = first + counts @ (shifts - first) / max(counts.sum(), 1)
        if (size := sum(pile.r.size for pile in piles)) > MOST_HELD:
            raise DataError(
                f"With {len(shift) - 2:,} columns, these chunks need {size:,} numbers in memory, and the limit is "
                f"{MOST_HELD:,}. Use fewer columns."
            )
        moved: list[np.ndarray] = [pile.r + pile.r[:, :1] * (pile.shift - shift) for pile in piles]
        r = np.vstack(moved)
        error = np.linalg.norm([pile.error for pile in piles], axis=0)
        return cls(r, shift, error, int(counts.sum()), sum(pile.weight_sum for pile in piles))

    def merge(self, other: Pile) -> Pile:
        both = Pile.stacked([self, other])
        return both._replace(r=upper(both.r)) if len(both.r) >= 2 * len(both.shift) else both
