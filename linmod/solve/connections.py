"""Which levels of two factors the rows join, directly or through other levels."""

from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

TRIAL = 20  # rows for each level, which mostly join all that the whole will


class Pieces(NamedTuple):
    """The connected components, and that of each level."""

    number: int
    of_first: np.ndarray
    of_second: np.ndarray


def connect(first: np.ndarray, second: np.ndarray, first_size: int, second_size: int) -> Pieces:
    """From each row's two levels. Every level of the first factor has a row, and it should be the larger."""
    partner = np.empty(first_size, dtype=np.intp)
    partner[first] = second
    others = partner.take(first)
    step = len(first) // (TRIAL * second_size) + 1
    number, pieces = _components(others[::step], second[::step], second_size)
    if number > 1 and step > 1:
        others, own = pieces.take(others), pieces.take(second)
        apart = others != own
        number, merged = _components(others[apart], own[apart], number)
        pieces = merged[pieces]
    return Pieces(number, pieces[partner], pieces)


def _components(starts: np.ndarray, ends: np.ndarray, size: int) -> tuple[int, np.ndarray]:
    links = coo_array((np.ones(len(starts)), (starts, ends)), shape=(size, size))
    return connected_components(links, directed=False)
