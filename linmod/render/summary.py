"""The layouts of `print` and `summary`."""

import math
from typing import TYPE_CHECKING, Any

from linmod.digits import Cell, format_number, format_numbers
from linmod.output import Document, Heading, Verbatim, View, r

if TYPE_CHECKING:
    from linmod.fit.core import Fit
    from linmod.formula.spec import Spec
    from linmod.inference.summary import Summary


def call(spec: Spec, view: View, function: str = "lm", settings: dict[str, Any] | None = None) -> Document:
    given = {"subset": spec.subset, "weights": spec.weights, "offset": spec.offset}
    shown = {name: node.label for name, node in given.items() if node} | (settings or {})
    options = "".join(f", {name} = {value}" for name, value in shown.items())
    return ["", Heading(view("Call:")), Verbatim(r.wrapped(f"{function}(formula = {spec.terms.written}{options})")), ""]


def model(spec: Spec, names: list[str], coef: list[Cell], view: View) -> Document:
    if not names:
        return [*call(spec, view), view("No coefficients"), ""]
    table = r.vector(names, format_numbers(coef, view.digits or 4), wide=True)
    return [*call(spec, view), Heading(view("Coefficients:")), table, ""]


def summary(result: Summary, view: View) -> Document:
    fit, digits = result.fit, view.digits or 4
    document = [*call(fit.blueprint.spec, view), *_residuals(result, view, digits), ""]
    document += [*_coefficients(result, view, digits), ""]
    sigma = format_number(float(f"{fit.sigma:.{digits}g}"), max(digits, 7))
    document.append(
        view("Residual standard error: {sigma} on {df} degrees of freedom", sigma=sigma, df=fit.df_residual)
    )
    if fit.dropped == 1:
        document.append(view("  (1 observation deleted due to missingness)"))
    elif fit.dropped:
        document.append(view("  ({count} observations deleted due to missingness)", count=fit.dropped))
    if fit.df_model:
        r2, adjusted, f = (_general(value, digits) for value in (fit.r_squared, fit.adj_r_squared, result.f))
        p = r.p_values(r.cells([result.f_p]), digits)[0]
        top, bottom = format_number(fit.df_model), format_number(fit.covariance.df)
        document += [
            view("Multiple R-squared:  {r2},\tAdjusted R-squared:  {adjusted} ", r2=r2, adjusted=adjusted),
            view("F-statistic: {f} on {top} and {bottom} DF,  p-value: {p}", f=f, top=top, bottom=bottom, p=p),
        ]
    return [*document, *notes(result, view), ""]


def notes(result: Summary, view: View) -> Document:
    lines = robust_note(result.fit, view)
    if result.fit.search is not None:
        lines += ["", view("This model was chosen by a search. Its p-values ignore the search, so they are too small.")]
    return lines


def robust_note(fit: Fit, view: View) -> Document:
    covariance = fit.covariance
    if covariance.is_classical:
        return []
    lines = [view("Standard errors, tests and intervals use a robust covariance: {name}.", name=covariance.name)]
    if covariance.df != fit.df_residual:
        lines.append(view("They are on {df} degrees of freedom, one less than the clusters.", df=covariance.df))
    if any(map(math.isnan, fit.std_errors[fit.solution.kept])):
        lines.append(view("It gives no error where the residuals show no variance, as with a dummy for each cluster."))
    return ["", *lines]


def _general(value: float, digits: int) -> str:
    return f"{value:{digits + 1}.{digits}g}".replace("nan", "NaN").replace("inf", "Inf")


def _residuals(result: Summary, view: View, digits: int) -> Document:
    heading = Heading(view("Weighted Residuals:") if result.weighted else view("Residuals:"))
    if result.residuals is None:
        return [heading, view("Not kept: the model was fitted in chunks.")]
    if not result.fit.df_residual:
        return [heading, view("ALL {count} residuals are 0: no residual degrees of freedom!", count=result.fit.rank)]
    if result.residual_labels is not None:
        return [heading, r.vector(result.residual_labels, format_numbers(result.residuals, digits))]
    names = [view("Min"), view("1Q"), view("Median"), view("3Q"), view("Max")]
    return [heading, r.vector(names, format_numbers(r.zapped(result.residuals, digits + 1), digits))]


def _coefficients(result: Summary, view: View, digits: int) -> Document:
    fit = result.fit
    names, aliased = fit.blueprint.names, fit.solution.aliased.tolist()
    if not names:
        return [view("No Coefficients")]
    heading = view("Coefficients:")
    if any(aliased):
        heading = view("Coefficients: ({count} not defined because of singularities)", count=sum(aliased))
    coef, errors, t, p = (
        [None if gone else value for value, gone in zip(column.tolist(), aliased)]
        for column in (fit.solution.coef, fit.std_errors, result.t, result.p)
    )
    shown, shown_errors = r.old_estimates(coef, errors, digits)
    columns = [
        (view("Estimate"), shown),
        (view("Std. Error"), shown_errors),
        (view("t value"), r.statistics(t, digits)),
    ]
    return [Heading(heading), *r.table(names, columns, view, ("Pr(>|t|)", p), digits=digits, na="NA")]
