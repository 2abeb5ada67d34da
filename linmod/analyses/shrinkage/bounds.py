"""Ridge and the lasso at a bound on the norm of b: the penalty whose fit has that norm.

The lasso's norm is linear in the penalty between two knots, and ridge's is the root of one equation in k.
"""

import math
from dataclasses import replace

import numpy as np

from linmod.analyses.shrinkage.methods import ElasticNet, Lars, Lasso, Ridge
from linmod.analyses.shrinkage.solvers.eigen import Spectrum
from linmod.analyses.shrinkage.solvers.lasso import lasso_norms
from linmod.analyses.shrinkage.solvers.penalised import Penalised
from linmod.analyses.shrinkage.trace import Trace
from linmod.errors import LinmodError, check_number
from linmod.solve.triangle import EPS

MOST_STEPS = 200  # of Newton's method, which needs about one for each order of magnitude among the eigenvalues


def norms(trace: Trace) -> np.ndarray:
    """The norm that the method bounds, for each fit."""
    method = _bounded(trace)
    if isinstance(method, Ridge):
        return np.linalg.norm(trace.scaled, axis=1)
    factors = np.where(method.factors < np.inf, method.factors, 0.0)
    return (np.abs(trace.scaled) * factors).sum(axis=1)


def at_bound(trace: Trace, bound: float | None, fraction: float | None) -> Trace:
    """A path of one fit, given either the bound or its share of the norm of least squares."""
    method = _bounded(trace)
    if fraction is None:
        check_number("bound", bound, 0, math.inf, "a number, 0 or more")
    else:
        check_number("fraction", fraction, 0, 1, "a number from 0 (no slope) to 1 (least squares)")
    if isinstance(method, Ridge):
        largest = math.hypot(*trace.spectrum.effects / trace.spectrum.values)
    else:
        problem = Penalised.of(trace.standardiser.whole, method.factors)
        knots, sizes = lasso_norms(problem.sets, problem.l1)
        largest = sizes[-1]
    wanted = largest * (fraction or 0.0) if bound is None else float(bound)
    if wanted >= largest:
        penalty = 0.0
    elif isinstance(method, Ridge):
        penalty = _ridge_k(trace.spectrum, wanted)
    else:
        penalty = float(np.interp(wanted, sizes, knots))
    return replace(trace, method=method, given=np.array([penalty]))


def _bounded(trace: Trace) -> Ridge | Lasso:
    method = trace.method
    if isinstance(method, Lars) and not method.refit:
        return Lasso(None)
    if isinstance(method, Ridge | Lasso) and not isinstance(method, ElasticNet):
        return method
    name = "lars with refit=True" if isinstance(method, Lars) else method.name
    raise LinmodError(f"Only ridge, lasso and lars bound a norm of the slopes; this is {name}. Use at(value).")


def _ridge_k(spectrum: Spectrum, bound: float) -> float:
    """1/‖b‖ is concave in k and nearly linear, so Newton's steps rise from 0 to the root and never pass it."""
    if not bound:
        return math.inf
    k = 0.0
    for _ in range(MOST_STEPS):
        penalised = spectrum.values + k
        along = spectrum.effects / penalised
        if not (norm := math.hypot(*along)):
            break
        slope = float(np.square(along / norm) @ (1 / penalised))
        step = (norm / bound - 1) / slope
        if not step > EPS * k:
            break
        k += step
    return k
