"""Several responses, solved together from one triangle."""

from dataclasses import replace

import numpy as np

from linmod.frozen import Frozen
from linmod.solve.problem import Problem
from linmod.solve.refine import PRINTED_DIGITS, refine
from linmod.solve.routes import triangulate
from linmod.solve.solution import Solution, check_squarable, solve
from linmod.solve.triangle import EPS, Triangle, column_squares, upper


class Solutions(Frozen):
    """Arrays have a column for each response, in the triangle's shifted coordinates."""

    triangle: Triangle
    shared: Solution  # of the first response; what it says of X holds for all
    effects: np.ndarray
    beta: np.ndarray
    rss: np.ndarray
    leftover: np.ndarray  # of the rows of X in the triangle: what an aliased column's row holds of the responses

    @property
    def y_shift(self) -> np.ndarray:
        return self.triangle.shift[self.triangle.width :]

    @property
    def coef(self) -> np.ndarray:
        """In the user's coordinates, NaN where aliased."""
        coef = self.shared.to_user(self.beta)
        coef[:1] += self.y_shift
        coef[self.shared.aliased] = np.nan
        return coef

    @property
    def error_root(self) -> np.ndarray:
        """A triangle whose cross-products are those of the residuals."""
        p = self.triangle.width
        return upper(np.vstack([self.leftover, self.triangle.r[p:, p:]]))

    def of(self, position: int) -> Solution:
        """Without the rows, so with the figures that were found here."""
        effects, beta, rss = self.effects[:, position], self.beta[:, position], float(self.rss[position])
        return replace(self.shared, triangle=self.triangle.response(position), effects=effects, beta=beta, rss=rss)

    def refined(self, problem: Problem, position: int) -> Solution:
        """As exact as if the response had been fitted alone."""
        return refine(problem.response(position), self.of(position))


def solve_all(problem: Problem) -> Solutions:
    triangle = triangulate(problem)
    shared, p = solve(triangle.response(0)), triangle.width
    top, below = triangle.r[:p, p:], triangle.r[p:, p:]
    effects, leftover = top.copy(), np.zeros(top.shape)
    if shared.rank < p:  # the solution has turned the rows of X, and the other responses must turn with them
        turned = upper(triangle.r[:p].take([*shared.kept, *range(p, len(triangle.shift))], axis=1), p, overwrite=True)
        pivots: np.ndarray = shared.r[np.arange(shared.rank), shared.kept]
        agreement: np.ndarray = turned.diagonal()[: shared.rank] * pivots
        signs = np.sign(agreement)
        effects, leftover[shared.rank :] = np.split(turned[:, shared.rank :].copy(), [shared.rank])
        effects *= signs[:, None]
    beta = shared.root @ effects
    beta += shared.root @ (effects - shared.r @ beta)  # as accurate as back substitution
    with np.errstate(over="ignore"):
        rss = column_squares(leftover) + column_squares(below)
        total = rss + column_squares(effects)
    check_squarable(np.where(total > 0, np.sqrt(total), abs(top).max(axis=0, initial=0)))
    found = Solutions(triangle, shared, effects, beta, rss, leftover)
    for position in np.flatnonzero(_doubtful(found, total)).tolist():
        better = found.refined(problem, position)
        effects[:, position], beta[:, position], rss[position] = better.effects, better.beta, better.rss
    rss *= triangle.nobs > shared.rank
    return found


def _doubtful(found: Solutions, total: np.ndarray) -> np.ndarray:
    """The responses that might lose a printed digit, by a bound on the error that `refine` estimates."""
    triangle, shared = found.triangle, found.shared
    lengths = triangle.squares[: triangle.width]
    condition = np.sqrt(lengths @ column_squares(shared.root.T))
    size, residual = np.sqrt(total + lengths @ np.square(found.beta)), np.sqrt(found.rss)
    error = EPS * triangle.nobs**0.5 * (size + condition * residual)
    return (error > PRINTED_DIGITS * residual) | triangle.squared
