"""From what users give as `order` to rows in the order of time, and the steps between them."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, listing
from linmod.fit.clusters import Way, cells_among
from linmod.fit.core import Fit
from linmod.fit.lazy_tables import gathered
from linmod.fit.sample import Sample
from linmod.formula.evaluate import Evaluator
from linmod.formula.frame import numeric
from linmod.formula.learned import Learned
from linmod.formula.operators import as_days
from linmod.formula.spec import argument
from linmod.formula.syntax import Node
from linmod.formula.values import Misuse
from linmod.frames.columns import days, time_zone
from linmod.frames.factor import Factor
from linmod.frames.lazy import require_order
from linmod.frames.partitions import check_for_chunks
from linmod.solve.design import sort_by_code

MONTH = 365.25 / 12  # days
MONTH_SLACK = 4  # days, which allows for February and for the last working day of a month
CLOCK_CHANGE = 0.042  # days: an hour
MILLISECONDS = {"days": 86_400_000, "h": 3_600_000, "min": 60_000, "s": 1000, "ms": 1}
WHOLE = 1e-6  # how closely a gap must be a whole number of steps


class Step(NamedTuple):
    length: int
    unit: str  # "months", or one of MILLISECONDS


class Timeline(NamedTuple):
    """The rows that a fit uses, group by group, and by time within each."""

    rows: np.ndarray  # positions in the data
    times: np.ndarray
    gaps: np.ndarray  # from the row before; infinite at the start of a group
    dated: bool  # times are then in days

    def steps(self, label: str) -> tuple[np.ndarray, Step | None]:
        """The gaps as whole numbers; and for dates, what one step is."""
        inner = np.isfinite(self.gaps)
        gaps, steps, step = self.gaps[inner], self.gaps.copy(), None
        if self.dated and len(gaps):
            gaps, step = _between_dates(gaps)
        elif len(gaps):
            _check_no_code(self.times, label)
        steps[inner] = whole = np.rint(gaps)
        if (uneven := (abs(gaps - whole) > WHOLE) | (whole < 1)).any():
            raise DataError(
                f"order counts steps, so its gaps must be whole numbers, and {label} has one of {gaps[uneven][0]:.6g}. "
                "Change its unit, as order='round(12 * t)' does for months written in years."
            )
        return steps, step


def _tick(gaps: np.ndarray) -> int:
    """The longest time, in milliseconds, that divides some numbers of days."""
    return max(int(np.gcd.reduce(np.rint(gaps * MILLISECONDS["days"]).astype(np.int64))), 1)


def _check_no_code(times: np.ndarray, label: str) -> None:
    """As 198301 is for a month or a week, or 19830131 for a day. A count would not always end in 01 to 53."""
    low, high = times.min(), times.max()
    years = any(1800 * scale <= low and high < 2200 * scale for scale in (100, 10_000))
    if years and low // 100 < high // 100 and np.isin(times % 100, np.arange(1, 54)).all():
        raise DataError(
            f"order counts steps, and {label} looks like a code for dates, such as {low:.0f}, whose gaps mean nothing. "
            "Convert it, as with pd.to_datetime(..., format='%Y%m'). If it is a count, subtract its first value."
        )


def _between_dates(gaps: np.ndarray) -> tuple[np.ndarray, Step]:
    """A step is the longest time that divides every gap. Failing whole weeks, that may be calendar months."""
    whole_days, months = np.rint(gaps), np.rint(gaps / MONTH)
    if whole_days.all() and abs(gaps - whole_days).max() < CLOCK_CHANGE:
        gaps = whole_days
    tick = _tick(gaps)
    if tick % (7 * MILLISECONDS["days"]) and months.all() and abs(gaps - months * MONTH).max() <= MONTH_SLACK:
        count = int(np.gcd.reduce(months.astype(np.int64)))
        return months / count, Step(count, "months")
    unit = next(unit for unit, length in MILLISECONDS.items() if not tick % length)
    return np.rint(gaps * MILLISECONDS["days"]) / tick, Step(tick // MILLISECONDS[unit], unit)


def read_order(fit: Fit, order: Any) -> tuple[Fit, Node | None]:
    """The expression for the times, and the fit with any that were given as an array among its rows."""
    fit = gathered(fit)  # the batches of a query need not follow each other in time
    if not fit.rows.in_memory:
        check_for_chunks("order", order)
    node, source = argument("order", order, fit.rows.head())
    return fit.with_source(source), node


def timeline(sample: Sample, order: Node | None, groups: Sequence[Way] = ()) -> Timeline:
    """Without an `order`, the rows are taken as they stand."""
    rows, source = np.flatnonzero(sample.problem.used), sample.frame.source
    if order is None:
        require_order(source.ordered, "Without order=, this")
    times, dated = (rows.astype(float), False) if order is None else _times(sample, order, rows)
    codes = cells_among(groups, sample, rows)[0]
    gaps = _gaps(times, codes)
    if (gaps < 0).any() or (np.diff(codes) < 0).any():
        by_time = np.argsort(times)
        ranks = by_time[sort_by_code(codes[by_time], int(codes.max()) + 1)[0]]
        rows, times, gaps = rows[ranks], times[ranks], _gaps(times[ranks], codes[ranks])
    if order and not gaps.all():
        second = int(gaps.argmin())
        twins = listing(source.index[np.sort(rows[second - 1 : second + 1])])
        raise DataError(
            f"The times are repeated{' within a group' * bool(groups)}: rows {twins} have the same {order.label}. "
            "A series needs one row for each time. If there are several series, as with subjects, name them: "
            "gls(..., groups=), or robust(cluster=). Else drop or average the duplicates."
        )
    return Timeline(rows, times, gaps, dated)


def _gaps(times: np.ndarray, codes: np.ndarray) -> np.ndarray:
    gaps = np.diff(times, prepend=-np.inf)
    starts = np.flatnonzero(np.diff(codes)) + 1
    gaps[starts] = np.inf
    return gaps


def _times(sample: Sample, order: Node, rows: np.ndarray) -> tuple[np.ndarray, bool]:
    source = sample.frame.source
    evaluator = Evaluator(source, Learned(), sample.blueprint.spec.env)
    value = evaluator.variable(order)
    bare = order.bare
    is_column = bare.kind == "name" and evaluator.types.get(bare.value) in ("dates", "durations")
    dated = is_column or (bare.kind == "call" and bare.value == "as.Date")
    if not isinstance(value, Factor):
        times = numeric("The order", order, value)[rows]
        if is_column and np.isfinite(times).all():
            times = _on_the_clock(source.series(bare.value).iloc[rows], times)
    elif value.kind == "ordered":
        times = np.where(value.codes < 0, np.nan, value.codes)[rows]
    else:
        times, dated = _written_dates(value.take(rows), order.label), True
    if not (known := np.isfinite(times)).all():
        named = listing(source.index[rows[~known]], 3)
        raise DataError(f"The order, {order.label}, is missing in rows {named}. Fill it, or fit without those rows.")
    return times, dated


def _on_the_clock(series: pd.Series, instants: np.ndarray) -> np.ndarray:
    """In a time zone, a series may keep its step by the local clock rather than by the time that passes."""
    if time_zone(series) is None:
        return instants
    local = days(series.dt.tz_localize(None))
    return local if _tick(local - local[0]) > _tick(instants - instants[0]) else instants


def _written_dates(text: Factor, label: str) -> np.ndarray:
    """Only the spelling that begins with the year is not ambiguous."""
    text = text.recode(text.present())
    if all(re.match(r"\d{4}[-/]\d\d?\b", level) for level in text.levels):
        with contextlib.suppress(Misuse):
            return as_days(text)
    raise DataError(
        f"The order, {label}, is text ({listing(text.levels, 3)}), which has no order in time. Convert it to numbers, "
        "to an ordered categorical, or to dates, as with pd.to_datetime(..., dayfirst=True)."
    )
