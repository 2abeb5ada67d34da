"""The layouts of R's `print` and `summary`."""

from linmod.analyses import layouts, notes
from linmod.analyses.summary import estimators
from linmod.analyses.summary.numbers import Coefficients
from linmod.digits import format_number, format_numbers
from linmod.fit import Fit
from linmod.output import Column, Document, Heading, View, kinds, r, table


def _call(fit: Fit, view: View) -> Document:
    spec, estimator = fit.blueprint.spec, fit.estimator
    return layouts.call(spec, view, estimator.name, estimator.settings) if estimator else layouts.call(spec, view)


def model(fit: Fit, view: View) -> Document:
    names, opening = fit.blueprint.names, _call(fit, view)
    if not names:
        return [*opening, view("No coefficients"), ""]
    values = r.vector(names, format_numbers(r.cells(fit.solution.coef), view.digits or 4), wide=True)
    return [*opening, Heading(view("Coefficients:")), values, ""]


def summary(result: Coefficients, view: View) -> Document:
    fit, digits = result.fit, view.digits or 4
    document = [*_call(fit, view), *_residuals(result, view, digits), ""]
    document += [*_coefficients(result, view, digits), ""]
    sigma = format_number(float(f"{fit.sigma:.{digits}g}"), max(digits, 7))
    document.append(
        view("Residual standard error: {sigma} on {df} degrees of freedom", sigma=sigma, df=fit.df_residual)
    )
    if fit.dropped == 1:
        document.append(view("  (1 observation deleted due to missingness)"))
    elif fit.dropped:
        document.append(view("  ({count} observations deleted due to missingness)", count=fit.dropped))
    if fit.estimator:
        document += estimators.lines(result, view)
    elif fit.df_model:
        r2, adjusted, f = (_general(value, digits) for value in (fit.r_squared, fit.adj_r_squared, result.f))
        p = r.p_values(r.cells([result.f_p]), digits)[0]
        test = {"f": f, "top": format_number(fit.df_slopes), "bottom": format_number(fit.covariance.df), "p": p}
        document.append(view("Multiple R-squared:  {r2},\tAdjusted R-squared:  {adjusted} ", r2=r2, adjusted=adjusted))
        if not fit.absorbed:
            document.append(view("F-statistic: {f} on {top} and {bottom} DF,  p-value: {p}", **test))
        elif fit.df_slopes:
            document.append(view("Within R-squared:  {r2}", r2=_general(fit.within_r_squared, digits)))
            document.append(view("Within F-statistic: {f} on {top} and {bottom} DF,  p-value: {p}", **test))
    return [*document, *about_the_mean(result, view), *closing_notes(result.fit, view), ""]


def about_the_mean(result: Coefficients, view: View) -> Document:
    fit, found, digits = result.fit, result.centered, view.digits or 4
    if found is None or fit.terms.has_constant:
        return []
    r2, adjusted, f = (_general(value, digits) for value in (found.r_squared, found.adj_r_squared, found.f))
    lines: Document = ["", view("The columns make a constant. Against the mean, rather than against zero:")]
    lines.append(view("Centred R-squared: {r2},  adjusted: {adjusted}", r2=r2.strip(), adjusted=adjusted.strip()))
    if found.df:
        p = r.p_values(r.cells([found.p]), digits)[0]
        test = {"f": f.strip(), "top": found.df, "bottom": format_number(fit.covariance.df), "p": p}
        lines.append(view("Centred F-statistic: {f} on {top} and {bottom} DF,  p-value: {p}", **test))
    return lines


def closing_notes(fit: Fit, view: View) -> Document:
    return notes.absorbed(fit, view) + notes.covariance_used(fit, view) + notes.on_search(fit, view)


def _general(value: float, digits: int) -> str:
    return f"{value:{digits + 1}.{digits}g}".replace("nan", "NaN").replace("inf", "Inf")


def _residuals(result: Coefficients, view: View, digits: int) -> Document:
    weighted, values, labels = result.residuals
    title = Heading(view("Weighted Residuals:") if weighted else view("Residuals:"))
    if values is None:
        return [title, view("Not kept: the model was fitted in chunks, or loaded.")]
    if not result.fit.df_residual:
        return [title, view("ALL {count} residuals are 0: no residual degrees of freedom!", count=result.fit.rank)]
    if labels is not None:
        return [title, r.vector(labels, format_numbers(values, digits))]
    names = [view("Min"), view("1Q"), view("Median"), view("3Q"), view("Max")]
    return [title, r.vector(names, format_numbers(r.zapped(values, digits + 1), digits))]


def _coefficients(result: Coefficients, view: View, digits: int) -> Document:
    fit = result.fit
    names, aliased = fit.blueprint.names, fit.solution.aliased.tolist()
    if not names:
        return [view("No Coefficients")]
    title = view("Coefficients:")
    if any(aliased):
        title = view("Coefficients: ({count} not defined because of singularities)", count=sum(aliased))
    coef, errors, t, p = (
        [None if gone else value for value, gone in zip(column.tolist(), aliased)]
        for column in (fit.solution.coef, fit.std_errors, result.t, result.p)
    )
    columns = [
        Column("", names),
        Column(view("Estimate"), coef, kinds.COEFFICIENT),
        Column(view("Std. Error"), errors, kinds.COEFFICIENT),
        Column(view("t value"), t, kinds.T),
        Column("Pr(>|t|)", p, kinds.P_OF_T),
    ]
    return [Heading(title), *table(view, *columns, digits=digits)]
