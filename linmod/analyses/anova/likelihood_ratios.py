"""Likelihood ratio tests between models of `gls`, each of which has its own ρ and so its own scale of squares."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from linmod.analyses import layouts
from linmod.analyses.anova.numbers import check_all_nested
from linmod.errors import LinmodError
from linmod.fit import Fit
from linmod.fit.ar1 import Ar1, chain_of
from linmod.fit.comparable import have_same_mean
from linmod.fit.likelihood import by_reml, information
from linmod.output import Column, Document, Phrase, Report, View, kinds, r, table

CRITERIA_SHOWN = {"aic": Phrase("AIC"), "bic": Phrase("BIC"), "loglik": Phrase("logLik")}


def _table(result: LikelihoodRatios, view: View) -> Document:
    rows, fits = result.rows, result.fits
    title = view("Likelihood ratio tests ({method})", method=view("REML") if result.restricted else view("ML"))
    columns = [
        Column(Phrase("", "Model"), rows.index),
        Column("", [fit.estimator.name if fit.estimator else "lm" for fit in fits]),
        Column(layouts.DF, rows["df"], kinds.DF),
        *(Column(header, rows[name], kinds.CRITERION) for name, header in CRITERIA_SHOWN.items()),
        Column(Phrase("L.Ratio", "Chi-Square"), r.cells(rows["statistic"]), kinds.F),
        Column(Phrase("Pr(>Chisq)", "Pr > ChiSq"), r.cells(rows["p"]), kinds.P_OF_F),
    ]
    return [*layouts.models(title, [fit.terms for fit in fits], view), *[""] * view.is_sas, *table(view, *columns)]


class LikelihoodRatios(Report):
    """Each model against the one before it. `df` counts the parameters, with σ² and ρ."""

    fits: Sequence[Fit]
    restricted: bool
    rows: pd.DataFrame

    _layout = _table


def by_likelihood(fits: Sequence[Fit]) -> bool:
    """Whether that is how these models are compared."""
    kinds_of_fit = {type(fit.estimator) for fit in fits} - {type(None)}
    return kinds_of_fit == {Ar1} and not any(fit.chosen_covariance for fit in fits)


def likelihood_ratios(fits: Sequence[Fit], view: View) -> LikelihoodRatios:
    """A model of `lm` is the case ρ = 0, and takes the kind of likelihood that the others have."""
    check_all_nested(fits)
    restricted = any(by_reml(fit) for fit in fits)
    if restricted and not have_same_mean(fits):
        raise LinmodError(
            "REML likelihoods cannot be compared between models that have different terms: each is the likelihood of "
            "other residuals. Fit each with method='ml'; or use test() or anova(type=2) on the larger model."
        )
    if restricted and any(fit.estimator and not by_reml(fit) for fit in fits):
        raise LinmodError("Some of these models were fitted by REML, and some by ML. Fit all with the same method.")
    for pair in itertools.pairwise(fits):
        _check_errors_nested(*sorted(pair, key=lambda fit: (fit.rank, fit.estimator is not None)))
    df, loglik, aic, bic = map(np.array, zip(*(information(fit, restricted=restricted) for fit in fits)))
    added, gain = np.diff(df, prepend=df[0]), np.diff(loglik, prepend=np.nan)
    gain *= np.sign(added)
    statistic = np.where(added, 2 * gain.clip(0), np.nan)
    columns = {"df": df, "aic": aic, "bic": bic, "loglik": loglik}
    columns |= {"statistic": statistic, "p": special.chdtrc(abs(added), statistic)}
    return LikelihoodRatios(fits, restricted, pd.DataFrame(columns, pd.RangeIndex(1, len(fits) + 1)), view=view)


def _check_errors_nested(small: Fit, large: Fit) -> None:
    """The smaller model has independent errors, or links the same rows as the larger."""
    inner, outer = (fit.estimator and chain_of(fit, fit.sample("anova()")) for fit in (small, large))
    if inner and not (outer and np.array_equal(inner.rows, outer.rows) and np.array_equal(inner.steps, outer.steps)):
        raise LinmodError(
            "These models are not nested: the smaller has correlated errors that the larger lacks. Fit both by gls() "
            "with the same order and groups, or rank them with linmod.compare."
        )
