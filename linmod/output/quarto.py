"""Documents for Quarto, which takes the block that is written for its format.

From Markdown alone, its PDF would lose Greek letters, and its Word would break long numbers in narrow columns.
"""

import os

from linmod.output.document import Document
from linmod.output.html import as_html
from linmod.output.latex import as_latex
from linmod.output.markdown import as_markdown
from linmod.output.openxml import as_openxml

WRITERS = {"html": ("html", as_html), "latex": ("latex", as_latex), "docx": ("openxml", as_openxml)}


def as_notebook_markdown(document: Document) -> str:
    """Plain unless Quarto is running the code, so that a notebook does not store every table four more times."""
    if "QUARTO_DOCUMENT_PATH" not in os.environ:
        return as_markdown(document)
    blocks, others = [], as_markdown(document)
    for name, (language, write) in WRITERS.items():
        blocks.append(_when("visible", name, f"```{{={language}}}\n{write(document)}\n```"))
        others = _when("hidden", name, others)
    return "\n".join([*blocks, others])


def _when(shown: str, name: str, content: str) -> str:
    return f'::: {{.content-{shown} when-format="{name}"}}\n\n{content}\n\n:::\n'
