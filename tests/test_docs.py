"""The manual's examples run, and print what the manual shows.

A page's `python` blocks share one namespace. A `text` block right after one is what it prints: its `print` calls, then
the value of its last line. A line `...` stands for any lines.
"""

import ast
import contextlib
import io
import re
import runpy
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import linmod

ROOT = Path(__file__).parents[1]
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\s*```text\n(.*?)```)?", re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in page.read_text("utf-8")
]


def output(code, scope):
    statements = ast.parse(code).body
    last = statements.pop().value if isinstance(statements[-1], ast.Expr) else ast.parse("None", mode="eval").body
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(ast.Module(statements, []), "<manual>", "exec"), scope)
        if (value := eval(compile(ast.Expression(last), "<manual>", "eval"), scope)) is not None:
            print(value)
    return printed.getvalue()


def tidy(text):
    return "\n".join(line.expandtabs().rstrip() for line in text.splitlines()).strip("\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = {}
    for code, shown in EXAMPLE.findall(page.read_text("utf-8")):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", linmod.LinmodWarning)
            printed = tidy(output(code, scope))
        pattern = ".*".join(re.escape(part.strip("\n")) for part in re.split(r"(?m)^\.\.\.$", tidy(shown)))
        assert not shown or re.fullmatch(pattern, printed, re.DOTALL), f"{code}\nprints\n{printed}"
    plt.close("all")


@pytest.mark.parametrize(
    ("script", "shown"),
    [
        ("quickstart.py", ["Residual standard error: 2320", "Response: prix", "Model 2:", "lwr"]),
        ("parquet_folder.py", ["-1.19"]),
    ],
)
def test_scripts(script, shown, capsys):
    runpy.run_path(str(ROOT / "examples" / script))
    printed = capsys.readouterr().out
    assert [text for text in shown if text not in printed] == []


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["reference"](), "run python docs/make_reference.py"
