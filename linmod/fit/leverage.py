"""Leverage and leave-one-out errors, in closed form."""

import numpy as np

from linmod.fit.core import Fit
from linmod.fit.covariance import Covariance
from linmod.fit.linear import over_design
from linmod.fit.sample import Sample

FULL_LEVERAGE = 1 - 1e-12


def leverage(fit: Fit, sample: Sample) -> np.ndarray:
    """The diagonal of the hat matrix, exactly 1 where a row alone determines a coefficient; NaN in unused rows."""
    problem = sample.problem
    hat = over_design(fit.solution, sample.design, Covariance(fit.solution.root, fit.df_residual))[1]
    if problem.weights is not None:
        with np.errstate(invalid="ignore"):
            hat *= problem.weights
    hat[hat > FULL_LEVERAGE] = 1.0
    hat[~problem.used] = np.nan
    return hat


def press(fit: Fit) -> float:
    """The weighted sum of squared leave-one-out errors; NaN when some row cannot be predicted without itself."""

    def part(sample: Sample) -> float:
        used, weights = sample.problem.used, sample.problem.weights
        free = 1 - leverage(fit, sample)[used]
        errors = fit.residuals_of(sample)[used] / np.where(free > 0, free, np.nan)
        return float(errors @ (errors if weights is None else errors * weights[used]))

    return sum(fit.over_rows(part))
