"""The checks, the sliders and the random designs that demos share."""

from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.demos.numbers import Slider
from linmod.errors import LinmodError, as_floats, as_list, check_count, check_number, generator
from linmod.output import Phrase

MAX_VALUES, MAX_GRID, MAX_ROWS = 100_000_000, 200, 10_000

ROWS = Slider("n", Phrase("Number of rows, n"), (5, 8, 10, 15, 20, 30, 50, 75, 100))
SIGMA = Slider("sigma", Phrase("Noise, σ"), (0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3))
CORRELATION = Slider("correlation", Phrase("Correlation"), (-0.95, *(i / 10 for i in range(-9, 10)), 0.95))
PREDICTORS = Slider("predictors", Phrase("Number of predictors"), range(1, 11))
SEED = Slider("seed", Phrase("Another sample"), range(20))


def start(replications: int, size: int, seed: int) -> np.random.Generator:
    """`size` is the number of values that one replication holds."""
    check_count("replications", replications, 2, MAX_VALUES // max(size, 100))
    return generator(seed)


def check_range(name: str, value: Any, low: float = 0.01, high: float = 100) -> None:
    check_number(name, value, low, high, f"a number from {low:g} to {high:g}")


def settings_grid(name: str, given: Any, low: float, high: float) -> np.ndarray:
    values = np.unique(as_floats(as_list(given)))
    if not 0 < len(values) <= MAX_GRID or not low <= values[0] <= values[-1] <= high:
        raise LinmodError(f"{name} must be 1 to {MAX_GRID} numbers from {low:g} to {high:g}; got {given!r}.")
    return values


def whole_grid(name: str, given: Any, low: int, high: int) -> np.ndarray:
    values = settings_grid(name, given, low, high)
    if (values % 1).any():
        raise LinmodError(f"{name} must be whole numbers; got {values.tolist()}.")
    return values.astype(int)


def predictors_of(random: np.random.Generator, n: int, count: int, correlation: float = 0.0) -> np.ndarray:
    """Columns of mean 0 and variance 1. Each has exactly this correlation with the first, and is otherwise its own."""
    return correlated(np.linalg.qr(with_ones(random.standard_normal((n, count))))[0][:, 1:] * np.sqrt(n), correlation)


def correlated(orthogonal: np.ndarray, correlation: float) -> np.ndarray:
    first, others = orthogonal[:, :1], orthogonal[:, 1:]
    return np.hstack([first, correlation * first + np.sqrt(1 - correlation**2) * others])


def with_ones(columns: np.ndarray) -> np.ndarray:
    """One design or a stack of them, with the intercept first."""
    return np.insert(columns, 0, 1.0, axis=-1)


def sample_of(x: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    """One replication, as `lm` takes it."""
    return pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(x.shape[1])]).assign(y=y)
