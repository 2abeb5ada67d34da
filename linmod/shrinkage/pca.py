"""Principal components of a correlation matrix."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd

from linmod.errors import DataError, public
from linmod.fit import Sample, ratio
from linmod.output import Display, Document, Report, make_view
from linmod.render import pca as layout
from linmod.render.plottable import OldPlottable
from linmod.shrinkage.components import component_labels, row_scores
from linmod.shrinkage.reader import Reader
from linmod.shrinkage.spectral import orient, principal_axes


class PCA(OldPlottable, Report):
    """The components of some columns. The largest loading of each is positive."""

    _sample: Sample
    _reader: Reader
    _values: np.ndarray
    _axes: np.ndarray
    _extra: pd.DataFrame  # the supplementary columns

    @property
    def _labels(self) -> list[str]:
        return component_labels("PC", len(self._values))

    @property
    def supplementary(self) -> list[str]:
        """The rows of `correlations` that took no part in the analysis."""
        return list(self._extra.columns)

    @property
    def eigenvalues(self) -> pd.Series:
        """The variance of each component, largest first."""
        return pd.Series(self._values, self._labels, name="eigenvalue", copy=True)

    @property
    def loadings(self) -> pd.DataFrame:
        """The eigenvectors, of unit length, as columns."""
        return pd.DataFrame(self._axes.T, variable_names(self._sample), self._labels, copy=True)

    @property
    def scores(self) -> pd.DataFrame:
        """Each row's coordinates under the data's index, as `prcomp(scale. = TRUE)`; NaN in incomplete rows."""
        scores = row_scores(self._sample, self._reader, self._axes)
        return pd.DataFrame(scores, self._sample.index, self._labels, copy=False)

    @property
    def correlations(self) -> pd.DataFrame:
        """Of each variable with each component, the supplementary ones last; NaN for a constant."""
        active = self.loadings * np.sqrt(self._values)
        active[self._reader.whole.inverse_sd[0] == 0] = np.nan
        return pd.concat([active, self._projected]) if self.supplementary else active

    @cached_property
    def _projected(self) -> pd.DataFrame:
        """Each supplementary column is taken on the rows where it has a value."""
        positions, found = self._reader.positions, []
        scores = row_scores(self._sample, self._reader, self._axes)[positions] * (self._values > 0)
        for column in self._extra.to_numpy()[positions].T:
            known = ~np.isnan(column)
            both, weights = np.column_stack([scores, column])[known], self._reader.weights[known]
            both -= both[:1]
            both -= weights @ both / (weights.sum() or 1.0)
            lengths = np.sqrt(weights @ both**2)
            found.append(ratio(weights * both[:, -1] @ both[:, :-1], lengths[:-1] * lengths[-1]))
        return pd.DataFrame(found, self.supplementary, self._labels)

    @public
    def summary(self, **display: Unpack[Display]) -> PCA:
        """The eigenvalues with their shares, and the correlations of the variables with the components."""
        return replace(self, view=make_view(display))

    def to_frame(self) -> pd.DataFrame:
        percent = 100 * self._values / self._values.sum()
        return self.eigenvalues.to_frame().assign(percent=percent, cumulative_percent=percent.cumsum())

    def _document(self) -> Document:
        return layout.summary(self, self.view)


def variable_names(sample: Sample) -> list[str]:
    """The design's names, with a plain column as the frame spells it rather than in backticks."""
    return [re.sub(r"^`([^`]*)`$", r"\1", name) for name in sample.blueprint.names[1:]]


def analyse(sample: Sample, extra: pd.DataFrame) -> PCA:
    reader = Reader.of(sample, about_mean=True)
    reader.read_now()
    values, axes, _ = principal_axes(reader.whole)
    if not len(values):
        raise DataError("No column varies in the complete rows, so there is no component. Check the columns chosen.")
    return PCA(sample, reader, values, axes * orient(axes) + 0.0, extra)
