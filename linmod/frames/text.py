"""Whether a column of text is categories, or a measure that was misread."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linmod.errors import listing, warn
from linmod.frames import spellings
from linmod.frames.factor import Factor, plain_letters
from linmod.frames.remedies import making_missing, remedy

FEW_LEVELS = 20
SAMPLE = 500  # levels, which are enough to tell what most of them are


class Text(NamedTuple):
    """The distinct entries of a column, with the number of rows at each."""

    labels: Sequence[str]
    counts: np.ndarray
    tidied: tuple[str, ...]  # the entries that were blank, or had spaces around them

    @classmethod
    def of(cls, factor: Factor) -> Text:
        return cls(factor.levels, factor.counts(), factor.tidied)

    @property
    def present(self) -> list[str]:
        return list(itertools.compress(self.labels, self.counts.tolist()))

    def is_mostly_digits(self) -> bool:
        """Whether more than half of the levels are numbers, with or without a unit, or dates or times."""
        labels = self._without_marks(self.labels[:: len(self.labels) // SAMPLE + 1])
        found = {match.string for match in spellings.measures(labels)}
        for pattern in (spellings.DATE, spellings.LOOSE_DATE, spellings.TIME, spellings.TWO_PARTS):
            found.update(filter(pattern.fullmatch, labels))
        return 2 * len(found) > len(labels)

    def is_misread(self) -> bool:
        if not any(map(str.isdigit, "".join(self.labels))):
            return False
        repeated = self.counts.sum() >= 2 * np.count_nonzero(self.counts)
        if len(self.labels) > FEW_LEVELS or not repeated:
            return self.is_mostly_digits() and (self._has_blanks or not self._are_codes(repeated))
        labels = self._without_marks(self.labels)
        if 2 * sum(bool(spellings.DATE.fullmatch(label)) for label in labels) > len(labels):
            return True
        numbers = set(filter(spellings.NUMBER.fullmatch, labels))
        if 2 * len(numbers) <= len(labels):
            return False
        if len(labels) < len(self.labels) or not all(map(spellings.PLAIN.fullmatch, numbers)):
            return True  # a missing mark, or a separator
        others = {label: count for label, count in zip(self.labels, self.counts.tolist()) if label not in numbers}
        if any(map(spellings.OPEN_CLASS.fullmatch, others)):
            return False
        return self._has_blanks or (bool(others) and set(others.values()) == {1})

    def refusal(self) -> str | None:
        """Why these cannot be fitted as categories, if they cannot."""
        if self.is_misread():
            return f"holds {self.fault()}"
        return self.marks()

    def marks(self) -> str | None:
        """What is wrong, if a level is only a mark for a missing value."""
        counts = {label: count for label, count in zip(self.labels, self.counts.tolist()) if count}
        if marks := sorted(spellings.marks_among_words(counts)):
            way_out = making_missing(marks, self.tidied)
            return f"has {listing(marks)} among its levels, a mark for a missing value, which {way_out}"
        return None

    def fault(self) -> str:
        """What keeps the entries from being read as numbers or dates, and the remedy."""
        return remedy(self.labels, self.counts, self.tidied)

    @property
    def _has_blanks(self) -> bool:
        return not all(map(str.strip, self.tidied))

    def _are_codes(self, repeated: bool) -> bool:
        """Digits that measure nothing: padded with zeros, or the slots of a timetable."""
        labels = self.labels
        if repeated and all(map(spellings.TIME_SLOT.fullmatch, labels)):
            return True
        same_width = all(label[0].isdigit() and label.isalnum() and len(label) == len(labels[0]) for label in labels)
        return same_width and any(label.isdigit() and label[0] == "0" != label for label in labels)

    @staticmethod
    def _without_marks(labels: Sequence[str]) -> list[str]:
        return list(itertools.filterfalse(spellings.MARK_AMONG_NUMBERS.fullmatch, labels))


def warn_of_twins(label: str, text: Text) -> None:
    levels = text.present
    present = set(levels)
    if padded := [entry for entry in text.tidied if entry.strip() in present]:
        warn(f"{label} has entries with spaces around them, and they are read without: {listing(padded, 5)}.")
    groups: dict[str, list[str]] = {}
    for level in levels:
        groups.setdefault("".join(plain_letters(level).split()).rstrip(".,;"), []).append(level)
    if twins := [listing(sorted(group)) for group in groups.values() if len(group) > 1]:
        warn(
            f"{label} has levels that differ only by case, accents, spaces or a final stop: {'; '.join(twins[:5])}. "
            "They are fitted as different levels, as AA and Aa should be. To merge them, use .replace() on the column."
        )
