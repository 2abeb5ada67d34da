"""Signs that a text column should have been numbers or dates, each with the `read_csv` option that mends it."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from linmod.errors import DataError, listing, warn
from linmod.frames.factor import plain_letters

FEW_CODES = 20
FEW_BESIDE_WORDS = 6  # 1, 2, 3 and "more" are categories; a dozen numbers and "absent" are not
MISSING_MARK = re.compile(r"[?.*_/\-–—…]+|#.+|n\.?[/ ]?[acdr]\.?|nan|<na>|null")
PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
DECORATED = re.compile(
    r"(?P<before>[(<>~'=\"]*[+\-−–]?(?:[A-Z]{0,2}[$€£¥₠-₿]|EUR|USD|GBP|CHF|CAD|AUD|JPY|CNY|INR|Rs\.?|kr\.?)?\s?[+\-−–]?)"
    r"(?P<number>(?:\d{1,3}(?:,\d\d)*(?:[.,'’\s]\d{3})+|\d+)(?:[.,]\d+)?(?:[eE][+-]?\d+)?|[.,]\d+)"
    r"(?P<after>\s?(?:[^\d\s+_.,:\-][^\d]{0,20}(?:[23]|100\s?[a-zA-Z]+)?|±.+|-)?)"
)
MONTH = r"(?:jan|f[eé][bv]|mar|a[pv]r|ma[iy]|ju[inl]|aug|ao[uû]|sep|oct|nov|d[eé]c)[^\W\d]*\.?"
CLOCK = r"\d\d?[:h]\d\d"
DATE = re.compile(
    r"(?:[^\W\d]+\.?,? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d{8}T\d+Z?"
    rf"|\d\d?(?:st|nd|rd|th|er)?[- /]?{MONTH}[- /,]*(?:\d\d){{1,2}}"
    rf"|{MONTH} +\d\d?(?:st|nd|rd|th)?,? (?:{CLOCK}\S* )?\d{{4}})(?:[ T,]+{CLOCK}.*)?",
    re.IGNORECASE,
)
# These also serve as labels (a month, a time slot, a fertiliser's 10-10-10), so they count only when they are many.
LOOSE_DATE = re.compile(
    rf"\d{{4}}[-/]\d\d|\d\d?/\d\d(?:\d\d)?|\d\d?[-.]\d\d?[-.]\d\d|{MONTH}[- ]?\d{{1,4}}|\d{{1,4}}[- ]{MONTH}|{CLOCK}.*",
    re.IGNORECASE,
)


def text_fault(levels: Sequence[str], counts: np.ndarray | None = None) -> str | None:
    """What shows that a text holds numbers or dates, and the remedy. None if it reads as categories.

    With the number of rows at each level, a few repeated codes pass for categories.
    """
    step = len(levels) // 500 + 1
    values = [level.strip() for level in levels[::step]]
    marks = [value for value in values if MISSING_MARK.fullmatch(value.lower())]
    values = [value for value in values if value not in marks]
    repeated = counts is not None and counts.sum() >= 2 * len(levels)
    dates = [value for value in values if DATE.fullmatch(value) or (not repeated and LOOSE_DATE.fullmatch(value))]
    if 2 * len(dates) > len(values):
        return (
            f"dates or times that are not stored as such ({listing(dates, 3)}). Read them with read_csv(..., "
            "parse_dates=[...]), with dayfirst=True or date_format= where needed, or use pd.to_datetime"
        )
    matches = _numbers(values)
    if 2 * len(matches) <= len(values):
        return None
    numbers = {match.string for match in matches}
    words = [value for value in values if value not in numbers]
    separated = [match.string for match in matches if not PLAIN.fullmatch(match["number"])]
    if counts is not None and not marks and not separated:
        rare = any(count == 1 and level.strip() in words for level, count in zip(levels[:FEW_CODES], counts))
        few = repeated and not rare and len(levels) <= (FEW_BESIDE_WORDS if words else FEW_CODES)
        padded = all(value.isdigit() and len(value) == len(values[0]) for value in values) and min(values) < "1"
        if few or padded:
            return None
    remedies = [_separator_remedy(separated)] if separated else []
    if dressed := [match.string for match in matches if match["after"] or match["before"].strip("+- ")]:
        remedies.append(f"units or signs ({listing(dressed, 3)}), to strip with read_csv(..., converters=)")
    unsampled = [level for level in levels if not level.strip()[-1].isdigit()] if step > 1 and not dressed else []
    if strays := list(dict.fromkeys([*marks, *words, *unsampled]))[:5]:
        remedies.append(f"stray entries, which read_csv(..., na_values=[{listing(strays)}]) makes missing")
    if not remedies:
        remedies.append(f"values such as {listing(values, 3)}: use pd.to_numeric, or read_csv without dtype=str")
    return "numbers left as text, with " + "; and ".join(remedies)


def _numbers(values: list[str]) -> list[re.Match[str]]:
    """The values that are a number with at most a unit. Seats such as 12A and 12B, and addresses, are not."""
    matches = [match for value in values if (match := DECORATED.fullmatch(value))]
    common = Counter(match["after"].strip() for match in matches if match["after"]).most_common(4)
    units = {unit for unit, count in common[:1] if 2 * count > len(matches)} | {"", ")", "-"}

    def measured(match: re.Match[str]) -> bool:
        unit = match["after"].strip()
        shared = match["after"][:1].isspace() and any(unit == other and count > 1 for other, count in common)
        return unit in units or shared or not match["number"].isdigit()

    return list(filter(measured, matches))


def _separator_remedy(values: list[str]) -> str:
    shown = listing(values, 3)
    marks = [re.findall(r"(?<=\d)[.,'’\s](?=\d)|^-?,", value) for value in values]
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
    if fault := text_fault(levels, counts):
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
