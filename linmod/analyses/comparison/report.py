"""The report of models side by side, and its call."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.analyses.comparison import tables
from linmod.analyses.comparison.entries import entries_of
from linmod.analyses.comparison.figures import OWN, RANKING
from linmod.analyses.comparison.numbers import SideBySide, TableOptions, side_by_side
from linmod.errors import public
from linmod.output import Display, Plots, Plottable, Report, make_view, plots_of
lazy from linmod.analyses.comparison import plots


class CompareOptions(TableOptions, Display, total=False):
    """The keywords of `compare`."""


class Comparison(SideBySide, Report, Plottable):
    """The frame has one row for each model, with every figure. `aic` and `bic` are those of R's `AIC` and `BIC`."""

    _layout = tables.comparison

    def to_frame(self) -> pd.DataFrame:
        columns: dict[str, Any] = {"formula": [entry.model.terms.text for entry in self.entries.values()]}
        columns |= {name: self.figures[name] for name in (*OWN, *RANKING, "f")}
        if not np.isnan(within := self.figures["within_r_squared"]).all():
            columns["within_r_squared"] = within
        return pd.DataFrame(columns, pd.Index(list(self.entries), name="model"), copy=True)

    def _plots(self) -> Plots:
        return plots_of(self, coefficients=plots.coefficients)


@public
def compare(*models: Any, names: Sequence[str] | None = None, **options: Unpack[CompareOptions]) -> Comparison:
    """Models side by side, as the table of a paper. They come as arguments, as a list, or as a dict by name.

    `keep` and `drop` take terms or coefficients, and a factor that is left out becomes a row of Yes and No. `rename`
    maps coefficients, variables and responses to labels. `stats` lists the figures beneath; criteria are blank unless
    the models share their rows, response and weights. `below` is "std_error", "t", "p", "interval" (at `level`) or
    None. `stars` is False, or levels such as [0.1, 0.05, 0.01]. `title` and `notes` are your own text.
    """
    return Comparison.of(make_view(options), side_by_side(entries_of(models, names), options))
