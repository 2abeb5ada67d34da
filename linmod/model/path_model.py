"""One fit of a shrinkage path."""

import functools
from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.effects.report import Effect, EffectOptions, effect_report
from linmod.analyses.predict import rows_to_predict
from linmod.analyses.shrinkage import bounds, sampling, summaries, tables
from linmod.analyses.shrinkage.components import Components
from linmod.analyses.shrinkage.report import Choice, FitSummary
from linmod.analyses.shrinkage.trace import Trace
from linmod.analyses.validation.other_rows import validate
from linmod.analyses.validation.report import Validation
from linmod.errors import public
from linmod.files import Target
from linmod.formula.blueprint import Blueprint, NewRows
from linmod.model.means import Names
from linmod.model.path_or_fit import PathOrFit
from linmod.output import Display, Document, Floats, Plots, View, make_view
lazy from linmod.analyses.effects.plots import effect_panels
lazy from linmod.analyses.shrinkage import plots
lazy from linmod.storage.models import save
lazy from linmod.storage.paths import Chosen


class PathModel(PathOrFit):
    """One fit of a path. `selection` is the report of the rule that chose it, if one did."""

    _position: int
    selection: Choice | None = None
    _path: Trace | None = None  # if this fit was solved apart from it

    @property
    def _which(self) -> slice:
        return slice(self._position, self._position + 1)

    @property
    def _count(self) -> int:
        """Of the components or the steps."""
        return 0 if self._trace.method.penalised else int(self.tuning)

    @property
    def tuning(self) -> float:
        """The value of k, the penalty, the step or the number of components."""
        return self._trace.grid[self._position].item()

    @property
    def coef(self) -> Floats:
        """The coefficients in original units, under R's names."""
        estimates = self._trace.coefs(self._which)[0]
        return pd.Series(estimates, self._trace.blueprint.names, name="estimate")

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

    @property
    def norm(self) -> float:
        """What a `bound` limits: √Σb² for ridge, and Σ|b| for lasso and lars, as on the path."""
        return float(bounds.norms(self._trace)[self._position])

    @property
    def leverage(self) -> Floats:
        """For ridge and pcr, the diagonal of the hat matrix, under the data's index. It sums to `df`."""
        return sampling.leverage(self._trace, self._position)

    @public
    def vcov(self, *, sigma: float | None = None) -> pd.DataFrame:
        """For ridge and pcr, the covariance of `coef`, with the σ of `std_errors` unless a known `sigma` is given."""
        return sampling.vcov(self._trace, self._position, sigma)

    @public
    def variance_by_component(self, *, sigma: float | None = None, scaled: bool = False) -> pd.DataFrame:
        """For ridge and pcr, each slope's variance split among the principal components: a row sums to that variance.

        `scaled=True` is for the slopes of the standardised columns, where PCR's entries are σ²u²/(nλ).
        """
        return sampling.variance_by_component(self._trace, self._position, sigma, scaled)

    @public
    def bias(self, coef: Any) -> Floats:
        """For ridge and pcr, the mean of the estimates less the true coefficients, if those are `coef`.

        They are in original units, by name or in order, and the intercept may be left out.
        """
        return sampling.bias(self._trace, self._position, coef)

    @public
    def validate(self, data: Any, **display: Unpack[Display]) -> Validation:
        """The error on other rows, such as a test set, as for a model of `lm`."""
        return Validation.of(make_view(display), validate(self._trace, self._on_new_rows, data))

    def _on_new_rows(self, rows: NewRows) -> np.ndarray:
        return self._trace.predict(rows, self._which)[0]

    @public
    def predict(self, newdata: Any = None) -> Floats:
        """Predictions for new rows, or for those of the fit."""
        rows = rows_to_predict(self._trace, newdata)
        return pd.Series(self._on_new_rows(rows), rows.source.labels, name="fit", copy=False)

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
        drawn = self._trace if self._path is None else self._trace.among(self._path)
        own = plots.offered(drawn, self.selection, self.tuning, self._count)
        return own | {"effect": functools.partial(effect_panels, self._trace, self._at_rows)}

    def _components(self) -> Components:
        return Components.of(self._trace, self._count)
