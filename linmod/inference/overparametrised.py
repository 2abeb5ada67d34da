"""The fit in SAS's coordinates, where every level and every cell has a parameter and no coding is involved.

Call X the design and Z its twin with indicators for all factors. Z = XA for an A that depends only on the formula, so
a few made-up rows give it. Reducing Z's columns from left to right then shows which are redundant (SAS sets their
parameters to zero), and writes the others as Lβ. No row of the data is read.

A function l of the parameters is estimable when it is orthogonal to the dependencies among Z's columns. Types II and
III both start from the estimable functions that involve only a term and the terms that contain it. For `a + b + a:b`
and the term `a`, those that involve `a:b` alone are the interaction contrasts. Type III is what is orthogonal to them
as vectors, and type II what is uncorrelated with them.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linmod.fit import Fit
from linmod.formula.blueprint import Blueprint, Layout
from linmod.formula.values import Matrix, Value
from linmod.frames.factor import Factor
from linmod.inference.linear import NOISE, dependencies, echelon


@dataclass(frozen=True, eq=False)
class Overparametrised:
    """Arrays have a row for each parameter. In an interaction the last factor varies fastest, as in SAS."""

    blueprint: Blueprint
    rows: np.ndarray  # L, for the solution in which the redundant parameters are zero
    null: np.ndarray  # a column for each dependency, of which the redundant parameter is the last member
    redundant: np.ndarray
    units: np.ndarray  # the size of each column of Z

    @cached_property
    def _variables(self) -> list[frozenset[str]]:
        return [frozenset(layout.term) for layout in self.blueprint.layouts]

    def columns_of(self, terms: Iterable[int]) -> np.ndarray:
        """The parameters of the terms at some positions; -1 is the intercept."""
        layouts = self.blueprint.layouts
        return np.array([j for i in terms for j in (layouts[i].columns if i >= 0 else [0])], dtype=np.intp)

    def functions_on(self, columns: np.ndarray) -> np.ndarray:
        """A basis, as rows, of the estimable functions that involve only some parameters."""
        units = self.units[columns]
        return _split(self.null[columns] * units[:, None])[1].T * units

    def hypothesis(self, position: int, kind: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some parameters, the functions of them that a term's test is net of, and the functions that it tests."""
        variables, factors = self._variables[position], self.blueprint.codings.keys()
        # For SAS, x:a contains x but not a. For type II, R's users expect it to contain both.
        outer = [i for i, other in enumerate(self._variables) if variables < other]
        outer = [i for i in outer if kind == 2 or self._variables[i] - variables <= factors]
        size, columns = len(self.blueprint.layouts[position].columns), self.columns_of([position, *outer])
        units = self.units[columns] if kind == 2 else np.ones(len(columns))
        null = self.null[columns] * units[:, None]
        span, given = _split(null[size:], complete=kind == 2)
        free = _split(np.vstack([null[:size], span.T @ null[size:]]), np.linalg.norm(null, axis=0))[1]
        own = np.vstack([free[:size], span @ free[size:]])
        return columns, np.vstack([np.zeros((size, given.shape[1])), given]).T * units, own.T * units


def _split(vectors: np.ndarray, sizes: np.ndarray | None = None, *, complete: bool = True) -> tuple[np.ndarray, ...]:
    """Orthonormal bases, as columns, of the span of some columns and of what is orthogonal to it."""
    sizes = np.linalg.norm(vectors, axis=0) if sizes is None else sizes
    if not sizes.any():
        return np.empty((len(vectors), 0)), np.eye(len(vectors), len(vectors) * complete)
    basis, values, _ = np.linalg.svd(vectors[:, sizes > 0] / sizes[sizes > 0], full_matrices=complete)
    rank = np.count_nonzero(values > NOISE)
    return basis[:, :rank], basis[:, rank : len(basis) * complete]


def overparametrise(fit: Fit) -> Overparametrised:
    blueprint, mixing = _twin(fit.blueprint)
    relations, norms = dependencies(fit.solution)
    scaled = norms[fit.solution.kept, None] * relations
    units = np.linalg.norm(norms[:, None] * mixing, axis=0)
    reduced, pivots = echelon(np.hstack([scaled @ mixing / units, scaled / norms]), blueprint.width)
    redundant = np.ones(blueprint.width, dtype=bool)
    redundant[pivots] = False
    rows, null = np.zeros((blueprint.width, len(norms))), np.zeros((blueprint.width, np.count_nonzero(redundant)))
    rows[pivots] = reduced[:, blueprint.width :] * norms / units[pivots, None]
    null[pivots], null[redundant] = -reduced[:, redundant.nonzero()[0]], np.eye(null.shape[1])
    return Overparametrised(blueprint, rows, null / units[:, None], redundant, units)


def _twin(blueprint: Blueprint) -> tuple[Blueprint, np.ndarray]:
    """Z's blueprint, and A. A term that X does not span in full, such as C(a, poly, 1), keeps its own columns."""
    if not blueprint.codings:
        return blueprint, np.eye(blueprint.width)
    twin = _with_indicators(blueprint, [frozenset(blueprint.codings) & set(term) for term in blueprint.terms.terms])
    values = _probe(twin)
    x, z = (one.design(values, twin.width).block().T for one in (blueprint, twin))
    scale = abs(x).max(axis=0)
    reduced, pivots = echelon(np.hstack([x / scale, z]), blueprint.width)
    mixing = np.zeros((blueprint.width, twin.width))
    mixing[pivots] = reduced[:, blueprint.width :] / scale[pivots, None]
    outside = abs(x @ mixing - z).max(axis=0) > NOISE
    if not outside.any():
        return twin, mixing
    indicators, parts = [], [mixing[:, : int(blueprint.terms.intercept)]]
    for old, new in zip(blueprint.layouts, twin.layouts):
        partial, sizes = outside[new.columns].any(), _sizes(blueprint, old)
        indicators.append(old.indicators if partial else new.indicators)
        own = np.reshape(old.columns, sizes, order="F").ravel()
        parts.append(np.eye(blueprint.width)[:, own] if partial else mixing[:, new.columns])
    return _with_indicators(blueprint, indicators), np.hstack(parts)


def _sizes(blueprint: Blueprint, layout: Layout) -> list[int]:
    return [len(blueprint.suffixes(layout, label)) for label in layout.term]


def _with_indicators(blueprint: Blueprint, indicators: list[frozenset[str]]) -> Blueprint:
    layouts, start = [], int(blueprint.terms.intercept)
    for term, full in zip(blueprint.terms.terms, indicators):
        layout = Layout(term[::-1], full, range(0))
        layouts.append(layout._replace(columns=range(start, start + math.prod(_sizes(blueprint, layout)))))
        start = layouts[-1].columns.stop
    return replace(blueprint, layouts=layouts, width=start)


def _probe(twin: Blueprint) -> dict[str, Value]:
    """A row for each column of Z, in which that column is 1. Other factors are at their first level, numbers at 0."""
    picks = {label: np.full(twin.width, -1) for label in twin.terms.predictors}
    for layout in twin.layouts:
        places = np.unravel_index(np.arange(len(layout.columns)), _sizes(twin, layout), order="F")
        for label, place in zip(layout.term, places):
            picks[label][layout.columns.start : layout.columns.stop] = place
    values: dict[str, Value] = {}
    for label, pick in picks.items():
        if isinstance(shape := twin.shapes[label], list):
            values[label] = Matrix((np.arange(len(shape))[:, None] == pick).astype(float), shape)
        else:
            values[label] = Factor(np.maximum(pick, 0), twin.codings[label].levels)
    return values
