"""Documents as HTML. No colour is set, so a page's light or dark theme shows through."""

from collections.abc import Sequence
from html import escape

from linmod.output.document import Document, Grid, Heading
from linmod.output.equations import Expression, Fraction, Matrix, Root
from linmod.output.markup import Formulas, Section, sections

STYLE = (
    "<style>"
    ".linmod{overflow-x:auto}"
    "div.linmod p{margin:.5em 0;text-align:left}"
    "div.linmod table{border-collapse:collapse;margin:.4em 0 .9em;width:auto;table-layout:auto;color:inherit;"
    "border-block:1.5px solid;font-variant-numeric:tabular-nums}"
    ".linmod td,.linmod th{padding:.2em .7em;text-align:right;vertical-align:bottom}"
    ".linmod td:not([style]){white-space:nowrap}"
    ".linmod thead,.linmod .rule{border-bottom:1px solid}"
    "</style>"
)
SIDES = {"l": ' style="text-align:left"', "c": ' style="text-align:center;white-space:nowrap"', "r": ""}
# Jupyter would otherwise typeset whatever stands between two dollar signs in a name.
CLASSES = "linmod tex2jax_ignore mathjax_ignore"


def as_html(document: Document) -> str:
    return "\n".join([f'<div class="{CLASSES}">', STYLE, *map(_section, sections(document)), "</div>"])


def _section(section: Section) -> str:
    if isinstance(section, Grid):
        return _table(section)
    if isinstance(section, Formulas):
        return "\n".join(_equation(name, sides) for name, sides in section.lines)
    if isinstance(section, Heading):
        return f"<p><strong>{escape(section.text)}</strong></p>"
    lines = [f"<code>{escape(line)}</code>" if section.code else escape(line) for line in section.lines]
    return f"<p>{'<br>'.join(lines)}</p>"


def _equation(name: Expression, sides: list[Expression]) -> str:
    """As MathML, which a browser typesets without a script."""
    content = _math([name, *(["=", side] for side in sides)])
    return f'<p style="margin-left:2em"><math displaystyle="true">{content}</math></p>'


def _math(expression: Expression) -> str:
    match expression:
        case "=" | "−":
            return f"<mo>{expression}</mo>"
        case str():
            return f'<mn style="font-family:serif;padding:0 .1em">{escape(expression)}</mn>'
        case Fraction(top, bottom):
            return f"<mfrac>{_math(top)}{_math(bottom)}</mfrac>"
        case Root(inside):
            return f"<msqrt>{_math(inside)}</msqrt>"
        case Matrix(rows):
            cells = ("".join(f"<mtd>{_math(cell)}</mtd>" for cell in row) for row in rows)
            return f"<mrow><mo>(</mo><mtable>{''.join(f'<mtr>{row}</mtr>' for row in cells)}</mtable><mo>)</mo></mrow>"
    return f"<mrow>{''.join(map(_math, expression))}</mrow>"


def _table(table: Grid) -> str:
    # An inline style survives in notebooks that are not trusted, where the style sheet is removed.
    sides = [SIDES[side] for side in table.align]

    def cells(tag: str, row: Sequence[str]) -> str:
        return "".join(f"<{tag}{side}>{escape(cell)}</{tag}>" for cell, side in zip(row, sides)).replace("\n", "<br>")

    head = [f"<thead><tr>{cells('th', table.headers)}</tr></thead>"] if any(table.headers) else []
    body = [
        ('<tr class="rule">' if i in table.rules else "<tr>") + cells("td", row) + "</tr>"
        for i, row in enumerate(zip(*table.columns))
    ]
    return "\n".join(["<table>", *head, "<tbody>", *body, "</tbody>", "</table>"])
