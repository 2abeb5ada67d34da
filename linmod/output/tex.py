"""Equations as TeX that needs no package, and so reads the same in LaTeX, MathJax and KaTeX."""

import re
import unicodedata

from linmod.output.equations import Expression, Fraction, Matrix, Root
from linmod.output.markup import Formulas

COMMANDS = {"−": "-", "≠": r"\neq", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "∂": r"\partial", "√": r"\surd"}
COMMANDS |= {"∞": r"\infty", "‖": r"\|", "′": "'", "∈": r"\in", "∑": r"\sum", "ς": r"\varsigma"}
GREEK = """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi
psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""
COMMANDS |= {letter: "\\" + name for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", GREEK.split())}
COMMANDS |= {"⋯": r"\cdots", "⋮": r"\vdots", "⋱": r"\ddots"}
SIGNS = COMMANDS | {"×": r"\times"}
ACCENTS = {"\N{COMBINING CIRCUMFLEX ACCENT}": r"\hat", "\N{COMBINING MACRON}": r"\bar"}
GAP = r" \\ & & \\[-1.5ex]" + "\n"  # a short empty row, since a tall matrix would swallow a plain skip
TOKEN = re.compile(
    rf"""(?P<number>[0-9]+(?:[.,][0-9]+)?)(?:e(?P<power>[-+][0-9]+))?
    |(?P<accented>.[{"".join(ACCENTS)}])
    |(?P<word>[A-Za-z]{{3,}})  # two letters are a product
    |(?P<below>[₀-₉ᵢⱼ]+)
    |(?P<above>[⁻¹²]+)
    |.""",
    re.VERBOSE,
)


def as_tex(formulas: Formulas) -> str:
    """The lines stand one above the other, with their first equals signs in line."""
    lines = [
        rf"\displaystyle {_tex(name)} & = & \displaystyle {' = '.join(map(_tex, sides))}"
        for name, sides in formulas.lines
    ]
    return "\n".join([r"\begin{array}{rcl}", GAP.join(lines), r"\end{array}"])


def _tex(expression: Expression) -> str:
    match expression:
        case str():
            return TOKEN.sub(_token, unicodedata.normalize("NFD", expression))
        case Fraction(top, bottom):
            return rf"\frac{{{_tex(top)}}}{{{_tex(bottom)}}}"
        case Root(inside):
            return rf"\sqrt{{{_tex(inside)}}}"
        case Matrix(rows):
            cells = r" \\ ".join(" & ".join(map(_tex, row)) for row in rows)
            return rf"\left(\begin{{array}}{{{'r' * len(rows[0])}}} {cells} \end{{array}}\right)"
    return " ".join(map(_tex, expression))


def _token(found: re.Match[str]) -> str:
    text = found[0]
    if found["number"]:
        number = found["number"].replace(",", "{,}")  # or a space would follow a decimal comma
        return rf"{number}{{\cdot}}10^{{{int(found['power'])}}}" if found["power"] else number
    if found["accented"]:
        return f"{ACCENTS[text[1]]}{{{SIGNS.get(text[0], text[0])}}}"
    if found["word"]:
        return rf"\mathrm{{{text}}}"
    if found["below"] or found["above"]:
        plain = unicodedata.normalize("NFKC", text).replace("−", "-")
        return f"{'_' if found['below'] else '^'}{{{plain}}}"
    sign = SIGNS.get(text, text)
    return sign + " " * sign.startswith("\\")
