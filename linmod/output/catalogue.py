"""The French catalogue. Its files are typed with plain spaces and apostrophes, and typeset on loading."""

import functools
import re
from pathlib import Path
lazy import tomllib

NO_BREAK = "\N{NO-BREAK SPACE}"
FOLDER = Path(__file__).with_name("french")


@functools.cache
def french() -> dict[str, str]:
    """A key is the English phrase as the source gives it to a view."""
    parts = (tomllib.loads(path.read_text("utf-8")) for path in FOLDER.glob("*.toml"))
    return {phrase: typeset(text) for part in parts for phrase, text in part.items()}


def typeset(text: str) -> str:
    """Before any value is filled in, so that names and formulas escape it. The prime of X'X is no elision."""
    text = re.sub(r" (?=[:;?!%»])|(?<=«) ", NO_BREAK, text)
    return re.sub(r"(?i)(\b[cdjlmnst]|qu)'(?=[aeiouyhàâéèêîôœ{])", r"\1’", text)
