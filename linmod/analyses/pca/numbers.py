"""Principal components of a correlation or covariance matrix."""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from linmod.analyses.shrinkage.components import component_labels, row_scores
from linmod.analyses.shrinkage.solvers.eigen import eigenvectors, orient
from linmod.analyses.shrinkage.standardiser import Standardiser
from linmod.errors import DataError
from linmod.fit import Sample, ratio
from linmod.frozen import Frozen
from linmod.output import Floats


class PrincipalComponents(Frozen):
    _sample: Sample
    _standardiser: Standardiser
    _values: np.ndarray
    _vectors: np.ndarray
    _extra: pd.DataFrame  # the supplementary columns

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
        return list(self._extra.columns)

    @property
    def eigenvalues(self) -> Floats:
        """The variance of each component, largest first."""
        n = self._standardiser.problem.nobs
        variances = self._values if self.scale else self._values * n / (n - 1)
        return pd.Series(variances, self._labels, name="eigenvalue", copy=True)

    @property
    def loadings(self) -> pd.DataFrame:
        """The eigenvectors, of unit length, as columns."""
        return pd.DataFrame(self._vectors.T, variable_names(self._sample), self._labels, copy=True)

    @property
    def scores(self) -> pd.DataFrame:
        """Each row's coordinates under the data's index, as in `prcomp`; NaN in incomplete rows."""
        scores = row_scores(self._sample, self._standardiser, self._vectors)
        return pd.DataFrame(scores, self._sample.index, self._labels, copy=False)

    @property
    def correlations(self) -> pd.DataFrame:
        """Of each variable with each component, the supplementary ones last; NaN for a constant."""
        whole = self._standardiser.whole
        active = self.loadings * (np.sqrt(self._values) / whole.spread.T)
        active[whole.inverse_scale[0] == 0] = np.nan
        return pd.concat([active, self._projected]) if self.supplementary else active

    @cached_property
    def _projected(self) -> pd.DataFrame:
        """Each supplementary column is taken on the rows where it has a value."""
        positions, found = self._standardiser.positions, []
        scores = row_scores(self._sample, self._standardiser, self._vectors)[positions] * (self._values > 0)
        for column in self._extra.to_numpy()[positions].T:
            known = ~np.isnan(column)
            both, weights = np.column_stack([scores, column])[known], self._standardiser.weights[known]
            both -= both[:1]
            both -= weights @ both / (weights.sum() or 1.0)
            lengths = np.sqrt(weights @ both**2)
            found.append(ratio(weights * both[:, -1] @ both[:, :-1], lengths[:-1] * lengths[-1]))
        return pd.DataFrame(found, self.supplementary, self._labels)

    def to_frame(self) -> pd.DataFrame:
        percent = 100 * self._values / self._values.sum()
        return self.eigenvalues.to_frame().assign(percent=percent, cumulative_percent=percent.cumsum())


def variable_names(sample: Sample) -> list[str]:
    """The design's names, with a plain column as the frame spells it rather than in backticks."""
    return [re.sub(r"^`([^`]*)`$", r"\1", name) for name in sample.blueprint.names[1:]]


def analyse(sample: Sample, extra: pd.DataFrame, scale: bool) -> PrincipalComponents:
    standardiser = Standardiser.of(sample, about_mean=True, scale=scale)
    standardiser.read_now()
    values, vectors, _ = eigenvectors(standardiser.whole)
    if not len(values):
        raise DataError("No column varies in the complete rows, so there is no component. Check the columns chosen.")
    return PrincipalComponents(sample, standardiser, values, vectors * orient(vectors) + 0.0, extra)
