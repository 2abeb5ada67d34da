"""Generalised least squares with AR(1) errors: rows of a group that are s steps apart have the correlation ρ^s.

With φ that of a row and the one before it, (row − φ × before)/√(1 − φ²) has independent errors, and least squares on
those rows is the fit. `solve/lagged.py` gives their triangle for any ρ from one pass over the data. So does
`solve/lagged_products.py`, far sooner for many columns, unless ρ is near ±1.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
lazy from scipy.optimize import minimize_scalar

from linmod.errors import DataError, check_choice, warn
from linmod.fit.clusters import Way, cells_among, read_ways
from linmod.fit.core import Fit, Likelihood
from linmod.fit.likelihood import normal_loglik
from linmod.fit.refusals import start_for
from linmod.fit.sample import Sample
from linmod.fit.timeline import Step, read_order, timeline
from linmod.formula.syntax import Node
from linmod.frames.lazy import require_order
from linmod.frozen import Frozen
from linmod.solve.apart import set_apart
from linmod.solve.cholesky import MAX_INFLATION
from linmod.solve.design import slices, sort_by_code
from linmod.solve.lagged import Gaps, Lagged, correlations
from linmod.solve.lagged_products import LaggedProducts
from linmod.solve.solution import solve

NEAREST_ONE = 1e-7  # how close the correlation over a typical gap may come to 1
GRID_STEP, LARGEST_Z = 0.4, 17.0  # in Fisher's z, whose correlation then still differs from 1
SAFE_Z = 3.8  # up to which cross-products keep the digits
NARROW, FEW_GAPS = 32, 32  # cross-products are the quicker with more columns than so many, and no more gaps
SETTLED = 1e-8  # in Fisher's z
FADED = 1e-17  # a correlation that changes no digit


class Chain(NamedTuple):
    """The used rows in the order of time, with each one's steps from the row before it, and their correlation."""

    rows: np.ndarray
    steps: np.ndarray
    links: np.ndarray

    def whiten(self, errors: np.ndarray) -> np.ndarray:
        """Independent errors of the same variance. The last axis has all the rows of the data."""
        own, result = errors[..., self.rows], np.full(errors.shape, np.nan)
        result[..., self.rows] = (own - self.links * np.roll(own, 1, axis=-1)) / np.sqrt(1 - self.links**2)
        return result

    def weigh(self, errors: np.ndarray) -> np.ndarray:
        """Times the inverse of their correlation matrix."""
        result = self.whiten(errors)
        own = result[self.rows] / np.sqrt(1 - self.links**2)
        result[self.rows] = own - np.roll(self.links * own, -1)
        return result

    def correlate(self, independent: np.ndarray) -> np.ndarray:
        """The reverse of `whiten`. Each turn doubles the number of earlier rows that every row has heard from."""
        errors, links, reach = independent[..., self.rows] * np.sqrt(1 - self.links**2), self.links.copy(), 1
        while abs(links).max() > FADED:
            later, earlier = links[reach:], links[:-reach].copy()
            errors[..., reach:] += later * errors[..., :-reach]
            later *= earlier
            reach *= 2
        result = np.full(independent.shape, np.nan)
        result[..., self.rows] = errors
        return result


class Whitened(NamedTuple):
    closest: float
    r: np.ndarray  # the triangle of the rows freed of that correlation
    log_weights: float


class Ar1(Frozen):
    order: Node
    groups: tuple[Way, ...]
    likelihood: Likelihood
    rho: float = math.nan
    closest: float = math.nan  # the correlation over the shortest gap, with the sign of ρ
    sigma: float = math.nan
    step: Step | None = None  # if the times are dates
    series: int = 0
    gaps: int = 0  # neighbours that are more than one step apart

    name: ClassVar[str] = "gls"
    departure: ClassVar[str] = "takes the errors as correlated"

    @property
    def settings(self) -> dict[str, str]:
        given = {"order": self.order.label, "groups": ":".join(way.label for way in self.groups)}
        return {name: label for name, label in given.items() if label} | {"method": f'"{self.likelihood}"'}

    def chain(self, sample: Sample) -> Chain:
        line = timeline(sample, self.order, self.groups)
        steps = line.steps(self.order.label)[0]
        return Chain(line.rows, steps, correlations(self.closest, steps))

    def __call__(self, plain: Fit) -> Fit:
        sample, start = plain.rows.sample("gls()"), plain.solution
        line = timeline(sample, self.order, self.groups)
        steps, step = line.steps(self.order.label)
        inner = steps[np.isfinite(steps)]
        if not len(inner):
            raise DataError("Each group has a single row, so no two errors are correlated. Use lm(), or other groups.")
        if plain.df_residual < 2 or plain.rss <= plain.triangle.noise[-1] ** 2:
            raise DataError("gls() needs residuals to estimate ρ from, and this model leaves none or one. Drop terms.")
        spacing = Gaps(*np.unique(steps, return_counts=True))
        if spacing.is_sparse and not line.dated:
            warn(
                f"No two rows are less than {inner.min():.0f} steps of {self.order.label} apart, so ρ, which is for "
                "one step, is taken as positive. If these are dates stored as numbers, convert them: pd.to_datetime."
            )
        quick = plain.rank > NARROW and len(spacing.gaps) <= FEW_GAPS and spacing.typical_gap == spacing.gaps[0]
        best = self._from_products(plain, sample, line.rows, steps) if quick else None
        closest, r, log_weights = best or self._from_rows(plain, sample, line.rows, steps)
        rho = math.copysign(abs(closest) ** (1 / inner.min()), closest)
        log_weight_sum = start.triangle.log_weight_sum + log_weights
        solution = solve(replace(start.triangle, r=r, log_weight_sum=log_weight_sum, squared=False))
        if best:  # its aliased columns had already lost their remainders
            solution = replace(solution, discarded=np.maximum(solution.discarded, start.discarded))
        sigma = math.sqrt(solution.rss / (plain.df_residual if self.likelihood == "reml" else plain.nobs))
        series, gaps = len(steps) - len(inner), int(np.count_nonzero(inner > 1))
        found = replace(self, rho=rho, closest=closest, sigma=sigma, step=step, series=series, gaps=gaps)
        return replace(plain, solution=solution, start=start, estimator=found)

    def _from_rows(self, plain: Fit, sample: Sample, rows: np.ndarray, steps: np.ndarray) -> Whitened:
        lagged = Lagged.of(sample.problem, rows, steps)
        reach = min(math.log(2 * lagged.typical_gap / lagged.gaps[0] / NEAREST_ONE) / 2, LARGEST_Z)
        closest, is_peak, _ = self._best(plain, lagged.only([*plain.solution.kept, -1]), reach)
        if not is_peak:
            warn(
                "The likelihood rises all the way to a correlation of ±1, so the errors drift like a random walk, and "
                "sigma and the intercept mean little. Add a trend, or fit the changes from one time to the next."
            )
        r, log_weights = lagged.triangles(np.array([closest]))
        return Whitened(closest, r[0], float(log_weights[0]))

    def _from_products(self, plain: Fit, sample: Sample, rows: np.ndarray, steps: np.ndarray) -> Whitened | None:
        """None where they would cost digits."""
        apart = set_apart(sample.problem, plain.solution, plain.residuals)
        if apart.inflation > MAX_INFLATION:
            return None
        lagged = LaggedProducts.of(apart, rows, steps)
        try:
            closest, _, is_highest = self._best(plain, lagged, SAFE_Z)
        except np.linalg.LinAlgError:
            return None
        r, log_weights = lagged.triangles(np.array([closest]))
        whole = lagged.restored(r[0], plain.solution) if is_highest else None
        return None if whole is None else Whitened(closest, whole, float(log_weights[0]))

    def _best(self, plain: Fit, lagged: Lagged | LaggedProducts, reach: float) -> tuple[float, bool, bool]:
        """The correlation over the shortest gap: sought on a grid of Fisher's z, then about its highest peak.

        With it, whether there is a peak, and whether no end of the grid is higher.
        """
        restricted, signed = self.likelihood == "reml", lagged.shows_sign

        def loglik(z: np.ndarray) -> np.ndarray:
            r, log_weights = lagged.triangles(np.tanh(z if signed else abs(z)))
            pivots, rows = r.diagonal(axis1=1, axis2=2), plain.df_residual if restricted else plain.nobs
            return normal_loglik(pivots[:, -1] ** 2, rows, log_weights, pivots[:, :-1] if restricted else None)

        count = int(reach / GRID_STEP)
        grid = GRID_STEP * np.arange(-count, count + 1)
        grid = grid if signed else grid[count - 1 :]  # a mirror image of one step lets ρ = 0 be a peak
        values = np.concatenate([loglik(grid[part]) for part in slices(len(grid), lagged.batch)])
        peaks = 1 + np.flatnonzero((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:]))
        if not len(peaks):
            return math.tanh(grid[values.argmax()] if signed else grid[-1]), False, False
        peak = peaks[values[peaks].argmax()]
        bounds = grid[peak - 1], grid[peak + 1]
        found = minimize_scalar(lambda z: -loglik(np.array([z]))[0], bounds=bounds, options={"xatol": SETTLED})
        return math.tanh(found.x if signed else abs(found.x)), True, bool(values[peak] == values.max())


def chain_of(fit: Fit, sample: Sample) -> Chain | None:
    """None if the errors are independent."""
    return fit.estimator.chain(sample) if isinstance(fit.estimator, Ar1) else None


def independent_residuals(fit: Fit, sample: Sample) -> np.ndarray:
    """For each row of the data, freed of its weight and of any correlation; NaN where it is not used."""
    problem, chain = sample.problem, chain_of(fit, sample)
    weighted = problem.weigh(slice(None), np.where(problem.used, fit.residuals, np.nan))
    return chain.whiten(weighted) if chain else weighted


def with_ar1(fit: Fit, order: Any, groups: Any, method: Likelihood) -> Fit:
    method = cast(Likelihood, method.lower()) if isinstance(method, str) else method
    check_choice("method", method, Likelihood)
    fit, ways = read_ways(start_for(fit, "gls()"), groups, "groups")
    fit, times = numbered_in_time(fit, ways) if order is None else read_order(fit, order)
    assert times is not None
    return Ar1(times, ways, method)(fit)


def numbered_in_time(fit: Fit, ways: Sequence[Way]) -> tuple[Fit, Node]:
    """With the order of its rows as their times, which have no label."""
    fit, times = read_order(fit, _places(fit.rows.sample("gls()"), ways))
    assert times is not None
    return fit, times._replace(label="")


def _places(sample: Sample, ways: Sequence[Way]) -> np.ndarray:
    """Each row's number within its group. Incomplete rows count, so that they leave gaps."""
    frame = sample.frame
    require_order(frame.source.ordered, "Without order=, gls()")
    rows = np.arange(frame.source.n) if frame.chosen is None else np.flatnonzero(frame.chosen)
    codes, count = cells_among(ways, sample, rows)
    order, edges = sort_by_code(codes, count)
    places = np.zeros(frame.source.n)
    starts, ordered = edges.take(codes.take(order)), rows.take(order)
    places[ordered] = np.arange(len(rows)) - starts
    return places
