"""The one model of a report's layout, from which text, HTML, LaTeX and Markdown are all written."""

import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from linmod.output.equations import Equation


class Heading(NamedTuple):
    text: str
    centred: bool = False  # over the next table, as SAS does


class Verbatim(NamedTuple):
    """Code, such as a formula, whose line breaks matter only in text."""

    text: str


class Grid(NamedTuple):
    """A table whose cells are formatted, and never escaped.

    `layout` is how text draws it: "r" as R prints a matrix, wrapped at 80 columns; "vector" and "coefficients" as R
    prints a named vector, one or two spaces apart; "sas" in SAS's manner, where a header may have several lines.
    "paper" is as "r" in text, and elsewhere has its figures centred.
    """

    headers: Sequence[str]  # all empty for a table without a header
    columns: Sequence[Sequence[str]]
    align: str  # "l" or "r" for each column; "l" columns at the start are the row labels
    layout: Literal["r", "vector", "coefficients", "sas", "paper"] = "r"
    rules: tuple[int, ...] = ()  # rows that have a line under them

    def rows(self, start: int, stop: int) -> Grid:
        """A part of a table, whose parts then have the same decimals."""
        return self._replace(columns=[column[start:stop] for column in self.columns])


type Block = str | Heading | Verbatim | Grid | Equation  # a str is a line of prose; an empty one separates paragraphs
type Document = list[Block]

GLUE = "\ue001"  # stands for a plain space at which no line may end


def wrapped(text: str, width: int, *, break_words: bool = False) -> list[str]:
    """In lines, none of which ends within `x = 1`."""
    text = text.replace(" = ", f"{GLUE}={GLUE}")
    lines = textwrap.wrap(text, width, break_long_words=break_words, break_on_hyphens=break_words)
    return [line.replace(GLUE, " ") for line in lines]


def prose(text: str, indent: str = "") -> str:
    """One line of a document, broken for text only."""
    return "\n".join(indent + line for line in wrapped(text, 100 - len(indent)))


def few(names: Any, most: int = 6, separator: str = ", ") -> str:
    return separator.join(names[:most]) + (f"{separator}… ({len(names)})" if len(names) > most else "")


def text_width(text: str) -> int:
    """In the cells of a console."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
