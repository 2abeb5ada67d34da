"""What the shrinkage calls give: a path of fits, and one fit of it."""

import functools
import numbers
from abc import abstractmethod
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.effects.report import Effect, EffectOptions, effect_report
from linmod.analyses.predict import rows_to_predict
from linmod.analyses.shrinkage import summaries, tables
from linmod.analyses.shrinkage.choice import Rule, choose
from linmod.analyses.shrinkage.components import Components
from linmod.analyses.shrinkage.report import Choice, FitSummary, PathSummary
from linmod.analyses.shrinkage.trace import Trace
from linmod.errors import LinmodError, as_list, check_count, check_number, public, warn
from linmod.files import Target
from linmod.formula.blueprint import Blueprint
from linmod.frozen import Frozen
from linmod.model.means import Names
from linmod.output import Display, Document, Floats, Plots, Plottable, View, make_view
from linmod.solve.solution import SQUARABLE
lazy from linmod.analyses.effects.plots import effect_panels
lazy from linmod.analyses.shrinkage import plots
lazy from linmod.storage.models import save
lazy from linmod.storage.paths import Chosen

MAX_GRID = 10_000


class _PathOrFit(Frozen, Plottable):
    """What a path and its fits have in common."""

    _trace: Trace

    @property
    def method(self) -> str:
        """The name of the function that made the path."""
        return self._trace.method.name

    @property
    def formula(self) -> str:
        """The formula, with `.` written out."""
        return self._trace.blueprint.terms.text

    @property
    def nobs(self) -> int:
        """The number of rows used, which leaves out those of weight zero."""
        return self._trace.nobs

    @property
    def scores(self) -> pd.DataFrame:
        """For pcr and pls, each row's coordinates on the components, under the data's index."""
        return self._components().scores()

    @property
    def loadings(self) -> pd.DataFrame:
        """For pcr and pls, the slope of each column, standardised unless `scale=False`, on each component's scores."""
        return self._components().loadings()

    @property
    def variation(self) -> pd.DataFrame:
        """For pcr and pls, the percentages of the predictors' and the response's variation that each explains."""
        return self._components().variation()

    @public
    def model_matrix(self) -> pd.DataFrame:
        """The design on the rows of the fit, before it is standardised."""
        return self._trace.sample("model_matrix()").model_matrix()

    @abstractmethod
    def _components(self) -> Components: ...


class Path(_PathOrFit):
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

    @public
    def predict(self, newdata: Any = None) -> pd.DataFrame:
        """Predictions for new rows, or for those of the fit, with a column for each tuning value."""
        rows = rows_to_predict(self._trace, newdata)
        return pd.DataFrame(self._trace.predict(rows).T, rows.source.labels, self._trace.index, copy=False)

    @public
    def at(self, value: float) -> PathModel:
        """The fit at one tuning value. A penalty that is not on the grid is solved exactly, not interpolated."""
        trace = self._trace
        name = trace.method.parameter
        if not trace.method.penalised:
            value = int(value) if isinstance(value, float) and value.is_integer() else value
            check_count(name, value, int(trace.grid[0]), int(trace.grid[-1]))
        elif len(penalties(name, value)) > 1 or not isinstance(value, numbers.Real):
            raise LinmodError(f"at() takes one value of {name}. For several, make a path with {name}=[...].")
        (found,) = (trace.grid == value).nonzero()
        if len(found):
            return PathModel(trace, int(found[0]))
        return PathModel(replace(trace, given=np.array([value], dtype=float)), 0)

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


class PathModel(_PathOrFit):
    """One fit of a path. `selection` is the report of the rule that chose it, if one did."""

    _position: int
    selection: Choice | None = None

    @property
    def _which(self) -> slice:
        return slice(self._position, self._position + 1)

    @property
    def tuning(self) -> float:
        """The value of k, the penalty, the step or the number of components."""
        return self._trace.grid[self._position].item()

    @property
    def coef(self) -> Floats:
        """The coefficients in original units, under R's names."""
        return pd.Series(self._trace.coefs(self._which)[0], self._trace.blueprint.names, name="estimate")

    @property
    def std_errors(self) -> Floats:
        """For ridge and pcr, the standard errors of the coefficients. They leave out the bias."""
        errors = self._trace.std_errors[self._position]
        return pd.Series(errors, self._trace.blueprint.names, name="std_error", copy=True)

    @property
    def fitted(self) -> Floats:
        """ŷ under the data's index; NaN in rows left out of the fit."""
        self._trace.rows.sample("fitted")  # which says why a saved model has none
        return self.predict().rename("fitted")

    @property
    def residuals(self) -> Floats:
        """y − ŷ, unweighted, under the data's index; NaN in rows left out of the fit."""
        sample = self._trace.rows.sample("residuals")
        return sample.per_row(sample.response - self.fitted.to_numpy(), "residuals")

    @property
    def df(self) -> float:
        """The effective degrees of freedom, with the intercept."""
        return float(self._trace.df[self._position])

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return float(self._trace.rss[self._position])

    @property
    def rmse(self) -> float:
        """√(RSS/(n − df)), which SAS calls Root MSE."""
        return float(self._trace.rmse[self._position])

    @property
    def r_squared(self) -> float:
        """1 − RSS/total."""
        return float(self._trace.r_squared[self._position])

    @property
    def vip(self) -> Floats:
        """For pcr and pls, each column's importance in the projection. The squares average 1."""
        return self._components().vip().iloc[-1].rename("vip")

    @public
    def predict(self, newdata: Any = None) -> Floats:
        """Predictions for new rows, or for those of the fit."""
        rows = rows_to_predict(self._trace, newdata)
        return pd.Series(self._trace.predict(rows, self._which)[0], rows.source.labels, name="fit", copy=False)

    @public
    def summary(self, **display: Unpack[Display]) -> FitSummary:
        """The coefficients and the quality of the fit; in SAS's style, as PROC GLMSELECT, PLS or REG."""
        return FitSummary.of(make_view(display), summaries.of_fit(self._trace, self._position, self.selection))

    def to_frame(self) -> pd.DataFrame:
        """The table of the summary, unrounded and with every coefficient."""
        return summaries.coefficients(self._trace, self._position)

    @public
    def effect(self, x: Names, **options: Unpack[EffectOptions]) -> Effect:
        """The prediction against one or two variables, as for any model. Shrinkage leaves it no band."""
        return effect_report(self._trace, x, options, self._at_rows)

    def _at_rows(self, rows: np.ndarray) -> np.ndarray:
        trace = self._trace
        means, predictors = trace.centre.means, rows[:, trace.intercept :]
        centre, slopes = means[:-1], trace.slopes(self._which)[0]
        return (predictors - centre) @ slopes + means[-1]

    @public
    def save(self, path: Target) -> None:
        """Write this fit, without its rows or the rest of its path, to a file that `linmod.load` reads."""
        save(path, Chosen(self._trace, self._position, self.selection))

    @property
    def _blueprint(self) -> Blueprint:
        return self._trace.blueprint

    def _layout(self, view: View) -> Document:
        return tables.coefficients(self._trace, self._position, self.to_frame(), view)

    def _plots(self) -> Plots:
        own = plots.offered(self._trace, self.selection, self.tuning, int(self.tuning))
        return own | {"effect": functools.partial(effect_panels, self._trace, self._at_rows)}

    def _components(self) -> Components:
        return Components.of(self._trace, int(self.tuning))


def penalties(name: str, given: Any) -> np.ndarray:
    """A user's penalty or penalties, as a grid."""
    values = np.array(as_list(given), dtype=object)
    if not 0 < len(values) <= MAX_GRID:
        raise LinmodError(f"{name} must have from 1 to {MAX_GRID:,} values; got {len(values):,}.")
    for value in values:
        check_number(name, value, 0, 1 / SQUARABLE, "a finite number, 0 or more (not negative), or a list of them")
    return values.astype(float)
