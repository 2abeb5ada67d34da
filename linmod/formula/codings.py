"""The functions of a formula that choose a factor's coding: `C()` and the `contr.` family."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.formula.contrasts import MAX_POLYNOMIAL_LEVELS, Scheme, code
from linmod.formula.factors import MAX_CELLS, as_factor
from linmod.formula.polynomials import orthonormal
from linmod.formula.values import Matrix, Misuse, Value, categories, flag, numbers, scalar, strings, whole
from linmod.frames.factor import Factor


def with_contrasts(
    x: Value,
    contrasts: Any = None,
    how_many: Value | None = None,
    base: Value | None = None,
    levels: Value | None = None,
) -> Factor:
    """R's `C()`. Alone it makes a factor, as in patsy."""
    result = categories(x) if levels is None else categories(x).recode(strings(levels))
    if isinstance(contrasts, Factor):
        contrasts = strings(contrasts)[0]
    elif isinstance(contrasts, Matrix):
        contrasts = pd.DataFrame(contrasts.columns.T, columns=contrasts.suffixes)
    if contrasts is None:
        contrasts = "poly" if result.kind == "ordered" else "treatment"
        if base is None and how_many is None:
            return as_factor(result)
    scheme = contrasts if isinstance(contrasts, Scheme) else Scheme(contrasts)
    if base is not None:
        scheme = scheme._replace(base=strings(base)[0] if isinstance(base, Factor) else int(scalar(base, "base")))
    if how_many is not None:
        scheme = scheme._replace(how_many=whole(how_many, "how.many", 1, MAX_CELLS))
    return replace(result, kind="factor", contrasts=scheme)


def treatment(reference: Value) -> Scheme:
    """patsy's `Treatment("b")`."""
    return Scheme("treatment", strings(reference)[0])


def with_base(scheme: str, n: Value | None = None, base: Value | None = None) -> Matrix | Scheme:
    """R's `contr.treatment(3, base = 2)` gives a position, and formulaic's `contr.treatment("b")` a level."""
    if n is not None and not (isinstance(n, Factor) and len(n) == 1):
        return contrast_matrix(scheme, n, base)
    level = n if base is None else base
    return Scheme(scheme, None if level is None else strings(level)[0])


def helmert(n: Value | None = None, *, reverse: Value | bool = True, scale: Value | bool = False) -> Matrix | Scheme:
    options = {"reverse": flag(reverse, "reverse"), "scale": flag(scale, "scale")}
    as_in_r = options["reverse"] and not options["scale"]
    return _for_levels(Scheme("helmert", options=None if as_in_r else options), n)


def differences(n: Value | None = None, *, backward: Value | bool = True) -> Matrix | Scheme:
    return _for_levels(Scheme("diff", options={"backward": flag(backward, "backward")}), n)


def _for_levels(scheme: Scheme, n: Value | None) -> Matrix | Scheme:
    return scheme if n is None else contrast_matrix(scheme, n)


def contrast_matrix(scheme: str | Scheme, n: Value, base: Value | None = None) -> Matrix:
    """`n` is the number of levels, or the levels."""
    count = whole(n, "n", 2, MAX_POLYNOMIAL_LEVELS) if len(n) == 1 else len(n)
    levels = [str(i + 1) for i in range(count)] if len(n) == 1 else strings(n)
    coding = code("the factor", levels, scheme if base is None else Scheme(scheme, whole(base, "base", 1, count)))
    return Matrix(coding.matrix.T, coding.suffixes)


def polynomial_contrasts(n: Value | None = None, scores: Value | None = None) -> Matrix:
    if (n := scores if n is None else n) is None:
        raise Misuse("it needs the number of levels, or their scores")
    even = contrast_matrix("poly", n)
    if scores is None:
        return even
    x = numbers(scores)
    if not np.isfinite(x).all() or not len(x) == len(set(x)) == len(even):
        raise Misuse(f"scores must be {len(even)} different numbers")
    return Matrix(orthonormal(x - x.mean(), np.ones(len(x)), len(x))[0][1:], even.suffixes)
