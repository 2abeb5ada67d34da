"""What R² and the criteria say of a model, and how choosing it misleads."""

from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import special
lazy from scipy import stats

from linmod.analyses.demos.numbers import Outcome, Slider, Spread, by_column, by_row, law, mixture, side_by_side
from linmod.analyses.demos.plots import Curves, Histograms, level_of, with_panel
from linmod.analyses.demos.report import demo
from linmod.analyses.demos.settings import MAX_ROWS, PREDICTORS, ROWS, check_range, sample_of, start, whole_grid
from linmod.errors import as_list, check_count, check_probability
from linmod.fit import Candidates, f_tail, t_tails
from linmod.output import Display, Phrase
from linmod.solve.triangle import EPS

SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
TERMS = 4000  # of a series that falls faster than 0.99ʲ
MODELS = ["too_small", "true", "too_large"]


@demo(
    title=Phrase("Selection on pure noise"),
    theory=Phrase("The theory holds only for a model fixed before the response is seen."),
    sliders=[
        ROWS,
        Slider("candidates", Phrase("Number of candidates"), (1, 2, 5, 10, 20, 30, 50, 100)),
        Slider("keep", Phrase("Predictors kept"), range(1, 9), limits=lambda s: (1, min(s["candidates"], s["n"] - 2))),
    ],
    plots=with_panel(
        r_squared=Histograms("R²", "r_squared"),
        p_values=Histograms(Phrase("p-value of the F test"), "p", ends=(0, 1)),
    ),
    sliding=1500,
)
def noise_selection(
    *,
    n: int = 50,
    candidates: int = 30,
    keep: int = 5,
    alpha: float = 0.05,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """R² and p-values when the response is pure noise.

    One model has `keep` predictors fixed in advance. The other keeps the candidates most correlated with the response.
    """
    check_count("n", n, 3, MAX_ROWS)
    check_count("candidates", candidates, 1, 2000)
    check_count("keep", keep, 1, min(candidates, n - 2))
    check_probability("alpha", alpha)
    random = start(replications, n + candidates + 2 * keep**2, seed)
    x, y = _unit_rows(random, candidates, n), _unit_rows(random, replications, n)
    gram, products = x @ x.T, y @ x.T
    chosen = {
        "fixed": np.broadcast_to(np.arange(keep), (replications, keep)),
        "selected": np.argsort(-abs(products), axis=1)[:, :keep],
    }
    tests = {name: _tests(gram, products, columns, n - keep - 1, alpha) for name, columns in chosen.items()}
    table = pd.DataFrame(
        {name: [t["r_squared"].mean(), (t["p"] < alpha).mean(), t["t_share"].mean()] for name, t in tests.items()},
        ["r_squared", "significant_f", "significant_t"],
    ).assign(theory=[keep / (n - 1), alpha, alpha])
    spreads = {
        name: {"fixed": Spread(tests["fixed"][name], density), "selected": Spread(tests["selected"][name])}
        for name, density in (("r_squared", law("beta", keep / 2, (n - keep - 1) / 2)), ("p", law("uniform")))
    }
    return Outcome(table, pd.concat(tests, axis=1), details={"sample": sample_of(x.T, y[0])}, spreads=spreads)


def _unit_rows(random: np.random.Generator, count: int, n: int) -> np.ndarray:
    """Noise, centred and of length 1, so that products are correlations."""
    values = random.standard_normal((count, n))
    values -= values.mean(axis=1, keepdims=True)
    return values / np.linalg.norm(values, axis=1, keepdims=True)


def _tests(gram: np.ndarray, products: np.ndarray, columns: np.ndarray, df: int, alpha: float) -> pd.DataFrame:
    """For each replication on its own columns: R², the p-value of F, and the share of t tests that are significant."""
    down, across = columns[:, :, None], columns[:, None, :]
    submatrices = gram[down, across]
    inverse = np.linalg.inv(submatrices)
    products, keep = np.take_along_axis(products, columns, axis=1), columns.shape[1]
    slopes = np.einsum("rij,rj->ri", inverse, products)
    r_squared = (slopes * products).sum(axis=1)
    mse = np.maximum(1 - r_squared, EPS) / df
    t = slopes / np.sqrt(mse[:, None] * np.diagonal(inverse, axis1=1, axis2=2))
    p = f_tail(r_squared / keep / mse, keep, df)
    return pd.DataFrame({"r_squared": r_squared, "p": p, "t_share": (t_tails(t, df) < alpha).mean(axis=1)})


@demo(
    title=Phrase("R² and adjusted R² beside the true ρ²"),
    theory=Phrase(
        "For normal rows and k predictors, E(R²) = 1 − (1 − ρ²) ₂F₁(1, 1; (n + 1)/2; ρ²) (n − k − 1)/(n − 1) exactly. "
        "Adjusted R² is unbiased at ρ² = 0, and a little too low elsewhere."
    ),
    sliders=[
        Slider("rho2", Phrase("True ρ²"), [i / 10 for i in range(10)]),
        ROWS,
        PREDICTORS._replace(limits=lambda settings: (1, settings["n"] - 2)),
    ],
    plots={"laws": Histograms(Phrase("Share of the variance explained"), truth=True)},
    sliding=1500,
)
def r_squared(
    rho2: float = 0.5,
    *,
    n: int = 20,
    predictors: int = 5,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """R² and adjusted R², when normal predictors explain a share `rho2` of the variance in the population."""
    check_range("rho2", rho2, 0, 0.99)
    n = check_count("n", n, 3, 1000)
    k = check_count("predictors", predictors, 1, min(n - 2, 50))
    rows = start(replications, n * (k + 1), seed).standard_normal((replications, n, k + 1))
    predictor, noise = rows[..., 0], rows[..., -1]
    rows[..., -1] = np.sqrt(rho2) * predictor + np.sqrt(1 - rho2) * noise
    rows -= rows.mean(axis=1, keepdims=True)
    effects = np.linalg.cholesky(rows.mT @ rows)[:, -1]
    fits = Candidates(effects[:, -1] ** 2, n, k + 1, (effects**2).sum(axis=1))
    draws = pd.DataFrame({"plain": fits.score("r_squared"), "adjusted": fits.score("adj_r_squared")})
    stretch = np.array([1, (n - 1) / (n - k - 1)])  # of 1 − R²
    j = np.arange(1, TERMS)
    series = 1 + np.cumprod(rho2 * j / (j + (n - 1) / 2)).sum()  # SciPy's hyp2f1 gives NaN for some large n
    unexplained = (1 - rho2) * series * (n - k - 1) / (n - 1)
    mean = 1 - stretch * unexplained
    table = by_column(draws.columns, mean=(draws.mean(), mean), bias=(draws.mean() - rho2, (mean - rho2).round(12)))
    spreads = {
        name: Spread(draws[name], partial(_r_squared_density, rho2, n, k, by), expected)
        for name, by, expected in zip(draws.columns, stretch, mean)
    }
    details = {"truth": rho2, "sample": sample_of(rows[0, :, :-1], rows[0, :, -1])}
    return Outcome(table, draws, details=details, spreads={"estimates": spreads})


def _r_squared_density(rho2: float, n: int, k: int, stretch: float, x: np.ndarray) -> np.ndarray:
    """R² is a beta of (k/2 + j, (n − k − 1)/2), where j is negative binomial."""
    j, weights = mixture(stats.nbinom((n - 1) / 2, 1 - rho2))
    unexplained = 1 - x[:, None]
    return stats.beta.pdf(unexplained, (n - k - 1) / 2, k / 2 + j, scale=stretch) @ weights


@demo(
    title=Phrase("How often AIC and BIC find the true model"),
    theory=Phrase(
        "Among three nested models, the true one wins if one F exceeds a threshold and another, independent of it, "
        "does not. The chances are exact for each n. As n grows, that of BIC tends to 1, and that of AIC does not."
    ),
    sliders=[
        Slider("effect", Phrase("True slope"), (0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 1, 2)),
        Slider("superfluous", Phrase("Superfluous regressors"), range(1, 7), limits=lambda s: (1, _spare(s["sizes"]))),
    ],
    plots={"curves": Curves(["aic", "bic"], Phrase("Share of right choices"), True, level_of("aic_limit"))},
    sliding=4000,
)
def criteria(
    sizes: Any = SIZES,
    *,
    effect: float = 0.4,
    superfluous: int = 1,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The choice among y ~ 1, the true y ~ x1, and a model with `superfluous` regressors more, as n grows.

    The slope of x1 is `effect`, and x1 and the errors have variance 1.
    """
    check_range("effect", effect, 0.001, 10)
    extra = check_count("superfluous", superfluous, 1, 50)
    n = whole_grid("sizes", sizes, extra + 3, 1_000_000)
    random, shape, df = start(replications, 12 * len(n), seed), (replications, len(n)), n - 2 - extra
    # The three sums of squares are independent, so that no row need be drawn.
    too_large = random.chisquare(df, shape)
    true = too_large + random.chisquare(extra, shape)
    too_small = true + random.normal(effect * np.sqrt(n), 1, shape) ** 2
    rss, p = np.stack([too_small, true, too_large]), np.array([[1], [2], [2 + extra]])
    found, pairs = {}, {}
    for name, cost in (("aic", 2), ("bic", np.log(n))):
        scores = np.stack([Candidates(rss[..., i], size, p).score(name) for i, size in enumerate(n)], axis=-1)
        found[name] = scores.argmin(axis=0) == 1
        beats_smaller = stats.ncf.sf(np.expm1(cost / n) * (n - 2), 1, n - 2, n * effect**2)
        beats_larger = 1 - f_tail(np.expm1(cost * extra / n) * df / extra, extra, df)
        pairs[name] = found[name].mean(axis=0), beats_smaller * beats_larger
    index = pd.Index(n, name="n")
    facts = by_row(aic_limit=(None, special.chdtr(extra, 2 * extra)), bic_limit=(None, 1))
    details = {"rss": side_by_side(index, **dict(zip(MODELS, rss)))}
    return Outcome(by_column(index, **pairs), side_by_side(index, **found), facts=facts, details=details)


def _spare(sizes: Any) -> int:
    return min(as_list(sizes)) - 3
