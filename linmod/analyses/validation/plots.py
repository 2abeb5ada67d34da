"""The plots of a cross-validation."""

import numpy as np

from linmod.analyses.validation.diagram import diagram
from linmod.analyses.validation.numbers import HeldOut
from linmod.output import Plots, plots_of
from linmod.output.plots import marks
from linmod.output.plots.canvas import Canvas
from linmod.output.plots.marks import RED


def offered(result: HeldOut) -> Plots:
    if result.totals:
        return plots_of(result, folds=folds, predictions=predictions)
    return plots_of(result, predictions=predictions, folds=folds, diagram=diagram)


def predictions(result: HeldOut, canvas: Canvas, *, labels: int = 3) -> None:
    ax, view, predicted = canvas.one(), canvas.view, result.predicted
    marks.cloud(ax, predicted, result.response)
    ends = [np.nanmin(predicted), np.nanmax(predicted)]
    ax.plot(ends, ends, color=RED, linewidth=1.2)
    title = view("Cross-validation: root MSE {value}", value=marks.figure(result.rmse, 5))
    marks.describe(ax, title, view("Prediction without the row's fold"), view("Observed"))
    rows = marks.largest(abs(result.errors), labels)
    marks.name_points(ax, predicted[rows], result.response[rows], result.index[rows] if result.ordered else [])


def folds(result: HeldOut, canvas: Canvas) -> None:
    ax = canvas.one()
    view = canvas.view
    errors = result.to_frame()["mse"]
    marks.cloud(ax, np.arange(len(errors)), errors.to_numpy())
    ax.axhline(result.mse, color=RED, linewidth=1.2, label=view("All rows"))
    marks.categories(ax, list(errors.index))
    marks.legend(ax)
    marks.describe(ax, view("Error of each fold"), view("Fold"), view("Mean squared error"))
