"""What each term adds to a prediction, about its mean in the fit; and the partial residuals."""

import functools
import operator
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from linmod.analyses.predict import Request, unpredictable
from linmod.errors import LinmodError, check_choice
from linmod.fit import Fit, Sample, multiplier, over_design
from linmod.fit.digest import Digest
from linmod.fit.linear import row_values
from linmod.fit.refusals import require_indicators
from linmod.formula.blueprint import NewRows
from linmod.solve.design import Design, Plain, Rows, Split, as_run
from linmod.solve.images import looks_up
from linmod.solve.problem import Problem
from linmod.solve.triangle import upper

SMALL = 2**17  # numbers in a design, up to which it is quicker to expand


class TermValues(NamedTuple):
    """Terms × rows, and the constant that completes their sum."""

    values: np.ndarray
    variances: np.ndarray | None
    constant: float


def term_values(
    fit: Fit, rows: NewRows, terms: Sequence[int] | None = None, *, with_errors: bool = False
) -> TermValues:
    """As in R, the means are unweighted, and nothing is centred in a model without an intercept."""
    require_indicators(fit, "Splitting a prediction by term")
    solution, covariance, design = fit.solution, fit.covariance, rows.design
    means, constant = np.zeros(design.width), 0.0
    if fit.terms.intercept:
        means = design_means(fit)
        constant = float(means @ solution.beta + fit.triangle.shift[-1])
    runs = [slice(layout.columns.start, layout.columns.stop) for layout in fit.blueprint.layouts]
    runs = runs if terms is None else [runs[position] for position in terms]
    values = np.empty((len(runs), design.n))
    variances = np.empty(values.shape) if with_errors else None
    by_codes = design.n * design.width > SMALL and looks_up(design)
    narrow, columns, counted = design.split() if by_codes else Split(design, np.arange(design.width), [])
    expanded: dict[int, tuple[Rows, np.ndarray, np.ndarray]] = {}
    places = np.full(design.width, -1)
    places[columns] = np.arange(len(columns))
    for term, run in enumerate(runs):
        if not counted or (places[run] >= 0).all():
            root = covariance.root[run]
            if with_errors and design.n * root.shape[1] > SMALL and not covariance.negative and not covariance.unknown:
                root = upper(root.T).T  # the same variances from no more columns than the term has
            expanded[term] = as_run(places[run]) if counted else run, solution.beta[run], root
            continue
        own, mixing = _alone(design, run, means)
        own_covariance = None
        if with_errors:
            root = covariance.root[run]
            own_covariance = replace(covariance, root=mixing @ root)
        beta = solution.beta[run]
        values[term], squares = row_values(own, np.zeros(own.width), mixing @ beta, own_covariance)
        if variances is not None:
            variances[term] = squares
    with np.errstate(invalid="ignore", over="ignore"):
        for part, block in narrow.blocks(solution.shift[columns]):
            block -= means[columns, None]
            for term, (where, beta, root) in expanded.items():
                of_term: np.ndarray = block[where]
                values[term, part] = beta @ of_term
                if variances is not None:
                    variances[term, part] = covariance.variances(of_term.T @ root)
    possible = over_design(solution, design, None)[2] if solution.aliased.any() else rows.complete
    values[:, unpredictable(rows, possible)] = np.nan
    return TermValues(values, variances, constant)


def _alone(design: Design, run: slice, means: np.ndarray) -> tuple[Design, np.ndarray]:
    """A constant and the codes that hold a term; and the matrix that takes them to its columns, less their means."""
    wanted = np.arange(run.start, run.stop)
    pieces = [piece for piece in design.coded if np.isin(piece.columns, wanted).any()]
    own, columns = replace(design, plain=[Plain(-1, ())]).only(pieces)
    mixing = (columns[:, None] == wanted).astype(float)
    mixing[0] = -means[run]
    return own, mixing


def design_means(fit: Fit) -> np.ndarray:
    """Unweighted, and less the shift, for a model with an intercept."""
    if fit.blueprint.spec.weights is None:
        sums = fit.plain.triangle.r[0, :-1]
    elif isinstance(fit.rows, Digest) and fit.rows.design_means is not None:
        sums = fit.rows.design_means
    else:
        sums = fit.merged(functools.partial(_column_sums, fit.solution.shift), operator.add)
    return sums / sums[0]


def _column_sums(shift: np.ndarray, sample: Sample) -> np.ndarray:
    problem = Problem(sample.design, sample.response, None, sample.frame.kept, intercept=False)
    problem._remember("shift", np.append(shift, 0.0))
    return problem.totals(np.ones(sample.design.n))


def predict_terms(fit: Fit, rows: NewRows, asked: Request) -> pd.DataFrame:
    """With errors or limits, the columns have two levels: the quantity, then the term."""
    check_choice("With type='terms', interval", asked.interval, (None, "none", "confidence"))
    check_choice("se_fit", asked.se_fit, (False, True))
    if asked.adjust is not None or asked.weights is not None:
        raise LinmodError("adjust and weights apply to whole predictions. With type='terms', leave them out.")
    half, limits = multiplier(asked.level, fit.covariance.df), asked.interval == "confidence"
    values, variances, constant = term_values(fit, rows, with_errors=limits or asked.se_fit)

    def by_term(numbers: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(numbers.T, rows.source.labels, fit.terms.labels, copy=False)

    frame = by_term(values)
    if variances is not None:
        errors = np.where(np.isnan(values), np.nan, np.sqrt(variances))
        parts = {"fit": values} | ({"lwr": values - half * errors, "upr": values + half * errors} if limits else {})
        parts |= {"se_fit": errors} if asked.se_fit else {}
        frame = pd.concat({name: by_term(numbers) for name, numbers in parts.items()}, axis=1)
    frame.attrs["constant"] = constant
    return frame


def partial_residuals(fit: Fit) -> pd.DataFrame:
    sample = fit.sample("partial_residuals()")
    values = term_values(fit, sample.own_rows()).values
    values += fit.residuals
    return pd.DataFrame(values.T, sample.index, fit.terms.labels, copy=False)
