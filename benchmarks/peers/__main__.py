import importlib
import pickle
import sys
from pathlib import Path

import numpy as np

from benchmarks.timer import best_time

job, result = map(Path, sys.argv[1:])
library, (function, *arguments), frame = pickle.loads(job.read_bytes())
prepare = getattr(importlib.import_module(f"benchmarks.peers.{library}"), function)
seconds, answer = best_time(prepare(frame, *arguments))
result.write_bytes(pickle.dumps((seconds, np.asarray(answer, dtype=float))))
