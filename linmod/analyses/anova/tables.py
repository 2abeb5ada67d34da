"""The layouts of analysis of variance tables."""

import numpy as np

from linmod.analyses import layouts, notes
from linmod.analyses.anova.numbers import NestedTests, TermTests
from linmod.output import Column, Document, Heading, Phrase, View, grid, heading, kinds, r, table


def by_term(result: TermTests, view: View) -> Document:
    fit = result.fit
    if view.is_sas:
        body = [*layouts.procedure(view("The GLM Procedure"), fit.blueprint.spec, view), *sas_terms([result], view)]
    else:
        title = view("Anova Table (Type {type} tests)", type="I" * result.type)
        title = view("Analysis of Variance Table") if result.type == 1 else title
        body = [*heading(view, title), view("Response: {name}", name=fit.response_name), *_r_terms(result, view)]
    if result.errors:
        body += ["", *(notes.other_error(term, error, view) for term, error in result.errors.items())]
    return body + notes.absorbed(fit, view) + notes.covariance_used(fit, view)


def _r_terms(result: TermTests, view: View) -> Document:
    covariance = result.fit.covariance
    error_ss, error_ms = covariance.error_term
    columns = [Column(layouts.DF, [*result.df.tolist(), covariance.df], kinds.DF)]
    if result.by_sums:
        sums = Column(view("Sum Sq"), [*r.cells(result.sum_sq), error_ss], kinds.SUM_SQ)
        means = Column(view("Mean Sq"), [*result.mean_sq.tolist(), error_ms], kinds.SUM_SQ)
        columns = [*columns, sums, means] if result.type == 1 else [sums, *columns]
    # R prints NaN where a sequential test has no answer, and car a blank.
    f, p = ([*(column.tolist() if result.type == 1 else r.cells(column)), None] for column in (result.f, result.p))
    return table(view, Column("", [*result.terms, view("Residuals")]), *columns, *layouts.f_test(f, p))


def sas_terms(results: list[TermTests], view: View) -> Document:
    """Several types of one model, with the same decimals. An aliased term has its line too, with 0 df."""
    terms, by_sums = results[0].fit.terms, results[0].by_sums

    def stacked(name: str, absent: float) -> list[float]:
        tables = [dict(zip(result.terms, getattr(result, name).tolist())) for result in results]
        return [values.get(label, absent) for values in tables for label in terms.labels]

    df = stacked("df", 0)
    columns = [Column(layouts.SOURCE, ["*".join(term) for term in terms.terms] * len(results))]
    columns.append(Column(layouts.DF, df, kinds.DF))
    if by_sums:
        columns.append(Column("", layouts.sas_sums(df, stacked("sum_sq", 0)), kinds.SHARED_SUM_SQ))
        columns.append(Column(view("Mean Square"), stacked("mean_sq", np.nan), kinds.SHARED_SUM_SQ))
    whole = grid(view, *columns, *layouts.f_test(stacked("f", np.nan), stacked("p", np.nan)))
    document: Document = []
    for i, result in enumerate(results):
        numeral, count = "I" * result.type, len(terms.terms)
        if not by_sums:
            document += ["", Heading(view("Type {type} Wald Tests", type=numeral), centred=True)]
        headers = [header or view("Type {type} SS", type=numeral) for header in whole.headers]
        document += ["", whole.rows(i * count, (i + 1) * count)._replace(headers=headers)]
    return document[1:]


def nested(result: NestedTests, view: View) -> Document:
    fits = result.fits
    document = layouts.models(notes.nested_title(result.errors[0], view), [fit.terms for fit in fits], view)
    columns = [
        Column(Phrase("", "Model"), range(1, len(fits) + 1)),
        Column(Phrase("Res.Df", "Error DF"), result.res_df, kinds.DF),
        Column(layouts.DF, r.cells(result.df), kinds.DF),
    ]
    if result.by_sums:
        columns.insert(2, Column(Phrase("RSS", "Error SS"), result.rss, kinds.SUM_SQ))
        columns.append(Column(layouts.SUM_OF_SQ, r.cells(result.sum_sq), kinds.SUM_SQ))
    columns += layouts.f_test(r.cells(result.f), r.cells(result.p), Phrase("F", "F Value"))
    return [*document, *[""] * view.is_sas, *table(view, *columns)]
