"""The layout of the demos: each simulated column stands beside its theory."""

import numpy as np

from linmod.analyses.demos.numbers import Simulation
from linmod.digits import format_numbers
from linmod.output import Column, Document, Heading, View, grid, kinds, prose, r


def labels(view: View) -> dict[str, str]:
    """For the names of rows and columns."""
    return {
        "mean": view("Mean"),
        "sd": view("Std. dev."),
        "coverage": view("Coverage"),
        "bias2": view("Bias²"),
        "variance": view("Variance"),
        "mse": view("MSE"),
        "train": view("Training"),
        "test": view("Test"),
        "vif": view("VIF"),
        "degree": view("Degree"),
        "correlation": view("Correlation"),
        "k": "k",
        "fixed": view("Fixed in advance"),
        "selected": view("Selected"),
        "theory": view("Theory"),
        "r_squared": view("Mean R²"),
        "significant_f": view("Significant F tests"),
        "significant_t": view("Significant t tests"),
    }


def title(name: str, view: View) -> str:
    return {
        "sampling": view("Sampling distribution of the estimates"),
        "bias_variance": view("Bias and variance of a polynomial fit"),
        "train_test": view("Training error and test error"),
        "ridge": view("Bias and variance of ridge"),
        "collinearity": view("Variance of a slope under collinearity"),
        "noise_selection": view("Selection on pure noise"),
    }[name]


def _theory(name: str, view: View) -> str:
    return {
        "sampling": view(
            "The estimates are normal about the true coefficients, with covariance σ²(X'X)⁻¹ (X'WX with weights)."
        ),
        "bias_variance": view("With p coefficients, the variance of the fit averages σ²p/n over the rows."),
        "train_test": view("With p coefficients, the two errors are σ² + bias², less and plus σ²p/n."),
        "ridge": view("Ridge multiplies the estimate on each principal axis by λ/(λ + k), λ being its eigenvalue."),
        "collinearity": view("A correlation r multiplies the variance of each slope by 1/(1 − r²)."),
        "noise_selection": view("The theory holds only for a model fixed before the response is seen."),
    }[name]


def demo(result: Simulation, view: View) -> Document:
    table, names = result.to_frame(), labels(view)
    rows = [label if result.name == "sampling" else names.get(label) or f"{label:g}" for label in table.index]
    headers = [names.get(column, names["theory"]) for column in table.columns]
    columns = [Column(*column, kinds.TEXT) for column in zip(headers, _columns(result, view.digits or 4))]
    settings = [f"{value}" if key == "formula" else f"{key} = {value:g}" for key, value in result.settings.items()]
    return [
        Heading(title(result.name, view)),
        view("{count} replications: {settings}", count=len(result.draws), settings=", ".join(settings)),
        "",
        grid(view._replace(style="sas"), Column(names.get(str(table.index.name), ""), rows), *columns),
        "",
        prose(_theory(result.name, view)),
    ]


def _columns(result: Simulation, digits: int) -> list[list[str]]:
    """Figures that are to be compared share their decimals."""
    values = result.to_frame().to_numpy()
    width = 3 if result.name == "noise_selection" else 2
    columns: list[list[str]] = []
    for group in np.hsplit(values, values.shape[1] // width):
        if result.name == "sampling":  # each coefficient has its own unit
            shown = [cell for row in group.tolist() for cell in format_numbers(row, digits)]
        else:
            shown = r.sums(group.ravel().tolist(), digits)
        columns += [shown[j::width] for j in range(width)]
    return columns
