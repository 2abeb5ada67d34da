"""Documents in Word, with real tables that are ruled as a journal's."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt

from linmod.files import written_whole
from linmod.output.document import Document, Grid, Heading
from linmod.output.markup import Paragraph, column_lengths, panels, sections

SIZE = 10  # points, for tables and notes
CHARACTER, MARGIN, PAGE_WIDTH = 115, 100, 8640  # in twentieths of a point
SIDES = {"l": "left", "c": "center", "r": "right"}
SPACING = '<w:spacing w:before="20" w:after="20" w:line="240" w:lineRule="auto"/>'
NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def write_word(document: Document, target: Any) -> None:
    if hasattr(target, "add_paragraph"):
        return _add(target, document)
    word = docx.Document()
    word.core_properties.author = word.core_properties.comments = ""  # else they name python-docx
    _add(word, document)
    with written_whole(target) as file:
        word.save(file)


def _add(word: Any, document: Document) -> None:
    after_table = False  # Word would join two tables that touch
    for section in sections(document):
        if not isinstance(section, Grid):
            _paragraph(word, section)
            after_table = False
            continue
        for part in panels(section, lambda lengths: sum(map(_width, lengths)) <= PAGE_WIDTH):
            if after_table:
                word.add_paragraph().paragraph_format.space_after = Pt(0)
            empty = word.add_table(0, 0)._element
            empty.getparent().replace(empty, parse_xml(_table(part)))
            after_table = True
    if after_table:
        word.add_paragraph()


def _paragraph(word: Any, section: Heading | Paragraph) -> None:
    is_title = isinstance(section, Heading)
    text = section.text if isinstance(section, Heading) else "\n".join(section.lines)
    paragraph = word.add_paragraph()
    layout, font = paragraph.paragraph_format, paragraph.add_run(NOT_IN_XML.sub(" ", text)).font
    layout.space_before, layout.space_after, layout.keep_with_next = Pt(10 if is_title else 4), Pt(4), is_title
    font.bold, font.size = is_title, Pt(SIZE + is_title)
    if isinstance(section, Paragraph) and section.code:
        font.name = "Courier New"


def _width(length: int) -> int:
    return length * CHARACTER + 2 * MARGIN


def _table(table: Grid) -> str:
    """As XML: python-docx has no call for rules or for a header that repeats, and takes seconds on a long listing."""
    widths = list(map(_width, column_lengths(table, wrapped=False)))
    if (excess := sum(widths) - PAGE_WIDTH) > 0:  # which the labels give up, by wrapping
        least = list(map(_width, column_lengths(table, wrapped=True)))
        share = min(excess / max(sum(widths) - sum(least), 1), 1)
        widths = [round(whole - share * (whole - short)) for whole, short in zip(widths, least)]

    def row(cells: Sequence[str], ruled: bool, settings: str = "") -> str:
        content = "".join(_cell(*cell, ruled) for cell in zip(cells, table.align, widths))
        return f"<w:tr><w:trPr><w:cantSplit/>{settings}</w:trPr>{content}</w:tr>"

    rows = [row(table.headers, True, "<w:tblHeader/>")] if any(table.headers) else []
    rows += [row(cells, i in table.rules) for i, cells in enumerate(zip(*table.columns))]
    margins = "".join(f'<w:{side} w:w="{MARGIN}" w:type="dxa"/>' for side in ("left", "right"))
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="0" w:type="auto"/>'
        f"<w:tblBorders>{_rule('top', 10)}{_rule('bottom', 10)}</w:tblBorders><w:tblCellMar>{margins}</w:tblCellMar>"
        f"</w:tblPr><w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _rule(side: str, eighths: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="0" w:color="auto"/>'


def _cell(text: str, side: str, width: int, ruled: bool) -> str:
    lines = [f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in NOT_IN_XML.sub(" ", text).split("\n")]
    rule = f"<w:tcBorders>{_rule('bottom', 4)}</w:tcBorders>" * ruled
    return (
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{rule}<w:vAlign w:val="bottom"/></w:tcPr>'
        f'<w:p><w:pPr>{SPACING}<w:jc w:val="{SIDES[side]}"/></w:pPr>'
        f'<w:r><w:rPr><w:sz w:val="{2 * SIZE}"/></w:rPr>{"<w:br/>".join(lines)}</w:r></w:p></w:tc>'
    )
