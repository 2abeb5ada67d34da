"""The size, the mean and the standard deviation of the response in each cell of some factors."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.analyses.lsmeans.means import Means, index_of, means_frame
from linmod.analyses.lsmeans.variables import Predictors
from linmod.errors import LinmodError, check_probability, listing
from linmod.fit import Fit, ratio
from linmod.fit.refusals import require_indicators, require_least_squares
from linmod.formula.values import categories
from linmod.frames.factor import cells_of
from linmod.frozen import Frozen
from linmod.solve.design import Coded, Design
from linmod.solve.products import cross_products

SAME_MEAN = 1e-8  # how closely two ways to a mean agree


class Groups(Frozen):
    """The cells that have rows, the first factor fastest. With weights, means and variances are weighted, as in SAS."""

    fit: Fit
    effect: dict[str, str]  # the label of each factor, by the name that is shown
    positions: dict[str, np.ndarray]  # of each cell's level, for each factor
    rows: pd.DataFrame
    level: float

    @property
    def labels(self) -> dict[str, list[str]]:
        codings = self.fit.blueprint.codings
        return {name: [codings[label].levels[i] for i in self.positions[name]] for name, label in self.effect.items()}


class Observations(NamedTuple):
    """The rows that a fit used."""

    cells: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    positions: list[np.ndarray]

    @classmethod
    def of(cls, fit: Fit, labels: Iterable[str]) -> Observations:
        sample = fit.sample("means()")
        used, weights = sample.problem.used_rows, sample.frame.weights
        codes = [categories(sample.values[label]).codes[used] for label in labels]
        cells, some_row = cells_of(codes, fit.nobs)
        order = np.lexsort([own[some_row] for own in codes])
        positions = [own[some_row[order]].astype(np.intp) for own in codes]
        return cls(order.argsort()[cells], sample.response[used], None if weights is None else weights[used], positions)

    def moments(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In each cell, the sum of the weights, the mean of some values, and their sum of squares about it."""
        weights, totals = 1.0 if self.weights is None else self.weights, np.bincount(self.cells, self.weights)
        first = np.empty(len(totals))
        first[self.cells] = values
        gaps = values - first[self.cells]  # constant leading digits cancel exactly
        means = np.bincount(self.cells, gaps * weights) / totals
        gaps -= means[self.cells]
        return totals, first + means, np.bincount(self.cells, gaps * gaps * weights)


def groups_of(fit: Fit, effect: Any, level: float) -> Groups:
    check_probability("level", level)
    require_indicators(fit, "means()")
    require_least_squares(
        fit, "means()", "plain averages of independent rows", "Use lsmeans(), which are this model's means."
    )
    predictors = Predictors(fit)
    names, factors = predictors.split(effect), {name: label for label, name in predictors.factors.items()}
    if not names or len(set(names)) < len(names) or not set(names) <= set(factors):
        raise LinmodError(
            f"means() takes one factor of the model or several, as in 'a:b'; got {effect!r:.80}. "
            f"Its factors: {listing(factors) or 'none'}. To group by a number, fit the model with factor(x)."
        )
    chosen = {name: factors[name] for name in names}
    found = Observations.of(fit, chosen.values())
    counts, (_, means, squares) = np.bincount(found.cells), found.moments(found.y)
    groups = Groups(fit, chosen, dict(zip(names, found.positions)), pd.DataFrame(), level)
    columns = {"n": counts, "mean": means, "sd": np.sqrt(ratio(squares, counts - 1))}
    return replace(groups, rows=pd.DataFrame(columns, index_of(groups.labels)))


def as_means(groups: Groups) -> Means:
    """A raw mean is also the mean of its cell's fitted values. So it is an Lβ, and has the model's error."""
    fit, labels, effect = groups.fit, set(groups.effect.values()), list(groups.effect)
    rows = None
    if any(labels <= set(term) <= fit.blueprint.codings.keys() for term in fit.terms.terms):
        functions = _mean_rows(fit, Observations.of(fit, groups.effect.values()))
        rows = means_frame(fit, functions, groups.rows.index, groups.level, None)
    raw = groups.rows["mean"].to_numpy()
    if rows is None or not np.allclose(rows["mean"].to_numpy(), raw, rtol=SAME_MEAN, atol=SAME_MEAN * np.ptp(raw)):
        raise LinmodError(
            f"The raw means of {':'.join(effect)} have no error under this model: it lacks that term, or adjusts it "
            "for incomplete blocks. Compare lsmeans() instead."
        )
    rows["n"] = groups.rows["n"].to_numpy()
    return Means(fit, effect, [], groups.positions, groups.labels, functions, rows, groups.level)


def _mean_rows(fit: Fit, found: Observations) -> np.ndarray:
    """The mean of [X offset] in each cell, from the cross-products of X with the cells' indicators."""
    sample = fit.rows.sample("means()")
    problem, offset, count = sample.problem, sample.frame.offset, len(found.positions[0])
    design, cells = problem.design, np.zeros(problem.design.n, dtype=np.intp)
    cells[problem.used_rows] = found.cells
    indicators = Coded(design.width + np.arange(count), (), cells, np.eye(count))
    wider = replace(problem, design=Design(design.n, design.width + count, design.plain, [*design.coded, indicators]))
    products = cross_products(wider)[indicators.columns]
    means = products[:, : design.width] / products[:, indicators.columns].diagonal()[:, None]
    offsets = np.zeros(count) if offset is None else found.moments(offset[problem.used_rows])[1]
    return np.column_stack([means + wider.shift[: design.width], offsets])
