"""Iterative refinement, for a solution whose estimated error would show in print."""

from dataclasses import replace

import numpy as np

from linmod.solve.gradient import gradient
from linmod.solve.panels import probes
from linmod.solve.problem import Problem
from linmod.solve.routes import triangulate
from linmod.solve.solution import Solution, solve
from linmod.solve.triangle import EPS, column_squares

CHEAP = 2**18  # rows × columns up to which even the last digit is worth a pass
LAST_DIGIT = 1e-14  # the relative error to reach where that is cheap
PRINTED_DIGITS = 1e-10  # and elsewhere: ten digits, the most that any table prints
SETTLED = 1e-3  # the share of that error by which a further pass may still change a coefficient


def least_squares(problem: Problem) -> Solution:
    """For a problem of one response."""
    return refine(problem, solve(triangulate(problem)))


def refine(problem: Problem, solution: Solution) -> Solution:
    """The solution, improved if its estimated error calls for it."""
    wanted = LAST_DIGIT if problem.nobs * problem.design.width <= CHEAP else PRINTED_DIGITS
    if not solution.rank:
        return solution
    with np.errstate(over="ignore", invalid="ignore"):
        error, inflation = _error(solution)
    if error <= wanted:
        return solution
    beta, rss = solution.beta, solution.rss
    for _ in range(6):
        slopes, squares = gradient(problem, beta)
        move = slopes @ solution.root
        step = solution.root @ move
        beta, rss = beta + step, max(squares - move @ move, 0.0)
        # Each pass gains a factor of about eps × the condition number.
        sizes = abs(beta)
        if wanted == PRINTED_DIGITS:  # as in `_error`
            variances = column_squares(solution.root.T) * (rss / problem.nobs)
            sizes += np.sqrt(variances)
        if (abs(step) * EPS * inflation <= SETTLED * wanted * sizes).all() or inflation < 1e3:
            break
    exact = problem.nobs == solution.rank
    return replace(solution, beta=beta, rss=0.0 if exact else float(rss), effects=solution.r @ beta)


def _error(solution: Solution) -> tuple[float, float]:
    """The worst relative error to expect among the coefficients and σ, and the factor that amplifies rounding."""
    triangle, inverse, residual = solution.triangle, solution.inverse, solution.rss**0.5
    squares, variances = triangle.squares, column_squares(inverse.T)
    own, spread = squares[solution.kept], np.sqrt(variances)
    condition = float(own @ variances) ** 0.5
    size = float(squares[-1] + np.square(solution.beta) @ squares[:-1]) ** 0.5
    pushes = probes(len(own)).T * np.sqrt(own)
    sensitivity = np.sqrt(column_squares(pushes @ inverse @ inverse.T))  # to errors in X'r
    if triangle.squared:  # long sums of products round more than Householder's steps do
        errors, condition = sensitivity * (size * triangle.nobs**0.25 / 2), condition**2
    else:
        errors = spread * size + sensitivity * (residual / triangle.nobs**0.25)  # errors in X'r partly cancel
    if not residual:
        return np.inf, condition
    # A coefficient within a standard error of zero is printed to the digits of that error.
    errors /= abs(solution.beta[solution.kept]) + spread * (residual / triangle.nobs**0.5)
    return EPS * max(float(errors.max()), size / residual), condition
