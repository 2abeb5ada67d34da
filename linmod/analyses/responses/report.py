"""The reports of a model with several responses."""

from dataclasses import replace
from typing import Self

import pandas as pd

from linmod.analyses.responses import tables
from linmod.analyses.responses.manova import COLUMNS, MultivariateTests
from linmod.analyses.responses.numbers import Fits
from linmod.analyses.summary.numbers import summarise
from linmod.analyses.summary.report import Summary
from linmod.output import Document, Report, View


class Summaries(Report):
    """The summary of each response. Its frame is indexed by response and coefficient."""

    fits: Fits
    _printed: tuple[Summary, ...] = ()

    def _completed(self) -> Self:
        shown = range(min(len(self.fits.names), tables.MOST_RESPONSES))
        return replace(self, _printed=tuple(Summary.of(self.view, summarise(self.fits.one(i))) for i in shown))

    def to_frame(self) -> pd.DataFrame:
        fits = self.fits
        columns = {"estimate": fits.solutions.coef, "std_error": fits.std_errors, "t": fits.t, "p": fits.p}
        index = pd.MultiIndex.from_product([fits.names, fits.blueprint.names], names=["response", None])
        return pd.DataFrame({name: values.T.ravel() for name, values in columns.items()}, index)

    def _elsewhere(self, name: str) -> str:
        hint = f" With several responses, ask the model of one, as in fit[{self.fits.names[0]!r}].summary().{name}."
        return hint * hasattr(Summary, name)

    def _layout(self, view: View) -> Document:
        return tables.summaries(self.fits, [summary._layout(view) for summary in self._printed], view)


class Manova(MultivariateTests, Report):
    """One statistic and its approximate F, for each term or each model. SAS's style prints all four."""

    _layout = tables.manova

    def to_frame(self) -> pd.DataFrame:
        rows = pd.DataFrame(self.tests[self.test], self.labels, COLUMNS, copy=True)
        if len(self.fits) == 1 and self.type == 1:
            rows.loc["Residuals", "df"] = self.fits[0].df_residual
        return rows
