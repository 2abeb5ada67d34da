"""The summaries that a saved model keeps of its rows."""

import itertools
from dataclasses import replace

import numpy as np

from linmod.analyses.lsmeans.frequencies import frequencies, tallied
from linmod.analyses.lsmeans.variables import Predictors, mean_offset, summaries_of, with_offset_as_term
from linmod.analyses.responses.numbers import Fits
from linmod.analyses.summary.numbers import as_summarised, has_unequal_weights, quartiles_of
from linmod.analyses.term_values import design_means
from linmod.fit import Fit, OnRows, Sample
from linmod.fit.digest import Counts, Digest
from linmod.fit.leverage import press_is_quick, press_of
from linmod.formula.learned import Levels, Moments
from linmod.formula.syntax import Node
from linmod.frames.factor import Factor
from linmod.storage.levels import occurring
from linmod.storage.stripping import parts_of

MOST_LEVELS, FEWEST_ROWS = 10, 5  # of text that is not a factor of the model, and of each of its levels

MOST_FAMILIES = 50  # sets of factors, up to which each pair of them is counted


def digest_of(model: OnRows) -> Digest:
    """What LS-means and effects take from the rows."""
    if isinstance(model.rows, Digest):
        return model.rows
    predictors = Predictors(with_offset_as_term(model))
    names = [name for name in predictors.known if name in predictors.types and name not in predictors.factors.values()]
    columns: dict[str, Levels | Moments] = {}
    for name, summary in zip(names, summaries_of(model, names) if names else []):
        if isinstance(summary, Moments):
            columns[name] = summary.rounded()
        elif summary.kind == "logical" or _is_a_category(summary, name, predictors.nodes):
            columns[name] = occurring(summary)
    digest = Digest(columns, mean_offset(model))
    if len(columns) < len(names) or not isinstance(model, Fit):
        return digest
    return replace(digest, counts=_margins(model, Predictors(replace(model, rows=digest))))


def _is_a_category(levels: Levels, name: str, nodes: list[Node]) -> bool:
    """Text that has few levels, none of them rare, names nobody; unless the user saw fit to hash it."""
    hidden = any(node.value == "hashed" and name in node.names() for node in parts_of(nodes).values())
    return not hidden and levels.count <= MOST_LEVELS and levels.counts[levels.counts > 0].min() >= FEWEST_ROWS


def _margins(fit: Fit, predictors: Predictors) -> list[Counts]:
    """The counts for the factors of any two terms, which X'X holds already. Those for all would list the rows."""
    variables = predictors.on_grid([], None)
    read = {frozenset(filter(variables.is_factor, predictors.read_by(term, variables))) for term in fit.terms.terms}
    families = [names for names in read if names and not any(names < other for other in read)]
    if not families:
        return []
    if 1 < len(families) <= MOST_FAMILIES:
        families = [one | other for one, other in itertools.combinations(families, 2)]
    (whole,) = frequencies(fit, variables).tables
    factors = {name: factor.recode(factor.present()) for name, factor in whole.factors.items()}
    return [_margin(factors, names, whole.weights) for names in sorted(map(sorted, set(families)))]


def _margin(factors: dict[str, Factor], names: list[str], weights: np.ndarray) -> Counts:
    """Its cells go in the order of their levels, as that of their first rows would tell of those rows."""
    found = tallied({name: factors[name] for name in names}, weights, len(weights))
    order = np.lexsort([factor.codes for factor in found.factors.values()])
    return Counts({name: factor.take(order) for name, factor in found.factors.items()}, found.weights[order])


def digest_of_fit(fit: Fit) -> Digest:
    if isinstance(fit.rows, Digest):
        return fit.rows
    digest = _for_tables(fit)
    if not fit.rows.in_memory:
        return digest
    digest = _with_residuals(digest, fit.sample("save()"), fit.residuals[None])
    return digest if fit.estimator or not press_is_quick(fit) else replace(digest, press=press_of(fit))


def digest_of_responses(fits: Fits) -> Digest:
    if isinstance(fits.rows, Digest):
        return fits.rows
    return _with_residuals(_for_tables(fits.one(0)), fits.rows.sample("save()"), fits.residuals())


def _for_tables(fit: Fit) -> Digest:
    weighted = fit.blueprint.spec.weights is not None
    means = design_means(fit) if weighted and fit.terms.intercept else None
    return replace(digest_of(fit), design_means=means, weighted=weighted)


def _with_residuals(digest: Digest, sample: Sample, residuals: np.ndarray) -> Digest:
    """`residuals` has a row for each response."""
    quartiles = [quartiles_of(as_summarised(sample, own.copy())) for own in residuals]
    return replace(digest, quartiles=np.array(quartiles), weighted=has_unequal_weights(sample))
