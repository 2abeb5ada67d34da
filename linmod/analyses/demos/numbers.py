"""What a demo declares, and what it finds."""

import math
from collections.abc import Callable, Sequence
from dataclasses import field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import stats

from linmod.frozen import Frozen
from linmod.output import Phrase

type Settings = dict[str, Any]
type Density = Callable[[np.ndarray], np.ndarray]

SIDES = ["simulation", "theory"]
NEGLIGIBLE = 1e-10  # a probability


class Slider(NamedTuple):
    name: str  # a keyword of the demo
    label: Phrase
    values: Sequence[float]
    relative: bool = False  # the values multiply the demo's own setting
    limits: Callable[[Settings], tuple[float, float]] = lambda _: (-math.inf, math.inf)  # given the other settings


class Lesson(NamedTuple):
    title: Phrase
    theory: Phrase
    sliders: Sequence[Slider]
    plots: dict[str, Callable[..., None]]  # the default first; each takes a simulation and a canvas
    sliding: int = 10_000  # the most replications that leave time to redraw
    mixed_units: bool = False  # each row of the table has its own
    users_rows: bool = False  # the rows are named by the user, and so are not translated


class Spread(NamedTuple):
    """Simulated values, with what theory says of them."""

    values: Any
    density: Density | None = None
    mean: float | None = None  # if it is to be marked


class Outcome(Frozen):
    """What the function of a demo returns."""

    _table: pd.DataFrame
    draws: pd.DataFrame
    settings: Settings = field(default_factory=dict)  # the engine adds the numbers that the call was given
    facts: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=SIDES, dtype=float))
    details: dict[str, Any] = field(default_factory=dict)
    spreads: dict[str, dict[str, Spread]] = field(default_factory=dict)  # by histogram, then by series

    def to_frame(self) -> pd.DataFrame:
        return self._table.copy()


class Simulation(Outcome):
    name: str = field(kw_only=True)
    _arguments: Settings = field(kw_only=True)  # of the call

    @property
    def _lesson(self) -> Lesson:
        return LESSONS[self.name]


LESSONS: dict[str, Lesson] = {}  # by name, so that a result holds no function and can be pickled


def by_column(index: pd.Index | list[str], **pairs: tuple[Any, Any]) -> pd.DataFrame:
    """The columns `x` and `x_theory`, from each `x=(simulated, theory)`."""
    columns: dict[str, Any] = {}
    for name, (found, known) in pairs.items():
        columns |= {name: found, f"{name}_theory": known}
    return pd.DataFrame(columns, index, dtype=float)


def by_row(**pairs: Any) -> pd.DataFrame:
    """A row for each `x=(simulated, theory)`. None stands for a figure that is not simulated."""
    return pd.DataFrame(list(map(list, pairs.values())), list(pairs), SIDES, dtype=float)


def decomposition(index: pd.Index, bias2: tuple[Any, Any], variance: tuple[Any, Any]) -> pd.DataFrame:
    return by_column(index, bias2=bias2, variance=variance, mse=(bias2[0] + variance[0], bias2[1] + variance[1]))


def side_by_side(columns: pd.Index | list[str], **parts: np.ndarray) -> pd.DataFrame:
    """Draws whose columns have two levels."""
    return pd.concat({name: pd.DataFrame(values, columns=columns) for name, values in parts.items()}, axis=1)


def law(name: str, *shape: float, loc: float = 0.0, scale: float = 1.0) -> Density:
    """A law of `scipy.stats`, which is loaded only if the density is drawn."""
    return partial(_density, name, (*shape, loc, scale))


def _density(name: str, parameters: tuple[float, ...], x: np.ndarray) -> np.ndarray:
    return getattr(stats, name).pdf(x, *parameters)


def mixture(counts: Any) -> tuple[np.ndarray, np.ndarray]:
    """The values and the weights of a SciPy law of counts. A wide law is smooth, so that even steps stand for it."""
    low, high = counts.ppf([NEGLIGIBLE, 1 - NEGLIGIBLE]).astype(int)
    values = np.arange(low, high + 1, 1 + (high - low) // 100 if low else 1)
    weights = counts.pmf(values)
    return values, weights / weights.sum()


def normal_spreads(draws: pd.DataFrame, means: Any, sds: Any) -> dict[str, Spread]:
    return {
        name: Spread(draws[name], law("norm", loc=mean, scale=sd), mean)
        for name, mean, sd in zip(draws.columns, means, sds)
    }
