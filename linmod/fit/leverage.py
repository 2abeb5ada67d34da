"""Leverage and leave-one-out errors, in closed form."""

import functools
import operator

import numpy as np

from linmod.fit.core import Fit
from linmod.fit.digest import Digest
from linmod.fit.refusals import require_least_squares
from linmod.fit.sample import Sample
from linmod.solve.design import as_run
from linmod.solve.images import images_at, squared_lengths

FULL_LEVERAGE = 1 - 1e-12  # beyond which a leverage is 1 up to rounding
ONE_ROW_OUT = "a formula for least squares without one row"
PRESS_ROWS = 20_000  # beyond which PRESS, which reads every row again, is computed only on request
PRESS_LEVELS = 500  # the same for the absorbed levels whose matrix it has to invert
ABSORBED_ROUNDING = 1e-9  # of a leverage that went through that inverse
UPDATED_ROUNDING = 1e-10  # of a leverage that was not computed from the model's own solution


def press_is_quick(fit: Fit) -> bool:
    levels = sorted(map(len, fit.absorbed.groups)) if fit.absorbed else []
    return fit.nobs <= PRESS_ROWS and sum(levels[:-1]) <= PRESS_LEVELS


def leverage(fit: Fit, sample: Sample) -> np.ndarray:
    """The diagonal of the hat matrix, exactly 1 where a row alone determines a coefficient; NaN in unused rows."""
    problem = sample.problem
    hat = squared_lengths(sample.design, fit.solution.shift, fit.solution.root)
    if problem.weights is not None:
        with np.errstate(invalid="ignore"):
            hat *= problem.weights
    if fit.absorbed:
        hat += sample.frame.absorber.leverage
    hat[hat > (1 - ABSORBED_ROUNDING if fit.absorbed else FULL_LEVERAGE)] = 1.0
    hat[~problem.used] = np.nan
    return hat


def orthonormal_rows(fit: Fit, sample: Sample, rows: np.ndarray) -> np.ndarray:
    """Some rows, transposed, of an orthonormal basis of the weighted design."""
    run = as_run(rows)
    return sample.problem.weigh(run, images_at(sample.design, fit.solution.shift, fit.solution.root, run))


def left_out(residuals: np.ndarray, hat: np.ndarray, rounding: float = 0.0) -> np.ndarray:
    """Each row's error under the fit without it; NaN where its leverage is within `rounding` of 1."""
    free = 1 - hat
    free[free <= rounding] = np.nan
    return np.divide(residuals, free, out=free)


def press(residuals: np.ndarray, hat: np.ndarray, rounding: float = 0.0) -> np.ndarray:
    """From weighted residuals, with a row for each model. NaN where some row cannot be predicted without itself."""
    errors = left_out(residuals, hat, rounding)
    return np.einsum("...i,...i->...", errors, errors)


def press_of(fit: Fit) -> float:
    require_least_squares(
        fit, "PRESS", ONE_ROW_OUT, "Use cross_validate('loo'), which fits the model again without each row."
    )
    if isinstance(fit.rows, Digest) and fit.rows.press is not None:
        return fit.rows.press
    return fit.merged(functools.partial(_press_of_chunk, fit), operator.add)


def _press_of_chunk(fit: Fit, sample: Sample) -> float:
    rows = sample.problem.used_rows
    residuals = sample.problem.weigh(rows, fit.residuals_of(sample)[rows])
    return float(press(residuals, leverage(fit, sample)[rows]))
