"""The layouts of a cross-validation, and of a validation on other rows."""

from collections import Counter

from linmod.analyses.validation.numbers import HeldOut
from linmod.analyses.validation.other_rows import Validated
from linmod.digits import format_number, format_numbers
from linmod.output import Column, Document, View, grid, heading, kinds, r

MOST_SHOWN = 20  # folds, or distinct models


def cross_validation(result: HeldOut, view: View) -> Document:
    frame, digits = result.to_frame(), view.digits or 5
    dealt = result.dealt
    single = len(frame) == dealt and not result.paired
    title = (
        view("Leave-one-out cross-validation") if single else view("{count}-fold cross-validation", count=len(frame))
    )
    document = heading(
        view, view("Validation on {count} splits", count=len(frame)) if result.paired else title[0].upper() + title[1:]
    )
    if len(frame) <= MOST_SHOWN and not single:
        errors = Column(view("MSE"), format_numbers(r.cells(frame["mse"]), digits), kinds.TEXT)
        document += [
            grid(view, Column(view("Fold"), frame.index), Column(view("Rows"), frame["n"], kinds.TEXT), errors),
            "",
        ]
    mse, error, root = (format_number(value, digits) for value in (result.mse, result.std_error, result.rmse))
    figures = {"mse": mse, "error": error, "count": result.nobs}
    document.append(view("Mean squared error: {mse} (standard error {error}) on {count} rows", **figures))
    document.append(view("Root mean squared error: {root}", root=root))
    if result.nobs < dealt:
        document.append(view("Rows left out, as they could not be predicted: {count}", count=dealt - result.nobs))
    if len(chosen := Counter(result.formulas or ())) > 1:
        formulas, counts = zip(*chosen.most_common(MOST_SHOWN))
        document += ["", grid(view, Column(view("Folds"), counts), Column(view("Model chosen"), formulas))]
    return document


def validation(result: Validated, view: View) -> Document:
    mse, root, mae, r2 = (
        format_number(value, view.digits or 5) for value in (result.mse, result.rmse, result.mae, result.r_squared)
    )
    document = [
        *heading(view, view("Error on held-out rows")),
        view("Response: {name}", name=result.response),
        view("Rows scored: {count}", count=result.nobs),
        view("Mean squared error: {mse}", mse=mse),
        view("Root mean squared error: {root}", root=root),
        view("Mean absolute error: {mae}", mae=mae),
        view("R-squared on these rows: {r2}", r2=r2),
    ]
    if result.weights:
        document.append(view("These means are weighted by {name}.", name=result.weights))
    if result.left_out:
        document.append(view("Rows left out, as they could not be scored: {count}", count=result.left_out))
    return document
