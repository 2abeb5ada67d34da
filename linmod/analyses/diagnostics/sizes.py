"""Effects on scales that have no unit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from linmod.analyses import layouts, notes
from linmod.analyses.anova.numbers import SumsType, by_term
from linmod.errors import warn
from linmod.fit import Fit, divide, estimate_columns, multiplier
from linmod.fit.refusals import require_indicators, require_least_squares
from linmod.output import Column, Document, Phrase, Report, View, grid, heading, kinds


def _betas(result: Standardized, view: View) -> Document:
    rows = result.rows
    headers = [view("Beta"), view("Std. Error"), view("lower.CL"), view("upper.CL")]
    kind = kinds.PLAIN_SHARE
    columns = [Column(header, rows[name], kind) for header, name in zip(headers, rows)]
    document = heading(view, view("Standardized Coefficients"))
    document += [grid(view, Column(Phrase("", "Variable"), rows.index), *columns), "", notes.level(result.level, view)]
    return (
        document + notes.aliased(list(rows.index[rows["beta"].isna()]), view) + notes.covariance_used(result.fit, view)
    )


class Standardized(Report):
    """Beta weights: each slope times sd(x)/sd(y), both weighted, and about zero without an intercept."""

    fit: Fit
    rows: pd.DataFrame
    level: float

    _layout = _betas


def standardized(fit: Fit, level: float, view: View) -> Standardized:
    require_indicators(fit, "standardized()")
    skip = int(fit.terms.intercept)
    centred = fit.plain.triangle.r[skip:, skip:]
    spreads = np.linalg.norm(centred, axis=0)
    scale = divide(spreads[:-1], spreads[-1])
    if not spreads[-1]:
        warn("The response is constant, so standardised coefficients are NaN.")
        scale[:] = np.nan
    beta, errors = fit.solution.coef[skip:] * scale, fit.std_errors[skip:] * scale
    rows = pd.DataFrame(
        estimate_columns("beta", beta, errors, multiplier(level, fit.covariance.df)), fit.blueprint.names[skip:]
    )
    return Standardized(fit, rows, level, view=view)


def _shares(result: EffectSizes, view: View) -> Document:
    rows = result.rows
    headers = ["η²", view("Partial η²"), "ω²", view("Partial ω²"), view("Cohen's f")]
    columns = [Column(layouts.SOURCE, rows.index), Column(view("Df"), rows["df"], kinds.COUNT)]
    columns += [Column(header, rows[name], kinds.SHARE) for header, name in zip(headers, rows.columns[1:])]
    title = view("Effect Sizes (Type {type} sums of squares)", type="I" * result.type)
    return [*heading(view, title), grid(view, *columns), *notes.covariance_unused(result.fit, view)]


class EffectSizes(Report):
    """Shares of variance by term. ω² is negative where F < 1."""

    fit: Fit
    type: int
    rows: pd.DataFrame

    _layout = _shares


def effect_sizes(fit: Fit, kind: SumsType, view: View) -> EffectSizes:
    require_least_squares(
        fit, "effect_sizes()", "splitting the total sum of squares", "Use standardized(), or anova(type=2)."
    )
    table, total = by_term(replace(fit, chosen_covariance=None), kind), fit.model_ss + fit.rss
    df, sum_sq = table.df, table.sum_sq
    excess = sum_sq - df * fit.mse
    columns = {
        "df": df,
        "eta_sq": divide(sum_sq, total),
        "partial_eta_sq": divide(sum_sq, sum_sq + fit.rss),
        "omega_sq": divide(excess, total + fit.mse),
        "partial_omega_sq": divide(excess, excess + fit.nobs * fit.mse),
        "cohens_f": np.sqrt(divide(sum_sq, fit.rss)),
    }
    return EffectSizes(fit, table.type, pd.DataFrame(columns, table.terms), view=view)
