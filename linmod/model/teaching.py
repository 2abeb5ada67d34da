"""The calls that show a student what a model is, and how it was computed."""

from typing import Unpack

import pandas as pd

from linmod.analyses.explain.coefficients import explain
from linmod.analyses.explain.report import Explanation
from linmod.analyses.simulate import simulate
from linmod.analyses.worked.numbers import worked
from linmod.analyses.worked.report import Worked
from linmod.errors import public
from linmod.fit import Fit
from linmod.frozen import Frozen
from linmod.output import Display, make_view


class TeachingCalls(Frozen):
    _fit: Fit

    @public
    def worked(self, *, size: int = 7, **display: Unpack[Display]) -> Worked:
        """The computation from X'X to F: each quantity as its formula, then with your numbers, then as its value.

        `size` is the most rows or columns of a matrix that are shown. The whole matrices are its attributes.
        """
        return Worked.of(make_view(display), worked(self._fit, size))

    @public
    def explain(self, **display: Unpack[Display]) -> Explanation:
        """The equation, the coding of each factor, and what each coefficient of `coef` means under that coding."""
        return Explanation.of(make_view(display), explain(self._fit))

    @public
    def simulate(self, nsim: int = 1, *, seed: int | None = None) -> pd.DataFrame:
        """New responses, ŷ plus normal errors of variance σ²/weight, in the columns sim_1, sim_2 and so on.

        Rows left out of the fit, or of weight zero, are NaN. Without a seed, each call draws afresh. After `gls`, the
        errors have its correlation.
        """
        return simulate(self._fit, nsim, seed)
