"""Statements about the mean response μ, as rows of L.

A statement puts weights on the levels of each factor, and names the numeric columns whose slope it takes; other numeric
columns are at zero. "q minus p, at b = u" has the weights (−1, 1, 0) on a and (1, 0) on b. Each term of the model is a
product of one piece for each variable, so its part of L is the Kronecker product of what the statement makes of each.
"""

import functools
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from linmod.formula.blueprint import Blueprint, Layout
from linmod.formula.contrasts import SCHEMES
from linmod.formula.functions import CONSTANTS

type Weights = Mapping[str, np.ndarray]  # on the levels, by factor
type Slopes = Mapping[str, int]  # the column taken, by numeric variable
type Sum = list[tuple[float, dict[str, str | None]]]  # Σ weight × μ[factor = level]; None averages over the levels

ZERO_SUM = 1e-10  # the share of the largest weight up to which their sum is rounding


class Slope(NamedTuple):
    """A numeric column whose slope is taken."""

    name: str
    curve: bool  # it cannot change alone, as x beside I(x^2)


class Statements:
    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint, self.codings = blueprint, blueprint.codings
        self.layouts = [Layout((), frozenset(), range(1))] * blueprint.terms.intercept + blueprint.layouts
        self._families: dict[frozenset[str], list[Layout]] = defaultdict(list)
        for layout in self.layouts:
            self._families[frozenset(layout.term).difference(self.codings)].append(layout)

    @functools.cached_property
    def tied(self) -> list[str]:
        """The variables that are computed from the same data, and so cannot change alone."""
        terms = self.blueprint.terms
        constants = {*CONSTANTS, *SCHEMES, *(f"contr.{name}" for name in SCHEMES), *self.blueprint.spec.env}
        constants -= self.blueprint.types.keys()
        reads = {label: set(terms.variables[label].names()) - constants for label in terms.predictors}
        uses = Counter(itertools.chain.from_iterable(reads.values()))
        return [label for label, names in reads.items() if any(uses[name] > 1 for name in names)]

    def along(self, slopes: Slopes) -> list[Slope]:
        shapes = {label: shape for label in slopes if isinstance(shape := self.blueprint.shapes[label], list)}
        return [Slope(x + shape[slopes[x]], len(shape) > 1 or x in self.tied) for x, shape in shapes.items()]

    def family(self, slopes: Slopes) -> list[Layout]:
        """The terms that have exactly these numeric variables."""
        return self._families[frozenset(slopes)]

    def columns(self) -> Iterator[tuple[Layout, dict[str, int]]]:
        """For each column of the design, its term and its position within each of the term's variables."""
        for layout in self.layouts:
            for picks in np.ndindex(*self.blueprint.sizes(layout)[::-1]):
                yield layout, dict(zip(layout.term, picks[::-1]))

    def row(self, weights: Weights, slopes: Slopes) -> np.ndarray:
        """L, given weights for every factor."""
        row, totals = np.zeros(self.blueprint.width), {label: total(w) for label, w in weights.items()}
        for layout in self.family(slopes):
            if scale := math.prod(value for label, value in totals.items() if label not in layout.term):
                pieces = [self._piece(layout, label, weights, slopes) for label in reversed(layout.term)]
                row[layout.columns] = scale * functools.reduce(np.kron, pieces or [np.ones(1)])
        return row

    def _piece(self, layout: Layout, label: str, weights: Weights, slopes: Slopes) -> np.ndarray:
        if label in slopes:
            return unit(len(self.blueprint.suffixes(layout, label)), slopes[label])
        return weights[label] if label in layout.indicators else weights[label] @ self.codings[label].matrix

    def involved(self, varied: set[str]) -> list[str]:
        """The variables on whose values a difference or slope in the `varied` ones depends."""
        found = {label for layout in self.layouts if varied.issubset(layout.term) for label in layout.term}
        return [label for label in self.blueprint.terms.predictors if label in found]


def unit(size: int, position: int) -> np.ndarray:
    return (np.arange(size) == position).astype(float)


def total(weights: np.ndarray) -> float:
    """Exactly zero for a contrast."""
    value = float(weights.sum())
    return value if abs(value) > ZERO_SUM * abs(weights).max() else 0.0
