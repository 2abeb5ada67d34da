"""The table of functions that a formula may call. Nothing outside it, or the user's `env`, can be reached."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from linmod.formula import borrowed, codings, factors, polynomials, splines
from linmod.formula.learned import Learn, Moments, quantiles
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
    text,
    truth,
    whole,
)
from linmod.frames.factor import Factor, logical


def _of_one(function: Callable[..., Any]) -> Callable[..., Value]:
    return lambda x: elementwise(function, x)


def _statistic(read: Callable[[Moments], float]) -> Callable[..., Value]:
    def apply(learn: Learn, x: Value, *, na_rm: Value | bool = True) -> Value:
        return np.array([read(learn(lambda: Moments.of(numbers(x))).with_infinities())], dtype=float)

    return apply


def _extreme(function: np.ufunc) -> Callable[..., Value]:
    return lambda x, *more: elementwise(lambda *arrays: function.reduce(np.broadcast_arrays(*arrays)), x, *more)


def log(x: Value, base: Value | None = None) -> Value:
    if base is None:
        return elementwise(np.log, x)
    value = scalar(base, "the base")
    return elementwise({2.0: np.log2, 10.0: np.log10}.get(value, lambda v: np.log(v) / np.log(value)), x)


def round_to(x: Value, digits: Value | int = 0) -> Value:
    return elementwise(lambda v: _nearest(v, 10.0 ** whole(digits, "digits", -300, 300)), x)


def signif(x: Value, digits: Value | int = 6) -> Value:
    scales = 10.0 ** (whole(digits, "digits", 1, 17) - 1 - np.floor(np.log10(np.abs(numbers(x)))))
    return np.where(np.isfinite(scales), np.rint(numbers(x) * scales) / scales, numbers(x))


def _nearest(x: np.ndarray, scale: float) -> np.ndarray:
    """As R's help page has it: the nearer of the two candidates as they are stored, and the even one in a tie."""
    floor = np.floor(x * scale)
    down, up = floor / scale, np.ceil(x * scale) / scale
    nearest = np.where((x - down < up - x) | ((x - down == up - x) & (floor % 2 == 0)), down, up)
    return np.where(abs(x * scale) < 2**52, nearest, x)


def quantile(learn: Learn, x: Value, probs: Value | None = None, *, na_rm: Value | bool = True) -> np.ndarray:
    shares = np.linspace(0, 1, 5) if probs is None else numbers(probs)
    if not ((shares >= 0) & (shares <= 1)).all():
        raise Misuse("probs must lie between 0 and 1")
    return learn(lambda: quantiles(numbers(x), shares))


def scale(
    learn: Learn, x: Value, center: Value | bool = True, scale: Value | bool = True, ddof: Value | int = 1
) -> Value:
    lost = scalar(ddof, "ddof")
    if isinstance(x, Matrix):
        return Matrix(np.array([_scaled(learn, column, center, scale, lost) for column in x.columns]), x.suffixes)
    return _scaled(learn, numbers(x), center, scale, lost)


def _scaled(learn: Learn, x: np.ndarray, center: Value | bool, scale: Value | bool, ddof: float) -> np.ndarray:
    moments = learn(lambda: Moments.of(x))
    middle = scalar(center, "center") if isinstance(center, np.ndarray) else moments.mean * flag(center, "center")
    if isinstance(scale, np.ndarray):
        return (x - middle) / scalar(scale, "scale")
    if not flag(scale, "scale"):
        return x - middle
    squares = moments.squares + moments.count * (moments.mean - middle) ** 2
    if squares == 0 or (moments.low == moments.high == middle):
        raise Misuse("the variable is constant, so it cannot be scaled")
    return (x - middle) / np.sqrt(squares / max(moments.count - ddof, 1))


def ifelse(test: Value, yes: Value, no: Value) -> Value:
    common_length(test, yes, no)
    codes = truth(test).codes
    kinds = {value.kind if isinstance(value, Factor) else "number" for value in (yes, no)}
    if kinds <= {"number", "logical"}:
        chosen = np.where(codes > 0, numbers(yes), numbers(no))
        chosen = np.where(codes < 0, np.nan, chosen)
        return truth(chosen) if kinds == {"logical"} else chosen
    a, b = categories(yes), categories(no)
    levels = list(dict.fromkeys([*a.levels, *b.levels]))
    chosen = np.where(codes > 0, a.recode(levels).codes, b.recode(levels).codes)
    chosen = np.where(codes < 0, -1, chosen)
    return Factor(chosen, levels, "text", "text")


def combine(*values: Value) -> Value:
    if any(isinstance(value, Factor) and value.kind != "logical" for value in values):
        parts = map(categories, values)
        return text([part.levels[code] if code >= 0 else "" for part in parts for code in part.codes])
    joined = np.concatenate([np.empty(0), *map(numbers, values)])
    return truth(joined) if values and all(isinstance(value, Factor) for value in values) else joined


def seq(
    from_: Value | None = None, to: Value | None = None, by: Value | None = None, length_out: Value | None = None
) -> Value:
    """As in R, any three of the arguments decide the fourth, and what is still open is 1."""
    if all(value is not None for value in (from_, to, by, length_out)):
        raise Misuse("it has too many arguments; give three of from, to, by and length.out")
    if from_ is not None and all(value is None for value in (to, by, length_out)):
        to = from_ if len(from_) == 1 else np.array([len(from_)])
        from_ = None
    start, stop, step = (
        1.0 if value is None else scalar(value, name) for name, value in {"from": from_, "to": to, "by": by}.items()
    )
    if length_out is None:
        return sequence(start, stop, step if by is not None or stop >= start else -1.0)
    count = whole(length_out, "length.out", 1, MAX_SEQUENCE)
    if to is None:
        return start + step * np.arange(count)
    return stop - step * np.arange(count)[::-1] if from_ is None else np.linspace(start, stop, count)


def cbind(columns: list[Value], names: list[str]) -> Value:
    if not columns:
        raise Misuse("it needs at least one column")
    common_length(*columns)
    stacked = np.array(np.broadcast_arrays(*map(numbers, columns)))
    return Matrix(stacked, names) if any(names) and len(names) > 1 else numbered(stacked)


def complete_cases(*values: Value) -> Value:
    complete = np.ones(common_length(*values), dtype=bool)
    for value in values:
        complete &= is_na(value).codes == 0
    return logical(complete)


def is_na(x: Value) -> Factor:
    return logical(x.codes < 0 if isinstance(x, Factor) else np.isnan(numbers(x)))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "I": lambda x: x,
    "offset": lambda x: numbers(x),
    "c": combine,
    "cbind": cbind,
    "seq": seq,
    "log": log,
    "round": round_to,
    "signif": signif,
    "atan2": lambda y, x: elementwise(np.arctan2, y, x),
    "xor": lambda learn, x, y: binary(learn, "!=", truth(x), truth(y)),
    "complete.cases": complete_cases,
    "addNA": factors.add_na,
    "paste": factors.paste,
    "contr.poly": codings.polynomial_contrasts,
    "contr.treatment": functools.partial(codings.with_base, "treatment"),
    "contr.SAS": functools.partial(codings.with_base, "sas"),
    "contr.sum": lambda n: codings.contrast_matrix("sum", n),
    "contr.helmert": codings.helmert,
    "contr.diff": codings.differences,
    "Poly": lambda scores: codings.polynomial_contrasts(scores=scores),
    "np.var": _statistic(lambda m: m.squares / (m.count or np.nan)),
    "np.std": _statistic(lambda m: (m.squares / (m.count or np.nan)) ** 0.5),
    "IQR": lambda learn, x, *, na_rm=True: np.diff(quantile(learn, x, np.array([0.25, 0.75]))),
    "pmin": _extreme(np.minimum),
    "pmax": _extreme(np.maximum),
    "ifelse": ifelse,
    "is.na": is_na,
    "as.logical": lambda x: truth(x),
    "as.Date": lambda x: as_days(x),
    "as.numeric": factors.as_numeric,
    "as.integer": lambda learn, x: np.trunc(factors.as_numeric(learn, x)),
    "as.character": lambda x: replace(categories(x), kind="text", order="text"),
    "as.factor": lambda x: factors.as_factor(x),
    "factor": factors.factor,
    "ordered": factors.ordered,
    "relevel": factors.relevel,
    "interaction": factors.interaction,
    "cut": factors.cut,
    "C": codings.with_contrasts,
    "Treatment": codings.treatment,
    "poly": polynomials.poly,
    "bs": splines.bs,
    "ns": splines.ns,
    "cr": functools.partial(borrowed.cubic_spline, "cr"),
    "cc": functools.partial(borrowed.cubic_spline, "cc"),
    "hashed": borrowed.hashed,
    "exp10": _of_one(special.exp10),
    "scale": scale,
    "standardize": lambda learn, x, center=True, rescale=True, ddof=0: scale(learn, x, center, rescale, ddof),
    "center": lambda learn, x: scale(learn, x, scale=False),
    "mean": _statistic(lambda m: m.mean),
    "sum": _statistic(lambda m: m.mean * m.count),
    "var": _statistic(lambda m: m.variance),
    "sd": _statistic(lambda m: m.variance**0.5),
    "min": _statistic(lambda m: m.low),
    "max": _statistic(lambda m: m.high),
    "median": lambda learn, x, *, na_rm=True: quantile(learn, x, np.array([0.5])),
    "quantile": quantile,
    "power": lambda learn, x, y: binary(learn, "^", x, y),
}
# The number of columns of a basis, from its arguments, so that one too wide is refused before it is computed.
SIZES: dict[Any, Callable[..., int]] = {polynomials.poly: polynomials.poly_size}
SIZES |= dict.fromkeys([splines.bs, splines.ns, FUNCTIONS["cr"], FUNCTIONS["cc"]], splines.spline_size)

_NUMPY = "abs sqrt exp exp2 expm1 log2 log10 log1p sign floor ceil trunc square cbrt sin cos tan sinh cosh tanh"
FUNCTIONS |= {name: _of_one(getattr(np, name)) for name in _NUMPY.split()}
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
    FUNCTIONS["a" + _name] = FUNCTIONS["arc" + _name] = _of_one(getattr(np, "arc" + _name))
_SPECIAL = {
    "gamma": special.gamma,
    "lgamma": special.gammaln,
    "qlogis": special.logit,
    "plogis": special.expit,
    "qnorm": special.ndtri,
    "pnorm": special.ndtr,
}
FUNCTIONS |= {name: _of_one(function) for name, function in _SPECIAL.items()}
_SYNONYMS = {"ceiling": "ceil", "where": "ifelse", "minimum": "pmin", "maximum": "pmax"}
_SYNONYMS |= {"cs": "cr", "Helmert": "contr.helmert", "Diff": "contr.diff", "contr.sdif": "contr.diff"}
_SYNONYMS |= {
    "logb": "log",
    "droplevels": "factor",
    "as.double": "as.numeric",
    "as.ordered": "ordered",
    "polym": "poly",
    "isnan": "is.na",
    "absolute": "abs",
}
FUNCTIONS |= {name: FUNCTIONS[meant] for name, meant in _SYNONYMS.items()}

CONSTANTS: dict[str, Value | None] = {"NULL": None, "None": None}
CONSTANTS |= dict.fromkeys(["TRUE", "True", "T"], logical(np.array([True])))
CONSTANTS |= dict.fromkeys(["FALSE", "False", "F"], logical(np.array([False])))
CONSTANTS |= dict.fromkeys(["NaN", "np.nan"], np.array([np.nan])) | {"NA": truth(np.array([np.nan]))}
CONSTANTS |= dict.fromkeys(["Inf", "np.inf"], np.array([np.inf]))
CONSTANTS |= dict.fromkeys(["pi", "np.pi", "math.pi"], np.array([np.pi]))
