"""Whether a square would improve the model: that of each numeric term, and Tukey's, of the fitted values."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from linmod.analyses import layouts, notes
from linmod.fit import Fit, Sample, fit_sample, t_tails, warn_if_perfect
from linmod.fit.basis import Basis
from linmod.fit.linear import FLAT_FIT, is_perfect
from linmod.output import Column, Document, Phrase, Report, View, few, heading, kinds, r, table
from linmod.output.progress import progress
from linmod.solve.triangle import column_squares

SQUARE = "(square)"
CLEAR = 1e-2  # the share of a sum of squares that a subtraction must leave
HELD_SQUARE = 1e-9  # the share of its length that the model leaves of a square that it holds
SOUND = 1e12  # the sum of the variance inflation factors, up to which the basis keeps ten digits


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


def _square(basis: Basis, values: np.ndarray, in_model: bool = True) -> np.ndarray:
    """A column that is in the model is centred first, which spans the same, more exactly."""
    values = np.where(basis.sample.problem.used, values.astype(float), 0.0)
    if in_model and basis.spans_constant:
        values -= values[basis.positions].mean()
    values /= abs(values[basis.positions]).max() or 1.0
    return values * values


def with_square(fit: Fit, values: np.ndarray, *, in_model: bool = True) -> Fit | None:
    """None if it adds nothing."""
    basis = Basis(fit.plain, fit.rows.sample("curvature()"))
    wider = fit_sample(basis.sample.beside(SQUARE, _square(basis, values, in_model))).like(fit)
    return wider if wider.rank > fit.rank else None


def _by_refit(fit: Fit, values: np.ndarray) -> tuple[float, float] | None:
    wider = with_square(fit, values)
    return None if wider is None else (wider.t_tests[0][-1], wider.t_tests[1][-1])


def _tests(fit: Fit, sample: Sample, columns: list[np.ndarray]) -> Iterator[tuple[float, float] | None]:
    """The t of each square, and its p-value. For least squares they follow from what the model leaves of the square."""
    solution, df = fit.solution, fit.df_residual - 1
    classical = not (fit.estimator or fit.chosen_covariance or fit.absorbed) and df > 0 and not is_perfect(fit)
    if not classical or fit.triangle.squares[solution.kept] @ column_squares(solution.inverse.T) > SOUND:
        yield from (_by_refit(fit, values) for values in columns)
        return
    basis = Basis(fit, sample)
    residuals = basis.weighted(fit.residuals)
    for part in basis.batches(len(columns)):
        squares = np.array([basis.weighted(_square(basis, values)) for values in columns[part]])
        for values, square, effects in zip(columns[part], squares, basis.effects(squares)):
            whole = square @ square
            left = whole - effects @ effects
            effect = square @ residuals / math.sqrt(left) if left > CLEAR * whole else math.inf
            if effect**2 < (1 - CLEAR) * fit.rss:
                t = effect / math.sqrt((fit.rss - effect**2) / df)
                yield t, float(t_tails(t, df))
            elif np.linalg.norm(square - basis.combine(effects)) <= HELD_SQUARE * math.sqrt(whole):
                yield None
            else:
                yield _by_refit(fit, values)


def curvature(fit: Fit, view: View) -> Curvature:
    sample = fit.sample("curvature()")
    warn_if_perfect(fit)
    terms = numeric_terms(sample)
    tests, untested = [], []
    with progress("Curvature") as advance:
        for label, test in zip(terms, _tests(fit, sample, list(terms.values()))):
            if test:
                tests.append((label, *test))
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
