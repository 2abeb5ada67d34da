"""Documents as the XML of Word, with real tables that are ruled as a journal's."""

import re
from collections.abc import Sequence
from html import escape

from linmod.output.document import Document, Grid, Heading
from linmod.output.equations import Expression, Fraction, Matrix, Root
from linmod.output.markup import Formulas, Paragraph, column_lengths, panels, sections

SIZE, SMALLEST = 10, 7  # points, for tables and notes
CHARACTER, MARGIN, PAGE_WIDTH = 128, 80, 8640  # in twentieths of a point
SIDES = {"l": "left", "c": "center", "r": "right"}
SPACING = '<w:spacing w:before="20" w:after="20" w:line="240" w:lineRule="auto"/>'
MATH = "http://schemas.openxmlformats.org/officeDocument/2006/math"
NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")

GAP = '<w:p><w:pPr><w:spacing w:before="0" w:after="0"/></w:pPr></w:p>'  # Word would join two tables that touch


def as_openxml(document: Document) -> str:
    parts: list[str] = []
    for section in sections(document):
        if isinstance(section, Grid):
            parts += map(_table, panels(section, _fits))
        elif isinstance(section, Formulas):
            parts += [_equation(name, sides) for name, sides in section.lines]
        else:
            parts.append(_paragraph(section))
    return "".join(parts).replace("</w:tbl><w:tbl>", f"</w:tbl>{GAP}<w:tbl>") + GAP


def _paragraph(section: Heading | Paragraph) -> str:
    if isinstance(section, Heading):
        title = _run(section.text, "<w:b/>", SIZE + 1)
        return f'<w:p><w:pPr><w:keepNext/><w:spacing w:before="200" w:after="80"/></w:pPr>{title}</w:p>'
    text = _run("\n".join(section.lines), '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>' * section.code)
    return f'<w:p><w:pPr><w:spacing w:before="80" w:after="80"/><w:jc w:val="left"/></w:pPr>{text}</w:p>'


def _equation(name: Expression, sides: list[Expression]) -> str:
    content = _math([name, *([" = ", side] for side in sides)])
    settings = '<m:oMathParaPr><m:jc m:val="left"/></m:oMathParaPr>'
    return f'<w:p><m:oMathPara xmlns:m="{MATH}">{settings}<m:oMath>{content}</m:oMath></m:oMathPara></w:p>'


def _math(expression: Expression) -> str:
    match expression:
        case str():
            return f'<m:r><m:rPr><m:nor/></m:rPr><m:t xml:space="preserve">{escape(expression)}</m:t></m:r>'
        case Fraction(top, bottom):
            return f"<m:f><m:num>{_math(top)}</m:num><m:den>{_math(bottom)}</m:den></m:f>"
        case Root(inside):
            return f'<m:rad><m:radPr><m:degHide m:val="1"/></m:radPr><m:deg/><m:e>{_math(inside)}</m:e></m:rad>'
        case Matrix(rows):
            cells = ("".join(f"<m:e>{_math(cell)}</m:e>" for cell in row) for row in rows)
            return f"<m:d><m:e><m:m>{''.join(f'<m:mr>{row}</m:mr>' for row in cells)}</m:m></m:e></m:d>"
    return "".join(map(_math, expression))


def _run(text: str, font: str = "", size: int = SIZE) -> str:
    lines = [f"<w:t>{escape(line)}</w:t>" for line in NOT_IN_XML.sub(" ", text).split("\n")]
    return f'<w:r><w:rPr>{font}<w:sz w:val="{2 * size}"/></w:rPr>{"<w:br/>".join(lines)}</w:r>'


def _width(length: int) -> int:
    """With one character to spare, for wide capitals."""
    return (length + 1) * CHARACTER + 2 * MARGIN


def _fits(lengths: list[int]) -> bool:
    return sum(map(_width, lengths)) * SMALLEST <= PAGE_WIDTH * SIZE


def _table(table: Grid) -> str:
    """To fit the page, the labels wrap; and if that is not enough, everything shrinks."""
    whole, least = (list(map(_width, column_lengths(table, wrapped=wrapped))) for wrapped in (False, True))
    share = min(max(sum(whole) - PAGE_WIDTH, 0) / max(sum(whole) - sum(least), 1), 1)
    size = max(min(SIZE * PAGE_WIDTH // sum(least), SIZE), SMALLEST)
    widths = [round((long - share * (long - short)) * size / SIZE) for long, short in zip(whole, least)]

    def row(cells: Sequence[str], ruled: bool, settings: str = "") -> str:
        content = "".join(_cell(*cell, ruled, size) for cell in zip(cells, table.align, widths))
        return f"<w:tr><w:trPr><w:cantSplit/>{settings}</w:trPr>{content}</w:tr>"

    rows = [row(table.headers, True, "<w:tblHeader/>")] if any(table.headers) else []
    rows += [row(cells, i in table.rules) for i, cells in enumerate(zip(*table.columns))]
    margins = "".join(f'<w:{side} w:w="{MARGIN}" w:type="dxa"/>' for side in ("left", "right"))
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblW w:w="0" w:type="auto"/>'
        f"<w:tblBorders>{_rule('top', 10)}{_rule('bottom', 10)}</w:tblBorders><w:tblCellMar>{margins}</w:tblCellMar>"
        f"</w:tblPr><w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _rule(side: str, eighths: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="0" w:color="auto"/>'


def _cell(text: str, side: str, width: int, ruled: bool, size: int) -> str:
    rule = f"<w:tcBorders>{_rule('bottom', 4)}</w:tcBorders>" * ruled
    return (
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{rule}<w:vAlign w:val="bottom"/></w:tcPr>'
        f'<w:p><w:pPr>{SPACING}<w:jc w:val="{SIDES[side]}"/><w:rPr><w:sz w:val="{2 * size}"/></w:rPr></w:pPr>'
        f"{_run(text, size=size)}</w:p></w:tc>"
    )
