"""The functions of a formula that choose a factor's coding: `C()` and the `contr.` family."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.formula.contrasts import MAX_POLYNOMIAL_LEVELS, Scheme, code
from linmod.formula.factors import MAX_CELLS, as_factor
from linmod.formula.polynomials import orthonormal
from linmod.formula.values import Matrix, Misuse, Value, categories, numbers, scalar, strings, whole
from linmod.frames.factor import Factor


def with_contrasts(
    x: Value, contr: Any = None, how_many: Value | None = None, base: Value | None = None, levels: Value | None = None
) -> Factor:
    """R's `C()`. Alone it makes a factor, as in patsy."""
    result = categories(x) if levels is None else categories(x).recode(strings(levels))
    if isinstance(contr, Factor):
        contr = strings(contr)[0]
    elif isinstance(contr, Matrix):
        contr = pd.DataFrame(contr.columns.T, columns=contr.suffixes)
    if contr is None:
        contr = "poly" if result.kind == "ordered" else "treatment"
        if base is None and how_many is None:
            return as_factor(result)
    scheme = contr if isinstance(contr, Scheme) else Scheme(contr)
    if base is not None:
        scheme = scheme._replace(base=strings(base)[0] if isinstance(base, Factor) else int(scalar(base, "base")))
    if how_many is not None:
        scheme = scheme._replace(how_many=whole(how_many, "how.many", 1, MAX_CELLS))
    return replace(result, kind="factor", contrasts=scheme)


def treatment(reference: Value) -> Scheme:
    """patsy's `Treatment("b")`."""
    return Scheme("treatment", strings(reference)[0])


def contrast_matrix(scheme: str, n: Value, base: Value | int | None = None) -> Matrix:
    """`n` is the number of levels, or the levels."""
    count = whole(n, "n", 2, MAX_POLYNOMIAL_LEVELS) if len(n) == 1 else len(n)
    levels = [str(i + 1) for i in range(count)] if len(n) == 1 else strings(n)
    coding = code("the factor", levels, Scheme(scheme, None if base is None else whole(base, "base", 1, count)))
    return Matrix(coding.matrix.T, coding.suffixes)


def polynomial_contrasts(n: Value, scores: Value | None = None) -> Matrix:
    even = contrast_matrix("poly", n)
    if scores is None:
        return even
    x = numbers(scores)
    if not np.isfinite(x).all() or not len(x) == len(set(x)) == len(even):
        raise Misuse(f"scores must be {len(even)} different numbers")
    return Matrix(orthonormal(x - x.mean(), np.ones(len(x)), len(x))[0][1:], even.suffixes)
