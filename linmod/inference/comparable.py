"""Whether models can be compared: the same rows, response and weights, and for an F test one within the other."""

import math
from collections.abc import Sequence

import numpy as np

from linmod.errors import LinmodError
from linmod.fit import Fit
from linmod.sample import Sample


def check_same_rows(fits: Sequence[Fit]) -> None:
    first = fits[0]
    for number, fit in enumerate(fits[1:], 2):
        if fault := _difference(first, fit):
            raise LinmodError(f"Models 1 and {number} cannot be compared: {fault}")


def _difference(one: Fit, other: Fit) -> str | None:
    rows = (
        f"they were fitted to different rows ({one.nobs} and {other.nobs} of them). "
        "Fit both to the rows that are complete for all their variables, as data.dropna(subset=[...]) gives."
    )
    response = f"their responses differ ({one.response_name} and {other.response_name}). Fit both to the same one."
    weights = "their weights differ. Fit both with the same weights."
    if one.nobs != other.nobs:
        return rows
    if not isinstance(one.rows, Sample) or not isinstance(other.rows, Sample):
        a, b = one.triangle, other.triangle
        if one.response_name != other.response_name:
            return response
        if not math.isclose(a.weight_sum, b.weight_sum, rel_tol=1e-9):
            return weights
        return None if math.isclose(a.y_sum, b.y_sum, rel_tol=1e-9, abs_tol=1e-9 * a.total_ss**0.5) else rows
    left, right = one.rows, other.rows
    if left.frame is right.frame:
        return None
    used = left.problem.used, right.problem.used
    if not _alike(left.response[used[0]], right.response[used[1]]):
        return response if one.response_name != other.response_name or np.array_equal(*used) else rows
    if left.index.equals(right.index) and not np.array_equal(*used):
        return rows
    given = [np.ones(1) if s.frame.weights is None else s.frame.weights[u] for s, u in zip((left, right), used)]
    return None if _alike(*given) else weights


def _alike(a: np.ndarray, b: np.ndarray) -> bool:
    return np.array_equal(a, b) or np.allclose(a, b, rtol=1e-13, atol=0)


def check_nested(one: Fit, other: Fit) -> None:
    small, large = sorted([one, other], key=lambda fit: fit.rank)
    if small is not large and not _within(small, large):
        raise LinmodError(
            f"The models {small.terms.text} and {large.terms.text} are not nested: neither is a special case of the "
            "other, so an F test does not apply. Use linmod.compare, or test each against a model that holds both."
        )


def _within(small: Fit, large: Fit) -> bool:
    """Whether the larger design fits exactly a mixture of the smaller's columns, and the difference of the offsets."""
    if not isinstance(small.rows, Sample) or not isinstance(large.rows, Sample):
        offsets = [[node.label for node in fit.blueprint.spec.offsets] for fit in (small, large)]
        inside = set(map(frozenset, small.terms.terms)) <= set(map(frozenset, large.terms.terms))
        return inside and offsets[0] == offsets[1] and small.terms.intercept <= large.terms.intercept
    inner, outer = small.rows.problem, large.rows.problem
    mixture = small.solution.root @ np.cos(np.arange(small.rank) + 0.5)
    target = np.zeros(outer.design.n)
    target[outer.used] = inner.design.dot(mixture, small.solution.shift)[inner.used]
    gap = inner.y[inner.used] - outer.y[outer.used]
    weights = 1.0 if outer.weights is None else outer.weights[outer.used]
    if (small.rows.frame.offset is not None or large.rows.frame.offset is not None) and gap.any():
        target[outer.used] += gap / np.sqrt((weights * gap * gap).sum())
    solution = large.solution
    weighted = target if outer.row_weights is None else target * outer.row_weights
    moments = sum(block @ weighted[rows] for rows, block in outer.blocks(outer.design, solution.shift))
    left = (target - outer.design.dot(solution.root @ (moments @ solution.root), solution.shift))[outer.used]
    return bool((weights * left * left).sum() <= 1e-10 * (weighted @ target))
