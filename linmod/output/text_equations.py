"""Equations as plain text, where only a matrix takes several lines."""

import re

from linmod.output.document import text_width
from linmod.output.equations import Equation, Expression, Fraction, Matrix, Root

WIDTH, INDENT = 80, "    "
COMPOUND = re.compile(r" [-+−×/] |^[-−]")  # what needs brackets on either side of a slash


def in_lines(equation: Equation) -> list[tuple[Expression, list[Expression]]]:
    """The name and as many of the other sides as fit; then the rest, without the name. Every format breaks it so."""
    name, first, *others = equation.sides
    lines: list[tuple[Expression, list[Expression]]] = [(name, [first])]
    for side in others:
        if _width(_drawn([name, *(["=", part] for part in (*lines[-1][1], side))])) <= WIDTH:
            lines[-1][1].append(side)
        else:
            lines.append(("", [side]))
    return lines


def drawn_equation(equation: Equation) -> list[str]:
    margin, drawn = _width(_drawn(equation.sides[0])), []
    for name, sides in in_lines(equation):
        lines = _drawn([name or " " * margin, *(["=", side] for side in sides)])
        drawn += [(INDENT + line).rstrip() for line in lines] + [""] * (len(lines) > 1)
    return drawn


def _drawn(expression: Expression) -> list[str]:
    """Lines of one width."""
    match expression:
        case str():
            return [expression]
        case Fraction(top, bottom):
            return [f"{_bracketed(top)} / {_bracketed(bottom)}"]
        case Root(inside):
            (text,) = _drawn(inside)
            return [f"√({text})" if " " in text else f"√{text}"]
        case Matrix(rows):
            widths = [max(map(len, column)) for column in zip(*rows)]
            return ["[" + "  ".join(map(str.rjust, row, widths, strict=True)) + "]" for row in rows]
    return _side_by_side(list(map(_drawn, expression)))


def _bracketed(expression: Expression) -> str:
    (text,) = _drawn(expression)
    return f"({text})" if COMPOUND.search(text) else text


def _side_by_side(parts: list[list[str]]) -> list[str]:
    height, centred = max(map(len, parts)), []
    for lines in parts:
        blank, spare = " " * _width(lines), height - len(lines)
        centred.append([blank] * (spare // 2) + lines + [blank] * (spare - spare // 2))
    return list(map(" ".join, zip(*centred)))


def _width(lines: list[str]) -> int:
    return text_width(lines[0])
