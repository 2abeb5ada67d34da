"""The layout of models side by side. It has R's formats in both styles.

A kind is that of a row, so cells are written before the columns are made. They end in room for the stars.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from linmod.analyses import notes
from linmod.analyses.comparison.figures import RANKING
from linmod.analyses.comparison.numbers import SideBySide
from linmod.digits import format_number, word
from linmod.fit import Fit
from linmod.formula.syntax import Node
from linmod.output import Document, Grid, Phrase, Verbatim, View, few, heading, kinds, legend, r

type Line = list[str]  # a label, then a cell for each model

NO_STARS = " " * 4

CRITERIA_SHOWN = {
    "nobs": (Phrase("Observations"), kinds.COUNT),
    "rank": (Phrase("Coefficients"), kinds.COUNT),
    "df_residual": (Phrase("Residual df"), kinds.COUNT),
    "rss": (Phrase("Residual sum of squares"), kinds.VALUE),
    "f": (Phrase("F statistic"), kinds.score(2)),
    "loglik": (Phrase("Log-likelihood"), kinds.score(2)),
    "sigma": (Phrase("Residual std. error"), kinds.VALUE),
    "r_squared": (Phrase("R-squared"), kinds.score(0)),
    "adj_r_squared": (Phrase("Adjusted R-squared"), kinds.score(0)),
    "aic": (Phrase("AIC"), kinds.score(2)),
    "bic": (Phrase("BIC (Schwarz)"), kinds.score(2)),
    "extract_aic": (Phrase("AIC (extractAIC)"), kinds.score(2)),
    "sawa_bic": (Phrase("BIC (Sawa)"), kinds.score(2)),
    "cp": (Phrase("Cp"), kinds.score(2)),
    "press": (Phrase("PRESS"), kinds.VALUE),
    "posterior": (Phrase("Posterior"), kinds.score(0)),
}


def comparison(result: SideBySide, view: View) -> Document:
    in_r, models = view._replace(style="r"), {name: entry.model for name, entry in result.entries.items()}
    responses = [result.rename.get(model.response_name, model.response_name) for model in models.values()]
    named = result.for_paper or len(set(responses)) > 1
    parts = [
        [_line(view("Response"), responses)] * named,
        list(_coefficients(result, responses, in_r)),
        [
            _line(label, [view("Yes") if has else view("No") for has in users])
            for label, users in result.chosen.factors.items()
        ],
        [*_methods(result, view), *(_figure(result, name, responses, in_r) for name in result.stats)],
    ]
    ends = list(itertools.accumulate(map(len, filter(None, parts))))
    labels, *cells = zip(*itertools.chain.from_iterable(parts))
    headers = ["", *(name + NO_STARS for name in models)]
    table = Grid(headers, [labels, *cells], "l" + "r" * len(cells), "paper", tuple(end - 1 for end in ends[:-1]))
    title = view("Comparison of models") if result.title is None else result.title
    document = heading(view, title) if title else []
    if not result.for_paper:
        document += [*(Verbatim(f"{name}: {r.wrapped(model.terms.text)}") for name, model in models.items()), ""]
    return [*document, table, "---", *_notes(result, view), *result.notes]


def _line(label: str, cells: Iterable[str]) -> Line:
    return [label, *(cell and cell + NO_STARS for cell in cells)]


def _by_response(responses: list[str], values: np.ndarray, write: Callable[[list[Any]], list[str]]) -> list[list[str]]:
    """For each model, its column of values as text. Those in the same unit have the same decimals."""
    cells: dict[int, list[str]] = {}
    for response in set(responses):
        own = [i for i, name in enumerate(responses) if name == response]
        shown = write(values[:, own].T.ravel().tolist())
        cells |= {
            i: list(map(str.strip, part)) for i, part in zip(own, itertools.batched(shown, len(values), strict=True))
        }
    return [cells[i] for i in range(len(responses))]


def _fixed(values: Iterable[float], decimals: int) -> list[str]:
    return [f"{value:z.{decimals}f}" if math.isfinite(value) else word(value) for value in values]


def _coefficients(result: SideBySide, responses: list[str], view: View) -> Iterator[Line]:
    decimals, coefs, p = result.decimals, result.gathered(lambda e: e.coef), result.gathered(lambda e: e.p)
    t, together = result.gathered(lambda entry: entry.t), [coefs, result.gathered(lambda entry: entry.std_errors)]
    if result.below == "interval":
        half = result.half_widths(result.level)
        together = [coefs, coefs - half, coefs + half]

    def write(values: list[float]) -> list[str]:
        return (
            kinds.COEFFICIENT.cells(r.cells(values), view, digits=4) if decimals is None else _fixed(values, decimals)
        )

    tested = [isinstance(entry.model, Fit) for entry in result.entries.values()]
    for i, (label, places) in enumerate(zip(result.chosen.labels, result.chosen.places.tolist())):
        above, beneath = [label], [""]
        for j, (estimate, *others) in enumerate(_by_response(responses, np.array([own[i] for own in together]), write)):
            known = not math.isnan(coefs[i, j])
            above.append(
                f"{estimate} {_stars(result.stars, p[i, j]):3}" if known else ("NA" + NO_STARS) * (places[j] >= 0)
            )
            beneath.append(_beneath(result, others, t[i, j], p[i, j]) + NO_STARS[1:] if known and tested[j] else "")
        yield above
        if result.below and any(beneath):
            yield beneath


def _beneath(result: SideBySide, cells: list[str], t: float, p: float) -> str:
    if result.below == "interval":
        return f"[{', '.join(cells)}]"
    if result.below == "t":
        return f"({_fixed([t], 2 if result.decimals is None else result.decimals)[0]})"
    if result.below == "p":
        decimals = max(result.decimals or 3, 2)
        return f"(<{10**-decimals:.{decimals}f})" if p < 10**-decimals else f"({_fixed([p], decimals)[0]})"
    return f"({cells[0]})"


def _stars(levels: bool | list[float], p: float) -> str:
    if isinstance(levels, bool):
        return r.stars(p) * levels
    return "*" * sum(bool(p < level) for level in levels)


def _methods(result: SideBySide, view: View) -> list[Line]:
    """How each model was fitted. A row that would say nothing is left out."""
    models = [entry.model for entry in result.entries.values()]
    calls = [
        (model.estimator and model.estimator.name) or "lm" if isinstance(model, Fit) else model.method.name
        for model in models
    ]
    weights = [node.label if (node := model.blueprint.spec.weights) else "" for model in models]
    errors = [notes.kind_of_errors(model, view) if isinstance(model, Fit) else "" for model in models]
    clusters = [notes.clusters(model, result.rename) if isinstance(model, Fit) else "" for model in models]
    lines = {
        view("Method"): calls if set(calls) != {"lm"} else [],
        view("Weights"): [result.rename.get(name, name) for name in weights],
        view("Offset"): [" + ".join(map(_offset, model.blueprint.spec.offsets)) for model in models],
        view("Standard errors"): errors,
        view("Clustered by"): clusters,
    }
    return [_line(label, cells) for label, cells in lines.items() if any(cells)]


def _offset(node: Node) -> str:
    return node.args[0].label if node.kind == "call" and node.value == "offset" else node.label


def _figure(result: SideBySide, name: str, responses: list[str], view: View) -> Line:
    (label, kind), values = CRITERIA_SHOWN[name], result.stats[name]
    if result.decimals is not None and kind is not kinds.COUNT:
        cells = _fixed(values, result.decimals)
    else:
        cells = [cell for (cell,) in _by_response(responses, values[None], lambda own: kind.cells(own, view, digits=4))]
    return _line(
        result.stat_labels.get(name, view(label)),
        ["" if math.isnan(value) else cell for value, cell in zip(values, cells)],
    )


def _notes(result: SideBySide, view: View) -> Document:
    lines: Document = []
    if result.stars is True:
        lines = legend(view)[1:]
    elif result.stars:
        lines = [", ".join(f"{'*' * count} p < {level:g}" for count, level in enumerate(result.stars, 1))]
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
            value = f"{fit.method.parameter} = {format_number(fit.grid[entry.position].item(), 4)}"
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
