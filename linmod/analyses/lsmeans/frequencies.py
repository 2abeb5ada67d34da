"""How often each combination of a reference grid's factors occurs in the data."""

import functools

import numpy as np

from linmod.analyses.lsmeans.variables import GridVariables, column_of
from linmod.fit import Fit, Sample
from linmod.formula.values import categories
from linmod.frames.factor import Factor, cells_of
from linmod.frozen import Frozen


class Frequencies(Frozen):
    """An entry for each combination that occurs, or several if the rows came in chunks."""

    codes: dict[str, np.ndarray]  # among all the levels of each factor
    weights: np.ndarray  # the sum of those of its rows

    def on(self, variables: GridVariables) -> Frequencies:
        """With the positions of the levels that `at` chose, and −1 for the others."""
        codes = {}
        for name, own in self.codes.items():
            values = variables.varying[name]
            codes[name] = Factor(own, values.levels or []).recode(values.labels).codes
        return Frequencies(codes, self.weights)

    def table(self, names: list[str], sizes: list[int], *, among: list[str]) -> np.ndarray:
        """By the levels of some factors, over the rows that are at a chosen level of each factor `among`."""
        inside = np.all([self.codes[name] >= 0 for name in among], axis=0)
        table = np.zeros(sizes)
        cells, weights = [self.codes[name][inside] for name in names], self.weights[inside]
        np.add.at(table, tuple(cells), weights)
        return table


def frequencies(fit: Fit, variables: GridVariables) -> Frequencies:
    levels = {name: own.levels for name, own in variables.varying.items() if own.levels is not None}
    labels = {name: label for label, name in variables.names.items()}
    parts = list(fit.over_rows(functools.partial(_counted, levels, labels)))
    codes = {name: np.concatenate([part.codes[name] for part in parts]) for name in levels}
    return Frequencies(codes, np.concatenate([part.weights for part in parts]))


def _counted(levels: dict[str, list[str]], labels: dict[str, str], sample: Sample) -> Frequencies:
    rows, codes = sample.problem.used_rows, {}
    for name, own in levels.items():
        value = sample.values[labels[name]] if name in labels else column_of(sample, name)
        codes[name] = categories(value).recode(own).codes[rows]
    cells, some_row = cells_of(codes.values(), sample.problem.nobs)
    weights = None if sample.frame.weights is None else sample.frame.weights[rows]
    return Frequencies({name: own[some_row] for name, own in codes.items()}, np.bincount(cells, weights))
