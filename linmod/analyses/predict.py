"""Predictions, with their standard errors and intervals, and SAS's listing of them."""

from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from linmod.analyses import notes
from linmod.errors import DataError, LinmodError, check_choice, listing, warn
from linmod.fit import Fit, OnRows, Simultaneous, multiplier
from linmod.fit.prediction import predicted
from linmod.fit.refusals import require_normal_errors
from linmod.formula.blueprint import NewRows
from linmod.formula.frame import numeric
from linmod.formula.spec import argument
from linmod.output import Column, DecimalMark, Document, Language, Report, View, kinds, sas, table

type Interval = Literal[None, "none", "confidence", "prediction"]
type PredictionType = Literal["response", "terms"]


class PredictOptions(TypedDict, total=False):
    """The keywords of `predict` on which the type of its result does not depend."""

    level: float
    weights: Any
    adjust: Simultaneous
    type: Literal["response"]
    lang: Language | None
    decimal: DecimalMark | None
    digits: int | None


class Request(NamedTuple):
    """What is asked for."""

    interval: Interval = None
    level: float = 0.95
    se_fit: bool = False
    weights: Any = None
    adjust: Simultaneous = None


def rows_to_predict(fit: OnRows, newdata: Any, *, without_response: bool = False) -> NewRows:
    if newdata is None:
        return fit.rows.sample("predict() without new data").own_rows(without_response=without_response)
    return fit.blueprint.new_rows(newdata)


def predict(fit: Fit, rows: NewRows, asked: Request) -> pd.Series | pd.DataFrame:
    interval, level, se_fit, weights, adjust = asked
    check_choice("interval", interval, Interval)
    check_choice("se_fit", se_fit, (False, True))
    interval = None if interval == "none" else interval
    if interval is None and adjust is not None:
        raise LinmodError("adjust widens intervals, so it needs interval='confidence' or 'prediction'.")
    noise = _noise(fit, rows, weights) if interval == "prediction" else None
    covariance = fit.covariance if interval or se_fit else None
    value, variance, possible, complete = predicted(fit, rows, covariance)
    count = int(np.count_nonzero(complete))
    # New observations each bring their own error, so Scheffé's space has one dimension for each.
    half = multiplier(level, fit.covariance.df, adjust, count, count if interval == "prediction" else fit.rank)
    unknown = unpredictable(rows._replace(complete=complete), possible)
    value[unknown] = variance[unknown] = np.nan
    if covariance is None:
        return pd.Series(value, rows.source.labels, name="fit", copy=False)
    columns = {"fit": value}
    if interval:
        spread = np.sqrt(variance if noise is None else variance + noise)
        spread *= half
        columns |= {"lwr": value - spread, "upr": value + spread}
    if se_fit:
        columns["se_fit"] = np.sqrt(variance)
    return pd.DataFrame(columns, index=rows.source.labels, copy=False)


def unpredictable(rows: NewRows, estimable: np.ndarray) -> np.ndarray:
    """The positions of the rows that are incomplete or, with a warning, not estimable."""
    if (impossible := rows.complete & ~estimable).any():
        warn(
            f"Rows {listing(rows.source.index[impossible], 5)} are not estimable, so their predictions are NaN: "
            "they break a dependency that held in the fit, among aliased columns or absorbed levels that no row links."
        )
    return np.flatnonzero(impossible | ~rows.complete)


def _error_variance(fit: Fit) -> float:
    """After `gls`, that of an observation which is independent of those fitted."""
    if fit.estimator and not fit.chosen_covariance:
        require_normal_errors(fit, "A prediction interval", "Use interval='confidence'.")
        return fit.mse
    return fit.covariance.error_variance(
        "Prediction intervals have no robust meaning: they need the variance of a new observation, which a robust "
        "covariance leaves unknown. Use interval='confidence', or predict with the model before robust()."
    )


def _noise(fit: Fit, rows: NewRows, weights: Any) -> np.ndarray | float:
    """The variance of a new observation about its mean."""
    mse = _error_variance(fit)
    blueprint = fit.blueprint
    node, source = argument("weights", weights, rows.source)
    if node is None and fit.rows.in_memory and source is fit.rows.head():
        node = blueprint.spec.weights
    if node is None:
        if blueprint.spec.weights:
            warn("The fit is weighted, and these prediction intervals assume a weight of 1. Pass weights= to say.")
        return mse
    values = numeric("The weights", node, blueprint.evaluator(source).argument(node))
    if ((values < 0) & rows.complete).any():
        raise DataError("Some weights of the predictions are negative. They must be 0 or more.")
    with np.errstate(divide="ignore", invalid="ignore"):
        return mse / abs(values)


def _table(result: Listing, view: View) -> Document:
    rows, percent = result.rows, f"{100 * result.asked.level:g}"
    headers = {"observed": view("Observed"), "fit": view("Predicted"), "residual": view("Residual")}
    headers["se_fit"] = view("Std Error\nMean Predict")
    # Every column has the same decimals, and the two limits stand under one header.
    shown = sas.significant(rows.to_numpy().T.ravel().tolist(), error=result.fit.sigma / result.fit.nobs**0.5)
    cells = {name: shown[i * len(rows) : (i + 1) * len(rows)] for i, name in enumerate(rows)}
    labels = rows.index + 1 if result.numbered else rows.index  # SAS counts from 1
    columns = [
        Column(view("Observation"), labels, kinds.LEVEL._replace(align="r")),
        Column("", ["*" if flag else "" for flag in result.unused]),
        *(Column(headers[name], cells[name], kinds.TEXT) for name in rows.columns if name in headers),
    ]
    if "lwr" in rows:
        header = view("{level}% Confidence Limits for\nMean Predicted Value", level=percent)
        if result.asked.interval == "prediction":
            header = view("{level}% Confidence Limits for\nIndividual Predicted Value", level=percent)
        lower, upper = (list(map(view.number, cells[name])) for name in ("lwr", "upr"))  # before they are padded
        width = max(map(len, upper), default=0)
        limits = [f"{low}   {high:>{width}}" for low, high in zip(lower, upper)]
        columns.append(Column(header, limits, kinds.TEXT))
    document = table(view._replace(style="sas"), *columns)
    document += ["", view("* Observation was not used in this analysis")] if result.unused.any() else []
    return document + notes.adjustment(result.asked.adjust or "none", view) + notes.covariance_used(result.fit, view)


class Listing(Report):
    """SAS's CLM or CLI listing."""

    fit: Fit
    rows: pd.DataFrame
    unused: np.ndarray  # the rows that are starred
    numbered: bool  # the data has pandas' default index
    asked: Request

    _layout = _table


def sas_listing(fit: Fit, newdata: Any, asked: Request, view: View) -> Listing:
    """A row of the data that lacks only its response is predicted too."""
    rows = rows_to_predict(fit, newdata, without_response=True)
    frame = pd.DataFrame(predict(fit, rows, asked))
    source, response, chosen = rows.source, fit.terms.response, None
    observed, unused = np.full(source.n, np.nan), np.ones(source.n, dtype=bool)
    assert response is not None
    if newdata is None:
        sample = fit.rows.sample("predict")
        observed, unused, chosen = sample.response, ~sample.problem.used, sample.frame.chosen
    elif all(name in source for name in response.names() if name in fit.blueprint.types):
        evaluator = fit.blueprint.evaluator(source, same_types=True)
        observed = numeric("The response", response, evaluator.variable(response))
        unused = np.isnan(observed)
    frame.insert(0, "observed", observed)
    frame.insert(2, "residual", observed - frame["fit"].to_numpy())
    if chosen is not None:
        frame, unused = frame[chosen], unused[chosen]
    numbered = source.index.equals(pd.RangeIndex(source.n))
    return Listing(fit, frame, unused, numbered, asked._replace(weights=None), view=view)
