"""Which variables cost a model its rows."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from linmod.errors import warn
from linmod.formula.frame import ModelFrame, absorbed_by_label, by_label, is_missing
from linmod.formula.spec import Spec


class Gaps(NamedTuple):
    """Those of chunks merge."""

    kept: int
    dropped: int
    missing: Counter[str]  # the rows dropped in which each variable has no value

    @classmethod
    def of(cls, spec: Spec, frame: ModelFrame) -> Gaps:
        missing: Counter[str] = Counter()
        if frame.dropped:
            rows = ~frame.kept if frame.chosen is None else frame.chosen & ~frame.kept
            named = frame.values | by_label(spec, frame.response, frame.weights, frame.offset)
            named |= absorbed_by_label(spec.terms, frame.absorbed)
            missing.update({label: int(np.count_nonzero(is_missing(value) & rows)) for label, value in named.items()})
            if spec.subset:
                missing[spec.subset.label] = frame.dropped - int(np.count_nonzero(rows))
        return cls(int(np.count_nonzero(frame.kept)), frame.dropped, missing)

    def merge(self, other: Gaps) -> Gaps:
        return Gaps(self.kept + other.kept, self.dropped + other.dropped, self.missing + other.missing)

    def warn_if_costly(self) -> None:
        if self.dropped <= self.kept:
            return
        worst = self.missing.most_common(5)
        culprits = ", ".join(f"{label} ({count:,})" for label, count in worst if 10 * count >= worst[0][1])
        warn(
            f"Missing values cost {self.dropped:,} of the {self.kept + self.dropped:,} rows, mostly in {culprits}. "
            "To keep those rows, leave out or fill the emptiest variables."
        )


def warn_of_gaps(spec: Spec, frame: ModelFrame) -> None:
    """Counting them is a pass over the rows, so it waits until they are many."""
    if frame.dropped and frame.dropped > np.count_nonzero(frame.kept):
        Gaps.of(spec, frame).warn_if_costly()
