"""The sentences that several analyses print, and all those that depend on the kind of covariance."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from linmod.digits import format_number
from linmod.fit import Fit
from linmod.fit.ar1 import Ar1
from linmod.fit.given_covariance import GivenCovariance
from linmod.fit.sandwich import Sandwich
from linmod.output import Document, View, few


def level(level: float, view: View) -> str:
    return view("Confidence level used: {level}", level=level)


def adjustment(adjust: str, view: View) -> Document:
    if adjust == "none":
        return []
    lines: Document = [view("Adjustment for multiple comparisons: {method}", method=method(adjust, view))]
    if adjust in ("holm", "fdr"):
        lines.append(view("This method has no intervals: these are Bonferroni's."))
    return lines


def method(adjust: str, view: View) -> str:
    names = {"tukey": "Tukey-Kramer", "scheffe": "Scheffé", "sidak": "Šidák", "fdr": "Benjamini-Hochberg (FDR)"}
    return (names | {"mvt": view("multivariate t")}).get(adjust, adjust.capitalize())


def held_values(values: dict[str, Any], digits: int = 7) -> str:
    shown = {name: value if isinstance(value, str) else format_number(value, digits) for name, value in values.items()}
    return few([f"{name} = {value}" for name, value in shown.items()], 12)


def held_at(values: dict[str, Any], view: View) -> Document:
    return [view("Results are computed at: {values}", values=held_values(values))] if values else []


def posterior(count: int, view: View) -> str:
    return view("Posterior probabilities come from BIC, and sum to 1 over these {count} models.", count=count)


def aliased(names: Sequence[str], view: View) -> Document:
    return [view("Aliased columns are left out: {names}.", names=few(names))] if names else []


def absorbed(fit: Fit, view: View) -> Document:
    if not fit.absorbed:
        return []
    sizes = zip(fit.terms.absorbed, map(len, fit.absorbed.groups))
    factors = ", ".join(view("{name} ({count} levels)", name=node.label, count=count) for node, count in sizes)
    return ["", view("Absorbed, on {df} df: {factors}.", factors=factors, df=fit.absorbed.rank - 1)]


def covariance_used(fit: Fit, view: View) -> Document:
    covariance = fit.covariance
    if not covariance.name:
        return []
    if isinstance(covariance.recipe, GivenCovariance):
        df = format_number(covariance.df)
        return ["", view("Standard errors, tests and intervals use the matrix given as vcov, on {df} df.", df=df)]
    if fit.estimator:
        return ["", estimated_by(fit, view)]
    if covariance.strata:
        note = view("Errors come from the strata {name}, with Satterthwaite's df.", name=covariance.name)
        unknown = view("What depends on a stratum without residuals has no error and no test.")
        return ["", note, unknown] if covariance.unknown else ["", note]
    if covariance.error_ss is not None:
        return ["", view("The error term is the Type III mean square of {name}.", name=covariance.name)]
    lines = [view("Standard errors, tests and intervals use a robust covariance: {name}.", name=covariance.name)]
    if covariance.df != fit.df_residual:
        lines.append(view("They are on {df} degrees of freedom, one less than the clusters.", df=covariance.df))
    if any(map(math.isnan, fit.std_errors[fit.solution.kept])):
        lines.append(view("It gives no error where the residuals show no variance, as with a dummy for each cluster."))
    return ["", *lines]


def estimated_by(fit: Fit, view: View) -> str:
    if isinstance(fit.estimator, Ar1):
        rho = format_number(fit.estimator.rho, view.digits or 4)
        return view("Tests and intervals are those of gls, and take its ρ = {rho} as known.", rho=rho)
    return view("Tests and intervals are those of rlm, and hold in large samples.")


def other_error(term: str, fit: Fit, view: View) -> str:
    name, df = fit.covariance.name, fit.covariance.df
    return view("{term} is tested against the mean square of {name}, on {df} df.", term=term, name=name, df=df)


def covariance_unused(fit: Fit, view: View) -> Document:
    return _if_named(
        fit, "", view("This table has no robust form: it assumes independent errors of constant variance.")
    )


def on_checks(fit: Fit, view: View) -> Document:
    return _if_named(fit, "", view("These checks are of the errors, so the robust covariance does not change them."))


def on_sas_tests(fit: Fit, view: View) -> Document:
    if fit.estimator:
        return []
    return _if_named(fit, view("Each F is a Wald test, not a ratio of mean squares. Type I has no robust meaning."))


def on_estimator(name: str, fit: Fit, view: View) -> Document:
    if not fit.estimator:
        return []
    settings = ", ".join(f"{option} = {value}" for option, value in fit.estimator.settings.items())
    return [view("{name} was fitted by {call}.", name=name, call=f"{fit.estimator.name}({settings})")]


def kind_of_errors(fit: Fit, view: View) -> str:
    """Short enough for a cell."""
    recipe = fit.covariance.recipe
    if isinstance(recipe, GivenCovariance):
        return view("Given")
    return recipe.kind if isinstance(recipe, Sandwich) else fit.covariance.name or view("Classical")


def clusters(fit: Fit, rename: Mapping[str, str]) -> str:
    """Each way, with the number of its clusters."""
    recipe = fit.covariance.recipe
    ways = zip(recipe.ways, fit.covariance.clusters) if isinstance(recipe, Sandwich) else []
    return ", ".join(f"{rename.get(way.label, way.label)} ({count})" for way, count in ways)


def _if_named(fit: Fit, *lines: str) -> Document:
    return [*lines] if fit.covariance.name else []


def errors_assumed(fit: Fit, view: View) -> str:
    if isinstance(fit.estimator, Ar1):
        return view("The errors ε have mean 0. Within a series, those s steps apart have the correlation ρ^s.")
    if fit.estimator:
        return view("The errors ε are independent and may have heavy tails. A mean is here a centre that resists them.")
    if name := fit.covariance.name:
        return view("The errors ε have mean 0. Tests use the {name} covariance.", name=name)
    if weights := fit.blueprint.spec.weights:
        return view("The errors ε are independent, with mean 0 and variance σ²/w, where w is {w}.", w=weights.label)
    return view("The errors ε are independent, with mean 0 and the same variance σ².")


def f_error(fit: Fit, df: int, formula: str, view: View) -> str:
    """What an F test on the error of this fit divides by."""
    values = {"top": df, "bottom": fit.covariance.df, "formula": formula}
    name, mse = fit.covariance.name, format_number(fit.covariance.error_term[1], view.digits or 5)
    if fit.covariance.error_ss is None:
        return view("Wald's F({top}, {bottom}) uses the {name} covariance of {formula}.", name=name, **values)
    if name:
        return view("F({top}, {bottom}) divides by {mse}, the mean square of {name}.", mse=mse, name=name, **values)
    return view("F({top}, {bottom}) divides by {mse}, the residual mean square of {formula}.", mse=mse, **values)


def on_search(fit: Fit, view: View) -> Document:
    line = view("This model was chosen by a search. Its p-values ignore the search, so they are too small.")
    return [] if fit.search is None else ["", line]


def nested_title(fit: Fit, view: View) -> str:
    if name := fit.covariance.name:
        return view("Wald tests, robust covariance: {name}", name=name)
    return view("Analysis of Variance Table")
