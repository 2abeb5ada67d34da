"""The report of `explain()` on a summary or a test."""

import pandas as pd

from linmod.analyses.verdicts import tables
from linmod.analyses.verdicts.numbers import Tests
from linmod.output import Plots, Plottable, Report, plots_of
lazy from linmod.analyses.verdicts import plots


class Verdicts(Tests, Report, Plottable):
    """For each row of a table: H0, H1, the law of the statistic, the rejection region and the conclusion."""

    _layout = tables.layout

    def to_frame(self) -> pd.DataFrame:
        view = self.view._replace(decimal=".")
        rows, hypotheses = self.rows, tables.hypotheses(self, view)
        columns = {
            "h0": [h0 for h0, _ in hypotheses],
            "h1": [h1 for _, h1 in hypotheses],
            "distribution": [tables.law(row, view) for row in rows],
            "statistic": [row.statistic for row in rows],
            "critical": [row.critical for row in rows],
            "p": [row.p for row in rows],
            "rejected": [row.p <= self.alpha for row in rows],
        }
        return pd.DataFrame(columns, self.labels)

    def _plots(self) -> Plots:
        return plots_of(self, rejection=plots.rejection) if self.rows else {}
