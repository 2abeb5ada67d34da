"""The delta method: a function of the coefficients has the error of its tangent, which is an Lβ."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from linmod.analyses.linear_tests.equations import MAX_DEPTH, EquationParser, Equations
from linmod.analyses.linear_tests.numbers import checked_estimates
from linmod.errors import LinmodError, as_list
from linmod.fit import Fit, divide, estimate_columns, multiplier, t_tails
from linmod.formula.syntax import pointing
from linmod.frozen import Frozen

# Each function, and its derivative.
FUNCTIONS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "exp": (np.exp, np.exp),
    "expm1": (np.expm1, np.exp),
    "log": (np.log, lambda x: 1 / x),
    "log2": (np.log2, lambda x: 1 / (x * math.log(2))),
    "log10": (np.log10, lambda x: 1 / (x * math.log(10))),
    "log1p": (np.log1p, lambda x: 1 / (1 + x)),
    "sqrt": (np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "abs": (np.abs, lambda x: x / abs(x)),
    "sin": (np.sin, np.cos),
    "cos": (np.cos, lambda x: -np.sin(x)),
    "tan": (np.tan, lambda x: 1 / np.cos(x) ** 2),
    "asin": (np.arcsin, lambda x: 1 / np.sqrt(1 - x * x)),
    "acos": (np.arccos, lambda x: -1 / np.sqrt(1 - x * x)),
    "atan": (np.arctan, lambda x: 1 / (1 + x * x)),
    "sinh": (np.sinh, np.cosh),
    "cosh": (np.cosh, np.sinh),
    "tanh": (np.tanh, lambda x: 1 / np.cosh(x) ** 2),
    "pnorm": (special.ndtr, lambda x: np.exp(-x * x / 2) / math.sqrt(2 * math.pi)),
    "plogis": (special.expit, lambda x: special.expit(x) * special.expit(-x)),
}


class _TangentParser(EquationParser):
    """Here an expression is its gradient at the estimates, and then its value."""

    functions = FUNCTIONS
    on_inequality = "Write the null hypothesis with =. The test is two-sided: for one side, halve its p-value."

    def __init__(self, text: str, fit: Fit) -> None:
        super().__init__(text, fit.blueprint.names)
        self.coef = np.nan_to_num(fit.solution.coef)  # what reads an aliased one is found not estimable

    def tangent(self) -> tuple[np.ndarray, float]:
        """The expression, and the number after any =, against which it is tested."""
        has_coefficient = any(token.sign == "name" for token in self.tokens)
        with np.errstate(all="ignore"):
            left = self.sum(0)
            right = self.sum(0) if self.take("=") else np.zeros(self.width)
        if not self.take("end"):
            raise self.fault("Expected +, -, *, /, ^ or = here. Give several expressions as a list.")
        if not has_coefficient or right[:-1].any():
            raise pointing(
                "Write a function of the coefficients; and after any =, a number.", self.text, 0, len(self.text)
            )
        if not np.isfinite(np.append(left, right)).all():
            raise pointing(
                "This has no finite value or slope at the estimates. See coef.", self.text, 0, len(self.text)
            )
        return left, float(right[-1])

    def product(self, depth: int) -> np.ndarray:
        left = self.signed(depth)
        while token := self.take("*", "/"):
            right = self.signed(depth)
            if token.sign == "/":
                right = _through(right, 1 / right[-1], -1 / right[-1] ** 2)
            gradient = left[:-1] * right[-1] + right[:-1] * left[-1]
            left = np.append(gradient, left[-1] * right[-1])
        return left

    def signed(self, depth: int) -> np.ndarray:
        """As in R, −a^b is −(a^b), and a^b^c is a^(b^c)."""
        if depth < MAX_DEPTH and (token := self.take("+", "-")):
            return self.signed(depth + 1) * (1 if token.sign == "+" else -1)
        base = self.operand(depth)
        if not self.take("^"):
            return base
        exponent = self.signed(depth + 1)
        value = base[-1] ** exponent[-1]
        through_base = _through(base, value, exponent[-1] * base[-1] ** (exponent[-1] - 1))
        slope = value * np.log(base[-1])
        return through_base + _through(exponent, 0.0, slope)

    def operand(self, depth: int) -> np.ndarray:
        if call := self.take(*FUNCTIONS):
            inner, (function, derivative) = self.operand(depth + 1), FUNCTIONS[call.sign]
            return _through(inner, function(inner[-1]), derivative(inner[-1]))
        token, vector = self.tokens[-1], super().operand(depth)
        if token.sign == "name":
            vector[-1] = self.coef[token.column]
        return vector


def _through(inner: np.ndarray, value: float, slope: float) -> np.ndarray:
    """The chain rule. A constant stays one, even where the slope is not finite."""
    result = inner * slope
    result[inner == 0] = 0.0
    result[-1] = value
    return result


class Tangents(Frozen):
    fit: Fit
    rows: pd.DataFrame  # `t` and `p` compare the estimate with 0, or with the number after =
    level: float


def delta_method(fit: Fit, given: Any, level: float) -> Tangents:
    texts = list(given.values()) if isinstance(given, Mapping) else as_list(given)
    if not texts or not all(isinstance(text, str) for text in texts):
        raise LinmodError(f"delta_method takes text such as 'a / b', or a list or dict of such; got {given!r:.80}.")
    labels = list(map(str, given)) if isinstance(given, Mapping) else [text.strip() for text in texts]
    tangents, nulls = map(np.array, zip(*(_TangentParser(text, fit).tangent() for text in texts)))
    found = checked_estimates(fit, Equations(tangents[:, :-1], nulls, labels))
    value = tangents[:, -1]
    value[~found.estimable] = np.nan
    t, half = divide(value - nulls, found.std_error), multiplier(level, found.df)
    columns = estimate_columns("estimate", value, found.std_error, half, df=found.df, t=t, p=t_tails(t, found.df))
    return Tangents(fit, pd.DataFrame(columns, labels), level)
