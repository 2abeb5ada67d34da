"""Read hypotheses, as text or as matrices, into Lβ = c.

Coefficient names hold any sign, as in `I(x^2)`, `poly(x, 2)1` or `age35-44`, so at each place in the text the longest
name that fits is taken before anything else is tried.
"""

import itertools
import re
import unicodedata
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.digits import format_number
from linmod.errors import FormulaError, LinmodError, as_floats, as_list, listing, suggestion
from linmod.formula.blueprint import INTERCEPT
from linmod.formula.syntax import pointing
from linmod.output import View

MAX_DEPTH = 50
PLAIN = View()
OTHER = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|==|\*\*|[-+*/()=<>^,]|`(?P<quoted>[^`]+)`"
)
WORD = re.compile(r"(?:[^\s+\-*/=(),]|\([^()]*\))+|.", re.DOTALL)
CALL = re.compile(r"(\w+)\s*\(")
SPACE = re.compile(r"\s*")


class Equations(NamedTuple):
    rows: np.ndarray
    values: np.ndarray
    labels: list[str]  # of the left sides


class Token(NamedTuple):
    sign: str  # "name" or "number" where there is a column or a value
    start: int
    end: int
    column: int = -1
    value: float = 1.0


def read_equations(hypothesis: Any, values: Any, names: list[str]) -> Equations:
    """From text, a list of texts, a matrix, or a dict, Series or frame keyed by coefficient."""
    # A set has no order in which to meet its right sides.
    texts = [] if isinstance(hypothesis, Mapping | pd.DataFrame | set) else as_list(hypothesis)
    if texts and all(isinstance(text, str) for text in texts):
        if values is not None and any("=" in text and text not in names for text in texts):
            raise LinmodError("The equations already have their right sides, so leave the second argument out.")
        both = np.array([row for text in texts for row in EquationParser(text, names).equations()])
        rows, right = both[:, :-1], -both[:, -1]
    else:
        rows, right = _matrix(hypothesis, names), np.zeros(1)
    given = _numbers(0 if values is None else values, "The right side").ravel()
    if len(given) not in (1, len(rows)):
        raise LinmodError(
            f"The hypothesis has {len(rows)} rows, and its right side {len(given)} values. Give one each."
        )
    labels = [combination(row, names) for row in rows]
    return Equations(rows, np.zeros(len(rows)) + right + given, labels)


def combination(weights: np.ndarray, names: list[str], view: View = PLAIN) -> str:
    """A linear combination as one would type it, or else as a view shows it."""
    parts = []
    for j in weights.nonzero()[0]:
        size, name = view.number(format_number(float(abs(weights[j])), 7)), view.name(names[j])
        parts.append(("+ " if weights[j] > 0 else "- ") + (name if size == "1" else f"{size}*{name}"))
    return re.sub(r"^\+ |(?<=^-) ", "", " ".join(parts)) or "0"


def _numbers(given: Any, what: str) -> np.ndarray:
    numbers = as_floats(given)
    if not np.isfinite(numbers).all():
        raise LinmodError(f"{what} must be finite numbers, in rows of equal length; got {given!r:.80}.")
    return numbers


def _matrix(given: Any, names: list[str]) -> np.ndarray:
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame([dict(given)])
    if isinstance(given, pd.DataFrame) and list(given.columns) != list(range(given.shape[1])):
        if unknown := [name for name in given.columns if name not in names]:
            raise FormulaError(_no_such_name(str(unknown[0]), names))
        given = given.reindex(columns=names, fill_value=0.0)
    rows = np.atleast_2d(_numbers(given, "A hypothesis that is not text such as 'x = 0'"))
    if rows.ndim != 2 or rows.shape[1] != len(names) or not len(rows):
        raise LinmodError(
            f"The matrix needs one or more rows, and a column for each of the {len(names)} coefficients "
            f"({listing(names)}); its shape is {rows.shape}."
        )
    if len(empty := np.flatnonzero(~rows.any(axis=1))):
        raise LinmodError(f"Row {empty[0]} of the matrix is all zeros, so it says nothing. Remove it.")
    return rows


def _no_such_name(name: str, names: list[str]) -> str:
    return (
        f"The model has no coefficient {name[:60]!r}.{suggestion(name, names)} Its coefficients: {listing(names, 12)}."
    )


def _tokens(text: str, names: list[str], functions: Collection[str]) -> list[Token]:
    columns = {name: j for j, name in enumerate(names)}
    repeated = {name for j, name in enumerate(names) if columns[name] != j}
    if INTERCEPT in columns:
        columns.setdefault("Intercept", 0)
    lengths, tokens, at = sorted(set(map(len, columns)), reverse=True), [], 0
    while (at := SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        fits = (text[at : at + n] for n in lengths if not re.match(r"[\w.:]", text[at + n : at + n + 1]))
        name, other = next((one for one in fits if one in columns), None), OTHER.match(text, at)
        call = CALL.match(text, at)
        if call and call[1] in functions and len(name or "") < len(call[0]):
            tokens.append(Token(call[1], at, at := at + len(call[1])))
            continue
        end = at + len(name) if name else (other or WORD.match(text, at)).end()  # type: ignore[union-attr]
        if name or not other or other["quoted"]:
            name = name or (other["quoted"] if other else text[at:end])
            if name not in columns:
                raise pointing(_no_such_name(name, names), text, at, end)
            if name in repeated:
                raise pointing("Two coefficients have this name. Give the hypothesis as a matrix.", text, at, end)
            tokens.append(Token("name", at, end, columns[name]))
        elif other["number"]:
            tokens.append(Token("number", at, end, value=float(other[0])))
        else:
            tokens.append(Token("^" if other[0] == "**" else other[0][0], at, end))
        at = end
    return [*tokens, Token("end", at, at)]


class EquationParser:
    """Recursive descent. An expression is a vector: the weight of each coefficient, and then the constant."""

    functions: Collection[str] = ()
    on_inequality = "Write the null hypothesis with =, and pass alternative='less' or 'greater'."

    def __init__(self, text: str, names: list[str]) -> None:
        self.text, self.width = unicodedata.normalize("NFC", text), len(names) + 1
        self.tokens = _tokens(self.text, names, self.functions)[::-1]

    def take(self, *signs: str) -> Token | None:
        return self.tokens.pop() if self.tokens[-1].sign in signs else None

    def fault(self, message: str, token: Token | None = None) -> FormulaError:
        token = token or self.tokens[-1]
        if token.sign in ("<", ">"):
            message = self.on_inequality
        return pointing(message, self.text, token.start, token.end)

    def equations(self) -> list[np.ndarray]:
        rows = self.chain()
        while self.take(","):
            rows += self.chain()
        if not self.take("end"):
            raise self.fault("Expected +, -, *, /, = or a comma here.")
        return rows

    def chain(self) -> list[np.ndarray]:
        """`a = b = c` is two equations, and `a` alone is `a = 0`."""
        with np.errstate(over="ignore", invalid="ignore"):
            sides = [self.sum(0)]
            while self.take("="):
                sides.append(self.sum(0))
            rows = [left - right for left, right in itertools.pairwise(sides)] or sides
        if not all(row[:-1].any() and np.isfinite(row).all() for row in rows):
            raise pointing("An equation needs a coefficient, and finite numbers.", self.text, 0, len(self.text))
        return [row if side[:-1].any() else -row for row, side in zip(rows, sides)]

    def sum(self, depth: int) -> np.ndarray:
        total = self.product(depth)
        while self.tokens[-1].sign in ("+", "-"):
            total = total + self.product(depth)
        return total

    def product(self, depth: int) -> np.ndarray:
        """As in R's `linearHypothesis`, a number may stand right before a name."""
        left = self.operand(depth)
        while (token := self.take("*", "/")) or (self.tokens[-1].sign in ("name", "(") and not left[:-1].any()):
            right, divided = self.operand(depth), token and token.sign == "/"
            if right[:-1].any() and (divided or left[:-1].any()):
                raise self.fault(
                    "A hypothesis must be linear: multiply or divide only by numbers, or use delta_method().", token
                )
            if divided and not right[-1]:
                raise self.fault("This divides by zero.", token)
            left = left / right[-1] if divided else left[-1] * right if right[:-1].any() else left * right[-1]
        return left

    def operand(self, depth: int) -> np.ndarray:
        if depth > MAX_DEPTH:
            raise self.fault(f"The hypothesis is nested more than {MAX_DEPTH} deep, the limit. Simplify it.")
        if token := self.take("+", "-"):
            return self.operand(depth + 1) * (1 if token.sign == "+" else -1)
        if self.take("("):
            vector = self.sum(depth + 1)
            if not self.take(")"):
                raise self.fault("Expected a closing bracket here.")
            return vector
        if not (token := self.take("name", "number")):
            raise self.fault("Expected a coefficient or a number here.")
        vector = np.zeros(self.width)
        vector[token.column] = token.value
        return vector
