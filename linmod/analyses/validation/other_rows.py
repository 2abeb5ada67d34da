"""The errors of one model on rows that it was not fitted to."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, warn
from linmod.fit import OnRows, Sample, ratio
from linmod.fit.other_rows import check_some_row, for_other_rows, over_other_rows
from linmod.formula.blueprint import NewRows
from linmod.frozen import Frozen

type Predict = Callable[[NewRows], np.ndarray]  # NaN where the model has no prediction


class Validated(Frozen):
    """With weights, each mean is weighted."""

    response: str
    weights: str | None  # their expression
    nobs: int  # the rows scored
    left_out: int  # incomplete, of weight zero, or not predicted
    mse: float
    mae: float
    r_squared: float  # about the mean of these rows

    @property
    def rmse(self) -> float:
        return self.mse**0.5

    def to_frame(self) -> pd.DataFrame:
        figures = {"n": self.nobs, "mse": self.mse, "rmse": self.rmse, "mae": self.mae, "r_squared": self.r_squared}
        return pd.DataFrame(figures, [self.response])


class _Sums(NamedTuple):
    """Of one chunk; or an array of each, over the chunks."""

    read: Any
    usable: Any
    scored: Any
    weight: Any
    squares: Any
    absolute: Any
    mean: Any  # of the response
    spread: Any  # its sum of squares about that mean


def validate(model: OnRows, predict: Predict, data: Any) -> Validated:
    if data is None:
        raise DataError("validate() needs rows that the model has not seen. For its own rows, use cross_validate().")
    chunks = over_other_rows(model.blueprint, data, partial(_sums, predict), operator.add)
    each = _Sums(*np.array(chunks).reshape(-1, len(_Sums._fields)).T)
    total = _Sums(*(float(column.sum()) for column in each))
    check_some_row(total.usable)
    cause = "the model's own rows do not determine their predictions, as in an empty cell"
    if not total.scored:
        raise DataError(f"No row can be scored: {cause}. Use a smaller model.")
    if lost := int(total.usable - total.scored):
        warn(f"The error leaves out {lost:,} of the rows: {cause}.")
    deviations = each.mean - each.weight @ each.mean / total.weight
    spread = total.spread + each.weight @ np.square(deviations)
    mse, mae = total.squares / total.weight, total.absolute / total.weight
    r_squared = 1 - float(ratio(total.squares, spread))
    weights, scored = for_other_rows(model.blueprint.spec).weights, int(total.scored)
    label = weights.label if weights else None
    return Validated(model.response_name, label, scored, int(total.read) - scored, mse, mae, r_squared)


def _sums(predict: Predict, rows: NewRows, sample: Sample) -> list[_Sums]:
    values, frame = predict(rows), sample.frame
    scored = frame.used & ~np.isnan(values)
    response = sample.response[scored].astype(float)
    weights = np.ones(len(response)) if frame.weights is None else frame.weights[scored].astype(float)
    errors, weight = response - values[scored], weights.sum()
    first = response[:1].sum()  # taken off first, so that a constant response has no spread at all
    mean = first + weights @ (response - first) / (weight or 1.0)
    sums = weights @ np.square(errors), weights @ np.abs(errors), mean, weights @ np.square(response - mean)
    return [_Sums(len(scored), frame.used.sum(), len(response), weight, *sums)]
