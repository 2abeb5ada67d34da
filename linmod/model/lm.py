"""Fitting a model, and looking at its design."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import public
from linmod.fit import fit_sample, prepare
from linmod.fit.chunks import fit_chunks
from linmod.fit.sample import describe
from linmod.formula.spec import specify
from linmod.formula.terms import check_is_text
from linmod.frames.partitions import as_partitions
from linmod.frames.source import Source
from linmod.model.classroom import Classroom
from linmod.model.inference import Inference
from linmod.model.selection import Selection


class Model(Inference, Selection, Classroom):
    """A linear model fitted by `lm`. It never changes, so threads can share it."""


@public
def lm(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    subset: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
) -> Model:
    """Fit a linear model by least squares, as R's `lm` does.

    `data` is a pandas or polars frame, an Arrow table or a dict of columns; a Dask frame; or a function that returns
    a fresh iterator of frames. `weights`, `subset` and `offset` take an R expression over the columns, a `pd.col`
    expression, or one value for each row. `contrasts` is "treatment", "sum", "helmert", "poly", "sas", a matrix, or a
    dict of these by factor. `na_action` is "omit" or "fail". `env` gives the formula your own functions and
    constants, by name.
    """
    options = {"weights": weights, "subset": subset, "offset": offset, "contrasts": contrasts}
    options |= {"na_action": na_action, "env": env}
    if partitions := as_partitions(data):
        return Model(fit_chunks(formula, partitions, **options))
    return Model(fit_sample(prepare(formula, data, **options)))


@public
def model_matrix(
    formula: str, data: Any, *, contrasts: Any = None, env: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """The design matrix under the data's index, as R's `model.matrix`. Incomplete rows are NaN."""
    check_is_text(formula)
    sample = describe(*specify(formula, Source(data), contrasts=contrasts, env=env))
    matrix = sample.design.block()
    matrix[:, ~sample.frame.kept] = np.nan
    return pd.DataFrame(matrix.T, index=sample.index, columns=sample.blueprint.names, copy=False)
