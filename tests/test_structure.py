"""Imports point one way, each thing is decided in one place, and heavy libraries load only when used."""

import ast
import graphlib
import inspect
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import linmod

PACKAGE, TESTS = Path(linmod.__file__).parent, Path(__file__).parent
# Each part may import only those before it, and some not even all of those.
BASICS = ["errors", "frozen", "habits", "digits", "data", "files"]
ORDER = [*BASICS, "output", "solve", "frames", "formula", "fit", "analyses", "storage", "model", "sklearn"]
ORDER += ["demos", "__init__"]
NEVER = {"solve": {"output"}, "frames": {"output", "solve"}, "formula": {"output"}}
# A wheel carries the data, with the script that simulated some.
FILES = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py") if path.parent.name != "datasets"]
TREES = {".".join(path.with_suffix("").parts): ast.parse((PACKAGE / path).read_text("utf-8")) for path in FILES}


def imported(tree):
    """The modules of the package that some code imports, in any way and at any depth."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "imports are absolute"
            start = [node.module] if isinstance(node, ast.ImportFrom) else []
            for alias in node.names:
                top, *parts = ".".join([*start, alias.name]).split(".")
                nearest = [".".join([*stem, *end]) for stem in (parts, parts[:-1]) for end in ([], ["__init__"])]
                yield from [next(filter(TREES.__contains__, nearest))] if top == "linmod" else []


IMPORTS = {name: set(imported(tree)) for name, tree in TREES.items()}


@pytest.mark.parametrize(
    "code",
    [
        "if TYPE_CHECKING:\n    from linmod.data import dataset",
        "lazy from linmod.data import dataset",
        "def later():\n    from linmod import data",
        "class Later:\n    import linmod.data as data",
    ],
)
def test_every_way_to_import_counts(code):
    assert list(imported(ast.parse(code))) == ["data"]


def test_no_files_import_each_other_in_a_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(TREES)  # a circle raises, and is listed


def test_no_analyses_import_each_other_in_a_circle():
    folders = {}
    for name, others in IMPORTS.items():
        if name.startswith("analyses."):
            own = name.split(".")[1]
            folders.setdefault(own, set()).update(
                {x.split(".")[1] for x in others if x.startswith("analyses.")} - {own}
            )
    assert set(graphlib.TopologicalSorter(folders).static_order()) == set(folders)


def test_imports_point_one_way():
    assert {name.split(".")[0] for name in TREES} == set(ORDER)
    for name, others in IMPORTS.items():
        part = name.split(".")[0]
        allowed = set(ORDER[: ORDER.index(part) + 1]) - NEVER.get(part, set())
        assert {other.split(".")[0] for other in others} <= allowed, name


def test_the_folders_of_the_tests_are_those_of_the_package():
    folders = {path.parent.relative_to(TESTS) for path in TESTS.rglob("test_*.py")}
    assert {path.parent for path in FILES if len(path.parts) < 3} <= folders <= {path.parent for path in FILES}


def test_no_analysis_asks_for_the_kind_of_covariance():
    for name, tree in TREES.items():
        if name.startswith("analyses.") and name != "analyses.notes":  # which words the note under a table
            read = [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
            assert not [text for text in read if text.endswith(("covariance.name", ".error_ss", ".recipe"))], name


def test_a_tolerance_has_a_name():
    for name, tree in TREES.items():
        inside = (node for top in ast.walk(tree) if isinstance(top, ast.FunctionDef) for node in ast.walk(top))
        numbers = [node for node in inside if isinstance(node, ast.Constant) and isinstance(node.value, float)]
        assert not [node.lineno for node in numbers if 0 < node.value < 1e-5], name


def test_the_script_whose_types_are_checked_runs():
    assert isinstance(runpy.run_path(str(TESTS / "user_script.py"))["fit"], linmod.Model)


def test_public_signatures_can_be_read():
    """`help` and editors evaluate the annotations."""
    calls = [getattr(linmod, name) for name in linmod.__all__ if inspect.isfunction(getattr(linmod, name))]
    calls += [method for name, method in inspect.getmembers(linmod.Model, inspect.isfunction) if name[0] != "_"]
    assert all(inspect.signature(call).return_annotation is not inspect.Signature.empty for call in calls)


def test_help_spells_out_shared_keywords():
    assert list(inspect.signature(linmod.Model.summary).parameters) == [
        "self",
        "center",
        "style",
        "lang",
        "digits",
        "decimal",
    ]
    assert inspect.signature(linmod.ridge).parameters["na_action"].default == "omit"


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
        "scipy.optimize",
        "scipy.interpolate",
        "tabulate",
        "tqdm",
        "narwhals",
        "dask",
        "polars",
        "formulaic",
        "sklearn",
        "docx",
    }
