"""Comparisons between means, adjusted within each group."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.analyses.lsmeans.means import Means, index_of
from linmod.errors import DataError, LinmodError, check_choice, check_probability, choices
from linmod.fit import Alternative, Fit, combined, divide, estimable, estimate, estimate_columns, multiplicity, shifted
from linmod.fit.covariance import Covariance
from linmod.fit.dependencies import independent
from linmod.fit.multiplicity import Adjustment
from linmod.frozen import Frozen
from linmod.solve.triangle import TINY

MAX_COMPARISONS = 2_000_000
MAX_DUNNETT = 1000


class Asked(NamedTuple):
    """How a family is to be tested."""

    adjust: str
    level: float
    alternative: Alternative = "two-sided"

    @classmethod
    def of(
        cls, means: Means, adjust: str | None, own: str, level: float | None, alternative: Alternative = "two-sided"
    ) -> Asked:
        """`own` is the adjustment that suits this kind of family alone."""
        asked = cls(adjust or "none", means.level if level is None else level, alternative)
        check_choice("adjust", asked.adjust, (own, *filter(None, choices(Adjustment))))
        check_probability("level", asked.level)
        check_choice("alternative", alternative, Alternative)
        return asked


class Differences(Frozen):
    """Each row is a combination of the means of one group."""

    means: Means
    first: np.ndarray  # for each row, a mean of its group
    second: np.ndarray | None  # if the rows are all the pairs, the mean that each takes from `first`
    rows: pd.DataFrame
    ratios: bool  # the rows have been taken back from a logarithm
    adjust: str
    level: float
    alternative: str
    family: str | None = None  # that was asked for by name, and so gave the rows their labels

    def p_matrix(self) -> np.ndarray:
        """Of all the pairs: means × means, NaN for those that were not compared."""
        matrix = np.full((len(self.means.rows),) * 2, np.nan)
        matrix[self.first, self.second] = matrix[self.second, self.first] = self.rows["p"].to_numpy()
        return matrix


class _Family(NamedTuple):
    """The rows of one group."""

    labels: list[str]
    first: np.ndarray
    value: np.ndarray
    errors: np.ndarray
    df: np.ndarray
    t: np.ndarray
    p: np.ndarray
    half: np.ndarray


def _has_ratios(means: Means) -> bool:
    return means.scale is not None and means.scale.has_ratios


def minus(means: Means) -> str:
    return " / " if _has_ratios(means) else " - "


def all_pairs(means: Means, asked: Asked, *, reverse: bool = False) -> Differences:
    groups, names, sign = means.groups, means.operands(means.effect), minus(means)
    if (count := sum(math.comb(len(group), 2) for group in groups)) > MAX_COMPARISONS:
        raise DataError(f"There are {count:,} pairs, and the limit is {MAX_COMPARISONS:,}. Use by= or versus().")
    families, seconds = [], []
    for group in (group for group in groups if len(group) > 1):
        first, second = pairs_of(len(group), reverse=reverse)
        tests = _of_pairs(means.fit, means.functions[group], first, second, asked)
        labels = [names[i] + sign + names[j] for i, j in zip(group[first].tolist(), group[second].tolist())]
        families.append(_Family(labels, group[first], *tests))
        seconds.append(group[second])
    return replace(_gathered(means, families, asked, ratios=_has_ratios(means)), second=np.concatenate(seconds))


def pairs_of(count: int, *, reverse: bool) -> tuple[np.ndarray, ...]:
    """In the order of emmeans."""
    return np.tril_indices(count, -1) if reverse else np.triu_indices(count, 1)


def weighted(means: Means, contrasts: Iterable[tuple[list[str], np.ndarray]], asked: Asked) -> Differences:
    """`contrasts` has the labels and the weights for each group. Only weights that sum to zero give ratios."""
    families, ratios = [], _has_ratios(means)
    for group, (labels, weights) in zip(means.groups, contrasts):
        if labels:
            functions = combined(weights, means.functions[group])
            families.append(_Family(labels, group[:1].repeat(len(labels)), *_of_rows(means.fit, functions, asked)))
            ratios = ratios and not combined(weights, np.ones((len(group), 1))).any()
    return _gathered(means, families, asked, ratios=ratios)


def _gathered(means: Means, families: list[_Family], asked: Asked, *, ratios: bool) -> Differences:
    if not families:
        what = ":".join(means.effect) or "the model"
        raise LinmodError(f"There is nothing to compare: each group has a single mean of {what}.")
    first, value, errors, df, t, p, half = map(np.concatenate, zip(*(family[1:] for family in families)))
    labels = [label for family in families for label in family.labels]
    index = index_of({"contrast" + "_" * ("contrast" in means.by): labels} | means.by_levels(first))
    columns = estimate_columns("estimate", value, errors, half, asked.alternative, df=df, t=t, p=p)
    rows = pd.DataFrame(means.scale.of_ratios().back(columns) if ratios and means.scale else columns, index)
    return Differences(means, first, None, rows, ratios, *asked)


def _of_rows(fit: Fit, functions: np.ndarray, asked: Asked) -> tuple[np.ndarray, ...]:
    found = estimate(fit, functions[:, :-1])

    def law(tested: np.ndarray) -> multiplicity.Inflation:
        return _dunnett(fit.covariance, found.images[tested], 2 if asked.alternative == "two-sided" else 1)

    offsets = functions[:, -1]
    return _tests(fit, found.value + offsets, found.std_error, found.df, asked, functions, law)


def _of_pairs(
    fit: Fit, functions: np.ndarray, first: np.ndarray, second: np.ndarray, asked: Asked
) -> tuple[np.ndarray, ...]:
    """From the means' covariance, rather than from a row of L for each pair."""
    classes = _classes(fit, functions[:, :-1])
    # What the means have in common goes first, so that it costs their differences no digits.
    gaps = functions - functions[classes]
    gaps = np.nan_to_num(gaps)
    moved, covariance, known = shifted(fit.solution, gaps[:, :-1]), fit.covariance, classes[first] == classes[second]
    values, images = moved @ fit.solution.beta + gaps[:, -1], moved @ covariance.root
    value = np.where(known, values[first] - values[second], np.nan)
    errors = np.where(known, np.sqrt(covariance.of_differences(images, first, second)), np.nan)

    def law(tested: np.ndarray) -> multiplicity.Inflation:
        return multiplicity.tukey(len({*first[tested].tolist(), *second[tested].tolist()}))

    df = covariance.df_of_differences(images, first, second)
    return _tests(fit, value, errors, df, asked, functions - functions[0], law)


def _tests(
    fit: Fit,
    value: np.ndarray,
    errors: np.ndarray,
    df: float | np.ndarray,
    asked: Asked,
    spanning: np.ndarray,
    law: Callable[[np.ndarray], multiplicity.Inflation],
) -> tuple[np.ndarray, ...]:
    """`law` is that of the largest t. As in emmeans, Scheffé's space counts all of `spanning`, estimable or not."""
    t, (adjust, level, side) = divide(value, errors), asked
    tested, plain = ~np.isnan(t), adjust in choices(Adjustment)
    if plain or tested.sum() < 2:
        rows = spanning[:, :-1]
        dimension = len(independent(fit.solution, np.nan_to_num(rows))[0]) if adjust == "scheffe" else 1
        p, half = multiplicity.simultaneous(t, df, level, adjust if plain else "none", dimension, side)
    else:
        p, half = multiplicity.largest_t(t, df, level, law(tested), side)
    return value, errors, np.full(len(t), df), t, p, np.full(len(t), half)


def _classes(fit: Fit, functions: np.ndarray) -> np.ndarray:
    """For each mean, the first from which its difference is estimable, as it may be when neither mean is."""
    classes = np.full(len(functions), -1)
    while len(rest := (classes < 0).nonzero()[0]):
        gaps = functions[rest] - functions[rest[0]]
        gaps = shifted(fit.solution, gaps)
        classes[rest[estimable(fit.solution, gaps) & ~np.isnan(gaps).any(axis=1)]] = classes[rest[0]] = rest[0]
    return classes


def _dunnett(covariance: Covariance, images: np.ndarray, sides: int) -> multiplicity.Inflation:
    if len(images) > MAX_DUNNETT:
        raise DataError(f"Dunnett's test is limited to {MAX_DUNNETT:,} comparisons. Use adjust='holm'.")
    scaled = images / np.maximum(covariance.std_errors(images), TINY)[:, None]
    correlation = covariance.matrix(scaled).clip(-1, 1)
    np.fill_diagonal(correlation, 1.0)
    return multiplicity.dunnett(correlation, sides)
