"""A progress bar that shows only when the work lasts."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from tqdm import tqdm

from linmod.output.options import make_view

DELAY = 2.0  # seconds
SHORT_OF_DONE = 1e-9  # tqdm complains if rounding takes it past its total


@contextmanager
def progress(title: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each further share of the work that is done."""
    start, done, bar = time.monotonic(), 0.0, None

    def advance(share: float) -> None:
        nonlocal done, bar
        done = min(done + share, 1.0)
        if bar is None and time.monotonic() - start >= DELAY:
            view = make_view()
            name, shape = view(title), view("{desc}: {percentage:3.0f}%|{bar}| {elapsed}")
            bar = tqdm(desc=name, total=1.0, leave=False, mininterval=0.5, miniters=0, bar_format=shape)
        if bar is not None:
            bar.update(max(done - SHORT_OF_DONE - bar.n, 0))

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
