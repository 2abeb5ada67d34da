"""The stored notebooks are those of their sources. They run in a real kernel, and their prose quotes their outputs."""

import os
import re
import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

EXAMPLES = Path(__file__).parents[1] / "examples"
BUILD = runpy.run_path(str(EXAMPLES / "run.py"))
BUILT = {
    (name, lang): BUILD["notebooks"](source, lang)
    for name, source in BUILD["SOURCES"].items()
    for lang in BUILD["languages"](source)
}
COURSES = ["keribin", "saporta"]
# A figure from each table that the courses print and whose data we have.
FIGURES = {
    "tour": "17139.262 0.0004365",
    "keribin": "-20.3129 0.9898 584.55 1053.11 1752.7292 25.02",
    "saporta": """0.904689 23382.59786 520591932 4406.23379 11.11882 0.84438 0.79870 -0.3084 5.0134 297.4603 369112558
        4.4209 0.57 0.77 -43286.4 73.6230 0.1457852413 -39940.36629 4239.06107 29223.10 0.92153 317.8324 499772877
        320.87771 5002.288413 504091154 323.61991 1775.601201""",
}
WAYS_TO_PLOT = [
    "fit.plot()",
    "figure = fit.plot()",
    "display(fit.plot())",
    "fit.plot('qq')",
    "import matplotlib.pyplot as plt\nfit.plot()\nplt.show()",
    "fit.plot(ax=plt.subplots(2, 2)[1])",
]
# Small pictures, which are not drawn a second time to be cropped.
QUICK = ["--InlineBackend.rc=figure.dpi=50", "--InlineBackend.print_figure_kwargs=bbox_inches="]
FORGET = "%reset -f"
CONVENTIONS = {"1%", "5%", "95%", "100%"}  # levels, and the whole
WIDGET = BUILD["WIDGET_VIEW"]


def stored(name):
    return nbformat.read(EXAMPLES / name, 4)


def sources(notebook, kind):
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


def quoted(prose, lang):
    """The numbers outside formulas and code that have decimals, three digits or a percent sign, written plainly."""
    prose = BUILD["NOT_PROSE"].sub(" ", prose)
    prose = (
        re.sub(r"(?<=\d),", "", prose) if lang == "en" else re.sub(r"(?<=\d),(?=\d)", ".", prose).replace("\xa0", "")
    )
    return sorted(re.findall(r"\d+\.\d+%?|\d+%|\d{3,}", prose))


def shown(cell):
    """What a cell's outputs say, with a decimal point."""
    texts = [output.get("text", "") for output in cell.outputs]
    for data in (output.get("data", {}) for output in cell.outputs if "image/png" not in output.get("data", {})):
        texts.append(re.sub(r"<[^>]*>", " ", data["text/html"]) if "text/html" in data else data.get("text/plain", ""))
    return re.sub(r"(?<=\d),(?=\d)", ".", " ".join(texts))


def rounds_to(value, figure):
    digits = figure.removesuffix("%")
    half_unit = 0.5001 / 10 ** len(digits.partition(".")[2])
    return any(abs(value * scale - float(digits)) <= half_unit for scale in ((1, 100) if "%" in figure else (1,)))


def unsupported(cells, lang):
    """The figures of the prose that neither the code cell before it nor the one after it shows or holds."""
    code = [(place, cell) for place, cell in enumerate(cells) if cell.cell_type == "code" and cell.source]
    for place, cell in enumerate(cells):
        # An exercise gives its figures to the reader, and the appendix quotes the slides.
        if cell.cell_type == "code" or re.match(r"(\*\*|## )(Exerci[sc]e|Appendix|Annexe)", cell.source):
            continue
        near = [one for at, one in code if at < place][-1:] + [one for at, one in code if at > place][:1]
        text = " ".join(f"{one.source} {shown(one)}" for one in near)
        values = [float(number) for number in re.findall(r"\d+(?:\.\d+)?(?:e[-+]\d+)?", text)]
        figures = set(quoted(cell.source, lang)) - CONVENTIONS
        yield from (figure for figure in figures if not any(rounds_to(value, figure) for value in values))


def check(cells, lang, figures):
    code = [cell for cell in cells if cell.cell_type == "code"]
    for cell in code:
        pictures = sum("image/png" in output.get("data", {}) for output in cell.outputs)
        sliders = sum(WIDGET in output.get("data", {}) for output in cell.outputs)
        assert pictures + sliders == (".plot(" in cell.source or ".interact(" in cell.source), cell.source
        assert not [output for output in cell.outputs if output.get("name") == "stderr"], cell.source
    text = " ".join(map(shown, code))
    assert not [figure for figure in figures if figure not in text]
    assert not list(unsupported(cells, lang))


def test_the_stored_notebooks_are_those_of_the_sources():
    built = {name: notebook for group in BUILT.values() for name, notebook in group.items()}
    assert {path.name for path in EXAMPLES.glob("*.ipynb")} == set(built)
    for name, notebook in built.items():
        old, new = ([(cell.cell_type, cell.source) for cell in one.cells] for one in (stored(name), notebook))
        assert old == new, f"{name} is stale: run python examples/run.py"


def test_the_stored_notebooks_are_light_and_need_no_kernel():
    paths = list(EXAMPLES.glob("*.ipynb"))
    assert sum(path.stat().st_size for path in paths) < 3_000_000
    assert not [path.name for path in paths if WIDGET in path.read_text("utf-8")]


@pytest.mark.parametrize("course", COURSES)
def test_the_languages_differ_by_one_line_of_code_and_quote_the_same_figures(course):
    for names in zip(BUILT[course, "en"], BUILT[course, "fr"], strict=True):
        english, french = map(stored, names)
        assert [cell.cell_type for cell in english.cells] == [cell.cell_type for cell in french.cells]
        lines = zip(*("\n".join(sources(one, "code")).splitlines() for one in (english, french)), strict=True)
        assert [pair for pair in lines if pair[0] != pair[1]] == [tuple(BUILD["OPTIONS"].values())]
        for one, other in zip(sources(english, "markdown"), sources(french, "markdown")):
            assert quoted(one, "en") == quoted(other, "fr"), one


@pytest.mark.parametrize("course", COURSES)
def test_each_part_has_exercises_and_each_exercise_a_solution(course):
    lesson, solutions = BUILT[course, "en"].values()
    parts = re.split(r"(?m)^## \d+\. ", "\n".join(sources(lesson, "markdown")))[1:]
    counts = [part.count("**Exercise ") for part in parts]
    assert set(counts) <= {1, 2, 3}
    assert [cell.cell_type for cell in solutions.cells[2:]] == ["markdown", "code", "markdown"] * sum(counts)


def test_french_typography_spares_code_and_formulas():
    typed = "L'écart : « 4 897 », 5 % ; `a : 'b'` et $X'X : 1$ ?"
    assert BUILD["french"](typed) == "L’écart~: «~4~897~», 5~%~; `a : 'b'` et $X'X : 1$~?".replace("~", "\xa0")


def test_an_unknown_marker_is_refused(tmp_path):
    (source := tmp_path / "course.txt").write_text("%% en\nText\n%% solutions code\n1 + 1\n")
    with pytest.raises(ValueError, match="unknown marker '%% solutions code'"):
        BUILD["notebooks"](source, "en")


def test_a_figure_that_no_output_shows_is_found():
    cell = new_code_cell("print(x)", outputs=[new_output("stream", text="0.7368 4897.04")])
    assert list(unsupported([cell, new_markdown_cell("74% of 4,897, or 0.73")], "en")) == ["0.73"]
    assert list(unsupported([cell, new_markdown_cell("0,74 de 4\xa0879")], "fr")) == ["4879"]


@pytest.mark.parametrize(("source", "lang"), BUILT)
def test_the_notebooks_run_away_from_the_source_tree(source, lang, tmp_path):
    runs = {
        name: [new_code_cell(cell.source) if cell.cell_type == "code" else cell for cell in notebook.cells]
        for name, notebook in BUILT[source, lang].items()
    }
    if source == "tour":
        runs["tour.ipynb"] += map(new_code_cell, WAYS_TO_PLOT)
    # A course and its solutions share a kernel, which forgets its variables between them.
    code = [cell for cells in runs.values() for cell in (*cells, new_code_cell(FORGET)) if cell.cell_type == "code"]
    notebook = new_notebook()
    notebook.cells = code
    # The kernel is to choose its own backend, as it does for a user.
    environment = {key: value for key, value in os.environ.items() if key != "MPLBACKEND"}
    NotebookClient(notebook, timeout=120, extra_arguments=QUICK).execute(cwd=str(tmp_path), env=environment)
    for name, cells in runs.items():
        figures = [] if "solutions" in name else FIGURES[source].split()
        check(cells, lang, figures)
        check(stored(name).cells, lang, figures)
