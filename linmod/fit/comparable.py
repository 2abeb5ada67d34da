"""Whether models can be compared: the same rows, response and weights, and for an F test one within the other."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linmod.errors import LinmodError
from linmod.fit.core import Fit
from linmod.fit.digest import Digest, NeedsRows
from linmod.fit.lazy_tables import SAME_RSS, in_step, on_rows_of
from linmod.fit.sample import Sample
from linmod.formula.blueprint import Blueprint
from linmod.solve.problem import Problem
from linmod.solve.routes import triangulate
from linmod.solve.solution import Solution, solve
from linmod.solve.triangle import Triangle
from linmod.solve.within import Within

SAME_SUM = 1e-9  # how closely sums over the same rows agree, whatever their order
SAME_VALUE = 1e-13  # allows for a response computed in two ways
SPREAD_NOISE = 1e-20  # the share of the total sum of squares that rounding can leave to an exact fit
MEAN_NOISE = 1e-26  # the same for the sum of squares of the mean
MIXTURE_NOISE = 1e-12  # the same once a mixture of columns is added to the response


def check_same_rows(fits: Sequence[Fit]) -> None:
    if fault := first_difference(fits):
        raise LinmodError(fault)


def first_difference(fits: Sequence[Fit]) -> str | None:
    first = fits[0].plain
    for number, fit in enumerate(fits[1:], 2):
        if fault := _difference(first, fit.plain):
            _check_unchanged(first, fit)
            return f"Models 1 and {number} cannot be compared: {fault}"
    return None


def _check_unchanged(*fits: Fit) -> None:
    """The fault may be that the data were edited."""
    for fit in fits:
        if fit.rows.in_memory:
            fit.rows.head().check_unchanged()


def _difference(one: Fit, other: Fit) -> str | None:
    rows = (
        f"they were fitted to different rows ({one.nobs} and {other.nobs} of them). "
        "Fit both to the rows that are complete for all their variables, as data.dropna(subset=[...]) gives."
    )
    response = f"their responses differ ({one.response_name} and {other.response_name}). Fit both to the same one."
    weights = "their weights differ. Fit both with the same weights."
    if one.nobs != other.nobs:
        return rows
    if not in_step(one, other):
        a, b = one.triangle, other.triangle
        if one.response_name != other.response_name:
            return response
        if not math.isclose(a.weight_sum, b.weight_sum, rel_tol=SAME_SUM):
            return weights
        if _offsets(one) != _offsets(other):  # the triangles hold the response less the offset
            return None
        spread = (one.model_ss + one.rss) ** 0.5 / a.weight_sum
        return None if math.isclose(one.y_mean, other.y_mean, rel_tol=SAME_SUM, abs_tol=SAME_SUM * spread) else rows
    left, right = one.rows.sample("anova"), other.rows.sample("anova")
    if left.frame is right.frame:
        return None
    used = left.problem.used_rows, right.problem.used_rows
    if not _alike(left.response[used[0]], right.response[used[1]]):
        if one.response_name != other.response_name:
            return response
        return f"their rows hold other values of {one.response_name}, or are in another order. Fit both to one frame."
    if left.frame.source.index.equals(right.frame.source.index) and not np.array_equal(
        left.problem.used, right.problem.used
    ):
        return rows
    given = [np.ones(1) if s.frame.weights is None else s.frame.weights[u] for s, u in zip((left, right), used)]
    return None if _alike(*given) else weights


def _offsets(fit: Fit) -> list[str]:
    return [node.label for node in fit.blueprint.spec.offsets]


def _alike(a: np.ndarray, b: np.ndarray) -> bool:
    return np.array_equal(a, b) or np.allclose(a, b, rtol=SAME_VALUE, atol=0)


def have_same_mean(fits: Sequence[Fit]) -> bool:
    """Whether models of the same rows have the same columns and offset, as their REML likelihoods need."""
    first, *others = (fit.plain.triangle.unshifted() for fit in fits)
    lengths = np.linalg.norm(first, axis=0)
    margin = SAME_SUM * np.outer(lengths, lengths)
    return all(r.shape == first.shape and (abs(r.T @ r - first.T @ first) <= margin).all() for r in others)


def check_nested(one: Fit, other: Fit) -> None:
    small, large = sorted([one.plain, other.plain], key=lambda fit: fit.rank)
    if small is not large and not _within(on_rows_of(small, large), large):
        _check_unchanged(small, large)
        raise LinmodError(
            f"The models {small.terms.text} and {large.terms.text} are not nested: neither is a special case of the "
            "other, so an F test does not apply. Use linmod.compare, or test each against a model that holds both."
        )


def _within(small: Fit, large: Fit) -> bool:
    """Whether the larger model keeps its RSS when given the smaller's offset and a mixture of its columns to absorb."""
    noise = SPREAD_NOISE * (large.model_ss + large.rss) + MEAN_NOISE * large.y_mean**2 * large.triangle.weight_sum
    if isinstance(small.rows, Digest) or isinstance(large.rows, Digest):
        return _is_submodel(small, large, noise)
    size = (max(small.rss, 1e14 * noise) or 1.0) ** 0.5
    mixture = small.solution.root @ np.cos(np.arange(small.solution.rank) + 0.5) * size
    if small.rows.in_memory and large.rows.in_memory:
        inner, outer = (fit.rows.sample("anova") for fit in (small, large))
        triangle = triangulate(_mixed(inner, outer, mixture, small.solution))
    elif small.absorbed:
        raise LinmodError("A model that absorbs factors cannot be tested against a larger one fitted in chunks.")
    else:
        columns = small.blueprint.spec.names
        probe = functools.partial(_probe, small.blueprint, small.solution, mixture)
        triangle, rss = large.merged(probe, _merged, columns)
        if not math.isclose(rss, small.rss, rel_tol=SAME_RSS, abs_tol=noise):
            raise LinmodError("The models cannot be compared: they were fitted to different rows. Use one table.")
    return math.isclose(
        solve(triangle).rss, large.rss, rel_tol=SAME_RSS, abs_tol=noise + MIXTURE_NOISE * triangle.total_ss
    )


def _is_submodel(small: Fit, large: Fit, noise: float) -> bool:
    """Without rows, the terms must show it. That the larger's triangle gives the smaller's RSS vouches for the data."""
    wanted = set(map(frozenset, small.terms.terms))
    terms = [term for term in large.terms.terms if frozenset(term) in wanted]
    around = {(fit.terms.intercept, fit.terms.bar, *_offsets(fit)) for fit in (small, large)}
    if len(terms) < len(wanted) or len(around) > 1:
        raise NeedsRows("Unless the larger only adds terms to the smaller, an F test between models")
    return math.isclose(large.restrict(terms).rss, small.rss, rel_tol=SAME_RSS, abs_tol=noise)


def _mixed(small: Sample, large: Sample, mixture: np.ndarray, solution: Solution) -> Problem:
    inner, outer = small.raw_problem, large.raw_problem
    values = inner.y + inner.design.dot(mixture, solution.shift)
    for grouping in small.frame.groupings:
        size = small.within.spreads[-1] / grouping.totals.sum() ** 0.5
        values += size * np.cos(np.arange(len(grouping.groups)) ** 2).take(grouping.codes)
    y = np.zeros(outer.design.n)
    y[outer.used] = values[inner.used]
    mixed = replace(outer, y=y)
    return Within.of(mixed, large.frame.absorber, outer.used).problem if large.frame.absorbed else mixed


def _probe(blueprint: Blueprint, solution: Solution, mixture: np.ndarray, chunk: Sample) -> tuple[Triangle, float]:
    """For one chunk of the larger model: that triangle, and the smaller's RSS, which shows if the rows are its own."""
    inner = Sample.replayed(blueprint, chunk.frame.source)
    small = inner.problem
    if not np.array_equal(small.used, chunk.problem.used):
        return triangulate(chunk.problem, to_merge=True), math.nan
    residuals = solution.residuals(small.augmented)
    return triangulate(_mixed(inner, chunk, mixture, solution), to_merge=True), small.squares(residuals)


def _merged(earlier: tuple[Triangle, float], later: tuple[Triangle, float]) -> tuple[Triangle, float]:
    return earlier[0].merge(later[0]), earlier[1] + later[1]
