"""Which rows are held out together."""

from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, check_count
from linmod.frames.source import Source

SEED = 0


def generator(seed: int) -> np.random.Generator:
    check_count("seed", seed, least=0)
    return np.random.default_rng(seed)


def fold_codes(folds: Any, index: pd.Index, rows: np.ndarray | slice, seed: int = SEED) -> np.ndarray:
    """A code from 0 to K − 1 for each row of `index[rows]`. No fold is empty, and there are at least two.

    `folds` is a count, "loo", or one label for each row of the data, whose index is `index`. `rows` picks the rows
    that the model uses, by mask, positions or slice.
    """
    random = generator(seed)
    n = len(np.empty(len(index), dtype=bool)[rows])
    if n < 2:
        raise DataError(f"Cross-validation needs at least 2 usable rows; there are {n}.")
    if pd.api.types.is_list_like(folds):
        return _from_labels(folds, index, rows)
    if not isinstance(folds, str):
        check_count("folds", folds, least=2, most=n)
        return random.permutation(np.arange(n) % folds)
    if folds != "loo":
        raise LinmodError(f"folds must be a count, 'loo', or one label for each row, such as df['g']; got {folds!r}.")
    return np.arange(n)


def _from_labels(labels: Any, index: pd.Index, rows: np.ndarray | slice) -> np.ndarray:
    aligned = Source(pd.DataFrame(index=index)).align("folds", labels)
    codes, distinct = pd.factorize(aligned.iloc[rows], sort=True)
    if codes.min() < 0:
        raise DataError(f"folds has no label for {np.sum(codes < 0):,} rows. Give every row a fold.")
    if len(distinct) < 2:
        raise DataError("folds puts every row in one fold, which leaves none to fit on. Give at least two labels.")
    return codes


def fold_std_error(fold_means: np.ndarray) -> np.ndarray:
    """The standard error of a cross-validated score, sd(fold means)/√K. Folds run along the first axis."""
    return np.std(fold_means, axis=0, ddof=1) / np.sqrt(len(fold_means))
