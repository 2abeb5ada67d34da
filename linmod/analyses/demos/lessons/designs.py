"""The slope of one predictor on a fixed design, under several models or estimators."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.demos.numbers import Outcome, Slider, by_column, normal_spreads
from linmod.analyses.demos.plots import Curves, Histograms
from linmod.analyses.demos.report import demo
from linmod.analyses.demos.settings import (
    CORRELATION,
    MAX_ROWS,
    ROWS,
    SIGMA,
    check_range,
    correlated,
    predictors_of,
    sample_of,
    settings_grid,
    start,
    with_ones,
)
from linmod.errors import check_count
from linmod.output import Display, Phrase

CORRELATIONS = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)


@demo(
    title=Phrase("Variance of a slope under collinearity"),
    theory=Phrase("A correlation r multiplies the variance of each slope by 1/(1 − r²)."),
    sliders=[ROWS],
    plots={
        "curves": Curves(["vif"], Phrase("Variance inflation")),
        "variance": Curves(["variance"], Phrase("Variance")),
    },
)
def collinearity(
    correlations: Any = CORRELATIONS, *, n: int = 50, replications: int = 10_000, seed: int = 0, **_: Unpack[Display]
) -> Outcome:
    """The variance of the first slope in y = x1 + x2 + ε, as the correlation of x1 and x2 grows.

    Both predictors and ε have variance 1, so theory gives 1/(n(1 − r²)).
    """
    check_count("n", n, 4, MAX_ROWS)
    r = settings_grid("correlations", correlations, -0.999999, 0.999999)
    random = start(replications, n + len(r), seed)
    orthogonal = predictors_of(random, n, 2)
    designs = np.array([correlated(orthogonal, rho) for rho in r])
    noise = random.standard_normal((replications, n))
    slopes = 1 + noise @ np.linalg.pinv(with_ones(designs))[:, 1].T
    variance, vif, index = slopes.var(axis=0, ddof=1), 1 / (1 - r**2), pd.Index(r, name="correlation")
    table = by_column(index, variance=(variance, vif / n), vif=(n * variance, vif))
    sample = sample_of(designs[-1], designs[-1].sum(axis=1) + noise[0])
    return Outcome(table, pd.DataFrame(slopes, columns=index), details={"sample": sample})


@demo(
    title=Phrase("A missing and a superfluous regressor"),
    theory=Phrase(
        "Leaving out x2 biases the slope of x1 by rβ₂, lowers its variance and inflates the estimate of σ². "
        "Adding x3 brings no bias, and raises the variance."
    ),
    sliders=[Slider("effect", Phrase("True slope of x2"), [i / 10 for i in range(-10, 11)]), CORRELATION, ROWS, SIGMA],
    plots={"estimates": Histograms(Phrase("Estimated slope of x1"), truth=True)},
    sliding=4000,
)
def misspecification(
    *,
    effect: float = 0.5,
    correlation: float = 0.7,
    n: int = 30,
    sigma: float = 1.0,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The slope of x1 when y = x1 + effect × x2 + ε is fitted without x2, as it is, and with a useless x3.

    The predictors have variance 1, and x2 and x3 each have this `correlation` with x1.
    """
    check_range("effect", effect, -100, 100)
    check_range("correlation", correlation, -0.999, 0.999)
    check_range("sigma", sigma)
    n, r = check_count("n", n, 5, MAX_ROWS), correlation
    random = start(replications, 2 * n, seed)
    x = predictors_of(random, n, 3, r)
    first, second = x[:, 0], x[:, 1]
    y = first + effect * second + sigma * random.standard_normal((replications, n))
    slopes, sigma2 = pd.DataFrame(), []
    for count, name in enumerate(["missing", "right", "superfluous"], 1):
        design = with_ones(x[:, :count])
        coefs = y @ np.linalg.pinv(design).T
        slopes[name] = coefs[:, 1]
        sigma2.append(((y - coefs @ design.T) ** 2).sum(axis=1).mean() / (n - count - 1))
    bias = np.array([r * effect, 0, 0])
    variance = sigma**2 / n * (1 + np.arange(3) * r**2 / (1 - r**2))
    left_out = np.array([n * effect**2 * (1 - r**2) / (n - 2), 0, 0])
    table = by_column(
        slopes.columns,
        bias=(slopes.mean() - 1, bias),
        variance=(slopes.var(), variance),
        mse=(((slopes - 1) ** 2).mean(), bias**2 + variance),
        sigma2=(sigma2, sigma**2 + left_out),
    )
    spreads = {"estimates": normal_spreads(slopes, 1 + bias, np.sqrt(variance))}
    return Outcome(table, slopes, details={"truth": 1, "sample": sample_of(x, y[0])}, spreads=spreads)


@demo(
    title=Phrase("Gauss-Markov: three unbiased estimators of a slope"),
    theory=Phrase(
        "Each estimator is a sum Σaᵢyᵢ without bias, of variance σ²Σaᵢ². None has less variance than least squares."
    ),
    sliders=[
        Slider("share", Phrase("Share of rows in each group"), (0.1, 0.15, 0.2, 0.25, 0.33, 0.4, 0.5)),
        ROWS,
        SIGMA,
    ],
    plots={"estimates": Histograms(Phrase("Estimated slope"), truth=True)},
    sliding=4000,
)
def gauss_markov(
    *,
    share: float = 0.5,
    n: int = 20,
    sigma: float = 1.0,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The slope of y = x + ε by least squares, by the means of the lowest and highest `share`, and by the two ends.

    x has n even steps from 0 to 1.
    """
    check_range("share", share, 0, 0.5)
    check_range("sigma", sigma)
    n = check_count("n", n, 3, MAX_ROWS)
    x, sizes = np.linspace(0, 1, n), np.array([max(int(share * n), 1), 1])
    y = x + sigma * start(replications, n, seed).standard_normal((replications, n))
    slopes = pd.DataFrame({"least_squares": y @ np.linalg.pinv(with_ones(x[:, None]))[1]})
    for name, size in zip(("two_groups", "end_points"), sizes):
        slopes[name] = (y[:, -size:] - y[:, :size]).mean(axis=1) / (x[-size:] - x[:size]).mean()
    distances = (n - sizes) / (n - 1)
    variance = sigma**2 * np.array([1 / (n * x.var()), *(2 / sizes / distances**2)])
    table = by_column(slopes.columns, mean=(slopes.mean(), 1), variance=(slopes.var(), variance))
    spreads = {"estimates": normal_spreads(slopes, [1, 1, 1], np.sqrt(variance))}
    return Outcome(table, slopes, details={"truth": 1, "sample": sample_of(x[:, None], y[0])}, spreads=spreads)
