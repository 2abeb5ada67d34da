"""A column of labels that may be very many, such as workers or clusters, as a factor."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.frames.columns import read_factor
from linmod.frames.factor import Factor

LARGEST_WHOLE = 2**53  # of the floats


class Numerals(Sequence[str]):
    """Whole numbers as levels. To write 100,000 of them as text takes as long as a fit, so that waits."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, position: Any) -> Any:
        return Numerals(self.values[position]) if isinstance(position, slice) else str(self.values[position])

    def __iter__(self) -> Iterator[str]:
        return map(str, self.values.tolist())


def read_labels(series: pd.Series, name: str) -> Factor:
    """As `read_factor`, but it may have levels without rows, in any order."""
    values = series.to_numpy() if isinstance(series.dtype, np.dtype) else np.empty(0)
    if not len(values) or values.dtype.kind not in "if":
        return read_factor(series, name)
    if values.dtype.kind == "i" and (high := int(values.max())) - (low := int(values.min())) < len(values):
        codes = np.subtract(values, low, dtype=np.intp)
        return Factor(codes, Numerals(low + np.arange(high - low + 1)), order="value")
    codes, distinct = pd.factorize(values)
    if values.dtype.kind == "f" and not ((abs(distinct) <= LARGEST_WHOLE) & (distinct == np.rint(distinct))).all():
        return read_factor(series, name)
    return Factor(codes, Numerals(distinct.astype(np.int64)), order="value")


def keeping(factor: Factor, wanted: np.ndarray) -> Factor:
    """With the levels of a mask alone. A row of any other is missing."""
    if wanted.all():
        return factor
    places, old = np.flatnonzero(wanted), factor.levels
    levels = Numerals(old.values[places]) if isinstance(old, Numerals) else [old[i] for i in places.tolist()]
    return replace(factor, codes=factor.look_up(np.where(wanted, wanted.cumsum() - 1, -1), np.intp(-1)), levels=levels)
