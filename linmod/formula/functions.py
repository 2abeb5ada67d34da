"""The table of functions that a formula may call. Nothing outside it, or the user's `env`, can be reached."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from linmod.formula import factors, polynomials, splines
from linmod.formula.memory import Learn, Moments, quantiles
from linmod.formula.operators import MAX_SEQUENCE, as_days, binary, elementwise, sequence
from linmod.formula.values import (
    Matrix,
    Misuse,
    Value,
    categories,
    common_length,
    flag,
    numbered,
    numbers,
    scalar,
    strings,
    text,
    truth,
    whole,
)
from linmod.frames.factor import Factor, logical


def _of_one(function: Callable[..., Any]) -> Callable[..., Value]:
    return lambda x: elementwise(function, x)


def _special(name: str) -> Callable[..., Value]:
    def apply(x: Value) -> Value:
        import scipy.special

        return elementwise(getattr(scipy.special, name), x)

    return apply


def _statistic(read: Callable[[Moments], float]) -> Callable[..., Value]:
    def apply(learn: Learn, x: Value, na_rm: Value | bool = True) -> Value:
        return np.array([read(learn(lambda: Moments.of(numbers(x))))], dtype=float)

    return apply


def _extreme(function: np.ufunc) -> Callable[..., Value]:
    return lambda x, *more: elementwise(lambda *arrays: function.reduce(np.broadcast_arrays(*arrays)), x, *more)


def log(x: Value, base: Value | None = None) -> Value:
    if base is None:
        return elementwise(np.log, x)
    value = scalar(base, "the base")
    return elementwise({2.0: np.log2, 10.0: np.log10}.get(value, lambda v: np.log(v) / np.log(value)), x)


def round_to(x: Value, digits: Value | int = 0) -> Value:
    return elementwise(lambda v: np.round(v, whole(digits, "digits", -300, 300)), x)


def quantile(learn: Learn, x: Value, probs: Value | None = None, na_rm: Value | bool = True) -> Value:
    shares = np.linspace(0, 1, 5) if probs is None else numbers(probs)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise Misuse("probs must lie between 0 and 1")
    return learn(lambda: quantiles(numbers(x), shares))


def scale(learn: Learn, x: Value, center: Value | bool = True, scale: Value | bool = True) -> Value:
    if isinstance(x, Matrix):
        return Matrix(np.array([_scaled(learn, column, center, scale) for column in x.columns]), x.suffixes)
    return _scaled(learn, numbers(x), center, scale)


def _scaled(learn: Learn, x: np.ndarray, center: Value | bool, scale: Value | bool) -> np.ndarray:
    moments = learn(lambda: Moments.of(x))
    middle = scalar(center, "center") if isinstance(center, np.ndarray) else moments.mean * flag(center, "center")
    if isinstance(scale, np.ndarray):
        return (x - middle) / scalar(scale, "scale")
    if not flag(scale, "scale"):
        return x - middle
    squares = moments.squares + moments.count * (moments.mean - middle) ** 2
    if squares == 0 or (moments.low == moments.high == middle):
        raise Misuse("the variable is constant, so it cannot be scaled")
    return (x - middle) / np.sqrt(squares / max(moments.count - 1, 1))


def ifelse(test: Value, yes: Value, no: Value) -> Value:
    common_length(test, yes, no)
    codes = truth(test).codes
    kinds = {value.kind if isinstance(value, Factor) else "number" for value in (yes, no)}
    if kinds <= {"number", "logical"}:
        chosen = np.where(codes < 0, np.nan, np.where(codes > 0, numbers(yes), numbers(no)))
        return truth(chosen) if kinds == {"logical"} else chosen
    a, b = categories(yes), categories(no)
    levels = list(dict.fromkeys([*a.levels, *b.levels]))
    chosen = np.where(codes < 0, -1, np.where(codes > 0, a.recode(levels).codes, b.recode(levels).codes))
    return Factor(chosen, levels, "text", "text")


def combine(*values: Value) -> Value:
    if any(isinstance(value, Factor) and value.kind != "logical" for value in values):
        return text([item for value in values for item in strings(value)])
    joined = np.concatenate([np.empty(0), *map(numbers, values)])
    return truth(joined) if values and all(isinstance(value, Factor) for value in values) else joined


def seq(from_: Value, to: Value, by: Value | None = None, length_out: Value | None = None) -> Value:
    start, stop = scalar(from_, "from"), scalar(to, "to")
    if length_out is not None:
        return np.linspace(start, stop, whole(length_out, "length.out", 1, MAX_SEQUENCE))
    return sequence(start, stop, scalar(by, "by") if by is not None else 1.0 if stop >= start else -1.0)


def cbind(columns: list[Value], names: list[str]) -> Value:
    if not columns:
        raise Misuse("it needs at least one column")
    common_length(*columns)
    stacked = np.array(np.broadcast_arrays(*map(numbers, columns)))
    return Matrix(stacked, names) if any(names) and len(names) > 1 else numbered(stacked)


def is_na(x: Value) -> Value:
    return logical(x.codes < 0 if isinstance(x, Factor) else np.isnan(numbers(x)))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": lambda x: x,
    "offset": lambda x: numbers(x),
    "c": combine,
    "cbind": cbind,
    "seq": seq,
    "log": log,
    "round": round_to,
    "pmin": _extreme(np.minimum),
    "pmax": _extreme(np.maximum),
    "ifelse": ifelse,
    "is.na": is_na,
    "as.logical": lambda x: truth(x),
    "as.Date": lambda x: as_days(x),
    "as.numeric": factors.as_numeric,
    "as.integer": lambda learn, x: np.trunc(factors.as_numeric(learn, x)),
    "as.character": lambda x: replace(categories(x), kind="factor", order="text"),
    "as.factor": lambda x: factors.as_factor(x),
    "factor": factors.factor,
    "ordered": factors.ordered,
    "relevel": factors.relevel,
    "interaction": factors.interaction,
    "cut": factors.cut,
    "C": factors.with_contrasts,
    "Treatment": factors.treatment,
    "poly": polynomials.poly,
    "bs": splines.bs,
    "ns": splines.ns,
    "scale": scale,
    "center": lambda learn, x: scale(learn, x, scale=False),
    "mean": _statistic(lambda m: m.mean),
    "sum": _statistic(lambda m: m.mean * m.count),
    "var": _statistic(lambda m: m.variance),
    "sd": _statistic(lambda m: m.variance**0.5),
    "min": _statistic(lambda m: m.low),
    "max": _statistic(lambda m: m.high),
    "median": lambda learn, x, na_rm=True: quantile(learn, x, np.array([0.5])),
    "quantile": quantile,
    "power": lambda learn, x, y: binary(learn, "^", x, y),
}
_NUMPY = "abs sqrt exp expm1 log2 log10 log1p sign floor ceil trunc square cbrt sin cos tan sinh cosh tanh"
FUNCTIONS |= {name: _of_one(getattr(np, name)) for name in _NUMPY.split()}
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
    FUNCTIONS["a" + _name] = FUNCTIONS["arc" + _name] = _of_one(getattr(np, "arc" + _name))
_SPECIAL = {
    "gamma": "gamma",
    "lgamma": "gammaln",
    "qlogis": "logit",
    "plogis": "expit",
    "qnorm": "ndtri",
    "pnorm": "ndtr",
}
FUNCTIONS |= {name: _special(scipy_name) for name, scipy_name in _SPECIAL.items()}
_SYNONYMS = {"ceiling": "ceil", "where": "ifelse", "minimum": "pmin", "maximum": "pmax", "standardize": "scale"}
_SYNONYMS |= {"as.double": "as.numeric", "as.ordered": "ordered", "polym": "poly", "isnan": "is.na", "absolute": "abs"}
FUNCTIONS |= {name: FUNCTIONS[meant] for name, meant in _SYNONYMS.items()}

CONSTANTS: dict[str, Value | None] = {"NULL": None, "None": None}
CONSTANTS |= dict.fromkeys(["TRUE", "True", "T"], logical(np.array([True])))
CONSTANTS |= dict.fromkeys(["FALSE", "False", "F"], logical(np.array([False])))
CONSTANTS |= dict.fromkeys(["NA", "NaN", "np.nan"], np.array([np.nan]))
CONSTANTS |= dict.fromkeys(["Inf", "np.inf"], np.array([np.inf]))
CONSTANTS |= dict.fromkeys(["pi", "np.pi", "math.pi"], np.array([np.pi]))
