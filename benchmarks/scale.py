"""Groups, chunks, Dask, lazy tables and other frames."""

import contextlib
import functools
import itertools
import os
import pickle
import subprocess
import sys
import tempfile
from unittest import mock

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl
import pyarrow as pa
from dask.distributed import Client, LocalCluster

from benchmarks.harness import Row, numeric_frame, sum_formula
from linmod import lm, lm_by

TEN, FIFTEEN = sum_formula(10), sum_formula(15)
PEAK = """
import re, linmod
{imports}
assert linmod.lm({formula!r}, {data}).nobs == {rows}
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024)
"""
LAZY = {
    "polars `LazyFrame`": ("polars", "scan_parquet"),
    "DuckDB relation": ("duckdb", "read_parquet"),
    "Arrow dataset": ("pyarrow.dataset", "dataset"),
}


def peak_of(imports, data, rows):
    """The megabytes of a whole process that fits some data. Linux only."""
    code = PEAK.format(imports=imports, formula=TEN, data=data, rows=rows)
    return int(subprocess.check_output([sys.executable, "-c", code]).split()[-1])  # DuckDB draws its progress first


def peak_memory():
    """Each chunk is made afresh."""
    imports = "from benchmarks.harness import numeric_frame"
    data = "lambda: (numeric_frame(500_000, 10, seed=i) for i in range({}))"
    large, small = (peak_of(imports, data.format(chunks), chunks * 500_000) for chunks in (200, 20))
    return f"; peak {large} MB, and {small} MB for 10 million rows"


def lazy_row(name, folder):
    """The time is that of the whole process too."""
    (module, call), path, peaks = LAZY[name], f"{folder}/rows.parquet", []

    def write():
        numeric_frame(6_000_000, 10).to_parquet(path, index=False)

    def fit(_):
        peaks.append(peak_of(f"import {module}", f"{module}.{call}([{path!r}] * 100)", 600_000_000))
        return peaks

    title = f"600 million lazy rows × 10, {name} (one Parquet file, 100 times)"
    return Row(title, write, fit, remark=lambda: f"; peak {max(peaks):,} MB")


def polars_row():
    frame = functools.cache(lambda: numeric_frame(2_000_000, 15))
    converted = functools.cache(lambda: pl.from_pandas(frame()))  # in the first run, which is not the best
    return Row(
        "Table of coefficients from polars, 2 million × 15",
        frame,
        lambda _: lm(FIFTEEN, converted()).summary().to_frame()[["estimate", "std_error"]],
        {"polars-ds": ("table", FIFTEEN)},
        goal=2,
    )


def partition(seed):
    return numeric_frame(1_000_000, 10, seed=seed)


def dask_row(stack):
    """Each partition is simulated on its worker, and that is timed too."""
    frame = dd.from_map(partition, range(100), meta=partition(0)[:0])

    @functools.cache
    def client(workers):
        local = LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
        return stack.enter_context(Client(stack.enter_context(local), set_as_default=False))

    def fit(workers, _):
        with dask.config.set(scheduler=client(workers)):
            return lm(TEN, frame).coef

    def started():
        return client(1), client(2)

    def sent():
        return f"; {len(pickle.dumps(lm(TEN, partition(0))._fit.triangle)):,} bytes sent for each partition"

    alone = {"1 worker": functools.partial(fit, 1)}
    return Row("The same on Dask, 2 workers", started, functools.partial(fit, 2), goal=1.6, here=alone, remark=sent)


def rows():
    yield Row(
        "`lm_by`, 2,000 groups × 50 rows × 3",
        lambda: numeric_frame(100_000, 3).assign(g=np.random.default_rng(0).permutation(100_000) % 2000),
        lambda frame: lm_by(sum_formula(3), frame, by="g").to_frame()["estimate"],
        {"polars-ds": ("by_group", sum_formula(3), "g")},
        {"R `lm` in a loop": f"sapply(split(d, d$g), function(rows) coef(lm({sum_formula(3)}, rows)))"},
        goal=20,
    )
    yield Row(
        "100 million × 10 in chunks (one chunk of 500,000 rows, 200 times)",
        lambda: numeric_frame(500_000, 10),
        lambda chunk: lm(TEN, lambda: itertools.repeat(chunk, 200)).coef,
        r={"biglm": f"fit <- biglm::biglm({TEN}, d); for (i in 2:200) fit <- update(fit, d); coef(fit)"},
        goal=5,
        remark=peak_memory if sys.platform == "linux" else str,
    )
    with contextlib.ExitStack() as stack:
        # A cluster sets limits on threads and memory in our environment, which would slow every later peer.
        stack.enter_context(mock.patch.dict(os.environ))
        yield dask_row(stack)
    if sys.platform == "linux":
        with tempfile.TemporaryDirectory() as folder:
            yield from (lazy_row(name, folder) for name in LAZY)
    yield polars_row()
    for name, convert in {"polars": pl.from_pandas, "Arrow": pa.table}.items():
        yield Row(
            f"{name} input, 2 million × 15",
            lambda convert=convert: (frame := numeric_frame(2_000_000, 15), convert(frame)),
            lambda both: lm(FIFTEEN, both[1]).summary().to_frame(),
            here={"pandas input": lambda both: lm(FIFTEEN, both[0]).summary().to_frame()},
            goal=0.83,
        )
