"""The calls that fit models, and the one that compares them."""

from collections.abc import Mapping
from typing import Any, Unpack, cast, overload

import numpy as np
import pandas as pd

from linmod.analyses.anova.likelihood_ratios import LikelihoodRatios, by_likelihood, likelihood_ratios
from linmod.analyses.anova.numbers import SumsType, by_term, nested
from linmod.analyses.anova.report import AnovaTable, NestedAnova
from linmod.analyses.groups.numbers import grouped
from linmod.analyses.groups.report import GroupedModels
from linmod.analyses.responses.manova import Statistic, between_models
from linmod.analyses.responses.report import Manova
from linmod.analyses.strata.numbers import stratify
from linmod.analyses.strata.specification import has_error_term, specify_strata
from linmod.errors import DataError, LinmodError, public
from linmod.fit import fits_of, prepare
from linmod.fit.chunks import fit_chunks
from linmod.fit.core import Likelihood, fit_solved
from linmod.fit.lazy_tables import by_size
from linmod.fit.m_estimator import MOST_STEPS, Psi
from linmod.fit.sample import describe
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.spec import Contrasts, FitOptions, specify
from linmod.frames.partitions import as_partitions
from linmod.frames.queries import as_query
from linmod.frames.source import Source
from linmod.model.several import MultiModel, model_of
from linmod.model.single import Model
from linmod.model.strata import StrataModel
from linmod.output import Display, make_view
from linmod.solve.routes import triangulate
from linmod.solve.solution import solve


@public
def lm(formula: Formula, data: Any, **options: Unpack[FitOptions]) -> Model:
    """Fit a linear model by least squares, as R's `lm` does.

    `data` is a pandas or polars frame, an Arrow table or a dict of columns; a polars `LazyFrame`, a DuckDB relation or
    an Arrow dataset; a Dask frame; or a function that returns a fresh iterator of frames. `weights`, `subset` and
    `offset` take an R expression over the columns, a `pd.col` expression, or one value for each row. `contrasts` is
    "treatment", "sum", "helmert", "poly", "sas", "diff", a matrix, or a dict of these by factor. `na_action` is "omit"
    or "fail". `env` gives the formula your own functions and constants, by name. `keep_order=True` leaves the terms in
    the order written.

    With `cbind(y1, y2)` on the left, or the name of a frame in `env`, the result is a `MultiModel`.
    """
    if query := as_query(data):
        return by_size(query, [formula], options, lambda table: lm(formula, table, **options))
    if partitions := as_partitions(data):
        return Model(fit_chunks(formula, partitions, **options))
    return cast(Model, model_of(prepare(formula, data, several=True, **options)))


@public
def gls(
    formula: Formula,
    data: Any,
    *,
    order: Any = None,
    groups: Any = None,
    method: Likelihood = "reml",
    **options: Unpack[FitOptions],
) -> Model:
    """Generalised least squares with AR(1) errors, as `nlme::gls` with `corAR1`. The correlation is `.rho`.

    `order` gives the times, as whole numbers or dates; by default the rows are in order. Errors that are s steps apart
    have the correlation ρ^s within each of the `groups`, and none between them. `method` is "reml" or "ml". The other
    options are those of `lm`.
    """
    return _in_memory("gls", formula, data, options).gls(order=order, groups=groups, method=method)


@public
def rlm(
    formula: Formula,
    data: Any,
    *,
    psi: Psi = "huber",
    k: float | None = None,
    maxit: int = MOST_STEPS,
    **options: Unpack[FitOptions],
) -> Model:
    """Regression that resists outliers in the response, as `MASS::rlm` run to convergence.

    `psi` is "huber" or "bisquare", and `k` the residual, in scales, at which its weights bend or reach zero: by default
    1.345 and 4.685. A fit that has not converged in `maxit` steps is an error. The other options are those of `lm`.
    """
    return _in_memory("rlm", formula, data, options).rlm(psi=psi, k=k, maxit=maxit)


def _in_memory(name: str, formula: Formula, data: Any, options: FitOptions) -> Model:
    if as_partitions(data):
        raise DataError(f"{name}() needs every row in memory, and these come in chunks. Gather them, or use lm().")
    sample = prepare(formula, data, **options)
    return Model(fit_solved(sample, solve(triangulate(sample.problem))))  # a start needs no refinement


@public
def aov(formula: Formula, data: Any, **options: Unpack[FitOptions]) -> StrataModel:
    """Fit a designed experiment with strata of errors, as in `"y ~ a * b + Error(block/a)"`.

    The variables of `Error()` are factors, and its units must be balanced. The options are those of `lm`, but for
    `weights`. Without `Error()` this is `lm`, and returns its `Model`.
    """
    if not has_error_term(formula):
        return cast(StrataModel, lm(formula, data, **options))
    return StrataModel(stratify(*specify_strata(formula, data, options)))


@overload
def anova(model: Model, /, *, type: SumsType = 1, **display: Unpack[Display]) -> AnovaTable: ...
@overload
def anova(model: Model, other: Model, /, *more: Model, **display: Unpack[Display]) -> NestedAnova: ...
@overload
def anova(
    *models: MultiModel, type: SumsType = 1, test: Statistic | None = None, **display: Unpack[Display]
) -> Manova: ...
@public
def anova(
    *models: Any, type: SumsType = 1, test: Statistic | None = None, **display: Unpack[Display]
) -> AnovaTable | NestedAnova | LikelihoodRatios | Manova:
    """The table of one model, or the F tests between nested models fitted to the same rows.

    Models of `gls` are compared by their likelihood ratio. For several responses it is MANOVA,
    with `test` as in their own `anova`.
    """
    if len(models) > 1 and type != 1:
        raise LinmodError("type applies to the table of one model. To compare models, leave it out.")
    if models and all(isinstance(model, MultiModel) for model in models):
        if len(models) == 1:
            return models[0].anova(type=type, test=test or "pillai", **display)
        return Manova.of(make_view(display), between_models([model._fits for model in models], test or "pillai"))
    fits = fits_of(
        models, "anova takes one or more models fitted by lm, as in anova(small, large). For aov, use summary()."
    )
    if test is not None:
        raise LinmodError("test chooses the statistic of MANOVA. With one response the test is F: leave it out.")
    if len(fits) == 1:
        return AnovaTable.of(make_view(display), by_term(fits[0], type))
    if by_likelihood(fits):
        return likelihood_ratios(fits, make_view(display))
    return NestedAnova.of(make_view(display), nested(fits))


@public
def model_matrix(
    formula: Formula,
    data: Any,
    *,
    contrasts: Contrasts = None,
    all_levels: bool = False,
    env: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """The design matrix under the data's index, as R's `model.matrix`. Incomplete rows are NaN.

    `all_levels=True` gives an indicator for every level and every cell, beside the intercept, in place of contrasts.
    """
    formula = formula_text(formula)
    sample = describe(*specify(formula, Source(data), contrasts=contrasts, env=env)).with_levels(all_levels)
    matrix = sample.design.block()
    matrix[:, ~sample.frame.kept] = np.nan
    return pd.DataFrame(matrix.T, index=sample.index, columns=sample.blueprint.names, copy=False)


@public
def lm_by(formula: Formula, data: Any, by: str | list[str], **options: Unpack[FitOptions]) -> GroupedModels[Model]:
    """Fit `lm` to each group of rows. `by` names one column or several, which `.` leaves out.

    A group that `lm` refuses, such as one where a factor has a single level, has NaN in the table and a warning.
    """
    return GroupedModels(grouped(formula, data, by, options), Model)
