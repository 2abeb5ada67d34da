"""The components behind PCR and PLS, in the scaling of R's pls package."""

from functools import cached_property

import numpy as np
import pandas as pd

from linmod.analyses.shrinkage.methods import Pcr, Pls
from linmod.analyses.shrinkage.solvers.eigen import orient
from linmod.analyses.shrinkage.solvers.pls import factors
from linmod.analyses.shrinkage.standardiser import Standardiser
from linmod.analyses.shrinkage.trace import Trace
from linmod.analyses.shrinkage.training_sets import divide_where
from linmod.errors import LinmodError
from linmod.fit import Sample, ratio
from linmod.frozen import Frozen


class Components(Frozen):
    """Arrays have a row for each component, as in PLS's `Factors`."""

    trace: Trace
    weights: np.ndarray
    rotations: np.ndarray
    effects: np.ndarray

    @classmethod
    def of(cls, trace: Trace, count: int) -> Components:
        if isinstance(trace.method, Pls):
            return cls(trace, *(part[0] for part in factors(trace.standardiser.whole, count)))
        if not isinstance(trace.method, Pcr):
            raise LinmodError(f"Only pcr and pls have components; this is {trace.method.name}.")
        values, vectors, effects = (part[:count] for part in trace.spectrum)
        signs, roots = orient(vectors), np.sqrt(values)[:, None]
        padding = np.eye(count, len(values))  # components past the rank are zero
        return cls(
            trace,
            padding @ (vectors * signs),
            padding @ (vectors * signs / roots),
            padding @ (effects * (signs / roots)[:, 0]),
        )

    @property
    def labels(self) -> list[str]:
        return component_labels("PC" if isinstance(self.trace.method, Pcr) else "Comp", len(self.effects))

    @cached_property
    def _shrink(self) -> np.ndarray:
        """One over the length of each score."""
        return (self.rotations * self.weights).sum(axis=1, keepdims=True)

    @cached_property
    def _covariances(self) -> np.ndarray:
        """Of the columns with each unit score."""
        whole = self.trace.standardiser.whole
        return whole.correlate(whole.combine(self.rotations[None]))[0]

    def loadings(self) -> pd.DataFrame:
        return pd.DataFrame((self._covariances * self._shrink).T + 0.0, self.trace.predictors, self.labels)

    def scores(self) -> pd.DataFrame:
        directions = divide_where(self.rotations, self._shrink, self._shrink > 0)
        scores = row_scores(self.trace.sample, self.trace.standardiser, directions)
        return pd.DataFrame(scores, self.trace.sample.index, self.labels, copy=False)

    def variation(self) -> pd.DataFrame:
        whole = self.trace.standardiser.whole
        x = 100 * ratio(np.square(self._covariances).sum(axis=1), np.square(whole.matrix()).sum())
        y = 100 * ratio(self.effects**2, np.square(whole.y).sum())
        columns = {"x": x, "x_total": x.cumsum(), "y": y, "y_total": y.cumsum()}
        return pd.DataFrame(columns, pd.RangeIndex(1, len(x) + 1, name="ncomp"))

    def vip(self) -> pd.DataFrame:
        explained, p = self.effects[:, None] ** 2, np.count_nonzero(self.trace.standardiser.whole.inverse_scale)
        squares = p * ratio((explained * self.weights**2).cumsum(axis=0), explained.cumsum(axis=0))
        return pd.DataFrame(np.sqrt(squares), pd.RangeIndex(1, len(squares) + 1, name="ncomp"), self.trace.predictors)


def component_labels(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{i + 1}" for i in range(count)]


def row_scores(sample: Sample, standardiser: Standardiser, directions: np.ndarray) -> np.ndarray:
    """Each row's coordinates, from columns that, if scaled, have standard deviations that divide by n − 1 as in R."""
    n = standardiser.problem.nobs
    unit = np.sqrt((n - 1) / n) if standardiser.scale else 1.0
    sample.frame.source.check_unchanged()
    scores = standardiser.combine(sample.design, directions * standardiser.whole.inverse_scale * unit)
    scores[:, ~sample.frame.kept] = np.nan
    return scores.T
