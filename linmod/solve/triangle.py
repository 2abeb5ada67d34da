"""The triangle R, with R'R = [X y]'W[X y], from which every least-squares answer follows."""

from collections.abc import Sequence
from dataclasses import field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from linmod.frozen import Frozen
from linmod.solve.design import Origin, slices
from linmod.solve.panels import PANEL, back_substitute, make_upper

EPS = float(np.finfo(float).eps)
TINY = 1e-300  # keeps a divisor from being zero, and changes no other
FACTORISATION_NOISE = 1e-13  # what a QR may add to a column, as a share of its length
DATA_NOISE = 1e-14  # a little above the rounding of a float64 written with 15 digits
WIDE = 256  # columns, beyond which a QR is taken in place


class Storage(IntEnum):
    """How a column's values are held, from the finest way to the coarsest."""

    EXACT = 0  # whole numbers, dates and factors
    DOUBLE = 1
    SINGLE = 2


class Triangle(Frozen):
    """`r` is upper triangular, for the columns of X and then the responses, less `shift`. It may be singular.

    With one response it is square. With very many, the rows below those of X hold their residuals as they are.
    """

    r: np.ndarray
    shift: np.ndarray  # all zero without an intercept
    error: np.ndarray  # of each column, where a dependency was found from cross-products
    intercept: bool
    nobs: int
    weight_sum: float
    log_weight_sum: float
    y_sums: np.ndarray  # of each response, weighted
    squared: bool = False  # made from cross-products, so its error grows as the square of the condition number
    # Of each column of X, or empty where no column is near enough to the others for them to matter.
    origins: list[Origin] = field(default_factory=list)
    storage: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))

    @property
    def width(self) -> int:
        """The number of columns of X."""
        return len(self.shift) - len(self.y_sums)

    @property
    def y_sum(self) -> float:
        """Of the one response."""
        return self.y_sums.item()

    def response(self, position: int) -> Triangle:
        """The triangle of X and one of the responses, which needs no further factorisation."""
        if len(self.y_sums) == 1:
            return self
        p = self.width
        picked = [*range(p), p + position]
        r = self.r[: p + 1, picked]
        residuals = self.r[p:, p + position]
        r[p, p] = np.linalg.norm(residuals)
        return replace(self, r=r, shift=self.shift[picked], error=self.error[picked], y_sums=self.y_sums[[position]])

    def merge(self, other: Triangle) -> Triangle:
        """The triangle of both sets of rows."""
        if not self.nobs or not other.nobs:
            return self if self.nobs else other
        # The common shift follows the bulk of the rows, so that a first chunk of outliers costs no digits.
        shift = self.shift + (other.shift - self.shift) * (other.nobs / (self.nobs + other.nobs))
        stacked = np.vstack([self.r, other.r])
        stacked[0], stacked[len(self.r)] = self.first_row(shift), other.first_row(shift)
        return replace(
            self,
            r=upper(stacked, self.width + 1, overwrite=True),
            shift=shift,
            error=np.hypot(self.error, other.error),
            nobs=self.nobs + other.nobs,
            weight_sum=self.weight_sum + other.weight_sum,
            log_weight_sum=self.log_weight_sum + other.log_weight_sum,
            y_sums=self.y_sums + other.y_sums,
            squared=self.squared or other.squared,
            storage=np.maximum(self.storage, other.storage),
        )

    def select(self, columns: Sequence[int] | np.ndarray) -> Triangle:
        """The triangle of some columns of X, in the order given."""
        picked = np.array([*columns, *range(self.width, len(self.shift))], dtype=np.intp)
        intercept = self.intercept and len(columns) > 0 and int(picked[0]) == 0
        r, shift = (self.r, self.shift[picked]) if intercept else (self.unshifted(), np.zeros(len(picked)))
        described = picked[: len(columns) if self.origins else 0]
        return replace(
            self,
            r=upper(r.take(picked, axis=1), len(columns) + 1, overwrite=True),
            shift=shift,
            error=self.error[picked],
            intercept=intercept,
            origins=[self.origins[column] for column in described],
            storage=self.storage[described],
        )

    @cached_property
    def lengths(self) -> np.ndarray:
        """Of the columns as the user has them."""
        return np.hypot(np.sqrt(self._squares_below), self.first_row())

    @cached_property
    def squares(self) -> np.ndarray:
        """Of the shifted columns."""
        return self._squares_below + np.square(self.r[0])

    @cached_property
    def _squares_below(self) -> np.ndarray:
        return column_squares(self.r[1:])

    @cached_property
    def noise(self) -> np.ndarray:
        """The length of what float64 arithmetic may have added to each column."""
        return FACTORISATION_NOISE * np.sqrt(self.squares) + DATA_NOISE * self.lengths + self.error

    def unshifted(self) -> np.ndarray:
        """R for the columns as the user has them. Only its first row differs."""
        r = self.r.copy()
        r[0] = self.first_row()
        return r

    def first_row(self, shift: np.ndarray | float = 0.0) -> np.ndarray:
        """Of R for the columns less another shift."""
        return self.r[0] + self.r[0, 0] * (self.shift - shift)

    @property
    def total_ss(self) -> float:
        """Of the one response: about the mean when there is an intercept, else about zero."""
        effects = self.r[self.intercept :, -1]
        return float(effects @ effects)


def column_squares(columns: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", columns, columns)


def upper(matrix: np.ndarray, least_rows: int | None = None, *, overwrite: bool = False) -> np.ndarray:
    """The R of a QR factorisation. That of a wide matrix is padded with zeros, by default until it is square.

    To `overwrite` is to give the matrix up: no view of it may be used again.
    """
    rows, columns = matrix.shape
    if columns > WIDE:
        r = np.require(matrix, float, ["C", "O"]) if overwrite else np.array(matrix, float, order="C")
        make_upper(r)
        r.resize((max(min(rows, columns), least_rows or columns), columns), refcheck=False)
        return r
    piece = 8192 // columns
    if rows > 2 * piece > 8 * columns:  # pieces that stay in cache, and on one thread, are three times quicker
        whole = rows - rows % piece
        stacked = np.linalg.qr(matrix[:whole].reshape(-1, piece, columns), mode="r")
        return upper(np.vstack([np.reshape(stacked, (-1, columns)), matrix[whole:]]))
    r = np.linalg.qr(matrix, mode="raw")[0].T[:columns]
    r = np.where(np.arange(len(r))[:, None] <= np.arange(columns), r, 0.0)  # quicker than mode="r" on small input
    lacking = (least_rows or columns) - len(r)
    return np.vstack([r, np.zeros((lacking, columns))]) if lacking > 0 else r


def invert(r: np.ndarray) -> np.ndarray:
    """The inverse of an upper-triangular matrix with no zero on its diagonal."""
    if len(r) <= PANEL:
        return np.linalg.inv(r)  # with nothing to eliminate, this is back substitution
    inverse = np.zeros(r.shape)
    for part in slices(len(r), max(len(r) // 16, PANEL)):
        picks = np.eye(part.stop, part.stop - part.start, -part.start)
        inverse[: part.stop, part] = back_substitute(r[: part.stop, : part.stop], picks)
    return inverse
