"""`lm_by`: a model for each group."""

import datetime
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import LinmodError, listing, public
from linmod.formula.frame import specify
from linmod.frames.source import as_source
from linmod.groups import Groups, group_columns, number_groups
from linmod.model.lm import Model
from linmod.render.columns import cells
from linmod.render.document import Document, Table
from linmod.render.options import make_view
from linmod.render.report import Displayable
from linmod.sample import require_response


class GroupedModels(Mapping[Any, Model], Displayable):
    """Maps each group to its model, which is built when asked for. `to_frame` has every coefficient at once."""

    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        self._table = groups.table()
        self._numbers = {_comparable(key): number for number, key in enumerate(groups.keys)}

    def to_frame(self) -> pd.DataFrame:
        """`estimate, std_error, t, p`, indexed by group and coefficient."""
        return self._table.copy()

    def __getitem__(self, key: Any) -> Model:
        if key not in self:
            raise KeyError(f"There is no group {key!r}. Groups: {listing(self)}.")
        groups = self._groups
        try:
            return Model(groups.fit(groups.source.take(groups.rows(self._numbers[_comparable(key)]))))
        except LinmodError as error:
            raise type(error)(f"In group {key!r}: {error}") from None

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
        return [Table(headers, columns, "l" * len(labels) + "rrrr")]

    def __repr__(self) -> str:
        return repr(self._table)  # on screen pandas cuts thousands of groups short; an export has them all

    def _repr_html_(self) -> Any:
        return self._table._repr_html_()


def _comparable(key: Any) -> Any:
    """The dates of polars and Arrow arrive as timestamps, which do not equal the `date` that a user asks for."""
    if isinstance(key, tuple):
        return tuple(map(_comparable, key))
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
    names, source = group_columns(by), as_source(data)
    keys, numbers = number_groups(source, names)
    options = {"weights": weights, "subset": subset, "offset": offset, "contrasts": contrasts}
    spec, source = specify(formula, source, na_action=na_action, env=env, reserved=names, **options)
    require_response(spec)
    return GroupedModels(Groups(spec, source, keys, numbers))
