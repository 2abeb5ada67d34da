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


class Projections(Frozen):
    """Arrays have a row for each component, as in PLS's `Factors`."""

    weights: np.ndarray
    rotations: np.ndarray
    effects: np.ndarray
    covariances: np.ndarray  # of the columns with each unit score
    x_squares: float  # the variation that there is to explain
    y_squares: float
    varying: int  # the columns that are not constant


def _projections(trace: Trace, count: int) -> Projections:
    whole = trace.standardiser.whole
    if isinstance(trace.method, Pls):
        weights, mixtures, effects = (part[0] for part in factors(whole, count))
        rotations = mixtures @ weights
    else:
        places = np.subtract(component_numbers(trace, count), 1)
        real = places < len(trace.spectrum.values)
        values, vectors, along = (part[places[real]] for part in trace.spectrum)
        signs, roots = orient(vectors), np.sqrt(values)[:, None]
        padding = np.eye(count)[:, real]  # components past the rank are zero
        weights, rotations = padding @ (vectors * signs), padding @ (vectors * signs / roots)
        effects = padding @ (along * (signs / roots)[:, 0])
    covariances, varies = whole.correlate(whole.combine(rotations[None]))[0], whole.inverse_scale != 0
    x_squares, y_squares = (float(np.square(part).sum()) for part in (whole.matrix(), whole.y))
    return Projections(weights, rotations, effects, covariances, x_squares, y_squares, int(varies.sum()))


class Components(Projections):
    trace: Trace

    @classmethod
    def of(cls, trace: Trace, count: int) -> Components:
        if not isinstance(trace.method, Pcr | Pls):
            raise LinmodError(f"Only pcr and pls have components; this is {trace.method.name}.")
        return cls.of_parent(trace.saved.get("directions") or _projections(trace, count), trace=trace)

    @property
    def labels(self) -> list[str]:
        prefix = "PC" if isinstance(self.trace.method, Pcr) else "Comp"
        return [f"{prefix}{number}" for number in component_numbers(self.trace, len(self.effects))]

    @cached_property
    def _shrink(self) -> np.ndarray:
        """One over the length of each score."""
        return (self.rotations * self.weights).sum(axis=1, keepdims=True)

    def loadings(self) -> pd.DataFrame:
        return pd.DataFrame((self.covariances * self._shrink).T + 0.0, self.trace.predictors, self.labels)

    def loading_weights(self) -> pd.DataFrame:
        return pd.DataFrame(self.weights.T + 0.0, self.trace.predictors, self.labels)

    def y_loadings(self) -> pd.Series:
        shrink = self._shrink[:, 0]
        slopes = self.effects * shrink / _unit(self.trace.nobs, self.trace.scale)
        return pd.Series(slopes + 0.0, self.labels, name="y_loading")

    def scores(self) -> pd.DataFrame:
        directions = divide_where(self.rotations, self._shrink, self._shrink > 0)
        sample = self.trace.rows.sample("scores")
        return pd.DataFrame(
            row_scores(sample, self.trace.standardiser, directions), sample.index, self.labels, copy=False
        )

    def variation(self) -> pd.DataFrame:
        x = 100 * ratio(np.square(self.covariances).sum(axis=1), self.x_squares)
        y = 100 * ratio(self.effects**2, self.y_squares)
        columns = {"x": x, "x_total": x.cumsum(), "y": y, "y_total": y.cumsum()}
        return pd.DataFrame(columns, pd.RangeIndex(1, len(x) + 1, name="ncomp"))

    def vip(self) -> pd.DataFrame:
        explained = self.effects[:, None] ** 2
        squares = self.varying * ratio((explained * self.weights**2).cumsum(axis=0), explained.cumsum(axis=0))
        return pd.DataFrame(np.sqrt(squares), pd.RangeIndex(1, len(squares) + 1, name="ncomp"), self.trace.predictors)


def component_numbers(trace: Trace, count: int) -> list[int]:
    """Of those in the fit that has `count`."""
    return (trace.chosen_components or list(range(1, count + 1)))[:count]


def _unit(nobs: int, scale: bool) -> float:
    return ((nobs - 1) / nobs) ** 0.5 if scale else 1.0


def component_labels(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{i + 1}" for i in range(count)]


def row_scores(sample: Sample, standardiser: Standardiser, directions: np.ndarray) -> np.ndarray:
    """Each row's coordinates, from columns that, if scaled, have standard deviations that divide by n − 1 as in R."""
    unit = _unit(standardiser.nobs, standardiser.scale)
    sample.frame.source.check_unchanged()
    scores = standardiser.centre.combine(sample.design, directions * standardiser.whole.inverse_scale * unit)
    scores[:, ~sample.frame.kept] = np.nan
    return scores.T
