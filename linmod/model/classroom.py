"""A model's display, plots, explanation and simulation."""

from typing import Any, Unpack

import pandas as pd

from linmod.analyses.explain.coefficients import explain
from linmod.analyses.explain.report import Explanation
from linmod.analyses.simulate import simulate
from linmod.diagnostics.pictures import Picture
from linmod.errors import public
from linmod.model.base import BaseModel
from linmod.output import Display, Displayable, Language, make_view


class Classroom(BaseModel, Displayable):
    def plot(self, kind: str | None = None, *, ax: Any = None, lang: Language | None = None, **options: Any) -> Any:
        """The diagnostic panel, or one kind of plot. Returns the axes, or the figure if it has several.

        Kinds: "residuals", "covariate" (x=), "lag", "qq" (level=), "scale_location", "leverage", "cooks", "observed",
        "fit" (x=, by=, level=), "added_variable" (x=) and "coefficients" (level=, adjust=). `labels=3` is the number of
        notable rows that carry their index label.
        """
        return Picture(self._fit).plot(kind, ax=ax, lang=lang, **options)

    @public
    def explain(self, **display: Unpack[Display]) -> Explanation:
        """The equation, the coding of each factor, and what each coefficient of `coef` means under that coding."""
        return Explanation.of(make_view(display), explain(self._fit))

    @public
    def simulate(self, nsim: int = 1, *, seed: int | None = None) -> pd.DataFrame:
        """New responses, ŷ plus normal errors of variance σ²/weight, in the columns sim_1, sim_2 and so on.

        Rows left out of the fit, or of weight zero, are NaN. Without a seed, each call draws afresh.
        """
        return simulate(self._fit, nsim, seed)
