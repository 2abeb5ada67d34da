"""The layouts of single-term tables, stepwise searches and best subsets."""

import numpy as np
import pandas as pd

from linmod.analyses import layouts, notes
from linmod.analyses.selection.by_prediction import ScoredSearch
from linmod.analyses.selection.moves import TermChanges
from linmod.analyses.selection.stepwise import Rule, Stage, StepSearch
from linmod.analyses.selection.subsets import SubsetSearch
from linmod.digits import format_number
from linmod.fit import CRITERIA
from linmod.output import Column, Document, Verbatim, View, grid, heading, kinds, r, table, titled


def single_terms(result: TermChanges, view: View) -> Document:
    title = view("Single term additions") if result.adding else view("Single term deletions")
    found = result.columns
    columns = [
        Column(layouts.SOURCE, [view("<none>"), *result.terms]),
        *_changes(found["df"], found["sum_sq"], found["rss"]),
        Column(CRITERIA["aic"].label, found["aic"], kinds.CRITERION),
        *layouts.f_test(r.cells(found["f"]), r.cells(found["p"])),
    ]
    opening = [
        *heading(view, title),
        view("Model:"),
        Verbatim(r.wrapped(result.origin.terms.text)),
        *[""] * view.is_sas,
    ]
    return [*opening, *table(view, *columns), *notes.covariance_used(result.origin, view)]


def _changes(df: np.ndarray, sum_sq: np.ndarray, rss: np.ndarray) -> list[Column]:
    return [
        Column(layouts.DF, r.cells(df), kinds.DF),
        Column(layouts.SUM_OF_SQ, r.cells(sum_sq), kinds.SHARED_SUM_SQ),
        Column(CRITERIA["rss"].label, r.cells(rss), kinds.SHARED_SUM_SQ),
    ]


def steps(result: StepSearch, history: pd.DataFrame | None, view: View) -> Document:
    """SAS prints the `history` of the moves taken, and R every move that was weighed."""
    note = notes.covariance_used if result.rule.criterion == "f" else notes.covariance_unused
    if history is not None:
        return _sas_steps(history.iloc[1:], result.rule, view) + note(result.origin, view)
    document: Document = []
    for stage in result.stages:
        value = _headline(result.rule.criterion, stage, view)
        title = view("Step:  {value}", value=value) if document else view("Start:  {value}", value=value)
        document += [title, Verbatim(r.wrapped(result.formula_at(stage))), ""]
        if not stage.stuck and stage.moves.df.all():
            document += _candidates(result, stage, view)
        document += [""] * (stage.taken is not None)
    return document + note(result.origin, view)


def _headline(criterion: str, stage: Stage, view: View) -> str:
    if criterion == "f":
        return f"{view('RSS')}={view.number(format_number(stage.rss))}"
    shown = round(float(stage.score), {"adj_r_squared": 4, "press": 300}.get(criterion, 2))
    return f"{view(CRITERIA[criterion].label)}={view.number(format_number(shown))}"


def _candidates(result: StepSearch, stage: Stage, view: View) -> Document:
    moves, criterion = stage.moves, result.rule.criterion
    signed = (f"{'+' if enters else '-'} {term}" for enters, term in zip(moves.entering, result.labels_at(stage)))
    labels = np.array([view("<none>"), *signed], dtype=object)
    scores = np.append(stage.score, stage.scores)
    if stage.f is None:
        keys = scores * CRITERIA[criterion].sign
    else:
        of_moves = np.where(moves.entering, 1 + stage.scores, -stage.scores)
        keys = np.append(0, of_moves)
    first = 0 if stage.taken is None else stage.taken + 1
    order = np.lexsort([keys, np.arange(len(scores)) != first])

    changes = np.append(np.nan, moves.df), np.append(np.nan, moves.sum_sq), np.append(stage.rss, moves.rss)
    columns = [Column("", labels[order]), *_changes(*(values[order] for values in changes))]
    if stage.f is None:
        return table(view, *columns, Column(CRITERIA[criterion].label, scores[order], kinds.CRITERION))
    return table(view, *columns, *layouts.f_test(r.cells(np.append(np.nan, stage.f)[order]), r.cells(scores[order])))


def _sas_steps(moves: pd.DataFrame, rule: Rule, view: View) -> Document:
    title = {
        "forward": view("Summary of Forward Selection"),
        "backward": view("Summary of Backward Elimination"),
        "both": view("Summary of Stepwise Selection"),
    }[rule.direction]
    if moves.empty:
        return [*heading(view, title), view("No term entered or left the model.")]
    entered = Column(view("Variable\nEntered"), moves["term"].where(moves["action"] == "+", ""))
    removed = Column(view("Variable\nRemoved"), moves["term"].where(moves["action"] == "-", ""))
    columns = [
        Column(view("Step"), moves.index, kinds.TEXT),
        *{"forward": [entered], "backward": [removed], "both": [entered, removed]}[rule.direction],
        Column(view("Number\nVars In"), moves["size"], kinds.TEXT),
        Column(view("Partial\nR-Square"), moves["partial_r_squared"], kinds.SHARE),
        Column(view("Model\nR-Square"), moves["r_squared"], kinds.SHARE),
        *_criteria(moves, kinds.CRITERION, "cp"),
        *layouts.f_test(moves["f"], moves["p"]),
    ]
    if rule.criterion not in ("f", "cp"):
        kind = kinds.PLAIN if rule.criterion == "press" else kinds.CRITERION
        columns.append(Column(CRITERIA[rule.criterion].label, moves["score"], kind))
    return [*heading(view, title), grid(view, *columns)]


def subsets(result: SubsetSearch, view: View) -> Document:
    frame = result.to_frame()
    body = _sas_subsets(frame[frame["size"] > 0], result.sort, view) if view.is_sas else _r_subsets(result, frame, view)
    return body + notes.covariance_unused(result.origin, view)


def _criteria(frame: pd.DataFrame, kind: kinds.Kind, *names: str) -> list[Column]:
    return [Column(CRITERIA[name].label, frame[name], kind) for name in names]


def _sizes(result: SubsetSearch, frame: pd.DataFrame, view: View) -> Column:
    places = frame.groupby("size")["rss"].rank(method="first").astype(int)
    labels = [f"{size} ({place})" if result.nbest > 1 else size for size, place in zip(frame["size"], places)]
    return Column(view("Size"), labels)


def _terms(frame: pd.DataFrame, view: View) -> Column:
    return Column(view("Terms"), [" + ".join(terms) or view("<none>") for terms in frame["terms"]])


def _r_subsets(result: SubsetSearch, frame: pd.DataFrame, view: View) -> Document:
    columns = [
        _sizes(result, frame, view),
        *_criteria(frame, kinds.SUM_SQ, "rss"),
        *_criteria(frame, kinds.score(1), "r_squared", "adj_r_squared"),
        *_criteria(frame, kinds.score(3), "cp", "aic", "bic"),
        Column("Sawa", frame["sawa_bic"], kinds.score(3)),
        *_criteria(frame, kinds.score(1), "posterior"),
        _terms(frame, view),
    ]
    return [
        *heading(view, view("Best subsets by exhaustive search")),
        view("Response: {name}", name=result.origin.response_name),
        grid(view, *columns),
        "",
        view("AIC and BIC (Schwarz's) are on the scale of extractAIC; Sawa is Sawa's BIC."),
        notes.posterior(len(frame), view),
    ]


def _sas_subsets(frame: pd.DataFrame, sort: str, view: View) -> Document:
    titles = {"adj_r_squared": view("Adjusted R-Square Selection Method"), "cp": view("C(p) Selection Method")}
    shown = ["adj_r_squared", "r_squared", "aic", "sawa_bic"]
    if sort != "adj_r_squared":
        shown = ["r_squared", "adj_r_squared", "cp", "aic", "sawa_bic", "bic"]
    columns = [
        Column(view("Number in\nModel"), frame["size"], kinds.TEXT),
        *_criteria(frame, kinds.CRITERION, *shown),
        Column(view("Variables in Model"), map(" ".join, frame["terms"])),
    ]
    note = view("BIC is Sawa's criterion. Schwarz's is called SBC.")
    return [*titled(view, titles.get(sort, view("R-Square Selection Method")), *columns), note]


def scored_subsets(result: ScoredSearch, view: View) -> Document:
    frame, criterion = result.to_frame(), result.scoring.criterion
    if result.scoring.repeats_search:  # only the best of each size has a score
        frame = frame[frame["score"].notna()]
    header = {"press": view(CRITERIA["press"].label), "validation": view("Validation MSE")}.get(criterion)
    columns = [_sizes(result, frame, view), *_criteria(frame, kinds.SUM_SQ, "rss")]
    columns.append(Column(header or view("CV MSE"), frame["score"], kinds.ESTIMATE))
    if "std_error" in frame:
        columns.append(Column(view("Std. Error"), frame["std_error"], kinds.ESTIMATE))
    columns += [Column("", np.where(frame["chosen"], "*", ""), kinds.TEXT), _terms(frame, view)]
    star = view("* Optimal Value Of Criterion")
    if criterion == "1se":
        star = view("* Simplest Model Within One Standard Error")
    return [
        *heading(view, view("Best subsets by their error of prediction")),
        view("Response: {name}", name=result.origin.response_name),
        grid(view, *columns),
        "",
        star,
        *_what_is_held_fixed(result, view),
    ]


def _what_is_held_fixed(result: ScoredSearch, view: View) -> Document:
    if result.scoring.criterion == "validation":
        return [view("These rows chose the subset, so its error needs other rows, such as a test set.")]
    if not result.scoring.repeats_search:
        return [view("The subsets were found on all the rows and are held fixed, which flatters them.")]
    lines: Document = [
        view("The search is repeated in each of {count} folds: an error is that of a size.", count=result.folds),
        view("The terms shown are the best of that size on all the rows."),
    ]
    if result.origin.search is not None:
        lines.append(view("The terms on offer come from an earlier search, which is not repeated."))
    return lines
