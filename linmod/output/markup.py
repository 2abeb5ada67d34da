"""What HTML, Markdown and LaTeX share: a document's lines gathered into paragraphs, without the spacing of text."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from linmod.output.document import Document, Grid, Heading, Verbatim

WIDEST_VECTOR, FIGURE_SPACE = 7, "\N{FIGURE SPACE}"


class Paragraph(NamedTuple):
    lines: list[str]
    code: bool


def sections(document: Document) -> Iterator[Heading | Paragraph | Grid]:
    for kind, run in itertools.groupby(document, lambda block: type(block) if block not in ("", "---") else None):
        blocks = list(run)
        if kind in (str, Verbatim):
            lines = [one_line(block.text if isinstance(block, Verbatim) else str(block)) for block in blocks]
            yield Paragraph(lines, kind is Verbatim)
            continue
        for block in blocks:
            if isinstance(block, Heading):
                yield Heading(one_line(block.text))
            elif isinstance(block, Grid) and block.columns:
                yield _tidy(block)


def one_line(text: str) -> str:
    return " ".join(text.split())


def _tidy(table: Grid) -> Grid:
    """A long named vector, which text wraps, stands upright."""
    if table.layout in ("vector", "coefficients") and len(table.headers) > WIDEST_VECTOR:
        table = Grid(["", ""], [table.headers, [column[0] for column in table.columns]], "lr")
    columns = [
        list(map(_padded if side == "r" else one_line, cells)) for cells, side in zip(table.columns, table.align)
    ]
    return table._replace(columns=columns)


def _padded(cell: str) -> str:
    """Spaces that line digits up, as before a missing star, become as wide as a digit."""
    return re.sub(r"\s{2,}|\s$", lambda gap: FIGURE_SPACE * len(gap[0]), cell.lstrip().replace("\n", " "))
