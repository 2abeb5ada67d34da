"""The summaries of a path and of one of its fits."""

from functools import cached_property

import numpy as np
import pandas as pd

from linmod.fit import criteria, ratio
from linmod.output import Document, Report
from linmod.render import shrinkage as layout
from linmod.shrinkage.choice import Choice
from linmod.shrinkage.components import Components
from linmod.shrinkage.methods import Lars, Pcr, Pls
from linmod.shrinkage.trace import Trace


class PathSummary(Report):
    """The size, the error and the coefficients of each fit."""

    trace: Trace
    with_coefs: bool = True

    def to_frame(self) -> pd.DataFrame:
        trace = self.trace
        columns = {"df": trace.df, "rss": trace.rss, "rmse": trace.rmse, "r_squared": trace.r_squared}
        frame = pd.DataFrame(columns, trace.index)
        return frame.assign(entered=trace.moves[0], removed=trace.moves[1]) if isinstance(trace.method, Lars) else frame

    @property
    def variation(self) -> pd.DataFrame | None:
        return _variation(self.trace, len(self.trace.grid))

    def _document(self) -> Document:
        return layout.path(self, self.view)


class FitSummary(Report):
    """The coefficients of one fit of a path, and its quality."""

    trace: Trace
    position: int
    choice: Choice | None

    def to_frame(self) -> pd.DataFrame:
        trace, i = self.trace, self.position
        columns = {
            "estimate": trace.coefs(slice(i, i + 1))[0],
            "std_error": trace.std_errors[i] if trace.has_std_errors else np.nan,
            "standardized": np.append([0.0] * trace.intercept, trace.standardized[i]),
        }
        return pd.DataFrame(columns, trace.sample.blueprint.names)

    @property
    def variation(self) -> pd.DataFrame | None:
        return _variation(self.trace, self.position + 1)

    @cached_property
    def statistics(self) -> dict[str, float]:
        """`aic` and `bic` are those of extractAIC. The model's sum of squares is the total less the error's."""
        trace, i = self.trace, self.position
        rss, n, df, total = trace.rss[i], trace.nobs, trace.df[i], trace.total_ss
        trace.sample.frame.source.check_unchanged()
        response = trace.sample.response[trace.reader.positions]
        found = {
            "df": df,
            "df_model": df - trace.intercept,
            "df_residual": n - df,
            "rss": rss,
            "model_ss": total - rss,
            "f": ratio(ratio(total - rss, df - trace.intercept), trace.rmse[i] ** 2),
            "rmse": trace.rmse[i],
            "mean": np.average(response, weights=trace.reader.weights),
            "r_squared": trace.r_squared[i],
            "adj_r_squared": criteria.adj_r_squared(rss, n, df, total, trace.intercept),
            "aic": criteria.aic(rss, n, df),
            "glmselect_aic": criteria.aic(rss, n, df) + n + 2,
            "aicc": criteria.aicc(rss, n, df),
            "bic": criteria.bic(rss, n, df),
            "sawa_bic": criteria.sawa_bic(rss, n, df, trace.variance),
            "cp": criteria.cp(rss, n, df, trace.variance),
        }
        return {name: float(value) for name, value in found.items()}

    def _document(self) -> Document:
        return layout.fit(self, self.view)


def _variation(trace: Trace, count: int) -> pd.DataFrame | None:
    return Components.of(trace, count).variation() if isinstance(trace.method, Pcr | Pls) else None
