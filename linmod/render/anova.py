"""The layouts of analysis of variance tables."""

from typing import TYPE_CHECKING

from linmod.output import Document, Heading, Verbatim, View, r, sas
from linmod.render.summary import robust_note

if TYPE_CHECKING:
    from linmod.inference.anova import AnovaTable, NestedAnova


def by_term(result: AnovaTable, view: View) -> Document:
    fit, digits, numeral = result.fit, view.digits or 5, "I" * result.type
    if view.is_sas:
        return [
            *sas.titles(view("The GLM Procedure"), fit.blueprint.spec, view),
            *sas_terms([result], view),
            *robust_note(fit, view),
        ]
    df = (view("Df"), r.sums([*result.df.tolist(), fit.covariance.df], digits))
    sum_sq = (view("Sum Sq"), r.sums([*r.cells(result.sum_sq), fit.rss], digits))
    if result.type == 1:
        title, f, p = view("Analysis of Variance Table"), result.f.tolist(), result.p.tolist()
        columns = [df, sum_sq, (view("Mean Sq"), r.sums([*result.mean_sq.tolist(), fit.mse], digits))]
    else:
        title, f, p = view("Anova Table (Type {type} tests)", type=numeral), r.cells(result.f), r.cells(result.p)
        columns = [sum_sq, df] if fit.covariance.is_classical else [df]
    columns.append((view("F value"), r.statistics([*f, None], digits)))
    table = r.table([*result.terms, view("Residuals")], columns, view, ("Pr(>F)", [*p, None]), digits=digits)
    return [Heading(title), "", view("Response: {name}", name=fit.response_name), *table, *robust_note(fit, view)]


def sas_terms(results: list[AnovaTable], view: View) -> Document:
    """Several types of one model, with the same decimals."""
    shown = iter(sas.significant(value for result in results for value in (*result.sum_sq, *result.mean_sq)))
    document: Document = []
    for result in results:
        names = {":".join(term): "*".join(term) for term in result.fit.terms.terms}
        sums = [
            (view("Type {type} SS", type="I" * result.type), [next(shown) for _ in result.terms]),
            (view("Mean Square"), [next(shown) for _ in result.terms]),
        ]
        columns = [
            (view("Source"), [names[term] for term in result.terms]),
            (view("DF"), sas.fixed(result.df, 0)),
            *(sums if result.fit.covariance.is_classical else []),
            (view("F Value"), sas.fixed(result.f, 2)),
            ("Pr > F", sas.p_values(result.p)),
        ]
        if not result.fit.covariance.is_classical:
            document += ["", Heading(view("Type {type} Wald Tests", type="I" * result.type), centred=True)]
        document += ["", sas.table(columns)]
    return document[1:]


def nested(result: NestedAnova, view: View) -> Document:
    count = len(result.fits)
    models = [
        Verbatim(view("Model {number}: {formula}", number=str(i).rjust(len(str(count))), formula=r.wrapped(text)))
        for i, text in enumerate((fit.terms.text for fit in result.fits), 1)
    ]
    table = (_sas_nested if view.is_sas else _r_nested)(result, [str(i + 1) for i in range(count)], view)
    if result.covariance:
        return [Heading(view("Wald tests, robust covariance: {name}", name=result.covariance)), "", *models, *table]
    return [Heading(view("Analysis of Variance Table")), "", *models, *table]


def _r_nested(result: NestedAnova, labels: list[str], view: View) -> Document:
    digits = view.digits or 5
    columns = [
        (view("Res.Df"), r.sums(result.res_df.tolist(), digits)),
        (view("RSS"), r.sums(result.rss.tolist(), digits)),
        (view("Df"), r.sums(r.cells(result.df), digits)),
        (view("Sum of Sq"), r.sums(r.cells(result.sum_sq), digits)),
        ("F", r.statistics(r.cells(result.f), digits)),
    ]
    columns = columns[::2] if result.covariance else columns
    return r.table(labels, columns, view, ("Pr(>F)", r.cells(result.p)), digits=digits)


def _sas_nested(result: NestedAnova, labels: list[str], view: View) -> Document:
    columns = [
        (view("Error DF"), sas.fixed(result.res_df, 0)),
        (view("Error SS"), sas.significant(result.rss)),
        (view("DF"), sas.fixed(r.cells(result.df), 0)),
        (view("Sum of\nSquares"), sas.significant(r.cells(result.sum_sq))),
        (view("F Value"), sas.fixed(r.cells(result.f), 2)),
    ]
    columns = columns[::2] if result.covariance else columns
    return ["", sas.table([(view("Model"), labels), *columns, ("Pr > F", sas.p_values(r.cells(result.p)))])]
