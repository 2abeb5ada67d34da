"""The one model of a report's layout, from which text, HTML, LaTeX and Markdown are all written."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple
lazy import tomllib


class Heading(NamedTuple):
    text: str
    centred: bool = False  # over the next table, as SAS does


class Verbatim(NamedTuple):
    """Code, such as a formula, whose line breaks matter only in text."""

    text: str


class Table(NamedTuple):
    """Cells are already formatted, and never escaped.

    `layout` is how text draws it: "r" as R prints a matrix, wrapped at 80 columns; "vector" and "coefficients" as R
    prints a named vector, one or two spaces apart; "sas" in SAS's manner, where a header may have several lines.
    """

    headers: Sequence[str]  # all empty for a table without a header
    columns: Sequence[Sequence[str]]
    align: str  # "l" or "r" for each column; "l" columns at the start are the row labels
    layout: Literal["r", "vector", "coefficients", "sas"] = "r"
    rules: tuple[int, ...] = ()  # rows that have a line under them


type Block = str | Heading | Verbatim | Table  # a str is a line of prose; an empty one separates paragraphs
type Document = list[Block]


@functools.cache
def french() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("french.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class View:
    """How a report is to be shown. Calling it translates a phrase: `view("on {df} degrees", df=3)`."""

    style: str = "r"
    lang: str = "en"
    digits: int | None = None  # significant digits in R's style; None is R's default for each table

    def __call__(self, phrase: str, /, **values: Any) -> str:
        phrase = french().get(phrase, phrase) if self.lang == "fr" else phrase
        return phrase.format(**values) if values else phrase
