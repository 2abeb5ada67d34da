"""A last row that is the sum of those above it, as a spreadsheet leaves it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from linmod.errors import DataError, listing
from linmod.frames.source import Source
from linmod.frames.watch import BLOCK

LEAST_ROWS, LEAST_COLUMNS = 5, 2
ROUNDING = 1e-3  # a total is often of more decimals than the file shows
SHORT = 64  # values, which Python adds sooner than NumPy starts


class Sums(NamedTuple):
    """Of some columns, above and from the last row in use. Those of chunks merge."""

    above: list[float]
    rest: list[float]
    rows: int
    position: int  # of that row, or -1
    last: list[float]
    label: object

    @classmethod
    def of(cls, source: Source, names: Sequence[str], used: np.ndarray) -> Sums:
        position = source.n - 1 if used[-1] else int(used.nonzero()[0].max(initial=-1))
        sums = cls([], [], source.n, position, [], source.index[position])
        for name in names:
            values = source.column(name).values
            values = values if isinstance(values, np.ndarray) else np.full(source.n, np.nan)  # blank in this chunk
            sums.above.append(_sum(values[: max(position, 0)]))
            sums.rest.append(_sum(values[max(position, 0) :]))
            sums.last.append(float(values[position]))
        return sums

    def merge(self, later: Sums) -> Sums:
        rows = self.rows + later.rows
        if later.position < 0:
            return self._replace(rest=np.add(self.rest, later.rest).tolist(), rows=rows)
        above = np.sum([self.above, self.rest, later.above], axis=0).tolist()
        return later._replace(above=above, rows=rows, position=self.rows + later.position)

    def match(self) -> bool:
        return self.position >= LEAST_ROWS and all(map(_is_total, self.last, self.above, strict=True))


def _is_total(last: float, total: float) -> bool:
    """Whole numbers must add up exactly."""
    whole = last.is_integer() and total.is_integer()
    return abs(total - last) <= (0.0 if whole else ROUNDING * abs(last))


def _sum(values: np.ndarray) -> float:
    """Of the values present."""
    if len(values) < SHORT:
        return float(sum(value for value in values.tolist() if value == value))
    with np.errstate(invalid="ignore", over="ignore"):
        # A block at a time, so that the copy which `nansum` makes stays in cache.
        blocks = (values[start : start + BLOCK] for start in range(0, len(values), BLOCK))
        totals = ((np.einsum("i->", block, dtype=float), block) for block in blocks)
        return float(sum(total if total == total else np.nansum(block, dtype=float) for total, block in totals))


def check_no_totals(names: Sequence[str], sums_of: Callable[[Sequence[str]], Sums], first: Sums | None = None) -> None:
    """The sums of the `first` column clear nearly every table, so the others are seldom read."""
    if len(names) < LEAST_COLUMNS or not (first or sums_of(names[:1])).match():
        return
    sums = sums_of(names)
    if sums.match() and any(sums.last):
        raise DataError(
            f"The last row, {sums.label}, is a row of totals: in {listing(names)} it is the sum of the rows "
            "above. Drop it, as with data[:-1] or read_csv(..., skipfooter=1, engine='python'). If it is an "
            "observation, move it up."
        )
