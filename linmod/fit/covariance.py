"""The covariance of a fit's coefficients, with the degrees of freedom of its tests."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from linmod.errors import LinmodError
from linmod.fit.distributions import ratio
from linmod.frozen import Frozen

DF_DECIMALS = 9  # so that a row within one stratum has its whole number


class NoErrorTerm(LinmodError):
    """A result needs the variance of the errors, which this covariance leaves unknown."""


class Strata(NamedTuple):
    """Several independent mean squares, each of which scales some columns of a covariance's root."""

    signs: np.ndarray  # columns × strata: 1 where a stratum's column is added, −1 where it is subtracted, else 0
    df: np.ndarray

    def satterthwaite(self, variances: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """The degrees of freedom of rows that take these variances from each stratum. NaN where a total is unknown."""
        df = ratio(totals**2, np.square(variances) @ (1 / self.df))
        return df.round(DF_DECIMALS)


class Covariance(Frozen):
    """`root` has a row for each column of the design, in the solution's shifted coordinates.

    The methods take *images*, L @ root for some rows of L. Mostly the covariance is just root @ root.T, but the last
    columns of the root may play two other parts. `negative` ones are subtracted, as when clusters cross. `unknown` ones
    span what the residuals say nothing about: a row whose image there outweighs the rest has no variance.
    """

    root: np.ndarray
    df: float
    # On those degrees of freedom, if the covariance is a mean square times (X'WX)⁻¹. A sandwich has none.
    error_ss: float | None = None
    name: str = ""  # of its kind or its error term, for the notes under a table; the classical one needs none
    recipe: Callable[[Any], Covariance] | None = None  # plain data that makes the same kind for another fit
    negative: int = 0
    unknown: int = 0
    strata: Strata | None = None  # then each row has its own degrees of freedom, and `df` is the least
    clusters: tuple[int, ...] = ()  # how many there are in each way

    @property
    def error_term(self) -> tuple[float, float]:
        """Its sum of squares and its mean square, or NaN."""
        total = np.nan if self.error_ss is None else self.error_ss
        return total, total / self.df if self.df else np.nan

    def error_variance(self, refusal: str) -> float:
        """That mean square, for a result that cannot do without it."""
        if self.error_ss is None:
            raise NoErrorTerm(refusal)
        return self.error_term[1]

    def variances(self, images: np.ndarray) -> np.ndarray:
        if not self.negative and not self.unknown:
            return _squares(images)
        return _net(*map(_squares, self._parts(images)))

    def std_errors(self, images: np.ndarray) -> np.ndarray:
        return np.sqrt(self.variances(images))

    def matrix(self, images: np.ndarray) -> np.ndarray:
        added, subtracted, _ = self._parts(images)
        matrix = added @ added.T
        if self.negative:
            matrix -= subtracted @ subtracted.T
        lost = np.isnan(self.variances(images))
        matrix[lost] = matrix[:, lost] = np.nan
        return matrix

    def of_differences(self, images: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The variances of many differences between a few rows, without an image for each."""
        found = [_of_pairs(part @ part.T, first, second) for part in self._parts(images)]
        return _net(*found) if self.negative or self.unknown else np.maximum(found[0], 0)

    def df_of(self, images: np.ndarray) -> float | np.ndarray:
        """The degrees of freedom of the rows: one number for all, or one for each."""
        if self.strata is None:
            return self.df
        return self.strata.satterthwaite(np.square(images) @ self.strata.signs, self.variances(images))

    def df_of_differences(self, images: np.ndarray, first: np.ndarray, second: np.ndarray) -> float | np.ndarray:
        if self.strata is None:
            return self.df
        variances = [_of_pairs((images * signs) @ images.T, first, second) for signs in self.strata.signs.T]
        return self.strata.satterthwaite(
            np.reshape(variances, (-1, len(first))).T, self.of_differences(images, first, second)
        )

    def joint_root(self, images: np.ndarray) -> np.ndarray:
        """A plain root of the rows' covariance, or NaN if they have none."""
        if not self.negative:
            return np.where(np.isnan(self.variances(images))[:, None], np.nan, self._parts(images)[0])
        try:
            return np.linalg.cholesky(self.matrix(images))
        except np.linalg.LinAlgError:
            return np.full((len(images), len(images)), np.nan)

    def _parts(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        known = self.root.shape[1] - self.unknown
        return images[:, : known - self.negative], images[:, known - self.negative : known], images[:, known:]


def _squares(images: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", images, images)


def _of_pairs(products: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return products[first, first] + products[second, second] - 2 * products[first, second]


def _net(added: np.ndarray, subtracted: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    net = added - subtracted
    return np.where(net >= np.maximum(unknown, 0), net, np.nan)
