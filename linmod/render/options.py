"""The defaults for how reports are shown."""

from dataclasses import dataclass, replace
from typing import Self

from linmod.errors import check_choice, check_count, public
from linmod.render.document import View

STYLES, LANGUAGES = ("r", "sas"), ("en", "fr")
UNCHANGED = sentinel("UNCHANGED")

_default = View()


def make_view(style: str | None = None, lang: str | None = None, digits: int | None = None) -> View:
    """The view that a call asks for, with the defaults where it is silent."""
    return restyled(_default, style, lang, digits)


def restyled(view: View, style: str | None, lang: str | None, digits: int | None) -> View:
    if style is not None:
        style = style.lower() if isinstance(style, str) else style
        check_choice("style", style, STYLES)
    if lang is not None:
        check_choice("lang", lang, LANGUAGES)
    if digits is not None:
        check_count("digits", digits, 1, 15)
    return View(style or view.style, lang or view.lang, digits or view.digits)


@dataclass(frozen=True, repr=False)
class Options:
    """The defaults in force. At the end of a `with` block, it brings the earlier ones back."""

    style: str
    lang: str
    digits: int | None
    _earlier: View

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        global _default
        _default = self._earlier

    def __repr__(self) -> str:
        return f"options(style={self.style!r}, lang={self.lang!r}, digits={self.digits})"


@public
def options(
    *, style: str | None = None, lang: str | None = None, digits: int | UNCHANGED | None = UNCHANGED
) -> Options:
    """Set the defaults of the reports and plots made from now on, in every thread, or for a `with` block.

    `style` is "r" or "sas", and `lang` "en" or "fr". `digits=None` goes back to R's own digits for each table.
    """
    global _default
    earlier = _default
    if digits is UNCHANGED:
        digits = earlier.digits
    _default = restyled(replace(earlier, digits=None), style, lang, digits)
    return Options(_default.style, _default.lang, _default.digits, earlier)
