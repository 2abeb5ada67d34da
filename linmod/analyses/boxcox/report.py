"""The report of `fit.boxcox()`."""

from collections.abc import Callable
from dataclasses import field
from typing import Any

import pandas as pd

from linmod.analyses import layouts, notes
from linmod.analyses.boxcox.numbers import Powers
from linmod.errors import public
from linmod.fit import Fit
from linmod.output import (
    Column,
    Document,
    Phrase,
    Plots,
    Plottable,
    Report,
    Verbatim,
    View,
    grid,
    heading,
    kinds,
    plots_of,
    r,
)
lazy from linmod.analyses.boxcox import plots


def _table(result: BoxCox[Any], view: View) -> Document:
    rows, fit = result.to_frame(), result.fit
    headers = [Phrase("Power"), layouts.ESTIMATES["lwr"], layouts.ESTIMATES["upr"], Phrase("Rounded")]
    powers = [Column(header, rows[name], kinds.SHARE) for header, name in zip(headers, rows)]
    ratios, p = zip(*result._tests.values())
    tests = [
        Column(Phrase("", "Hypothesis"), [view("Power = 0 (logarithm)"), view("Power = 1 (no change)")]),
        Column(Phrase("L.Ratio", "Chi-Square"), ratios, kinds.STATISTIC),
        Column(view("p-value"), p, kinds.P),
    ]
    document = heading(view, view("Box-Cox transformation of {name}", name=fit.response_name))
    document += [
        grid(view, Column("", rows.index), *powers),
        "",
        grid(view, *tests),
        "",
        notes.level(result.level, view),
    ]
    document.append(Verbatim(view("model() fits: {formula}", formula=r.wrapped(result._written))))
    return document + notes.covariance_unused(fit, view)


class BoxCox[M](Powers, Report, Plottable):
    """`power` is the maximum of the likelihood, and `interval` has the powers that its ratio does not reject."""

    _model: Callable[[Fit], M] = field(kw_only=True)

    _layout = _table

    @public
    def model(self, power: float | None = None) -> M:
        """The model of the transformed response, such as log(y), on the same rows; by default at `rounded`."""
        return self._model(self.fit.with_response(self._left(self.rounded if power is None else power)))

    def to_frame(self) -> pd.DataFrame:
        values = [self.power, *self.interval, self.rounded]
        return pd.DataFrame([values], [self.fit.response_name], ["power", "lwr", "upr", "rounded"])

    @property
    def _written(self) -> str:
        return self.fit.terms.update(f"{self._left(self.rounded)} ~ .").text

    def _plots(self) -> Plots:
        return plots_of(self, profile=plots.profile)
