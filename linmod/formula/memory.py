"""What a formula learns from the data: stored at the fit, replayed for new rows, and merged over chunks."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from linmod.frames.factor import Factor, Kind, Order, sort_levels
from linmod.record import Record

T = TypeVar("T")


class Learn(Protocol):
    """What a function of the formula calls to get a summary: of these rows at the fit, of the fit's rows later."""

    def __call__(self, summarise: Callable[[], T]) -> T: ...


@dataclass(eq=False)
class Memory:
    facts: dict[Hashable, Any] = field(default_factory=dict)

    def recall(self, key: Hashable, summarise: Callable[[], T]) -> T:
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

    @classmethod
    def of(cls, factor: Factor, rows: np.ndarray | None = None) -> "Levels":
        return cls(factor.levels, factor.counts(rows), factor.kind, factor.order, factor.contrasts)

    @cached_property
    def all(self) -> list[str]:
        return list(self.names) if self.order == "given" else self.present

    @cached_property
    def present(self) -> list[str]:
        return sort_levels([self.names[i] for i in self.counts.nonzero()[0].tolist()], self.order)

    def unreduced(self) -> "Levels":
        """As if every level had rows."""
        return replace(self, counts=self.counts + (self.order == "given"))

    def merge(self, other: "Levels") -> "Levels":
        longer, shorter = sorted([self, other], key=lambda levels: -len(levels.names))
        counts = dict(zip(longer.names, longer.counts.tolist()))
        for name, count in zip(shorter.names, shorter.counts.tolist()):
            counts[name] = counts.get(name, 0) + count
        order = longer.order
        if self.names and other.names and "number" in {self.order, other.order} != {"number"}:
            order = "text"
        elif len(counts) > len(longer.names) and order in ("given", "present"):
            # Categories inferred chunk by chunk have no common order, so they sort as they would together.
            order = "number" if all(name.lstrip("-").replace(".", "", 1).isdigit() for name in counts) else "text"
        return replace(longer, names=list(counts), counts=np.array(list(counts.values()), dtype=int), order=order)


@dataclass(frozen=True)
class Moments:
    """Of the finite values present."""

    count: int = 0
    mean: float = np.nan
    squares: float = 0.0  # about the mean
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def of(cls, values: np.ndarray) -> "Moments":
        values = finite(values)
        if not len(values):
            return cls()
        mean = values.mean()
        return cls(len(values), mean, np.square(values - mean).sum(), values.min(), values.max())

    @property
    def variance(self) -> float:
        return self.squares / (self.count - 1) if self.count > 1 else np.nan

    def merge(self, other: "Moments") -> "Moments":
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
