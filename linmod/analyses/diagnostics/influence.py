"""What leaving out each row would do, in closed form. Residuals here are times the root of the weights."""

import math
import numbers
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.analyses import notes
from linmod.errors import LinmodError, check_probability, listing, warn
from linmod.fit import Fit, divide, multiplier, t_tails, warn_if_perfect
from linmod.fit.leverage import ONE_ROW_OUT, leverage
from linmod.fit.refusals import require_least_squares
from linmod.output import Column, Document, Phrase, Report, View, kinds, table
from linmod.solve.design import slices
from linmod.solve.images import looks_up, row_images

MOST_OUTLIERS = 10  # in print
UNMOVED = 1e-8  # standard errors, up to which a coefficient has moved by rounding alone


class Measures(NamedTuple):
    """One value for each row of the data. Unused rows are NaN, and so are rows of leverage 1, except for `hat`."""

    hat: np.ndarray
    standardized: np.ndarray
    studentized: np.ndarray
    cooks_d: np.ndarray
    dffits: np.ndarray
    covratio: np.ndarray


def measures(fit: Fit, purpose: str = "influence()") -> Measures:
    require_least_squares(fit, purpose, ONE_ROW_OUT, "Use plot(), or look at the residuals; or ask the model of lm().")
    sample, df = fit.sample(purpose), fit.df_residual
    hat = leverage(fit, sample)
    columns = np.empty((5, len(hat)))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for rows in slices(len(hat), 2**14):  # so that the temporaries stay in cache
            free = 1 - hat[rows]
            free[free == 0] = np.nan
            standardized = sample.problem.weigh(rows, fit.residuals[rows] / fit.sigma) / np.sqrt(free)
            squared, odds = standardized**2, hat[rows] / free
            shrunk = np.maximum(df - squared, 0) / (df - 1 if df > 1 else np.nan)  # s² without the row, over s²
            studentized = standardized / np.sqrt(shrunk)
            found = squared * odds / fit.rank, studentized * np.sqrt(odds), shrunk**fit.rank / free
            for column, values in zip(columns, (standardized, studentized, *found)):
                column[rows] = values
    return Measures(hat, *columns)


def _explained_measures(fit: Fit, purpose: str) -> Measures:
    found = measures(fit, purpose)
    warn_if_perfect(fit)
    if (alone := found.hat == 1).any():
        rows = listing(fit.rows.sample(purpose).index[alone], 5)
        warn(
            f"Rows {rows} have leverage 1: the model cannot be fitted without them and their residual is zero "
            "whatever their response, so their other measures are NaN."
        )
    elif fit.df_residual == 1:
        warn("With one residual degree of freedom, sigma cannot be estimated without a row: what needs it is NaN.")
    return found


def influence(fit: Fit, sigma: float | None) -> pd.DataFrame:
    if sigma is not None and (not isinstance(sigma, numbers.Real) or not 0 < sigma < math.inf):
        raise LinmodError(f"sigma is the known standard deviation of the errors, a positive number; got {sigma!r}.")
    sample, columns = fit.rows.sample("influence()"), _explained_measures(fit, "influence()")._asdict()
    if sigma is not None:
        spread = sigma * np.sqrt(np.where(columns["hat"] < 1, 1 - columns["hat"], np.nan))
        columns["normalized"] = sample.problem.weigh(slice(None), fit.residuals / spread)
    return pd.DataFrame(columns, index=sample.index, copy=False)


def dfbetas(fit: Fit) -> pd.DataFrame:
    """A row of leverage 1 leaves some coefficients undefined, and does not move the others."""
    sample = fit.rows.sample("dfbetas()")
    found = _explained_measures(fit, "dfbetas()")
    kept = fit.solution.kept
    root = fit.solution.user_root[kept]
    root /= np.linalg.norm(root, axis=1)[:, None]
    alone = found.hat == 1
    size = np.where(alone, 1.0, divide(found.studentized, np.sqrt(1 - found.hat)))
    changes = np.empty((len(size), fit.solution.rank), order="C" if looks_up(sample.design) else "F")  # as they come
    with np.errstate(invalid="ignore", over="ignore"):
        size, mixing = sample.problem.weigh(slice(None), size), fit.solution.root @ root.T
        for rows, moves in row_images(sample.design, fit.solution.shift, mixing):
            sizes, out = size[rows, None], changes[rows]
            np.multiply(moves, sizes, out=out)
    changes[alone] = np.where(abs(changes[alone]) < UNMOVED, 0.0, np.nan)
    return pd.DataFrame(changes, sample.index, [fit.blueprint.names[j] for j in kept], copy=False)


def _table(result: Outliers, view: View) -> Document:
    rows = result.to_frame()[:MOST_OUTLIERS]
    document = table(
        view,
        Column(Phrase("", "Observation"), list(rows.index), kinds.LEVEL),
        Column(view("rstudent"), rows["studentized"], kinds.STATISTIC),
        Column(view("unadjusted p-value"), rows["p"], kinds.P),
        Column(view("Bonferroni p"), rows["bonferroni"], kinds.P),
    )
    if not (rows["bonferroni"] < result.alpha).any():
        none = view("No Studentized residuals with Bonferroni p < {alpha}", alpha=result.alpha)
        document = [none, view("Largest |rstudent|:"), *document]
    if len(result.p) > len(rows):
        document.append(view("These are the largest of {count} outliers. to_frame() has all.", count=len(result.p)))
    return document + notes.covariance_unused(result.fit, view)


class Outliers(Report):
    """The rows whose Bonferroni p-value is below `alpha`, or else the most extreme one."""

    fit: Fit
    labels: pd.Index
    studentized: np.ndarray
    p: np.ndarray
    bonferroni: np.ndarray
    alpha: float

    _layout = _table

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"studentized": self.studentized, "p": self.p, "bonferroni": self.bonferroni}, self.labels)


def outliers(fit: Fit, alpha: float, view: View) -> Outliers:
    check_probability("alpha", alpha)
    t = _explained_measures(fit, "outliers()").studentized
    sizes, df = np.fmax(abs(t), -1.0), max(fit.df_residual - 1, 0)
    count = np.count_nonzero(sizes >= 0)
    rows = (sizes > multiplier(1 - alpha, df, "bonferroni", int(count))).nonzero()[0]
    rows = rows[np.argsort(-sizes[rows], kind="stable")] if len(rows) or not count else sizes.argmax(keepdims=True)
    p = t_tails(t[rows], df)
    labels = fit.rows.sample("outliers()").index[rows]
    bonferroni = np.minimum(count * p, 1)
    return Outliers(fit, labels, t[rows], p, bonferroni, alpha, view=view)
