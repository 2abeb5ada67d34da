"""Choosing a model, and measuring how well it predicts."""

import numbers
from collections.abc import Callable, Sequence
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from linmod.errors import LinmodError, check_choice, public
from linmod.fit.folds import SEED, Folds
from linmod.fit.relearning import Predict
from linmod.formula.blueprint import Blueprint
from linmod.frames.source import Source
from linmod.model.base import BaseModel
from linmod.output import Display, make_view
from linmod.selection import compare as comparing
from linmod.selection import moves, stepwise, subsets, validation
from linmod.selection.space import right_side
from linmod.shrinkage.path import PathModel

type Terms = str | Sequence[str] | BaseModel | None


class Selection(BaseModel):
    @property
    def selection(self) -> Any:
        """The report of the search that chose this model, or None."""
        return self._fit.search

    @public
    def drop1(self, scope: Terms = None, *, test: str = "F", **display: Unpack[Display]) -> moves.SingleTerms:
        """The effect of dropping each term that no other contains, or each term of `scope`."""
        check_choice("test", test, ("F",))
        return moves.drop1(self._fit, right_side("scope", scope), make_view(display))

    @public
    def add1(self, scope: Terms, *, test: str = "F", **display: Unpack[Display]) -> moves.SingleTerms:
        """The effect of adding each term of `scope`, such as `"~ . + x"`, whose margins are in the model."""
        check_choice("test", test, ("F",))
        return moves.add1(self._fit, right_side("scope", scope) or "1", make_view(display))

    @public
    def step(
        self,
        direction: str | None = None,
        *,
        scope: Terms = None,
        keep: Terms = None,
        criterion: str = "aic",
        enter: float = 0.15,
        stay: float = 0.15,
        **display: Unpack[Display],
    ) -> Self:
        """The model that a stepwise search reaches from this one. Its `.selection` is the record of the steps.

        `scope` is the largest model, and `keep` lists terms that never leave. As in R, `direction` is "both" with a
        scope and "backward" without. Without a scope the search stays within this model's terms, and "forward" starts
        from the intercept. `criterion` is "aic", "bic", "cp", "adj_r_squared", "press", or "f", by which a term enters
        with a p-value up to `enter` and leaves with one above `stay`.
        """
        if direction is None:
            direction = "backward" if scope is None else "both"
        check_choice("direction", direction, stepwise.DIRECTIONS)
        check_choice("criterion", criterion, stepwise.CRITERIA)
        for name, level in (("enter", enter), ("stay", stay)):
            if isinstance(level, bool) or not isinstance(level, numbers.Real) or not 0 <= level <= 1:
                raise LinmodError(f"{name} must be a level from 0 to 1, such as 0.15; got {level!r}.")
        if criterion != "f" and (enter, stay) != (0.15, 0.15):
            raise LinmodError(f"enter and stay are the levels of criterion='f', but the criterion is {criterion!r}.")
        rule = stepwise.Rule(direction, right_side("scope", scope), right_side("keep", keep), criterion, enter, stay)
        return type(self)(stepwise.step(self._fit, rule, make_view(display)))

    @public
    def best_subsets(
        self,
        *,
        nbest: int = 1,
        max_size: int | None = None,
        keep: Terms = None,
        sort: str | None = None,
        **display: Unpack[Display],
    ) -> subsets.Subsets[Self]:
        """The `nbest` subsets of this model's terms with the smallest RSS, for each size up to `max_size`.

        The search is exact. Terms move whole, an interaction needs its margins, and `keep` lists terms that every
        subset has. `sort` names a column of the table; `.best("bic")` gives a model.
        """
        view, sort = make_view(display), "size" if sort is None else sort
        return subsets.best_subsets(self._fit, right_side("keep", keep), max_size, nbest, sort, type(self), view)

    @public
    def cross_validate(
        self, folds: Any = 10, *, seed: int = SEED, repeat_search: bool = True, **display: Unpack[Display]
    ) -> validation.CrossValidation:
        """The error on rows held out of the fit. `folds` is a count, "loo", or one label for each row.

        Knots and the like are learned again in each fold. So are the terms, if `step` or `best_subsets` chose them;
        `repeat_search=False` holds them fixed, which gives too small an error.
        """
        check_choice("repeat_search", repeat_search, (False, True))
        return validation.validate_fit(self._fit, folds, seed, repeat_search, make_view(display))


@public
def cross_validate(
    procedure: Callable[[Any], Any], data: Any, *, folds: Any = 10, seed: int = SEED, **display: Unpack[Display]
) -> validation.CrossValidation:
    """The error of a whole procedure, a function from a training frame to a model, on rows that it never saw.

    Any choice that the procedure makes, by its own cross-validation or otherwise, is made again in each fold.
    """
    if not callable(procedure):
        raise LinmodError(
            "cross_validate takes a function from a frame to a model, such as lambda rows: lm('y ~ .', rows).step(). "
            "For a model already fitted, use fit.cross_validate()."
        )
    source, view = Source(data), make_view(display)

    def train(rows: np.ndarray) -> tuple[Blueprint, Predict]:
        model = procedure(source.native_rows(rows))
        return _blueprint(model), lambda held: np.asarray(model.predict(source.native_rows(held)), dtype=float)

    return validation.validate_procedure(train, source, Folds.deal(folds, source, seed=seed), view)


@public
def split(data: Any, shares: Sequence[float] = (0.5, 0.25, 0.25), *, seed: int = SEED) -> list[Any]:
    """The rows dealt at random into parts, such as training, validation and test. Each keeps its index and order."""
    source = Source(data)
    return [source.native_rows(rows) for rows in validation.split_rows(source.n, shares, seed)]


@public
def compare(*models: BaseModel, names: Sequence[str] | None = None, **display: Unpack[Display]) -> comparing.Comparison:
    """Coefficients and criteria of models side by side. They must share their rows, response and weights."""
    if not models or not all(isinstance(model, BaseModel) for model in models):
        raise LinmodError("compare takes models fitted by lm, as in compare(small, large).")
    names = [f"({i + 1})" for i in range(len(models))] if names is None else names
    if not pd.api.types.is_list_like(names) or not len(set(map(str, names))) == len(names) == len(models):
        raise LinmodError(f"names must be a list of {len(models)} different names, one for each model; got {names!r}.")
    return comparing.compare({str(name): model._fit for name, model in zip(names, models)}, make_view(display))


def _blueprint(model: Any) -> Blueprint:
    if isinstance(model, BaseModel):
        return model._fit.blueprint
    if isinstance(model, PathModel):
        return model._trace.sample.blueprint
    raise LinmodError(
        f"The procedure must return a model, but gave {type(model).__name__}. "
        "End a subset search with .best(...), and a path with .choose(...) or .at(...)."
    )
