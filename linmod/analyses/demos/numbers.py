"""What a demo returns, and the checks that demos share."""

from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import stats

from linmod.errors import LinmodError, as_floats, as_list, check_count, generator
from linmod.frozen import Frozen

MAX_VALUES, MAX_GRID = 100_000_000, 200


class Simulation(Frozen):
    name: str
    _table: pd.DataFrame
    draws: pd.DataFrame
    settings: dict[str, Any]

    def to_frame(self) -> pd.DataFrame:
        return self._table.copy()

    def _density(self, of: str) -> tuple[np.ndarray, np.ndarray]:
        """What theory gives for a coefficient of `sampling`, or for the "r_squared" of `noise_selection`."""
        if self.name == "sampling":
            law = stats.norm(*self._table.loc[of, ["mean_theory", "sd_theory"]])
        else:
            law = stats.beta(self.settings["keep"] / 2, (self.settings["n"] - self.settings["keep"] - 1) / 2)
        x = np.linspace(law.ppf(0.0005), law.ppf(0.9995), 200)
        return x, law.pdf(x)


def start(replications: int, size: int, seed: int) -> np.random.Generator:
    """`size` is the number of values that one replication holds."""
    check_count("replications", replications, 2, MAX_VALUES // max(size, 100))
    return generator(seed)


def settings_grid(name: str, given: Any, low: float, high: float) -> np.ndarray:
    values = np.unique(as_floats(as_list(given)))
    if not 0 < len(values) <= MAX_GRID or not low <= values[0] <= values[-1] <= high:
        raise LinmodError(f"{name} must be 1 to {MAX_GRID} numbers from {low:g} to {high:g}; got {given!r}.")
    return values
