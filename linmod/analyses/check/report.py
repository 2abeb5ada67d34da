"""The report of `fit.check()`."""

import pandas as pd

from linmod.analyses.check import tables
from linmod.analyses.check.numbers import Checks
from linmod.output import Report


class Check(Checks, Report):
    """The tests of the assumptions, and the terms and rows that deserve a look."""

    _layout = tables.checks

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([test[:2] for test in self.tests.values()], list(self.tests), ["statistic", "p"])
