"""Least-squares means and slopes: predictions, or their derivatives, averaged over the levels of the other factors."""

import re
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.analyses.lsmeans.reference_grid import ReferenceGrid, Weights, make_grid
from linmod.analyses.lsmeans.scales import MeansType, Scale, scale_of
from linmod.analyses.lsmeans.slopes import derivatives, steps_for
from linmod.analyses.lsmeans.variables import Predictors
from linmod.errors import DataError, LinmodError, check_choice, listing, warn
from linmod.fit import Fit, estimate, estimate_columns, multiplier, warn_if_perfect
from linmod.frames.factor import level_text
from linmod.frozen import Frozen

MAX_MEANS = 20_000
OVERALL = "overall"


class Averaging(NamedTuple):
    """What became of the variables that a table of means does not show."""

    over: list[str]
    weights: str
    at: dict[str, Any]
    nesting: dict[str, list[str]]
    interactions: list[str]  # the terms by which the effect depends on them


class Means(Frozen):
    """A mean for each combination of `effect` and `by`, the first variable fastest."""

    fit: Fit
    effect: list[str]
    by: list[str]
    positions: dict[str, np.ndarray]  # of each mean's level, for each variable
    labels: dict[str, list[str]]  # the same as text
    functions: np.ndarray  # L, and in a last column the offset
    rows: pd.DataFrame
    level: float
    averaging: Averaging | None = None  # None for the raw means of the data
    scale: Scale | None = None  # to which `rows` have been taken back
    slope: str | None = None  # the covariate, if these are its slopes

    def by_levels(self, rows: np.ndarray) -> dict[str, list[Any]]:
        """The groups of some means, as an index has them."""
        levels = {name: self.rows.index.get_level_values(name).to_numpy() for name in self.by}
        return {name: own[rows].tolist() for name, own in levels.items()}

    @property
    def response_name(self) -> str:
        return self.scale.name if self.scale else self.fit.response_name

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """The means of each combination of `by`."""
        changes = sum((np.diff(self.positions[name]) != 0 for name in self.by), np.zeros(len(self.rows) - 1))
        return np.split(np.arange(len(self.rows)), changes.nonzero()[0] + 1)

    @cached_property
    def names(self) -> list[str]:
        """Each mean's levels of the effect."""
        names = [" ".join(levels) for levels in zip(*(self.labels[name] for name in self.effect))]
        return names or [OVERALL] * len(self.rows)

    def operands(self, names: list[str]) -> list[str]:
        """Its levels of some variables, fit to stand beside a minus sign, as emmeans writes them: `cyl4`, `(35-44)`."""
        parts = []
        for name in names:
            numeric = all(re.fullmatch(r"-?[\d.]+(e[+-]?\d+)?", label) for label in self.labels[name])
            parts.append([name * numeric + label for label in self.labels[name]])
        return [f"({text})" if re.search(r"[-+*/]", text) else text for text in map(" ".join, zip(*parts))]


def lsmeans(fit: Fit, effect: Any, by: Any, at: Any, level: float, weights: Weights, kind: MeansType) -> Means:
    check_choice("type", kind, MeansType)
    scale = scale_of(fit.blueprint.spec) if kind == "response" else None
    return _on_grid(fit, Predictors(fit), effect, by, at, level, weights, scale=scale)


def slopes(fit: Fit, effect: Any, var: Any, by: Any, at: Any, level: float, weights: Weights) -> Means:
    predictors = Predictors(fit)
    return _on_grid(fit, predictors, effect, by, at, level, weights, slope=predictors.resolve(var))


def _on_grid(
    fit: Fit,
    predictors: Predictors,
    effect: Any,
    by: Any,
    at: Any,
    level: float,
    weights: Weights,
    scale: Scale | None = None,
    slope: str | None = None,
) -> Means:
    overall = isinstance(effect, str) and effect.strip() == "1"
    effect, by = [] if overall else predictors.split(effect), [] if by is None else predictors.split(by)
    if not (effect or overall) or len({*effect, *by}) < len(effect) + len(by):
        raise LinmodError("Name one or more variables as the effect, or '1', and none twice in the effect and by=.")
    grid = make_grid(fit, predictors.on_grid([*effect, *by], at), weights)
    variables = grid.variables
    if slope and (variables.is_factor(slope) or slope not in variables.fixed | variables.varying):
        raise LinmodError(f"var must be a numeric predictor, but the model has {slope} as a factor. Use lsmeans().")
    by = [name for name in grid.with_parents(by) if name not in effect]
    effect = [name for name in grid.with_parents(effect) if name not in by]
    cells, count = grid.existing([*effect, *by])
    if not 0 < count <= MAX_MEANS:
        raise DataError(f"{':'.join(cells)} has {count:,} means here, and must have from 1 to {MAX_MEANS:,}.")
    functions = derivatives(grid, cells, count, steps_for(fit, [slope] if slope else []))
    levels = {name: np.array(variables.varying[name].values)[place].tolist() for name, place in cells.items()}
    labels = {name: [level_text(predictors.shown(name, value)) for value in own] for name, own in levels.items()}
    rows = means_frame(fit, functions, index_of(levels), level, scale)
    held, averaged = predictors.hidden(variables, cells)
    interactions = _interactions(grid, predictors, effect, list(cells), slope)
    averaging = Averaging(averaged, weights, held, grid.parents, interactions)
    return Means(fit, effect, by, cells, labels, functions, rows, level, averaging, scale, slope)


def index_of(levels: dict[str, list[Any]]) -> pd.Index:
    if len(levels) < 2:
        return pd.Index(next(iter(levels.values()), [OVERALL]), name=next(iter(levels), None))
    # Five times quicker than from_arrays, and it keeps the levels in the model's order.
    distinct = [{value: i for i, value in enumerate(dict.fromkeys(own))} for own in levels.values()]
    codes = [list(map(position.__getitem__, own)) for position, own in zip(distinct, levels.values())]
    return pd.MultiIndex(list(map(list, distinct)), codes, names=list(levels), verify_integrity=False)


def means_frame(fit: Fit, functions: np.ndarray, index: pd.Index, level: float, scale: Scale | None) -> pd.DataFrame:
    warn_if_perfect(fit)
    found = estimate(fit, functions[:, :-1])
    offsets = functions[:, -1]
    mean = found.value + offsets
    if (lost := np.isnan(mean)).any():
        warn(
            f"The means of {listing(index[lost].tolist(), 5)} are not estimable, so they are NaN: they need an empty "
            "cell, or effects that the data cannot tell apart. See alias(), or fit fewer interactions."
        )
    columns = estimate_columns("mean", mean, found.std_error, multiplier(level, found.df), df=found.df)
    return pd.DataFrame(scale.back(columns) if scale else columns, index)


def _interactions(
    grid: ReferenceGrid, predictors: Predictors, effect: list[str], shown: list[str], slope: str | None
) -> list[str]:
    """As in emmeans, a factor's interaction with those nested in it does not count."""
    terms, found = grid.fit.terms, []
    nested = {inner for inner, outer in grid.parents.items() if not set(outer).isdisjoint(effect)}
    for label, term in zip(terms.labels, terms.terms):
        read = set(predictors.read_by(term, grid.variables))
        if (slope is None or slope in read) and not read.isdisjoint(effect) and read.difference(shown, nested, [slope]):
            found.append(label)
    return found
