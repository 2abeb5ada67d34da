import argparse
import importlib
import pkgutil
import warnings
from pathlib import Path

from benchmarks.harness import HEADER, measure

modules = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
areas = [name for name in modules if name not in ("__main__", "harness")]
parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("areas", nargs="*", help=f"any of {', '.join(areas)}; all by default")
parser.add_argument("-k", default="", help="only the rows whose name holds this text")
arguments = parser.parse_args()

warnings.simplefilter("ignore")
for area in arguments.areas or areas:
    print(f"\n### {area}\n\n{HEADER}", flush=True)
    for row in importlib.import_module(f"benchmarks.{area}").rows():
        if arguments.k in row.name:
            print(measure(row), flush=True)
