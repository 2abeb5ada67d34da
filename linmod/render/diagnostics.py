"""The layouts of outliers, collinearity, aliases, lack of fit and effect sizes."""

from typing import TYPE_CHECKING

from linmod.output import Document, Heading, Verbatim, View, r, sas
from linmod.render.columns import Column, cells, few, table
from linmod.render.old import robust_note
from linmod.render.selection import classical_note

if TYPE_CHECKING:
    from linmod.diagnostics.collinearity import Aliases, Collinearity
    from linmod.diagnostics.influence import Outliers
    from linmod.diagnostics.lack_of_fit import LackOfFit
    from linmod.diagnostics.sizes import EffectSizes, Standardized

MOST_OUTLIERS = 10


def outliers(result: Outliers, view: View) -> Document:
    rows = result.to_frame()[:MOST_OUTLIERS]
    columns: list[Column] = [
        ("rstudent", cells("statistic", rows["studentized"], view)),
        (view("unadjusted p-value"), cells("p", rows["p"], view)),
        (view("Bonferroni p"), cells("p", rows["bonferroni"], view)),
    ]
    document = table("", list(map(str, rows.index)), columns, view, view("Observation"))
    if not (rows["bonferroni"] < result.alpha).any():
        none = view("No Studentized residuals with Bonferroni p < {alpha}", alpha=result.alpha)
        document = [none, view("Largest |rstudent|:"), *document]
    if len(result.p) > len(rows):
        document.append(view("These are the largest of {count} outliers. to_frame() has all.", count=len(result.p)))
    return document + classical_note(result.fit, view)


def collinearity(result: Collinearity, view: View) -> Document:
    columns: list[Column] = [
        (view("Eigenvalue"), cells("value", result.eigenvalues, view)),
        (view("Condition Index"), cells("value", result.condition_indices, view)),
    ]
    columns += [(name, cells("share", shares, view)) for name, shares in result.proportions.items()]
    title = view("Collinearity Diagnostics")
    if result.centred:
        title = view("Collinearity Diagnostics (intercept adjusted)")
    document = table(title, list(map(str, result.proportions.index)), columns, view, view("Number"))
    document += ["", view("Under each coefficient: the proportion of its variance that comes from each eigenvalue.")]
    if result.aliased:
        document.append(view("Aliased columns are left out: {names}.", names=few(result.aliased)))
    return document


def aliases(result: Aliases, view: View) -> Document:
    document: Document = [Heading(view("Model :")), Verbatim(r.wrapped(result.formula)), ""]
    if not len(result.relations):
        return [*document, view("No column is aliased.")]
    return [*document, Heading(view("Complete :")), *map(Verbatim, result.equations)]


def lack_of_fit(result: LackOfFit, view: View) -> Document:
    frame, digits = result.to_frame(), view.digits or 5
    labels = [view("Lack of fit"), view("Larger model") if result.larger else view("Pure error"), view("Residuals")]
    f, p = [result.statistic, None, None], [result.p, None, None]
    if view.is_sas:
        columns = [(view("Source"), labels), (view("DF"), sas.fixed(result.df, 0))]
        columns += [(view("Sum of\nSquares"), sas.plain(result.sum_sq))]
        columns += [(view("Mean\nSquare"), sas.plain(frame["mean_sq"])), (view("F Value"), sas.fixed(f, 2))]
        body: Document = [sas.table([*columns, ("Pr > F", sas.p_values(p))])]
    else:
        sums = {view("Df"): "df", view("Sum Sq"): "sum_sq", view("Mean Sq"): "mean_sq"}
        columns = [(header, r.sums(r.cells(frame[name]), digits)) for header, name in sums.items()]
        body = r.table(labels, [*columns, (view("F value"), r.statistics(f, digits))], view, ("Pr(>F)", p))
    models: Document = [Verbatim(view("Model: {formula}", formula=r.wrapped(result.fit.terms.text)))]
    if result.larger:
        models.append(Verbatim(view("Larger model: {formula}", formula=r.wrapped(result.larger))))
    return [Heading(view("Lack of Fit Test")), "", *models, *body, *classical_note(result.fit, view)]


def standardized(result: Standardized, view: View) -> Document:
    rows = result.rows
    headers = [view("Beta"), view("Std. Error"), view("lower.CL"), view("upper.CL")]
    columns: list[Column] = [(header, cells("share", rows[name], view)) for header, name in zip(headers, rows)]
    document = table(view("Standardized Coefficients"), list(rows.index), columns, view, view("Variable"))
    document += ["", view("Confidence level used: {level}", level=result.level)]
    if rows["beta"].isna().any():
        document.append(view("Aliased columns are left out: {names}.", names=few(rows.index[rows["beta"].isna()])))
    return document + robust_note(result.fit, view)


def effect_sizes(result: EffectSizes, view: View) -> Document:
    rows = result.rows
    headers = ["η²", view("Partial η²"), "ω²", view("Partial ω²"), view("Cohen's f")]
    columns: list[Column] = [(view("Df"), cells("count", rows["df"], view))]
    columns += [(header, cells("share", rows[name], view)) for header, name in zip(headers, rows.columns[1:])]
    title = view("Effect Sizes (Type {type} sums of squares)", type="I" * result.type)
    return table(title, list(rows.index), columns, view, view("Source")) + classical_note(result.fit, view)
