"""Dask turns every column of objects into text as it takes a frame in: numbers, dates and bytes too."""

from typing import Any

import pandas as pd
lazy from dask.dataframe.dask_expr import new_collection


def with_its_objects(frame: Any) -> Any:
    """The same query without that conversion, unless the user has since worked on the text."""
    query = frame.expr
    for step in list(query.walk()):
        if type(step).__name__ == "ArrowStringConversion":
            query = query.substitute(step, step.frame)
        elif type(step).__name__.startswith("FromPandas") and step.pyarrow_strings_enabled:
            query = query.substitute(step, step.substitute_parameters({"pyarrow_strings_enabled": False}))
    try:
        given = new_collection(query)
        converted = [name for name, old, new in zip(frame, frame.dtypes, given.dtypes) if old != new == "object"]
        return given if converted and _digest(given, converted) == _digest(frame, converted) else frame
    except Exception:  # a step that needs text; any other fault comes again when the frame is read
        return frame


def _digest(frame: Any, converted: list[Any]) -> list[int]:
    return frame.map_partitions(_part_digest, converted, meta=(None, "uint64")).compute().tolist()


def _part_digest(part: pd.DataFrame, converted: list[Any]) -> pd.Series:
    as_text = part.astype(dict.fromkeys(converted, "string"))
    return pd.Series([pd.util.hash_pandas_object(as_text, index=False).to_numpy().sum()], dtype="uint64")
