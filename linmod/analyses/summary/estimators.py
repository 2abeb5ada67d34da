"""What a summary says of `gls` and `rlm`, in place of R² and the sums of squares."""

import math

from linmod.analyses.summary.numbers import Coefficients
from linmod.digits import format_number
from linmod.fit import Fit
from linmod.fit.ar1 import Ar1
from linmod.fit.likelihood import information
from linmod.fit.m_estimator import MEstimator
from linmod.output import Document, Phrase, View, r
from linmod.solve.triangle import EPS

UNITS = {"months": Phrase("{count:month|months}"), "days": Phrase("{count:day|days}")}


def title(fit: Fit, view: View) -> str:
    return view("Generalized Least Squares") if isinstance(fit.estimator, Ar1) else view("Robust Regression")


def lines(result: Coefficients, view: View) -> Document:
    fit, digits = result.fit, view.digits or 4
    document: Document = []
    if isinstance(fit.estimator, Ar1):
        document += _autocorrelation(fit, fit.estimator, view)
    elif isinstance(fit.estimator, MEstimator):
        psi = view("Bisquare") if fit.estimator.psi == "bisquare" else "Huber"
        found = {"psi": psi, "k": f"{fit.estimator.k:g}", "steps": fit.estimator.steps}
        document.append(view("Weights: {psi}, k = {k}; converged in {steps} steps", **found))
    if fit.df_model:
        test = {"f": format_number(result.f, digits), "p": r.p_values(r.cells([result.f_p]), digits)[0]}
        test |= {"top": format_number(fit.df_model), "bottom": format_number(fit.covariance.df)}
        document.append(view("Wald F-statistic: {f} on {top} and {bottom} DF,  p-value: {p}", **test))
    return document


def _autocorrelation(fit: Fit, found: Ar1, view: View) -> Document:
    digits = view.digits or 4
    rho = format_number(found.rho, min(digits + int(-math.log10(max(1 - abs(found.rho), EPS))), 15))  # not rounded to 1
    document: Document = [
        view("AR(1) correlation: {rho} (series: {series}; gaps: {gaps})", rho=rho, series=found.series, gaps=found.gaps)
    ]
    if found.step:
        unit = view(UNITS[found.step.unit], count=found.step.length) if found.step.unit in UNITS else found.step.unit
        document.append(view("One step is {count} {unit}.", count=found.step.length, unit=unit))
    criteria = {name: f"{value:.{max(digits - 2, 1)}f}" for name, value in information(fit)._asdict().items()}
    method = view("REML") if found.likelihood == "reml" else view("ML")
    return [*document, view("Log-likelihood ({method}): {loglik},  AIC: {aic},  BIC: {bic}", method=method, **criteria)]
