"""One regression for each group of rows, each as if fitted alone."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, as_list, gathered_warnings, listing, warn
from linmod.fit import Fit, Sample, divide, fit_sample, learn, t_tails
from linmod.fit.sample import complete_frame, require_response
from linmod.formula.blueprint import check_factors, plan
from linmod.formula.borrowed import Formula, formula_text
from linmod.formula.gaps import warn_of_gaps
from linmod.formula.spec import FitOptions, Spec, specify
from linmod.formula.values import Value
from linmod.frames.columns import read_factor
from linmod.frames.factor import Factor
from linmod.frames.source import Source
from linmod.frozen import Frozen
from linmod.solve.batched import solve_groups
from linmod.solve.design import rows_by_code


class _Results(NamedTuple):
    """The results of some groups that have the same coefficients."""

    groups: np.ndarray
    names: list[str]
    coef: np.ndarray
    std_error: np.ndarray
    df_residual: np.ndarray


class Groups(Frozen):
    spec: Spec
    source: Source
    keys: pd.Index
    codes: np.ndarray  # each row's position in `keys`, or -1

    @cached_property
    def _rows(self) -> list[np.ndarray]:
        return rows_by_code(self.codes, len(self.keys))

    def fit(self, number: int, *, held: bool = False) -> Fit:
        return fit_sample(learn(self.spec, self.source.take(self._rows[number], held=held), first=False))

    def table(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The coefficients of all the groups, and where those of each start."""
        parts = list(self._batched())
        left = np.ones(len(self.keys), dtype=bool)
        for part in parts:
            left[part.groups] = False
        parts += self._one_by_one(np.flatnonzero(left), parts)
        group = np.concatenate([part.groups.repeat(len(part.names)) for part in parts])
        order = np.argsort(group, kind="stable")
        names: Any = pd.Index(list(dict.fromkeys(name for part in parts for name in part.names)))
        name = np.concatenate([np.tile(names.get_indexer(part.names), len(part.groups)) for part in parts])[order]
        coef = np.concatenate([part.coef.ravel() for part in parts])[order]
        errors = np.concatenate([part.std_error.ravel() for part in parts])[order]
        df = np.concatenate([part.df_residual.repeat(len(part.names)) for part in parts])[order]
        keys = self.keys if isinstance(self.keys, pd.MultiIndex) else pd.MultiIndex.from_arrays([self.keys])
        ordered = group[order]
        codes = [*(level.take(ordered) for level in keys.codes), name]
        levels: Any = [*keys.levels, names]
        index = pd.MultiIndex(levels, codes, names=[*keys.names, "coefficient"])
        t = divide(coef, errors)
        table = pd.DataFrame({"estimate": coef, "std_error": errors, "t": t, "p": t_tails(t, df)}, index=index)
        return table, np.append(0, np.bincount(group).cumsum())

    def _batched(self) -> Iterator[_Results]:
        """Groups that have the same levels share a design, unless the formula learns from its rows or absorbs."""
        frame, learned = complete_frame(self.spec, self.source)
        labels = self.spec.terms.predictors
        check_factors(self.spec, frame.shapes(labels))
        warn_of_gaps(self.spec, frame)
        if learned.summaries or frame.absorbed:
            return
        kept = frame.kept & (self.codes >= 0)
        patterns = self._patterns([frame.values[label] for label in labels], kept)
        # A pattern costs a pass over all the rows, which a few groups do not repay.
        for pattern in np.flatnonzero(np.bincount(patterns) > 1 + self.source.n / 20_000):
            own = replace(frame, kept=kept & (patterns == pattern)[self.codes])
            try:
                sample = Sample(plan(self.spec, learned, frame.types, own.shapes(labels), first=False), own)
            except LinmodError:
                continue
            batch = solve_groups(sample.problem, self.codes, len(self.keys))
            done = np.flatnonzero(batch.plain)
            yield _Results(
                done, sample.blueprint.names, batch.coef[done], batch.std_error[done], batch.df_residual[done]
            )

    def _patterns(self, values: list[Value], kept: np.ndarray) -> np.ndarray:
        """A number for each group, shared by those that have the same levels of every factor."""
        patterns = np.zeros(len(self.keys), dtype=np.intp)
        for factor in (value for value in values if isinstance(value, Factor) and value.levels):
            pairs = np.unique(self.codes[kept] * len(factor.levels) + factor.codes[kept])
            group, level = np.divmod(pairs, len(factor.levels))
            ends = itertools.pairwise(np.searchsorted(group, np.arange(len(self.keys) + 1)).tolist())
            seen: dict[tuple[int, bytes], int] = {}
            keys = zip(patterns.tolist(), (level[start:stop].tobytes() for start, stop in ends))
            patterns = np.array([seen.setdefault(key, len(seen)) for key in keys])
        return patterns

    def _one_by_one(self, numbers: np.ndarray, done: list[_Results]) -> list[_Results]:
        parts, failures = [], {}
        for number in numbers.tolist():
            try:
                with gathered_warnings():  # the whole table has given them
                    fit = self.fit(number)
            except LinmodError as error:
                failures[number] = error
                continue
            df = np.array([fit.df_residual])
            parts.append(_Results(np.array([number]), fit.blueprint.names, fit.solution.coef, fit.std_errors, df))
        if not failures:
            return parts
        groups, reason = listing(self.keys[list(failures)].tolist(), 5), next(iter(failures.values()))
        if len(failures) == len(self.keys):
            raise type(reason)(f"No group can be fitted. In the first: {reason}")
        warn(f"These groups cannot be fitted, so their rows are NaN: {groups}. In the first: {reason}")
        names = max(done + parts, key=lambda part: len(part.groups)).names
        blank = np.full((len(failures), len(names)), np.nan)
        return [*parts, _Results(np.array(list(failures)), names, blank, blank, np.zeros(len(failures)))]


def grouped(formula: Formula, data: Any, by: Any, options: FitOptions) -> Groups:
    formula = formula_text(formula)
    names = as_list(by)
    if not names or not all(isinstance(name, str | int) for name in names):
        raise LinmodError(f"by must name a column, or be a list of names; got {type(by).__name__}.")
    names = list(dict.fromkeys(map(str, names)))
    spec, source = specify(formula, Source(data, held=True), reserved=names, **options)
    keys, codes = _number_groups(source, names)
    require_response(spec)
    return Groups(spec, source, keys, codes)


def _tidy(series: pd.Series, name: str) -> pd.Series:
    """Text has the groups that it would have as levels: decoded, without outer spaces, and none for a blank."""
    factor, is_categorical = read_factor(series, name), isinstance(series.dtype, pd.CategoricalDtype)
    if pd.api.types.infer_dtype(series.cat.categories if is_categorical else series) == "bytes" or factor.tidied:
        labels = pd.Series(pd.Categorical.from_codes(factor.codes, pd.Index(factor.levels)))
        return labels if factor.order == "given" else labels.astype("str")
    return series.cat.reorder_categories(sorted(series.cat.categories)) if "unsorted" in series.attrs else series


def _number_groups(source: Source, names: list[str]) -> tuple[pd.Index, np.ndarray]:
    """The groups in order, and each row's. A row whose group is missing or blank is in none."""
    columns = {}
    for name in names:
        series = source.series(name).reset_index(drop=True)
        if series.dtype == np.float16:  # pandas has no index of half floats
            series = series.astype(float)
        columns[name] = series if series.dtype.kind != "O" else _tidy(series, name)
    by_key = pd.DataFrame(columns).groupby(names if len(names) > 1 else names[0], observed=True)
    keys = by_key.size().index
    if not len(keys):
        raise DataError(f"There are no groups: {listing(names)} is missing in every row.")
    return keys, by_key.ngroup().fillna(-1).to_numpy(np.intp)
