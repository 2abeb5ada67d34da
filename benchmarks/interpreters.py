"""Time a peer in an interpreter of its own: R, or a Python that has the peers, since some have no build for ours."""

import os
import pickle
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timer import BUDGET

ROOT = Path(__file__).parent.parent
RSCRIPT = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
PEER_PYTHON = shutil.which(os.environ.get("PEER_PYTHON", ROOT / ".venv-peers/bin/python"))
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


def time_in_python(library: str, call: tuple[Any, ...], frame: pd.DataFrame) -> tuple[float, np.ndarray]:
    """`call` is the name of a function in the library's module of `benchmarks.peers`, then its arguments."""
    with tempfile.TemporaryDirectory() as folder:
        job, result = Path(folder, "job"), Path(folder, "result")
        job.write_bytes(pickle.dumps((library.replace("-", "_"), call, frame)))
        command = [PEER_PYTHON, "-W", "ignore", "-m", "benchmarks.peers", job, result]
        subprocess.run(command, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
        return pickle.loads(result.read_bytes())
