"""The one timer of linmod and of its Python peers."""

import time
from collections.abc import Callable
from typing import Any

BUDGET = 1.0  # seconds of repeats for each contestant; the best run counts

type Work = Callable[[], Any]


def best_time(work: Work) -> tuple[float, Any]:
    time.sleep(0.3)  # lets the previous contestant's BLAS threads go idle
    times: list[float] = []
    while sum(times[1:]) < BUDGET and min(times, default=0) < 5:
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer
