"""One fit of a path as its figures. The rest of the path is not kept: on wide data it would span the rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from linmod.analyses.shrinkage import methods
from linmod.analyses.shrinkage.choice import Scores
from linmod.analyses.shrinkage.components import Components
from linmod.analyses.shrinkage.penalty_factors import PenaltyFactors
from linmod.analyses.shrinkage.trace import Trace
from linmod.fit.digest import Digest
from linmod.formula.blueprint import Blueprint
from linmod.storage.codecs import expect

METHODS = {
    method.name: method
    for method in (methods.Ridge, methods.Lasso, methods.ElasticNet, methods.Lars, methods.Pcr, methods.Pls)
}
SETTINGS = ("penalty_factor", "alpha", "refit", "components")


class Chosen(NamedTuple):
    trace: Trace
    position: int
    choice: Scores | None


def chosen_as_figures(trace: Trace, position: int, choice: Scores | None) -> dict[str, Any]:
    one, tuning = slice(position, position + 1), trace.grid[position].item()
    figures = {name: getattr(trace, name) for name in ("nobs", "dropped", "mean", "total_ss", "centre")}
    figures |= {"variance": trace.variance, "df_least_squares": trace.df_least_squares, "slopes": trace.slopes(one)}
    figures |= {name: getattr(trace, name)[one] for name in ("df", "rss", "standardized")}
    figures |= {
        name: getattr(trace, name)[one] if trace.has_std_errors else None for name in ("unit_errors", "inflation")
    }
    figures["directions"] = (
        Components.of(trace, tuning) if isinstance(trace.method, methods.Pcr | methods.Pls) else None
    )
    settings = {name: vars(trace.method).get(name) for name in SETTINGS}
    found = {"method": trace.method.name, "scale": trace.scale, "tuning": tuning, "figures": figures}
    return found | settings | {"choice": choice and _scores_as_figures(choice)}


def _scores_as_figures(choice: Scores) -> dict[str, Any]:
    path = choice.trace
    moves = path.moves if isinstance(path.method, methods.Lars) else None
    return choice.__getstate__() | {"grid": path.grid, "df": path.df, "moves": moves}


def chosen_from_figures(blueprint: Blueprint, rows: Digest, stored: dict[str, Any]) -> Chosen:
    kind, figures, tuning = METHODS[stored["method"]], stored["figures"], stored["tuning"]
    if factors := stored["penalty_factor"]:
        stored["penalty_factor"] = PenaltyFactors(blueprint, **factors)
    method = kind(**{name: stored[name] for name in getattr(kind, "__match_args__", ())})
    _check_figures(blueprint, figures, method, tuning)
    trace = Trace(blueprint, rows, method, np.array([tuning]), stored["scale"], None, figures)
    if (choice := stored["choice"]) is None:
        return Chosen(trace, 0, None)
    grid, along = choice.pop("grid"), {"nobs": trace.nobs, "df": choice.pop("df"), "moves": choice.pop("moves")}
    lengths = {len(part) for part in (grid, along["df"], choice["score"], choice["std_error"]) if part is not None}
    expect(len(lengths) == 1, "its scores do not fit their grid")
    path = replace(trace, given=grid if method.penalised else grid.astype(int), saved=along)
    return Chosen(trace, 0, Scores(path, tuning=tuning, **choice))


def _check_figures(blueprint: Blueprint, figures: dict[str, Any], method: methods.Method, tuning: float) -> None:
    p = blueprint.width - blueprint.terms.intercept
    shapes = {"df": (1,), "rss": (1,), "slopes": (1, p), "standardized": (1, p)}
    if isinstance(method, methods.Ridge | methods.Pcr):
        shapes |= {"unit_errors": (1, blueprint.width), "inflation": (1, p)}
    found = [np.shape(figures[name]) == shape for name, shape in shapes.items()]
    found.append(tuple(map(len, figures["centre"])) == (p + 2, p + 1))
    if isinstance(method, methods.Pcr | methods.Pls):
        own = figures["directions"]
        found.append(
            {own.weights.shape, own.rotations.shape, own.covariances.shape, (len(own.effects), p)} == {(tuning, p)}
        )
    if isinstance(method, methods.Pcr) and method.components is not None:
        found.append(len(method.components) >= tuning and min(method.components) > 0)
    expect(all(found), "its arrays do not fit its formula")
