"""Imports point one way, and heavy libraries load only when used."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import linmod

PACKAGE = Path(linmod.__file__).parent
# Each part may import only those before it. Layouts and plots see the types of results only under TYPE_CHECKING.
ORDER = """errors frozen digits data output solve frames formula fit
analyses model demos __init__""".split()  # noqa: SIM905
NEVER = {"solve": {"output"}, "frames": {"output", "solve"}, "formula": {"output"}}


def imported(node):
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


@pytest.mark.parametrize("part", ORDER)
def test_imports_point_one_way(part):
    allowed = set(ORDER[: ORDER.index(part) + 1])
    if part in NEVER:
        allowed -= NEVER[part]
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        names = [name.split(".") for name in imported(ast.parse(path.read_text(encoding="utf-8")))]
        assert {name[1] for name in names if name[0] == "linmod"} <= allowed, path.name


def test_every_part_has_its_place():
    parts = {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")}
    assert parts - {"datasets"} == set(ORDER)  # a wheel carries the data, with the script that simulated some


def test_public_signatures_can_be_read():
    """`help` and editors evaluate the annotations."""
    calls = [getattr(linmod, name) for name in linmod.__all__ if inspect.isfunction(getattr(linmod, name))]
    calls += [method for name, method in inspect.getmembers(linmod.Model, inspect.isfunction) if name[0] != "_"]
    assert all(inspect.signature(call).return_annotation is not inspect.Signature.empty for call in calls)


def test_a_warning_points_at_the_users_line(cars):
    with pytest.warns(linmod.LinmodWarning) as caught:
        linmod.lm("prix ~ puis^2", cars)
    assert caught[0].filename == __file__


def test_a_first_summary_loads_nothing_heavy():
    code = "import sys, linmod; str(linmod.lm('prix ~ nat', linmod.dataset('voitures')).summary()); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {
        "matplotlib",
        "scipy.stats",
        "scipy.interpolate",
        "tabulate",
        "tqdm",
        "narwhals",
        "dask",
        "polars",
    }
