"""A base for dataclasses that cache what they compute."""

import dataclasses
from typing import Any


class Record:
    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: caches are large, and another thread may add one while this one pickles."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]
