"""`lm_by`: a model for each group."""

import datetime
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import LinmodError, listing, public
from linmod.fit.sample import require_response
from linmod.formula.spec import specify
from linmod.formula.terms import check_is_text
from linmod.frames.source import Source
from linmod.groups import Groups, group_columns, number_groups
from linmod.model.lm import Model
from linmod.output import Displayable, Document, Grid, make_view
from linmod.output.printable import printable
from linmod.output.text import as_text
from linmod.render.columns import cells


class GroupedModels(Mapping[Any, Model], Displayable):
    """Maps each group to its model, which is built when asked for. `to_frame` has every coefficient at once."""

    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        self._table, self._starts = groups.table()
        self._numbers = {_comparable(key): number for number, key in enumerate(groups.keys)}

    def to_frame(self) -> pd.DataFrame:
        """`estimate, std_error, t, p`, indexed by group and coefficient."""
        return self._table.copy()

    def __getitem__(self, key: Any) -> Model:
        if key not in self:
            raise KeyError(f"There is no group {key!r}. Groups: {listing(self)}.")
        groups, number = self._groups, self._numbers[_comparable(key)]
        try:
            fit = groups.fit(number)
        except LinmodError as error:
            groups.source.check_unchanged()
            raise type(error)(f"In group {key!r}: {error}") from None
        # The table vouches for the group's rows, which saves a pass over all the others.
        listed = self._table.iloc[self._starts[number] : self._starts[number + 1], :2].to_numpy().T
        found = np.array([fit.solution.coef, fit.std_errors])
        if found.shape != listed.shape or not np.allclose(found, listed, rtol=1e-9, atol=0, equal_nan=True):
            groups.source.check_unchanged()
        return Model(fit)

    def __contains__(self, key: object) -> bool:
        return _comparable(key) in self._numbers

    def __iter__(self) -> Iterator[Any]:
        return iter(self._groups.keys)

    def __len__(self) -> int:
        return len(self._groups.keys)

    def _document(self) -> Document:
        table, view = self._table, make_view()
        labels = [
            (str(name), list(map(str, values))) for name, values in table.index.to_frame(allow_duplicates=True).items()
        ]
        numbers = [(name, cells("value", table[name], view)) for name in ("estimate", "std_error")]
        tests = [("t", cells("statistic", table["t"], view)), ("p", cells("p", table["p"], view))]
        headers, columns = zip(*labels, *numbers, *tests)
        return [Grid(headers, columns, "l" * len(labels) + "rrrr")]

    def __repr__(self) -> str:
        """On screen pandas cuts thousands of groups short; an export has them all."""
        return as_text(printable([repr(self._table)]))

    def _repr_html_(self) -> Any:
        return self._table._repr_html_()


def _comparable(key: Any) -> Any:
    """The dates of polars and Arrow arrive as timestamps, which do not equal the `date` that a user asks for."""
    if isinstance(key, tuple):
        return tuple(map(_comparable, key))
    if isinstance(key, float):  # a float32 0.2 arrives as 0.20000000298
        short = np.float32(key) if abs(key) < 1e38 else key
        return float(str(short)) if float(short) == key and key % 1 else key
    return pd.Timestamp(key) if isinstance(key, datetime.date | np.datetime64) else key


@public
def lm_by(
    formula: str,
    data: Any,
    by: str | list[str],
    *,
    weights: Any = None,
    subset: Any = None,
    offset: Any = None,
    contrasts: Any = None,
    na_action: str = "omit",
    env: Mapping[str, Any] | None = None,
) -> GroupedModels:
    """Fit `lm` to each group of rows. `by` names one column or several, which `.` leaves out.

    A group that `lm` refuses, such as one where a factor has a single level, has NaN in the table and a warning.
    """
    check_is_text(formula)
    names, source = group_columns(by), Source(data, held=True)
    keys, numbers = number_groups(source, names)
    options = {"weights": weights, "subset": subset, "offset": offset, "contrasts": contrasts}
    spec, source = specify(formula, source, na_action=na_action, env=env, reserved=names, **options)
    require_response(spec)
    return GroupedModels(Groups(spec, source, keys, numbers))
