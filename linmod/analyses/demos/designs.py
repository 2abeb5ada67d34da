"""Demos that make their own fixed design. All replications are solved at once, on an orthonormal basis."""

from collections.abc import Callable
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.demos.models import decomposition
from linmod.analyses.demos.numbers import settings_grid, start
from linmod.analyses.demos.report import Demo
from linmod.errors import LinmodError, check_count, check_number, check_probability, public
from linmod.fit import f_tail, t_tails
from linmod.formula.polynomials import orthonormal
from linmod.output import Display, make_view
from linmod.solve.triangle import EPS

MAX_ROWS, MAX_DEGREE = 10_000, 50
LARGEST_SIGMA = 1e12
CORRELATIONS = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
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
    degrees = degrees[:n] if degrees is FEW_DEGREES or degrees is MANY_DEGREES else degrees
    degrees = settings_grid("degrees", degrees, 0, min(n - 1, MAX_DEGREE))
    if (degrees % 1).any():
        raise LinmodError(f"degrees must be whole numbers; got {degrees.tolist()}.")
    degrees, x = pd.Index(degrees.astype(int), name="degree"), np.linspace(0, 1, n)
    try:
        mean = np.sin(2 * np.pi * x) if truth is None else np.full(n, np.asarray_chkfinite(truth(x.copy()), float))
    except (TypeError, ValueError) as error:
        raise LinmodError(
            "truth must be a function that gives a finite number for each of an array of x in [0, 1], such as np.exp."
        ) from error
    basis = orthonormal(x - 0.5, np.ones(n), degrees[-1] + 1)[0].T
    bias = (basis * (mean @ basis)).cumsum(axis=1)[:, degrees] - mean[:, None]
    return Curve(bias, float(sigma), basis, degrees, (bias**2).mean(axis=0), sigma**2 * (degrees.to_numpy() + 1) / n)


@public
def bias_variance(
    truth: Truth | None = None,
    *,
    degrees: Any = FEW_DEGREES,
    n: int = 20,
    sigma: float = 0.5,
    replications: int = 10_000,
    seed: int = 0,
    **display: Unpack[Display],
) -> Demo:
    """The squared bias and the variance of a fitted polynomial, by degree. `truth` is sin(2πx) by default."""
    curve, view = _curve(truth, degrees, n, sigma), make_view(display)
    errors = curve.noise(start(replications, n, seed), replications) @ curve.basis
    simulated = (curve.bias2 + curve.up_to(errors.mean(axis=0) ** 2), curve.up_to(errors.var(axis=0)))
    table = decomposition(curve.degrees, simulated, (curve.bias2, curve.variance))
    draws = pd.DataFrame(curve.bias2 + curve.up_to(errors**2), columns=curve.degrees)
    return Demo("bias_variance", table, draws, {"n": n, "sigma": curve.sigma}, view=view)


@public
def train_test(
    truth: Truth | None = None,
    *,
    degrees: Any = MANY_DEGREES,
    n: int = 20,
    sigma: float = 0.5,
    replications: int = 10_000,
    seed: int = 0,
    **display: Unpack[Display],
) -> Demo:
    """A polynomial's mean squared error on the responses it was fitted to, and on new ones at the same x."""
    curve = _curve(truth, degrees, n, sigma)
    random = start(replications, 2 * n, seed)
    view = make_view(display)
    samples = {name: curve.noise(random, replications) for name in ("train", "test")}
    effects, errors = samples["train"] @ curve.basis, {}
    columns: dict[str, Any] = {}
    for (name, noise), sign in zip(samples.items(), (-1, 1)):
        error = curve.bias2 - 2 * noise @ curve.bias / n + (noise**2).mean(axis=1)[:, None]
        error += curve.up_to(effects * (effects - 2 * noise @ curve.basis))
        errors[name] = pd.DataFrame(error.clip(0), columns=curve.degrees)
        columns |= {name: errors[name].mean(), f"{name}_theory": curve.sigma**2 + curve.bias2 + sign * curve.variance}
    settings = {"n": n, "sigma": curve.sigma}
    return Demo("train_test", pd.DataFrame(columns), pd.concat(errors, axis=1), settings, view=view)


@public
def collinearity(
    correlations: Any = CORRELATIONS,
    *,
    n: int = 50,
    replications: int = 10_000,
    seed: int = 0,
    **display: Unpack[Display],
) -> Demo:
    """The variance of the first slope in y = x1 + x2 + ε, as the correlation of x1 and x2 grows.

    Both predictors and ε have variance 1, so theory gives 1/(n(1 − r²)).
    """
    check_count("n", n, 4, MAX_ROWS)
    r, view = settings_grid("correlations", correlations, -0.999999, 0.999999), make_view(display)
    random = start(replications, n + len(r), seed)
    one, other = np.linalg.qr(np.column_stack([np.ones(n), random.standard_normal((n, 2))]))[0].T[1:] * np.sqrt(n)
    designs = [np.column_stack([np.ones(n), one, rho * one + np.sqrt(1 - rho**2) * other]) for rho in r]
    slopes = 1 + random.standard_normal((replications, n)) @ np.linalg.pinv(np.array(designs))[:, 1].T
    variance = slopes.var(axis=0, ddof=1)
    vif = 1 / (1 - r**2)
    index = pd.Index(r, name="correlation")
    table = pd.DataFrame(
        {"variance": variance, "variance_theory": vif / n, "vif": n * variance, "vif_theory": vif}, index
    )
    return Demo("collinearity", table, pd.DataFrame(slopes, columns=index), {"n": n}, view=view)


@public
def noise_selection(
    *,
    n: int = 50,
    candidates: int = 30,
    keep: int = 5,
    alpha: float = 0.05,
    replications: int = 10_000,
    seed: int = 0,
    **display: Unpack[Display],
) -> Demo:
    """R² and p-values when the response is pure noise.

    One model has `keep` predictors fixed in advance. The other keeps the candidates most correlated with the response.
    """
    check_count("n", n, 3, MAX_ROWS)
    check_count("candidates", candidates, 1, 2000)
    check_count("keep", keep, 1, min(candidates, n - 2))
    check_probability("alpha", alpha)
    random, view = start(replications, n + candidates + 2 * keep**2, seed), make_view(display)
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
    settings = {"n": n, "candidates": candidates, "keep": keep, "alpha": alpha}
    return Demo("noise_selection", table, pd.concat(tests, axis=1), settings, view=view)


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
