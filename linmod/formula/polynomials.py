"""Orthogonal polynomials, for `poly` and for the contrasts of ordered factors."""

import itertools
import math

import numpy as np

from linmod.formula.learned import Learn, finite
from linmod.formula.operators import power
from linmod.formula.values import Matrix, Misuse, Value, common_length, flag, numbered, numbers, whole
from linmod.frozen import Frozen

MAX_DEGREE = 100


def orthonormal(x: np.ndarray, root_weights: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first orthonormal polynomials at x, and the a and b of b[k] p[k+1] = (x − a[k]) p[k] − b[k−1] p[k−1]."""
    basis = np.empty((size, len(x)))
    a = np.empty(size)
    b = np.empty(size)
    following = root_weights / np.linalg.norm(root_weights)
    for k in range(size):
        basis[k] = following
        following = x * following
        a[k] = following @ basis[k]
        if k + 1 < size:
            for _ in range(2):  # once is not enough at high degrees
                following -= (basis[: k + 1] @ following) @ basis[: k + 1]
            b[k] = np.linalg.norm(following)
            following /= b[k]
    return basis, a, b[:-1]


class Recurrence(Frozen):
    """The three-term recurrence of the polynomials that are orthonormal on some values."""

    degree: int
    distinct: np.ndarray  # up to degree + 1 of the values, which bound the degree
    count: float = 0.0
    centre: float = 0.0
    a: np.ndarray | None = None
    b: np.ndarray | None = None

    @classmethod
    def of(cls, x: np.ndarray, degree: int) -> Recurrence:
        x = finite(x)
        distinct = np.unique(x[:1000])
        distinct = (distinct if len(distinct) > degree else np.unique(x))[: degree + 1]
        if not len(x):
            return cls(degree, distinct)
        centre = x.mean()
        return cls(degree, distinct, len(x), centre, *orthonormal(x - centre, np.ones(len(x)), len(distinct))[1:])

    def merge(self, other: Recurrence) -> Recurrence:
        """Each side's Gauss quadrature has the same moments as its values, so a few points stand for all rows."""
        if not self.count or not other.count:
            return self if self.count else other
        points, root_weights = [], []
        for side in (self, other):
            assert side.a is not None and side.b is not None
            jacobi = np.diag(side.a) + np.diag(side.b, -1)
            nodes, vectors = np.linalg.eigh(jacobi)
            points.append(nodes + (side.centre - self.centre))
            root_weights.append(np.abs(vectors[0]) * np.sqrt(side.count))
        distinct = np.union1d(self.distinct, other.distinct)[: self.degree + 1]
        _, a, b = orthonormal(np.concatenate(points), np.concatenate(root_weights), len(distinct))
        return Recurrence(self.degree, distinct, self.count + other.count, self.centre, a, b)

    def at(self, x: np.ndarray) -> np.ndarray:
        if self.a is None or self.b is None or len(self.distinct) <= self.degree:
            raise Misuse(f"the degree must be below the number of distinct values, which is {len(self.distinct)}")
        x = x - self.centre
        basis = np.empty((self.degree + 1, len(x)))
        basis[0] = self.count**-0.5
        for k in range(self.degree):
            centre, last, following = self.a[k], basis[k], basis[k + 1]
            np.multiply(x - centre, last, out=following)
            if k:
                basis[k + 1] -= self.b[k - 1] * basis[k - 1]
            basis[k + 1] /= self.b[k]
        return basis[1:]


def _degree(more: tuple[Value, ...], degree: Value | int) -> tuple[int, tuple[Value, ...]]:
    """The degree and the further variables. As in R, a lone number after x is the degree."""
    if len(more) == 1 and len(more[0]) == 1 and isinstance(degree, int):
        degree, more = more[0], ()
    return whole(degree, "the degree", 1, MAX_DEGREE), more


def poly_size(more: tuple[Value, ...] = (), degree: Value | int = 1, **_: Value) -> int:
    top, more = _degree(more, degree)
    return _size(top, 1 + len(more))


def _size(degree: int, variables: int) -> int:
    if (degree + 1) ** variables > 100_000:
        raise Misuse("it has too many columns; lower the degree")
    return math.comb(degree + variables, degree) - 1


def poly(learn: Learn, x: Value, *more: Value, degree: Value | int = 1, raw: Value | bool = False) -> Value:
    top, more = _degree(more, degree)
    if isinstance(x, Matrix):
        x, more = x.columns[0], (*x.columns[1:], *more)
    if len({len(value) for value in (x, *more)}) > 1:
        raise Misuse("its variables have different lengths; name the other arguments, as in degree = 2, raw = TRUE")
    bases = [_powers(learn, numbers(value), top, flag(raw, "raw")) for value in (x, *more)]
    if not more:
        return numbered(bases[0])
    columns = np.ones((_size(top, len(bases)), common_length(x, *more)))
    powers = [p[::-1] for p in itertools.product(range(top + 1), repeat=len(bases)) if 0 < sum(p) <= top]
    for column, degrees in zip(columns, powers):
        for basis, k in zip(bases, degrees):
            column *= basis[k - 1] if k else 1.0
    return Matrix(columns, [".".join(map(str, degrees)) for degrees in powers])


def _powers(learn: Learn, x: np.ndarray, degree: int, raw: bool) -> np.ndarray:
    if raw:
        return np.array([x, *(power(x, k) for k in range(2, degree + 1))])
    return learn(lambda: Recurrence.of(x, degree)).at(x)
