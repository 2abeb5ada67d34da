"""How one fit of ridge or PCR varies from sample to sample. Both are linear in y, for a tuning value fixed in advance.

Along an eigenvector of Z'Z whose eigenvalue is λ, the fit keeps a share f of least squares: λ/(λ + k) for ridge, and
1 or 0 for PCR. Its variance there is σ²f²/(nλ).
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.shrinkage.components import component_labels
from linmod.analyses.shrinkage.trace import Trace
from linmod.errors import LinmodError, as_floats, as_list, check_choice, check_number, listing, suggestion
from linmod.formula.blueprint import INTERCEPT
from linmod.formula.limits import MAX_COLUMNS
from linmod.solve.design import block_length, slices
from linmod.solve.solution import SQUARABLE


def _variances(trace: Trace, i: int, sigma: float | None) -> tuple[float, np.ndarray]:
    """That of the mean response, and that of b along each eigenvector."""
    if sigma is None:
        sigma = float(trace.sigma[i])
    else:
        check_number("sigma", sigma, 0, 1 / SQUARABLE, "the standard deviation of the errors, 0 or more")
    of_mean = sigma**2 / trace.standardiser.weight_sum
    return of_mean, of_mean * trace.gains[i]


def vcov(trace: Trace, i: int, sigma: float | None) -> pd.DataFrame:
    trace.require_linear("a covariance matrix")
    if (width := trace.blueprint.width) > MAX_COLUMNS:
        raise LinmodError(
            f"A covariance matrix is limited to {MAX_COLUMNS:,} coefficients, and this model has {width:,}. "
            "std_errors has the roots of its diagonal."
        )
    of_mean, along = _variances(trace, i, sigma)
    root = trace.spectrum.vectors * trace.standardiser.whole.inverse_scale * np.sqrt(along)[:, None]
    if trace.intercept:
        root = np.column_stack([-root @ trace.centre.means[:-1], root])
    matrix = root.T @ root
    matrix[0, 0] += of_mean * trace.intercept
    return pd.DataFrame(matrix, trace.blueprint.names, trace.blueprint.names, copy=False)


def variance_by_component(trace: Trace, i: int, sigma: float | None, scaled: bool) -> pd.DataFrame:
    trace.require_linear("variances by component")
    check_choice("scaled", scaled, (False, True))
    _, along = _variances(trace, i, sigma)
    vectors = trace.spectrum.vectors * (1.0 if scaled else trace.standardiser.whole.inverse_scale)
    labels = component_labels("PC", len(along))
    return pd.DataFrame(np.square(vectors.T) * along, trace.predictors, labels, copy=False)


def leverage(trace: Trace, i: int) -> pd.Series:
    trace.require_linear("a hat matrix")
    sample = trace.sample("leverage")
    rows, spectrum = trace.standardiser.over(sample), trace.spectrum
    factors = trace.shares[i] / spectrum.values
    used = rows.weights * trace.intercept
    for part in slices(rows.nobs, block_length(len(trace.predictors))):
        coordinates = spectrum.vectors @ rows.standardised(part)[0]
        used[part] += factors @ np.square(coordinates)
    hat = np.full(sample.design.n, np.nan)
    hat[rows.positions] = used / trace.standardiser.weight_sum
    return sample.per_row(hat, "hat")


def bias(trace: Trace, i: int, coef: Any) -> pd.Series:
    """The mean of a linear estimator is its value on the mean of y."""
    trace.require_linear("a formula for the bias")
    slopes, whole = _true_slopes(trace, coef), trace.standardiser.whole
    as_given = replace(whole, inverse_scale=np.ones_like(whole.inverse_scale))
    means = as_given.combine(slopes[None, None])[0]
    noiseless = replace(whole, y=means)
    expected = next(trace.method.solve(noiseless, trace.grid[i : i + 1]))[0] * whole.inverse_scale[0]
    found = expected - slopes
    if trace.intercept:
        found = np.append(-found @ trace.centre.means[:-1], found)
    return pd.Series(found, trace.blueprint.names, name="bias")


def _true_slopes(trace: Trace, coef: Any) -> np.ndarray:
    """The intercept is not penalised, so its true value changes no bias."""
    names = trace.predictors
    if isinstance(coef, Mapping) or (isinstance(coef, pd.Series) and coef.index.dtype.kind != "i"):
        given, known = dict(coef.items()), {INTERCEPT, *names}
        for name in given:
            if name not in known:
                raise LinmodError(
                    f"coef names {name!r}, which is not a coefficient.{suggestion(str(name), names)} "
                    f"The slopes: {listing(names)}."
                )
        if missing := [name for name in names if name not in given]:
            raise LinmodError(f"coef has no value for {listing(missing)}. Give every slope, with 0 for no effect.")
        items = [given[name] for name in names]
    else:
        items = as_list(coef)
        if len(items) not in (len(names), trace.blueprint.width):
            raise LinmodError(
                f"coef has length {len(items):,}, but needs the true value of each of the {len(names):,} slopes, "
                f"after any intercept: {listing(names)}."
            )
    values = as_floats(items[-len(names) :])
    if values.ndim != 1 or not np.isfinite(values).all():
        raise LinmodError(f"coef must hold finite numbers, with 0 for no effect; got {listing(items)}.")
    return values
