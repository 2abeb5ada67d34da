"""The layouts of single-term tables, stepwise records and best subsets."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from linmod.digits import format_number
from linmod.output import Document, Grid, Heading, Verbatim, View, r, sas
from linmod.render.old import robust_note

if TYPE_CHECKING:
    from linmod.fit.core import Fit
    from linmod.selection.moves import SingleTerms
    from linmod.selection.stepwise import Stage, Steps
    from linmod.selection.subsets import Subsets

# SAS keeps the name BIC for Sawa's criterion, and calls Schwarz's SBC.
R_NAMES = {"aic": "AIC", "bic": "BIC", "cp": "Cp", "press": "PRESS"}
SAS_NAMES = {"aic": "AIC", "bic": "SBC", "sawa_bic": "BIC", "cp": "C(p)", "press": "PRESS"}


def single_terms(result: SingleTerms, view: View) -> Document:
    title = view("Single term additions") if result.adding else view("Single term deletions")
    labels, found, digits = ["<none>", *result.terms], result.columns, view.digits or 5
    head: Document = [
        Heading(title, view.is_sas),
        "",
        view("Model:"),
        Verbatim(r.wrapped(result.origin.terms.text)),
    ]
    if view.is_sas:
        sums = sas.significant([*r.cells(found["sum_sq"]), *found["rss"]])
        columns = [
            (view("Source"), labels),
            (view("DF"), sas.fixed(r.cells(found["df"]), 0)),
            (view("Sum of\nSquares"), sums[: len(labels)]),
            ("SSE", sums[len(labels) :]),
            ("AIC", sas.fixed(found["aic"], 4)),
            (view("F Value"), sas.fixed(r.cells(found["f"]), 2)),
            ("Pr > F", sas.p_values(r.cells(found["p"]))),
        ]
        return [*head, "", sas.table(columns), *robust_note(result.origin, view)]
    columns = [
        *_changes(found["df"], found["sum_sq"], found["rss"], view),
        ("AIC", r.sums(r.cells(found["aic"]), digits)),
        (view("F value"), r.statistics(r.cells(found["f"]), digits)),
    ]
    table = r.table(labels, columns, view, ("Pr(>F)", r.cells(found["p"])), digits=digits)
    return [*head, *table, *robust_note(result.origin, view)]


def classical_note(fit: Fit, view: View) -> Document:
    if fit.covariance.is_classical:
        return []
    return ["", view("This table has no robust form: it assumes independent errors of constant variance.")]


def _changes(df: np.ndarray, sum_sq: np.ndarray, rss: np.ndarray, view: View) -> list[tuple[str, list[str]]]:
    named = ((view("Df"), df), (view("Sum of Sq"), sum_sq), (view("RSS"), rss))
    return [(header, r.sums(r.cells(values), view.digits or 5)) for header, values in named]


def steps(result: Steps, view: View) -> Document:
    if view.is_sas:
        return _sas_steps(result, view)
    document: Document = []
    for stage in result.stages:
        criterion = result.rule.criterion
        value = _headline(criterion, stage, view)
        title = view("Step:  {value}", value=value) if document else view("Start:  {value}", value=value)
        document += [title, Verbatim(r.wrapped(result.formula_at(stage))), ""]
        if not stage.stuck and stage.moves.df.all():
            document += _candidates(result, stage, view)
        document += [""] * (stage.taken is not None)
    return document


def _criterion_name(criterion: str, view: View) -> str:
    return view("Adj R2") if criterion == "adj_r_squared" else R_NAMES[criterion]


def _headline(criterion: str, stage: Stage, view: View) -> str:
    if criterion == "f":
        return f"{view('RSS')}={format_number(stage.rss)}"
    shown = round(float(stage.score), {"adj_r_squared": 4, "press": 300}.get(criterion, 2))
    return f"{_criterion_name(criterion, view)}={format_number(shown)}"


def _candidates(result: Steps, stage: Stage, view: View) -> Document:
    moves, criterion, digits = stage.moves, result.rule.criterion, view.digits or 5
    labels = [
        "<none>",
        *(f"{'+' if enters else '-'} {x}" for enters, x in zip(moves.entering, result.labels_at(stage))),
    ]
    scores = np.append(stage.score, stage.scores)
    keys = {"adj_r_squared": -scores, "f": np.append(0, np.where(moves.entering, 1 + stage.scores, -stage.scores))}
    first = 0 if stage.taken is None else stage.taken + 1
    order = np.lexsort([keys.get(criterion, scores), np.arange(len(scores)) != first])
    df, sum_sq, rss = np.append(np.nan, moves.df), np.append(np.nan, moves.sum_sq), np.append(stage.rss, moves.rss)
    columns, labels = _changes(df[order], sum_sq[order], rss[order], view), [labels[i] for i in order]
    if stage.f is None:
        return r.table(
            labels, [*columns, (_criterion_name(criterion, view), r.sums(r.cells(scores[order]), digits))], view
        )
    f = np.append(np.nan, stage.f)
    columns.append((view("F value"), r.statistics(r.cells(f[order]), digits)))
    return r.table(labels, columns, view, ("Pr(>F)", r.cells(scores[order])), digits=digits)


def _sas_steps(result: Steps, view: View) -> Document:
    frame, rule = result.to_frame().iloc[1:], result.rule
    titles = {
        "forward": view("Summary of Forward Selection"),
        "backward": view("Summary of Backward Elimination"),
        "both": view("Summary of Stepwise Selection"),
    }
    heading = Heading(titles[rule.direction], centred=True)
    if frame.empty:
        return [heading, "", view("No term entered or left the model.")]
    moved = [(view("Variable\nEntered"), "+", "backward"), (view("Variable\nRemoved"), "-", "forward")]
    names = [
        (h, frame["term"].where(frame["action"] == sign, "").tolist()) for h, sign, no in moved if rule.direction != no
    ]
    columns = [
        (view("Step"), [str(number) for number in frame.index]),
        *names,
        (view("Number\nVars In"), [str(size) for size in frame["size"]]),
        (view("Partial\nR-Square"), sas.fixed(frame["partial_r_squared"], 4)),
        (view("Model\nR-Square"), sas.fixed(frame["r_squared"], 4)),
        ("C(p)", sas.fixed(frame["cp"], 4)),
        (view("F Value"), sas.fixed(frame["f"], 2)),
        ("Pr > F", sas.p_values(frame["p"])),
    ]
    if rule.criterion == "press":
        columns.append(("PRESS", sas.plain(frame["score"])))
    elif rule.criterion not in ("f", "cp"):
        columns.append((SAS_NAMES.get(rule.criterion, view("Adjusted\nR-Square")), sas.fixed(frame["score"], 4)))
    return [heading, "", sas.table(columns, "r" + "l" * len(names))]


def subsets(result: Subsets[Any], view: View) -> Document:
    frame = result.to_frame()
    if view.is_sas:
        return _sas_subsets(frame[frame["size"] > 0], result.sort, view)
    places = frame.groupby("size")["rss"].rank(method="first").astype(int)
    labels = [f"{size} ({place})" if result.nbest > 1 else str(size) for size, place in zip(frame["size"], places)]
    digits = view.digits or 5
    columns = [
        (view("RSS"), r.sums(r.cells(frame["rss"]), digits)),
        ("R2", rounded(frame["r_squared"], digits - 1)),
        (view("Adj R2"), rounded(frame["adj_r_squared"], digits - 1)),
        *((R_NAMES[name], rounded(frame[name], digits - 3)) for name in ("cp", "aic", "bic")),
        ("Sawa", rounded(frame["sawa_bic"], digits - 3)),
        (view("Posterior"), rounded(frame["posterior"], digits - 1)),
        (view("Terms"), [" + ".join(terms) or "<none>" for terms in frame["terms"]]),
    ]
    headers, cells = [view("Size"), *(header for header, _ in columns)], [labels, *(column for _, column in columns)]
    return [
        Heading(view("Best subsets by exhaustive search")),
        "",
        view("Response: {name}", name=result.origin.response_name),
        Grid(headers, cells, "l" + "r" * (len(columns) - 1) + "l"),
        "",
        view("AIC and BIC (Schwarz's) are on the scale of extractAIC; Sawa is Sawa's BIC."),
        view("Posterior probabilities come from BIC, and sum to 1 over these {count} models.", count=len(frame)),
    ]


def rounded(values: Iterable[float], decimals: int) -> list[str]:
    return ["NA" if math.isnan(value) else f"{round(value, decimals) + 0.0:.{max(decimals, 0)}f}" for value in values]


def _sas_subsets(frame: pd.DataFrame, sort: str, view: View) -> Document:
    titles = {"adj_r_squared": view("Adjusted R-Square Selection Method"), "cp": view("C(p) Selection Method")}
    shown = ["adj_r_squared", "r_squared", "aic", "sawa_bic"]
    if sort != "adj_r_squared":
        shown = ["r_squared", "adj_r_squared", "cp", "aic", "sawa_bic", "bic"]
    headers = SAS_NAMES | {"r_squared": view("R-Square"), "adj_r_squared": view("Adjusted\nR-Square")}
    columns = [
        (view("Number in\nModel"), [str(size) for size in frame["size"]]),
        *((headers[name], sas.fixed(frame[name], 4)) for name in shown),
        (view("Variables in Model"), [" ".join(terms) for terms in frame["terms"]]),
    ]
    heading = Heading(titles.get(sort, view("R-Square Selection Method")), centred=True)
    note = view("BIC is Sawa's criterion. Schwarz's is called SBC.")
    return [heading, "", sas.table(columns, "r" * (len(columns) - 1) + "l"), "", note]
