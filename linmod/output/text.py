"""Documents as plain text."""

from collections.abc import Sequence

lazy from tabulate import DataRow, TableFormat, tabulate

from linmod.output.document import Document, Grid, Heading, Verbatim, text_width
from linmod.output.equations import Equation
from linmod.output.text_equations import drawn_equation

WIDTH = 80
FILLER = "\ue000"  # a space that tabulate does not strip


def as_text(document: Document) -> str:
    lines: list[str] = []
    width = 0  # of the next table, over which a heading is centred
    for block in reversed(document):
        if isinstance(block, Grid):
            drawn = _DRAW[block.layout](block)
            width = max(map(len, drawn), default=0)
            lines += reversed(drawn)
        elif isinstance(block, Equation):
            lines += reversed(drawn_equation(block))
        elif isinstance(block, Heading) and block.centred:
            lines.append(block.text.center(width).rstrip())
        else:
            lines.append(block.text if isinstance(block, Heading | Verbatim) else block)
    return "\n".join(reversed(lines))


def _padded(cells: Sequence[str], align: str) -> tuple[list[str], int]:
    if "".join(cells).isascii():
        width = max(map(len, cells))
        return [cell.ljust(width) for cell in cells] if align == "l" else [cell.rjust(width) for cell in cells], width
    width = max(map(text_width, cells))
    gaps = [" " * (width - text_width(cell)) for cell in cells]
    return [cell + gap if align == "l" else gap + cell for cell, gap in zip(cells, gaps)], width


def _matrix(table: Grid) -> list[str]:
    """Columns that do not fit continue below, with the row labels again."""
    padded = [_padded([header, *cells], side) for header, cells, side in zip(table.headers, table.columns, table.align)]
    labels, margin = padded[0]
    lines: list[str] = []
    panel, used = [labels], margin
    for cells, width in padded[1:]:
        if len(panel) > 1 and used + width + 1 >= WIDTH:
            lines += map(" ".join, zip(*panel))
            panel, used = [labels], margin
        panel.append(cells)
        used += width + 1
    return lines + [" ".join(row) for row in zip(*panel)]


def _vector(table: Grid) -> list[str]:
    gap, count = "  " if table.layout == "coefficients" else " ", len(table.headers)
    cells, width = _padded([*table.headers, *(column[0] for column in table.columns)], "r")
    step = max(WIDTH // (width + len(gap)), 1)
    parts = (cells[:count], cells[count:])
    return [gap.join(part[start : start + step]) + gap for start in range(0, count, step) for part in parts]


def _sas(table: Grid) -> list[str]:
    table = _with_flags_attached(table)
    # Headers go in as rows, because SAS aligns them at the bottom.
    stacks = [header.split("\n") for header in table.headers]
    height = max(map(len, stacks)) if any(table.headers) else 0
    top = list(zip(*([""] * (height - len(stack)) + stack for stack in stacks))) if height else []
    spaced = TableFormat(None, None, None, None, DataRow("", "   ", ""), DataRow("", "   ", ""), 0, None)
    sides = ["left" if side == "l" else "right" for side in table.align]
    rows = [*top, *zip(*table.columns)]
    lines = tabulate(rows, tablefmt=spaced, colalign=sides, disable_numparse=True).split("\n") if rows else []
    lines = [line.replace(FILLER, " ").rstrip() for line in lines]
    for row in sorted(table.rules, reverse=True):
        lines.insert(height + row + 1, "-" * max(map(len, lines)))
    return [*lines[:height], "", *lines[height:]] if height else lines


def _with_flags_attached(table: Grid) -> Grid:
    """A column of marks, such as `B` or `*`, follows its numbers at one space."""
    headers = list(table.headers)
    columns = list(table.columns)
    align = list(table.align)
    for i in reversed(range(1, len(columns) if any(headers) else 0)):
        if not headers[i] and align[i - 1 : i + 1] == ["r", "l"]:
            width = 1 + max(map(len, columns[i]), default=0)
            columns[i - 1] = [
                cell + f" {flag}".rstrip().ljust(width, FILLER) for cell, flag in zip(*columns[i - 1 : i + 1])
            ]
            headers[i - 1] = "\n".join(line + FILLER * width for line in headers[i - 1].split("\n"))
            del headers[i], columns[i], align[i]
    return table._replace(headers=headers, columns=columns, align="".join(align))


_DRAW = {"r": _matrix, "paper": _matrix, "vector": _vector, "coefficients": _vector, "sas": _sas}
