"""The report of an effect."""

from typing import Any

from linmod.analyses.effects import tables
from linmod.analyses.effects.numbers import Curves, EffectSettings, OnDesign, curves
from linmod.fit import OnRows
from linmod.output import Display, Plots, Plottable, Report, make_view, plots_of
lazy from linmod.analyses.effects import plots


class EffectOptions(EffectSettings, Display, total=False):
    """The keywords of `effect`."""


class Effect(Curves, Report, Plottable):
    """Predictions along one variable, for each value of another. The frame has `fit, std_error, df, lwr, upr`."""

    _layout = tables.effect

    def _plots(self) -> Plots:
        return plots_of(self, effect=plots.effect)


def effect_report(model: OnRows, x: Any, options: EffectOptions, predict: OnDesign | None = None) -> Effect:
    return Effect.of(make_view(options), curves(model, x, options, predict))
