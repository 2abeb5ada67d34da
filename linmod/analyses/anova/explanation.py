"""The layout of what an analysis of variance tests."""

import math

from linmod.analyses import notes
from linmod.analyses.anova.hypotheses import ModelPair, ModelPairs
from linmod.analyses.explain.symbols import curve_note, equation, mean_sum, signed_sum
from linmod.analyses.verdicts.tables import conclusion, number
from linmod.output import Document, Heading, Verbatim, View, prose

MOST_CONSTRAINTS = 12


def constraints(row: ModelPair, view: View) -> list[str]:
    sums = [mean_sum(means, slopes, view) for means, slopes in row.means]
    names = view.names(row.error.blueprint.names)
    for weights in [] if row.coefficients is None else row.coefficients.tolist():
        sums.append(signed_sum([(w, f"β[{name}]") for w, name in zip(weights, names) if w], view))
    return [f"{text} = 0" for text in sums]


def null(row: ModelPair, view: View) -> str:
    listed = "; ".join(constraints(row, view))
    return view("{formula} with {constraints}", formula=row.null, constraints=listed) if listed else row.null


def hypotheses(result: ModelPairs, alpha: float, view: View) -> Document:
    document: Document = [Heading(view("What each F tests")), prose(_principle(result.type, view))]
    for row, f, p in zip(result.rows, result.f.tolist(), result.p.tolist()):
        label = view("Row {number}", number=row.label) if result.type is None else str(row.label)
        document += ["", Heading(label), *_comparison(row, view)]
        if row.df and not math.isnan(p):
            observed = view("Here {value}.", value=f"F = {number(f, view)}")
            document += [observed, conclusion(p, alpha, view)]
    if any(row.means for row in result.rows):
        document += ["", prose(view("μ is the mean of the response. A dot is the unweighted mean over the levels."))]
    document += map(prose, curve_note((x for row in result.rows for _, slopes in row.means for x in slopes), view))
    if any(
        row.error.dropped or row.error.blueprint.spec.weights or row.error.blueprint.spec.subset for row in result.rows
    ):
        document += ["", prose(view("Every model here is fitted to the same rows, with the same weights."))]
    if result.by_sums and any(row.df and not row.own_error for row in result.rows):
        note = view("Where H1 is not the model that gives the error, F differs from that of anova(H0, H1).")
        document += ["", prose(note)]
    return document


def _principle(kind: int | None, view: View) -> str:
    return {
        None: view("Each model is compared with the one before it."),
        1: view("Type I: each term is added to the terms before it, so their order matters."),
        2: view("Type II: each term is added to all the terms that do not contain it."),
        3: view("Type III: each term is tested within the full model."),
    }[kind]


def _comparison(row: ModelPair, view: View) -> Document:
    if not row.df:
        return [view("Nothing is tested: H0 and H1 would be the same model.")]
    listed = constraints(row, view)
    listed = listed if len(listed) <= MOST_CONSTRAINTS else [*listed[: MOST_CONSTRAINTS - 1], "…"]
    h0 = view("H0: {formula} with", formula=row.null) if listed else view("H0: {formula}", formula=row.null)
    return [
        prose(h0),
        *(Verbatim(equation(line)) for line in listed),
        prose(view("H1: {formula}", formula=row.alternative)),
        prose(notes.f_error(row.error, row.df, row.error_model, view)),
    ]
