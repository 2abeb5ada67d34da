"""Writing a file whole or not at all."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from linmod.errors import LinmodError

type Target = str | os.PathLike[str] | IO[bytes]


@contextlib.contextmanager
def written_whole(target: Target) -> Iterator[IO[bytes]]:
    """A file beside the target takes its place once complete. An open file is written to as it is."""
    if not isinstance(target, str | os.PathLike):
        yield open_file(target, "write")
        return
    path = Path(target).expanduser().resolve()
    draft = path.with_name(f".linmod-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)  # a private file stays private
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def open_file(given: Any, method: str) -> IO[bytes]:
    if not hasattr(given, method):
        raise LinmodError(f"path must be the name of a file, or a file opened in binary; got {type(given).__name__}.")
    return given
