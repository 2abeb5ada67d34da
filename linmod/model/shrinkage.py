"""Ridge, the lasso and their kin, from a formula and a frame.

In the objectives, Z holds the design's columns, centred and divided by standard deviations that divide by n; b holds
their coefficients; and RSS is ‖y − ȳ − Zb‖². With weights, means and sums are weighted and n is the sum of the weights.
"""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import DataError, FormulaError, LinmodError, as_list, check_choice, check_count, public
from linmod.fit import Sample, learn, prepare
from linmod.formula.spec import specify
from linmod.formula.syntax import MAX_TERMS, name_node
from linmod.frames.deferred import as_name
from linmod.frames.source import Source
from linmod.shrinkage import methods
from linmod.shrinkage.path import Path, penalties
from linmod.shrinkage.pca import PCA, analyse, variable_names
from linmod.shrinkage.trace import Trace

type Penalty = float | Sequence[float] | np.ndarray | None


@public
def ridge(
    formula: str,
    data: Any,
    *,
    k: Penalty = None,
    weights: Any = None,
    subset: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
) -> Path:
    """Ridge regression: minimise RSS/n + k‖b‖², with the columns standardised and the intercept free.

    So k is added to the diagonal of the correlation matrix, as in SAS; `MASS::lm.ridge` has lambda = nk. `k` is a value
    or a list; the default grid spans the eigenvalues. The other options are those of `lm`.
    """
    sample = _sample(formula, data, weights, subset, offset, contrasts, na_action, env)
    return _path(sample, methods.Ridge(), None if k is None else penalties("k", k))


@public
def lasso(
    formula: str,
    data: Any,
    *,
    penalty: Penalty = None,
    weights: Any = None,
    subset: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
) -> Path:
    """The lasso: minimise RSS/2n + λ‖b‖₁, with the columns standardised and the intercept free.

    `penalty` is glmnet's λ, a value or a list; by default, glmnet's grid of 100. The other options are those of `lm`.
    """
    sample = _sample(formula, data, weights, subset, offset, contrasts, na_action, env)
    return _path(sample, methods.Lasso(), None if penalty is None else penalties("penalty", penalty))


@public
def elastic_net(
    formula: str,
    data: Any,
    *,
    alpha: float = 0.5,
    penalty: Penalty = None,
    weights: Any = None,
    subset: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
) -> Path:
    """The elastic net: minimise RSS/2n + λ(α‖b‖₁ + (1 − α)‖b‖²/(2 sd(y))), as glmnet does.

    The columns are standardised, each standard deviation divides by n, and the intercept is free. `alpha` runs from 0
    (ridge) to 1 (the lasso). `penalty` is λ, as in `lasso`. The other options are those of `lm`.
    """
    if isinstance(alpha, bool) or not isinstance(alpha, numbers.Real) or not 0 <= float(alpha) <= 1:
        raise LinmodError(f"alpha must be a number from 0 (ridge) to 1 (the lasso); got {alpha!r}.")
    sample = _sample(formula, data, weights, subset, offset, contrasts, na_action, env)
    return _path(sample, methods.ElasticNet(float(alpha)), None if penalty is None else penalties("penalty", penalty))


@public
def lars(
    formula: str,
    data: Any,
    *,
    refit: bool = False,
    weights: Any = None,
    subset: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
) -> Path:
    """The knots of the lasso, RSS/2n + λ‖b‖₁: the values of λ at which a column enters or leaves.

    Step 0 is the intercept alone. `refit=True` fits each step's columns by least squares, as SAS's LSCOEFFS. The other
    options are those of `lm`.
    """
    check_choice("refit", refit, (False, True))
    sample = _sample(formula, data, weights, subset, offset, contrasts, na_action, env)
    return _path(sample, methods.Lars(bool(refit)), None)


@public
def pcr(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    weights: Any = None,
    subset: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
) -> Path:
    """Principal component regression: minimise RSS with b in the span of the first eigenvectors of the correlations.

    The path runs from 1 to `ncomp` components, by default all of them. The other options are those of `lm`.
    """
    sample = _sample(formula, data, weights, subset, offset, contrasts, na_action, env)
    return _path(sample, methods.Pcr(), _counts(sample, ncomp))


@public
def pls(
    formula: str,
    data: Any,
    *,
    ncomp: int | None = None,
    weights: Any = None,
    subset: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
) -> Path:
    """Partial least squares: minimise RSS with b in the span of g, Rg, R²g, ..., one vector for each component.

    R holds the correlations of the columns, and g their correlations with y. The path runs from 1 to `ncomp`
    components, by default all of them. The other options are those of `lm`.
    """
    sample = _sample(formula, data, weights, subset, offset, contrasts, na_action, env)
    return _path(sample, methods.Pls(), _counts(sample, ncomp))


@public
def pca(
    data: Any,
    columns: Sequence[str] | str | None = None,
    *,
    supplementary: Sequence[str] | str | None = None,
    weights: Any = None,
    subset: Any = None,
) -> PCA:
    """Principal components: the eigenvectors of the correlation matrix, on the complete rows.

    `columns` is a list of names, or a formula such as "~ log(x) + g"; by default, every numeric column that is not
    supplementary or the weights. `supplementary` columns take no part, but are correlated with the components.
    """
    source = Source(data, held=True)
    extra = pd.DataFrame() if supplementary is None else _supplementary(source, supplementary)
    if columns is None:
        weights = as_name(weights)
        taken = {*extra.columns, weights if isinstance(weights, str) else None}
        source.preload(source.names)
        columns = [name for name in source.variables if name not in taken and source.column(name).type == "numbers"]
    sample = _variables(source, columns, "columns", weights=weights, subset=subset)
    # A triangle has a response, which plays no part here. A constant would look like an exact fit, the slow case.
    sample = replace(sample, frame=replace(sample.frame, response=np.resize(np.cos(np.arange(211.0) ** 2), source.n)))
    return analyse(sample, extra)


def _variables(source: Source, given: Any, what: str, **options: Any) -> Sample:
    """A list of names or a one-sided formula, as columns after an intercept."""
    if not isinstance(given, str) or given in source:
        names = map(str, as_list(given))
        given = "~ " + (" + ".join(name_node(name).label for name in names) or "1")
    spec, source = specify(given if "~" in given else f"~ {given}", source, **options)
    if spec.terms.response or not spec.terms.intercept or not spec.terms.terms:
        raise FormulaError(
            f"{what} must name some columns, as a list or as a formula with no response, like '~ a + b'."
        )
    return learn(spec, source, max_columns=MAX_TERMS)


def _supplementary(source: Source, given: Any) -> pd.DataFrame:
    """One at a time, so that a gap in one costs the others nothing."""
    parts: dict[str, np.ndarray] = {}
    for item in as_list(given):
        sample = _variables(source, item, "supplementary")
        columns = np.where(sample.frame.kept, sample.design.block()[1:], np.nan)
        parts |= dict(zip(variable_names(sample), columns))
    return pd.DataFrame(parts)


def _sample(formula: str, data: Any, *options: Any) -> Sample:
    names = "weights", "subset", "offset", "contrasts", "na_action", "env"
    sample = prepare(formula, data, max_columns=MAX_TERMS, **dict(zip(names, options)))
    if sample.design.width == sample.blueprint.terms.intercept:
        raise FormulaError(f"The formula {formula} has no predictor, so there is nothing to shrink. Use lm.")
    if sample.problem.nobs < 2:
        raise DataError("Standardising the columns needs at least 2 complete rows of positive weight; there is 1.")
    return sample


def _counts(sample: Sample, ncomp: int | None) -> np.ndarray | None:
    if ncomp is None:
        return None
    check_count("ncomp", ncomp)
    problem = sample.problem
    if ncomp > (most := min(problem.nobs, problem.design.width) - problem.intercept):
        raise LinmodError(
            f"ncomp is {ncomp}, but {problem.nobs:,} rows and {problem.design.width - problem.intercept:,} columns "
            f"have at most {most:,} components. Ask for fewer."
        )
    return np.arange(1, ncomp + 1)


def _path(sample: Sample, method: methods.Method, grid: np.ndarray | None) -> Path:
    return Path(Trace.of(sample, method, grid))
