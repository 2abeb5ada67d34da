"""Time one piece of work in linmod and in each peer, check that the answers agree, and write a line of the table."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.interpreters import PEER_PYTHON, RSCRIPT, time_in_python, time_in_r
from benchmarks.timer import best_time

HEADER = "| Work | linmod | Peers | Ratio to the fastest | Goal |\n| --- | --- | --- | --- | --- |"


@dataclass
class Row:
    """Each contestant takes the frame that `data` makes, and returns the numbers to compare.

    `python` maps a library to a call: the name of a function in its module of `benchmarks.peers`, then the arguments.
    `r` maps a name to R code, with the frame as `d`; `r_setup` runs first and is not timed.
    `here` maps a name to a function that runs in this process, as linmod does.
    """

    name: str
    data: Callable[..., pd.DataFrame]
    ours: Callable[[Any], Any]
    python: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    r: dict[str, str] = field(default_factory=dict)
    r_setup: str = ""
    goal: float = 1
    tolerance: float = 1e-7  # relative to the largest number compared
    here: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    remark: Callable[[], str] = str  # another measurement, shown beside linmod's time
    draws: int = 0  # if any, `data` takes a seed, and the draw with the worst ratio is reported


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def timings(row: Row) -> tuple[float, dict[str, float]]:
    """linmod's time, and those of the others from the fastest on."""
    frame = row.data()
    seconds, answer = best_time(partial(row.ours, frame))
    results = {name: best_time(partial(work, frame)) for name, work in row.here.items()}
    results |= {name: time_in_python(name, call, frame) for name, call in row.python.items() if PEER_PYTHON}
    results |= {name: time_in_r(code, row.r_setup, frame) for name, code in row.r.items() if RSCRIPT}
    ours = np.ravel(np.asarray(answer, dtype=float))
    for name, (_, theirs) in results.items():
        margin = row.tolerance * np.nanmax(np.abs(ours))
        np.testing.assert_allclose(np.ravel(np.asarray(theirs, dtype=float)), ours, 0, margin, err_msg=name)
    return seconds, dict(sorted(((name, result[0]) for name, result in results.items()), key=lambda item: item[1]))


def measure(row: Row) -> str:
    draws = [replace(row, data=partial(row.data, seed)) for seed in range(row.draws)] or [row]
    seconds, times = min(map(timings, draws), key=lambda found: min(found[1].values(), default=0) / found[0])
    if not times:
        return f"| {row.name} | {duration(seconds)}{row.remark()} | none | | |"
    ratio = min(times.values()) / seconds
    peers = ", ".join(f"{name} {duration(value)}" for name, value in times.items())
    shown = f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.2g}" if ratio < 1 else f"{ratio:.1f}"
    goal = f"{row.goal:.3g}×" + ", missed" * (ratio < row.goal)
    return f"| {row.name} | {duration(seconds)}{row.remark()} | {peers} | {shown}× | {goal} |"


def numeric_frame(n: int, p: int, *, rho: float = 0.0, active: int | None = None, seed: int = 0) -> pd.DataFrame:
    """Simulated x1..xp with correlation rho^|i−j|, and a y that depends on `active` of them (all by default)."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(p, n))
    for j in range(1, p if rho else 0):
        x[j] = rho * x[j - 1] + (1 - rho**2) ** 0.5 * x[j]
    slopes = np.zeros(p)
    chosen = rng.permutation(p)[:active]
    slopes[chosen] = rng.normal(size=len(chosen))
    return pd.DataFrame({f"x{j + 1}": x[j] for j in range(p)} | {"y": 1 + slopes @ x + 2 * rng.normal(size=n)})


def sum_formula(p: int) -> str:
    return "y ~ " + " + ".join(f"x{j + 1}" for j in range(p))
