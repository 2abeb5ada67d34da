"""The prediction error of each fit of a path: on folds, on each row left out, and on other data."""

from dataclasses import replace
from typing import Any

import numpy as np

from linmod.design import block_length, slices
from linmod.errors import DataError
from linmod.formula.frame import model_frame
from linmod.frames.source import as_source
from linmod.selection.folds import fold_std_error
from linmod.shrinkage.leave_one_out import RidgeErrors
from linmod.shrinkage.methods import Ridge
from linmod.shrinkage.reader import WHOLE
from linmod.shrinkage.trace import Trace

MAX_REFITS = 20_000


def cross_validation(trace: Trace, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean squared error over all rows, and its standard error."""
    weights = np.bincount(codes, trace.reader.weights)
    if len(weights) == len(codes) > max(len(trace.predictors) + 2, 50) and isinstance(trace.method, Ridge):
        sums, weights = _ridge_leave_one_out(trace), trace.reader.weights
    else:
        sums = _refit(trace, codes, np.arange(len(weights)))
    return sums.sum(axis=0) / weights.sum(), fold_std_error(sums / weights[:, None])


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


def _ridge_leave_one_out(trace: Trace) -> np.ndarray:
    reader, total = trace.reader, trace.reader.weights.sum()
    centre, inverse_sd = reader.whole.centre[0], reader.whole.inverse_sd[0]
    # Leaving a row out also moves the means, which makes it count for more.
    growth = total / np.maximum(total - reader.weights * trace.intercept, total * 1e-300)
    sums, refit = np.zeros((trace.nobs, len(trace.grid))), np.ones(trace.nobs, dtype=bool)
    if len(trace.spectrum.values):
        errors_of = RidgeErrors(trace.spectrum, trace.grid, trace.nobs)
        for part in slices(trace.nobs, block_length(len(centre)) // 2):
            block = reader.read(reader.positions[part])
            rows = block[1:]
            rows -= np.outer(centre, block[0])
            rows *= np.outer(np.append(inverse_sd, 1), np.sqrt(growth[part] / total))
            errors, refit[part] = errors_of(rows[:-1], rows[-1])
            sums[part] = (errors**2 * (total * growth[part])).T
    refit |= growth > 2
    if refit.any():
        sums[refit] = _refit(trace, np.arange(trace.nobs), refit.nonzero()[0])
    return sums


def refit_press(trace: Trace) -> np.ndarray:
    """The PRESS of least squares on each step's columns; NaN where some row cannot be predicted without itself."""
    reader, total = trace.reader, trace.reader.weights.sum()
    z, whole = reader.whole.matrix(), reader.whole
    steps = [(on, np.linalg.inv(np.linalg.qr(z[on].T, mode="r"))) for on in trace.scaled != 0]
    press = np.zeros(len(steps))
    for part in slices(trace.nobs, block_length(len(z))):
        block = reader.read(reader.positions[part])
        centred = block[1:] - np.outer(whole.centre[0], block[0])
        rows = centred[:-1] * whole.inverse_sd[0, :, None]
        for i, ((on, inverse), errors) in enumerate(zip(steps, centred[-1] - trace.scaled @ rows)):
            room = 1 - (np.square(inverse.T @ rows[on]).sum(axis=0) + trace.intercept * block[0] ** 2) / total
            press[i] += np.square(errors / np.where(room > 1e-10, room, np.nan)).sum()
    return press


def validation(trace: Trace, data: Any) -> np.ndarray:
    """The mean squared error on the complete rows of other data, weighted if the weights were an expression."""
    blueprint, source = trace.sample.blueprint, as_source(data)
    spec, rows = blueprint.spec, blueprint.new_rows(source)
    weights = None if spec.weights and spec.weights.value == "(weights)" else spec.weights
    frame = model_frame(replace(spec, weights=weights, subset=None), source, blueprint.memory, blueprint.types)
    used = frame.kept if frame.weights is None else frame.kept & (frame.weights > 0)
    if not used.any():
        raise DataError("The validation data has no complete row of positive weight.")
    assert frame.response is not None
    errors = trace.predict(rows)[:, used] - frame.response[used]
    return np.average(errors**2, axis=1, weights=None if frame.weights is None else frame.weights[used])
