"""The layouts of PROC GLM, PROC REG, PROC CORR and the listing of predictions."""

from typing import TYPE_CHECKING

import numpy as np

from linmod.output import Document, Grid, Heading, View, sas
from linmod.render.anova import sas_terms
from linmod.render.columns import adjustment_notes
from linmod.render.summary import notes, robust_note

if TYPE_CHECKING:
    from linmod.inference.correlations import Correlations
    from linmod.inference.predict import Listing
    from linmod.inference.procedures import Glm
    from linmod.inference.summary import Summary


def glm(result: Summary, view: View) -> Document:
    fit = result.fit
    line = [
        (view("R-Square"), sas.fixed([fit.r_squared], 6)),
        (view("Coeff Var"), sas.significant([result.variation], 7)),
        (view("Root MSE"), sas.significant([fit.sigma], 7)),
        (view("{name} Mean", name=fit.response_name), sas.significant([result.mean], 7)),
    ]
    document = [*sas.titles(view("The GLM Procedure"), fit.blueprint.spec, view), _overall(result, view, glm=True), ""]
    document += [sas.table(line, "r"), "", *sas_terms(result.glm.tables, view), "", _solution(result.glm, view)]
    return document + _notes(result, view, singular=bool(result.glm.biased.any()))


def _solution(solution: Glm, view: View) -> Grid:
    estimates = sas.denoised(solution.estimate, solution.std_error)
    error = solution.std_error[np.argmax(np.abs(estimates))] if estimates else 0.0
    columns = [
        (view("Parameter"), [name or view("Intercept") for name in solution.names]),
        (view("Estimate"), sas.significant(estimates, noise=0, error=error)),
        ("", ["B" if flag else "" for flag in solution.biased]),
        (view("Standard\nError"), sas.significant(solution.std_error, noise=0)),
        (view("t Value"), sas.fixed(solution.t, 2)),
        ("Pr > |t|", sas.p_values(solution.p)),
    ]
    return sas.table(columns, "lrl")


def reg(result: Summary, view: View) -> Document:
    fit, aliased = result.fit, result.fit.solution.aliased
    statistics = [
        [view("Root MSE"), view("Dependent Mean"), view("Coeff Var")],
        sas.plain([fit.sigma, result.mean, result.variation]),
        [view("R-Square"), view("Adj R-Sq"), ""],
        sas.fixed([fit.r_squared, fit.adj_r_squared, None], 4),
    ]
    biased = result.glm.biased if aliased.any() else aliased
    estimates = sas.plain(np.where(aliased, 0.0, fit.solution.coef))
    columns = [
        (view("Variable"), [view("Intercept")] * fit.terms.intercept + fit.blueprint.names[fit.terms.intercept :]),
        (view("DF"), ["0" if gone else "B" if flag else "1" for gone, flag in zip(aliased, biased)]),
        (view("Parameter\nEstimate"), ["0" if gone else cell for gone, cell in zip(aliased, estimates)]),
        (view("Standard\nError"), sas.plain(fit.std_errors)),
        (view("t Value"), sas.fixed(result.t, 2)),
        ("Pr > |t|", sas.p_values(result.p)),
        (view("Variance\nInflation"), [sas.plain([value])[0] if value else "0" for value in result.inflation]),
    ]
    document = [
        *sas.titles(view("The REG Procedure"), fit.blueprint.spec, view),
        Heading(view("Analysis of Variance"), centred=True),
    ]
    document += ["", _overall(result, view, glm=False), "", sas.table([("", cells) for cells in statistics], "lrlr")]
    document += ["", Heading(view("Parameter Estimates"), centred=True), "", sas.table(columns)]
    return document + _notes(result, view, singular=bool(aliased.any()))


def _overall(result: Summary, view: View, *, glm: bool) -> Grid:
    fit = result.fit
    df, sum_sq = (fit.df_model, fit.df_residual), (fit.model_ss, fit.rss)
    return sas.overall_anova(df, sum_sq, result.f, result.f_p, view, intercept=fit.terms.intercept, glm=glm)


def _notes(result: Summary, view: View, *, singular: bool) -> Document:
    fit = result.fit
    document: Document = []
    if singular:
        document += ["", view("NOTE: X'X is singular, so these estimates come from a generalized inverse.")]
        document.append(view("      A 'B' marks an estimate that would change under another constraint."))
    if not fit.terms.intercept:
        document += ["", view("NOTE: The model has no intercept, so R-Square is measured about zero, not the mean.")]
    if fit.dropped:
        document += [
            "",
            view("Observations used: {used}. With missing values: {lost}.", used=fit.nobs, lost=fit.dropped),
        ]
    document += notes(result, view)
    if not fit.covariance.is_classical:
        document.append(view("Each F is a Wald test, not a ratio of mean squares. Type I has no robust meaning."))
    return document


def listing(result: Listing, view: View) -> Document:
    rows, percent = result.rows, f"{100 * result.level:g}"
    headers = {"observed": view("Observed"), "fit": view("Predicted"), "residual": view("Residual")}
    headers |= {"se_fit": view("Std Error\nMean Predict"), "lwr": "", "upr": ""}
    shown = sas.significant(rows.to_numpy().T.ravel().tolist(), error=result.fit.sigma / result.fit.nobs**0.5)
    cells = {name: shown[i * len(rows) : (i + 1) * len(rows)] for i, name in enumerate(rows)}
    # SAS counts from 1, so pandas' default index is replaced.
    labels = rows.index + 1 if result.numbered else rows.index
    columns = [(view("Observation"), list(map(str, labels))), ("", ["*" if flag else "" for flag in result.unused])]
    columns += [(headers[name], cells[name]) for name in rows if name not in ("lwr", "upr")]
    if "lwr" in rows:
        header = view("{level}% Confidence Limits for\nMean Predicted Value", level=percent)
        if result.interval == "prediction":
            header = view("{level}% Confidence Limits for\nIndividual Predicted Value", level=percent)
        width = max(map(len, cells["upr"]), default=0)
        columns.append((header, [f"{low}   {high:>{width}}" for low, high in zip(cells["lwr"], cells["upr"])]))
    star = ["", view("* Observation was not used in this analysis")] if result.unused.any() else []
    return [
        sas.table(columns, "rl"),
        *star,
        *adjustment_notes(result.adjust or "none", view),
        *robust_note(result.fit, view),
    ]


def correlations(result: Correlations, view: View) -> Document:
    names, simple = [str(name) for name in result.r.index], result.statistics
    headers = [view("Mean"), view("Std Dev"), view("Sum"), view("Minimum"), view("Maximum")]
    columns = [(view("Variable"), names), ("N", sas.fixed(simple["n"], 0))]
    columns += [(header, sas.plain(simple[name])) for header, name in zip(headers, simple.columns[1:])]
    document: Document = [Heading(view("The CORR Procedure"), centred=True), ""]
    document += [Heading(view("Simple Statistics"), centred=True), "", sas.table(columns), ""]
    counts = result.n.to_numpy()
    complete = counts.min() == counts.max()
    titles = [view("Pearson Correlation Coefficients"), view("Prob > |r| under H0: Rho=0")]
    titles.append(f"N = {counts.max()}" if complete else view("Number of Observations"))
    depth = 3 if complete else 4  # r, p, perhaps n, and a blank line
    columns = [("", [cell for name in names for cell in (name, "", "", "")[:depth]][:-1])]
    for j, name in enumerate(names):
        r, p = sas.fixed(result.r.iloc[j], 5), sas.p_values(result.p.iloc[j])
        p[j] = ""
        layers = [r, p, *([] if complete else [sas.fixed(counts[j], 0)]), [""] * len(names)]
        columns.append((name, [cell for cells in zip(*layers) for cell in cells][:-1]))
    return [*document, *(Heading(title, centred=True) for title in titles), "", sas.table(columns)]
