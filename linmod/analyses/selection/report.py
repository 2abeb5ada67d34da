"""The reports of `drop1`, `add1`, `step` and `best_subsets`."""

from collections.abc import Callable
from dataclasses import field, replace
from typing import Self

import pandas as pd

from linmod.analyses.selection import tables
from linmod.analyses.selection.moves import TermChanges
from linmod.analyses.selection.stepwise import StepSearch
from linmod.analyses.selection.subsets import SubsetCriterion, SubsetSearch
from linmod.errors import public
from linmod.fit import Fit
from linmod.output import Document, Plots, Plottable, Report, View
lazy from linmod.analyses.selection import plots


class SingleTerms(TermChanges, Report):
    """The model itself, then the model with each term dropped or added. `aic` is that of R's `extractAIC`."""

    _layout = tables.single_terms

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns, ["<none>", *self.terms], copy=True)


class Steps(StepSearch, Report, Plottable):
    """The record of a stepwise search. Row 0 of its frame is the start, and each further row one move."""

    _history: pd.DataFrame | None = None  # in SAS's style, which prints a test of each move

    def to_frame(self) -> pd.DataFrame:
        return self.history()

    def _completed(self) -> Self:
        return replace(self, _history=self.history()) if self.view.is_sas else self

    def _layout(self, view: View) -> Document:
        return tables.steps(self, self._history if view.is_sas else None, view)

    def _plots(self) -> Plots:
        return plots.of_steps(self)


class Subsets[M](SubsetSearch, Report, Plottable):
    """The best subsets of each size. `posterior` is normalised over the models listed."""

    _model: Callable[[Fit, Subsets[M]], M] = field(kw_only=True)  # from a fit and the report of its search

    _layout = tables.subsets

    @public
    def best(self, criterion: SubsetCriterion = "bic", *, size: int | None = None) -> M:
        """The subset with the best value of a criterion, as a model; with `size`, among those listed for it."""
        return self._model(self._choose(criterion, size), replace(self, pick=(criterion, size)))

    def _plots(self) -> Plots:
        return plots.of_subsets(self)
