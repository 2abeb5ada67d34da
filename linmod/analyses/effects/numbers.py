"""Predictions along a variable. They are rows of L on the reference grid of LS-means."""

import contextlib
import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any, TypedDict

import numpy as np
import pandas as pd

from linmod.analyses.lsmeans.means import index_of, means_frame
from linmod.analyses.lsmeans.reference_grid import ReferenceGrid, make_grid
from linmod.analyses.lsmeans.scales import MeansType, Scale, scale_of
from linmod.analyses.lsmeans.variables import Predictors, Values, summaries_of, with_offset_as_term
from linmod.errors import DataError, LinmodError, check_choice, check_probability
from linmod.fit import Fit, OnRows, estimate_columns
from linmod.formula.learned import Levels, Moments
from linmod.frozen import Frozen

type OnDesign = Callable[[np.ndarray], np.ndarray]  # from rows of the design, for a model that has no covariance

POINTS, MAX_ROWS = 101, 20_000


class EffectSettings(TypedDict, total=False):
    by: str | None
    at: Mapping[str, Any] | None
    level: Annotated[float, 0.95]
    type: MeansType | None


class Curves(Frozen):
    """A row for each value of `x`, which runs fastest, and of the variables `by` which the curves differ."""

    model: OnRows
    x: str
    by: list[str]
    rows: pd.DataFrame
    continuous: bool  # x is a number or a date, with more than two values
    held: dict[str, Any]
    averaged: list[str]
    level: float | None  # None without a band
    scale: Scale | None  # to which the rows have been taken back

    @property
    def response_name(self) -> str:
        return self.scale.name if self.scale else self.model.response_name


def curves(model: OnRows, x: Any, settings: EffectSettings, predict: OnDesign | None = None) -> Curves:
    model = with_offset_as_term(model)
    predictors, by, at = Predictors(model), settings.get("by"), settings.get("at")
    check_probability("level", level := settings.get("level", 0.95))
    shown = [*predictors.split(x), *([] if by is None else predictors.split(by))]
    if not 0 < len(set(shown)) == len(shown) <= 2:
        raise LinmodError("An effect has one variable, or two different ones. To fix another, give its value in at=.")
    asked = predictors.asked(at)
    ranges = _ranges(predictors, shown, asked)
    grid = _holding_factors(predictors, make_grid(model, predictors.on_grid(shown, ranges | asked)), shown, asked)
    names, variables = grid.with_parents(shown), grid.variables
    cells, count = grid.existing(names)
    if not 0 < count <= MAX_ROWS:
        raise DataError(f"{':'.join(names)} has {count:,} values, and may have up to {MAX_ROWS:,}. Choose some in at=.")
    index = index_of({name: _as_given(variables.varying[name], cells[name]) for name in names})
    functions, scale = grid.functions(cells, count), _scale(model, settings.get("type"))
    if isinstance(model, Fit):
        rows = means_frame(model, functions, index, level, scale).rename(columns={"mean": "fit"})
    else:
        assert predict is not None
        design, offset = functions[:, :-1], functions[:, -1]
        values = _taken_back(predict(design) + offset, scale)
        rows = pd.DataFrame({"fit": values}, index)
    held, averaged = predictors.hidden(variables, names)
    held |= {node.label: variables.offset} if (node := model.blueprint.spec.offset) else {}
    along = variables.varying[names[0]]
    continuous = along.levels is None and len(along.values) > 2
    return Curves(model, names[0], names[1:], rows, continuous, held, averaged, None if predict else level, scale)


def _ranges(predictors: Predictors, shown: list[str], asked: Mapping[str, Any]) -> dict[str, Any]:
    """The first number runs over its range. A second stands at its mean, and one standard deviation to each side."""
    names = [name for name in shown if name not in asked and name not in predictors.factors.values()]
    found: dict[str, Any] = {}
    for name, summary in zip(names, summaries_of(predictors.fit, names) if names else []):
        if not isinstance(summary, Moments) or summary.has_two_values:
            continue
        if name == shown[0]:
            found[name] = np.linspace(summary.low, summary.high, POINTS)
        else:
            spread = summary.variance**0.5
            values = np.round(summary.mean + spread * np.arange(-1, 2), 1 - math.floor(math.log10(spread)))
            found[name] = values.clip(summary.low, summary.high)
    return found


def _holding_factors(
    predictors: Predictors, grid: ReferenceGrid, shown: list[str], asked: Mapping[str, Any]
) -> ReferenceGrid:
    """Each other factor stands at its commonest level. Nested ones cannot be set apart, so they stay averaged."""
    variables, shapes = grid.variables, predictors.fit.blueprint.shapes
    free = {*shown, *asked, *grid.parents, *itertools.chain.from_iterable(grid.parents.values())}
    counted = {name: shapes[label] for label, name in variables.names.items()}
    varying = dict(variables.varying)
    for name in filter(variables.is_factor, varying.keys() - free):
        levels = counted.get(name) or summaries_of(predictors.fit, [name])[0]
        assert isinstance(levels, Levels)
        counts = dict(zip(levels.names, levels.counts.tolist()))
        commonest = max(varying[name].values, key=lambda level: counts.get(level, 0))
        varying[name] = varying[name]._replace(values=[commonest])
    variables = replace(variables, varying=varying)
    return replace(grid, variables=variables, observed=grid.observed and replace(grid.observed, variables=variables))


def _as_given(own: Values, places: np.ndarray) -> list[Any]:
    values = np.array(own.values)[places]
    if own.type == "dates" and own.levels is None:
        return pd.to_datetime(np.round(values * 86_400), unit="s").tolist()
    if own.type == "durations" and own.levels is None:
        return pd.to_timedelta(values, unit="D").tolist()
    return (values == "TRUE" if own.type == "logicals" else values).tolist()


def _scale(model: OnRows, kind: MeansType | None) -> Scale | None:
    """By default that of y, if the response can be taken back to it."""
    if kind is None:
        with contextlib.suppress(LinmodError):
            return scale_of(model.blueprint.spec)
        return None
    check_choice("type", kind, MeansType)
    return scale_of(model.blueprint.spec) if kind == "response" else None


def _taken_back(values: np.ndarray, scale: Scale | None) -> np.ndarray:
    return scale.back(estimate_columns("fit", values, np.zeros(len(values)), 0.0))["fit"] if scale else values
