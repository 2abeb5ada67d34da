"""A coefficient for every level and every cell, under the model's own coding, as R's `dummy.coef` gives them."""

import functools

import numpy as np
import pandas as pd

from linmod.analyses import layouts, notes
from linmod.errors import DataError, check_probability
from linmod.fit import Fit, divide, estimate, estimate_columns, warn_if_perfect
from linmod.fit.multiplicity import simultaneous
from linmod.fit.overparametrised import MAX_ENTRIES
from linmod.formula.blueprint import Blueprint, Layout
from linmod.output import Column, Document, Phrase, Report, View, grid, heading


def _table(result: DummyCoef, view: View) -> Document:
    fit, rows = result.fit, result.rows
    document = [*heading(view, view("Coefficients of every level")), view("Response: {name}", name=fit.response_name)]
    document += [grid(view, Column(Phrase("", "Parameter"), rows.index), *layouts.estimates(rows, view)), ""]
    if fit.blueprint.codings:
        document.append(view("They depend on the contrasts, as do their tests."))
    if fit.solution.aliased.any():
        document.append(view("Some columns are aliased: what needs one has no value, and the rest takes them as 0."))
    document.append(notes.level(result.level, view))
    return document + notes.covariance_used(fit, view) + notes.on_search(fit, view)


class DummyCoef(Report):
    """A row for each column of `model_matrix(all_levels=True)`. One that the coding sets to 0 has no test."""

    fit: Fit
    rows: pd.DataFrame
    level: float

    _layout = _table


def dummy_coef(fit: Fit, level: float, view: View) -> DummyCoef:
    check_probability("level", level)
    warn_if_perfect(fit)
    blueprint, full = fit.blueprint, fit.blueprint.with_all_levels()
    if full.width * blueprint.width > MAX_ENTRIES:
        raise DataError(
            f"With a coefficient for every cell this model has {full.width:,}, and the limit for its "
            f"{blueprint.width:,} columns is {MAX_ENTRIES // blueprint.width:,}. Absorb the widest factor: y ~ x | g."
        )
    functions = np.zeros((full.width, blueprint.width))
    functions[: fit.terms.intercept, : fit.terms.intercept] = 1.0
    for coded, every in zip(blueprint.layouts, full.layouts):
        functions[np.ix_(every.columns, coded.columns)] = _coding(blueprint, coded)
    found, lost = estimate(fit, functions, check=False), functions[:, fit.solution.aliased].any(axis=1)
    value, errors = (np.where(lost, np.nan, own) for own in (found.value, found.std_error))
    t = divide(value, errors)
    p, half = simultaneous(t, found.df, level, "none", 1)
    columns = estimate_columns("estimate", value, errors, half, df=found.df, t=t, p=p)
    return DummyCoef(fit, pd.DataFrame(columns, full.names), level, view=view)


def _coding(blueprint: Blueprint, layout: Layout) -> np.ndarray:
    """A term's cells × its columns. The first variable varies fastest in both."""
    contrasted = blueprint.codings.keys() - layout.indicators
    parts = [
        blueprint.codings[label].matrix if label in contrasted else np.eye(size)
        for label, size in zip(layout.term, blueprint.sizes(layout))
    ]
    return functools.reduce(np.kron, parts[::-1])
