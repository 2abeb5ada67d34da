"""Models side by side."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from linmod.fit import Fit, criteria
from linmod.fit.comparable import check_same_rows
from linmod.fit.leverage import press_of
from linmod.output import Document, Report, View
from linmod.render import validation as layout


class Comparison(Report):
    """The frame has one row for each model. `aic` and `bic` are those of R's `AIC` and `BIC`."""

    fits: dict[str, Fit]
    columns: dict[str, np.ndarray]

    @property
    def coefs(self) -> pd.DataFrame:
        """Coefficients × models; NaN where a model lacks a coefficient or has it aliased."""
        return self._by_coefficient(lambda fit: fit.solution.coef)

    @property
    def std_errors(self) -> pd.DataFrame:
        return self._by_coefficient(lambda fit: fit.std_errors)

    @property
    def p(self) -> pd.DataFrame:
        return self._by_coefficient(lambda fit: fit.t_tests[1])

    def _by_coefficient(self, values: Callable[[Fit], np.ndarray]) -> pd.DataFrame:
        # A name can occur twice in a model, as x1 does when the factor x has a level 1.
        columns = {}
        for name, fit in self.fits.items():
            names = pd.Series(fit.blueprint.names, dtype=object)
            columns[name] = dict(zip(zip(names, names.groupby(names).cumcount()), values(fit)))
        keys = list(dict.fromkeys(key for column in columns.values() for key in column))
        table = {name: [column.get(key, np.nan) for key in keys] for name, column in columns.items()}
        return pd.DataFrame(table, [name for name, _ in keys], dtype=float)

    def to_frame(self) -> pd.DataFrame:
        formulas = [fit.terms.text for fit in self.fits.values()]
        return pd.DataFrame({"formula": formulas, **self.columns}, pd.Index(list(self.fits), name="model"), copy=True)

    def _document(self) -> Document:
        return layout.comparison(self, self.view)


def compare(named: dict[str, Fit], view: View) -> Comparison:
    fits = list(named.values())
    check_same_rows(fits)
    names = ("nobs", "rank", "df_residual", "rss", "sigma", "r_squared", "adj_r_squared", "loglik")
    columns = {name: np.array([getattr(fit, name) for fit in fits]) for name in names}
    n, rank, rss = fits[0].nobs, columns["rank"], columns["rss"]
    variance = max(fits, key=lambda fit: (fit.rank, -fit.rss)).mse
    columns["aic"] = -2 * columns["loglik"] + 2 * (rank + 1)
    columns["bic"] = -2 * columns["loglik"] + np.log(n) * (rank + 1)
    columns["extract_aic"] = criteria.aic(rss, n, rank)
    columns["sawa_bic"] = criteria.sawa_bic(rss, n, rank, variance)
    columns["cp"] = criteria.cp(rss, n, rank, variance)
    columns["press"] = np.array([press_of(fit) for fit in fits])
    columns["posterior"] = criteria.posterior(columns["bic"])
    return Comparison(named, columns, view=view)
