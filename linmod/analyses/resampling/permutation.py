"""Freedman and Lane's permutation test: the residuals of the model without a term are shuffled among the rows."""

from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.resampling.schemes import random_signs
from linmod.errors import DataError, check_count, generator
from linmod.fit import Fit, divide, f_tail, shifted, warn_if_perfect
from linmod.fit.basis import IN_SPAN, Basis
from linmod.fit.overparametrised import overparametrise
from linmod.fit.refusals import require_indicators, require_least_squares
from linmod.formula.term_names import find_term
from linmod.frozen import Frozen
from linmod.output import Floats
from linmod.output.progress import progress
from linmod.solve.triangle import column_squares

MAX_PERMUTATIONS = 10_000_000
TIE = 1e-10  # a shuffle within a design's symmetry gives the observed statistic, up to this rounding


class Permutations(Frozen):
    fit: Fit
    term: str | None  # None for all of them together
    statistic: float
    df: tuple[int, int]
    p: float
    p_normal: float  # of the same F, under normal errors
    seed: int
    flipped: bool  # the signs were drawn too
    _values: np.ndarray

    @property
    def draws(self) -> Floats:
        """The F of each permutation."""
        return pd.Series(self._values, name="f", copy=True)


def permutation_test(fit: Fit, term: Any, count: int, seed: int) -> Permutations:
    count = check_count("n", count, 1, MAX_PERMUTATIONS)
    random, instead = generator(seed), "Use bootstrap(), or anova(type=2)."
    require_indicators(fit, "permutation_test()")
    require_least_squares(
        fit, "permutation_test()", "errors that can be exchanged among the rows, and on the usual F", instead
    )
    fit.covariance.error_variance(
        "A permutation test takes the errors as exchangeable among the rows, and a robust covariance says that they "
        f"are not. {instead} Or ask the model from before robust()."
    )
    basis = Basis(fit, fit.sample("permutation_test()"))
    label, tested = _tested(fit, term)
    df = tested.shape[1], fit.df_residual
    if not all(df):
        raise DataError(f"There is nothing to test: {label or 'the model'} or the residuals have no degree of freedom.")
    warn_if_perfect(fit)
    effects = fit.solution.effects @ tested
    residuals = basis.weighted(fit.residuals) + basis.combine(tested @ effects)
    explained, total = float(effects @ effects), float(residuals @ residuals)
    flipped = not _leaves_constant(basis, tested)
    shares = np.empty(count)  # of the term, in its own and the residual sum of squares
    with progress("Permutations") as advance:
        for part in basis.batches(count):
            shuffled = np.tile(residuals, (part.stop - part.start, 1))
            random.permuted(shuffled, axis=1, out=shuffled)
            found = basis.effects(shuffled * random_signs(random, shuffled.shape) if flipped else shuffled)
            own = column_squares(tested.T @ found.T)
            rss = total - column_squares(found.T)
            shares[part] = divide(own, own + rss.clip(0))
            advance(len(shuffled) / count)
    statistic = float(divide(explained / df[0], fit.mse))
    beyond = np.count_nonzero(~(shares < divide(explained, explained + fit.rss) - TIE))
    values = divide(shares / df[0], (1 - shares) / df[1])
    p, normal = (1 + int(beyond)) / (1 + count), float(f_tail(statistic, *df))
    return Permutations(fit, label, statistic, df, p, normal, seed, flipped, values)


def _leaves_constant(basis: Basis, tested: np.ndarray) -> bool:
    """Whether the hypothesis leaves a constant in the model. If not, it tests the mean, which no shuffle moves."""
    if basis.fit.terms.intercept or not basis.spans_constant:
        return basis.spans_constant
    constant = basis.effects(basis.weighted(np.ones(basis.sample.design.n)))
    return bool(np.linalg.norm(constant @ tested) <= IN_SPAN * np.linalg.norm(constant))


def _tested(fit: Fit, term: Any) -> tuple[str | None, np.ndarray]:
    """The term's label, and the directions of the basis that its type II test is about, as orthonormal columns."""
    if term is None:
        return None, np.eye(fit.rank)[:, fit.terms.intercept :]
    position, full = find_term(fit.blueprint, term)[0], overparametrise(fit)
    columns, given, own = full.hypothesis(position, 2)
    functions = shifted(fit.solution, full.rows[columns])
    images = np.vstack([given, own]) @ functions @ fit.solution.root
    return fit.terms.labels[position], np.linalg.qr(images.T)[0][:, len(given) :]
