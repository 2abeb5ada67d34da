"""F tests on a reference grid: that some means are equal, and that each variable or interaction has no effect."""

import itertools
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.f_report import LabelledTests
from linmod.analyses.lsmeans.means import Means, index_of
from linmod.analyses.lsmeans.reference_grid import ReferenceGrid, make_grid
from linmod.analyses.lsmeans.slopes import derivatives, steps_for
from linmod.analyses.lsmeans.variables import Predictors
from linmod.errors import DataError, LinmodError
from linmod.fit import Fit, combined, estimable, f_tests, shifted, warn_if_perfect
from linmod.formula.syntax import MAX_TERMS
from linmod.frames.factor import cells_of
from linmod.solve.design import rows_by_code


class Slices(LabelledTests):
    """A test for each group of some means."""

    means: Means


class EffectTests(LabelledTests):
    """A test for each set of variables that some term brings together."""

    fit: Fit
    at: dict[str, Any]
    partial: list[str]  # the effects of which some or all is not estimable


def slices_of(means: Means) -> Slices:
    if (groups := means.groups) and max(map(len, groups)) < 2:
        raise LinmodError("There is nothing to compare: each group has a single mean.")
    functions = [means.functions[group] for group in groups]
    tests = f_tests.of_sets(means.fit, (_against_first(rows[~np.isnan(rows).any(axis=1)]) for rows in functions))
    firsts = [group[0] for group in groups]
    levels = means.by_levels(np.array(firsts))
    return Slices.of_parent(
        tests, means=means, index=index_of(levels) if levels else pd.Index([":".join(means.effect)])
    )


def _against_first(rows: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    pairs = np.empty((*rows[1:].shape[:-1], 2, rows.shape[-1]))
    pairs[..., 0, :], pairs[..., 1, :] = rows[1:], rows[:1]
    return combined(np.array([[1.0, -1.0]]), pairs)[..., 0, :]


def effect_tests(fit: Fit, at: Any) -> EffectTests:
    """A factor's levels are compared, a covariate's slope is tested, and an interaction does both."""
    warn_if_perfect(fit)
    predictors = Predictors(fit)
    grid = make_grid(fit, predictors.on_grid(list(dict.fromkeys(predictors.factors.values())), at))
    read = [grid.with_parents(predictors.read_by(term, grid.variables)) for term in fit.terms.terms]
    readers: dict[str, set[int]] = defaultdict(set)  # the terms that read each variable
    for position, names in enumerate(read):
        for name in names:
            readers[name].add(position)
    parents = grid.parents | _parents_of_covariates(grid, readers)
    effects = _effects(read, parents)
    covariates = [name for name in dict.fromkeys(itertools.chain(*effects)) if not grid.variables.is_factor(name)]
    steps = steps_for(fit, covariates)
    sets = []
    for effect in effects:
        own = sorted(set.union(*(readers[name] for name in effect)))  # every other term cancels
        narrowed = replace(grid, layouts=[grid.layouts[position] for position in own])
        sets.append(_contrasts(narrowed, parents, effect, {name: steps[name] for name in effect if name in steps}))
    tests, labels = f_tests.of_sets(fit, sets), np.array([":".join(effect) for effect in effects], dtype=object)
    whole = [estimable(fit.solution, shifted(fit.solution, rows[:, :-1])).all() for rows in sets]
    partial = [label for label, known in zip(labels, whole) if not known]
    shown = tests.df > 0
    held = {name: predictors.shown(name, value) for name, value in grid.variables.fixed.items()}
    return EffectTests.of_parent(tests.only(shown), fit=fit, index=pd.Index(labels[shown]), at=held, partial=partial)


def _parents_of_covariates(grid: ReferenceGrid, terms: dict[str, set[int]]) -> dict[str, list[str]]:
    """In a + a:x, x is nested in a: the formula never has it alone."""
    factors = list(filter(grid.variables.is_factor, terms))
    return {name: [one for one in factors if own < terms[one]] for name, own in terms.items() if name not in factors}


def _effects(read: list[list[str]], parents: dict[str, list[str]]) -> list[tuple[str, ...]]:
    """Every part of every term, the smallest first. What is nested comes only with its parents."""
    if (count := sum(2 ** len(names) for names in read)) > MAX_TERMS:
        raise DataError(f"The terms have {count:,} parts to test, and the limit is {MAX_TERMS:,}. Use anova(type=3).")
    order = list(dict.fromkeys(itertools.chain(*read)))
    found: dict[tuple[str, ...], None] = {}
    for size, names in itertools.product(range(1, max(map(len, read), default=0) + 1), read):
        parts = itertools.combinations(sorted(names, key=order.index), size)
        found |= {part: None for part in parts if all(set(parents.get(name, ())) <= set(part) for name in part)}
    return list(found)


def _contrasts(
    grid: ReferenceGrid, nesting: dict[str, list[str]], effect: tuple[str, ...], along: dict[str, float | None]
) -> np.ndarray:
    """Rows [L offset] that are all zero if the effect is absent. What is nested is tested within its parents."""
    factors = [name for name in effect if name not in along]
    parents = [name for name in factors if any(name in nesting.get(other, ()) for other in effect)]
    compared = [name for name in factors if name not in parents]
    cells, count = grid.existing([*compared, *parents])
    rows = derivatives(grid, cells, count, along, compared)
    found = [rows[:0]]
    nests, some_cell = cells_of([cells[name] for name in parents], count)
    for group in rows_by_code(nests, len(some_cell)):
        sizes = [len(set(cells[name][group].tolist())) for name in compared]
        table = rows[group].reshape(*sizes[::-1], -1)
        for axis in range(len(sizes)):
            table = _against_first(table.swapaxes(0, axis)).swapaxes(0, axis)
        found.append(table.reshape(-1, rows.shape[1]))
    return np.vstack(found)
