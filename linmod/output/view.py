"""How a report is to be shown: its style, its language, its digits and its decimal mark."""

import re
import string
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from linmod.output.catalogue import NO_BREAK, french

type Style = Literal["r", "sas"]
type Language = Literal["en", "fr"]
type DecimalMark = Literal[".", ","]

# The text of one number or of a few, with their brackets and stars.
FIGURES = re.compile(r"(?:[-−+<>()\[\],.*%\s]|\d(?:[eE][-−+]?\d)?|NaN|NA|Infty|Inf)++")
# Fields that take the user's names, which may only look like figures: a column can be called `1.5` or `Inf`.
NAME_FIELDS = {"name", "names", "x", "y", "var", "target", "effect", "by", "inner", "outer", "rows"}
PAIRED = re.compile(r"^,(?=\s+$|\s[^,.]*[=:]\s*$)")  # the comma in `F(2, 15)` and in `F = 2, p = 1`


class Phrase(NamedTuple):
    """Words that wait for a view to translate them. SAS's may differ from R's."""

    r: str
    sas: str | None = None


class AsIs(str):
    """The user's own text, such as a level, which stays as it is even if it looks like a number."""

    __slots__ = ()

    def __str__(self) -> str:
        return self


INTERCEPT = Phrase("(Intercept)")
NOT_NUMBERS = {word.r: word for word in (Phrase("NA"), Phrase("NaN"), Phrase("Inf"), Phrase("Infty"))}
NOT_NUMBERS |= {"nan": NOT_NUMBERS["NaN"], "inf": NOT_NUMBERS["Inf"]}  # as Python writes them


class View(NamedTuple):
    """Calling it translates a phrase, and fills it: `view("on {df} {df:degree|degrees}", df=3)`."""

    style: Style = "r"
    lang: Language = "en"
    digits: int | None = None  # significant digits in R's style; None is R's default for each table
    decimal: DecimalMark = "."

    @property
    def is_sas(self) -> bool:
        return self.style == "sas"

    @property
    def is_plain(self) -> bool:
        """Whether words and numbers are shown as the source writes them."""
        return self.lang == "en" and self.decimal == "."

    @property
    def separator(self) -> str:
        """Between the numbers of a list."""
        return f"{NO_BREAK}; " if self.decimal == "," else ", "

    def __call__(self, phrase: str | Phrase, /, **values: Any) -> str:
        if isinstance(phrase, Phrase):
            phrase = (self.is_sas and phrase.sas) or phrase.r
        if self.lang == "fr":
            phrase = french().get(phrase, phrase)
        elif self.decimal == "." and "|" not in phrase:
            return phrase.format(**values) if values else phrase
        if self.decimal == ",":
            phrase = re.sub(r"(?<=\d)\.(?=\d)", ",", phrase)
        return self._filled(phrase, values) if values else phrase

    def number(self, text: str) -> str:
        """Every number in a text that holds none of the user's names. Those of a list are then set apart by `;`."""
        if self.decimal == ",":
            text = re.sub(r"\.(?=\d)", ",", text.replace(", ", self.separator))
        if self.lang == "fr":
            text = re.sub(r"\b(?:NA|NaN|nan|Infty|Inf|inf)\b", lambda word: self(NOT_NUMBERS[word[0]]), text)
        return text

    def name[T](self, name: T) -> T | str:
        """A coefficient's. All but the intercept's come from the user."""
        is_intercept = isinstance(name, str) and name == INTERCEPT.r and not isinstance(name, AsIs)
        return self(INTERCEPT) if is_intercept else name

    def names(self, names: Iterable[str]) -> list[str]:
        return list(map(self.name, names))

    def _filled(self, phrase: str, values: dict[str, Any]) -> str:
        pieces, follows_number = [], False
        for words, field, spec, _ in string.Formatter().parse(phrase):
            text, is_number = ("", False) if field is None else self._field(field, values[field], spec or "")
            if follows_number and is_number and self.decimal == ",":
                words = PAIRED.sub(f"{NO_BREAK};", words)
            pieces += [words, text]
            follows_number = is_number
        return "".join(pieces)

    def _field(self, field: str, value: Any, spec: str) -> tuple[str, bool]:
        """Its text, and whether that is a number."""
        if "|" in spec:
            one, several = spec.split("|")
            return one if self._is_singular(value) else several, False
        text = format(value, spec)
        if isinstance(value, str) and (isinstance(value, AsIs) or field in NAME_FIELDS or not are_figures(text)):
            return format(self.name(value), spec), False
        if "," in spec and not self.is_plain:  # thousands
            text = text.replace(",", NO_BREAK)
        return self.number(text), True

    def _is_singular(self, count: Any) -> bool:
        """French has no plural below two."""
        size = abs(float("nan" if count == "NA" else count))
        return size < 2 if self.lang == "fr" else size == 1


def are_figures(text: str) -> bool:
    return not isinstance(text, AsIs) and FIGURES.fullmatch(text) is not None
