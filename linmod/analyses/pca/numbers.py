"""Principal components of a correlation or covariance matrix."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from linmod.analyses.shrinkage.chunked import read
from linmod.analyses.shrinkage.components import component_labels, row_scores
from linmod.analyses.shrinkage.piles import Pile
from linmod.analyses.shrinkage.solvers.eigen import eigenvectors, orient
from linmod.analyses.shrinkage.standardiser import Condensed, Standardiser
from linmod.errors import DataError
from linmod.fit import OnRows, Sample, ratio
from linmod.formula.blueprint import Blueprint
from linmod.frozen import Frozen
from linmod.output import Floats
from linmod.solve.design import Design, Plain
from linmod.solve.problem import Problem

NOISE = np.cos(np.arange(211.0) ** 2)


class PrincipalComponents(Frozen):
    _model: OnRows
    _standardiser: Standardiser
    _values: np.ndarray
    _vectors: np.ndarray
    _projected: pd.DataFrame | None  # the correlations of the supplementary columns

    @property
    def _labels(self) -> list[str]:
        return component_labels("PC", len(self._values))

    @property
    def scale(self) -> bool:
        """Whether the components are those of the correlations, rather than of the covariances."""
        return self._standardiser.scale

    @property
    def supplementary(self) -> list[str]:
        """The rows of `correlations` that took no part in the analysis."""
        return [] if self._projected is None else list(self._projected.index)

    @property
    def eigenvalues(self) -> Floats:
        """The variance of each component, largest first."""
        n = self._standardiser.nobs
        variances = self._values if self.scale else self._values * n / (n - 1)
        return pd.Series(variances, self._labels, name="eigenvalue", copy=True)

    @property
    def loadings(self) -> pd.DataFrame:
        """The eigenvectors, of unit length, as columns."""
        return pd.DataFrame(self._vectors.T, variable_names(self._model.blueprint), self._labels, copy=True)

    @property
    def scores(self) -> pd.DataFrame:
        """Each row's coordinates under the data's index, as in `prcomp`; NaN in incomplete rows."""
        sample = self._model.rows.sample("scores")
        return pd.DataFrame(
            row_scores(sample, self._standardiser, self._vectors), sample.index, self._labels, copy=False
        )

    @property
    def correlations(self) -> pd.DataFrame:
        """Of each variable with each component, the supplementary ones last; NaN for a constant."""
        whole = self._standardiser.whole
        active = self.loadings * (np.sqrt(self._values) / whole.spread.T)
        active[whole.inverse_scale[0] == 0] = np.nan
        return active if self._projected is None else pd.concat([active, self._projected])

    def to_frame(self) -> pd.DataFrame:
        percent = 100 * self._values / self._values.sum()
        return self.eigenvalues.to_frame().assign(percent=percent, cumulative_percent=percent.cumsum())


def _beside_scores(
    standardiser: Standardiser, vectors: np.ndarray, extra: list[Blueprint], sample: Sample
) -> dict[str, Pile]:
    """For each supplementary column, the scores with it as their response, on the rows where it has a value."""
    frame, piles = sample.frame, {}
    design = Design(frame.source.n, 1, [Plain(0, ())], []).beside(*row_scores(sample, standardiser, vectors).T)
    for blueprint in extra:
        own = blueprint.new_rows(frame.source)
        for name, column in zip(variable_names(blueprint), own.design.block()[1:]):
            rows = Standardiser(
                Problem(design, column, frame.weights, frame.used & own.complete, True), None, True, True
            )
            piles[name] = rows.pile(rows.positions)
    return piles


def _merged(one: dict[str, Pile], later: dict[str, Pile]) -> dict[str, Pile]:
    return {name: pile.merge(later[name]) for name, pile in one.items()}


def _correlations(pile: Pile) -> np.ndarray:
    if not pile.nobs:
        return np.full(len(pile.shift) - 2, np.nan)
    whole = Condensed.of_pile(pile, intercept=True, about_mean=True, scale=True).whole
    found = ratio(whole.matrix() @ whole.y[0], np.linalg.norm(whole.y))
    constant = whole.inverse_scale[0] == 0
    return np.where(constant, np.nan, found)


def variable_names(blueprint: Blueprint) -> list[str]:
    """The design's names, with a plain column as the frame spells it rather than in backticks."""
    return [re.sub(r"^`([^`]*)`$", r"\1", name) for name in blueprint.names[1:]]


def _with_response(sample: Sample) -> Sample:
    """The standardiser wants one, which plays no part here. A constant would be an exact fit, the slow case."""
    n = sample.frame.source.n
    return Sample(sample.blueprint, replace(sample.frame, response=np.tile(NOISE, n // len(NOISE) + 1)[:n]))


def analyse(model: OnRows, extra: list[Blueprint], scale: bool) -> PrincipalComponents:
    if model.rows.in_memory:
        standardiser = Standardiser.of(_with_response(model.rows.sample("pca")), about_mean=True, scale=scale)
        standardiser.read_now()
    else:
        standardiser = Condensed.of_pile(read(model, _with_response).pile, intercept=True, about_mean=True, scale=scale)
    values, vectors, _ = eigenvectors(standardiser.whole)
    if not len(values):
        raise DataError("No column varies in the complete rows, so there is no component. Check the columns chosen.")
    vectors, projected = vectors * orient(vectors) + 0.0, None
    if extra:
        on_rows = partial(_beside_scores, standardiser, vectors * (values > 0)[:, None], extra)
        piles = model.merged(on_rows, _merged, {name for own in extra for name in own.spec.names})
        labels = component_labels("PC", len(values))
        projected = pd.DataFrame(list(map(_correlations, piles.values())), list(piles), labels)
    return PrincipalComponents(model, standardiser, values, vectors, projected)
