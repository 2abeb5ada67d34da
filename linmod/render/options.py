"""The defaults for how reports are shown."""

from linmod.errors import check_choice, check_count
from linmod.render.document import View

STYLES, LANGUAGES = ("r", "sas"), ("en", "fr")


def make_view(style: str | None = None, lang: str | None = None, digits: int | None = None) -> View:
    """The view that a call asks for, with the defaults where it is silent."""
    style = style.lower() if isinstance(style, str) else style
    view = View("r" if style is None else style, "en" if lang is None else lang, digits)
    check_choice("style", view.style, STYLES)
    check_choice("lang", view.lang, LANGUAGES)
    if view.digits is not None:
        check_count("digits", view.digits, 1, 15)
    return view
