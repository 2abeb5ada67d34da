"""The benchmarks reach a peer in another interpreter. Their times are not checked."""

import os
import subprocess
import sys
from pathlib import Path


def test_a_peer_runs_in_its_own_interpreter():
    command = [sys.executable, "-m", "benchmarks", "selection", "-k", "Split in two, 20"]
    environment = os.environ | {"PEER_PYTHON": sys.executable}
    table = subprocess.check_output(command, cwd=Path(__file__).parent.parent, env=environment, text=True)
    assert "| scikit-learn " in table.splitlines()[-1]
