import argparse
import importlib
import sys
import warnings

from benchmarks.harness import HEADER, measure
from benchmarks.interpreters import PEER_PYTHON, RSCRIPT

areas = ["core", "scale", "absorbed", "cliffs", "inference", "selection", "shrinkage", "experiments", "remedies"]
areas += ["workflow", "classroom", "sweep", "shapes"]
parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("areas", nargs="*", help=f"any of {', '.join(areas)}; all by default")
parser.add_argument("-k", default="", help="only the rows whose name holds this text")
arguments = parser.parse_args()

for name, found in {"PEER_PYTHON": PEER_PYTHON, "RSCRIPT": RSCRIPT}.items():
    if not found:
        print(f"No interpreter for {name}, so its peers are left out. See docs/speed.md.", file=sys.stderr)

warnings.simplefilter("ignore")
for area in arguments.areas or areas:
    print(f"\n### {area}\n\n{HEADER}", flush=True)
    for row in importlib.import_module(f"benchmarks.{area}").rows():
        if arguments.k in row.name:
            print(measure(row), flush=True)
