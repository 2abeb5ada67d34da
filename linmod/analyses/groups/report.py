"""What `lm_by` returns."""

import datetime
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from linmod.analyses.groups.numbers import Groups
from linmod.errors import LinmodError, listing
from linmod.fit import Fit
from linmod.output import Column, Displayable, Document, View, grid, kinds
from linmod.output.html import as_html
from linmod.output.localised import localised
from linmod.output.printable import printable
from linmod.output.text import as_text

SAME_FIT = 1e-9  # the batched solver keeps ten digits, so a fit of the same rows agrees this closely
FIRST_ROWS = 20  # that a screen shows of a long table


class GroupedModels[M](Mapping[Any, M], Displayable):
    """Maps each group to its model, which is built when asked for. `to_frame` has every coefficient at once."""

    def __init__(self, groups: Groups, model: Callable[[Fit], M]) -> None:
        self._groups, self._model = groups, model
        self._table, self._starts = groups.table()
        self._numbers = {_comparable(key): number for number, key in enumerate(groups.keys)}

    def to_frame(self) -> pd.DataFrame:
        """`estimate, std_error, t, p`, indexed by group and coefficient."""
        return self._table.copy()

    def __getitem__(self, key: Any) -> M:
        if key not in self:
            raise KeyError(f"There is no group {key!r}. Groups: {listing(self)}.")
        groups, number = self._groups, self._numbers[_comparable(key)]
        try:
            fit = groups.fit(number, held=True)
        except LinmodError as error:
            groups.source.check_unchanged()
            raise type(error)(f"In group {key!r}: {error}") from None
        # The table vouches for the group's rows, which saves a pass over all the others.
        listed = self._table.iloc[self._starts[number] : self._starts[number + 1], :2].to_numpy().T
        found = np.array([fit.solution.coef, fit.std_errors])
        if found.shape != listed.shape or not np.allclose(found, listed, rtol=SAME_FIT, atol=0, equal_nan=True):
            groups.source.check_unchanged()
        return self._model(fit)

    def __contains__(self, key: object) -> bool:
        return _comparable(key) in self._numbers

    def __iter__(self) -> Iterator[Any]:
        return iter(self._groups.keys)

    def __len__(self) -> int:
        return len(self._groups.keys)

    def _layout(self, view: View) -> Document:
        return _layout(self._table, view)

    def _excerpt(self, view: View) -> Document:
        """As many rows as pandas would show."""
        table, most = self._table, pd.get_option("display.max_rows")
        if most is None or len(table) <= most:
            return localised(_layout(table, view), view)
        note = view("These are {count} of {total:,} rows: to_frame() has all.", count=FIRST_ROWS, total=len(table))
        return localised([*_layout(table[:FIRST_ROWS], view), "", note], view)

    def __repr__(self) -> str:
        """On screen pandas cuts thousands of groups short; an export has them all."""
        view = self._view
        return as_text(printable([repr(self._table)] if view.is_plain else self._excerpt(view)))

    def _repr_html_(self) -> Any:
        view = self._view
        return self._table._repr_html_() if view.is_plain else as_html(self._excerpt(view))  # type: ignore[operator]


def _layout(table: pd.DataFrame, view: View) -> Document:
    *groups, terms = (table.index.get_level_values(i) for i in range(table.index.nlevels))
    columns = [Column(str(levels.name), levels, kinds.LEVEL) for levels in groups]
    columns += [
        Column(view("coefficient"), terms),
        Column(view("estimate"), table["estimate"], kinds.VALUE),
        Column(view("std_error"), table["std_error"], kinds.VALUE),
        Column("t", table["t"], kinds.STATISTIC),
        Column("p", table["p"], kinds.P),
    ]
    return [grid(view, *columns)._replace(layout="r")]


def _comparable(key: Any) -> Any:
    """The dates of polars and Arrow arrive as timestamps, which do not equal the `date` that a user asks for."""
    if isinstance(key, tuple):
        return tuple(map(_comparable, key))
    if isinstance(key, float):  # a float32 0.2 arrives as 0.20000000298
        short = np.float32(key) if abs(key) < 1e38 else key
        return float(str(short)) if float(short) == key and key % 1 else key
    return pd.Timestamp(key) if isinstance(key, datetime.date | np.datetime64) else key
