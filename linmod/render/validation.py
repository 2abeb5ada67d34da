"""The layouts of cross-validation and of models side by side."""

import math
from collections import Counter
from typing import TYPE_CHECKING, Literal

from linmod.digits import format_number, format_numbers
from linmod.output import Document, Grid, Heading, Verbatim, View, r
from linmod.render.selection import rounded

if TYPE_CHECKING:
    from linmod.selection.compare import Comparison
    from linmod.selection.validation import CrossValidation

MOST_SHOWN = 20  # folds, or distinct models


def cross_validation(result: CrossValidation, view: View) -> Document:
    frame, digits, dealt = result.to_frame(), view.digits or 5, int((result.codes >= 0).sum())
    single = len(frame) == dealt
    title = (
        view("Leave-one-out cross-validation") if single else view("{count}-fold cross-validation", count=len(frame))
    )
    document: Document = [Heading(title, view.is_sas), ""]
    if len(frame) <= MOST_SHOWN and not single:
        cells = [list(map(str, frame.index)), list(map(str, frame["n"])), format_numbers(r.cells(frame["mse"]), digits)]
        document += [Grid([view("Fold"), view("Rows"), view("MSE")], cells, "lrr", _layout(view)), ""]
    mse, error, root = (format_number(value, digits) for value in (result.mse, result.std_error, result.rmse))
    document += [
        view(
            "Mean squared error: {mse} (standard error {error}) on {count} rows",
            mse=mse,
            error=error,
            count=result.nobs,
        ),
        view("Root mean squared error: {root}", root=root),
    ]
    if result.nobs < dealt:
        document.append(view("Rows left out, as they could not be predicted: {count}", count=dealt - result.nobs))
    if len(chosen := Counter(result.formulas or ())) > 1:
        formulas, counts = zip(*chosen.most_common(MOST_SHOWN))
        document += [
            "",
            Grid([view("Folds"), view("Model chosen")], [list(map(str, counts)), formulas], "ll", _layout(view)),
        ]
    return document


def _layout(view: View) -> Literal["r", "sas"]:
    return "sas" if view.is_sas else "r"


def comparison(result: Comparison, view: View) -> Document:
    digits, found, coefs = view.digits or 4, result.columns, result.coefs
    labels: list[str] = []
    rows: list[list[str]] = []
    for name, *numbers in zip(coefs.index, coefs.to_numpy(), result.std_errors.to_numpy(), result.p.to_numpy()):
        values, errors = r.old_estimates(r.cells(numbers[0]), r.cells(numbers[1]), digits)
        absent = [math.isnan(value) for value in numbers[0]]
        gaps = ["NA    " if name in fit.blueprint.names else "" for fit in result.fits.values()]
        labels += [name, ""]
        rows.append([gap if no else f"{v} {r.stars(p):3}" for v, p, no, gap in zip(values, numbers[2], absent, gaps)])
        rows.append(["" if no else f"({error.strip()})   " for error, no in zip(errors, absent)])
    criteria = {
        "nobs": view("Observations"),
        "rank": view("Coefficients"),
        "sigma": view("Residual std. error"),
        "r_squared": view("R-squared"),
        "adj_r_squared": view("Adjusted R-squared"),
        "aic": "AIC",
        "bic": view("BIC (Schwarz)"),
        "extract_aic": "AIC (extractAIC)",
        "sawa_bic": view("BIC (Sawa)"),
        "cp": "Cp",
        "press": "PRESS",
        "posterior": view("Posterior"),
    }
    decimals = {"nobs": 0, "rank": 0, "r_squared": digits, "adj_r_squared": digits, "posterior": digits}
    for key in criteria:
        if key in ("sigma", "press"):
            shown = format_numbers(r.cells(found[key]), digits)
        else:
            shown = rounded(found[key], decimals.get(key, digits - 2))
        rows.append([cell + "    " for cell in shown])
    headers = ["", *(f"{name}    " for name in result.fits)]
    columns = [[*labels, *criteria.values()], *zip(*rows)]
    table = Grid(headers, columns, "l" + "r" * len(result.fits), rules=(len(labels) - 1,) if labels else ())
    document: Document = [
        Heading(view("Comparison of models"), view.is_sas),
        "",
        *(Verbatim(f"{name}: {r.wrapped(fit.terms.text)}") for name, fit in result.fits.items()),
        "",
        table,
        "---",
        view("Signif. codes:  {legend}", legend=r.LEGEND),
        view("Standard errors in brackets. Cp and Sawa's BIC use the largest model's variance."),
        view("Posterior probabilities come from BIC, and sum to 1 over these {count} models.", count=len(result.fits)),
    ]
    for name, fit in result.fits.items():
        if not fit.covariance.is_classical:
            document.append(view("{name} has {kind} standard errors.", name=name, kind=fit.covariance.name))
        if fit.search is not None:
            document.append(view("{name} was chosen by a search, which its p-values ignore.", name=name))
    return document
