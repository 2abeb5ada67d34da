"""glmnet's `penalty.factor`: from what the user gave to one factor for each column of a design."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.digits import format_number
from linmod.errors import LinmodError, as_floats, as_list, listing
from linmod.formula.blueprint import INTERCEPT, Blueprint
from linmod.formula.term_names import find_term, squeezed
from linmod.frozen import Frozen

type Factors = Mapping[str, float] | Sequence[float] | np.ndarray | pd.Series

MOST_SHOWN = 10  # factors in the printed call


class PenaltyFactors(Frozen):
    blueprint: Blueprint
    values: np.ndarray  # rescaled, for each column but the intercept; inf leaves a column out
    written: str

    @classmethod
    def of(cls, blueprint: Blueprint, given: Any) -> PenaltyFactors:
        by_name = isinstance(given, Mapping) or (isinstance(given, pd.Series) and given.index.dtype.kind != "i")
        names, items = (list(given.keys()), [item for _, item in given.items()]) if by_name else (None, as_list(given))
        numbers = _checked(items, names)
        values = _by_position(blueprint, numbers) if names is None else _by_name(blueprint, names, numbers)
        if not ((values > 0) & (values < np.inf)).any():
            raise LinmodError(
                "penalty_factor leaves no column to penalise: every factor is zero or infinite. "
                "Give some column a positive factor, or use lm."
            )
        counted = np.where(values < np.inf, values, 1)  # as glmnet counts a column that is left out
        return cls(blueprint, values / counted.mean(), _written(numbers, names))

    def __str__(self) -> str:
        return self.written

    def for_fold(self, blueprint: Blueprint) -> PenaltyFactors:
        """The same factors, not rescaled again, so that a penalty means the same in each fold."""
        old_names, new_names = self.blueprint.names, blueprint.names
        first = int(blueprint.terms.intercept)
        values: list[float] = []
        for old, new in zip(self.blueprint.layouts, blueprint.layouts):
            own = [self.values[j - first] for j in old.columns]
            if len(new.columns) != len(own):
                # A column under a new name, as `cut` can give, takes the middle factor of its term.
                known, middle = {old_names[j]: value for j, value in zip(old.columns, own)}, sorted(own)[len(own) // 2]
                own = [known.get(new_names[j], middle) for j in new.columns]
            values += own
        return replace(self, blueprint=blueprint, values=np.array(values))


def _checked(items: list[Any], names: list[Any] | None) -> np.ndarray:
    numbers = as_floats(items)
    if numbers.ndim == 1 and (numbers >= 0).all():
        return numbers
    i = next(i for i, number in enumerate(map(as_floats, items)) if number.ndim or not number >= 0)
    place = f"at position {i}" if names is None else f"for {names[i]!r}"
    raise LinmodError(
        f"penalty_factor must hold numbers that are not negative or NaN; got {items[i]} {place}. "
        "Use 0 for no penalty, 1 for the usual one, and inf to leave a column out."
    )


def _by_position(blueprint: Blueprint, numbers: np.ndarray) -> np.ndarray:
    columns = blueprint.names[blueprint.terms.intercept :]
    if len(numbers) != len(columns):
        raise LinmodError(
            f"penalty_factor has length {len(numbers):,}, but needs one value for each of the {len(columns):,} columns "
            f"without the intercept: {listing(columns)}. Or give a dict by term, such as {{{columns[0]!r}: 0}}."
        )
    return numbers


def _by_name(blueprint: Blueprint, names: list[Any], numbers: np.ndarray) -> np.ndarray:
    """A coefficient's own factor prevails over that of its term."""
    if INTERCEPT in names:
        raise LinmodError(f"The intercept is never penalised: leave {INTERCEPT!r} out of penalty_factor.")
    positions = {squeezed(name): j for j, name in enumerate(blueprint.names)}
    positions |= {name: j for j, name in enumerate(blueprint.names)}
    values, own = np.ones(blueprint.width), {}
    for name, number in zip(names, numbers):
        if (j := positions.get(name, positions.get(squeezed(str(name))))) is not None:
            own[j] = number
            continue
        try:
            values[blueprint.assign == find_term(blueprint, name)[0]] = number
        except LinmodError as error:
            raise LinmodError(f"penalty_factor takes the names of terms or of coefficients. {error}") from None
    values[list(own)] = list(own.values())
    return values[blueprint.terms.intercept :]


def _written(numbers: np.ndarray, names: list[Any] | None) -> str:
    shown = [format_number(number, 4) for number in numbers[:MOST_SHOWN].tolist()]
    if names is not None:
        shown = [f"{name} = {number}" for name, number in zip(names, shown)]
    return f"c({', '.join(shown + ['...'] * (len(numbers) > MOST_SHOWN))})"
