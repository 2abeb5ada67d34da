"""The pieces of R's tables: columns of estimates, statistics and p-values, stars, and wrapped formulas.

In these lists None is R's NA, which prints as NA or as a blank, and NaN prints as NaN.
"""

import math
import re
import sys
from collections.abc import Iterable, Sequence

from linmod.digits import Cell, format_number, format_numbers
from linmod.output.document import Grid

SMALLEST_P = sys.float_info.epsilon
LEGEND = "0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
BREAKABLE = re.compile(r'(?:`[^`]*`|"(?:[^"\\]|\\.)*"|.)+?(?: (?:[-+*~&|<>]|[<>=!]=|%in%) |, |$)', re.DOTALL)


def cells(values: Iterable[Cell]) -> list[Cell]:
    """Numbers in which NaN means that there is no value."""
    return [None if value is None or math.isnan(value) else float(value) for value in values]


def _rounded(values: Sequence[Cell], decimals: int) -> list[Cell]:
    return [value and round(value, decimals) for value in values]


def zapped(values: Sequence[Cell], digits: int) -> list[Cell]:
    """Rounded so that the largest keeps its digits, and noise beside it becomes zero."""
    largest = max([abs(value) for value in values if value and math.isfinite(value)], default=0)
    return _rounded(values, math.floor(max(0, digits - math.log10(largest)) + 0.5)) if largest else list(values)


def statistic_digits(digits: int) -> int:
    return max(1, min(5, digits - 1))


def statistics(values: Sequence[Cell], digits: int) -> list[str]:
    return format_numbers(_rounded(values, statistic_digits(digits)), digits)


def sums(values: Sequence[Cell], digits: int) -> list[str]:
    return format_numbers(zapped(values, digits), digits)


def estimates(values: Sequence[Cell], digits: int) -> list[str]:
    """Estimates and standard errors share a width, and the decimals that the smallest of them needs."""
    smallest = min([abs(value) for value in values if value and math.isfinite(value)], default=1)
    shown = format_numbers(_rounded(values, max(1, digits - 1 - math.floor(math.log10(smallest)))), digits)
    width = max(map(len, shown), default=0)
    return [cell if cell == "NA" else cell.rjust(width) for cell in shown]


def rounded(values: Iterable[float], decimals: int) -> list[str]:
    return ["NA" if math.isnan(value) else f"{round(value, decimals) + 0.0:.{max(decimals, 0)}f}" for value in values]


def p_values(values: Sequence[Cell], digits: int) -> list[str]:
    """Small and ordinary values are formatted apart, and those below the machine's precision become a bound."""
    shown = ["NA" if value is None else "NaN" for value in values]
    known = [(i, value) for i, value in enumerate(values) if value is not None and value >= SMALLEST_P]
    limit, width = 1e-4 if digits > 1 else 1e-3, 0
    for group in ([item for item in known if item[1] >= limit], [item for item in known if item[1] < limit]):
        if group:
            for (i, _), text in zip(group, format_numbers([value for _, value in group], digits)):
                shown[i], width = text, max(width, len(text))
    if tiny := [i for i, value in enumerate(values) if value is not None and value < SMALLEST_P]:
        digits = max(1, digits - 2)
        if width and digits > 1 and digits + 6 > width:
            digits = max(1, width - 7)
        bound = ("<" if digits == 1 and width <= 6 else "< ") + format_number(SMALLEST_P, digits)
        for i in tiny:
            shown[i] = bound
    return shown


def stars(p: Cell) -> str:
    if p is None or not p <= 0.1:
        return ""
    return "***" if p <= 0.001 else "**" if p <= 0.01 else "*" if p <= 0.05 else "."


def vector(names: Sequence[str], shown: Sequence[str], *, wide: bool = False) -> Grid:
    return Grid(names, [[cell] for cell in shown], "r" * len(names), "coefficients" if wide else "vector")


def wrapped(code: str, cutoff: int = 60) -> str:
    """A formula or call broken as R breaks it: at the first operator or comma past the cutoff."""
    if len(code.encode()) <= cutoff:
        return code
    lines = [""]
    for piece in BREAKABLE.findall(code):
        if len(lines[-1].encode()) > cutoff:
            lines.append("    ")
        lines[-1] += piece
    return "\n".join(lines)
