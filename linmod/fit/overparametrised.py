"""The fit in SAS's coordinates, where every level and every cell has a parameter and no coding is involved.

Call X the design and Z its twin with indicators for all factors. Z = XA for an A that depends only on the formula, so
a few made-up rows give it. Reducing Z's columns from left to right then shows which are redundant (SAS sets their
parameters to zero), and writes the others as Lβ. No row of the data is read.

The reduced rows are SAS's general form of estimable functions: any other is a combination of them. Types II and
III both start from the estimable functions that involve only a term and the terms that contain it. For `a + b + a:b`
and the term `a`, those that involve `a:b` alone are the interaction contrasts. Type III is what is orthogonal to them
as vectors, and type II what is uncorrelated with them.
"""

import itertools
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from linmod.errors import DataError
from linmod.fit.core import Fit
from linmod.fit.dependencies import NOISE, dependencies, echelon, relation_noise
from linmod.formula.blueprint import Blueprint, Layout, lay_out
from linmod.formula.values import Matrix, Value
from linmod.frames.factor import Factor
from linmod.frozen import Frozen
from linmod.solve.design import Origin
from linmod.solve.panels import times
from linmod.solve.solution import solve

MAX_PARAMETERS = 25_000
MAX_ENTRIES = 6000**2  # parameters × columns: some fifteen such arrays are held at once, which makes 4.5 GB
type Cell = tuple[tuple[str, int], ...]


class Overparametrised(Frozen):
    """In an interaction the last factor varies fastest, as in SAS."""

    blueprint: Blueprint
    rows: np.ndarray  # L of each parameter, for the solution in which the redundant ones are zero
    pivots: np.ndarray  # the parameters that are not redundant
    form: np.ndarray  # for each pivot, the function that it estimates of the parameters times their `units`
    units: np.ndarray
    noise: float

    @cached_property
    def _variables(self) -> list[frozenset[str]]:
        return [frozenset(layout.term) for layout in self.blueprint.layouts]

    def columns_of(self, terms: Iterable[int]) -> np.ndarray:
        """The parameters of the terms at some positions; -1 is the intercept."""
        layouts = self.blueprint.layouts
        return np.array([j for i in terms for j in (layouts[i].columns if i >= 0 else [0])], dtype=np.intp)

    def functions_on(self, columns: np.ndarray) -> np.ndarray:
        """A basis, as rows, of the estimable functions that involve only some parameters."""
        inside = np.zeros(len(self.units), dtype=bool)
        inside[columns] = True
        wanted = inside[self.pivots]
        form = self.form[wanted]
        functions, unwanted = form[:, columns] * self.units[columns], form[:, form.any(axis=0) & ~inside]
        if not unwanted.size:
            return functions
        basis, sizes, _ = np.linalg.svd(unwanted, full_matrices=len(unwanted) > unwanted.shape[1])
        return basis[:, np.count_nonzero(sizes > self.noise) :].T @ functions

    def hypothesis(self, position: int, kind: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some parameters, the functions of them that a term's test is net of, and the functions that it tests."""
        variables, factors = self._variables[position], self.blueprint.codings.keys()
        # For SAS, x:a contains x but not a. For type II, R's users expect it to contain both.
        outer = [i for i, other in enumerate(self._variables) if variables < other]
        outer = [i for i in outer if kind == 2 or self._variables[i] - variables <= factors]
        size, columns = len(self.blueprint.layouts[position].columns), self.columns_of([position, *outer])
        own = self.functions_on(columns)
        if not outer:
            return columns, own[:0], own
        of_outer = self.functions_on(columns[size:])
        given = np.pad(of_outer, [(0, 0), (size, 0)])
        overlap = (own / self.units[columns]) @ (given / self.units[columns]).T
        own = np.linalg.qr(overlap, mode="complete")[0][:, len(given) :].T @ own
        return columns, given if kind == 2 else given[:0], own


def overparametrise(fit: Fit) -> Overparametrised:
    """With absorbed factors there is an intercept among the parameters, which stands for them and has no estimate."""
    if fit.absorbed:
        full = overparametrise(_with_intercept(fit))
        return replace(full, rows=full.rows[:, 1:])
    twin, mixing = _twin(fit.blueprint)
    relations, norms = dependencies(fit.solution)
    in_kept = times(relations, mixing) if twin.codings else relations
    sizes = norms[fit.solution.kept, None]
    units = _common_units(twin, np.linalg.norm(sizes * in_kept, axis=0))
    own_units = np.where(mixing != 0, units, 0.0).max(axis=1, initial=0.0)
    own_units = np.where(own_units > 0, own_units, norms)
    kept_units = own_units[fit.solution.kept, None]
    both = np.hstack([in_kept, relations])
    del mixing, in_kept, relations  # each is as large as the triangle
    both /= np.concatenate([units, own_units])
    both *= kept_units
    reduced, pivots = echelon(both, twin.width, noise := relation_noise(fit.solution))
    del both
    rows = np.zeros((twin.width, fit.blueprint.width))
    rows[pivots] = reduced[:, twin.width :] * own_units / units[pivots, None]
    return Overparametrised(twin, rows, pivots, reduced[:, : twin.width], units, noise)


def _with_intercept(fit: Fit) -> Fit:
    """The columns are centred, so the constant is orthogonal to them all."""
    old, triangle = fit.blueprint, fit.triangle
    terms = replace(old.terms, intercept=True, absorbed=())
    blueprint = old.laid_out(terms, [layout.indicators for layout in old.layouts])
    padded: dict[str, Any] = {name: np.pad(getattr(triangle, name), (1, 0)) for name in ("r", "shift", "error")}
    padded["r"][0, 0] = triangle.weight_sum**0.5
    if triangle.origins:
        padded |= {"origins": [Origin(), *triangle.origins], "storage": np.pad(triangle.storage, (1, 0))}
    solution = solve(replace(triangle, intercept=True, **padded))
    return replace(fit, blueprint=blueprint, solution=solution, absorbed=None)


def _common_units(twin: Blueprint, sizes: np.ndarray) -> np.ndarray:
    """One size for all the columns that have the same numeric part, so that scaling leaves the factors' ones intact."""
    keys: list[Cell] = [()] * twin.terms.intercept
    for layout in twin.layouts:
        keys += [tuple(part for part in cell if part[0] not in twin.codings) for cell in _cells(twin, layout)]
    largest = dict(sorted(zip(keys, sizes.tolist()), key=lambda item: item[1]))
    return np.array([largest[key] or 1.0 for key in keys])


def _twin(blueprint: Blueprint) -> tuple[Blueprint, np.ndarray]:
    """Z's blueprint, and A. A term that X does not span in full, such as C(a, poly, 1), keeps its own columns."""
    if not blueprint.codings:
        _check_size(blueprint.width, blueprint.width)
        return blueprint, np.eye(blueprint.width)
    twin = _with_indicators(blueprint, [frozenset(blueprint.codings) & set(term) for term in blueprint.terms.terms])
    _check_size(twin.width, blueprint.width)
    values, count = _probe(twin)
    x, z = (one.design(values, count).block().T for one in (blueprint, twin))
    scale = abs(x).max(axis=0)
    reduced, pivots = echelon(np.hstack([x / scale, z]), blueprint.width)
    mixing = np.zeros((blueprint.width, twin.width))
    mixing[pivots] = reduced[:, blueprint.width :] / scale[pivots, None]
    outside = abs(times(x, mixing) - z).max(axis=0) > NOISE
    if not outside.any():
        return twin, mixing
    indicators, parts = [], [mixing[:, : int(blueprint.terms.intercept)]]
    for old, new in zip(blueprint.layouts, twin.layouts):
        partial, sizes = outside[new.columns].any(), blueprint.sizes(old)
        indicators.append(old.indicators if partial else new.indicators)
        own = np.reshape(old.columns, sizes, order="F").ravel()
        parts.append((np.arange(blueprint.width)[:, None] == own) if partial else mixing[:, new.columns])
    return _with_indicators(blueprint, indicators), np.hstack(parts)


def _check_size(parameters: int, columns: int) -> None:
    if parameters > (limit := min(MAX_PARAMETERS, MAX_ENTRIES // max(columns, 1))):
        raise DataError(
            f"With a parameter for every cell, this model has {parameters:,}, and the limit for SAS's solution and "
            f"types II and III is {limit:,} for its {columns:,} columns. Drop the highest interactions, absorb a "
            "wide factor as in y ~ x | g, or use anova(type=1)."
        )


def _with_indicators(blueprint: Blueprint, indicators: list[frozenset[str]]) -> Blueprint:
    layouts, width = lay_out(blueprint.terms, blueprint.shapes, blueprint.codings, indicators)
    return replace(blueprint, layouts=[layout._replace(term=layout.term[::-1]) for layout in layouts], width=width)


def _probe(twin: Blueprint) -> tuple[dict[str, Value], int]:
    """For each column of Z, a row in which it is 1. Other factors are at their first level, and other numbers 0."""
    distinct: dict[Cell, None] = {(): None}
    for layout in twin.layouts:
        for cell in _cells(twin, layout):
            distinct[tuple((label, place) for label, place in cell if place or label not in twin.codings)] = None
    picks = {label: np.full(len(distinct), -1) for label in twin.terms.predictors}
    for row, cell in enumerate(distinct):
        for label, place in cell:
            picks[label][row] = place
    values: dict[str, Value] = {}
    for label, pick in picks.items():
        if isinstance(shape := twin.shapes[label], list):
            values[label] = Matrix((np.arange(len(shape))[:, None] == pick).astype(float), shape)
        else:
            values[label] = Factor(np.maximum(pick, 0), twin.codings[label].levels)
    return values, len(distinct)


def _cells(twin: Blueprint, layout: Layout) -> Iterable[Cell]:
    """For each column of a term, the level or the column of each of its variables."""
    places = [[(label, i) for i in range(size)] for label, size in zip(layout.term, twin.sizes(layout))]
    return itertools.product(*places[::-1])
