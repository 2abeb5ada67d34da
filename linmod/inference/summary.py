"""The coefficient table and the overall test."""

import math
from functools import cached_property

import numpy as np
import pandas as pd

from linmod.fit.core import Fit
from linmod.fit.distributions import divide, f_tail, multiplier, t_tails
from linmod.fit.linear import wald_f, warn_if_perfect
from linmod.formula.blueprint import INTERCEPT
from linmod.inference.procedures import Glm, glm, inflation
from linmod.output import Document, Report, View
from linmod.render import procedures
from linmod.render import summary as layout

SAME_SUM = 1e-11  # how closely two passes over the same rows agree


class Summary(Report):
    """What `summary` shows of a fit."""

    fit: Fit
    t: np.ndarray
    p: np.ndarray
    f: float
    f_p: float
    weighted: bool
    residuals: list[float] | None  # weighted: the quartiles, or all of them when they have labels
    residual_labels: list[str] | None

    def to_frame(self) -> pd.DataFrame:
        """In SAS's style, with its parameter for every level, and with zero for one that it sets to zero."""
        fit = self.fit
        if self.view.is_sas and fit.blueprint.codings:
            solution = self.glm
            columns = {name: getattr(solution, name) for name in ("estimate", "std_error", "t", "p")}
            return pd.DataFrame(columns, index=[name or INTERCEPT for name in solution.names])
        coef = np.where(fit.solution.aliased, 0.0, fit.solution.coef) if self.view.is_sas else fit.solution.coef
        columns = {"estimate": coef, "std_error": fit.std_errors, "t": self.t, "p": self.p}
        return pd.DataFrame(columns, index=fit.blueprint.names)

    @property
    def mean(self) -> float:
        """Of the response less any offset, weighted."""
        return self.fit.triangle.y_sum / self.fit.triangle.weight_sum

    @property
    def variation(self) -> float:
        """The coefficient of variation, in percent."""
        return float(divide(100 * self.fit.sigma, self.mean))

    @cached_property
    def glm(self) -> Glm:
        """What PROC GLM shows beyond R's summary."""
        return glm(self.fit)

    @cached_property
    def inflation(self) -> np.ndarray:
        """PROC REG's variance inflation of each column."""
        return inflation(self.fit)

    def _document(self) -> Document:
        if self.view.style == "r":
            return layout.summary(self, self.view)
        return (procedures.glm if self.fit.blueprint.codings else procedures.reg)(self, self.view)


def summarise(fit: Fit, view: View) -> Summary:
    warn_if_perfect(fit)
    t = divide(fit.solution.coef, fit.std_errors)
    f = float(divide(divide(fit.model_ss, fit.df_model), fit.mse))
    if not fit.covariance.is_classical:
        slopes = fit.solution.kept[fit.terms.intercept :]
        f = wald_f(fit, fit.solution.beta[slopes], fit.covariance.root[slopes])
    f_p = float(f_tail(f, fit.df_model, fit.covariance.df))
    return Summary(fit, t, t_tails(t, fit.covariance.df), f, f_p, *_residuals(fit), view=view)


def _residuals(fit: Fit) -> tuple[bool, list[float] | None, list[str] | None]:
    if not fit.rows.in_memory:
        return fit.blueprint.spec.weights is not None, None, None
    sample = fit.rows.sample("summary")
    kept, weights = sample.frame.kept, sample.frame.weights
    residuals = fit.residuals_of(sample)
    if fit.nobs < len(kept):
        residuals = residuals[kept]
    if weights is not None:
        weights = weights[kept]
        residuals *= np.sqrt(weights)
    # Residuals that give the RSS again vouch for the rows, which saves a pass over them.
    if not math.isclose(np.einsum("i,i->", residuals, residuals), fit.rss, rel_tol=SAME_SUM):
        sample.frame.source.check_unchanged()
    weighted = weights is not None and bool(np.ptp(weights))
    if fit.df_residual > 5 or not sample.frame.source.ordered:
        return weighted, _quartiles(residuals), None
    return weighted, residuals.tolist(), [str(label) for label in sample.index[kept]]


def _quartiles(values: np.ndarray) -> list[float]:
    """Reorders its argument. `np.quantile` is ten times slower on few values, and three times on many."""
    last, found = len(values) - 1, []
    if last < 4096:
        values.sort()
    for quarter in (2, 1, 3):
        place, share = divmod(last * quarter, 4)
        if last < 4096:
            low, high = values[place : place + 2].tolist()
        else:
            start, stop = (0, last // 2) if quarter == 1 else (last // 2 * (quarter == 3), last + 1)
            values[start:stop].partition(place - start)
            low, high = float(values[place]), float(values[place + 1 : stop].min())
        found.append(low + (high - low) * share / 4)
    return [float(values.min()), found[1], found[0], found[2], float(values.max())]


def confint(fit: Fit, level: float, adjust: str | None) -> pd.DataFrame:
    half = multiplier(level, fit.covariance.df, adjust, fit.rank, fit.rank) * fit.std_errors
    return pd.DataFrame({"lwr": fit.solution.coef - half, "upr": fit.solution.coef + half}, index=fit.blueprint.names)


def vcov(fit: Fit) -> pd.DataFrame:
    images = fit.solution.to_user(fit.covariance.root)
    images[fit.solution.aliased] = np.nan
    return pd.DataFrame(fit.covariance.matrix(images), index=fit.blueprint.names, columns=fit.blueprint.names)
