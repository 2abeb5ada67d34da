"""The fit along one column of the data, with the other columns held at typical values."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.analyses.predict import Request, predict
from linmod.errors import DataError, LinmodError, check_choice
from linmod.fit import Fit, Sample, over_design
from linmod.fit.covariance import NoErrorTerm
from linmod.fit.refusals import NotForThisModel
from linmod.formula.frame import numeric
from linmod.formula.spec import argument
from linmod.formula.syntax import Node
from linmod.formula.values import categories
from linmod.frames.factor import Factor, sort_levels
from linmod.frames.source import Source

GRID_POINTS, MOST_GROUPS, MOST_LEVELS = 100, 7, 30


class Variable(NamedTuple):
    """On the rows that the fit used. A factor's values are the positions of its levels."""

    name: str
    values: np.ndarray
    levels: list[str] | None = None
    dates: bool = False  # the values are days since 1970


class Profile(NamedTuple):
    x: Variable
    by: Variable | None
    held: list[str]
    y: np.ndarray  # the curve at each row plus its residual, which is the response itself if nothing is held
    grid: np.ndarray
    bands: list[pd.DataFrame]  # for each level of `by`: fit, lwr, upr; and new_lwr, new_upr where there are any


def data_columns(sample: Sample, nodes: Iterable[Node] | None = None) -> list[str]:
    """The columns of the data that some expressions read; by default, the predictors."""
    terms = sample.blueprint.terms
    nodes = map(terms.variables.__getitem__, terms.predictors) if nodes is None else nodes
    return list(dict.fromkeys(name for node in nodes for name in node.names() if name in sample.frame.source))


def read_variable(sample: Sample, x: Any, *, as_factor: bool = False) -> Variable:
    """A column, an expression, or one value for each row."""
    blueprint, used = sample.blueprint, sample.problem.used
    node, source = argument("x", x, sample.frame.source)
    assert node is not None
    evaluator = blueprint.evaluator(source)
    value = evaluator.variable(node)
    name = x if isinstance(x, str) else str(getattr(x, "name", None) or "x")
    if not as_factor and not isinstance(value, Factor):
        dates = node.kind == "name" and evaluator.types.get(node.value) == "dates"
        return Variable(name, numeric("x", node, value)[used], dates=dates)
    factor = categories(value)
    factor = factor.recode(sort_levels(factor.present(used), factor.order))
    return Variable(name, np.where(factor.codes < 0, np.nan, factor.codes)[used], list(factor.levels))


def along_one_column(fit: Fit, x: str | None, by: str | None, level: float) -> Profile:
    sample, blueprint = fit.sample("This plot"), fit.blueprint
    columns = data_columns(sample)
    coded = data_columns(sample, [fit.terms.variables[label] for label in blueprint.codings])
    x = next((name for name in columns if name not in coded), columns[0]) if x is None else x
    check_choice("x", x, columns)
    along, groups = _along(sample, x, coded), _groups(sample, [name for name in coded if name != x], by)
    offsets = data_columns(sample, blueprint.spec.offsets)
    rows = np.flatnonzero(sample.problem.used)
    data = {name: sample.frame.source.series(name).iloc[rows] for name in dict.fromkeys([*columns, *offsets])}
    smooth = {name for name in data if name not in coded and blueprint.types.get(name) == "numbers"}

    def hold(varying: Variable | None) -> tuple[dict[str, pd.Series], np.ndarray]:
        names = [name for name in data if name != x and not (varying and name == varying.name)]
        typical = _typical(fit, [_along(sample, name, coded) for name in names if name not in smooth])
        held = {
            name: pd.Series([data[name].mean()]) if name in smooth else data[name].iloc[[typical[name]]]
            for name in names
        }
        return held, _predicted(fit, data | held).to_numpy() + fit.residuals[rows] if held else sample.response[rows]

    held, y = hold(groups)
    if groups and by is None and np.isnan(y).any():  # as when a held factor is nested in it
        held, y = hold(groups := None)
    if x in smooth:
        grid = np.linspace(np.nanmin(along.values), np.nanmax(along.values), GRID_POINTS)
        steps = pd.Series(grid)
    else:
        picked = spread(along)
        grid, steps = along.values[picked], data[x].iloc[picked]
    strata = [{groups.name: data[groups.name].iloc[[row]]} for row in spread(groups)] if groups else [{}]
    weight = None if sample.frame.weights is None else float(sample.frame.weights[rows].mean())
    bands = [_bands(fit, {x: steps} | held | stratum, level, weight) for stratum in strata]
    if all(band["fit"].isna().all() for band in bands):
        raise DataError(
            f"{x} cannot vary while {', '.join(held)} stay fixed: they are aliased. Drop one from the model."
        )
    return Profile(along, groups, list(held), y, grid, bands)


def _along(sample: Sample, x: str, coded: list[str]) -> Variable:
    """Numbers that the model takes as a factor are drawn as one, unless they are many, as under cut()."""
    along = read_variable(sample, x)
    few = x in coded and len(pd.unique(along.values)) <= MOST_LEVELS
    return read_variable(sample, x, as_factor=True) if few else along


def _groups(sample: Sample, factors: list[str], by: str | None) -> Variable | None:
    """The factor asked for, or else the first that has few enough levels."""
    if by is not None:
        check_choice("by", by, factors or [None])
    for name in factors if by is None else [by]:
        groups = read_variable(sample, name, as_factor=True)
        if len(groups.levels or ()) <= MOST_GROUPS and not np.isnan(groups.values).any():
            return groups
    if by is not None:
        raise LinmodError(f"{by} has missing values, or more than {MOST_GROUPS} levels. Choose another by=.")
    return None


def _typical(fit: Fit, columns: list[Variable]) -> dict[str, int]:
    """For each column, a row at its commonest level or its median. With aliasing, the levels must occur together."""
    rows, found = np.arange(fit.nobs), {}
    for column in columns:
        values = column.values[rows]
        if column.levels:
            codes = np.nan_to_num(values, nan=len(column.levels)).astype(int)
            commonest = rows[codes == np.bincount(codes).argmax()]
            found[column.name], rows = commonest[0], commonest if fit.solution.aliased.any() else rows
        else:
            found[column.name] = rows[np.argsort(values)[np.isfinite(values).sum() // 2]]
    return found


def spread(column: Variable) -> np.ndarray:
    """A row for each distinct value, in order; or for some of them, evenly spread."""
    distinct, rows = np.unique(column.values, return_index=True)
    distinct, rows = distinct[~np.isnan(distinct)], rows[~np.isnan(distinct)]
    if column.levels or len(rows) <= GRID_POINTS:
        return rows
    evenly = np.linspace(distinct.min(), distinct.max(), GRID_POINTS)
    return rows.take(np.unique(distinct.searchsorted(evenly)))


def _predicted(fit: Fit, columns: dict[str, pd.Series], **options: Any) -> Any:
    """Columns of one value are repeated. What cannot be estimated is left blank, without a warning."""
    n = max(map(len, columns.values()))
    frame = {name: (series.repeat(n) if len(series) == 1 else series).array for name, series in columns.items()}
    rows = fit.blueprint.new_rows(Source(pd.DataFrame(frame, copy=False)))
    if fit.rank < fit.blueprint.width:
        rows = rows._replace(complete=rows.complete & over_design(fit.solution, rows.design, None)[2])
    return predict(fit, rows, Request(**options))


def _bands(fit: Fit, columns: dict[str, pd.Series], level: float, weight: float | None) -> pd.DataFrame:
    bands = _predicted(fit, columns, interval="confidence", level=level)
    try:
        new = _predicted(fit, columns, interval="prediction", level=level, weights=weight)
    except NoErrorTerm, NotForThisModel:
        return bands
    return bands.assign(new_lwr=new["lwr"], new_upr=new["upr"])
