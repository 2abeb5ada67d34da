"""R² and F about the mean, for a model that has no intercept but whose columns make a constant.

An intercept then changes no fitted value, so they are the usual figures of the model that has one too.
"""

from dataclasses import replace
from typing import NamedTuple

from linmod.errors import LinmodError
from linmod.fit import Fit
from linmod.fit.f_tests import of_model, of_slopes
from linmod.fit.refusals import require_least_squares
from linmod.solve.solution import solve


class Centered(NamedTuple):
    r_squared: float
    adj_r_squared: float
    f: float
    df: int  # of its numerator
    p: float


def centered(fit: Fit) -> Centered:
    require_least_squares(fit, "A centred R²", "a sum of squares that is made least", "Leave center= out.")
    whole = fit if fit.terms.has_constant else _with_intercept(fit)
    f, p = of_model(whole) if whole.absorbed else of_slopes(whole)
    return Centered(whole.r_squared, whole.adj_r_squared, f, whole.df_model, p)


def _with_intercept(fit: Fit) -> Fit:
    old = fit.blueprint
    blueprint = old.laid_out(replace(old.terms, intercept=True), [layout.indicators for layout in old.layouts])
    whole = Fit(blueprint, fit.rows.under(blueprint), fit.solution, fit.dropped, weightless=fit.weightless)
    whole = replace(whole, solution=solve(whole.triangulated()))
    if whole.rank != fit.rank:
        raise LinmodError(
            "center=True compares the model with a constant, and no combination of its columns is constant. "
            "Proportions must sum to one exactly: if they are rounded, divide them by their sum. "
            "Otherwise add the intercept, or leave center= out."
        )
    return whole.like(fit)
