"""The reports of `drop1`, `add1`, `step` and `best_subsets`."""

from collections.abc import Callable
from dataclasses import field, replace
from typing import Any, Self

import pandas as pd

from linmod.analyses.selection import tables
from linmod.analyses.selection.by_prediction import ErrorCriterion, ScoredSearch, Scoring, scored
from linmod.analyses.selection.moves import TermChanges
from linmod.analyses.selection.stepwise import StepSearch
from linmod.analyses.selection.subsets import SubsetCriterion, SubsetSearch
from linmod.errors import check_choice, choices, public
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
    def best(
        self,
        criterion: SubsetCriterion | ErrorCriterion = "bic",
        *,
        size: int | None = None,
        folds: Any = None,
        groups: Any = None,
        seed: int | None = None,
        data: Any = None,
        repeat_search: bool = True,
    ) -> M:
        """The subset with the best value of a criterion, as a model; with `size`, among those listed for it.

        Beside the columns of the table, "press" scores the subsets listed by PRESS, and "validation" on `data`. "cv"
        repeats the search in each of the `folds` (10 by default, else as in `cross_validate`) to choose a size, and
        "1se" takes the least size within one standard error of that. `repeat_search=False` scores the subsets listed
        instead, which flatters them, as PRESS does. The model's `.selection` has the scores.
        """
        check_choice("criterion", criterion, (*choices(SubsetCriterion), *choices(ErrorCriterion)))
        check_choice("repeat_search", repeat_search, (False, True))
        scoring = Scoring(criterion, size, folds, groups, seed, data, bool(repeat_search))
        scoring.check()
        if criterion in choices(SubsetCriterion):
            shown: Subsets[M] = Subsets.of_parent(
                self._unpicked(), pick=(criterion, size), view=self.view, _model=self._model
            )
            return self._model(self._choose(criterion, size), shown)
        found = scored(self._unpicked(), scoring)
        return self._model(found._fit(), ScoredSubsets.of_parent(found, view=self.view, _model=self._model))

    def _plots(self) -> Plots:
        return plots.of_subsets(self)


class ScoredSubsets[M](ScoredSearch, Subsets[M]):
    """The best subsets with their errors of prediction, in the column `score`, and the one that was `chosen`."""

    _layout = tables.scored_subsets
