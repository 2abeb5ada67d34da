"""Which rows are held out together."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import Expression

from linmod.errors import DataError, LinmodError, check_count
from linmod.frames.columns import read_factor
from linmod.frames.factor import sort_levels
from linmod.frames.source import Source

SEED = 0


def generator(seed: int) -> np.random.Generator:
    check_count("seed", seed, least=0)
    return np.random.default_rng(seed)


def fold_codes(folds: Any, source: Source, rows: np.ndarray | slice, seed: int = SEED) -> np.ndarray:
    """A code from 0 to K − 1 for each row that the model uses. No fold is empty, and there are at least two.

    `folds` is a count, "loo", or one label for each row of the data. `rows` picks those used, by mask, positions or
    slice.
    """
    random = generator(seed)
    n = len(np.empty(source.n, dtype=bool)[rows])
    if n < 2:
        raise DataError(f"Cross-validation needs at least 2 usable rows; there are {n}.")
    if isinstance(folds, Expression) or pd.api.types.is_list_like(folds):
        return _from_labels(folds, source, rows)
    if not isinstance(folds, str):
        check_count("folds", folds, least=2, most=n)
        return random.permutation(np.arange(n) % folds)
    if folds != "loo":
        raise LinmodError(f"folds must be a count, 'loo', or one label for each row, such as df['g']; got {folds!r}.")
    return np.arange(n)


def _from_labels(labels: Any, source: Source, rows: np.ndarray | slice) -> np.ndarray:
    factor = read_factor(source.align("folds", labels).iloc[rows], "folds")
    distinct = sort_levels(factor.present(), factor.order)
    codes = factor.recode(distinct).codes.astype(np.intp, copy=False)
    if codes.min() < 0:
        raise DataError(f"folds has no label for {np.sum(codes < 0):,} rows. Give every row a fold.")
    if len(distinct) < 2:
        raise DataError("folds puts every row in one fold, which leaves none to fit on. Give at least two labels.")
    return codes


def fold_std_error(fold_means: np.ndarray) -> np.ndarray:
    """The standard error of a cross-validated score, sd(fold means)/√K. Folds run along the first axis."""
    return np.std(fold_means, axis=0, ddof=1) / np.sqrt(len(fold_means))
