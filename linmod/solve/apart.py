"""The span of a solved design in columns that are far apart, so that their cross-products keep every digit.

A column that the earlier ones nearly explain gives way to what they leave of it. Such columns are mostly few, so
factors stay codes.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linmod.solve.mending import FEW, WEAK
from linmod.solve.problem import Problem
from linmod.solve.solution import Solution
from linmod.solve.triangle import column_squares, invert


class Apart(NamedTuple):
    problem: Problem  # the remainders come after the old columns, and the response is the solution's residuals
    columns: np.ndarray  # those that stand for the kept ones, in their order
    root: np.ndarray  # all columns × rank: it takes them to the solution's orthonormal basis
    inflation: float  # the sum of the variance inflation factors of those columns


def set_apart(problem: Problem, solution: Solution, residuals: np.ndarray) -> Apart:
    """Where many columns are close to the others, as in `g * year`, they stay as they are."""
    design, columns, inverse = problem.design, solution.kept.copy(), solution.inverse
    r, squares = solution.r[:, columns], solution.triangle.squares[columns]
    weak = np.flatnonzero(r.diagonal() ** 2 < WEAK * squares)
    if not solution.triangle.squared and 0 < len(weak) <= max(FEW, solution.rank // FEW):
        r[:, weak] = 0.0
        r[weak, weak] = squares[weak] = 1.0
        inverse, columns[weak] = invert(r), design.width + np.arange(len(weak))
        design = design.beside(*(design.dot(solution.root[:, j], solution.shift) for j in weak))
    root, shift = np.zeros((design.width, solution.rank)), np.zeros(design.width + 1)
    root[columns], shift[: len(solution.shift)] = inverse, solution.shift
    wider = replace(problem, design=design, y=residuals)
    wider._remember("shift", shift)
    return Apart(wider, columns, root, float(squares @ column_squares(inverse.T)))
