"""The sentences that several analyses print, and all those that depend on the kind of covariance."""

import math
from collections.abc import Sequence

from linmod.digits import format_number
from linmod.fit import Fit
from linmod.output import Document, View, few


def level(level: float, view: View) -> str:
    return view("Confidence level used: {level}", level=level)


def adjustment(adjust: str, view: View) -> Document:
    if adjust == "none":
        return []
    method = {"tukey": "Tukey-Kramer", "scheffe": "Scheffé"}.get(adjust, adjust.capitalize())
    note = view("Adjustment for multiple comparisons: {method}", method=method)
    return [note, view("Holm's method has no intervals: these are Bonferroni's.")] if adjust == "holm" else [note]


def posterior(count: int, view: View) -> str:
    return view("Posterior probabilities come from BIC, and sum to 1 over these {count} models.", count=count)


def aliased(names: Sequence[str], view: View) -> Document:
    return [view("Aliased columns are left out: {names}.", names=few(names))] if names else []


def covariance_used(fit: Fit, view: View) -> Document:
    covariance = fit.covariance
    if not covariance.name:
        return []
    lines = [view("Standard errors, tests and intervals use a robust covariance: {name}.", name=covariance.name)]
    if covariance.df != fit.df_residual:
        lines.append(view("They are on {df} degrees of freedom, one less than the clusters.", df=covariance.df))
    if any(map(math.isnan, fit.std_errors[fit.solution.kept])):
        lines.append(view("It gives no error where the residuals show no variance, as with a dummy for each cluster."))
    return ["", *lines]


def covariance_unused(fit: Fit, view: View) -> Document:
    return _if_named(
        fit, "", view("This table has no robust form: it assumes independent errors of constant variance.")
    )


def on_checks(fit: Fit, view: View) -> Document:
    return _if_named(fit, "", view("These checks are of the errors, so the robust covariance does not change them."))


def on_sas_tests(fit: Fit, view: View) -> Document:
    return _if_named(fit, view("Each F is a Wald test, not a ratio of mean squares. Type I has no robust meaning."))


def on_model(name: str, fit: Fit, view: View) -> Document:
    return _if_named(fit, view("{name} has {kind} standard errors.", name=name, kind=fit.covariance.name))


def _if_named(fit: Fit, *lines: str) -> Document:
    return [*lines] if fit.covariance.name else []


def errors_assumed(fit: Fit, view: View) -> str:
    if name := fit.covariance.name:
        return view("The errors ε have mean 0. Tests use the {name} covariance.", name=name)
    if weights := fit.blueprint.spec.weights:
        return view("The errors ε are independent, with mean 0 and variance σ²/w, where w is {w}.", w=weights.label)
    return view("The errors ε are independent, with mean 0 and the same variance σ².")


def f_error(fit: Fit, df: int, formula: str, view: View) -> str:
    """What an F test on the error of this fit divides by."""
    values = {"top": df, "bottom": fit.covariance.df, "formula": formula}
    if name := fit.covariance.name:
        return view("Wald's F({top}, {bottom}) uses the {name} covariance of {formula}.", name=name, **values)
    mse = format_number(fit.mse, view.digits or 5)
    return view("F({top}, {bottom}) divides by {mse}, the residual mean square of {formula}.", mse=mse, **values)


def nested_title(fit: Fit, view: View) -> str:
    if name := fit.covariance.name:
        return view("Wald tests, robust covariance: {name}", name=name)
    return view("Analysis of Variance Table")
