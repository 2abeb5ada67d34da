"""A Word file. Its tables come as XML, since python-docx has no call for rules or for a header that repeats."""

import copy
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from linmod.files import written_whole
from linmod.output.document import Document
from linmod.output.openxml import as_openxml


def write_word(document: Document, target: Any) -> None:
    """`target` may be a document of python-docx, to add to."""
    word = target if hasattr(target, "add_paragraph") else docx.Document()
    end = word.add_paragraph()._element
    for block in parse_xml(f"<w:body {nsdecls('w')}>{as_openxml(document)}</w:body>"):
        end.addprevious(copy.deepcopy(block))  # to move the block itself takes lxml a time quadratic in its size
    end.getparent().remove(end)
    if word is not target:
        word.core_properties.author = word.core_properties.comments = ""  # else they name python-docx
        with written_whole(target) as file:
            word.save(file)
