"""The layouts of several responses: their coefficients, their summaries and MANOVA."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linmod.analyses import layouts
from linmod.analyses.responses.manova import MultivariateTests
from linmod.analyses.responses.numbers import Fits
from linmod.digits import format_numbers
from linmod.formula.blueprint import INTERCEPT
from linmod.output import Column, Document, Heading, Phrase, View, grid, heading, kinds, r, sas, table, titled

MOST_RESPONSES = 30  # that are printed
NAMES = {
    "wilks": Phrase("Wilks", "Wilks' Lambda"),
    "pillai": Phrase("Pillai", "Pillai's Trace"),
    "hotelling": Phrase("Hotelling-Lawley", "Hotelling-Lawley Trace"),
    "roy": Phrase("Roy", "Roy's Greatest Root"),
}


def coefficients(fits: Fits, view: View) -> Document:
    blueprint, coef = fits.blueprint, fits.solutions.coef[:, :MOST_RESPONSES]
    cells = format_numbers(r.cells(coef.T.ravel()), view.digits or 4)
    width, count = max(map(len, cells), default=0), len(coef)
    columns = [Column("", blueprint.names)]
    for i, name in enumerate(fits.names[:MOST_RESPONSES]):
        # R sets these columns two spaces apart, and their headers to the left.
        padded = [f" {cell:>{width}}" for cell in cells[i * count : (i + 1) * count]]
        columns.append(Column(f" {name!s:{width}}", [cell.ljust(1 + len(str(name))) for cell in padded], kinds.TEXT))
    shown = grid(view._replace(style="r"), *columns)
    return [*layouts.call(blueprint.spec, view), Heading(view("Coefficients:")), shown, "", *_others(fits, view)]


def summaries(fits: Fits, each: Sequence[Document], view: View) -> Document:
    document: Document = []
    for name, own in zip(fits.names, each):
        document += [*own, "", ""] if view.is_sas else [Heading(view("Response {name} :", name=name)), *own, ""]
    return document + _others(fits, view)


def _others(fits: Fits, view: View) -> Document:
    if len(fits.names) <= MOST_RESPONSES:
        return []
    counts = {"shown": MOST_RESPONSES, "count": len(fits.names)}
    return [view("These are the first {shown} of {count:,} responses: .coef and .p_values have them all.", **counts)]


def manova(result: MultivariateTests, view: View) -> Document:
    if view.is_sas:
        return _sas(result, view)
    (first, *others), name = result.fits, view(NAMES[result.test])
    df, *figures = (r.cells(column) for column in result.tests[result.test].T)
    if result.type > 1:
        title = view("Type {type} MANOVA Tests: {name} test statistic", type="I" * result.type, name=name)
        columns = [
            Column("", result.labels),
            Column(layouts.DF, df, kinds.DF),
            *_r_columns(view("test stat"), figures, view),
        ]
        return ["", Heading(title), *table(view, *columns)]
    document = _opening(result, view("Analysis of Variance Table"), view)
    if others:
        labels = [
            Column("", result.labels),
            Column(view("Res.Df"), [fits.df_residual for fits in result.fits], kinds.DF),
        ]
    else:
        labels = [Column("", [*result.labels, view("Residuals")])]
        df, figures = [*df, first.df_residual], [[*column, None] for column in figures]
    return document + table(view, *labels, Column(layouts.DF, df, kinds.DF), *_r_columns(name, figures, view))


def _opening(result: MultivariateTests, title: str, view: View) -> Document:
    if len(result.fits) == 1:
        return heading(view, title)
    return layouts.models(title, [fits.blueprint.terms for fits in result.fits], view)


def _r_columns(name: str, figures: list[list[Any]], view: View) -> list[Column]:
    statistic, f, top, bottom, p = figures
    return [
        Column(name, statistic, kinds.SUM_SQ),
        Column(view("approx F"), f, kinds.SUM_SQ),
        Column(view("num Df"), top, kinds.DF),
        Column(view("den Df"), bottom, kinds.APPROXIMATE_DF),
        Column("Pr(>F)", p, kinds.P_OF_F),
    ]


def _sas(result: MultivariateTests, view: View) -> Document:
    """All four statistics, for each term."""
    document, nested = _opening(result, view("Multivariate Analysis of Variance"), view), len(result.fits) > 1
    if nested:
        document.append("")
    for row, label in enumerate(result.labels):
        if label == INTERCEPT or (nested and not row):
            continue
        figures = [result.tests[name][row] for name in NAMES]
        _, statistic, f, top, bottom, p = np.array(figures).T
        title = view("Model {number} Against the Model Before It", number=label)
        if not nested:
            names = {"effect": label.replace(":", "*"), "type": "I" * result.type}
            title = view("Hypothesis of No Overall {effect} Effect, Type {type}", **names)
        columns = [
            Column(view("Statistic"), [view(name) for name in NAMES.values()]),
            Column(view("Value"), statistic, kinds.fixed(8)),
            Column(layouts.F_VALUE, f, kinds.F),
            Column(view("Num DF"), top, kinds.COUNT),
            Column(
                view("Den DF"),
                [f"{value:.5g}" if value % 1 > 0 else sas.fixed([value], 0)[0] for value in bottom],
                kinds.TEXT,
            ),
            Column("Pr > F", p, kinds.P_OF_F),
        ]
        document += titled(view, title, *columns)
    return [*document, view("The F of Roy's greatest root is an upper bound, unless the effect has 1 df.")]
