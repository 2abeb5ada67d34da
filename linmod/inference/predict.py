"""Predictions, with their standard errors and intervals."""

from typing import Any

import numpy as np
import pandas as pd

from linmod.errors import DataError, LinmodError, check_choice, listing, warn
from linmod.fit.core import Fit
from linmod.fit.distributions import multiplier
from linmod.fit.linear import over_design
from linmod.formula.blueprint import NewRows
from linmod.formula.evaluate import Evaluator
from linmod.formula.frame import numeric
from linmod.formula.spec import argument
from linmod.output import Document, Report, View
from linmod.render import procedures


class Listing(Report):
    """SAS's CLM or CLI listing."""

    fit: Fit
    rows: pd.DataFrame
    unused: np.ndarray  # the rows that are starred
    numbered: bool  # the data has pandas' default index
    interval: str | None
    level: float
    adjust: str | None

    def to_frame(self) -> pd.DataFrame:
        return self.rows.copy()

    def _document(self) -> Document:
        return procedures.listing(self, self.view)


def rows_to_predict(fit: Fit, newdata: Any, *, without_response: bool = False) -> NewRows:
    if newdata is None:
        return fit.rows.sample("predict() without new data").own_rows(without_response=without_response)
    return fit.blueprint.new_rows(newdata)


def predict(
    fit: Fit,
    rows: NewRows,
    *,
    interval: str | None = None,
    level: float = 0.95,
    se_fit: bool = False,
    weights: Any = None,
    adjust: str | None = None,
) -> pd.Series | pd.DataFrame:
    check_choice("interval", interval, (None, "none", "confidence", "prediction"))
    check_choice("se_fit", se_fit, (False, True))
    interval, count = None if interval == "none" else interval, int(np.count_nonzero(rows.complete))
    if interval is None and adjust is not None:
        raise LinmodError("adjust widens intervals, so it needs interval='confidence' or 'prediction'.")
    if interval == "prediction" and not fit.covariance.is_classical:
        raise LinmodError(
            "Prediction intervals have no robust meaning: they need the variance of a new observation, which a robust "
            "covariance leaves unknown. Use interval='confidence', or predict with the model before robust()."
        )
    # New observations each bring their own error, so Scheffé's space has one dimension for each.
    half = multiplier(level, fit.covariance.df, adjust, count, count if interval == "prediction" else fit.rank)
    covariance = fit.covariance if interval or se_fit else None
    value, variance, possible = over_design(fit.solution, rows.design, covariance)
    if (impossible := rows.complete & ~possible).any():
        warn(
            f"Rows {listing(rows.source.index[impossible], 5)} are not estimable, so their predictions are NaN: "
            "the model has aliased columns, and these rows break a dependency that held in the fit."
        )
    if rows.offset is not None:
        value += rows.offset
    unknown = np.flatnonzero(impossible | ~rows.complete)
    value[unknown] = variance[unknown] = np.nan
    if covariance is None:
        return pd.Series(value, rows.source.labels, name="fit", copy=False)
    columns = {"fit": value}
    if interval:
        spread = np.sqrt(variance + _noise(fit, rows, weights) if interval == "prediction" else variance)
        spread *= half
        columns |= {"lwr": value - spread, "upr": value + spread}
    if se_fit:
        columns["se_fit"] = np.sqrt(variance)
    return pd.DataFrame(columns, index=rows.source.labels, copy=False)


def predictions_listing(fit: Fit, newdata: Any, view: View, **options: Any) -> Listing:
    """A row of the data that lacks only its response is predicted too."""
    rows = rows_to_predict(fit, newdata, without_response=True)
    table, source, response = pd.DataFrame(predict(fit, rows, **options)), rows.source, fit.terms.response
    observed, unused, chosen = np.full(source.n, np.nan), np.ones(source.n, dtype=bool), None
    assert response is not None
    if newdata is None:
        sample = fit.rows.sample("predict")
        observed, unused, chosen = sample.response, ~sample.problem.used, sample.frame.chosen
    elif all(name in source for name in response.names() if name in fit.blueprint.types):
        evaluator = Evaluator(source, fit.blueprint.memory, fit.blueprint.spec.env, fit.blueprint.types)
        observed = numeric("The response", response, evaluator.variable(response))
        unused = np.isnan(observed)
    table.insert(0, "observed", observed)
    table.insert(2, "residual", observed - table["fit"].to_numpy())
    if chosen is not None:
        table, unused = table[chosen], unused[chosen]
    numbered = source.index.equals(pd.RangeIndex(source.n))
    return Listing(fit, table, unused, numbered, options["interval"], options["level"], options["adjust"], view=view)


def _noise(fit: Fit, rows: NewRows, weights: Any) -> np.ndarray | float:
    """The variance of a new observation about its mean."""
    blueprint = fit.blueprint
    node, source = argument("weights", weights, rows.source)
    if node is None and fit.rows.in_memory and source is fit.rows.sample("predict").frame.source:
        node = blueprint.spec.weights
    if node is None:
        if blueprint.spec.weights:
            warn("The fit is weighted, and these prediction intervals assume a weight of 1. Pass weights= to say.")
        return fit.mse
    values = numeric("The weights", node, Evaluator(source, blueprint.memory, blueprint.spec.env).argument(node))
    if ((values < 0) & rows.complete).any():
        raise DataError("Some weights of the predictions are negative. They must be 0 or more.")
    with np.errstate(divide="ignore", invalid="ignore"):
        return fit.mse / abs(values)
