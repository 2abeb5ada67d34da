"""Box and Cox's profile likelihood, its maximum and its interval.

Measured from its geometric mean, (y^λ − 1)/λ has a Jacobian of 1, so the likelihood is −n/2 log RSS. Each power is
one more response on the basis of the fit.
"""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy import special
lazy from scipy.optimize import brentq

from linmod.errors import DataError, LinmodError, check_number, check_probability, listing
from linmod.fit import Fit
from linmod.fit.basis import Basis
from linmod.fit.refusals import require_indicators, require_least_squares
from linmod.frozen import Frozen

LARGEST_EXPONENT = 100.0  # of y^λ, whose square must stay within the floats
NO_POWER = 1e-9  # below which the transformation is the logarithm, to every digit of its slope
SETTLED = 1e-10
EXACT = 1e-28  # the share of a response's squares that rounding leaves to an exact fit


class Profile(Frozen):
    basis: Basis

    @cached_property
    def _logs(self) -> tuple[np.ndarray, np.ndarray]:
        """Of the response over its geometric mean; and of 1 over it, which matters to a model without a constant."""
        y = self.basis.sample.response[self.basis.positions]
        logs = np.log(y / y[0])
        mean = logs.mean()
        return logs - mean, np.array([0.0 if self.basis.spans_constant else -mean - math.log(y[0])])

    @cached_property
    def reach(self) -> float:
        """The largest power that can be computed."""
        return LARGEST_EXPONENT / max(float(abs(logs).max()) for logs in self._logs)

    @property
    def unit(self) -> float:
        """Roughly the standard error of the power."""
        return 1 / float(np.linalg.norm(self._logs[0]))

    def _weighted(self, values: np.ndarray) -> np.ndarray:
        return self.basis.sample.problem.weigh(self.basis.positions, values)

    def loglik(self, power: float) -> float:
        """Less a constant."""
        logs, origin = self._logs
        response = self._weighted(_transformed(logs, power) - _transformed(origin, power))
        residuals = self.basis.leaves(response)
        return -len(logs) / 2 * math.log(max(residuals @ residuals, EXACT * (response @ response)))

    def descent(self, power: float) -> float:
        """Has the sign of the RSS's slope, and is scaled to be nearly a straight line in the power."""
        logs, origin = self._logs
        values, start = _transformed(logs, power), _transformed(origin, power)
        slopes = self._weighted(_slope(logs, power, values) - _slope(origin, power, start))
        response = self._weighted(values - start)
        return float(self.basis.leaves(response) @ slopes / (response @ response))


def _transformed(logs: np.ndarray, power: float) -> np.ndarray:
    return logs if abs(power) < NO_POWER else np.expm1(power * logs) / power


def _slope(logs: np.ndarray, power: float, transformed: np.ndarray) -> np.ndarray:
    return logs * logs / 2 if abs(power) < NO_POWER else logs * transformed + (logs - transformed) / power


def _crossing(function: Callable[[float], float], start: float, step: float, reach: float) -> float:
    """Where a function first changes sign, going from `start` by growing steps. Infinite if not within `reach`."""
    known = functools.cache(function)
    while abs(start) < reach:
        end = min(max(start + step, -reach), reach)
        if np.sign(known(end)) != np.sign(known(start)):
            return float(brentq(known, start, end, xtol=SETTLED))
        start, step = end, 2 * step
    return math.copysign(math.inf, step)


class Powers(Frozen):
    fit: Fit
    power: float
    interval: tuple[float, float]
    level: float
    _highest: float  # the likelihood at `power`
    _has_constant: bool
    _typical: float  # the median response
    _reach: float
    _tests: dict[int, tuple[float, float]]  # the likelihood ratio and its p-value, for the powers 0 and 1

    @property
    def rounded(self) -> float:
        """The roundest power in the interval: 1, 0, another whole number, a half, a third, or the fewest decimals."""
        low, high = self.interval
        for parts in (1, 2, 3, 4, *(10**decimals for decimals in range(1, 7))):
            around = [side(self.power * parts) / parts for side in (math.floor, math.ceil)]
            for power in (1.0, 0.0, *sorted(around, key=lambda other: abs(other - self.power))):
                if max(low, -self._reach) <= power <= min(high, self._reach):
                    return power
        return self.power

    def _left(self, power: float) -> str:
        """Of the formula. With a constant in the model, y^λ fits as (y^λ − 1)/λ does, and is easier to read."""
        check_number("power", power, -self._reach, self._reach, f"a number within ±{self._reach:.4g}, such as 0.5")
        third = Fraction(float(power)).limit_denominator(3)
        exponent = f"({third})" if third.denominator == 3 and float(third) == power else f"{power:.15g}"
        if power and not self._has_constant:
            return f"I((.^{exponent} - 1)/{exponent})"
        if abs(power * math.log(self._typical)) > LARGEST_EXPONENT:  # y^λ itself would leave the floats
            return f"I((./{self._typical:.15g})^{exponent})"
        plain = {1: ".", 0: "log(.)", 0.5: "sqrt(.)", -1: "I(1/.)", -0.5: "I(1/sqrt(.))"}
        return plain.get(power, f"I(.^{exponent})")

    def _curve(self, powers: np.ndarray) -> np.ndarray:
        """The log-likelihood, less its maximum."""
        profile = Profile(Basis(self.fit, self.fit.sample("This plot")))
        values = [profile.loglik(power) if abs(power) <= profile.reach else np.nan for power in powers]
        return np.array(values) - self._highest


def boxcox(fit: Fit, level: float) -> Powers:
    check_probability("level", level)
    require_indicators(fit, "boxcox()")
    require_least_squares(
        fit, "boxcox()", "the likelihood of independent normal errors", "Choose the power with lm() first."
    )
    profile = Profile(Basis(fit, fit.sample("boxcox()")))
    _check_response(profile.basis)
    descent = functools.cache(profile.descent)
    power = _crossing(descent, 0.0, -math.copysign(1.0, descent(0.0)), profile.reach)
    if math.isinf(power):
        raise DataError(
            f"The likelihood has no maximum: it rises with every power of {fit.response_name}, as it can when that has "
            "few distinct values or rows. No power will help this model."
        )
    highest, bound = profile.loglik(power), -float(special.ndtri((1 - level) / 2))

    def ratio_at(other: float) -> float:
        return max(2 * (highest - profile.loglik(other)), 0.0)

    def beyond(other: float) -> float:
        return -bound if other == power else math.sqrt(ratio_at(other)) - bound

    low, high = (_crossing(beyond, power, side * bound * profile.unit, profile.reach) for side in (-1, 1))
    ratios = {other: ratio_at(other) if other <= profile.reach else math.nan for other in (0, 1)}
    tests = {other: (found, float(special.chdtrc(1, found))) for other, found in ratios.items()}
    basis, reach = profile.basis, profile.reach
    typical = float(np.median(basis.sample.response[basis.positions]))
    return Powers(fit, power, (low, high), level, highest, basis.spans_constant, typical, reach, tests)


def _check_response(basis: Basis) -> None:
    fit, sample = basis.fit, basis.sample
    y, name = sample.response[basis.positions], fit.response_name
    if (y <= 0).any():
        rows = listing(sample.frame.source.index[basis.positions[y <= 0]], 3)
        raise DataError(
            f"Box-Cox needs a positive response, and {name} is zero or negative in rows {rows}. Add a constant first, "
            f'as in fit.update("I(. + {math.floor(1 - y.min())}) ~ .").boxcox().'
        )
    if sample.frame.offset is not None:
        raise LinmodError(
            f"The offset is on the scale of {name}, which a power would change. Make it a term, or leave it out."
        )
    if fit.df_residual < 2 or not np.ptp(y):
        raise DataError(f"Box-Cox needs {name} to vary, and two residual degrees of freedom. Add rows, or drop terms.")
