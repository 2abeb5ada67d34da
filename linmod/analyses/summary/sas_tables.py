"""The layouts of PROC GLM, for a model that has factors, and of PROC REG."""

import textwrap
from functools import partial

import numpy as np

from linmod.analyses import layouts, notes
from linmod.analyses.anova.tables import sas_terms
from linmod.analyses.summary import estimators
from linmod.analyses.summary.numbers import Coefficients
from linmod.analyses.summary.r_tables import about_the_mean, closing_notes
from linmod.analyses.summary.sas_numbers import Glm
from linmod.fit import Fit
from linmod.output import Column, Document, View, grid, heading, kinds, sas, titled

MOST_LEVELS = 100  # that are listed for a factor


def summary(result: Coefficients, view: View) -> Document:
    fit = result.fit
    body = _glm(result, result.glm, view) if fit.blueprint.codings and result.glm else _reg(result, view)
    if result.glm and result.glm.biased.any():
        body += ["", view("NOTE: X'X is singular, so these estimates come from a generalized inverse.")]
        body.append(view("      A 'B' marks an estimate that would change under another constraint."))
    if not fit.terms.has_constant and not fit.estimator:
        body += ["", view("NOTE: The model has no intercept, so R-Square is measured about zero, not the mean.")]
    return body + about_the_mean(result, view) + closing_notes(fit, view) + notes.on_sas_tests(fit, view)


def _glm(result: Coefficients, solution: Glm, view: View) -> Document:
    fit = result.fit
    estimates = sas.denoised(solution.estimate, solution.std_error)
    error = solution.std_error[np.argmax(np.abs(estimates))] if estimates else 0.0
    parameters = [
        Column(view("Parameter"), [name or view("Intercept") for name in solution.names]),
        Column(view("Estimate"), estimates, kinds.alike(partial(sas.significant, noise=0, error=error))),
        Column("", ["B" if flag else "" for flag in solution.biased]),
        Column(view("Standard\nError"), solution.std_error, kinds.alike(partial(sas.significant, noise=0, most=8))),
        *_t_test(solution.t, solution.p, view),
    ]
    procedure = estimators.title(fit, view) if fit.estimator else view("The GLM Procedure")
    title, *variables = layouts.procedure(procedure, fit.blueprint.spec, view)
    document: Document = [
        title,
        "",
        *_class_levels(fit, view),
        *_observations(fit, view, missing=False),
        *variables[1:],
    ]
    document += _estimator(result, view) if fit.estimator else _glm_quality(result, view)
    return [*document, *sas_terms(solution.tables, view), "", grid(view, *parameters)]


def _glm_quality(result: Coefficients, view: View) -> Document:
    fit, seven_digits = result.fit, kinds.alike(partial(sas.significant, digits=7))
    quality = [
        Column(view("R-Square"), [fit.r_squared], kinds.fixed(6)),
        Column(view("Coeff Var"), [result.variation], seven_digits),
        Column(view("Root MSE"), [fit.sigma], seven_digits),
        Column(view("{name} Mean", name=fit.response_name), [result.mean], seven_digits),
    ]
    return [grid(view, *_overall(result, view, glm=True)), "", grid(view, *quality), ""]


def _estimator(result: Coefficients, view: View) -> Document:
    scale = view("Scale: {sigma}", sigma=sas.plain([result.fit.sigma])[0])
    return [scale, *estimators.lines(result, view), ""]


def _reg_quality(result: Coefficients, view: View) -> Document:
    fit = result.fit
    quality = [
        Column("", [view("Root MSE"), view("Dependent Mean"), view("Coeff Var")]),
        Column("", [fit.sigma, result.mean, result.variation], kinds.PLAIN),
        Column("", [view("R-Square"), view("Adj R-Sq"), ""]),
        Column("", [fit.r_squared, fit.adj_r_squared, None], kinds.fixed(4)),
    ]
    return [*titled(view, view("Analysis of Variance"), *_overall(result, view, glm=False)), grid(view, *quality), ""]


def _reg(result: Coefficients, view: View) -> Document:
    fit, aliased = result.fit, result.fit.solution.aliased
    biased = result.glm.biased if result.glm else aliased
    estimates = ["0" if gone else cell for gone, cell in zip(aliased, sas.plain(fit.solution.coef))]
    inflation = kinds.alike(lambda values: [sas.plain([value])[0] if value else "0" for value in values])
    parameters = [
        Column(
            view("Variable"), [view("Intercept")] * fit.terms.intercept + fit.blueprint.names[fit.terms.intercept :]
        ),
        Column(layouts.DF, np.where(aliased, "0", np.where(biased, "B", "1")), kinds.TEXT),
        Column(view("Parameter\nEstimate"), estimates, kinds.TEXT),
        Column(view("Standard\nError"), fit.std_errors, kinds.PLAIN),
        *_t_test(result.t, result.p, view),
        Column(view("Variance\nInflation"), result.inflation, inflation),
    ]
    procedure = estimators.title(fit, view) if fit.estimator else view("The REG Procedure")
    document = layouts.procedure(procedure, fit.blueprint.spec, view)
    document += _observations(fit, view, missing=fit.dropped > 0)
    document += _estimator(result, view) if fit.estimator else _reg_quality(result, view)
    return [*document, *heading(view, view("Parameter Estimates")), grid(view, *parameters)]


def _class_levels(fit: Fit, view: View) -> Document:
    """A long list of levels goes on over several lines."""
    lines = []
    for label, coding in fit.blueprint.codings.items():
        levels = coding.levels if len(coding.levels) <= MOST_LEVELS else [*coding.levels[:MOST_LEVELS], "…"]
        first, *more = textwrap.wrap(" ".join(levels), 60, break_long_words=False, break_on_hyphens=False)
        lines += [(label, len(coding.levels), first), *(("", "", values) for values in more)]
    classes, counts, values = zip(*lines)
    columns = Column(view("Class"), classes), Column(view("Levels"), counts, kinds.TEXT), Column(view("Values"), values)
    return titled(view, view("Class Level Information"), *columns)


def _observations(fit: Fit, view: View, *, missing: bool) -> Document:
    counts = {
        view("Number of Observations Read"): fit.nobs + fit.weightless + fit.dropped,
        view("Number of Observations Used"): fit.nobs,
    }
    if missing:
        counts[view("Number of Observations with Missing Values")] = fit.dropped
    return [grid(view, Column("", list(counts)), Column("", list(counts.values()), kinds.TEXT)), ""]


def _t_test(t: np.ndarray, p: np.ndarray, view: View) -> list[Column]:
    return [Column(view("t Value"), t, kinds.T), Column("Pr > |t|", p, kinds.P_OF_T)]


def _overall(result: Coefficients, view: View, *, glm: bool) -> list[Column]:
    fit = result.fit
    df, sum_sq = (fit.df_model, fit.df_residual), (fit.model_ss, fit.rss)
    f, p = result.of_model
    columns = layouts.overall_anova(df, sum_sq, f, view, intercept=fit.terms.has_constant, glm=glm)
    return [*columns, Column("Pr > F", [p, None, None], kinds.P_OF_F)]
