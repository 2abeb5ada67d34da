"""The normal likelihood of a fit, whole or restricted, with R's `AIC` and `BIC`."""

import math
from typing import Any, NamedTuple

import numpy as np

from linmod.fit.core import Fit
from linmod.fit.refusals import require_normal_errors


class Information(NamedTuple):
    """Unlike the criteria of a search, these keep their constants."""

    parameters: int  # the coefficients, σ² and any ρ
    loglik: float
    aic: float
    bic: float


def by_reml(fit: Fit) -> bool:
    return fit.estimator is not None and fit.estimator.likelihood == "reml"


def information(fit: Fit, *, restricted: bool = False) -> Information:
    """Restricted on request, or if that is what the fit made greatest."""
    require_normal_errors(fit, "A likelihood", "Compare models with anova(), or by cross_validate().")
    restricted, solution = restricted or by_reml(fit), fit.solution
    rows, parameters = fit.df_residual if restricted else fit.nobs, fit.rank + 1 + (fit.estimator is not None)
    pivots = solution.r[:, solution.kept].diagonal() if restricted else None
    loglik = float(normal_loglik(fit.rss, rows, fit.triangle.log_weight_sum, pivots)) if fit.rss else math.inf
    return Information(parameters, loglik, 2 * parameters - 2 * loglik, math.log(rows) * parameters - 2 * loglik)


def normal_loglik(rss: Any, rows: int, log_weights: Any, pivots: np.ndarray | None = None) -> np.ndarray:
    """At the best σ. With the `pivots` of X's triangle it is REML's, for which `rows` are the residual df."""
    variance = 2 * np.pi * rss / rows
    value = (log_weights - rows * (np.log(variance) + 1)) / 2
    return value if pivots is None else value - np.log(abs(pivots)).sum(axis=-1)
