"""What formulaic has and R lacks: its splines, its contrasts, `hashed`, and its `Formula` objects.

formulaic gets arrays alone. Its parser and its `model_matrix` evaluate text as Python, so they are never called.
"""

import copy
import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
lazy import formulaic
lazy from formulaic import transforms
lazy from formulaic.errors import FormulaicError
lazy from formulaic.transforms.hashed import md5_to_int

from linmod.errors import FormulaError
from linmod.formula.learned import Learn, Moments, State
from linmod.formula.splines import MAX_DF
from linmod.formula.syntax import name_node, parse_expression
from linmod.formula.values import Misuse, Value, categories, flag, numbered, numbers, scalar, strings, whole
from linmod.frames.factor import Factor

type Formula = str | formulaic.Formula

OWN_TO_BS = {"include_intercept", "lower_bound", "upper_bound", "extrapolation"}  # keywords that R's does not have
MAX_BUCKETS = 20_000


def formula_text(formula: Formula) -> str:
    """A `Formula` is written out term by term, to be read as any other text."""
    if isinstance(formula, str):
        return formula
    if not isinstance(formula, formulaic.Formula):
        raise FormulaError(
            f"The formula comes first and is text, as in lm('y ~ x', data); got {type(formula).__name__}."
        )
    left, right = getattr(formula, "lhs", ()), getattr(formula, "rhs", formula)
    if (isinstance(left, tuple) and left) or not isinstance(right, formulaic.SimpleFormula):
        raise FormulaError("This Formula has several parts, and linmod takes one on each side of the ~.")
    responses, terms = _spelled(left), _spelled(right)
    response = f"cbind({', '.join(responses)})" if len(responses) > 1 else "".join(responses)
    slopes = " + ".join(term for term in terms if term != "1") or "1"
    return f"{response} ~ {slopes}" + " - 1" * ("1" not in terms)


def _spelled(terms: Iterable[Any]) -> list[str]:
    return [":".join(map(_variable, term.factors)) for term in terms]


def _variable(factor: Any) -> str:
    if factor.eval_method.value == "lookup":
        return name_node(factor.expr).label
    is_arithmetic = parse_expression(factor.expr).kind in ("chain", "unary")
    return f"I({factor.expr})" if is_arithmetic else factor.expr


def cubic_spline(
    name: str,
    learn: Learn,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    lower_bound: Value | None = None,
    upper_bound: Value | None = None,
    constraints: Value | None = None,
    extrapolation: Value | None = None,
) -> Value:
    """`name` is "cr" or "cc"."""
    options = {} if constraints is None else {"constraints": strings(constraints)[0]}
    return _spline(name, learn, x, df, knots, (lower_bound, upper_bound), extrapolation, options)


def bs(
    learn: Learn,
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | int = 3,
    include_intercept: Value | bool = False,
    lower_bound: Value | None = None,
    upper_bound: Value | None = None,
    extrapolation: Value | None = None,
) -> Value:
    options = {"degree": whole(degree, "the degree", 0, 20), "include_intercept": flag(include_intercept, "it")}
    return _spline("bs", learn, x, df, knots, (lower_bound, upper_bound), extrapolation, options)


def _spline(
    name: str,
    learn: Learn,
    x: Value,
    df: Value | None,
    knots: Value | None,
    ends: tuple[Value | None, Value | None],
    extrapolation: Value | None,
    options: dict[str, Any],
) -> Value:
    """Missing values stay away from formulaic, in which one would spoil every row."""
    values = numbers(x)
    if np.isinf(values).any():
        raise Misuse("some of its values are infinite")
    present, moments = ~np.isnan(values), learn(lambda: Moments.of(values))
    for side, given, found in zip(("lower_bound", "upper_bound"), ends, (moments.low, moments.high)):
        options[side] = float(found) if given is None else scalar(given, side)
    if not options["lower_bound"] < options["upper_bound"]:
        raise Misuse("it needs a lower bound below its upper one, so a variable that is not constant")
    if df is not None:
        options["df"] = whole(df, "df", 1, MAX_DF)
    if knots is not None:
        options["knots"] = np.sort(numbers(knots)).tolist()
    if extrapolation is not None:
        options["extrapolation"] = strings(extrapolation)[0]
    basis = functools.partial(_basis, name, values[present] if present.any() else np.array([moments.mean]), options)

    def first() -> State:
        found: dict[str, Any] = {}
        basis(found)
        return State(found)

    # Knots that are given leave nothing to learn, so that chunks can use them.
    state = learn(first).values if knots is None or "constraints" in options else {}
    found_columns = basis(copy.deepcopy(state))
    columns = np.full((len(found_columns), len(values)), np.nan)
    columns[:, present] = found_columns
    return numbered(columns)


def _basis(name: str, x: np.ndarray, options: dict[str, Any], state: dict[str, Any]) -> np.ndarray:
    try:
        return np.array(list(transforms.TRANSFORMS[name](x, **options, _state=state).values()))
    except (ValueError, FormulaicError) as error:
        raise Misuse(str(error).rstrip(".")) from None


def hashed(x: Value, levels: Value) -> Factor:
    factor, count = categories(x), whole(levels, "levels", 2, MAX_BUCKETS)
    buckets = [md5_to_int(level) % count for level in factor.levels]
    return Factor(factor.look_up(buckets, np.intp(-1)), list(map(str, range(count))))


def coding_matrix(scheme: str, levels: list[str], options: Mapping[str, bool]) -> np.ndarray:
    contrasts = getattr(transforms.ContrastsRegistry, scheme)(**options)
    return np.asarray(contrasts.get_coding_matrix(levels), dtype=float)
