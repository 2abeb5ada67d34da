"""`lm_by`: a model for each group."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from linmod.errors import LinmodError, public
from linmod.formula.frame import specify
from linmod.frames.source import as_source
from linmod.groups import Groups, group_columns, number_groups
from linmod.model.lm import Model
from linmod.sample import require_response


class GroupedModels(Mapping[Any, Model]):
    """Maps each group to its model, which is built when asked for. `to_frame` has every coefficient at once."""

    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        self._table = groups.table()
        self._numbers = {key: number for number, key in enumerate(groups.keys)}

    def to_frame(self) -> pd.DataFrame:
        """`estimate, std_error, t, p`, indexed by group and coefficient."""
        return self._table.copy()

    def __getitem__(self, key: Any) -> Model:
        try:
            return Model(self._groups.fit(self._numbers[key]))
        except LinmodError as error:
            raise type(error)(f"In group {key!r}: {error}") from None

    def __contains__(self, key: object) -> bool:
        return key in self._numbers

    def __iter__(self) -> Iterator[Any]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._groups.keys)

    def __repr__(self) -> str:
        return repr(self._table)

    def _repr_html_(self) -> str | None:
        return self._table._repr_html_()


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
