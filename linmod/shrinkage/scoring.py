"""The prediction error of each fit of a path: on folds, on each row left out, and on other data."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from linmod.design import Rows, block_length, slices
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
        return _ridge_leave_one_out(trace)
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


def _ridge_leave_one_out(trace: Trace) -> tuple[np.ndarray, np.ndarray]:
    """As `cross_validation`, from running sums: a row's errors for every k would outweigh the data."""
    n, weights, unit = trace.nobs, trace.reader.weights, trace.total_ss / trace.reader.weights.sum() or 1.0
    weighted, plain, squared = np.zeros((3, len(trace.grid)))
    for rows, loss in _ridge_losses(trace):
        loss /= unit
        weighted += loss @ weights[rows]
        plain += loss.sum(axis=1)
        squared += np.einsum("km,km->k", loss, loss)
    return unit * weighted / weights.sum(), unit * np.sqrt(np.maximum(squared - plain**2 / n, 0) / (n * (n - 1)))


def _ridge_losses(trace: Trace) -> Iterator[tuple[Rows, np.ndarray]]:
    """Some rows and their squared errors, as (k, rows). A row that must be refitted is 0 until it comes again."""
    reader, weights, total = trace.reader, trace.reader.weights, trace.reader.weights.sum()
    centre, scales = reader.whole.centre[0], np.append(reader.whole.inverse_sd, 1)
    # Leaving a row out also moves the means, which makes it count for more.
    growth = total / np.maximum(total - weights * trace.intercept, total * 1e-16)
    refit = np.ones(trace.nobs, dtype=bool)
    if len(trace.spectrum.values):
        errors_of = RidgeErrors(trace.spectrum, trace.grid, trace.nobs, trace.total_ss / total or 1.0)
        for part in slices(trace.nobs, 1024):
            block = reader.read(reader.positions[part])
            rows = block[1:]
            rows -= np.outer(centre, block[0])
            rows *= np.outer(scales, np.sqrt(growth[part] / total))
            errors, refit[part] = errors_of(rows[:-1], rows[-1])
            yield part, errors**2 * (total * growth[part] / weights[part])
    if len(again := np.flatnonzero(refit)):
        yield again, _refit(trace, np.arange(trace.nobs), again).T / weights[again]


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
