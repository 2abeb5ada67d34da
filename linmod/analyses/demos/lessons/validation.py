"""The error on new rows, and its estimate by cross-validation. The predictors are independent standard normals."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.demos.numbers import Outcome, Settings, by_column, by_row, side_by_side
from linmod.analyses.demos.plots import Curves, noise_floor, with_panel
from linmod.analyses.demos.report import demo
from linmod.analyses.demos.settings import (
    MAX_ROWS,
    PREDICTORS,
    ROWS,
    check_range,
    sample_of,
    start,
    whole_grid,
    with_ones,
)
from linmod.errors import as_list, check_count
from linmod.output import Display, Phrase

SIZES, COUNTS = (15, 20, 25, 30, 40, 50, 70, 100, 150), (2, 3, 5, 10, 20)
SPARE = 5  # training rows beyond the predictors, with fewer of which the error on new rows has no variance
SHARING = 20  # replications that share a design in `folds`


def expected_error(n: Any, predictors: int, sigma: float) -> Any:
    """On a new row, of a model with an intercept that was fitted to n rows."""
    return sigma**2 * (1 + 1 / n) * (n - 2) / (n - predictors - 2)


@demo(
    title=Phrase("Learning curves"),
    theory=Phrase(
        "With p coefficients and normal predictors, the training error averages σ²(n − p)/n, and the test error "
        "σ²(1 + 1/n)(n − 2)/(n − p − 1). Both tend to σ²."
    ),
    sliders=[PREDICTORS._replace(limits=lambda settings: (1, min(as_list(settings["sizes"])) - SPARE))],
    plots={"curves": Curves(["train", "test"], Phrase("Mean squared error"), more=noise_floor)},
    sliding=400,
)
def learning_curves(
    sizes: Any = SIZES,
    *,
    predictors: int = 5,
    sigma: float = 1.0,
    replications: int = 2000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The error of the right model on its own n rows and on new rows, as n grows."""
    check_range("sigma", sigma)
    k = check_count("predictors", predictors, 1, 50)
    n = whole_grid("sizes", sizes, k + SPARE, MAX_ROWS)
    random = start(replications, 2 * n[-1] * (k + 2), seed)
    # The last column is ε/σ. Fitting it gives the errors of the coefficients, whatever their true values are.
    rows = with_ones(random.standard_normal((replications, n[-1], k + 1)))
    products, train, test = np.zeros((replications, k + 2, k + 2)), [], []
    for size, added in zip(n, np.split(rows, n, axis=1)):
        products += added.mT @ added
        xx, xy, yx, yy = products[:, :-1, :-1], products[:, :-1, -1:], products[:, -1, :-1], products[:, -1, -1]
        errors = np.linalg.solve(xx, xy)[..., 0]
        rss = yy - np.vecdot(errors, yx)
        train.append(sigma**2 * rss / size)
        test.append(sigma**2 * (1 + np.vecdot(errors, errors)))  # the mean over all new rows
    index = pd.Index(n, name="n")
    draws = side_by_side(index, train=np.transpose(train), test=np.transpose(test))
    table = by_column(
        index,
        train=(draws["train"].mean(), sigma**2 * (n - k - 1) / n),
        test=(draws["test"].mean(), expected_error(n, k, sigma)),
    )
    return Outcome(table, draws, details={"sample": _sample(rows[0, :, 1:-1], sigma * rows[0, :, -1])})


def _sample(x: np.ndarray, noise: np.ndarray) -> pd.DataFrame:
    return sample_of(x, x.sum(axis=1) + noise)


def _enough_rows(settings: Settings) -> tuple[float, float]:
    """So that two folds can each fit one predictor."""
    return max(2 * (1 + SPARE), *as_list(2 if settings["counts"] is None else settings["counts"])), 100


@demo(
    title=Phrase("Cross-validation by the number of folds"),
    theory=Phrase(
        "Each fold is predicted from fewer than n rows, so that the estimated error is too large on average, and most "
        "of all with few folds. The theory of the bias is exact. That of the variance is exact for the designs drawn."
    ),
    sliders=[
        ROWS._replace(values=(20, 30, 40, 50, 60), limits=_enough_rows),
        PREDICTORS._replace(limits=lambda settings: (1, settings["n"] // 2 - SPARE)),
    ],
    plots=with_panel(
        bias=Curves(["bias"], Phrase("Bias"), True, title=Phrase("Bias of the estimated error")),
        variance=Curves(["variance"], Phrase("Variance"), True, title=Phrase("Variance of the estimated error")),
    ),
    sliding=1000,
)
def folds(
    counts: Any = None,
    *,
    n: int = 40,
    predictors: int = 5,
    sigma: float = 1.0,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The bias and the variance of the cross-validated error. `counts` of folds run from 2 to n by default."""
    check_range("sigma", sigma)
    n = check_count("n", n, 2 * (1 + SPARE), 100)
    k = check_count("predictors", predictors, 1, n // 2 - SPARE)
    counts = whole_grid("counts", np.minimum([*COUNTS, n], n) if counts is None else counts, 2, n)
    random = start(replications, n * n * max(len(counts), 6) // SHARING, seed)
    designs = with_ones(random.standard_normal((-(-replications // SHARING), n, k)))
    noise = sigma * random.standard_normal((len(designs), SHARING, n))
    basis = np.linalg.qr(designs)[0]
    residual_maker = np.eye(n) - basis @ basis.mT
    shares = np.bincount(np.arange(replications) // SHARING)
    draws, mean, variance = pd.DataFrame(columns=pd.Index(counts, name="folds")), [], []
    for count in counts:
        fold = np.arange(n) % count
        # The held-out errors are Aε, so that their sum of squares has the moments of a quadratic form.
        maps = np.linalg.solve(residual_maker * (fold[:, None] == fold), residual_maker)
        draws[count] = ((noise @ maps.mT) ** 2).mean(axis=2).ravel()[:replications]
        forms = sigma**2 / n * maps.mT @ maps
        within = np.average(2 * (forms**2).sum(axis=(1, 2)), weights=shares)
        variance.append(within + np.repeat(np.linalg.trace(forms), shares).var())
        mean.append(expected_error(n - np.bincount(fold)[fold], k, sigma).mean())
    true = expected_error(n, k, sigma)
    table = by_column(
        draws.columns, bias=(draws.mean() - true, np.array(mean) - true), variance=(draws.var(), variance)
    )
    details = {"sample": _sample(designs[0, :, 1:], noise[0, 0])}
    return Outcome(table, draws, facts=by_row(true_error=(None, true)), details=details)
