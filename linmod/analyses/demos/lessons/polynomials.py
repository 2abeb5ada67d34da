"""Polynomials of a rising degree. All replications are solved at once, on an orthonormal basis."""

from collections.abc import Callable
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.demos.numbers import Outcome, Settings, by_column, decomposition, side_by_side
from linmod.analyses.demos.plots import Curves, noise_floor
from linmod.analyses.demos.report import demo
from linmod.analyses.demos.settings import MAX_ROWS, ROWS, SIGMA, start, whole_grid
from linmod.errors import LinmodError, as_list, check_count, check_number
from linmod.formula.polynomials import orthonormal
from linmod.output import Display, Phrase

MAX_DEGREE, LARGEST_SIGMA = 50, 1e12
FEW_DEGREES, MANY_DEGREES = range(11), range(16)  # the defaults, which a small n cuts short
type Truth = Callable[[np.ndarray], Any]


class Curve(NamedTuple):
    """A true curve at n even places in [0, 1], and the polynomials that are fitted to it."""

    bias: np.ndarray  # n × degrees
    sigma: float
    basis: np.ndarray  # n × (largest degree + 1), orthonormal
    degrees: pd.Index
    bias2: np.ndarray  # this and the variance are averaged over the places
    variance: np.ndarray

    def noise(self, random: np.random.Generator, replications: int) -> np.ndarray:
        """Kept apart from the curve, whose size would swamp it in a sum of squares."""
        return self.sigma * random.standard_normal((replications, len(self.basis)))

    def up_to(self, values: np.ndarray) -> np.ndarray:
        """Sums over the columns that each degree uses, divided by n."""
        return values.cumsum(axis=-1)[..., self.degrees] / len(self.basis)


def _curve(truth: Truth | None, degrees: Any, n: int, sigma: float) -> Curve:
    check_count("n", n, 2, MAX_ROWS)
    check_number("sigma", sigma, 1 / LARGEST_SIGMA, LARGEST_SIGMA, "a number from 1e-12 to 1e12")
    degrees = degrees[:n] if _are_default(degrees) else degrees
    degrees = pd.Index(whole_grid("degrees", degrees, 0, min(n - 1, MAX_DEGREE)), name="degree")
    x = np.linspace(0, 1, n)
    try:
        mean = np.sin(2 * np.pi * x) if truth is None else np.full(n, np.asarray_chkfinite(truth(x.copy()), float))
    except (TypeError, ValueError) as error:
        raise LinmodError(
            "truth must be a function that gives a finite number for each of an array of x in [0, 1], such as np.exp."
        ) from error
    basis = orthonormal(x - 0.5, np.ones(n), degrees[-1] + 1)[0].T
    bias = (basis * (mean @ basis)).cumsum(axis=1)[:, degrees] - mean[:, None]
    return Curve(bias, float(sigma), basis, degrees, (bias**2).mean(axis=0), sigma**2 * (degrees.to_numpy() + 1) / n)


def _are_default(degrees: Any) -> bool:
    return degrees is FEW_DEGREES or degrees is MANY_DEGREES


def _enough_rows(settings: Settings) -> tuple[float, float]:
    return 2 if _are_default(settings["degrees"]) else max(as_list(settings["degrees"])) + 1, MAX_ROWS


SLIDERS = [ROWS._replace(limits=_enough_rows), SIGMA]


@demo(
    title=Phrase("Bias and variance of a polynomial fit"),
    theory=Phrase("With p coefficients, the variance of the fit averages σ²p/n over the rows."),
    sliders=SLIDERS,
    plots={"curves": Curves(["bias2", "variance", "mse"], Phrase("Mean squared error"))},
    sliding=4000,
)
def bias_variance(
    truth: Truth | None = None,
    *,
    degrees: Any = FEW_DEGREES,
    n: int = 20,
    sigma: float = 0.5,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """The squared bias and the variance of a fitted polynomial, by degree. `truth` is sin(2πx) by default."""
    curve = _curve(truth, degrees, n, sigma)
    errors = curve.noise(start(replications, n, seed), replications) @ curve.basis
    table = decomposition(
        curve.degrees,
        bias2=(curve.bias2 + curve.up_to(errors.mean(axis=0) ** 2), curve.bias2),
        variance=(curve.up_to(errors.var(axis=0)), curve.variance),
    )
    return Outcome(table, pd.DataFrame(curve.bias2 + curve.up_to(errors**2), columns=curve.degrees))


@demo(
    title=Phrase("Training error and test error"),
    theory=Phrase("With p coefficients, the two errors are σ² + bias², less and plus σ²p/n."),
    sliders=SLIDERS,
    plots={"curves": Curves(["train", "test"], Phrase("Mean squared error"), more=noise_floor)},
    sliding=4000,
)
def train_test(
    truth: Truth | None = None,
    *,
    degrees: Any = MANY_DEGREES,
    n: int = 20,
    sigma: float = 0.5,
    replications: int = 10_000,
    seed: int = 0,
    **_: Unpack[Display],
) -> Outcome:
    """A polynomial's mean squared error on the responses it was fitted to, and on new ones at the same x."""
    curve = _curve(truth, degrees, n, sigma)
    random = start(replications, 2 * n, seed)
    training, fresh = curve.noise(random, replications), curve.noise(random, replications)
    effects = training @ curve.basis

    def error_on(noise: np.ndarray) -> np.ndarray:
        error = curve.bias2 - 2 * noise @ curve.bias / n + (noise**2).mean(axis=1)[:, None]
        return (error + curve.up_to(effects * (effects - 2 * noise @ curve.basis))).clip(0)

    train, test, middle = error_on(training), error_on(fresh), curve.sigma**2 + curve.bias2
    table = by_column(
        curve.degrees,
        train=(train.mean(axis=0), middle - curve.variance),
        test=(test.mean(axis=0), middle + curve.variance),
    )
    return Outcome(table, side_by_side(curve.degrees, train=train, test=test))
