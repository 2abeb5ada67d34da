"""All the checks of a fit at once."""

import itertools

import numpy as np
import pandas as pd

from linmod.analyses.check import assumptions
from linmod.analyses.check.assumptions import Verdict
from linmod.analyses.check.guide import Guide
from linmod.analyses.diagnostics.influence import measures
from linmod.analyses.diagnostics.vif import inflation_by_term
from linmod.errors import check_probability, warn
from linmod.fit import Fit, Sample
from linmod.fit.linear import is_perfect
from linmod.fit.refusals import require_indicators, require_least_squares
from linmod.frozen import Frozen

TESTS = ("shapiro_wilk", "kolmogorov_smirnov", "breusch_pagan", "durbin_watson", "reset")
HIGH_VIF, HIGH_COOK = 10, 0.5


class Checks(Frozen):
    fit: Fit
    alpha: float
    testable: bool
    tests: dict[str, Verdict]
    inflation: pd.Series  # by term, comparable to the VIF of one column; NaN in an exact dependency
    collinear: list[str]
    largest_cook: float
    influential: list[str]  # the most influential first
    essential: list[str]  # leverage 1
    suggestions: dict[str, list[str]]  # calls to try, for each test that fails, "collinearity" and "influence"


def check(fit: Fit, alpha: float) -> Checks:
    check_probability("alpha", alpha)
    require_indicators(fit, "check()")
    require_least_squares(fit, "check()", "the law of least-squares residuals", "Use plot() and curvature().")
    sample, found = fit.rows.sample("check()"), measures(fit, "check()")
    verdicts = _verdicts(fit, sample)
    if verdicts is None:
        warn("The tests are NaN: the residuals are constant, or have fewer than two degrees of freedom.")
    tests = dict(zip(TESTS, verdicts or itertools.repeat(Verdict())))
    logs, df, _ = inflation_by_term(fit, always_centred=True)
    columns = np.maximum(df, 1)
    log_inflation = logs / columns
    inflation = pd.Series(np.exp(log_inflation), fit.terms.labels, dtype=float)
    collinear = list(itertools.compress(fit.terms.labels, inflation.to_numpy() > HIGH_VIF))
    cook = np.nan_to_num(found.cooks_d) if verdicts else np.zeros(1)
    high = (cook > HIGH_COOK).nonzero()[0]
    worst_first = high.take(np.argsort(-cook.take(high)))
    influential, essential = [list(map(str, sample.index[rows])) for rows in (worst_first, found.hat == 1)]
    guide = Guide(fit, alpha, correlated=tests["durbin_watson"].p < alpha)
    suggestions = {name: guide.for_test(name) for name, test in tests.items() if test.p < alpha}
    if collinear or inflation.isna().any():
        suggestions["collinearity"] = guide.for_collinearity(inflation)
    if verdicts and (influential or essential):
        suggestions["influence"] = guide.for_influence() if influential else ['fit.plot("leverage")']
    largest = float(cook.max())
    return Checks(fit, alpha, bool(verdicts), tests, inflation, collinear, largest, influential, essential, suggestions)


def _verdicts(fit: Fit, sample: Sample) -> list[Verdict] | None:
    if fit.df_residual < 2 or is_perfect(fit):
        return None
    residuals = sample.problem.weigh(slice(None), np.where(sample.problem.used, fit.residuals, 0) / fit.sigma)
    residuals = residuals[sample.problem.used]
    if np.ptp(residuals) < assumptions.CONSTANT:
        return None
    return [
        assumptions.shapiro_wilk(residuals),
        assumptions.lilliefors(residuals),
        assumptions.breusch_pagan(sample, residuals),
        assumptions.durbin_watson(fit, sample, residuals),
        assumptions.reset(fit, sample),
    ]
