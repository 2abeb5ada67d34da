"""Tests that some groups have the same variance, and Welch's test of their means, which does without it."""

import numpy as np
import pandas as pd
from scipy import special

from linmod.analyses.raw_means.numbers import Groups, Observations
from linmod.errors import DataError, LinmodError, listing
from linmod.fit import f_tail
from linmod.frozen import Frozen
from linmod.solve.design import rows_by_code


class VarianceTests(Frozen):
    groups: Groups
    rows: pd.DataFrame


def homogeneity(groups: Groups) -> VarianceTests:
    counts = groups.rows["n"].to_numpy()
    if groups.fit.covariance.strata:
        raise LinmodError(
            "These tests need independent rows, and those of a model with Error() are not. Average the rows of each "
            "unit and fit lm(); or, for repeated measures, see sphericity()."
        )
    if (counts < 2).any():
        raise DataError(
            f"A variance needs two rows, and {listing(groups.rows.index[counts < 2], 5)} of {':'.join(groups.effect)} "
            "has one. Leave those levels out with subset=, or merge them with others."
        )
    found = Observations.of(groups.fit, groups.effect.values())
    totals, means, squares = found.moments(found.y)
    with np.errstate(divide="ignore", invalid="ignore"):
        tests = {
            "brown_forsythe": _brown_forsythe(found),
            "bartlett": _bartlett(counts - 1, squares),
            "welch": _welch(counts - 1, means, totals * (counts - 1) / squares),
        }
    return VarianceTests(
        groups, pd.DataFrame(np.array([*tests.values()]), [*tests], ["statistic", "df", "df_error", "p"])
    )


def _brown_forsythe(found: Observations) -> tuple[float, ...]:
    """The one-way F of the distances from each group's median."""
    medians = [np.median(found.y[rows]) for rows in rows_by_code(found.cells, len(found.positions[0]))]
    distances = abs(found.y - np.array(medians)[found.cells])
    if found.weights is not None:
        distances *= np.sqrt(found.weights)
    counts, means, squares = found._replace(weights=None).moments(distances)
    df, df_error = len(counts) - 1, counts.sum() - len(counts)
    between = counts @ np.square(means - np.average(means, weights=counts))
    # Two rows are equally far from their median, so with only such groups nothing varies within them.
    f = between / df / (squares.sum() / df_error) if counts.max() > 2 else np.nan
    return f, df, df_error, float(f_tail(f, df, df_error))


def _bartlett(df: np.ndarray, squares: np.ndarray) -> tuple[float, ...]:
    correction = 1 + ((1 / df).sum() - 1 / df.sum()) / (3 * (len(df) - 1))
    statistic = df @ np.log(squares.sum() / df.sum() / (squares / df)) / correction
    clipped = np.maximum(statistic, 0)
    return statistic, len(df) - 1, np.nan, special.chdtrc(len(df) - 1, clipped)


def _welch(df: np.ndarray, means: np.ndarray, precisions: np.ndarray) -> tuple[float, ...]:
    count, shares = len(df), precisions / precisions.sum()
    gaps = means - means[0]
    between = precisions @ np.square(gaps - shares @ gaps) / (count - 1)
    doubt = (np.square(1 - shares) / df).sum() / (count * count - 1)
    f, df_error = between / (1 + 2 * (count - 2) * doubt), 1 / (3 * doubt)
    return f, count - 1, df_error, float(f_tail(f, count - 1, df_error))
