"""A model fitted again to rows, or to a response, that were drawn again: the long way, which suits any model.

Levels, knots and scales stay those of the original rows, so that each coefficient keeps its meaning.
"""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import LinmodError, gathered_warnings
from linmod.fit import Fit, Sample, estimable, fit_sample, learn, shifted
from linmod.fit.ar1 import Ar1
from linmod.fit.clusters import Way
from linmod.fit.core import InMemory
from linmod.fit.relearning import repeated
from linmod.formula.frame import ModelFrame
from linmod.formula.spec import Spec
from linmod.formula.syntax import Node
from linmod.formula.terms import Terms
from linmod.frames.source import Source
from linmod.solve.solution import solve

type Change = Callable[[ModelFrame], ModelFrame]

COPY = "(copy)"


class _Redrawn(InMemory):
    """A search that asks these rows for more terms gets them from the original table, changed alike."""

    original: Source
    change: Change
    learned: dict[tuple[Any, ...], Sample]  # on the original table, for all the draws

    def fit(self, spec: Spec, *, first: bool) -> Fit:
        key = (id(self.original), spec.terms.text, *spec.terms.variables)
        if key not in self.learned:
            self.learned[key] = learn(spec, self.original, first=False)
        return self.fit_of(self.learned[key])

    def fit_of(self, original: Sample) -> Fit:
        sample = Sample(original.blueprint, self.change(original.frame))
        return replace(fit_sample(sample), rows=replace(self, whole=sample))


class Refits:
    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self.failures = Counter[str]()
        self._learned: dict[tuple[Any, ...], Sample] = {}
        self._keys = list(map(_key, fit.blueprint.names))
        self._aliased = set(itertools.compress(self._keys, fit.solution.aliased))

    def on_rows(self, rows: np.ndarray, copies: np.ndarray) -> np.ndarray:
        """`copies` numbers the repeats of a row, so that a series which is drawn twice counts as two."""
        fit, found = self.fit, self.fit.estimator
        if not isinstance(found, Ar1):
            return self._coefficients(fit, lambda frame: frame.take(rows))

        def change(frame: ModelFrame) -> ModelFrame:
            taken = frame.take(rows)
            return replace(taken, source=taken.source.with_arguments({COPY: pd.Series(copies)}))

        found = replace(found, groups=(*found.groups, Way(COPY, Node("name", COPY, COPY))))
        return self._coefficients(replace(fit, estimator=found), change)

    def on_response(self, response: np.ndarray) -> np.ndarray:
        """It is NaN in the rows that the model does not use."""
        return self._coefficients(
            self.fit, lambda frame: replace(frame, response=response, kept=frame.kept & ~np.isnan(response))
        )

    def _coefficients(self, fit: Fit, change: Change) -> np.ndarray:
        """Zero for those that a search left out, and NaN for those that these rows do not determine."""

        def refit(old: Fit, terms: Terms) -> Fit:
            sample = old.rows.sample("bootstrap()")
            rows = _Redrawn(sample, sample.frame.source, change, self._learned)
            if terms is old.terms:
                return rows.fit_of(sample)
            return rows.fit(replace(old.blueprint.spec, terms=terms, updated=True), first=False)

        try:
            with gathered_warnings():
                again = repeated(fit, refit)
        except LinmodError as error:  # such as an rlm() that does not converge
            self.failures[str(error)] += 1
            return np.full(len(self._keys), np.nan)
        if fit.search is None:
            return _determined(again, fit.solution.aliased)
        keys = list(map(_key, again.blueprint.names))
        aliased = np.array([key in self._aliased for key in keys], dtype=bool)
        found = dict(zip(keys, _determined(again, aliased)))
        return np.array([found.get(key, 0.0) for key in self._keys])


def _key(name: str) -> tuple[str, ...]:
    """A search may write a:b as b:a."""
    return tuple(sorted(name.split(":")))


def _determined(fit: Fit, always_aliased: np.ndarray) -> np.ndarray:
    """When a sample loses a baseline level, the other levels keep numbers that no longer mean the same."""
    coef = fit.solution.coef.copy()
    if (fit.solution.aliased & ~always_aliased).any():
        columns = np.flatnonzero(~always_aliased)
        solution = solve(fit.triangle.select(columns))
        coef[columns[~estimable(solution, shifted(solution, np.eye(len(columns))))]] = np.nan
    return coef
