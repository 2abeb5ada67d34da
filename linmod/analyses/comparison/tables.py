"""The layout of models side by side. It has R's formats in both styles.

A kind is that of a row, so cells are written before the columns are made. They end in room for the stars.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any

import numpy as np

from linmod.analyses import notes
from linmod.analyses.comparison.footnotes import footnotes
from linmod.analyses.comparison.numbers import SideBySide
from linmod.analyses.shrinkage.trace import Trace
from linmod.digits import with_decimals
from linmod.fit import Fit
from linmod.formula.syntax import Node
from linmod.output import AsIs, Document, Grid, Phrase, Verbatim, View, heading, kinds, r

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
    "within_r_squared": (Phrase("Within R-squared"), kinds.score(0)),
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
    answers = {True: view("Yes"), False: view("No")}
    parts = [
        [_names(view("Response"), responses)] * named,
        list(_coefficients(result, responses, in_r)),
        [_line(label, map(answers.__getitem__, users)) for label, users in result.chosen.factors.items()],
        [*_methods(result, view), *(_figure(result, name, responses, in_r) for name in result.stats)],
    ]
    ends = list(itertools.accumulate(map(len, filter(None, parts))))
    labels, *cells = zip(*itertools.chain.from_iterable(parts))
    headers = ["", *(name + NO_STARS for name in models)]
    table = Grid(headers, [labels, *cells], "l" + "r" * len(cells), "paper", tuple(end - 1 for end in ends[:-1]))
    title = view("Comparison of models") if result.title is None else result.title
    document = heading(view, title) if title else []
    if not result.for_paper:
        document += [
            *(
                Verbatim(view("{name}: {value}", name=name, value=r.wrapped(model.terms.text)))
                for name, model in models.items()
            ),
            "",
        ]
    return [*document, table, "---", *footnotes(result, view), *result.notes]


def _line(label: str, cells: Iterable[str]) -> Line:
    return [label, *(cell and cell + NO_STARS for cell in cells)]


def _names(label: str, cells: Iterable[str]) -> Line:
    """A line whose cells are not numbers, even if they look it."""
    return list(map(AsIs, _line(label, cells)))


def _by_response(responses: list[str], values: np.ndarray, write: Callable[[list[Any]], list[str]]) -> list[list[str]]:
    """For each model, its column of values as text. Those in the same unit have the same decimals."""
    cells: dict[int, list[str]] = {}
    for response in set(responses):
        own = [i for i, name in enumerate(responses) if name == response]
        shown = write(values[:, own].T.ravel().tolist())
        for i, part in zip(own, itertools.batched(shown, len(values), strict=True)):
            cells[i] = list(map(str.strip, part))
    return [cells[i] for i in range(len(responses))]


def _coefficients(result: SideBySide, responses: list[str], view: View) -> Iterator[Line]:
    coefs, errors, t, p = (result.gathered(attrgetter(name)) for name in ("coef", "std_errors", "t", "p"))
    alike = np.array([coefs, errors])  # what has the decimals of the estimate
    if result.below == "interval":
        half = result.half_widths(result.level)
        alike = np.array([coefs, coefs - half, coefs + half])

    def write(values: list[float]) -> list[str]:
        if result.decimals is not None:
            return [with_decimals(value, result.decimals) for value in values]
        return kinds.COEFFICIENT.cells(r.cells(values), view, digits=4)

    tested = [isinstance(entry.model, Fit) for entry in result.entries.values()]
    for i, (label, places) in enumerate(zip(result.chosen.labels, result.chosen.places.tolist())):
        above, beneath = [label], [""] * (len(places) + 1)
        for j, (estimate, *others) in enumerate(_by_response(responses, alike[:, i], write)):
            if math.isnan(coefs[i, j]):
                above.append("" if places[j] < 0 else "NA" + NO_STARS)
                continue
            above.append(f"{estimate} {_stars(result.stars, p[i, j]):3}")
            if tested[j]:
                beneath[j + 1] = _beneath(result, others, t[i, j], p[i, j]) + NO_STARS[1:]
        yield above
        if result.below and any(beneath):
            yield beneath


def _beneath(result: SideBySide, cells: list[str], t: float, p: float) -> str:
    if result.below == "interval":
        return f"[{', '.join(cells)}]"
    if result.below == "t":
        return f"({with_decimals(t, 2 if result.decimals is None else result.decimals)})"
    if result.below == "p":
        decimals = max(result.decimals or 3, 2)
        return f"(<{10**-decimals:.{decimals}f})" if p < 10**-decimals else f"({with_decimals(p, decimals)})"
    return f"({cells[0]})"


def _stars(levels: bool | list[float], p: float) -> str:
    if isinstance(levels, bool):
        return r.stars(p) * levels
    return "*" * sum(bool(p < level) for level in levels)


def _methods(result: SideBySide, view: View) -> list[Line]:
    """How each model was fitted. A row that would say nothing is left out."""
    models = [entry.model for entry in result.entries.values()]
    calls = list(map(_call, models))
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
    return [_names(label, cells) for label, cells in lines.items() if any(cells)]


def _call(model: Fit | Trace) -> str:
    if not isinstance(model, Fit):
        return model.method.name
    return model.estimator.name if model.estimator else "lm"


def _offset(node: Node) -> str:
    return node.args[0].label if node.kind == "call" and node.value == "offset" else node.label


def _figure(result: SideBySide, name: str, responses: list[str], view: View) -> Line:
    (label, kind), values = CRITERIA_SHOWN[name], result.stats[name]
    if result.decimals is not None and kind is not kinds.COUNT:
        cells = [with_decimals(value, result.decimals) for value in values]
    else:
        cells = [cell for (cell,) in _by_response(responses, values[None], lambda own: kind.cells(own, view, digits=4))]
    cells = ["" if math.isnan(value) else cell for value, cell in zip(values, cells)]
    return _line(result.stat_labels.get(name, view(label)), cells)
