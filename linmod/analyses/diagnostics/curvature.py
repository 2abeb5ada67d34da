"""Whether a square would improve the model: that of each numeric term, and Tukey's, of the fitted values."""

import math

import numpy as np
import pandas as pd

from linmod.analyses import layouts, notes
from linmod.fit import Fit, Sample, fit_sample, t_tails, warn_if_perfect
from linmod.fit.basis import Basis
from linmod.fit.linear import FLAT_FIT
from linmod.output import Column, Document, Phrase, Report, View, few, heading, kinds, r, table
from linmod.output.progress import progress

SQUARE = "(square)"


def _table(result: Curvature, view: View) -> Document:
    rows = result.rows
    columns = [
        Column(layouts.SOURCE, [*rows.index[:-1], view("Tukey test")]),
        Column(Phrase("Test stat", "t Value"), r.cells(rows["statistic"]), kinds.T),
        Column(Phrase("Pr(>|Test stat|)", "Pr > |t|"), r.cells(rows["p"]), kinds.P_OF_T),
    ]
    document = [*heading(view, view("Tests of Curvature")), *table(view, *columns), ""]
    document.append(view("Each row adds the square of its term to the model; Tukey's adds that of the fitted values."))
    if result.untested:
        document.append(
            view("Not tested, as the model already holds their squares: {terms}.", terms=few(result.untested))
        )
    return document + notes.covariance_used(result.fit, view)


class Curvature(Report):
    """The t of each square. As in car, Tukey's is read on the normal law."""

    fit: Fit
    rows: pd.DataFrame
    untested: list[str]

    _layout = _table


def numeric_terms(sample: Sample) -> dict[str, np.ndarray]:
    """The terms that are one column of numbers."""
    alone = (term[0] for term in sample.blueprint.terms.terms if len(term) == 1)
    return {label: value for label in alone if isinstance(value := sample.values[label], np.ndarray)}


def with_square(fit: Fit, values: np.ndarray, *, in_model: bool = True) -> Fit | None:
    """None if it adds nothing. A column that is in the model is centred first, which spans the same, more exactly."""
    basis = Basis(fit.plain, fit.rows.sample("curvature()"))
    values = np.where(basis.sample.problem.used, values.astype(float), 0.0)
    if in_model and basis.spans_constant:
        values -= values[basis.positions].mean()
    values /= abs(values[basis.positions]).max() or 1.0
    wider = fit_sample(basis.sample.beside(SQUARE, values * values)).like(fit)
    return wider if wider.rank > fit.rank else None


def curvature(fit: Fit, view: View) -> Curvature:
    sample = fit.sample("curvature()")
    warn_if_perfect(fit)
    terms = numeric_terms(sample)
    tests, untested = [], []
    with progress("Curvature") as advance:
        for label, values in terms.items():
            if wider := with_square(fit, values):
                tests.append((label, wider.t_tests[0][-1], wider.t_tests[1][-1]))
            else:
                untested.append(label)
            advance(1 / len(terms))
    tests.append(("tukey", *_tukey(fit, sample)))
    labels, statistics, p = zip(*tests)
    return Curvature(fit, pd.DataFrame({"statistic": statistics, "p": p}, list(labels)), untested, view=view)


def _tukey(fit: Fit, sample: Sample) -> tuple[float, float]:
    if sample.frame.offset is None and not fit.absorbed:
        flat = fit.model_ss <= FLAT_FIT * fit.rss
        shifted_fit = sample.design.dot(fit.solution.beta, fit.solution.shift)
        wider = None if flat else with_square(fit, shifted_fit)
    else:
        fitted = sample.per_row(sample.response).to_numpy() - fit.residuals
        wider = with_square(fit, fitted, in_model=sample.frame.offset is None)
    if wider is None:
        return math.nan, math.nan
    t, df = wider.t_tests[0][-1], wider.covariance.df
    return t, float(t_tails(t, math.inf if df == wider.df_residual else df))  # few clusters keep their df
