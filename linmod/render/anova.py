"""The layouts of analysis of variance tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from linmod.render import r
from linmod.render.document import Document, Heading, Verbatim, View

if TYPE_CHECKING:
    from linmod.inference.anova import AnovaTable, NestedAnova


def by_term(result: AnovaTable, view: View) -> Document:
    digits = view.digits or 5
    columns = [
        (view("Df"), r.sums([*result.df.tolist(), result.df_residual], digits)),
        (view("Sum Sq"), r.sums([*result.sum_sq.tolist(), result.rss], digits)),
        (view("Mean Sq"), r.sums([*result.mean_sq.tolist(), result.mse], digits)),
        (view("F value"), r.statistics([*result.f.tolist(), None], digits)),
    ]
    return [
        Heading(view("Analysis of Variance Table")),
        "",
        view("Response: {name}", name=result.response),
        *r.table(
            [*result.terms, view("Residuals")], columns, view, ("Pr(>F)", [*result.p.tolist(), None]), digits=digits
        ),
    ]


def nested(result: NestedAnova, view: View) -> Document:
    digits, count = view.digits or 5, len(result.formulas)
    columns = [
        (view("Res.Df"), r.sums(result.res_df.tolist(), digits)),
        (view("RSS"), r.sums(result.rss.tolist(), digits)),
        (view("Df"), r.sums(r.cells(result.df), digits)),
        (view("Sum of Sq"), r.sums(r.cells(result.sum_sq), digits)),
        ("F", r.statistics(r.cells(result.f), digits)),
    ]
    models = [
        Verbatim(view("Model {number}: {formula}", number=str(i).rjust(len(str(count))), formula=r.wrapped(formula)))
        for i, formula in enumerate(result.formulas, 1)
    ]
    labels = [str(i + 1) for i in range(count)]
    table = r.table(labels, columns, view, ("Pr(>F)", r.cells(result.p)), digits=digits)
    return [Heading(view("Analysis of Variance Table")), "", *models, *table]
