"""Demos that take a fitted model as the truth, and draw new responses on its design."""

import math
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.demos.lessons import models_plots
from linmod.analyses.demos.numbers import (
    Outcome,
    Slider,
    Spread,
    by_column,
    by_row,
    decomposition,
    law,
    normal_spreads,
    side_by_side,
)
from linmod.analyses.demos.plots import Curves
from linmod.analyses.demos.report import demo
from linmod.analyses.demos.settings import SIGMA, check_range, settings_grid, start
from linmod.data import dataset
from linmod.errors import LinmodError, as_floats, as_list, check_choice, listing
from linmod.fit import Fit, Fitted, fit_sample, fits_of, multiplier, prepare
from linmod.fit.leverage import orthonormal_rows
from linmod.fit.refusals import require_indicators, require_least_squares
from linmod.output import Display, Phrase
from linmod.solve.design import slices

MOST_ROWS = 2000
PENALTIES = (0, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5)
SMALLEST, LARGEST = 1e-100, 1e100  # of a σ or a coefficient, so that squares stay within the floats
NOISE = SIGMA._replace(relative=True)


@demo(
    title=Phrase("Sampling distribution of the estimates"),
    theory=Phrase(
        "The estimates are normal about the true coefficients, with covariance σ²(X'X)⁻¹ (X'WX with weights). "
        "Independently of them, (n − p)σ̂²/σ² is χ² with n − p degrees of freedom, so that each studentised estimate "
        "follows Student's law."
    ),
    sliders=[NOISE, Slider("level", Phrase("Confidence level"), (0.5, 0.8, 0.9, 0.95, 0.99, 0.999))],
    plots=models_plots.SAMPLING,
    sliding=2000,
    mixed_units=True,
    users_rows=True,
)
def sampling(
    model: Fitted | None = None,
    *,
    coef: Any = None,
    sigma: float | None = None,
    level: float = 0.95,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The distribution of the estimates and of σ̂², and how often the intervals hold the truth.

    The truth is `model`, with normal errors; by default, `prix ~ puis + poids` on the cars. `coef` and `sigma` replace
    its own: `coef` is a list, or a dict of some coefficients by name.
    """
    fit = _truth(model, "prix ~ puis + poids")
    true, sigma, df = _true_coef(fit, coef), _true_sigma(fit, sigma), fit.df_residual
    half, names = multiplier(level, df), list(true.index)
    effects, chi2 = _errors(fit, replications, seed)
    root = sigma * fit.solution.user_root[fit.solution.kept]
    errors, sd = effects @ root.T, np.linalg.norm(root, axis=1)
    estimates, std_errors = true.to_numpy() + errors, np.sqrt(chi2 / df)[:, None] * sd
    t, margin = pd.DataFrame(errors / std_errors, columns=names), half * std_errors
    table = by_column(
        names,
        mean=(estimates.mean(axis=0), true),
        sd=(errors.std(axis=0, ddof=1), sd),
        coverage=((abs(t) <= half).mean(), level),
    )
    rss = sigma**2 * chi2
    facts = by_row(
        sigma2=(rss.mean() / df, sigma**2),
        rss_over_n=(rss.mean() / fit.nobs, sigma**2 * df / fit.nobs),
        chi2_mean=(chi2.mean(), df),
        chi2_variance=(chi2.var(ddof=1), 2 * df),
        independence=(np.corrcoef(chi2, errors[:, -1] / sd[-1])[0, 1], 0),
    )
    draws = side_by_side(names, estimate=estimates, lwr=estimates - margin, upr=estimates + margin)
    spreads = {
        "estimates": normal_spreads(pd.DataFrame(estimates, columns=names), true, sd),
        "student": {name: Spread(t[name], law("t", df)) for name in names},
        "chi2": {"simulation": Spread(chi2, law("chi2", df))},
        "variance": {
            name: Spread(rss / divisor, law("chi2", df, scale=sigma**2 / divisor), sigma**2 * df / divisor)
            for name, divisor in (("unbiased", df), ("likelihood_maximum", fit.nobs))
        },
    }
    details = {"t": t, "sigma2": pd.Series(rss / df), "df": df, "truth": sigma**2}
    return Outcome(table, draws, {"formula": fit.terms.text, "sigma": sigma}, facts, details, spreads)


@demo(
    title=Phrase("Bias and variance of ridge"),
    theory=Phrase(
        "Ridge multiplies the estimate on each principal axis by λ/(λ + k), λ being its eigenvalue. It beats least "
        "squares whenever 0 < κ ≤ 2σ²/θ'θ, where κ = nk and θ holds the slopes of the standardised predictors. This "
        "bound is sufficient, not necessary."
    ),
    sliders=[NOISE],
    plots={"curves": Curves(["bias2", "variance", "mse"], Phrase("Mean squared error"), True, models_plots.safe_k)},
    sliding=2000,
)
def ridge(
    model: Fitted | None = None,
    *,
    k: Any = PENALTIES,
    coef: Any = None,
    sigma: float | None = None,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The squared bias, variance and mean squared error of ridge's standardised slopes, summed over the slopes.

    The truth is `model`, or `coef` and `sigma` as in `sampling`; by default, the price of the cars on their six
    measures. k is on the correlation scale.
    """
    fit = _truth(model, "prix ~ cyl + puis + lon + lar + poids + vitesse")
    if not fit.terms.intercept or not fit.df_model:
        raise LinmodError("The ridge demo needs a model with an intercept and at least one predictor.")
    k, sigma, slopes = settings_grid("k", k, 0, 1e6), _true_sigma(fit, sigma), _true_coef(fit, coef).to_numpy()[1:]
    predictors = fit.solution.kept[1:]
    centred = fit.solution.r[1:, predictors]
    # The length of the centred y of a fit that found exactly this truth, which standardises the slopes.
    total = np.hypot(np.linalg.norm(centred @ slopes), sigma * fit.df_residual**0.5)
    lengths = np.linalg.norm(centred, axis=0)
    # On the principal axes of the predictors, ridge multiplies each least-squares estimate by d²/(d² + k).
    left, d, vectors = np.linalg.svd(centred / lengths)
    true, sd = vectors @ (slopes * lengths) / total, sigma / total / d
    estimates = true + _errors(fit, replications, seed)[0][:, 1:] @ left * sd
    bound = 2 * (sigma / total) ** 2 / (true @ true) if true.any() else math.inf
    penalties = np.append(k, [bound, 0])[:, None]
    shrink = d**2 / (d**2 + penalties)
    table = decomposition(
        pd.Index([*k, bound, 0], name="k"),
        bias2=(((shrink * estimates.mean(axis=0) - true) ** 2).sum(axis=1), (1 - shrink) ** 2 @ true**2),
        variance=(shrink**2 @ estimates.var(axis=0), shrink**2 @ sd**2),
    )
    at_bound, at_zero = table[["mse", "mse_theory"]].to_numpy()[-2:]
    weight_sum = fit.solution.r[0, 0] ** 2
    facts = by_row(
        kappa_bound=(None, weight_sum * bound), k_bound=(None, bound), mse_at_bound=at_bound, mse_least_squares=at_zero
    )
    table, shrink = table.iloc[:-2], shrink[:-2]
    squared_errors = estimates**2 @ (shrink**2).T - 2 * estimates @ (shrink * true).T + true @ true
    draws = pd.DataFrame(squared_errors, columns=table.index)
    return Outcome(table, draws, {"formula": fit.terms.text, "sigma": sigma}, facts)


def _true_coef(fit: Fit, given: Any) -> pd.Series:
    """Of the columns that are not aliased."""
    kept = fit.solution.kept
    estimates = fit.solution.coef[kept]
    true = pd.Series(estimates, [fit.blueprint.names[j] for j in kept])
    if given is None:
        return true
    values = given
    if isinstance(given, pd.Series) and not isinstance(given.index, pd.RangeIndex):
        given = given.drop(list(set(fit.blueprint.names) - set(true.index)), errors="ignore").to_dict()
    if isinstance(given, Mapping):
        for name in given:
            check_choice("A name in coef", name, list(true.index))
        values = [given.get(name, value) for name, value in true.items()]
    values = as_floats(as_list(values))
    if values.shape != true.shape or not (abs(values) <= LARGEST).all():
        raise LinmodError(
            f"coef must be a finite number for each of {listing(true.index)}, or a dict of some of them; got {given!r}."
        )
    return pd.Series(values, true.index)


def _true_sigma(fit: Fit, given: float | None) -> float:
    if given is not None:
        check_range("sigma", given, SMALLEST, LARGEST)
        return float(given)
    if not fit.sigma > 0:
        raise LinmodError("The model needs a residual standard error above 0 to simulate from. Give sigma=.")
    return fit.sigma


def _truth(model: Fitted | None, formula: str) -> Fit:
    if model is None:
        return fit_sample(prepare(formula, dataset("voitures")))
    (fit,) = fits_of([model], f"model must be a model fitted by lm; got {type(model).__name__}.")
    require_indicators(fit, "This demo")
    require_least_squares(fit, "This demo", "the sampling law of least squares", "Give it a model of lm().")
    if not fit.rank or not fit.df_residual:
        raise LinmodError("The model needs a coefficient, and more rows than coefficients, to simulate from.")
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
    rss = totals - (effects**2).sum(axis=1)
    return effects, np.maximum(rss, 0)
