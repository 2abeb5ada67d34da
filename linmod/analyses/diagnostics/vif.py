"""Variance inflation, by term. With an intercept, the triangle tells it all."""

import itertools
import operator
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import listing, warn
from linmod.fit import Fit, Sample
from linmod.fit.dependencies import NOISE, dependencies
from linmod.fit.refusals import require_least_squares
from linmod.solve.triangle import upper


class Inflation(NamedTuple):
    logs: np.ndarray
    df: np.ndarray
    centred: bool


def inflation_by_term(fit: Fit, *, always_centred: bool = False) -> Inflation:
    """The logarithm of each term's generalised VIF (Fox and Monette, 1992), and its df. NaN in an exact dependency."""
    solution, layouts = fit.solution, fit.blueprint.layouts
    centred, root, baseline = _about_the_means(fit, always_centred)
    tied = solution.aliased.copy()
    if tied.any():
        tied[solution.kept] = dependencies(solution)[0][:, solution.aliased].any(axis=1)
    logs, df = np.full(len(layouts), np.nan), np.zeros(len(layouts), dtype=int)
    for i, (_, _, own) in enumerate(layouts):
        columns = [j for j in own if j != baseline]
        df[i] = len(columns)
        if not tied[own].any():
            logs[i] = max(_log_volume(centred[columns]) + _log_volume(root[columns]), 0.0) if columns else 0.0
    return Inflation(logs, df, baseline is not None)


def _about_the_means(fit: Fit, always: bool) -> tuple[np.ndarray, np.ndarray, int | None]:
    """The columns less their means, the root of their covariance, and the column whose place the constant takes.

    In `0 + g + x` the levels of g add up to the constant, so it is the same model as `g + x`, with the same VIFs. A
    model that lacks the constant altogether has no such column, and is measured about zero unless `always`.
    """
    solution = fit.solution
    if fit.absorbed:  # which have centred the columns
        return solution.r.T, solution.root, -1
    if fit.terms.intercept or not fit.rank:
        return solution.r[1:].T, solution.root, 0
    require_least_squares(
        fit, "Without an intercept, vif()", "the means of the columns", "Give the model an intercept."
    )
    sums = fit.merged(_column_sums, operator.add)
    constant = solution.root.T @ sums / fit.triangle.weight_sum**0.5
    if constant @ constant < 1 - NOISE:
        if not always:
            return solution.r.T, solution.root, None
        # Centring shortens the constant's projection to this share of its length, and leaves the other directions.
        share = (1 - constant @ constant) ** 0.5
        along = np.outer(constant, constant) / (1 + share)
        return (solution.r - along @ solution.r).T, solution.root + solution.root @ along / share, None
    weights = solution.root @ constant
    baseline = int(np.argmax(abs(weights) * np.linalg.norm(solution.r, axis=0) > NOISE**0.5))
    centred = solution.r - np.outer(constant, constant @ solution.r)
    weights /= weights[baseline]
    baseline_root = solution.root[baseline]
    moved = np.outer(weights, baseline_root)
    return centred.T, solution.root - moved, baseline


def _column_sums(sample: Sample) -> np.ndarray:
    """Weighted. Without an intercept, no column is shifted."""
    weights = sample.problem.row_weights
    return sample.problem.totals(np.ones(sample.design.n) if weights is None else weights)


def _log_volume(rows: np.ndarray) -> float:
    """log det(rows @ rows.T)."""
    sides = np.linalg.norm(rows, axis=1) if len(rows) == 1 else upper(rows.T).diagonal()
    return 2 * float(np.log(abs(sides)).sum())


def vif(fit: Fit) -> pd.DataFrame:
    logs, df, centred = inflation_by_term(fit)
    if np.isnan(logs).any():
        tied = itertools.compress(fit.terms.labels, np.isnan(logs))
        warn(f"The VIF of {listing(tied)} is NaN: these terms are in an exact dependency, which alias() shows.")
    if not centred:
        warn("The model has no intercept, so its VIFs are measured about zero, not about the means.")
    with np.errstate(over="ignore"):
        adjusted = np.exp(logs / (2 * np.maximum(df, 1)))
        columns = {"vif": np.exp(logs), "df": df, "adjusted": adjusted, "tolerance": np.exp(-logs)}
    return pd.DataFrame(columns, index=fit.terms.labels)
