"""Statements about the mean, written as sums."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction

from linmod.analyses.explain.statements import Slope, Sum
from linmod.digits import format_number
from linmod.output import View, prose
from linmod.output.document import GLUE

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


MOST_PIECES = 16
SAME_FRACTION = 1e-9  # fractions with small denominators lie much further apart


def beta(j: int) -> str:
    return "β" + str(j).translate(SUBSCRIPTS)


def signed_sum(pieces: Iterable[tuple[float, str]], view: View, digits: int | None = None) -> str:
    """Such as "a − 1/3 b". Weights are exact fractions where they can be, unless digits are asked for."""
    text = ""
    for weight, name in pieces:
        size = format_number(abs(weight), digits) if digits else _fraction(abs(weight))
        size = view.number(size)
        text += (" − " if weight < 0 else " + ") + (name if size == "1" and name else f"{size} {name}".rstrip())
    return ("−" + text[3:] if text.startswith(" −") else text[3:]) or "0"


def _fraction(value: float) -> str:
    near = Fraction(value).limit_denominator(100)
    return str(near) if abs(near - value) <= SAME_FRACTION * value else format_number(value, 4)


def mean_sum(means: Sum, slopes: Sequence[Slope], view: View) -> str:
    order = str(len(slopes)).translate(SUPERSCRIPTS) if len(slopes) > 1 else ""
    below = "".join(f"∂{{{x.name}}}" if x.curve else f"∂{x.name}" for x in slopes)
    symbol = f"∂{order}μ/{below}" if slopes else "μ"
    pieces = []
    for weight, cell in means[:MOST_PIECES]:
        where = ", ".join(f"{factor}={'·' if level is None else level}" for factor, level in cell.items())
        pieces.append((weight, f"{symbol}[{where}]" if where else symbol))
    return signed_sum(pieces, view) + " …" * (len(means) > MOST_PIECES)


def curve_note(slopes: Iterable[Slope], view: View) -> list[str]:
    note = view(
        "A column in braces is varied as if the other columns could stay fixed, so its ∂ is not the curve's slope."
    )
    return [note] * any(x.curve for x in slopes)


def equation(text: str) -> str:
    """Indented, and broken only before a sign."""
    return prose(re.sub(r" (?![+−=] )", GLUE, text), "    ")
