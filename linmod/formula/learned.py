"""What a formula learns from the data: stored at the fit, replayed for new rows, and merged over chunks."""

import contextlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from linmod.errors import DataError, listing
from linmod.formula.values import Value, numbers, text
from linmod.frames.factor import Factor, Kind, Order, sort_levels
from linmod.frames.text import Text
from linmod.frozen import Frozen

type Key = tuple[str, int]  # an expression's label, and which of the things that it learns


SAME_VARIANCE = 1e-10  # allows for rounding in the merged moments of a variable that has two values


class Learn(Protocol):
    """What a function of the formula calls to get a summary: of these rows at the fit, of the fit's rows later."""

    def __call__[T](self, summarise: Callable[[], T]) -> T: ...


@dataclass(eq=False)
class Learned:
    summaries: dict[Key, Any] = field(default_factory=dict)

    def recall[T](self, key: Key, summarise: Callable[[], T]) -> T:
        if key not in self.summaries:
            self.summaries[key] = summarise()
        return self.summaries[key]


class State(Frozen):
    """What a transform that follows formulaic's protocol has put in its `_state`."""

    values: dict[str, Any]
    first_rows: dict[Any, Any] = field(default_factory=dict)  # as a user's function keeps them, under this state


class Levels(Frozen):
    """The levels of a factor, with the number of rows at each."""

    names: Sequence[str]
    counts: np.ndarray
    kind: Kind
    order: Order
    contrasts: Any = None
    tidied: tuple[str, ...] = ()
    declared: dict[tuple[str, ...], None] = field(default_factory=dict)  # once merged: each chunk's categories

    @classmethod
    def of(cls, factor: Factor, rows: np.ndarray | None = None) -> Levels:
        return cls(factor.levels, factor.counts(rows), factor.kind, factor.order, factor.contrasts, factor.tidied)

    @property
    def text(self) -> Text:
        return Text(self.names, self.counts, self.tidied)

    @property
    def count(self) -> int:
        """Of the levels that get coded. As in R, a logical always has both."""
        return 2 if self.kind == "logical" else int(np.count_nonzero(self.counts))

    @cached_property
    def all(self) -> list[str]:
        return self._arranged if self.order == "given" else self.present

    @cached_property
    def present(self) -> list[str]:
        found = [self.names[i] for i in self.counts.nonzero()[0].tolist()]
        return (
            list(filter(set(found).__contains__, self._arranged)) if self.declared else sort_levels(found, self.order)
        )

    @cached_property
    def _arranged(self) -> list[str]:
        """An order that agrees with every chunk's: one has them all, or pandas sorted each chunk's own."""
        if len(self.declared) < 2:
            return list(self.names)
        longest = max(self.declared, key=len)
        candidates = [list(longest), sorted(self.names)]
        with contextlib.suppress(ValueError):
            candidates.insert(1, sort_levels(self.names, "value"))
        for names in candidates:
            if all(_in_order(part, names) for part in self.declared):
                return names
        if self.kind == "ordered":
            raise DataError(
                f"The chunks do not agree on the order of the levels {listing(self.names)}. "
                "Give the column the same pd.CategoricalDtype([...], ordered=True) in every chunk."
            )
        same = all(len(part) == len(self.names) for part in self.declared)
        return candidates[0] if same else sort_levels(self.names, "text")  # as after pd.concat

    def unreduced(self) -> Levels:
        """As if every level had rows."""
        return replace(self, counts=self.counts + (self.order == "given"))

    def merge(self, other: Levels) -> Levels:
        tidied = tuple(dict.fromkeys(self.tidied + other.tidied))
        if not self.names or not other.names:  # a blank chunk cannot tell the kind, and calls it text
            fuller = max(self, other, key=lambda levels: (len(levels.names), levels.kind != "text"))
            return replace(fuller, tidied=tidied)
        counts = dict(zip(self.names, self.counts.tolist()))
        for name, count in zip(other.names, other.counts.tolist()):
            counts[name] = counts.get(name, 0) + count
        order = self.order if self.order == other.order else "text"
        first, second = (side.declared or {tuple(side.names): None} for side in (self, other))
        declared = first | second if order in ("given", "present") else {}
        totals = np.array(list(counts.values()))
        return replace(self, names=list(counts), counts=totals, order=order, tidied=tidied, declared=declared)


def _in_order(part: Sequence[str], names: Sequence[str]) -> bool:
    rest = iter(names)
    return all(name in rest for name in part)


@dataclass(frozen=True)
class Members:
    """The values of a column on the right of %in%. None is a missing one."""

    items: frozenset[Any]

    @classmethod
    def of(cls, value: Value) -> Members:
        if isinstance(value, Factor) and value.kind != "logical":
            return cls(frozenset([*value.present(), *([None] if (value.codes < 0).any() else [])]))
        return cls(frozenset(None if item != item else item for item in np.unique(numbers(value)).tolist()))

    def merge(self, other: Members) -> Members:
        return Members(self.items | other.items)

    def value(self) -> Value:
        if any(isinstance(item, str) for item in self.items):
            return text([item or "" for item in self.items])
        return np.array(list(self.items), dtype=float)


@dataclass(frozen=True)
class Moments:
    """Of the finite values present. The infinite ones are only noted."""

    count: int = 0
    mean: float = np.nan
    squares: float = 0.0  # about the mean
    low: float = np.nan
    high: float = np.nan
    infinities: frozenset[float] = frozenset()

    @classmethod
    def of(cls, given: np.ndarray) -> Moments:
        values = finite(given)
        infinities = frozenset(() if values is given else given[np.isinf(given)].tolist())
        if not len(values):
            return cls(infinities=infinities)
        mean = values.mean()
        return cls(len(values), mean, np.square(values - mean).sum(), values.min(), values.max(), infinities)

    def with_infinities(self) -> Moments:
        """As R's mean, var, min and max see the values."""
        if not self.infinities:
            return self
        ends = [*self.infinities, *([self.low, self.high] if self.count else [])]
        return Moments(self.count + 1, sum(self.infinities), np.nan, min(ends), max(ends))

    @property
    def variance(self) -> float:
        return self.squares / (self.count - 1) if self.count > 1 else np.nan

    @property
    def has_two_values(self) -> bool:
        """Or just one. Only then is the variance the largest that the mean and the range allow."""
        largest = self.count * (self.mean - self.low) * (self.high - self.mean)
        return self.low == self.high or math.isclose(self.squares, largest, rel_tol=SAME_VARIANCE)

    def rounded(self) -> Moments:
        """With the range drawn in to round numbers, by a hundredth of it at most, so that it gives away no row."""
        if not self.count or self.has_two_values:
            return self
        width = self.high - self.low
        return replace(self, low=_rounded_up(self.low, width), high=-_rounded_up(-self.high, width))

    def merge(self, other: Moments) -> Moments:
        infinities = self.infinities | other.infinities
        if not self.count or not other.count:
            return replace(self if self.count else other, infinities=infinities)
        count, gap = self.count + other.count, other.mean - self.mean
        squares = self.squares + other.squares + gap * gap * self.count * other.count / count
        mean = self.mean + gap * other.count / count
        return Moments(count, mean, squares, min(self.low, other.low), max(self.high, other.high), infinities)


def _rounded_up(value: float, width: float) -> float:
    """To three digits of the value or of the width, whichever is finer."""
    decimals = 2 - math.floor(math.log10(min(abs(value) or width, width)))
    nearest = round(float(value), decimals)
    return nearest if nearest >= value else round(nearest + 10.0**-decimals, decimals)


def finite(values: np.ndarray) -> np.ndarray:
    present = np.isfinite(values)
    return values if present.all() else values[present]


def quantiles(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of the values present. Quantiles of chunks do not merge, so a chunked fit refuses them."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.full(len(shares), np.nan)
    if np.isfinite(values).all():
        return np.quantile(values, shares)
    # NumPy interpolates by a difference, which is NaN beside an infinity.
    low, high = (np.quantile(values, shares, method=side) for side in ("lower", "higher"))
    weight = shares * (len(values) - 1) % 1
    return np.where(low == high, low, (1 - weight) * low + weight * high)
