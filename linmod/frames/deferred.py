"""pandas' deferred columns, such as `pd.col("x") > 2`."""

import re
from typing import Any, NamedTuple

import pandas as pd
from pandas.api.typing import Expression

from linmod.errors import DataError


class Computed(NamedTuple):
    """The values of a deferred column. A model keeps these, as the expression itself cannot be copied or pickled."""

    label: str
    values: pd.Series


def as_name(given: Any) -> Any:
    """A bare `pd.col("w")` as the name that it stands for; anything else as it is."""
    bare = isinstance(given, Expression) and re.fullmatch(r"col\('([^'\\]*)'\)", repr(given))
    return bare[1] if bare else given


def compute(what: str, expression: Expression, frame: pd.DataFrame) -> Computed:
    label = " ".join(repr(expression).split())
    try:
        return Computed(label, frame.assign(**{"(computed)": expression})["(computed)"])
    except Exception as error:  # it may call any method of pandas, or a user's function
        raise DataError(f"pandas cannot compute {what}, {label[:200]}: {error}") from error
