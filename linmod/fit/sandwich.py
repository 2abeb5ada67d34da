"""Sandwich covariances. The meat is summed where X'WX is the identity, so that it squares no condition number.

A sandwich is blind to whatever the model fits exactly within one cluster, or in one row: the residuals there are zero
by construction. Those directions are found among the ones that the meat lacks, and marked as unknown.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, listing, warn
from linmod.fit.clusters import Way, nested_in
from linmod.fit.core import Fit
from linmod.fit.covariance import Covariance
from linmod.fit.jackknife import without_each_cluster
from linmod.fit.leverage import FULL_LEVERAGE, leverage, orthonormal_rows
from linmod.fit.sample import Sample
from linmod.fit.scores import (
    add_scores,
    cluster_labels,
    is_counted,
    products_rounding,
    scores_by_cell,
    summed,
    weighted_products,
)
from linmod.frozen import Frozen
from linmod.solve.triangle import column_squares

POWERS = {"HC2": 1, "HC3": 2, "HC4": 4}  # of 1 − leverage, which divides each squared residual; for HC4, the most
# These two are shares of the meat's largest eigenvalue.
ROUNDING, SUSPECT = 1e-14, 1e-8
# A variance is unknown if it is under so many times the classical one along the blind, or the empty, directions.
BLIND, EMPTY = 1e8, 1e-12
WITHIN_ONE_CLUSTER = 1e-12  # the variance of the clusters' random marks along a direction


class Meat(NamedTuple):
    matrix: np.ndarray
    blind: Callable[[], np.ndarray]  # finds those directions, as columns
    name: str
    df: int
    clusters: tuple[int, ...] = ()  # in each way


class Sandwich(Frozen):
    """The recipe of a covariance that allows for unequal variances, and for any dependence within clusters."""

    kind: str
    ways: tuple[Way, ...]

    def __call__(self, fit: Fit) -> Covariance:
        """Rows of weight zero count for nothing, not even in n."""
        return around(_by_cluster(fit, self.kind, self.ways) if self.ways else _by_row(fit, self.kind), fit, self)


def around(meat: Meat, fit: Fit, recipe: Callable[[Fit], Covariance]) -> Covariance:
    named = partial(Covariance, error_ss=None, name=meat.name, recipe=recipe, clusters=meat.clusters)
    if not fit.df_residual:
        return named(fit.solution.root * np.nan, 0)
    sizes, directions = np.linalg.eigh(meat.matrix)
    largest = max(sizes.max(initial=0.0), fit.mse)
    scaled = directions * np.sqrt(abs(sizes))
    if len(meat.clusters) < 2 and (sizes > SUSPECT * largest).all():
        return named(fit.solution.root @ scaled, meat.df)
    real, blind = abs(sizes) > max(ROUNDING, products_rounding(fit)) * largest, meat.blind()
    negative = scaled[:, real & (sizes < 0)]
    unknown = fit.sigma * np.hstack([blind * BLIND**0.5, directions[:, ~real] * EMPTY**0.5])
    positive = scaled[:, real & (sizes > 0)]
    root = fit.solution.root @ np.hstack([positive, negative, unknown])
    covariance = named(root, meat.df, negative=negative.shape[1], unknown=unknown.shape[1])
    _explain_losses(fit, covariance, bool(blind.size), "cluster" if meat.clusters else "row")
    return covariance


def without_variance(fit: Fit, covariance: Covariance) -> np.ndarray:
    """The coefficients that are estimated, but whose variance it cannot give."""
    return np.isnan(covariance.variances(fit.solution.to_user(covariance.root))) & ~fit.solution.aliased


def _explain_losses(fit: Fit, covariance: Covariance, is_blind: bool, unit: str) -> None:
    lost = without_variance(fit, covariance)
    if not lost.any():
        return
    if is_blind:
        example = "a dummy for each cluster" if unit == "cluster" else "a level that has one row (leverage 1)"
        cause = f"the model fits some {unit}s exactly, as with {example}, so their residuals show no variance"
    elif covariance.negative:
        cause = "its variance is negative, as can happen when one of several ways has few clusters"
    else:
        cause = "the residuals that bear on it are all zero"
    names = listing(itertools.compress(fit.blueprint.names, lost), 5)
    warn(f"The robust covariance gives no standard error or p-value for {names}: {cause}. The other rows hold.")


def _by_row(fit: Fit, kind: str) -> Meat:
    meat = fit.merged(functools.partial(_row_meat, fit, kind), operator.add)
    scale = fit.nobs / fit.df_residual if kind == "HC1" and fit.df_residual else 1.0
    return Meat(meat * scale, functools.partial(blind_in_rows, fit), kind, fit.df_residual)


def blind_in_rows(fit: Fit) -> np.ndarray:
    return np.hstack(list(fit.over_rows(functools.partial(_rows_of_full_leverage, fit))))


def _row_meat(fit: Fit, kind: str, sample: Sample) -> np.ndarray:
    problem, root = sample.problem, fit.solution.root
    if is_counted(fit) or fit.absorbed:
        with np.errstate(invalid="ignore", over="ignore"):
            sizes = problem.weigh(slice(None), fit.residuals_of(sample))
            sizes = _enlarged(sizes, leverage(fit, sample), fit, kind) if kind in POWERS else sizes
            return weighted_products(fit, sample, root, [sizes**2])[0]
    meat = np.zeros((fit.rank, fit.rank))
    for rows, block in problem.blocks(problem.augmented, fit.triangle.shift):  # one pass gives all three
        problem.weigh(rows, block)
        x, y = block[:-1], block[-1]
        scores, sizes = root.T @ x, y - fit.solution.beta @ x
        scores *= _enlarged(sizes, column_squares(scores), fit, kind) if kind in POWERS else sizes
        meat += scores @ scores.T
    return meat


def _enlarged(residuals: np.ndarray, hat: np.ndarray, fit: Fit, kind: str) -> np.ndarray:
    power = np.minimum(POWERS[kind], hat * fit.nobs / max(fit.rank, 1)) if kind == "HC4" else POWERS[kind]
    return residuals / np.where(hat > FULL_LEVERAGE, np.inf, 1 - hat) ** (power / 2)


def _rows_of_full_leverage(fit: Fit, sample: Sample) -> np.ndarray:
    """What absorbed factors help to fit exactly is not among the directions of the columns."""
    alone = np.empty(0, np.intp) if fit.absorbed else np.flatnonzero(leverage(fit, sample) == 1)
    return orthonormal_rows(fit, sample, alone)


def _by_cluster(fit: Fit, kind: str, ways: Sequence[Way]) -> Meat:
    """Each way adds its meat, and each pair takes away that of its crossing, which was counted twice; and so on."""
    columns = [name for way in ways for name in way.node.names()]
    cells = fit.merged(functools.partial(scores_by_cell, fit, ways), add_scores, columns)
    meat, searches, counts = np.zeros((fit.solution.rank,) * 2), [], []
    for size in range(1, len(ways) + 1):
        for chosen in itertools.combinations(range(len(ways)), size):
            sums = cells if size == len(ways) else summed(cells, chosen)
            if len(sums) < 2:
                raise DataError(
                    f"The rows of the fit are all in one cluster of {ways[chosen[0]].label}. Two or more are needed."
                )
            scores = sums.to_numpy() @ fit.solution.root
            own = scores.T @ scores
            if kind == "HC3":
                changes = without_each_cluster(fit, [ways[way] for way in chosen])
                meat += (-1) ** (size + 1) * changes.T @ changes
            else:
                meat += (-1) ** (size + 1) * (1.0 if fit.absorbed else len(sums) / (len(sums) - 1)) * own
            if size == 1:
                counts.append(len(sums))
                searches.append((ways[chosen[0]], sums.index, own))
    scale = (fit.nobs - 1) / _df_beside_clusters(fit, ways) if kind == "HC1" and fit.df_residual else 1.0
    if fit.absorbed and kind != "HC3":  # as in fixest, the way that has fewest clusters scales every part
        scale *= min(counts) / (min(counts) - 1)
    name = f"{kind}, cluster = {' + '.join(way.label for way in ways)}, G = {' + '.join(map(str, counts))}"

    def blind() -> np.ndarray:
        return np.hstack([_within_one_cluster(fit, *search) for search in searches])

    return Meat(meat * scale, blind, name, min(counts) - 1, tuple(counts))


def _df_beside_clusters(fit: Fit, ways: Sequence[Way]) -> int:
    """As in fixest, an absorbed factor counts for its levels less one, unless it is nested in the clusters."""
    if not fit.absorbed:
        return fit.df_residual
    sample = fit.rows.sample("Clustering")
    counted = [own for own, nested in zip(fit.absorbed.groups, nested_in(ways, sample)) if not nested]
    return max(fit.nobs - fit.solution.rank - 1 - sum(len(groups) - 1 for groups in counted), fit.df_residual)


def _within_one_cluster(fit: Fit, way: Way, labels: pd.Index, meat: np.ndarray) -> np.ndarray:
    """Of the directions that a meat nearly lacks, those that are zero outside one cluster.

    Give each cluster a random mark. Multiplying the rows by their marks merely stretches such a direction, so it is an
    eigenvector of that product, along which the marks do not vary.
    """
    sizes, directions = np.linalg.eigh(meat)
    suspects = directions[:, sizes <= SUSPECT * max(sizes.max(initial=0.0), fit.mse)]
    if not suspects.size:
        return suspects
    marks = pd.Series(np.random.default_rng(0).permutation(len(labels)) / len(labels), labels)
    task = functools.partial(_moments_of_marks, fit, way, marks, fit.solution.root @ suspects)
    zeroth, first, second = fit.merged(task, operator.add, way.node.names())
    basis = np.linalg.inv(np.linalg.cholesky(zeroth)).T  # rounding has left the suspects not quite orthonormal
    means, directions = np.linalg.eigh(basis.T @ first @ basis)
    directions = basis @ directions
    variances = np.einsum("ij,ij->j", directions, second @ directions) - means**2
    return suspects @ directions[:, variances < max(WITHIN_ONE_CLUSTER, products_rounding(fit))]


def _moments_of_marks(fit: Fit, way: Way, marks: pd.Series, directions: np.ndarray, sample: Sample) -> np.ndarray:
    groups = way.groups(sample, in_chunks=not fit.rows.in_memory)
    mark = groups.look_up(marks.reindex(cluster_labels(fit, groups), fill_value=0.0).to_numpy(), 0.0)
    return weighted_products(fit, sample, directions, [np.ones(len(mark)), mark, mark**2])
