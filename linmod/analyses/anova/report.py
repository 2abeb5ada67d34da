"""The reports of `anova`."""

from abc import abstractmethod
from typing import Unpack

import numpy as np
import pandas as pd

from linmod.analyses.anova import explanation, tables
from linmod.analyses.anova.hypotheses import ModelPairs, between_models, between_terms
from linmod.analyses.anova.numbers import NestedTests, TermTests
from linmod.errors import check_probability, public
from linmod.output import Display, Document, Report, View, make_view


class _Explained(Report):
    @public
    def explain(self, *, alpha: float = 0.05, **display: Unpack[Display]) -> Hypotheses:
        """H0 and H1 for each row, the error that its F uses, and the conclusion."""
        check_probability("alpha", alpha)
        return Hypotheses.of_parent(self._model_pairs(), view=make_view(display, self.view), alpha=alpha)

    @abstractmethod
    def _model_pairs(self) -> ModelPairs: ...


class AnovaTable(TermTests, _Explained):
    """Sums of squares by term, unrounded. Under a robust covariance they are NaN, and F is Wald's."""

    _layout = tables.by_term
    _model_pairs = between_terms

    def to_frame(self) -> pd.DataFrame:
        error_ss, error_ms = self.fit.covariance.error_term
        columns = {
            "df": [*self.df, self.fit.covariance.df],
            "sum_sq": [*self.sum_sq, error_ss],
            "mean_sq": [*self.mean_sq, error_ms],
            "f": [*self.f, np.nan],
            "p": [*self.p, np.nan],
        }
        return pd.DataFrame(columns, index=[*self.terms, "Residuals"])


class NestedAnova(NestedTests, _Explained):
    """Each model against the one before it, all on the error of the largest."""

    _layout = tables.nested
    _model_pairs = between_models

    def to_frame(self) -> pd.DataFrame:
        columns = {name: getattr(self, name) for name in ("res_df", "rss", "df", "sum_sq", "f", "p")}
        return pd.DataFrame(columns, index=pd.RangeIndex(1, len(self.fits) + 1))


class Hypotheses(ModelPairs, Report):
    """For each row of a table, H0, H1 and the model whose error its F uses."""

    alpha: float

    def _layout(self, view: View) -> Document:
        return explanation.hypotheses(self, self.alpha, view)

    def to_frame(self) -> pd.DataFrame:
        view = self.view._replace(decimal=".")
        rows = [
            (explanation.null(row, view), row.alternative, row.df, row.error_model, row.error.covariance.df)
            for row in self.rows
        ]
        return pd.DataFrame(rows, [row.label for row in self.rows], ["h0", "h1", "df", "error", "df_error"])
