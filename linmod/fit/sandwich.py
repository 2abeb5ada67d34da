"""Sandwich covariances. The meat is summed where X'WX is the identity, so that it squares no condition number.

A sandwich is blind to whatever the model fits exactly within one cluster, or in one row: the residuals there are zero
by construction. Those directions are found among the ones that the meat lacks, and marked as unknown.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, listing, warn
from linmod.fit.clusters import Way, nested_in
from linmod.fit.core import Fit
from linmod.fit.covariance import Covariance
from linmod.fit.jackknife import without_each_cluster
from linmod.fit.leverage import FULL_LEVERAGE, full_leverage
from linmod.fit.sample import Sample
from linmod.frames.factor import Factor, cells_of
from linmod.frozen import Frozen
from linmod.solve.design import Rows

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
    real, blind = abs(sizes) > ROUNDING * largest, meat.blind()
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


def _weighted_blocks(fit: Fit, sample: Sample) -> Iterator[tuple[Rows, np.ndarray, np.ndarray]]:
    """Rows, their columns and their residuals, times the root of the weights, and zero where they are not used."""
    problem = sample.problem
    for rows, block in problem.blocks(problem.augmented, fit.triangle.shift):
        block = problem.weigh(rows, block)
        yield rows, block[:-1], block[-1] - fit.solution.beta @ block[:-1]


def _by_row(fit: Fit, kind: str) -> Meat:
    meat = fit.merged(functools.partial(_row_meat, fit, kind), np.add)
    scale = fit.nobs / fit.df_residual if kind == "HC1" and fit.df_residual else 1.0
    return Meat(meat * scale, functools.partial(blind_in_rows, fit), kind, fit.df_residual)


def blind_in_rows(fit: Fit) -> np.ndarray:
    return np.hstack(list(fit.over_rows(functools.partial(_rows_of_full_leverage, fit))))


def _row_meat(fit: Fit, kind: str, sample: Sample) -> np.ndarray:
    meat = np.zeros((fit.solution.rank,) * 2)
    for rows, block, size in _weighted_blocks(fit, sample):
        scores = fit.solution.root.T @ block
        if kind in POWERS:
            hat = np.einsum("ij,ij->j", scores, scores)
            if fit.absorbed:
                hat += sample.frame.absorber.leverage[rows]
            power = np.minimum(POWERS[kind], hat * fit.nobs / max(fit.rank, 1)) if kind == "HC4" else POWERS[kind]
            size = size / np.where(hat > full_leverage(fit), np.inf, 1 - hat) ** (power / 2)
        scores *= size
        meat += scores @ scores.T
    return meat


def _rows_of_full_leverage(fit: Fit, sample: Sample) -> np.ndarray:
    blocks = (fit.solution.root.T @ block for _, block, _ in _weighted_blocks(fit, sample))
    full = [rows[:, np.einsum("ij,ij->j", rows, rows) > FULL_LEVERAGE] for rows in blocks]
    return np.hstack([np.empty((fit.solution.rank, 0)), *full])


def _by_cluster(fit: Fit, kind: str, ways: Sequence[Way]) -> Meat:
    """Each way adds its meat, and each pair takes away that of its crossing, which was counted twice; and so on."""
    columns = [name for way in ways for name in way.node.names()]
    cells = fit.merged(functools.partial(_sums_by_cell, fit, ways), _added, columns)
    meat, searches, counts = np.zeros((fit.solution.rank,) * 2), [], []
    for size in range(1, len(ways) + 1):
        for chosen in itertools.combinations(range(len(ways)), size):
            sums = cells if size == len(ways) else _summed(cells, chosen)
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


def _added(earlier: pd.DataFrame, later: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([earlier, later])
    return _summed(both, range(both.index.nlevels))


def _summed(sums: pd.DataFrame, levels: Sequence[int]) -> pd.DataFrame:
    return sums.groupby(level=list(levels) if len(levels) > 1 else levels[0], sort=False).sum()


def _sums_by_cell(fit: Fit, ways: Sequence[Way], sample: Sample) -> pd.DataFrame:
    """The scores of each combination of clusters that occurs, under its labels."""
    groups = [way.groups(sample, in_chunks=not fit.rows.in_memory) for way in ways]
    codes, labels = _cells(groups, [_labels(fit, own) for own in groups])
    sums = np.zeros((sample.design.width, max(len(labels), 1)))
    for rows, block, residuals in _weighted_blocks(fit, sample):
        block *= residuals
        for total, column in zip(sums, block):
            np.add.at(total, codes[rows], column)
    present = np.bincount(codes[sample.problem.used_rows]).nonzero()[0]
    return pd.DataFrame(sums.T[present], labels[present], copy=False)


def _labels(fit: Fit, groups: Factor) -> pd.Index:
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


def _within_one_cluster(fit: Fit, way: Way, labels: pd.Index, meat: np.ndarray) -> np.ndarray:
    """Of the directions that a meat nearly lacks, those that are zero outside one cluster.

    Give each cluster a random mark. Multiplying the rows by their marks merely stretches such a direction, so it is an
    eigenvector of that product, along which the marks do not vary.
    """
    sizes, directions = np.linalg.eigh(meat)
    suspects = directions[:, sizes <= SUSPECT * max(sizes.max(initial=0.0), fit.mse)]
    if not suspects.size:
        return suspects
    marks = pd.Series(np.random.default_rng(0).permutation(len(labels)) / len(labels) - 0.5, labels)
    task = functools.partial(_moments_of_marks, fit, way, marks, fit.solution.root @ suspects)
    zeroth, first, second = fit.merged(task, np.add, way.node.names())
    basis = np.linalg.inv(np.linalg.cholesky(zeroth)).T  # rounding has left the suspects not quite orthonormal
    means, directions = np.linalg.eigh(basis.T @ first @ basis)
    directions = basis @ directions
    variances = np.einsum("ij,ij->j", directions, second @ directions) - means**2
    return suspects @ directions[:, variances < WITHIN_ONE_CLUSTER]


def _moments_of_marks(fit: Fit, way: Way, marks: pd.Series, directions: np.ndarray, sample: Sample) -> np.ndarray:
    groups = way.groups(sample, in_chunks=not fit.rows.in_memory)
    mark = groups.look_up(marks.reindex(_labels(fit, groups), fill_value=0.0).to_numpy(), 0.0)
    moments = np.zeros((3, directions.shape[1], directions.shape[1]))
    for rows, block, _ in _weighted_blocks(fit, sample):
        plain = directions.T @ block
        marked = plain * mark[rows]
        moments += [plain @ plain.T, marked @ plain.T, marked @ marked.T]
    return moments
