"""How far the columns of the design depend on one another. Everything comes from the triangle."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linmod.errors import check_choice, listing, warn
from linmod.fit import Fit
from linmod.inference.equations import combination
from linmod.inference.linear import dependencies
from linmod.render import diagnostics as layout
from linmod.render.document import Document, View
from linmod.render.report import Report
from linmod.solve.triangle import upper


def inflation_by_term(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of each term's generalised VIF (Fox and Monette, 1992), and its df. NaN in an exact dependency."""
    solution, layouts = fit.solution, fit.blueprint.layouts
    centred = solution.r[fit.terms.intercept :].T
    tied = solution.aliased.copy()
    if tied.any():
        tied[solution.kept] = dependencies(solution)[0][:, solution.aliased].any(axis=1)
    logs = np.full(len(layouts), np.nan)
    for i, (_, _, columns) in enumerate(layouts):
        if not tied[columns].any():
            logs[i] = max(_log_volume(centred[columns]) + _log_volume(solution.root[columns]), 0.0)
    return logs, np.array([len(one.columns) for one in layouts], dtype=int)


def _log_volume(rows: np.ndarray) -> float:
    """log det(rows @ rows.T)."""
    sides = np.linalg.norm(rows, axis=1) if len(rows) == 1 else upper(rows.T).diagonal()
    return 2 * float(np.log(abs(sides)).sum())


def vif(fit: Fit) -> pd.DataFrame:
    logs, df = inflation_by_term(fit)
    if np.isnan(logs).any():
        tied = itertools.compress(fit.terms.labels, np.isnan(logs))
        warn(f"The VIF of {listing(tied)} is NaN: these terms are in an exact dependency, which alias() shows.")
    if not fit.terms.intercept:
        warn("The model has no intercept, so its VIFs are measured about zero, not about the means.")
    with np.errstate(over="ignore"):
        columns = {"vif": np.exp(logs), "df": df, "adjusted": np.exp(logs / (2 * df)), "tolerance": np.exp(-logs)}
    return pd.DataFrame(columns, index=fit.terms.labels)


@dataclass(frozen=True, eq=False, repr=False)
class Collinearity(Report):
    """Belsley's table: eigenvalues of the scaled X'WX, and the share of each coefficient's variance due to each."""

    eigenvalues: np.ndarray
    condition_indices: np.ndarray
    proportions: pd.DataFrame
    centred: bool
    aliased: list[str]

    def to_frame(self) -> pd.DataFrame:
        columns = {"eigenvalue": self.eigenvalues, "condition_index": self.condition_indices}
        return pd.concat([pd.DataFrame(columns, self.proportions.index), self.proportions], axis=1)

    def _document(self) -> Document:
        return layout.collinearity(self, self.view)


def collinearity(fit: Fit, center: bool, view: View) -> Collinearity:
    check_choice("center", center, (False, True))
    solution, names, skip = fit.solution, fit.blueprint.names, int(center and fit.terms.intercept)
    r = solution.r.copy()
    if fit.terms.intercept:
        r[0] += r[0, 0] * solution.shift
    r = r[skip:, solution.kept[skip:]]
    _, sizes, directions = np.linalg.svd(r / np.linalg.norm(r, axis=0))
    shares = np.square(directions / sizes[:, None])
    columns = [names[j] for j in solution.kept[skip:]]
    proportions = pd.DataFrame(shares / shares.sum(axis=0), pd.RangeIndex(1, len(r) + 1), columns)
    aliased = list(itertools.compress(names, solution.aliased))
    return Collinearity(sizes**2, sizes[:1] / sizes, proportions, bool(skip), aliased, view=view)


@dataclass(frozen=True, eq=False, repr=False)
class Aliases(Report):
    """A row for each aliased column, which writes it as a combination of the others."""

    formula: str
    relations: pd.DataFrame
    equations: list[str]

    def to_frame(self) -> pd.DataFrame:
        return self.relations.copy()

    def _document(self) -> Document:
        return layout.aliases(self, self.view)


def aliases(fit: Fit, view: View) -> Aliases:
    names, aliased = pd.Index(fit.blueprint.names), fit.solution.aliased
    relations = dependencies(fit.solution)[0][:, aliased].T + 0.0
    kept = list(names[~aliased])
    equations = [f"{name} = {combination(row, kept)}" for name, row in zip(names[aliased], relations)]
    return Aliases(fit.terms.text, pd.DataFrame(relations, names[aliased], kept), equations, view=view)
