"""The rules that choose one fit of a path."""

import math
from typing import Any, Literal

import numpy as np
import pandas as pd

from linmod.analyses.shrinkage import scoring
from linmod.analyses.shrinkage.methods import Lars, Ridge
from linmod.analyses.shrinkage.trace import Trace
from linmod.errors import DataError, LinmodError, check_choice
from linmod.fit import SEED
from linmod.frozen import Frozen

type Rule = Literal["cv", "1se", "loo", "gcv", "aic", "bic", "sawa_bic", "cp", "press", "hkb", "validation"]

TAKEN_BY = {"folds": ("cv", "1se"), "groups": ("cv", "1se"), "data": ("validation",)}

TIE = 1e-11  # up to which two scores differ by rounding, as those of components past the rank do


class Scores(Frozen):
    """The score of each fit of a path under a rule, and the value chosen."""

    trace: Trace
    rule: str
    tuning: float
    score: np.ndarray
    std_error: np.ndarray | None = None
    folds: int | None = None
    at_edge: bool = False  # of a grid beyond which there are other fits

    @property
    def glmselect_score(self) -> np.ndarray:
        """PROC GLMSELECT adds a constant to the AIC."""
        return self.score + (self.trace.nobs + 2) * (self.rule == "aic")

    def to_frame(self) -> pd.DataFrame:
        columns = {"score": self.score} | ({} if self.std_error is None else {"std_error": self.std_error})
        return pd.DataFrame(columns, self.trace.index)


def choose(trace: Trace, rule: str, folds: Any, groups: Any, seed: int | None, data: Any) -> Scores:
    check_choice("rule", rule, Rule)
    for name, value in {"folds": folds, "groups": groups, "data": data}.items():
        if value is not None and rule not in TAKEN_BY[name]:
            raise LinmodError(f"{name}= goes with the rule {' or '.join(map(repr, TAKEN_BY[name]))}, not {rule!r}.")
    if rule == "hkb":
        k = _hoerl_kennard_baldwin(trace)
        return Scores(trace, rule, k, np.abs(trace.grid - k))
    std_error = count = None
    if rule in ("cv", "1se", "loo"):
        folds = "loo" if rule == "loo" else min(10, trace.nobs) if folds is None else folds
        (score, std_error, _), count = scoring.cross_validation(trace, folds, SEED if seed is None else seed, groups)
    elif rule == "validation":
        if data is None:
            raise LinmodError("The rule 'validation' needs the rows to validate on: choose('validation', data=other).")
        score = scoring.validation(trace, data)
    else:
        score = criterion(trace, rule)
    tuning = _pick(trace, rule, score, std_error)
    return Scores(trace, rule, tuning, score, std_error, count, _at_edge(trace, tuning))


def _at_edge(trace: Trace, tuning: float) -> bool:
    if isinstance(trace.method, Lars) or trace.chosen_components or len(trace.grid) < 2:
        return False
    if tuning == trace.grid.max():
        more = trace.method.penalised or tuning < len(trace.spectrum.values)
        return bool(more and trace.method.can_shrink(trace.scaled[trace.grid.argmax()]))
    return bool(trace.method.penalised and 0 < tuning == trace.grid.min())


def _pick(trace: Trace, rule: str, score: np.ndarray, std_error: np.ndarray | None) -> float:
    """The simplest of the fits that score best, or well enough."""
    if np.isnan(score).all():
        raise DataError(f"The rule {rule!r} has no value on this path: no residual variance is left. Use 'cv'.")
    best = np.nanargmin(score)
    limit = score[best]
    if rule == "1se" and std_error is not None:
        error = std_error[best]
        limit = limit + np.nan_to_num(error)
    good = trace.grid[(score <= limit) | np.isclose(score, limit, rtol=TIE, atol=0)]
    return (good.max() if trace.method.penalised else good.min()).item()


def criterion(trace: Trace, rule: str) -> np.ndarray:
    if rule == "press":
        return scoring.press_along(trace)
    fits = trace.candidates
    # lm.ridge does not count the intercept. Where least squares fits every row, that would always choose k = 0.
    if rule == "gcv" and isinstance(trace.method, Ridge) and trace.intercept and not math.isnan(trace.variance):
        fits = fits._replace(p=trace.df - 1)
    score = fits.score(rule)
    return np.where(trace.df < trace.nobs, score, np.nan) if rule in ("aic", "bic") else score


def _hoerl_kennard_baldwin(trace: Trace) -> float:
    """p s²/b'b, from least squares on the columns as the penalty sees them."""
    if not isinstance(trace.method, Ridge):
        raise LinmodError(f"The rule 'hkb' is for ridge, not {trace.method.name}. Use 'cv'.")
    size = np.square(trace.least_squares).sum() * trace.standardiser.weight_sum
    if math.isnan(trace.variance) or not size:
        raise DataError("The rule 'hkb' needs least squares to leave residuals and a nonzero slope. Use 'cv'.")
    return float(len(trace.spectrum.values) * trace.variance / size)
