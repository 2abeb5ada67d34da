"""The report of `fit.explain()`."""

import pandas as pd

from linmod.analyses.explain import tables
from linmod.analyses.explain.coefficients import Meanings
from linmod.output import Report


class Explanation(Meanings, Report):
    """A model's equation, the coding of its factors and the meaning of its coefficients."""

    _layout = tables.model

    def to_frame(self) -> pd.DataFrame:
        view = self.view._replace(decimal=".")
        columns = {
            "estimate": self.fit.solution.coef,
            "meaning": [tables.in_words(meaning, self.fit, view) for meaning in self.meanings],
            "formula": [tables.in_symbols(meaning, j, view) for j, meaning in enumerate(self.meanings)],
        }
        return pd.DataFrame(columns, index=self.fit.blueprint.names)
