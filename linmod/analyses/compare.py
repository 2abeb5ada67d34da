"""Models side by side."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from linmod.analyses import notes
from linmod.errors import LinmodError, public
from linmod.fit import Candidates, Fit, Fitted, fits_of
from linmod.fit.comparable import check_same_rows, have_same_mean
from linmod.fit.leverage import press_of
from linmod.fit.likelihood import by_reml, information
from linmod.output import (
    Column,
    Display,
    Document,
    Phrase,
    Report,
    Verbatim,
    View,
    grid,
    heading,
    kinds,
    legend,
    make_view,
    r,
)

CRITERIA_SHOWN = {
    "nobs": (Phrase("Observations"), kinds.COUNT),
    "rank": (Phrase("Coefficients"), kinds.COUNT),
    "sigma": (Phrase("Residual std. error"), kinds.VALUE),
    "r_squared": (Phrase("R-squared"), kinds.score(0)),
    "adj_r_squared": (Phrase("Adjusted R-squared"), kinds.score(0)),
    "aic": (Phrase("AIC"), kinds.score(2)),
    "bic": (Phrase("BIC (Schwarz)"), kinds.score(2)),
    "extract_aic": (Phrase("AIC (extractAIC)"), kinds.score(2)),
    "sawa_bic": (Phrase("BIC (Sawa)"), kinds.score(2)),
    "cp": (Phrase("Cp"), kinds.score(2)),
    "press": (Phrase("PRESS"), kinds.VALUE),
    "posterior": (Phrase("Posterior"), kinds.score(0)),
}


def _table(result: Comparison, view: View) -> Document:
    """It has R's formats in both styles. A kind is that of a row, so cells are written before the columns are made."""
    in_r, coefs = view._replace(style="r"), result.coefs
    rows: list[list[str]] = []
    for name, coef, errors, p in zip(coefs.index, coefs.to_numpy(), result.std_errors.to_numpy(), result.p.to_numpy()):
        shown = kinds.COEFFICIENT.cells(r.cells([*coef, *errors]), in_r, digits=4)
        rows += [[name], [""]]
        for i, fit in enumerate(result.fits.values()):
            gap = "NA    " if name in fit.blueprint.names else ""
            rows[-2].append(gap if math.isnan(coef[i]) else f"{shown[i]} {r.stars(p[i]):3}")
            rows[-1].append("" if math.isnan(coef[i]) else f"({shown[len(coef) + i].strip()})   ")
    rules = (len(rows) - 1,) if rows else ()
    all_plain = not any(fit.estimator for fit in result.fits.values())
    for key, (label, kind) in CRITERIA_SHOWN.items():
        if all_plain or not np.isnan(result.columns[key]).all():
            rows.append([view(label), *(cell + "    " for cell in kind.cells(result.columns[key], in_r, digits=4))])

    labels, *cells = zip(*rows)
    columns = [Column(f"{name}    ", column, kinds.TEXT) for name, column in zip(result.fits, cells)]
    document = heading(view, view("Comparison of models"))
    document += [Verbatim(f"{name}: {r.wrapped(fit.terms.text)}") for name, fit in result.fits.items()]
    document += ["", grid(in_r, Column("", labels), *columns, rules=rules), *legend(view)]
    if all_plain:
        document.append(view("Standard errors in brackets. Cp and Sawa's BIC use the largest model's variance."))
        document.append(notes.posterior(len(result.fits), view))
    else:
        document.append(view("Standard errors in brackets. A criterion is left out where it cannot rank a model."))
    for name, fit in result.fits.items():
        document += notes.on_model(name, fit, view)
        if fit.search is not None:
            document.append(view("{name} was chosen by a search, which its p-values ignore.", name=name))
    return document


class Comparison(Report):
    """The frame has one row for each model. `aic` and `bic` are those of R's `AIC` and `BIC`."""

    fits: dict[str, Fit]
    columns: dict[str, np.ndarray]
    _p: list[np.ndarray]  # of each model's coefficients

    @property
    def coefs(self) -> pd.DataFrame:
        """Coefficients × models; NaN where a model lacks a coefficient or has it aliased."""
        return self._by_coefficient(fit.solution.coef for fit in self.fits.values())

    @property
    def std_errors(self) -> pd.DataFrame:
        return self._by_coefficient(fit.std_errors for fit in self.fits.values())

    @property
    def p(self) -> pd.DataFrame:
        return self._by_coefficient(self._p)

    def _by_coefficient(self, values: Iterable[np.ndarray]) -> pd.DataFrame:
        # A name can occur twice in a model, as x1 does when the factor x has a level 1.
        columns = {}
        for (name, fit), own in zip(self.fits.items(), values):
            names = pd.Series(fit.blueprint.names, dtype=object)
            columns[name] = dict(zip(zip(names, names.groupby(names).cumcount()), own))
        keys = list(dict.fromkeys(key for column in columns.values() for key in column))
        table = {name: [column.get(key, np.nan) for key in keys] for name, column in columns.items()}
        return pd.DataFrame(table, [name for name, _ in keys], dtype=float)

    def to_frame(self) -> pd.DataFrame:
        formulas = [fit.terms.text for fit in self.fits.values()]
        return pd.DataFrame({"formula": formulas, **self.columns}, pd.Index(list(self.fits), name="model"), copy=True)

    _layout = _table


def _own_figures(fits: Sequence[Fit]) -> dict[str, np.ndarray]:
    """NaN where a model has none that can rank it. A REML likelihood ranks only models that have the same terms."""
    same_reml = all(map(by_reml, fits)) and have_same_mean(fits)
    rows = []
    for fit in fits:
        row: dict[str, float] = {name: getattr(fit, name) for name in ("nobs", "rank", "df_residual", "sigma")}
        if not fit.estimator:
            row |= {"rss": fit.rss, "r_squared": fit.r_squared, "adj_r_squared": fit.adj_r_squared}
        if not fit.estimator or fit.estimator.likelihood == "ml" or same_reml:
            row |= information(fit)._asdict()
        rows.append(row)
    names = ("nobs", "rank", "df_residual", "rss", "sigma", "r_squared", "adj_r_squared", "loglik", "aic", "bic")
    return {name: np.array([row.get(name, np.nan) for row in rows]) for name in names}


@public
def compare(*models: Fitted, names: Sequence[str] | None = None, **display: Unpack[Display]) -> Comparison:
    """Coefficients and criteria of models side by side. They must share their rows, response and weights."""
    view, fits = make_view(display), fits_of(models, "compare takes models fitted by lm, as in compare(small, large).")
    names = [f"({i + 1})" for i in range(len(fits))] if names is None else names
    if not pd.api.types.is_list_like(names) or not len(set(map(str, names))) == len(names) == len(fits):
        raise LinmodError(f"names must be a list of {len(fits)} different names, one for each model; got {names!r}.")
    check_same_rows(fits)

    plain = [fit.estimator is None for fit in fits]
    columns = _own_figures(fits)
    largest = max(itertools.compress(fits, plain), key=lambda fit: (fit.rank, -fit.rss), default=fits[0])
    candidates = Candidates(columns["rss"], largest.nobs, columns["rank"], variance=lambda: largest.mse)
    columns["extract_aic"] = candidates.score("aic")
    columns |= {name: candidates.score(name) for name in ("sawa_bic", "cp")}
    columns["press"] = np.array([np.nan if fit.estimator else press_of(fit) for fit in fits])
    columns["posterior"] = candidates.score("posterior") if all(plain) else np.full(len(fits), np.nan)
    return Comparison(dict(zip(map(str, names), fits)), columns, [fit.t_tests[1] for fit in fits], view=view)
