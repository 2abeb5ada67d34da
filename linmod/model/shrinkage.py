"""Ridge, the lasso and their kin, from a formula and a frame.

In the objectives, Z holds the design's columns, centred and divided by standard deviations that divide by n; b holds
their coefficients; and RSS is ‖y − ȳ − Zb‖². With weights, means and sums are weighted and n is the sum of the weights.
With `scale=False` the columns are only centred. The data may come in chunks, as for `lm`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

import numpy as np

from linmod.analyses.shrinkage import methods
from linmod.analyses.shrinkage.chunked import Reading, read, watched
from linmod.analyses.shrinkage.penalty_factors import Factors, PenaltyFactors
from linmod.analyses.shrinkage.trace import Trace
from linmod.errors import DataError, FormulaError, LinmodError, as_list, check_choice, check_count, check_number, public
from linmod.fit import OnRows, prepare
from linmod.fit.chunks import prepare_chunks
from linmod.fit.core import InMemory
from linmod.fit.lazy_tables import by_size
from linmod.formula.borrowed import Formula
from linmod.formula.spec import FitOptions
from linmod.formula.syntax import MAX_TERMS
from linmod.frames.partitions import as_partitions
from linmod.frames.queries import as_query
from linmod.model.paths import Path, penalties

type Penalty = float | Sequence[float] | np.ndarray | None


@public
def ridge(formula: Formula, data: Any, *, k: Penalty = None, scale: bool = True, **options: Unpack[FitOptions]) -> Path:
    """Ridge regression: minimise RSS/n + k‖b‖², with the columns standardised and the intercept free.

    So k is added to the diagonal of the correlation matrix, as in SAS; `MASS::lm.ridge` has lambda = nk. `k` is a value
    or a list; the default grid spans the eigenvalues. `scale=False` leaves the columns in their own units. The other
    options are those of `lm`.
    """
    return _path(_rows(formula, data, options), methods.Ridge(), _grid("k", k), scale)


@public
def lasso(
    formula: Formula,
    data: Any,
    *,
    penalty: Penalty = None,
    penalty_factor: Factors | None = None,
    scale: bool = True,
    **options: Unpack[FitOptions],
) -> Path:
    """The lasso: minimise RSS/2n + λ‖b‖₁, with the columns standardised and the intercept free.

    `penalty` is glmnet's λ, a value or a list; by default, glmnet's grid of 100. `penalty_factor` multiplies it for
    each column, as a dict by term or coefficient, or a list without the intercept: 0 is no penalty, and inf leaves the
    column out. The factors are rescaled to average 1. `scale=False` leaves the columns in their own units. The other
    options are those of `lm`.
    """
    rows = _rows(formula, data, options)
    return _path(rows, methods.Lasso(_factors(rows, penalty_factor)), _grid("penalty", penalty), scale)


@public
def elastic_net(
    formula: Formula,
    data: Any,
    *,
    alpha: float = 0.5,
    penalty: Penalty = None,
    penalty_factor: Factors | None = None,
    scale: bool = True,
    **options: Unpack[FitOptions],
) -> Path:
    """The elastic net: minimise RSS/2n + λ(α‖b‖₁ + (1 − α)‖b‖²/(2 sd(y))), as glmnet does.

    The columns are standardised, each standard deviation divides by n, and the intercept is free. `alpha` runs from 0
    (ridge) to 1 (the lasso). `penalty`, `penalty_factor` and `scale` are those of `lasso`; a factor multiplies both
    parts of the penalty. The other options are those of `lm`.
    """
    check_number("alpha", alpha, 0, 1, "a number from 0 (ridge) to 1 (the lasso)")
    rows = _rows(formula, data, options)
    method = methods.ElasticNet(_factors(rows, penalty_factor), float(alpha))
    return _path(rows, method, _grid("penalty", penalty), scale)


@public
def lars(formula: Formula, data: Any, *, refit: bool = False, **options: Unpack[FitOptions]) -> Path:
    """The knots of the lasso, RSS/2n + λ‖b‖₁: the values of λ at which a column enters or leaves.

    Step 0 is the intercept alone. `refit=True` fits each step's columns by least squares, as SAS's LSCOEFFS. The other
    options are those of `lm`.
    """
    check_choice("refit", refit, (False, True))
    rows = _rows(formula, data, options)
    return _path(rows, methods.Lars(bool(refit)), None, scale=True)


@public
def pcr(
    formula: Formula,
    data: Any,
    *,
    ncomp: int | None = None,
    components: Sequence[int] | np.ndarray | None = None,
    scale: bool = True,
    **options: Unpack[FitOptions],
) -> Path:
    """Principal component regression: minimise RSS with b in the span of the first eigenvectors of the correlations.

    The path runs from 1 to `ncomp` components, by default all of them. `components`, such as `[1, 4]`, names those to
    take in turn instead, so that `.at(2)` has both. `scale=False`, R's default, takes covariances for correlations.
    The other options are those of `lm`.
    """
    rows = _rows(formula, data, options)
    if components is None:
        return _path(rows, methods.Pcr(), _counts(rows, ncomp), scale)
    numbers = _component_numbers(rows, components)
    count = len(numbers) if ncomp is None else check_count("With these components, ncomp", ncomp, 1, len(numbers))
    return _path(rows, methods.Pcr(numbers), np.arange(1, count + 1), scale)


@public
def pls(
    formula: Formula, data: Any, *, ncomp: int | None = None, scale: bool = True, **options: Unpack[FitOptions]
) -> Path:
    """Partial least squares: minimise RSS with b in the span of g, Rg, R²g, ..., one vector for each component.

    R holds the correlations of the columns, and g their correlations with y. The path runs from 1 to `ncomp`
    components, by default all of them. `scale=False`, R's default, takes covariances for correlations. The other
    options are those of `lm`.
    """
    rows = _rows(formula, data, options)
    return _path(rows, methods.Pls(), _counts(rows, ncomp), scale)


class _Rows(NamedTuple):
    model: OnRows
    nobs: int
    reading: Reading | None = None  # of chunks


def _rows(formula: Formula, data: Any, options: FitOptions) -> _Rows:
    if query := as_query(data):
        return by_size(query, [formula], options, lambda table: _rows(formula, table, options))
    if partitions := as_partitions(data):
        model = prepare_chunks(formula, partitions, max_columns=MAX_TERMS, **options)
    else:
        sample = prepare(formula, data, max_columns=MAX_TERMS, **options)
        model = OnRows(sample.blueprint, InMemory(sample))
    if model.blueprint.width == model.terms.intercept:
        raise FormulaError(f"The formula {formula} has no predictor, so there is nothing to shrink. Use lm.")
    if partitions:
        reading = read(model)
        rows = _Rows(watched(model, reading.pile), reading.pile.nobs, reading)
    else:
        rows = _Rows(model, sample.problem.nobs)
    if rows.nobs < 2:
        raise DataError("Standardising the columns needs at least 2 complete rows of positive weight; there is 1.")
    return rows


def _grid(name: str, given: Penalty) -> np.ndarray | None:
    return None if given is None else penalties(name, given)


def _factors(rows: _Rows, given: Factors | None) -> PenaltyFactors | None:
    return None if given is None else PenaltyFactors.of(rows.model.blueprint, given)


def _counts(rows: _Rows, ncomp: int | None) -> np.ndarray | None:
    if ncomp is None:
        return None
    check_count("ncomp", ncomp)
    width, intercept = rows.model.blueprint.width, rows.model.terms.intercept
    if ncomp > (most := min(rows.nobs, width) - intercept):
        raise LinmodError(
            f"ncomp is {ncomp}, but {rows.nobs:,} rows and {width - intercept:,} columns "
            f"have at most {most:,} components. Ask for fewer."
        )
    return np.arange(1, ncomp + 1)


def _component_numbers(rows: _Rows, given: Any) -> list[int]:
    most = min(rows.nobs, rows.model.blueprint.width) - rows.model.terms.intercept
    numbers = [check_count("Each of components", number, 1, most) for number in as_list(given)]
    if not numbers or len(set(numbers)) < len(numbers):
        raise LinmodError(f"components must name one or more, each once, as in [1, 4]; got {numbers!r:.80}.")
    return numbers


def _path(rows: _Rows, method: methods.Method, grid: np.ndarray | None, scale: bool) -> Path:
    check_choice("scale", scale, (True, False))
    if (reading := rows.reading) is None:
        return Path(Trace.of(rows.model.rows.sample("A path"), method, grid, bool(scale)))
    trace = Trace.of_pile(rows.model, reading.pile, method, grid, bool(scale))
    figures = {"dropped": reading.gaps.dropped, "mean": reading.response_sum / reading.pile.weight_sum}
    return Path(replace(trace, saved=figures))
