"""New responses drawn from a fitted model."""

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, check_count
from linmod.fit import Fit
from linmod.fit.ar1 import chain_of
from linmod.fit.refusals import require_normal_errors

MAX_DRAWS = 500_000_000


def simulate(fit: Fit, nsim: int, seed: int | None) -> pd.DataFrame:
    check_count("nsim", nsim)
    if seed is not None:
        check_count("seed", seed, least=0)
    sample = fit.sample("simulate()")
    require_normal_errors(fit, "simulate()", "Resample its errors with bootstrap(method='residuals').")
    if not fit.df_residual:
        raise DataError("The model has no residual degrees of freedom, so no sigma to simulate with. Drop some terms.")
    if nsim * sample.design.n > MAX_DRAWS:
        raise LinmodError(f"simulate() draws up to {MAX_DRAWS:,} values at once. Lower nsim, and call it again.")
    used, weights = sample.problem.used, sample.problem.weights
    spread = np.full(len(used), np.nan)
    roots = 1.0 if weights is None else np.sqrt(weights[used])
    spread[used] = fit.sigma / roots
    draws = np.random.default_rng(seed).standard_normal((nsim, len(used)))
    if chain := chain_of(fit, sample):
        draws = chain.correlate(draws)
    draws *= spread
    draws += sample.per_row(sample.response).to_numpy() - fit.residuals
    return pd.DataFrame(draws.T, sample.index, [f"sim_{i + 1}" for i in range(nsim)], copy=False)
