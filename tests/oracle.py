"""R's answers for the tests: replayed from `recorded/`, or asked of R and recorded.

A test writes its R code beside its Python code, through the `r` fixture. To record, with R and the packages that the
tests name installed:

    RSCRIPT=Rscript pytest tests/fit/test_fit.py --record
"""

import functools
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


class Recording:
    """The answers for one test module, one a line."""

    def __init__(self, module, record):
        self.path, self.record = HERE / "recorded" / f"{module.removeprefix('test_')}.json", record
        self.answers = {} if record else json.loads(self.path.read_text(encoding="utf-8"))

    def answer(self, key, code, frames):
        if self.record:
            answer = _ask(code, frames)
            self.answers["version"] = answer.pop("version")
            self.answers[key] = {"code": code, **answer}
        assert self.answers.get(key, {}).get("code") == code, "R's answer is not recorded: see tests/oracle.py"
        return self.answers[key]

    def save(self):
        dump = functools.partial(json.dumps, ensure_ascii=False, separators=(",", ":"))
        lines = ",\n".join(f"{dump(key)}:{dump(answer)}" for key, answer in self.answers.items())
        self.path.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")


class Oracle:
    def __init__(self, recording, test):
        self.recording, self.test, self.calls = recording, test, 0

    def __call__(self, code, **frames):
        """The value of R code: a list for text, a Series for a vector, a DataFrame for a matrix or a data frame."""
        self.calls += 1
        answer = self.recording.answer(f"{self.test}#{self.calls}", code, frames)
        assert "error" not in answer, f"R failed: {answer['error']}"
        if "strings" in answer:
            return answer["strings"]
        values = np.array(answer["values"], dtype=object)
        values = np.where(values == "NA", np.nan, values).astype(float)
        if "columns" in answer:
            return pd.DataFrame(values, answer["index"] or None, answer["columns"] or None)
        return pd.Series(values, answer["index"] or None)

    def printed(self, code, **frames):
        """What R prints for a value, as `lines` gives it."""
        return lines("\n".join(self(f"capture.output(print({{{code}}}))", **frames)))


def lines(printed):
    """The lines to compare: all but the Call block, in which R names the data, and blank ones at the ends."""
    return re.sub(r"^Call:\n(.+\n)+\n", "", str(printed), count=1, flags=re.MULTILINE).strip("\n").split("\n")


@functools.cache
def _process():
    command = [os.environ.get("RSCRIPT", "Rscript"), str(HERE / "oracle.R")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")


def _ask(code, frames):
    request = {"code": code, "frames": {name: _encoded(frame) for name, frame in frames.items()}}
    print(json.dumps(request), file=_process().stdin, flush=True)
    return json.loads(_process().stdout.readline())


def _encoded(frame):
    columns = {}
    for name, series in frame.items():
        columns[name] = {"values": series.astype(object).where(series.notna(), None).tolist()}
        if isinstance(series.dtype, pd.CategoricalDtype):
            columns[name] |= {"levels": series.cat.categories.tolist(), "ordered": series.cat.ordered}
    return {"columns": columns, "index": [str(label) for label in frame.index]}
