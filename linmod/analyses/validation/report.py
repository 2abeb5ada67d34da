"""The reports of validation, and the call that validates any procedure."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from linmod.analyses.validation import tables
from linmod.analyses.validation.numbers import HeldOut, validate_procedure
from linmod.analyses.validation.other_rows import Validated
from linmod.errors import LinmodError, public
from linmod.fit import SEED, Folds
from linmod.fit.relearning import Predict
from linmod.formula.blueprint import Blueprint
from linmod.frames.source import Source
from linmod.output import Display, Plots, Plottable, Report, make_view
lazy from linmod.analyses.validation import plots


class CrossValidation(HeldOut, Report, Plottable):
    """The errors on rows that were held out, by fold and in all."""

    _layout = tables.cross_validation

    def _plots(self) -> Plots:
        return plots.offered(self)


class Validation(Validated, Report):
    """The errors of a model on other rows. `r_squared` is negative if their own mean would predict them better."""

    _layout = tables.validation


@public
def cross_validate(
    procedure: Callable[[Any], Any],
    data: Any,
    *,
    folds: Any = 10,
    groups: Any = None,
    seed: int = SEED,
    **display: Unpack[Display],
) -> CrossValidation:
    """The error of a whole procedure, a function from a training frame to a model, on rows that it never saw.

    Any choice that the procedure makes, by its own cross-validation or otherwise, is made again in each fold.
    `folds` and `groups` are those of a model's `cross_validate`.
    """
    if not callable(procedure):
        raise LinmodError(
            "cross_validate takes a function from a frame to a model, such as lambda rows: lm('y ~ .', rows).step(). "
            "For a model already fitted, use fit.cross_validate()."
        )
    source, view = Source(data), make_view(display)

    def train(rows: np.ndarray) -> tuple[Blueprint, Predict]:
        model = procedure(source.native_rows(rows))
        if not hasattr(model, "_blueprint"):
            raise LinmodError(
                f"The procedure must return a model, but gave {type(model).__name__}. "
                "End a subset search with .best(...), and a path with .choose(...) or .at(...)."
            )
        return model._blueprint, lambda held: np.asarray(model.predict(source.native_rows(held)), dtype=float)

    return CrossValidation.of(
        view, validate_procedure(train, source, Folds.deal(folds, source, seed=seed, groups=groups))
    )
