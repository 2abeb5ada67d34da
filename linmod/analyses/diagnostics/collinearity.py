"""Condition indices, and the proportions of variance that go with them."""

import itertools

import numpy as np
import pandas as pd

from linmod.analyses import notes
from linmod.errors import check_choice
from linmod.fit import Fit
from linmod.output import Column, Document, Phrase, Report, View, grid, heading, kinds, sas


def _table(result: Collinearity, view: View) -> Document:
    size, share = kinds.VALUE._replace(sas=sas.plain), kinds.PLAIN_SHARE
    columns = [
        Column(Phrase("", "Number"), result.proportions.index),
        Column(view("Eigenvalue"), result.eigenvalues, size),
        Column(view("Condition Index"), result.condition_indices, size),
        *(Column(str(name), shares, share) for name, shares in result.proportions.items()),
    ]
    title = (
        view("Collinearity Diagnostics (intercept adjusted)") if result.centred else view("Collinearity Diagnostics")
    )
    note = view("Under each coefficient: the proportion of its variance that comes from each eigenvalue.")
    return [*heading(view, title), grid(view, *columns), "", note, *notes.aliased(result.aliased, view)]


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

    _layout = _table


def collinearity(fit: Fit, center: bool, view: View) -> Collinearity:
    check_choice("center", center, (False, True))
    solution, names, skip = fit.solution, fit.blueprint.names, int(center and fit.terms.intercept)
    r = solution.r.copy()
    if fit.terms.intercept:
        r[0] += r[0, 0] * solution.shift
    kept = solution.kept[skip:]
    r = r[skip:, kept]
    _, sizes, directions = np.linalg.svd(r / np.linalg.norm(r, axis=0))
    shares = np.square(directions / sizes[:, None])
    columns = [names[j] for j in kept]
    proportions = pd.DataFrame(shares / shares.sum(axis=0), pd.RangeIndex(1, len(r) + 1), columns)
    aliased = list(itertools.compress(names, solution.aliased))
    return Collinearity(sizes**2, sizes[:1] / sizes, proportions, bool(skip), aliased, view=view)
