"""The figures in the summaries of a path and of one of its fits."""

from dataclasses import field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.analyses.shrinkage.choice import Scores
from linmod.analyses.shrinkage.components import Components
from linmod.analyses.shrinkage.methods import Lars, Pcr, Pls, Ridge
from linmod.analyses.shrinkage.trace import Trace
from linmod.fit import ratio
from linmod.frozen import Frozen


class ProcReg(NamedTuple):
    """What PROC REG's RIDGE= gives for each k. Its RMSE keeps the degrees of freedom of least squares."""

    rmse: np.ndarray
    std_errors: np.ndarray
    inflation: np.ndarray

    @classmethod
    def of(cls, trace: Trace) -> ProcReg | None:
        if not isinstance(trace.method, Ridge) or not trace.df_least_squares:
            return None
        rmse = np.sqrt(trace.rss / trace.df_least_squares)
        return cls(rmse, trace.errors_given(rmse), trace.inflation)


class PathFigures(Frozen):
    trace: Trace
    rows: pd.DataFrame
    variation: pd.DataFrame | None
    proc_reg: ProcReg | None = field(default=None, kw_only=True)  # for ridge, in SAS's style


class FitFigures(PathFigures):
    position: int
    choice: Scores | None
    statistics: dict[str, float]  # `aic` and `bic` are those of extractAIC

    @property
    def shown(self) -> pd.DataFrame:
        return self.rows.assign(std_error=self.proc_reg.std_errors[self.position]) if self.proc_reg else self.rows


def quality(trace: Trace) -> pd.DataFrame:
    columns = {"df": trace.df, "rss": trace.rss, "rmse": trace.rmse, "r_squared": trace.r_squared}
    frame = pd.DataFrame(columns, trace.index)
    return frame.assign(entered=trace.moves[0], removed=trace.moves[1]) if isinstance(trace.method, Lars) else frame


def coefficients(trace: Trace, i: int) -> pd.DataFrame:
    standardized = np.append([0.0] * trace.intercept, trace.standardized[i])
    columns = {
        "estimate": trace.coefs(slice(i, i + 1))[0],
        "std_error": trace.std_errors[i] if trace.has_std_errors else np.nan,
        "standardized": standardized,
    }
    return pd.DataFrame(columns, trace.blueprint.names)


def of_path(trace: Trace) -> PathFigures:
    return PathFigures(trace, quality(trace), _variation(trace, len(trace.grid)))


def of_fit(trace: Trace, i: int, choice: Scores | None) -> FitFigures:
    """The model's sum of squares is the total less the error's."""
    one = trace.candidates._replace(rss=trace.rss[i], p=trace.df[i])
    found: dict[str, Any] = {
        name: one.score(name) for name in ("rss", "r_squared", "adj_r_squared", "aic", "aicc", "bic", "sawa_bic", "cp")
    }
    found |= {"df": trace.df[i], "df_model": trace.df[i] - trace.intercept, "df_residual": one.df_residual}
    found |= {"model_ss": one.total - trace.rss[i], "rmse": trace.rmse[i], "glmselect_aic": found["aic"] + one.n + 2}
    found["f"] = ratio(ratio(found["model_ss"], found["df_model"]), found["rmse"] ** 2)
    found["mean"] = trace.mean
    statistics = {name: float(value) for name, value in found.items()}
    return FitFigures(trace, coefficients(trace, i), _variation(trace, trace.grid[i]), i, choice, statistics)


def _variation(trace: Trace, count: int) -> pd.DataFrame | None:
    return Components.of(trace, count).variation() if isinstance(trace.method, Pcr | Pls) else None
