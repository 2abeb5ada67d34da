"""The sums over rows of which a sandwich is made. Wide factors are counted rather than expanded."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import sparse

from linmod.fit.clusters import Way
from linmod.fit.core import Fit
from linmod.fit.sample import Sample
from linmod.frames.factor import Factor, cells_of
from linmod.solve.design import dense
from linmod.solve.products import cross_products
from linmod.solve.triangle import EPS, column_squares

MANY_LEVELS = 40  # from which counting is worth a little rounding


def is_counted(fit: Fit) -> bool:
    """Only columns whose own cross-products kept their digits can afford it."""
    factors = fit.blueprint.codings.keys()
    levels = sum(len(layout.columns) for layout in fit.blueprint.layouts if not factors.isdisjoint(layout.term))
    return fit.triangle.squared and levels > MANY_LEVELS and not fit.absorbed


def products_rounding(fit: Fit) -> float:
    """Of `weighted_products`, as a share of the largest: a few roundings, times the variance inflation."""
    if not is_counted(fit):
        return 0.0
    return 10 * EPS * float(column_squares(fit.solution.r) @ column_squares(fit.solution.root.T))


def weighted_products(fit: Fit, sample: Sample, directions: np.ndarray, weights: list[np.ndarray]) -> np.ndarray:
    """The cross-products of the design along some directions, for each further weight on its rows."""
    problem = sample.problem
    own = problem.used if problem.row_weights is None else problem.row_weights
    weights = [np.where(problem.used, further, 0.0) * own for further in weights]
    if is_counted(fit):
        moved = directions.copy()
        moved[0] += (problem.shift[:-1] - fit.solution.shift) @ directions  # a chunk has a shift of its own
        products = (cross_products(replace(problem, weights=further))[:-1, :-1] for further in weights)
        return np.array([moved.T @ one @ moved for one in products])
    totals = np.zeros((len(weights), directions.shape[1], directions.shape[1]))
    for rows, block in problem.blocks(problem.design, fit.solution.shift):
        images = directions.T @ block
        for total, further in zip(totals, weights):
            in_block = further[rows]
            scaled = images * np.sqrt(in_block)
            total += scaled @ scaled.T
    return totals


def scores_by_cell(fit: Fit, ways: Sequence[Way], sample: Sample) -> pd.DataFrame:
    """The scores of each combination of clusters that occurs, under its labels."""
    groups = [way.groups(sample, in_chunks=not fit.rows.in_memory) for way in ways]
    codes, labels = _cells(groups, [cluster_labels(fit, own) for own in groups])
    problem, (narrow, columns, counted) = sample.problem, sample.design.split()
    residuals = fit.residuals if fit.rows.in_memory else fit.residuals_of(sample)
    errors = problem.multiplier((residuals,), slice(None), weighted=True)
    assert errors is not None
    sums = np.zeros((sample.design.width, max(len(labels), 1)))
    for rows, block in problem.blocks(narrow, fit.solution.shift[columns]):
        block *= errors[rows]
        for position, column in zip(columns, block):
            np.add.at(sums[position], codes[rows], column)
    for piece in counted:
        values = problem.multiplier((*piece.vectors, errors), slice(None))
        assert values is not None
        by_cell = sparse.csc_array((values, (piece.cells[:], codes)), (piece.table.shape[1], sums.shape[1]))
        sums[piece.columns] = dense(piece.table @ by_cell)
    present = np.zeros(sums.shape[1], dtype=bool)
    present[codes[problem.used_rows]] = True
    return pd.DataFrame(sums.T if present.all() else sums.T[present], labels[present[: len(labels)]], copy=False)


def add_scores(earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([earlier, later])
    return summed(both, range(both.index.nlevels))


def summed(sums: pd.DataFrame, levels: Sequence[int]) -> pd.DataFrame:
    return sums.groupby(level=list(levels) if len(levels) > 1 else levels[0], sort=False).sum()


def cluster_labels(fit: Fit, groups: Factor) -> pd.Index:
    """Chunks must agree on them. In memory numbers will do, which is far quicker for many."""
    count = len(groups.levels)
    return pd.RangeIndex(count) if fit.rows.in_memory else pd.Index(list(groups.levels), dtype=object)


def _cells(groups: list[Factor], labels: list[pd.Index]) -> tuple[np.ndarray, pd.Index]:
    """Each row's cell, and the cells' labels. A row that has no cluster is not used, so any cell will do."""
    if len(groups) == 1:
        return np.maximum(groups[0].codes, 0, dtype=np.intp), labels[0]
    codes, some_row = cells_of((group.codes.clip(0) for group in groups), len(groups[0]))
    levels: Any = [own if len(own) else pd.Index([""], dtype=object) for own in labels]
    own_codes: Any = [group.codes[some_row].clip(0) for group in groups]
    return codes, pd.MultiIndex(levels, own_codes)
