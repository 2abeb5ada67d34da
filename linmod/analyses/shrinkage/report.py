"""The reports of a path: its choice, its summary, and that of one of its fits."""

from dataclasses import replace
from typing import Self

import pandas as pd

from linmod.analyses.shrinkage import tables
from linmod.analyses.shrinkage.choice import Scores
from linmod.analyses.shrinkage.summaries import FitFigures, PathFigures, ProcReg
from linmod.output import Plots, Plottable, Report
lazy from linmod.analyses.shrinkage import plots


class Choice(Scores, Report, Plottable):
    """The score of each fit of a path under a rule, and the value chosen."""

    _layout = tables.choice

    def _plots(self) -> Plots:
        return plots.offered(self.trace, self, self.tuning)


class _Summary(PathFigures, Report):
    def _completed(self) -> Self:
        return replace(self, proc_reg=ProcReg.of(self.trace) if self.view.is_sas else None)


class PathSummary(_Summary):
    """The size, the error and the coefficients of each fit."""

    _layout = tables.path_summary

    def to_frame(self) -> pd.DataFrame:
        return self.rows.assign(rmse=self.proc_reg.rmse) if self.proc_reg else self.rows.copy()


class FitSummary(FitFigures, _Summary):
    """The coefficients of one fit of a path, and its quality."""

    _layout = tables.fit

    def to_frame(self) -> pd.DataFrame:
        return self.shown.copy()
