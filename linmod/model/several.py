"""The model of several responses."""

from collections.abc import Hashable, Iterator
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd

from linmod.analyses.anova.numbers import SumsType
from linmod.analyses.predict import rows_to_predict
from linmod.analyses.responses import tables
from linmod.analyses.responses.manova import Statistic, by_terms
from linmod.analyses.responses.numbers import Fits, fit_responses
from linmod.analyses.responses.report import Manova, Summaries
from linmod.errors import LinmodError, listing, public, suggestion
from linmod.files import Target
from linmod.fit import Sample, fit_sample, learn
from linmod.fit.updating import Revision, with_formula
from linmod.formula.borrowed import Formula
from linmod.formula.spec import UpdateOptions
from linmod.frozen import Frozen
from linmod.model.single import Model
from linmod.output import Display, Displayable, Document, Floats, View, make_view
lazy from linmod.storage.models import save


class MultiModel(Frozen, Displayable):
    """Several responses on one design. Tables have a column for each, and `fit["y1"]` is the `Model` of one."""

    _fits: Fits

    @property
    def responses(self) -> list[Any]:
        """Their names."""
        return self._fits.names.tolist()

    @property
    def coef(self) -> pd.DataFrame:
        """The coefficients under R's names; NaN where aliased."""
        return self._by_coefficient(self._fits.solutions.coef)

    @property
    def std_errors(self) -> pd.DataFrame:
        """The standard errors of the coefficients."""
        return self._by_coefficient(self._fits.std_errors)

    @property
    def t_values(self) -> pd.DataFrame:
        """Each coefficient over its standard error."""
        return self._by_coefficient(self._fits.t)

    @property
    def p_values(self) -> pd.DataFrame:
        """Of the two-sided tests that each coefficient is zero. They are not adjusted for the number of responses."""
        return self._by_coefficient(self._fits.p)

    @property
    def fitted(self) -> pd.DataFrame:
        """ŷ under the data's index; NaN in rows left out of the fit."""
        sample = self._fits.rows.sample("fitted")
        return self._by_row(sample.response - self._fits.residuals(), sample.index)

    @property
    def residuals(self) -> pd.DataFrame:
        """y − ŷ, unweighted, under the data's index; NaN in rows left out of the fit."""
        return self._by_row(self._fits.residuals(), self._fits.rows.sample("residuals").index)

    @property
    def sigma(self) -> Floats:
        """The residual standard errors."""
        return pd.Series(self._fits.sigma, self._fits.names, name="sigma")

    @property
    def r_squared(self) -> Floats:
        """About the means, or about zero when the model has no intercept."""
        return pd.Series(self._fits.r_squared, self._fits.names, name="r_squared")

    @property
    def nobs(self) -> int:
        """The number of rows used. A row that lacks one response is left out for all."""
        return self._fits.nobs

    @property
    def df_residual(self) -> int:
        """nobs − rank."""
        return self._fits.df_residual

    @property
    def formula(self) -> str:
        """The formula, with `.` written out."""
        return self._fits.blueprint.terms.text

    @property
    def terms(self) -> list[str]:
        """The labels of the terms."""
        return list(self._fits.blueprint.terms.labels)

    @public
    def predict(self, newdata: Any = None) -> pd.DataFrame:
        """Predictions for new rows, or for those of the fit. For intervals, use the model of one response."""
        rows = rows_to_predict(self._fits, newdata)
        return self._by_row(self._fits.predictions(rows), rows.source.labels)

    @public
    def summary(self, **display: Unpack[Display]) -> Summaries:
        """The summary of each response."""
        return Summaries(self._fits, view=make_view(display))._completed()

    @public
    def anova(self, *, type: SumsType = 1, test: Statistic = "pillai", **display: Unpack[Display]) -> Manova:
        """MANOVA by term, of type 1, 2 or 3. `test` is "pillai", "wilks", "hotelling" or "roy"."""
        return Manova.of(make_view(display), by_terms(self._fits, type, test))

    @public
    def update(
        self, formula: Formula | None = None, *, data: Any = None, drop: Any = None, **options: Unpack[UpdateOptions]
    ) -> MultiModel:
        """Fit again with what is given changed, as a model of one response does."""
        fits = self._fits
        spec, source = Revision(data, drop, options).applied(with_formula(fits.blueprint.spec, formula), fits.rows)
        return cast(MultiModel, model_of(learn(spec, source, several=True)))

    @public
    def save(self, path: Target) -> None:
        """Write the model, without its rows, to a file that `linmod.load` reads in this and every later version."""
        save(path, self._fits)

    @public
    def model_matrix(self) -> pd.DataFrame:
        """The design on the rows of the fit."""
        return self._fits.sample("model_matrix()").model_matrix()

    def __getitem__(self, name: Any) -> Model:
        names = self._fits.names
        if not isinstance(name, Hashable) or name not in names:
            raise UnknownResponse(
                f"The model has no response {name!r}.{suggestion(str(name), map(str, names[:1000]))} "
                f"Its responses: {listing(names)}."
            )
        return Model(self._fits.one(cast(int, names.get_loc(name))))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._fits.names)

    def _elsewhere(self, name: str) -> str:
        hint = f" With several responses, ask the model of one, as in fit[{self._fits.names[0]!r}].{name}."
        return hint * hasattr(Model, name)

    def _by_coefficient(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values, self._fits.blueprint.names, self._fits.names, copy=False)

    def _by_row(self, values: np.ndarray, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values.T, index, self._fits.names, copy=False)

    def _layout(self, view: View) -> Document:
        return tables.coefficients(self._fits, view)


class UnknownResponse(LinmodError, KeyError):
    __str__ = LinmodError.__str__  # a KeyError would print the message in quotes


def model_of(sample: Sample) -> Model | MultiModel:
    return Model(fit_sample(sample)) if sample.response.ndim == 1 else MultiModel(fit_responses(sample))
