"""How a factor's levels become columns."""

import itertools
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import sparse

from linmod.errors import LinmodError, as_floats, choices, listing, suggestion
from linmod.formula.borrowed import coding_matrix
from linmod.formula.polynomials import orthonormal
from linmod.frames.factor import level_text
from linmod.frozen import Frozen

type SchemeName = Literal["treatment", "sum", "helmert", "poly", "sas", "diff"]

SCHEMES = choices(SchemeName)
MAX_POLYNOMIAL_LEVELS = 500
FEW_LEVELS = 100


class Scheme(NamedTuple):
    """A named coding, as `C()` asks for it."""

    name: Any
    base: str | int | None = None
    how_many: int | None = None
    options: dict[str, bool] | None = None  # formulaic's


class Coding(Frozen):
    """A factor's levels in the fit, and its contrasts. `scheme` is one of SCHEMES, or "custom"."""

    levels: list[str]
    scheme: str
    suffixes: list[str]
    base: int = 0
    custom: np.ndarray | None = None

    @cached_property
    def matrix(self) -> np.ndarray:
        """Levels × contrasts."""
        k = len(self.levels)
        if self.custom is not None:
            return self.custom[:, : len(self.suffixes)]
        if self.scheme == "poly":
            return orthonormal(np.arange(k) - (k - 1) / 2, np.ones(k), k)[0][1 : len(self.suffixes) + 1].T
        return self._worked_out(np.arange(k)).T

    def at(self, levels: np.ndarray) -> np.ndarray:
        """Contrasts × some levels. The whole matrix of a wide factor is large, and is not made for this."""
        if self.custom is not None or self.scheme == "poly" or len(self.levels) <= FEW_LEVELS:
            return self.matrix[levels].T
        return self._worked_out(levels)

    def _worked_out(self, levels: np.ndarray) -> np.ndarray:
        own = self._own_levels[:, None]
        table = (own == levels).astype(float)
        if self.scheme == "sum":
            table -= levels == len(self.levels) - 1
        elif self.scheme == "helmert":
            table *= own
            table -= levels < own
        return table

    @cached_property
    def _own_levels(self) -> np.ndarray:
        """The level in which each contrast is positive."""
        positions = np.arange(len(self.suffixes))
        return positions if self.scheme == "sum" else positions + (positions >= self.base)

    @property
    def density(self) -> float:
        """At most this share of the matrix is not zero."""
        return {"treatment": 1, "sas": 1, "sum": 2}.get(self.scheme, len(self.levels)) / len(self.levels)

    @cached_property
    def sparse_matrix(self) -> sparse.csr_array:
        if self.density == 1:
            return sparse.csr_array(self.matrix)
        ones = sparse.eye_array(len(self.levels), format="csr")[:, self._own_levels]
        return sparse.vstack([ones[:-1], -np.ones((1, ones.shape[1]))], "csr") if self.scheme == "sum" else ones


def scheme_name(name: str) -> str:
    """Accepts R's and patsy's spellings too: contr.SAS, Sum."""
    plain = name.lower().removeprefix("contr.")
    if plain not in SCHEMES:
        raise LinmodError(f"contrasts must be one of {listing(SCHEMES)}, a matrix, or a dict of these; got {name!r}.")
    return plain


def requested(contrasts: Any, factors: list[str], *, strict: bool) -> dict[str, Any]:
    """The `contrasts` argument as one request for each factor that it concerns."""
    if contrasts is None:
        return {}
    if not isinstance(contrasts, Mapping):
        return dict.fromkeys(factors, scheme_name(contrasts) if isinstance(contrasts, str) else contrasts)
    spellings = {label.strip("`").replace(" ", ""): label for label in factors}
    found = {}
    for key, request in contrasts.items():
        if label := spellings.get(str(key).strip("`").replace(" ", "")):
            found[label] = request
        elif strict:
            raise LinmodError(
                f"contrasts names {key!r}, which is not a factor of the model.{suggestion(str(key), factors)} "
                f"Its factors: {listing(factors) or 'none'}."
            )
    return found


def code(label: str, levels: list[str], request: Any) -> Coding:
    if isinstance(request, Coding):  # that of a saved model
        if request.levels == levels:
            return request
        request = pd.DataFrame(request.matrix, request.levels, request.suffixes)
    name, base, how_many, options = request if isinstance(request, Scheme) else Scheme(request)
    k = len(levels)
    if hasattr(name, "get_coding_matrix"):  # one of formulaic's objects
        name = name.get_coding_matrix(levels)
    if not isinstance(name, str):
        return _custom(label, levels, name, how_many)
    scheme, position = scheme_name(name), 0
    if scheme == "diff" or options:
        return _borrowed(scheme, levels, options or {}, how_many)
    if scheme in ("treatment", "sas"):
        if base is not None and base not in levels and base not in range(1, k + 1):
            raise LinmodError(f"The base of {label} must be one of its levels, {listing(levels)}; got {base!r}.")
        position = levels.index(base) if isinstance(base, str) else (base or (k if scheme == "sas" else 1)) - 1
        suffixes = levels[:position] + levels[position + 1 :]
    elif scheme == "poly":
        if k > MAX_POLYNOMIAL_LEVELS:
            raise LinmodError(f"{label} has {k} levels, too many for polynomial contrasts. Use contrasts='treatment'.")
        suffixes = [".L", ".Q", ".C", *(f"^{i}" for i in range(4, k))][: k - 1]
    else:
        suffixes = [str(i) for i in range(1, k)]
    return Coding(levels, scheme, suffixes[:how_many], position)


def _borrowed(scheme: str, levels: list[str], options: dict[str, bool], how_many: int | None) -> Coding:
    suffixes = [str(i) for i in range(1, len(levels))]
    if scheme == "diff":  # named as by MASS's contr.sdif
        step = -1 if options.get("backward", True) else 1
        suffixes = ["-".join(pair[::step]) for pair in itertools.pairwise(levels)]
    return Coding(levels, "custom", suffixes[:how_many], custom=coding_matrix(scheme, levels, options))


def _custom(label: str, levels: list[str], given: Any, how_many: int | None) -> Coding:
    k, names = len(levels), None
    given = given.to_frame() if isinstance(given, pd.Series) else given
    if isinstance(given, pd.DataFrame):
        names = None if list(given.columns) == list(range(given.shape[1])) else [str(name) for name in given.columns]
        rows = [level_text(row) for row in given.index]
        if sorted(rows) == sorted(levels):
            given = given.iloc[[rows.index(level) for level in levels]]
        elif not given.index.equals(pd.RangeIndex(len(given))):
            raise LinmodError(
                f"The contrasts of {label} have the rows {listing(rows)}, not its levels {listing(levels)}."
            )
    matrix = as_floats(given)
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or len(matrix) != k or not 0 < matrix.shape[1] < k or not np.isfinite(matrix).all():
        raise LinmodError(
            f"The contrasts of {label} must be one of {listing(SCHEMES)}, or a matrix of numbers with a row for each "
            f"of its {k} levels ({listing(levels)}) and at most {k - 1} columns."
        )
    spanned = np.column_stack([np.ones(k), matrix])
    if np.linalg.matrix_rank(spanned) < spanned.shape[1]:
        raise LinmodError(f"The contrasts of {label} are singular: a column depends on the others and the constant.")
    # As in R, too few contrasts are completed by orthogonal ones.
    rest = np.linalg.qr(spanned, mode="complete")[0][:, spanned.shape[1] :]
    suffixes = [str(i) for i in range(1, k)] if names is None else names + [""] * rest.shape[1]
    return Coding(levels, "custom", suffixes[:how_many], custom=np.hstack([matrix, rest]))
