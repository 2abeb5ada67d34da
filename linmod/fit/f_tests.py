"""Every F test. Under a covariance that has an error term it is a ratio of mean squares, and under any other, Wald's.

This is the only choice that the kind of covariance makes, so no analysis has to make it.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from linmod.errors import LinmodError, warn
from linmod.fit.core import Fit
from linmod.fit.covariance import Covariance
from linmod.fit.dependencies import independent
from linmod.fit.distributions import divide, f_tail
from linmod.fit.linear import estimable_span, estimate, shifted, whiten
from linmod.fit.overparametrised import overparametrise
from linmod.formula.terms import Term
from linmod.frozen import Frozen
from linmod.solve.solution import Solution, solve

type Restriction = tuple[np.ndarray, np.ndarray, np.ndarray]  # as `Overparametrised.hypothesis` gives it


class FTests(Frozen):
    df: np.ndarray
    sum_sq: np.ndarray
    f: np.ndarray
    p: np.ndarray
    df_error: np.ndarray
    by_sums: bool  # else they are Wald's, and the sums of squares are NaN

    @property
    def mean_sq(self) -> np.ndarray:
        return divide(self.sum_sq, self.df)

    def only(self, rows: np.ndarray, **labels: Any) -> Self:
        """The tests of a mask, with any other fields that change with them."""
        return replace(
            self, **{name: getattr(self, name)[rows] for name in ("df", "sum_sq", "f", "p", "df_error")} | labels
        )


def _from_sums(df: np.ndarray, sum_sq: np.ndarray, covariance: Covariance) -> FTests:
    f = divide(divide(sum_sq, df), covariance.error_term[1])
    return FTests(df, sum_sq, f, f_tail(f, df, covariance.df), np.full(len(df), covariance.df), by_sums=True)


def of_slopes(fit: Fit) -> tuple[float, float]:
    """F and p for the model against the intercept, or the absorbed factors, alone."""
    covariance, slopes = fit.covariance, fit.solution.kept[fit.terms.intercept :]
    if covariance.error_ss is None:
        return of_estimates(fit, fit.solution.beta[slopes], covariance.root[slopes])
    return _of_sum(fit.slopes_ss, fit.df_slopes, covariance)


def of_model(fit: Fit) -> tuple[float, float]:
    """With the absorbed factors, which a robust covariance cannot test."""
    return _of_sum(fit.model_ss, fit.df_model, fit.covariance)


def _of_sum(sum_sq: float, df: int, covariance: Covariance) -> tuple[float, float]:
    f = float(divide(sum_sq / (df or np.nan), covariance.error_term[1]))
    return f, float(f_tail(f, df, covariance.df))


def of_estimates(fit: Fit, value: np.ndarray, images: np.ndarray) -> tuple[float, float]:
    """F and p for some independent rows of Lβ − c."""
    f = _wald(fit, value, images)
    return f, float(f_tail(f, len(value), fit.covariance.df))


def in_sequence(fit: Fit) -> tuple[FTests, list[str]] | None:
    """Each term after those before it, which a sandwich cannot test. As in R, an aliased term is left out."""
    covariance = fit.covariance
    if covariance.error_ss is None and fit.chosen_covariance:
        return None
    owner = fit.blueprint.assign[fit.solution.kept] + 1
    df = np.bincount(owner)[1:]
    sum_sq = np.bincount(owner, fit.solution.effects**2)[1:]
    tests = _from_sums(
        df[df > 0], sum_sq[df > 0], replace(covariance, error_ss=fit.rss) if fit.estimator else covariance
    )
    if fit.estimator:
        tests = replace(tests, sum_sq=tests.sum_sq * np.nan, by_sums=False)
    return tests, list(itertools.compress(fit.terms.labels, df))


def of_functions(
    fit: Fit, functions: np.ndarray, hypotheses: Iterable[Restriction], offset: np.ndarray | float = 0.0
) -> FTests:
    """Each hypothesis picks some rows of L, and combines them into those that it is net of and those that it tests."""
    covariance, value = fit.covariance, estimate(fit, functions, check=False).value + offset
    by_sums = covariance.error_ss is not None
    images = shifted(fit.solution, functions) @ (fit.solution.root if by_sums else covariance.root)
    sizes, found, error_df = [], [], []
    for picked, given, own in hypotheses:
        rows = np.vstack([given, own])
        tested = rows @ value[picked], rows @ images[picked]
        sizes.append(len(own))
        if by_sums:
            scores = whiten(*tested)[len(given) :]
            found.append(np.square(scores).sum() if len(own) else np.nan)
        else:
            found.append(_wald(fit, *tested, len(given)))
            # As in emmeans, rows from several strata are tested on the fewest degrees of freedom among them.
            error_df.append(np.min(covariance.df_of(tested[1][len(given) :])) if len(own) else covariance.df)
    df, results = np.array(sizes, dtype=int), np.array(found, dtype=float)
    if by_sums:
        return _from_sums(df, results, covariance)
    bottom = np.array(error_df)
    return FTests(df, df * np.nan, results, f_tail(results, df, bottom), bottom, by_sums=False)


def of_sets(fit: Fit, sets: Iterable[np.ndarray]) -> FTests:
    """For each set of rows [L c], that Lβ + c = 0 wherever it is estimable. Rows may repeat or follow from others."""
    parts = [_testable(fit.solution, rows) for rows in sets]
    stacked = np.vstack([np.empty((0, fit.blueprint.width + 1)), *parts])
    edges = itertools.accumulate(map(len, parts), initial=0)
    runs = itertools.starmap(np.arange, itertools.pairwise(edges))
    hypotheses = ((run, np.empty((0, len(run))), np.eye(len(run))) for run in runs)
    return of_functions(fit, stacked[:, :-1], hypotheses, stacked[:, -1])


def _testable(solution: Solution, rows: np.ndarray) -> np.ndarray:
    rows = rows[~np.isnan(rows).any(axis=1)]
    rows = rows[independent(solution, rows[:, :-1])[0]]
    return estimable_span(solution, shifted(solution, rows[:, :-1])) @ rows if solution.aliased.any() else rows


def of_terms(
    origin: Fit, df: np.ndarray, by_sums: Callable[[], tuple[np.ndarray, np.ndarray]], terms: Iterable[tuple[Fit, Term]]
) -> tuple[np.ndarray, np.ndarray]:
    """F and p for terms, each in a model of its own. Those models are fitted only if `by_sums` does not apply."""
    if origin.covariance.error_ss is not None:
        return by_sums()
    f, error_df = np.empty((2, len(df)))
    for i, (fit, term) in enumerate(terms):
        f[i], error_df[i] = _wald_of_term(fit, term), fit.covariance.df
    return f, f_tail(f, df, error_df)


def between(fits: Sequence[Fit]) -> tuple[FTests, list[Fit]]:
    """Each nested model against the one before it, with NaN for the first; and the model whose error each test uses."""
    pairs = [sorted(pair, key=lambda fit: fit.rank) for pair in itertools.pairwise(fits)]
    df = -np.diff([fit.df_residual for fit in fits], prepend=np.nan)
    if all(fit.covariance.error_ss is not None for fit in fits):
        largest = min(fits, key=lambda fit: fit.df_residual)
        sum_sq = -np.diff([fit.rss for fit in fits], prepend=np.nan)
        divisor = np.where(df == 0, np.nan, df)
        f = divide(sum_sq / divisor, largest.covariance.error_term[1])
        f[f < 0] = 0.0  # rounding
        p = f_tail(f, abs(df), largest.covariance.df)
        return FTests(df, sum_sq, f, p, np.full(len(df), largest.covariance.df), by_sums=True), [largest] * len(pairs)
    errors = [large for _, large in pairs]
    if (
        any(fit.covariance.error_ss is not None for fit in errors)
        or len({fit.covariance.name for fit in fits} - {""}) > 1
    ):
        raise LinmodError("These models do not have the same covariance. Call the same robust() on each, or on none.")
    f = np.array([np.nan, *itertools.starmap(_wald_between, pairs)])
    error_df = np.array([np.nan, *(fit.covariance.df for fit in errors)])
    return FTests(df, df * np.nan, f, f_tail(f, abs(df), error_df), error_df, by_sums=False), errors


def _wald(fit: Fit, value: np.ndarray, images: np.ndarray, given: int = 0) -> float:
    """F for value = 0, beyond what its first `given` rows account for."""
    scores = whiten(value, fit.covariance.joint_root(images))[given:]
    if (
        fit.covariance.error_ss is None
        and fit.covariance.strata is None
        and np.isnan(scores).any()
        and np.isfinite(images).all()
        and np.isfinite(value).all()
    ):
        warn(
            "An F test is NaN: the robust covariance is singular, as it is with few clusters or with a dummy for "
            "each. Test fewer coefficients."
        )
    return float(divide(float(scores @ scores), len(scores)))


def _wald_of_term(fit: Fit, term: Term) -> float:
    """With the term's columns last, the last rows of the triangle are what they add."""
    columns = next(layout.columns for layout in fit.blueprint.layouts if layout.term == term)
    order = [*range(columns.start), *range(columns.stop, fit.blueprint.width), *columns]
    solution = solve(fit.triangle.select(order))
    rows = np.zeros((solution.rank, len(order)))
    rows[:, order] = solution.r
    found = estimate(fit, rows[solution.kept >= len(order) - len(columns)], check=False)
    return _wald(fit, found.value, found.images)


def _wald_between(small: Fit, large: Fit) -> float:
    """The test, with the larger model's robust covariance, of the terms that the smaller lacks."""
    full, shared = overparametrise(large), set(map(frozenset, small.terms.terms))
    extra = [i for i, term in enumerate(large.terms.terms) if frozenset(term) not in shared]
    columns = full.columns_of([-1] * (large.terms.has_constant > small.terms.has_constant) + extra)
    rows = full.functions_on(columns) @ full.rows[columns]
    offsets = {tuple(node.label for node in fit.blueprint.spec.offsets) for fit in (small, large)}
    if len(rows) != large.rank - small.rank or len(offsets) > 1 or not shared <= set(map(frozenset, large.terms.terms)):
        raise LinmodError(
            f"A robust test needs {small.terms.text} to be {large.terms.text} less some of its terms. "
            "Write the restriction as a hypothesis instead, with test() on the larger model."
        )
    return _wald(large, *estimate(large, rows, check=False)[:2])
