"""How often each combination of a reference grid's factors occurs in the data."""

import functools
from collections.abc import Iterable

import numpy as np

from linmod.analyses.lsmeans.variables import GridVariables, column_of
from linmod.fit import OnRows, Sample
from linmod.fit.digest import Counts, Digest, NeedsRows
from linmod.formula.values import categories
from linmod.frames.factor import Factor, cells_of
from linmod.frozen import Frozen


class Frequencies(Frozen):
    """From the rows, one table of all the factors. A saved model has smaller ones, which list nobody."""

    tables: list[Counts]
    variables: GridVariables

    def _covering(self, names: Iterable[str]) -> Counts:
        wanted = set(names)
        for counts in self.tables:
            if wanted <= counts.factors.keys():
                return counts
        raise NeedsRows(f"The number of rows in each cell of {':'.join(sorted(wanted))}")

    @property
    def restricted(self) -> list[str]:
        """The factors of which `at` chose some levels."""
        varying = self.variables.varying.items()
        return [name for name, own in varying if own.levels is not None and len(own.values) < len(own.levels)]

    def table(self, names: list[str], among: list[str]) -> np.ndarray:
        """By the chosen levels of some factors, over the rows that are at a chosen level of those `among` too."""
        counts, varying = self._covering([*names, *among]), self.variables.varying
        codes = {name: counts.factors[name].recode(varying[name].labels).codes for name in (*names, *among)}
        inside = np.all([own >= 0 for own in codes.values()], axis=0)
        table = np.zeros([len(varying[name].values) for name in names])
        cells, weights = [codes[name][inside] for name in names], counts.weights[inside]
        np.add.at(table, tuple(cells), weights)
        return table

    def refines(self, one: str, other: str) -> bool:
        """Whether the level of one factor tells that of another, which has fewer."""
        factors = self._covering([one, other]).factors
        inner, outer = factors[one].codes, factors[other].codes
        parent = np.full(inner.max() + 1, -1)
        parent[inner] = outer
        return bool((parent[inner] == outer).all() and np.count_nonzero(parent >= 0) > len(np.unique(outer)))


def frequencies(fit: OnRows, variables: GridVariables) -> Frequencies:
    if isinstance(fit.rows, Digest):
        return Frequencies(fit.rows.counts, variables)
    levels = {name: own.levels for name, own in variables.varying.items() if own.levels is not None}
    labels = {name: label for label, name in variables.names.items()}
    return Frequencies([fit.merged(functools.partial(_counted, levels, labels), _added)], variables)


def _added(counts: Counts, later: Counts) -> Counts:
    factors = {
        name: Factor(np.append(factor.codes, later.factors[name].codes), factor.levels)
        for name, factor in counts.factors.items()
    }
    weights = np.append(counts.weights, later.weights)
    return tallied(factors, weights, len(weights))


def _counted(levels: dict[str, list[str]], labels: dict[str, str], sample: Sample) -> Counts:
    rows, factors = sample.problem.used_rows, {}
    for name, own in levels.items():
        value = sample.values[labels[name]] if name in labels else column_of(sample, name)
        factors[name] = Factor(categories(value).recode(own).codes[rows], own)
    weights = None if sample.frame.weights is None else sample.frame.weights[rows]
    return tallied(factors, weights, sample.problem.nobs)


def tallied(factors: dict[str, Factor], weights: np.ndarray | None, n: int) -> Counts:
    cells, some_row = cells_of((factor.codes for factor in factors.values()), n)
    return Counts({name: factor.take(some_row) for name, factor in factors.items()}, np.bincount(cells, weights))
