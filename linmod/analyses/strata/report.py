"""The reports of a model with strata."""

import numpy as np
import pandas as pd

from linmod.analyses.strata import tables
from linmod.analyses.strata.numbers import StratumTests
from linmod.analyses.strata.sphericity import Corrections
from linmod.output import Report


class StrataSummary(StratumTests, Report):
    """An analysis of variance in each stratum."""

    _layout = tables.summary

    def to_frame(self) -> pd.DataFrame:
        rows: dict[tuple[str, str], tuple[float, ...]] = {}
        for stratum, tests in zip(self.source.strata, self.tables):
            name, fit = stratum.name, stratum.fit
            figures = zip(tests.df, tests.sum_sq, tests.mean_sq, tests.f, tests.p)
            rows |= {(name, term): own for term, own in zip(tests.terms, figures)}
            if fit.df_residual:
                rows[name, "Residuals"] = fit.df_residual, fit.rss, fit.mse, np.nan, np.nan
        index = pd.MultiIndex.from_tuples(rows, names=["stratum", "term"])
        return pd.DataFrame(list(rows.values()), index, ["df", "sum_sq", "mean_sq", "f", "p"])


class Sphericity(Corrections, Report):
    """For each term that varies within subjects, Mauchly's test, and its p-value under each correction."""

    _layout = tables.sphericity
