"""Text for a console or a pipe that cannot take all of Unicode. There R too falls back on plain quotes."""

import sys
import unicodedata

from linmod.output.document import Block, Document, Grid, Heading, Verbatim
from linmod.output.equations import Equation
from linmod.output.text_equations import drawn_equation

SIGNS = {"‘": "'", "’": "'", "“": '"', "”": '"', "«": '"', "»": '"', "−": "-", "–": "-", "—": "-", "×": "*", "·": "*"}
SIGNS |= {"≠": "!=", "≤": "<=", "≥": ">=", "±": "+/-", "²": "^2", "³": "^3", "√": "sqrt", "œ": "oe", "Σ": "sum"}
SIGNS |= {"′": "'", "⁻": "^-", "∑": "sum", "∞": "Inf", "⋯": "...", "⋮": ":", "⋱": "..."}
SIGNS |= {"ŷ": "y_hat", "ȳ": "y_bar", "\N{COMBINING CIRCUMFLEX ACCENT}": "_hat"}


def printable(document: Document) -> Document:
    """Cells change before they are laid out, so that columns stay in line."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return document if encoding.lower().startswith("utf") else [_block(block, encoding) for block in document]


def _block(block: Block, encoding: str) -> Block:
    if isinstance(block, Grid):
        headers, *columns = ([encodable(cell, encoding) for cell in cells] for cells in (block.headers, *block.columns))
        return block._replace(headers=headers, columns=columns)
    if isinstance(block, Equation):
        lines = drawn_equation(block.with_numbers(lambda text: encodable(text, encoding)))
        return Verbatim(encodable("\n".join(lines), encoding))  # for the signs that drawing adds
    if isinstance(block, Heading | Verbatim):
        return block._replace(text=encodable(block.text, encoding))
    return encodable(block, encoding)


def encodable(text: str, encoding: str) -> str:
    return "".join(letter if letter.encode(encoding, "ignore") else _stand_in(letter) for letter in text)


def _stand_in(letter: str) -> str:
    """A sign's usual spelling, a Greek letter's name, a letter without its accent, or else the letter's code."""
    name = unicodedata.name(letter, "")
    if letter in SIGNS:
        return SIGNS[letter]
    if name.startswith("GREEK SMALL LETTER"):
        return name.split()[3].lower().replace("lamda", "lambda")
    plain = unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode()
    return plain or ("" if unicodedata.combining(letter) else letter.encode("ascii", "backslashreplace").decode())
