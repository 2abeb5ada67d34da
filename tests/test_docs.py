"""The manual's examples run and print what it shows, its pages have one shape, and the links into it hold.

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
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [page for page in [ROOT / "README.md", *MANUAL] if "```python" in page.read_text("utf-8")]
LESSONS = [page for page in MANUAL if page.stem not in {"architecture", "reference", "speed"}]
INTERNALS = re.compile(r"\b(?:triangle|route|blueprint|canvas|cholesky|householder|Lβ engine)s?\b", re.IGNORECASE)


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


def prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text("utf-8"))


@pytest.mark.parametrize("page", LESSONS, ids=lambda page: page.name)
def test_a_page_goes_from_a_question_and_an_example_to_its_fine_print(page):
    opening = page.read_text("utf-8").split("\n## ")[0]
    assert re.match(r"# .+\n\n\*\*[^*]+\?\*\*", opening), "a question in bold comes after the title"
    assert "```python" in opening, "an example comes before the first section"
    last = "Where to go next" if page.stem == "index" else "Fine print"
    assert re.findall(r"(?m)^## (.+)", prose(page))[-1] == last


def test_only_the_architecture_speaks_of_internals():
    pages = [page for page in [ROOT / "README.md", *MANUAL] if page.stem != "architecture"]
    assert {page.name: words for page in pages if (words := INTERNALS.findall(page.read_text("utf-8")))} == {}


def anchors(page):
    """Those that GitHub gives to the headings."""
    titles = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def reaches(link, folder):
    path, _, anchor = link.partition("#")
    return (folder / path).exists() and (not anchor or anchor in anchors(folder / path))


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_links_from_outside_the_manual(name):
    """MkDocs checks those within it."""
    page = ROOT / name
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page))
    links = [page.name + link if link.startswith("#") else link for link in links]
    assert [link for link in links if not reaches(link, page.parent)] == []


def test_the_pages_that_the_source_names_exist():
    sources = [*ROOT.glob("linmod/**/*.py"), *ROOT.glob("benchmarks/**/*.py")]
    links = {link for source in sources for link in re.findall(r"docs/[\w-]+\.md[#\w-]*", source.read_text("utf-8"))}
    assert [link for link in links if not reaches(link, ROOT)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name}" not in readme] == []
