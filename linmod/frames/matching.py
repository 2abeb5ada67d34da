"""Put the rows of a query in an order that depends on their values alone, and so match two readings of it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from linmod.frames.tables import Table, decoded

# A sum that is taken in parallel may end in other digits at each reading.
SORTED_BITS = 32
SAME_VALUE = 1e-9  # as a share of the column's largest value


def order_by_value(table: Table, keys: Sequence[str]) -> tuple[np.ndarray, bool]:
    """The positions that sort the rows, and whether some are tied. Each column is read only if ties remain."""
    order = np.arange(len(table.index))
    tied, groups = order.copy(), np.zeros_like(order)
    for column in _sort_columns(table, keys):
        rows = order[tied]
        ranks = column[rows].argsort()
        ranks = ranks[groups[ranks].argsort(kind="stable")]
        order[tied] = rows = rows[ranks]
        starts = np.ones(len(tied) + 1, dtype=bool)
        starts[1:-1] = (column[rows[1:]] != column[rows[:-1]]) | (groups[1:] != groups[:-1])
        in_a_tie = ~(starts[:-1] & starts[1:])
        tied, groups = tied[in_a_tie], starts[:-1].cumsum()[in_a_tie]
        if not len(tied):
            break
    return order, len(tied) > 1


def _sort_columns(table: Table, keys: Sequence[str]) -> Iterator[np.ndarray]:
    """The last digits of floats count only after every other column."""
    floats = []
    for key in keys:
        column = _comparable(table.series(key))
        if column.dtype.kind == "f":
            floats.append(column)
            fraction, exponent = np.frexp(column)
            column = np.ldexp(np.rint(fraction * 2.0**SORTED_BITS), exponent - SORTED_BITS)
        yield column
    yield from floats


def _comparable(series: pd.Series) -> np.ndarray:
    """Numbers that sort as the values do, with the missing ones first. Lists and the like are all equal."""
    if series.dtype.kind == "f":
        values = series.to_numpy(float)
        return np.where(np.isnan(values), -np.inf, values)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iub":
        return series.to_numpy()
    try:
        return pd.factorize(decoded(series), sort=True)[0]
    except TypeError, ValueError:
        return np.zeros(len(series), dtype=int)


def matched_rows(old: Table, new: Table) -> np.ndarray | None:
    """For each old row, a new one that has its values in all the old columns. None if the rows have changed.

    Rows that are equal in those columns may change places, which no result can show.
    """
    if len(old.index) != len(new.index):
        return None
    rows = np.arange(len(old.index))
    if _agree(old, new, rows, 0.0):
        return rows
    rows[order_by_value(old, old.keys)[0]] = order_by_value(new, old.keys)[0]
    return rows if _agree(old, new, rows, SAME_VALUE) else None


def _agree(old: Table, new: Table, rows: np.ndarray, share: float) -> bool:
    pairs: Iterable[tuple[pd.Series, pd.Series]] = ((old.series(key), new.series(key).take(rows)) for key in old.keys)
    return all(_same_values(one, other, share) for one, other in pairs)


def _same_values(one: pd.Series, other: pd.Series, share: float) -> bool:
    if one.dtype.kind == other.dtype.kind == "f":
        values = one.to_numpy()
        largest = abs(values).max(initial=0.0, where=np.isfinite(values))
        return np.allclose(values, other.to_numpy(), rtol=0, atol=share * largest, equal_nan=True)
    both = _comparable(pd.concat([decoded(one), decoded(other)]))
    return np.array_equal(both[: len(one)], both[len(one) :])
