"""Pearson correlations, each on the rows that have both of its variables, as in PROC CORR."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np
import pandas as pd

from linmod.errors import DataError, as_list, listing, public, warn
from linmod.fit import divide, f_tail
from linmod.formula.frame import complete_rows, numeric
from linmod.formula.syntax import name_node
from linmod.frames.columns import NUMBERS
from linmod.frames.source import Source
from linmod.frames.totals import Sums, check_no_totals
from linmod.output import (
    AsIs,
    Column,
    Display,
    Document,
    Heading,
    Report,
    View,
    grid,
    heading,
    kinds,
    make_view,
    sas,
    titled,
)

CANCELLED = 1e-14  # the share of a raw sum of squares below which what centring leaves is rounding


def _holds_numbers(source: Source, name: str) -> bool:
    series = source.series(name)
    return series.dtype.kind in "fiu" or pd.api.types.infer_dtype(series) in NUMBERS


def _table(result: Correlations, view: View) -> Document:
    view, simple = view._replace(style="sas"), result.statistics
    names = list(map(AsIs, simple.index))
    headers = [view("Mean"), view("Std Dev"), view("Sum"), view("Minimum"), view("Maximum")]
    columns = [Column(view("Variable"), names), Column("N", simple["n"], kinds.COUNT)]
    columns += [Column(header, simple[name], kinds.PLAIN) for header, name in zip(headers, simple.columns[1:])]
    document = heading(view, view("The CORR Procedure")) + titled(view, view("Simple Statistics"), *columns)

    counts = result.n.to_numpy()
    complete = counts.min() == counts.max()
    titles = [view("Pearson Correlation Coefficients"), view("Prob > |r| under H0: Rho=0")]
    titles.append(f"N = {counts.max()}" if complete else view("Number of Observations"))
    depth = 3 if complete else 4  # r, p, perhaps n, and a blank line
    columns = [Column("", [cell for name in names for cell in (name, "", "", "")[:depth]][:-1])]
    for j, name in enumerate(names):
        r, p = sas.fixed(result.r.iloc[j], 5), sas.p_values(result.p.iloc[j])
        p[j] = ""
        layers = [r, p, *([] if complete else [sas.fixed(counts[j], 0)]), [""] * len(names)]
        columns.append(Column(name, [cell for cells in zip(*layers) for cell in cells][:-1], kinds.TEXT))
    return [*document, *(Heading(title, centred=True) for title in titles), "", grid(view, *columns)]


class Correlations(Report):
    """Square frames of the correlations, their p-values and their numbers of rows; and each variable's statistics."""

    r: pd.DataFrame
    p: pd.DataFrame
    n: pd.DataFrame
    statistics: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        return self.r.copy()

    _layout = _table


@public
def correlations(data: Any, columns: Iterable[str] | None = None, **display: Unpack[Display]) -> Correlations:
    """SAS's PROC CORR for some columns, or for all the numeric ones. Each pair uses the rows that have both."""
    source, view = Source(data), make_view(display)
    if columns is None:
        columns = [name for name in source.variables if _holds_numbers(source, name)]
    names = list(map(str, as_list(columns)))
    source.expect(names)
    if not names or not source.n:
        raise DataError("There is nothing to correlate. Give data that has rows, and name some numeric columns.")
    values = np.array([numeric("The column", name_node(name), source.column(name).values) for name in names])
    filled = np.isfinite(values[0])
    plain = [name for name in names if source.column(name).type == "numbers"]
    check_no_totals(plain, lambda some: Sums.of(source, some, filled))
    statistics = pd.DataFrame([_centre(name, row, source) for name, row in zip(names, values)], index=names)
    if (statistics["n"] == source.n).all():
        products, n = values @ values.T, np.full((len(names), len(names)), source.n)
        squares = products.diagonal()[:, None]
    else:
        present = np.isfinite(values).astype(float)
        np.nan_to_num(values, copy=False)
        n = present @ present.T
        sums = values @ present.T
        raw = np.square(values) @ present.T
        products, squares = values @ values.T - divide(sums * sums.T, n), raw - divide(sums * sums, n)
        squares[~(squares > CANCELLED * raw)] = np.nan
    r = np.clip(divide(products, np.sqrt(squares) * np.sqrt(squares.T)), -1, 1)
    np.fill_diagonal(r, np.round(r.diagonal()))
    if np.isnan(r).any():
        culprits = statistics.index[np.isnan(r).sum(axis=0) == np.isnan(r).sum(axis=0).max()]
        warn(f"Some correlations are NaN, because a variable does not vary in their rows: see {listing(culprits)}.")
    df = n - 2
    df = np.maximum(df, 0)
    p = f_tail(divide(df * r * r, 1 - r * r), 1, df)
    np.fill_diagonal(p, np.nan)
    r_frame, p_frame, n_frame = (pd.DataFrame(matrix, names, names) for matrix in (r, p, n.astype(int)))
    return Correlations(r_frame, p_frame, n_frame, statistics, view=view)


def _centre(name: str, values: np.ndarray, source: Source) -> dict[str, float]:
    """Centre and scale a variable in place, and give its simple statistics."""
    present = complete_rows({name: values}, np.ones(source.n, dtype=bool), source)
    known = values if present.all() else values[present]
    n, total = len(known), known.sum()
    low, high = (known.min(), known.max()) if n else (np.nan, np.nan)
    mean, unit = low if low == high else divide(total, n), (high - low) or 1.0
    values -= mean
    values /= unit
    known = values if n == len(values) else values[present]
    spread = unit * np.sqrt(divide(known @ known, n - 1))
    return {"n": n, "mean": float(mean), "std": spread, "sum": total, "min": low, "max": high}
