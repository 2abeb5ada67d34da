"""The base of everything that holds results: a frozen dataclass that may cache what it computes."""

from dataclasses import dataclass, field, fields
from typing import Any, Self, dataclass_transform


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Frozen:
    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclass(frozen=True, eq=False, repr=False)(cls)

    @classmethod
    def of_parent(cls, base: Frozen, **more: Any) -> Self:
        """From an instance of a class that this one inherits fields from, and the other fields."""
        return cls(**base.__getstate__() | more)

    def _remember(self, name: str, value: Any) -> None:
        """Fill a cached property whose value was found on the way to something else."""
        vars(self).setdefault(name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """It never changes, and a copy by way of `__getstate__` would lose the columns that `update` may need."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: caches are large, and another thread may add one while this one pickles."""
        return {one.name: getattr(self, one.name) for one in fields(self)}  # type: ignore[arg-type]
