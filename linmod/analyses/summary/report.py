"""The report of `fit.summary()`."""

from dataclasses import replace
from typing import Self, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.summary import r_tables, sas_tables
from linmod.analyses.summary.numbers import Coefficients
from linmod.analyses.summary.sas_numbers import glm, inflation
from linmod.analyses.verdicts.numbers import of_summary
from linmod.analyses.verdicts.report import Verdicts
from linmod.errors import public
from linmod.formula.blueprint import INTERCEPT
from linmod.output import Display, Document, Report, View


class Summary(Coefficients, Report):
    """What `summary` shows of a fit."""

    def _completed(self) -> Self:
        fit = self.fit
        if not self.view.is_sas:
            return self
        if fit.blueprint.codings:
            return replace(self, glm=self.glm or glm(fit))
        return replace(self, glm=glm(fit) if fit.solution.aliased.any() else None, inflation=inflation(fit))

    def to_frame(self) -> pd.DataFrame:
        """In SAS's style, with its parameter for every level, and with zero for one that it sets to zero."""
        fit = self.fit
        if self.view.is_sas and fit.blueprint.codings and self.glm:
            columns = {name: getattr(self.glm, name) for name in ("estimate", "std_error", "t", "p")}
            return pd.DataFrame(columns, index=[name or INTERCEPT for name in self.glm.names])
        coef = np.where(fit.solution.aliased, 0.0, fit.solution.coef) if self.view.is_sas else fit.solution.coef
        columns = {"estimate": coef, "std_error": fit.std_errors, "t": self.t, "p": self.p}
        return pd.DataFrame(columns, index=fit.blueprint.names)

    @public
    def explain(self, *, alpha: float = 0.05, **display: Unpack[Display]) -> Verdicts:
        """For each t, and for F: H0, H1, the law of the statistic, the rejection region and the conclusion."""
        shown = self.report(**display)
        return Verdicts.of(shown.view, of_summary(self.fit, shown.to_frame(), self.f, self.f_p, alpha))

    def _layout(self, view: View) -> Document:
        return (sas_tables if view.is_sas else r_tables).summary(self, view)
