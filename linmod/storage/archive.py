"""The file: a ZIP archive of one JSON document and one run of numbers."""

import json
import math
import os
import zipfile
from collections.abc import Mapping, Sequence
from typing import IO, Any

import numpy as np

from linmod.errors import LinmodError
from linmod.files import Target, open_file, written_whole

FORMAT, VERSION = "linmod model", 3
DOCUMENT, NUMBERS = "model.json", "numbers.f64"
FLOAT = np.dtype("<f8")
LIMITS = {DOCUMENT: 2**27, NUMBERS: 2**34}  # bytes, which hold a model of 20,000 columns
UNPACKED = 2**24  # bytes that a file may grow to, if someone has compressed it
AGAIN = "Copy it again, or save the model again."


class Damaged(LinmodError):
    """It takes what is wrong with the file."""

    def __str__(self) -> str:
        return f"This saved model is damaged: {self.args[0]}. {AGAIN}"


def write_archive(target: Target, document: dict[str, Any], arrays: Sequence[np.ndarray]) -> None:
    count = sum(array.size for array in arrays)
    text = json.dumps({"format": FORMAT, "version": VERSION, "numbers": count, **document}, allow_nan=False).encode()
    _check_sizes({DOCUMENT: len(text), NUMBERS: count * FLOAT.itemsize})
    numbers = zipfile.ZipInfo(NUMBERS)  # without a date, so that the same model gives the same bytes
    numbers.file_size = count * FLOAT.itemsize
    with written_whole(target) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text)
        with archive.open(numbers, "w") as member:
            for array in filter(np.size, arrays):
                member.write(np.ascontiguousarray(array, FLOAT).data.cast("B"))


def read_archive(target: Target) -> tuple[dict[str, Any], np.ndarray]:
    if isinstance(target, str | os.PathLike):
        with open(os.path.expanduser(target), "rb") as file:
            return _read(file)
    return _read(open_file(target, "seek"))


def _read(file: IO[bytes]) -> tuple[dict[str, Any], np.ndarray]:
    length = file.seek(0, os.SEEK_END)
    file.seek(0)
    start = file.read(64)
    if not isinstance(start, bytes) or not start.startswith(b"PK"):
        raise _foreign(start)
    try:
        with zipfile.ZipFile(file) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            if DOCUMENT not in sizes:
                raise _foreign(start)
            _check_sizes(sizes, max(length, UNPACKED))
            document = _checked(json.loads(archive.read(DOCUMENT)))
            if sizes[NUMBERS] != document["numbers"] * FLOAT.itemsize:
                raise Damaged(f"{NUMBERS} does not have the size that {DOCUMENT} gives it")
            return document, np.frombuffer(archive.read(NUMBERS), FLOAT)
    except LinmodError, MemoryError:
        raise
    except Exception as error:  # each way to compress has errors of its own
        ours = DOCUMENT.encode() in start or len(start) < 64
        raise (Damaged("it is cut short, or some of its bytes have changed") if ours else _foreign(start)) from error


def _foreign(start: bytes | str) -> LinmodError:
    found = "It is empty. " if not start else ""
    if isinstance(start, str):
        found = "It was opened as text: open it with 'rb'. "
    elif start.startswith(b"\x80"):
        found = "It looks like a pickle, which could run any code. "
    return LinmodError(f"This file is not a saved model. {found}linmod.load reads only what fit.save() writes.")


def _check_sizes(sizes: Mapping[str, int], room: float = math.inf) -> None:
    for name, limit in LIMITS.items():
        if sizes.get(name, 0) > limit:
            raise LinmodError(f"The model is too large: {name} has {sizes[name]:,} bytes, and the limit is {limit:,}.")
    if (total := sum(sizes.values())) > room:
        raise LinmodError(
            f"This file is too large once unpacked: {total:,} bytes, where the limit is {room:,}. "
            "fit.save() compresses nothing, so use the file as it wrote it."
        )


def _checked(document: Any) -> dict[str, Any]:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _foreign(b"PK")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise Damaged("it has no version")
    if version > VERSION:
        raise LinmodError(
            f"This model was saved by a later linmod, in version {version} of the format, and this one reads up to "
            f"version {VERSION}. Upgrade linmod."
        )
    return document
