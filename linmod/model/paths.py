"""What the shrinkage calls give: a path of fits."""

import numbers
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.predict import rows_to_predict
from linmod.analyses.shrinkage import bounds, sampling, summaries, tables
from linmod.analyses.shrinkage.choice import Rule, choose
from linmod.analyses.shrinkage.components import Components
from linmod.analyses.shrinkage.methods import Ridge
from linmod.analyses.shrinkage.report import Choice, PathSummary
from linmod.errors import LinmodError, as_list, check_count, check_number, public, warn
from linmod.model.path_model import PathModel
from linmod.model.path_or_fit import PathOrFit
from linmod.output import Display, Document, Floats, Plots, View, make_view
from linmod.solve.solution import SQUARABLE
lazy from linmod.analyses.shrinkage import plots

MAX_GRID = 10_000


class Path(PathOrFit):
    """One fit for each value of a tuning parameter. Each table has a row for each value, in the order given."""

    def _table(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self._trace.index, self._trace.blueprint.names, copy=True)

    @property
    def coefs(self) -> pd.DataFrame:
        """The coefficients in original units, under R's names."""
        return self._table(self._trace.coefs())

    @property
    def standardized(self) -> pd.DataFrame:
        """The slopes with the predictors and the response standardised, as a ridge trace shows them."""
        return pd.DataFrame(self._trace.standardized, self._trace.index, self._trace.predictors)

    @property
    def std_errors(self) -> pd.DataFrame:
        """For ridge and pcr, the standard errors of the coefficients. They leave out the bias."""
        return self._table(self._trace.std_errors)

    @property
    def vif(self) -> pd.DataFrame:
        """For ridge and pcr, the variance inflation of each slope: SAS's OUTVIF."""
        return pd.DataFrame(self._trace.inflation, self._trace.index, self._trace.predictors)

    @property
    def df(self) -> Floats:
        """The effective degrees of freedom, with the intercept."""
        return pd.Series(self._trace.df, self._trace.index, name="df", copy=True)

    @property
    def rmse(self) -> Floats:
        """√(RSS/(n − df))."""
        return pd.Series(self._trace.rmse, self._trace.index, name="rmse")

    @property
    def vip(self) -> pd.DataFrame:
        """For pcr and pls, each column's importance in the projection. The squares average 1."""
        return self._components().vip()

    @property
    def norm(self) -> Floats:
        """What a `bound` limits: √Σb² for ridge, and Σ|b|, times any penalty factors, for lasso and lars.

        b holds the slopes of the columns as the penalty sees them, standardised unless `scale=False`, with the
        response in its own units.
        """
        return pd.Series(bounds.norms(self._trace), self._trace.index, name="norm")

    @public
    def variance_by_component(self, *, sigma: float | None = None, scaled: bool = False) -> pd.DataFrame:
        """For pcr, that of the last fit, which by default is least squares."""
        if isinstance(self._trace.method, Ridge):
            raise LinmodError("The variances depend on k. Take one fit first, as in .at(0.25).variance_by_component().")
        return sampling.variance_by_component(self._trace, -1, sigma, scaled)

    @public
    def predict(self, newdata: Any = None) -> pd.DataFrame:
        """Predictions for new rows, or for those of the fit, with a column for each tuning value."""
        rows = rows_to_predict(self._trace, newdata)
        return pd.DataFrame(self._trace.predict(rows).T, rows.source.labels, self._trace.index, copy=False)

    @public
    def at(self, value: float | None = None, *, bound: float | None = None, fraction: float | None = None) -> PathModel:
        """The fit at one tuning value. A penalty that is not on the grid is solved exactly, not interpolated.

        For ridge, lasso and lars, `bound` gives instead the least RSS with `norm` at most that large, and `fraction`
        gives the bound as a share of the norm of least squares. The model's `tuning` is the equivalent penalty.
        """
        trace = self._trace
        name = trace.method.parameter
        if sum(given is not None for given in (value, bound, fraction)) != 1:
            raise LinmodError(f"at() takes exactly one of these: a value of {name}, bound= or fraction=.")
        if value is None:
            return PathModel(bounds.at_bound(trace, bound, fraction), 0, _path=trace)
        if not trace.method.penalised:
            value = int(value) if isinstance(value, float) and value.is_integer() else value
            check_count(name, value, int(trace.grid[0]), int(trace.grid[-1]))
        elif len(penalties(name, value)) > 1 or not isinstance(value, numbers.Real):
            raise LinmodError(f"at() takes one value of {name}. For several, make a path with {name}=[...].")
        (found,) = (trace.grid == value).nonzero()
        if len(found):
            return PathModel(trace, int(found[0]))
        return PathModel(replace(trace, given=np.array([value], dtype=float)), 0, _path=trace)

    @public
    def choose(
        self, rule: Rule = "cv", *, folds: Any = None, groups: Any = None, seed: int | None = None, data: Any = None
    ) -> PathModel:
        """The fit that a rule prefers. Its `.selection` is the report of the scores.

        "cv" is the least cross-validated mean squared error, and "1se" the simplest fit within one standard error of
        it. `folds` (10 by default) and `groups` are as in `cross_validate`; the scaling is learned again in each
        fold. "loo" leaves out one row at a time, and "press" is the sum of the same errors. "gcv", "aic", "bic",
        "sawa_bic" and "cp" use the effective degrees of freedom. "validation" scores on `data`. For ridge, "hkb" is
        Hoerl, Kennard and Baldwin's k.
        """
        choice = Choice.of(make_view(), choose(self._trace, rule, folds, groups, seed, data))
        if choice.at_edge:
            warn(tables.edge_note(choice, View()))
        return replace(self.at(choice.tuning), selection=choice)

    @public
    def summary(self, **display: Unpack[Display]) -> PathSummary:
        """The degrees of freedom, the error and the coefficients of each fit."""
        return PathSummary.of(make_view(display), summaries.of_path(self._trace))

    def to_frame(self) -> pd.DataFrame:
        """The table that the path prints, unrounded."""
        return summaries.quality(self._trace)

    def _components(self) -> Components:
        return Components.of(self._trace, len(self._trace.grid))

    def _layout(self, view: View) -> Document:
        return tables.path(self._trace, view)

    def _plots(self) -> Plots:
        return plots.offered(self._trace, None, components=len(self._trace.grid))


def penalties(name: str, given: Any) -> np.ndarray:
    """A user's penalty or penalties, as a grid."""
    values = np.array(as_list(given), dtype=object)
    if not 0 < len(values) <= MAX_GRID:
        raise LinmodError(f"{name} must have from 1 to {MAX_GRID:,} values; got {len(values):,}.")
    for value in values:
        check_number(name, value, 0, 1 / SQUARABLE, "a finite number, 0 or more (not negative), or a list of them")
    return values.astype(float)
