"""The draws of a bootstrap, and their intervals."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special

from linmod.analyses.resampling.schemes import BootstrapMethod, Scheme
from linmod.errors import (
    check_choice,
    check_count,
    check_probability,
    gathered_warnings,
    generator,
    listing,
    public,
    warn,
)
from linmod.fit import Fit, ratio
from linmod.fit.basis import Basis
from linmod.fit.leverage import orthonormal_rows
from linmod.fit.m_estimator import MEstimator
from linmod.fit.refusals import require_indicators
from linmod.fit.sandwich import Sandwich, without_variance
from linmod.frozen import Frozen
from linmod.output import Floats
from linmod.output.progress import progress
from linmod.solve.design import as_run, block_length, slices
from linmod.solve.images import images_at
from linmod.solve.triangle import EPS, column_squares

type IntervalType = Literal["bca", "percentile"]

MAX_DRAWS = 50_000_000  # numbers that are kept
UNMOVED = 1e-8  # the share of its error below which a row does not move a coefficient


class Draws(Frozen):
    fit: Fit
    rows: pd.DataFrame
    method: BootstrapMethod
    cluster: str  # its label, or nothing
    units: int
    seed: int
    level: float
    type: IntervalType  # of the limits in `rows`
    failures: dict[str, int]  # the errors that kept some samples from being fitted
    alone: list[str]  # the rows of leverage 1, whose errors were drawn from the other residuals
    unknown: list[str]  # the coefficients that rest on one cluster, and have no draws
    _values: np.ndarray  # samples × coefficients
    _acceleration: np.ndarray

    @property
    def draws(self) -> pd.DataFrame:
        """The coefficients of each sample: NaN where it cannot estimate one, and 0 where its search left one out."""
        return pd.DataFrame(self._values, columns=self.fit.blueprint.names, copy=True)

    @property
    def lost(self) -> pd.Series:
        """For each coefficient, the number of samples that could not estimate it, as when they lack a rare level."""
        counts = np.isnan(self._values).sum(axis=0) * self._measured
        return pd.Series(counts, self.fit.blueprint.names, name="lost")

    @property
    def chosen(self) -> Floats:
        """For each coefficient, the share of the samples in which the search kept it."""
        fitted = self._values[~np.isnan(self._values).all(axis=1)]
        return pd.Series(ratio(np.count_nonzero(fitted, axis=0), len(fitted)), self.fit.blueprint.names, name="chosen")

    @property
    def incomplete(self) -> int:
        """The number of samples that were fitted, but lost some coefficient."""
        lacking = np.isnan(self._values[:, self._measured]).any(axis=1)
        return max(int(lacking.sum()) - sum(self.failures.values()), 0)

    @property
    def _measured(self) -> np.ndarray:
        return ~self.fit.solution.aliased & ~np.isin(self.fit.blueprint.names, self.unknown)

    @public
    def confint(self, *, level: float | None = None, type: IntervalType | None = None) -> pd.DataFrame:
        """Efron's "bca" intervals, or the plain "percentile" ones, which are the default after a search."""
        type = type or self.type
        check_probability("level", level := self.level if level is None else level)
        check_choice("type", type.lower() if isinstance(type, str) else type, IntervalType)
        limits = _limits(self.fit, self._values, level, self._acceleration if type.lower() == "bca" else None)
        return pd.DataFrame(limits, self.fit.blueprint.names, ["lwr", "upr"])


def _limits(fit: Fit, values: np.ndarray, level: float, acceleration: np.ndarray | None) -> np.ndarray:
    limits, tails = np.full((values.shape[1], 2), np.nan), np.array([1 - level, 1 + level]) / 2
    for column, (own, estimate) in enumerate(zip(values.T, fit.solution.coef)):
        if len(ordered := np.sort(own[~np.isnan(own)])) > 1:
            shares = tails if acceleration is None else _corrected(tails, ordered, estimate, acceleration[column])
            limits[column] = np.interp(shares * (len(ordered) + 1), np.arange(1, len(ordered) + 1), ordered)
    return limits


def _table(fit: Fit, values: np.ndarray, level: float, acceleration: np.ndarray | None) -> pd.DataFrame:
    estimate, (count, mean, spread, _) = fit.solution.coef, _moments(values)
    columns = {"estimate": estimate, "bias": mean - estimate, "std_error": spread * np.sqrt(ratio(count, count - 1))}
    columns["lwr"], columns["upr"] = _limits(fit, values, level, acceleration).T
    return pd.DataFrame(columns, fit.blueprint.names)


def _corrected(tails: np.ndarray, ordered: np.ndarray, estimate: float, acceleration: float) -> np.ndarray:
    below = (ordered.searchsorted(estimate) + ordered.searchsorted(estimate, "right")) / 2
    bias = special.ndtri(min(max(below, 0.5), len(ordered) - 0.5) / len(ordered))
    normal = bias + special.ndtri(tails)
    stretch = 1 - acceleration * normal
    corrected = bias + normal / stretch.clip(EPS)
    return special.ndtr(corrected)


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The count, mean, spread and skewness of each column's known values."""
    known = ~np.isnan(values)
    count = known.sum(axis=0)
    mean = ratio(values.sum(axis=0, where=known), count)
    gaps = values - mean
    gaps = np.where(known, gaps, 0.0)
    spread = np.sqrt(ratio(column_squares(gaps), count))
    gaps /= np.where(spread > 0, spread, 1.0)
    return count, mean, spread, ratio(np.einsum("ij,ij,ij->j", gaps, gaps, gaps), count)


def bootstrap(fit: Fit, count: int, method: BootstrapMethod, cluster: Any, seed: int, level: float) -> Draws:
    require_indicators(fit, "bootstrap()")
    count = check_count("n", count, 2, MAX_DRAWS // max(fit.blueprint.width, 1))
    check_probability("level", level)
    random, scheme, batches = generator(seed), Scheme.of(fit, method, cluster), []
    with progress("Bootstrap") as advance:
        for batch in scheme.draws(count, random):
            batches.append(batch)
            advance(len(batch) / count)
    kept, names = fit.solution.kept, fit.blueprint.names
    values, acceleration = np.full((count, len(names)), np.nan), np.zeros(len(names))
    values[:, kept] = np.vstack(batches)
    alone, unknown = [], np.zeros(len(names), dtype=bool)
    if scheme.ways:
        values[:, unknown := _within_one_cluster(scheme)] = np.nan
    elif method != "residuals":
        alone = _lend_errors(scheme, values, random)
    # With a fixed design the estimate is a sum of errors, whose draws show its skewness themselves.
    skewness = _skewness_of_sum(scheme) if method == "cases" else _moments(values)[3].take(kept)
    acceleration[kept] = np.nan_to_num(skewness / 6)
    label, blind = ":".join(way.label for way in scheme.ways), list(itertools.compress(names, unknown))
    # A search makes the estimates jump, and BCa's corrections are for smooth ones.
    kind: IntervalType = "bca" if fit.search is None else "percentile"
    rows = _table(fit, values, level, acceleration if kind == "bca" else None)
    settings = method, label, scheme.units[1], seed, level, kind
    result = Draws(fit, rows, *settings, scheme.refits.failures, alone, blind, values, acceleration)
    _warn_of_losses(result)
    return result


def _skewness_of_sum(scheme: Scheme) -> np.ndarray:
    """Of the units' influences on each coefficient, which are the jackknife's in the limit."""
    fit, basis, (codes, count) = scheme.fit, scheme.basis, scheme.units
    pulls = scheme.residuals
    if isinstance(fit.estimator, MEstimator):
        pulls = pulls * fit.estimator.weights(pulls / fit.sigma)
    elif chain := scheme.chain:
        pulls = chain.weigh(basis.sample.problem.weigh(slice(None), fit.residuals.copy()))[basis.positions]
    root = fit.solution.user_root[fit.solution.kept]
    root /= np.linalg.norm(root, axis=1)[:, None] * (fit.sigma or 1.0)
    parts: Iterable[tuple[np.ndarray, slice]] = _influences(basis, pulls, fit.solution.root @ root.T)
    if isinstance(codes, np.ndarray):
        sums = np.zeros((count, fit.rank))
        for influences, part in parts:
            np.add.at(sums, codes[part], influences.T)
        parts = [(sums.T, slice(None))]
    squares, cubes = np.zeros((2, fit.rank))
    for influences, _ in parts:
        squares += np.einsum("ij,ij->i", influences, influences)
        cubes += np.einsum("ij,ij,ij->i", influences, influences, influences)
    return ratio(cubes, squares**1.5)


def _influences(basis: Basis, pulls: np.ndarray, mixing: np.ndarray) -> Iterator[tuple[np.ndarray, slice]]:
    """Blocks of coefficients × used rows, and the place of each among those rows."""
    sample, pulls = basis.sample, basis.sample.problem.weigh(basis.positions, pulls.copy())
    for part in slices(len(pulls), block_length(basis.fit.rank)):
        images = images_at(sample.design, basis.fit.solution.shift, mixing, as_run(basis.positions[part]))
        images *= pulls[part]
        yield images, part


def _lend_errors(scheme: Scheme, values: np.ndarray, random: np.random.Generator) -> list[str]:
    """A row of leverage 1 has no residual, so what rests on it would seem exact. It takes the error of another row."""
    fit, sample = scheme.fit.plain, scheme.basis.sample
    rows = scheme.basis.positions[scheme.hat == 1]
    if not len(rows):
        return []
    root = fit.solution.user_root
    moves = root @ orthonormal_rows(fit, sample, rows)
    moves[abs(moves) <= UNMOVED * np.linalg.norm(root, axis=1)[:, None]] = 0.0
    values += np.where(values == 0, 0.0, random.choice(scheme.pool, (len(values), len(rows))) @ moves.T)
    return list(map(str, sample.frame.source.index[rows]))


def _within_one_cluster(scheme: Scheme) -> np.ndarray:
    """The coefficients whose variance no drawing of whole clusters can show, as a sandwich finds them."""
    fit = scheme.fit.plain
    with gathered_warnings():
        covariance = Sandwich("HC0", scheme.ways[:1])(fit)
    return without_variance(fit, covariance)


def _warn_of_losses(result: Draws) -> None:
    if result.unknown:
        warn(
            f"The bootstrap gives no error for {listing(result.unknown, 5)}: they rest on what one cluster alone "
            "shows, as with a dummy for each cluster. The other rows hold."
        )
    if failed := sum(result.failures.values()):
        commonest = max(result.failures, key=result.failures.__getitem__)
        warn(f"{failed:,} of {len(result._values):,} samples could not be fitted, and are left out. {commonest}")
    if result.incomplete:
        lost = result.lost
        warn(
            f"{result.incomplete:,} of {len(result._values):,} samples could not estimate "
            f"{listing(lost.index[lost > failed], 5)}, as when they lose a rare level. Those draws are NaN and "
            "are left out; .lost counts them. method='wild' keeps every row."
        )
