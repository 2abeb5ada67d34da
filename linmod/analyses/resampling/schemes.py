"""The three ways to draw a sample again: its cases, its residuals, or the signs of its residuals."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np

from linmod.analyses.resampling import counted
from linmod.analyses.resampling.refits import Refits
from linmod.errors import DataError, LinmodError, check_choice
from linmod.fit import Fit
from linmod.fit.ar1 import Ar1, Chain, chain_of, independent_residuals
from linmod.fit.basis import Basis
from linmod.fit.clusters import Way, cells_among, read_ways
from linmod.fit.leverage import leverage
from linmod.fit.m_estimator import MEstimator
from linmod.fit.robust import clusters_of
from linmod.frozen import Frozen
from linmod.solve.design import slices

type BootstrapMethod = Literal["cases", "residuals", "wild"]


def random_signs(random: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    return 2 * random.integers(2, size=shape, dtype=bool).view(np.int8) - 1


class Scheme(Frozen):
    """Arrays have an entry for each used row."""

    basis: Basis
    method: BootstrapMethod
    ways: tuple[Way, ...]

    @classmethod
    def of(cls, fit: Fit, method: BootstrapMethod, cluster: Any) -> Scheme:
        """A model keeps its own clusters, or its series, unless others are given."""
        check_choice("method", method, BootstrapMethod)
        sample, ways = fit.sample("bootstrap()"), clusters_of(fit)
        if cluster is not None:
            fit, ways = read_ways(fit, cluster)
            sample, ways = fit.rows.sample("bootstrap()"), ways if len(ways) == 1 else None
        elif isinstance(fit.estimator, Ar1) and method != "cases":
            ways = ()  # its residuals are freed of their correlation
        if ways is None:
            raise LinmodError(
                "The bootstrap draws units that are independent, and under this model neither the rows nor one set of "
                "clusters are. Give one cluster=, such as blocks of time; or after gls(), use method='residuals'."
            )
        if ways and method == "residuals":
            raise LinmodError("Residuals cannot be exchanged between clusters. Use method='cases' or 'wild'.")
        if method != "cases" and fit.search and fit.search.origin.response_name != fit.response_name:
            raise LinmodError("The search was made on another response, and needs its values. Use method='cases'.")
        if not fit.rank or not fit.df_residual:
            raise DataError("bootstrap() needs a coefficient, and more rows than coefficients. Change the terms.")
        scheme = cls(Basis(fit, sample), method, ways)
        if scheme.units[1] < 2:
            raise DataError("The rows of the fit are all in one cluster. Two or more are needed.")
        return scheme

    @property
    def fit(self) -> Fit:
        return self.basis.fit

    @cached_property
    def units(self) -> tuple[np.ndarray | slice, int]:
        """Which is drawn with each row, and how many there are."""
        if not self.ways:
            return slice(None), self.fit.nobs
        return cells_among(self.ways, self.basis.sample, self.basis.positions)

    @cached_property
    def refits(self) -> Refits:
        return Refits(self.fit)

    @cached_property
    def hat(self) -> np.ndarray:
        return leverage(self.fit.plain, self.basis.sample)[self.basis.positions]

    @cached_property
    def residuals(self) -> np.ndarray:
        return independent_residuals(self.fit, self.basis.sample)[self.basis.positions]

    @cached_property
    def stretched(self) -> np.ndarray:
        """The residuals at the size of the errors, which the fit has shrunk. A row of leverage 1 shows none."""
        if self.ways:
            return self.residuals * (self.units[1] / (self.units[1] - 1)) ** 0.5
        return self.residuals / np.sqrt(np.where(self.hat < 1, 1 - self.hat, np.inf))

    @cached_property
    def pool(self) -> np.ndarray:
        """The errors to draw from, about the centre that the estimator seeks: their mean, unless it resists that."""
        pool = self.stretched[self.hat < 1]
        return pool if isinstance(self.fit.estimator, MEstimator) else pool - pool.mean()

    def draws(self, count: int, random: np.random.Generator) -> Iterator[np.ndarray]:
        """Batches of samples × coefficients that are not aliased."""
        fit, basis = self.fit, self.basis
        coef, refits = fit.solution.coef[fit.solution.kept], self.refits
        the_long_way = fit.search is not None or fit.estimator is not None
        if self.method == "cases":
            for part in slices(count, counted.batch_size(fit)):
                counts = counted.draw_counts(random, part.stop - part.start, self.units[1])[:, self.units[0]]
                if the_long_way:
                    yield from (refits.on_rows(*self._repeats(row))[None, fit.solution.kept] for row in counts)
                else:
                    yield coef + counted.changes(basis, self.residuals, counts)
            return
        root = fit.solution.user_root[fit.solution.kept]
        for part in basis.batches(count):
            errors = self._errors(part.stop - part.start, random)
            if the_long_way:
                yield from (refits.on_response(self._response(row))[None, fit.solution.kept] for row in errors)
            else:
                yield coef + basis.effects(errors) @ root.T

    def _repeats(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of a sample, and which repeat each is."""
        places = np.repeat(np.arange(len(counts)), counts)
        return self.basis.positions[places], np.arange(len(places)) - places.searchsorted(places)

    def _errors(self, samples: int, random: np.random.Generator) -> np.ndarray:
        if self.method == "residuals":
            return self.pool.take(random.integers(len(self.pool), size=(samples, self.fit.nobs)))
        return random_signs(random, (samples, self.units[1]))[:, self.units[0]] * self.stretched

    @cached_property
    def chain(self) -> Chain | None:
        return chain_of(self.fit, self.basis.sample)

    def _response(self, independent: np.ndarray) -> np.ndarray:
        sample = self.basis.sample
        errors = np.full(sample.design.n, np.nan)
        errors[self.basis.positions] = independent
        errors = self.chain.correlate(errors) if self.chain else errors
        errors[self.basis.positions] /= self.basis.weighted(np.ones(len(errors)))
        return sample.per_row(sample.response).to_numpy() - self.fit.residuals + errors
