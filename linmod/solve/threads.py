"""Passes over the rows that wait on memory, and that BLAS cannot spread over the cores."""

import os
from collections.abc import Callable, Iterable
lazy from concurrent.futures import ThreadPoolExecutor

LONG = 200_000  # rows, from which a pass repays a thread
MOST_THREADS = 8


def side_by_side[A, T](function: Callable[[A], T], items: Iterable[A], rows: int) -> list[T]:
    """Each item is done whole by one thread, so the results do not depend on their number."""
    if rows < LONG:
        return list(map(function, items))
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, MOST_THREADS)) as pool:
        return list(pool.map(function, items))
