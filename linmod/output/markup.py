"""What HTML, Markdown and LaTeX share: a document's lines gathered into paragraphs, without the spacing of text."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from linmod.output.document import Document, Grid, Heading, Verbatim
from linmod.output.equations import Equation, Expression
from linmod.output.text_equations import in_lines

WIDEST_VECTOR, FIGURE_SPACE = 7, "\N{FIGURE SPACE}"

BREAKING_SPACES = re.compile(r"[^\S\N{NO-BREAK SPACE}]+")
NARROWEST = 12  # characters, for a column that is wrapped
WHOLE_TABLE = 9  # columns, up to which the table of a paper is never cut


class Paragraph(NamedTuple):
    lines: list[str]
    code: bool


class Formulas(NamedTuple):
    """Equations that follow one another. A line has a name, unless it goes on from the last, and what that equals."""

    lines: list[tuple[Expression, list[Expression]]]


type Section = Heading | Paragraph | Grid | Formulas


def sections(document: Document) -> Iterator[Section]:
    for kind, run in itertools.groupby(document, lambda block: type(block) if block not in ("", "---") else None):
        blocks = list(run)
        if kind in (str, Verbatim):
            lines = [one_line(block.text if isinstance(block, Verbatim) else str(block)) for block in blocks]
            yield Paragraph(lines, kind is Verbatim)
            continue
        if kind is Equation:
            yield Formulas([line for block in blocks if isinstance(block, Equation) for line in in_lines(block)])
        for block in blocks:
            if isinstance(block, Heading):
                yield Heading(one_line(block.text))
            elif isinstance(block, Grid) and block.columns:
                yield _tidy(block)


def one_line(text: str) -> str:
    """A space that must not break, as French has before a colon, stays what it is."""
    return BREAKING_SPACES.sub(" ", text).strip(" ")


def _tidy(table: Grid) -> Grid:
    """A long named vector, which text wraps, stands upright."""
    if table.layout in ("vector", "coefficients") and len(table.headers) > WIDEST_VECTOR:
        table = Grid(["", ""], [table.headers, [column[0] for column in table.columns]], "lr")
    if table.layout == "paper":
        table = table._replace(headers=list(map(one_line, table.headers)), align=table.align.replace("r", "c"))
    columns = [
        list(map(_padded if side == "r" else one_line, cells)) for cells, side in zip(table.columns, table.align)
    ]
    return table._replace(columns=columns)


def _padded(cell: str) -> str:
    """Spaces that line digits up, as before a missing star, become as wide as a digit."""
    return re.sub(r"\s{2,}|\s$", lambda gap: FIGURE_SPACE * len(gap[0]), cell.lstrip().replace("\n", " "))


def column_lengths(table: Grid, *, wrapped: bool) -> list[int]:
    """Of each column, in characters. A left-aligned one may be wrapped between its words."""
    lengths = []
    for header, cells, side in zip(table.headers, table.columns, table.align):
        lines = [*header.split("\n"), *cells]
        length = max(map(len, lines))
        if wrapped and side == "l" and length > NARROWEST:
            length = max(NARROWEST, *map(len, " ".join(lines).split()))
        lengths.append(length)
    return lengths


def panels(table: Grid, fits: Callable[[list[int]], bool]) -> Iterator[Grid]:
    """A table cut into parts whose columns' lengths fit a page, each with the row labels."""
    if table.layout == "paper" and len(table.headers) <= WHOLE_TABLE:
        yield table
        return
    lengths, parts = column_lengths(table, wrapped=True), [[0]]
    labels = [] if table.layout in ("vector", "coefficients") else [0]
    for j in range(1, len(lengths)):
        if len(parts[-1]) > 1 and table.headers[j] and not fits([lengths[i] for i in (*parts[-1], j)]):
            parts.append([*labels])
        parts[-1].append(j)
    for part in parts:
        headers, columns = [table.headers[j] for j in part], [table.columns[j] for j in part]
        yield table._replace(headers=headers, columns=columns, align="".join(table.align[j] for j in part))
