"""Why shrinking an estimate can help, and what each penalty does."""

from collections.abc import Callable
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.demos.lessons import penalties_plots
from linmod.analyses.demos.numbers import (
    Density,
    Outcome,
    Slider,
    Spread,
    by_column,
    by_row,
    decomposition,
    side_by_side,
)
from linmod.analyses.demos.plots import Curves, with_panel
from linmod.analyses.demos.report import demo
from linmod.analyses.demos.settings import (
    CORRELATION,
    MAX_ROWS,
    ROWS,
    SIGMA,
    check_range,
    predictors_of,
    sample_of,
    settings_grid,
    start,
    with_ones,
)
from linmod.analyses.shrinkage.methods import ElasticNet, Lasso
from linmod.analyses.shrinkage.training_sets import standardise
from linmod.errors import check_count
from linmod.output import Display, Phrase

FACTORS = tuple(i / 10 for i in range(13))
STEPS = 80  # of each Metropolis chain
GROUPS, MEMBERS, TRUE_GROUPS = 6, 5, 3


@demo(
    title=Phrase("Shrinking a slope by a factor c"),
    theory=Phrase(
        "If β̂ has variance v, the mean squared error of cβ̂ is (1 − c)²β² + c²v. It is least at c = β²/(β² + v), "
        "which is below 1, but depends on the unknown β."
    ),
    sliders=[Slider("slope", Phrase("True slope"), [i / 10 for i in range(16)]), ROWS, SIGMA],
    plots={"curves": Curves(["bias2", "variance", "mse"], Phrase("Mean squared error"), more=penalties_plots.best_c)},
)
def shrinkage(
    c: Any = FACTORS,
    *,
    slope: float = 0.5,
    n: int = 10,
    sigma: float = 1.0,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The squared bias, variance and mean squared error of c times a least-squares slope. x has variance 1."""
    check_range("slope", slope, -100, 100)
    check_range("sigma", sigma)
    n, c = check_count("n", n, 3, MAX_ROWS), settings_grid("c", c, 0, 10)
    random = start(replications, n + len(c), seed)
    x = predictors_of(random, n, 1)
    predictor = x[:, 0]
    y = slope * predictor + sigma * random.standard_normal((replications, n))
    estimates, v = y @ predictor / n, sigma**2 / n
    draws = pd.DataFrame(np.outer(estimates, c), columns=pd.Index(c, name="c"))
    table = decomposition(
        draws.columns,
        bias2=((draws.mean() - slope) ** 2, ((1 - c) * slope) ** 2),
        variance=(draws.var(ddof=0), c**2 * v),
    )
    best = slope**2 / (slope**2 + v)
    facts = by_row(
        best_c=(slope * estimates.mean() / (estimates**2).mean(), best),
        best_mse=(((best * estimates - slope) ** 2).mean(), best * v),
        mse_least_squares=(((estimates - slope) ** 2).mean(), v),
    )
    return Outcome(table, draws, facts=facts, details={"sample": sample_of(x, y[0])})


@demo(
    title=Phrase("Penalties as priors"),
    theory=Phrase(
        "Under a Gaussian prior of standard deviation τ, the posterior is Gaussian, and its mode is ridge with "
        "k = σ²/(nτ²). Under a Laplace prior of the same τ, the mode is the lasso with λ = √2 σ²/(nτ): it can be "
        "exactly 0, though no draw is. The draws come from Metropolis chains, and the theory from integration."
    ),
    sliders=[
        Slider("estimate", Phrase("Least-squares slope"), [i / 4 for i in range(-12, 13)]),
        Slider("prior_sd", Phrase("Width of the prior, τ"), (0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2, 3)),
        ROWS,
        SIGMA,
    ],
    plots=with_panel(ridge=penalties_plots.gaussian, lasso=penalties_plots.laplace),
    sliding=2000,
    mixed_units=True,
)
def prior(
    *,
    estimate: float = 0.75,
    prior_sd: float = 0.4,
    n: int = 10,
    sigma: float = 1.5,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The posterior of one slope whose least-squares `estimate` is given. σ is known, and x has variance 1."""
    check_range("estimate", estimate, -100, 100)
    check_range("prior_sd", prior_sd)
    check_range("sigma", sigma)
    n = check_count("n", n, 2, MAX_ROWS)
    random, error = start(replications, STEPS, seed), sigma / np.sqrt(n)
    k, penalty = (error / prior_sd) ** 2, np.sqrt(2) * error**2 / prior_sd
    modes = {"ridge": estimate / (1 + k), "lasso": estimate - np.clip(estimate, -penalty, penalty)}
    log_priors = {"ridge": lambda b: -((b / prior_sd) ** 2) / 2, "lasso": lambda b: -np.sqrt(2) * abs(b) / prior_sd}
    widths = error, min(error, prior_sd)  # that of a posterior lies between about these
    draws, theory, spreads = pd.DataFrame(), [], {}
    for name, mode in modes.items():

        def log_posterior(b: np.ndarray, name: str = name) -> np.ndarray:
            return log_priors[name](b) - ((b - estimate) / error) ** 2 / 2

        draws[name] = _metropolis(random, log_posterior, np.full(replications, float(mode)), widths)
        b = np.unique([centre + np.linspace(-12, 12, 2401) * width for centre in (0, mode) for width in widths])
        density = np.exp(log_posterior(b) - log_posterior(b).max())
        density /= np.trapezoid(density, b)
        mean = np.trapezoid(b * density, b)
        variance = np.trapezoid((b - mean) ** 2 * density, b)
        heights, places = density[b >= 0], b[b >= 0]
        share = np.trapezoid(heights, places)
        theory.append((mean, np.sqrt(variance), share))
        posterior: Callable[..., Any] = partial(np.interp, xp=b, fp=density)
        spreads[name] = {"posterior": Spread(draws[name], posterior)}
    means, sds, shares = np.transpose(theory)
    table = by_column(
        list(modes), mean=(draws.mean(), means), sd=(draws.std(), sds), positive=((draws > 0).mean(), shares)
    )
    facts = by_row(
        ridge_k=(None, k),
        ridge_mode=(None, modes["ridge"]),
        lasso_penalty=(None, penalty),
        lasso_mode=(None, modes["lasso"]),
    )
    return Outcome(table, draws, facts=facts, spreads=spreads)


def _metropolis(random: np.random.Generator, log_density: Density, points: np.ndarray, widths: Any) -> np.ndarray:
    """The end of one chain from each point. Its steps take each of the widths in turn."""
    heights = log_density(points)
    for width in np.resize(widths, STEPS):
        trials = points + width * random.uniform(-3, 3, len(points))
        reached = log_density(trials)
        moves = heights - reached < random.standard_exponential(len(points))
        points, heights = np.where(moves, trials, points), np.where(moves, reached, heights)
    return points


@demo(
    title=Phrase("The elastic net beside the lasso"),
    theory=Phrase(
        "Theory gives two bounds. The lasso keeps at most n − 1 predictors. In the elastic net, two slopes of one sign "
        "whose predictors have correlation r differ by at most var(y) √(2(1 − r))/(λ(1 − α)). One equality is exact: "
        "the lasso's degrees of freedom, Σcov(ŷ, y)/σ², are the mean number of predictors that it keeps."
    ),
    sliders=[
        Slider("alpha", Phrase("Share of the lasso, α"), (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)),
        Slider("penalty", Phrase("Penalty, λ"), (0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3)),
        CORRELATION._replace(values=(0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)),
        ROWS._replace(values=(6, 8, 10, 12, 15, 20, 25)),
    ],
    plots=with_panel(slopes=penalties_plots.slopes, kept=penalties_plots.kept),
    sliding=30,
)
def elastic_net(
    *,
    alpha: float = 0.1,
    penalty: float = 1.0,
    correlation: float = 0.95,
    n: int = 12,
    replications: int = 500,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """Both methods on 30 predictors in groups of 5, with this `correlation` within a group in the population.

    The slopes of the first three groups are 0.4, the others are 0, and σ is 1. The lasso has the net's penalty on
    Σ|b|, which is `alpha` times `penalty`.
    """
    check_range("alpha", alpha, 0.01, 0.99)
    check_range("penalty", penalty)
    check_range("correlation", correlation, 0, 0.999)
    n, p = check_count("n", n, 4, 200), GROUPS * MEMBERS
    random = start(replications, 10 * p * max(n, p), seed)
    shared = random.standard_normal((n, GROUPS)).repeat(MEMBERS, axis=1)
    x = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * random.standard_normal((n, p))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    true, noise = 0.4 * (np.arange(p) < TRUE_GROUPS * MEMBERS), random.standard_normal((replications, n))
    y = x @ true + noise
    blocks = np.concatenate([np.broadcast_to(with_ones(x).T, (replications, p + 1, n)), y[:, None]], axis=1)
    sets = standardise(blocks, np.ones(y.shape), np.full(replications, n), np.zeros(p + 1), True, True)
    methods = (Lasso(None), alpha * penalty), (ElasticNet(None, float(alpha)), float(penalty))
    slopes = {method.name: np.concatenate(list(method.solve(sets, np.array([at])))) for method, at in methods}
    active = np.stack(list(slopes.values())) != 0
    kept, groups = active.sum(axis=2), active[..., true > 0].reshape(2, -1, MEMBERS)
    columns = {"kept": kept.mean(axis=1), "whole_groups": groups.all(axis=2).mean(axis=1)}
    columns |= {"most_kept": kept.max(axis=1), "most_kept_bound": [min(n - 1, p), p]}
    gaps = _gaps(x, slopes["elastic_net"]) * penalty * (1 - alpha) / y.var(axis=1)
    covariances = np.vecdot((slopes["lasso"] - true) @ x.T, noise)
    facts = by_row(lasso_df=(covariances.mean(), kept[0].mean()), gap=(gaps.max(), None)).assign(bound=[np.nan, 1])
    draws = side_by_side([f"x{j + 1}" for j in range(p)], **slopes)
    details = {"sample": sample_of(x, y[0]), "truth": true.reshape(GROUPS, MEMBERS)}
    return Outcome(pd.DataFrame(columns, list(slopes)), draws, facts=facts, details=details)


def _gaps(x: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Each sample's largest gap between neighbours of one sign in a group, over the distance of their columns."""
    distances = np.diff(x, axis=1).std(axis=0)
    later, earlier = slopes[:, 1:], slopes[:, :-1]
    in_group = np.arange(1, x.shape[1]) % MEMBERS > 0
    together = (later * earlier > 0) & in_group
    return (abs(np.diff(slopes, axis=1)) / distances * together).max(axis=1)
