"""Cross-validation of least squares on chunks: a pass for the triangle of each fold, and one for its errors."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from linmod.errors import LinmodError
from linmod.fit import Fit, Sample, over_design
from linmod.fit.chunk_folds import Errors, held_out_errors, relearned, survey
from linmod.fit.dealing import Dealer, is_leave_one_out, with_dealer
from linmod.fit.relearning import learns_from_rows
from linmod.solve.design import Design
from linmod.solve.routes import triangulate
from linmod.solve.solution import Solution, solve
from linmod.solve.triangle import Triangle


def errors_in_chunks(fit: Fit, folds: Any, groups: Any, seed: int, repeat_search: bool) -> Errors:
    if repeat_search and fit.search is not None:
        raise LinmodError(
            "Repeating a search in each fold needs every row in memory, and this model was fitted in chunks. "
            "repeat_search=False holds its terms fixed, which gives too small an error."
        )
    if is_leave_one_out(folds, groups, learns=False):
        raise LinmodError(
            "Leave-one-out needs every row in memory, and this model was fitted in chunks. Use folds=10, or .press."
        )
    return with_dealer(fit, fit.nobs, folds, seed, groups, functools.partial(_errors, fit))


def _errors(fit: Fit, dealer: Dealer) -> Errors:
    triangles, lone = survey(dealer, _triangles)
    if learns_from_rows(fit.blueprint):
        trained = relearned(dealer, list(triangles), _triangle)
    else:
        trained = {fold: (fit.blueprint, rest) for fold, rest in zip(triangles, _others(list(triangles.values())))}
    models = {fold: (own, functools.partial(_predict, solve(rest))) for fold, (own, rest) in trained.items()}
    return held_out_errors(dealer, models, lone, fit.nobs)


def _triangle(sample: Sample) -> Triangle:
    return triangulate(sample.problem, to_merge=True)


def _triangles(sample: Sample, parts: list[np.ndarray]) -> list[Triangle]:
    return [_triangle(Sample(sample.blueprint, sample.frame.take(rows))) for rows in parts]


def _others(parts: list[Triangle], outside: Triangle | None = None) -> Iterator[Triangle]:
    """For each part, all the others merged. Halving keeps the merges few."""
    if outside and len(parts) == 1:
        yield outside
        return
    halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    for own, other in (halves, halves[::-1]):
        yield from _others(own, functools.reduce(Triangle.merge, [*other, outside] if outside else other))


def _predict(solution: Solution, design: Design) -> np.ndarray:
    value, _, possible = over_design(solution, design, None)
    return np.where(possible, value, np.nan)
