"""From what users pass to `compare` to its columns."""

import itertools
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from typing import Any, NamedTuple

import numpy as np

from linmod.analyses.responses.numbers import Fits
from linmod.analyses.shrinkage.trace import Trace
from linmod.errors import LinmodError, as_list, check_count
from linmod.fit import Fit
from linmod.frames.factor import level_text

MAX_MODELS = 1000
REFUSAL = (
    "compare takes models fitted by lm, gls or rlm, or chosen on a path: as arguments, as a list, or as a dict by name"
)


class Entry(NamedTuple):
    """One column. A shrunk fit has no errors or tests, so NaN."""

    model: Fit | Trace
    coef: np.ndarray
    std_errors: np.ndarray
    t: np.ndarray
    p: np.ndarray
    position: int = 0  # on its path


def entries_of(models: Sequence[Any], names: Sequence[Any] | None) -> dict[str, Entry]:
    """A model of several responses has a column for each."""
    keys: list[Any] = [None] * len(models)
    if len(models) == 1 and isinstance(given := models[0], Mapping | list | tuple | Iterator | ValuesView):
        models = list(itertools.islice(given.values() if isinstance(given, Mapping) else given, MAX_MODELS + 1))
        keys = list(given) if isinstance(given, Mapping) else [None] * len(models)
    check_count("The number of models", len(models), 0, MAX_MODELS)
    columns = [column for key, model in zip(keys, models) for column in _columns(key, model)]
    if not columns:
        raise LinmodError(f"{REFUSAL}.")
    if names is None:
        names = [f"({i})" if key is None else key for i, (key, _) in enumerate(columns, 1)]
    labels = [
        ", ".join(map(level_text, name)) if isinstance(name, tuple) else level_text(name) for name in as_list(names)
    ]
    if isinstance(names, str) or not len(set(labels)) == len(labels) == len(columns):
        raise LinmodError(f"names must be a list of {len(columns)} different names, one for each model; got {names!r}.")
    return {label: entry for label, (_, entry) in zip(labels, columns)}


def _columns(key: Any, model: Any) -> list[tuple[Any, Entry]]:
    if isinstance(fit := getattr(model, "_fit", None), Fit):
        return [(key, _entry(fit))]
    if isinstance(fits := getattr(model, "_fits", None), Fits):
        check_count("The number of responses", len(fits.names), 1, MAX_MODELS)
        return [(None if key is None else (key, name), _entry(fits.one(i))) for i, name in enumerate(fits.names)]
    if isinstance(trace := getattr(model, "_trace", None), Trace) and hasattr(model, "_position"):
        coef = trace.coefs(slice(model._position, model._position + 1))[0]
        unknown = np.full(len(coef), np.nan)
        return [(key, Entry(trace, coef, unknown, unknown, unknown, model._position))]
    raise LinmodError(f"{REFUSAL}; got {type(model).__name__}.")


def _entry(fit: Fit) -> Entry:
    return Entry(fit, fit.solution.coef, fit.std_errors, *fit.t_tests)
