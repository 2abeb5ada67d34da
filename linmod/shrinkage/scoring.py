"""The prediction error of each fit of a path: on folds, on each row left out, and on other data."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from linmod.design import Rows, block_length, slices
from linmod.errors import DataError
from linmod.formula.frame import model_frame
from linmod.frames.source import Source
from linmod.selection.folds import fold_std_error
from linmod.shrinkage.leave_one_out import RidgeErrors, wide_errors
from linmod.shrinkage.methods import Ridge
from linmod.shrinkage.reader import WHOLE
from linmod.shrinkage.spectral import ILL_CONDITIONED
from linmod.shrinkage.trace import Trace

MAX_REFITS = 20_000

type RowErrors = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def cross_validation(trace: Trace, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean squared error over all rows, and its standard error."""
    weights = np.bincount(codes, trace.reader.weights)
    if len(weights) == len(codes) and (errors_of := _closed_form(trace)):
        return _ridge_leave_one_out(trace, errors_of)
    sums = _refit(trace, codes, np.arange(len(weights)))
    score = sums.sum(axis=0) / weights.sum()
    unit = score.max() or 1.0  # keeps fourth powers of the errors in range
    return score, unit * fold_std_error(sums / weights[:, None] / unit)


def _refit(trace: Trace, codes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The weighted sum of squared errors of each fold, from a fit without it."""
    if len(folds) > MAX_REFITS:
        raise DataError(f"This needs {len(folds):,} fits, and the limit is {MAX_REFITS:,}. Use 'cv' with 10 folds.")
    sums = []
    for batch in trace.reader.batches(codes, np.append(WHOLE, folds) if trace.solved is None else folds):
        for f, coefs in enumerate(trace.method.solve(batch.samples, trace.grid)):
            if batch.folds[f] == WHOLE:
                trace.solved = coefs.copy()
            else:
                sums.append(batch.squared_errors(f, coefs))
    return np.array(sums)


def _closed_form(trace: Trace) -> RowErrors | None:
    """Ridge's leave-one-out errors without refits, where they are exact and quicker."""
    if not isinstance(trace.method, Ridge) or not len(values := trace.spectrum.values):
        return None
    if trace.nobs > max(len(trace.predictors) + 2, 50):
        return RidgeErrors(trace.spectrum, trace.grid, trace.nobs, trace.y_sd**2)
    if len(values) == trace.nobs - trace.intercept and values[-1] > ILL_CONDITIONED * values[0]:
        return partial(wide_errors, trace.spectrum, trace.grid)
    return None


def _ridge_leave_one_out(trace: Trace, errors_of: RowErrors) -> tuple[np.ndarray, np.ndarray]:
    """As `cross_validation`, from running sums: a row's errors for every k would outweigh the data."""
    n, weights, unit = trace.nobs, trace.reader.weights, trace.y_sd**2
    weighted, plain, squared = np.zeros((3, len(trace.grid)))
    for rows, loss in _ridge_losses(trace, errors_of):
        loss /= unit
        weighted += loss @ weights[rows]
        plain += loss.sum(axis=1)
        squared += np.einsum("km,km->k", loss, loss)
    return unit * weighted / weights.sum(), unit * np.sqrt(np.maximum(squared - plain**2 / n, 0) / (n * (n - 1)))


def _ridge_losses(trace: Trace, errors_of: RowErrors) -> Iterator[tuple[Rows, np.ndarray]]:
    """Some rows and their squared errors, as (k, rows). A row that must be refitted is 0 until it comes again."""
    reader, weights, total = trace.reader, trace.reader.weights, trace.reader.weights.sum()
    # Leaving a row out also moves the means, which makes it count for more.
    growth = total / np.maximum(total - weights * trace.intercept, total * 1e-16)
    refit = np.empty(trace.nobs, dtype=bool)
    for part in slices(trace.nobs, 1024):
        errors, refit[part] = errors_of(*reader.standardised(part, np.sqrt(growth[part] / total)))
        yield part, errors**2 * (total * growth[part] / weights[part])
    if len(again := np.flatnonzero(refit)):
        yield again, _refit(trace, np.arange(trace.nobs), again).T / weights[again]


def refit_press(trace: Trace) -> np.ndarray:
    """The PRESS of least squares on each step's columns; NaN where some row cannot be predicted without itself."""
    reader, total = trace.reader, trace.reader.weights.sum()
    z = reader.whole.matrix()
    steps = [(on, np.linalg.inv(np.linalg.qr(z[on].T, mode="r"))) for on in trace.scaled != 0]
    press = np.zeros(len(steps))
    for part in slices(trace.nobs, block_length(len(z))):
        rows, y = reader.standardised(part)
        for i, ((on, inverse), errors) in enumerate(zip(steps, y - trace.scaled @ rows)):
            room = 1 - (np.square(inverse.T @ rows[on]).sum(axis=0) + trace.intercept * reader.weights[part]) / total
            press[i] += np.square(errors / np.where(room > 1e-10, room, np.nan)).sum()
    return press


def validation(trace: Trace, data: Any) -> np.ndarray:
    """The mean squared error on the complete rows of other data, weighted if the weights were an expression."""
    blueprint, source = trace.sample.blueprint, Source(data)
    spec, rows = blueprint.spec, blueprint.new_rows(source)
    weights = None if spec.weights and spec.weights.value == "(weights)" else spec.weights
    frame = model_frame(replace(spec, weights=weights, subset=None), source, blueprint.memory, blueprint.types)
    used = frame.used
    if not used.any():
        raise DataError("The validation data has no complete row of positive weight.")
    assert frame.response is not None
    errors = trace.predict(rows)[:, used] - frame.response[used]
    return np.average(errors**2, axis=1, weights=None if frame.weights is None else frame.weights[used])
