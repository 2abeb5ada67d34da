"""What a saved model has in place of its rows."""

from collections.abc import Collection
from dataclasses import field
from typing import Any, ClassVar, NoReturn

import numpy as np

from linmod.errors import DataError
from linmod.fit.core import Fit
from linmod.formula.blueprint import Blueprint
from linmod.formula.learned import Levels, Moments
from linmod.formula.spec import Spec
from linmod.frames.factor import Factor
from linmod.frozen import Frozen


class NeedsRows(DataError):
    """It takes the name of what was asked for."""

    def __str__(self) -> str:
        return f"{self.args[0]} needs the rows, and a saved model has none. Fit it again, as with update(data=rows)."


class Counts(Frozen):
    """An entry for each combination of some factors that occurs."""

    factors: dict[str, Factor]
    weights: np.ndarray  # the sum of those of its rows


class Digest(Frozen):
    """The few summaries that tables and means take from the rows. As a source of rows, it says that it has none."""

    columns: dict[str, Levels | Moments] = field(default_factory=dict)
    offset: float = 0.0  # the mean of the `offset` argument
    counts: list[Counts] = field(default_factory=list)
    # These belong to one fit, and do not pass to its submodels.
    quartiles: np.ndarray | None = None  # of the weighted residuals, with a row for each response
    weighted: bool = False  # the weights differ
    design_means: np.ndarray | None = None  # unweighted, less the shift
    press: float | None = None

    in_memory: ClassVar[bool] = False

    def sample(self, purpose: str) -> NoReturn:
        raise NeedsRows(purpose)

    def head(self) -> NoReturn:
        raise NeedsRows("This call")

    def reduce(self, blueprint: Blueprint, function: Any, merge: Any, columns: Collection[str]) -> NoReturn:
        raise NeedsRows("This result")

    def fit(self, spec: Spec, *, first: bool) -> NoReturn:
        raise NeedsRows("Another formula")

    def under(self, blueprint: Blueprint) -> Digest:
        return Digest(self.columns, self.offset, self.counts, weighted=self.weighted)


class ForgottenSearch(Frozen):
    """A saved model knows that a search chose it, and no more."""

    @property
    def origin(self) -> NoReturn:
        raise NeedsRows("Repeating the search")

    def repeat(self, origin: Fit) -> NoReturn:
        raise NeedsRows("Repeating the search")
