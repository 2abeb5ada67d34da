"""Documents as Markdown that reads the same in GitHub and in Pandoc."""

import html
import re

from linmod.output.document import Document, Grid, Heading
from linmod.output.markup import Formulas, Section, one_line, sections
from linmod.output.tex import as_tex

# With those of Pandoc, which makes citations, superscripts, curly quotes and dashes.
SPECIAL = re.compile(r"""[\\`*_\[\]|~$@^{"]|\B'|'\B|-(?=-)|\.(?=\.\.)""")
CODE = "    "
SIDES = {"l": "<", "c": "^", "r": ">"}
EMOJI = re.compile(r":(?=[a-z0-9_+-]+:)")
OPENS_A_BLOCK = re.compile(r"^(\w+(?=[.)] )|Table(?=:)|(?=[-+#=:(%]))")


def as_markdown(document: Document) -> str:
    parts = list(sections(document))
    typeset = any(isinstance(part, Formulas) for part in parts)
    return "\n\n".join(map(_beside_formulas if typeset else _section, parts)) + "\n"


def _beside_formulas(section: Section) -> str:
    """Jupyter looks for TeX after it has read the escapes, but never across a tag."""
    text = _section(section)
    if isinstance(section, Formulas) or text.startswith(CODE):
        return text
    return re.sub(r"\\[$\\]", r"<span>\g<0></span>", text)


def escape(text: str) -> str:
    # GitHub draws the :b: of a:b:c as an emoji, backslash or not. A space of no width parts it.
    text = EMOJI.sub(":&#8203;", html.escape(text, quote=False))
    return SPECIAL.sub(r"\\\g<0>", text)


def _section(section: Section) -> str:
    if isinstance(section, Grid):
        return _table(section)
    if isinstance(section, Formulas):
        return f"$$\n{as_tex(section)}\n$$"
    if isinstance(section, Heading):
        return f"**{escape(section.text)}**"
    if section.code and not any("{{" in line for line in section.lines):  # Quarto runs its shortcodes even in code
        return "\n".join(CODE + line for line in section.lines)
    return "  \n".join(OPENS_A_BLOCK.sub(r"\1\\", escape(line)) for line in section.lines)


def _table(table: Grid) -> str:
    columns = []
    for header, cells, side in zip(table.headers, table.columns, table.align):
        texts = [escape(text) for text in (one_line(header), *cells)]
        width = max(3, *map(len, texts))
        padded = [format(text, f"{SIDES[side]}{width}") for text in texts]
        rule = ("-" if side == "r" else ":") + "-" * (width - 2) + ("-" if side == "l" else ":")
        columns.append([padded[0], rule, *padded[1:]])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns))
