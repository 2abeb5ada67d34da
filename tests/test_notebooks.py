"""The notebooks run in a real kernel, away from the source, and show each plot once."""

import json
import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parents[1] / "examples"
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


def pictures(cell):
    return sum("image/png" in output.get("data", {}) for output in cell.outputs)


@pytest.mark.parametrize("name", FIGURES)
def test_notebook_runs_and_is_stored_with_its_outputs(name, tmp_path):
    stored, notebook = (nbformat.read(EXAMPLES / f"{name}.ipynb", 4) for _ in range(2))
    if name == "tour":
        notebook.cells += map(nbformat.v4.new_code_cell, WAYS_TO_PLOT)
    # The kernel is to choose its own backend, as it does for a user.
    environment = {key: value for key, value in os.environ.items() if key != "MPLBACKEND"}
    NotebookClient(notebook, timeout=120).execute(cwd=str(tmp_path), env=environment)
    for version in (stored, notebook):
        cells = [cell for cell in version.cells if cell.cell_type == "code"]
        outputs = [output for cell in cells for output in cell.outputs]
        assert [pictures(cell) for cell in cells] == [int(".plot(" in cell.source) for cell in cells]
        assert not [output for output in outputs if output.get("name") == "stderr"]
        shown = json.dumps([output.data.get("text/html") for output in outputs if "data" in output])
        assert not [figure for figure in FIGURES[name].split() if figure not in shown]
