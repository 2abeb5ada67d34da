"""The report of `fit.worked()`."""

import pandas as pd

from linmod.analyses.summary.report import Summary
from linmod.analyses.worked import steps
from linmod.analyses.worked.numbers import Computation
from linmod.output import Report, View


class Worked(Computation, Report):
    """Least squares step by step. Its frame is the table of coefficients at which the steps arrive."""

    _layout = steps.layout
    _repr_html_ = None  # type: ignore[assignment]  # notebooks would prefer it, and typeset only Markdown everywhere

    def to_frame(self) -> pd.DataFrame:
        return Summary.of(View(), self.summary).to_frame()
