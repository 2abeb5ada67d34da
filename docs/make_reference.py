"""Write `reference.md` from the signatures and docstrings of the public names."""

import inspect
import textwrap
from pathlib import Path

import linmod
from linmod import sklearn
from linmod.analyses.boxcox.report import BoxCox
from linmod.analyses.groups.report import GroupedModels
from linmod.analyses.linear_tests.report import Hypothesis
from linmod.analyses.lsmeans.report import Comparable, LSMeans
from linmod.analyses.raw_means.report import RawMeans
from linmod.analyses.resampling.report import Bootstrap
from linmod.analyses.selection.report import Subsets
from linmod.analyses.summary.report import Summary
from linmod.errors import signature
from linmod.model.means import MeansCalls
from linmod.model.paths import Path as ShrinkagePath
from linmod.model.paths import PathModel
from linmod.output.report import Report

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# API reference

Every public call, with its options and their defaults. In a signature, the options after `*` must be given by name, and
`...` stands for those that say [how a report is shown](notebooks.md), such as `style=` and `lang=`. An unknown keyword
or value is an error that lists the valid ones. `docs/make_reference.py` makes this page from the docstrings.
"""
SHOWN = "style=None, lang=None, digits=None, decimal=None"
CLASSES = {
    "Model": ("fit", linmod.Model, "What `lm`, `gls`, `rlm` and `load` return."),
    "Every report": ("report", Report, "What `summary`, `anova` and every other table return."),
    "Summary": ("summary", Summary, "What `fit.summary` returns."),
    "Test": ("test", Hypothesis, "What `fit.test` returns."),
    "LS-means": ("means", LSMeans, "What `fit.lsmeans` returns."),
    "Raw means": ("raw", RawMeans, "What `fit.means` returns."),
    "Box-Cox": ("powers", BoxCox, "What `fit.boxcox` returns."),
    "Bootstrap": ("boot", Bootstrap, "What `fit.bootstrap` returns."),
    "Best subsets": ("search", Subsets, "What `fit.best_subsets` returns."),
    "Path": (
        "path",
        ShrinkagePath,
        "What `ridge`, `lasso`, `pcr` and their kin return.",
    ),
    "Model on a path": ("chosen", PathModel, "What `path.at` returns."),
    "Model with strata": ("strata", linmod.StrataModel, "What `aov` returns for a formula with `Error()`."),
    "Model of several responses": ("several", linmod.MultiModel, "What `lm` returns for `cbind(y1, y2) ~ x`."),
    "Models by group": ("fits", GroupedModels, "What `lm_by` returns."),
    "Result of a demo": ("demo", linmod.demos.Demo, "What each of [the demos](#demos) returns."),
}
FOR_ANALYSES = {"of", "of_parent"}
# Classes whose methods have been listed under another.
SHARED = {linmod.StrataModel: [MeansCalls], RawMeans: [Comparable]}


def call(name, thing):
    """The signature without its annotations, in lines that break between parameters."""
    parameters = [p.replace(annotation=p.empty) for p in signature(thing).parameters.values() if p.name != "self"]
    text = str(inspect.Signature(parameters)).replace("'", '"')
    if name != "linmod.options":
        text = text.replace(SHOWN, "...")
    return textwrap.fill(name + text, 80, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)


def entry(name, thing):
    parts = [f"### `{name}`"]
    if callable(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception)):
        parts.append(f"```py\n{call(name, thing)}\n```")
    return "\n\n".join([*parts, inspect.getdoc(thing) or ""]).strip() + "\n"


def section(title, prefix, owner, names, note=""):
    """A heading, a link to each entry, then the entries."""
    links = " · ".join(f"[{name}](#{prefix}{name.lower()})" for name in names)
    entries = [entry(f"{prefix}.{name}", getattr(owner, name)) for name in names]
    return "\n".join([f"## {title}\n", f"{note}\n\n{links}\n".lstrip(), *entries])


def is_described(thing):
    """A plain value, such as a field's default, has only the docstring of its type."""
    return callable(thing) or (hasattr(thing, "__get__") and bool(inspect.getdoc(thing)))


def members(owner):
    own = [kind for kind in owner.__mro__ if kind.__module__.startswith("linmod")]
    names = {name for kind in own for name in vars(kind) if not name.startswith("_")} - FOR_ANALYSES
    names = {name for name in names if is_described(getattr(owner, name))}
    return names if owner is Report else names - set(dir(Report))


def reference():
    public = {name for name in linmod.__all__ if not name.endswith(("Model", "demos"))}
    errors = {name for name in public if name.endswith(("Error", "Warning"))}
    parts = [INTRODUCTION, section("Functions", "linmod", linmod, sorted(public - errors))]
    for title, (prefix, owner, source) in CLASSES.items():
        shared = members(owner) & {name for base in SHARED.get(owner, ()) for name in vars(base)}
        note = source + f" As above: {', '.join(f'`{name}`' for name in sorted(shared))}." * bool(shared)
        parts.append(section(title, prefix, owner, sorted(members(owner) - shared), note))
    parts.append(
        section("Demos", "demos", linmod.demos, sorted({*linmod.demos.__all__} - {"Demo"}), "In `linmod.demos`.")
    )
    parts.append(section("scikit-learn", "sklearn", sklearn, sklearn.__all__, "In `linmod.sklearn`."))
    parts.append(section("Errors and warnings", "linmod", linmod, sorted(errors)))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
