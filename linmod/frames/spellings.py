"""How people write numbers, dates, times and missing values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

# Among words NC is a state and * a rating, so fewer entries are marks there than among numbers.
MARK_AMONG_NUMBERS = re.compile(r"[?.*_/\-–—…]+|#\D.*|\\N|n\.?[/ ]?[acdr]\.?|nan|<na>|null", re.IGNORECASE)
MARK_AMONG_WORDS = re.compile(r"[?.…]+|#N/A|#[A-Z/0]+[!?]|\\N|(?i:n/a|n\.a\.?|<na>)|nan|NaN")
DASH = re.compile(r"[-–—]+")
CAPITAL_MARKS = ("NA", "NULL")

PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
DIGITS = r"(?:\d{1,3}(?:,\d\d)*(?:[.,'’\s]\d{3})+|\d+)(?:[.,]\d+|\.$)?(?:[eE][+-]?\d+)?|[.,]\d+"
NUMBER = re.compile(rf"[+\-−–]?(?:{DIGITS})|{PLAIN.pattern}")
DECORATED = re.compile(
    r"(?P<before>[(<>~'=\"]*[+\-−–]?(?:[A-Z]{0,2}[$€£¥₠-₿]|Rs\.?|kr\.?|[A-Z]{1,3}(?= [\d ,.]+[.,]\d\d$)"
    r"|EUR|USD|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|RM)?\s?[+\-−–]?)"
    rf"(?P<number>{DIGITS})"
    r"(?P<after>\s?(?:[^\d\s+_.,:\-][^\d]{0,20}(?:[23]|100\s?[a-zA-Z]+)?|±.+|-)?)"
)
OPEN_CLASS = re.compile(r"[<>≤≥].+|\d+ ?\+|\d+ (or|and|et|ou) \w+")  # 6+, >5, 6 or more

MONTH = (
    r"(?:jan(?:uary|v|vier|uar)?|f[eé][bv](?:ruary?|r|rier)?|m[aä]r(?:ch|s|z)?|a[pv]r(?:il)?|ma[iy]|jun[ei]?|jul[iy]?"
    r"|juin|juil(?:l|let)?|aug(?:ust)?|ao[uû]t?|sep(?:t|tember|tembre)?|o[ck]t(?:ober|obre)?|nov(?:ember|embre)?"
    r"|d[eé][cz](?:ember|embre)?)\.?"
)
CLOCK = r"\d\d?[:h]\d\d"
DATE = re.compile(
    r"(?:[^\W\d]+\.?,? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d{8}T\d+Z?"
    r"|\d{4}[年년] ?\d\d?[月월] ?\d\d?[日일]"
    rf"|\d\d?(?:st|nd|rd|th|er)?[- /]?{MONTH}[- /,]*(?:\d\d){{1,2}}"
    rf"|{MONTH} +\d\d?(?:st|nd|rd|th)?,? (?:{CLOCK}\S* )?\d{{4}})(?:[ T,]+{CLOCK}.*)?",
    re.IGNORECASE,
)
# The next three also serve as labels (a month, a fertiliser's 10-10-10), so they count only when they are many.
LOOSE_DATE = re.compile(
    rf"\d{{4}}[-/](?:0\d|1[012])|\d\d?/\d{{4}}|\d\d?[-.]\d\d?[-.]\d\d|{MONTH}[- ]?\d{{1,4}}|\d{{1,4}}[- ]{MONTH}",
    re.IGNORECASE,
)
TIME = re.compile(r"[+-]?(?:\d+ days?,? )?\d+(?::\d\d){1,2}(?:[.,]\d+)?")
TWO_PARTS = re.compile(r"(?:PT)?\d+ ?(?:[dhm:'′’°/]|hr|mi?n|ft|lb|st|(?<= )) ?\d[^-–]*", re.IGNORECASE)  # 1h30, 5'11"
TIME_SLOT = re.compile(r"\d\d?[:h](?:00|15|30|45)(?::00)?(?: ?[ap]m)?", re.IGNORECASE)


def marks_among_words(counts: Mapping[str, int]) -> list[str]:
    """A dash beside other signs is a level. So is NA beside other capitals (EU), or if it is as common as the rest."""
    short = [label for label in counts if len(label) < 9]
    marks = [label for label in short if MARK_AMONG_WORDS.fullmatch(label)]
    doubtful = [label for label in short if label in CAPITAL_MARKS or DASH.fullmatch(label)]
    if not doubtful:
        return marks
    others = set(counts).difference(marks, doubtful)
    signs = any(not any(map(str.isalnum, label)) for label in others)
    codes = any(label.isupper() and label.isalpha() and len(label) > 1 for label in others)
    usual = np.median([counts[label] for label in others] or [0])
    levels = [label for label in CAPITAL_MARKS if codes or counts.get(label, 0) >= usual]
    return marks + [label for label in doubtful if label not in levels and not (signs and DASH.fullmatch(label))]


def measures(labels: Sequence[str]) -> list[re.Match[str]]:
    """The labels that are a number with at most a unit. Seats such as 12A and 12B, and addresses, are not."""
    matches = [match for label in labels if (match := DECORATED.fullmatch(label))]
    common = Counter(match["after"].strip() for match in matches if match["after"]).most_common(4)
    units = {unit for unit, count in common[:1] if 2 * count > len(matches)} | {"", ")", "-"}

    def measured(match: re.Match[str]) -> bool:
        unit = match["after"].strip()
        shared = match["after"][:1].isspace() and any(unit == other and count > 1 for other, count in common)
        return unit in units or shared or not match["number"].isdigit()

    return list(filter(measured, matches))
