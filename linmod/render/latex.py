"""Documents as LaTeX that needs only the booktabs package."""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from linmod.render.document import Document, Heading, Table
from linmod.render.markup import Paragraph, sections

PAGE_WIDTH, PAGE_ROWS = 76, 40  # in characters and rows, for an article's page
PROSE_WIDTH = 36  # a column of longer cells is wrapped

ESCAPES = {sign: "\\" + sign for sign in "&%$#_{}"}
ESCAPES |= {sign: "{" + sign + "}" for sign in "[]*"}  # after \\ or a rule, these would be read as arguments
ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "ŷ": r"\^y"}
MATH = {"−": "-", "≠": r"\neq", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "∂": r"\partial", "√": r"\surd"}
MATH |= {"∞": r"\infty", "‖": r"\|", "′": "'", "«": r"\ll", "»": r"\gg", "∈": r"\in", "∑": r"\sum", "ς": r"\varsigma"}
GREEK = """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi
psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"""
MATH |= {letter: "\\" + name for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", GREEK.split())}
ESCAPES |= {sign: f"${command}$" for sign, command in MATH.items()}
ESCAPES |= dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX"))
SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}


def as_latex(document: Document) -> str:
    return "\n\n".join(map(_section, sections(document))) + "\n"


def escape(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return re.sub(r"-(?=-)", "-{}", re.sub(r"(?<!\S)-(?=\d)", "$-$", escaped))


@functools.cache
def _character(character: str) -> str:
    if script := SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        return f"{script}{{{escape(unicodedata.normalize('NFKC', character))}}}"
    return ESCAPES.get(character, character if character.isprintable() else " ")


def _section(section: Heading | Paragraph | Table) -> str:
    if isinstance(section, Table):
        return "\n\n".join(_tabular(part) for part in _pages(section))
    if isinstance(section, Heading):
        return rf"\medskip\noindent\textbf{{{escape(section.text)}}}\par\nopagebreak"
    lines = "\\\\\n".join(escape(line) for line in section.lines if line)
    font = r"\ttfamily" if section.code else ""
    return rf"\smallskip{{\raggedright{font} {lines}\par}}"


def _width(header: str, cells: Sequence[str]) -> int:
    return min(max(map(len, [header, *cells])), PROSE_WIDTH) + 2


def _pages(table: Table) -> Iterator[Table]:
    """A table cut into parts that fit a page, each with the headers and the row labels."""
    widths = [_width(header, cells) for header, cells in zip(table.headers, table.columns)]
    labels = [] if table.layout in ("vector", "coefficients") else [0]
    panels = [[0]]
    for j in range(1, len(widths)):
        if len(panels[-1]) > 1 and table.headers[j] and sum(widths[i] for i in panels[-1]) + widths[j] > PAGE_WIDTH:
            panels.append([*labels])
        panels[-1].append(j)
    for panel in panels:
        headers, align = [table.headers[j] for j in panel], "".join(table.align[j] for j in panel)
        for start in range(0, max(len(table.columns[0]), 1), PAGE_ROWS):
            columns = [table.columns[j][start : start + PAGE_ROWS] for j in panel]
            yield Table(headers, columns, align, rules=tuple(row - start for row in table.rules))


def _tabular(table: Table) -> str:
    wrapped = [any(len(cell) > PROSE_WIDTH for cell in column) for column in table.columns]
    spec = "".join(r"p{0.42\linewidth}" if long else side for side, long in zip(table.align, wrapped))

    def line(row: Sequence[str]) -> str:
        cells = [r"\raggedright " * long + escape(cell) for cell, long in zip(row, wrapped)]
        return " & ".join(cells) + (r" \tabularnewline" if wrapped[-1] else r" \\")

    lines = [line(table.headers), r"\midrule"] if any(table.headers) else []
    for i, row in enumerate(zip(*table.columns)):
        lines += [line(row), *[r"\midrule"] * (i in table.rules)]
    opening = rf"\smallskip\noindent{{\small\begin{{tabular}}{{{spec}}}"
    return "\n".join([opening, r"\toprule", *lines, r"\bottomrule", r"\end{tabular}}\smallskip"])
