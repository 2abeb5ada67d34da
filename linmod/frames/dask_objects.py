"""Dask turns every column of objects into text as it takes a frame in: numbers, dates and bytes too."""

from typing import Any

lazy from dask.dataframe.dask_expr import new_collection

from linmod.errors import DataError


def with_its_objects(frame: Any) -> Any:
    """The same query without that conversion, if any of its columns went through it."""
    query = frame.expr
    for step in list(query.walk()):  # from the last to the first, so that one change does not rename the next
        if type(step).__name__ == "ArrowStringConversion":
            query = query.substitute(step, step.frame)
        elif type(step).__name__.startswith("FromPandas") and step.pyarrow_strings_enabled:
            query = query.substitute(step, step.substitute_parameters({"pyarrow_strings_enabled": False}))
    given = new_collection(query)
    if not any(old != new == "object" for old, new in zip(frame.dtypes, given.dtypes)):
        return frame
    if any(type(step).__name__ == "Filter" for step in query.walk()) and len(given) != len(frame):
        raise DataError(
            "Dask has turned columns of objects into text, and a filter depends on that. Give them their type before "
            "Dask takes them, or set dask.config.set({'dataframe.convert-string': False})."
        )
    return given
