"""Sandwich covariances. The meat is summed where X'WX is the identity, so that it squares no condition number."""

import contextlib
import copy
import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.design import Rows
from linmod.errors import DataError, FormulaError, check_choice, listing, warn
from linmod.fit import Covariance, Fit, ratio
from linmod.formula.evaluate import Evaluator
from linmod.formula.frame import argument
from linmod.formula.memory import Memory
from linmod.formula.syntax import parse_expression
from linmod.formula.values import Matrix, categories
from linmod.frames.columns import read_factor
from linmod.frames.deferred import Computed, as_name
from linmod.frames.factor import Factor
from linmod.frames.partitions import check_for_chunks
from linmod.inference.press import FULL_LEVERAGE
from linmod.sample import Sample

POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}  # of 1 − leverage, which divides each squared residual


def robust(fit: Fit, kind: str | None, cluster: Any) -> Fit:
    """Rows of weight zero count for nothing, not even in n."""
    kind = ("HC3" if cluster is None else "HC1") if kind is None else kind.upper() if isinstance(kind, str) else kind
    check_choice("type", kind, POWERS if cluster is None else ("HC0", "HC1"))
    cluster = _kept(fit, cluster)
    if cluster is None:
        name, meat = kind, sum(fit.over_rows(functools.partial(_meat, fit, POWERS[kind])))
        scale = ratio(fit.nobs, fit.df_residual) if kind == "HC1" else 1.0
    else:
        scores = _cluster_scores(fit, cluster)
        name = f"{kind}, cluster = {_label(cluster)}, G = {len(scores)}"
        meat = scores.T @ scores
        scale = len(scores) / (len(scores) - 1) * (ratio(fit.nobs - 1, fit.df_residual) if kind == "HC1" else 1.0)
    if not fit.df_residual or not np.isfinite(meat).all():
        if fit.df_residual:
            warn(f"{kind} is NaN: it divides by 1 − leverage, and a row has leverage 1. Drop that row, or use HC1.")
        return replace(fit, robust=Covariance(name, fit.solution.root * np.nan, cluster))
    sizes, directions = np.linalg.eigh(meat)
    real = sizes > 1e-14 * sizes.max(initial=0.0)
    root = fit.solution.root @ (directions[:, real] * np.sqrt(sizes[real] * scale))
    return replace(fit, robust=Covariance(name, root, cluster))


def _kept(fit: Fit, cluster: Any) -> Any:
    """The clusters in a form that `update` can read again, whatever the user does to theirs."""
    cluster = as_name(cluster)
    if not fit.in_memory:
        check_for_chunks("cluster", cluster)
        return cluster
    return copy.copy(fit.sample("robust()").frame.source.resolve("cluster", cluster))


def _label(cluster: Any) -> str:
    if isinstance(cluster, Computed):
        return cluster.label
    return cluster if isinstance(cluster, str) else "(array)"


def like(model: Fit, fit: Fit) -> Fit:
    """A fit with the same kind of covariance as another."""
    return robust(fit, model.robust.name.partition(",")[0], model.robust.cluster) if model.robust else fit


def _weighted_blocks(fit: Fit, sample: Sample) -> Iterator[tuple[Rows, np.ndarray, np.ndarray]]:
    """Rows, their columns and their residuals, times the root of the weights, and zero where they are not used."""
    problem = sample.problem
    for rows, block in problem.blocks(problem.augmented, fit.triangle.shift):
        block = problem.weigh(rows, block)
        yield rows, block[:-1], block[-1] - fit.solution.beta @ block[:-1]


def _meat(fit: Fit, power: int, sample: Sample) -> np.ndarray:
    meat = np.zeros((fit.rank, fit.rank))
    for _, block, size in _weighted_blocks(fit, sample):
        scores = fit.solution.root.T @ block
        if power:
            hat = np.einsum("ij,ij->j", scores, scores)
            size = size / np.where(hat > FULL_LEVERAGE, np.nan, 1 - hat) ** (power / 2)
        scores *= size
        meat += scores @ scores.T
    return meat


def _cluster_scores(fit: Fit, cluster: Any) -> np.ndarray:
    columns = [cluster] if isinstance(cluster, str) else []
    with contextlib.suppress(FormulaError):  # a column's name need not be an expression
        columns += [name for text in columns for name in parse_expression(text).names()]
    parts = list(fit.over_rows(functools.partial(_sums_by_cluster, fit, cluster), columns))
    sums = parts[0] if len(parts) == 1 else pd.concat(parts).groupby(level=0).sum()
    if len(sums) < 2:
        raise DataError(f"The rows of the fit are all in one cluster, {listing(sums.index)}. Two or more are needed.")
    return sums.to_numpy() @ fit.solution.root


def _sums_by_cluster(fit: Fit, cluster: Any, sample: Sample) -> pd.DataFrame:
    problem, groups = sample.problem, _clusters(cluster, sample)
    if (unknown := problem.used & (groups.codes < 0)).any():
        named = listing(sample.frame.source.index[unknown], 3)
        raise DataError(f"The cluster is missing in rows {named}. Fill it, or fit without those rows.")
    codes = np.maximum(groups.codes, 0, dtype=np.intp)
    sums = np.zeros((sample.design.width, max(len(groups.levels), 1)))
    for rows, block, residuals in _weighted_blocks(fit, sample):
        block *= residuals
        for total, column in zip(sums, block):
            np.add.at(total, codes[rows], column)
    present = groups.counts(problem.used).nonzero()[0]
    return pd.DataFrame(sums.T[present], pd.Index(groups.levels, dtype=object)[present], copy=False)


def _clusters(cluster: Any, sample: Sample) -> Factor:
    node, source = argument("cluster", cluster, sample.frame.source)
    assert node is not None
    if node.kind == "name":
        return read_factor(source.series(node.value), node.value)
    value = Evaluator(source, Memory(), sample.blueprint.spec.env).variable(node)
    if isinstance(value, Matrix):
        raise node.error("cluster must have one value for each row. To cross two columns, use interaction(a, b).")
    return categories(value)
