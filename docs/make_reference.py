"""Write `reference.md` from the signatures and docstrings of the public names."""

import inspect
from pathlib import Path

import linmod
from linmod.analyses.groups.report import GroupedModels
from linmod.analyses.lsmeans.report import LSMeans
from linmod.analyses.selection.report import Subsets
from linmod.analyses.shrinkage.report import Path as ShrinkagePath
from linmod.analyses.shrinkage.report import PathModel
from linmod.errors import signature
from linmod.output.report import Report

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# API reference

Made from the docstrings by `docs/make_reference.py`. In a signature, `…` stands for `style=`, `lang=` and `digits=`,
which say [how a report is shown](notebooks.md). An unknown keyword or value is an error that lists the valid ones.
"""
CLASSES = {
    "Model": ("fit", linmod.Model),
    "Every report": ("report", Report),
    "LS-means": ("means", LSMeans),
    "Best subsets": ("search", Subsets),
    "Path": ("path", ShrinkagePath),
    "Model on a path": ("chosen", PathModel),
    "Models by group": ("fits", GroupedModels),
}


def entry(name, thing):
    if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
        parameters = [p.replace(annotation=p.empty) for p in signature(thing).parameters.values() if p.name != "self"]
        text = str(inspect.Signature(parameters))
        name += text.replace("style=None, lang=None, digits=None", "…") if name != "linmod.options" else text
    # A plain value, such as a field's default, has only the docstring of its type.
    text = inspect.getdoc(thing) if callable(thing) or hasattr(thing, "__get__") else None
    return f"**`{name}`**\n\n{text or ''}".strip() + "\n"


def members(prefix, owner):
    own = [kind for kind in owner.__mro__ if kind.__module__.startswith("linmod")]
    names = {name for kind in own for name in vars(kind) if not name.startswith("_")} - {
        "of",
        "of_parent",
    }  # which analyses call
    names -= set() if owner is Report else set(dir(Report))
    return [entry(f"{prefix}.{name}", getattr(owner, name)) for name in sorted(names)]


def reference():
    functions = [name for name in linmod.__all__ if name not in ("Model", "demos")]
    parts = [INTRODUCTION, "## Functions and errors\n"]
    parts += [entry(f"linmod.{name}", getattr(linmod, name)) for name in sorted(functions, key=str.swapcase)]
    for title, (prefix, owner) in CLASSES.items():
        parts += [f"## {title}\n", *members(prefix, owner)]
    parts += ["## Demos\n", *(entry(f"demos.{name}", getattr(linmod.demos, name)) for name in linmod.demos.__all__)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
