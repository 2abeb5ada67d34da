"""A base for dataclasses that cache what they compute."""

import dataclasses
from typing import Any, Self


class Record:
    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """It never changes, and a copy by way of `__getstate__` would lose the columns that `update` may need."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: caches are large, and another thread may add one while this one pickles."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]
