"""Demos that take a fitted model as the truth, and draw new responses on its design."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.demos.numbers import settings_grid, start
from linmod.analyses.demos.report import Demo
from linmod.data import dataset
from linmod.errors import LinmodError, public
from linmod.fit import Fit, Fitted, fit_sample, fits_of, multiplier, prepare
from linmod.fit.leverage import orthonormal_rows
from linmod.fit.refusals import require_indicators, require_least_squares
from linmod.output import Display, make_view
from linmod.solve.design import slices

MOST_ROWS = 2000
PENALTIES = (0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5)


@public
def sampling(
    model: Fitted | None = None,
    *,
    level: float = 0.95,
    replications: int = 10_000,
    seed: int = 0,
    **display: Unpack[Display],
) -> Demo:
    """The distribution of the estimates, and how often their intervals hold the truth.

    The truth is `model`, with normal errors; by default, `prix ~ puis + poids` on the cars.
    """
    fit, view = _truth(model, "prix ~ puis + poids"), make_view(display)
    half, solution = multiplier(level, fit.df_residual), fit.solution
    effects, rss = _errors(fit, replications, seed)
    root = fit.sigma * solution.user_root[solution.kept]
    true, sd = solution.coef[solution.kept], np.linalg.norm(root, axis=1)
    estimates = true + effects @ root.T
    margin = half * np.sqrt(rss / fit.df_residual)[:, None] * sd
    columns = {
        "mean": estimates.mean(axis=0),
        "mean_theory": true,
        "sd": estimates.std(axis=0, ddof=1),
        "sd_theory": sd,
        "coverage": (abs(estimates - true) <= margin).mean(axis=0),
        "coverage_theory": level,
    }
    names = [fit.blueprint.names[j] for j in solution.kept]
    parts = {"estimate": estimates, "lwr": estimates - margin, "upr": estimates + margin}
    draws = pd.concat({part: pd.DataFrame(values, columns=names) for part, values in parts.items()}, axis=1)
    return Demo("sampling", pd.DataFrame(columns, names), draws, {"formula": fit.terms.text}, view=view)


@public
def ridge(
    model: Fitted | None = None,
    *,
    k: Any = PENALTIES,
    replications: int = 10_000,
    seed: int = 0,
    **display: Unpack[Display],
) -> Demo:
    """The squared bias, variance and mean squared error of ridge's standardised slopes, summed over the slopes.

    The truth is `model`; by default, the price of the cars on their six measures. k is on the correlation scale.
    """
    fit, view = _truth(model, "prix ~ cyl + puis + lon + lar + poids + vitesse"), make_view(display)
    if not fit.terms.intercept or not fit.df_model:
        raise LinmodError("The ridge demo needs a model with an intercept and at least one predictor.")
    k = settings_grid("k", k, 0, 1e6)
    slopes = fit.solution.kept[1:]
    total = np.sqrt(fit.triangle.total_ss)
    centred = fit.solution.r[1:, slopes]
    lengths = np.linalg.norm(centred, axis=0)
    # On the principal axes of the predictors, ridge multiplies each least-squares estimate by d²/(d² + k).
    left, d, vectors = np.linalg.svd(centred / lengths)
    true, sd = vectors @ (fit.solution.beta[slopes] * lengths) / total, fit.sigma / total / d
    estimates = true + _errors(fit, replications, seed)[0][:, 1:] @ left * sd
    shrink = d**2 / (d**2 + k[:, None])
    table = decomposition(
        pd.Index(k, name="k"),
        simulated=(((shrink * estimates.mean(axis=0) - true) ** 2).sum(axis=1), shrink**2 @ estimates.var(axis=0)),
        theory=((1 - shrink) ** 2 @ true**2, shrink**2 @ sd**2),
    )
    squared_errors = estimates**2 @ (shrink**2).T - 2 * estimates @ (shrink * true).T + true @ true
    return Demo(
        "ridge", table, pd.DataFrame(squared_errors, columns=table.index), {"formula": fit.terms.text}, view=view
    )


def decomposition(
    index: pd.Index, simulated: tuple[np.ndarray, np.ndarray], theory: tuple[np.ndarray, np.ndarray]
) -> pd.DataFrame:
    """From the squared bias and the variance."""
    columns: dict[str, Any] = {}
    for name, found, known in zip(("bias2", "variance", "mse"), (*simulated, sum(simulated)), (*theory, sum(theory))):
        columns |= {name: found, f"{name}_theory": known}
    return pd.DataFrame(columns, index)


def _truth(model: Fitted | None, formula: str) -> Fit:
    if model is None:
        return fit_sample(prepare(formula, dataset("voitures")))
    (fit,) = fits_of([model], f"model must be a model fitted by lm; got {type(model).__name__}.")
    require_indicators(fit, "This demo")
    require_least_squares(fit, "This demo", "the sampling law of least squares", "Give it a model of lm().")
    if not fit.rank or not fit.sigma > 0:
        raise LinmodError("The model needs a coefficient, and a residual standard error above 0, to simulate from.")
    return fit


def _errors(fit: Fit, replications: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """For standard normal errors ε on the rows: Q'ε, which moves the estimates, and the RSS that they leave."""
    random = start(replications, 4 * fit.rank, seed)
    if not fit.rows.in_memory or fit.nobs > MOST_ROWS:
        # Rotated normal errors are still normal errors, so these have the same law at no cost for each row.
        return random.standard_normal((replications, fit.rank)), random.chisquare(fit.df_residual, replications)
    sample = fit.sample("This demo")
    basis = orthonormal_rows(fit, sample, np.flatnonzero(sample.problem.used)).T
    effects, totals = np.empty((replications, fit.rank)), np.empty(replications)
    for part in slices(replications, 1000):
        errors = random.standard_normal((part.stop - part.start, fit.nobs))
        effects[part], totals[part] = errors @ basis, np.einsum("ij,ij->i", errors, errors)
    return effects, np.maximum(totals - (effects**2).sum(axis=1), 0)
