"""What a formula learns from the data: stored at the fit, replayed for new rows, and merged over chunks."""

import contextlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from linmod.errors import DataError, listing
from linmod.frames.factor import Factor, Kind, Order, sort_levels
from linmod.record import Record


class Learn(Protocol):
    """What a function of the formula calls to get a summary: of these rows at the fit, of the fit's rows later."""

    def __call__[T](self, summarise: Callable[[], T]) -> T: ...


@dataclass(eq=False)
class Memory:
    facts: dict[Hashable, Any] = field(default_factory=dict)

    def recall[T](self, key: Hashable, summarise: Callable[[], T]) -> T:
        if key not in self.facts:
            self.facts[key] = summarise()
        return self.facts[key]


@dataclass(frozen=True, eq=False)
class Levels(Record):
    """The levels of a factor, with the number of rows at each."""

    names: Sequence[str]
    counts: np.ndarray
    kind: Kind
    order: Order
    contrasts: Any = None
    declared: dict[tuple[str, ...], None] = field(default_factory=dict)  # once merged: each chunk's categories

    @classmethod
    def of(cls, factor: Factor, rows: np.ndarray | None = None) -> Levels:
        return cls(factor.levels, factor.counts(rows), factor.kind, factor.order, factor.contrasts)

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
            candidates.insert(1, sort_levels(self.names, "number"))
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
        if not self.names or not other.names:  # a blank chunk cannot tell the kind, and calls it text
            return max(self, other, key=lambda levels: (len(levels.names), levels.kind != "text"))
        counts = dict(zip(self.names, self.counts.tolist()))
        for name, count in zip(other.names, other.counts.tolist()):
            counts[name] = counts.get(name, 0) + count
        order = self.order if self.order == other.order else "text"
        first, second = (side.declared or {tuple(side.names): None} for side in (self, other))
        declared = first | second if order in ("given", "present") else {}
        return replace(self, names=list(counts), counts=np.array(list(counts.values())), order=order, declared=declared)


def _in_order(part: Sequence[str], names: Sequence[str]) -> bool:
    rest = iter(names)
    return all(name in rest for name in part)


@dataclass(frozen=True)
class Moments:
    """Of the finite values present."""

    count: int = 0
    mean: float = np.nan
    squares: float = 0.0  # about the mean
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def of(cls, values: np.ndarray) -> Moments:
        values = finite(values)
        if not len(values):
            return cls()
        mean = values.mean()
        return cls(len(values), mean, np.square(values - mean).sum(), values.min(), values.max())

    @property
    def variance(self) -> float:
        return self.squares / (self.count - 1) if self.count > 1 else np.nan

    def merge(self, other: Moments) -> Moments:
        if not self.count or not other.count:
            return self if self.count else other
        count, gap = self.count + other.count, other.mean - self.mean
        squares = self.squares + other.squares + gap * gap * self.count * other.count / count
        mean = self.mean + gap * other.count / count
        return Moments(count, mean, squares, min(self.low, other.low), max(self.high, other.high))


def finite(values: np.ndarray) -> np.ndarray:
    present = np.isfinite(values)
    return values if present.all() else values[present]


def quantiles(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of the values present. Quantiles of chunks do not merge, so a chunked fit refuses them."""
    values = finite(values)
    return np.quantile(values, shares) if len(values) else np.full(len(shares), np.nan)
