"""Write `reference.md` from the signatures and docstrings of the public names."""

import inspect
from pathlib import Path

import linmod
from linmod import sklearn
from linmod.analyses.boxcox.report import BoxCox
from linmod.analyses.groups.report import GroupedModels
from linmod.analyses.lsmeans.report import Comparable, LSMeans
from linmod.analyses.raw_means.report import RawMeans
from linmod.analyses.resampling.report import Bootstrap
from linmod.analyses.selection.report import Subsets
from linmod.errors import signature
from linmod.model.means import MeansCalls
from linmod.model.paths import Path as ShrinkagePath
from linmod.model.paths import PathModel
from linmod.output.report import Report

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# API reference

Made from the docstrings by `docs/make_reference.py`. In a signature, `…` stands for `style=`, `lang=` and `digits=`,
which say [how a report is shown](notebooks.md). An unknown keyword or value is an error that lists the valid ones.
"""
CLASSES = {
    "Model": ("fit", linmod.Model),
    "Model with strata": ("strata", linmod.StrataModel),
    "Model of several responses": ("several", linmod.MultiModel),
    "Every report": ("report", Report),
    "LS-means": ("means", LSMeans),
    "Raw means": ("raw", RawMeans),
    "Box-Cox": ("powers", BoxCox),
    "Bootstrap": ("boot", Bootstrap),
    "Best subsets": ("search", Subsets),
    "Path": ("path", ShrinkagePath),
    "Model on a path": ("chosen", PathModel),
    "Models by group": ("fits", GroupedModels),
}
# Classes whose methods have been listed under another.
SHARED = {linmod.StrataModel: [MeansCalls], RawMeans: [Comparable]}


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
    shared = sorted(names & {name for base in SHARED.get(owner, ()) for name in vars(base)})
    entries = [entry(f"{prefix}.{name}", getattr(owner, name)) for name in sorted(names.difference(shared))]
    return entries + [f"As above: {', '.join(f'`{name}`' for name in shared)}.\n"] * bool(shared)


def reference():
    functions = [name for name in linmod.__all__ if not name.endswith(("Model", "demos"))]
    parts = [INTRODUCTION, "## Functions and errors\n"]
    parts += [entry(f"linmod.{name}", getattr(linmod, name)) for name in sorted(functions, key=str.swapcase)]
    for title, (prefix, owner) in CLASSES.items():
        parts += [f"## {title}\n", *members(prefix, owner)]
    parts += ["## scikit-learn\n", *(entry(f"sklearn.{name}", getattr(sklearn, name)) for name in sklearn.__all__)]
    parts += ["## Demos\n", *(entry(f"demos.{name}", getattr(linmod.demos, name)) for name in linmod.demos.__all__)]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
