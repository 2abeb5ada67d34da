"""Equations, which every format typesets in its own way.

Their text is symbols and numbers in Unicode, such as "σ̂²" or "(X′X)⁻¹". It never holds a user's names, so no format
has to escape them within mathematics.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Fraction(NamedTuple):
    top: Expression
    bottom: Expression


class Root(NamedTuple):
    inside: Expression


class Matrix(NamedTuple):
    rows: Sequence[Sequence[str]]


type Expression = str | Fraction | Root | Matrix | list[Expression]  # the parts of a list stand side by side


class Equation(NamedTuple):
    """Two or more expressions that are equal."""

    sides: list[Expression]

    def with_numbers(self, rewrite: Callable[[str], str]) -> Equation:
        """With each run of its text rewritten."""
        return Equation([_rewritten(side, rewrite) for side in self.sides])


def _rewritten(expression: Expression, rewrite: Callable[[str], str]) -> Expression:
    match expression:
        case str():
            return rewrite(expression)
        case Matrix(rows):
            return Matrix([list(map(rewrite, row)) for row in rows])
        case Fraction(top, bottom):
            return Fraction(_rewritten(top, rewrite), _rewritten(bottom, rewrite))
        case Root(inside):
            return Root(_rewritten(inside, rewrite))
    return [_rewritten(part, rewrite) for part in expression]
