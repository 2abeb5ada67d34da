"""The sentences under models side by side."""

import numpy as np

from linmod.analyses import notes
from linmod.analyses.comparison.figures import RANKING
from linmod.analyses.comparison.numbers import SideBySide
from linmod.fit import Fit
from linmod.output import Document, View, few, legend


def footnotes(result: SideBySide, view: View) -> Document:
    lines: Document = []
    if result.stars is True:
        lines = legend(view)[1:]
    elif result.stars:
        lines = [view.number(", ".join(f"{'*' * count} p < {level:g}" for count, level in enumerate(result.stars, 1)))]
    in_brackets = {
        "std_error": view("Standard errors in brackets."),
        "t": view("t statistics in brackets."),
        "p": view("p-values in brackets."),
        "interval": view("{level}% confidence intervals in brackets.", level=f"{100 * result.level:g}"),
    }
    lines += [in_brackets[result.below]] if result.below else []
    lines += _on_criteria(result, view)
    if names := result.chosen.recoded:
        lines.append(view("The reference level or the coding of {names} differs between the models.", names=few(names)))
    for name, entry in result.entries.items():
        if not isinstance(fit := entry.model, Fit):
            value = notes.tuning(fit.method.parameter, fit.grid[entry.position].item(), view, 4)
            lines.append(view("{name} is shrunk, at {value}, so it has no tests.", name=name, value=value))
            continue
        lines += notes.on_estimator(name, fit, view)
        if fit.search is not None:
            lines.append(view("{name} was chosen by a search, which its p-values ignore.", name=name))
    return lines


def _on_criteria(result: SideBySide, view: View) -> Document:
    if result.unranked:
        return [view("No criterion can rank models whose rows, responses or weights differ.")]
    shown = {name for name, values in result.stats.items() if name in RANKING and not np.isnan(values).all()}
    lines: Document = [view("Cp and Sawa's BIC use the largest model's variance.")] * bool(shown & {"cp", "sawa_bic"})
    lines += [notes.posterior(len(result.entries), view)] * ("posterior" in shown)
    if any(np.isnan(values).any() for name, values in result.stats.items() if name in RANKING):
        lines.append(view("A criterion is left out where it cannot rank a model."))
    return lines
