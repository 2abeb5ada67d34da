"""Differences between LS-means, adjusted within each group, and the letters that sum them up."""

import math
import string

import numpy as np
import pandas as pd

from linmod.analyses.lsmeans.means import Means
from linmod.errors import DataError, LinmodError, check_choice, check_probability, listing
from linmod.fit import Fit, divide, estimable, estimates_frame, multiplicity, shifted
from linmod.fit.covariance import Covariance
from linmod.fit.dependencies import independent
from linmod.frozen import Frozen
from linmod.solve.triangle import TINY

MAX_COMPARISONS = 2_000_000
MAX_DUNNETT = 1000


class Differences(Frozen):
    """Each row is the mean at `first` less the mean at `second`."""

    means: Means
    first: np.ndarray
    second: np.ndarray
    rows: pd.DataFrame
    control: str | None
    adjust: str
    level: float

    def p_matrix(self) -> np.ndarray:
        """Means × means, NaN for those that were not compared."""
        matrix = np.full((len(self.means.rows),) * 2, np.nan)
        matrix[self.first, self.second] = matrix[self.second, self.first] = self.rows["p"].to_numpy()
        return matrix


def compare(means: Means, control: str | None, adjust: str | None, level: float | None) -> Differences:
    adjust, level = adjust or "none", means.level if level is None else level
    check_choice("adjust", adjust, ("dunnett" if control else "tukey", "bonferroni", "holm", "scheffe", "none"))
    check_probability("level", level)
    names, groups = means.names, means.groups
    if not control and (count := sum(math.comb(len(group), 2) for group in groups)) > MAX_COMPARISONS:
        raise DataError(f"There are {count:,} pairs, and the limit is {MAX_COMPARISONS:,}. Use by= or versus().")
    parts = []
    for group in groups:
        first, second = _pairs([names[i] for i in group], control)
        if len(first):
            tests = _family(means.fit, means.functions[group], means.offset[group], first, second, adjust, level)
            parts.append((group[first], group[second], *tests))
    if not parts:
        raise LinmodError(f"There is nothing to compare: each group has a single mean of {':'.join(means.effect)}.")
    first, second, value, errors, t, p, half = map(np.concatenate, zip(*parts))
    names = means.operands
    index = pd.Index([f"{names[i]} - {names[j]}" for i, j in zip(first.tolist(), second.tolist())], name="contrast")
    if means.by:
        index = pd.MultiIndex.from_arrays([index, *(means.rows.index.get_level_values(by)[first] for by in means.by)])
    rows = estimates_frame(index, "estimate", value, errors, half, df=means.fit.covariance.df, t=t, p=p)
    return Differences(means, first, second, rows, control, adjust, level)


def _pairs(names: list[str], control: str | None) -> tuple[np.ndarray, ...]:
    if control is None:
        return np.triu_indices(len(names), 1)
    if control not in names:
        raise LinmodError(f"The control {control!r} is not in every group: one has only {listing(names)}.")
    return np.delete(np.arange(len(names)), names.index(control)), np.full(len(names) - 1, names.index(control))


def _family(
    fit: Fit,
    functions: np.ndarray,
    offset: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    adjust: str,
    level: float,
) -> tuple[np.ndarray, ...]:
    """Estimates, standard errors, t, p and multipliers, from the means' covariance rather than a row for each pair."""
    classes = _classes(fit, functions)
    # What the means have in common goes first, so that it costs their differences no digits.
    moved = shifted(fit.solution, np.nan_to_num(functions - functions[classes]))
    covariance, known = fit.covariance, classes[first] == classes[second]
    values, images = moved @ fit.solution.beta + offset, moved @ covariance.root
    value = np.where(known, values[first] - values[second], np.nan)
    errors = np.where(known, np.sqrt(covariance.of_differences(images, first, second)), np.nan)
    t, df = divide(value, errors), covariance.df
    tested = ~np.isnan(t)
    plain = adjust not in ("tukey", "dunnett")
    if plain or tested.sum() < 2:
        spanned = np.nan_to_num(functions - functions[0])  # as in emmeans, Scheffé's space counts every mean
        dimension = len(independent(fit.solution, spanned)[0]) if adjust == "scheffe" else 1
        p, half = multiplicity.simultaneous(t, df, level, adjust if plain else "none", dimension)
    elif adjust == "tukey":
        p, half = multiplicity.largest_t(t, df, level, multiplicity.tukey(len({*first[tested], *second[tested]})))
    else:
        differences = images[first[tested]] - images[second[tested]]
        p, half = multiplicity.largest_t(t, df, level, _dunnett(covariance, differences))
    return value, errors, t, p, np.full(len(t), half)


def _classes(fit: Fit, functions: np.ndarray) -> np.ndarray:
    """For each mean, the first from which its difference is estimable, as it may be when neither mean is."""
    classes = np.full(len(functions), -1)
    while len(rest := (classes < 0).nonzero()[0]):
        gaps = shifted(fit.solution, functions[rest] - functions[rest[0]])
        classes[rest[estimable(fit.solution, gaps) & ~np.isnan(gaps).any(axis=1)]] = classes[rest[0]] = rest[0]
    return classes


def _dunnett(covariance: Covariance, images: np.ndarray) -> multiplicity.Inflation:
    if len(images) > MAX_DUNNETT:
        raise DataError(f"Dunnett's test is limited to {MAX_DUNNETT:,} comparisons. Use adjust='holm'.")
    scaled = images / np.maximum(covariance.std_errors(images), TINY)[:, None]
    correlation = covariance.matrix(scaled).clip(-1, 1)
    np.fill_diagonal(correlation, 1.0)
    return multiplicity.dunnett(correlation)


class LetterGroups(Frozen):
    """The means in increasing order within each group. One that is not estimable has no letter."""

    pairs: Differences
    order: np.ndarray
    letters: list[str]
    alpha: float


def group_letters(pairs: Differences, alpha: float) -> LetterGroups:
    check_probability("alpha", alpha)
    alike, values = ~(pairs.p_matrix() < alpha), pairs.means.rows["mean"].to_numpy()
    orders, letters = [], []
    for group in pairs.means.groups:
        means = values[group]
        order = means.argsort(kind="stable")
        orders.append(group[order])
        known = orders[-1][~np.isnan(values[orders[-1]])]
        member = _cliques(alike[np.ix_(known, known)])
        symbols = np.array([string.ascii_letters[i % 52] + str(i // 52 or "") for i in range(len(member))])
        letters += ["".join(symbols[column]) for column in member.T] + [""] * (len(group) - len(known))
    return LetterGroups(pairs, np.concatenate(orders), letters, alpha)


def _cliques(alike: np.ndarray) -> np.ndarray:
    """Sets × means: maximal sets of means that are all alike, enough for every such pair to share one."""
    uncovered, cliques = alike.copy(), []
    for i in range(len(alike)):
        while uncovered[i].any():
            # The farthest mean first, then those in between, makes the runs that one draws by hand.
            member = alike[i] & alike[uncovered[i].nonzero()[0][-1]]
            for j in np.roll(np.arange(len(alike)), -i)[np.roll(member, -i)]:
                if member[j]:
                    member &= alike[j]
            uncovered[np.ix_(member, member)] = False
            cliques.append(member)
    return np.array(sorted(cliques, key=lambda member: (~member).tolist())).reshape(len(cliques), len(alike))
