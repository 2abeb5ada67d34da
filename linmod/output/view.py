"""How a report is to be shown: its style, its language and its digits."""

import functools
from pathlib import Path
from typing import Any, Literal, NamedTuple
lazy import tomllib

type Style = Literal["r", "sas"]
type Language = Literal["en", "fr"]


class Phrase(NamedTuple):
    """Words that wait for a view to translate them. SAS's may differ from R's."""

    r: str
    sas: str | None = None


@functools.cache
def french() -> dict[str, str]:
    """The catalogue. A key is the English phrase as the source gives it to a view."""
    parts = (tomllib.loads(path.read_text("utf-8")) for path in Path(__file__).with_name("french").glob("*.toml"))
    return {phrase: text for part in parts for phrase, text in part.items()}


class View(NamedTuple):
    """Calling it translates a phrase: `view("on {df} degrees", df=3)`."""

    style: Style = "r"
    lang: Language = "en"
    digits: int | None = None  # significant digits in R's style; None is R's default for each table

    @property
    def is_sas(self) -> bool:
        return self.style == "sas"

    def __call__(self, phrase: str | Phrase, /, **values: Any) -> str:
        if isinstance(phrase, Phrase):
            phrase = (self.is_sas and phrase.sas) or phrase.r
        phrase = french().get(phrase, phrase) if self.lang == "fr" else phrase
        return phrase.format(**values) if values else phrase
