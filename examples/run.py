"""Builds the notebooks from their sources, runs them, and stores them with small pictures.

Run: python examples/run.py, or name some sources: python examples/run.py saporta

In a source, each cell starts with a line such as `%% fr` or `%% solution code`. docs/courses.md lists them.
"""

import base64
import io
import re
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image
from traitlets.config import Config

EXAMPLES = Path(__file__).parent
SOURCES = {path.stem: path for path in sorted(EXAMPLES.glob("sources/*.txt"))}
MARKER = re.compile(r"(?:(setup|exercise|solution) )?(en|fr|code)")
OPTIONS = {"en": 'linmod.options(lang="en")', "fr": 'linmod.options(lang="fr", decimal=",")'}
EXERCISE = {"en": "Exercise", "fr": "Exercice"}
NOT_PROSE = re.compile(r"(\$\$.*?\$\$|\$.*?\$|`.*?`)", re.DOTALL)
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
WIDGET_VIEW, WIDGET_STATE = (f"application/vnd.jupyter.widget-{part}+json" for part in ("view", "state"))
KERNEL = Config({"KernelManager": {"transport_encryption": "auto"}})  # or each kernel warns that it has none
COLOURS = 64


def read(source):
    """The role, the kind and the text of each cell."""
    for cell in re.split(r"(?m)^%% ", source.read_text("utf-8"))[1:]:
        marker, _, text = cell.partition("\n")
        if not (match := MARKER.fullmatch(marker.strip())):
            raise ValueError(f"{source.name} has the unknown marker '%% {marker}'. See docs/courses.md.")
        yield match[1], match[2], text.strip()


def french(text):
    """French typography, outside code and formulas, so that a source needs only plain spaces and apostrophes."""
    pieces = NOT_PROSE.split(text)
    unbreakable = r" (?=[:;?!%»°µ])|(?<=«) |(?<=\d) (?=\d{3}\b)"
    pieces[::2] = [re.sub(unbreakable, "\N{NO-BREAK SPACE}", piece).replace("'", "’") for piece in pieces[::2]]
    return "".join(pieces)


def cells(source, lang):
    """The cells of the lesson, and those of its solutions."""
    lesson, solutions, count = [], [], 0
    for role, kind, text in read(source):
        if kind not in (lang, "code"):
            continue
        if kind == "code":
            new, text = new_code_cell, text.replace(OPTIONS["en"], OPTIONS[lang])
        else:
            new, text = new_markdown_cell, french(text) if lang == "fr" else text
        if role == "exercise":
            count += 1
            lesson += [new(f"**{EXERCISE[lang]} {count}.** {text}"), new_code_cell()]
            solutions.append(new(f"## {EXERCISE[lang]} {count}\n\n{text}"))
        if role in (None, "setup"):
            lesson.append(new(text))
        if role in ("setup", "solution"):
            solutions.append(new(text))
    return lesson, solutions if count else []


def notebooks(source, lang):
    """The notebooks of a source in one language, by file name, before they are run."""
    suffix = "" if lang == "en" else f"-{lang}"
    names = [f"{source.stem}{suffix}.ipynb", f"{source.stem}-solutions{suffix}.ipynb"]
    built = {name: new_notebook(cells=own, metadata=METADATA) for name, own in zip(names, cells(source, lang)) if own}
    for notebook in built.values():
        for position, cell in enumerate(notebook.cells):
            cell.id = str(position)  # a random one would change every cell at each build
    return built


def languages(source):
    return sorted({kind for _, kind, _ in read(source)} - {"code"})


def smaller(png):
    picture, packed = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB"), io.BytesIO()
    picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(packed, "png", optimize=True)
    return base64.b64encode(packed.getvalue()).decode()


def pictures(widget, widgets):
    """The pictures inside a widget, in base 64."""
    if widgets[widget]["model_name"] == "ImageModel":
        yield widgets[widget]["buffers"][-1]["data"]
    for child in widgets[widget]["state"].get("children", []):
        yield from pictures(child.removeprefix("IPY_MODEL_"), widgets)


def store(notebook, path):
    NotebookClient(notebook, record_timing=False, coalesce_streams=True, config=KERNEL).execute()
    for data in (output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])):
        if sliders := data.pop(WIDGET_VIEW, None):  # they need a kernel, so their first picture stands in
            (data["image/png"],) = pictures(sliders["model_id"], notebook.metadata.widgets[WIDGET_STATE]["state"])
            data["text/plain"] = "<Sliders>"
        if "text/html" in data:
            data.pop("text/markdown", None)  # viewers show the HTML, and Quarto makes it again
        if "image/png" in data:
            data["image/png"] = smaller(data["image/png"])
    notebook.metadata = METADATA
    nbformat.write(notebook, path)


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SOURCES):
        sys.exit(f"No source is named {', '.join(sorted(unknown))}. The sources are {', '.join(SOURCES)}.")
    for source in map(SOURCES.get, sys.argv[1:] or SOURCES):
        for lang in languages(source):
            for name, notebook in notebooks(source, lang).items():
                store(notebook, EXAMPLES / name)
                print(name)
