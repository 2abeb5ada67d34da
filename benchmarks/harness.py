"""Time one piece of work in linmod and in each peer, check that the answers agree, and write a line of the table."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

HEADER = "| Work | linmod | Peers | Ratio to the fastest | Goal |\n| --- | --- | --- | --- | --- |"
RSCRIPT = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
BUDGET = 1.0  # seconds of repeats for each contestant; the best run counts
R_TIMER = """
invisible(suppressMessages({{ {setup} }}))
work <- function() {{ {code} }}
clock <- function(times) {{ start <- Sys.time(); for (i in seq_len(times)) answer <<- work()
                            as.numeric(Sys.time() - start, units = "secs") / times }}
sink(nullfile())
best <- clock(1); start <- Sys.time()
while (best < 5 && as.numeric(Sys.time() - start, units = "secs") < {budget}) best <- min(best, clock(1))
sink()
cat(sprintf("%.17g", c(best, as.numeric(answer))))
"""


@dataclass
class Row:
    """Each contestant takes the frame that `data` makes, and returns the numbers to compare.

    `r` maps a name to R code, with the frame as `d`; `r_setup` runs first and is not timed.
    """

    name: str
    data: Callable[[], pd.DataFrame]
    ours: Callable[[Any], Any]
    peers: dict[str, Callable[[Any], Any]] = field(default_factory=dict)
    r: dict[str, str] = field(default_factory=dict)
    r_setup: str = ""
    goal: float = 1
    tolerance: float = 1e-7  # relative to the largest number compared
    remark: Callable[[], str] = str  # another measurement, shown beside linmod's time


def best_time(work: Callable[[], Any]) -> tuple[float, Any]:
    time.sleep(0.3)  # lets the previous contestant's BLAS threads go idle
    times: list[float] = []
    while sum(times[1:]) < BUDGET and min(times, default=0) < 5:
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    return min(times), answer


def time_in_r(code: str, setup: str, frame: pd.DataFrame) -> tuple[float, np.ndarray]:
    """Text columns reach R as text and categoricals as factors, so that both sides start from the same thing."""
    with tempfile.TemporaryDirectory() as folder:
        numeric = frame.select_dtypes("number")
        numeric.to_numpy(float).T.tofile(Path(folder, "numbers"))
        Path(folder, "names").write_text("\n".join([*numeric.columns, ""]) if numeric.shape[1] else "")
        load = f"d <- as.data.frame(matrix(readBin('numbers', 'double', {numeric.size}), {len(frame)}))\n"
        load += "names(d) <- readLines('names')\n"
        for name in frame.columns.difference(numeric.columns):
            frame[name].to_csv(Path(folder, f"{name}.txt"), index=False, header=False)
            wrap = "factor" if isinstance(frame[name].dtype, pd.CategoricalDtype) else ""
            load += f"d${name} <- {wrap}(readLines('{name}.txt'))\n"
        Path(folder, "run.R").write_text(load + R_TIMER.format(setup=setup, code=code, budget=BUDGET))
        done = subprocess.run([RSCRIPT, "run.R"], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, *answer = (float(word.replace("NA", "nan")) for word in done.stdout.split())
    return seconds, np.array(answer)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def measure(row: Row) -> str:
    frame = row.data()
    seconds, answer = best_time(lambda: row.ours(frame))
    results = {name: best_time(lambda peer=peer: peer(frame)) for name, peer in row.peers.items()}
    results |= {name: time_in_r(code, row.r_setup, frame) for name, code in row.r.items() if RSCRIPT}
    ours = np.ravel(np.asarray(answer, dtype=float))
    for name, (_, theirs) in results.items():
        margin = row.tolerance * np.nanmax(np.abs(ours))
        np.testing.assert_allclose(np.ravel(np.asarray(theirs, dtype=float)), ours, 0, margin, err_msg=name)
    times = dict(sorted(((name, result[0]) for name, result in results.items()), key=lambda item: item[1]))
    if not times:
        return f"| {row.name} | {duration(seconds)} | none | | |"
    ratio = min(times.values()) / seconds
    peers = ", ".join(f"{name} {duration(value)}" for name, value in times.items())
    shown = f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.2g}" if ratio < 1 else f"{ratio:.1f}"
    goal = f"{row.goal:g}×" + ", missed" * (ratio < row.goal)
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
