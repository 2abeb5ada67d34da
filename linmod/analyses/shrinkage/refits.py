"""The weighted sum of squared errors of each fold, along a path fitted without it."""

from collections.abc import Iterable

import numpy as np

from linmod.analyses.shrinkage.piles import Pile
from linmod.analyses.shrinkage.standardiser import WHOLE, Batch, Condensed
from linmod.analyses.shrinkage.trace import Trace
from linmod.fit.relearning import check_refits


def refit(trace: Trace, codes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """In memory, given the fold of each used row."""
    check_refits(len(folds))
    wanted = folds if "scaled" in vars(trace) else np.append(WHOLE, folds)  # the whole costs little beside its folds
    return _sums(trace, trace.standardiser.batches(codes, wanted))


def refit_piles(trace: Trace, piles: list[Pile], count: int) -> np.ndarray:
    """The first `count` piles are held out in turn."""
    codes = np.repeat(np.arange(len(piles)), [len(pile.r) for pile in piles])
    rows = Condensed.of_pile(Pile.stacked(piles), trace.intercept, trace.method.about_mean, trace.scale)
    return _sums(trace, rows.batches(codes, np.arange(count), np.array([pile.nobs for pile in piles])))


def _sums(trace: Trace, batches: Iterable[Batch]) -> np.ndarray:
    sums = []
    for batch in batches:
        for f, coefs in enumerate(trace.method.solve(batch.sets, trace.grid)):
            if batch.folds[f] == WHOLE:
                trace._remember("scaled", coefs.copy())
            else:
                sums.append(batch.squared_errors(f, coefs))
    return np.array(sums)
