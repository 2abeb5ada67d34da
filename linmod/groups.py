"""One regression for each group of rows, each as if fitted alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, listing, warn
from linmod.fit import Fit, fit_sample
from linmod.formula.blueprint import plan
from linmod.formula.values import categories
from linmod.frames.columns import read_factor
from linmod.frames.source import Source
from linmod.inference.distributions import divide, t_tails
from linmod.sample import Sample, learn
from linmod.solve.batched import solve_groups


class _Part(NamedTuple):
    """The results of some groups that have the same coefficients."""

    groups: np.ndarray
    names: list[str]
    coef: np.ndarray
    std_error: np.ndarray
    df_residual: np.ndarray


@dataclass(frozen=True, eq=False)
class Groups:
    whole: Sample  # all the rows together, on which the input was checked
    keys: pd.Index
    numbers: np.ndarray  # each row's position in `keys`, or -1

    @cached_property
    def _rows(self) -> tuple[np.ndarray, np.ndarray]:
        return np.argsort(self.numbers, kind="stable"), np.cumsum(np.bincount(self.numbers + 1))

    def fit(self, number: int) -> Fit:
        order, ends = self._rows
        rows = self.whole.frame.source.take(order[ends[number] : ends[number + 1]])
        return fit_sample(learn(self.whole.blueprint.spec, rows, first=False))

    def table(self) -> pd.DataFrame:
        parts = list(self._batched())
        left = np.ones(len(self.keys), dtype=bool)
        for part in parts:
            left[part.groups] = False
        parts += self._one_by_one(np.flatnonzero(left))
        group = np.concatenate([part.groups.repeat(len(part.names)) for part in parts])
        order = np.argsort(group, kind="stable")
        names = pd.Index(list(dict.fromkeys(name for part in parts for name in part.names)))
        name = np.concatenate([np.tile(names.get_indexer(part.names), len(part.groups)) for part in parts])[order]
        coef = np.concatenate([part.coef.ravel() for part in parts])[order]
        errors = np.concatenate([part.std_error.ravel() for part in parts])[order]
        df = np.concatenate([part.df_residual.repeat(len(part.names)) for part in parts])[order]
        keys = self.keys if isinstance(self.keys, pd.MultiIndex) else pd.MultiIndex.from_arrays([self.keys])
        codes = [*(level[group[order]] for level in keys.codes), name]
        index = pd.MultiIndex([*keys.levels, names], codes, names=[*keys.names, "coefficient"])
        t = divide(coef, errors)
        return pd.DataFrame({"estimate": coef, "std_error": errors, "t": t, "p": t_tails(t, df)}, index=index)

    def _batched(self) -> Iterator[_Part]:
        """Groups that have the same levels share a design, unless the formula learns from its rows."""
        blueprint, frame = self.whole.blueprint, self.whole.frame
        if blueprint.memory.facts or any(map(callable, blueprint.spec.env.values())):
            return
        kept = frame.kept & (self.numbers >= 0)
        patterns = np.zeros(len(self.keys), dtype=np.intp)
        for label, coding in blueprint.codings.items():
            present = np.zeros((len(self.keys), len(coding.levels)), dtype=bool)
            present[self.numbers[kept], categories(self.whole.values[label]).codes[kept]] = True
            both = np.column_stack([patterns, np.packbits(present, axis=1)])
            patterns = np.unique(both, axis=0, return_inverse=True)[1].ravel()
        # A pattern costs a pass over all the rows, which a few groups do not repay.
        for pattern in np.flatnonzero(np.bincount(patterns) * 20_000 > frame.source.n):
            own = replace(frame, kept=kept & (patterns == pattern)[self.numbers])
            try:
                shapes = own.shapes(blueprint.terms.predictors)
                sample = Sample(plan(blueprint.spec, blueprint.memory, blueprint.types, shapes, first=False), own)
            except LinmodError:
                continue
            batch = solve_groups(sample.problem, self.numbers, len(self.keys))
            done = np.flatnonzero(batch.plain)
            yield _Part(done, sample.blueprint.names, batch.coef[done], batch.std_error[done], batch.df_residual[done])

    def _one_by_one(self, numbers: np.ndarray) -> list[_Part]:
        parts, failures = [], {}
        for number in numbers.tolist():
            try:
                fit = self.fit(number)
                names, coef, errors, df = fit.blueprint.names, fit.solution.coef, fit.std_errors, fit.df_residual
            except LinmodError as error:
                failures[number] = error
                names, df = self.whole.blueprint.names, 0
                coef = errors = np.full(len(names), np.nan)
            parts.append(_Part(np.array([number]), names, coef, errors, np.array([df])))
        if failures:
            groups, reason = listing(self.keys[list(failures)].tolist(), 5), next(iter(failures.values()))
            warn(f"These groups cannot be fitted, so their rows are NaN: {groups}. In the first: {reason}")
        return parts


def group_columns(by: Any) -> list[str]:
    names = list(by) if isinstance(by, list | tuple) else [by]
    if not names or not all(isinstance(name, str | int) for name in names):
        raise LinmodError(f"by must name a column, or be a list of names; got {type(by).__name__}.")
    return list(dict.fromkeys(map(str, names)))


def number_groups(source: Source, names: list[str]) -> tuple[pd.Index, np.ndarray]:
    """The groups in order, and each row's. A row whose group is missing or blank is in none."""
    columns = {}
    for name in names:
        series = source.series(name).reset_index(drop=True)
        if series.attrs:  # text that arrived as codes
            series = series.cat.reorder_categories(sorted(series.cat.categories))
        columns[name] = series if series.dtype.kind != "O" else series.where(read_factor(series, name).codes >= 0)
    grouped = pd.DataFrame(columns).groupby(names if len(names) > 1 else names[0], observed=True)
    keys = grouped.size().index
    if not len(keys):
        raise DataError(f"There are no groups: {listing(names)} is missing in every row.")
    return keys, grouped.ngroup().fillna(-1).to_numpy(np.intp)
