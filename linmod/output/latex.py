"""Documents as LaTeX that needs only the booktabs package."""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from linmod.output.document import Document, Grid, Heading
from linmod.output.markup import FIGURE_SPACE, Formulas, Section, column_lengths, panels, sections
from linmod.output.tex import COMMANDS, as_tex


class Font(NamedTuple):
    command: str
    character: float  # this width and the margin of a cell are in points
    margin: int


ROOMY, TIGHT = Font(r"\small", 4.8, 6), Font(r"\footnotesize", 4.3, 3)
SMALLEST = Font(r"\scriptsize", 3.8, 2)
PAGE_WIDTH, PAGE_ROWS = 345, 40  # in points and rows, for an article's page

ESCAPES = {sign: "\\" + sign for sign in "&%$#_{}"}
ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "ŷ": r"\^y"}
ESCAPES |= {sign: f"${command}$" for sign, command in (COMMANDS | {"«": r"\ll", "»": r"\gg"}).items()}
ESCAPES |= dict(zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ", "oABEZHIKMNOPTX"))
ESCAPES |= {FIGURE_SPACE: r"\enspace{}", "\N{NO-BREAK SPACE}": "~"}
IN_PDFLATEX = re.compile("(?![ÐðÞþĄąĘęĮįŲųĐđŊŋĦħĸĿŀŉŦŧ])[ -ž‘’“”–—…€‰]")  # with its default fonts
SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}


def as_latex(document: Document) -> str:
    return "\n\n".join(map(_section, sections(document))) + "\n"


def escape(text: str) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", text)))
    escaped = escaped.replace(f" {ESCAPES['~']} ", r" $\sim$ ")
    escaped = re.sub(r"^(?=\s*[\[*])", "{}", escaped)  # after \\ or a rule, these would be read as arguments
    return re.sub(r"-(?=-)", "-{}", re.sub(r"(?<![^\s(\[])-(?=\d)", "$-$", escaped))


@functools.cache
def _character(character: str) -> str:
    if script := SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        return f"{script}{{{escape(unicodedata.normalize('NFKC', character))}}}"
    if character in ESCAPES or not character.isprintable():
        return ESCAPES.get(character, " ")
    if IN_PDFLATEX.match(character):
        return character
    # Only XeLaTeX and LuaLaTeX have \Umathcode.
    return rf"\ifdefined\Umathcode {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"


def _section(section: Section) -> str:
    if isinstance(section, Grid):
        return "\n\n".join(_tabular(part) for part in _pages(section))
    if isinstance(section, Formulas):
        return _display(section)
    if isinstance(section, Heading):
        return rf"\medskip\noindent\textbf{{{escape(section.text)}}}\par\nopagebreak"
    lines = "\\\\\n".join(escape(line) for line in section.lines if line)
    font = r"\ttfamily" if section.code else ""
    return rf"\smallskip{{\raggedright{font} {lines}\par}}"


def _display(formulas: Formulas) -> str:
    """In the largest of the sizes that fits the page."""
    sizes = (r"\small", r"\scriptsize", r"\tiny")
    lines = [r"{\arraycolsep=3pt\def\equations{$" + as_tex(formulas) + "$}"]
    lines += [r"\setbox0=\hbox{" + sizes[0] + r"\equations}"]
    lines += [r"\ifdim\wd0>\linewidth\setbox0=\hbox{" + size + r"\equations}\fi" for size in sizes[1:]]
    return "%\n".join([*lines, r"\smallskip\centerline{\box0}\smallskip}"])


def _spare(lengths: Sequence[int], font: Font) -> float:
    return PAGE_WIDTH - sum(length * font.character + 2 * font.margin for length in lengths)


def _pages(table: Grid) -> Iterator[Grid]:
    """A table cut into parts that fit a page, each with the headers and the row labels."""
    for panel in panels(table, lambda lengths: _spare(lengths, TIGHT) >= 0):
        for start in range(0, max(len(table.columns[0]), 1), PAGE_ROWS):
            yield panel.rows(start, start + PAGE_ROWS)._replace(rules=tuple(row - start for row in table.rules))


def _tabular(table: Grid) -> str:
    whole, least = column_lengths(table, wrapped=False), column_lengths(table, wrapped=True)
    font = ROOMY if _spare(whole, ROOMY) >= 0 else TIGHT
    font = SMALLEST if _spare(least, font) < 0 and table.layout == "paper" else font
    wrapped = [short < long and _spare(whole, font) < 0 for short, long in zip(least, whole)]
    share = max(_spare(least, font), 0) / max(sum(wrapped), 1)
    boxes = [f"p{{{length * font.character + share:.0f}pt}}" for length in least]
    spec = "".join(box if wraps else side for box, side, wraps in zip(boxes, table.align, wrapped))

    def line(row: Sequence[str]) -> str:
        cells = [r"\raggedright " * long + _cell(cell, side) for cell, side, long in zip(row, table.align, wrapped)]
        return " & ".join(cells) + (r" \tabularnewline" if wrapped[-1] else r" \\")

    lines = [line(table.headers), r"\midrule"] if any(table.headers) else []
    for i, row in enumerate(zip(*table.columns)):
        lines += [line(row), *[r"\midrule"] * (i in table.rules)]
    opening = rf"\smallskip\noindent{{{font.command}\tabcolsep={font.margin}pt\begin{{tabular}}{{{spec}}}"
    return "\n".join([opening, r"\toprule", *lines, r"\bottomrule", r"\end{tabular}}\smallskip"])


def _cell(text: str, side: str) -> str:
    stack = r"\\".join(map(escape, text.split("\n")))
    return rf"\shortstack[{side}]{{{stack}}}" if "\n" in text else stack
