"""The sentences that several analyses print, and all those that depend on the kind of covariance."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from linmod.digits import format_number
from linmod.fit import Fit
from linmod.fit.ar1 import Ar1
from linmod.fit.given_covariance import GivenCovariance
from linmod.fit.newey_west import NeweyWest
from linmod.fit.sandwich import Sandwich
from linmod.output import Document, Phrase, View, few

MOST_HELD = 12  # values that are listed
PARAMETERS = {word.r: word for word in (Phrase("penalty"), Phrase("ncomp"), Phrase("step"))}  # of paths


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
    names = {"tukey": "Tukey-Kramer", "scheffe": "Scheffé", "sidak": "Šidák"}
    names |= {"fdr": view("Benjamini-Hochberg (FDR)"), "mvt": view("multivariate t")}
    return names.get(adjust, adjust.capitalize())


def held_values(values: dict[str, Any], view: View, digits: int = 7) -> str:
    shown = [
        f"{name} = {value if isinstance(value, str) else view.number(format_number(value, digits))}"
        for name, value in values.items()
    ]
    return few(shown, MOST_HELD, view.separator)


def held_at(values: dict[str, Any], view: View) -> Document:
    return [view("Results are computed at: {values}", values=held_values(values, view))] if values else []


def tuning(parameter: str, value: float, view: View, digits: int = 6) -> str:
    """The place of a fit along its path, as in `k = 0.25`."""
    return f"{view(PARAMETERS.get(parameter, parameter))} = {view.number(format_number(value, digits))}"


def posterior(count: int, view: View) -> str:
    if count == 1:
        return view("A model that stands alone has a posterior probability of 1.")
    return view("Posterior probabilities come from BIC, and sum to 1 over these {count} models.", count=count)


def aliased(names: Sequence[str], view: View) -> Document:
    return [view("Aliased columns are left out: {names}.", names=few(view.names(names)))] if names else []


def absorbed(fit: Fit, view: View) -> Document:
    if not fit.absorbed:
        return []
    sizes = zip(fit.terms.absorbed, map(len, fit.absorbed.groups))
    factors = [view("{name} ({count} {count:level|levels})", name=node.label, count=count) for node, count in sizes]
    return ["", view("Absorbed, on {df} df: {factors}.", factors=", ".join(factors), df=fit.absorbed.rank - 1)]


def stratum(name: str, view: View) -> str:
    """The last of a model's strata, which is that of single rows unless a term of the user's has as many units."""
    return view("Within") if name == "Within" else name


def covariance_name(fit: Fit, view: View) -> str:
    """A saved model holds it in English. In each, the first word of ours comes before any name of the user's."""
    name, recipe = fit.covariance.name, fit.covariance.recipe
    if isinstance(recipe, Sandwich):
        return name.replace(", cluster = ", f", {view('cluster')} = ", 1)
    if isinstance(recipe, NeweyWest):
        return name.replace("lags", view("lags"), 1).replace(", order = ", f", {view('order')} = ", 1)
    if fit.covariance.strata:
        upper, comma, last = name.rpartition(", ")
        return upper + comma + stratum(last, view)
    return name


def covariance_used(fit: Fit, view: View) -> Document:
    covariance, name, df = fit.covariance, covariance_name(fit, view), fit.covariance.df
    if not name:
        return []
    if isinstance(covariance.recipe, GivenCovariance):
        shown = format_number(df)
        return ["", view("Standard errors, tests and intervals use the matrix given as vcov, on {df} df.", df=shown)]
    if fit.estimator:
        return ["", estimated_by(fit, view)]
    if covariance.strata:
        note = view("Errors come from the strata {name}, with Satterthwaite's df.", name=name)
        unknown = view("What depends on a stratum without residuals has no error and no test.")
        return ["", note, unknown] if covariance.unknown else ["", note]
    if covariance.error_ss is not None:
        return ["", view("The error term is the Type III mean square of {name}.", name=name)]
    lines = [view("Standard errors, tests and intervals use a robust covariance: {name}.", name=name)]
    if df != fit.df_residual:
        lines.append(view("They are on {df} {df:degree|degrees} of freedom, one less than the clusters.", df=df))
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
    return recipe.kind if isinstance(recipe, Sandwich) else covariance_name(fit, view) or view("Classical")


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
    if name := covariance_name(fit, view):
        return view("The errors ε have mean 0. Tests use the {name} covariance.", name=name)
    if weights := fit.blueprint.spec.weights:
        return view("The errors ε are independent, with mean 0 and variance σ²/w, where w is {w}.", w=weights.label)
    return view("The errors ε are independent, with mean 0 and the same variance σ².")


def f_error(fit: Fit, df: int, formula: str, view: View) -> str:
    """What an F test on the error of this fit divides by."""
    values = {"top": df, "bottom": fit.covariance.df, "formula": formula}
    name, mse = covariance_name(fit, view), format_number(fit.covariance.error_term[1], view.digits or 5)
    if fit.covariance.error_ss is None:
        return view("Wald's F({top}, {bottom}) uses the {name} covariance of {formula}.", name=name, **values)
    if name:
        return view("F({top}, {bottom}) divides by {mse}, the mean square of {name}.", mse=mse, name=name, **values)
    return view("F({top}, {bottom}) divides by {mse}, the residual mean square of {formula}.", mse=mse, **values)


def on_search(fit: Fit, view: View) -> Document:
    line = view("This model was chosen by a search. Its p-values ignore the search, so they are too small.")
    return [] if fit.search is None else ["", line]


def nested_title(fit: Fit, view: View) -> str:
    if name := covariance_name(fit, view):
        return view("Wald tests, robust covariance: {name}", name=name)
    return view("Analysis of Variance Table")
