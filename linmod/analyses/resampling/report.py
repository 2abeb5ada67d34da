"""The reports of `fit.bootstrap()` and `fit.permutation_test()`."""

import pandas as pd

from linmod.analyses.resampling import tables
from linmod.analyses.resampling.bootstrap import Draws
from linmod.analyses.resampling.permutation import Permutations
from linmod.output import Plots, Plottable, Report, plots_of
lazy from linmod.analyses.resampling import plots


class Bootstrap(Draws, Report, Plottable):
    """The coefficients of many samples drawn again. The limits in its frame are those of `confint()`."""

    _layout = tables.bootstrap

    def _plots(self) -> Plots:
        return plots_of(self, draws=plots.draws, intervals=plots.limits)


class PermutationTest(Permutations, Report, Plottable):
    """`statistic` is the usual F, and `p` the share of permutations, the observed one included, that reach it."""

    _layout = tables.permutations

    def to_frame(self) -> pd.DataFrame:
        columns = {"df": self.df[0], "df_error": self.df[1], "statistic": self.statistic, "p": self.p}
        return pd.DataFrame(columns, [self.term or "Model"])

    def _plots(self) -> Plots:
        return plots_of(self, draws=plots.permutations)
