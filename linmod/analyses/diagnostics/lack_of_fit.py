"""The residual sum of squares, split into lack of fit and an error that does not rely on the model."""

import functools

import numpy as np
import pandas as pd

from linmod.analyses import layouts, notes
from linmod.errors import LinmodError, warn
from linmod.fit import Fit, Fitted, Sample, divide, f_tail, fits_of
from linmod.fit.comparable import check_nested, check_same_rows
from linmod.fit.refusals import require_indicators, require_least_squares
from linmod.formula.values import Matrix
from linmod.frames.factor import Factor, cells_of
from linmod.output import Column, Document, Heading, Phrase, Report, Verbatim, View, kinds, r, table


def _table(result: LackOfFit, view: View) -> Document:
    document: Document = [Heading(view("Lack of Fit Test")), ""]
    document.append(Verbatim(view("Model: {formula}", formula=r.wrapped(result.fit.terms.text))))
    if result.larger:
        document.append(Verbatim(view("Larger model: {formula}", formula=r.wrapped(result.larger))))
    labels = [view("Lack of fit"), view("Larger model") if result.larger else view("Pure error"), view("Residuals")]
    columns = [
        Column(layouts.SOURCE, labels),
        Column(layouts.DF, result.df, kinds.DF),
        Column(Phrase("Sum Sq", "Sum of\nSquares"), result.sum_sq, kinds.PLAIN_SUM_SQ),
        Column(Phrase("Mean Sq", "Mean\nSquare"), divide(result.sum_sq, result.df), kinds.PLAIN_SUM_SQ),
        *layouts.f_test([result.statistic, None, None], [result.p, None, None]),
    ]
    return [*document, *table(view, *columns), *notes.covariance_unused(result.fit, view)]


class LackOfFit(Report):
    """`df` and `sum_sq` are those of the lack of fit, of the error that it is tested against, and of their total."""

    fit: Fit
    larger: str | None  # the formula that gives the error, unless replicates do
    df: np.ndarray
    sum_sq: np.ndarray
    statistic: float
    p: float

    def to_frame(self) -> pd.DataFrame:
        columns = {"df": self.df, "sum_sq": self.sum_sq, "mean_sq": divide(self.sum_sq, self.df)}
        columns |= {"f": np.array([self.statistic, np.nan, np.nan]), "p": np.array([self.p, np.nan, np.nan])}
        return pd.DataFrame(columns, ["Lack of fit", "Larger model" if self.larger else "Pure error", "Residuals"])

    _layout = _table


def lack_of_fit(fit: Fit, given: Fitted | str | None, view: View) -> LackOfFit:
    _check_method(fit)
    if given is None:
        larger = None
        require_indicators(fit, "The pure error")
        df, error = _pure_error(fit)
    else:
        refusal = f"larger must be a model fitted by lm, or a formula; got {type(given).__name__}."
        larger = fit.update(given) if isinstance(given, str) else fits_of([given], refusal)[0]
        _check_method(larger)
        check_same_rows([fit, larger])
        check_nested(fit, larger)
        if larger.rank < fit.rank:
            raise LinmodError(f"{larger.terms.text} is the smaller model. Call small.lack_of_fit(large).")
        df, error = larger.df_residual, larger.rss
    left = fit.df_residual - df
    lack, error = max(fit.rss - error, 0.0) * bool(left), error * bool(df)
    if not df and larger is None:
        warn("No two rows have the same predictors, so there is no pure error and F is NaN. Pass a larger model.")
    elif not df or not left:
        warn("No degree of freedom is left for the lack of fit, or none for the error, so F is NaN.")
    f = float(divide(divide(lack, left), divide(error, df)))
    split = np.array([left, df, fit.df_residual]), np.array([lack, error, fit.rss])
    return LackOfFit(fit, larger.terms.text if larger else None, *split, f, float(f_tail(f, left, df)), view=view)


def _check_method(fit: Fit) -> None:
    require_least_squares(
        fit, "lack_of_fit()", "splitting the residual sum of squares", "Use curvature(), or anova(type=2)."
    )


def _pure_error(fit: Fit) -> tuple[int, float]:
    parts = list(fit.over_rows(functools.partial(_replicates, fit)))
    keys, weights, means, squares = zip(*parts)
    if len(parts) == 1:
        return fit.nobs - len(weights[0]), squares[0]
    _, totals, _, between = _pooled(np.hstack(keys), np.concatenate(weights), np.concatenate(means))
    return fit.nobs - len(totals), sum(squares) + between


def _replicates(fit: Fit, sample: Sample) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    used, weights = sample.problem.used, sample.problem.weights
    keys = [np.empty((0, len(used)))]
    for value in sample.values.values():
        keys.append(value.codes if isinstance(value, Factor) else value.columns if isinstance(value, Matrix) else value)
    weights = np.ones(sample.problem.nobs) if weights is None else weights[used]
    return _pooled(np.vstack(keys).compress(used, axis=1), weights, fit.residuals_of(sample)[used])


def _pooled(
    keys: np.ndarray, weights: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """The distinct columns of `keys`, the weight and mean of each group, and the sum of squares within groups."""
    groups, member = cells_of(keys, len(values))
    totals = np.bincount(groups, weights)
    means = np.bincount(groups, weights * values) / totals
    deviations = values - means[groups]
    squares = np.square(deviations)
    return keys[:, member], totals, means, float(weights @ squares)
