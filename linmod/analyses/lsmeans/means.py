"""Least-squares means: predictions averaged with equal weights over the levels of the other factors."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.lsmeans.reference_grid import ReferenceGrid, make_grid
from linmod.analyses.lsmeans.variables import Predictors
from linmod.errors import DataError, LinmodError, listing, warn
from linmod.fit import Fit, estimate, estimates_frame, multiplier, warn_if_perfect
from linmod.frames.factor import level_text
from linmod.frozen import Frozen

MAX_MEANS = 20_000


class Means(Frozen):
    """A mean for each combination of `effect` and `by`, the first variable fastest."""

    fit: Fit
    effect: list[str]
    by: list[str]
    positions: dict[str, np.ndarray]  # of each mean's level, for each variable
    labels: dict[str, list[str]]  # the same as text
    functions: np.ndarray  # L
    offset: np.ndarray
    rows: pd.DataFrame
    level: float
    averaged: list[str]
    at: dict[str, Any]
    nesting: dict[str, list[str]]
    interactions: list[str]  # the terms by which the effect depends on something that the means do not show

    @property
    def groups(self) -> list[np.ndarray]:
        """The means of each combination of `by`."""
        changes = sum((np.diff(self.positions[name]) != 0 for name in self.by), np.zeros(len(self.rows) - 1))
        return np.split(np.arange(len(self.rows)), changes.nonzero()[0] + 1)

    @property
    def names(self) -> list[str]:
        """Each mean's levels of the effect."""
        return [" ".join(levels) for levels in zip(*(self.labels[name] for name in self.effect))]

    @property
    def operands(self) -> list[str]:
        """The same, fit to stand beside a minus sign, as emmeans writes them: `cyl4`, `(35-44)`."""
        parts = []
        for name in self.effect:
            numeric = all(re.fullmatch(r"-?[\d.]+(e[+-]?\d+)?", label) for label in self.labels[name])
            parts.append([name * numeric + label for label in self.labels[name]])
        return [f"({text})" if re.search(r"[-+*/]", text) else text for text in map(" ".join, zip(*parts))]


def lsmeans(fit: Fit, effect: Any, by: Any, at: Any, level: float) -> Means:
    if not isinstance(at, Mapping | None):
        raise LinmodError(f"at must be a dict of values by variable, such as {{'x': 2}}; got {type(at).__name__}.")
    half, predictors = multiplier(level, fit.covariance.df), Predictors(fit)
    effect, by = predictors.split(effect), [] if by is None else predictors.split(by)
    if not effect or len({*effect, *by}) < len(effect) + len(by):
        raise LinmodError("Name one or more variables as the effect, and none twice in the effect and by=.")
    grid = make_grid(fit, predictors.on_grid([*effect, *by], at or {}))
    varying = grid.variables.varying
    by = [name for name in grid.with_parents(by) if name not in effect]
    effect = [name for name in grid.with_parents(effect) if name not in by]
    cells, count = grid.cells([*effect, *by])
    exists = np.all([grid.shares(name, cells) > 0 for name in cells], axis=0)
    cells, count = {name: positions[exists] for name, positions in cells.items()}, int(exists.sum())
    if not 0 < count <= MAX_MEANS:
        raise DataError(f"{':'.join(cells)} has {count:,} means here, and must have from 1 to {MAX_MEANS:,}.")
    functions, offset = grid.functions(cells, count)
    levels = [np.array(varying[name].values)[positions].tolist() for name, positions in cells.items()]
    index = (
        pd.MultiIndex.from_arrays(levels, names=list(cells)) if len(cells) > 1 else pd.Index(levels[0], name=effect[0])
    )
    labels = {
        name: [level_text(predictors.shown(name, value)) for value in values] for name, values in zip(cells, levels)
    }
    warn_if_perfect(fit)
    found = estimate(fit, functions)
    mean = found.value + offset
    if lost := index[np.isnan(mean)].tolist():
        warn(
            f"The means of {listing(lost, 5)} are not estimable, so they are NaN: they need an empty "
            "cell, or effects that the data cannot tell apart. See alias(), or fit fewer interactions."
        )
    rows = estimates_frame(index, "mean", mean, found.std_error, half, df=fit.covariance.df)
    hidden = {name: own for name, own in varying.items() if name not in cells}
    averaged = [name for name, own in hidden.items() if len(own.values) > 1]
    at = grid.variables.fixed | {name: own.values[0] for name, own in hidden.items() if name not in averaged}
    at = {name: predictors.shown(name, value) for name, value in at.items()}
    hidden_terms = _interactions(grid, predictors, effect, list(cells))
    return Means(
        fit, effect, by, cells, labels, functions, offset, rows, level, averaged, at, grid.parents, hidden_terms
    )


def _interactions(grid: ReferenceGrid, predictors: Predictors, effect: list[str], shown: list[str]) -> list[str]:
    """As in emmeans, a factor's interaction with those nested in it does not count."""
    terms, found = grid.fit.terms, []
    nested = {inner for inner, outer in grid.parents.items() if not set(outer).isdisjoint(effect)}
    for label, term in zip(terms.labels, terms.terms):
        read: set[str] = set()
        for node in map(terms.variables.__getitem__, term):
            own = grid.variables.names.get(node.label)
            read.update([own] if own else filter(predictors.types.__contains__, node.names()))
        if not read.isdisjoint(effect) and read.difference(shown, nested):
            found.append(label)
    return found
