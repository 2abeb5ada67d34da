"""Newey and West's covariance, for errors that are correlated with their neighbours in time.

Bartlett's weights, 1 − lag/(L + 1), count the windows of L + 1 rows that hold both of two rows. So the meat is the
cross-product of the scores' moving sums, whose cost does not depend on L.
"""

import functools
from typing import NamedTuple

import numpy as np

from linmod.errors import DataError, check_count
from linmod.fit.core import Fit
from linmod.fit.covariance import Covariance
from linmod.fit.leverage import orthonormal_rows
from linmod.fit.sample import Sample
from linmod.fit.sandwich import Meat, around, blind_in_rows
from linmod.fit.timeline import timeline
from linmod.formula.syntax import Node
from linmod.frozen import Frozen
from linmod.solve.design import block_length, slices


class NeweyWest(Frozen):
    """Its recipe. Lags count rows, whatever the time between them."""

    lags: int | None
    order: Node | None

    def __call__(self, fit: Fit) -> Covariance:
        lags = int(4 * (fit.nobs / 100) ** (2 / 9)) if self.lags is None else self.lags
        lags = check_count("lags", lags, 0, max(fit.nobs - 1, 1))
        columns = self.order.names() if self.order else ()
        whole = fit.merged(functools.partial(_of_chunk, fit, self.order, lags), _joined, columns)
        assert whole is not None
        meat = whole.windows / (lags + 1) * fit.nobs / max(fit.df_residual, 1)
        name = f"HAC, lags = {lags}" + (f", order = {self.order.label}" if self.order else "")
        return around(Meat(meat, functools.partial(blind_in_rows, fit), name, fit.df_residual), fit, self)


class _Stretch(NamedTuple):
    """Some successive rows as a series of their own, with the scores at each end that others can reach."""

    windows: np.ndarray
    head: np.ndarray
    tail: np.ndarray
    lags: int
    span: tuple[float, float] | None  # its first and last times

    @classmethod
    def of(cls, scores: np.ndarray, lags: int, span: tuple[float, float] | None) -> _Stretch:
        return cls(_windows(scores, lags), scores[:, :lags].copy(), _last(scores, lags), lags, span)

    def then(self, later: _Stretch) -> _Stretch:
        if self.span and later.span and later.span[0] <= self.span[1]:
            raise DataError("HAC needs each chunk to be later in time than those before it. Sort the rows by time.")
        lags, seam = self.lags, np.hstack([self.tail, later.head])
        across = _windows(seam, lags) - _windows(self.tail, lags) - _windows(later.head, lags)
        head, tail = np.hstack([self.head, later.head])[:, :lags], _last(np.hstack([self.tail, later.tail]), lags)
        span = self.span and later.span and (self.span[0], later.span[1])
        return _Stretch(self.windows + later.windows + across, head, tail, lags, span)


def _joined(one: _Stretch | None, later: _Stretch | None) -> _Stretch | None:
    return one.then(later) if one and later else one or later


def _last(scores: np.ndarray, count: int) -> np.ndarray:
    return scores[:, max(scores.shape[1] - count, 0) :].copy()


def _windows(scores: np.ndarray, lags: int) -> np.ndarray:
    """The cross-products of the sums over every window that holds a row."""
    length = scores.shape[1]
    sums = np.zeros((len(scores), length + lags))
    sums[:, :length] = scores
    sums[:, lags + 1 :] -= scores[:, :-1]
    np.cumsum(sums, axis=1, out=sums)
    return sums @ sums.T


def _of_chunk(fit: Fit, order: Node | None, lags: int, sample: Sample) -> _Stretch | None:
    line, residuals = timeline(sample, order), fit.residuals_of(sample)
    whole: _Stretch | None = None
    for part in slices(len(line.rows), max(block_length(fit.solution.rank), 4 * lags)):
        rows, times = line.rows[part], line.times[part]
        scores = orthonormal_rows(fit, sample, rows)
        scores *= sample.problem.weigh(rows, residuals[rows])
        stretch = _Stretch.of(scores, lags, (times[0], times[-1]) if order else None)
        whole = _joined(whole, stretch)
    return whole
