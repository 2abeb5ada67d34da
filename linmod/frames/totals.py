"""A last row that is the sum of those above it, as a spreadsheet leaves it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from linmod.errors import DataError, listing
from linmod.frames.source import Source

LEAST_ROWS, LEAST_COLUMNS = 5, 2
ROUNDING = 1e-3  # a total is often of more decimals than the file shows


class Sums(NamedTuple):
    """Of some columns, above and from the last row in use. Those of chunks merge."""

    above: np.ndarray
    rest: np.ndarray
    rows: int
    position: int  # of that row, or -1
    last: np.ndarray
    label: object

    @classmethod
    def of(cls, source: Source, names: Sequence[str], used: np.ndarray) -> Sums:
        position = source.n - 1 if used[-1] else int(used.nonzero()[0].max(initial=-1))
        columns = [source.column(name).values for name in names]
        columns = [
            values if isinstance(values, np.ndarray) else np.full(source.n, np.nan) for values in columns
        ]  # blank
        above = np.array([_sum(column[: max(position, 0)]) for column in columns])
        rest = np.array([_sum(column[max(position, 0) :]) for column in columns])
        last = np.array([column[position] for column in columns], dtype=float)
        return cls(above, rest, source.n, position, last, source.index[position])

    def merge(self, later: Sums) -> Sums:
        rows = self.rows + later.rows
        if later.position < 0:
            return self._replace(rest=self.rest + later.rest, rows=rows)
        above = self.above + self.rest + later.above
        return later._replace(above=above, rows=rows, position=self.rows + later.position)

    def match(self) -> bool:
        """Whole numbers must add up exactly."""
        pairs = zip(self.above.tolist(), self.last.tolist())
        return self.position >= LEAST_ROWS and all(
            total == last or bool(total % 1 or last % 1) & (abs(total - last) <= ROUNDING * abs(last))
            for total, last in pairs
        )


def _sum(values: np.ndarray) -> float:
    with np.errstate(invalid="ignore", over="ignore"):
        total = values.sum(dtype=float)
        return float(total if total == total else np.nansum(values, dtype=float))


def check_no_totals(names: Sequence[str], sums_of: Callable[[Sequence[str]], Sums], first: Sums | None = None) -> None:
    """The sums of the `first` column clear nearly every table, so the others are seldom read."""
    if len(names) < LEAST_COLUMNS or not (first or sums_of(names[:1])).match():
        return
    sums = sums_of(names)
    if sums.match() and sums.last.any():
        raise DataError(
            f"The last row, {sums.label}, is a row of totals: in {listing(names)} it is the sum of the rows "
            "above. Drop it, as with data[:-1] or read_csv(..., skipfooter=1, engine='python'). If it is an "
            "observation, move it up."
        )
