"""The one place where `style`, `lang`, `digits` and `decimal` are resolved: from a call, a report, or the defaults."""

import dis
import itertools
import sys
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any, Self, TypedDict

from linmod.errors import check_choice, check_count, public
from linmod.output.view import DecimalMark, Language, Style, View

UNCHANGED = sentinel("UNCHANGED")
RECENT = 64  # calls that may yet become a block

type Settings = dict[str, Any]  # the fields of a view that a call sets

# A bare call takes effect everywhere. It may still become a block, as in an ExitStack, and then takes its own
# settings back, so those of recent calls stay apart.
_recent: dict[object, Settings] = {}
_settled: Settings = {}
_in_block: ContextVar[tuple[tuple[object, Settings], ...]] = ContextVar("linmod_options", default=())


class Display(TypedDict, total=False):
    """The keywords of every call that returns a report."""

    style: Style | None
    lang: Language | None
    digits: int | None
    decimal: DecimalMark | None


def make_view(display: Display | None = None, base: View | None = None) -> View:
    """What a call asks for. Where it is silent, the view of the report that it starts from, or else the defaults."""
    asked: Settings = {
        name: value for name, value in (display or {}).items() if value is not None and name in View._fields
    }
    if "style" in asked:
        asked["style"] = asked["style"].lower() if isinstance(asked["style"], str) else asked["style"]
        check_choice("style", asked["style"], Style)
    if "lang" in asked:
        check_choice("lang", asked["lang"], Language)
    if "decimal" in asked:
        check_choice("decimal", asked["decimal"], DecimalMark)
    if "digits" in asked:
        check_count("digits", asked["digits"], 1, 15)
    return View(**(_defaults() if base is None else base._asdict()) | asked)


def _defaults() -> Settings:
    defaults = _settled.copy()
    for _, settings in (*_recent.copy().items(), *_in_block.get()):
        defaults |= settings
    return defaults


@dataclass(repr=False)
class Options:
    """The defaults in force. As a `with` block, they hold until its end, and in its own thread or task only."""

    style: Style
    lang: Language
    digits: int | None
    decimal: DecimalMark
    _key: object
    _settings: Settings

    def __enter__(self) -> Self:
        if _recent.pop(self._key, None) is not None or self._key not in dict(_in_block.get()):
            _in_block.set((*_in_block.get(), (self._key, self._settings)))
        return self

    def __exit__(self, *error: object) -> None:
        """Calls made within the block end with it."""
        _in_block.set(tuple(itertools.takewhile(lambda entry: entry[0] is not self._key, _in_block.get())))

    def __repr__(self) -> str:
        comma = ", decimal=','" * (self.decimal == ",")
        return f"options(style={self.style!r}, lang={self.lang!r}, digits={self.digits}{comma})"


@public
def options(
    *,
    style: Style | None = None,
    lang: Language | None = None,
    decimal: DecimalMark | None = None,
    digits: int | UNCHANGED | None = UNCHANGED,
) -> Options:
    """Set the defaults of the reports and plots made from now on, in every thread; or for a `with` block alone.

    `style` is "r" or "sas", `lang` "en" or "fr", and `decimal` "." or ",", in either language.
    `digits=None` goes back to R's own digits for each table.
    """
    named: Display = {"style": style, "lang": lang, "decimal": decimal}
    asked = make_view(named | {"digits": None if digits is UNCHANGED else digits}, View())
    given = {name: value is not None for name, value in named.items()} | {"digits": digits is not UNCHANGED}
    key, settings = object(), {name: getattr(asked, name) for name in given if given[name]}
    view = make_view()._replace(**settings)
    result = Options(view.style, view.lang, view.digits, view.decimal, key, settings)
    if _opens_a_block(sys._getframe(2)):
        return result
    if _in_block.get():
        _in_block.set((*_in_block.get(), (key, settings)))
    else:
        if len(_recent) > RECENT:
            _settled.update(_recent.pop(next(iter(_recent.copy())), {}))
        _recent[key] = settings
    return result


def _opens_a_block(caller: FrameType) -> bool:
    """Whether the call stands in a `with`. Else its settings would show in other threads until the block began."""
    following = (dis.opname[code] for code in caller.f_code.co_code[caller.f_lasti + 2 :: 2])
    return list(itertools.islice(filter("CACHE".__ne__, following), 2)) == ["COPY", "LOAD_SPECIAL"]
