"""The coefficient table and the overall test."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linmod.analyses.summary.centered import Centered, centered
from linmod.analyses.summary.sas_numbers import Glm
from linmod.errors import check_choice
from linmod.fit import Fit, Sample, divide, warn_if_perfect
from linmod.fit.digest import Digest
from linmod.fit.f_tests import of_model, of_slopes
from linmod.frozen import Frozen

READ_AT_ONCE = 5000  # rows, beyond which the residuals wait until they are printed, as a frame has none
SAME_SUM = 1e-11  # how closely two passes over the same rows agree


class Residuals(NamedTuple):
    weighted: bool
    values: list[float] | None  # weighted: the quartiles, or all of them when they have labels
    labels: list[str] | None = None


class Coefficients(Frozen):
    fit: Fit
    t: np.ndarray
    p: np.ndarray
    f: float
    f_p: float
    of_model: tuple[float, float]  # F and p again, but for any absorbed factors too
    read: Residuals | None  # unless the rows are many
    centered: Centered | None = None  # on request
    # These two only in SAS's style.
    glm: Glm | None = None  # with factors or aliased columns
    inflation: np.ndarray | None = None  # without factors

    @cached_property
    def residuals(self) -> Residuals:
        return self.read or _residuals(self.fit)

    @property
    def mean(self) -> float:
        """Of the response less any offset, weighted."""
        return self.fit.y_mean

    @property
    def variation(self) -> float:
        """The coefficient of variation, in percent."""
        return float(divide(100 * self.fit.sigma, self.mean))


def summarise(fit: Fit, center: bool = False) -> Coefficients:
    check_choice("center", center, (False, True))
    warn_if_perfect(fit)
    (t, p), (f, f_p) = fit.t_tests, of_slopes(fit)
    residuals = _residuals(fit) if fit.nobs <= READ_AT_ONCE else None
    overall = of_model(fit) if fit.absorbed else (f, f_p)
    return Coefficients(fit, t, p, f, f_p, overall, residuals, centered(fit) if center else None)


def _residuals(fit: Fit) -> Residuals:
    if isinstance(rows := fit.rows, Digest):
        return Residuals(rows.weighted, None if rows.quartiles is None else rows.quartiles[0].tolist())
    if not fit.rows.in_memory:
        return Residuals(fit.blueprint.spec.weights is not None, None)
    sample = fit.rows.sample("summary")
    residuals = as_summarised(sample, fit.residuals_of(sample))
    # Residuals that give the RSS again vouch for the rows, which saves a pass over them.
    if not math.isclose(np.einsum("i,i->", residuals, residuals), fit.rss, rel_tol=SAME_SUM):
        sample.frame.source.check_unchanged()
    weighted = has_unequal_weights(sample)
    if fit.df_residual > 5 or not sample.frame.source.ordered:
        return Residuals(weighted, quartiles_of(residuals))
    return Residuals(weighted, residuals.tolist(), [str(label) for label in sample.index[sample.frame.kept]])


def as_summarised(sample: Sample, residuals: np.ndarray) -> np.ndarray:
    """Those of the complete rows, weighted. It may write to its argument."""
    kept, weights = sample.frame.kept, sample.frame.weights
    if sample.problem.nobs < len(kept):
        residuals = residuals[kept]
    if weights is not None:
        own: np.ndarray = weights[kept]
        residuals *= np.sqrt(own)
        if sample.frame.absorbed:  # a level whose rows all weigh nothing has no residuals
            np.nan_to_num(residuals, copy=False)
    return residuals


def has_unequal_weights(sample: Sample) -> bool:
    if sample.frame.weights is None:
        return False
    weights = sample.frame.weights[sample.frame.kept]
    return bool(np.ptp(weights))


def quartiles_of(values: np.ndarray) -> list[float]:
    """Reorders its argument. `np.quantile` is ten times slower on few values, and three times on many."""
    last, found = len(values) - 1, []
    if last < 4096:
        values.sort()
    for quarter in (2, 1, 3):
        place, share = divmod(last * quarter, 4)
        if last < 4096:
            low, high = values[place : place + 2].tolist()
        else:
            start, stop = (0, last // 2) if quarter == 1 else (last // 2 * (quarter == 3), last + 1)
            values[start:stop].partition(place - start)
            low, high = float(values[place]), float(values[place + 1 : stop].min())
        found.append(low + (high - low) * share / 4)
    return [float(values.min()), found[1], found[0], found[2], float(values.max())]
