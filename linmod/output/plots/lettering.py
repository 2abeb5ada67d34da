"""Text: its size under the user's settings, its width, and how it is cut into lines. Lengths are in points."""

import functools
import re
import textwrap
from typing import Any

import matplotlib as mpl
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import withStroke
from matplotlib.textpath import text_to_path

SMALL = "small"  # for the names of points and for footnotes
USUAL_SIZE = 10  # the font size for which plots state their inches and their pens
HINTING = 1.03  # on a screen, letters snap to pixels and can come out this much wider
LONG_WORD = 12  # letters, up to which a word is never broken
FORMULA = re.compile(r"(?<!\\)\$.*(?<!\\)\$")


def points(setting: Any) -> float:
    """The size that a setting such as "axes.titlesize" comes to."""
    return FontProperties(size=mpl.rcParams[setting]).get_size_in_points()


def enlargement() -> float:
    return max(points("font.size") / USUAL_SIZE, 1.0)


def width(text: str, font: FontProperties) -> float:
    return max(_line_width(line, font.copy()) for line in text.split("\n"))


@functools.lru_cache(maxsize=4096)
def _line_width(line: str, font: FontProperties) -> float:
    # To typeset a formula is slow, and its letters without their markup are about as wide.
    letters = re.sub(r"\\[a-z]+|[${}^_]", "", line) if FORMULA.search(line) else line.replace(r"\$", "$")
    return HINTING * text_to_path.get_text_width_height_descent(letters, font, False)[0]


def fitted(text: str, font: FontProperties, room: float, most_lines: int = 3) -> str:
    """On as few lines as fit the room, of even lengths. What needs too many lines is shortened."""
    if width(text, font) <= room or FORMULA.search(text):
        return text
    if most_lines > 1 and "\n" not in text and width(at_colon := text.replace(": ", ":\n", 1), font) <= room:
        return at_colon
    whole = text.replace(r"\$", "$").replace("\n", " ")
    glued = whole.replace(" = ", "\0=\0")
    fewest = max(min(max(map(len, glued.split(" "))), LONG_WORD), 6)
    columns = max(int(len(whole) * room / width(whole.replace("$", r"\$"), font)) + 1, fewest)
    while True:
        lines = _even_lines(glued, columns, most_lines)
        wrapped = "\n".join(lines).replace("\0", " ").replace("$", r"\$")
        if columns <= fewest or width(wrapped, font) <= room:
            return wrapped
        columns -= 1


def abridged(names: list[str], font: FontProperties, room: float) -> list[str]:
    """Each on one line. If that would make some alike, what they all begin and end with goes first."""
    whole = [name.replace("\n", " ") for name in names]
    texts = [fitted(name, font, room, 1) for name in whole]
    if len(set(texts)) == len(set(whole)):
        return texts
    bare = [name.replace(r"\$", "$") for name in whole]
    start = _shared(bare)
    end = _shared([name[start:][::-1] for name in bare])
    middles = ["…" * bool(start) + name[start : len(name) - end] + "…" * bool(end) for name in bare]
    return [fitted(name.replace("$", r"\$"), font, room, 1) for name in middles]


def _shared(texts: list[str]) -> int:
    """The number of letters that all begin with."""
    return next((i for i, letters in enumerate(zip(*texts)) if len(set(letters)) > 1), min(map(len, texts)))


def _even_lines(text: str, columns: int, most: int) -> list[str]:
    length = min(len(text), columns * most)
    while len(lines := textwrap.wrap(cut(text, length), columns, break_on_hyphens=False)) > most:
        length -= 1
    if length < len(text):
        return lines
    narrowest = max(len(text) // len(lines), *map(len, text.split(" ")))
    tries = (textwrap.wrap(text, fewer, break_on_hyphens=False) for fewer in range(narrowest, columns))
    return next((even for even in tries if len(even) == len(lines)), lines)


def cut(text: str, length: int) -> str:
    """In the middle, as long names often differ at one end only."""
    return text if len(text) <= length else text[: length // 2] + "…" + text[len(text) - (length - 1) // 2 :]


def halo() -> list[Any]:
    """Keeps a line or a name visible over other marks."""
    return [withStroke(linewidth=3 * enlargement() ** 0.5, foreground=mpl.rcParams["axes.facecolor"])]
