"""A fit's value in any rows, with the effects of any absorbed factors."""

from typing import NamedTuple

import numpy as np

from linmod.fit.core import Fit
from linmod.fit.covariance import Covariance
from linmod.fit.digest import NeedsRows
from linmod.fit.linear import over_design
from linmod.formula.bar import crossed
from linmod.formula.blueprint import NewRows
from linmod.formula.groups import read_variable, unknown_levels
from linmod.solve.design import Design
from linmod.solve.within import take_out


class Predicted(NamedTuple):
    value: np.ndarray  # with any offset
    variance: np.ndarray  # or else zero
    estimable: np.ndarray
    complete: np.ndarray


def predicted(fit: Fit, rows: NewRows, covariance: Covariance | None = None, *, held_out: bool = False) -> Predicted:
    """An absorbed level that the fit lacks is an error in new rows. In its own, or those `held_out`, it is missing."""
    if fit.absorbed:
        strict = not held_out and not (fit.rows.in_memory and rows.source is fit.rows.head())
        found = _with_effects(fit, rows, covariance, strict)
    else:
        found = Predicted(*over_design(fit.solution, rows.design, covariance), rows.complete)
    return found if rows.offset is None else found._replace(value=found.value + rows.offset)


def predictions_of(fit: Fit, rows: NewRows, *, held_out: bool = False) -> np.ndarray:
    """NaN where the fit has none."""
    found = predicted(fit, rows, held_out=held_out)
    return np.where(found.estimable & found.complete, found.value, np.nan)


def _with_effects(fit: Fit, rows: NewRows, covariance: Covariance | None, strict: bool) -> Predicted:
    absorbed, design = fit.absorbed, rows.design
    assert absorbed is not None
    if not absorbed.effects:
        raise NeedsRows("Prediction by a submodel that absorbs factors")
    codes, complete = _groups_of(fit, rows, strict)
    value, estimable = design.dot(fit.solution.beta), np.ones(design.n, dtype=bool)
    for effects, own in zip(absorbed.effects, codes):
        value += effects.take(own)
    for position, relation in enumerate(absorbed.relations.T):
        stray = design.dot(relation) if relation.any() else np.zeros(design.n)
        for marks, own in zip(absorbed.marks, codes):
            stray -= marks[:, position].take(own)
        estimable &= abs(stray) < 1
    variance = np.zeros(design.n) if covariance is None else _variances(fit, design, codes, covariance)
    return Predicted(value, variance, estimable, complete)


def _groups_of(fit: Fit, rows: NewRows, strict: bool) -> tuple[list[np.ndarray], np.ndarray]:
    """Each row's group in each factor, and the rows that have them all. The others get the first."""
    assert fit.absorbed is not None
    evaluator, nodes = fit.blueprint.evaluator(rows.source, same_types=True), fit.terms.absorbed
    evaluator.known = fit.blueprint.spec.columns
    given = [[read_variable(variable, evaluator) for variable in crossed(node)] for node in nodes]
    complete = np.all([rows.complete, *(factor.codes >= 0 for variables in given for factor in variables)], axis=0)
    codes = [groups.find(variables) for groups, variables in zip(fit.absorbed.groups, given)]
    for node, variables, own in zip(nodes, given, codes):
        if strict and len(strange := np.flatnonzero(complete & (own < 0))):
            raise unknown_levels(node, variables, strange)
        complete &= own >= 0
    return [np.maximum(own, 0) for own in codes], complete


def _variances(fit: Fit, design: Design, codes: list[np.ndarray], covariance: Covariance) -> np.ndarray:
    """That of the levels' mean response, plus that of the slopes times the row's distance from their mean columns."""
    mse = covariance.error_variance(
        "A prediction has no robust standard error once factors are absorbed: the robust covariance is that of the "
        "slopes alone. Predict with the model before robust()."
    )
    sample = fit.sample("The standard error of a prediction with absorbed factors")
    with np.errstate(invalid="ignore"):
        columns = take_out(design.block(), sample.within.effects, codes)
    within = Design(design.n, 0, [], []).beside(*columns)
    return over_design(fit.solution, within, covariance)[1] + mse * sample.frame.absorber.variances(codes)
