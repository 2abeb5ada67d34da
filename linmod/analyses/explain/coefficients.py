"""What each coefficient means.

The coding suggests a meaning: the inverse of [1 C] turns a factor's level means into its coefficients. That holds in a
complete hierarchical model, but not in all, so it is only kept if its L is estimable and picks out that coefficient.
Otherwise the coefficient is solved for among the cells that can be estimated, as for `y ~ a:b` or an empty cell. If
that fails too, it has no meaning of its own, and we say which aliased coefficients it absorbs.
"""

import itertools
import math
from typing import Literal, NamedTuple

import numpy as np

from linmod.analyses.explain.statements import Slope, Slopes, Statements, Sum, Weights, total, unit
from linmod.analyses.explain.symbols import MOST_PIECES
from linmod.errors import LinmodError
from linmod.fit import Fit, estimable, shifted
from linmod.formula.blueprint import Layout
from linmod.formula.contrasts import Coding
from linmod.frozen import Frozen

MAX_COEFFICIENTS = MAX_CELLS = 2000
SOLVED = 1e-8  # how closely weights that went through a fit or a pseudoinverse give a coefficient
SAME_WEIGHT = 1e-9  # weights on levels are simple fractions, so they differ by far more or by rounding
DEPENDENT_CELLS = 1e-10  # the share of the largest singular value below which cell means are dependent
INVERSE_NOISE = 1e-12  # the share of its row up to which an entry of an inverse stands for zero


class Part(NamedTuple):
    """What a coefficient does with one factor."""

    factor: str
    kind: Literal["level", "average", "weighted", "difference", "deviation", "helmert", "trend", "contrast"]
    pieces: list[tuple[float, str | None]]  # weights on levels, the one that it is about first
    number: int  # of the contrast


class Meaning(NamedTuple):
    kind: Literal["coded", "cells", "confounded", "aliased"]
    slopes: list[Slope]
    parts: list[Part]
    at_zero: list[str]  # the numeric variables whose value matters
    means: Sum  # its first MOST_PIECES + 1 pieces
    absorbed: tuple[tuple[float, int], ...] = ()  # aliased coefficients, with their weights


class Meanings(Frozen):
    """A model's equation, the coding of its factors and the meaning of its coefficients."""

    fit: Fit
    columns: list[list[tuple[str, str | None]]]  # each a product of named columns, or of (factor, level) indicators
    meanings: list[Meaning]
    tied: list[str]  # variables computed from the same data, which cannot change alone


def explain(fit: Fit) -> Meanings:
    if fit.blueprint.width > MAX_COEFFICIENTS:
        raise LinmodError(
            f"explain() handles up to {MAX_COEFFICIENTS:,} coefficients, and this model has {fit.blueprint.width:,}. "
            "Explain a model with fewer terms or levels."
        )
    interpreter = _Interpreter(fit)
    columns = list(interpreter.statements.columns())
    products = [[interpreter.piece(term, label, pick) for label, pick in picks.items()] for term, picks in columns]
    meanings = [interpreter.meaning(j, term, picks) for j, (term, picks) in enumerate(columns)]
    return Meanings(fit, products, meanings, interpreter.statements.tied)


class _Interpreter:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.statements, self.codings = fit, Statements(fit.blueprint), fit.blueprint.codings
        self.duals = {label: _dual(coding) for label, coding in self.codings.items()}
        self.baseline = {label: dual[0] for label, dual in self.duals.items()}
        self._solved: dict[tuple[tuple[str, int], ...], dict[int, Sum]] = {}

    def piece(self, term: Layout, label: str, pick: int) -> tuple[str, str | None]:
        coding = self.codings.get(label)
        if coding and label in term.indicators:
            return label, coding.levels[pick]
        if coding and coding.scheme in ("treatment", "sas"):
            return label, coding.levels[pick + (pick >= coding.base)]
        return label + self.fit.blueprint.suffixes(term, label)[pick], None

    def meaning(self, j: int, term: Layout, picks: dict[str, int]) -> Meaning:
        if self.fit.solution.aliased[j]:
            return Meaning("aliased", [], [], [], [])
        slopes = {label: pick for label, pick in picks.items() if label not in self.codings}
        weights = dict(self.baseline)
        for label in picks.keys() - slopes:
            dual = self.duals[label]
            weights[label] = unit(dual.shape[1], picks[label]) if label in term.indicators else dual[picks[label] + 1]
        if self._isolates(self.statements.row(weights, slopes), j):
            varied = {label for label in picks if label in slopes or not total(weights[label])}
            return self._described(picks, weights, self.statements.involved(varied), [(1.0, {})])
        if cells := self._among_cells(slopes).get(j):
            factors = set(cells[0][1])
            changes = [set(slopes)] if total(np.array([w for w, _ in cells])) else [{*slopes, f} for f in factors]
            involved = dict.fromkeys(itertools.chain.from_iterable(map(self.statements.involved, changes)))
            others = sorted(involved.keys() - factors, key=self.fit.terms.predictors.index)
            return self._described(picks, weights, others, cells)._replace(kind="cells")
        return Meaning("confounded", [], [], [], [], absorbed=self._absorbed(j))

    def _isolates(self, row: np.ndarray, j: int) -> bool:
        kept = self.fit.solution.kept
        return bool(abs(row[kept] - (kept == j)).max() < SOLVED and self._estimable(row[None])[0])

    def _estimable(self, rows: np.ndarray) -> np.ndarray:
        return estimable(self.fit.solution, shifted(self.fit.solution, rows))

    def _described(self, picks: dict[str, int], weights: Weights, involved: list[str], cells: Sum) -> Meaning:
        parts = [_part(f, self.codings[f], weights[f], picks.get(f, 0) + 1) for f in involved if f in self.codings]
        at_zero = [label for label in involved if label not in self.codings and label not in picks]
        products = itertools.product(*(part.pieces for part in reversed(parts)))
        means: Sum = []
        for (weight, cell), pieces in itertools.islice(((c, p) for p in products for c in cells), MOST_PIECES + 1):
            levels = {part.factor: level for part, (_, level) in zip(parts, reversed(pieces))}
            means.append((weight * math.prod(w for w, _ in pieces), cell | levels | dict.fromkeys(at_zero, "0")))
        return Meaning("coded", self.statements.along(picks), parts, at_zero, means)

    def _among_cells(self, slopes: Slopes) -> dict[int, Sum]:
        key = tuple(sorted(slopes.items()))
        if key not in self._solved:
            self._solved[key] = self._solve(slopes)
        return self._solved[key]

    def _solve(self, slopes: Slopes) -> dict[int, Sum]:
        """The coefficients that are sums of estimable cell means, or of cell slopes."""
        factors, kept = self._troubled(slopes), self.fit.solution.kept
        sizes = [len(self.codings[label].levels) for label in factors]
        if not factors or math.prod(sizes) > MAX_CELLS:
            return {}
        cells = list(np.ndindex(*sizes))
        grid = [self.baseline | dict(zip(factors, map(unit, sizes, cell, strict=True))) for cell in cells]
        rows = np.array([self.statements.row(weights, slopes) for weights in grid])
        possible = self._estimable(rows)
        named = [
            {label: self.codings[label].levels[i] for label, i in zip(factors, cell)}
            for cell in itertools.compress(cells, possible)
        ]
        rows, solved = rows[possible][:, kept], {}
        for position, weights in enumerate(np.linalg.pinv(rows, DEPENDENT_CELLS) if named else []):
            if abs(weights @ rows - unit(len(kept), position)).max() < SOLVED:
                pieces: Sum = [(float(w), dict(cell)) for w, cell in zip(weights, named) if abs(w) > SAME_WEIGHT]
                solved[int(kept[position])] = sorted(pieces, key=lambda piece: piece[0] < 0)
        return solved

    def _troubled(self, slopes: Slopes) -> list[str]:
        """The factors of the terms that have aliased columns, and those that interact with them."""
        family = [(set(term.term).difference(slopes), term.columns) for term in self.statements.family(slopes)]
        found = set().union(*(factors for factors, columns in family if self.fit.solution.aliased[columns].any()))
        for _ in self.codings:
            found = found.union(*(factors for factors, _ in family if factors & found))
        return [label for label in self.codings if label in found]

    def _absorbed(self, j: int) -> tuple[tuple[float, int], ...]:
        solution = self.fit.solution
        weights, aliased = -solution.to_user(solution.null_space)[j], np.flatnonzero(solution.aliased)
        r = solution.triangle.unshifted()[:, :-1]
        sizes = np.linalg.norm(r, axis=0)
        real = abs(weights) * sizes[j] > SOLVED * sizes[aliased]
        return tuple(zip(weights[real].tolist(), aliased[real].tolist()))


def _dual(coding: Coding) -> np.ndarray:
    """The weights on the levels that give the baseline, then each contrast's coefficient."""
    full = np.column_stack([np.ones(len(coding.levels)), coding.matrix])
    dual = np.linalg.inv(full) if full.shape[0] == full.shape[1] else np.linalg.pinv(full)
    return np.where(abs(dual) > INVERSE_NOISE * abs(dual).max(axis=1, keepdims=True), dual, 0.0)


def _part(factor: str, coding: Coding, weights: np.ndarray, number: int) -> Part:
    """Known by its weights, so that a user's matrix gets plain words too when it can."""
    k = len(weights)
    high = int(weights.argmax())
    low = int(weights.argmin())
    level, others = coding.levels[high], weights - unit(k, high)
    if abs(others).max() < SAME_WEIGHT:
        return Part(factor, "level", [(1.0, level)], number)
    if abs(weights - 1 / k).max() < SAME_WEIGHT:
        return Part(factor, "average", [(1.0, None)], number)
    if abs(others + unit(k, low)).max() < SAME_WEIGHT:
        return Part(factor, "difference", [(1.0, level), (-1.0, coding.levels[low])], number)
    if abs(others + 1 / k).max() < SAME_WEIGHT and coding.scheme != "helmert":
        return Part(factor, "deviation", [(1.0, level), (-1.0, None)], number)
    order = [high, *(i for i in np.flatnonzero(weights).tolist() if i != high)]
    pieces: list[tuple[float, str | None]] = [(float(weights[i]), coding.levels[i]) for i in order]
    if total(weights):
        return Part(factor, "weighted", pieces, number)
    if coding.scheme == "helmert":
        return Part(factor, "helmert", pieces, number)
    return Part(factor, "trend" if coding.scheme == "poly" else "contrast", pieces, number)
