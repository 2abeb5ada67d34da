"""The fits of several responses, from one factorisation."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.predict import unpredictable
from linmod.errors import DataError, listing
from linmod.fit import Fit, OnRows, Sample, divide, over_design, ratio, t_tails
from linmod.fit.core import InMemory, fit_solved
from linmod.fit.digest import Digest
from linmod.formula.blueprint import NewRows
from linmod.formula.spec import Spec
from linmod.formula.syntax import Node, name_node
from linmod.formula.terms import Terms
from linmod.formula.user_functions import column_names
from linmod.solve.design import Design
from linmod.solve.responses import Solutions, solve_all

OWN = "(response)"  # the column that stands for one response of a matrix


class Fits(OnRows):
    """A row that lacks any response is left out for all, as in R."""

    names: pd.Index
    solutions: Solutions
    dropped: int
    weightless: int

    @property
    def nobs(self) -> int:
        return self.solutions.triangle.nobs

    @property
    def df_residual(self) -> int:
        return self.nobs - self.solutions.shared.rank

    @property
    def sigma(self) -> np.ndarray:
        return np.sqrt(ratio(self.solutions.rss, self.df_residual))

    @property
    def r_squared(self) -> np.ndarray:
        effects = self.solutions.effects[self.terms.intercept :]
        explained = np.square(effects).sum(axis=0)
        return ratio(explained, explained + self.solutions.rss) if len(effects) else explained

    @property
    def std_errors(self) -> np.ndarray:
        shared = self.solutions.shared
        spread = np.linalg.norm(shared.user_root, axis=1)
        return np.outer(np.where(shared.aliased, np.nan, spread), self.sigma)

    @property
    def t(self) -> np.ndarray:
        return divide(self.solutions.coef, self.std_errors)

    @property
    def p(self) -> np.ndarray:
        return t_tails(self.t, self.df_residual)

    def one(self, position: int) -> Fit:
        """The fit of one response, on the same rows."""
        spec = self.blueprint.spec
        written = _arguments(self.terms.response, spec)
        node = written[position] if written else _stand_in(self.terms, self.names[position])
        blueprint = replace(self.blueprint, spec=replace(spec, terms=self.terms.with_response(node)))
        if isinstance(rows := self.rows, Digest):
            rows = replace(rows, quartiles=None if rows.quartiles is None else rows.quartiles[[position]])
            return Fit(blueprint, rows, self.solutions.of(position), self.dropped, weightless=self.weightless)
        sample = self.sample("One response")
        source, y = sample.frame.source, sample.response[position]
        frame = replace(
            sample.frame, source=source if written else source.with_arguments({OWN: pd.Series(y)}), response=y
        )
        return fit_solved(Sample(blueprint, frame), self.solutions.refined(sample.problem, position))

    def shifted_predictions(self, design: Design) -> np.ndarray:
        """Responses × rows, less each response's shift."""
        values = np.empty((len(self.names), design.n))
        with np.errstate(invalid="ignore", over="ignore"):
            for rows, block in design.blocks(self.solutions.shared.shift):
                values[:, rows] = self.solutions.beta.T @ block
        return values

    def predictions(self, rows: NewRows) -> np.ndarray:
        shifts = self.solutions.y_shift[:, None]
        values = self.shifted_predictions(rows.design) + shifts
        values += 0.0 if rows.offset is None else rows.offset
        values[:, unpredictable(rows, over_design(self.solutions.shared, rows.design, None)[2])] = np.nan
        return values

    def residuals(self) -> np.ndarray:
        sample = self.sample("residuals")
        with np.errstate(invalid="ignore"):
            shifts = self.solutions.y_shift[:, None]
            values = sample.problem.y - shifts - self.shifted_predictions(sample.design)
        values[:, ~sample.frame.kept] = np.nan
        return values


def fit_responses(sample: Sample) -> Fits:
    names = _names(sample)
    if not names.is_unique:
        raise DataError(f"Several responses are named {listing(names[names.duplicated()].unique())}. Name each once.")
    solutions = solve_all(sample.problem)
    return Fits(sample.blueprint, InMemory(sample), names, solutions, sample.frame.dropped, sample.weightless)


def _stand_in(terms: Terms, name: Any) -> Node:
    """For one column of a matrix. That of log(Y) is marked as computed, so that it is never taken for Y's own."""
    assert terms.response is not None
    plain, own = terms.response.kind == "name", Node("name", OWN, OWN)
    label = name_node(str(name)).label
    if not plain or label in terms.variables:
        label = name_node(f"{terms.response_name}[{name}]").label
    return Node("group", "", label, (own,), (None,)) if plain else Node("call", "c", label, (own,), (None,))


def _arguments(node: Node | None, spec: Spec) -> tuple[Node, ...]:
    """The responses, if the formula lists them."""
    return node.args if node and node.kind == "call" and node.value == "cbind" and "cbind" not in spec.env else ()


def _names(sample: Sample) -> pd.Index:
    """As written in `cbind`, or those of a frame's columns, also inside a function; or else Y1, Y2 and so on."""
    spec, count = sample.blueprint.spec, len(sample.response)
    node = spec.terms.response
    assert node is not None
    while node.args and not _arguments(node, spec):
        node = node.args[0]
    written = zip(node.keywords, node.args)
    names = [key or (arg.value if arg.kind == "name" else arg.label) for key, arg in written]
    index = pd.Index(names if node.args else column_names(spec.env.get(node.value)))
    return index if len(index) == count else pd.Index([f"Y{i + 1}" for i in range(count)])
