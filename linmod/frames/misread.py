"""Signs that a file was misread, each turned into its cause and the `read_csv` option that mends it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from linmod.errors import DataError, listing, suggestion, warn
from linmod.frames.factor import plain_letters

FEW_CODES = 20
SEPARATORS = {";": "';'", "\t": "'\\t'", "|": "'|'", ",": "','", " ": "r'\\s+'"}
MISSING_MARK = re.compile(r"[?.*_/\-–—…]+|#.+|n\.?[/ ]?[acdr]\.?|nan|<na>|null|none|missing|unknown|manquant|inconnu")
PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
DECORATED = re.compile(
    r"(?P<before>[(<>~'=\"]*[+\-−–]?(?:[$€£¥]|EUR|USD)?\s?[+\-−–]?)"
    r"(?P<number>[.,]?\d(?:\d|[.,'’_\s](?=\d))*(?:[eE][+-]?\d+)?)"
    r"\s?(?P<after>[^\d+]{0,12}[23]?(?<!-[23]))"
)
MONTH = r"(?:jan|f[eé][bv]|mar|a[pv]r|ma[iy]|ju[inl]|aug|ao[uû]|sep|oct|nov|d[eé]c)[^\W\d]*\.?"
DATE = re.compile(
    r"(?:[^\W\d]+\.?,? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}"
    rf"|\d\d?(?:st|nd|rd|th|er)?[- /]?{MONTH}[- /,]*(?:\d\d){{1,2}}|{MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})"
    r"(?:[ T,]+\d\d?[:h]\d\d.*)?|\d\d?:\d\d:\d\d(?:\.\d+)?",
    re.IGNORECASE,
)


def no_such_column(name: str, names: Sequence[str], top: pd.DataFrame) -> DataError:
    """Why a name is not among the columns. `top` is the first rows of the table."""
    start = f"There is no column {name!r}."
    for other in names:
        if _squeezed(other) == _squeezed(name):
            option = "skipinitialspace=True, " if other != other.lstrip() else ""
            return DataError(
                f"{start} The data has {other!r}, which differs by case, accents or spaces. Write `{other}`, "
                f"or rename it: read_csv(..., {option}header=0, names=[...]) or df.rename(columns=...)."
            )
        if other.encode("latin-1", "replace").decode("utf-8-sig", "replace") == name:
            return DataError(f"{start} The data has {other!r}: read the file with read_csv(..., encoding='utf-8-sig').")
    for row, (label, cells) in enumerate(zip(top.index, top.to_numpy(object)), 1):
        texts = [cell for cell in (*(label if isinstance(label, tuple) else [label]), *cells) if isinstance(cell, str)]
        separator = _separator(name, texts, ";\t|,")
        if separator or _squeezed(name) in map(_squeezed, texts):
            options = f"header={row - all(map(str.isdigit, names))}" + (f", sep={separator}" if separator else "")
            return DataError(
                f"{start} That name stands in row {row} of the data, so a title row above it was taken as the "
                f"header. Read the file with read_csv(..., {options}), or with skiprows= the lines above the header."
            )
    if separator := _separator(name, names, ";\t|, " if len(names) == 1 else ";\t|,"):
        return DataError(
            f"{start} The header was read as {listing(names, 2)}: the file has another separator. "
            f"Read it with read_csv(..., sep={separator}), and decimal=',' if it has decimal commas."
        )
    if name in top.index.names:
        return DataError(f"{start} It is the index of the frame: use data.reset_index().")
    hint = suggestion(name, names[:5000])
    if not hint and any(other.startswith("Unnamed: ") for other in names[1:]):
        hint = " Unnamed columns suggest a title row above the header: see read_csv(..., skiprows=)."
    elif not hint and names and all(PLAIN.fullmatch(other) for other in names):
        hint = " The file seems to have no header: name the columns with read_csv(..., header=None, names=[...])."
    return DataError(f"{start}{hint} Columns: {listing(names, 20) or 'none'}.")


def warn_if_shifted(frame: pd.DataFrame) -> None:
    """When rows end with a separator and the header does not, pandas takes the first column for the index."""
    index = frame.index
    if (
        (isinstance(index, pd.RangeIndex) and index.start == 0)
        or not frame.size
        or index.name is not None
        or index.nlevels > 1
    ):
        return
    positions = index.dtype.kind == "i" and index.is_monotonic_increasing and index.is_unique
    if positions and (index[0], index[-1]) != (1, len(index)):
        return
    last = frame.columns[-1]
    if not str(last).startswith("Unnamed: ") and pd.isna(frame.iat[0, -1]) is True and frame.iloc[:, -1].isna().all():
        warn(
            f"The last column, {last!r}, is empty and the index looks like data. If the rows of the file end with a "
            "separator, every column has moved one place left: read it with read_csv(..., index_col=False)."
        )


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_.\"'\ufeff\u200b]", "", plain_letters(name))


def _separator(name: str, texts: Sequence[str], candidates: str) -> str | None:
    for mark in candidates:
        if any(mark in text and _squeezed(name) in map(_squeezed, text.split(mark)) for text in texts):
            return SEPARATORS[mark]
    return None


def text_fault(levels: Sequence[str], counts: np.ndarray, *, codes_allowed: bool) -> str | None:
    """What shows that a text column holds numbers or dates, and the remedy. None if it reads as categories."""
    step = len(levels) // 500 + 1
    values = [level.strip() for level in levels[::step]]
    marks = [value for value in values if MISSING_MARK.fullmatch(value.lower())]
    values = [value for value in values if value not in marks]
    dates = [value for value in values if DATE.fullmatch(value)]
    if 2 * len(dates) > len(values):
        return (
            f"dates left as text ({listing(dates, 3)}). Read them with read_csv(..., parse_dates=[...]), "
            "with dayfirst=True or date_format= where needed, or convert them with pd.to_datetime"
        )
    matches = [match for value in values if (match := DECORATED.fullmatch(value))]
    unit = Counter(match["after"] for match in matches).most_common(1)[0][0] if matches else ""
    matches = [match for match in matches if match["after"] in (unit, "", ")", "-")]
    if 2 * len(matches) <= len(values):
        return None
    numbers = {match.string for match in matches}
    strays = marks + [value for value in values if value not in numbers]
    if step > 1:
        strays += [level for level in levels if not level[-1].isdigit() and not unit and level not in strays][:5]
    separated = [match.string for match in matches if not PLAIN.fullmatch(match["number"])]
    few = len(levels) <= FEW_CODES and counts.sum() >= 2 * len(levels)
    padded = all(value.isdigit() and len(value) == len(values[0]) for value in values) and min(values) < "1"
    if codes_allowed and not marks and not separated and (few or padded):
        return None
    remedies = [_separator_remedy(separated)] if separated else []
    if dressed := [match.string for match in matches if match["after"] or match["before"].strip("+- ")]:
        remedies.append(f"units or signs ({listing(dressed, 3)}), to strip with read_csv(..., converters=)")
    if strays:
        remedies.append(f"stray entries, which read_csv(..., na_values=[{listing(strays[:5])}]) makes missing")
    if not remedies:
        remedies.append(f"values such as {listing(values, 3)}: use pd.to_numeric, or read_csv without dtype=str")
    return "numbers left as text, with " + "; and ".join(remedies)


def _separator_remedy(values: list[str]) -> str:
    shown = listing(values, 3)
    marks = [re.findall(r"(?<=\d)[.,'’_\s](?=\d)|^-?,", value) for value in values]
    grouping = {found[0] for found in marks if len(found) > 1 or (found and found[0][-1] not in ".,")}
    if grouping:
        mark = min(grouping)
        comma = ", decimal=','" if mark != "," and any("," in found for found in marks) else ""
        return f"thousands separators ({shown}): use read_csv(..., thousands={mark!r}{comma})"
    if all(re.search(r"\d,\d{3}(?!\d)", value) for value in values):
        return f"commas ({shown}): use read_csv(..., thousands=',') or, if they are decimal commas, decimal=','"
    return f"decimal commas ({shown}): use read_csv(..., decimal=',')"


def check_text(label: str, levels: Sequence[str], counts: np.ndarray) -> None:
    """Refuse a text variable that should have been numbers or dates."""
    if fault := text_fault(levels, counts, codes_allowed=True):
        raise DataError(f"Column {label!r} holds {fault}. If these are categories, write factor({label}).")


def warn_of_twins(label: str, levels: Sequence[str]) -> None:
    groups: dict[str, list[str]] = {}
    for level in levels:
        groups.setdefault("".join(plain_letters(level).split()).rstrip(".,;"), []).append(level)
    if twins := [listing(group) for group in groups.values() if len(group) > 1]:
        warn(
            f"{label} has levels that differ only by case, accents, spaces or a final stop: {'; '.join(twins[:5])}. "
            "They are fitted as different levels. To merge them, clean the column with .str.strip().str.lower()."
        )
