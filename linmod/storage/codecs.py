"""The few shapes from which the format is built. Reading checks each value, and builds only the classes listed."""

import functools
import math
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np

from linmod.digits import word
from linmod.errors import LinmodError
from linmod.storage.archive import Damaged

NOT_FINITE = {"NaN": math.nan, "Inf": math.inf, "-Inf": -math.inf}  # which JSON has no numbers for


class Numbers:
    """The arrays of a file, one after the other. The JSON gives the place and the shape of each."""

    def __init__(self, stored: np.ndarray | None = None) -> None:
        self.arrays: list[np.ndarray] = []
        self._stored, self._used = np.empty(0) if stored is None else stored, 0

    def put(self, array: np.ndarray) -> dict[str, Any]:
        self.arrays.append(array)
        self._used += array.size
        return {"at": self._used - array.size, "shape": list(array.shape)}

    def get(self, place: dict[str, Any]) -> np.ndarray:
        start, size = place["at"], math.prod(place["shape"])
        self._used += size
        expect(min(start, size) >= 0 and self._used <= len(self._stored), "an array lies outside its numbers")
        return self._stored[start : start + size].reshape(place["shape"])


class Codec(NamedTuple):
    write: Callable[[Any, Numbers], Any]
    read: Callable[[Any, Numbers], Any]


def expect(holds: Any, fault: str) -> None:
    if not holds:
        raise Damaged(fault)


def typed(value: Any, *kinds: type) -> Any:
    if type(value) not in kinds:
        raise Damaged(f"it has {value!r:.40} where it should have {kinds[0].__name__}")
    return value


def _scalar(kind: type) -> Codec:
    return Codec(lambda value, _: kind(value), lambda value, _: typed(value, kind))


def _write_number(value: Any, _: Numbers) -> float | str:
    """A whole number of degrees of freedom stays an int, and prints as one."""
    if isinstance(value, int | np.integer):
        return int(value)
    return float(value) if math.isfinite(value) else word(value)


def _read_number(value: Any, _: Numbers) -> float:
    return NOT_FINITE[value] if isinstance(value, str) else typed(value, float, int)


TEXT, COUNT, FLAG, NUMBER = _scalar(str), _scalar(int), _scalar(bool), Codec(_write_number, _read_number)


def one_of(options: Collection[str]) -> Codec:
    def read(value: Any, _: Numbers) -> str:
        expect(value in options, f"it has the unknown option {value!r:.40}")
        return value

    return Codec(TEXT.write, read)


def array(dimensions: int, dtype: type = float) -> Codec:
    def read(place: Any, numbers: Numbers) -> np.ndarray:
        values = numbers.get(place)
        expect(values.ndim == dimensions, "an array has the wrong shape")
        expect(dtype is float or (abs(values) < 2**53).all(), "an array does not hold whole numbers")
        return values.astype(dtype, copy=False)

    return Codec(lambda values, numbers: numbers.put(np.asarray(values)), read)


VECTOR, MATRIX, INTEGERS = array(1), array(2), array(1, np.intp)


def optional(codec: Codec) -> Codec:
    return Codec(
        lambda value, numbers: None if value is None else codec.write(value, numbers),
        lambda value, numbers: None if value is None else codec.read(value, numbers),
    )


def listed(codec: Codec, kind: Callable[[list[Any]], Any] = list) -> Codec:
    order = sorted if kind is frozenset else list
    return Codec(
        lambda values, numbers: [codec.write(value, numbers) for value in order(values)],
        lambda values, numbers: kind([codec.read(value, numbers) for value in typed(values, list)]),
    )


def named(codec: Codec) -> Codec:
    return Codec(
        lambda values, numbers: {name: codec.write(value, numbers) for name, value in values.items()},
        lambda values, numbers: {name: codec.read(value, numbers) for name, value in typed(values, dict).items()},
    )


def record(build: Callable[..., Any], /, **parts: Codec) -> Codec:
    """An object with these attributes, or a dict with these keys. `build` makes it again from them."""

    def write(value: Any, numbers: Numbers) -> dict[str, Any]:
        part = value.__getitem__ if isinstance(value, dict) else functools.partial(getattr, value)
        return {name: codec.write(part(name), numbers) for name, codec in parts.items()}

    def read(value: Any, numbers: Numbers) -> Any:
        return build(**{name: codec.read(value[name], numbers) for name, codec in parts.items()})

    return Codec(write, read)


def either(**cases: tuple[Any, Codec]) -> Codec:
    """An object of one key, which names the case. A value is written as the first case whose class it has."""

    def write(value: Any, numbers: Numbers) -> dict[str, Any]:
        for name, (kind, codec) in cases.items():
            if isinstance(value, kind):
                return {name: codec.write(value, numbers)}
        raise LinmodError(f"A saved model holds numbers, text, arrays, lists and dicts, not {type(value).__name__}.")

    def read(value: Any, numbers: Numbers) -> Any:
        ((name, content),) = typed(value, dict).items()
        return cases[name][1].read(content, numbers)

    return Codec(write, read)


def converted(codec: Codec, before: Callable[[Any], Any], after: Callable[[Any], Any]) -> Codec:
    return Codec(
        lambda value, numbers: codec.write(before(value), numbers),
        lambda value, numbers: after(codec.read(value, numbers)),
    )


def later(find: Callable[[], Codec]) -> Codec:
    """For a shape that holds itself."""
    return Codec(
        lambda value, numbers: find().write(value, numbers), lambda value, numbers: find().read(value, numbers)
    )


TEXTS = listed(TEXT)
