"""The model of `aov` with `Error()`."""

from functools import cached_property
from typing import Unpack

import numpy as np
import pandas as pd

from linmod.analyses.anova.numbers import SumsType
from linmod.analyses.strata import tables
from linmod.analyses.strata.combined import combine
from linmod.analyses.strata.numbers import Stratified, tests_by_stratum
from linmod.analyses.strata.report import Sphericity, StrataSummary
from linmod.analyses.strata.sphericity import sphericity
from linmod.errors import public
from linmod.files import Target
from linmod.fit import Fit
from linmod.frozen import Frozen
from linmod.model.means import MeansCalls
from linmod.model.single import Model
from linmod.output import Display, Document, View, make_view
lazy from linmod.storage.models import save


class StrataModel(Frozen, MeansCalls):
    """A linear model whose errors have strata. Its means and contrasts take their errors from the right ones."""

    _strata: Stratified

    @property
    def formula(self) -> str:
        """The formula, with `.` written out."""
        return self._strata.blueprint.terms.text

    @property
    def terms(self) -> list[str]:
        """The labels of the terms outside `Error()`."""
        return list(self._strata.blueprint.terms.labels)

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self._strata.nobs

    @property
    def residuals(self) -> pd.DataFrame:
        """A column for each stratum, under the data's index. The last one has the residuals of single rows."""
        sample, strata = self._strata.rows.sample("residuals"), self._strata.strata
        values = np.full((len(sample.frame.kept), len(strata)), np.nan)
        for column, stratum in zip(values.T, strata):
            column[sample.frame.kept] = stratum.residuals[stratum.units.codes]
        return pd.DataFrame(values, sample.index, [stratum.name for stratum in strata])

    @public
    def save(self, path: Target) -> None:
        """Write the model, without its rows, to a file that `linmod.load` reads in this and every later version."""
        save(path, self._strata)

    @public
    def model_matrix(self) -> pd.DataFrame:
        """The design of the terms outside `Error()`, on the rows of the fit."""
        return self._strata.sample("model_matrix()").model_matrix()

    @public
    def summary(self, *, type: SumsType = 1, **display: Unpack[Display]) -> StrataSummary:
        """An analysis of variance in each stratum, as R's. The types differ only if the groups have unequal sizes."""
        return StrataSummary.of(make_view(display), tests_by_stratum(self._strata, type))

    @public
    def sphericity(self, *, type: SumsType = 2, **display: Unpack[Display]) -> Sphericity:
        """Mauchly's test, and the Greenhouse-Geisser and Huynh-Feldt corrections, for the terms within subjects."""
        return Sphericity.of(make_view(display), sphericity(self._strata, type))

    @cached_property
    def _for_means(self) -> Fit:
        return combine(self._strata)

    def _layout(self, view: View) -> Document:
        return tables.model(self._strata, view)

    def _elsewhere(self, name: str) -> str:
        hint = " A model with Error() has summary(), which is its ANOVA, sphericity() and the calls on means."
        return hint * hasattr(Model, name)
